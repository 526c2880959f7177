#include "tests/faults/allocations.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <jansson.h>
#include <libavutil/audio_fifo.h>
#include <libavutil/fifo.h>

#include "base/compat.h"

static atomic_long count, failing;

static bool is_due(void)
{
    return ++count == failing;
}

typedef AVBufferRef *PoolAllocate(void *, size_t);
#define NO_MEMORY AVERROR(ENOMEM)

/* av_dict_set() owns what it was given even when it fails. */
static int drop_entry(const char *key, const char *value, int flags)
{
    if (flags & AV_DICT_DONT_STRDUP_KEY)
        av_free((void *)key);
    if (flags & AV_DICT_DONT_STRDUP_VAL)
        av_free((void *)value);
    return NO_MEMORY;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
/* clang-format off */
#define WRAP(name, Result, failure, parameters, ...) \
    Result __real_##name parameters; \
    Result __wrap_##name parameters { return is_due() ? (failure) : __real_##name(__VA_ARGS__); }

WRAP(malloc, void *, NULL, (size_t a), a)
WRAP(calloc, void *, NULL, (size_t a, size_t b), a, b)
WRAP(aligned_alloc, void *, NULL, (size_t a, size_t b), a, b)
WRAP(pthread_create, int, EAGAIN, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), a, b, c, d)
WRAP(av_malloc, void *, NULL, (size_t a), a)
WRAP(av_mallocz, void *, NULL, (size_t a), a)
WRAP(av_calloc, void *, NULL, (size_t a, size_t b), a, b)
WRAP(av_malloc_array, void *, NULL, (size_t a, size_t b), a, b)
WRAP(av_realloc_array, void *, NULL, (void *a, size_t b, size_t c), a, b, c)
WRAP(av_strdup, char *, NULL, (const char *a), a)
WRAP(av_strndup, char *, NULL, (const char *a, size_t b), a, b)
WRAP(av_get_token, char *, NULL, (const char **a, const char *b), a, b)
WRAP(av_dict_set, int, drop_entry(b, c, d), (AVDictionary **a, const char *b, const char *c, int d), a, b, c, d)
WRAP(av_dict_copy, int, NO_MEMORY, (AVDictionary **a, const AVDictionary *b, int c), a, b, c)
WRAP(av_buffer_create, AVBufferRef *, NULL, (uint8_t *a, size_t b, void (*c)(void *, uint8_t *), void *d, int e), a, b, c, d, e)
WRAP(av_buffer_ref, AVBufferRef *, NULL, (const AVBufferRef *a), a)
WRAP(av_buffer_pool_init2, AVBufferPool *, NULL, (size_t a, void *b, PoolAllocate *c, void (*d)(void *)), a, b, c, d)
WRAP(av_buffer_pool_get, AVBufferRef *, NULL, (AVBufferPool *a), a)
WRAP(av_fifo_alloc2, AVFifo *, NULL, (size_t a, size_t b, unsigned c), a, b, c)
WRAP(av_audio_fifo_alloc, AVAudioFifo *, NULL, (enum AVSampleFormat a, int b, int c), a, b, c)
WRAP(av_frame_alloc, AVFrame *, NULL, (void), )
WRAP(av_frame_clone, AVFrame *, NULL, (const AVFrame *a), a)
WRAP(av_frame_ref, int, NO_MEMORY, (AVFrame *a, const AVFrame *b), a, b)
WRAP(av_frame_copy_props, int, NO_MEMORY, (AVFrame *a, const AVFrame *b), a, b)
WRAP(av_frame_get_buffer, int, NO_MEMORY, (AVFrame *a, int b), a, b)
WRAP(av_packet_alloc, AVPacket *, NULL, (void), )
WRAP(av_packet_clone, AVPacket *, NULL, (const AVPacket *a), a)
WRAP(av_new_packet, int, NO_MEMORY, (AVPacket *a, int b), a, b)
WRAP(avcodec_alloc_context3, AVCodecContext *, NULL, (const AVCodec *a), a)
WRAP(avformat_alloc_context, AVFormatContext *, NULL, (void), )
WRAP(avformat_new_stream, AVStream *, NULL, (AVFormatContext *a, const AVCodec *b), a, b)
WRAP(avfilter_graph_alloc, AVFilterGraph *, NULL, (void), )
WRAP(avfilter_graph_alloc_filter, AVFilterContext *, NULL, (AVFilterGraph *a, const AVFilter *b, const char *c), a, b, c)
WRAP(av_buffersrc_parameters_alloc, AVBufferSrcParameters *, NULL, (void), )
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

long fail_allocation(long nth)
{
    json_set_alloc_funcs(__wrap_malloc, free);
    failing = nth;
    return atomic_exchange(&count, 0);
}
