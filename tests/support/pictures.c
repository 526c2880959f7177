#include "tests/support.h"

#include "base/file.h"

int picture_write(const char *path, enum AVCodecID id, AVFrame *frame)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder(id));
    AVPacket *packet = av_packet_alloc();
    assert_true(encoder && packet);
    encoder->width = frame->width;
    encoder->height = frame->height;
    encoder->pix_fmt = frame->format;
    encoder->time_base = (AVRational){1, 25};
    assert_int_equal(avcodec_open2(encoder, NULL, NULL), 0);
    assert_int_equal(avcodec_send_frame(encoder, frame), 0);
    assert_int_equal(avcodec_receive_packet(encoder, packet), 0);
    const int size = packet->size;
    FlnError error;
    if (file_write(path, packet->data, (size_t)size, &error) < 0)
        fail_msg("%s", error.message);
    av_packet_free(&packet);
    avcodec_free_context(&encoder);
    av_frame_free(&frame);
    return size;
}
