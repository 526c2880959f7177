#include "study/row.h"

#include <math.h>
#include <stdio.h>

json_t *row_with_rounds(json_t *row, const char *key, const Samples *values, double factor)
{
    for (int i = 0; i < values->count; i++)
        if (!isfinite(values->values[i]))
            return row;
    json_t *rounds = json_array();
    for (int i = 0; i < values->count; i++)
        rounds = json_plus(rounds, json_number(factor * values->values[i]));
    const Estimate estimate = estimate_of(values);
    static const char *const endings[] = {"", "_low", "_high", "_rounds"};
    json_t *members[] = {json_number(factor * estimate.median), json_number(factor * estimate.low),
                         json_number(factor * estimate.high), rounds};
    for (int i = 0; i < COUNT_OF(members); i++) {
        char name[48];
        (void)snprintf(name, sizeof name, "%s%s", key, endings[i]);
        row = json_with(row, name, members[i]);
    }
    return row;
}

json_t *row_with_costs(json_t *row, const Samples *seconds, const Draw draws[MAX_SAMPLES])
{
    Samples gpu = *seconds, cpu = *seconds, processor = *seconds;
    for (int i = 0; i < seconds->count; i++) {
        gpu.values[i] *= draws[i].gpu_watts;
        cpu.values[i] *= draws[i].cpu_watts;
        processor.values[i] *= draws[i].cores;
    }
    row = row_with_rounds(row, "gpu_joules", &gpu, 1);
    row = row_with_rounds(row, "cpu_joules", &cpu, 1);
    return row_with_rounds(row, "processor_ms", &processor, 1e3);
}

json_t *lab_row(const Lab *lab, const LabEntry *entry, const Samples *seconds)
{
    json_t *row =
        json_pack("{s:s,s:s,s:s,s:f,s:o,s:i,s:i,s:s,s:b}", "panel", entry->panel, "label",
                  entry->label, "series", entry->variant.series, "x", entry->x, "chain",
                  json_text(entry->chain), "width", entry->size.width, "height", entry->size.height,
                  "device", device_name(entry->variant.device), "measured", seconds != NULL);
    return seconds ? json_merged(row_with_rounds(row, "ms", seconds, 1e3),
                                 json_pack("{s:i,s:i}", "runs", seconds->count, "comparison",
                                           lab->comparisons))
                   : row;
}

int lab_keep(Lab *lab, json_t *row, FlnError *error)
{
    return json_array_append_new(lab->rows, row) ? fail_memory(error) : 0;
}
