#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support.h"

#define PICTURE "overlay_test.picture"

enum { WIDTH = 160, HEIGHT = 24 };

/* Eight rows, whose even and odd columns have one colour each, as 0xRRGGBBAA. */
static AVFrame *stripes(int width, uint32_t even, uint32_t odd)
{
    AVFrame *frame = frame_create(width, 8, AV_PIX_FMT_RGBA);
    for (int y = 0; y < frame->height; y++)
        for (int at = 0; at < 4 * width; at++)
            frame->data[0][y * frame->linesize[0] + at] =
                (uint8_t)((at / 4 % 2 ? odd : even) >> (24 - 8 * (at % 4)));
    return frame;
}

static Clip noise(enum AVPixelFormat pix_fmt, enum AVColorSpace matrix, enum AVColorRange range)
{
    const Clip clip = clip_of_noise(WIDTH, HEIGHT, pix_fmt, 1);
    clip.frames[0]->colorspace = matrix;
    clip.frames[0]->color_range = range;
    return clip;
}

typedef struct Area {
    int left, top, right, bottom;
} Area;

/* Within `area` the plane must go `share` of the way to `colour`; elsewhere it must not change. */
static void assert_blend(const Clip *in, const Clip *out, int plane, Area area, double colour,
                         double share)
{
    const VideoFormat format = frame_format(in->frames[0]);
    for (int y = 0; y < plane_height(&format, plane); y++) {
        for (int x = 0; x < plane_width(&format, plane); x++) {
            const int before = frame_sample(in->frames[0], plane, x, y);
            const int after = frame_sample(out->frames[0], plane, x, y);
            const bool inside =
                x >= area.left && x < area.right && y >= area.top && y < area.bottom;
            const double wanted = inside ? before + (colour - before) * share : before;
            if (fabs(after - wanted) > (inside ? 1.5 : 0))
                fail_msg("plane %d at %d,%d is %d, not %g", plane, x, y, after, wanted);
        }
    }
}

static void colours_follow_matrix_range_and_depth(void **state)
{
    (void)state;
    static const struct {
        enum AVPixelFormat pix_fmt;
        enum AVColorSpace matrix;
        enum AVColorRange range;
        double green[MAX_PLANES];
    } cases[] = {
        {AV_PIX_FMT_YUV444P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG, {172.6, 41.7, 26.3}},
        {AV_PIX_FMT_YUVA444P, AVCOL_SPC_SMPTE170M, AVCOL_RANGE_JPEG, {149.7, 43.5, 21.2, 255}},
        {AV_PIX_FMT_YUV444P10, AVCOL_SPC_BT2020_NCL, AVCOL_RANGE_MPEG, {657.9, 189.1, 100}},
        {AV_PIX_FMT_YUVA444P12, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG, {2762.1, 666.6, 420.3, 4095}},
        {AV_PIX_FMT_GRAY8, AVCOL_SPC_UNSPECIFIED, AVCOL_RANGE_UNSPECIFIED, {149.7}},
    };
    picture_write(PICTURE, AV_CODEC_ID_PNG, stripes(70, 0x00ff00cc, 0x00ff00cc));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Clip in = noise(cases[i].pix_fmt, cases[i].matrix, cases[i].range);
        Clip out = run_chain("overlay=" PICTURE ":W-w-3:-2:opacity=0.5", "", &in);
        for (int plane = 0; plane < av_pix_fmt_count_planes(cases[i].pix_fmt); plane++)
            assert_blend(&in, &out, plane, (Area){87, 0, 157, 6}, cases[i].green[plane], 0.4);
        clip_free(&in);
        clip_free(&out);
    }
}

static void a_clear_pixel_lends_no_colour_to_its_neighbour(void **state)
{
    (void)state;
    picture_write(PICTURE, AV_CODEC_ID_PNG, stripes(16, 0x00ff00ff, 0xff00ff00));
    Clip in = noise(AV_PIX_FMT_YUV420P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG);
    Clip out = run_chain("overlay=" PICTURE ":x=5:y=H-4", "", &in);
    assert_blend(&in, &out, 1, (Area){2, 10, 10, 12}, 41.7, 0.5);
    assert_blend(&in, &out, 2, (Area){2, 10, 10, 12}, 26.3, 0.5);
    clip_free(&in);
    clip_free(&out);
}

static void a_jpeg_is_opaque_and_leaves_its_own_matrix(void **state)
{
    (void)state;
    static const uint8_t as_jpeg[] = {124, 86, 182};
    static const double as_video[] = {116.5, 95.8, 174.3};
    AVFrame *frame = frame_create(16, 16, AV_PIX_FMT_YUVJ420P);
    for (int plane = 0; plane < 3; plane++)
        memset(frame->data[plane], as_jpeg[plane],
               (size_t)frame->linesize[plane] * (plane ? 8 : 16));
    picture_write(PICTURE, AV_CODEC_ID_MJPEG, frame);
    Clip in = noise(AV_PIX_FMT_YUV444P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG);
    Clip out = run_chain("overlay=" PICTURE, "", &in);
    for (int plane = 0; plane < 3; plane++)
        assert_blend(&in, &out, plane, (Area){0, 0, 16, 16}, as_video[plane], 1);
    clip_free(&in);
    clip_free(&out);
}

static void a_name_is_only_a_file_name(void **state)
{
    (void)state;
    picture_write("file:100%d é.png", AV_CODEC_ID_PNG, stripes(4, 0xffffffff, 0xffffffff));
    Clip in = noise(AV_PIX_FMT_YUV420P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG);
    Clip out = run_chain("overlay=file='file\\:100%d é.png'", "", &in);
    assert_blend(&in, &out, 0, (Area){0, 0, 4, 8}, 235, 1);
    assert_int_equal(remove("file:100%d é.png"), 0);
    clip_free(&in);
    clip_free(&out);
}

static void bad_pictures_and_places_are_explained(void **state)
{
    (void)state;
    Clip in = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV420P, 1);
    assert_refused("overlay", &in, "file=logo.png");
    assert_refused("overlay=absent.png", &in, "\"absent.png\": No such file");
    assert_refused("overlay=.", &in, "ordinary file");
    picture_write(PICTURE, AV_CODEC_ID_PNG, stripes(MAX_SIDE + 1, 1, 2));
    assert_refused("overlay=" PICTURE, &in, "16384");

    const int size = picture_write(PICTURE, AV_CODEC_ID_PNG, stripes(16, 1, 2));
    assert_refused("overlay=" PICTURE ":x=y:y=x", &in, "no value");
    assert_refused("overlay=" PICTURE ":x=t*10", &in, "frame to frame");
    assert_int_equal(truncate(PICTURE, size / 2), 0);
    assert_refused("overlay=" PICTURE, &in, "damaged");
    assert_int_equal(truncate(PICTURE, 0), 0);
    assert_refused("overlay=" PICTURE, &in, "not a PNG or JPEG");
    clip_free(&in);
}

static int remove_picture(void **state)
{
    (void)state;
    return remove(PICTURE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_follow_matrix_range_and_depth),
        cmocka_unit_test(a_clear_pixel_lends_no_colour_to_its_neighbour),
        cmocka_unit_test(a_jpeg_is_opaque_and_leaves_its_own_matrix),
        cmocka_unit_test(a_name_is_only_a_file_name),
        cmocka_unit_test(bad_pictures_and_places_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, remove_picture);
}
