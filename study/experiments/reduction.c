/* Barriers in a reduction: which block size and method win, at which length? */
#include "study/experiment.h"

#include <libavutil/avstring.h>

static const char *const methods[] = {"barriers", "shuffles", "serial"};
static const char *const variants[3][3] = {{"barriers, 128", "barriers, 256", "barriers, 512"},
                                           {"shuffles, 128", "shuffles, 256", "shuffles, 512"},
                                           {"serial, 128", "serial, 256", "serial, 512"}};

static int run(Lab *lab, FlnError *error)
{
    for (int power = 10; power <= 26; power += lab->is_quick ? 8 : 2) {
        const int side = 1 << power / 2;
        Entry entry = {"sum", .chain = "stats", .size = {side, side}, .is_grey = true,
                       .times_kernels = true};
        SET_TEXT(entry.label, "2^%d", power);
        /* The product's own reduction, which the others' sums are checked against. */
        lab_add(lab, &entry, usual_ways, 1);
        for (int i = 0; i < 9; i++) {
            SET_TEXT(entry.chain, "reduce=method=%s:block=%d", methods[i / 3], 128 << i % 3);
            lab_add(lab, &entry,
                    &(Way){variants[i / 3][i % 3], DEVICE_GPU, OPT_OVERLAP | OPT_GRAPH}, 1);
        }
    }
    return lab_run(lab, 0.4, error);
}

/* Names the fastest of `count` variants, and any that tie with it. */
static void write_fastest(Page *page, const json_t *rows, const char *label,
                          const char *const *names, int count)
{
    Reading best = {0};
    for (int i = 0; i < count; i++) {
        const Reading reading = find_reading(rows, "sum", label, names[i], "kernels");
        best = reading.row && (!best.row || reading.ms.median < best.ms.median) ? reading : best;
    }
    char text[256] = "";
    int ties = 0;
    for (int i = 0; best.row && i < count; i++)
        if (!compare_readings(find_reading(rows, "sum", label, names[i], "kernels"), best))
            av_strlcatf(text, sizeof text, "%s%s", ties++ ? "; " : "", names[i]);
    page_element(page, "td", "%s", !ties ? "not measured" : ties == count ? "all tie" : text);
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page, (Chart){rows, "sum",
                              "Summing a picture, the kernel alone, by method and block size",
                              "elements", "milliseconds (logarithmic)", "kernels"});
    table_begin(page,
                (const char *const[]){"Elements", "Fastest with a barrier at every step",
                                      "Fastest with a serial loop first",
                                      "Shuffles ÷ barriers, 256", "Serial ÷ barriers, 256", NULL});
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, "sum", NULL, variants[0][1]))
            continue;
        const char *label = json_text_at(row, "label");
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", label);
        write_fastest(page, rows, label, variants[0], 3);
        write_fastest(page, rows, label, variants[2], 3);
        for (int method = 1; method < 3; method++)
            table_ratio(page, find_reading(rows, "sum", label, variants[method][1], "kernels"),
                        reading_of(row, "kernels"));
    }
    table_end(page);
    page_element(page, "p",
                 "Published: blocks of 128 were fastest from about 2^16 to 2^24 elements, and "
                 "larger ones narrowly beyond. Here at 2^26, with "
                 "a barrier at every step, a block size of 128 %s one of 512; and a serial loop "
                 "first %s barriers alone.",
                 RELATION(find_reading(rows, "sum", "2^26", variants[0][0], "kernels"),
                          find_reading(rows, "sum", "2^26", variants[0][2], "kernels")),
                 RELATION(find_reading(rows, "sum", "2^26", variants[2][1], "kernels"),
                          find_reading(rows, "sum", "2^26", variants[0][1], "kernels")));
}

const Experiment reduction_experiment = {"reduction", "Barriers in a reduction", run, describe};
