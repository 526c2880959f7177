/* What a container can hold. libavformat's own answer is often "unknown", and sometimes wrong. */
#pragma once

#include "encode/muxer.h"

bool can_hold_copy(const Muxer *muxer, const AVStream *stream);
/* What a stream becomes if it must be encoded and nobody has said how; NULL if there is nothing. */
const AVCodec *default_encoder(const Muxer *muxer, const char *name, const AVStream *stream);
/* After a header was refused: the output's first track that is to blame by itself, or NULL. */
const AVStream *find_misfit(const Muxer *muxer);
bool is_text_subtitle(enum AVCodecID id);
/* Whether the output can take such a track in any codec, beside those that it has. */
bool has_room_for(const Muxer *muxer, const AVStream *stream);
