#include "pipeline/engine/gpu/shape.h"

/* A batch spreads the cost of the calls, and the latency of recursive filters, over its frames. */
enum { BATCH_BYTES = 112 << 20, SMALL_FRAME = 1 << 20 };

int gpu_batch_size(const Settings *settings, StepRange range)
{
    if (!settings_use(settings, OPT_BATCH))
        return 1;
    const size_t input = format_bytes(range_in(range));
    size_t bytes = input, rate = 1;
    for (int i = 0; i < range.count; i++) {
        const Stage *stage = range_step(range, i)->stage;
        bytes += rate * stage->side_size;
        rate *= (size_t)stage->reach.outputs;
        bytes += rate * (format_bytes(&stage->out) + stage->gpu_scratch_size / 3);
    }
    const size_t most = input < SMALL_FRAME ? SMALL_BATCH : LARGE_BATCH;

    /* Two, if one fits at all: with one frame, a recursive filter leaves most of the GPU idle. */
    return bytes > BATCH_BYTES ? 1 : (int)FFMAX(2, FFMIN(BATCH_BYTES / bytes, most));
}

int gpu_window_frames(StepRange range)
{
    int frames = 0;
    for (int i = 0; i < range.count; i++)
        frames +=
            range_step(range, i)->stage->reach.before + range_step(range, i)->stage->reach.after;
    return frames;
}

bool gpu_plane_crosses(StepRange range, int plane)
{
    bool crosses = !range.count;
    for (int i = 0; i < range.count; i++) {
        const Stage *stage = range_step(range, i)->stage;
        crosses |= stage->is_window || stage->rows[plane] || stage_has_frame_pass(stage);
        for (int reader = 0; reader < MAX_PLANES; reader++)
            crosses |= stage_reads(stage, reader, plane);
    }
    return crosses;
}
