/* A profile that a release stored must load with every one of its figures. */
#include <glob.h>
#include <string.h>

#include "base/json.h"
#include "pipeline/plan/profile.h"
#include "tests/support.h"

/* Returns how many members it compared. Those that are lists or objects are the caller's. */
static int assert_members_kept(json_t *stored, const json_t *loaded)
{
    int count = 0;
    const char *key;
    const json_t *value;
    json_object_foreach(stored, key, value) {
        const json_t *kept = json_object_get(loaded, key);
        if (json_is_array(value) || json_is_object(value) || !strcmp(key, "format"))
            continue;
        if (json_is_number(value) ? json_number_value(kept) != json_number_value(value)
                                  : !json_equal(value, kept))
            fail_msg("\"%s\" is lost or changed", key);
        count++;
    }
    return count;
}

static void assert_loads_whole(const char *path)
{
    static Profile profile;
    FlnError error;
    if (profile_load(&profile, path, NULL, &error) < 0)
        fail_msg("%s", error.message);
    json_t *stored = json_load_file(path, 0, NULL), *loaded = profile_to_json(&profile), *part;
    int count = assert_members_kept(stored, loaded);
    const char *key;
    json_object_foreach(stored, key, part) {
        const json_t *kept = json_object_get(loaded, key);
        count += assert_members_kept(part, kept);
        for (size_t i = 0; i < json_array_size(part); i++)
            count += assert_members_kept(json_array_get(part, i), json_array_get(kept, i));
    }
    assert_true(count > 100);
    json_decref(stored);
    json_decref(loaded);
}

static void released_profiles_load_whole(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(FLN_SOURCE_DIR "/tests/release/*/*profile.json", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_loads_whole(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(released_profiles_load_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
