#include "explain/pooled.h"

#include "base/parallel.h"
#include "bins/categories.h"
#include "bins/quantiles.h"
#include "data/weighted_rows.h"

#include "inference/tuning.h"

enum { QUANTILES = 108, LABEL_BINS = 128, SORTED_ROWS = 2048, NUMBER_LEVELS = 8 };
_Static_assert(FDIV_MOST_QUANTILE_BINS(QUANTILES) + 2 <= FDIV_BYTE_BINS, "a bin is one byte");

static float *feature_of(const fdiv_pooled *self, const fdiv_pooled_column *column, size_t k)
{
    return (float *)fdiv_feature(self->features, column->features.first + k);
}

static bool has_missing(const fdiv_pair *pair, size_t j)
{
    return pair->side[FDIV_P].missing[j] + pair->side[FDIV_Q].missing[j] > 0;
}

static fdiv_range widened(fdiv_range range, double x)
{
    return (fdiv_range){x < range.low ? x : range.low, x > range.high ? x : range.high};
}

/* Numbers get levels of about equal shares, and the commonest labels a level each. */
static void merge_bins(const fdiv_pooled *self, const size_t *counts, fdiv_pooled_column *it)
{
    const size_t last = FDIV_MOST_LEVELS - 2;
    uint8_t level_of_bin[FDIV_BYTE_BINS], missing = (uint8_t)(it->bins - 1);
    size_t present = self->rows - counts[missing], distinct = 0, level = 0, below = 0;
    for (size_t bin = 0; bin + 1 < it->bins; bin++)
        distinct += counts[bin] > 0;
    bool is_each = it->column->labels || distinct <= last;
    for (size_t bin = 0, latest = 0; bin + 1 < it->bins; below += counts[bin++]) {
        size_t place =
            is_each ? bin : (2 * below + counts[bin]) * NUMBER_LEVELS / (2 * present + 1);
        if (counts[bin] > 0) {
            level += below > 0 && place > latest && level < last;
            latest = place;
        }
        level_of_bin[bin] = (uint8_t)level;
    }
    level_of_bin[missing] = (uint8_t)(level + 1);
    it->levels = level + 2;
    for (size_t i = 0; i < self->rows; i++)
        it->level_of[i] = level_of_bin[it->bin_of[i]];
}

/* Adds an edge at each end of the range that the sides share, where a filter would have cut. */
static void part_shared_range(const fdiv_pooled *self, const double *x, size_t bins, int32_t *found)
{
    fdiv_range of[FDIV_SIDES] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    for (size_t side = 0, i = 0; side < FDIV_SIDES; side++)
        for (size_t end = i + self->pair->side[side].rows; i < end; i++)
            of[side] = widened(of[side], x[i]);
    double low = fmax(of[FDIV_P].low, of[FDIV_Q].low),
           high = fmin(of[FDIV_P].high, of[FDIV_Q].high);
    for (size_t i = 0; i < self->rows; i++)
        found[i] += (size_t)found[i] + 1 == bins ? 2 : (x[i] >= low) + (x[i] > high);
}

static void fill_bins(const fdiv_pooled *self, const fdiv_bins *bins, const double *x,
                      int32_t *found, size_t *counts, fdiv_pooled_column *it)
{
    it->bins = bins->count + (it->column->labels ? 0 : 2);
    for (size_t bin = 0; bin < it->bins; bin++)
        it->ranges[bin] = (fdiv_range){INFINITY, -INFINITY};
    for (size_t first = 0; first < self->rows; first += FDIV_BINS_RUN)
        fdiv_bins_locate(bins, self->isa, x + first, fdiv_min(self->rows - first, FDIV_BINS_RUN),
                         found + first);
    if (!it->column->labels)
        part_shared_range(self, x, bins->count, found);
    for (size_t i = 0; i < self->rows; i++) {
        it->ranges[found[i]] = widened(it->ranges[found[i]], x[i]);
        it->bin_of[i] = (uint8_t)found[i];
        counts[found[i]]++;
    }
    merge_bins(self, counts, it);
}

/* Normal scores, exact at the ends of each bin. Those of features/normal_scores.h have too few
 * knots to tell near copies apart. */
static void fill_scores(const fdiv_pooled *self, const size_t *counts, const double *x,
                        const fdiv_pooled_column *it)
{
    double starts[FDIV_BYTE_BINS] = {0}, slopes[FDIV_BYTE_BINS] = {0}, below = 0;
    double present = (double)(self->rows - counts[it->bins - 1]);
    for (size_t bin = 0; bin + 1 < it->bins; bin++) {
        double width = it->ranges[bin].high - it->ranges[bin].low, count = (double)counts[bin];
        bool is_wide = width > 0 && isnormal(width);
        if (count > 0)
            starts[bin] = fdiv_normal_quantile((below + (is_wide ? 0.5 : count / 2)) / present);
        if (is_wide)
            slopes[bin] =
                (fdiv_normal_quantile((below + count - 0.5) / present) - starts[bin]) / width;
        below += count;
    }
    float *z = feature_of(self, it, 0);
    for (size_t i = 0; i < self->rows; i++) {
        size_t bin = it->bin_of[i];
        double step = slopes[bin] * (x[i] - it->ranges[bin].low);
        z[i] = (float)(starts[bin] + (isfinite(step) ? step : 0));
    }
}

static void fill_numbers(const fdiv_pooled *self, fdiv_sorted sorted, const double *x,
                         const fdiv_pooled_column *it)
{
    const double limit = 30; /* in spreads: keeps a code such as 99999 from flattening the rest */
    const float *z = feature_of(self, it, 0);
    if (it->responses == 1)
        return;
    fdiv_location_scale plain = fdiv_winsorised_scale(sorted, x, self->rows);
    float *linear = feature_of(self, it, 1), *square = feature_of(self, it, 2);
    for (size_t i = 0; i < self->rows; i++) {
        double scaled = (x[i] - plain.centre) / plain.scale;
        linear[i] = isnan(scaled) ? 0 : (float)fdiv_clamp(scaled, -limit, limit);
        square[i] = z[i] * z[i];
    }
}

static void standardise(const fdiv_pooled *self, const float *weights, float *x)
{
    size_t count = self->features.count;
    float mean = self->kernels->dot(weights, x, count);
    for (size_t i = 0; i < self->rows; i++)
        x[i] -= mean;
    fdiv_logistic sums = {.count = count, .residual = x, .weight = (float *)weights};
    float variance = self->kernels->measure_term(&sums, x, self->ones).second;
    float scale = variance > 1e-7F ? 1 / sqrtf(variance) : 0;
    for (size_t i = 0; i < self->rows; i++)
        x[i] *= scale;
}

typedef struct {
    fdiv_pooled *pooled;
    float *weights; /* that add up to 1 */
} pooling;

static fdiv_status fill_column(fdiv_job *job, void *context, size_t j)
{
    const pooling *work = context;
    const fdiv_pooled *self = work->pooled;
    const fdiv_pair *pair = self->pair;
    fdiv_pooled_column *it = &self->columns[j];
    double *x = FDIV_NEW(job, double, self->features.count), *end = x;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        end = fdiv_values_copy(table->values[j], fdiv_all_rows(table->rows), end);
    fdiv_bins bins;
    fdiv_sorted sorted = {0};
    size_t counts[FDIV_BYTE_BINS] = {0};
    if (it->column->labels) {
        FDIV_TRY(fdiv_bins_of_commonest(job, it->column, LABEL_BINS, &bins));
    } else {
        FDIV_TRY(fdiv_sort_subsample(job, pair, j, (size_t[]){SORTED_ROWS, SORTED_ROWS}, &sorted));
        FDIV_TRY(fdiv_bins_at_quantiles(job, sorted,
                                        (fdiv_quantile_settings){.quantiles = QUANTILES}, &bins));
    }
    fill_bins(self, &bins, x, FDIV_NEW(job, int32_t, self->features.count), counts, it);
    if (!it->column->labels) {
        fill_scores(self, counts, x, it);
        fill_numbers(self, sorted, x, it);
    }
    for (size_t k = 0; k < it->features.count; k++) {
        float *feature = feature_of(self, it, k);
        bool is_flag = k + 1 == it->features.count && has_missing(pair, j);
        size_t bin = is_flag ? it->bins - 1 : k;
        for (size_t i = 0; (is_flag || it->column->labels) && i < self->rows; i++)
            feature[i] = it->bin_of[i] == bin;
        standardise(self, work->weights, feature);
    }
    return fdiv_advance(job, 0);
}

/* The work on all pairs of features grows with the square of their number, so a wide table's
 * columns get fewer. */
static fdiv_status arrange(fdiv_job *job, fdiv_pooled *self)
{
    size_t room = (size_t)fdiv_clamp(FDIV_TUNED(explain_features) / (double)self->width, 2,
                                     FDIV_MOST_COLUMN_FEATURES - 1);
    size_t count = 0, pitch = self->features.pitch;
    uint8_t *bytes = FDIV_NEW(job, uint8_t, 2 * self->width * pitch);
    for (size_t j = 0; j < self->width; j++) {
        const fdiv_column *column = &self->pair->columns[j];
        size_t labels = column->label_count;
        size_t own = !column->labels ? (room > 2 ? 3 : 1) : labels > 2 ? fdiv_min(labels, room) : 1;
        self->columns[j] =
            (fdiv_pooled_column){.column = column,
                                 .bin_of = bytes + 2 * j * pitch,
                                 .level_of = bytes + (2 * j + 1) * pitch,
                                 .features = {count, own + has_missing(self->pair, j)},
                                 .responses = fdiv_min(own, 2)};
        count += self->columns[j].features.count;
    }
    self->features.width = count;
    self->features.at = FDIV_NEW(job, float, count *pitch);
    self->correlations = FDIV_NEW(job, float, count *count);
    self->column_of = FDIV_NEW(job, uint32_t, count);
    for (uint32_t j = 0; j < self->width; j++)
        for (size_t k = 0; k < self->columns[j].features.count; k++)
            self->column_of[self->columns[j].features.first + k] = j;
    return FDIV_OK;
}

static fdiv_status correlate(fdiv_job *job, const float *weights, fdiv_pooled *self)
{
    size_t count = self->features.width;
    double *sums = FDIV_NEW(job, double, (count + 1) * (count + 1));
    for (size_t first = 0; first < self->features.count; first += FDIV_TILE) {
        self->kernels->add_moments(fdiv_tile_from(self->features, first), weights + first, sums);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t f = 0; f < count; f++)
        for (size_t g = 0; g <= f; g++)
            self->correlations[f * count + g] = self->correlations[g * count + f] =
                (float)sums[f * (count + 1) + g];
    float *likeness = FDIV_NEW(job, float, self->width);
    for (uint32_t a = 0; a < self->width; a++)
        for (uint32_t b = 0, kept = 0; b < self->width; b++) {
            likeness[b] = fdiv_likeness(self, a, b);
            if (b != a)
                kept = (uint32_t)fdiv_keep_largest(likeness, b, self->columns[a].neighbours, kept,
                                                   self->neighbours);
        }
    return FDIV_OK;
}

fdiv_status fdiv_pool(fdiv_job *job, const fdiv_pair *pair, fdiv_pooled *pooled)
{
    size_t rows = fdiv_pooled_rows(pair), padded = fdiv_round_up(rows, FDIV_MAX_LANES);
    *pooled = (fdiv_pooled){.pair = pair,
                            .kernels = fdiv_learning_kernels_for(job->isa),
                            .isa = job->isa,
                            .rows = rows,
                            .width = pair->width,
                            .neighbours = fdiv_min(pair->width - 1, FDIV_MOST_NEIGHBOURS),
                            .columns = FDIV_NEW(job, fdiv_pooled_column, pair->width),
                            .side = FDIV_NEW(job, float, padded),
                            .ones = FDIV_NEW(job, float, padded),
                            .features = {.pitch = fdiv_odd_pitch(rows), .count = padded}};
    FDIV_TRY(arrange(job, pooled));
    fdiv_arena mark = job->arena;
    pooling work = {pooled, FDIV_NEW(job, float, padded)};
    double totals[FDIV_SIDES] = {0};
    for (size_t i = 0; i < rows; i++) {
        int side = fdiv_pooled_side(pooled, i);
        double weight = fdiv_effective_weight(&pair->units.side[side], fdiv_pooled_row(pooled, i));
        pooled->side[i] = (float)(side == FDIV_P ? weight : -weight);
        totals[side] += weight;
        pooled->ones[i] = 1;
    }
    for (size_t i = 0; i < rows; i++)
        work.weights[i] = fabsf(pooled->side[i]) / (float)(totals[FDIV_P] + totals[FDIV_Q]);
    pooled->prior_logit = log(totals[FDIV_P] / totals[FDIV_Q]);
    size_t workers = fdiv_workers(job, pair->width, 30.0 * (double)(rows * pair->width));
    FDIV_TRY(fdiv_parallel(job, workers, pair->width, fill_column, &work));
    FDIV_TRY(correlate(job, work.weights, pooled));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

float fdiv_likeness(const fdiv_pooled *pooled, size_t a, size_t b)
{
    fdiv_span of_a = pooled->columns[a].features, of_b = pooled->columns[b].features;
    float most = 0;
    for (size_t f = of_a.first; f < of_a.first + of_a.count; f++)
        for (size_t g = of_b.first; g < of_b.first + of_b.count; g++) {
            float size = fabsf(fdiv_feature_correlation(pooled, f, g));
            most = size > most ? size : most;
        }
    return most;
}

void fdiv_count_decimals(const fdiv_pooled *pooled, size_t column, uint8_t *decimals)
{
    for (size_t i = 0; i < pooled->rows; i++) {
        const fdiv_table *table = &pooled->pair->side[fdiv_pooled_side(pooled, i)];
        decimals[i] =
            fdiv_decimals_of(fdiv_value(table->values[column], fdiv_pooled_row(pooled, i)));
    }
}

size_t fdiv_keep_largest(const float *keys, uint32_t index, uint32_t *kept, size_t count,
                         size_t most)
{
    size_t at = count;
    for (; at > 0 && keys[kept[at - 1]] < keys[index]; at--)
        if (at < most)
            kept[at] = kept[at - 1];
    if (at < most)
        kept[at] = index;
    return fdiv_min(count + 1, most);
}
