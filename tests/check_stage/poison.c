#include "tests/check_stage/check_stage.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/adler32.h>

#include "base/spec.h"
#include "pipeline/engine/cpu/side_pass.h"
#include "pipeline/engine/window.h"

Stage *open_stage(const char *chain, const AVFrame *like, Isa isa)
{
    ChainSpec spec;
    FlnError error;
    assert_true(spec_parse(&spec, chain, &error) >= 0);
    const StageClass *class = find_stage(spec.filters[0].name);
    assert_non_null(class);
    const VideoFormat format = frame_format(like);
    Stage *stage;
    const int status = stage_open(&stage, class, spec.filters[0].arguments, &format, isa, &error);
    spec_free(&spec);
    if (status < 0 && status != FLN_ERROR_USAGE && status != ERROR_UNSUPPORTED)
        fail_msg("%s: %s", chain, error.message);
    return stage;
}

static uint8_t *poisoned(size_t size, uint32_t *random)
{
    void *memory = memalign(64, FFMAX(size, 1));
    assert_non_null(memory);
    return memset(memory, (int)(random_next(random) & 255), size);
}

/* The rows of `span` alone, at an odd pitch and with no more padding than is
 * promised, so that AddressSanitizer sees a read beyond it. */
static Rows isolate(const AVFrame *frame, const VideoFormat *format, int plane, RowSpan span,
                    uint32_t *random)
{
    const size_t bytes = plane_row_bytes(format, plane),
                 pitch = bytes + 2 * (size_t)format->sample_size;
    uint8_t *base =
        poisoned(pitch * (size_t)(plane_height(format, plane) - 1) + bytes + OVERREAD, random);
    for (int y = span.first; y < span.end; y++)
        memcpy(base + (size_t)y * pitch, frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane],
               bytes);
    return (Rows){base, (ptrdiff_t)pitch, -1};
}

/* Strip.inputs, with the rows that `strip` needs, or without one with whole planes. */
static void isolate_inputs(StripInput inputs[MAX_INPUTS], const Stage *stage, const FrameWork *work,
                           const Strip *strip, uint32_t *random)
{
    memset(inputs, 0, MAX_INPUTS * sizeof *inputs);
    for (int offset = -stage->reach.before; offset <= stage->reach.after; offset++) {
        const HeldFrame *held = work_input(work, offset);
        inputs[MAX_REACH + offset].side = held->side;
        for (int plane = 0; plane < stage->in.planes; plane++) {
            const RowSpan span = strip ? stage_rows_needed(stage, strip->plane, plane,
                                                           (RowSpan){strip->first, strip->end})
                                       : (RowSpan){0, plane_height(&stage->in, plane)};
            inputs[MAX_REACH + offset].planes[plane] =
                isolate(held->frame, &stage->in, plane, span, random);
        }
    }
}

/* Runs rows[] on the strip, or analyse() if it has no rows. */
static void run_strip(const Stage *stage, const FrameWork *work, Strip strip, uint32_t *random)
{
    StripInput inputs[MAX_INPUTS];
    isolate_inputs(inputs, stage, work, strip.end ? &strip : NULL, random);
    memcpy(strip.in, inputs[MAX_REACH].planes, sizeof strip.in);
    strip.inputs = stage_needs_whole_frames(stage) ? inputs : NULL;
    (strip.end ? stage->rows[strip.plane] : stage->class->analyse)(stage, &strip);
    for (int i = 0; i < MAX_INPUTS; i++)
        for (int plane = 0; plane < MAX_PLANES; plane++)
            free(inputs[i].planes[plane].base);
}

static void make_side(const Stage *stage, const HeldFrame *held, uint32_t *random)
{
    Rows in[MAX_PLANES] = {{0}};
    for (int plane = 0; plane < stage->in.planes; plane++)
        in[plane] = isolate(held->frame, &stage->in, plane,
                            (RowSpan){0, plane_height(&stage->in, plane)}, random);
    memset(held->side, (int)(random_next(random) & 255), stage->side_size);
    stage->class->make_side(stage, in, held->side);
    for (int plane = 0; plane < MAX_PLANES; plane++)
        free(in[plane].base);
}

static void run_work(const Stage *stage, FrameWork *work, const FramePool *pool, void *state,
                     uint32_t *metrics, uint32_t *random)
{
    void *result = allocate_aligned(stage->result_size);
    void *analysis = poisoned(stage->analysis_size + OVERREAD, random);
    assert_non_null(result);
    if (stage->class->analyse)
        run_strip(stage, work,
                  (Strip){.facts = work->facts, .result = result, .analysis = analysis}, random);
    AVFrame *out = work->out;
    for (int plane = 0; plane < stage->out.planes; plane++)
        assert_true((stage_writes(stage, plane)
                         ? pool_get_plane(pool, out, plane)
                         : frame_share_plane(out, work_current(work), plane)) >= 0);
    for (int plane = 0; plane < stage->out.planes; plane++) {
        if (stage->writes_chroma_with_luma && is_chroma(plane))
            continue;
        Strip strip = {plane,
                       .facts = work->facts,
                       .state = state,
                       .result = result,
                       .analysis = analysis,
                       .scratch = poisoned(stage->scratch_size, random)};
        if (stage_writes(stage, plane))
            strip.out = whole_plane(out, plane);
        for (int i = 0; i < 2 && stage->writes_chroma_with_luma; i++)
            strip.chroma_out[i] = whole_plane(out, 1 + i);
        for (const int height = plane_height(&stage->out, plane);
             stage->rows[plane] && strip.end < height;) {
            const int steps = ceil_div(1 + (int)(random_next(random) % 20), stage->row_step);
            strip.first = strip.end;
            strip.end = FFMIN(strip.first + steps * stage->row_step, height);
            run_strip(stage, work, strip, random);
        }
        free(strip.scratch);
    }
    *metrics = av_adler32_update(*metrics, result, stage->result_size);
    free(result);
    free(analysis);
}

Clip run_poisoned(const Stage *stage, const Clip *in, uint32_t seed)
{
    Clip out = {0};
    FramePool pool;
    FlnError error;
    Window window = {stage};
    AVBufferPool *sides =
        stage->side_size ? buffer_pool_open(stage->side_size, (Allocator){0}) : NULL;
    void *state = poisoned(stage->state_size, &seed);
    assert_true(pool_open(&pool, &stage->out, (Allocator){0}, &error) >= 0);
    assert_true(sides || !stage->side_size);
    for (int i = 0; i < in->count || !window_is_drained(&window); i++) {
        if (i < in->count) {
            const HeldFrame *held;
            AVFrame *frame = av_frame_clone(in->frames[i]);
            assert_true(frame && window_add(&window, frame, sides, &held) >= 0);
            if (held->side)
                make_side(stage, held, &seed);
        }
        FrameWork works[MAX_FRAME_WORK];
        const int count = window_release(&window, i >= in->count, works);
        assert_true(count >= 0);
        for (FrameWork *work = works; work < works + count; work++) {
            run_work(stage, work, &pool, state, &out.metrics, &seed);
            out.frames[out.count] = av_frame_clone(work->out);
            assert_non_null(out.frames[out.count]);
            out.count++;
            frame_work_free(work);
        }
    }
    window_close(&window);
    av_buffer_pool_uninit(&sides);
    pool_close(&pool);
    free(state);
    return out;
}
