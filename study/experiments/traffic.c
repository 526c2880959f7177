/* Memory traffic: over the link, on the GPU, and in the CPU's caches. */
#include "study/experiment.h"

#include <libavutil/avstring.h>

static void add_trips(Lab *lab)
{
    static const Variant variants[] = {
        {QUAD_CORE, DEVICE_CPU},
        {"pageable", DEVICE_GPU, OPT_ALL},
        {"pinned", DEVICE_GPU, OPT_ALL - OPT_PINNED},
        {"pinned, one trip", DEVICE_GPU, OPT_ALL - OPT_PINNED - OPT_RESIDENT}};
    LabEntry entry = {"trips", .size = {1920, 1080}};
    for (int trips = 1; trips <= 8; trips++) {
        av_strlcat(entry.chain, "eq=1.01:0:1.01,", sizeof entry.chain);
        SET_TEXT(entry.label, "%d", trips);
        entry.x = trips;
        if (!(trips & (trips - 1)))
            lab_add(lab, &entry, variants, COUNT_OF(variants));
    }
}

static void add_stencils(Lab *lab)
{
    static const char *const variants[][2] = {{"global memory", "stencil=memory=global"},
                                              {"shared memory", "stencil=memory=shared"},
                                              {"bank conflicts", "stencil=memory=conflicts"},
                                              {TUNED_GPU, "unsharp=3:3:1"}};
    for (int i = 0; i < COUNT_OF(variants); i++) {
        LabEntry entry = {"stencil", .size = {1920, 1080}, .times_kernels = true};
        SET_TEXT(entry.chain, "%s", variants[i][1]);
        lab_add(lab, &entry, &(Variant){variants[i][0], DEVICE_GPU}, 1);
    }
}

static int run(Lab *lab, FlnError *error)
{
    static const Size sizes[] = {{352, 288}, {720, 480}, {1280, 720}, {1920, 1080}, {3840, 2160}};
    add_trips(lab);
    add_stencils(lab);
    for (int i = 0; i < COUNT_OF(sizes); i++)
        lab_add(lab, &(LabEntry){"cache", .chain = REFERENCE_CHAIN, .size = sizes[i]},
                (const Variant[]){{"fused", DEVICE_CPU}, {"unfused", DEVICE_CPU, OPT_FUSE}}, 2);
    return lab_run(lab, 1.2, error);
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page,
                (Chart){rows, "trips", "Cheap stages at 1920x1080, each with its own round trip",
                        "stages", MS_A_FRAME});
    const Reading pageable = find_reading(rows, "trips", "8", "pageable", "ms"),
                  pinned = find_reading(rows, "trips", "8", "pinned", "ms");
    if (pageable.row && pinned.row)
        page_element(page, "p",
                     "A stage with its round trip costs %s ms from pageable memory and %s ms from "
                     "pinned. For eight stages, one trip %s eight.",
                     FIGURE(pageable.ms.median / 8), FIGURE(pinned.ms.median / 8),
                     RELATION(find_reading(rows, "trips", "8", "pinned, one trip", "ms"), pinned));

    chart_dots(page, (Chart){rows, "stencil", "One 3×3 stencil, the kernel alone",
                             .y_title = MS_A_FRAME, .key = "kernels"});
    const Reading shared = find_reading(rows, "stencil", NULL, "shared memory", "kernels");
    if (shared.row)
        page_element(
            page, "p",
            "Reading from global memory %s reading from shared memory. With 32-way bank conflicts, "
            "the shared-memory kernel %s it does without.",
            RELATION(find_reading(rows, "stencil", NULL, "global memory", "kernels"), shared),
            RELATION(find_reading(rows, "stencil", NULL, "bank conflicts", "kernels"), shared));

    chart_lines(page,
                (Chart){rows, "cache", "The chain on the quad-core, as frames outgrow its caches",
                        "frame size", "nanoseconds a pixel (logarithmic)", .per_pixel = true});
    page_element(
        page, "p",
        "At 352x288 the fused chain %s the unfused one, and at 3840x2160 it %s the unfused one.",
        RELATION(find_reading(rows, "cache", "352x288", "fused", "ms"),
                 find_reading(rows, "cache", "352x288", "unfused", "ms")),
        RELATION(find_reading(rows, "cache", "3840x2160", "fused", "ms"),
                 find_reading(rows, "cache", "3840x2160", "unfused", "ms")));
}

const Experiment traffic_experiment = {"traffic", "Memory traffic", run, describe};
