#include "table/pair.h"

#include "table/sample.h"

#include <math.h>

static fdiv_status take_side(fdiv_job *job, const fdiv_sample *sample, const char *letter,
                             fdiv_table *table)
{
    *table = (fdiv_table){sample->label ? sample->label : letter, sample->rows, 1,
                          FDIV_NEW(job, fdiv_values, sample->width),
                          FDIV_NEW(job, size_t, sample->width)};
    if (!table->values || !table->missing)
        return FDIV_NO_MEMORY;
    if (sample->rows == 0 || sample->width == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no %s", table->label,
                         sample->rows ? "columns" : "rows");
    for (size_t j = 0; j < sample->width; j++) {
        table->values[j] = sample->columns[j].values;
        for (size_t i = 0; i < sample->rows; i++)
            table->missing[j] += isnan(fdiv_value(table->values[j], i)) != 0;
    }
    return FDIV_OK;
}

fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            const fdiv_options *options, fdiv_pair *pair)
{
    (void)options;
    if (!p || !q)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "two samples are needed, not NULL");
    *pair = (fdiv_pair){.width = p->width, .columns = FDIV_NEW(job, fdiv_column, p->width)};
    if (!pair->columns)
        return FDIV_NO_MEMORY;
    FDIV_TRY(take_side(job, p, "P", &pair->side[FDIV_P]));
    FDIV_TRY(take_side(job, q, "Q", &pair->side[FDIV_Q]));
    if (p->width != q->width)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the widths differ: %s has %zu columns, %s %zu", pair->side[FDIV_P].label,
                         p->width, pair->side[FDIV_Q].label, q->width);
    for (size_t j = 0; j < pair->width; j++) {
        const char *name = p->columns[j].name;
        pair->columns[j].name = name ? name : fdiv_arena_format(&job->arena, "%zu", j);
        if (!pair->columns[j].name)
            return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while naming columns");
    }
    return FDIV_OK;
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
        fdiv_put_count(block, NULL, pair->side[side].block);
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
