/* A change of placement in mid-stream never changes a byte, a time or a measurement. */
#include "tests/support.h"

#include <stdio.h>
#include <string.h>

#include "pipeline/chain.h"

typedef struct Script {
    const char *chain, *options;
    const char *first;                    /* placement */
    const char *changes[MAX_CLIP_FRAMES]; /* before each frame, or NULL */
} Script;

static void receive_all(FlnChain *chain, Clip *out)
{
    FlnError error;
    for (;; out->count++) {
        assert_true(out->count < MAX_CLIP_FRAMES);
        AVFrame **frame = &out->frames[out->count];
        assert_non_null(*frame = av_frame_alloc());
        const int status = fln_chain_receive(chain, *frame, &error);
        if (status >= 0)
            continue;
        av_frame_free(frame);
        if (status != AVERROR(EAGAIN) && status != AVERROR_EOF)
            fail_msg("%s", error.message);
        return;
    }
}

static FlnChain *open_chain(const Script *script)
{
    AVDictionary *options = NULL;
    assert_int_equal(av_dict_parse_string(&options, script->options, "=", " ", 0), 0);
    assert_int_equal(av_dict_set(&options, "place", script->first, 0), 0);
    ChainConfig config = {script->chain, .extra_classes = test_stage_classes};
    use_test_gpu(&config);
    FlnChain *chain = NULL;
    FlnError error;
    if (chain_configure(&config, options, &error) < 0 || chain_open(&chain, &config, &error) < 0)
        fail_msg("%s", error.message);
    av_dict_free(&options);
    return chain;
}

/* What the stages measured goes to `metrics`. */
static Clip run_script(const Script *script, const Clip *in, json_t **metrics)
{
    FlnChain *chain = open_chain(script);
    FlnError error;
    Clip out = {0};
    size_t switches = 0;
    assert_non_null(*metrics = json_incref(chain_metrics(chain)->rows = json_array()));
    for (int i = 0; i <= in->count; i++) {
        const char *change = i < in->count ? script->changes[i] : NULL;
        AVFrame *frame = i < in->count ? av_frame_clone(in->frames[i]) : NULL;
        if ((change && fln_chain_switch(chain, change, &error) < 0) ||
            fln_chain_send(chain, frame, &error) < 0)
            fail_msg("%s, frame %d: %s", script->chain, i, error.message);
        av_frame_free(&frame);
        receive_all(chain, &out);
        switches += change && i;
    }
    assert_int_equal(json_array_size(chain_switches(chain)), switches);
    fln_chain_close(&chain);
    return out;
}

typedef struct Reference {
    Clip clip;
    json_t *metrics;
} Reference;

static Reference reference_for(const char *chain, const Clip *in)
{
    Reference reference;
    reference.clip = run_script(&(Script){chain, "isa=c threads=1", "cpu"}, in, &reference.metrics);
    assert_true(reference.clip.count > 0);
    return reference;
}

static void reference_free(Reference *reference)
{
    clip_free(&reference->clip);
    json_decref(reference->metrics);
}

static void assert_unchanged(const Script *script, const Clip *in, const Reference *reference)
{
    char what[2048];
    int length = snprintf(what, sizeof what, "%s (%s) from %s", script->chain, script->options,
                          script->first);
    for (int i = 0; i < in->count; i++)
        if (script->changes[i])
            length += snprintf(what + length, sizeof what - (size_t)length, " %d:%s", i,
                               script->changes[i]);
    json_t *metrics;
    Clip out = run_script(script, in, &metrics);
    assert_same_clips(&out, &reference->clip, what);
    for (int i = 0; i < out.count; i++)
        if (out.frames[i]->pts != reference->clip.frames[i]->pts ||
            FRAME_DURATION(out.frames[i]) != FRAME_DURATION(reference->clip.frames[i]))
            fail_msg("%s: frame %d has another time", what, i);
    if (!json_equal(metrics, reference->metrics))
        fail_msg("%s: the measurements differ", what);
    json_decref(metrics);
    clip_free(&out);
}

static Clip make_clip(int width, int height, bool deep, int count)
{
    return clip_generate((ClipRecipe){width, height,
                                      deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P, count,
                                      PATTERN_NATURAL, SCAN_TOP_FIRST, test_seed()});
}

static void switch_at_every_frame(const char *chain, const Clip *in)
{
    Reference reference = reference_for(chain, in);
    for (int at = 0; at < in->count; at++) {
        for (int to_gpu = 0; to_gpu < 2; to_gpu++) {
            Script script = {chain, "threads=2", to_gpu ? "cpu" : "gpu"};
            script.changes[at] = to_gpu ? "gpu" : "cpu";
            assert_unchanged(&script, in, &reference);
        }
    }
    reference_free(&reference);
}

/* Every stage with state or neighbours, or that counts its frames. */
static const struct {
    const char *chain;
    int width, height, frames;
} carriers[] = {
    {"hqdn3d", 130, 70, 4},
    {"bwdif=1", 32, 16, 5},
    {"yadif=1", 32, 16, 5},
    {"stats", 32, 16, 4},
    {"combing", 32, 32, 4},
    {"unsharp,fade=in:1:4", 32, 16, 6},
    {"contract=before=4:after=4", 16, 8, 11},
    {"mcdeinterlace=quality=fast", 16, 16, 5},
    {"mcdenoise=quality=fast", 16, 16, 7},
    {"ivtc", 32, 32, 30},
};

static void a_switch_at_any_frame_changes_nothing(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(carriers); i++) {
        Clip in = make_clip(carriers[i].width, carriers[i].height, i % 2, carriers[i].frames);
        switch_at_every_frame(carriers[i].chain, &in);
        clip_free(&in);
    }
}

/* So that a new stage cannot be forgotten. */
static void every_stage_that_carries_something_is_switched(void **state)
{
    (void)state;
    Clip in = make_clip(64, 64, false, 1);
    const VideoFormat format = frame_format(in.frames[0]);
    int checked = 0;
    for (const StageClass *const *class = stage_classes; *class; class ++) {
        Stage *stage;
        FlnError error;
        if (stage_open(&stage, *class, (*class)->typical ? (*class)->typical[0] : "", &format,
                       ISA_C, &error) < 0)
            fail_msg("%s", error.message);
        bool is_listed = false;
        for (int i = 0; i < COUNT_OF(carriers); i++)
            is_listed |= strstr(carriers[i].chain, (*class)->name) != NULL;
        const bool carries =
            stage->state_size || stage_reads_neighbours(stage) || stage->counts_frames;
        if (carries && !is_listed)
            fail_msg("%s is not among the chains that are switched", (*class)->name);
        checked += carries;
        stage_close(&stage);
    }
    assert_true(checked >= 6);
    clip_free(&in);
}

static void every_layout_of_the_state_crosses(void **state)
{
    (void)state;
    Clip in = make_clip(200, 150, false, 4);
    Reference reference = reference_for("hqdn3d", &in);
    for (Isa isa = ISA_C; isa <= host_isa(); isa++) {
        char options[16];
        (void)snprintf(options, sizeof options, "isa=%s", isa_names[isa]);
        assert_unchanged(&(Script){"hqdn3d", options, "c", {NULL, "g", "c", "c"}}, &in, &reference);
    }
    reference_free(&reference);
    clip_free(&in);
}

/* A ? is a letter to choose. The other steps are libavfilter's, of which some hold frames. */
static void random_switches_change_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *chain, *letters;
        int frames;
    } chains[] = {
        {"bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=16:8", "?????", 60},
        {"yadif=1,fps=30,hqdn3d,fps=20,contract=outputs=1,stats", "??????", 50},
        {"hqdn3d,tmix=3,bwdif=1,setpts=2*PTS,hqdn3d", "?c???", 30},
        {"vflip=enable=1,unsharp,contract=before=2:after=1,crop=16:8:4:2,hqdn3d", "c????", 30},
        {"format=gray,yadif,format=yuv444p,deinterlace,fade=out:3:20", "?????", 30},
        {"unsharp,ivtc,fps=50,hqdn3d", "????", 50},
        {"restore=fast", "?", 28},
        {"mcdeinterlace=mode=0,mcdenoise", "??", 10},
    };
    static const char *const options[] = {"threads=1",        "threads=3",       "without=fuse",
                                          "without=resident", "without=overlap", "without=all"};
    uint32_t random = test_seed();
    for (int i = 0; i < COUNT_OF(chains); i++) {
        Clip in = make_clip(24, 16, i % 2, chains[i].frames);
        Reference reference = reference_for(chains[i].chain, &in);
        const int rounds = chains[i].frames < 30 ? 1 : 2 * COUNT_OF(options);
        for (int round = 0; round < rounds; round++) {
            char letters[MAX_CLIP_FRAMES][8] = {0};
            Script script = {chains[i].chain, options[round % COUNT_OF(options)], letters[0]};
            const unsigned rarity = 2 + random_next(&random) % (unsigned)(in.count / 3);
            for (int at = 0; at < in.count; at++) {
                for (int k = 0; chains[i].letters[k]; k++)
                    letters[at][k] =
                        chains[i].letters[k] == '?' && random_next(&random) % 3 ? 'g' : 'c';
                script.changes[at] = at && random_next(&random) % rarity == 0 ? letters[at] : NULL;
            }
            assert_unchanged(&script, &in, &reference);
        }
        reference_free(&reference);
        clip_free(&in);
    }
}

static void a_switch_outlasts_a_change_of_format(void **state)
{
    (void)state;
    Clip in = make_clip(32, 16, false, 6), wider = make_clip(48, 16, false, 6);
    for (int i = 3; i < in.count; i++)
        FFSWAP(AVFrame *, in.frames[i], wider.frames[i]);
    Reference reference = reference_for("yadif,hqdn3d", &in);
    Script script = {"yadif,hqdn3d", "", "cc", {NULL, "gc", [4] = "cg"}};
    assert_unchanged(&script, &in, &reference);

    FlnChain *chain = open_chain(&script);
    FlnError error;
    Clip out = {0};
    assert_int_equal(fln_chain_switch(chain, "cg", &error), 0);
    assert_int_equal(pump_chain(chain, &in, &out, &error), 0);
    json_t *plan = chain_plan(chain);
    assert_string_equal(json_string_value(json_object_get(plan, "placement")), "cg");
    json_decref(plan);
    fln_chain_close(&chain);
    reference_free(&reference);
    clip_free(&out);
    clip_free(&in);
    clip_free(&wider);
}

static void a_refused_switch_leaves_the_chain_running(void **state)
{
    (void)state;
    Clip in = make_clip(32, 16, false, 3), out = {0};
    FlnChain *chain = open_chain(&(Script){"hqdn3d,negate", "", "cpu"});
    FlnError error;
    AVFrame *first = av_frame_clone(in.frames[0]);
    assert_int_equal(fln_chain_send(chain, first, &error), 0);
    av_frame_free(&first);
    static const char *const wrong[] = {"auto", "g", "gg", "", "gx"};
    for (int i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(fln_chain_switch(chain, wrong[i], &error), FLN_ERROR_USAGE);
    assert_int_equal(pump_chain(chain, &in, &out, &error), 0);
    assert_int_equal(out.count, 4);
    fln_chain_close(&chain);
    clip_free(&out);
    clip_free(&in);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_switch_at_any_frame_changes_nothing),
        cmocka_unit_test(every_stage_that_carries_something_is_switched),
        cmocka_unit_test(every_layout_of_the_state_crosses),
        cmocka_unit_test(random_switches_change_nothing),
        cmocka_unit_test(a_switch_outlasts_a_change_of_format),
        cmocka_unit_test(a_refused_switch_leaves_the_chain_running)};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return have_gpu() ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
