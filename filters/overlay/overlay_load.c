/* Reads the picture's file. The bytes go straight to a decoder, as libavformat would take some
 * names for URLs or numbered sequences, and some contents for playlists. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include <libavcodec/avcodec.h>

#include "filters/overlay/overlay_stage.h"

static int read_file(const char *path, AVPacket *packet, FlnError *error)
{
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && (!S_ISREG(facts.st_mode) || facts.st_size > INT_MAX / 2))
        return fail(error, AVERROR_INVALIDDATA, "it must be an ordinary file of under 1 GiB.");
    FILE *file = exists ? fopen(path, "rb") : NULL;
    if (!file) {
        const int reason = errno ? AVERROR(errno) : AVERROR(EIO);
        return fail(error, reason, "%s.", av_err2str(reason));
    }
    int status = av_new_packet(packet, (int)facts.st_size);
    if (status >= 0 && fread(packet->data, 1, (size_t)packet->size, file) != (size_t)packet->size)
        status = AVERROR(EIO);
    (void)fclose(file);
    return status < 0 ? fail(error, status, "%s.", av_err2str(status)) : 0;
}

/* A packet's zeroed padding is longer than either signature. */
static enum AVCodecID codec_of(const AVPacket *packet)
{
    if (!memcmp(packet->data, "\x89PNG", 4))
        return AV_CODEC_ID_PNG;
    return memcmp(packet->data, "\xff\xd8\xff", 3) ? AV_CODEC_ID_NONE : AV_CODEC_ID_MJPEG;
}

static int run_decoder(AVCodecContext *decoder, const AVPacket *packet, AVFrame *picture)
{
    /* The same samples on every machine, and no guesses at a damaged file. */
    decoder->flags |= AV_CODEC_FLAG_BITEXACT;
    decoder->idct_algo = FF_IDCT_SIMPLE;
    decoder->err_recognition = AV_EF_EXPLODE;
    decoder->max_pixels = (int64_t)MAX_SIDE * MAX_SIDE;
    TRY(avcodec_open2(decoder, NULL, NULL));
    TRY(avcodec_send_packet(decoder, packet));
    TRY(avcodec_send_packet(decoder, NULL));
    return avcodec_receive_frame(decoder, picture);
}

static int load(const char *path, AVPacket *packet, AVFrame *picture, FlnError *error)
{
    TRY(read_file(path, packet, error));
    const enum AVCodecID id = codec_of(packet);
    if (id == AV_CODEC_ID_NONE)
        return fail(error, AVERROR_INVALIDDATA, "it is not a PNG or JPEG file. Convert it to one.");
    const AVCodec *codec = avcodec_find_decoder(id);
    if (!codec)
        return fail(error, AVERROR_DECODER_NOT_FOUND, "this FFmpeg was built with no %s decoder.",
                    avcodec_get_name(id));
    AVCodecContext *decoder = avcodec_alloc_context3(codec);
    const int status = decoder ? run_decoder(decoder, packet, picture) : AVERROR(ENOMEM);
    avcodec_free_context(&decoder);
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    if (status < 0)
        return fail(error, AVERROR_INVALIDDATA, "it is damaged, or more than %d pixels a side.",
                    MAX_SIDE);
    return format_check_size(picture->width, picture->height, error);
}

int overlay_load_picture(const char *path, AVFrame *picture, FlnError *error)
{
    AVPacket *packet = av_packet_alloc();
    const int status = packet ? load(path, packet, picture, error) : fail_memory(error);
    av_packet_free(&packet);
    if (status < 0)
        error_prefix(error, "cannot read the picture \"%s\"", path);
    return status;
}
