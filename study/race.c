#include "study/race.h"

#include <math.h>

#include "base/json.h"
#include "pipeline/gpu/gpu.h"
#include "pipeline/placement.h"

enum { LEAST_ROUNDS = 3 };

/* The latest pinned copy, which the next entrant can usually share. */
typedef struct Pinned {
    const Footage *of;
    Footage copy;
} Pinned;

/* As in a transcode, the input is pinned if any of it may go to the card. */
static int lend_footage(Entrant *entrant, Pinned *pinned, FlnError *error)
{
    Trial *trial = &entrant->trial;
    const Footage *pageable = trial->footage = entrant->pageable;
    if (!placement_uses_gpu(trial->route, &trial->placement) ||
        !settings_use(&trial->settings, OPT_PINNED))
        return 0;
    trial->footage = &pinned->copy;
    if (pinned->of == pageable)
        return 0;
    footage_free(&pinned->copy);
    pinned->of = pageable;
    return footage_copy(&pinned->copy, pageable, pageable->count, gpu_pinned_allocator(trial->gpu),
                        error);
}

static int run(const Race *race, Pinned *pinned, FlnError *error)
{
    const int64_t start = now_ns();
    for (Entrant *entrant = race->entrants; entrant < race->entrants + race->count; entrant++) {
        TRY(lend_footage(entrant, pinned, error));
        TRY(trial_checksum(&entrant->trial, &entrant->checksum, error));
        TRY(race->between ? race->between(race->opaque, 0, error) : 0);
    }
    const int turns = race->rounds * race->count;
    double overhead = 0; /* of the turns so far, beyond what was asked of them */
    for (int turn = 0; turn < turns; turn++) {
        const int round = turn / race->count, index = turn % race->count;
        const double left = race->seconds - seconds_since(start),
                     usual = turn ? overhead / turn : 0.01;
        if (!index && round >= LEAST_ROUNDS && left < usual * race->count)
            break;
        /* Back and forth, so that nobody always follows the same neighbour. */
        Entrant *entrant = &race->entrants[round % 2 ? race->count - 1 - index : index];
        const double seconds = fmax(left / (turns - turn) - usual, 0.004);
        const int64_t turn_start = now_ns();
        TRY(lend_footage(entrant, pinned, error));
        TRY(trial_run(&entrant->trial, seconds, &entrant->fps.values[entrant->fps.count], error));
        entrant->kernel_seconds.values[entrant->fps.count++] = json_number_at(
            json_object_get(entrant->trial.split, "split"), activity_keys[ACTIVITY_KERNELS]);
        entrant->kernel_seconds.count++;
        overhead += seconds_since(turn_start) - seconds;
        TRY(race->between ? race->between(race->opaque, (turn + 1.0) / turns, error) : 0);
    }
    return 0;
}

int race_run(const Race *race, FlnError *error)
{
    Pinned pinned = {0};
    const int status = run(race, &pinned, error);
    footage_free(&pinned.copy);
    return status;
}

void race_free(Race *race)
{
    for (int i = 0; i < race->count; i++)
        trial_close(&race->entrants[i].trial);
    av_freep(&race->entrants);
    race->count = 0;
}
