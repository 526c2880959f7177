/* What tests share: generated clips, and ways to filter and compare them. A function that returns
 * no status fails the running cmocka test when something goes wrong. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compat.h"
#include "filters/stage.h"
#include "pipeline/chain.h"

#undef fail /* cmocka has one of its own */
#include <cmocka.h>

#ifdef __clang_analyzer__ /* which cannot know that a failed assertion does not return */
#include <stdlib.h>
#undef assert_non_null
#undef assert_true
#undef fail_msg
#define assert_non_null(pointer) ((pointer) ? (void)0 : abort())
#define assert_true(condition)   ((condition) ? (void)0 : abort())
#define fail_msg(...)            (print_error(__VA_ARGS__), abort())
#endif

enum { SKIPPED = 77, MAX_CLIP_FRAMES = 128 };

typedef struct Clip {
    AVFrame *frames[MAX_CLIP_FRAMES];
    int count;
    uint32_t metrics; /* a checksum of what stats found on the way here, or 0 */
} Clip;

typedef enum Pattern {
    PATTERN_RANDOM,
    PATTERN_EXTREME, /* only 0 and peak */
    PATTERN_NATURAL, /* gradients, edges and texture that move from field to field, with noise */
} Pattern;

typedef enum Scan { SCAN_PROGRESSIVE, SCAN_TOP_FIRST, SCAN_BOTTOM_FIRST } Scan;

typedef struct ClipRecipe {
    int width, height;
    enum AVPixelFormat pix_fmt;
    int count;
    Pattern pattern;
    Scan scan;
    uint32_t seed;
} ClipRecipe;

/* FLN_TEST_SEED, or a fixed one; it is printed on first use. */
uint32_t test_seed(void);
uint32_t random_next(uint32_t *state);

/* Writable frames with pts 0, 1, 2... at 25 a second. */
Clip clip_generate(ClipRecipe recipe);
/* Progressive, with random samples from test_seed(). */
Clip clip_of_noise(int width, int height, enum AVPixelFormat pix_fmt, int count);
void clip_free(Clip *clip);
/* At 25 frames a second. */
VideoFormat frame_format(const AVFrame *frame);
int frame_sample(const AVFrame *frame, int plane, int x, int y);
void frame_set_sample(AVFrame *frame, int plane, int x, int y, int value);

/* Its samples are not set. */
AVFrame *frame_create(int width, int height, enum AVPixelFormat pix_fmt);
/* Saves a PNG or JPEG file, frees the frame, and returns the file's size. */
int picture_write(const char *path, enum AVCodecID id, AVFrame *frame);

/* Maps R'G'B' in place, where 1 is white. */
typedef void ColourFunction(double rgb[3]);
/* A grade with more contrast and saturation and warm highlights, which leaves the RGB cube. */
ColourFunction colour_look;
/* Saves a .cube file, with `header` between its size and its entries. */
void cube_write(const char *path, const char *header, int size, ColourFunction *function);

typedef struct Difference {
    double largest; /* in 8-bit steps */
    double psnr;    /* over all planes; infinite for the same samples */
} Difference;

/* The clips must agree in length, size and format. */
Difference clip_difference(const Clip *a, const Clip *b);
/* Names `what` and the first sample that differs. */
void assert_same_clips(const Clip *a, const Clip *b, const char *what);

/* Stages that only the tests have; ends with NULL. */
extern const StageClass *const test_stage_classes[];
/* One of those, or one of the product's. */
const StageClass *find_stage(const char *name);

/* As through the public API, but with the tests' stages too. `options` is like "isa=c threads=1
 * place=gpu", or "". */
int try_chain(const char *chain, const char *options, const Clip *in, Clip *out, FlnError *error);
Clip run_chain(const char *chain, const char *options, const Clip *in);
/* The chain must fail with these words in its message. Returns its status. */
int assert_refused(const char *chain, const Clip *in, const char *words);
/* Every instruction set that the processor has, and the GPU if there is one, must give this. */
void assert_gives_everywhere(const char *chain, const Clip *in, const Clip *expected);
/* The same, with plain C as the definition. */
void assert_same_everywhere(const char *chain, const Clip *in);
/* Sends all of a clip through an open chain. */
int pump_chain(FlnChain *chain, const Clip *in, Clip *out, FlnError *error);
/* Through libavfilter, with one thread and no SIMD. */
Clip run_ffmpeg(const char *chain, const Clip *in);

/* Whether a GPU, or a stand-in, answers. FLN_TEST_GPU_API may choose its API. */
bool have_gpu(void);
Gpu *test_gpu(void);
/* Has the chain use that one, and fail the test if a stage is kept off it. */
void use_test_gpu(ChainConfig *config);
