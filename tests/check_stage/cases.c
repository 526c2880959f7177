#include "tests/check_stage/check_stage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

static const char *next_field(char **line)
{
    char *field = *line ? strsep(line, "|") : NULL;
    if (!field)
        return "";
    for (char *end = strchr(field, 0); end > field && av_isspace(end[-1]);)
        *--end = 0;
    return field + strspn(field, " \t");
}

static double number_or(const char *text, double otherwise)
{
    return av_isdigit(*text) ? strtod(text, NULL) : otherwise;
}

static void parse_case(Case *parsed, const char *stage, char *line)
{
    const char *arguments = next_field(&line), *reference = next_field(&line);
    *parsed = (Case){.largest = number_or(next_field(&line), INFINITY)};
    parsed->psnr = number_or(next_field(&line), 0);
    const char *flags = next_field(&line);
    (void)snprintf(parsed->chain, sizeof parsed->chain, "%s%s%s", stage, *arguments ? "=" : "",
                   arguments);
    if (strcmp(reference, "-") != 0)
        av_strlcpy(parsed->reference, strcmp(reference, "=") ? reference : parsed->chain,
                   sizeof parsed->reference);
    if (parsed->reference[0] && isinf(parsed->largest) && parsed->psnr == 0)
        fail_msg("%s: a comparison with FFmpeg needs a tolerance", parsed->chain);
    parsed->is_c_only = strstr(flags, "c-only");
    parsed->is_slow = strstr(flags, "slow");
    parsed->ffmpeg_is_right[0] =
        parsed->reference[0] && (FFMPEG_7_1 || !strstr(flags, "ffmpeg-new"));
    parsed->ffmpeg_is_right[1] = parsed->ffmpeg_is_right[0] && !strstr(flags, "ffmpeg-8bit") &&
                                 (FFMPEG_7_1 || !strstr(flags, "ffmpeg-deep-new"));
}

int cases_read(const char *path, const char *stage, Case cases[MAX_CASES])
{
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, file);) {
        if (*line == '#' || !strchr(line, '|'))
            continue;
        assert_true(count < MAX_CASES);
        parse_case(&cases[count++], stage, line);
    }
    (void)fclose(file);
    assert_true(count > 0);
    return count;
}

void cases_write_picture(const char *path)
{
    AVFrame *frame = frame_create(48, 32, AV_PIX_FMT_RGBA);
    uint32_t random = 1;
    for (int y = 0; y < frame->height; y++) {
        uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
        for (int x = 0; x < 4 * frame->width; x++)
            row[x] =
                x % 4 == 3 ? av_clip_uint8(2 * x + 3 * y - 100) : (uint8_t)random_next(&random);
    }
    picture_write(path, AV_CODEC_ID_PNG, frame);
}
