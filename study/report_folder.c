#include "study/report_folder.h"

#include "base/csv.h"
#include "base/file.h"
#include "study/answer.h"
#include "study/experiment.h"
#include "study/report.h"

/* Writes what the page holds, if anything, and empties it. */
static int flush(Page *page, const char *folder, const char *name, FlnError *error)
{
    char path[PATH_MAX];
    const size_t size = page->text.len;
    if (!av_bprint_is_complete(&page->text))
        return fail_memory(error);
    TRY(path_join(path, folder, name, error));
    TRY(size ? file_write(path, page->text.str, size, error) : 0);
    av_bprint_clear(&page->text);
    return 0;
}

static int write_files(Page *page, const char *folder, FlnError *error)
{
    report_draw(page);
    TRY(flush(page, folder, "report.html", error));
    write_main_chart(page, true);
    TRY(flush(page, folder, "chart.svg", error));
    for (int i = 0; i < EXPERIMENT_COUNT; i++) {
        char name[32];
        SET_TEXT(name, "%s.csv", experiments[i]->name);
        csv_write(&page->text, page_rows(page, experiments[i]->name));
        TRY(flush(page, folder, name, error));
    }
    return 0;
}

int report_write(const json_t *results, const json_t *others, const char *folder, FlnError *error)
{
    Page page = {.results = results, others};
    av_bprint_init(&page.text, 0, AV_BPRINT_SIZE_UNLIMITED);
    const int status = write_files(&page, folder, error);
    av_bprint_finalize(&page.text, NULL);
    return status;
}
