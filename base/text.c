#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <libavutil/eval.h>
#include <libavutil/parseutils.h>

enum { LONGEST_WORD = 48 };

/* Edits that turn one word into the other. Swapping two neighbours is one edit; case is ignored. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            const int replace = cost[i - 1][j - 1] + (av_tolower(a[i - 1]) != av_tolower(b[j - 1]));
            cost[i][j] = FFMIN3(replace, cost[i - 1][j] + 1, cost[i][j - 1] + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = FFMIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void nearest_offer(Nearest *nearest, const char *candidate)
{
    const size_t length = strlen(nearest->word), other = strlen(candidate);
    if (length > LONGEST_WORD || other > LONGEST_WORD)
        return;
    const int most = nearest->best ? nearest->distance - 1 : 1 + (int)length / 3;
    int distance = abs((int)length - (int)other); /* at least */
    if (distance <= most)
        distance = edit_distance(nearest->word, (int)length, candidate, (int)other);
    if (length >= 3 && av_stristart(candidate, nearest->word, NULL))
        distance = FFMIN(distance, 2);
    if (distance <= most) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void nearest_suggest(const Nearest *nearest, FlnError *error)
{
    if (nearest->best)
        error_append(error, " Did you mean \"%s\"?", nearest->best);
}

int parse_int(const char *name, const char *text, int min, int max, int *value, FlnError *error)
{
    char *end;
    errno = 0;
    const long number = strtol(text, &end, 10);
    if (end == text || *end || errno || number < min || number > max)
        return fail_usage(error, "%s takes a whole number from %d to %d, not \"%s\".", name, min,
                          max, text);
    *value = (int)number;
    return 0;
}

int parse_amount(const char *name, const char *text, int64_t min, int64_t max, int64_t *value,
                 FlnError *error)
{
    char *end;
    const double number = av_strtod(text, &end);
    if (end == text || *end || !(number >= (double)min && number <= (double)max) ||
        fabs(number - round(number)) > 1e-6)
        return fail_usage(error,
                          "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\".",
                          name, min, max, text);
    *value = llround(number);
    return 0;
}

int parse_time(const char *name, const char *text, int64_t *value, FlnError *error)
{
    const int64_t ten_years = INT64_C(315360000) * 1000000;
    if (av_parse_time(value, text, 1) < 0 || *value < 0 || *value > ten_years)
        return fail_usage(error, "%s takes a time such as 12.5 or 1:02:30, not \"%s\".", name,
                          text);
    return 0;
}

int parse_offset(const char *name, const char *text, int64_t *value, FlnError *error)
{
    TRY(parse_time(name, text + (*text == '-'), value, error));
    *value *= *text == '-' ? -1 : 1;
    return 0;
}

int parse_ratio(const char *name, const char *text, const char *example, int max, AVRational *ratio,
                FlnError *error)
{
    if (av_parse_ratio_quiet(ratio, text, max) < 0 || ratio->num <= 0 || ratio->den <= 0)
        return fail_usage(error, "%s takes a ratio such as %s, not \"%s\".", name, example, text);
    return 0;
}

int parse_rate(const char *text, AVRational *rate, FlnError *error)
{
    if (av_parse_video_rate(rate, text) < 0)
        return fail_usage(error, "-r takes a rate such as 25 or 30000/1001, not \"%s\".", text);
    return 0;
}

int parse_dimensions(const char *name, const char *text, int *width, int *height, FlnError *error)
{
    if (av_parse_video_size(width, height, text) < 0)
        return fail_usage(error, "%s takes a size such as 1280x720, not \"%s\".", name, text);
    return 0;
}

int parse_choice(const char *name, const char *text, const char *const *choices, FlnError *error)
{
    for (int i = 0; choices[i]; i++)
        if (!strcmp(text, choices[i]))
            return i;
    error_set(error, "%s takes ", name);
    for (int i = 0; choices[i]; i++)
        error_append(error, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    error_append(error, ", not \"%s\".", text);
    return FLN_ERROR_USAGE;
}

const char *texts_keep(Texts *texts, char *text)
{
    if (text && av_dynarray_add_nofree(&texts->items, &texts->count, text) < 0)
        av_freep(&text);
    return text;
}

void texts_free(Texts *texts)
{
    while (texts->count)
        av_free(texts->items[--texts->count]);
    av_freep(&texts->items);
}

NumericLocale numeric_locale_enter(void)
{
    const locale_t ours = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (NumericLocale){ours, ours ? uselocale(ours) : NULL};
}

void numeric_locale_leave(NumericLocale locale)
{
    if (locale.ours) {
        uselocale(locale.theirs);
        freelocale(locale.ours);
    }
}
