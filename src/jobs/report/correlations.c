/* Pairs of columns whose correlation changed. Each column has a few derived features: its normal
 * score, the size of that score, its commonest categories, and being missing. Unlike those of
 * features/map.h, the scores rank within each side, so a change in one column alone moves none.
 *
 * One matrix product screens all pairs of features. Those that pass get a Wald test,
 * t = (r_P - r_Q) / sqrt(v_P + v_Q), with Bonferroni's correction for all pairs. v is the cluster
 * variance of the influences ab - r (a^2 + b^2) / 2 of the standardised features a and b, over the
 * larger units of the two columns. The features are multiplied by the root of the row's weight. */
#include "jobs/report/parts.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/text.h"
#include "data/subsample.h"
#include "inference/tuning.h"
#include "inference/variance.h"
#include "kernels/product.h"

#include <stdlib.h>

enum { MOST_FEATURES = 1024, MOST_CATEGORIES = 6, MOST_TESTED = 4096, MOST_LISTED = 20, GRID = 8 };

typedef enum { SCORE, CATEGORY, SIZE, MISSING } feature_kind;

typedef struct {
    size_t column, bin;
    feature_kind kind;
    bool is_usable[FDIV_SIDES];
} feature;

typedef struct {
    size_t count;
    fdiv_rows rows;
    fdiv_unit_rows *by_unit; /* [column]: places among the `rows` */
    double *weights, mean_square_weight;
    double *influence;   /* room for that of each row */
    float *values;       /* [feature][row], at mean 0 and variance 1 */
    float *correlations; /* [feature][feature] */
    uint8_t *levels;     /* [column][row]: GRID for missing */
} side_work;

typedef struct {
    const feature *a, *b;
    double correlation[FDIV_SIDES], pvalue;
} change;

typedef struct {
    const fdiv_pair *pair;
    const fdiv_binned_column *binned;
    feature features[MOST_FEATURES + MOST_CATEGORIES + 1];
    size_t firsts[MOST_FEATURES + 1]; /* each column's first feature */
    size_t columns, count, pitch;
    side_work side[FDIV_SIDES];
} search;

static void choose_features(search *self)
{
    size_t width = fdiv_min(self->pair->width, MOST_FEATURES);
    for (; self->columns < width && self->count < MOST_FEATURES; self->columns++) {
        const fdiv_binned_column *binned = &self->binned[self->columns];
        size_t bins = binned->histogram.count, j = self->columns;
        self->firsts[j] = self->count;
        size_t categories = !binned->column->labels ? 0 : bins > 2 ? bins : bins / 2;
        for (size_t c = 0; c < fdiv_min(categories, MOST_CATEGORIES); c++)
            self->features[self->count++] = (feature){j, c, CATEGORY, {0}};
        if (!binned->column->labels && bins > 1)
            self->features[self->count++] = (feature){j, 0, SCORE, {0}};
        if (!binned->column->labels && bins > 2)
            self->features[self->count++] = (feature){j, 0, SIZE, {0}};
        if (binned->missing[FDIV_P] > 0 && binned->missing[FDIV_Q] > 0)
            self->features[self->count++] = (feature){j, 0, MISSING, {0}};
    }
    self->firsts[self->columns] = self->count;
    self->pitch = fdiv_round_up(self->count, FDIV_MAX_LANES);
}

/* False if nearly all rows have one value, when a few rows would decide any correlation. */
static bool standardise(float *x, const double *weights, size_t count)
{
    double mean = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < count; i++)
        mean += weights[i] * x[i];
    mean /= (double)count;
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)(x[i] - mean) * sqrtf((float)weights[i]);
        squares += fdiv_square(x[i]);
        fourths += fdiv_square(fdiv_square(x[i]));
    }
    bool is_usable = squares > 1e-6 && squares * squares > FDIV_TUNED(correlation_rows) * fourths;
    double scale = is_usable ? sqrt((double)count / squares) : 0;
    for (size_t i = 0; i < count; i++)
        x[i] = (float)(x[i] * scale);
    return is_usable;
}

/* A missing value, which is the last bin, has the usual score and size. */
static float feature_of_bin(const feature *it, size_t bin, size_t bins, double rank)
{
    const float usual_size = 0.75F;
    if (it->kind == CATEGORY || it->kind == MISSING)
        return (float)(bin == (it->kind == MISSING ? bins : it->bin));
    if (bin == bins)
        return it->kind == SIZE ? usual_size : 0;
    float score = (float)fdiv_rough_normal_score(rank);
    return it->kind == SIZE ? fabsf(score) : score;
}

static double mid_rank(const fdiv_histogram *histogram, int side, size_t bin)
{
    double through = histogram->before[side][fdiv_min(bin + 1, histogram->count)];
    return (histogram->before[side][bin] + through + 1) / 2 /
           (fdiv_histogram_rows(histogram, side) + 1);
}

static fdiv_status derive_features(fdiv_job *job, void *context, size_t task)
{
    search *self = context;
    size_t column = task / FDIV_SIDES;
    int side = (int)(task % FDIV_SIDES);
    const side_work *work = &self->side[side];
    const fdiv_binned_column *binned = &self->binned[column];
    const fdiv_histogram *histogram = &binned->histogram;
    bool has_labels = binned->column->labels;
    uint32_t *bin_of = FDIV_NEW(job, uint32_t, work->count);
    uint32_t *bin_of_label = FDIV_NEW(job, uint32_t, binned->column->label_count);
    float *by_bin = FDIV_NEW(job, float, histogram->count + 1);
    for (size_t c = 0; has_labels && c < histogram->count; c++)
        bin_of_label[(size_t)binned->lows[c]] = (uint32_t)c;
    for (size_t i = 0; i < work->count; i++) {
        double x = fdiv_value(self->pair->side[side].values[column], fdiv_row_of(work->rows, i));
        size_t bin = has_labels && !isnan(x) ? bin_of_label[(size_t)x]
                                             : fdiv_count_below(binned->highs, histogram->count, x);
        size_t level =
            has_labels ? fdiv_min(bin, GRID - 1) : (size_t)(mid_rank(histogram, side, bin) * GRID);
        work->levels[column * work->count + i] = (uint8_t)(bin == histogram->count ? GRID : level);
        bin_of[i] = (uint32_t)bin;
    }
    for (size_t t = self->firsts[column]; t < self->firsts[column + 1]; t++) {
        float *x = work->values + t * work->count;
        for (size_t c = 0; c <= histogram->count; c++)
            by_bin[c] = feature_of_bin(&self->features[t], c, histogram->count,
                                       mid_rank(histogram, side, c));
        for (size_t i = 0; i < work->count; i++)
            x[i] = by_bin[bin_of[i]];
        self->features[t].is_usable[side] = standardise(x, work->weights, work->count);
    }
    return FDIV_OK;
}

static fdiv_status correlate(fdiv_job *job, void *context, size_t side)
{
    enum { RUN = 256 };
    const search *self = context;
    const side_work *work = &self->side[side];
    float *rows = FDIV_NEW(job, float, RUN * self->pitch);
    float *sums = FDIV_NEW(job, float, self->count * self->pitch);
    for (size_t first = 0; first < work->count; first += RUN) {
        size_t run = fdiv_min(work->count - first, RUN);
        for (size_t t = 0; t < self->count; t++)
            for (size_t i = 0; i < run; i++)
                rows[i * self->pitch + t] = work->values[t * work->count + first + i];
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){self->count, run, self->pitch, work->values + first, work->count, 1,
                            rows, self->pitch, sums, self->pitch});
        for (size_t k = 0; k < self->count * self->pitch; k++)
            work->correlations[k] += sums[k] / (float)work->count;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status weigh_rows(fdiv_job *job, const fdiv_side_units *units, side_work *work)
{
    double total = 0;
    work->weights = FDIV_NEW(job, double, work->count);
    for (size_t i = 0; i < work->count; i++)
        total += work->weights[i] = fdiv_weight_of(units, fdiv_row_of(work->rows, i));
    for (size_t i = 0; i < work->count && total > 0; i++) {
        work->weights[i] *= (double)work->count / total;
        work->mean_square_weight += fdiv_square(work->weights[i]) / (double)work->count;
    }
    return FDIV_OK;
}

/* Columns share a few sets of units. */
static fdiv_status group_rows(fdiv_job *job, search *self)
{
    fdiv_rows rows[] = {self->side[FDIV_P].rows, self->side[FDIV_Q].rows};
    for (size_t j = 0; j < self->columns; j++) {
        const fdiv_units *units = fdiv_units_of_column(self->pair, j);
        size_t first = 0;
        while (fdiv_units_of_column(self->pair, first) != units)
            first++;
        fdiv_units taken;
        FDIV_TRY(first == j ? fdiv_units_take(job, units, rows, &taken) : FDIV_OK);
        for (int side = 0; side < FDIV_SIDES; side++) {
            fdiv_unit_rows *by_unit = self->side[side].by_unit;
            by_unit[j] = by_unit[first];
            if (first == j)
                FDIV_TRY(fdiv_group_by_unit(job, &taken.side[side], fdiv_all_rows(rows[side].count),
                                            &by_unit[j]));
        }
    }
    return FDIV_OK;
}

static fdiv_status measure(fdiv_job *job, search *self)
{
    size_t most = (size_t)fdiv_clamp(2e9 / fdiv_square((double)self->count), 2000, 12000);
    for (int side = 0; side < FDIV_SIDES; side++) {
        side_work *work = &self->side[side];
        FDIV_TRY(fdiv_stratified_rows(job, self->pair->side[side].rows, most, &work->rows));
        work->count = work->rows.count;
        FDIV_TRY(weigh_rows(job, &self->pair->units.side[side], work));
        work->by_unit = FDIV_NEW(job, fdiv_unit_rows, self->columns);
        work->influence = FDIV_NEW(job, double, work->count);
        work->values = FDIV_NEW(job, float, self->count * work->count);
        work->correlations = FDIV_NEW(job, float, self->count * self->pitch);
        work->levels = FDIV_NEW(job, uint8_t, self->columns * work->count);
    }
    FDIV_TRY(group_rows(job, self));
    double values = (double)(self->count * (self->side[FDIV_P].count + self->side[FDIV_Q].count));
    size_t tasks = FDIV_SIDES * self->columns;
    FDIV_TRY(
        fdiv_parallel(job, fdiv_workers(job, tasks, 20 * values), tasks, derive_features, self));
    return fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, values), FDIV_SIDES, correlate, self);
}

static double variance_of(const search *self, int side, const change *it, double *freedom)
{
    const side_work *work = &self->side[side];
    const float *a = work->values + (size_t)(it->a - self->features) * work->count;
    const float *b = work->values + (size_t)(it->b - self->features) * work->count;
    double r = it->correlation[side], per_row = 1 / (double)work->count;
    const fdiv_unit_rows *of_a = &work->by_unit[it->a->column],
                         *of_b = &work->by_unit[it->b->column];
    const fdiv_unit_rows *by_unit = of_a->units < of_b->units ? of_a : of_b;
    for (size_t k = 0; k < work->count; k++) {
        size_t i = fdiv_row_of(by_unit->rows, k);
        work->influence[k] = (a[i] * b[i] - r / 2 * (a[i] * a[i] + b[i] * b[i])) * per_row;
    }
    fdiv_variance found = fdiv_cluster_variance(work->influence, by_unit->starts, by_unit->units);
    double left = fmax(found.freedom - 1, 1); /* a correlation takes one more than a mean */
    *freedom = fmin(*freedom, left);
    return found.variance * found.freedom / left;
}

/* The variance that independent normal rows would give at the weaker of the two correlations. */
static double least_variance(const search *self, int side, const change *it)
{
    double weaker = fmin(fabs(it->correlation[FDIV_P]), fabs(it->correlation[FDIV_Q]));
    const side_work *work = &self->side[side];
    return fdiv_square(1 - weaker * weaker) * work->mean_square_weight / (double)work->count;
}

static double size_of(const change *it)
{
    return fabs(it->correlation[FDIV_P] - it->correlation[FDIV_Q]);
}

/* A two-sided p-value, through Wallace's normal deviate of Student's t. */
static double wald_test(const search *self, const change *it)
{
    double freedom = INFINITY, variance = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        variance += fmax(variance_of(self, side, it, &freedom), least_variance(self, side, it));
    double squared = fdiv_square(size_of(it)) / variance;
    return 2 * fdiv_normal_cdf(-(8 * freedom + 1) / (8 * freedom + 3) *
                               sqrt(freedom * log1p(squared / freedom)));
}

static int largest_first(const void *left, const void *right)
{
    const change *a = left, *b = right;
    if (size_of(a) != size_of(b))
        return size_of(a) > size_of(b) ? -1 : 1;
    return a->a != b->a ? (a->a < b->a ? -1 : 1) : (a->b < b->b ? -1 : 1);
}

/* Lists the changes that are worth testing, and counts all that were looked at. */
static size_t screen(const search *self, change *changes, double *tried)
{
    const double least_change = FDIV_TUNED(correlation_change),
                 least_z = FDIV_TUNED(correlation_screen);
    size_t found = 0;
    for (size_t a = 0; a < self->count; a++)
        for (size_t b = self->firsts[self->features[a].column + 1]; b < self->count; b++) {
            change it = {&self->features[a], &self->features[b], {0}, 1};
            bool is_usable = true;
            for (int side = 0; side < FDIV_SIDES; side++) {
                it.correlation[side] =
                    fdiv_clamp(self->side[side].correlations[a * self->pitch + b], -1, 1);
                is_usable &= it.a->is_usable[side] && it.b->is_usable[side];
            }
            double error =
                sqrt(least_variance(self, FDIV_P, &it) + least_variance(self, FDIV_Q, &it));
            *tried += is_usable;
            if (is_usable && size_of(&it) >= fmax(least_change, least_z * error))
                changes[found++] = it;
        }
    qsort(changes, found, sizeof *changes, largest_first);
    return fdiv_min(found, MOST_TESTED);
}

static fdiv_excerpt name_of(const search *self, const feature *it)
{
    const size_t longest = 60;
    const fdiv_binned_column *binned = &self->binned[it->column];
    fdiv_excerpt name = fdiv_shorten(binned->column->name, longest), out;
    if (it->kind == CATEGORY)
        fdiv_format(
            out.text, sizeof out.text, "'%s' being '%s'", name.text,
            fdiv_shorten(binned->column->labels[(size_t)binned->lows[it->bin]], longest).text);
    else
        fdiv_format(out.text, sizeof out.text, "'%s'%s", name.text,
                    it->kind == SIZE      ? " being extreme"
                    : it->kind == MISSING ? " being missing"
                                          : "");
    return out;
}

static void put_change(const search *self, const change *it, fdiv_result *record)
{
    fdiv_result *columns = fdiv_put_list(record, "columns");
    fdiv_put_text(columns, NULL, "%s", self->pair->columns[it->a->column].name);
    fdiv_put_text(columns, NULL, "%s", self->pair->columns[it->b->column].name);
    fdiv_result *correlation = fdiv_put_list(record, "correlation");
    fdiv_put_number(record, "pvalue", it->pvalue);
    double p = it->correlation[FDIV_P], q = it->correlation[FDIV_Q];
    if (it->a->kind == SCORE && it->b->kind == SCORE)
        fdiv_put_text(record, "description", "rank correlation %+.2f in P against %+.2f", p, q);
    else
        fdiv_put_text(record, "description", "correlation of %s with %s: %+.2f in P against %+.2f",
                      name_of(self, it->a).text, name_of(self, it->b).text, p, q);
    fdiv_result *grid = fdiv_put_record(record, "grid");
    for (int side = 0; side < FDIV_SIDES; side++) {
        const side_work *work = &self->side[side];
        const uint8_t *x = work->levels + it->a->column * work->count,
                      *y = work->levels + it->b->column * work->count;
        double shares[GRID * GRID] = {0};
        for (size_t i = 0; i < work->count; i++)
            if (x[i] < GRID && y[i] < GRID)
                shares[y[i] * GRID + x[i]] += work->weights[i] / (double)work->count;
        fdiv_put_number(correlation, NULL, it->correlation[side]);
        fdiv_put_array(grid, side == FDIV_P ? "p" : "q", shares, FDIV_COUNT(shares));
    }
}

/* A pair is listed once, by its simplest features that changed by half as much as any. */
static void keep_change(const change *it, change *listed, size_t *count)
{
    for (change *other = listed; other < listed + *count; other++)
        if (other->a->column == it->a->column && other->b->column == it->b->column) {
            if (it->a->kind + it->b->kind < other->a->kind + other->b->kind &&
                2 * size_of(it) > size_of(other))
                *other = *it;
            return;
        }
    if (*count < MOST_LISTED)
        listed[(*count)++] = *it;
}

fdiv_status fdiv_put_correlations(fdiv_job *job, const fdiv_pair *pair,
                                  const fdiv_binned_column *binned, double level,
                                  fdiv_result *pairs)
{
    search *self = FDIV_NEW(job, search, 1);
    self->pair = pair;
    self->binned = binned;
    choose_features(self);
    if (self->columns < pair->width)
        FDIV_TRY(fdiv_note(job, "changed pairs were sought among the first %zu columns only",
                           self->columns));
    if (pair->width < 2 || self->count < 2)
        return FDIV_OK;
    fdiv_stage(job, "comparing pairs of columns", 0);
    FDIV_TRY(measure(job, self));
    change listed[MOST_LISTED], *changes = FDIV_NEW(job, change, self->count * self->count / 2);
    double tried = 0;
    size_t found = screen(self, changes, &tried), count = 0;
    for (change *it = changes; it < changes + found; it++) {
        it->pvalue = tried * wald_test(self, it);
        if (it->pvalue <= level)
            keep_change(it, listed, &count);
    }
    qsort(listed, count, sizeof *listed, largest_first);
    for (size_t k = 0; k < count; k++)
        put_change(self, &listed[k], fdiv_put_record(pairs, NULL));
    return FDIV_OK;
}
