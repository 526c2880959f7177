#include "pipeline/plan/placer.h"

#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>

#include "pipeline/engine/cpu/group.h"
#include "pipeline/plan/built_in.h"
#include "pipeline/plan/cache.h"
#include "pipeline/plan/explain.h"
#include "pipeline/plan/preparer.h"
#include "pipeline/plan/remembered.h"
#include "pipeline/plan/shortlist.h"
#include "pipeline/route/placement.h"

/* A turn lasts this share of the job's age, within these seconds. */
static const double TURN_SHARE = 0.002, SHORTEST_TURN = 0.15, LONGEST_TURN = 1;
/* The GPU starts with the job, without waiting for a turn, if the model promises this share. */
static const double PROMISING = 0.12;
/* What starting the GPU beside a running job costs it, as a share of the time that the start takes.
 */
static const double DISTURBANCE = 0.5;
/* A job that was shorter than this says too little about its codecs. */
static const double TELLING_SECONDS = 2;
/* A GPU takes dozens of frames before it gives one, and a slow one must finish them all. So it
 * first gets a few by themselves. It is dropped if they take this long, and are hopelessly slow, in
 * every one of its probes; any one may be held up by the driver. */
static const double SLOW_PROBE = 0.05;
enum { PROBE_FRAMES = 2, PROBES = 3 };

typedef enum Phase {
    PHASE_FIXED,     /* there is nothing to choose */
    PHASE_WATCHING,  /* the holder runs */
    PHASE_PREPARING, /* and a challenger is being set up */
    PHASE_TRYING,    /* the two take turns */
    PHASE_MOVING,    /* to the winner, with the next switch */
} Phase;

struct Placer {
    PlacerRequest request;
    Profile profile;
    Model model;
    Shortlist list;
    Contest contest;
    bool has_looked_around, has_model;
    bool is_recalled; /* the first entrant won an earlier job, and need not be tried */
    bool has_judged;

    Phase phase;
    Engine *engine;
    Preparer preparer;
    Layout *idle;
    int running; /* the entrant */
    char reason[160], verdict[256];

    Clocks origin;
    int64_t waited_ns, frames_in, allocations;
    TurnTimer timer;
    double next_glance;
    int probes_left;
    int64_t probe_frames_in, probe_waited_ns; /* as it began */
};

static JobKind kind_of(const Placer *placer)
{
    const PlacerRequest *request = &placer->request;
    return (JobKind){request->route, &request->given, &request->context->settings,
                     &request->workload};
}

static const char *letters_of(const Placer *placer, int entrant, char letters[MAX_STAGES + 1])
{
    placement_letters(placer->request.route, &placer->list.placements[entrant], letters);
    return letters;
}

#define LETTERS(placer, entrant) letters_of(placer, entrant, (char[MAX_STAGES + 1]){0})
#define SAY(text, ...)           (void)snprintf(text, sizeof(text), __VA_ARGS__)

static bool uses_gpu(const Placer *placer, int entrant)
{
    return placement_uses_gpu(placer->request.route, &placer->list.placements[entrant]);
}

/* ---- Before the first frame ---- */

static int draw(Placer *placer, const Placement *favourite, FlnError *error)
{
    const PlacerRequest *request = &placer->request;
    TRY(model_open(&placer->model, &placer->profile, request->route, &request->context->settings,
                   &request->workload, 1, error));
    shortlist_draw(&placer->list, &placer->contest, &placer->model, &request->given, favourite);
    placer->running = placer->contest.holder;
    placer->has_model = true;
    return 0;
}

/* At the driver and the cache, which a job that is too short for the GPU never does. */
static void look_around(Placer *placer)
{
    PlacerRequest *request = &placer->request;
    placer->has_looked_around = true;
    char driver[1024];
    if (!gpu_fingerprint(request->context->settings.gpu.api, driver, sizeof driver)) {
        placer->phase = PHASE_FIXED;
        placer->has_model = false;
        SAY(placer->verdict, "%s", explain_lack_of_choice(request->route, &request->given, false));
        return;
    }
    const JobKind kind = kind_of(placer);
    Winner winner;
    FlnError ignored;
    profile_take_from_cache(&placer->profile, request->route, &request->context->settings);
    recall_codecs(&request->workload, request->route);
    placer->is_recalled = recall_winner(&kind, &winner);
    /* Frames that are on the GPU anyway begin there. */
    if (!placer->is_recalled)
        placement_fill(request->route, &winner.placement, DEVICE_GPU);
    const bool has_favourite = placer->is_recalled || request->route->from_gpu;
    if (draw(placer, has_favourite ? &winner.placement : NULL, &ignored) < 0)
        placer->phase = PHASE_FIXED;
    else if (placer->is_recalled)
        contest_settle(&placer->contest, 0, winner.speed);
}

static bool gpu_is_up(const Placer *placer)
{
    const PlacerRequest *request = &placer->request;
    return placement_uses_gpu(request->route, &request->given) || starter_is_done(request->starter);
}

/* Whoever shares the GPU with other jobs starts it for them too. */
static double startup_seconds(const Placer *placer)
{
    return gpu_is_up(placer) || placer->request.starter->is_shared ? 0
                                                                   : placer->profile.gpu.startup;
}

/* By the model: what the first entrant would save the job, in seconds and as a share. */
static bool is_promising(const Placer *placer, double least_share)
{
    const double cpu = placer->list.predictions[placer->list.on_cpu].period,
                 saved = cpu - placer->list.predictions[0].period,
                 frames = placer->request.workload.frames;
    return saved >= least_share * cpu && (frames <= 0 || frames * saved > startup_seconds(placer));
}

/* Frames that the CPU has begun must be finished before a switch. If that takes longer than the GPU
 * needs to start, they would only hold it up. */
static bool is_worth_waiting_for(const Placer *placer)
{
    const Prediction *cpu = &placer->list.predictions[placer->list.on_cpu];
    const int in_flight = cpu_group_least_depth(placer->request.context->settings.threads);
    return is_promising(placer, 0.5) &&
           in_flight * cpu->chain_period > DISTURBANCE * placer->profile.gpu.startup;
}

static void choose_first(Placer *placer)
{
    const PlacerRequest *request = &placer->request;
    const double frames = request->workload.frames;
    SAY(placer->verdict, "The GPU could not have saved this job the time that it takes to start.");
    if (frames > 0 && frames * placer->list.predictions[placer->list.on_cpu].chain_period <
                          startup_seconds(placer))
        return;
    look_around(placer);
    if (placer->phase == PHASE_FIXED)
        return;
    if (gpu_is_up(placer) || is_worth_waiting_for(placer))
        placer->running = placer->contest.holder = 0;
    if (placer->running == 0)
        SAY(placer->verdict, "%s",
            placer->is_recalled ? "This placement was the fastest in an earlier job of this kind."
                                : "The model chose this placement, and the job left no reason to "
                                  "try another.");
}

int placer_open(Placer **opened, const PlacerRequest *request, Placement *first, FlnError *error)
{
    Placer *placer = *opened = av_mallocz(sizeof *placer);
    if (!placer)
        return fail_memory(error);
    placer->request = *request;
    placer->list.placements[0] = request->given;
    const char *no_choice = explain_lack_of_choice(request->route, &request->given, true);
    if (no_choice) {
        SAY(placer->verdict, "%s", no_choice);
    } else {
        TRY(profile_built_in(&placer->profile, &request->context->settings, error));
        TRY(draw(placer, NULL, error));
        placer->phase = PHASE_WATCHING;
        choose_first(placer);
    }
    *first = placer->list.placements[placer->running];
    return 0;
}

bool placer_expects_gpu(const Placer *placer)
{
    return placer->phase != PHASE_FIXED && placer->has_looked_around && uses_gpu(placer, 0) &&
           is_promising(placer, placer->is_recalled ? 0 : PROMISING);
}

static void give_up(Placer *placer, const FlnError *why)
{
    log_notice(placer->request.context->log, "the chain %s, since the GPU could not be set up: %s",
               uses_gpu(placer, placer->running) ? "stays as it is placed" : "runs on the CPU",
               why->message);
    placer->phase = PHASE_FIXED;
    SAY(placer->verdict, "The GPU could not be set up.");
}

void placer_do_without_gpu(Placer *placer, const FlnError *why, Placement *first)
{
    placer->running = placer->list.on_cpu;
    *first = placer->list.placements[placer->running];
    give_up(placer, why);
}

/* ---- Turns ---- */

static Clocks read_clocks(const Placer *placer)
{
    const Timings *timings = placer->request.context->timings;
    int64_t movable = timings->activities[ACTIVITY_HOST_COPIES].ns +
                      timings->activities[ACTIVITY_LAUNCHES].ns,
            fixed = 0;
    for (const StageAccount *stage = timings->stages;
         stage < timings->stages + timings->stage_count; stage++)
        if (stage->device == DEVICE_CPU)
            *(stage->is_ours ? &movable : &fixed) += stage->account.ns;
    return (Clocks){seconds_of(now_ns()), seconds_of(placer->waited_ns), seconds_of(fixed),
                    seconds_of(movable), seconds_of(clock_ns(CLOCK_PROCESS_CPUTIME_ID))};
}

static double age(const Placer *placer, double now)
{
    return now - placer->origin.wall;
}

static double turn_length(const Placer *placer, double now)
{
    return av_clipd(TURN_SHARE * age(placer, now), SHORTEST_TURN, LONGEST_TURN);
}

static void restart_turn(Placer *placer)
{
    const Clocks now = read_clocks(placer);
    turn_restart(&placer->timer, &now);
    placer->next_glance = now.wall + SHORTEST_TURN;
}

static void begin_turn(Placer *placer, double now, bool follows_switch)
{
    placer->timer = (TurnTimer){engine_burst(placer->engine),
                                (int)fmax(placer->profile.cpu.threads, 1), now, !follows_switch};
    restart_turn(placer);
}

static void prepare(Placer *placer, int challenger)
{
    placer->phase = PHASE_PREPARING;
    if (!placer->has_judged && !uses_gpu(placer, placer->running))
        SAY(placer->verdict, "The job ended while %s was being set up.",
            LETTERS(placer, challenger));
    contest_begin(&placer->contest, challenger, 0);
    preparer_begin(&placer->preparer, placer->engine, &placer->list.placements[challenger],
                   uses_gpu(placer, challenger) ? placer->request.starter : NULL,
                   placer->request.context->log);
}

void placer_start(Placer *placer, Engine *engine)
{
    placer->engine = engine;
    placer->list.placements[placer->running] = *engine_placement(engine); /* as it was vetted */
    placer->origin = read_clocks(placer);
    begin_turn(placer, placer->origin.wall, true);
    if (placer->phase != PHASE_WATCHING)
        return;
    placer->contest.holder = placer->running;
    placer->contest.entrants[0].is_tried &= placer->running == 0;
    if (placer->running && placer_expects_gpu(placer))
        prepare(placer, 0);
}

void placer_account(Placer *placer, int64_t start_ns, bool has_frame)
{
    const int64_t now = now_ns();
    placer->waited_ns += now - start_ns;
    if (has_frame)
        turn_count(&placer->timer, seconds_of(now));
}

/* Whether the rest of the job could repay setting another placement up. */
static bool has_time_to_gain(const Placer *placer, const Turn *turn)
{
    const Route *route = placer->request.route;
    const double frames = placer->request.workload.frames - (double)placer->frames_in,
                 left = frames * frames_for_each_input(route, &route->out) / turn->speed,
                 startup = startup_seconds(placer);
    if (frames < 0 || (placer->request.starter->is_shared && !gpu_is_up(placer)))
        return true;
    return left > 4 * SHORTEST_TURN &&
           contest_could_save(&placer->contest, turn) * (left - startup) > DISTURBANCE * startup;
}

static void look_for_challenger(Placer *placer, const Turn *turn, double now)
{
    if (!has_time_to_gain(placer, turn))
        return;
    if (!placer->has_looked_around) {
        if (contest_next(&placer->contest, turn, age(placer, now)) < 0)
            return;
        const Trend trend = placer->contest.trend;
        look_around(placer);
        placer->contest.trend = trend;
        placer->contest.holder = placer->running;
        placer->contest.entrants[0].is_tried &= placer->running == 0;
    }
    const int next = contest_next(&placer->contest, turn, age(placer, now));
    if (placer->phase == PHASE_WATCHING && next >= 0)
        prepare(placer, next);
}

static void watch(Placer *placer, double now)
{
    const bool is_over = turn_is_over(&placer->timer, now, turn_length(placer, now));
    /* A slow job does not wait for the end of its first turn to start the GPU. */
    if (!is_over && (now < placer->next_glance || gpu_is_up(placer)))
        return;
    const Clocks clocks = read_clocks(placer);
    const Turn turn = turn_result(&placer->timer, &clocks);
    placer->next_glance = now + SHORTEST_TURN;
    if (is_over) {
        contest_watch(&placer->contest, &turn);
        begin_turn(placer, now, false);
    }
    look_for_challenger(placer, &turn, now);
}

static void begin_probe(Placer *placer, int left)
{
    placer->probes_left = left;
    placer->probe_frames_in = placer->frames_in;
    placer->probe_waited_ns = placer->waited_ns;
}

static const char *challenge(Placer *placer, double now)
{
    Contest *contest = &placer->contest;
    FlnError why;
    if (preparer_finish(&placer->preparer, &placer->idle, &why) < 0) {
        give_up(placer, &why);
        return NULL;
    }
    placer->list.placements[contest->challenger] = placer->idle->placement;
    if (placer->is_recalled && contest->challenger == 0 && !contest->trend.has_drifted) {
        contest_settle(contest, 0, contest->trend.speed);
        placer->phase = PHASE_MOVING;
        SAY(placer->verdict, "This placement was the fastest in an earlier job of this kind.");
        return "the fastest in an earlier job";
    }
    contest_begin(contest, contest->challenger, turn_most_speed(&placer->timer, now));
    placer->phase = PHASE_TRYING;
    SAY(placer->verdict, "The job ended while %s and %s were taking turns.",
        LETTERS(placer, contest->holder), LETTERS(placer, contest->challenger));
    return contest->trend.has_drifted ? "a trial, since the job's speed has changed" : "a trial";
}

static const char *conclude(Placer *placer, int loser, Outcome outcome)
{
    const Contest *contest = &placer->contest;
    const double ratio = contest_ratio(contest);
    if (outcome == OUTCOME_FASTER)
        SAY(placer->reason, "%d%% faster than %s",
            (int)fmin(100 * (fmax(ratio, 1 / ratio) - 1) + 0.5, 1e6), LETTERS(placer, loser));
    else
        SAY(placer->reason, "no slower than %s, and easier on the processor",
            LETTERS(placer, loser));
    SAY(placer->verdict, "On this job's own frames, %s was %s.", LETTERS(placer, contest->holder),
        placer->reason);
    placer->has_judged = true;
    placer->is_recalled = false;
    placer->phase = PHASE_MOVING;
    if (placer->running != contest->holder)
        return placer->reason;
    layout_close(&placer->idle);
    placer->phase = PHASE_WATCHING;
    return NULL;
}

static const char *end_turn(Placer *placer, const Turn *turn, double now)
{
    Contest *contest = &placer->contest;
    const int sides = contest->holder + contest->challenger;
    const Outcome outcome =
        contest_judge(contest, placer->running == contest->challenger, turn, age(placer, now));
    begin_turn(placer, now, false);
    return outcome == OUTCOME_OPEN ? "its turn in the trial"
                                   : conclude(placer, sides - contest->holder, outcome);
}

static const char *take_turns(Placer *placer, double now)
{
    if (placer->probes_left)
        return NULL;
    /* The driver's first allocations, for the decoder too, are no fault of the placement's. */
    const int64_t allocations = placer->preparer.gpu ? gpu_allocations(placer->preparer.gpu) : 0;
    if (allocations != placer->allocations && now - placer->timer.begun < LONGEST_TURN)
        restart_turn(placer);
    placer->allocations = allocations;

    const Contest *contest = &placer->contest;
    const bool is_challengers = placer->running == contest->challenger,
               is_hopeless = is_challengers && now - placer->timer.from.wall > SHORTEST_TURN / 2 &&
                             turn_most_speed(&placer->timer, now) < contest_hopeless_speed(contest);
    if (!is_hopeless && !turn_is_over(&placer->timer, now, turn_length(placer, now)))
        return NULL;
    const Clocks clocks = read_clocks(placer);
    const Turn turn = turn_result(&placer->timer, &clocks);
    return end_turn(placer, &turn, now);
}

bool placer_ends_probe(const Placer *placer)
{
    return placer->probes_left && placer->frames_in - placer->probe_frames_in == PROBE_FRAMES;
}

const char *placer_judge_probe(Placer *placer)
{
    if (!placer->probes_left) /* it was stopped meanwhile */
        return NULL;
    const Route *route = placer->request.route;
    const double seconds = seconds_of(placer->waited_ns - placer->probe_waited_ns),
                 frames = PROBE_FRAMES * frames_for_each_input(route, &route->out);
    const bool is_slow =
        seconds > SLOW_PROBE && frames / seconds < contest_hopeless_speed(&placer->contest);
    begin_probe(placer, is_slow ? placer->probes_left - 1 : 0);
    if (!is_slow || placer->probes_left)
        return NULL;
    const double now = seconds_of(now_ns());
    return end_turn(placer, &(Turn){now - placer->timer.begun, frames / seconds, .waiting = 1},
                    now);
}

const char *placer_advise(Placer *placer, Layout ***layout)
{
    placer->frames_in++;
    *layout = &placer->idle;
    if (placer->phase == PHASE_FIXED)
        return NULL;
    const double now = seconds_of(now_ns());
    if (turn_can_settle(&placer->timer, now)) {
        placer->timer.has_settled = true;
        restart_turn(placer);
    }
    if (placer->phase == PHASE_TRYING)
        return take_turns(placer, now);
    if (placer->phase == PHASE_PREPARING)
        return preparer_is_done(&placer->preparer) ? challenge(placer, now) : NULL;
    watch(placer, now);
    return NULL;
}

void placer_switched(Placer *placer)
{
    const Contest *contest = &placer->contest;
    const bool has_moved = placer->phase == PHASE_MOVING;
    placer->running =
        has_moved || placer->running == contest->challenger ? contest->holder : contest->challenger;
    if (has_moved) {
        layout_close(&placer->idle);
        placer->phase = PHASE_WATCHING;
    }
    begin_turn(placer, seconds_of(now_ns()), true);
    const bool is_first_trial =
        !has_moved && placer->running == contest->challenger && !contest_has_begun(contest);
    begin_probe(placer, is_first_trial && uses_gpu(placer, placer->running) ? PROBES : 0);
}

void placer_stop(Placer *placer)
{
    FlnError ignored;
    if (!placer)
        return;
    if (placer->phase == PHASE_PREPARING)
        preparer_finish(&placer->preparer, &placer->idle, &ignored);
    layout_close(&placer->idle);
    placer->phase = PHASE_FIXED;
    placer->probes_left = 0;
}

json_t *placer_explain(const Placer *placer)
{
    const PlacerRequest *request = &placer->request;
    const Placement *placement = &placer->list.placements[placer->running];
    if (!placer->has_model || !placer->has_looked_around)
        return explain_placement(request->route, placement, placer->verdict);
    return json_with(explain_plan(&placer->model, &request->given, placement), "reason",
                     json_string(placer->verdict));
}

static void remember(const Placer *placer)
{
    const PlacerRequest *request = &placer->request;
    const Contest *contest = &placer->contest;
    const JobKind kind = kind_of(placer);
    if (placer->has_judged)
        remember_winner(&kind,
                        &(Winner){placer->list.placements[contest->holder], contest->trend.speed});
    const Clocks now = read_clocks(placer);
    const double chain = timings_seconds(request->context->timings, ACTIVITY_CPU_STAGES);
    if (age(placer, now.wall) > TELLING_SECONDS && request->workload.runs_alone)
        remember_codecs(&request->workload, request->route,
                        (now.process - placer->origin.process - chain) / (double)placer->frames_in);
}

void placer_close(Placer **closing)
{
    Placer *placer = *closing;
    if (!placer)
        return;
    placer_stop(placer);
    if (placer->frames_in)
        remember(placer);
    av_freep(closing);
}
