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
    if (rise_of(fmin(p, q), 0, grid->rows) > FDIV_TUNED(cause_clear) &&
        fabs(rise_of(p, q, grid->rows)) < FDIV_TUNED(cause_clear) - 1)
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
    if (most > FDIV_TUNED(cause_clear) && second < fmax(FDIV_TUNED(cause_clear) - 0.5, most / 3) &&
        fdiv_mixture_fits(grid, fdiv_fit_mixture(grid, filled, cause.share)))
        cause.kind = FDIV_CAUSE_DEFAULT;
    return cause;
}

/* Whether P is Q with all of its values changed to these, which are in order. */
static bool is_reproduced(const fdiv_cdf_grid *grid, fdiv_sorted changed)
{
    return fdiv_mixture_fits(grid, fdiv_fit_mixture(grid, (fdiv_changed){changed, 1, 0}, 1));
}

static bool is_multiple(double x, double step)
{
    return fabs(x / step - nearbyint(x / step)) < 1e-3;
}

/* All of P's values are multiples of their least gap, and many of Q's are not. */
static fdiv_cause find_rounding(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                                double *workspace, fdiv_cause cause)
{
    static double (*const modes[])(double) = {nearbyint, round, floor, trunc};
    fdiv_sorted p = sorted[FDIV_P], q = sorted[FDIV_Q];
    double gap = INFINITY, range = p.values[p.count - 1] - p.values[0], shares[FDIV_SIDES] = {0};
    for (size_t i = 1; i < p.count; i++)
        gap = p.values[i] > p.values[i - 1] ? fmin(gap, p.values[i] - p.values[i - 1]) : gap;
    double step = range / nearbyint(range / gap);
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t i = 0; i < sorted[side].count; i++)
            shares[side] += is_multiple(sorted[side].values[i], step);
        shares[side] /= (double)sorted[side].count;
    }
    if (shares[FDIV_P] < 1 || shares[FDIV_Q] > 0.75 ||
        rise_of(1, shares[FDIV_Q], grid->rows) < FDIV_TUNED(cause_clear))
        return cause;
    for (size_t mode = 0; mode < FDIV_COUNT(modes); mode++) {
        for (size_t i = 0; i < q.count; i++) /* a quotient may fall just short of a whole number */
            workspace[i] = step * modes[mode]((float)(q.values[i] / step));
        if (is_reproduced(grid, (fdiv_sorted){workspace, q.count}))
            return (fdiv_cause){FDIV_CAUSE_ROUNDING, cause.column, .share = 1, .amount = step};
    }
    return cause;
}

/* The rows that Q has beyond P's range pile up at its ends. The end with more of them is named. */
static fdiv_cause find_limit(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                             double *workspace, fdiv_cause cause)
{
    fdiv_sorted p = sorted[FDIV_P], q = sorted[FDIV_Q], clipped = {workspace, q.count};
    double low = p.values[0], high = p.values[p.count - 1];
    for (size_t i = 0; i < q.count; i++)
        workspace[i] = fdiv_clamp(q.values[i], low, high);
    double raised = share_of(clipped, low) - share_of(q, low),
           lowered = share_of(clipped, high) - share_of(q, high);
    double limit = lowered > raised ? high : low, moved = fmax(raised, lowered);
    double before = share_of(q, limit), after = share_of(p, limit);
    if (low < high && rise_of(after, before, grid->rows) > FDIV_TUNED(cause_clear) &&
        fabs(rise_of(after, fmin(before + moved, 1), grid->rows)) < FDIV_TUNED(cause_clear) - 1 &&
        is_reproduced(grid, clipped))
        cause = (fdiv_cause){lowered > raised ? FDIV_CAUSE_CAP : FDIV_CAUSE_FLOOR, cause.column,
                             .share = moved, .amount = limit};
    return cause;
}

/* A second parameter fits many a smooth change, so it needs more to explain. */
static bool accounts_for(const fdiv_cdf_grid *grid, fdiv_mixture_fit fit, bool has_two_parameters)
{
    return fdiv_mixture_fits(grid, fit) &&
           grid->distance > (has_two_parameters ? 15 : 5) * fmax(fit.distance, 1);
}

/* An offset mimics a change of sign in a symmetric column, but only by a coincidence of its size.
 */
static fdiv_cause find_rescaling(const fdiv_cdf_grid *grid, const fdiv_sorted sorted[FDIV_SIDES],
                                 bool is_dates, fdiv_cause cause)
{
    double least = INFINITY;
    for (int is_factor = !is_dates; is_factor >= 0; is_factor--) {
        double amount = 0;
        fdiv_mixture_fit fit = fdiv_fit_rescaling(grid, sorted, is_factor, &amount);
        double distance = fit.distance + (fit.share < 1);
        if (accounts_for(grid, fit, fit.share < 1) && distance < least) {
            least = is_factor && amount == -1 ? 0 : distance;
            cause.kind = is_factor ? FDIV_CAUSE_FACTOR : FDIV_CAUSE_OFFSET;
            cause.amount = amount;
            cause.share = fit.share;
        }
    }
    if (cause.kind || is_dates)
        return cause;
    fdiv_changed line;
    if (accounts_for(grid, fdiv_fit_line(grid, sorted, &line), true))
        cause = (fdiv_cause){FDIV_CAUSE_LINEAR, cause.column, .share = 1, .amount = line.factor,
                             .offset = line.offset};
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
    if (rise_of(missing[FDIV_P], missing[FDIV_Q], rows) > FDIV_TUNED(cause_clear)) {
        found.kind = FDIV_CAUSE_MISSING;
        found.share = (missing[FDIV_P] - missing[FDIV_Q]) / (1 - missing[FDIV_Q]);
    } else if (fit_grid(sample, sorted, &grid)) {
        double *workspace = sorted[FDIV_Q].values + sorted[FDIV_Q].count;
        bool is_measured = !column->labels && column->origins.count == 0;
        found = column->labels ? find_renaming(&grid, sorted, found)
                               : find_limit(&grid, sorted, workspace, found);
        if (is_measured && !column->is_dates)
            found = find_rounding(&grid, sorted, workspace, found);
        found = found.kind ? found : find_default(&grid, sorted, found);
        if (!found.kind && is_measured)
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
    double best_gain = 0, best_share = 0, gain = 0, misfit = 0, excess_of_all = 0;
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
        excess_of_all += fdiv_fit_mixture(&grids[k], changed[k], 1).distance - fit.distance;
        if (!fdiv_mixture_fits(&grids[k], (fdiv_mixture_fit){0, fit.distance / 1.5}))
            return FDIV_OK;
        gain += grids[k].distance - fit.distance;
        misfit += fmax(fit.distance - 1, 0);
    }
    if (gain > FDIV_TUNED(swap_least_gain) + 2 * misfit)
        *share = excess_of_all < STATISTICS ? 1 : best_share;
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
