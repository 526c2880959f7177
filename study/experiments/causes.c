/* Why is the naive program slow? Its costs are taken away one by one, and its cures are tried in
 * every combination. */
#include "study/experiment.h"

#include "study/shares.h"

static int run_split(Lab *lab, int format, FlnError *error)
{
    static const Variant more[] = {
        {UNFUSED_CPU, DEVICE_CPU, OPT_FUSE},
        {NO_BYTES, DEVICE_GPU, OPT_ALL, .emulation = {.omits_bytes = true}},
        {CALLS_ALONE, DEVICE_GPU, OPT_ALL, .emulation = {.omits_bytes = true, true}}};
    const LabEntry entry = lab_entry_at("split", format, lab->chain);
    lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
    lab_add(lab, &entry, more, COUNT_OF(more));
    return lab_run(lab, 3, error);
}

static int run_combinations(Lab *lab, int format, FlnError *error)
{
    const LabEntry entry = lab_entry_at("combinations", format, lab->chain);
    for (unsigned combination = 0; combination < COMBINATIONS; combination++) {
        char name[64];
        Variant variant = {name, DEVICE_GPU};
        combination_name(combination, name);
        for (int i = 0; i < FACTOR_COUNT; i++)
            variant.without |= combination >> i & 1 ? 0 : factors[i].optimisation;
        if (combination == combination_that_runs(combination))
            lab_add(lab, &entry, &variant, 1);
    }
    return lab_run(lab, 1, error);
}

static int run(Lab *lab, FlnError *error)
{
    for (int format = 0; format < FORMAT_COUNT; format++) {
        TRY(run_split(lab, format, error));
        TRY(run_combinations(lab, format, error));
    }
    return 0;
}

typedef int SharesOf(const json_t *rows, const char *label, Estimate *shares);

static void write_table(Page *page, const json_t *rows, const char *heading, SharesOf *shares_of,
                        const char *const *names, int count)
{
    Estimate shares[FORMAT_COUNT][FACTOR_COUNT];
    int rounds[FORMAT_COUNT];
    for (int format = 0; format < FORMAT_COUNT; format++)
        rounds[format] = shares_of(rows, study_formats[format].label, shares[format]);
    table_begin(
        page, (const char *const[]){heading, study_formats[0].label, study_formats[1].label, NULL});
    for (int i = 0; i < count; i++) {
        page_markup(page, "<tr><td>%s</td>", names[i]);
        for (int format = 0; format < FORMAT_COUNT; format++)
            page_element(page, "td", "%s",
                         rounds[format] ? SHARE(shares[format][i]) : "not measured");
    }
    table_end(page);
}

static void describe(Page *page, const json_t *rows)
{
    page_element(page, "p",
                 "The naive program runs three times in each round: as it is; with each plane's "
                 "copy cut to one byte; and with empty kernels as well. The last leaves the fixed "
                 "cost of its calls, waits included, and the differences are the other two parts.");
    write_table(page, rows, "Share of its time", split_naive_time, cost_names, COST_COUNT);
    page_element(page, "p",
                 "Then all 48 valid combinations of six optimisations run; fusion needs resident "
                 "frames. Each one's share of the gap from the naive program to the tuned one is "
                 "what it saves on average over every order of turning them on: its Shapley value. "
                 "A negative share means that it costs more than it saves.");
    const char *names[FACTOR_COUNT];
    for (int i = 0; i < FACTOR_COUNT; i++)
        names[i] = factors[i].name;
    write_table(page, rows, "Share of the gap", shapley_shares, names, FACTOR_COUNT);
}

const Experiment causes_experiment = {"causes", "Causes and cures", run, describe,
                                      .takes_chain = true};
