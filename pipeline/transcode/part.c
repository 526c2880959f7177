#include "pipeline/transcode/part.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/md5.h>

#include "pipeline/route/reach.h"
#include "pipeline/transcode/run_in.h"

/* A chain starts at least this early, beyond its stages' reach. hqdn3d never quite forgets;
 * docs/many-machines.md has what is left after it. */
enum { SETTLING_TIME = 4 * AV_TIME_BASE, SETTLING_FRAMES = 100 };
enum { SAMPLE_BYTES = 1 << 16, SAMPLES = 16 };

int part_begin(Part *part, const char *text, Job *job, FlnError *error)
{
    *part = (Part){text, .span = {-ENDLESS, ENDLESS}};
    TRY(parse_part(text, &part->index, &part->count, error));
    static const char *const counting[] = {"frames",      "r",      "fps_mode", "fpsmax",
                                           "target",      "fs",     "pass",     "force_key_frames",
                                           "stream_loop", "copyts", "itsoffset"};
    for (int i = 0; text && i < COUNT_OF(counting); i++)
        if (flags_get(&job->output_flags, counting[i], NULL, NULL) ||
            flags_get(&job->input_flags, counting[i], NULL, NULL))
            return fail_usage(error, "--part cannot be used with -%s, which counts from the start.",
                              counting[i]);
    return text && job->defaults.fits_frame_rate
               ? fail_usage(error, "--part cannot be used with --like-ffmpeg, which counts frames "
                                   "from the start.")
               : 0;
}

static void hash_text(struct AVMD5 *hash, const char *text)
{
    av_md5_update(hash, (const uint8_t *)text, strlen(text) + 1);
}

/* Pins and the like are left out: parts of one job may run on different machines. */
static void hash_flags(struct AVMD5 *hash, const Flags *flags)
{
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (av_match_name(flag->name,
                          "y,n,v,progress,hide_banner,nostdin,stats,nostats,threads,hwaccel,"
                          "hwaccel_device,init_hw_device,stats_period,re,readrate"))
            continue;
        hash_text(hash, flag->name);
        hash_text(hash, flag->specifier);
        for (const char *c = flag->value; *c; c++)
            if (!av_strstart(c, "@cpu", NULL) && !av_strstart(c, "@gpu", NULL))
                av_md5_update(hash, (const uint8_t *)c, 1);
            else
                c += 3;
    }
    hash_text(hash, "|");
}

/* By its size and a few samples, since its name and date differ from machine to machine. */
static int hash_input(struct AVMD5 *hash, const char *path, int64_t size, FlnError *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_file(error, "read", path);
    uint8_t sample[SAMPLE_BYTES];
    (void)snprintf((char *)sample, sizeof sample, "%" PRId64, size);
    hash_text(hash, (char *)sample);
    for (int i = 0; i < SAMPLES && !fseeko(file, size / SAMPLES * i, SEEK_SET); i++)
        av_md5_update(hash, sample, fread(sample, 1, sizeof sample, file));
    (void)fclose(file);
    return 0;
}

/* Returns whether `output` is this part, whole. If it is this part but damaged, that is said. */
static bool is_finished(const Part *part, const char *output, const Source *source)
{
    Flags none = {0};
    Demuxer existing = {0};
    PartLabel label;
    PartSum sum = {0};
    FlnError reason;
    const bool is_ours =
        !file_is_special(output) &&
        demuxer_open(&existing, output, &none, source->demuxer.stop, &reason) >= 0 &&
        part_label_read(existing.container, &label, &reason) >= 0 &&
        !strcmp(label.job, part->label.job) && label.index == part->index &&
        label.count == part->count;
    const bool is_whole =
        is_ours && (!label.has_checksum || (part_sum_read(&sum, existing.container, &reason) >= 0 &&
                                            part_sum_check(&sum, &label, &reason) >= 0));
    demuxer_close(&existing);
    if (is_ours && !is_whole && !*source->demuxer.stop)
        log_warning(source->log, "%s is this part, but is damaged.", output);
    return is_whole;
}

int part_identify(Part *part, const Job *job, const Source *source, const char *output,
                  FlnError *error)
{
    AVIOContext *file = source->demuxer.container->pb;
    if (!file || !file->seekable || !source_likely_duration(source))
        return fail_usage(error, "--part needs a single file as its input.");
    struct AVMD5 *hash = av_md5_alloc();
    if (!hash)
        return fail_memory(error);
    uint8_t digest[JOB_HASH_BYTES];
    av_md5_init(hash);
    hash_flags(hash, &job->input_flags);
    hash_flags(hash, &job->output_flags);
    hash_text(hash, path_extension(output));
    const int status = hash_input(hash, source->demuxer.name, avio_size(file), error);
    av_md5_final(hash, digest);
    av_free(hash);
    part->label = (PartLabel){.index = part->index, .count = part->count};
    for (int i = 0; i < COUNT_OF(digest); i++)
        av_strlcatf(part->label.job, sizeof part->label.job, "%02x", digest[i]);
    return status < 0 ? status : is_finished(part, output, source);
}

static int check_route(const Route *route, FlnError *error)
{
    for (const Step *step = route->steps; step < route->steps + route->count; step++)
        if (step_history(step) == HISTORY_UNKNOWN)
            return fail_usage(
                error,
                "--part: %s %s, so the parts would not match a single run. Remove it, or run the "
                "job whole.",
                step->name,
                step->stage
                    ? "counts frames unless it is given times"
                    : "runs through libavfilter and may depend on earlier frames or their number");
    return 0;
}

/* Opens the input again, so that every part judges the route of the same frame. */
static int read_first_frame(const Source *source, Source *again, AVFrame *frame, FlnError *error)
{
    TRY(source_open_again(again, source, error));
    TRY(again->cut.start ? source_seek(again, 0, 0, error) : 0);
    const int status = source_read_frame(again, frame, error);
    return status == AVERROR_EOF ? fail_no_frame(again, error) : status;
}

static int resolve_route(const Source *source, FlnChain *chain, Route **route, FlnError *error)
{
    Source again = {0};
    AVFrame *frame = av_frame_alloc();
    int status = frame ? read_first_frame(source, &again, frame, error) : fail_memory(error);
    if (status >= 0) {
        const RouteRequest request = {
            chain_spec(chain), again.orientation,
            .in = format_of_frame(frame, again.video.time_base, again.video.frame_rate),
            .footage = chain_config(chain)->footage};
        status = route_open(route, &request, error);
    }
    source_close(&again);
    av_frame_free(&frame);
    return status;
}

static int find_run_in(Part *part, const Source *source, FlnChain *chain, int64_t start,
                       FlnError *error)
{
    Route *route;
    TRY(resolve_route(source, chain, &route, error));
    const int status = check_route(route, error);
    /* One more, since the span may begin with the second field of the frame before it. */
    const int reach = route_reach(route).before + 1;
    const bool settles = route_history(route) == HISTORY_FADING;
    route_close(&route);
    TRY(status);
    int64_t counted;
    TRY(run_in_start(source, start, reach + (settles ? SETTLING_FRAMES : 0), &counted, error));
    /* Even a chain with no history gets this: some decoders need it after a seek. */
    const int64_t least =
        FFMAX(SETTLING_TIME, to_microseconds(SETTLING_FRAMES, av_inv_q(source->video.frame_rate)));
    part->first_needed = FFMAX(0, FFMIN(counted, start - least));
    return 0;
}

static int write_label(void *opaque, const VideoEncoder *encoder, FlnError *error)
{
    PartLabel *label = opaque;
    label->first_pts = encoder->recent[0].pts;
    label->time_base = encoder->codec->time_base;
    return part_label_write(label, encoder->track->muxer, encoder->track->log, error);
}

static int seal_label(void *label, const Temporary *file, FlnError *error)
{
    return part_label_seal(label, file, error);
}

int part_connect(Part *part, const Source *source, Output *output, FlnChain *chain, FlnError *error)
{
    VideoEncoder *encoder = output->video;
    if (!encoder)
        return fail_usage(
            error,
            "--part splits the work of filtering and encoding video, and this job has none.");
    if (!muxer_is(&output->muxer, "matroska,webm,mp4,mov,nut") ||
        !output->muxer.destination.path[0])
        return fail_usage(error, "a part must be a .mkv, .webm, .mp4, .mov or .nut file. "
                                 "\"framelane join\" can make any format from those.");
    if (!source_duration(source))
        return fail_usage(error, "--part needs an input that says how long it is. Add -t before "
                                 "-i, or copy it into .mkv first with -c copy.");
    const int64_t length = FFMIN(source_duration(source), output->cut.end) - output->cut.start;
    if (part->index > 1)
        part->span.start = av_rescale(length, part->index - 1, part->count);
    if (part->index < part->count)
        part->span.end = av_rescale(length, part->index, part->count);
    encoder->span = part->span;
    encoder->on_open = write_label;
    encoder->opaque = &part->label;
    output->muxer.destination.before_commit.call = seal_label;
    output->muxer.destination.before_commit.opaque = &part->label;
    /* A change of format in mid-stream can send a filter to libavfilter too. */
    chain_config(chain)->check_route = check_route;
    return find_run_in(part, source, chain, output->cut.start + FFMAX(part->span.start, 0), error);
}
