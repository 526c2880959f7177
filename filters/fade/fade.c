#include <string.h>

#include <libavutil/parseutils.h>

#include "filters/colour.h"
#include "filters/fade/fade_stage.h"

typedef struct Fade {
    int fades_out, first_frame, frames, alpha;
    char *start_time, *duration, *colour;
    int64_t start, length; /* in frames if the stage counts them, else in ticks */
} Fade;

static const Choice type_choices[] = {{"in", 0}, {"out", 1}, {0}};

#define AT(field) offsetof(Fade, field)
static const Option options[] = {
    {"type", "t", OPTION_CHOICE, AT(fades_out), "in", .help = "from black, or to it",
     .choices = type_choices},
    {"start_frame", "s", OPTION_INT, AT(first_frame), "0", 0, INT_MAX,
     "where it starts, counted from 0"},
    {"nb_frames", "n", OPTION_INT, AT(frames), "25", 1, INT_MAX, "how many frames it takes"},
    {"alpha", NULL, OPTION_CHOICE, AT(alpha), "false",
     .help = "fades alpha in place of the picture", .choices = boolean_choices},
    {"start_time", "st", OPTION_TEXT, AT(start_time), "0",
     .help = "when it starts, with a duration"},
    {"duration", "d", OPTION_TEXT, AT(duration), "0",
     .help = "how long it takes, in place of nb_frames"},
    {"color", "c", OPTION_TEXT, AT(colour), "black", .help = "any other runs through libavfilter"},
    {0},
};

static int read_time(const char *name, const char *text, int64_t *microseconds, FlnError *error)
{
    if (av_parse_time(microseconds, text, true) < 0 || *microseconds < 0)
        return fail_usage(error, "%s takes a time such as 1.5 or 0:30, not \"%s\".", name, text);
    return 0;
}

static int choose_span(Stage *stage, FlnError *error)
{
    Fade *fade = stage->self;
    int64_t start, duration;
    TRY(read_time("start_time", fade->start_time, &start, error));
    TRY(read_time("duration", fade->duration, &duration, error));
    if (duration ? fade->first_frame : start != 0)
        return fail(error, ERROR_UNSUPPORTED, "a mix of frame numbers and times");
    stage->counts_frames = !duration;
    fade->start =
        duration ? av_rescale_q(start, AV_TIME_BASE_Q, stage->in.time_base) : fade->first_frame;
    fade->length =
        duration ? av_rescale_q(duration, AV_TIME_BASE_Q, stage->in.time_base) : fade->frames;
    return 0;
}

static int frame_level(const Stage *stage, int64_t number, int64_t pts)
{
    const Fade *fade = stage->self;
    const int64_t length = FFMAX(fade->length, 1);
    const int64_t done =
        av_clip64(av_sat_sub64(stage->counts_frames ? number : pts, fade->start), 0, length);
    return (int)av_rescale(fade->fades_out ? length - done : done, FADE_FULL, length);
}

int fade_black(const Stage *stage, int plane)
{
    return plane < colour_planes(&stage->in) ? levels_of(&stage->in, plane).zero : 0;
}

FLN_PIXEL void rows_by_depth(const Stage *stage, const Strip *strip, bool deep)
{
    const int width = plane_width(&stage->in, strip->plane);
    const int black = fade_black(stage, strip->plane), level = strip->facts.level;
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            set_sample(out, x, deep, fade_pixel(sample_at(in, x, deep), black, level));
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    if (stage->in.depth > 8)
        rows_by_depth(stage, strip, true);
    else
        rows_by_depth(stage, strip, false);
}

static int configure(Stage *stage, FlnError *error)
{
    const Fade *fade = stage->self;
    if (strcmp(fade->colour, "black") != 0)
        return fail(error, ERROR_UNSUPPORTED, "the colour %s", fade->colour);
    TRY(choose_span(stage, error));
    if (fade->alpha && stage->in.planes < MAX_PLANES)
        return fail(error, ERROR_UNSUPPORTED, "alpha=1 for a picture that has none");
    for (int plane = 0; plane < stage->in.planes; plane++)
        if ((plane >= colour_planes(&stage->in)) == fade->alpha)
            stage->rows[plane] = rows_c;
    stage->applies_curves = true;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const char *kernel = stage->in.depth > 8 ? "fade_plane_16" : "fade_plane_8";
    for (int plane = 0; plane < stage->in.planes; plane++) {
        const FadeLaunch args = {plane, plane_width(&stage->in, plane),
                                 plane_height(&stage->in, plane), fade_black(stage, plane)};
        if (stage->rows[plane])
            launch_add(list, stage_plane_launch(stage, kernel, plane), &args, sizeof args);
    }
}

const StageClass fade_stage = {
    .name = "fade",
    .summary = "fades in from black, or out to it",
    .has_lavfi_fallback = true,
    .is_format_blind = true,
    .options = options,
    .size = sizeof(Fade),
    .configure = configure,
    STAGE_SIMD(fade),
    .frame_level = frame_level,
    .describe_launches = describe_launches,
    .priced_like = "pad",
};
