/* The program never leaves the C locale, but one that uses the library may. */
#include "tests/support.h"

#include <locale.h>
#include <stdlib.h>

#define CHAIN "eq=contrast=1.5:brightness=0.1,scale=iw*0.5:ih*0.5,gblur=sigma=1.5"

static bool use_decimal_comma(void)
{
    return setlocale(LC_NUMERIC, "de_DE") && strtod("0,5", NULL) == 0.5;
}

static void a_chain_reads_decimal_points(void **state)
{
    (void)state;
    Clip in = clip_generate((ClipRecipe){32, 16, AV_PIX_FMT_YUV420P, 2, .seed = test_seed()});
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    Clip expected = run_chain(CHAIN, "", &in);
    assert_true(use_decimal_comma());
    Clip actual = run_chain(CHAIN, "", &in);
    assert_same_clips(&expected, &actual, "with a decimal comma");
    assert_true(strtod("0,5", NULL) == 0.5); /* the caller has its locale back */
    clip_free(&in);
    clip_free(&expected);
    clip_free(&actual);
}

int main(void)
{
    if (!use_decimal_comma()) {
        print_message("skipped: the locale de_DE is not installed, and could not be compiled\n");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_chain_reads_decimal_points)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
