#include "jobs/input.h"

#include "ingest/ingest.h"

fdiv_status fdiv_read_pair(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                           fdiv_search_effort effort, fdiv_pair *pair)
{
    FDIV_TRY(fdiv_pair_match(job, samples->p, samples->q, fdiv_ingest_settings_of(options), pair));
    return fdiv_find_units(job, options, effort, pair);
}

void fdiv_put_pair(fdiv_result *record, const fdiv_pair *pair)
{
    fdiv_result *samples = fdiv_put_list(record, "samples");
    fdiv_result *rows = fdiv_put_list(record, "rows");
    fdiv_result *columns = fdiv_put_list(record, "columns");
    fdiv_result *ignored = fdiv_put_record(record, "ignored");
    fdiv_result *missing = fdiv_put_record(record, "missing");
    fdiv_result *block = fdiv_put_list(record, "block");
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_put_text(samples, NULL, "%s", pair->side[side].label);
        fdiv_put_count(rows, NULL, pair->side[side].rows);
        fdiv_put_count(block, NULL, pair->units.side[side].block);
    }
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_put_text(columns, NULL, "%s", pair->columns[j].name);
        if (pair->side[FDIV_P].missing[j] + pair->side[FDIV_Q].missing[j] == 0)
            continue;
        fdiv_result *counts = fdiv_put_list(missing, pair->columns[j].name);
        for (int side = 0; side < FDIV_SIDES; side++)
            fdiv_put_count(counts, NULL, pair->side[side].missing[j]);
    }
    for (size_t i = 0; i < pair->ignored_count; i++)
        fdiv_put_text(ignored, pair->ignored[i].name, "%s", pair->ignored[i].reason);
}
