#include "pipeline/transcode/chain_node.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/json.h"
#include "base/text.h"
#include "encode/nvenc.h"
#include "pipeline/plan/codecs.h"
#include "pipeline/route/plain.h"
#include "pipeline/transcode/inspection.h"

static bool is_decoders(const ChainNode *self)
{
    return self->input && self->node.ports->wire->producer == self->input->reader;
}

/* ---- Running ---- */

/* Until the chain can be fed. AVERROR_EOF once it has ended, or no more is wanted. */
static int pass_filtered(ChainNode *self, bool *has_output, FlnError *error)
{
    Wire *out = self->node.wires;
    while (!chain_has_room(self->chain) || !queue_has_item(&self->node.ports->queue)) {
        AVFrame *frame = av_frame_alloc();
        int status = frame ? fln_chain_receive(self->chain, frame, error) : fail_memory(error);
        if (status < 0) {
            av_frame_free(&frame);
            return status == AVERROR(EAGAIN) ? 0 : status;
        }
        if (!*has_output) {
            out->frame_rate = chain_frame_rate(self->chain, frame);
            out->is_on_gpu = !self->track && chain_route(self->chain)->to_gpu;
        }
        *has_output = true;
        TRY(status = wire_put(out, frame, error));
        if (!status)
            return AVERROR_EOF;
    }
    return 0;
}

static void take_up_stream(ChainNode *self, const AVFrame *first)
{
    const Wire *in = self->node.ports->wire;
    ChainConfig *config = chain_config(self->chain);
    config->time_base = first->time_base;
    config->frame_rate = in->frame_rate;
    config->from_chain = in->is_on_gpu;
    config->workload.frames *= self->input ? 1 : av_q2d(in->frame_rate);
    self->may_use_gpu |= in->is_on_gpu;
    self->node.wires->source =
        is_decoders(self) ? format_of_frame(first, first->time_base, in->frame_rate) : in->source;
    if (self->track)
        self->track->video->may_use_gpu = self->may_use_gpu;
}

static int filter(Node *node, FlnError *error)
{
    ChainNode *self = (ChainNode *)node;
    int status = 0;
    bool has_output = false;
    void *memory = NULL;
    for (bool is_first = true; status >= 0; is_first = false) {
        AVFrame *frame = queue_get(&node->ports->queue);
        if (frame && is_first)
            take_up_stream(self, frame);
        status = node->set->stop ? AVERROR_EOF : fln_chain_send(self->chain, frame, error);
        if (status >= 0 && frame && is_decoders(self) &&
            chain_input_allocator(self->chain).opaque != memory) {
            memory = chain_input_allocator(self->chain).opaque;
            video_decoder_use_memory(&self->input->source.video,
                                     chain_input_allocator(self->chain));
        }
        av_frame_free(&frame);
        if (status >= 0)
            status = pass_filtered(self, &has_output, error);
    }
    return status == AVERROR_EOF ? 0 : status;
}

static void close_chain(Node *node)
{
    ChainNode *self = (ChainNode *)node;
    fln_chain_close(&self->chain);
    av_free(self->switches);
    av_free(self->switch_places);
}

int chain_node_add(NodeSet *set, Wire *wire, ChainNode **added, FlnError *error)
{
    ChainNode *self = *added = node_add(
        set, (Node){ROLE_CHAIN, filter, NULL, close_chain, .port_count = 1, .wire_count = 1},
        sizeof *self);
    if (!self)
        return fail_memory(error);
    self->node.wires->likely_seconds = wire->likely_seconds;
    return port_connect(self->node.ports, wire, error);
}

ChainNode *as_chain_node(Node *node)
{
    return node->run == filter ? (ChainNode *)node : NULL;
}

/* ---- Frames for other chains ---- */

/* Whether it begins with one of our stages, which may run on the GPU. */
static bool could_take_gpu_frames(const ChainNode *self)
{
    const FilterSpec *first = self->spec.filters;
    if (!self->spec.count)
        return self->track && (strstr(self->implied, "scale") || is_nvenc(self->track->encoder));
    const char *place = chain_config(self->chain)->settings.place;
    return (stage_find(first->name) || plain_find(first->name)) &&
           (first->pin ? first->pin == DEVICE_GPU : *place != 'c');
}

/* So that a frame is uploaded once for all of them, or not downloaded at all; a ChooseOutput. */
static int choose_for_chains(void *opaque, VideoFormat *format, bool *on_gpu, FlnError *error)
{
    const ChainNode *self = opaque;
    bool is_wanted = false;
    for (const Port *port = self->node.wires->ports; port; port = port->next) {
        const ChainNode *taker = as_chain_node(port->consumer);
        if (!taker)
            return 0;
        is_wanted |=
            could_take_gpu_frames(taker) && (self->may_use_gpu || self->expects_gpu ||
                                             taker->expects_gpu || chain_demands_gpu(taker->chain));
    }
    Gpu *gpu;
    *on_gpu = is_wanted && pix_fmt_is_native(format->pix_fmt) && !self->node.set->is_only_planned &&
              starter_get(self->node.set->starter, &gpu, error) >= 0;
    return 0;
}

/* ---- Opening ---- */

static int imply_rate(ChainNode *self, FlnError *error)
{
    const Track *track = self->track;
    const char *rate = track_flag(track, "r"), *highest = track_flag(track, "fpsmax");
    const int mode = track_rate_mode(track, error);
    AVRational fixed = {0, 1};
    TRY(mode);
    TRY(rate || highest ? parse_rate(rate ? rate : highest, &fixed, error) : 0);
    if (rate)
        av_strlcatf(self->implied, sizeof self->implied, "fps=%d/%d:eof_action=pass,", fixed.num,
                    fixed.den);
    else if (highest)
        av_strlcatf(self->implied, sizeof self->implied,
                    "fps='min(source_fps,%d/%d)':eof_action=pass,", fixed.num, fixed.den);
    else if (mode == RATE_CONSTANT)
        av_strlcat(self->implied, "fps=source_fps,", sizeof self->implied);
    return 0;
}

static void imply_colours(ChainNode *self)
{
    const AVCodecContext *codec = self->track->video->codec;
    if (codec->colorspace != AVCOL_SPC_UNSPECIFIED && codec->colorspace != AVCOL_SPC_RGB)
        av_strlcatf(self->implied, sizeof self->implied, "format=color_spaces=%s,",
                    av_color_space_name(codec->colorspace));
    if (codec->color_range != AVCOL_RANGE_UNSPECIFIED)
        av_strlcatf(self->implied, sizeof self->implied, "format=color_ranges=%s,",
                    av_color_range_name(codec->color_range));
}

static int imply_filters(ChainNode *self, FlnError *error)
{
    const char *size = track_flag(self->track, "s");
    int width, height;
    TRY(self->track->flags->defaults.fits_frame_rate ? 0 : imply_rate(self, error));
    TRY(size ? parse_dimensions("-s", size, &width, &height, error) : 0);
    if (size)
        av_strlcatf(self->implied, sizeof self->implied, "scale=%d:%d,", width, height);
    if (COLOUR_OPTIONS_CONVERT && self->track->flags->defaults.converts_with_swscale)
        imply_colours(self);
    return 0;
}

void chain_node_share_place(const ChainNode *self, const char *place, char own[MAX_STAGES + 1])
{
    const bool is_letters = !place[strspn(place, "cg")] && strlen(place) == (size_t)self->letters;
    if (is_letters && !self->spec.count)
        av_strlcpy(own, "cpu", MAX_STAGES + 1);
    else if (is_letters)
        av_strlcpy(own, place + self->first_letter, (size_t)self->spec.count + 1);
    else
        av_strlcpy(own, place, MAX_STAGES + 1);
}

static int share_switches(ChainNode *self, const ChainShare *share, FlnError *error)
{
    const size_t count = (size_t)share->switch_count + 1;
    if (!(self->switches = av_calloc(count, sizeof *self->switches)) ||
        !(self->switch_places = av_calloc(count, sizeof *self->switch_places)))
        return fail_memory(error);
    for (int i = 0; i < share->switch_count; i++) {
        chain_node_share_place(self, share->switches[i].place, self->switch_places[i]);
        self->switches[i] = (Switch){share->switches[i].frame, self->switch_places[i]};
    }
    return 0;
}

/* Where the rate is not known yet, its `frames` are seconds until the first frame comes. */
static Workload workload_of(const ChainNode *self, const ChainShare *share)
{
    const Wire *in = self->node.ports->wire;
    const Track *track = self->track;
    const Source *source = is_decoders(self) ? &self->input->source : NULL;
    const double rate = self->input ? av_q2d(self->input->source.video.frame_rate) : 1;
    const double end = track && track->after.end < ENDLESS ? (double)track->after.end / AV_TIME_BASE
                                                           : 0,
                 seconds = end > 0 && (end < in->likely_seconds || in->likely_seconds <= 0)
                               ? end
                               : in->likely_seconds;
    Workload workload = {seconds / share->parts * rate,
                         .input_is_pageable =
                             !source || !video_decoder_takes_memory(&source->video),
                         .runs_alone = share->runs_alone};
    const double limit = track && track->video->frame_limit < INT64_MAX
                             ? (double)track->video->frame_limit / (self->input ? 1 : 25)
                             : 0;
    if (limit > 0 && (seconds <= 0 || workload.frames > limit))
        workload.frames = limit;
    codecs_describe(&workload, source ? source->video.codec->codec_id : AV_CODEC_ID_NONE,
                    source && source->video.codec->hw_device_ctx,
                    track ? track->video->codec : NULL, track ? track->flags : NULL);
    return workload;
}

int chain_node_open(ChainNode *self, const ChainShare *share, FlnError *error)
{
    const NodeSet *set = self->node.set;
    Track *track = self->track;
    self->first_letter = share->first_letter;
    self->letters = share->letters;
    TRY(track ? imply_filters(self, error) : 0);
    TRY(share_switches(self, share, error));
    const char *sws_flags = track ? track_flag(track, "sws_flags") : NULL;
    ChainConfig config = {.spec = &self->spec,
                          .settings = set->job->settings,
                          .log = set->log,
                          .starter = set->starter,
                          .dry_run = set->dry_run,
                          .switches = self->switches,
                          .switch_count = share->switch_count,
                          .defaults = set->job->defaults,
                          .sws_flags = sws_flags ? sws_flags : self->sws_flags,
                          .frame_rate = self->node.ports->wire->frame_rate,
                          .workload = workload_of(self, share),
                          .after = self->implied,
                          .choose = track ? video_encoder_choose : choose_for_chains,
                          .opaque = track ? (void *)track->video : self,
                          .to_chain = !track};
    chain_node_share_place(self, set->job->settings.place, config.settings.place);
    if (is_decoders(self)) {
        config.time_base = self->input->source.video.time_base;
        config.before = self->input->source.orientation;
        self->may_use_gpu = self->input->source.video.codec->hw_device_ctx;
    }
    TRY(chain_open(&self->chain, &config, error));
    self->may_use_gpu |= chain_demands_gpu(self->chain);
    if (track) {
        track->video->may_use_gpu = self->may_use_gpu;
        track->video->gpu = set->job->settings.gpu.index;
    }
    return 0;
}

/* The GPU can start while the input is looked at, and later chains can count on it. */
static void expect_gpu(ChainNode *self)
{
    const VideoDecoder *video = &self->input->source.video;
    const AVCodecParameters *in = video->stream->codecpar;
    const AVFrame like = {.width = in->width, .height = in->height, .format = in->format};
    if (!pix_fmt_is_native(like.format) || like.width <= 0 || like.height <= 0)
        return;
    const VideoFormat format = format_of_frame(&like, video->time_base, video->frame_rate);
    self->expects_gpu = chain_expect(self->chain, &format);
}

/* Mixed footage comes out of ivtc at a variable rate, which some outputs cannot say. */
static void even_out_rate(ChainNode *self, const Footage *footage)
{
    if (!tally_varies_in_rate(&footage->tally) ||
        !video_encoder_has_constant_rate(self->track->video) || strstr(self->implied, "fps=") ||
        self->track->flags->defaults.fits_frame_rate)
        return;
    log_notice(&self->node.set->log,
               "the footage is mixed and this output has one frame rate, so slower "
               "scenes repeat frames. A .mkv or .mp4 file would not need to.");
    av_strlcat(self->implied, "fps=source_fps,", sizeof self->implied);
}

int chain_node_inspect(ChainNode *self, bool is_part, FlnError *error)
{
    Input *input = self->input;
    const FootageNeed need = footage_need(&self->spec);
    if (input && (need || !self->track || !is_decoders(self)))
        expect_gpu(self);
    if (input && need > input->looked) {
        const int has_looked = inspect_for_chain(&input->footage, &input->source, need, error);
        TRY(has_looked);
        input->has_footage = has_looked;
        input->looked = need;
    }
    if (input && need && input->has_footage)
        chain_config(self->chain)->footage = &input->footage;
    for (const ChainNode *each = self; each && self->track && !is_part;
         each = as_chain_node(each->node.ports->wire->producer)) {
        if (!spec_follows_cadence(&each->spec) || !each->input || !each->input->has_footage)
            continue;
        even_out_rate(self, &each->input->footage);
        break;
    }
    return 0;
}

json_t *chain_node_text(const ChainNode *self)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (const FilterSpec *filter = self->spec.filters;
         filter < self->spec.filters + self->spec.count; filter++)
        av_bprintf(&text, "%s%s%s%s", text.len ? "," : "", filter->name,
                   *filter->arguments ? "=" : "", filter->arguments);
    json_t *made = av_bprint_is_complete(&text) ? json_text(text.str) : NULL;
    av_bprint_finalize(&text, NULL);
    return made;
}
