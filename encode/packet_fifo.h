/* Packets that must wait, however many. The FIFO holds AVPacket pointers, and owns the packets. */
#pragma once

#include <limits.h>

#include <libavcodec/packet.h>
#include <libavutil/fifo.h>

/* NULL if out of memory. */
static inline AVFifo *packet_fifo_alloc(void)
{
    AVFifo *fifo = av_fifo_alloc2(64, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW);
    if (fifo)
        av_fifo_auto_grow_limit(fifo, INT_MAX);
    return fifo;
}

static inline void packet_fifo_clear(AVFifo *fifo)
{
    for (AVPacket *packet; av_fifo_read(fifo, &packet, 1) >= 0;)
        av_packet_free(&packet);
}

static inline void packet_fifo_free(AVFifo **fifo)
{
    if (*fifo)
        packet_fifo_clear(*fifo);
    av_fifo_freep2(fifo);
}
