#include "study/experiment.h"

const Experiment *const experiments[EXPERIMENT_COUNT] = {
    &finding_experiment, &ladder_experiment, &launch_experiment,
    &traffic_experiment, &reach_experiment,  &startup_experiment,
    &blend_experiment,   &blocks_experiment, &reduction_experiment};

void table_begin(Page *page, const char *const *headings)
{
    page_markup(page, "<div class=\"wide\"><table><tr>");
    while (*headings)
        page_element(page, "th", "%s", *headings++);
}

void table_end(Page *page)
{
    page_markup(page, "</table></div>\n");
}

void table_ratio(Page *page, Reading a, Reading b)
{
    if (a.row && b.row)
        page_element(page, "td", "%s%s", FIGURE(b.ms.median / a.ms.median),
                     compare_readings(a, b) ? "" : " (tie)");
    else
        page_element(page, "td", "not measured");
}

void table_time(Page *page, Reading reading)
{
    page_element(page, "td", "%s", reading.row ? FIGURE(reading.ms.median) : "not measured");
}
