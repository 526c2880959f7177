#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavcodec/avcodec.h>

#include "tests/support.h"

#define PICTURE "overlay_test.picture"

enum { WIDTH = 160, HEIGHT = 24 };

static void write_file(const char *path, const void *data, int size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, (size_t)size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* Writes 1 / `part` of the encoded frame, and frees the frame. */
static void write_frame(const char *path, enum AVCodecID id, AVFrame *frame, int part)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder(id));
    AVPacket *packet = av_packet_alloc();
    encoder->width = frame->width;
    encoder->height = frame->height;
    encoder->pix_fmt = frame->format;
    encoder->time_base = (AVRational){1, 25};
    assert_int_equal(avcodec_open2(encoder, NULL, NULL), 0);
    assert_int_equal(avcodec_send_frame(encoder, frame), 0);
    assert_int_equal(avcodec_receive_packet(encoder, packet), 0);
    write_file(path, packet->data, packet->size / part);
    av_packet_free(&packet);
    avcodec_free_context(&encoder);
    av_frame_free(&frame);
}

static AVFrame *new_frame(int width, int height, enum AVPixelFormat pix_fmt)
{
    AVFrame *frame = av_frame_alloc();
    frame->width = width;
    frame->height = height;
    frame->format = pix_fmt;
    assert_int_equal(av_frame_get_buffer(frame, 0), 0);
    return frame;
}

/* Eight rows, whose even and odd columns have one colour each, as 0xRRGGBBAA. */
static AVFrame *stripes(int width, uint32_t even, uint32_t odd)
{
    AVFrame *frame = new_frame(width, 8, AV_PIX_FMT_RGBA);
    for (int y = 0; y < frame->height; y++)
        for (int at = 0; at < 4 * width; at++)
            frame->data[0][y * frame->linesize[0] + at] =
                (uint8_t)((at / 4 % 2 ? odd : even) >> (24 - 8 * (at % 4)));
    return frame;
}

static Clip noise(enum AVPixelFormat pix_fmt, enum AVColorSpace matrix, enum AVColorRange range)
{
    const Clip clip = clip_generate(
        (ClipRecipe){WIDTH, HEIGHT, pix_fmt, 1, PATTERN_RANDOM, SCAN_PROGRESSIVE, test_seed()});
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
    const VideoFormat format =
        format_of_frame(in->frames[0], (AVRational){1, 1}, (AVRational){0, 1});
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
    write_frame(PICTURE, AV_CODEC_ID_PNG, stripes(70, 0x00ff00cc, 0x00ff00cc), 1);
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
    write_frame(PICTURE, AV_CODEC_ID_PNG, stripes(16, 0x00ff00ff, 0xff00ff00), 1);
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
    AVFrame *frame = new_frame(16, 16, AV_PIX_FMT_YUVJ420P);
    for (int plane = 0; plane < 3; plane++)
        memset(frame->data[plane], as_jpeg[plane],
               (size_t)frame->linesize[plane] * (plane ? 8 : 16));
    write_frame(PICTURE, AV_CODEC_ID_MJPEG, frame, 1);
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
    write_frame("file:100%d é.png", AV_CODEC_ID_PNG, stripes(4, 0xffffffff, 0xffffffff), 1);
    Clip in = noise(AV_PIX_FMT_YUV420P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG);
    Clip out = run_chain("overlay=file='file\\:100%d é.png'", "", &in);
    assert_blend(&in, &out, 0, (Area){0, 0, 4, 8}, 235, 1);
    assert_int_equal(remove("file:100%d é.png"), 0);
    clip_free(&in);
    clip_free(&out);
}

static void assert_refused(const char *chain, const char *words)
{
    Clip in = noise(AV_PIX_FMT_YUV420P, AVCOL_SPC_BT709, AVCOL_RANGE_MPEG), out = {0};
    FlnError error;
    assert_true(try_chain(chain, "", &in, &out, &error) < 0);
    if (!strstr(error.message, words))
        fail_msg("%s: %s", chain, error.message);
    clip_free(&in);
}

static void bad_pictures_and_places_are_explained(void **state)
{
    (void)state;
    assert_refused("overlay", "file=logo.png");
    assert_refused("overlay=absent.png", "\"absent.png\": No such file");
    assert_refused("overlay=.", "ordinary file");
    write_file(PICTURE, "", 0);
    assert_refused("overlay=" PICTURE, "not a PNG or JPEG");
    write_frame(PICTURE, AV_CODEC_ID_PNG, stripes(16, 1, 2), 2);
    assert_refused("overlay=" PICTURE, "damaged");
    write_frame(PICTURE, AV_CODEC_ID_PNG, stripes(MAX_SIDE + 1, 1, 2), 1);
    assert_refused("overlay=" PICTURE, "16384");
    write_frame(PICTURE, AV_CODEC_ID_PNG, stripes(16, 1, 2), 1);
    assert_refused("overlay=" PICTURE ":x=y:y=x", "no value");
    assert_refused("overlay=" PICTURE ":x=t*10", "frame to frame");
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
