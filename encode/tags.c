#include "encode/tags.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/stream.h"
#include "encode/chapters.h"
#include "encode/timecode.h"

/* About the old file's bytes, and untrue of the new one's. */
#define FILE_FACTS "encoder,duration,major_brand,minor_version,compatible_brands," PART_TAG
/* The same of a track. */
#define TRACK_FACTS                                                                                \
    "handler_name,creation_time,alpha_mode,stereo_mode,variant_bitrate,file_package_umid,reel_"    \
    "umid"
#define MP4_TAGS                                                                                   \
    "title,artist,album_artist,composer,album,date,comment,genre,copyright,grouping,lyrics,"       \
    "description,synopsis,show,episode_id,network,keywords,episode_sort,season_number,media_type," \
    "hd_video,gapless_playback,compilation,track,disc,creation_time,location,location-eng,"        \
    "timecode"
#define MOV_TAGS                                                                                   \
    "title,artist,album,date,comment,genre,copyright,description,make,model,location,"             \
    "location-eng,keywords,creation_time,timecode"

static bool is_stale(const char *key, bool is_encoded)
{
    static const char *const statistics[] = {"BPS",     "NUMBER_OF_", "_STATISTICS_", "vendor_id",
                                             "encoder", "alpha_mode", "stereo_mode"};
    for (int i = 0; is_encoded && i < COUNT_OF(statistics); i++)
        if (av_stristart(key, statistics[i], NULL))
            return true;
    return av_stristart(key, "DURATION", NULL) || !strcmp(key, "rotate");
}

static bool is_turned_off(Flags *flags, const char *name)
{
    const char *value = flags_get(flags, name, NULL, NULL);
    return value && !strcmp(value, "-1");
}

static int set_tag(AVDictionary **tags, const char *assignment, FlnError *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail_usage(error, "-metadata takes KEY=VALUE, not \"%s\".", assignment);
    char *key = av_strndup(assignment, (size_t)(equals - assignment));
    const char *value = equals[1] ? equals + 1 : NULL;
    if (!key || av_dict_set(tags, key, value, AV_DICT_DONT_STRDUP_KEY) < 0)
        return fail_memory(error);
    return 0;
}

/* As a list for av_match_name(). */
static const char *track_tags_held(const Track *track)
{
    const Muxer *muxer = track->muxer;
    if (muxer_is(muxer, SINKS ",matroska,webm,nut,ogg,ogv,oga,opus,spx"))
        return "ALL";
    if (muxer_is(muxer, MP4_FAMILY))
        return muxer_is(muxer, "mp4,mov") ? "language,title,timecode" : "language";
    if (muxer_is(muxer, "avi"))
        return "language,title";
    if (muxer_is(muxer, "mxf,mxf_d10,mxf_opatom"))
        return "timecode,file_package_name,reel_name";
    return muxer_is(muxer, "mpegts,hls,dash,asf") ? "language" : "";
}

/* Muxers give pictures a language unasked. */
static bool tells_nothing(const Track *track, const AVDictionaryEntry *tag)
{
    return is_stale(tag->key, true) || av_match_name(tag->key, TRACK_FACTS) ||
           (av_match_name(tag->key, "language") &&
            (is_moving_picture(track->in) || !strcmp(tag->value, "und")));
}

static int check_track_room(const Track *track, FlnError *error)
{
    const char *held = track_tags_held(track);
    for (const AVDictionaryEntry *tag = NULL; (tag = next_entry(track->out->metadata, tag));) {
        if (tells_nothing(track, tag) || av_match_name(tag->key, held))
            continue;
        char label[STREAM_TEXT];
        describe_stream(track->in, label);
        return log_loss(track->log, error, "%s has tags such as \"%s\", which %s cannot hold.",
                        label, tag->key, track->muxer->container->oformat->name);
    }
    return 0;
}

static int copy_track_tags(const Track *track, FlnError *error)
{
    /* An attachment is nothing without its name. */
    const bool is_attached = track->in->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
    const bool carries = is_attached || !is_turned_off(track->flags, "map_metadata");
    for (const AVDictionaryEntry *tag = NULL;
         carries && (tag = next_entry(track->in->metadata, tag));)
        if (!is_stale(tag->key, track->encoder) &&
            !(is_moving_picture(track->in) && av_match_name(tag->key, TIMECODE_TAG)) &&
            av_dict_set(&track->out->metadata, tag->key, tag->value, 0) < 0)
            return fail_memory(error);
    return 0;
}

int tags_carry_track(const Track *track, FlnError *error)
{
    TRY(track->in ? copy_track_tags(track, error) : 0);
    for (const Flag *flag = track->flags->items; flag < track->flags->items + track->flags->count;
         flag++) {
        const char *specifier = flag->specifier;
        if (!strcmp(flag->name, "metadata") && *specifier == 's' &&
            avformat_match_stream_specifier(track->muxer->container, track->out,
                                            specifier + 1 + (specifier[1] == ':')) > 0)
            TRY(set_tag(&track->out->metadata, flag->value, error));
    }
    /* A cover's tags only name its file. */
    return !track->in || is_cover(track->in) || is_cover(track->out)
               ? 0
               : check_track_room(track, error);
}

/* MP4 keeps tags of any name only in a form that has no room for a cover. */
static int keep_free_tags(Muxer *muxer, const char *example, const Log *log, FlnError *error)
{
    for (unsigned i = 0; i < muxer->container->nb_streams; i++)
        if (is_cover(muxer->container->streams[i]))
            return !strcmp(example, PART_TAG)
                       ? fail_usage(error,
                                    "an MP4 part cannot hold a cover picture. Name the parts .mkv.")
                       : log_loss(log, error,
                                  "MP4 cannot hold both a cover picture and tags such as \"%s\", "
                                  "which are dropped.",
                                  example);
    return check(
        error,
        av_opt_set(muxer->container, "movflags", "+use_metadata_tags", AV_OPT_SEARCH_CHILDREN),
        "keep the tags");
}

int tags_add_own(Muxer *muxer, const char *key, const char *value, const Log *log, FlnError *error)
{
    if (av_dict_set(&muxer->container->metadata, key, value, 0) < 0)
        return fail_memory(error);
    return muxer_is(muxer, MP4_FAMILY) ? keep_free_tags(muxer, key, log, error) : 0;
}

static int check_room(Muxer *muxer, const Log *log, FlnError *error)
{
    const AVFormatContext *output = muxer->container;
    if (muxer_is(muxer, SINKS))
        return 0;
    if (output->nb_chapters && !muxer_is(muxer, MP4_FAMILY ",matroska,webm,nut,ogg,ogv,asf,mp3"))
        TRY(log_loss(log, error, "%s cannot hold chapters, so %u are dropped.",
                     output->oformat->name, output->nb_chapters));
    const bool has_no_tags = output->oformat->flags & AVFMT_NOTIMESTAMPS ||
                             muxer_is(muxer, "mpegts,mpeg,vob,dvd,yuv4mpegpipe,hls");
    for (const AVDictionaryEntry *tag = NULL; (tag = next_entry(output->metadata, tag));) {
        if (muxer_is(muxer, MP4_FAMILY) &&
            !av_match_name(tag->key, muxer_is(muxer, "mov") ? MOV_TAGS : MP4_TAGS))
            return keep_free_tags(muxer, tag->key, log, error);
        if (has_no_tags && !av_match_name(tag->key, "creation_time,service_name,service_provider"))
            return log_loss(log, error, "%s cannot hold tags such as \"%s\", which are dropped.",
                            output->oformat->name, tag->key);
    }
    return 0;
}

static int carry_file_tag(AVFormatContext *output, const AVDictionaryEntry *tag, Cut cut,
                          const Log *log, FlnError *error)
{
    /* A timecode is written with the video, whose frames it counts. */
    const bool is_timecode = av_match_name(tag->key, TIMECODE_TAG);
    if (av_match_name(tag->key, FILE_FACTS) || (is_timecode && first_video(output)))
        return 0;
    if (is_timecode && cut.start)
        return log_loss(log, error,
                        "the timecode is dropped: with no video, it cannot follow -ss.");
    return av_dict_set(&output->metadata, tag->key, tag->value, 0) < 0 ? fail_memory(error) : 0;
}

/* The input that -map_metadata or -map_chapters names, or NULL for -1. Leaves `feed` alone if the
 * option was not given for the whole file. */
static int find_mapped(const Feeds *feeds, const Flags *flags, const char *option,
                       const Feed **feed, FlnError *error)
{
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (strcmp(flag->name, option) != 0 || (*flag->specifier == 's' && *flag->value != '-'))
            continue;
        char *end;
        const long index = strtol(flag->value, &end, 10);
        if (end == flag->value || (*end && *end != ':') || index >= feeds->count)
            return fail_usage(error, "-%s takes the number of an input, or -1; not \"%s\".", option,
                              flag->value);
        *feed = index < 0 ? NULL : &feeds->inputs[index];
    }
    return 0;
}

/* An output's cut in an input's time, counted from that one's start. */
static Cut cut_in_input(const Feed *feed, Cut cut)
{
    const int64_t offset = feed->cut.start - feed->shift;
    return (Cut){cut.start + offset, FFMIN(feed->cut.end, cut.end + offset)};
}

static int carry_chapters(AVFormatContext *output, const Feeds *feeds, Cut cut, const Flags *flags,
                          FlnError *error)
{
    const Feed *feed = NULL;
    for (int i = 0; feeds->inputs && i < feeds->count && !feed; i++)
        feed = feeds->inputs[i].container->nb_chapters ? &feeds->inputs[i] : NULL;
    TRY(find_mapped(feeds, flags, "map_chapters", &feed, error));
    return feed ? chapters_carry(output, feed->container, cut_in_input(feed, cut), error) : 0;
}

int tags_carry_file(Muxer *muxer, const Feeds *feeds, Cut cut, Flags *flags, const Log *log,
                    FlnError *error)
{
    AVFormatContext *output = muxer->container;
    const Feed *feed = feeds->count ? feeds->inputs : NULL;
    TRY(find_mapped(feeds, flags, "map_metadata", &feed, error));
    for (const AVDictionaryEntry *tag = NULL;
         feed && (tag = next_entry(feed->container->metadata, tag));)
        TRY(carry_file_tag(output, tag, cut_in_input(feed, cut), log, error));
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (strcmp(flag->name, "metadata") != 0 || *flag->specifier == 's')
            continue;
        if (*flag->specifier && strcmp(flag->specifier, "g") != 0)
            return fail_usage(
                error, "-metadata takes :g for the file or :s:SPECIFIER for tracks, not :%s.",
                flag->specifier);
        TRY(set_tag(&output->metadata, flag->value, error));
    }
    TRY(carry_chapters(output, feeds, cut, flags, error));
    return check_room(muxer, log, error);
}
