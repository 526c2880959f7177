#include "encode/keyframes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

#include "base/text.h"

enum { FRAME, FORCED, LAST_FRAME, LAST_TIME, TIME };

static int parse_expression(Keyframes *keyframes, const char *text, FlnError *error)
{
    static const char *const names[] = {"n", "n_forced", "prev_forced_n", "prev_forced_t",
                                        "t", NULL};
    keyframes->values[LAST_FRAME] = keyframes->values[LAST_TIME] = NAN;
    const int status =
        av_expr_parse(&keyframes->expression, text, names, NULL, NULL, NULL, NULL, 0, NULL);
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    return status < 0 || strstr(text, "while")
               ? fail_usage(error,
                            "-force_key_frames cannot take \"%s\". An expression is such as "
                            "gte(t,n_forced*2).",
                            text)
               : 0;
}

static int add_time(Keyframes *keyframes, const char *word, FlnError *error)
{
    const char *offset;
    if (av_strstart(word, "chapters", &offset)) {
        keyframes->follows_chapters = true;
        if (!*offset ||
            av_parse_time(&keyframes->chapter_offset, offset + (*offset == '+'), 1) >= 0)
            return 0;
    }
    return parse_time("-force_key_frames", word, &keyframes->times[keyframes->count++], error);
}

static int compare_times(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const int64_t *)a, *(const int64_t *)b);
}

int keyframes_open(Keyframes *keyframes, const Track *track, FlnError *error)
{
    const char *text = track_flag(track, "force_key_frames");
    if (!text || (keyframes->follows_source = av_match_name(text, "source,source_no_drop")))
        return 0;
    if (av_strstart(text, "expr:", &text))
        return parse_expression(keyframes, text, error);
    if (!(keyframes->times = av_calloc(strlen(text) + 1, sizeof *keyframes->times)))
        return fail_memory(error);
    for (size_t length; *text; text += length + !!text[length]) {
        char word[64];
        length = strcspn(text, ",");
        av_strlcpy(word, text, FFMIN(sizeof word, length + 1));
        TRY(add_time(keyframes, word, error));
    }
    qsort(keyframes->times, (size_t)keyframes->count, sizeof *keyframes->times, compare_times);
    return 0;
}

static bool expression_forces(Keyframes *keyframes, const AVFrame *frame)
{
    double *values = keyframes->values;
    if (values[FRAME] == 0)
        keyframes->origin = frame->pts;
    values[TIME] = (double)(frame->pts - keyframes->origin) * av_q2d(frame->time_base);
    const bool forces = av_expr_eval(keyframes->expression, values, NULL) != 0;
    if (forces) {
        values[FORCED]++;
        values[LAST_FRAME] = values[FRAME];
        values[LAST_TIME] = values[TIME];
    }
    values[FRAME]++;
    return forces;
}

bool keyframes_force(Keyframes *keyframes, const Track *track, const AVFrame *frame)
{
    if (keyframes->expression)
        return expression_forces(keyframes, frame);
    /* A time goes to the frame that is nearest to it. */
    const int64_t half = to_microseconds(FRAME_DURATION(frame), frame->time_base) / 2,
                  time = to_microseconds(frame->pts, frame->time_base);
    bool forces = keyframes->follows_source && frame_is_key(frame);
    for (; keyframes->next < keyframes->count && keyframes->times[keyframes->next] < time + half;
         keyframes->next++)
        forces = true;
    const AVFormatContext *output = track->muxer->container;
    for (unsigned i = 0; keyframes->follows_chapters && i < output->nb_chapters; i++) {
        const int64_t start =
            keyframes->chapter_offset +
            to_microseconds(output->chapters[i]->start, output->chapters[i]->time_base);
        forces |= start >= time - half - 1 && start < time + half;
    }
    return forces;
}

void keyframes_close(Keyframes *keyframes)
{
    av_freep(&keyframes->times);
    av_expr_free(keyframes->expression);
    keyframes->expression = NULL;
}
