#include "encode/attachment.h"

#include <string.h>

#include <libavutil/avstring.h>

enum { LARGEST = 1 << 28 };

static const char *usual_type(const char *path)
{
    static const char *const types[][2] = {{"ttf,ttc", "font/ttf"},    {"otf", "font/otf"},
                                           {"jpg,jpeg", "image/jpeg"}, {"png", "image/png"},
                                           {"txt,nfo", "text/plain"},  {"xml", "application/xml"}};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (av_match_ext(path, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

int attachment_track_open(Track *track, const char *path, FlnError *error)
{
    if (!muxer_is(track->muxer, "matroska," SINKS))
        return fail_usage(error, "-attach: %s cannot hold a file. Matroska (.mkv) can.",
                          track->muxer->container->oformat->name);
    char *data;
    size_t size;
    TRY(file_read(path, LARGEST, &data, &size, error));
    AVCodecParameters *parameters = track->out->codecpar;
    parameters->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    if ((parameters->extradata = av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE)))
        memcpy(parameters->extradata, data, size);
    parameters->extradata_size = parameters->extradata ? (int)size : 0;
    av_free(data);
    return !parameters->extradata ||
                   av_dict_set(&track->out->metadata, "filename", path_leaf(path), 0) < 0 ||
                   av_dict_set(&track->out->metadata, "mimetype", usual_type(path), 0) < 0
               ? fail_memory(error)
               : 0;
}
