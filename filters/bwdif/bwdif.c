#include "filters/bwdif/bwdif.h"

#include "filters/bwdif/bwdif_stage.h"

static const Option options[] = {
    {"mode", NULL, OPTION_CHOICE, offsetof(FieldOptions, mode), "send_field",
     .help = "one output for each frame, or for each field", .choices = rate_choices},
    PARITY_AND_DEINT_OPTIONS,
    {0},
};

/* `out` is restricted, and the usual kind a constant, so that the compiler can vectorise. */
FLN_PIXEL void build_samples(uint8_t *restrict out, const FieldRow *row, BwdifRow kind, bool deep)
{
    const int peak = (1 << row->depth) - 1;
    for (int x = 0; x < row->width; x++) {
        int column[ALL_TAPS];
        read_column(column, row, ALL_TAPS, x, deep);
        set_sample(out, x, deep, bwdif_pixel(column, kind, peak));
    }
}

static void build_row(const FieldRow *given)
{
    const FieldRow copy = *given, *row = &copy; /* which no byte that is stored can alias */
    const BwdifRow kind = bwdif_row_kind(row->facts, row->y, row->height);
    deinterlace_copy_kept(given);
    if (kind != BWDIF_INNER)
        build_samples(row->out, row, kind, row->depth > 8);
    else if (row->depth > 8)
        build_samples(row->out, row, BWDIF_INNER, true);
    else
        build_samples(row->out, row, BWDIF_INNER, false);
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    deinterlace_strip(stage, strip, build_row);
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    deinterlace_configure(stage, rows_c, BWDIF_RADIUS);
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    deinterlace_launch(stage, list, stage->in.depth > 8 ? "bwdif_field_16" : "bwdif_field_8");
}

/* Half the rows are built. */
static double operations(const Stage *stage, int plane)
{
    (void)stage, (void)plane;
    const int filters = 27, clamp = 2;
    return (MOTION_OPERATIONS + COMB_OPERATIONS + filters + clamp) / 2.0;
}

static const char *const typical[] = {"0", NULL};

const StageClass bwdif_stage = {
    .name = "bwdif",
    .summary = "deinterlaces, keeping vertical detail",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(FieldOptions),
    .configure = configure,
    STAGE_SIMD(bwdif),
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
