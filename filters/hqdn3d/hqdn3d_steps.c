/* Turns a strength s into steps. By definition a difference e, on a scale of 0..255, has the weight
 * (1 - |e| / 255)^g, with g such that the weight at s is a quarter. */
#include <math.h>

#include "filters/exact.h"
#include "filters/hqdn3d/hqdn3d_stage.h"

enum { UNIT = HQDN3D_LEVELS >> 8 }; /* levels in an 8-bit step */

/* Below this nothing is pulled by as much as one level. */
static const double least_strength = 0.001;
/* g falls to 0 at 255. FFmpeg's output too stops changing here. */
static const double greatest_strength = 252;
/* Beyond this a power of a line strays too far from the weight. */
static const double greatest_for_line = 40;
/* The two agree at this many times the strength, which keeps the largest error of a step small. */
static const double meeting_point = 1.25;

static Hqdn3dLine fit_line(double strength, double g)
{
    const double e = meeting_point * strength;
    double slope = 65536 * (1 - exact_pow(1 - e / 255, g / (1 << HQDN3D_SQUARINGS))) / (e * UNIT);
    int shift = 0;
    for (; slope >= 1 && shift < 15; shift++)
        slope /= 2;
    return (Hqdn3dLine){0xffff >> shift, -(int)fmin(slope * 65536, 0xffff), shift};
}

/* Rounds towards 0, like hqdn3d_step(). */
static int defined_step(int distance, double g)
{
    return (int)(distance * exact_pow(fmax(0, 1 - distance / (255.0 * UNIT)), g));
}

bool hqdn3d_tabulate(double strength, Hqdn3dSteps *steps, Hqdn3dLine *line)
{
    strength = fmin(fmax(strength, least_strength), greatest_strength);
    const double g = exact_log(0.25) / exact_log(1 - strength / 255);
    const bool has_line = strength <= greatest_for_line;
    if (has_line)
        *line = fit_line(strength, g);
    for (int distance = 1; distance < HQDN3D_LEVELS; distance++) {
        const int step = has_line ? hqdn3d_step(distance, *line) : defined_step(distance, g);
        steps->at[HQDN3D_LEVELS + distance] = (int16_t)step;
        steps->at[HQDN3D_LEVELS - distance] = (int16_t)-step;
    }
    return has_line;
}
