#include "pipeline/transcode/still.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>
#include <libavutil/eval.h>

#include "base/file.h"

enum { EXPRESSION_TEXT = 256 };

typedef struct Corner {
    char text[2][EXPRESSION_TEXT];
    bool ends_with_shortest;
} Corner;

/* Whether it depends on nothing but the two sizes. */
static bool is_fixed(const char *text)
{
    static const char *const names[] = {"W",         "main_w", "H",         "main_h", "w",
                                        "overlay_w", "h",      "overlay_h", NULL};
    AVExpr *expression = NULL;
    const bool parses =
        av_expr_parse(&expression, text, names, NULL, NULL, NULL, NULL, AV_LOG_TRACE, NULL) >= 0;
    av_expr_free(expression);
    return parses && strlen(text) < EXPRESSION_TEXT && !strstr(text, "random");
}

/* Returns whether our stage can do all that the options ask. */
static bool read_corner(const char *arguments, Corner *corner)
{
    Argument argument = {.rest = arguments};
    FlnError ignored;
    bool is_plain = true;
    int status = 0;
    for (int i = 0; is_plain && (status = argument_next(&argument, &ignored)) > 0; i++) {
        const char *key = argument.key ? argument.key : i == 0 ? "x" : i == 1 ? "y" : "";
        if (!strcmp(key, "x") || !strcmp(key, "y")) {
            av_strlcpy(corner->text[*key == 'y'], argument.value, EXPRESSION_TEXT);
            is_plain = is_fixed(argument.value);
        } else if (!strcmp(key, "shortest")) {
            corner->ends_with_shortest = av_match_name(argument.value, "1,true");
        } else {
            is_plain = !strcmp(key, "eof_action") && !strcmp(argument.value, "repeat");
        }
    }
    argument_free(&argument);
    return is_plain && status >= 0;
}

static bool is_one_picture(Input *input)
{
    const AVFormatContext *container = input->source.demuxer.container;
    const char *format = container->iformat->name;
    return (av_match_name(format, "png_pipe,jpeg_pipe") ||
            (!strcmp(format, "image2") && av_match_ext(input->name, "png,jpg,jpeg"))) &&
           !file_is_special(input->name) && !access(input->name, R_OK) &&
           !input->source.cut.start && input->source.cut.end == ENDLESS && !input->source.shift &&
           !input->source.reader.loop.count;
}

int overlay_take_still(Vertex *overlay, Input *input, NodeSet *set, FlnError *error)
{
    Corner corner = {{"0", "0"}};
    const char *loop = flags_get(&input->flags, "loop", NULL, NULL);
    /* Otherwise the picture would decide how long the video is. */
    if (!is_one_picture(input) || !read_corner(overlay->filter.arguments, &corner) ||
        corner.ends_with_shortest != (loop && strcmp(loop, "0") != 0))
        return 0;
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "file=");
    av_bprint_escape(&text, input->name, ":=", AV_ESCAPE_MODE_BACKSLASH, AV_ESCAPE_FLAG_WHITESPACE);
    /* FFmpeg's works in 4:2:0, and moves the picture to whole chroma samples. */
    for (int i = 0; i < 2; i++)
        av_bprintf(&text,
                   set->job->defaults.filters_as_libavfilter ? ":%c=2*floor(trunc(%s)/2)"
                                                             : ":%c=%s",
                   "xy"[i], corner.text[i]);
    char *arguments = av_bprint_is_complete(&text) ? av_strdup(text.str) : NULL;
    av_bprint_finalize(&text, NULL);
    if (!texts_keep(&set->texts, arguments))
        return fail_memory(error);
    overlay->kind = VERTEX_VIDEO;
    overlay->filter.arguments = arguments;
    overlay->inlet_count = 1;
    return 0;
}
