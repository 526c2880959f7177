#include "study/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/common.h>

static void write_escaped(Page *page, const char *format, va_list arguments)
{
    char text[2048];
    (void)vsnprintf(text, sizeof text, format, arguments);
    av_bprint_escape(&page->text, text, NULL, AV_ESCAPE_MODE_XML,
                     AV_ESCAPE_FLAG_XML_SINGLE_QUOTES | AV_ESCAPE_FLAG_XML_DOUBLE_QUOTES);
}

void page_text(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_escaped(page, format, arguments);
    va_end(arguments);
}

void page_element(Page *page, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    page_markup(page, "<%s>", tag);
    write_escaped(page, format, arguments);
    page_markup(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    va_end(arguments);
}

const char *figure_text(double value, char text[32])
{
    (void)snprintf(text, 32, fabs(value) >= 100 && fabs(value) < 1e7 ? "%.0f" : "%.3g", value);
    return text;
}

const char *percent_text(double share, char text[32])
{
    const double percent = 100 * av_clipd(share, -99, 99), step = fabs(percent) < 10 ? 0.1 : 1;
    /* Adding zero takes the sign from -0. */
    (void)snprintf(text, 32, "%g%%", round(percent / step) * step + 0.0);
    return text;
}

const char *interval_text(Estimate estimate, bool is_share, char text[128])
{
    if (is_share)
        (void)snprintf(text, 128, "%s (%s to %s)", PERCENT(estimate.median), PERCENT(estimate.low),
                       PERCENT(estimate.high));
    else
        (void)snprintf(text, 128, "%s (%s to %s)", FIGURE(estimate.median), FIGURE(estimate.low),
                       FIGURE(estimate.high));
    return text;
}

const json_t *page_experiment(const Page *page, const char *name)
{
    size_t index;
    const json_t *experiment;
    json_array_foreach(json_object_get(page->results, "experiments"), index, experiment)
        if (!strcmp(json_text_at(experiment, "name"), name))
            return experiment;
    return NULL;
}

const json_t *page_rows(const Page *page, const char *experiment)
{
    return json_object_get(page_experiment(page, experiment), "rows");
}

const char *relation_text(Reading a, Reading b, char text[64])
{
    const Contrast contrast = contrast_of(a, b);
    switch (contrast.standing) {
    case STANDING_UNMEASURED: return "was not measured against";
    case STANDING_UNDECIDED: return "is not shown to differ in speed from";
    case STANDING_EQUAL:
        (void)snprintf(text, 64, "is equal, within %s, to", PERCENT(EQUAL_MARGIN));
        break;
    case STANDING_FASTER:
        (void)snprintf(text, 64, "is %s times as fast as", FIGURE(contrast.speed.median));
        break;
    case STANDING_SLOWER:
        (void)snprintf(text, 64, "takes %s times as long as", FIGURE(1 / contrast.speed.median));
    }
    return text;
}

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

static const char *remark_on(Standing standing)
{
    return standing == STANDING_EQUAL       ? ", equal"
           : standing == STANDING_UNDECIDED ? ", undecided"
                                            : "";
}

void table_ratio(Page *page, Reading a, Reading b)
{
    const Contrast contrast = contrast_of(a, b);
    page_element(page, "td", "%s%s",
                 contrast.standing ? FIGURE(contrast.speed.median) : "not measured",
                 remark_on(contrast.standing));
}

void table_contrast(Page *page, Contrast contrast)
{
    page_markup(page, "<td>%s%s", contrast.standing ? INTERVAL(contrast.speed) : "not measured",
                remark_on(contrast.standing));
    if (contrast.pairs)
        page_markup(page, " <span class=\"note\">%d&nbsp;pairs</span>", contrast.pairs);
    page_markup(page, "</td>\n");
}

void table_number(Page *page, const json_t *row, const char *key, double factor)
{
    const double value = json_number_at(row, key);
    page_element(page, "td", "%s", value > 0 ? FIGURE(factor * value) : "not measured");
}

void table_time(Page *page, Reading reading)
{
    page_element(page, "td", "%s", reading.row ? FIGURE(reading.ms.median) : "not measured");
}
