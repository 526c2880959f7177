#include "tests/support.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/adler32.h>
#include <libavutil/cpu.h>

#include "base/lavfi.h"
#include "pipeline/chain.h"

/* Held for good: a context takes a third of a second to start again. */
static GpuStarter held = {.lock = PTHREAD_MUTEX_INITIALIZER};

const StageClass *find_stage(const char *name)
{
    for (const StageClass *const *class = test_stage_classes; *class; class ++)
        if (!strcmp((*class)->name, name))
            return *class;
    return stage_find(name);
}

static int receive_all(FlnChain *chain, Clip *out, FlnError *error)
{
    for (;;) {
        AVFrame *frame = av_frame_alloc();
        const int status = frame ? fln_chain_receive(chain, frame, error) : AVERROR(ENOMEM);
        if (status < 0) {
            av_frame_free(&frame);
            return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
        }
        assert_true(out->count < MAX_CLIP_FRAMES);
        out->frames[out->count++] = frame;
    }
}

int pump_chain(FlnChain *chain, const Clip *in, Clip *out, FlnError *error)
{
    for (int i = 0; i <= in->count; i++) {
        AVFrame *frame = i < in->count ? av_frame_clone(in->frames[i]) : NULL;
        const int status =
            frame || i == in->count ? fln_chain_send(chain, frame, error) : AVERROR(ENOMEM);
        av_frame_free(&frame);
        TRY(status);
        TRY(receive_all(chain, out, error));
    }
    return 0;
}

static uint32_t checksum(const json_t *metrics)
{
    char *text = json_array_size(metrics) ? json_dumps(metrics, 0) : NULL;
    const uint32_t sum = text ? av_adler32_update(1, (const uint8_t *)text, strlen(text)) : 0;
    free(text);
    return sum;
}

/* That would hide a wrong kernel from the test. */
static void refuse_fallback(void *opaque, FlnLevel level, const char *text)
{
    (void)opaque, (void)level;
    if (strstr(text, "stays on the CPU"))
        fail_msg("%s", text);
}

void use_test_gpu(ChainConfig *config)
{
    config->log.callbacks.message = refuse_fallback;
    /* Vulkan would compile its kernels again for each chain. */
    if (held.gpu && held.gpu->info.api == GPU_API_VULKAN)
        config->starter = &held;
}

int try_chain(const char *text, const char *options, const Clip *in, Clip *out, FlnError *error)
{
    AVDictionary *parsed = NULL;
    assert_int_equal(av_dict_set(&parsed, "place", "cpu", 0), 0);
    assert_int_equal(av_dict_parse_string(&parsed, options, "=", " ", 0), 0);
    FlnChain *chain = NULL;
    *out = (Clip){0};
    ChainConfig config = {text, .extra_classes = test_stage_classes};
    use_test_gpu(&config);
    int status = chain_configure(&config, parsed, error);
    if (status >= 0)
        status = chain_open(&chain, &config, error);
    av_dict_free(&parsed);
    if (status >= 0) {
        const json_t *metrics = chain_metrics(chain)->rows = json_array();
        assert_non_null(metrics);
        status = pump_chain(chain, in, out, error);
        out->metrics = checksum(metrics);
    }
    fln_chain_close(&chain);
    if (status < 0)
        clip_free(out);
    return status;
}

Clip run_chain(const char *chain, const char *options, const Clip *in)
{
    Clip out;
    FlnError error;
    if (try_chain(chain, options, in, &out, &error) < 0)
        fail_msg("%s (%s): %s", chain, options, error.message);
    return out;
}

int assert_refused(const char *chain, const Clip *in, const char *words)
{
    Clip out;
    FlnError error;
    const int status = try_chain(chain, "", in, &out, &error);
    if (status >= 0 || !strstr(error.message, words))
        fail_msg("%s: %s", chain, status >= 0 ? "it was not refused" : error.message);
    return status;
}

static void assert_gives(const char *chain, const char *options, const Clip *in,
                         const Clip *expected)
{
    char what[256];
    (void)snprintf(what, sizeof what, "%s (%s)", chain, options);
    Clip out = run_chain(chain, options, in);
    assert_same_clips(&out, expected, what);
    clip_free(&out);
}

void assert_gives_everywhere(const char *chain, const Clip *in, const Clip *expected)
{
    for (Isa isa = ISA_C; isa <= host_isa(); isa++) {
        char options[16];
        (void)snprintf(options, sizeof options, "isa=%s", isa_names[isa]);
        assert_gives(chain, options, in, expected);
    }
    if (have_gpu())
        assert_gives(chain, "place=gpu", in, expected);
}

void assert_same_everywhere(const char *chain, const Clip *in)
{
    Clip plain = run_chain(chain, "isa=c threads=1", in);
    assert_gives_everywhere(chain, in, &plain);
    clip_free(&plain);
}

static AVFilterContext *build_graph(AVFilterGraph *graph, const char *chain, const AVFrame *first,
                                    AVFilterContext **source)
{
    char text[128];
    (void)snprintf(text, sizeof text,
                   "video_size=%dx%d:pix_fmt=%d:time_base=1/25:frame_rate=25:sar=%d/%d",
                   first->width, first->height, first->format, first->sample_aspect_ratio.num,
                   first->sample_aspect_ratio.den);
    assert_true(avfilter_graph_create_filter(source, avfilter_get_by_name("buffer"), "in", text,
                                             NULL, graph) >= 0);
    AVFilterContext *last = *source, *sink = NULL;
    ChainSpec spec;
    FlnError error;
    int status = spec_parse(&spec, chain, &error);
    for (int i = 0; status >= 0 && i < spec.count; i++)
        status = lavfi_append(&last, AVMEDIA_TYPE_VIDEO, spec.filters[i].name,
                              spec.filters[i].arguments, &error);
    if (status < 0 || lavfi_finish(last, &sink, &error) < 0)
        fail_msg("FFmpeg's %s: %s", chain, error.message);
    spec_free(&spec);
    return sink;
}

Clip run_ffmpeg(const char *chain, const Clip *in)
{
    av_force_cpu_flags(0);
    AVFilterGraph *graph = avfilter_graph_alloc();
    assert_non_null(graph);
    graph->nb_threads = 1;
    AVFilterContext *source, *sink = build_graph(graph, chain, in->frames[0], &source);
    for (int i = 0; i <= in->count; i++)
        assert_true(av_buffersrc_write_frame(source, i < in->count ? in->frames[i] : NULL) >= 0);
    Clip out = {0};
    for (;; out.count++) {
        assert_true(out.count < MAX_CLIP_FRAMES);
        AVFrame *frame = av_frame_alloc();
        assert_non_null(frame);
        const int status = av_buffersink_get_frame(sink, frame);
        if (status < 0) {
            av_frame_free(&frame);
            assert_int_equal(status, AVERROR_EOF);
            break;
        }
        out.frames[out.count] = frame;
    }
    avfilter_graph_free(&graph);
    av_force_cpu_flags(-1);
    return out;
}

bool have_gpu(void)
{
    Gpu *gpu;
    FlnError error;
    Settings settings = settings_default();
    const char *api = getenv("FLN_TEST_GPU_API");
    assert_false(api && settings_set(&settings, "gpu-api", api, &error) < 0);
    held.choice = settings.gpu;
    if (starter_get(&held, &gpu, &error) < 0)
        print_message("skipped: %s\n", error.message);
    return gpu;
}

Gpu *test_gpu(void)
{
    return held.gpu;
}
