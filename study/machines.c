#include "study/machines.h"

#include <string.h>

#include "study/experiment.h"
#include "study/shares.h"

static const char *text_or(const json_t *object, const char *key, const char *otherwise)
{
    return *json_text_at(object, key) ? json_text_at(object, key) : otherwise;
}

static void write_hardware(Page *page, const json_t *results)
{
    const json_t *gpu = json_object_get(results, "gpu");
    page_text(page, "%s; ",
              text_or(json_object_get(json_object_get(results, "machine"), "cpu"), "name",
                      "an unknown CPU"));
    if (json_is_object(gpu))
        page_text(page, "%s, through %s, driver %s. ", text_or(gpu, "name", "an unknown GPU"),
                  strcmp(json_text_at(gpu, "api"), "vulkan") != 0 ? "CUDA" : "Vulkan",
                  text_or(gpu, "driver", "unknown"));
    else
        page_text(page, "no GPU. ");
}

void write_machine(Page *page)
{
    const json_t *results = page->results;
    page_markup(page, "<p class=\"note\">");
    write_hardware(page, results);
    if (*json_text_at(results, "no_gpu_because"))
        page_text(page, "The reason: %s ", json_text_at(results, "no_gpu_because"));
    page_text(page, "framelane %s with FFmpeg %s, on %s; instruction set %s; %s footage.",
              text_or(results, "version", "unknown"), text_or(results, "ffmpeg", "unknown"),
              text_or(results, "date", "an unknown day"), text_or(results, "isa", "unknown"),
              text_or(results, "footage", "unknown"));
    if (json_is_false(json_object_get(results, "complete")))
        page_text(page, " The study was interrupted; this is what it had finished.");
    page_markup(page, "</p>\n");
}

void machine_folder(size_t index, char name[32])
{
    (void)snprintf(name, 32, "machine-%zu", index + 2);
}

/* The first is the page's own. */
static Page machine_at(const Page *page, size_t index)
{
    return (Page){.results = index ? json_array_get(page->others, index - 1) : page->results};
}

typedef struct Line {
    const char *heading, *experiment, *panel, *label, *series;
} Line;

static void write_line(Page *page, const Line *line, size_t count)
{
    page_markup(page, "<tr><td>%s</td>", line->heading);
    for (size_t i = 0; i < count; i++) {
        const Page machine = machine_at(page, i);
        const json_t *rows = page_rows(&machine, line->experiment);
        const Reading cpu = find_reading(rows, line->panel, line->label, QUAD_CORE, "ms");
        if (line->series)
            table_ratio(page, find_reading(rows, line->panel, line->label, line->series, "ms"),
                        cpu);
        else
            table_time(page, cpu);
    }
}

void write_side_by_side(Page *page)
{
    static const Line lines[] = {
        {"Whole job, 1080i: the quad-core, ms", "finding", "transcode", "1080i"},
        {"naive ÷ quad-core", "finding", "transcode", "1080i", NAIVE_GPU},
        {"tuned ÷ quad-core", "finding", "transcode", "1080i", TUNED_GPU},
        {"Chain alone, 1080i: the quad-core, ms", "finding", "chain", "1080i"},
        {"naive ÷ quad-core", "finding", "chain", "1080i", NAIVE_GPU},
        {"tuned ÷ quad-core", "finding", "chain", "1080i", TUNED_GPU},
        {"Whole job with mcdenoise: tuned ÷ quad-core", "motion", "transcode", "mcdenoise",
         TUNED_GPU},
    };
    const size_t count = 1 + json_array_size(page->others);
    page_markup(page, "<h2 id=\"machines\">Machines side by side</h2><ol>");
    for (size_t i = 0; i < count; i++) {
        char folder[32];
        page_markup(page, "<li>");
        write_hardware(page, machine_at(page, i).results);
        machine_folder(i - 1, folder);
        page_markup(page,
                    i ? "<a href=\"%s/report.html\">Its own report</a>."
                      : "The rest of this page is about it.",
                    folder);
    }
    page_markup(page, "</ol><div class=\"wide\"><table><tr><th>Machine");
    for (size_t i = 0; i < count; i++)
        page_markup(page, "<th>%zu", i + 1);
    for (int i = 0; i < COUNT_OF(lines); i++)
        write_line(page, &lines[i], count);
    for (Cost cost = 0; cost < COST_COUNT; cost++) {
        page_markup(page, "<tr><td>Naive program, 1080i: %s</td>", cost_names[cost]);
        for (size_t i = 0; i < count; i++) {
            const Page machine = machine_at(page, i);
            Estimate shares[COST_COUNT];
            page_element(page, "td", "%s",
                         split_naive_time(page_rows(&machine, "causes"), "1080i", shares)
                             ? SHARE(shares[cost])
                             : "not measured");
        }
    }
    table_end(page);
}
