/* With --place auto, a GPU that is nearly full, a limit on pinned memory and a driver that is too
 * old cost no frame. The stand-in driver provides them. */
#include "tests/support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/avstring.h>

#include "pipeline/chain.h"
#include "pipeline/plan/cache.h"

/* Two groups that pass frames on the GPU, planes that are passed on, and a stage with state. */
#define CHAIN "bwdif=1,hqdn3d,unsharp,yadif=1,eq=1.2"

enum { FRAMES = 60, NOTICES = 1024 };

static void (*limit_memory)(long device, long pinned);
static Clip in;

static void note(void *opaque, FlnLevel level, const char *text)
{
    (void)level;
    av_strlcatf(opaque, NOTICES, "%s\n", text);
}

static ChainConfig config_for(char notices[NOTICES])
{
    notices[0] = 0;
    return (ChainConfig){CHAIN,
                         {"auto", {0}, 2, host_isa()},
                         {{.message = note, .opaque = notices}},
                         .time_base = {1, 25},
                         .frame_rate = {25, 1}};
}

/* A machine whose CPU is so slow that auto always wants the GPU. */
static int set_up(void **state)
{
    (void)state;
    static Profile profile;
    char notices[NOTICES], path[PATH_MAX];
    const ChainConfig config = config_for(notices);
    FlnError error;
    if (profile_load(&profile, FLN_SOURCE_DIR "/samples/profiles/h100-host.json", NULL, &error) < 0)
        fail_msg("%s", error.message);
    for (StageCost *cost = profile.stages; cost < profile.stages + profile.stage_count; cost++)
        cost->cpu_small = cost->cpu_cached = 1e-3;
    assert_true(profile_cache_path(path, &config.settings) &&
                profile_save(&profile, path, &error) >= 0);
    in = clip_generate((ClipRecipe){16, 8, AV_PIX_FMT_YUV420P, FRAMES, PATTERN_RANDOM,
                                    SCAN_TOP_FIRST, test_seed()});
    return 0;
}

static uint32_t take_frames(FlnChain *chain, uint32_t sum)
{
    AVFrame *frame = av_frame_alloc();
    FlnError error;
    int status;
    assert_non_null(frame);
    while ((status = fln_chain_receive(chain, frame, &error)) >= 0)
        for (int at = 0; at < 3 * 8 * 4; at++)
            sum = sum * 31 + (uint32_t)frame_sample(frame, at % 3, at / 3 % 8, at / 24);
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF)
        fail_msg("%s", error.message);
    av_frame_free(&frame);
    return sum;
}

/* Returns a checksum of the output. With `fills_up`, no more memory of either kind can be had once
 * the first frame has gone in. */
static uint32_t run(const char *place, bool fills_up, char notices[NOTICES], bool *used_gpu)
{
    ChainConfig config = config_for(notices);
    av_strlcpy(config.settings.place, place, sizeof config.settings.place);
    FlnChain *chain;
    FlnError error;
    assert_true(chain_open(&chain, &config, &error) >= 0);
    uint32_t sum = 0;
    for (int i = 0; i <= FRAMES; i++) {
        AVFrame *frame = i < FRAMES ? av_frame_clone(in.frames[i]) : NULL;
        if (fln_chain_send(chain, frame, &error) < 0)
            fail_msg("%s", error.message);
        av_frame_free(&frame);
        if (fills_up)
            limit_memory(0, 0);
        sum = take_frames(chain, sum);
    }
    json_t *plan = chain_plan(chain);
    *used_gpu = strchr(json_text_at(plan, "placement"), 'g');
    json_decref(plan);
    const Allocator for_decoder = chain_input_allocator(chain);
    if (*used_gpu) {
        AVBufferRef *buffer = for_decoder.allocate(for_decoder.opaque, 1 << 20);
        assert_non_null(buffer);
        av_buffer_unref(&buffer);
    }
    fln_chain_close(&chain);
    limit_memory(-1, -1);
    return sum;
}

static uint32_t on_cpu(void)
{
    char notices[NOTICES];
    bool used_gpu;
    return run("cpu", false, notices, &used_gpu);
}

static void a_shortage_at_the_start_leaves_the_cpu(void **state)
{
    (void)state;
    const uint32_t right = on_cpu();
    for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
        bool used_gpu = false;
        for (long bytes = 0; !used_gpu; bytes = 2 * bytes + 30000) {
            char notices[NOTICES];
            assert_true(bytes < 64 << 20);
            limit_memory(is_pinned ? -1 : bytes, is_pinned ? bytes : -1);
            assert_int_equal(run("auto", false, notices, &used_gpu), right);
            assert_true(bytes || !used_gpu);
            assert_true(used_gpu
                            ? !notices[0]
                            : strstr(notices, "runs on the CPU") &&
                                  strstr(notices, is_pinned ? "pinned memory" : "out of memory"));
        }
    }
}

static void a_shortage_in_mid_stream_changes_nothing(void **state)
{
    (void)state;
    char notices[NOTICES];
    bool used_gpu;
    assert_int_equal(run("auto", true, notices, &used_gpu), on_cpu());
    assert_true(used_gpu);
}

static void a_driver_that_is_too_old_is_named(void **state)
{
    (void)state;
    char notices[NOTICES];
    bool used_gpu;
    assert_int_equal(setenv("FLN_STANDIN_VERSION", "10020", 1), 0);
    assert_int_equal(run("auto", false, notices, &used_gpu), on_cpu());
    assert_int_equal(unsetenv("FLN_STANDIN_VERSION"), 0);
    assert_false(used_gpu);
    assert_non_null(strstr(notices, "this driver is for CUDA 10.2"));
    assert_true(!strstr(notices, "built with CUDA 13") || strstr(notices, "driver 580 or later"));
}

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || !(*(void **)&limit_memory = dlsym(driver, "standin_limit_memory"))) {
        print_message("skipped: this needs the stand-in driver\n");
        return SKIPPED;
    }
    /* A cache of its own, since the profile in it is false. */
    char cache[PATH_MAX];
    assert_non_null(getcwd(cache, sizeof cache));
    av_strlcat(cache, "/small-gpu-cache", sizeof cache);
    assert_int_equal(setenv("XDG_CACHE_HOME", cache, 1), 0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_shortage_at_the_start_leaves_the_cpu),
                                       cmocka_unit_test(a_shortage_in_mid_stream_changes_nothing),
                                       cmocka_unit_test(a_driver_that_is_too_old_is_named)};
    const int failures = cmocka_run_group_tests(tests, set_up, NULL);
    clip_free(&in);
    return failures;
}
