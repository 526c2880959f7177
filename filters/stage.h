/* The stage contract. A stage says what it needs and computes rows; the engines own loops, memory,
 * threads and time. Everything that can fail happens in configure(). After that a Stage is
 * read-only, and shared by all threads. docs/adding-a-stage.md walks through an example. */
#pragma once

#include "base/host.h"
#include "base/pool.h"
#include "base/spec.h"
#include "filters/launch.h"
#include "filters/options.h"
#include "filters/pixel.h"

typedef struct Stage Stage;

/* One view for a whole plane (mask -1) and for a ring of rows, so that fused and unfused runs share
 * their kernels. Consecutive rows need not be adjacent: always go through row_at(). */
typedef struct Rows {
    uint8_t *base;
    ptrdiff_t pitch;
    int mask;
} Rows;

static inline uint8_t *row_at(Rows rows, int y)
{
    return rows.base + (y & rows.mask) * rows.pitch;
}

typedef struct RowSpan {
    int first, end; /* `end` is one past the last */
} RowSpan;

/* One of the input frames within a stage's reach. */
typedef struct StripInput {
    Rows planes[MAX_PLANES];
    const void *side; /* what make_side() made of it */
} StripInput;

/* Some rows of one output plane of one frame. A plane's strips come in order, from row 0 to its
 * last, on one thread; strips of the frame's other planes may come between them.
 *
 * Input rows are never written, and may be unaligned. Up to OVERREAD bytes after a row's end may be
 * read, and hold anything; nothing before its start may be. Output rows are aligned to 64 bytes,
 * and may be written up to the next multiple of ROW_ALIGN samples. */
typedef struct Strip {
    int plane;
    int first, end;
    Rows in[MAX_PLANES];
    const StripInput *inputs; /* read them with strip_input() */
    Rows out;
    Rows chroma_out[2]; /* with writes_chroma_with_luma: Cb and Cr, for plane 0 to write */
    FrameFacts facts;
    void *scratch;  /* scratch_size bytes for each plane, aligned to 64; kept between its strips */
    void *state;    /* state_size bytes, aligned to 64; the previous frame has passed these rows */
    void *result;   /* result_size bytes, zeroed for each frame */
    void *analysis; /* analysis_size bytes, aligned to 64; analyse() fills them for the frame */
} Strip;

/* The input `offset` frames from the current one, within the stage's reach. Past the stream's ends,
 * the nearest frame stands in. Only for a stage that stage_needs_whole_frames(). */
static inline const StripInput *strip_input(const Strip *strip, int offset)
{
    return &strip->inputs[MAX_REACH + offset];
}

/* Which input frames an output is made from, and how many outputs an input gives. */
typedef struct Reach {
    int before, after;      /* frames on either side of the current one, up to MAX_REACH */
    int outputs;            /* 2 doubles the frame rate; left at 0, it becomes 1 */
    bool skips_progressive; /* a progressive frame gives one output even so */
    /* The combing stage runs first, and from its results the engine decides how many outputs each
     * frame gives, their facts and their times. The stage sets its own time base. */
    bool follows_cadence;
} Reach;

typedef void RowsFunction(const Stage *stage, const Strip *strip);

/* One named measurement of a frame. */
typedef struct Metric {
    const char *name;
    double value;
} Metric;

enum { MAX_METRICS = 16 };

/* What operations() counts for a real power: a logarithm and an exponential, as polynomials. */
enum { OPERATIONS_A_POWER = 20 };

typedef struct StageClass {
    const char *name;
    const char *summary;     /* one line, for `framelane stages` */
    bool has_lavfi_fallback; /* FFmpeg's filter of this name can stand in for what we cannot do */
    bool is_format_blind; /* FFmpeg's keeps a packed or RGB format as it is, and so must a route */
    bool needs_square_chroma; /* a route gives it 4:2:2 and 4:1:1 as 4:4:4 */
    const Option *options;
    size_t size; /* of the stage's own struct, which starts zeroed but for the options */

    /* Given `in`, declares the rest of the Stage, with plain C in rows[]. `out` starts as `in`. */
    int (*configure)(Stage *stage, FlnError *error);
    /* Optional tiers, called in order after configure(), that overwrite rows[] and may add to
     * scratch_size and row_step. Set both with STAGE_SIMD(name). */
    void (*use_avx2)(Stage *stage);
    void (*use_avx512)(Stage *stage);
    /* Optional: the rows of input plane `source` that `rows` of output plane `plane` may read, in
     * any frame. The engine cuts the span to the picture. The default is the same plane's rows,
     * with `radius` more on either side. */
    RowSpan (*rows_needed)(const Stage *stage, int plane, int source, RowSpan rows);
    /* With side_size: computes a frame's side data from its whole planes, once for each input
     * frame. `side` is aligned to 64 and starts as anything. On the GPU, see is_side_pass. */
    void (*make_side)(const Stage *stage, const Rows in[MAX_PLANES], void *side);
    /* Optional: called once for each output frame, before its rows and on their thread. The strip
     * has whole input planes, sides, facts, result and analysis, which starts as anything; it has
     * no rows, output, scratch or state. On the GPU, launches and gpu_scratch_size do this. */
    void (*analyse)(const Stage *stage, const Strip *strip);
    /* Optional: a setting from 0 to 65535 that changes from frame to frame, for FrameFacts.level.
     * `number` counts the stage's input frames, and `pts` may be AV_NOPTS_VALUE. */
    int (*frame_level)(const Stage *stage, int64_t number, int64_t pts);
    /* With state_size: copies the state from the layout that `device` uses to plain C's, or back.
     */
    void (*convert_state)(const Stage *stage, Device device, void *own, void *plain, bool to_plain);
    /* Lists the kernels that compute a batch of frames on the GPU, in order. */
    void (*describe_launches)(const Stage *stage, LaunchList *list);
    /* With result_size: turns one frame's result into metrics, and returns their number. */
    int (*read_result)(const Stage *stage, const void *result, Metric metrics[MAX_METRICS]);
    /* Optional: words the notice that a stream ends with, from the mean of each metric over the
     * frames where it was not NAN. The stage's name is put in front. An empty text is no notice. */
    void (*summarise)(const Stage *stage, const Metric *means, int count, char *text, size_t size);
    /* Optional: roughly how many arithmetic operations a sample of this output plane takes by the
     * definition, on average. Asked only of planes that the stage works on; the default is 1. */
    double (*operations)(const Stage *stage, int plane);
    /* Optional, and ends with NULL: arguments that typify the differently priced code paths, valid
     * at any usual size. The planner times each, and prices a stage between the two whose
     * operations an output sample are nearest its own. The default is one empty string. */
    const char *const *typical;
    /* Optional: the stage whose cost for an operation stands in where a profile has none. */
    const char *priced_like;
} StageClass;

struct Stage {
    const StageClass *class;
    void *self; /* the stage's own struct */
    VideoFormat in, out;

    /* A plane with no function is passed on untouched, on either device. So a stage that gives
     * `out` another pixel format has one for each plane that is new, or changes size or depth. */
    RowsFunction *rows[MAX_PLANES];
    int radius[MAX_PLANES];
    int row_step; /* strips start at multiples of this, 1 by default */

    /* One call of rows[0] writes some luma rows and the chroma rows that go with them, and reads
     * what rows_needed() gives for plane 0. Set rows[1] and rows[2] too, though nothing calls them,
     * and a row_step that holds whole chroma rows. */
    bool writes_chroma_with_luma;

    Reach reach;
    bool deinterlaces;  /* output frames are progressive */
    bool only_looks;    /* rows[] get no output, and every plane is passed on */
    bool swaps_fields;  /* rows move by an odd number, which reverses the field order */
    bool reorders_rows; /* its first output row may need its last input row */
    bool counts_frames; /* frame_level() uses the number, which a part of a job cannot know */
    /* It was configured by `in`'s transfer, primaries and light, so a change needs a new route. */
    bool follows_colours;

    /* The output is a window on the input with this corner, in luma samples. On the CPU that takes
     * no rows[]; on the GPU the stage's launches copy every plane, to keep rows aligned. */
    bool is_window;
    int window_x, window_y;

    /* From stage_allocate_tables(). Copied to the GPU as it is, so it holds no pointers. */
    void *tables;
    size_t tables_size;
    /* Carried from frame to frame; anything on the first. Each tier may have its own layout. */
    size_t state_size;
    size_t scratch_size, gpu_scratch_size;
    size_t side_size;     /* for each input frame, for as long as it is within reach */
    size_t analysis_size; /* for the output frame that a worker is on */
    size_t result_size;   /* what the stage measures in each output frame */

    /* Where a plane's output is curve[input sample] and nothing more: CURVE_SIZE entries within
     * `tables`. On the GPU the engine can then drop this plane's launch, and have the stage before
     * apply the curve as it stores, if that one declares applies_curves (see store_samples()). */
    const uint16_t *curve[MAX_PLANES];
    bool applies_curves;
};

#if FLN_X86
#define STAGE_SIMD(name) .use_avx2 = name##_use_avx2, .use_avx512 = name##_use_avx512
#else
#define STAGE_SIMD(name) .use_avx2 = NULL
#endif

/* ---- For stages ---- */

/* Zeroed, aligned to 64 and freed with the stage. Once for a stage; NULL if out of memory. */
void *stage_allocate_tables(Stage *stage, size_t size);
/* A thread for each PIECE_BYTES of each row of an output plane, at thread_x() and thread_y(). */
Launch stage_plane_launch(const Stage *stage, const char *kernel, int plane);

/* ---- For engines ---- */

/* Ends with NULL. */
extern const StageClass *const stage_classes[];
const StageClass *stage_find(const char *name);

/* Checks what can be checked without a format. May return ERROR_UNSUPPORTED. */
int stage_check_options(const StageClass *class, const char *arguments, FlnError *error);
/* `in` must be native, and the processor must have `isa`. May return ERROR_UNSUPPORTED. */
int stage_open(Stage **stage, const StageClass *class, const char *arguments, const VideoFormat *in,
               Isa isa, FlnError *error);
void stage_close(Stage **stage);

/* Within the picture; empty if `source` is not read. */
RowSpan stage_rows_needed(const Stage *stage, int plane, int source, RowSpan rows);
/* Whether computing plane `output` reads plane `input`. */
bool stage_reads(const Stage *stage, int output, int input);
/* For one output frame. */
double stage_operations(const Stage *stage);
/* Turns the properties of an input frame into those of the output, and returns the input's. */
FrameFacts stage_describe_output(const Stage *stage, int64_t number, AVFrame *frame);

static inline const char *const *stage_typical(const StageClass *class)
{
    static const char *const defaults[] = {"", NULL};
    return class->typical ? class->typical : defaults;
}

static inline bool stage_writes(const Stage *stage, int plane)
{
    return stage->rows[plane] && !stage->only_looks;
}

static inline bool stage_reads_neighbours(const Stage *stage)
{
    return stage->reach.before || stage->reach.after;
}

/* Whether it has a pass over whole frames, which may read any of their planes. */
static inline bool stage_has_frame_pass(const Stage *stage)
{
    return stage->side_size || stage->class->analyse;
}

/* Such a stage cannot be fed strip by strip, so on the CPU it comes first in its group. */
static inline bool stage_needs_whole_frames(const Stage *stage)
{
    return stage_reads_neighbours(stage) || stage->reach.outputs > 1 ||
           stage_has_frame_pass(stage) || stage->is_window || stage->result_size ||
           stage->reorders_rows;
}

/* Zeroed and aligned to 64, or NULL. Release it with free(). */
void *allocate_aligned(size_t size);
