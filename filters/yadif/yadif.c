#include "filters/yadif/yadif.h"

#include "filters/yadif/yadif_stage.h"

static const Choice mode_choices[] = {
    {"send_frame", 0},
    {"send_field", MODE_EACH_FIELD},
    {"send_frame_nospatial", MODE_NO_COMB_CHECK},
    {"send_field_nospatial", MODE_EACH_FIELD | MODE_NO_COMB_CHECK},
    {0},
};

static const Option options[] = {
    {"mode", NULL, OPTION_CHOICE, offsetof(FieldOptions, mode), "send_frame",
     .help = "one output for each frame or field; nospatial skips the check for combing",
     .choices = mode_choices},
    PARITY_AND_DEINT_OPTIONS,
    {0},
};

FLN_PIXEL int guess_at(const FieldRow *row, int x, bool searches, bool deep)
{
    int up[YADIF_WINDOW], down[YADIF_WINDOW];
#pragma GCC unroll 8
    for (int i = 0; i < YADIF_WINDOW; i++) {
        const int from = searches ? x + i - YADIF_MARGIN : x;
        up[i] = sample_at(row->taps[TAP_UP], from, deep);
        down[i] = sample_at(row->taps[TAP_DOWN], from, deep);
    }
    return yadif_guess(up + YADIF_MARGIN, down + YADIF_MARGIN, searches);
}

/* `out` is restricted, and the flags are constants, so that the compiler can vectorise this. */
FLN_PIXEL void build_samples(uint8_t *restrict out, const FieldRow *row, int first, int end,
                             bool searches, bool deep)
{
    const bool checks_comb = yadif_checks_comb(row->options, row->y, row->height);
    for (int x = first; x < end; x++) {
        int column[MOTION_TAPS];
        read_column(column, row, MOTION_TAPS, x, deep);
        const int guess = guess_at(row, x, searches, deep);
        set_sample(out, x, deep, yadif_pixel(column, guess, checks_comb));
    }
}

static void build_row(const FieldRow *given)
{
    const FieldRow copy = *given, *row = &copy; /* which no byte that is stored can alias */
    const bool deep = row->depth > 8;
    const int left = fln_min(YADIF_MARGIN, row->width);
    const int right = fln_max(row->width - YADIF_MARGIN, left);
    deinterlace_copy_kept(given);
    build_samples(row->out, row, 0, left, false, deep);
    if (deep)
        build_samples(row->out, row, left, right, true, true);
    else
        build_samples(row->out, row, left, right, true, false);
    build_samples(row->out, row, right, row->width, false, deep);
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    deinterlace_strip(stage, strip, build_row);
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    deinterlace_configure(stage, rows_c, YADIF_RADIUS);
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    deinterlace_launch(stage, list, stage->in.depth > 8 ? "yadif_field_16" : "yadif_field_8");
}

/* Half the rows are built. */
static double operations(const Stage *stage, int plane)
{
    (void)plane;
    const FieldOptions *field = stage->self;
    const int comb = field->mode & MODE_NO_COMB_CHECK ? 0 : COMB_OPERATIONS;
    const int directions = 5, each = 12;
    return (MOTION_OPERATIONS + comb + directions * each) / 2.0;
}

static const char *const typical[] = {"0", NULL};

const StageClass yadif_stage = {
    .name = "yadif",
    .summary = "deinterlaces, following slanted edges",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(FieldOptions),
    .configure = configure,
    STAGE_SIMD(yadif),
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
