#include "permutation/pool.h"

#include "base/numeric.h"

fdiv_pool fdiv_pool_of_column(const fdiv_pair *pair, const fdiv_splits *splits, size_t column)
{
    return (fdiv_pool){{pair->side[FDIV_P].values[column], pair->side[FDIV_Q].values[column]},
                       {fdiv_splits_rows(splits, FDIV_P), fdiv_splits_rows(splits, FDIV_Q)}};
}

fdiv_pool fdiv_pool_of_array(const void *array, fdiv_type type, size_t rows)
{
    return (fdiv_pool){.values[FDIV_Q] = {array, (ptrdiff_t)fdiv_size_of(type), type},
                       .rows[FDIV_Q] = fdiv_all_rows(rows)};
}

const double *fdiv_pool_read(const fdiv_pool *pool, size_t first, size_t count, double *buffer)
{
    size_t of_p = pool->rows[FDIV_P].count;
    if (first >= of_p)
        return fdiv_values_read(pool->values[FDIV_Q],
                                fdiv_rows_from(pool->rows[FDIV_Q], first - of_p, count), buffer);
    fdiv_rows in_p = fdiv_rows_from(pool->rows[FDIV_P], first, count);
    if (in_p.count == count)
        return fdiv_values_read(pool->values[FDIV_P], in_p, buffer);
    fdiv_values_copy(pool->values[FDIV_Q],
                     fdiv_rows_from(pool->rows[FDIV_Q], 0, count - in_p.count),
                     fdiv_values_copy(pool->values[FDIV_P], in_p, buffer));
    return buffer;
}

fdiv_status fdiv_pool_sort(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                           size_t quantiles, fdiv_sorted *sorted)
{
    size_t count = fdiv_min(splits->probe_count, fdiv_max(4096, 4 * quantiles));
    size_t starts[] = {0, pool->rows[FDIV_P].count};
    double *values = FDIV_NEW(job, double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        bool in_q = splits->probe[i] >= starts[FDIV_Q]; /* a coin toss, so it only indexes */
        values[i] = fdiv_value(pool->values[in_q],
                               fdiv_row_of(pool->rows[in_q], splits->probe[i] - starts[in_q]));
    }
    *sorted = fdiv_sort_finite(values, count);
    return FDIV_OK;
}

fdiv_status fdiv_pool_locate(fdiv_job *job, const fdiv_pool *pool, const fdiv_bins *bins,
                             uint16_t *bin_of)
{
    for (int side = 0; side < FDIV_SIDES; bin_of += pool->rows[side++].count)
        FDIV_TRY(fdiv_bins_locate_rows(job, bins, pool->values[side], pool->rows[side], bin_of));
    return FDIV_OK;
}

fdiv_status fdiv_pool_bin(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                          size_t quantiles, fdiv_bins *bins, uint16_t *bin_of)
{
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_pool_sort(job, splits, pool, quantiles, &sorted));
    FDIV_TRY(fdiv_bins_at_quantiles(job, sorted, fdiv_test_quantiles(quantiles), bins));
    return fdiv_pool_locate(job, pool, bins, bin_of);
}
