#include "data/sorted.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/subsample.h"

fdiv_sorted fdiv_sort_finite(double *values, size_t count)
{
    size_t finite = 0;
    for (size_t i = 0; i < count; i++)
        finite += isfinite(values[finite] = values[i]) != 0;
    fdiv_sort(values, finite, values + count);
    return (fdiv_sorted){values, finite};
}

fdiv_sorted fdiv_sort_present(double *values, size_t count)
{
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += !isnan(values[present] = values[i]);
    fdiv_sort(values, present, values + count);
    values[present] = NAN;
    return (fdiv_sorted){values, present};
}

fdiv_status fdiv_sort_rows(fdiv_job *job, const fdiv_pair *pair, size_t column,
                           const fdiv_rows rows[FDIV_SIDES], fdiv_sorted *sorted)
{
    size_t count = rows[FDIV_P].count + rows[FDIV_Q].count;
    double *values = FDIV_NEW(job, double, 2 * count + 1), *end = values;
    for (int side = 0; side < FDIV_SIDES; side++)
        end = fdiv_values_copy(pair->side[side].values[column], rows[side], end);
    *sorted = fdiv_sort_finite(values, count);
    return FDIV_OK;
}

fdiv_status fdiv_sort_subsample(fdiv_job *job, const fdiv_pair *pair, size_t column,
                                const size_t most[FDIV_SIDES], fdiv_sorted *sorted)
{
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_stratified_rows(job, pair->side[side].rows, most[side], &rows[side]));
    return fdiv_sort_rows(job, pair, column, rows, sorted);
}

/* A stratified sample, whose offsets follow no cycle of the values. */
fdiv_sorted fdiv_sort_few(const double *values, size_t count, size_t most, double *room)
{
    most = fdiv_min(most, count);
    fdiv_random random = {0};
    for (size_t i = 0, stretch = count / fdiv_max(most, 1); i < most; i++)
        room[i] = values[i * stretch + fdiv_random_below(&random, stretch)];
    return fdiv_sort_finite(room, most);
}

size_t fdiv_count_distinct(fdiv_sorted sorted)
{
    size_t distinct = sorted.count > 0;
    for (size_t i = 1; i < sorted.count; i++)
        distinct += sorted.values[i] != sorted.values[i - 1];
    return distinct;
}

fdiv_location_scale fdiv_robust_scale(fdiv_sorted sorted)
{
    const double normal_range = 2.563;
    return (fdiv_location_scale){fdiv_quantile(sorted, 0.5),
                                 (fdiv_quantile(sorted, 0.9) - fdiv_quantile(sorted, 0.1)) /
                                     normal_range};
}

fdiv_location_scale fdiv_winsorised_scale(fdiv_sorted sorted, const double *values, size_t count)
{
    const double normal_deviation = 0.779;
    if (sorted.count == 0)
        return (fdiv_location_scale){0, 0};
    size_t trim = fdiv_min(fdiv_pieces(sorted.count, 40), (sorted.count - 1) / 2), present = 0;
    double low = sorted.values[trim], high = sorted.values[sorted.count - 1 - trim];
    double centre = fdiv_quantile(sorted, 0.5);
    double weight = 1 / (double)count; /* applied to each term, so that the sum cannot overflow */
    double sum = 0, other = 0;         /* two chains of additions, taken in turn */
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            double above = values[i] > low ? values[i] : low, waiting = sum;
            sum = other + fabs((above < high ? above : high) - centre) * weight;
            other = waiting;
            present++;
        }
    return (fdiv_location_scale){centre, (sum + other) *
                                             ((double)count / (double)present / normal_deviation)};
}

size_t fdiv_count_below(const double *ascending, size_t count, double x)
{
    if (count == 0)
        return 0;
    size_t below = 0;
    for (; count > 1; count -= count / 2)
        below += count / 2 & ((size_t)(ascending[below + count / 2 - 1] >= x) - 1);
    return below + !(ascending[below] >= x);
}
