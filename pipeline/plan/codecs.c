#include "pipeline/plan/codecs.h"

#include <string.h>

#include <libavutil/adler32.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>

enum { USUAL_ENCODER = 35 }; /* nanoseconds, as x264 takes at its default preset */

typedef struct Guess {
    const char *names;
    double value;
} Guess;

/* x264's, which x265 shares. */
static const Guess presets[] = {{"ultrafast", 0.12},
                                {"superfast", 0.25},
                                {"veryfast", 0.4},
                                {"faster,fast", 0.7},
                                {"medium", 1},
                                {"slow", 1.6},
                                {"slower,veryslow,placebo", 5},
                                {NULL, 1}};

/* The last has no names, and stands for any other. */
static const Guess *look_up(const Guess *guesses, const char *name)
{
    while (guesses->names && !av_match_name(name, guesses->names))
        guesses++;
    return guesses;
}

static double decoder_pixel_cost(enum AVCodecID decoder, bool is_nvdec)
{
    static const Guess nanoseconds[] = {{"none", 0},
                                        {"rawvideo", 0.2},
                                        {"mpeg1video,mpeg2video,mpeg4,dvvideo", 1},
                                        {"ffv1,jpeg2000", 20},
                                        {NULL, 3}};
    return is_nvdec ? 0.1e-9 : 1e-9 * look_up(nanoseconds, avcodec_get_name(decoder))->value;
}

static double encoder_pixel_cost(const AVCodecContext *encoder)
{
    static const Guess nanoseconds[] = {{"wrapped_avframe,h264_nvenc,hevc_nvenc,av1_nvenc", 0},
                                        {"rawvideo", 0.5},
                                        {"mpeg1video,mpeg2video,mpeg4,mjpeg,huffyuv,utvideo", 4},
                                        {"libx265,libsvtav1,libvpx-vp9", 120},
                                        {"libaom-av1", 1000},
                                        {NULL, USUAL_ENCODER}};
    double cost = 1e-9 * look_up(nanoseconds, encoder->codec->name)->value;
    uint8_t *preset = NULL;
    if (encoder->codec->priv_class && av_opt_get(encoder->priv_data, "preset", 0, &preset) >= 0 &&
        preset)
        cost *= look_up(presets, (const char *)preset)->value;
    av_free(preset);
    return cost;
}

bool codecs_know_preset(const char *name)
{
    return look_up(presets, name)->names;
}

void codecs_assume_x264(Workload *workload)
{
    workload->encode_cost = 1e-9 * USUAL_ENCODER;
}

static uint32_t hash_text(uint32_t hash, const char *text)
{
    return av_adler32_update(hash, (const uint8_t *)text, strlen(text) + 1);
}

void codecs_describe(Workload *workload, enum AVCodecID decoder, bool is_nvdec,
                     const AVCodecContext *encoder, const Flags *flags)
{
    workload->decode_cost = decoder_pixel_cost(decoder, is_nvdec);
    workload->encode_cost = encoder ? encoder_pixel_cost(encoder) : 0;
    uint32_t hash =
        hash_text(hash_text(1, avcodec_get_name(decoder)), encoder ? encoder->codec->name : "");
    for (int i = 0; encoder && i < flags->count; i++)
        if (!flags->items[i].is_ours || !strcmp(flags->items[i].name, "q"))
            hash = hash_text(hash_text(hash, flags->items[i].name), flags->items[i].value);
    workload->codecs = hash | 1;
}
