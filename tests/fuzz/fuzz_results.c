/* A study's saved results, from their text to the report and its tables. */

#include "base/csv.h"
#include "study/report.h"
#include "study/results.h"
#include "tests/fuzz/fuzz.h"

static void draw(const json_t *results)
{
    Page page = {.results = results};
    av_bprint_init(&page.text, 0, AV_BPRINT_SIZE_UNLIMITED);
    report_draw(&page);
    /* The report has no such element of its own, and the seed has one in its text. */
    if (strstr(page.text.str, "<img"))
        abort();
    csv_write(&page.text, page_rows(&page, "finding"));
    av_bprint_finalize(&page.text, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FlnError error = {""};
    json_t *results;
    if (accepted(json_parse_kind(&results, (const char *)data, size, "study", &error), &error) &&
        accepted(results_check(results, &error), &error))
        draw(results);
    json_decref(results);
    return 0;
}
