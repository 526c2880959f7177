#include "study/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

const json_t *page_rows(const Page *page, const char *name)
{
    size_t index;
    const json_t *experiment;
    json_array_foreach(json_object_get(page->results, "experiments"), index, experiment)
        if (!strcmp(json_text_at(experiment, "name"), name))
            return json_object_get(experiment, "rows");
    return NULL;
}

const char *relation_text(Reading a, Reading b, char text[64])
{
    const int order = compare_readings(a, b);
    if (!a.row || !b.row)
        return "was not measured against";
    if (order < 0)
        (void)snprintf(text, 64, "is %s times as fast as", FIGURE(b.ms.median / a.ms.median));
    else
        (void)snprintf(text, 64, "takes %s times as long as", FIGURE(a.ms.median / b.ms.median));
    return order ? text : "ties with";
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
