#include "base/graph_spec.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

static int parse_labels(Labels *labels, const char **text, FlnError *error)
{
    for (*text = spec_skip_space(*text); **text == '['; *text = spec_skip_space(*text)) {
        const char *start = *text + 1, *end = strchr(start, ']');
        if (!end || end == start)
            return fail_usage(
                error, "the graph has a label that is empty or not closed, at \"%.20s\".", *text);
        char *name = av_strndup(start, (size_t)(end - start));
        if (!name || av_dynarray_add_nofree(&labels->names, &labels->count, name) < 0) {
            av_free(name);
            return fail_memory(error);
        }
        *text = end + 1;
    }
    return 0;
}

int graph_spec_parse(GraphSpec *spec, const char *text, FlnError *error)
{
    *spec = (GraphSpec){av_calloc(MAX_GRAPH_FILTERS, sizeof *spec->filters)};
    if (!spec->filters)
        return fail_memory(error);
    av_strstart(text, "\xEF\xBB\xBF", &text);
    if (av_strstart(spec_skip_space(text), "sws_flags=", &text)) {
        av_strstart(text, "flags=", &text);
        if (!(spec->sws_flags = av_get_token(&text, ";")))
            return fail_memory(error);
        text += *text == ';';
    }
    for (bool follows = false; *(text = spec_skip_space(text)); text += !!*text) {
        if (spec->count == MAX_GRAPH_FILTERS)
            return fail_usage(error, "a graph can have at most %d filters.", MAX_GRAPH_FILTERS);
        GraphFilter *added = &spec->filters[spec->count++];
        added->follows = follows;
        TRY(parse_labels(&added->inputs, &text, error));
        TRY(spec_parse_filter(&added->filter, follows ? &added[-1].filter : NULL, &text, error));
        TRY(parse_labels(&added->outputs, &text, error));
        if (*text && *text != ',' && *text != ';')
            return fail_usage(error, "the graph needs a comma or a semicolon before \"%.20s\".",
                              text);
        follows = *text == ',';
    }
    return spec->count ? 0 : fail_usage(error, "the graph has no filter.");
}

static void free_labels(Labels *labels)
{
    for (int i = 0; i < labels->count; i++)
        av_free(labels->names[i]);
    av_free(labels->names);
}

void graph_spec_free(GraphSpec *spec)
{
    for (GraphFilter *each = spec->filters; each && each < spec->filters + spec->count; each++) {
        av_free(each->filter.name);
        av_free(each->filter.arguments);
        free_labels(&each->inputs);
        free_labels(&each->outputs);
    }
    av_free(spec->filters);
    av_free(spec->sws_flags);
    *spec = (GraphSpec){0};
}
