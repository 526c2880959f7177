#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

#include "base/file.h"
#include "cli/batch_list.h"
#include "cli/commands.h"
#include "pipeline/transcode/inspection.h"

/* Less than this is not worth the time that denoising takes. */
static const double LEAST_NOISE = 1;

static bool has_film(const ScanTally *tally)
{
    return tally_has(tally, SCAN_PULLDOWN) || tally_has(tally, SCAN_SHIFTED);
}

/* Soft telecine's frames are whole, but beside hard telecine they are the same film. */
static const char *scan_of(const ScanTally *tally)
{
    const bool has_whole =
        has_film(tally) ? tally_has_native_whole(tally) : tally_has(tally, SCAN_WHOLE);
    if (has_whole + tally_has(tally, SCAN_VIDEO) + has_film(tally) != 1)
        return "mixed";
    return has_whole ? "progressive" : has_film(tally) ? "telecined" : "interlaced";
}

static const char *field_order_of(const ScanTally *tally)
{
    int64_t orders[2] = {0, 0};
    for (ScanKind kind = SCAN_VIDEO; kind < SCAN_KINDS; kind++)
        for (int order = 0; order < 2 && tally_has(tally, kind); order++)
            orders[order] += tally->frames[kind][order];
    return !orders[0] && !orders[1] ? NULL : orders[0] >= orders[1] ? "tff" : "bff";
}

static const char *cadence_of(const ScanTally *tally)
{
    return tally_has(tally, SCAN_PULLDOWN)  ? "3:2"
           : tally_has(tally, SCAN_SHIFTED) ? "2:2 shifted"
           : tally->soft                    ? "3:2 soft"
                                            : NULL;
}

static const char *hdr_of(const VideoFormat *format)
{
    return format->transfer == AVCOL_TRC_SMPTE2084      ? "pq"
           : format->transfer == AVCOL_TRC_ARIB_STD_B67 ? "hlg"
                                                        : NULL;
}

static json_t *describe_shares(const ScanTally *tally)
{
    const double total = (double)tally_total(tally);
    return json_pack(
        "{s:f,s:f,s:f}", "progressive", (double)tally_of_kind(tally, SCAN_WHOLE) / total,
        "interlaced", (double)tally_of_kind(tally, SCAN_VIDEO) / total, "telecined",
        (double)(tally_of_kind(tally, SCAN_PULLDOWN) + tally_of_kind(tally, SCAN_SHIFTED)) / total);
}

/* The crop comes first, since the rest then has less to do. */
static void suggest_chain(const Inspection *inspection, const char *crop, char *chain, size_t size)
{
    const Footage *footage = &inspection->footage;
    *chain = 0;
    if (footage->picture.width != footage->width || footage->picture.height != footage->height)
        av_strlcatf(chain, size, "crop=%s,", crop);
    const bool is_whole = !strcmp(scan_of(&footage->tally), "progressive");
    if (!is_whole || inspection->noise >= LEAST_NOISE)
        av_strlcat(chain, "restore,", size);
    else if (inspection->format.interlaced) /* A wrong flag would have players deinterlace it. */
        av_strlcat(chain, "setfield=prog,", size);
    if (hdr_of(&inspection->format) && !inspection->format.is_dolby_vision_5)
        av_strlcat(chain, "sdr,", size);
    if (*chain)
        chain[strlen(chain) - 1] = 0;
    else
        av_strlcpy(chain, "null", size);
}

static json_t *suggest_command(const char *path, const char *chain)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "framelane -i ");
    if (path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-")])
        av_bprint_escape(&text, path, NULL, AV_ESCAPE_MODE_QUOTE, 0);
    else
        av_bprintf(&text, "%s", path);
    av_bprintf(&text, " -vf %s restored.mkv", chain);
    json_t *command = av_bprint_is_complete(&text) ? json_text(text.str) : NULL;
    av_bprint_finalize(&text, NULL);
    return command;
}

static json_t *describe(const Inspection *inspection, const char *path)
{
    const Footage *footage = &inspection->footage;
    const ScanTally *tally = &footage->tally;
    const VideoFormat *format = &inspection->format;
    char crop[64], chain[128];
    (void)snprintf(crop, sizeof crop, "%d:%d:%d:%d", footage->picture.width,
                   footage->picture.height, footage->picture.x, footage->picture.y);
    suggest_chain(inspection, crop, chain, sizeof chain);
    json_t *findings = json_pack(
        "{s:s,s:o,s:s,s:s?,s:s?,s:o,s:b,s:b,s:f,s:s,s:s?,s:s,s:o}", "kind", "inspection", "input",
        json_text(path), "scan", scan_of(tally), "field_order", field_order_of(tally), "cadence",
        cadence_of(tally), "shares", describe_shares(tally), "has_motion",
        tally_usual(tally).kind != SCAN_UNKNOWN, "flagged_interlaced", format->interlaced, "noise",
        round(100 * inspection->noise) / 100, "crop", crop, "hdr", hdr_of(format), "chain", chain,
        "command", suggest_command(path, chain));
    json_t *facts = json_pack(
        "{s:i,s:i,s:s,s:o,s:o,s:I}", "width", footage->width, "height", footage->height, "pix_fmt",
        av_get_pix_fmt_name(format->pix_fmt), "frame_rate", json_number(av_q2d(format->frame_rate)),
        "duration",
        json_number(inspection->duration ? (double)inspection->duration / AV_TIME_BASE : NAN),
        "frames_inspected", (json_int_t)tally_total(tally));
    return json_merged(json_merged(json_document(), findings), facts);
}

static void print_scan(const json_t *found)
{
    const char *scan = json_text_at(found, "scan"), *order = json_text_at(found, "field_order"),
               *cadence = json_text_at(found, "cadence"), *name;
    printf("  Scan:     %s", scan);
    const json_t *share;
    const char *separator = " (";
    json_object_foreach(strcmp(scan, "mixed") ? NULL : json_object_get(found, "shares"), name,
                        share) {
        if (json_number_value(share) > 0) {
            printf("%s%.0f%% %s", separator, 100 * json_number_value(share), name);
            separator = ", ";
        }
    }
    printf("%s", *separator == ',' ? ")" : "");
    if (*cadence)
        printf(", %s pulldown", cadence);
    if (*order)
        printf(", %s field first", *order == 't' ? "top" : "bottom");
    const bool is_flagged = json_is_true(json_object_get(found, "flagged_interlaced"));
    if (!json_is_true(json_object_get(found, "has_motion")))
        printf(", by its flags, since too little moves to tell");
    else if (is_flagged != (*order != 0))
        printf(", though it is flagged as %s", is_flagged ? "interlaced" : "progressive");
    printf("\n");
}

static void print_words(const json_t *found)
{
    const double noise = json_number_at(found, "noise");
    const char *hdr = json_text_at(found, "hdr"), *chain = json_text_at(found, "chain");
    printf("%s: %.0fx%.0f %s, %.4g frames a second\n", json_text_at(found, "input"),
           json_number_at(found, "width"), json_number_at(found, "height"),
           json_text_at(found, "pix_fmt"), json_number_at(found, "frame_rate"));
    print_scan(found);
    printf("  Noise:    %.1f in 8-bit steps (%s)\n", noise,
           noise < LEAST_NOISE ? "clean"
           : noise < 3         ? "light"
           : noise < 7         ? "medium"
                               : "heavy");
    if (av_strstart(chain, "crop", NULL))
        printf("  Borders:  black, around crop=%s\n", json_text_at(found, "crop"));
    else
        printf("  Borders:  none\n");
    printf("  HDR:      %s\n", !*hdr ? "no" : *hdr == 'p' ? "yes, PQ" : "yes, HLG");
    if (strstr(chain, "sdr"))
        printf("            sdr converts it for ordinary screens; leave that out to keep HDR\n");
    printf("  Command:  %s\n",
           strcmp(chain, "null") ? json_text_at(found, "command") : "none is needed");
}

static int inspect_file(json_t **found, Job *job, const char *path, FlnError *error)
{
    Source source;
    Inspection inspection;
    int status = source_open(&source, path, &job->input_flags, &console_log, NULL, error);
    if (status >= 0)
        status = source_decode(&source, source_first_video(&source), NULL, error);
    if (status >= 0)
        status = source_check_flags(&source, error);
    if (status >= 0)
        status = inspect_source(&inspection, &source, error);
    source_close(&source);
    TRY(status);
    return (*found = describe(&inspection, path)) ? 0 : fail_memory(error);
}

/* A file that cannot be read does not stop the others. Returns how many there were. */
static int inspect_entries(json_t **files, const EntryList *list, Job *job, FlnError *error)
{
    int failures = 0;
    for (const Entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        json_t *found;
        const bool has_failed = inspect_file(&found, job, entry->input, error) < 0;
        if (has_failed) {
            console_say("framelane: %s: %s", entry->input, error->message);
            found = json_pack("{s:o,s:o}", "input", json_text(entry->input), "error",
                              json_text(error->message));
        } else if (!job_own(job, "json")) {
            print_words(found);
            (void)fflush(stdout);
        }
        failures += has_failed;
        if (!(*files = json_plus(*files, found)))
            return fail_memory(error);
    }
    return failures;
}

static int inspect_folder(Job *job, const char *folder, FlnError *error)
{
    EntryList list;
    json_t *files = json_array();
    int status = list_inputs(&list, folder, error);
    if (status >= 0 && !list.count)
        status = fail(error, AVERROR(ENOENT), "there is no video file in %s.", folder);
    if (status >= 0)
        status = inspect_entries(&files, &list, job, error);
    const int failures = status + list.unreadable;
    free_entries(&list);
    if (status >= 0 && job_own(job, "json"))
        status = print_json(json_merged(json_document(), json_pack("{s:s,s:O}", "kind",
                                                                   "inspections", "files", files)),
                            error);
    json_decref(files);
    TRY(status);
    return failures ? fail(error, AVERROR_INVALIDDATA, "%d of the files could not be inspected.",
                           failures)
                    : 0;
}

static int run(Job *job, FlnError *error)
{
    const char *path = job->input ? job->input : job_name(job, 0);
    if (!path || job->name_count > !job->input)
        return fail_usage(error, "inspect takes one file or folder, as in -i IN.");
    for (const Flag *flag = job->output_flags.items;
         flag < job->output_flags.items + job->output_flags.count; flag++)
        if (!av_match_name(flag->name, "v,hide_banner,nostdin"))
            return fail_usage(error,
                              "-%s is not an option of inspect. Those of the input go before -i.",
                              flag_is_chain(flag) ? "vf" : flag->name);
    struct stat info;
    if (!stat(path, &info) && S_ISDIR(info.st_mode))
        return inspect_folder(job, path, error);
    json_t *found;
    TRY(inspect_file(&found, job, path, error));
    if (job_own(job, "json"))
        return print_json(found, error);
    print_words(found);
    json_decref(found);
    return 0;
}

const Command inspect_command = {
    "inspect", "json",
    "Usage: framelane inspect -i FILE|FOLDER [--json]\n"
    "\n"
    "Says what the footage is, from its pixels: progressive, interlaced, telecined or mixed, its\n"
    "field order and cadence, its noise, black borders and HDR, and the command that suits it.\n"
    "It looks at samples from all over a file, and at the start of a pipe.\n"
    "\n"
    "Example: framelane inspect -i tapes/\n",
    run, "i"};
