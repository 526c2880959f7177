/* What a container can hold. libavformat's own answer is often "unknown", and sometimes wrong. */
#pragma once

#include <stdbool.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include "base/defaults.h"

#define MP4_FAMILY "mp4,mov,ipod,ismv,3gp,3g2,psp,f4v"
/* Their only picture is a cover. */
#define SOUND_WITH_COVER "mp3,flac,aiff"
/* Outputs that are looked at and not kept, so that nothing is lost by leaving it out of them. */
#define SINKS "null,framemd5,framecrc,framehash,md5,crc,hash,streamhash"

/* Whether its format is one of these, which are separated by commas. */
bool container_is(const AVFormatContext *container, const char *names);
bool can_hold_copy(const AVFormatContext *container, const AVStream *stream);
/* What a stream becomes if it must be encoded and nobody has said how; NULL if there is nothing. */
const AVCodec *default_encoder(const AVFormatContext *container, const char *name,
                               const AVStream *stream, const Defaults *defaults);
/* After a header was refused: the output's first track that is to blame by itself, or NULL. */
const AVStream *find_misfit(const AVFormatContext *container);
/* Formats in which time has no meaning. */
#define STILL_PICTURES "image2,image2pipe"

bool is_text_subtitle(enum AVCodecID id);
/* Whether the output can take such a track in any codec, beside those that it has. */
bool has_room_for(const AVFormatContext *container, const AVStream *stream);
