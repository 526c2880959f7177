#include "pipeline/cpu/schedule.h"

/* A strip and the few rings around it should stay in a 512 KiB L2 cache. */
enum { STRIP_BYTES = 32 << 10, LEAST_STRIP_ROWS = 8 };

typedef struct Walk {
    Schedule *schedule;
    Stretch stretch;
    int done[MAX_STEPS][MAX_PLANES]; /* rows */
} Walk;

static const Stage *stage_at(const Walk *walk, int index)
{
    return stretch_step(walk->stretch, index)->stage;
}

static int round_up(int value, int step)
{
    return ceil_div(value, step) * step;
}

static int strip_rows(const Stage *stage, int plane)
{
    /* The next frame follows a state strip by strip, so short ones let more frames run at once. */
    const int fitting =
        stage->state_size ? 0 : (int)(STRIP_BYTES / plane_row_bytes(&stage->out, plane));
    return round_up(1 << av_log2((unsigned)FFMAX(fitting, LEAST_STRIP_ROWS)), stage->row_step);
}

/* Schedules one plane of one stage up to row `end`, after whatever that needs. The recursion goes
 * back one stage at a time. NOLINTNEXTLINE(misc-no-recursion) */
static int pull(Walk *walk, int index, int plane, int end)
{
    Schedule *schedule = walk->schedule;
    const Stage *stage = stage_at(walk, index);
    end = FFMIN(round_up(end, stage->row_step), plane_height(&stage->out, plane));
    for (int *done = &walk->done[index][plane]; *done < end;) {
        const RowSpan rows = {*done, FFMIN(*done + strip_rows(stage, plane), end)};
        RowSpan needs[MAX_PLANES] = {{0}};
        for (int p = 0; p < stage->in.planes; p++) {
            const int source = schedule->lanes[index][p].source;
            if (source != GROUP_INPUT)
                needs[p] = stage_rows_needed(stage, plane, p, rows);
            if (needs[p].first < needs[p].end)
                TRY(pull(walk, source, p, needs[p].end));
        }
        /* Only now, since pulling one plane may have advanced another. */
        for (int p = 0; p < stage->in.planes; p++) {
            if (needs[p].first >= needs[p].end)
                continue;
            const int source = schedule->lanes[index][p].source;
            Lane *ring = &schedule->lanes[source][p];
            ring->ring_rows = FFMAX(ring->ring_rows, walk->done[source][p] - needs[p].first);
        }
        Lane *own = &schedule->lanes[index][plane];
        own->ring_rows = FFMAX(own->ring_rows, rows.end - rows.first);
        const Move move = {index, plane, rows.first, rows.end};
        if (!av_dynarray2_add((void **)&schedule->moves, &schedule->move_count, sizeof move,
                              (const uint8_t *)&move))
            return AVERROR(ENOMEM);
        *done = rows.end;
    }
    return 0;
}

static void connect_lanes(Walk *walk, int last_writer[MAX_PLANES])
{
    Schedule *schedule = walk->schedule;
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        last_writer[plane] = GROUP_INPUT;
        for (int i = 0; i < walk->stretch.count; i++) {
            schedule->lanes[i][plane].source = last_writer[plane];
            if (stage_writes(stage_at(walk, i), plane))
                last_writer[plane] = i;
        }
        schedule->writes[plane] = last_writer[plane] != GROUP_INPUT;
        if (schedule->writes[plane])
            schedule->lanes[last_writer[plane]][plane].is_final = true;
    }
}

static bool mixes_planes(const Walk *walk)
{
    for (int i = 0; i < walk->stretch.count; i++)
        for (int plane = 0; plane < MAX_PLANES; plane++)
            for (int source = 0; source < stage_at(walk, i)->in.planes; source++)
                if (source != plane && stage_reads(stage_at(walk, i), plane, source))
                    return true;
    return false;
}

/* Planes go one after another, which keeps the least in the cache, unless they read each other. */
static int walk_frame(Walk *walk, const int last_writer[MAX_PLANES])
{
    const VideoFormat *out = stretch_out(walk->stretch);
    const int bands = mixes_planes(walk) ? ceil_div(out->height, 4 * LEAST_STRIP_ROWS) : 1;
    for (int band = 1; band <= bands; band++)
        for (int plane = 0; plane < out->planes; plane++)
            if (last_writer[plane] != GROUP_INPUT)
                TRY(pull(walk, last_writer[plane], plane,
                         ceil_div(plane_height(out, plane) * band, bands)));
    /* Rows that nobody reads still count, for a stage that has state or only looks. */
    for (int i = walk->stretch.count - 1; i >= 0; i--)
        for (int plane = 0; plane < MAX_PLANES; plane++)
            if (stage_at(walk, i)->rows[plane])
                TRY(pull(walk, i, plane, MAX_SIDE));
    return 0;
}

/* An odd number of cache lines, so that a column's rows do not all fall into one cache set. */
static size_t ring_pitch(const VideoFormat *format, int plane)
{
    return plane_pitch(format, plane) | 64;
}

static void lay_out_memory(Walk *walk)
{
    Schedule *schedule = walk->schedule;
    for (int i = 0; i < walk->stretch.count; i++) {
        const Stage *stage = stage_at(walk, i);
        for (int plane = 0; plane < MAX_PLANES; plane++) {
            Lane *lane = &schedule->lanes[i][plane];
            if (!stage->rows[plane])
                continue;
            lane->scratch_offset = schedule->memory;
            schedule->memory += FFALIGN(stage->scratch_size, (size_t)64);
            if (lane->is_final || !stage_writes(stage, plane))
                continue;
            lane->ring_rows =
                FFMIN(1 << av_ceil_log2(lane->ring_rows), plane_height(&stage->out, plane));
            lane->ring_offset = schedule->memory;
            schedule->memory += ring_pitch(&stage->out, plane) * (size_t)lane->ring_rows + OVERREAD;
        }
    }
}

int schedule_build(Schedule *schedule, Stretch stretch, FlnError *error)
{
    *schedule = (Schedule){.lanes = av_calloc((size_t)stretch.count, sizeof *schedule->lanes)};
    if (!schedule->lanes)
        return fail_memory(error);
    Walk walk = {schedule, stretch};
    int last_writer[MAX_PLANES];
    connect_lanes(&walk, last_writer);
    if (walk_frame(&walk, last_writer) < 0)
        return fail_memory(error);
    lay_out_memory(&walk);
    return 0;
}

void schedule_free(Schedule *schedule)
{
    av_freep(&schedule->lanes);
    av_freep(&schedule->moves);
}

Rows lane_ring(const Lane *lane, const VideoFormat *format, int plane, uint8_t *memory)
{
    const bool is_whole = lane->ring_rows == plane_height(format, plane);
    return (Rows){memory + lane->ring_offset, (ptrdiff_t)ring_pitch(format, plane),
                  is_whole ? -1 : lane->ring_rows - 1};
}
