/* Placement and the GPU's optimisations never change a byte. */
#include "tests/support.h"

#include <stdio.h>

#include "pipeline/chain.h"

#define REFERENCE "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=48:30"

static Clip make_clip(enum AVPixelFormat pix_fmt, int count)
{
    return clip_generate(
        (ClipRecipe){70, 44, pix_fmt, count, PATTERN_NATURAL, SCAN_TOP_FIRST, test_seed()});
}

static void assert_same_with(const char *chain, const char *options, const Clip *in,
                             const Clip *expected)
{
    Clip actual = run_chain(chain, options, in);
    assert_same_clips(&actual, expected, options);
    for (int i = 0; i < actual.count; i++)
        assert_int_equal(actual.frames[i]->pts, expected->frames[i]->pts);
    clip_free(&actual);
}

static void all_placements_agree(void **state)
{
    (void)state;
    for (int deep = 0; deep < 2; deep++) {
        Clip in = make_clip(deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P, 4);
        Clip expected = run_chain(REFERENCE, "isa=c threads=1 without=fuse", &in);
        for (int bits = 0; bits < 32; bits++) {
            char options[] = "place=ccccc";
            for (int i = 0; i < 5; i++)
                options[6 + i] = bits >> i & 1 ? 'g' : 'c';
            assert_same_with(REFERENCE, options, &in, &expected);
        }
        clip_free(&in);
        clip_free(&expected);
    }
}

/* Long enough for batches to be reused, and replayed as graphs. */
static void long_streams_agree_without_each_optimisation(void **state)
{
    (void)state;
    static const char *const options[] = {"place=gpu",
                                          "place=gcgcg",
                                          "place=gpu without=fuse",
                                          "place=gpu without=resident",
                                          "place=gpu without=pinned",
                                          "place=gpu without=overlap",
                                          "place=gpu without=graph",
                                          "place=gpu without=all"};
    Clip in = clip_generate((ClipRecipe){20, 12, AV_PIX_FMT_YUV420P, 125, PATTERN_RANDOM,
                                         SCAN_BOTTOM_FIRST, test_seed()});
    const char *chain = "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=16:8";
    Clip expected = run_chain(chain, "", &in);
    for (int i = 0; i < COUNT_OF(options); i++)
        assert_same_with(chain, options[i], &in, &expected);
    clip_free(&in);
    clip_free(&expected);
}

static void awkward_neighbours_agree(void **state)
{
    (void)state;
    static const char *const chains[] = {"bwdif=1,yadif=1,stats",
                                         "unsharp,stats,crop=40:20:3:2,hue=h=30",
                                         "negate,cas,vflip,unsharp,hflip",
                                         "eq,scale=70:44",
                                         "unsharp,eq=gamma=2,eq=contrast=-1,pad=80:50:4:2",
                                         "unsharp,deinterlace=double"};
    Clip in = make_clip(AV_PIX_FMT_YUV422P, 19);
    for (int i = 0; i < COUNT_OF(chains); i++) {
        Clip expected = run_chain(chains[i], "", &in);
        assert_same_with(chains[i], "place=gpu", &in, &expected);
        clip_free(&expected);
    }
    clip_free(&in);
}

typedef struct Counts {
    int64_t launches, uploads, downloads, copies;
} Counts;

static Counts count_with(const char *text, unsigned without, const Clip *in)
{
    ChainConfig config = {
        text, {"auto", {0}, 2, host_isa(), without}, .time_base = {1, 25}, .frame_rate = {25, 1}};
    FlnChain *chain;
    FlnError error;
    Clip out = {0};
    assert_true(chain_open(&chain, &config, &error) >= 0 &&
                pump_chain(chain, in, &out, &error) >= 0);
    const Account *accounts = chain_timings(chain)->activities;
    const Counts counts = {accounts[ACTIVITY_LAUNCHES].count, accounts[ACTIVITY_UPLOAD].count,
                           accounts[ACTIVITY_DOWNLOAD].count, accounts[ACTIVITY_HOST_COPIES].count};
    fln_chain_close(&chain);
    clip_free(&out);
    return counts;
}

static void each_switch_changes_what_the_driver_is_asked(void **state)
{
    (void)state;
    const char *chain = "cas@gpu,unsharp@gpu,eq@gpu=contrast=1.2";
    Clip in = clip_generate(
        (ClipRecipe){16, 8, AV_PIX_FMT_GRAY8, 96, PATTERN_RANDOM, SCAN_PROGRESSIVE, 1});
    const Counts tuned = count_with(chain, 0, &in), no_graph = count_with(chain, OPT_GRAPH, &in);
    assert_true(tuned.uploads == 96 && tuned.downloads == 96 && tuned.copies == 96);
    assert_true(no_graph.launches > tuned.launches);
    assert_true(count_with(chain, OPT_GRAPH | OPT_FUSE, &in).launches > no_graph.launches);
    assert_int_equal(count_with(chain, OPT_GRAPH | OPT_OVERLAP, &in).launches, 2 * 96);
    assert_int_equal(count_with(chain, OPT_RESIDENT, &in).uploads, 3 * 96);
    assert_int_equal(count_with(chain, OPT_PINNED, &in).copies, 0);
    const Counts naive = count_with(chain, OPT_ALL, &in),
                 mixed = count_with("cas@gpu,unsharp@cpu,cas@gpu,cas@gpu", 0, &in);
    assert_true(naive.launches == 3 * 96 && naive.uploads == 3 * 96 && naive.downloads == 3 * 96);
    assert_true(mixed.uploads == 2 * 96 && mixed.downloads == 2 * 96);
    /* What a crop passes on is in pinned memory already. */
    assert_int_equal(count_with("cas@cpu,crop@cpu=8:4,cas@gpu", 0, &in).copies,
                     count_with("cas@cpu,crop@cpu=8:4,cas@cpu", 0, &in).copies);
    clip_free(&in);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_placements_agree),
        cmocka_unit_test(long_streams_agree_without_each_optimisation),
        cmocka_unit_test(awkward_neighbours_agree),
        cmocka_unit_test(each_switch_changes_what_the_driver_is_asked)};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return have_gpu() ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
