#include "study/lab.h"

#include <assert.h>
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
