/* A table of a profile's members, for saving, loading, and combining calibration passes. */
#include "pipeline/plan/profile.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/median.h"
#include "base/text.h"

/* How passes are combined. A disturbance can only slow arithmetic, so that takes the best pass. */
typedef enum Pick { PICK_MEDIAN, PICK_LEAST, PICK_MOST } Pick;

/* A member of a struct and of its JSON object: text if it has a size, and otherwise a double. */
typedef struct Member {
    const char *key;
    size_t offset, text_size;
    bool may_be_zero, is_optional;
    Pick pick;
} Member;

// clang-format off
#define TEXT(Type, name) {#name, offsetof(Type, name), sizeof(((Type *)0)->name)}
#define POSITIVE(Type, name) {#name, offsetof(Type, name)}
#define MAYBE_ZERO(Type, name) {#name, offsetof(Type, name), 0, true}
#define OPTIONAL(Type, name) {#name, offsetof(Type, name), 0, true, true}
#define LEAST(Type, name) {#name, offsetof(Type, name), 0, true, .pick = PICK_LEAST}
#define MOST(Type, name) {#name, offsetof(Type, name), .pick = PICK_MOST}
#define CEILING(key, name) {key, offsetof(GpuProfile, ceilings.name)}
#define LIST(key, name, Type, members, count, most) \
    {key, members, offsetof(Profile, name), sizeof(Type), offsetof(Profile, count), most}
// clang-format on

static const Member cpu_members[] = {TEXT(CpuProfile, name),
                                     TEXT(CpuProfile, isa),
                                     POSITIVE(CpuProfile, threads),
                                     POSITIVE(CpuProfile, frame_overhead),
                                     POSITIVE(CpuProfile, handover),
                                     MAYBE_ZERO(CpuProfile, cache_bytes),
                                     POSITIVE(CpuProfile, stream_rate),
                                     OPTIONAL(CpuProfile, cached_rate),
                                     OPTIONAL(CpuProfile, cold_rate),
                                     {0}};
static const Member gpu_members[] = {TEXT(GpuProfile, name),
                                     POSITIVE(GpuProfile, startup),
                                     POSITIVE(GpuProfile, group_overhead),
                                     MAYBE_ZERO(GpuProfile, stage_overhead),
                                     MAYBE_ZERO(GpuProfile, copy_overhead),
                                     CEILING("launch_queued", launch_queued),
                                     CEILING("launch_waited", launch_waited),
                                     CEILING("pageable_up_latency", up[0].latency),
                                     CEILING("pageable_up_rate", up[0].rate),
                                     CEILING("pageable_down_latency", down[0].latency),
                                     CEILING("pageable_down_rate", down[0].rate),
                                     CEILING("pinned_up_latency", up[1].latency),
                                     CEILING("pinned_up_rate", up[1].rate),
                                     CEILING("pinned_down_latency", down[1].latency),
                                     CEILING("pinned_down_rate", down[1].rate),
                                     CEILING("both_ways_rate", both_ways_rate),
                                     CEILING("memory_rate", memory_rate),
                                     CEILING("operation_rate", operation_rate),
                                     OPTIONAL(GpuProfile, link_contention),
                                     OPTIONAL(GpuProfile, shares_memory),
                                     {0}};
static const Member scaling_members[] = {
    POSITIVE(Scaling, threads), MOST(Scaling, computing), POSITIVE(Scaling, streaming), {0}};
static const Member stage_members[] = {TEXT(StageCost, name),
                                       POSITIVE(StageCost, depth),
                                       POSITIVE(StageCost, intensity),
                                       LEAST(StageCost, cpu_small),
                                       LEAST(StageCost, cpu_cached),
                                       MAYBE_ZERO(StageCost, gpu_small),
                                       MAYBE_ZERO(StageCost, gpu_large),
                                       MAYBE_ZERO(StageCost, gpu_alone),
                                       {0}};
static const Member lavfi_members[] = {TEXT(LavfiCost, key),
                                       MAYBE_ZERO(LavfiCost, elapsed),
                                       MAYBE_ZERO(LavfiCost, processor),
                                       MAYBE_ZERO(LavfiCost, passes_on),
                                       MAYBE_ZERO(LavfiCost, in_place),
                                       OPTIONAL(LavfiCost, pads),
                                       {0}};

typedef struct MemberList {
    const char *key;
    const Member *members;
    size_t offset, item_size, count_offset;
    int most;
} MemberList;

static const MemberList lists[] = {
    LIST("scaling", scaling, Scaling, scaling_members, scaling_count, MAX_SCALING),
    LIST("stages", stages, StageCost, stage_members, stage_count, MAX_STAGE_COSTS),
    LIST("foreign", lavfi, LavfiCost, lavfi_members, lavfi_count, MAX_LAVFI_COSTS),
};

static int list_length(const Profile *profile, const MemberList *list)
{
    return *(const int *)((const char *)profile + list->count_offset);
}

static size_t item_offset(const MemberList *list, size_t index)
{
    return list->offset + index * list->item_size;
}

static json_t *write_object(const Member *member, const void *from)
{
    json_t *object = json_object();
    for (; member->key; member++) {
        const void *value = (const char *)from + member->offset;
        object =
            json_with(object, member->key,
                      member->text_size ? json_text(value) : json_number(*(const double *)value));
    }
    return object;
}

json_t *profile_to_json(const Profile *profile)
{
    const bool is_modelled = profile->derivation[0];
    json_t *document = json_merged(
        json_document(),
        json_pack("{s:s,s:o,s:b,s:o,s:o,s:o}", "kind", "profile", "name", json_text(profile->name),
                  "modelled", is_modelled, "derivation", json_text(profile->derivation), "cpu",
                  write_object(cpu_members, &profile->cpu), "gpu",
                  profile->gpu.name[0] ? write_object(gpu_members, &profile->gpu) : json_null()));
    for (const MemberList *list = lists; list < lists + COUNT_OF(lists); list++) {
        json_t *items = json_array();
        for (int i = 0; i < list_length(profile, list); i++)
            items = json_plus(items, write_object(list->members, (const char *)profile +
                                                                     item_offset(list, (size_t)i)));
        document = json_with(document, list->key, items);
    }
    return document;
}

/* Text ends up on terminals, which must not take it for commands. */
static void read_text(char *to, const char *from, size_t size)
{
    if (av_strlcpy(to, from, size) >= size)
        for (size_t end = size - 1; end && (from[end] & 0xC0) == 0x80;)
            to[--end] = 0;
    for (; *to; to++)
        if ((unsigned char)*to < ' ')
            *to = ' ';
}

static int read_object(const Member *member, void *to, const json_t *object, const char *where,
                       FlnError *error)
{
    for (; member->key; member++) {
        const json_t *value = json_object_get(object, member->key);
        if (!value && member->is_optional)
            continue;
        void *field = (char *)to + member->offset;
        const double number = json_number_value(value);
        const bool is_in_range =
            number < 1e30 && (number > 1e-30 || (member->may_be_zero && number == 0));
        if (member->text_size ? !json_is_string(value) : !json_is_number(value) || !is_in_range)
            return fail(error, AVERROR_INVALIDDATA, "in \"%s\", \"%s\" %s %s.", where, member->key,
                        value ? "must be" : "is missing; it is",
                        member->text_size ? "text" : "a positive number, without quotes");
        if (member->text_size)
            read_text(field, json_string_value(value), member->text_size);
        else
            *(double *)field = number;
    }
    return 0;
}

int profile_from_json(Profile *profile, const json_t *document, FlnError *error)
{
    memset(profile, 0, sizeof *profile);
    read_text(profile->name, json_text_at(document, "name"), sizeof profile->name);
    read_text(profile->derivation, json_text_at(document, "derivation"),
              sizeof profile->derivation);
    if (json_is_true(json_object_get(document, "modelled")) && !profile->derivation[0])
        av_strlcpy(profile->derivation, "The profile does not say how.",
                   sizeof profile->derivation);
    TRY(read_object(cpu_members, &profile->cpu, json_object_get(document, "cpu"), "cpu", error));
    const json_t *gpu = json_object_get(document, "gpu");
    if (gpu && !json_is_null(gpu))
        TRY(read_object(gpu_members, &profile->gpu, gpu, "gpu", error));
    for (const MemberList *list = lists; list < lists + COUNT_OF(lists); list++) {
        const json_t *items = json_object_get(document, list->key);
        if (json_array_size(items) > (size_t)list->most)
            return fail(error, AVERROR_INVALIDDATA, "\"%s\" can have at most %d entries.",
                        list->key, list->most);
        for (size_t i = 0; i < json_array_size(items); i++)
            TRY(read_object(list->members, (char *)profile + item_offset(list, i),
                            json_array_get(items, i), list->key, error));
        *(int *)((char *)profile + list->count_offset) = (int)json_array_size(items);
    }
    bool rises = profile->scaling_count;
    for (int i = 1; i < profile->scaling_count; i++)
        rises &= profile->scaling[i].threads > profile->scaling[i - 1].threads;
    if (!rises || profile->cpu.threads < 1 || profile->cpu.threads > MAX_THREADS)
        return fail(
            error, AVERROR_INVALIDDATA,
            "\"scaling\" needs entries with rising \"threads\", and \"cpu\" from 1 to %d threads.",
            MAX_THREADS);
    return 0;
}

static void warn_of_keys(json_t *object, const Member *members, const char *path, const char *where,
                         const Log *log)
{
    const char *key;
    const json_t *value;
    json_object_foreach(object, key, value) {
        char shown[48];
        Nearest nearest = {.word = shown};
        read_text(shown, key, sizeof shown);
        const Member *member = members;
        for (; member->key && strcmp(member->key, key) != 0; member++)
            nearest_offer(&nearest, member->key);
        FlnError advice = {""};
        nearest_suggest(&nearest, &advice);
        if (!member->key)
            log_warning(log, "%s: %s has no figure \"%s\", so that changes nothing.%s", path, where,
                        shown, advice.message);
    }
}

static void warn_of_unread(const Profile *profile, json_t *document, const char *path,
                           const Log *log)
{
    static const Member top[] = {{"format"},     {"kind"},    {"name"}, {"modelled"},
                                 {"derivation"}, {"cpu"},     {"gpu"},  {"scaling"},
                                 {"stages"},     {"foreign"}, {0}};
    warn_of_keys(document, top, path, "a profile", log);
    warn_of_keys(json_object_get(document, "cpu"), cpu_members, path, "cpu", log);
    warn_of_keys(json_object_get(document, "gpu"), gpu_members, path, "gpu", log);
    for (const MemberList *list = lists; list < lists + COUNT_OF(lists); list++)
        for (int i = 0; i < list_length(profile, list); i++)
            warn_of_keys(json_array_get(json_object_get(document, list->key), (size_t)i),
                         list->members, path, list->key, log);
    for (int i = 0; i < profile->stage_count; i++)
        if (!stage_find(profile->stages[i].name))
            log_warning(log, "%s: there is no stage \"%s\", so its figures change nothing.", path,
                        profile->stages[i].name);
}

int profile_load(Profile *profile, const char *path, const Log *log, FlnError *error)
{
    json_t *document;
    TRY(json_load_kind(&document, path, "profile", error));
    const int status = profile_from_json(profile, document, error);
    if (status >= 0 && log)
        warn_of_unread(profile, document, path, log);
    json_decref(document);
    if (status < 0)
        error_prefix(error, "%s", path);
    return status;
}

int profile_save(const Profile *profile, const char *path, FlnError *error)
{
    json_t *document = profile_to_json(profile);
    const int status = json_save(document, path, error);
    json_decref(document);
    return status;
}

/* `offset` is the object's, within a Profile. */
static void pick_figures(Profile *agreed, const Profile *passes, int count, const Member *member,
                         size_t offset)
{
    for (; member->key; member++) {
        if (member->text_size)
            continue;
        double values[MAX_PASSES];
        for (int i = 0; i < count; i++)
            values[i] = *(const double *)((const char *)&passes[i] + offset + member->offset);
        const double median = median_sorting(values, count);
        *(double *)((char *)agreed + offset + member->offset) =
            member->pick == PICK_MEDIAN ? median
                                        : values[member->pick == PICK_MOST ? count - 1 : 0];
    }
}

void profile_combine(Profile *agreed, const Profile passes[MAX_PASSES], int count)
{
    *agreed = passes[0];
    pick_figures(agreed, passes, count, cpu_members, offsetof(Profile, cpu));
    pick_figures(agreed, passes, count, gpu_members, offsetof(Profile, gpu));
    for (const MemberList *list = lists; list < lists + COUNT_OF(lists); list++)
        for (int i = 0; i < list_length(agreed, list); i++)
            pick_figures(agreed, passes, count, list->members, item_offset(list, (size_t)i));
}
