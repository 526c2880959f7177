#include "study/reading.h"

#include <stdio.h>
#include <string.h>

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
