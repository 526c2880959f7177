#include "tests/check_stage/check_stage.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/parseutils.h>

#include "base/clock.h"
#include "pipeline/chain.h"

static ClipRecipe recipe_from(int count, char **arguments)
{
    ClipRecipe recipe = {1920, 1080, AV_PIX_FMT_YUV420P, 4, PATTERN_NATURAL, SCAN_TOP_FIRST, 1};
    if (count > 1)
        assert_true(av_parse_video_size(&recipe.width, &recipe.height, arguments[1]) >= 0);
    if (count > 2)
        recipe.pix_fmt = av_get_pix_fmt(arguments[2]);
    if (count > 3 && strcmp(arguments[3], "tff") != 0)
        recipe.scan = strcmp(arguments[3], "bff") ? SCAN_PROGRESSIVE : SCAN_BOTTOM_FIRST;
    assert_true(pix_fmt_is_native(recipe.pix_fmt));
    return recipe;
}

/* Milliseconds of processor time for a whole stream. A mark within one would not do: the engine
 * works ahead, so what it has finished by then is unknown. */
static double time_stream(const char *text, const Clip *clip, Isa isa, int inputs, int *outputs)
{
    ChainConfig config = {text, {"cpu", {0}, 1, isa}, .time_base = {1, 25}};
    FlnChain *chain;
    FlnError error;
    AVFrame *frame = av_frame_alloc();
    assert_true(frame && chain_open(&chain, &config, &error) >= 0);
    const int64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    *outputs = 0;
    for (int sent = 0; sent <= inputs; sent++) {
        if (sent < inputs)
            assert_true(av_frame_ref(frame, clip->frames[sent % clip->count]) >= 0);
        if (fln_chain_send(chain, sent < inputs ? frame : NULL, &error) < 0)
            fail_msg("%s", error.message);
        for (; fln_chain_receive(chain, frame, &error) >= 0; ++*outputs)
            av_frame_unref(frame);
    }
    const int64_t spent = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
    av_frame_free(&frame);
    fln_chain_close(&chain);
    return (double)spent / 1e6;
}

/* For an output frame: the best of a few streams, each long enough to hide its start. */
static double time_tier(const char *text, const Clip *clip, Isa isa)
{
    enum { ROUNDS = 3, LEAST_MS = 300 };
    double best = INFINITY;
    for (int inputs = 2, outputs, rounds = 0; rounds < ROUNDS;) {
        const double spent = time_stream(text, clip, isa, inputs, &outputs);
        best = fmin(best, spent / outputs);
        if (spent < LEAST_MS)
            inputs *= 2;
        else
            rounds++;
    }
    return best;
}

int tool_time(int count, char **arguments)
{
    ClipRecipe recipe = recipe_from(count, arguments);
    if (count < 4 && !strstr(arguments[0], "dif"))
        recipe.scan = SCAN_PROGRESSIVE;
    Clip clip = clip_generate(recipe);
    for (Isa isa = ISA_C; isa <= host_isa() && (isa < ISA_AVX512 || !FLN_EMULATE_AVX512); isa++)
        printf("%s %s: %.3f ms a frame\n", arguments[0], isa_names[isa],
               time_tier(arguments[0], &clip, isa));
    clip_free(&clip);
    return 0;
}

static bool move_frame(AVFrame *frame, FILE *file)
{
    const VideoFormat format = frame_format(frame);
    for (int plane = 0; plane < format.planes; plane++) {
        const size_t bytes = plane_row_bytes(&format, plane);
        for (int y = 0; y < plane_height(&format, plane); y++) {
            uint8_t *row = frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane];
            if ((file == stdin ? fread(row, 1, bytes, file) : fwrite(row, 1, bytes, file)) != bytes)
                return false;
        }
    }
    return true;
}

int tool_raw(int count, char **arguments)
{
    ClipRecipe recipe = recipe_from(count, arguments);
    recipe.count = 1;
    recipe.pattern = PATTERN_EXTREME;
    Clip in = {0};
    for (Clip one; in.count < MAX_CLIP_FRAMES / 2; in.count++) {
        one = clip_generate(recipe);
        if (!move_frame(one.frames[0], stdin)) {
            clip_free(&one);
            break;
        }
        in.frames[in.count] = one.frames[0];
        in.frames[in.count]->pts = in.count;
    }
    Clip out = run_chain(arguments[0], "", &in);
    bool is_written = true;
    for (int i = 0; i < out.count; i++)
        is_written &= move_frame(out.frames[i], stdout);
    clip_free(&in);
    clip_free(&out);
    return !is_written;
}
