#include "study/report.h"

#include <string.h>

#include "study/answer.h"
#include "study/cores.h"
#include "study/experiment.h"
#include "study/machines.h"
#include "study/modelled.h"
#include "study/shares.h"
#include "study/verdicts.h"

static const char page_style[] =
    "body{background:var(--paper);color:var(--ink);font:16px/1.5 system-ui,sans-serif;"
    "max-width:42rem;margin:1.5rem auto;padding:0 .75rem}"
    "h1{font-size:1.7rem;line-height:1.2}"
    "h2{margin-top:2.5rem;border-top:1px solid var(--grid);padding-top:1rem;line-height:1.25}"
    "h3{font-size:1rem;margin-bottom:0}h3+p,h3+p+ul{margin:.2rem 0}"
    "a{color:var(--c0)}ul,ol{padding-left:1.4rem}"
    "figure{margin:1.2rem 0}figcaption{font-weight:600}"
    "svg{max-width:100%;height:auto}"
    "code{overflow-wrap:anywhere}"
    "table{border-collapse:collapse;width:100%;font-size:.88rem;margin:1rem 0}"
    "th,td{text-align:left;vertical-align:top;padding:.3rem .35rem;"
    "border-bottom:1px solid var(--grid)}"
    ".answer{font-size:1.15rem}"
    ".note{color:var(--soft);font-size:.88rem;font-weight:400}"
    ".wide{overflow-x:auto}";

/* How the run that made an experiment was set: it says so itself, if a later run has followed. */
static const json_t *setting_of(const Page *page, const Experiment *experiment, const char *key)
{
    const json_t *own = json_object_get(page_experiment(page, experiment->name), key);
    return own ? own : json_object_get(page->results, key);
}

/* Whatever sets its rows apart from what the page's opening describes. */
static void write_conditions(Page *page, const Experiment *experiment)
{
    const json_t *rows = page_rows(page, experiment->name), *row;
    size_t index, missing = 0, few = 0;
    json_array_foreach(rows, index, row) {
        missing += !reading_of(row, "ms").row;
        few += reading_of(row, "ms").row && json_number_at(row, "runs") < 6;
    }
    const char *chain = json_text_at(json_array_get(rows, 0), "chain");
    const double cores = json_number_value(setting_of(page, experiment, "cores"));
    if (experiment->takes_chain && *chain && strcmp(chain, REFERENCE_CHAIN) != 0)
        page_element(page, "p", "The chain here is %s.", chain);
    if (cores > 0 && cores != QUAD)
        page_element(page, "p class=\"note\"", "\"The quad-core\" here is %s cores.",
                     FIGURE(cores));
    if (missing)
        page_element(page, "p class=\"note\"",
                     "Not measured: %zu of %zu rows, which need a GPU or a part of one.", missing,
                     index);
    if (few)
        page_element(
            page, "p class=\"note\"",
            "%zu of %zu rows have fewer than six runs, so their intervals have less than 95%%.",
            few, index);
    const json_t *run = page_experiment(page, experiment->name);
    if (json_object_get(run, "command"))
        page_element(page, "p class=\"note\"", "From an earlier run, on %s: %s",
                     json_text_at(run, "date"), json_text_at(run, "command"));
}

static void write_experiment(Page *page, const Experiment *experiment)
{
    const json_t *rows = page_rows(page, experiment->name);
    if (!rows)
        return;
    page_markup(page, "<h2 id=\"%s\">%s</h2>\n", experiment->name, experiment->title);
    write_conditions(page, experiment);
    experiment->describe(page, rows);
}

static void write_contents(Page *page)
{
    page_markup(page, "<h2>Contents</h2><ul><li><a href=\"#verdicts\">The seven "
                      "hypotheses</a><li><a href=\"#terms\">The optimisations</a>");
    for (int i = 0; i < EXPERIMENT_COUNT; i++)
        page_markup(page,
                    page_rows(page, experiments[i]->name)
                        ? "<li><a href=\"#%s\">%s</a>"
                        : "<li class=\"note\">\"%s\" did not run: %s",
                    experiments[i]->name, experiments[i]->title);
    if (json_object_get(page->results, "modelled"))
        page_markup(page, "<li><a href=\"#modelled\">The 2009 machine, modelled</a>");
    page_markup(page, "<li><a href=\"#method\">Method</a></ul>\n");
}

static void write_optimisations(Page *page)
{
    page_markup(page, "<h2 id=\"terms\">The optimisations</h2><p>The tuned program has all of "
                      "these, and the naive one none.</p><ul>");
    for (int i = 0; i < FACTOR_COUNT; i++)
        page_markup(page, "<li><b>%s</b>: %s.", factors[i].name, factors[i].meaning);
    page_markup(page,
                "</ul><p>\"Plain C\" is the CPU's code on one thread, without our SIMD. A ratio "
                "such as \"naive ÷ quad-core\" is of speeds. A <b>block</b> is a group of GPU "
                "threads that share a small fast memory; <b>bank conflicts</b> make their accesses "
                "to it wait in turn. A <b>stencil</b> makes each pixel from its neighbours.</p>\n");
}

static void write_method(Page *page)
{
    page_element(page, "h2 id=\"method\"", "Method");
    page_element(
        page, "p",
        "Everything runs on the product's own engine. Where a chain runs alone, its variants must "
        "all give the same output. After a warm-up the variants take turns, back and forth, and "
        "every round is kept in results.json. A time is a median. A ratio is the median of the "
        "ratios within each round; for results that kept no rounds, it is the widest that the two "
        "times' intervals allow. Intervals and whiskers assume no distribution. They have 95%% or "
        "more from six runs up, and are the whole range below that. No allowance is made for the "
        "number of comparisons.");
    page_element(page, "p class=\"note\"",
                 "Published figures: a PC Watch column of 2009; Pegasys at NVISION 08 "
                 "(news.mynavi.jp/article/20080901-nvision05/); Tom's Hardware, 2008 "
                 "(tomshardware.com/reviews/nvidia-cuda-gpu,1954-11.html); and two blogs of the "
                 "time. Their hardware and programs are gone, so shapes compare and times do not.");
    page_markup(page, "<p class=\"note\">Command: ");
    page_element(page, "code", "%s", json_text_at(page->results, "command"));
    page_markup(page, "</p>\n");
}

void report_draw(Page *page)
{
    page_markup(page,
                "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta "
                "name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                "<title>Does a quad-core beat CUDA?</title><style>%s%s</style>\n<h1>Does a "
                "quad-core beat CUDA?</h1>\n",
                chart_style, page_style);
    write_answer(page);
    write_machine(page);
    if (page_rows(page, "causes"))
        write_conditions(page, &causes_experiment);
    write_main_chart(page, false);
    write_experiment(page, &when_experiment);
    if (json_array_size(page->others))
        write_side_by_side(page);
    write_contents(page);
    page_element(page, "h2 id=\"verdicts\"", "The seven hypotheses");
    write_verdicts(page);
    write_optimisations(page);
    for (int i = 0; i < EXPERIMENT_COUNT; i++)
        if (experiments[i] != &when_experiment)
            write_experiment(page, experiments[i]);
    write_modelled(page);
    write_method(page);
    page_markup(page, "</html>\n");
}
