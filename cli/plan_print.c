#include "cli/plan_print.h"

#include <stdio.h>

#include <libavutil/macros.h>

#include "base/json.h"

static void print_transfers(const json_t *plan, size_t before)
{
    size_t index;
    const json_t *transfer;
    json_array_foreach(json_object_get(plan, "transfers"), index, transfer)
        if ((size_t)json_number_at(transfer, "before_stage") == before)
            printf("  %-13s %-6s %9.3f  %.2f MB\n", json_text_at(transfer, "direction"), "link",
                   json_number_at(transfer, "predicted_ms"),
                   json_number_at(transfer, "bytes") / 1e6);
}

static void print_break_even(const json_t *limits)
{
    if (!json_is_true(json_object_get(limits, "applies")))
        return;
    size_t index;
    const json_t *flip;
    printf("\nBreak-even points:\n");
    json_array_foreach(json_object_get(limits, "sizes"), index, flip)
        printf("  From about %.0fx%.0f up, the plan %s.\n", json_number_at(flip, "width"),
               json_number_at(flip, "height"),
               json_text_at(flip, "then")[0] == 'g' ? "uses the GPU" : "is the CPU alone");
    if (!index)
        printf("  No frame size from 32x18 to 8K changes the answer.\n");
    if (json_is_number(json_object_get(limits, "frames")))
        printf("  At this size, starting the GPU pays from %.0f frames (%.1f s of video).\n",
               json_number_at(limits, "frames"), json_number_at(limits, "seconds"));
    else
        printf("  At this size, no clip is long enough for the GPU to pay.\n");
}

static const char *as_duration(double seconds, char text[32])
{
    const long whole = (long)FFMIN(seconds + 0.5, 1e12);
    if (seconds < 60)
        (void)snprintf(text, 32, "%.1f s", seconds);
    else
        (void)snprintf(text, 32, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    return text;
}

#define DURATION(object, key) as_duration(json_number_at(object, key), (char[32]){0})

static void print_job(const json_t *plan)
{
    const json_t *job = json_object_get(plan, "job");
    const bool uses_nvenc = json_is_true(json_object_get(job, "nvenc")),
               uses_gpu = uses_nvenc || json_is_true(json_object_get(job, "nvdec")) ||
                          json_array_size(json_object_get(plan, "transfers"));
    const char *encoder = json_text_at(job, "encoder");
    printf("\nThe codecs are %s and %s, at %.2f ms of a core a frame: %s.\n",
           json_text_at(job, "decoder"),
           *encoder ? encoder : "no encoder (name an output, or -c:v)",
           json_number_at(job, "codec_ms"),
           json_is_true(json_object_get(job, "codecs_measured")) ? "as an earlier job measured"
                                                                 : "a rough guess");
    printf("The whole job, for %s of video: %s without a GPU%s", DURATION(job, "video_seconds"),
           DURATION(job, "seconds_without_gpu"),
           uses_nvenc ? " (by x264 at its default preset)" : "");
    if (!json_is_number(json_object_get(job, "seconds_with_gpu")))
        printf(". --machine asks about a machine that has one.\n");
    else if (!uses_gpu)
        printf(", and the same with it, since this placement leaves it idle.\n");
    else
        printf(", and %s with it (%.2f times as fast).\n", DURATION(job, "seconds_with_gpu"),
               json_number_at(job, "speedup"));
}

void print_plan_rows(const json_t *rows, int chains)
{
    size_t index;
    const json_t *row;
    printf("Every figure is predicted.\n\n%-10s %7s %9s  %-9s %9s %11s %9s  machine\n", "size",
           "threads", "video", "placement", "job fps", "without GPU", "with GPU");
    json_array_foreach(rows, index, row) {
        const char *without = json_text_at(row, "without"), *set = json_text_at(row, "set");
        printf("%-10s %7.0f %9s  %-9s %9.1f %11s %9s  %s%s%s%s%s%s", json_text_at(row, "size"),
               json_number_at(row, "threads"), DURATION(row, "video_seconds"),
               json_text_at(row, "placement"), json_number_at(row, "predicted_job_fps"),
               DURATION(row, "seconds_without_gpu"),
               json_is_number(json_object_get(row, "seconds_with_gpu"))
                   ? DURATION(row, "seconds_with_gpu")
                   : "-",
               json_text_at(row, "machine"),
               json_is_true(json_object_get(row, "modelled")) ? " (modelled, not measured)" : "",
               *set ? ", if " : "", set, *without ? ", without " : "", without);
        if (chains > 1)
            printf("; chain %zu: %s", index % (size_t)chains, json_text_at(row, "chain"));
        putchar('\n');
    }
    if (chains > 1)
        printf("\nEach row is one chain with its codecs. The job's time is about the sum over its "
               "chains.\n");
}

static void print_machine(const json_t *plan)
{
    const json_t *machine = json_object_get(plan, "machine");
    const char *gpu = json_text_at(machine, "gpu");
    printf("Machine: %s, %.0f threads; %s\n", json_text_at(machine, "name"),
           json_number_at(plan, "threads"), *gpu ? gpu : "no GPU");
    if (json_is_true(json_object_get(machine, "modelled")))
        printf("This profile is modelled, not measured. %s\n", json_text_at(machine, "derivation"));
    if (*json_text_at(plan, "set"))
        printf("What if: %s.\n", json_text_at(plan, "set"));
}

static void print_steps(const json_t *plan)
{
    const json_t *stages = json_object_get(plan, "stages"), *stage;
    printf("Placement %s, for %s. Every figure is predicted.\n\n  %-13s %-6s %9s\n",
           json_text_at(plan, "placement"), json_text_at(plan, "input"), "step", "device",
           "ms/frame");
    size_t index;
    json_array_foreach(stages, index, stage) {
        const char *from = json_text_at(stage, "from"), *options = json_text_at(stage, "options");
        print_transfers(plan, index);
        printf("  %-13s %-6s %9.3f  %s", json_text_at(stage, "name"), json_text_at(stage, "device"),
               json_number_at(stage, "predicted_ms"), json_text_at(stage, "output"));
        if (*from)
            printf("  %s became %s%s%s", from, json_text_at(stage, "name"), *options ? "=" : "",
                   options);
        printf("%s\n", json_text_at(stage, "kind")[0] == 'l' ? "  (libavfilter)" : "");
    }
    print_transfers(plan, index);
}

void print_graph_plan(const json_t *plans)
{
    size_t index;
    const json_t *plan;
    double without = 0, with = 0;
    print_machine(json_array_get(plans, 0));
    json_array_foreach(plans, index, plan) {
        const json_t *job = json_object_get(plan, "job");
        const char *filters = json_text_at(plan, "filters");
        printf("\nChain %zu: %s; decoder %s, encoder %s\n", index,
               *filters ? filters : "no filters", json_text_at(job, "decoder"),
               *json_text_at(job, "encoder") ? json_text_at(job, "encoder") : "none");
        print_steps(plan);
        without += json_number_at(job, "seconds_without_gpu");
        with += json_number_at(job, "seconds_with_gpu");
    }
    printf("\nAll chains and their codecs, one after another: %s without a GPU",
           as_duration(without, (char[32]){0}));
    if (with > 0)
        printf(", and %s with it", as_duration(with, (char[32]){0}));
    printf(".\nFilters with several inputs, and sound, are not counted.\n");
}

void print_plan(const json_t *plan)
{
    size_t index;
    const json_t *stages = json_object_get(plan, "stages"), *stage;
    print_machine(plan);
    print_steps(plan);
    printf("\nThe chain alone: %.0f fps.", json_number_at(plan, "predicted_fps"));
    printf(" With the codecs: %.1f fps.", json_number_at(plan, "predicted_job_fps"));
    printf("\nBottleneck: %s.\n%s\n", json_text_at(plan, "bottleneck"),
           json_text_at(plan, "reason"));
    json_array_foreach(stages, index, stage)
        printf("  %s\n", json_text_at(stage, "reason"));
    print_break_even(json_object_get(plan, "break_even"));
    if (*json_text_at(plan, "suggestion"))
        printf("\n%s\n", json_text_at(plan, "suggestion"));
    print_job(plan);
}
