#include <stdio.h>

#include "cli/commands.h"
#include "cli/keys.h"
#include "cli/progress.h"
#include "pipeline/transcode/command.h"
#include "pipeline/transcode/job_files.h"

typedef struct Watcher {
    Progress progress;
    atomic_bool finishes;
} Watcher;

static int on_progress(void *opaque, const FlnProgress *now)
{
    Watcher *watcher = opaque;
    progress_show(&watcher->progress, now);
    if (keys_ask_to_finish())
        watcher->finishes = true;
    return console_interrupted;
}

static void on_message(void *opaque, FlnLevel level, const char *text)
{
    (void)opaque;
    console_log.callbacks.message(NULL, level, text);
}

static void say_time(const char *name, const char *where, double seconds, double frames)
{
    if (seconds > 0 && frames > 0)
        console_say("  %-16s %-4s %8.2f s %9.3f ms a frame", name, where, seconds,
                    1e3 * seconds / frames);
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
    const char *busiest = json_text_at(report, "bottleneck");
    if (frames > 0)
        console_say("%s: %.0f frames in %.2f s, %.1f fps%s%s; busiest: %s",
                    json_text_at(report, "output"),
                    json_number_at(json_array_get(json_object_get(report, "outputs"), 0), "frames"),
                    json_number_at(report, "seconds"), json_number_at(report, "fps"),
                    *placement ? ", placement " : "", placement,
                    strcmp(busiest, "other_tracks") != 0 ? busiest : "other tracks");
    else
        console_say("%s: done in %.2f s, with no video decoded", json_text_at(report, "output"),
                    json_number_at(report, "seconds"));
    size_t index;
    const json_t *switches = json_object_get(report, "switches"), *change, *output;
    json_array_foreach(json_object_get(report, "outputs"), index, output)
        if (index)
            console_say("%s: %.0f frames", json_text_at(output, "name"),
                        json_number_at(output, "frames"));
    json_array_foreach(switches, index, change) {
        char chain[32] = "";
        if (json_array_size(json_object_get(report, "chains")) > 1)
            (void)snprintf(chain, sizeof chain, "chain %.0f, ", json_number_at(change, "chain"));
        console_say("  %sframe %.0f: to %s, %s", chain, json_number_at(change, "frame"),
                    json_text_at(change, "placement"), json_text_at(change, "reason"));
    }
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

static int run(Job *job, FlnError *error)
{
    const bool prints = job_own(job, "json"), is_ffmpeg = job->defaults.talks_as_ffmpeg;
    Watcher watcher = {0};
    RunReport report = {0};
    TRY(prints ? job_add_side_file(job, "--json", "-", error) : 0);
    int status = progress_open(&watcher.progress, job, error);
    console_catch_signals();
    keys_open(job);
    if (status >= 0)
        status = command_run(
            (SessionRequest){job, .callbacks = &(FlnCallbacks){&watcher, on_message, on_progress},
                             .finishes = &watcher.finishes,
                             .on_input = is_ffmpeg ? console_describe_input : NULL},
            &report, error);
    keys_close();
    if (status >= 0)
        status = check_after_output(progress_finish(&watcher.progress, error), error);
    if (status >= 0 && console_is_chatty() && !is_ffmpeg)
        summarise(report.summary);
    if (status >= 0 && prints)
        status = check_after_output(run_report_print(stdout, &report, error), error);
    progress_close(&watcher.progress);
    run_report_free(&report);
    return status;
}

const Command transcode_command = {
    NULL, NULL,
    "framelane transcodes video through filter stages that give the same bytes on the CPU and the "
    "GPU.\n"
    "\n"
    "Usage: framelane [options] -i IN... [options] OUT...     (- is standard input or output)\n"
    "       framelane COMMAND [options]                       (COMMAND --help says more)\n"
    "       framelane --help | --version\n"
    "\n"
    "Examples:\n"
    "  framelane -i tape.mts -vf crop=auto,restore out.mp4\n"
    "  framelane -i tape.mts -vf deinterlace,denoise,sharpen,color,resize=720p out.mp4\n"
    "  framelane -i in.mkv -vf bwdif=0,hqdn3d@gpu,scale=1280:720 -c:v libx264 -crf 20 out.mkv\n"
    "  framelane -i in.mov -af afftdn,volume=0.8 -c:v copy out.mov\n"
    "  framelane -i tape.mts -vf restore -c:v ffv1 master.mkv -vf restore,resize=720p access.mp4\n"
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
    "Exit status: 0 done, 1 failed, 2 wrong usage, 128 + N for signal N.\n"
    "Options with one dash are FFmpeg's, and take its stream specifiers.\n",
    run};
