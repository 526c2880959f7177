#include "pipeline/plan/runoff.h"

#include <math.h>

#include "base/lavfi.h"
#include "base/median.h"
#include "pipeline/placement.h"
#include "pipeline/trial.h"

/* Each turn has its own luck with threads and memory, so many beat a few long ones. */
static const double TURN_SECONDS = 0.03;
/* A turn needs about a hundred frames to fill the engine and settle. */
static const double SLOWEST_PERIOD = 0.005;
/* Between placements this close, it does not matter which wins. */
static const double TIE = 0.05;
/* With less time it is not begun. With less than enough, an unfinished one is not kept. */
static const double LEAST_SECONDS = 0.3, ENOUGH_SECONDS = 1.5;
/* The most that it may add to a job. */
static const double JOB_SHARE = 0.03;
enum { LEAST_ROUNDS = 4, MOST_ROUNDS = 25, FOOTAGE_BYTES = 160 << 20 };

typedef struct Record {
    double periods[MOST_ROUNDS]; /* rising */
    int count;
    bool is_out;
} Record;

static double good_turn(const Record *record)
{
    return record->periods[record->count / 4];
}

static double bad_turn(const Record *record)
{
    return record->periods[record->count - 1 - record->count / 4];
}

/* A contender is out once even its good turns are behind the leader's median, by a margin that
 * narrows with each round. Returns whether the rest need more: they do unless they are steadily
 * alike, since the medians of a few erratic turns may agree by chance. */
static bool thin_out(const Contest *contest, Record *records, int rounds)
{
    double leader = INFINITY, best = INFINITY, worst = 0;
    for (int i = 0; i < contest->count; i++)
        if (!records[i].is_out)
            leader = fmin(leader, contest->contenders[i].timed);
    int left = 0;
    for (Record *record = records; record < records + contest->count; record++) {
        record->is_out |= good_turn(record) > leader * (1 + TIE + 1.0 / (rounds * rounds));
        if (record->is_out)
            continue;
        best = fmin(best, good_turn(record));
        worst = fmax(worst, bad_turn(record));
        left++;
    }
    return left > 1 && (rounds < LEAST_ROUNDS || worst > best * (1 + TIE));
}

int runoff_rounds(Contest *contest, TakeTurn *take_turn, void *opaque, FlnError *error)
{
    Record records[MAX_CONTENDERS] = {0};
    for (int i = 0; i < contest->count; i++)
        contest->contenders[i].timed = 0;
    int rounds = 0;
    do {
        for (int i = 0; i < contest->count; i++) {
            Record *record = &records[i];
            if (record->is_out)
                continue;
            const int status = take_turn(opaque, i, &record->periods[record->count], error);
            if (status < 0)
                return status == AVERROR(ETIMEDOUT) ? 0 : status;
            contest->contenders[i].timed = median_sorting(record->periods, ++record->count);
        }
    } while (++rounds < MOST_ROUNDS && thin_out(contest, records, rounds));
    return 1;
}

typedef struct Arena {
    const Contest *contest;
    const Model *model;
    Gpu *gpu;
    int64_t deadline;
    Footage pageable, pinned;
} Arena;

static int time_in_arena(void *opaque, int contender, double *period, FlnError *error)
{
    const Arena *arena = opaque;
    const Model *model = arena->model;
    Trial trial = {model->route,     arena->contest->contenders[contender].placement,
                   model->settings,  arena->gpu,
                   &arena->pageable, .deadline = arena->deadline};
    if (arena->pinned.count && placement_uses_gpu(trial.route, &trial.placement))
        trial.footage = &arena->pinned;
    double fps;
    const int status = trial_run(&trial, TURN_SECONDS, &fps, error);
    trial_close(&trial);
    TRY(status);
    *period = 1 / fps;
    /* The stages after such a filter were idle, as they will not be in the job. */
    if (trial.yield < frames_for_each_input(trial.route, &trial.route->out) / 3)
        return fail_usage(error, "a filter drops the generated frames.");
    return 0;
}

/* Where the job's own frames will be. */
static int make_footage(Arena *arena, FlnError *error)
{
    const Model *model = arena->model;
    const VideoFormat *format = &model->route->in;
    const int count = footage_frames_within(format, FOOTAGE_BYTES);
    TRY(footage_generate(&arena->pageable, format, count, error));
    if (model->workload.input_is_pageable || !settings_use(&model->settings, OPT_PINNED))
        return 0;
    return footage_copy(&arena->pinned, &arena->pageable, count, gpu_pinned_allocator(arena->gpu),
                        error);
}

static int hold(Contest *contest, const Model *model, Gpu *gpu, int64_t deadline, FlnError *error)
{
    Arena arena = {contest, model, gpu, deadline};
    int status = make_footage(&arena, error);
    if (status >= 0)
        status = runoff_rounds(contest, time_in_arena, &arena, error);
    footage_free(&arena.pageable);
    footage_free(&arena.pinned);
    /* The losers' memory would otherwise stay for as long as the job. */
    gpu_free_spares(gpu);
    return status;
}

/* Quickly, on frames in host memory, and with no effect that the user would see. */
static bool can_be_timed(const Contest *contest, const Route *route)
{
    for (const Step *step = route->steps; step < route->steps + route->count; step++)
        if (step->kind == STEP_FOREIGN && lavfi_names_file(step->name))
            return false;
    return !route->from_card && !route->to_card &&
           contest->contenders[0].predicted < SLOWEST_PERIOD;
}

/* Returns whether a run-off is due, and cuts `seconds` to what it may take. */
static bool prepare(Model *model, Contest *contest, const Profile *profile, const Survey *survey,
                    double *seconds)
{
    FlnError ignored;
    if (!survey->given || model_open(model, profile, survey->route, survey->settings,
                                     survey->workload, 1, &ignored) < 0)
        return false;
    contest_decide(contest, model, survey->given);
    if (!contest->needs_runoff || !can_be_timed(contest, survey->route))
        return false;
    if (survey->delays_job && survey->workload->frames > 0) {
        Prediction prediction;
        model_predict(model, contest_choice(contest), &prediction);
        *seconds = fmin(*seconds, JOB_SHARE * prediction.seconds);
    }
    const double startup = starter_has_begun(survey->starter) ? 0 : profile->gpu.startup;
    return *seconds >= startup + LEAST_SECONDS;
}

bool runoff_is_due(const Profile *profile, const Survey *survey, double seconds)
{
    Model model;
    Contest contest;
    return prepare(&model, &contest, profile, survey, &seconds);
}

bool runoff_settle(Profile *profile, const Survey *survey, double seconds)
{
    const int64_t start = now_ns();
    Model model;
    Contest contest;
    Gpu *gpu;
    FlnError ignored;
    if (!prepare(&model, &contest, profile, survey, &seconds) ||
        starter_get(survey->starter, &gpu, &ignored) < 0)
        return false;
    const int status =
        hold(&contest, &model, gpu, start + (int64_t)(seconds * NS_A_SECOND), &ignored);
    /* Unlike a fault of the machine, the chain's nature will be the same next time. */
    const bool cannot_loop = status == FLN_ERROR_USAGE;
    if (status < 0 && !cannot_loop)
        return false;
    for (int i = 0; cannot_loop && i < contest.count; i++)
        contest.contenders[i].timed = 0;
    contest_record(&contest, &model, profile);
    const bool all_had_turns = contest.contenders[contest.count - 1].timed > 0;
    return cannot_loop || status > 0 || (all_had_turns && seconds >= ENOUGH_SECONDS);
}
