/* Each stage's rate of work, under its device's ceilings. Rates are in 10^9 a second. */
#include <math.h>
#include <stdio.h>

#include "study/chart.h"
#include "study/variants.h"

enum { TOP = 60, BOTTOM = TOP + 440, MAX_POINTS = 2 * MAX_MARKS, DOT_RADIUS = 4, TEXT_HEIGHT = 12 };

typedef struct Box {
    double x, y; /* its centre */
    double width, height;
} Box;

typedef struct Point {
    const char *name;
    int colour;
    double intensity, rate;
    Box dot, label;
} Point;

typedef struct Roofline {
    Axis xs, ys;
    Point points[MAX_POINTS];
    int count;
} Roofline;

/* The GPU's points are its kernels alone. */
static void add_point(Roofline *roofline, const json_t *row, const char *panel)
{
    const bool is_gpu = row_matches(row, panel, NULL, TUNED_GPU);
    const Reading time = reading_of(row, is_gpu ? "kernels" : "ms");
    if (!(is_gpu || row_matches(row, panel, NULL, QUAD_CORE)) || !time.row ||
        roofline->count == MAX_POINTS)
        return;
    const double operations = av_clipd(json_number_at(row, "operations"), 1, 1e18);
    const Point point = {json_text_at(row, "label"), is_gpu ? VARIANT_TUNED_GPU : VARIANT_QUAD_CORE,
                         operations / av_clipd(json_number_at(row, "bytes"), 1, 1e12),
                         operations / time.ms.median / 1e6};
    roofline->points[roofline->count++] = point;
    /* With room on the left for the roofs' labels, and on the right for the point's. */
    axis_include(&roofline->xs, point.intensity / 4);
    axis_include(&roofline->xs, point.intensity * 4);
    axis_include(&roofline->ys, point.rate);
}

static double in_billions(double rate)
{
    return av_clipd(rate / 1e9, 1e-6, 1e9);
}

static void draw_roof(Page *page, const Roof *roof, const Axis *xs, const Axis *ys)
{
    const bool has_top = roof->operation_rate > 0;
    const double slope = in_billions(roof->bytes_rate);
    const double top = has_top ? in_billions(roof->operation_rate) : ys->high;
    const double start = fmax(xs->low, ys->low / slope);
    const double knee = av_clipd(top / slope, start, fmax(start, xs->high));
    const double left = axis_at(xs, start), right = axis_at(xs, has_top ? xs->high : knee);
    const double low = axis_at(ys, start * slope), high = axis_at(ys, knee * slope);
    page_markup(page,
                "<path fill=\"none\" stroke=\"var(--c%d)\" stroke-dasharray=\"5 4\" "
                "d=\"M%.1f %.1fL%.1f %.1fH%.1f\"/>",
                series_colour(roof->series, 0), left, low, axis_at(xs, knee), high, right);
    char text[64];
    (void)snprintf(text, sizeof text, "memory, %s GB/s", FIGURE(slope));
    canvas_label(page, left + 10, low + 10, "start", "soft", text);
    if (!has_top)
        return;
    (void)snprintf(text, sizeof text, "arithmetic, %s", FIGURE(top));
    canvas_label(page, right - 4, high - 6, "end", "soft", text);
}

static double overlap(Box a, Box b)
{
    return fmax((a.width + b.width) / 2 - fabs(a.x - b.x), 0) *
           fmax((a.height + b.height) / 2 - fabs(a.y - b.y), 0);
}

/* Right of the dot, left, above or below: where it covers least of the dots and earlier labels. */
static Box place_label(const Roofline *roofline, const Point *point)
{
    static const int sides[][2] = {{1, 0}, {-1, 0}, {0, -1}, {0, 1}};
    const double width = 0.83 * label_width(point->name), gap = DOT_RADIUS + 4;
    Box best = {0};
    double least = INFINITY;
    for (int i = 0; i < COUNT_OF(sides); i++) {
        const Box label = {point->dot.x + sides[i][0] * (gap + width / 2),
                           point->dot.y + sides[i][1] * (gap + TEXT_HEIGHT / 2.0), width,
                           TEXT_HEIGHT};
        double covered = 0;
        for (const Point *other = roofline->points; other < roofline->points + roofline->count;
             other++)
            covered +=
                overlap(label, other->dot) + (other < point ? overlap(label, other->label) : 0);
        if (covered < least) {
            least = covered;
            best = label;
        }
    }
    return best;
}

static void draw_points(Page *page, Roofline *roofline)
{
    Point *const end = roofline->points + roofline->count;
    for (Point *point = roofline->points; point < end; point++)
        point->dot = (Box){axis_at(&roofline->xs, point->intensity),
                           axis_at(&roofline->ys, point->rate), 2 * DOT_RADIUS, 2 * DOT_RADIUS};
    for (Point *point = roofline->points; point < end; point++) {
        point->label = place_label(roofline, point);
        canvas_label(page, point->label.x, point->label.y + 4, "middle", "halo small", point->name);
    }
    for (const Point *point = roofline->points; point < end; point++)
        page_markup(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"var(--c%d)\"/>",
                    point->dot.x, point->dot.y, DOT_RADIUS, point->colour);
}

void chart_roofline(Page *page, Chart chart, const Roof *roofs, int roof_count)
{
    Roofline roofline = {{INFINITY, 0, PLOT_LEFT, PLOT_RIGHT}, {INFINITY, 0, BOTTOM, TOP}};
    Axis *xs = &roofline.xs, *ys = &roofline.ys;
    size_t index;
    const json_t *row;
    json_array_foreach(chart.rows, index, row)
        add_point(&roofline, row, chart.panel);
    if (!roofline.count)
        return;
    axis_settle(xs);
    Names series = {0};
    for (const Roof *roof = roofs; roof < roofs + roof_count; roof++) {
        if (roof->bytes_rate <= 0)
            continue;
        names_add(&series, roof->series, MAX_SERIES);
        axis_include(ys, in_billions(roof->bytes_rate * xs->low / 2));
        if (roof->operation_rate > 0)
            axis_include(ys, in_billions(roof->operation_rate));
    }
    axis_settle(ys);
    canvas_begin(page, &chart, BOTTOM + 48);
    canvas_legend(page, &series);
    axis_draw(page, ys, true, PLOT_LEFT, PLOT_RIGHT, chart.y_title);
    axis_draw(page, xs, false, TOP, BOTTOM, chart.x_title);
    for (const Roof *roof = roofs; roof < roofs + roof_count; roof++)
        if (roof->bytes_rate > 0)
            draw_roof(page, roof, xs, ys);
    draw_points(page, &roofline);
    canvas_end(page, &chart);
}
