#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "pipeline/transcode/preview.h"

static int parse_zoom(const char *text, Region *zoom, FlnError *error)
{
    int numbers[4];
    char copy[64], *rest = copy;
    const bool is_geometry = strchr(text, 'x');
    bool is_valid = (size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy;
    int count = 0;
    for (const char *word; is_valid && (word = strsep(&rest, is_geometry ? "x+" : ":,")); count++)
        is_valid =
            count < 4 && parse_int("", word, count < 2, MAX_SIDE, &numbers[count], error) >= 0;
    if (!is_valid || count % 2)
        return fail_usage(error,
                          "--zoom takes a region of the input as WxH+X+Y or W:H:X:Y, or WxH for "
                          "the middle; not \"%s\".",
                          text);
    *zoom = (Region){count == 4 ? numbers[2] : -1, count == 4 ? numbers[3] : -1, numbers[0],
                     numbers[1]};
    return 0;
}

static int list_chains(const Job *job, PreviewRequest *request, FlnError *error)
{
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (!flag_is_chain(flag))
            continue;
        if (request->chain_count == MOST_PREVIEW_CHAINS)
            return fail_usage(error, "preview compares up to %d chains.", MOST_PREVIEW_CHAINS);
        request->chains[request->chain_count++] = flag->value;
    }
    if (!request->chain_count)
        request->chains[request->chain_count++] = "";
    return 0;
}

static void say_order(const PreviewRequest *request)
{
    if (request->chain_count == 1) {
        console_say("%s: before on the left, after on the right", request->output);
        return;
    }
    console_say("%s, from left to right:\n  1  before", request->output);
    for (int i = 0; i < request->chain_count; i++)
        console_say("  %d  %s", i + 2, request->chains[i]);
}

static int run(Job *job, FlnError *error)
{
    PreviewRequest request = {job, job_own(job, "out"), .log = &console_log};
    TRY(job_check_names(job, 0, error));
    if (!job->input || !request.output)
        return fail_usage(error, "preview takes -i IN and --out PICTURE.png.");
    TRY(job_own(job, "at") ? parse_time("--at", job_own(job, "at"), &request.time, error) : 0);
    TRY(job_own(job, "zoom") ? parse_zoom(job_own(job, "zoom"), &request.zoom, error) : 0);
    TRY(list_chains(job, &request, error));
    TRY(preview_write(&request, error));
    if (console_is_chatty())
        say_order(&request);
    return 0;
}

const Command preview_command = {
    "preview", "out=,at=,zoom=",
    "Usage: framelane preview -i IN -vf CHAIN... [--at TIME] [--zoom REGION] --out PICTURE.png "
    "[-y]\n"
    "\n"
    "Shows one frame before and after the chain, side by side and at the same displayed size.\n"
    "Repeat -vf to compare up to 8 chains. HDR is tone-mapped for an ordinary screen.\n"
    "  --at TIME       where in the clip; by default the start\n"
    "  --zoom REGION   WxH+X+Y or W:H:X:Y in the input's pixels, or WxH for the middle; enlarged\n"
    "                  without smoothing\n"
    "\n"
    "Example: framelane preview -i tape.mts -vf restore=fast -vf restore --at 1:30 --out p.png\n",
    run, "i,filter,n,place,gpu,gpu-api,threads,isa,without"};
