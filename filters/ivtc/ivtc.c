#include "filters/ivtc/ivtc.h"

#include <string.h>

#include "filters/bwdif/bwdif_stage.h"

typedef struct Ivtc {
    FieldOptions fields; /* first, where bwdif's functions look for them */
    int keeps_video;
    RowsFunction *bwdif_rows;
} Ivtc;

static const Choice video_choices[] = {{"deinterlace", 0}, {"keep", 1}, {0}};

static const Option options[] = {
    {"video", NULL, OPTION_CHOICE, offsetof(Ivtc, keeps_video), "deinterlace",
     .help = "what becomes of truly interlaced frames: bwdif at the same rate, or they are kept "
             "and flagged with their field order",
     .choices = video_choices},
    {0},
};

static void ivtc_rows(const Stage *stage, const Strip *strip)
{
    if (!strip->facts.takes_next_field) {
        ((const Ivtc *)stage->self)->bwdif_rows(stage, strip);
        return;
    }
    for (int y = strip->first; y < strip->end; y++) {
        const StripInput *from = strip_input(strip, y % 2 == next_field_parity(strip->facts));
        memcpy(row_at(strip->out, y), row_at(from->planes[strip->plane], y),
               plane_row_bytes(&stage->in, strip->plane));
    }
}

static void wrap_bwdif_rows(Stage *stage)
{
    ((Ivtc *)stage->self)->bwdif_rows = stage->rows[0];
    deinterlace_use_rows(stage, ivtc_rows);
}

static int configure(Stage *stage, FlnError *error)
{
    /* Film's frames last five quarters of the input's. A finer clock than this needs no help. */
    enum { FINE_CLOCK = 1000000 };
    Ivtc *self = stage->self;
    self->fields = (FieldOptions){MODE_EACH_FIELD, PARITY_AUTO, .only_interlaced = true};
    TRY(bwdif_stage.configure(stage, error));
    wrap_bwdif_rows(stage);
    stage->reach.follows_cadence = true;
    stage->deinterlaces = !self->keeps_video;
    stage->applies_curves = false;
    if (stage->in.time_base.den < FINE_CLOCK)
        stage->out.time_base = av_mul_q(stage->in.time_base, (AVRational){1, 4});
    return 0;
}

#if FLN_X86
static void ivtc_use_avx2(Stage *stage)
{
    bwdif_use_avx2(stage);
    wrap_bwdif_rows(stage);
}

static void ivtc_use_avx512(Stage *stage)
{
    bwdif_use_avx512(stage);
    wrap_bwdif_rows(stage);
}
#endif

/* bwdif's kernel copies a frame that it does not deinterlace. */
static void describe_launches(const Stage *stage, LaunchList *list)
{
    bwdif_stage.describe_launches(stage, list);
    const PieceGrid grid = piece_grid(&stage->in, FIELD_PIECE_ROWS, FIELD_BLOCK_THREADS);
    launch_add(list,
               (Launch){stage->in.depth > 8 ? "ivtc_weave_16" : "ivtc_weave_8", ALL_PLANES,
                        .grid = {grid.blocks, 1}, .block = {FIELD_BLOCK_THREADS, 1}},
               &grid, sizeof grid);
}

const StageClass ivtc_stage = {
    .name = "ivtc",
    .summary = "gives back the frames of telecined film",
    .options = options,
    .size = sizeof(Ivtc),
    .configure = configure,
    STAGE_SIMD(ivtc),
    .describe_launches = describe_launches,
};
