#include "study/reading.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_sound(double value)
{
    return value > 1e-12 && value < 1e12;
}

static const json_t *member_of(const json_t *row, const char *key, const char *ending)
{
    char name[48];
    (void)snprintf(name, sizeof name, "%s%s", key, ending);
    return json_object_get(row, name);
}

Reading reading_of(const json_t *row, const char *key)
{
    const Estimate ms = {json_number_at(row, key), json_number_value(member_of(row, key, "_low")),
                         json_number_value(member_of(row, key, "_high"))};
    if (!is_sound(ms.low) || ms.low > ms.median || ms.median > ms.high || !is_sound(ms.high))
        return (Reading){0};
    Reading reading = {row, ms};
    const json_t *kept = member_of(row, key, "_rounds");
    Samples *rounds = &reading.rounds;
    while (rounds->count < MAX_SAMPLES &&
           is_sound(json_number_value(json_array_get(kept, (size_t)rounds->count)))) {
        rounds->values[rounds->count] =
            json_number_value(json_array_get(kept, (size_t)rounds->count));
        rounds->count++;
    }
    if ((size_t)rounds->count != json_array_size(kept) ||
        fabs(estimate_of(rounds).median / ms.median - 1) > 1e-4)
        rounds->count = 0;
    return reading;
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

int common_rounds(const Reading *a, const Reading *b)
{
    return a->rounds.count == b->rounds.count && json_equal(json_object_get(a->row, "comparison"),
                                                            json_object_get(b->row, "comparison"))
               ? a->rounds.count
               : 0;
}

Contrast contrast_of(Reading a, Reading b)
{
    if (!a.row || !b.row)
        return (Contrast){STANDING_UNMEASURED};
    Samples ratios = {.count = common_rounds(&a, &b)};
    for (int i = 0; i < ratios.count; i++)
        ratios.values[i] = b.rounds.values[i] / a.rounds.values[i];
    const Estimate speed = ratios.count ? estimate_of(&ratios)
                                        : (Estimate){b.ms.median / a.ms.median,
                                                     b.ms.low / a.ms.high, b.ms.high / a.ms.low};
    const Standing standing = fmax(speed.high, 1 / speed.low) <= 1 + EQUAL_MARGIN ? STANDING_EQUAL
                              : speed.low > 1                                     ? STANDING_FASTER
                              : speed.high < 1                                    ? STANDING_SLOWER
                                               : STANDING_UNDECIDED;
    return (Contrast){standing, speed, ratios.count};
}

bool is_measured_to_the_end(const json_t *rows, const char *panel, const char *series,
                            const char *rival)
{
    size_t index;
    const json_t *row, *last = NULL;
    json_array_foreach(rows, index, row)
        last = row_matches(row, panel, NULL, series) ? row : last;
    return reading_of(last, "ms").row &&
           find_reading(rows, panel, json_text_at(last, "label"), rival, "ms").row;
}

const json_t *find_crossing(const json_t *rows, const char *panel, const char *series,
                            const char *rival, Standing standing)
{
    size_t index;
    const json_t *row, *crossing = NULL;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, panel, NULL, series))
            continue;
        const Reading own = reading_of(row, "ms"),
                      other = find_reading(rows, panel, json_text_at(row, "label"), rival, "ms");
        if (own.row && other.row)
            crossing = standing_of(own, other) != standing ? NULL : crossing ? crossing : row;
    }
    return crossing;
}
