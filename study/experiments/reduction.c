/* Barriers in a reduction: which block size and method win, at which length? */
#include "study/experiment.h"

#include <libavutil/avstring.h>

enum { BARRIERS, SHUFFLES, SERIAL, METHODS };
enum { OF_128, OF_256, OF_512, BLOCK_SIZES };

static const char *const methods[METHODS] = {"barriers", "shuffles", "serial"};
static const int blocks[BLOCK_SIZES] = {128, 256, 512};
static const char *const variants[METHODS][BLOCK_SIZES] = {
    {"barriers, 128", "barriers, 256", "barriers, 512"},
    {"shuffles, 128", "shuffles, 256", "shuffles, 512"},
    {"serial, 128", "serial, 256", "serial, 512"}};

static int run(Lab *lab, FlnError *error)
{
    for (int power = 10; power <= 26; power += lab->is_quick ? 8 : 4) {
        const int side = 1 << power / 2;
        LabEntry entry = {"sum", .chain = "stats", .size = {side, side}, .is_grey = true,
                          .times_kernels = true};
        SET_TEXT(entry.label, "2^%d", power);
        /* The product's own reduction, which the others' sums are checked against. */
        lab_add(lab, &entry, &usual_variants[VARIANT_QUAD_CORE], 1);
        for (int i = 0; i < METHODS * BLOCK_SIZES; i++) {
            const int method = i / BLOCK_SIZES, size = i % BLOCK_SIZES;
            SET_TEXT(entry.chain, "reduce=method=%s:block=%d", methods[method], blocks[size]);
            lab_add(lab, &entry,
                    &(Variant){variants[method][size], DEVICE_GPU, OPT_OVERLAP | OPT_GRAPH}, 1);
        }
    }
    return lab_run(lab, 0.4, error);
}

static Reading kernel_time(const json_t *rows, const char *label, int method, int size)
{
    return find_reading(rows, "sum", label, variants[method][size], "kernels");
}

/* Names a method's fastest block size, and any that it was not seen to beat. */
static void write_fastest(Page *page, const json_t *rows, const char *label, int method)
{
    Reading best = {0};
    for (int size = 0; size < BLOCK_SIZES; size++) {
        const Reading reading = kernel_time(rows, label, method, size);
        best = reading.row && (!best.row || reading.ms.median < best.ms.median) ? reading : best;
    }
    char text[32] = "";
    int ties = 0;
    bool is_undecided = false;
    for (int size = 0; best.row && size < BLOCK_SIZES; size++) {
        const Standing standing = standing_of(kernel_time(rows, label, method, size), best);
        if (standing >= STANDING_EQUAL)
            av_strlcatf(text, sizeof text, "%s%d", ties++ ? " or " : "", blocks[size]);
        is_undecided |= standing == STANDING_UNDECIDED;
    }
    page_element(page, "td", "%s%s", ties ? text : "not measured",
                 ties < 2       ? ""
                 : is_undecided ? ", undecided"
                                : ", equal");
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page, (Chart){rows, "sum",
                              "Summing a picture, the kernel alone, by method and block size",
                              "elements", "milliseconds (logarithmic)", "kernels"});
    table_begin(page,
                (const char *const[]){"Elements", "Best block, with a barrier at every step",
                                      "Best block, with a serial loop first",
                                      "Shuffles ÷ barriers, 256", "Serial ÷ barriers, 256", NULL});
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, "sum", NULL, variants[BARRIERS][OF_256]))
            continue;
        const char *label = json_text_at(row, "label");
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", label);
        write_fastest(page, rows, label, BARRIERS);
        write_fastest(page, rows, label, SERIAL);
        for (int method = SHUFFLES; method < METHODS; method++)
            table_ratio(page, kernel_time(rows, label, method, OF_256), reading_of(row, "kernels"));
    }
    table_end(page);
    page_element(page, "p",
                 "Published: blocks of 128 were fastest from about 2^16 to 2^24 elements, and "
                 "larger ones narrowly beyond. Here at 2^26, with a barrier at every step, a block "
                 "size of 128 %s one of 512; and a serial loop first %s barriers alone.",
                 RELATION(kernel_time(rows, "2^26", BARRIERS, OF_128),
                          kernel_time(rows, "2^26", BARRIERS, OF_512)),
                 RELATION(kernel_time(rows, "2^26", SERIAL, OF_256),
                          kernel_time(rows, "2^26", BARRIERS, OF_256)));
}

const Experiment reduction_experiment = {"reduction", "Barriers in a reduction", run, describe};
