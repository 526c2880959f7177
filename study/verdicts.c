#include "study/verdicts.h"

#include "study/experiment.h"
#include "study/shares.h"

static const double MAIN_SHARE = 0.25, MINOR_SHARE = 0.05;

/* The chain alone at one size, from `causes`. */
typedef struct Loss {
    const json_t *rows;
    const char *label;
    Reading cpu, naive;
    int rounds; /* of the shares */
    Estimate shares[COST_COUNT];
} Loss;

static Reading time_of(const Loss *loss, const char *series)
{
    return find_reading(loss->rows, "split", loss->label, series, "ms");
}

static int grade(double share)
{
    return (share >= MINOR_SHARE) + (share >= MAIN_SHARE);
}

/* Says so, and returns false, if the naive program was not seen to lose. */
static bool has_loss(Page *page, const Loss *loss, bool has_evidence)
{
    const Standing standing = standing_of(loss->cpu, loss->naive);
    const bool is_measured = standing && has_evidence;
    if (!is_measured || standing != STANDING_FASTER)
        page_markup(page, "<b>%s</b>.", is_measured ? "no loss to explain" : "not measured");
    return is_measured && standing == STANDING_FASTER;
}

/* A share does not say whether the cost decides, so the naive program also runs as `changed`. */
static void write_share(Page *page, const Loss *loss, Cost cost, const char *changed,
                        const char *condition)
{
    static const char *const verdicts[3][3] = {
        {"not a cause", "at most a minor cause", "undecided"},
        {NULL, "a minor cause", "a cause, minor or main"},
        {NULL, NULL, "a main cause"}};
    const Estimate share = loss->shares[cost];
    if (has_loss(page, loss, loss->rounds))
        page_markup(page, "<b>%s</b>, with %s. %s, the naive program %s the quad-core.",
                    verdicts[grade(share.low)][grade(share.high)], SHARE(share), condition,
                    RELATION(time_of(loss, changed), loss->cpu));
}

static void judge_calls(Page *page, const Loss *loss)
{
    write_share(page, loss, COST_CALLS, CALLS_ALONE, "With its calls alone");
}

/* For a cause that is some unknown part of the kernels' time. */
static void judge_within_kernels(Page *page, const Loss *loss)
{
    static const char *const verdicts[] = {"not a cause", "at most a minor cause", "undecided"};
    const double most = loss->shares[COST_KERNELS].high;
    if (has_loss(page, loss, loss->rounds))
        page_markup(page, "<b>%s</b>, with at most %s.", verdicts[grade(most)], PERCENT(most));
}

/* If the quad-core still wins when `changed` replaces one side, what was changed is no cause. */
static void write_change(Page *page, const Loss *loss, Reading cpu, Reading gpu,
                         const char *subject)
{
    const Standing standing = standing_of(cpu, gpu);
    if (has_loss(page, loss, standing))
        page_markup(page, "<b>%s</b>: the quad-core %s the %s.",
                    standing == STANDING_FASTER      ? "not what decides"
                    : standing == STANDING_UNDECIDED ? "undecided"
                                                     : "enough to decide it",
                    RELATION(cpu, gpu), subject);
}

static void judge_caches(Page *page, const Loss *loss)
{
    write_change(page, loss, time_of(loss, UNFUSED_CPU), loss->naive, "naive program");
}

static void judge_bytes(Page *page, const Loss *loss)
{
    write_share(page, loss, COST_BYTES, NO_BYTES, "With no bytes to move");
}

static void judge_tuning(Page *page, const Loss *loss)
{
    write_change(page, loss, loss->cpu, time_of(loss, TUNED_GPU), "tuned program");
}

/* By whether the GPU's lead shrinks from a per-pixel stage to the widest search. */
static void judge_searches(Page *page)
{
    const json_t *rows = page_rows(page, "motion");
    Contrast leads[2];
    for (int i = 0; i < 2; i++) {
        const char *label = i ? "±64" : NO_SEARCH;
        leads[i] = contrast_of(find_reading(rows, "search", label, NAIVE_GPU, "ms"),
                               find_reading(rows, "search", label, QUAD_CORE, "ms"));
    }
    if (!leads[0].standing || !leads[1].standing)
        page_markup(page, "<li><b>not measured</b>.");
    else
        page_markup(page,
                    "<li><b>%s</b>: the naive program's speed is %s times the quad-core's in a "
                    "per-pixel stage, and %s times in a search 64 pixels each way.",
                    leads[1].speed.low > leads[0].speed.high   ? "the reverse holds"
                    : leads[1].speed.high < leads[0].speed.low ? "supported"
                                                               : "undecided",
                    FIGURE(leads[0].speed.median), FIGURE(leads[1].speed.median));
}

static const struct {
    const char *claim, *test;
    void (*judge)(Page *page, const Loss *loss);
} hypotheses[] = {
    {"Many calls, each with a large fixed cost",
     "The time that is left with no bytes to move and empty kernels.", judge_calls},
    {"The GPU's own memory stalls it", "It can cost no more than the kernels do in all.",
     judge_within_kernels},
    {"Stages that search a wide area do not suit the GPU",
     "Our motion search is widened, at 720x480."},
    {"Threads that wait on each other lose their parallelism",
     "Only hqdn3d is recursive, and it too can cost no more than the kernels do in all.",
     judge_within_kernels},
    {"The CPU's caches suit this work",
     "The quad-core is made to pass whole frames through memory at every stage.", judge_caches},
    {"Time goes outside the arithmetic", "The time that goes when the copies move no bytes.",
     judge_bytes},
    {"Code not written for the GPU can be slower", "The program around the same kernels is tuned.",
     judge_tuning},
};

void write_verdicts(Page *page)
{
    Loss losses[FORMAT_COUNT];
    for (int i = 0; i < FORMAT_COUNT; i++) {
        Loss *loss = &losses[i];
        *loss = (Loss){page_rows(page, "causes"), study_formats[i].label};
        loss->cpu = time_of(loss, QUAD_CORE);
        loss->naive = time_of(loss, NAIVE_GPU);
        loss->rounds = split_naive_time(loss->rows, loss->label, loss->shares);
    }
    page_element(
        page, "p",
        "These causes were offered in 2009, untested. Each is judged for the chain alone, "
        "where the naive program loses. A share is of that program's time: from %s it is a "
        "main cause, and from %s a minor one.",
        PERCENT(MAIN_SHARE), PERCENT(MINOR_SHARE));
    for (int i = 0; i < COUNT_OF(hypotheses); i++) {
        page_markup(page, "<h3>H%d. %s</h3><p class=\"note\">%s</p><ul>", i + 1,
                    hypotheses[i].claim, hypotheses[i].test);
        if (!hypotheses[i].judge)
            judge_searches(page);
        for (int format = 0; hypotheses[i].judge && format < FORMAT_COUNT; format++) {
            page_markup(page, "<li>At %s, ", losses[format].label);
            hypotheses[i].judge(page, &losses[format]);
        }
        page_markup(page, "</ul>\n");
    }
}
