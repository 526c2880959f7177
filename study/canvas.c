#include "study/canvas.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "study/variants.h"

enum { TITLE_HEIGHT = 26 };

const char chart_style[] = ":root{--paper:#fff;--ink:#1c2128;--soft:#57606a;--grid:#d8dee4;"
                           "--c0:#0969da;--c1:#cf4a00;--c2:#1a7f37;--c3:#6e7781;--c4:#8250df;"
                           "--c5:#bf3989;--c6:#9a6700;--c7:#0b8a8f;--c8:#a40e26;--c9:#5a7d00}"
                           "@media(prefers-color-scheme:dark){"
                           ":root{--paper:#0d1117;--ink:#e6edf3;--soft:#9da7b3;--grid:#30363d;"
                           "--c0:#58a6ff;--c1:#ff8b4d;--c2:#56d364;--c3:#9da7b3;--c4:#bc8cff;"
                           "--c5:#ff9bce;--c6:#e3b341;--c7:#39c5cf;--c8:#ff7b72;--c9:#b4d455}}"
                           "svg{background:var(--paper)}"
                           "svg text{font:12px system-ui,sans-serif;fill:var(--ink)}"
                           "svg .small{font-size:10px}"
                           "svg .inverse{fill:var(--paper);font-size:11px;font-weight:600}"
                           "svg .mark{fill:var(--ink)}"
                           "svg .level{fill:none;stroke:var(--ink);stroke-width:1.6}"
                           "svg .model{stroke:var(--c1);stroke-dasharray:4 3}"
                           "svg .title{font-size:13px;font-weight:600}"
                           "svg .strong{font-weight:600}"
                           "svg .soft{fill:var(--soft)}"
                           "svg .halo{stroke:var(--paper);stroke-width:4px;paint-order:stroke}"
                           "svg .grid{stroke:var(--grid)}";

void axis_include(Axis *axis, double value)
{
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

/* 1, 2, 5, 10, 20... by index from 1. */
static double round_value(int index)
{
    static const double steps[] = {1, 2, 5};
    const int decade = (int)floor(index / 3.0);
    return steps[index - 3 * decade] * pow(10, decade);
}

enum { ROUND_RANGE = 90 }; /* indices on either side of 1 */

void axis_settle(Axis *axis)
{
    int low = ROUND_RANGE, high = -ROUND_RANGE;
    while (low > -ROUND_RANGE && round_value(low) > axis->low)
        low--;
    while (high < ROUND_RANGE && (round_value(high) < axis->high || high <= low))
        high++;
    axis->low = round_value(low);
    axis->high = round_value(high);
}

double axis_at(const Axis *axis, double value)
{
    return axis->from +
           (axis->to - axis->from) * log(value / axis->low) / log(axis->high / axis->low);
}

void axis_draw(Page *page, const Axis *axis, bool is_vertical, double across_from, double across_to,
               const char *title)
{
    const int step = axis->high / axis->low > (is_vertical ? 2000 : 60) ? 3 : 1;
    for (int i = -ROUND_RANGE; i <= ROUND_RANGE; i += step) {
        const double value = round_value(i), at = axis_at(axis, value);
        if (value < axis->low * 0.999 || value > axis->high * 1.001)
            continue;
        if (is_vertical)
            page_markup(page, "<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/>", across_from, at,
                        across_to);
        else
            page_markup(page, "<path class=\"grid\" d=\"M%.1f %.1fV%.1f\"/>", at, across_from,
                        across_to);
        canvas_label(page, is_vertical ? across_from - 6 : at,
                     is_vertical ? at + 4 : across_to + 16, is_vertical ? "end" : "middle", "soft",
                     FIGURE(value));
    }
    const double middle = (axis->from + axis->to) / 2;
    page_markup(page, "<g transform=\"translate(%.1f %.1f) rotate(%d)\">",
                is_vertical ? 12 : middle, is_vertical ? middle : across_to + 36,
                is_vertical ? -90 : 0);
    canvas_label(page, 0, 0, "middle", "soft", title);
    page_markup(page, "</g>");
}

int names_add(Names *names, const char *name, int most)
{
    for (int i = 0; i < names->count; i++)
        if (!strcmp(names->items[i], name))
            return i;
    if (names->count == most)
        return -1;
    names->items[names->count] = name;
    return names->count++;
}

int series_colour(const char *series, int index)
{
    for (int i = 0; i < COUNT_OF(usual_variants); i++)
        if (!strcmp(usual_variants[i].series, series))
            return i;
    return (COUNT_OF(usual_variants) + index) % MAX_SERIES;
}

/* The fewest and the most runs behind a panel's rows, if they say. */
static void write_runs(Page *page, const Chart *chart)
{
    double least = INFINITY, most = 0;
    size_t index;
    const json_t *row;
    json_array_foreach(chart->rows, index, row) {
        const double runs = json_number_at(row, "runs");
        if (runs >= 1 && row_matches(row, chart->panel, NULL, NULL)) {
            least = fmin(least, runs);
            most = fmax(most, runs);
        }
    }
    if (most > 0)
        page_markup(page, " <span class=\"note\">%s%s%s runs of each</span>",
                    least < most ? FIGURE(least) : "", least < most ? " to " : "", FIGURE(most));
}

/* In a page, the title is a caption, which can wrap. */
void canvas_begin(Page *page, const Chart *chart, double height)
{
    const int top = chart->stands_alone ? 0 : TITLE_HEIGHT;
    if (!chart->stands_alone) {
        page_markup(page, "<figure><figcaption>");
        page_text(page, "%s.", chart->title);
        write_runs(page, chart);
        page_markup(page, "</figcaption>");
    }
    page_markup(page,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 %d %d %.0f\" width=\"%d\" "
                "role=\"img\">",
                top, CANVAS_WIDTH, height - top, CANVAS_WIDTH * 7 / 5);
    page_element(page, "title", "%s", chart->title);
    if (chart->stands_alone) {
        page_markup(page, "<style>%s</style>", chart_style);
        canvas_label(page, 4, 18, "start", "title", chart->title);
    }
}

void canvas_end(Page *page, const Chart *chart)
{
    page_markup(page, "</svg>%s\n", chart->stands_alone ? "" : "</figure>");
}

/* How many times as fast the winner is; 1 if there is none. */
static double lead_of(const Contrast *contrast)
{
    return contrast->standing == STANDING_FASTER   ? contrast->speed.median
           : contrast->standing == STANDING_SLOWER ? 1 / contrast->speed.median
                                                   : 1;
}

void canvas_winner_cell(Page *page, const Contrast *contrast, double x, double y, double width,
                        double height)
{
    page_markup(page,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"var(--c%d)\" "
                "opacity=\"%.2f\"/>",
                x + 1, y + 1, width - 2, height - 2,
                contrast->standing == STANDING_FASTER   ? VARIANT_TUNED_GPU
                : contrast->standing == STANDING_SLOWER ? VARIANT_QUAD_CORE
                                                        : VARIANT_PLAIN_C,
                fmin(0.14 + 0.1 * log(lead_of(contrast)), 0.5));
}

void canvas_winner_label(Page *page, const Contrast *contrast, double x, double y,
                         const char *style)
{
    static const char *const words[] = {[STANDING_UNMEASURED] = "no data",
                                        [STANDING_FASTER] = "GPU",
                                        [STANDING_SLOWER] = "CPU",
                                        [STANDING_EQUAL] = "equal",
                                        [STANDING_UNDECIDED] = "undecided"};
    const double lead = lead_of(contrast);
    char text[48];
    (void)snprintf(text, sizeof text, lead > 1 ? "%s %.*f×" : "%s", words[contrast->standing],
                   lead < 9.95, lead);
    canvas_label(page, x, y, "middle", style, text);
}

void canvas_label(Page *page, double x, double y, const char *anchor, const char *style,
                  const char *text)
{
    page_markup(page, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" class=\"%s\">", x, y, anchor,
                style);
    page_text(page, "%s", text);
    page_markup(page, "</text>");
}

double label_width(const char *text)
{
    return 6.8 * (double)strlen(text);
}

double canvas_legend(Page *page, const Names *series)
{
    double x = 8, y = 42;
    for (int i = 0; i < series->count; i++) {
        const double width = 26 + label_width(series->items[i]);
        if (x + width > CANVAS_WIDTH) {
            x = 8;
            y += 18;
        }
        if (page) {
            page_markup(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill=\"var(--c%d)\"/>",
                        x + 6, y - 4, series_colour(series->items[i], i));
            canvas_label(page, x + 16, y, "start", "", series->items[i]);
        }
        x += width;
    }
    return y + 18;
}
