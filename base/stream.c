#include "base/stream.h"

const struct StaticSideData static_side_data[STATIC_SIDE_DATA_COUNT] = {
    {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
    {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
    {AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX},
    {AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE},
    {AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL},
    {AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D},
};

AVStream *first_video(const AVFormatContext *container)
{
    for (unsigned i = 0; i < container->nb_streams; i++)
        if (is_moving_picture(container->streams[i]))
            return container->streams[i];
    return NULL;
}
