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

Reading reading_of(const json_t *row, const char *key)
{
    char low[32], high[32];
    (void)snprintf(low, sizeof low, "%s_low", key);
    (void)snprintf(high, sizeof high, "%s_high", key);
    const Estimate ms = {json_number_at(row, key), json_number_at(row, low),
                         json_number_at(row, high)};
    const bool is_sound =
        ms.low > 1e-12 && ms.low <= ms.median && ms.median <= ms.high && ms.high < 1e12;
    return (Reading){is_sound ? row : NULL, ms};
}

bool row_matches(const json_t *row, const char *panel, const char *label, const char *series)
{
    return !strcmp(json_text_at(row, "panel"), panel) &&
           (!label || !strcmp(json_text_at(row, "label"), label)) &&
           (!series || !strcmp(json_text_at(row, "series"), series));
}

Reading find_reading(const json_t *rows, const char *panel, const char *label, const char *series,
                     const char *key)
{
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row)
        if (row_matches(row, panel, label, series))
            return reading_of(row, key);
    return (Reading){0};
}

int compare_readings(Reading a, Reading b)
{
    return estimates_tie(a.ms, b.ms) ? 0 : a.ms.median < b.ms.median ? -1 : 1;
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

const json_t *find_crossing(const json_t *rows, const char *panel, const char *series,
                            const char *rival, int sign)
{
    size_t index;
    const json_t *row, *crossing = NULL;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, panel, NULL, series))
            continue;
        const Reading own = reading_of(row, "ms"),
                      other = find_reading(rows, panel, json_text_at(row, "label"), rival, "ms");
        if (own.row && other.row)
            crossing = compare_readings(own, other) != sign ? NULL : crossing ? crossing : row;
    }
    return crossing;
}
