#include "encode/sound_choice.h"

#include "base/text.h"

/* Prefers the least that holds everything, and otherwise the most. */
static bool is_better(int candidate, int best, int wanted)
{
    return !best || (best < wanted ? candidate > best : candidate >= wanted && candidate < best);
}

static enum AVSampleFormat choose_sample_fmt(const enum AVSampleFormat *list,
                                             enum AVSampleFormat offered)
{
    enum AVSampleFormat best = list ? list[0] : offered;
    for (; list && *list != AV_SAMPLE_FMT_NONE && best != offered; list++)
        if (*list == offered ||
            is_better(av_get_bytes_per_sample(*list), av_get_bytes_per_sample(best),
                      av_get_bytes_per_sample(offered)))
            best = *list;
    return best;
}

static int choose_rate(const int *list, int wanted)
{
    int best = list ? 0 : wanted;
    for (; list && *list; list++)
        if (is_better(*list, best, wanted))
            best = *list;
    return best;
}

static AVChannelLayout choose_layout(const AVCodec *encoder, const AVChannelLayout *list,
                                     AVChannelLayout wanted)
{
    /* These list no layouts, and take or signal only the usual one for each number of channels. */
    if (!list && (encoder->id == AV_CODEC_ID_AAC || encoder->id == AV_CODEC_ID_OPUS ||
                  encoder->id == AV_CODEC_ID_VORBIS))
        av_channel_layout_default(&wanted, FFMIN(wanted.nb_channels, 8));
    AVChannelLayout best = list ? list[0] : wanted;
    for (; list && list->nb_channels; list++) {
        if (!av_channel_layout_compare(list, &wanted))
            return wanted;
        if (is_better(list->nb_channels, best.nb_channels, wanted.nb_channels))
            best = *list;
    }
    return best;
}

int sound_choose(const Track *track, const SoundFormat *offered, SoundFormat *chosen,
                 FlnError *error)
{
    const EncoderLimits limits = encoder_limits(track->encoder);
    const char *rate = track_flag(track, "ar"), *channels = track_flag(track, "ac");
    const char *sample_fmt = track_flag(track, "sample_fmt");
    SoundFormat wanted = *offered;
    int count = wanted.layout.nb_channels;
    int64_t hertz = wanted.rate;
    TRY(rate ? parse_amount("-ar", rate, 1000, 768000, &hertz, error) : 0);
    wanted.rate = (int)hertz;
    TRY(channels ? parse_int("-ac", channels, 1, 64, &count, error) : 0);
    if (count != wanted.layout.nb_channels)
        av_channel_layout_default(&wanted.layout, count);
    if (sample_fmt && (wanted.sample_fmt = av_get_sample_fmt(sample_fmt)) == AV_SAMPLE_FMT_NONE)
        return fail_usage(error, "there is no sample format \"%s\".", sample_fmt);

    *chosen = (SoundFormat){choose_sample_fmt(limits.sample_fmts, wanted.sample_fmt),
                            choose_rate(limits.sample_rates, wanted.rate),
                            choose_layout(track->encoder, limits.layouts, wanted.layout)};
    const char *name = track->encoder->name;
    if (rate && chosen->rate != wanted.rate)
        return fail_usage(error, "%s cannot take -ar %s. The nearest that it can is %d.", name,
                          rate, chosen->rate);
    if (channels && chosen->layout.nb_channels != count)
        return fail_usage(error, "%s cannot take -ac %s. The nearest that it can is %d.", name,
                          channels, chosen->layout.nb_channels);
    if (chosen->rate < wanted.rate)
        TRY(log_loss(track->log, error, "track %d goes from %d to %d Hz for %s.", track->in->index,
                     wanted.rate, chosen->rate, name));
    if (chosen->layout.nb_channels < count)
        TRY(log_loss(track->log, error, "track %d is mixed down from %d channels to %d for %s.",
                     track->in->index, count, chosen->layout.nb_channels, name));
    return 0;
}
