#include "base/spec.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>
#include <libavutil/opt.h>

#define SPACE " \t\r\n"

const char *spec_skip_space(const char *text)
{
    /* A shell leaves the backslash of a continued line in place between single quotes. */
    while (av_isspace(*text) || (*text == '\\' && (text[1] == '\n' || text[1] == '\r')))
        text++;
    return text;
}

/* A linear chain may name its two ends, as in "[in]eq[out]". */
static const char *skip_label(const char *text)
{
    text = spec_skip_space(text);
    const char *end = *text == '[' ? strchr(text, ']') : NULL;
    return end ? spec_skip_space(end + 1) : text;
}

bool filter_is_nvidias(const char *name)
{
    const char *suffix = strrchr(name, '_');
    return !strcmp(name, "hwupload") || (suffix && av_match_name(suffix + 1, "cuda,npp"));
}

static int parse_pin(FilterSpec *filter, FlnError *error)
{
    char *at = strchr(filter->name, '@');
    filter->pin = filter_is_nvidias(filter->name) ? DEVICE_GPU : DEVICE_ANY;
    if (!at)
        return 0;
    const char *word = spec_skip_space(at + 1);
    while (at > filter->name && av_isspace(at[-1]))
        at--;
    *at = 0;
    filter->pin = !strcmp(word, "cpu")   ? DEVICE_CPU
                  : !strcmp(word, "gpu") ? DEVICE_GPU
                                         : DEVICE_ANY;
    if (!filter->pin)
        return fail_usage(error,
                          "%s@%s: a stage can be pinned with @cpu or @gpu, and nothing else.",
                          filter->name, word);
    return 0;
}

/* Explains the slips that would otherwise be reported as a strange filter name. */
static int check_filter(const FilterSpec *filter, const FilterSpec *before, FlnError *error)
{
    const char *name = filter->name;
    if (!*name)
        return fail_usage(error, "the chain has a filter with no name. Look for a stray , or =.");
    if (before && av_isdigit(*name) && *before->arguments &&
        av_isdigit(strchr(before->arguments, 0)[-1]))
        return fail_usage(error,
                          "%s=%s,%s: a comma separates filters. Write decimals with a point, and "
                          "separate options with colons.",
                          before->name, before->arguments, name);
    if (strpbrk(name, ",=\""))
        return fail_usage(
            error, "\"%s\" is not a filter's name. Remove the quotes around the chain.", name);
    for (const char *c = name; *c; c++)
        if (*c & 0x80)
            return fail_usage(error,
                              "\"%s\" has a character that is not ASCII, such as a curly quote or "
                              "a no-break space. Type it again.",
                              name);
    if (name[strcspn(name, SPACE ":")])
        return fail_usage(error,
                          "\"%s\" is not a filter's name. Separate filters with commas, and put = "
                          "before a filter's options.",
                          name);
    const char *pin = strrchr(filter->arguments, '@');
    if (pin && (!strcmp(pin, "@gpu") || !strcmp(pin, "@cpu")))
        return fail_usage(error, "%s=%s: the pin goes after the name, as in %s%s=%.*s.", name,
                          filter->arguments, name, pin, (int)(pin - filter->arguments),
                          filter->arguments);
    return 0;
}

int spec_parse_filter(FilterSpec *filter, const FilterSpec *before, const char **text,
                      FlnError *error)
{
    if (!(filter->name = av_get_token(text, "=,;[")))
        return fail_memory(error);
    const bool has_arguments = **text == '=';
    *text += has_arguments;
    if (!(filter->arguments = has_arguments ? av_get_token(text, ",;[") : av_strdup("")))
        return fail_memory(error);
    TRY(parse_pin(filter, error));
    return check_filter(filter, before, error);
}

/* Past quotes and escapes, to the next comma, semicolon or label. */
static const char *skip_filter(const char *text)
{
    for (bool is_quoted = false; *text && (is_quoted || !strchr(",;[", *text)); text++) {
        is_quoted ^= *text == '\'';
        text += *text == '\\' && !is_quoted && text[1];
    }
    return text;
}

bool spec_branches(const char *text)
{
    for (text = skip_label(text); *text; text = spec_skip_space(text + 1)) {
        if (av_strstart(text + (*text == 'a'), "split", NULL))
            return true;
        if (*(text = skip_filter(text)) != ',')
            return *skip_label(text);
    }
    return false;
}

int spec_parse(ChainSpec *spec, const char *text, FlnError *error)
{
    *spec = (ChainSpec){0};
    av_strstart(text, "\xEF\xBB\xBF", &text);
    for (text = skip_label(text); *text; text = spec_skip_space(text + (*text == ','))) {
        if (spec->count == MAX_STAGES)
            return fail_usage(error, "a chain can have at most %d stages.", MAX_STAGES);
        FilterSpec *filter = &spec->filters[spec->count++];
        TRY(spec_parse_filter(filter, spec->count > 1 ? filter - 1 : NULL, &text, error));
        if (*text == '[' && !*skip_label(text))
            text = skip_label(text);
        if (*text == ';' || *text == '[')
            return fail_usage(
                error,
                "the chain branches at \"%.20s\". Only a transcode takes a graph; here, "
                "separate filters by commas.",
                text);
    }
    return 0;
}

void spec_free(ChainSpec *spec)
{
    for (int i = 0; i < spec->count; i++) {
        av_freep(&spec->filters[i].name);
        av_freep(&spec->filters[i].arguments);
    }
    spec->count = 0;
}

int argument_next(Argument *argument, FlnError *error)
{
    argument_free(argument);
    if (!*argument->rest)
        return 0;
    TRY(check(error,
              av_opt_get_key_value(&argument->rest, "=", ":", AV_OPT_FLAG_IMPLICIT_KEY,
                                   &argument->key, &argument->value),
              "read the options"));
    argument->rest += *argument->rest == ':';
    return 1;
}

void argument_free(Argument *argument)
{
    av_freep(&argument->key);
    av_freep(&argument->value);
}
