#include "pipeline/plan/remembered.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/md5.h>

#include "base/cache.h"
#include "base/file.h"
#include "pipeline/plan/cache.h"
#include "pipeline/route/placement.h"

enum { LIFETIME = 7 * 24 * 3600, MOST_ENTRIES = 256, KEY_TEXT = 17 };

#define FILE_NAME "measured.json"

static void describe_format(AVBPrint *text, const VideoFormat *format)
{
    av_bprintf(text, " %dx%d %s %d/%d", format->width, format->height,
               av_get_pix_fmt_name(format->pix_fmt), format->frame_rate.num,
               format->frame_rate.den);
}

/* The file has only hashes, since chains and file names are the user's own business. Without a
 * `kind`, the key is for the codecs alone. */
static bool make_key(char key[KEY_TEXT], const Route *route, const Workload *workload,
                     const JobKind *kind)
{
    char machine[MACHINE_TEXT];
    AVBPrint text;
    cache_describe_machine(machine, kind ? kind->settings : NULL);
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "%s %08x %d", machine, workload->codecs, route->from_gpu);
    describe_format(&text, &route->in);
    describe_format(&text, &route->out);
    if (kind)
        av_bprintf(&text, " %d %u", kind->settings->threads, kind->settings->without);
    for (int i = 0; kind && i < route->count; i++)
        av_bprintf(&text, " %s@%d=%s", route->steps[i].name, kind->given->devices[i],
                   route->steps[i].arguments);
    uint8_t sum[16];
    av_md5_sum(sum, (const uint8_t *)text.str, strlen(text.str));
    (void)snprintf(key, KEY_TEXT, "%016" PRIx64, AV_RB64(sum));
    const bool is_whole = av_bprint_is_complete(&text);
    av_bprint_finalize(&text, NULL);
    return is_whole;
}

static bool is_fresh(const json_t *entry)
{
    const double age = (double)time(NULL) - json_number_at(entry, "time");
    return age >= 0 && age < LIFETIME;
}

/* The entries, or NULL. */
static json_t *load(const char *path)
{
    json_t *document;
    FlnError ignored;
    if (json_load_kind(&document, path, "measurements", &ignored) < 0)
        return NULL;
    json_t *entries = json_incref(json_object_get(document, "entries"));
    json_decref(document);
    return entries;
}

/* A new reference, or NULL. */
static json_t *recall(const char *key)
{
    char path[PATH_MAX];
    json_t *entries = cache_path(path, FILE_NAME) ? load(path) : NULL,
           *entry = json_object_get(entries, key);
    entry = is_fresh(entry) ? json_incref(entry) : NULL;
    json_decref(entries);
    return entry;
}

/* Takes the entry. Of two jobs that end at once, one's entry may be lost. */
static void remember(const char *key, json_t *entry)
{
    char path[PATH_MAX];
    json_t *kept = json_object(), *old = cache_path(path, FILE_NAME) ? load(path) : NULL, *value;
    const char *other;
    size_t later = json_object_size(old);
    json_object_foreach(old, other, value)
        if (later-- < MOST_ENTRIES && is_fresh(value) && strcmp(other, key) != 0)
            kept = json_with(kept, other, json_incref(value));
    kept = json_with(kept, key, json_with(entry, "time", json_integer(time(NULL))));
    json_t *document = json_merged(json_document(),
                                   json_pack("{s:s,s:o}", "kind", "measurements", "entries", kept));
    FlnError ignored;
    if (document && *path && cache_create())
        json_save(document, path, &ignored);
    json_decref(document);
    json_decref(old);
}

bool recall_winner(const JobKind *kind, Winner *winner)
{
    char key[KEY_TEXT];
    json_t *entry = make_key(key, kind->route, kind->workload, kind) ? recall(key) : NULL;
    const char *devices = json_text_at(entry, "devices");
    *winner = (Winner){*kind->given, json_number_at(entry, "speed")};
    const bool is_found = winner->speed > 0 && strlen(devices) == (size_t)kind->route->count;
    for (int i = 0; is_found && i < kind->route->count; i++)
        if (!kind->given->devices[i])
            placement_move(kind->route, &winner->placement, i,
                           devices[i] == 'g' ? DEVICE_GPU : DEVICE_CPU);
    json_decref(entry);
    return is_found;
}

void remember_winner(const JobKind *kind, const Winner *winner)
{
    char key[KEY_TEXT], devices[MAX_STEPS + 1] = "";
    for (int i = 0; i < kind->route->count; i++)
        devices[i] = device_name(winner->placement.devices[i])[0];
    if (make_key(key, kind->route, kind->workload, kind))
        remember(key,
                 json_pack("{s:s,s:o}", "devices", devices, "speed", json_number(winner->speed)));
}

void recall_codecs(Workload *workload, const Route *route)
{
    char key[KEY_TEXT];
    json_t *entry = workload->codecs && make_key(key, route, workload, NULL) ? recall(key) : NULL;
    const double seconds = json_number_at(entry, "seconds"), guess = codec_seconds(workload, route);
    json_decref(entry);
    if (seconds <= 0 || seconds > 1e6 || guess <= 0)
        return;
    workload->decode_cost *= seconds / guess;
    workload->encode_cost *= seconds / guess;
    workload->codecs_are_measured = true;
}

void remember_codecs(const Workload *workload, const Route *route, double seconds)
{
    char key[KEY_TEXT];
    if (workload->codecs && seconds > 0 && make_key(key, route, workload, NULL))
        remember(key, json_pack("{s:o}", "seconds", json_number(seconds)));
}
