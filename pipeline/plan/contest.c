#include "pipeline/plan/contest.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/crc.h>

#include "pipeline/placement.h"

/* How far a predicted period may be out, either way. Few errors on shared hosts were larger. */
static const double DOUBT = 1.6;
/* A rival must be able to shorten the job by this much, and be timed as doing so by that much. */
static const double WORTHWHILE = 1.05, CLEAR = 1.02;

static uint32_t add_bytes(uint32_t sum, const void *bytes, size_t size)
{
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE), sum, bytes, size);
}

static uint32_t add_step(uint32_t sum, const Step *step)
{
    const VideoFormat *in = &step->in;
    const int facts[] = {in->width,          in->height,         in->pix_fmt,      in->interlaced,
                         in->frame_rate.num, in->frame_rate.den, step->out.pix_fmt};
    sum = add_bytes(sum, facts, sizeof facts);
    sum = add_bytes(sum, step->name, strlen(step->name) + 1);
    return add_bytes(sum, step->arguments, strlen(step->arguments) + 1);
}

/* What a period depends on, but for the machine and the pictures. */
static void make_key(const Model *model, const Placement *placement, char key[KEY_SIZE])
{
    const Route *route = model->route;
    const int facts[] = {model->settings.threads, (int)model->settings.without,
                         model->workload.input_is_pageable, route->from_card, route->to_card};
    uint32_t job = add_bytes(0, facts, sizeof facts);
    for (const Step *step = route->steps; step < route->steps + route->count; step++)
        job = add_step(job, step);
    (void)snprintf(key, KEY_SIZE, "%08" PRIx32 " %08" PRIx32, job,
                   add_bytes(0, placement->devices, (size_t)route->count * sizeof(Device)));
}

/* Of the whole job, if the chain has this period. */
static double seconds_at(const Model *model, const Contender *contender, double period)
{
    Prediction prediction;
    model_predict(model, &contender->placement, &prediction);
    return model_job_seconds(model, &prediction, period);
}

static void enter(Contest *contest, const Model *model, const Placement *placement)
{
    for (int i = 0; i < contest->count; i++)
        if (placement_equals(&contest->contenders[i].placement, placement))
            return;
    const Contender *favourite = contest->contenders;
    Prediction prediction;
    model_predict(model, placement, &prediction);
    const double at_best = model_job_seconds(model, &prediction, prediction.chain_period / DOUBT);
    if (contest->count &&
        WORTHWHILE * at_best > seconds_at(model, favourite, favourite->predicted * DOUBT))
        return;
    contest->contenders[contest->count++] = (Contender){*placement, prediction.chain_period};
}

static void look_up_times(Contest *contest, const Model *model)
{
    for (Contender *each = contest->contenders; each < contest->contenders + contest->count;
         each++) {
        char key[KEY_SIZE];
        make_key(model, &each->placement, key);
        const TimedPlacement *known = profile_timed(model->profile, key);
        each->timed = known ? known->period : 0;
        contest->needs_runoff |= !known;
    }
}

/* A time is only ever compared with another time. */
static void pick_winner(Contest *contest, const Model *model)
{
    const Contender *contenders = contest->contenders;
    double to_beat =
        contenders[0].timed > 0 ? seconds_at(model, contenders, contenders[0].timed) / CLEAR : 0;
    for (int i = 1; i < contest->count; i++) {
        const double seconds = seconds_at(model, &contenders[i], contenders[i].timed);
        if (contenders[i].timed > 0 && seconds < to_beat) {
            to_beat = seconds;
            contest->winner = i;
        }
    }
}

void contest_decide(Contest *contest, const Model *model, const Placement *given)
{
    Shortlist shortlist;
    search_placements(model, given, EXHAUSTIVE_STEPS, &shortlist);
    *contest = (Contest){0};
    enter(contest, model, &shortlist.placements[0]);
    /* Early, so that they get a turn even if time is short. */
    for (Device device = DEVICE_CPU; shortlist.count > 1 && device <= DEVICE_GPU; device++) {
        Placement plain = *given;
        placement_fill(model->route, &plain, device);
        enter(contest, model, &plain);
    }
    for (int i = 1; i < shortlist.count; i++)
        enter(contest, model, &shortlist.placements[i]);
    if (contest->count > 1) {
        look_up_times(contest, model);
        pick_winner(contest, model);
    }
}

void contest_record(const Contest *contest, const Model *model, Profile *profile)
{
    for (int i = 0; i < contest->count; i++) {
        TimedPlacement timed = {.period = contest->contenders[i].timed};
        make_key(model, &contest->contenders[i].placement, timed.key);
        profile_add_timed(profile, &timed);
    }
}

const Contender *contest_runner_up(const Contest *contest)
{
    const Contender *contenders = contest->contenders, *best = NULL;
    for (int i = 0; contenders[0].timed > 0 && i < contest->count; i++)
        if (i != contest->winner && contenders[i].timed > 0 &&
            (!best || contenders[i].timed < best->timed))
            best = &contenders[i];
    return best;
}
