/* FFmpeg's CUDA frames in and out, as NVDEC gives them and NVENC takes them. */
#include "tests/support.h"

#include <stdio.h>

#include <libavutil/hwcontext.h>

#include "decode/nvdec.h"
#include "pipeline/chain.h"

static int ask_for_gpu(void *opaque, VideoFormat *format, bool *on_gpu, FlnError *error)
{
    (void)opaque, (void)format, (void)error;
    *on_gpu = true;
    return 0;
}

static Clip filter_onto_gpu(const char *text, const Clip *in)
{
    ChainConfig config = {text,
                          {"cpu", {0}, 2, host_isa()},
                          .time_base = {1, 25},
                          .frame_rate = {25, 1},
                          .choose = ask_for_gpu};
    FlnChain *chain;
    FlnError error;
    Clip out = {0};
    if (chain_open(&chain, &config, &error) < 0 || pump_chain(chain, in, &out, &error) < 0)
        fail_msg("%s", error.message);
    fln_chain_close(&chain);
    return out;
}

/* By FFmpeg's own download and conversion, so that packing is not checked against our unpacking. */
static Clip read_back(const Clip *on_gpu, enum AVPixelFormat planar)
{
    Clip packed = {0};
    for (; packed.count < on_gpu->count; packed.count++) {
        AVFrame *frame = packed.frames[packed.count] = av_frame_alloc();
        assert_int_equal(on_gpu->frames[packed.count]->format, AV_PIX_FMT_CUDA);
        assert_true(frame && av_hwframe_transfer_data(frame, on_gpu->frames[packed.count], 0) >= 0);
        assert_int_equal(frame->format, pix_fmt_on_gpu(planar));
        frame->pts = packed.count;
    }
    char chain[64];
    (void)snprintf(chain, sizeof chain, "format=%s", av_get_pix_fmt_name(planar));
    Clip out = run_ffmpeg(chain, &packed);
    clip_free(&packed);
    return out;
}

static void frames_stay_whole_both_ways(void **state)
{
    (void)state;
    static const enum AVPixelFormat formats[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV420P10,
                                                 AV_PIX_FMT_YUV444P};
    static const char *const chains[][2] = {
        {"", ""}, {"unsharp@gpu", "unsharp"}, {"cas@gpu,unsharp@cpu", "cas,unsharp"}};
    for (int i = 0; i < COUNT_OF(formats) * COUNT_OF(chains); i++) {
        const char *const *chain = chains[i % COUNT_OF(chains)];
        const enum AVPixelFormat pix_fmt = formats[i / COUNT_OF(chains)];
        Clip in = clip_of_noise(322, 182, pix_fmt, 20);
        Clip once = run_chain(chain[1], "", &in), twice = run_chain(chain[1], "", &once);
        Clip on_gpu = filter_onto_gpu(chain[0], &in), exported = read_back(&on_gpu, pix_fmt);
        Clip imported = run_chain(chain[0], "", &on_gpu);
        assert_same_clips(&exported, &once, "onto the GPU");
        assert_same_clips(&imported, &twice, "from the GPU");
        Clip *const all[] = {&in, &once, &twice, &on_gpu, &exported, &imported};
        for (int clip = 0; clip < COUNT_OF(all); clip++)
            clip_free(all[clip]);
    }
}

/* With no pin, no letter and no profile, as `-hwaccel cuda` alone has it. */
static void an_everyday_chain_makes_one_download_and_no_upload(void **state)
{
    (void)state;
    static const char text[] = "yadif=1,fps=25,hflip,scale=48:32,setsar=1,format=yuv420p";
    Clip in = clip_of_noise(70, 40, AV_PIX_FMT_YUV420P10, 6), out = {0};
    Clip on_gpu = filter_onto_gpu("", &in), wanted = run_chain(text, "", &in);
    const ChainConfig config = {text, settings_default(), .time_base = {1, 25},
                                .frame_rate = {25, 1}, .workload.frames = in.count};
    FlnChain *chain;
    FlnError error;
    if (chain_open(&chain, &config, &error) < 0 || pump_chain(chain, &on_gpu, &out, &error) < 0)
        fail_msg("%s", error.message);
    assert_same_clips(&out, &wanted, text);
    assert_int_equal(chain_timings(chain)->activities[ACTIVITY_UPLOAD].count, 0);
    assert_int_equal(chain_timings(chain)->activities[ACTIVITY_DOWNLOAD].count, out.count);
    json_t *plan = chain_plan(chain);
    assert_string_equal(json_string_value(json_object_get(plan, "placement")), "gggggg");
    json_decref(plan);
    fln_chain_close(&chain);
    Clip *const all[] = {&in, &out, &on_gpu, &wanted};
    for (int clip = 0; clip < COUNT_OF(all); clip++)
        clip_free(all[clip]);
}

static void a_frame_leaves_its_surface_whole(void **state)
{
    (void)state;
    AVBufferRef *pool = NULL;
    /* The second size needs another pool. */
    for (int width = 66; width <= 130; width += 64) {
        Clip in = clip_of_noise(width, 34, AV_PIX_FMT_YUV420P, 3);
        Clip on_gpu = filter_onto_gpu("", &in);
        for (int i = 0; i < on_gpu.count; i++) {
            AVFrame *frame = on_gpu.frames[i];
            const uint8_t *surface = frame->data[0];
            const int64_t pts = frame->pts;
            FlnError error;
            if (nvdec_release_surface(frame, &pool, &error) < 0)
                fail_msg("%s", error.message);
            assert_ptr_not_equal(frame->data[0], surface);
            assert_int_equal(frame->pts, pts);
        }
        Clip copied = read_back(&on_gpu, AV_PIX_FMT_YUV420P);
        assert_same_clips(&copied, &in, "out of the surface");
        clip_free(&in);
        clip_free(&on_gpu);
        clip_free(&copied);
    }
    av_buffer_unref(&pool);
}

int main(void)
{
    Gpu *gpu = NULL;
    AVBufferRef *device = NULL;
    FlnError error;
    av_log_set_level(AV_LOG_QUIET);
    const bool can_share = gpu_open(&gpu, (GpuChoice){GPU_API_CUDA}, &error) >= 0 &&
                           gpu_share_with_ffmpeg(gpu, &device, &error) >= 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_stay_whole_both_ways),
        cmocka_unit_test(an_everyday_chain_makes_one_download_and_no_upload),
        cmocka_unit_test(a_frame_leaves_its_surface_whole)};
    if (!can_share)
        print_message("skipped: %s\n", error.message);
    const int status = can_share ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
    av_buffer_unref(&device);
    gpu_release(&gpu);
    return status;
}
