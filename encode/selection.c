#include "encode/selection.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/continuation.h"
#include "base/stream.h"

typedef struct Selector {
    Selection *selection;
    const Feeds *feeds;
    Flags *flags;
    FlnError *error;
} Selector;

/* Timecode and chapter tracks are written again from tags and chapters. DVD navigation packets
 * point into the old file. */
static bool is_bookkeeping(const AVFormatContext *input, const AVStream *stream)
{
    const AVCodecParameters *in = stream->codecpar;
    return in->codec_type == AVMEDIA_TYPE_DATA &&
           (in->codec_tag == MKTAG('t', 'm', 'c', 'd') || in->codec_id == AV_CODEC_ID_DVD_NAV ||
            (in->codec_tag == MKTAG('t', 'e', 'x', 't') && input->nb_chapters));
}

static bool is_blocked(Flags *flags, const AVStream *stream)
{
    static const char *const blockers[] = {[AVMEDIA_TYPE_VIDEO] = "vn",
                                           [AVMEDIA_TYPE_AUDIO] = "an",
                                           [AVMEDIA_TYPE_DATA] = "dn",
                                           [AVMEDIA_TYPE_SUBTITLE] = "sn"};
    const int type =
        stream->codecpar->codec_type < 0 ? AVMEDIA_TYPE_DATA : stream->codecpar->codec_type;
    return flags && type < COUNT_OF(blockers) && flags_get(flags, blockers[type], NULL, NULL);
}

static bool is_eligible(const Selector *selector, Selected item)
{
    return !is_blocked(selector->flags, item.stream) &&
           !is_blocked(item.feed->flags, item.stream) && !is_continuation(item.stream) &&
           !is_bookkeeping(item.feed->container, item.stream);
}

static int append(Selector *selector, Selected item)
{
    Selection *selection = selector->selection;
    if (selection->count == MAX_TRACKS)
        return fail_usage(selector->error,
                          "an output can have at most %d tracks. Choose some with -map.",
                          MAX_TRACKS);
    selection->items[selection->count++] = item;
    return 0;
}

static void take_out(Selection *selection, const AVStream *stream)
{
    int kept = 0;
    for (int i = 0; i < selection->count; i++)
        if (selection->items[i].stream != stream)
            selection->items[kept++] = selection->items[i];
    selection->count = kept;
}

/* With no label: all that have none and are not taken yet. Returns how many there were. */
static int take_graph_outputs(Selector *selector, const char *label, size_t length)
{
    const Feeds *feeds = selector->feeds;
    int count = 0;
    for (unsigned i = 0; feeds->graphs.container && i < feeds->graphs.container->nb_streams; i++) {
        GraphOutput *output = &feeds->graph_outputs[i];
        if (label ? !output->label || strlen(output->label) != length ||
                        strncmp(output->label, label, length) != 0
                  : output->label || output->is_taken)
            continue;
        output->is_taken = true;
        count++;
        TRY(append(selector, (Selected){&feeds->graphs, feeds->graphs.container->streams[i]}));
    }
    return count;
}

static int map_label(Selector *selector, const char *map)
{
    const int count = take_graph_outputs(selector, map + 1, strcspn(map + 1, "]"));
    return count ? count
                 : fail_usage(selector->error,
                              "-map %s: no filter graph has an output of that name.", map);
}

/* "1:a:0?", or "a:0" for the first input; with a minus in front it takes tracks out again. */
static int map_streams(Selector *selector, const char *map)
{
    const bool removes = *map == '-';
    char text[256], *specifier;
    av_strlcpy(text, map + removes, sizeof text);
    char *question = strchr(text, '?');
    if (question)
        *question = 0;
    const long input = strtol(text, &specifier, 10);
    if (input < 0 || input >= selector->feeds->count)
        return fail_usage(selector->error, "-map %s: there is no input %ld. They count from 0.",
                          map, input);
    const Feed *feed = &selector->feeds->inputs[input];
    bool has_match = false;
    for (unsigned i = 0; i < feed->container->nb_streams; i++) {
        const Selected item = {feed, feed->container->streams[i]};
        const int matches = avformat_match_stream_specifier(feed->container, item.stream,
                                                            specifier + (*specifier == ':'));
        if (matches < 0)
            return fail_usage(selector->error, "-map %s: that is not a stream specifier.", map);
        has_match |= matches;
        if (matches && removes)
            take_out(selector->selection, item.stream);
        else if (matches && is_eligible(selector, item))
            TRY(append(selector, item));
    }
    if (!has_match && !question && !removes)
        return fail_usage(selector->error,
                          "-map %s matches no track of the input. Add ? to it to allow that.", map);
    return 0;
}

static int take_the_rest(Selector *selector)
{
    const Feeds *feeds = selector->feeds;
    for (const Feed *feed = feeds->inputs; feed < feeds->inputs + feeds->count; feed++) {
        for (unsigned i = 0; i < feed->container->nb_streams; i++) {
            const Selected item = {feed, feed->container->streams[i]};
            bool is_filtered = false;
            for (int k = 0; k < feeds->filtered_count; k++)
                is_filtered |= feeds->filtered[k] == item.stream;
            if (!is_filtered && is_eligible(selector, item))
                TRY(append(selector, item));
        }
    }
    return 0;
}

/* Above 0 if the output would take it by default. The input's default track counts for most. */
static int64_t merit(const Selector *selector, const AVFormatContext *output,
                     const AVStream *stream)
{
    const AVCodecParameters *in = stream->codecpar;
    const AVOutputFormat *format = output->oformat;
    if (in->codec_type == AVMEDIA_TYPE_SUBTITLE) {
        bool is_named = false;
        for (int i = 0; i < selector->flags->count; i++)
            is_named |= !strcmp(selector->flags->items[i].name, "c") &&
                        *selector->flags->items[i].specifier == 's';
        return is_named || (format->subtitle_codec && is_text_subtitle(format->subtitle_codec) ==
                                                          is_text_subtitle(in->codec_id));
    }
    const int64_t favour = stream->disposition & AV_DISPOSITION_DEFAULT ? 5000000 : 0;
    if (in->codec_type == AVMEDIA_TYPE_AUDIO)
        return format->audio_codec || container_is(output, "segment,ssegment")
                   ? 1 + favour + in->ch_layout.nb_channels
                   : 0;
    if (container_is(output, SOUND_WITH_COVER))
        return is_cover(stream);
    if (!format->video_codec && !container_is(output, "segment,ssegment"))
        return 0;
    return is_cover(stream) ? 1 : 2 + favour + (int64_t)in->width * in->height;
}

static int take_the_best(Selector *selector, const AVFormatContext *output, enum AVMediaType type)
{
    const Feeds *feeds = selector->feeds;
    for (int i = 0; i < selector->selection->count; i++)
        if (selector->selection->items[i].stream->codecpar->codec_type == type)
            return 0;
    Selected best = {0};
    int64_t most = 0;
    for (const Feed *feed = feeds->inputs; feed < feeds->inputs + feeds->count; feed++) {
        for (unsigned i = 0; i < feed->container->nb_streams; i++) {
            const Selected item = {feed, feed->container->streams[i]};
            if (item.stream->codecpar->codec_type != type || !is_eligible(selector, item) ||
                merit(selector, output, item.stream) <= most)
                continue;
            best = item;
            most = merit(selector, output, item.stream);
        }
    }
    return best.stream ? append(selector, best) : 0;
}

int select_streams(Selection *selection, const Feeds *feeds, const AVFormatContext *output,
                   Flags *flags, FlnError *error)
{
    Selector selector = {selection, feeds, flags, error};
    selection->count = 0;
    TRY(take_graph_outputs(&selector, NULL, 0));
    bool has_maps = false;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (strcmp(flag->name, "map") != 0)
            continue;
        if (*flag->value == '-' && !has_maps && flags->defaults.picks_one_of_each)
            continue;
        if (*flag->value == '-' && !has_maps)
            TRY(take_the_rest(&selector));
        has_maps = true;
        TRY(*flag->value == '[' ? map_label(&selector, flag->value)
                                : map_streams(&selector, flag->value));
    }
    if (has_maps || !flags->defaults.picks_one_of_each)
        return has_maps ? 0 : take_the_rest(&selector);
    TRY(take_the_best(&selector, output, AVMEDIA_TYPE_VIDEO));
    TRY(take_the_best(&selector, output, AVMEDIA_TYPE_AUDIO));
    return take_the_best(&selector, output, AVMEDIA_TYPE_SUBTITLE);
}
