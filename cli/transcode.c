#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "pipeline/transcode/command.h"
#include "pipeline/transcode/job_files.h"

typedef struct Watcher {
    FILE *progress;  /* for -progress, or NULL */
    int write_error; /* the first errno, or 0 */
    double written_at;
    FlnProgress latest;
} Watcher;

/* FFmpeg's keys, as far as they apply. */
static void write_progress(Watcher *watcher, const char *state)
{
    const FlnProgress *now = &watcher->latest;
    const long long microseconds = (long long)(now->position * 1e6);
    watcher->written_at = now->elapsed;
    (void)fprintf(watcher->progress,
                  "frame=%" PRId64 "\nfps=%.2f\ntotal_size=%" PRId64
                  "\nout_time_us=%lld\nout_time_ms=%lld\n"
                  "out_time=%02lld:%02lld:%09.6f\nspeed=%.3gx\nprogress=%s\n",
                  now->frames, (double)now->frames / now->elapsed, now->bytes, microseconds,
                  microseconds, microseconds / 3600000000, microseconds / 60000000 % 60,
                  (double)(microseconds % 60000000) / 1e6, now->position / now->elapsed, state);
    if (fflush(watcher->progress) && !watcher->write_error)
        watcher->write_error = errno;
}

static int on_progress(void *opaque, const FlnProgress *now)
{
    Watcher *watcher = opaque;
    watcher->latest = *now;
    const double fps = (double)now->frames / now->elapsed,
                 done = now->duration > 0 ? FFMIN(now->position / now->duration, 1) : 0;
    const int left = done > 0 ? (int)FFMIN(now->elapsed / done - now->elapsed, 1e7) : 0;
    if (done > 0)
        console_status("%3.0f%%  %" PRId64 " frames  %.0f fps  %d:%02d:%02d left", 100 * done,
                       now->frames, fps, left / 3600, left / 60 % 60, left % 60);
    else
        console_status("%.1f s  %" PRId64 " frames  %.0f fps", now->position, now->frames, fps);
    if (watcher->progress && now->elapsed - watcher->written_at >= 0.5)
        write_progress(watcher, "continue");
    return console_interrupted;
}

static void on_message(void *opaque, FlnLevel level, const char *text)
{
    (void)opaque;
    console_log.callbacks.message(NULL, level, text);
}

static void say_time(const char *name, const char *where, double seconds, double frames)
{
    if (seconds > 0)
        console_say("  %-16s %-4s %8.2f s %9.3f ms a frame", name, where, seconds,
                    1e3 * seconds / FFMAX(frames, 1));
}

static void summarise(const json_t *report)
{
    if (json_is_true(json_object_get(report, "already_done"))) {
        console_say("%s is this part already; nothing was done.", json_text_at(report, "output"));
        return;
    }
    const json_t *split = json_object_get(report, "split"), *stage;
    const double frames = json_number_at(report, "frames_in");
    const char *placement = json_text_at(report, "placement");
    console_say("%s: %.0f frames in %.2f s, %.1f fps%s%s; busiest: %s",
                json_text_at(report, "output"), json_number_at(report, "frames"),
                json_number_at(report, "seconds"), json_number_at(report, "fps"),
                *placement ? ", placement " : "", placement, json_text_at(report, "bottleneck"));
    size_t index;
    const json_t *switches = json_object_get(report, "switches"), *change;
    json_array_foreach(switches, index, change)
        console_say("  frame %.0f: to %s, %s", json_number_at(change, "frame"),
                    json_text_at(change, "placement"), json_text_at(change, "reason"));
    if (index)
        console_say("  %s", json_text_at(json_object_get(report, "plan"), "reason"));
    say_time("decode", "", json_number_at(split, "decode"), frames);
    json_array_foreach(json_object_get(report, "stages"), index, stage)
        say_time(json_text_at(stage, "name"), json_text_at(stage, "device"),
                 json_number_at(stage, "seconds"), frames);
    say_time("upload", "", json_number_at(split, "upload"), frames);
    say_time("download", "", json_number_at(split, "download"), frames);
    say_time("host copies", "", json_number_at(split, "host_copies"), frames);
    say_time("encode", "", json_number_at(split, "encode"), frames);
    say_time("other tracks", "", json_number_at(json_object_get(report, "busy"), "other_tracks"),
             frames);
}

/* The file is emptied as it is opened, so it must first be known not to be the output. */
static int open_progress(Job *job, const char *path, FILE **file, FlnError *error)
{
    const char *output = job_name(job, 0), *format = flags_get(&job->output_flags, "f", NULL, NULL);
    TRY(job_add_side_file(job, "-progress", path, error));
    if (output && !(format && !strcmp(format, "null")))
        TRY(file_set_check(job->files, &(FileUse){output, FILE_OUTPUT, output}, error));
    return file_open_stream(file, path, error);
}

static int finish_progress(Watcher *watcher, const char *path, FlnError *error)
{
    write_progress(watcher, "end");
    const int closed = file_close_stream(&watcher->progress, path, error);
    return watcher->write_error ? check_file(error, AVERROR(watcher->write_error), "write", path)
                                : closed;
}

static int run(Job *job, FlnError *error)
{
    const char *progress = flags_get(&job->output_flags, "progress", NULL, NULL);
    const bool prints = job_own(job, "json");
    Watcher watcher = {0};
    TRY(prints ? job_add_side_file(job, "--json", "-", error) : 0);
    TRY(progress ? open_progress(job, progress, &watcher.progress, error) : 0);
    console_catch_signals();
    RunReport report = {0};
    int status =
        command_run(job, &(FlnCallbacks){&watcher, on_message, on_progress}, &report, error);
    if (status >= 0 && progress)
        status = check_after_output(finish_progress(&watcher, progress, error), error);
    if (status >= 0 && console_is_chatty())
        summarise(report.summary);
    if (status >= 0 && prints)
        status = check_after_output(run_report_print(stdout, &report, error), error);
    if (watcher.progress)
        (void)fclose(watcher.progress);
    run_report_free(&report);
    return status;
}

const Command transcode_command = {
    NULL, TRANSCODE_OPTIONS,
    "framelane transcodes video through filter stages that give the same bytes on the CPU and the "
    "GPU.\n"
    "\n"
    "Usage: framelane [input options] -i IN [options] OUT     (- is standard input or output)\n"
    "       framelane COMMAND [options]                       (COMMAND --help says more)\n"
    "\n"
    "Examples:\n"
    "  framelane -i tape.mts -vf crop=auto,restore out.mp4\n"
    "  framelane -i tape.mts -vf deinterlace,denoise,sharpen,color,resize=720p out.mp4\n"
    "  framelane -i in.mkv -vf bwdif=0,hqdn3d@gpu,scale=1280:720 -c:v libx264 -crf 20 out.mkv\n"
    "  framelane -i in.mov -af afftdn,volume=0.8 -c:v copy out.mov\n"
    "  framelane plan -i in.mkv -vf nlmeans=s=6\n"
    "\n"
    "Commands:\n"
    "  stages [NAME]   the filter stages and their options\n"
    "  inspect         what a file's footage is, and what it needs\n"
    "  preview         a picture before and after one chain or several\n"
    "  batch           transcode a folder\n"
    "  join            put together the outputs of --part\n"
    "  plan            what would run where, and why\n"
    "  bench           time a chain, in one placement or all\n"
    "  devices         this machine's processor and GPUs\n"
    "  study, report   the CPU-against-GPU experiments, and their report\n"
    "\n"
    "FFmpeg's options, with stream specifiers:\n"
    "  -vf CHAIN, -af CHAIN    video and audio filters; NAME@cpu or NAME@gpu pins a stage\n"
    "  -c CODEC|copy, -b RATE, -q N, -tag TAG, and any option of the encoder, muxer or demuxer\n"
    "  -f FORMAT, -pix_fmt FORMAT, -s WxH, -r RATE, -aspect RATIO, -fps_mode MODE, -ac N, -ar HZ\n"
    "  -ss TIME, -t TIME, -to TIME, -frames N      cut\n"
    "  -map SPEC, -vn, -an, -sn, -dn, -metadata KEY=VALUE      by default everything is kept\n"
    "  -hwaccel cuda           decode with NVDEC\n"
    "  -y, -n, -v LEVEL, -progress FILE, -threads N (the codec's)\n"
    "\n"
    "framelane's own:\n"
    "  --place auto|cpu|gpu|LETTERS   where unpinned stages run; one c or g a stage, as in gccgg\n"
    "  --switch FRAME:LETTERS  change the placement before that input frame; may be repeated\n"
    "  --gpu N                 which GPU\n"
    "  --threads N             the chain's worker threads\n"
    "  --isa c|avx2|avx512     the highest instruction set to use\n"
    "  --without LIST          turn off any of fuse,resident,pinned,overlap,graph\n"
    "  --strict                fail rather than warn when data is lost or damaged\n"
    "  --part K/N              do the Kth of N spans\n"
    "  --report FILE, --json   where the time went, in a file or on standard output\n"
    "  --trace FILE            a timeline that Perfetto opens\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage, 128 + N for signal N.\n",
    run};
