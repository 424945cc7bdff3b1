#include "transport/scaling.h"

#include "base/numeric.h"

/* All columns share a block of rows, so that a matrix passes through the cache once. */
static fdiv_status check_block(fdiv_job *job, const fdiv_pair *pair, const fdiv_table *table,
                               size_t first, size_t end)
{
    for (size_t j = 0; j < pair->width; j++)
        for (size_t row = first; row < end; row++) {
            double value = fdiv_value(table->values[j], row);
            if (!isfinite(value))
                return FDIV_FAIL(
                    job->error, FDIV_BAD_INPUT,
                    "%.150s, row %zu, column '%.150s': transport cannot take %s value: "
                    "drop the row, or leave the column out with `ignore`",
                    table->label, row + 1, pair->columns[j].name,
                    isnan(value) ? "a missing" : "an infinite");
        }
    return fdiv_advance(job, 0);
}

static bool varies(const fdiv_table *table, size_t column)
{
    for (size_t row = 1; row < table->rows; row++)
        if (fdiv_value(table->values[column], row) != fdiv_value(table->values[column], 0))
            return true;
    return false;
}

fdiv_status fdiv_fit_one_side(fdiv_job *job, const fdiv_pair *pair, int side, fdiv_feature_map *map)
{
    fdiv_pair alone = *pair;
    alone.side[!side] = pair->side[side];
    return fdiv_feature_map_fit(job, &alone, (fdiv_map_settings){.scaling = FDIV_SCALE_ROBUST},
                                map);
}

fdiv_status fdiv_standardiser_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_standardiser *self)
{
    size_t block = 32 + 4096 / (pair->width + 1);
    for (size_t j = 0; j < pair->width; j++)
        if (pair->columns[j].labels || pair->columns[j].is_dates)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "column '%.200s' holds %s, and transport moves numbers only: "
                             "leave it out with `ignore`",
                             pair->columns[j].name,
                             pair->columns[j].labels ? "categories" : "dates");
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        for (size_t first = 0; first < table->rows; first += block)
            FDIV_TRY(check_block(job, pair, table, first, fdiv_min(first + block, table->rows)));
    *self = (fdiv_standardiser){pair, *pair, FDIV_NEW(job, size_t, pair->width), {0}};
    fdiv_pair *moving = &self->moving;
    moving->width = 0;
    moving->columns = FDIV_NEW(job, fdiv_column, pair->width);
    for (int side = 0; side < FDIV_SIDES; side++)
        moving->side[side].values = FDIV_NEW(job, fdiv_values, pair->width);
    for (size_t j = 0; j < pair->width; j++) {
        self->place[j] = varies(&pair->side[FDIV_Q], j) ? moving->width : SIZE_MAX;
        if (self->place[j] == SIZE_MAX)
            continue;
        for (int side = 0; side < FDIV_SIDES; side++)
            moving->side[side].values[moving->width] = pair->side[side].values[j];
        moving->columns[moving->width++] = pair->columns[j];
    }
    if (moving->width == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "%.300s is a single point, and transport needs rows that differ",
                         pair->side[FDIV_Q].label);
    return fdiv_fit_one_side(job, moving, FDIV_Q, &self->of_target);
}
