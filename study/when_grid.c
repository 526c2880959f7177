#include "study/when_grid.h"

#include <math.h>
#include <stdio.h>

enum { FIRST_DELAY_US = 4, DELAY_STEP = 3 };

/* The first two are as in samples/profiles. */
const Landmark landmarks[LANDMARK_COUNT] = {
    {"A", "a 2009 machine, by published figures", 10, {2.25, 5}},
    {"B", "a desktop on PCIe 4.0 ×8, by our estimate", 3, {9, 13}},
    {"C", "a laptop on PCIe 3.0 ×4, by our estimate", 20, {2.8, 3.2}},
};

Emulation when_emulation(int row, int column)
{
    return (Emulation){column ? 1e-6 * FIRST_DELAY_US * pow(DELAY_STEP, column - 1) : 0,
                       row + 1 < RATE_COUNT ? 1e9 * exp2(row) : 0};
}

double column_of_delay(double microseconds)
{
    const double steps = microseconds / FIRST_DELAY_US;
    return steps < 1 ? steps : 1 + log(steps) / log(DELAY_STEP);
}

double row_of_rate(double gigabytes)
{
    return log2(gigabytes);
}

const char *delay_text(int column, char text[16])
{
    (void)snprintf(text, 16, "%.0f µs", 1e6 * when_emulation(0, column).delay);
    return text;
}

const char *rate_text(int row, char text[16])
{
    const double rate = when_emulation(row, 0).link_rate;
    (void)snprintf(text, 16, "%.0f GB/s", rate / 1e9);
    return rate > 0 ? text : "no limit";
}

void when_label(int row, int column, char label[48])
{
    (void)snprintf(label, 48, "emulated: %s, %s", DELAY_TEXT(column), RATE_TEXT(row));
}

Reading when_cell(const json_t *rows, const char *series, int row, int column)
{
    char label[48];
    when_label(row, column, label);
    return find_reading(rows, "grid", label, series, "ms");
}

Reading when_rival(const json_t *rows)
{
    return find_reading(rows, "grid", NULL, QUAD_CORE, "ms");
}

double when_modelled_lead(Reading gpu, Reading cpu)
{
    const double lead =
        log(json_number_at(cpu.row, "predicted_ms")) - log(json_number_at(gpu.row, "predicted_ms"));
    return isfinite(lead) ? lead : NAN;
}
