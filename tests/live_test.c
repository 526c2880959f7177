/* --place auto on a running chain. Whichever placement wins, the frames are the same, and the next
 * job knows the winner. Nothing here depends on how fast either is, but that the stand-in driver
 * is hopeless at heavy stages. */
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <libavutil/adler32.h>
#include <libavutil/avstring.h>

#include "base/cache.h"
#include "base/file.h"
#include "pipeline/chain.h"
#include "pipeline/plan/cache.h"

enum { PATIENCE = 240 }; /* seconds, before a chain that decides nothing fails the test */

static const char *chain_text = "bwdif=1,hqdn3d,fps=30,unsharp";
static Clip in;
static char folder[PATH_MAX];

/* A profile by which the GPU is faster, but not by so much that a job would wait for it. */
static int set_up(void **state)
{
    (void)state;
    static Profile profile;
    char path[PATH_MAX];
    FlnError error;
    const Settings settings = settings_default();
    assert_true(folder_create_scratch(folder, &error) >= 0 && !setenv("XDG_CACHE_HOME", folder, 1));
    assert_true(profile_load(&profile, FLN_SOURCE_DIR "/samples/profiles/h100-host.json", NULL,
                             &error) >= 0);
    for (StageCost *cost = profile.stages; cost < profile.stages + profile.stage_count; cost++)
        cost->cpu_small = cost->cpu_cached = 1e-10;
    profile.gpu.startup = 1000;
    assert_true(profile_cache_path(path, &settings) && profile_save(&profile, path, &error) >= 0);
    in = clip_generate(
        (ClipRecipe){128, 96, AV_PIX_FMT_YUV420P, 7, PATTERN_NATURAL, SCAN_TOP_FIRST, test_seed()});
    return 0;
}

typedef struct Result {
    int frames;
    int first_trial; /* its frames */
    uint32_t sum;
    char placement[8], reason[256], first_switch[64];
} Result;

static void describe(FlnChain *chain, Result *result)
{
    json_t *plan = chain_plan(chain);
    assert_non_null(plan);
    av_strlcpy(result->placement, json_text_at(plan, "placement"), sizeof result->placement);
    av_strlcpy(result->reason, json_text_at(plan, "reason"), sizeof result->reason);
    av_strlcpy(result->first_switch,
               json_text_at(json_array_get(chain_switches(chain), 0), "reason"),
               sizeof result->first_switch);
    result->first_trial = (int)(json_number_at(json_array_get(chain_switches(chain), 1), "frame") -
                                json_number_at(json_array_get(chain_switches(chain), 0), "frame"));
    json_decref(plan);
}

static void feed(FlnChain *chain, bool is_end, Result *result)
{
    AVFrame *frame = av_frame_clone(in.frames[result->frames % in.count]);
    FlnError error;
    assert_non_null(frame);
    frame->pts = result->frames;
    result->frames += !is_end;
    int status = fln_chain_send(chain, is_end ? NULL : frame, &error);
    while (status >= 0 && (status = fln_chain_receive(chain, frame, &error)) >= 0)
        for (int y = 0; y < frame->height; y++)
            result->sum =
                av_adler32_update(result->sum, frame->data[0] + (ptrdiff_t)y * frame->linesize[0],
                                  (size_t)frame->width);
    if (status != (is_end ? AVERROR_EOF : AVERROR(EAGAIN)))
        fail_msg("%s", error.message);
    av_frame_free(&frame);
}

/* For this many frames, or with none until the plan's reason has these words. */
static Result run(const char *place, int frames, const char *words)
{
    ChainConfig config = {chain_text, settings_default(), .time_base = {1, 25},
                          .frame_rate = {25, 1}};
    av_strlcpy(config.settings.place, place, sizeof config.settings.place);
    FlnChain *chain;
    FlnError error;
    Result result = {0};
    assert_true(chain_open(&chain, &config, &error) >= 0);
    const int64_t start = now_ns();
    while (frames ? result.frames < frames : !strstr(result.reason, words)) {
        feed(chain, false, &result);
        describe(chain, &result);
        if (seconds_since(start) > PATIENCE)
            fail_msg("the chain stays at: %s", result.reason);
    }
    feed(chain, true, &result);
    fln_chain_close(&chain);
    return result;
}

static void set_in_every_entry(const char *key, json_t *value)
{
    char path[PATH_MAX];
    FlnError error;
    json_t *document, *entry;
    const char *name;
    assert_true(cache_path(path, "measured.json") &&
                json_load_kind(&document, path, "measurements", &error) >= 0);
    assert_int_equal(json_object_size(json_object_get(document, "entries")), 1);
    json_object_foreach(json_object_get(document, "entries"), name, entry)
        assert_int_equal(json_object_set(entry, key, value), 0);
    assert_true(json_save(document, path, &error) >= 0);
    json_decref(document);
    json_decref(value);
}

static void a_trial_changes_no_frame_and_is_remembered_for_a_while(void **state)
{
    (void)state;
    const Result tried = run("auto", 0, "own frames");
    assert_string_equal(tried.first_switch, "a trial");
    assert_int_equal(tried.sum, run("cpu", tried.frames, "").sum);

    set_in_every_entry("devices", json_string("cggc"));
    const Result recalled = run("auto", 0, "earlier job");
    assert_string_equal(recalled.placement, "cggc");
    assert_int_equal(recalled.sum, run("cpu", recalled.frames, "").sum);

    set_in_every_entry("time", json_integer(time(NULL) - INT64_C(8) * 24 * 3600));
    assert_string_equal(run("auto", 0, "taking turns").first_switch, "a trial");
}

static void a_damaged_memory_costs_only_the_trial(void **state)
{
    (void)state;
    char path[PATH_MAX];
    FlnError error;
    static const char damaged[] = "{\"format\":1,\"kind\":\"measurements\",\"entries\":[3";
    assert_true(cache_path(path, "measured.json") &&
                file_write(path, damaged, strlen(damaged), &error) >= 0);
    assert_string_equal(run("auto", 0, "own frames").first_switch, "a trial");
    set_in_every_entry("devices", json_string("g"));
    assert_string_equal(run("auto", 0, "taking turns").first_switch, "a trial");
}

static void a_hopeless_gpu_gets_only_its_probes(void **state)
{
    (void)state;
    GpuInfo gpus[MAX_GPUS];
    FlnError error;
    if (gpu_list(GPU_API_CUDA, gpus, &error) < 1 || !strstr(gpus[0].name, "stand-in"))
        skip();
    chain_text = "mcdeinterlace=quality=fast,hqdn3d,nlmeans";
    const Result tried = run("auto", 0, "own frames");
    assert_int_equal(tried.first_trial, 6);
    assert_int_equal(tried.sum, run("cpu", tried.frames, "").sum);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trial_changes_no_frame_and_is_remembered_for_a_while),
        cmocka_unit_test(a_damaged_memory_costs_only_the_trial),
        cmocka_unit_test(a_hopeless_gpu_gets_only_its_probes)};
    if (!have_gpu())
        return SKIPPED;
    const int failures = cmocka_run_group_tests(tests, set_up, NULL);
    folder_remove(folder);
    clip_free(&in);
    return failures;
}
