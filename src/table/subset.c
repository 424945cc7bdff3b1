#include "table/subset.h"

#include "base/numeric.h"
#include "base/random.h"

static fdiv_status pick_rows(fdiv_job *job, const fdiv_table *table, int side, size_t divisor,
                             fdiv_rows *rows)
{
    size_t blocks = fdiv_pieces(table->rows, table->block), kept = fdiv_pieces(blocks, divisor);
    uint32_t *turn = FDIV_NEW(job, uint32_t, blocks);
    uint32_t *picks = FDIV_NEW(job, uint32_t, kept * table->block);
    if (!turn || !picks)
        return FDIV_NO_MEMORY;
    for (size_t b = 0; b < blocks; b++)
        turn[b] = (uint32_t)b;
    fdiv_random random = fdiv_random_stream(job->seed, "subset", (uint64_t)side);
    fdiv_random_shuffle(&random, turn, blocks);
    *rows = (fdiv_rows){picks, 0, 0};
    for (size_t row = 0; row < table->rows; row++)
        if (turn[row / table->block] < kept)
            picks[rows->count++] = (uint32_t)row;
    return FDIV_OK;
}

static fdiv_status copy_column(fdiv_job *job, fdiv_values from, fdiv_rows rows, fdiv_pair *subset,
                               int side, size_t j)
{
    fdiv_table *table = &subset->side[side];
    fdiv_column *column = &subset->columns[j];
    size_t size = fdiv_size_of(from.type);
    char *data = fdiv_allocate(job, table->rows, size);
    if (!data ||
        (column->labels && !(column->counts[side] = FDIV_NEW(job, size_t, column->label_count))))
        return FDIV_NO_MEMORY;
    table->values[j] = (fdiv_values){data, (ptrdiff_t)size, from.type};
    for (size_t i = 0; i < table->rows; i++) {
        memcpy(data + i * size, from.data + (ptrdiff_t)fdiv_row_of(rows, i) * from.stride, size);
        double x = fdiv_value(from, fdiv_row_of(rows, i));
        if (isnan(x))
            table->missing[j]++;
        else if (column->labels)
            column->counts[side][(size_t)x]++;
    }
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_pair_take(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows rows[FDIV_SIDES],
                           fdiv_pair *subset)
{
    *subset = *pair;
    if (!(subset->columns = FDIV_NEW(job, fdiv_column, pair->width)))
        return FDIV_NO_MEMORY;
    memcpy(subset->columns, pair->columns, pair->width * sizeof *pair->columns);
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_table *table = &subset->side[side];
        FDIV_TRY(fdiv_table_new(job, table->label, rows[side].count, pair->width, table));
        table->block = pair->side[side].block;
        for (size_t j = 0; j < pair->width; j++)
            FDIV_TRY(copy_column(job, pair->side[side].values[j], rows[side], subset, side, j));
    }
    return FDIV_OK;
}

fdiv_status fdiv_pair_subset(fdiv_job *job, const fdiv_pair *pair, size_t divisor,
                             fdiv_pair *subset)
{
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(pick_rows(job, &pair->side[side], side, divisor, &rows[side]));
    return fdiv_pair_take(job, pair, rows, subset);
}
