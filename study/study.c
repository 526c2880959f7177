#include "study/study.h"

#include <stdlib.h>
#include <unistd.h>

#include <libavutil/avstring.h>

#include "base/file.h"
#include "pipeline/bench/machine.h"
#include "pipeline/transcode/excerpt.h"
#include "study/ceilings.h"
#include "study/cores.h"
#include "study/modelled.h"
#include "study/report_folder.h"
#include "study/results.h"

typedef struct Study {
    const StudyRequest *request;
    Lab lab;
    json_t *results;
    char scratch[PATH_MAX];
    const char *running;
    int number, count;
} Study;

static int between(void *opaque, double done, FlnError *error)
{
    const Study *study = opaque;
    return study->request->progress(study->running, study->number, study->count, done, error);
}

static json_t *describe_run(const Study *study, const char *no_gpu_because)
{
    const Job *job = study->request->job;
    const Lab *lab = &study->lab;
    char command[1024] = "framelane study", date[16] = "";
    for (int i = 0; i < job->argument_count; i++)
        av_strlcatf(command, sizeof command, " %s", job->arguments[i]);
    const time_t now = time(NULL);
    (void)strftime(date, sizeof date, "%Y-%m-%d", gmtime_r(&now, &(struct tm){0}));
    json_t *machine = machine_describe(lab->settings.gpu.api);
    json_t *gpu =
        lab->gpu ? json_array_get(json_object_get(machine, "gpus"), (size_t)lab->settings.gpu.index)
                 : NULL;
    return json_merged(
        json_document(),
        json_pack("{s:s,s:s,s:s,s:s,s:o,s:b,s:b,s:s,s:i,s:s,s:O?,s:s*,s:o,s:[],s:[]}", "kind",
                  "study", "version", fln_version(), "ffmpeg", av_version_info(), "date", date,
                  "command", json_text(command), "quick", lab->is_quick, "complete", false,
                  "footage", job->input ? "the user's" : "generated", "cores", lab->cores, "isa",
                  isa_names[lab->settings.isa], "gpu", gpu, "no_gpu_because", no_gpu_because,
                  "machine", machine, "experiments", "earlier"));
}

static int prepare(Study *study, FlnError *error)
{
    const StudyRequest *request = study->request;
    Job *job = request->job;
    Lab *lab = &study->lab;
    FlnError no_gpu;
    TRY(lab->cores = confine_to_cores(request->cores, error));
    if (lab->cores < request->cores)
        log_notice(request->log, "this machine has %d cores, so those stand for \"the quad-core\".",
                   lab->cores);
    TRY(job->input ? excerpt_decode(&lab->own_frame_loop, job->input, &job->input_flags,
                                    request->log, error)
                   : 0);
    if (starter_get(&lab->starter, &lab->gpu, &no_gpu) < 0)
        log_notice(request->log, "only the CPU halves run: %s", no_gpu.message);
    meters_open(&lab->meters, lab->gpu ? gpu_info(lab->gpu) : NULL);
    if (!(study->results = describe_run(study, lab->gpu ? NULL : no_gpu.message)))
        return fail_memory(error);
    TRY(request->earlier ? results_inherit(study->results, request->earlier, error) : 0);
    TRY(folder_create(request->folder, error));
    TRY(path_join(study->scratch, request->folder, "scratch-XXXXXX", error));
    if (!(lab->scratch = mkdtemp(study->scratch)))
        return fail_file(error, "write in", request->folder);

    json_t *ceilings = NULL, *modelled = NULL;
    int status =
        (lab->rows = json_array()) ? measure_ceilings(lab, &ceilings, error) : fail_memory(error);
    if (status >= 0)
        status = predict_2009(&modelled, error);
    study->results =
        json_with(json_with(study->results, "ceilings", ceilings), "modelled", modelled);
    return status >= 0 && !study->results ? fail_memory(error) : status;
}

static int run_experiment(Study *study, const Experiment *experiment, FlnError *error)
{
    const char *folder = study->request->folder;
    Lab *lab = &study->lab;
    char path[PATH_MAX];
    study->running = experiment->name;
    study->number++;
    json_decref(lab->rows);
    const int64_t start = now_ns();
    TRY((lab->rows = json_array()) ? experiment->run(lab, error) : fail_memory(error));
    TRY(results_add(study->results,
                    json_pack("{s:s,s:f,s:O}", "name", experiment->name, "seconds",
                              seconds_since(start), "rows", lab->rows),
                    error));
    if (json_object_set_new(study->results, "complete",
                            json_boolean(study->number == study->count)))
        return fail_memory(error);
    TRY(path_join(path, folder, "results.json", error));
    TRY(json_save(study->results, path, error));
    return report_write(study->results, NULL, folder, error);
}

int study_run(const StudyRequest *request, json_t **results, FlnError *error)
{
    Study *study = av_mallocz(sizeof *study);
    if (!study)
        return fail_memory(error);
    const Settings *settings = &request->job->settings;
    *study = (Study){request, .running = "ceilings"};
    study->lab = (Lab){request->is_quick,
                       .chain = request->chain ? request->chain : REFERENCE_CHAIN,
                       *settings,
                       request->log,
                       .between = between,
                       .opaque = study,
                       .starter = starter_for(settings->gpu)};
    study->lab.starter.is_shared = true;
    for (int i = 0; i < EXPERIMENT_COUNT; i++)
        study->count += request->is_wanted[i];
    int status = prepare(study, error);
    for (int i = 0; status >= 0 && i < EXPERIMENT_COUNT; i++)
        status = request->is_wanted[i] ? run_experiment(study, experiments[i], error) : 0;
    *results = study->results;
    if (study->lab.scratch)
        folder_remove(study->lab.scratch);
    json_decref(study->lab.rows);
    frame_loop_free(&study->lab.own_frame_loop);
    meters_close(&study->lab.meters);
    starter_close(&study->lab.starter);
    av_free(study);
    return status;
}
