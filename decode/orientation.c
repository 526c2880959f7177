#include "decode/orientation.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/display.h>

/* The matrix takes (x, y) to (a x + c y, b x + d y). */
void orientation_filters(const AVFrame *frame, char text[ORIENTATION_TEXT])
{
    text[0] = 0;
    int32_t matrix[9];
    const AVFrameSideData *data = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (!data || data->size < sizeof matrix)
        return;
    memcpy(matrix, data->data, sizeof matrix);
    const double degrees = -av_display_rotation_get(matrix), quarters = round(degrees / 90);
    const int32_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    if (isnan(degrees))
        return;
    if (fabs(degrees - 90 * quarters) > 1)
        (void)snprintf(text, ORIENTATION_TEXT, "rotate=%ld*PI/180", lround(degrees));
    else if (fabs(quarters) == 1)
        av_strlcpy(text,
                   b > 0 ? (c < 0 ? "transpose=clock" : "transpose=cclock_flip")
                         : (c > 0 ? "transpose=cclock" : "transpose=clock_flip"),
                   ORIENTATION_TEXT);
    else
        (void)snprintf(text, ORIENTATION_TEXT, "%s%s", a < 0 ? "hflip," : "", d < 0 ? "vflip" : "");
}
