#include "study/lab.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>

#include "pipeline/route/placement.h"
#include "pipeline/transcode/excerpt.h"
#include "study/stages/stages.h"

/* FRAME_LOOP_FRAMES loop, unless they would take more than this. */
static const size_t FRAME_LOOP_BYTES = 160 << 20;

const Format study_formats[FORMAT_COUNT] = {{"480i", {720, 480}}, {"1080i", {1920, 1080}}};

LabEntry lab_entry_at(const char *panel, int format, const char *chain)
{
    LabEntry entry = {panel, .size = study_formats[format].size, .is_interlaced = true};
    av_strlcpy(entry.label, study_formats[format].label, sizeof entry.label);
    av_strlcpy(entry.chain, chain, sizeof entry.chain);
    return entry;
}

void lab_add(Lab *lab, const LabEntry *entry, const Variant *variants, int count)
{
    assert(lab->entry_count + count <= MAX_ENTRIES);
    for (int i = 0; i < count; i++) {
        LabEntry *added = &lab->entries[lab->entry_count++];
        *added = *entry;
        added->variant = variants[i];
        av_strlcpy(added->series, variants[i].series, sizeof added->series);
        added->variant.series = added->series;
        if (!added->label[0])
            (void)snprintf(added->label, sizeof added->label, "%dx%d", entry->size.width,
                           entry->size.height);
        if (added->x == 0)
            added->x = (double)entry->size.width * entry->size.height;
    }
}

Gpu *lab_gpu(const Lab *lab, const Variant *variant)
{
    if (variant->device == DEVICE_CPU || !lab->gpu)
        return NULL;
    return !variant->api || variant->api == lab->gpu->info.api ? lab->gpu : lab->other;
}

bool lab_can_run(const Lab *lab, const LabEntry *entry)
{
    return lab_gpu(lab, &entry->variant) || entry->variant.device == DEVICE_CPU;
}

Settings lab_settings(const Lab *lab, const Variant *variant)
{
    Settings settings = lab->settings;
    settings.threads = variant->threads ? variant->threads : lab->cores;
    settings.isa = variant->is_plain_c ? ISA_C : settings.isa;
    settings.without = variant->without;
    av_strlcpy(settings.place, device_name(variant->device), sizeof settings.place);
    return settings;
}

int lab_frame_loop(const Lab *lab, Size size, bool is_grey, bool interlaced, FrameLoop *frame_loop,
                   FlnError *error)
{
    const VideoFormat format = frame_loop_format(
        size.width, size.height, is_grey ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_YUV420P, interlaced);
    const int count =
        av_clip((int)(FRAME_LOOP_BYTES / format_bytes(&format)), 2, FRAME_LOOP_FRAMES);
    if (!lab->own_frame_loop.count || is_grey)
        return frame_loop_generate(frame_loop, &format, count, error);
    char chain[128];
    (void)snprintf(chain, sizeof chain, "scale=%d:%d,format=yuv420p,setfield=%s", size.width,
                   size.height, interlaced ? "tff" : "prog");
    FrameLoop scaled;
    int status = excerpt_filter(&scaled, &lab->own_frame_loop, chain, error);
    if (status >= 0)
        status = frame_loop_copy(frame_loop, &scaled, count, (Allocator){0}, error);
    frame_loop_free(&scaled);
    return status;
}

int lab_route(const Lab *lab, const LabEntry *entry, const VideoFormat *format, Route **route,
              Placement *placement, FlnError *error)
{
    const Settings settings = lab_settings(lab, &entry->variant);
    ChainSpec spec;
    int status = spec_parse(&spec, entry->chain, error);
    if (status >= 0)
        status = route_open(route,
                            &(RouteRequest){&spec, .extra_classes = study_stage_classes,
                                            .in = *format, .isa = settings.isa},
                            error);
    spec_free(&spec);
    TRY(status);
    return placement_given(*route, &settings, placement, error);
}

json_t *row_with_rounds(json_t *row, const char *key, const Samples *values, double factor)
{
    for (int i = 0; i < values->count; i++)
        if (!isfinite(values->values[i]))
            return row;
    json_t *rounds = json_array();
    for (int i = 0; i < values->count; i++)
        rounds = json_plus(rounds, json_number(factor * values->values[i]));
    const Estimate estimate = estimate_of(values);
    static const char *const endings[] = {"", "_low", "_high", "_rounds"};
    json_t *members[] = {json_number(factor * estimate.median), json_number(factor * estimate.low),
                         json_number(factor * estimate.high), rounds};
    for (int i = 0; i < COUNT_OF(members); i++) {
        char name[48];
        (void)snprintf(name, sizeof name, "%s%s", key, endings[i]);
        row = json_with(row, name, members[i]);
    }
    return row;
}

json_t *row_with_costs(json_t *row, const Samples *seconds, const Draw draws[MAX_SAMPLES])
{
    Samples gpu = *seconds, cpu = *seconds, processor = *seconds;
    for (int i = 0; i < seconds->count; i++) {
        gpu.values[i] *= draws[i].gpu_watts;
        cpu.values[i] *= draws[i].cpu_watts;
        processor.values[i] *= draws[i].cores;
    }
    row = row_with_rounds(row, "gpu_joules", &gpu, 1);
    row = row_with_rounds(row, "cpu_joules", &cpu, 1);
    return row_with_rounds(row, "processor_ms", &processor, 1e3);
}

json_t *lab_row(const Lab *lab, const LabEntry *entry, const Samples *seconds)
{
    json_t *row =
        json_pack("{s:s,s:s,s:s,s:f,s:o,s:i,s:i,s:s,s:b}", "panel", entry->panel, "label",
                  entry->label, "series", entry->variant.series, "x", entry->x, "chain",
                  json_text(entry->chain), "width", entry->size.width, "height", entry->size.height,
                  "device", device_name(entry->variant.device), "measured", seconds != NULL);
    return seconds ? json_merged(row_with_rounds(row, "ms", seconds, 1e3),
                                 json_pack("{s:i,s:i}", "runs", seconds->count, "comparison",
                                           lab->comparisons))
                   : row;
}

int lab_keep(Lab *lab, json_t *row, FlnError *error)
{
    return json_array_append_new(lab->rows, row) ? fail_memory(error) : 0;
}
