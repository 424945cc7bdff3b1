#include "changes/events.h"

#include "base/numeric.h"
#include "bins/categories.h"
#include "bins/quantiles.h"
#include "data/subsample.h"
#include "inference/tuning.h"

enum { QUANTILES = 64, SORTED_ROWS = 8192, MOST_PAIRED = 128 };
enum { MOST_BINS = FDIV_MOST_QUANTILE_BINS(QUANTILES), MOST_CONDITIONS = 2 * MOST_BINS };
_Static_assert(MOST_BINS <= UINT8_MAX, "a byte holds a bin");

/* The rows in the bins from `low` to `high`. */
typedef struct {
    uint8_t low, high;
    bool is_paired;
} condition;

typedef struct {
    fdiv_bins bins;
    uint8_t *bin_of;
    double before[MOST_BINS + 1]; /* the share of the rows in the bins before each */
    condition conditions[MOST_CONDITIONS];
    size_t count;
} binned_view;

static fdiv_status bin_numbers(fdiv_job *job, fdiv_values values, fdiv_rows sample, fdiv_bins *bins)
{
    double *sorted = FDIV_NEW(job, double, 2 * sample.count);
    fdiv_values_copy(values, sample, sorted);
    return fdiv_bins_at_quantiles(job, fdiv_sort_finite(sorted, sample.count),
                                  (fdiv_quantile_settings){QUANTILES, .has_fences = true}, bins);
}

static double share_of(const binned_view *view, size_t low, size_t high)
{
    return view->before[high + 1] - view->before[low];
}

/* Unless it has no rows, or all, or those of an earlier condition. */
static void add_condition(binned_view *view, size_t low, size_t high, bool is_paired)
{
    const double *before = view->before, least_paired = 0.05;
    double share = low <= high ? share_of(view, low, high) : 0;
    if (share == 0 || share == before[view->bins.count])
        return;
    condition *it = view->conditions, *end = it + view->count;
    while (it < end && (before[it->low] != before[low] || before[it->high + 1] != before[high + 1]))
        it++;
    *it = (condition){(uint8_t)low, (uint8_t)high,
                      it->is_paired ||
                          (is_paired && share > least_paired && share < 1 - least_paired)};
    view->count += it == end;
}

/* The first bin that has about this share of the values before it. */
static size_t bin_at(const binned_view *view, double share)
{
    size_t missing = view->bins.count - 1, bin = 0;
    while (bin < missing &&
           (view->before[bin] + view->before[bin + 1]) / 2 < share * view->before[missing])
        bin++;
    return bin;
}

static void list_conditions(binned_view *view)
{
    size_t missing = view->bins.count - 1, median = bin_at(view, 0.5);
    for (size_t b = 0; b <= missing; b++)
        if (b == missing || view->bins.of_code || view->bins.is_atom[b])
            add_condition(view, b, b, true);
    if (view->bins.of_code)
        return;
    double last_odds = 0;
    for (size_t b = 1; b < missing; b++) {
        double odds = view->before[b] / (view->before[missing] - view->before[b]);
        if (odds > FDIV_TUNED(changes_edge_odds) * last_odds || b == median) {
            add_condition(view, 0, b - 1, b == median);
            last_odds = odds;
        }
    }
    add_condition(view, median, missing - 1, true);
    static const double tails[] = {0.02, 0.08, 0.2, 0.35};
    for (size_t k = 0; k < FDIV_COUNT(tails); k++)
        add_condition(view, bin_at(view, tails[k]), fdiv_max(bin_at(view, 1 - tails[k]), 1) - 1,
                      false);
}

static fdiv_status bin_view(fdiv_job *job, fdiv_values values, const fdiv_column *labelled,
                            fdiv_rows sample, size_t rows, binned_view *view)
{
    view->bin_of = FDIV_NEW(job, uint8_t, rows);
    fdiv_arena mark = job->arena;
    uint16_t *found = FDIV_NEW(job, uint16_t, rows);
    FDIV_TRY(labelled ? fdiv_bins_of_commonest(job, labelled, MOST_BINS, &view->bins)
                      : bin_numbers(job, values, sample, &view->bins));
    FDIV_TRY(fdiv_bins_locate_rows(job, &view->bins, values, fdiv_all_rows(rows), found));
    for (size_t row = 0; row < rows; row++)
        view->before[(view->bin_of[row] = (uint8_t)found[row]) + 1]++;
    for (size_t b = 0; b < view->bins.count; b++)
        view->before[b + 1] = view->before[b] + view->before[b + 1] / (double)rows;
    list_conditions(view);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status set_bits(fdiv_job *job, const binned_view *views, fdiv_events *events)
{
    uint64_t *out = events->bits =
        FDIV_NEW(job, uint64_t, fdiv_pieces(events->rows, 64) * events->conditions);
    for (size_t first = 0; first < events->rows; first += 64) {
        for (const binned_view *view = views; view < views + events->views.count; view++) {
            uint64_t before[MOST_BINS + 1];
            memset(before, 0, (view->bins.count + 1) * sizeof *before);
            for (size_t i = 0; i < fdiv_min(events->rows - first, 64); i++)
                before[view->bin_of[first + i] + 1] |= (uint64_t)1 << i;
            for (size_t b = 0; b < view->bins.count; b++)
                before[b + 1] |= before[b];
            for (const condition *it = view->conditions; it < view->conditions + view->count; it++)
                *out++ = before[it->high + 1] & ~before[it->low];
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* The columns, the other views and the pairs each get an equal share of the level. */
static void set_penalties(fdiv_events *events, size_t width)
{
    size_t of_columns = 0, families = 0;
    while (of_columns < events->conditions && events->view_of[of_columns] < width)
        of_columns++;
    const size_t ends[] = {0, of_columns, events->conditions, events->all.count};
    for (size_t k = 1; k < FDIV_COUNT(ends); k++)
        families += ends[k] > ends[k - 1];
    for (size_t k = 1; k < FDIV_COUNT(ends); k++) {
        float penalty = (float)log((double)fdiv_max(families * (ends[k] - ends[k - 1]), 1));
        for (size_t i = ends[k - 1]; i < ends[k]; i++)
            events->penalties[i] = penalty;
    }
}

static fdiv_status list_events(fdiv_job *job, const binned_view *views, size_t width,
                               fdiv_events *events)
{
    size_t most = events->conditions + MOST_PAIRED * MOST_PAIRED / 2, count = 0, pairable = 0;
    uint32_t *first = FDIV_NEW(job, uint32_t, most), *second = FDIV_NEW(job, uint32_t, most);
    uint32_t *paired = FDIV_NEW(job, uint32_t, events->conditions);
    events->view_of = FDIV_NEW(job, uint32_t, events->conditions);
    for (size_t v = 0; v < events->views.count; v++)
        for (size_t k = 0; k < views[v].count; k++, count++) {
            events->view_of[count] = (uint32_t)v;
            paired[pairable] = first[count] = second[count] = (uint32_t)count;
            pairable += v < width && views[v].conditions[k].is_paired;
        }
    size_t taken = fdiv_min(pairable, MOST_PAIRED);
    for (size_t a = 0; a < taken; a++)
        for (size_t b = 0; b < a; b++) {
            first[count] = paired[b * pairable / taken];
            second[count] = paired[a * pairable / taken];
            count += events->view_of[first[count]] != events->view_of[second[count]];
        }
    events->all = (fdiv_conjunctions){first, second, count};
    events->pitch = fdiv_odd_pitch(count);
    events->penalties = FDIV_NEW(job, float, events->pitch);
    events->design_effects = FDIV_NEW(job, float, FDIV_SCALES * events->pitch);
    events->shortest_batch = fdiv_max(events->rows >> (FDIV_SCALES + 1), 4);
    set_penalties(events, width);
    return FDIV_OK;
}

fdiv_status fdiv_make_events(fdiv_job *job, const fdiv_pair *pair, fdiv_events *events)
{
    size_t rows = pair->side[FDIV_P].rows;
    *events = (fdiv_events){rows, pair->units.side[FDIV_P].weights, pair->keys.time.values[FDIV_P],
                            .kernels = fdiv_events_kernels_for(job->isa)};
    FDIV_TRY(fdiv_make_views(job, pair, &events->views));
    fdiv_rows sample;
    FDIV_TRY(fdiv_stratified_rows(job, rows, SORTED_ROWS, &sample));
    binned_view *views = FDIV_NEW(job, binned_view, events->views.count);
    for (size_t v = 0; v < events->views.count; v++) {
        const fdiv_column *labelled =
            v < pair->width && pair->columns[v].labels ? &pair->columns[v] : NULL;
        FDIV_TRY(bin_view(job, events->views.items[v].values, labelled, sample, rows, &views[v]));
        events->conditions += views[v].count;
    }
    FDIV_TRY(set_bits(job, views, events));
    return list_events(job, views, pair->width, events);
}

static void count_weighted(const fdiv_conjunctions *events, const uint64_t *word, uint64_t mask,
                           const double *weights, float *counts)
{
    for (size_t i = 0; i < events->count; i++) {
        double sum = 0;
        for (uint64_t left = word[events->first[i]] & word[events->second[i]] & mask; left;
             left &= left - 1)
            sum += weights[__builtin_ctzll(left)];
        counts[i] += (float)sum;
    }
}

double fdiv_count_events(const fdiv_events *events, size_t count, size_t from, size_t to,
                         float *counts)
{
    fdiv_conjunctions some = {events->all.first, events->all.second, count};
    for (size_t row = from, end = 0; row < to; row = end) {
        size_t start = row - row % 64;
        end = fdiv_min(start + 64, to);
        const uint64_t *word = events->bits + start / 64 * events->conditions;
        uint64_t mask = UINT64_MAX >> (64 - (end - row)) << (row - start);
        if (events->weights)
            count_weighted(&some, word, mask, events->weights + start, counts);
        else
            events->kernels->count(&some, word, mask, counts);
    }
    return events->weights ? fdiv_sum(events->weights + from, to - from) : (double)(to - from);
}

static double log_likelihood(double count, double rows)
{
    double share = count / rows;
    return share > 0 && share < 1 ? count * log(share) + (rows - count) * log1p(-share) : 0;
}

double fdiv_log_likelihood_ratio(double count, double rows, double other_count, double other_rows)
{
    double excess = count - (count + other_count) * rows / (rows + other_rows);
    double moved = fdiv_clamp(excess, -0.5, 0.5);
    count -= moved;
    other_count += moved;
    return log_likelihood(count, rows) + log_likelihood(other_count, other_rows) -
           log_likelihood(count + other_count, rows + other_rows);
}
