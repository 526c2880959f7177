#include "cli/progress.h"

#include <string.h>

#include "base/file.h"
#include "pipeline/transcode/job_files.h"

/* The file is emptied as it is opened, so it must first be known not to be an output. */
static int open_file(Progress *progress, Job *job, FlnError *error)
{
    TRY(job_add_side_file(job, "-progress", progress->path, error));
    for (int i = 0; i < job->name_count; i++) {
        Flags flags;
        job_output_flags(job, i, &flags);
        const char *format = flags_get(&flags, "f", NULL, NULL);
        if (!format || strcmp(format, "null") != 0)
            TRY(file_set_check(job->files, &(FileUse){job->names[i], FILE_OUTPUT, job->names[i]},
                               error));
    }
    return file_open_stream(&progress->file, progress->path, error);
}

int progress_open(Progress *progress, Job *job, FlnError *error)
{
    const char *period = flags_get(&job->output_flags, "stats_period", NULL, NULL);
    int64_t microseconds = AV_TIME_BASE / 2;
    *progress = (Progress){job->defaults.talks_as_ffmpeg,
                           .path = flags_get(&job->output_flags, "progress", NULL, NULL)};
    TRY(period ? parse_time("-stats_period", period, &microseconds, error) : 0);
    progress->period = (double)microseconds / AV_TIME_BASE;
    return progress->path ? open_file(progress, job, error) : 0;
}

static double kilobits_a_second(const FlnProgress *now)
{
    return now->position > 0 ? (double)now->bytes * 8e-3 / now->position : 0;
}

static const char *as_clock(double seconds, int decimals, char text[64])
{
    const long long whole = (long long)seconds, unit = decimals == 2 ? 100 : 1000000;
    (void)snprintf(text, 64, "%02lld:%02lld:%02lld.%0*lld", whole / 3600, whole / 60 % 60,
                   whole % 60, decimals,
                   (long long)(seconds * 1e6 + 0.5) % 1000000 * unit / 1000000);
    return text;
}

static void write_keys(Progress *progress, const char *state)
{
    const FlnProgress *now = &progress->latest;
    const long long microseconds = (long long)(now->position * 1e6 + 0.5);
    (void)fprintf(
        progress->file,
        "frame=%" PRId64 "\nfps=%.2f\nstream_0_0_q=%.1f\nbitrate=%6.1fkbits/s\ntotal_size=%" PRId64
        "\nout_time_us=%lld\nout_time_ms=%lld\nout_time=%s\ndup_frames=%" PRId64
        "\ndrop_frames=%" PRId64 "\nspeed=%.3gx\nprogress=%s\n",
        now->frames, (double)now->frames / now->elapsed, now->quantiser, kilobits_a_second(now),
        now->bytes, microseconds, microseconds, as_clock(now->position, 6, (char[64]){0}),
        now->repeated, now->dropped, now->position / now->elapsed, state);
    if (fflush(progress->file) && !progress->write_error)
        progress->write_error = errno;
}

static void show_as_ffmpeg(const FlnProgress *now, bool is_last)
{
    char fitted[64] = "";
    if (now->repeated || now->dropped)
        (void)snprintf(fitted, sizeof fitted, " dup=%" PRId64 " drop=%" PRId64, now->repeated,
                       now->dropped);
    console_status("frame=%5" PRId64 " fps=%3.0f q=%.1f %ssize=%8" PRId64
                   "KiB time=%s bitrate=%6.1fkbits/s%s speed=%4.3gx    %s",
                   now->frames, (double)now->frames / now->elapsed, now->quantiser,
                   is_last ? "L" : "", now->bytes / 1024, as_clock(now->position, 2, (char[64]){0}),
                   kilobits_a_second(now), fitted, now->position / now->elapsed,
                   is_last ? "\n" : "");
}

static void show_status(const FlnProgress *now)
{
    const double fps = (double)now->frames / now->elapsed,
                 done = now->duration > 0 ? FFMIN(now->position / now->duration, 1) : 0;
    const int left = done > 0 ? (int)FFMIN(now->elapsed / done - now->elapsed, 1e7) : 0;
    if (done > 0)
        console_status("%3.0f%%  %" PRId64 " frames  %.0f fps  %d:%02d:%02d left", 100 * done,
                       now->frames, fps, left / 3600, left / 60 % 60, left % 60);
    else
        console_status("%.1f s  %" PRId64 " frames  %.0f fps", now->position, now->frames, fps);
}

void progress_show(Progress *progress, const FlnProgress *now)
{
    progress->latest = *now;
    if (!progress->is_ffmpegs)
        show_status(now);
    if (now->elapsed - progress->shown_at < progress->period)
        return;
    progress->shown_at = now->elapsed;
    if (progress->is_ffmpegs)
        show_as_ffmpeg(now, false);
    if (progress->file)
        write_keys(progress, "continue");
}

int progress_finish(Progress *progress, FlnError *error)
{
    if (progress->is_ffmpegs)
        show_as_ffmpeg(&progress->latest, true);
    if (!progress->file)
        return 0;
    write_keys(progress, "end");
    const int closed = file_close_stream(&progress->file, progress->path, error);
    return progress->write_error
               ? check_file(error, AVERROR(progress->write_error), "write", progress->path)
               : closed;
}

void progress_close(Progress *progress)
{
    if (progress->file)
        (void)fclose(progress->file);
}
