#include "pipeline/transcode/join.h"

#include "cli/commands.h"

static int run(Job *job, FlnError *error)
{
    const char *output = job_own(job, "out");
    if (!output || !job->name_count)
        return fail_usage(
            error,
            "join takes the parts and --out OUT, as in: framelane join part*.mkv --out whole.mkv");
    Log log = console_log;
    log.strict = job_own(job, "strict");
    console_catch_signals();
    TRY(join_parts(job, output, &log, &console_interrupted, error));
    if (console_is_chatty())
        console_say("%s: %d parts joined", output, job->name_count);
    return 0;
}

const Command join_command = {
    "join", "out=,strict",
    "Usage: framelane join PARTS... --out OUT [-y] [muxer options]\n"
    "\n"
    "Puts the outputs of --part together, in whatever order they are named, without encoding the\n"
    "video again. It refuses parts that are missing, damaged or from another job.\n",
    run, "map,metadata,n,y"};
