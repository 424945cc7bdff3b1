#include "explain/causes.h"

#include "explain/mixture.h"
#include "inference/tuning.h"

enum { MOST_ROWS = 8192, FEWEST_ROWS = 10 };

/* Systematic sampling, no denser than the effective rows. */
fdiv_status fdiv_sample_for_causes(fdiv_job *job, const fdiv_pooled *pooled, const fdiv_rule *rule,
                                   fdiv_cause_sample *sample)
{
    *sample = (fdiv_cause_sample){.pooled = pooled};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &pooled->pair->units.side[side];
        size_t first = side == FDIV_P ? 0 : pooled->rows - units->rows, count = 0;
        double total = 0, sum = 0;
        for (size_t i = 0; i < units->rows; i++)
            total += fdiv_rule_holds(pooled, rule, first + i) ? fdiv_weight_of(units, i) : 0;
        double step = fmax(total / MOST_ROWS, 1);
        uint32_t *picks = FDIV_NEW(job, uint32_t, MOST_ROWS + 1);
        for (uint32_t i = 0; i < units->rows; i++) {
            sum += fdiv_rule_holds(pooled, rule, first + i) ? fdiv_weight_of(units, i) : 0;
            while (((double)count + 0.5) * step < sum && count <= MOST_ROWS)
                picks[count++] = i;
        }
        sample->rows[side] = (fdiv_rows){picks, 0, count};
        sample->effective[side] =
            fmin(total * fdiv_effective_rows(units) / (double)units->rows, (double)count);
    }
    return FDIV_OK;
}

/* With room to sort. */
static fdiv_status read_column(fdiv_job *job, const fdiv_cause_sample *sample, int side,
                               size_t column, double **values)
{
    *values = FDIV_NEW(job, double, 2 * sample->rows[side].count + 1);
    fdiv_values_copy(sample->pooled->pair->side[side].values[column], sample->rows[side], *values);
    return FDIV_OK;
}

static bool fit_grid(const fdiv_cause_sample *sample, const fdiv_sorted sorted[FDIV_SIDES],
                     fdiv_cdf_grid *grid)
{
    double per_row = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        if (sorted[side].count < FEWEST_ROWS)
            return false;
        per_row +=
            (double)sample->rows[side].count / (double)sorted[side].count / sample->effective[side];
    }
    fdiv_cdf_grid_fit(sorted, 1 / per_row, grid);
    return true;
}

/* The z-score of a share's rise from q to p, by Anscombe's arcsine transformation. */
static double rise_of(double p, double q, double rows)
{
    double extra = 0.375 / rows;
    return 2 * sqrt(rows) *
           (asin(sqrt((p + extra) / (1 + 2 * extra))) - asin(sqrt((q + extra) / (1 + 2 * extra))));
}

static const double clear_rise = 4;

static double share_of(fdiv_sorted sorted, double x)
{
    size_t end = fdiv_count_below(sorted.values, sorted.count, nextafter(x, INFINITY));
    return (double)(end - fdiv_count_below(sorted.values, sorted.count, x)) / (double)sorted.count;
}

/* New labels that hold as many rows as some lost ones did. */
static fdiv_cause find_renaming(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                                fdiv_cause cause)
{
    double totals[FDIV_SIDES] = {0}, most[FDIV_SIDES] = {0}, codes[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t first = 0, end = 0; first < sorted[side].count; first = end) {
            end = fdiv_end_of_ties(sorted[side], first);
            double code = sorted[side].values[first], share = share_of(sorted[side], code);
            if (end - first < FEWEST_ROWS || share_of(sorted[!side], code) > 0)
                continue;
            totals[side] += share;
            codes[side] = share > most[side] ? code : codes[side];
            most[side] = fmax(share, most[side]);
        }
    double p = fmin(totals[FDIV_P], 1), q = fmin(totals[FDIV_Q], 1);
    if (rise_of(fmin(p, q), 0, grid->rows) > clear_rise &&
        fabs(rise_of(p, q, grid->rows)) < clear_rise - 1)
        cause = (fdiv_cause){FDIV_CAUSE_RENAMING, cause.column, (size_t)codes[FDIV_Q], p,
                             .amount = codes[FDIV_P]};
    return cause;
}

/* The value whose share rose most, if no other comes near. */
static fdiv_cause find_default(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                               fdiv_cause cause)
{
    fdiv_sorted p = sorted[FDIV_P], q = sorted[FDIV_Q];
    double most = 0, second = 0;
    cause.share = 0;
    for (size_t first = 0, end = 0; first < p.count; first = end) {
        end = fdiv_end_of_ties(p, first);
        if (end - first < FEWEST_ROWS)
            continue;
        double x = p.values[first], of_p = (double)(end - first) / (double)p.count;
        double of_q = share_of(q, x);
        double rise = rise_of(of_p, of_q, grid->rows);
        second = fmax(second, fmin(rise, most));
        if (rise > most) {
            most = rise;
            cause.amount = x;
            cause.share = (of_p - of_q) / (1 - of_q);
        }
    }
    fdiv_changed filled = {{&cause.amount, 1}, 1, 0};
    if (most > clear_rise && second < fmax(clear_rise - 0.5, most / 3) &&
        fdiv_mixture_fits(grid, fdiv_fit_mixture(grid, filled, cause.share)))
        cause.kind = FDIV_CAUSE_DEFAULT;
    return cause;
}

/* A second parameter, the share, fits many a smooth change, so it needs more to explain. */
static fdiv_cause find_rescaling(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                                 bool is_dates, fdiv_cause cause)
{
    double least = INFINITY;
    for (int is_factor = !is_dates; is_factor >= 0; is_factor--) {
        double amount = 0;
        fdiv_mixture_fit fit = fdiv_fit_rescaling(grid, sorted, is_factor, &amount);
        double needed = (fit.share < 1 ? 15 : 5) * fmax(fit.distance, 1);
        double distance = fit.distance + (fit.share < 1);
        if (fdiv_mixture_fits(grid, fit) && grid->distance > needed && distance < least) {
            least = distance;
            cause.kind = is_factor ? FDIV_CAUSE_FACTOR : FDIV_CAUSE_OFFSET;
            cause.amount = amount;
            cause.share = fit.share;
        }
    }
    return cause;
}

fdiv_status fdiv_find_value_cause(fdiv_job *job, const fdiv_cause_sample *sample, fdiv_cause *cause)
{
    const fdiv_column *column = sample->pooled->columns[cause->column].column;
    fdiv_arena mark = job->arena;
    fdiv_sorted sorted[FDIV_SIDES];
    double missing[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t count = sample->rows[side].count, lacking = 0;
        FDIV_TRY(read_column(job, sample, side, cause->column, &sorted[side].values));
        for (size_t i = 0; i < count; i++)
            lacking += isnan(sorted[side].values[i]) != 0;
        missing[side] = (double)lacking / fmax((double)count, 1);
        sorted[side] = fdiv_sort_finite(sorted[side].values, count);
    }
    fdiv_cause found = {.column = cause->column};
    fdiv_cdf_grid grid;
    double rows = 1 / (1 / sample->effective[FDIV_P] + 1 / sample->effective[FDIV_Q]);
    if (rise_of(missing[FDIV_P], missing[FDIV_Q], rows) > clear_rise) {
        found.kind = FDIV_CAUSE_MISSING;
        found.share = (missing[FDIV_P] - missing[FDIV_Q]) / (1 - missing[FDIV_Q]);
    } else if (fit_grid(sample, sorted, &grid)) {
        found = column->labels ? find_renaming(&grid, sorted, found) : found;
        found = found.kind ? found : find_default(&grid, sorted, found);
        if (!found.kind && !column->labels && column->origins.count == 0)
            found = find_rescaling(&grid, sorted, column->is_dates, found);
    }
    *cause = found.kind ? found : *cause;
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

/* ---- Swaps --------------------------------------------------------------------------------- */

/* What a swap of a and b must reproduce. The last two are products with the witness's score. */
enum { FIRST, SECOND, DIFFERENCE, DIFFERENCE_LINK, SUM_LINK, STATISTICS };

typedef struct {
    const fdiv_cause_sample *sample;
    double *a[FDIV_SIDES], *b[FDIV_SIDES];
    const float *witness;
    double centre; /* of a + b */
} swap_rows;

static fdiv_status sort_statistic(fdiv_job *job, const swap_rows *self, int statistic, int side,
                                  bool is_swapped, fdiv_sorted *sorted)
{
    fdiv_rows rows = self->sample->rows[side];
    const double *a = (is_swapped ? self->b : self->a)[side],
                 *b = (is_swapped ? self->a : self->b)[side];
    const float *witness =
        self->witness + (side == FDIV_P ? 0 : self->sample->pooled->pair->side[FDIV_P].rows);
    double *x = FDIV_NEW(job, double, 2 * rows.count + 1);
    for (size_t i = 0; i < rows.count; i++) {
        double score = witness[fdiv_row_of(rows, i)];
        x[i] = (double[]){a[i], b[i], a[i] - b[i], (a[i] - b[i]) * score,
                          (a[i] + b[i] - self->centre) * score}[statistic];
    }
    *sorted = fdiv_sort_finite(x, rows.count);
    return FDIV_OK;
}

static fdiv_status test_swap(fdiv_job *job, const swap_rows *self, double *share)
{
    fdiv_cdf_grid *grids = FDIV_NEW(job, fdiv_cdf_grid, STATISTICS);
    fdiv_changed changed[STATISTICS];
    double best_gain = 0, best_share = 0, gain = 0, misfit = 0;
    for (int k = 0; k < STATISTICS; k++) {
        fdiv_sorted sorted[FDIV_SIDES];
        changed[k] = (fdiv_changed){.factor = 1};
        for (int side = 0; side < FDIV_SIDES; side++)
            FDIV_TRY(sort_statistic(job, self, k, side, false, &sorted[side]));
        FDIV_TRY(sort_statistic(job, self, k, FDIV_Q, true, &changed[k].values));
        if (!fit_grid(self->sample, sorted, &grids[k]) || changed[k].values.count == 0)
            return FDIV_OK;
        fdiv_mixture_fit fit = fdiv_fit_mixture(&grids[k], changed[k], NAN);
        if (!fdiv_mixture_fits(&grids[k], (fdiv_mixture_fit){0, fit.distance / 1.5}))
            return FDIV_OK;
        best_share = grids[k].distance - fit.distance > best_gain ? fit.share : best_share;
        best_gain = fmax(best_gain, grids[k].distance - fit.distance);
    }
    for (int k = 0; k < STATISTICS; k++) {
        fdiv_mixture_fit fit = fdiv_fit_mixture(&grids[k], changed[k], best_share);
        if (!fdiv_mixture_fits(&grids[k], (fdiv_mixture_fit){0, fit.distance / 1.5}))
            return FDIV_OK;
        gain += grids[k].distance - fit.distance;
        misfit += fmax(fit.distance - 1, 0);
    }
    *share = gain > FDIV_TUNED(swap_least_gain) + 2 * misfit ? best_share : 0;
    return FDIV_OK;
}

fdiv_status fdiv_find_swap(fdiv_job *job, const fdiv_cause_sample *sample, size_t other,
                           size_t witness, fdiv_cause *cause)
{
    const fdiv_pooled *pooled = sample->pooled;
    if (pooled->columns[cause->column].column->labels || pooled->columns[other].column->labels)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    swap_rows self = {sample, .witness = witness < pooled->width
                                             ? fdiv_leading_feature(pooled, witness)
                                             : FDIV_NEW(job, float, pooled->rows)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        FDIV_TRY(read_column(job, sample, side, cause->column, &self.a[side]));
        FDIV_TRY(read_column(job, sample, side, other, &self.b[side]));
    }
    double room[2 * 256], share = 0;
    for (int k = 0; k < 2; k++)
        self.centre +=
            fdiv_quantile(fdiv_sort_few((k ? self.a : self.b)[FDIV_Q], sample->rows[FDIV_Q].count,
                                        FDIV_COUNT(room) / 2, room),
                          0.5);
    FDIV_TRY(test_swap(job, &self, &share));
    if (share > 0)
        *cause = (fdiv_cause){FDIV_CAUSE_SWAP, cause->column, other, .share = share};
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

/* ---- Links --------------------------------------------------------------------------------- */

void fdiv_cross_tabulate(const fdiv_pooled *pooled, size_t a, size_t b,
                         double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS])
{
    memset(shares, 0, FDIV_SIDES * sizeof *shares);
    const uint8_t *x = pooled->columns[a].level_of, *y = pooled->columns[b].level_of;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &pooled->pair->units.side[side];
        for (size_t i = 0; i < units->rows; i++)
            shares[side][*y++][*x++] += fdiv_weight_of(units, i) / (double)units->rows;
    }
}

/* With Bergsma's correction for bias. */
static double cramers_v(double shares[FDIV_MOST_LEVELS][FDIV_MOST_LEVELS], double rows)
{
    double across[FDIV_MOST_LEVELS] = {0}, up[FDIV_MOST_LEVELS] = {0}, wide = -1, high = -1,
           sum = -1;
    for (size_t y = 0; y < FDIV_MOST_LEVELS; y++)
        for (size_t x = 0; x < FDIV_MOST_LEVELS; x++) {
            across[x] += shares[y][x];
            up[y] += shares[y][x];
        }
    for (size_t y = 0; y < FDIV_MOST_LEVELS; y++) {
        wide += across[y] > 0;
        high += up[y] > 0;
        for (size_t x = 0; x < FDIV_MOST_LEVELS; x++)
            sum += shares[y][x] > 0 ? fdiv_square(shares[y][x]) / (across[x] * up[y]) : 0;
    }
    return sqrt(fmax(sum - wide * high / rows, 0) / fmax(fmin(wide, high), 1));
}

static double correlation_on(const fdiv_pooled *pooled, int side, size_t a, size_t b)
{
    const float *x = fdiv_leading_feature(pooled, a), *y = fdiv_leading_feature(pooled, b);
    size_t rows = pooled->pair->side[side].rows, first = side == FDIV_P ? 0 : pooled->rows - rows;
    double total = 0, sx = 0, sy = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = first; i < first + rows; i++) {
        double weight = fabsf(pooled->side[i]);
        total += weight;
        sx += weight * x[i];
        sy += weight * y[i];
        xx += weight * x[i] * x[i];
        yy += weight * y[i] * y[i];
        xy += weight * x[i] * y[i];
    }
    double spread = (xx - sx * sx / total) * (yy - sy * sy / total);
    return spread > 1e-9 * total * total ? fdiv_clamp((xy - sx * sy / total) / sqrt(spread), -1, 1)
                                         : 0;
}

static double fall_of(const fdiv_cause *cause)
{
    double q = cause->association[FDIV_Q];
    return (q - cause->association[FDIV_P]) * (q < 0 ? -1 : 1);
}

void fdiv_find_lost_link(const fdiv_pooled *pooled, size_t other, fdiv_cause *cause)
{
    double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS], per_row = 0;
    fdiv_cause found = {FDIV_CAUSE_LINK, cause->column, other, .share = 0};
    bool has_labels =
        pooled->columns[cause->column].column->labels || pooled->columns[other].column->labels;
    if (has_labels)
        fdiv_cross_tabulate(pooled, cause->column, other, shares);
    for (int side = 0; side < FDIV_SIDES; side++) {
        double rows = fdiv_effective_rows(&pooled->pair->units.side[side]);
        per_row += 1 / fmax(rows - 3, 1);
        found.association[side] = has_labels ? cramers_v(shares[side], rows)
                                             : correlation_on(pooled, side, cause->column, other);
    }
    double q = fmin(fabs(found.association[FDIV_Q]), 0.9999),
           p = fmax(q - fall_of(&found), -0.9999);
    found.share = fmin(1 - p / q, 1);
    bool is_clear =
        p < q - 0.015 && atanh(q) - atanh(p) > clear_rise * sqrt(per_row); /* Fisher's z */
    if (is_clear && q > clear_rise * sqrt(per_row) && fall_of(&found) > fall_of(cause))
        *cause = found;
}
