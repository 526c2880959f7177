/* Each stage alone, from one sample's reach to thousands: what suits which device? */
#include "study/experiment.h"

typedef struct ChainLoad {
    const char *name, *chain;
    int search; /* nlmeans's window, or 0 */
} ChainLoad;

static void add_stages(Lab *lab)
{
    static const ChainLoad works[] = {{"eq", "eq=1.1:0:1.2"},
                                      {"unsharp", "unsharp"},
                                      {"scale", "scale=iw*2/3:-2"},
                                      {"cas", "cas=0.5"},
                                      {"bwdif", "bwdif=0"},
                                      {"yadif", "yadif=0"},
                                      {"hqdn3d", "hqdn3d"},
                                      {"nlmeans r=3", "nlmeans=s=6:r=3", 3},
                                      {"nlmeans r=7", "nlmeans=s=6:r=7", 7},
                                      {"nlmeans r=15", "nlmeans=s=6:r=15", 15},
                                      {"nlmeans r=31", "nlmeans=s=6:r=31", 31}};
    for (const ChainLoad *work = works; work < works + COUNT_OF(works); work++) {
        LabEntry entry = {"stages", .size = work->search ? (Size){352, 288} : (Size){1920, 1080}};
        SET_TEXT(entry.label, "%s", work->name);
        SET_TEXT(entry.chain, "%s", work->chain);
        lab_add(lab, &entry, usual_variants, work->search > 7 ? FAST_VARIANTS : USUAL_VARIANTS);
    }
}

static void add_map(Lab *lab)
{
    static const ChainLoad works[] = {{"eq", "eq=1.1:0:1.2"},
                                      {"unsharp", "unsharp"},
                                      {"cas", "cas=0.5"},
                                      {"chain", REFERENCE_CHAIN},
                                      {"nlmeans", "nlmeans=s=6:r=5"}};
    static const Size sizes[] = {{64, 64},   {176, 144},   {352, 288},
                                 {720, 480}, {1920, 1080}, {3840, 2160}};
    for (const ChainLoad *work = works; work < works + COUNT_OF(works); work++) {
        for (const Size *size = sizes; size < sizes + COUNT_OF(sizes) - lab->is_quick; size++) {
            LabEntry entry = {"map", .size = *size};
            SET_TEXT(entry.label, "%s at %dx%d", work->name, size->width, size->height);
            SET_TEXT(entry.chain, "%s", work->chain);
            lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
        }
    }
}

static int run(Lab *lab, FlnError *error)
{
    add_stages(lab);
    TRY(lab_run(lab, 1, error));
    add_map(lab);
    return lab_run(lab, 0.8, error);
}

static void write_maps(Page *page, const json_t *rows)
{
    chart_map(
        page,
        (Chart){rows, "map", "Who wins, and by how much: the quad-core or the naive GPU program"},
        NAIVE_GPU);
    chart_map(page, (Chart){rows, "map", "The same against the tuned GPU program"}, TUNED_GPU);
}

static void write_roofline(Page *page, const json_t *rows)
{
    const json_t *ceilings = json_object_get(page->results, "ceilings");
    const Roof roofs[] = {{QUAD_CORE, json_number_at(ceilings, "cpu_memory_rate"),
                           json_number_at(ceilings, "cpu_operation_rate")},
                          {TUNED_GPU, json_number_at(ceilings, "memory_rate"),
                           json_number_at(ceilings, "operation_rate")}};
    chart_roofline(page,
                   (Chart){rows, "stages",
                           "Each stage under the measured ceilings; on the GPU, its kernels alone",
                           "operations a byte read or written (logarithmic)",
                           "10⁹ operations a second (logarithmic)"},
                   roofs, COUNT_OF(roofs));
    page_element(page, "p class=\"note\"",
                 "An arithmetic ceiling is a loop of multiplies and adds in registers: in 16-bit "
                 "vector lanes on the CPU, and in 32 bits on the GPU. The CPU's memory ceiling is "
                 "eq at 3840x2160. Operations are counted by each stage's definition, so code that "
                 "takes a short cut or narrower lanes, or data that stays in a cache, can pass a "
                 "ceiling. nlmeans runs at 352x288, and the others at 1920x1080.");
}

static void describe(Page *page, const json_t *rows)
{
    write_maps(page, rows);
    write_roofline(page, rows);
    table_begin(page, (const char *const[]){"Stage", "Quad-core, ms", "Kernels alone ÷ quad-core",
                                            "Tuned ÷ quad-core", "Naive ÷ quad-core",
                                            "Naive ÷ plain C", NULL});
    size_t index;
    const json_t *row;
    const char *least = NULL, *most = NULL;
    double least_gain = 0, most_gain = 0;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, "stages", NULL, QUAD_CORE))
            continue;
        const char *label = json_text_at(row, "label");
        const Reading cpu = reading_of(row, "ms"),
                      kernels = find_reading(rows, "stages", label, TUNED_GPU, "kernels");
        const Reading naive = find_reading(rows, "stages", label, NAIVE_GPU, "ms");
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", label);
        table_time(page, cpu);
        table_ratio(page, kernels, cpu);
        table_ratio(page, find_reading(rows, "stages", label, TUNED_GPU, "ms"), cpu);
        table_ratio(page, naive, cpu);
        table_ratio(page, naive, find_reading(rows, "stages", label, PLAIN_C, "ms"));
        const double gain = cpu.row && kernels.row ? cpu.ms.median / kernels.ms.median : 0;
        if (gain > 0 && (!least || gain < least_gain)) {
            least = label;
            least_gain = gain;
        }
        if (gain > most_gain) {
            most = label;
            most_gain = gain;
        }
    }
    table_end(page);
    if (least && most)
        page_element(page, "p",
                     "Without the link, the GPU gains least on %s (%s times the quad-core's "
                     "speed) and most on %s (%s times).",
                     least, FIGURE(least_gain), most, FIGURE(most_gain));
}

const Experiment reach_experiment = {"reach", "Stage by stage", run, describe};
