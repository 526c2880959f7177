#include "encode/chapters.h"

int chapters_carry(AVFormatContext *output, const AVFormatContext *input, Cut cut, FlnError *error)
{
    const int64_t origin = input->start_time == AV_NOPTS_VALUE ? 0 : FFMAX(input->start_time, 0);
    for (unsigned i = 0; i < input->nb_chapters; i++) {
        const AVChapter *old = input->chapters[i];
        const int64_t from = to_ticks(origin + cut.start, old->time_base),
                      to = to_ticks(origin + cut.end, old->time_base);
        if ((old->end <= from && old->start < from) || old->start >= to)
            continue;
        AVChapter *chapter = av_mallocz(sizeof *chapter);
        if (!chapter ||
            av_dynarray_add_nofree(&output->chapters, (int *)&output->nb_chapters, chapter) < 0) {
            av_free(chapter);
            return fail_memory(error);
        }
        *chapter = (AVChapter){old->id, old->time_base, FFMAX(old->start, from) - from,
                               av_clip64(old->end, from, to) - from};
        if (av_dict_copy(&chapter->metadata, old->metadata, 0) < 0)
            return fail_memory(error);
    }
    return 0;
}

void chapters_end_at(AVFormatContext *output, int64_t end)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < output->nb_chapters; i++) {
        AVChapter *chapter = output->chapters[i];
        const int64_t last = to_ticks(end, chapter->time_base);
        if (chapter->start < last) {
            chapter->end = FFMIN(chapter->end, last);
            output->chapters[kept++] = chapter;
        } else {
            av_dict_free(&chapter->metadata);
            av_free(chapter);
        }
    }
    output->nb_chapters = kept;
}
