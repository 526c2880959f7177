/* Tom's Hardware's small convolution of 2008: threads on the CPU, and block sizes on the GPU. */
#include "study/experiment.h"

static const int sides[] = {512, 2048};

static int run(Lab *lab, FlnError *error)
{
    static const Variant threads[] = {{"1 thread", DEVICE_CPU, 0, 1},
                                      {"2 threads", DEVICE_CPU, 0, 2},
                                      {"4 threads", DEVICE_CPU, 0, 4}};
    static const char *const blocks[] = {"blocks of 64", "blocks of 128", "blocks of 256",
                                         "blocks of 512"};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        LabEntry entry = {"blocks", .chain = "unsharp=3:3:1", .size = {sides[i], sides[i]},
                          .is_grey = true, .times_kernels = true};
        lab_add(lab, &entry, &usual_variants[VARIANT_PLAIN_C], 1);
        lab_add(lab, &entry, threads, COUNT_OF(threads));
        for (int block = 0; block < COUNT_OF(blocks); block++) {
            SET_TEXT(entry.chain, "stencil=block=%d", 64 << block);
            lab_add(lab, &entry, &(Variant){blocks[block], DEVICE_GPU, OPT_ALL}, 1);
        }
    }
    return lab_run(lab, 1, error);
}

static void write_blocks(Page *page, const json_t *rows)
{
    size_t index;
    const json_t *row;
    Reading best = {0}, worst = {0};
    table_begin(page, (const char *const[]){"2048x2048", "Registers", "Blocks resident",
                                            "Occupancy, %", "Kernel, ms", NULL});
    json_array_foreach(rows, index, row) {
        const Reading kernel = reading_of(row, "kernels");
        if (!kernel.row || !row_matches(row, "blocks", "2048x2048", NULL))
            continue;
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", json_text_at(row, "series"));
        table_number(page, row, "registers", 1);
        table_number(page, row, "resident_blocks", 1);
        table_number(page, row, "occupancy", 100);
        table_time(page, kernel);
        best = !best.row || kernel.ms.median < best.ms.median ? kernel : best;
        worst = !worst.row || kernel.ms.median > worst.ms.median ? kernel : worst;
    }
    page_markup(page, "<tr><td>Published: 8600M GT, 128<td>14<td>4<td>67<td>94, in "
                      "all<tr><td>Published: 8600M GT, 256<td>14<td>2<td>67<td>109, in all");
    table_end(page);
    if (best.row)
        page_element(page, "p", "The best kernel, with %s, %s the worst, with %s.",
                     json_text_at(best.row, "series"), RELATION(best, worst),
                     json_text_at(worst.row, "series"));
}

static void describe(Page *page, const json_t *rows)
{
    chart_dots(page,
               (Chart){rows, "blocks", "A 3×3 stencil; the GPU's time includes pageable transfers",
                       .y_title = MS_A_FRAME});
    page_markup(page, "<p>Published, at 2048x2048 on two cores: 1419, 749 and 593 ms for 1, 2 and "
                      "4 threads; at 512x512, two threads gained about 35%% and four no more. ");
    for (int i = 0; i < COUNT_OF(sides); i++) {
        char label[32];
        SET_TEXT(label, "%dx%d", sides[i], sides[i]);
        const Reading one = find_reading(rows, "blocks", label, "1 thread", "ms");
        page_text(page,
                  "Here at %s, a two-thread run %s a one-thread run, and a four-thread run %s a "
                  "one-thread run. ",
                  label, RELATION(find_reading(rows, "blocks", label, "2 threads", "ms"), one),
                  RELATION(find_reading(rows, "blocks", label, "4 threads", "ms"), one));
    }
    page_markup(page, "</p>\n");
    write_blocks(page, rows);
}

const Experiment blocks_experiment = {"blocks", "Threads and block sizes", run, describe};
