/* Fails each allocation, or each call to the stand-in driver, in turn. A run must then give the
 * right result, or fail with the cause and leave nothing behind. The sanitizers find the leaks. */
#include "tests/support.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/adler32.h>

#include "base/file.h"
#include "tests/faults/allocations.h"

enum { WIDTH = 32, HEIGHT = 16, FRAMES = 3, SAMPLES = 320, HANG_SECONDS = 60 };

/* It is built twice, since the last frame has another size. */
#define CHAIN "bwdif=1,hqdn3d,eq=1.2,negate,scale=24:12"

typedef long Fault(long nth);
/* Leaves a checksum of what came out. */
typedef int Attempt(const char *place, uint32_t *sum, FlnError *error);

static long (*objects_on_gpu)(void);
static Clip clip;
static AVFrame *sent[FRAMES], *received;
static AVDictionary *chain_options;

static int receive_all(FlnChain *chain, uint32_t *sum, FlnError *error)
{
    int status;
    while ((status = fln_chain_receive(chain, received, error)) >= 0)
        for (int y = 0; y < received->height; y++)
            *sum = av_adler32_update(*sum, received->data[0] + (ptrdiff_t)y * received->linesize[0],
                                     (size_t)received->width);
    av_frame_unref(received);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

static int pump(FlnChain *chain, uint32_t *sum, FlnError *error)
{
    for (int i = 0; i <= FRAMES; i++) {
        TRY(fln_chain_send(chain, i < FRAMES ? sent[i] : NULL, error));
        TRY(receive_all(chain, sum, error));
    }
    char *text = NULL;
    const int status = fln_chain_timings(chain, &text, error);
    av_free(text);
    return status;
}

static int attempt_chain(const char *place, uint32_t *sum, FlnError *error)
{
    (void)place; /* it is in chain_options */
    FlnChain *chain;
    int status = fln_chain_open(&chain, CHAIN, chain_options, NULL, error);
    if (status >= 0)
        status = pump(chain, sum, error);
    fln_chain_close(&chain);
    return status;
}

static int attempt_transcode(const char *place, uint32_t *sum, FlnError *error)
{
    const char *const arguments[] = {
        "-i",        "in.nut",     "-vf",      "yadif,hqdn3d",
        "--place",   place,        "--switch", *place == 'g' ? "2:cg" : "2:cc",
        "--threads", "2",          "-af",      "volume=0.5",
        "-c:v",      "rawvideo",   "-c:a",     "pcm_s16le",
        "-metadata", "title=kept", "-fflags",  "+bitexact",
        "-flags",    "+bitexact",  "out.nut"};
    char *report = NULL;
    int status = fln_transcode(COUNT_OF(arguments), arguments, NULL, &report, error);
    av_free(report);
    if (status < 0 && strstr(error->message, "the output is complete"))
        status = 0;
    FILE *file = fopen("out.nut", "rb");
    if (file) {
        uint8_t bytes[16384];
        *sum = av_adler32_update(*sum, bytes, fread(bytes, 1, sizeof bytes, file));
        assert_true(feof(file) && !fclose(file) && !unlink("out.nut"));
    }
    if (!file != (status < 0))
        fail_msg("the output %s after \"%s\"", file ? "exists" : "is missing", error->message);
    glob_t left;
    assert_int_equal(glob("out*", 0, NULL, &left), GLOB_NOMATCH);
    return status;
}

static void prepare(const char *place)
{
    assert_int_equal(av_dict_set(&chain_options, "place", place, 0), 0);
    for (int i = 0; i < FRAMES; i++) {
        av_frame_free(&sent[i]);
        assert_non_null(sent[i] = av_frame_clone(clip.frames[i]));
    }
    sent[FRAMES - 1]->width -= 4;
}

static bool names_the_cause(const char *message)
{
    return strstr(message, "memory") || strstr(message, "thread") || strstr(message, "CUDA failed");
}

static void fail_each(Fault *fault, Attempt *attempt, const char *place)
{
    uint32_t right = 1;
    long failures = 0, nth = 0;
    for (long calls = 0; calls >= nth - 1; nth++) {
        FlnError error = {""};
        uint32_t sum = 1;
        prepare(place);
        alarm(HANG_SECONDS);
        fault(nth);
        const int status = attempt(place, &sum, &error);
        calls = fault(0);
        right = nth ? right : sum;
        failures += status < 0;
        if (status < 0 && (!nth || status == FLN_ERROR_USAGE || !names_the_cause(error.message)))
            fail_msg("call %ld ended in \"%s\"", nth, error.message);
        if (status >= 0 && sum != right)
            fail_msg("call %ld changed the result in silence", nth);
        if (objects_on_gpu && objects_on_gpu())
            fail_msg("call %ld left %ld objects on the GPU", nth, objects_on_gpu());
    }
    alarm(0);
    print_message("%ld runs, of which %ld failed cleanly\n", nth, failures);
    assert_true(failures > nth / 4);
}

static void chain_on_cpu(void **state)
{
    fail_each(*(Fault **)*state, attempt_chain, "cpu");
}

static void transcode_on_cpu(void **state)
{
    fail_each(*(Fault **)*state, attempt_transcode, "cpu");
}

static void chain_on_gpu(void **state)
{
    fail_each(*(Fault **)*state, attempt_chain, "gggcg");
}

static void transcode_on_gpu(void **state)
{
    fail_each(*(Fault **)*state, attempt_transcode, "gc");
}

static void write_input(void)
{
    AVFormatContext *file;
    assert_true(avformat_alloc_output_context2(&file, NULL, NULL, "in.nut") >= 0);
    const AVStream *video = avformat_new_stream(file, NULL),
                   *sound = avformat_new_stream(file, NULL);
    AVPacket *packet = av_packet_alloc();
    assert_true(video && sound && packet);
    *video->codecpar =
        (AVCodecParameters){AVMEDIA_TYPE_VIDEO, AV_CODEC_ID_RAWVIDEO, MKTAG('I', '4', '2', '0'),
                            .width = WIDTH, .height = HEIGHT};
    *sound->codecpar =
        (AVCodecParameters){AVMEDIA_TYPE_AUDIO, AV_CODEC_ID_PCM_S16LE, .sample_rate = 25 * SAMPLES,
                            .ch_layout = AV_CHANNEL_LAYOUT_MONO};
    assert_true(avio_open(&file->pb, file->url, AVIO_FLAG_WRITE) >= 0 &&
                avformat_write_header(file, NULL) >= 0);
    uint32_t random = test_seed();
    for (int i = 0; i < 2 * FRAMES; i++) {
        assert_int_equal(av_new_packet(packet, i % 2 ? 2 * SAMPLES : WIDTH * HEIGHT * 3 / 2), 0);
        for (int at = 0; at < packet->size; at++)
            packet->data[at] = (uint8_t)random_next(&random);
        packet->stream_index = i % 2;
        packet->flags = AV_PKT_FLAG_KEY;
        packet->pts = packet->dts =
            av_rescale_q(i / 2, (AVRational){1, 25}, file->streams[i % 2]->time_base);
        assert_int_equal(av_interleaved_write_frame(file, packet), 0);
    }
    assert_true(av_write_trailer(file) >= 0 && avio_closep(&file->pb) >= 0);
    av_packet_free(&packet);
    avformat_free_context(file);
}

static int run_allocations(void)
{
    Fault *fault = fail_allocation;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(chain_on_cpu, &fault),
                                       cmocka_unit_test_prestate(transcode_on_cpu, &fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

static int run_driver(void)
{
    Fault *calls = NULL, *allocations = fail_allocation;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || !(*(void **)&calls = dlsym(driver, "standin_fail_call"))) {
        print_message("skipped: this needs the stand-in driver\n");
        return SKIPPED;
    }
    *(void **)&objects_on_gpu = dlsym(driver, "standin_objects_alive");
    assert_non_null(objects_on_gpu);
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(chain_on_gpu, &calls),
                                       cmocka_unit_test_prestate(transcode_on_gpu, &calls),
                                       cmocka_unit_test_prestate(chain_on_gpu, &allocations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int count, char **arguments)
{
    char folder[] = "faults-XXXXXX";
    av_log_set_level(AV_LOG_QUIET);
    assert_true(count == 2 && mkdtemp(folder) && !chdir(folder));
    assert_int_equal(av_dict_set(&chain_options, "threads", "2", 0), 0);
    assert_non_null(received = av_frame_alloc());
    clip = clip_generate((ClipRecipe){WIDTH, HEIGHT, AV_PIX_FMT_YUV420P, FRAMES, PATTERN_RANDOM,
                                      SCAN_TOP_FIRST, test_seed()});
    write_input();
    const int status = !strcmp(arguments[1], "driver") ? run_driver() : run_allocations();
    assert_true(!unlink("in.nut") && !chdir("..") && !rmdir(folder));
    return status;
}
