#include "permutation/ranking.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "bins/histogram.h"

#include <float.h>

fdiv_pool fdiv_pool_of_column(const fdiv_pair *pair, const fdiv_splits *splits, size_t column)
{
    return (fdiv_pool){{pair->side[FDIV_P].values[column], pair->side[FDIV_Q].values[column]},
                       splits->picks,
                       splits->side_rows[FDIV_P]};
}

fdiv_pool fdiv_pool_of_array(const void *array, fdiv_type type)
{
    ptrdiff_t stride = (ptrdiff_t)fdiv_size_of(type);
    return (fdiv_pool){.values[FDIV_Q] = {array, stride, type}};
}

static double value_at(const fdiv_pool *pool, size_t row)
{
    bool in_q = row >= pool->rows_of_p;
    return fdiv_value(pool->values[in_q],
                      pool->picks ? pool->picks[row] : row - in_q * pool->rows_of_p);
}

const double *fdiv_pool_read(const fdiv_pool *pool, size_t first, size_t count, double *buffer)
{
    bool in_q = first >= pool->rows_of_p;
    if (!pool->picks && (in_q || first + count <= pool->rows_of_p))
        return fdiv_values_read(pool->values[in_q],
                                (fdiv_rows){NULL, first - in_q * pool->rows_of_p, count}, buffer);
    for (size_t i = 0; i < count; i++)
        buffer[i] = value_at(pool, first + i);
    return buffer;
}

/* ---- Numbers ------------------------------------------------------------------------------- */

static void measure_spread(const double *sorted, size_t count, fdiv_ranking *ranking)
{
    const double most_reach = 2.2; /* of the 1 % tails, in widths of the middle 75 %; normal: 1 */
    double centre = sorted[count / 2], width = sorted[count - 1 - count / 8] - sorted[count / 8];
    double reach = fmax(sorted[count - 1 - count / 100] - centre, centre - sorted[count / 100]);
    bool is_tame = isnormal(width) && reach <= most_reach * width;
    ranking->centre = centre;
    ranking->spread = is_tame ? width / 2.3 : 0;
}

static size_t end_of_run(const double *sorted, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && sorted[end] == sorted[start])
        end++;
    return end;
}

/* A run of this many equal values stands out, however wide the steps around it are. */
static size_t least_spike(const double *sorted, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    return fdiv_max(6 * count / distinct, count / 512);
}

/* Returns how many tops there are. */
static size_t choose_tops(const double *sorted, size_t count, size_t steps, double *tops,
                          double *value)
{
    size_t found = 0, spikes = 0, spike = least_spike(sorted, count), k = 0, target = 0, step = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (target <= start) {
            size_t last = target;
            k++;
            target = count <= steps ? k : (size_t)(fdiv_arcsine_share(k, steps) * (double)count);
            step = target - last;
        }
        end = end_of_run(sorted, count, start);
        bool is_common = end - start >= fdiv_max(step, 3) ||
                         (end - start >= spike && spikes++ < FDIV_MOST_SPIKES);
        if (is_common && sorted[start] > -INFINITY)
            tops[found++] = nextafter(sorted[start], -INFINITY);
        if (is_common)
            value[found] = sorted[start];
        if (is_common || end >= target)
            tops[found++] = sorted[start];
    }
    return found;
}

static fdiv_status new_values(fdiv_job *job, size_t bins, double **value)
{
    if (!(*value = FDIV_NEW(job, double, bins)))
        return FDIV_NO_MEMORY;
    for (size_t bin = 0; bin < bins; bin++)
        (*value)[bin] = NAN;
    return FDIV_OK;
}

enum { SLOTS = 2048, AT_ONCE = 8 };

/* It never falls as x grows; NaN has the first. */
static inline size_t slot_of(const fdiv_edges *edges, double x)
{
    double place = (x - edges->origin) * edges->scale;
    place = place > 0 ? place : 0;
    return (size_t)(int)(place < SLOTS - 1 ? place : SLOTS - 1);
}

static void make_guide(fdiv_edges *edges, double low, double high)
{
    size_t tops = edges->bins - 2;
    double scale = SLOTS / (high - low);
    edges->origin = isnormal(scale) ? low : 0;
    edges->scale = isnormal(scale) ? scale : 1;
    for (size_t slot = 0, b = 0; slot < SLOTS; slot++) {
        edges->starts[slot] = (uint16_t)b;
        while (b < tops && slot_of(edges, edges->tops[b]) == slot)
            b++;
        while (edges->width <= b - edges->starts[slot])
            edges->width *= 2;
    }
    for (size_t b = tops; b < tops + edges->width; b++)
        edges->tops[b] = INFINITY;
}

fdiv_status fdiv_edges_choose(fdiv_job *job, const double *sorted, size_t count, size_t steps,
                              fdiv_edges *edges)
{
    *edges = (fdiv_edges){.tops = FDIV_NEW(job, double, 3 * fdiv_most_bins(steps)),
                          .starts = FDIV_NEW(job, uint16_t, SLOTS),
                          .width = 1};
    if (!edges->tops || !edges->starts)
        return FDIV_NO_MEMORY;
    FDIV_TRY(new_values(job, fdiv_most_bins(steps), &edges->value));
    size_t found = count > 0 && sorted[0] > -DBL_MAX; /* a bin for -inf, which probes may lack */
    edges->tops[0] = -INFINITY;
    if (count > 0)
        found += choose_tops(sorted, count, steps, edges->tops + found, edges->value + found);
    edges->bins = found + 2;
    make_guide(edges, count ? sorted[0] : 0, count ? sorted[count - 1] : 0);
    return FDIV_OK;
}

/* Several binary searches in step, with no branch to guess. */
static inline void search(const fdiv_edges *edges, const double *x, uint16_t *bins)
{
    size_t found[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++)
        found[i] = edges->starts[slot_of(edges, x[i])];
    for (size_t step = edges->width / 2; step > 0; step /= 2) {
        const double *middles = edges->tops + step - 1;
        for (size_t i = 0; i < AT_ONCE; i++)
            found[i] += step & -(size_t)(x[i] > middles[found[i]]);
    }
    for (size_t i = 0; i < AT_ONCE; i++)
        bins[i] = (uint16_t)(isnan(x[i]) ? edges->bins - 1 : found[i]);
}

void fdiv_edges_search(const fdiv_edges *edges, const double *x, size_t count, uint16_t *bins)
{
    size_t whole = count - count % AT_ONCE;
    for (size_t first = 0; first < whole; first += AT_ONCE)
        search(edges, x + first, bins + first);
    for (size_t i = whole; i < count; i++)
        bins[i] = (uint16_t)(isnan(x[i]) ? edges->bins - 1
                                         : fdiv_count_below(edges->tops, edges->bins - 2, x[i]));
}

fdiv_status fdiv_rank_numbers(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                              size_t steps, fdiv_ranking *ranking)
{
    size_t probed = fdiv_min(splits->probe_count, fdiv_max(4096, 4 * steps)), count = 0;
    double *sorted = FDIV_NEW(job, double, 2 * probed);
    if (!sorted)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < probed; i++)
        sorted[i] = value_at(pool, splits->probe[i]);
    for (size_t i = 0; i < probed; i++)
        if (!isnan(sorted[i]))
            sorted[count++] = sorted[i];
    fdiv_sort(sorted, count, sorted + probed);
    fdiv_edges edges;
    FDIV_TRY(fdiv_edges_choose(job, sorted, count, steps, &edges));
    *ranking = (fdiv_ranking){.bin_of = ranking->bin_of, .bins = edges.bins, .value = edges.value};
    if (count > 0)
        measure_spread(sorted, count, ranking);
    for (size_t first = 0; first < splits->rows; first += FDIV_POOL_RUN) {
        double buffer[FDIV_POOL_RUN];
        size_t run = fdiv_min(splits->rows - first, FDIV_POOL_RUN);
        fdiv_edges_search(&edges, fdiv_pool_read(pool, first, run, buffer), run,
                          ranking->bin_of + first);
        if (first % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* ---- Categories ---------------------------------------------------------------------------- */

fdiv_status fdiv_rank_categories(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                                 const fdiv_column *column, size_t most_bins, fdiv_ranking *ranking)
{
    size_t labels = column->label_count, kept = fdiv_min(labels, most_bins - 1);
    size_t own = kept == labels ? labels : kept * 3 / 4;
    uint32_t *order = NULL;
    uint16_t *bin_of_label = FDIV_NEW(job, uint16_t, labels);
    if (!bin_of_label)
        return FDIV_NO_MEMORY;
    *ranking = (fdiv_ranking){.bin_of = ranking->bin_of, .bins = kept + 1};
    FDIV_TRY(new_values(job, ranking->bins, &ranking->value));
    FDIV_TRY(fdiv_commonest_first(job, column, &order));
    for (size_t rank = 0; rank < labels; rank++) {
        size_t label = order[rank];
        bin_of_label[label] =
            (uint16_t)(rank < own ? rank : own + (rank - own) * (kept - own) / (labels - own));
        if (rank < own)
            ranking->value[rank] = (double)label;
    }
    for (size_t first = 0; first < splits->rows; first += FDIV_POOL_RUN) {
        double buffer[FDIV_POOL_RUN];
        size_t run = fdiv_min(splits->rows - first, FDIV_POOL_RUN);
        const double *codes = fdiv_pool_read(pool, first, run, buffer);
        for (size_t i = 0; i < run; i++)
            ranking->bin_of[first + i] =
                isnan(codes[i]) ? (uint16_t)kept : bin_of_label[(size_t)codes[i]];
    }
    return fdiv_advance(job, 0);
}
