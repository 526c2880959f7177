#pragma once

#include <libavutil/frame.h>

enum { ORIENTATION_TEXT = 64 };

/* The filters that show a frame as its display matrix asks; "" if there is nothing to do. */
void orientation_filters(const AVFrame *frame, char text[ORIENTATION_TEXT]);
