#include "tests/support/planning.h"

#include "tests/support.h"

#include <math.h>

#include <libavutil/avstring.h>

#include "pipeline/footage.h"
#include "pipeline/placement.h"
#include "pipeline/plan/contest.h"

static const char *const machines[MACHINES] = {"h100-host", "2009-quad-core-gtx260",
                                               "desktop-rtx4060"};

Fixture fixture;

const Model *set_up(int machine, const char *chain, int width, int threads, Workload workload)
{
    char path[512] = FLN_SOURCE_DIR "/samples/profiles/";
    av_strlcatf(path, sizeof path, "%s.json", machines[machine]);
    const Settings settings = {"auto", 0, threads};
    ChainSpec spec;
    FlnError error;
    route_close(&fixture.route);
    fixture.given = (Placement){0};
    if (profile_load(&fixture.profile, path, &error) < 0 || spec_parse(&spec, chain, &error) < 0 ||
        route_open(&fixture.route,
                   &(RouteRequest){&spec, .in = footage_format(width, width / 32 * 18,
                                                               AV_PIX_FMT_YUV420P, true)},
                   &error) < 0 ||
        placement_given(fixture.route, &settings, &fixture.given, &error) < 0 ||
        model_open(&fixture.model, &fixture.profile, fixture.route, &settings, &workload, 1,
                   &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    spec_free(&spec);
    return &fixture.model;
}

void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%g is not %g", value, expected);
}

void assert_places(const Model *model, const char *expected)
{
    Contest contest;
    char letters[MAX_STAGES + 1];
    contest_decide(&contest, model, &fixture.given);
    placement_letters(model->route, contest_choice(&contest), letters);
    assert_string_equal(letters, expected);
}
