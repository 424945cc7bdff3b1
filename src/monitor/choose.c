#include "monitor/choose.h"

#include "base/numeric.h"
#include "base/random.h"
#include "monitor/links.h"
#include "monitor/scores.h"

enum { MOST_PAIRS = 300 };

/* The rows that must stay together: those of a window, or else of a unit. */
static size_t group_of(const fdiv_learning *self, size_t row)
{
    if (self->windows.of_row)
        return self->reference.windows->part_of[row] / FDIV_WINDOW_PARTS;
    if (self->reference.rows)
        return fdiv_unit_of(self->pair.units.side, row);
    const fdiv_counts *counts = &self->reference.profile->counts;
    return fdiv_groups_by_key(&counts->grouping) ? counts->sampled_rows[row].unit : row;
}

static bool is_known(const fdiv_learning *self, size_t j, size_t bin)
{
    return bin < self->baseline->frame->bins[j].count && self->fine[j][bin] > 0;
}

/* A row of the reference counts as new if the others would not have made its value known: that is
 * Good and Turing's estimate, with groups of rows in the place of rows. Labels that arrive in time
 * stay for a while, so their groups are the quarters of the reference. */
static fdiv_status mark_new(fdiv_job *job, const fdiv_learning *self, size_t j, uint8_t *bin_of)
{
    size_t count = fdiv_fine_bins(self->baseline->frame, j);
    double few = 2 * (self->effects ? fmin(self->effects[j].effect, 25) : 1);
    size_t *first_group = FDIV_NEW(job, size_t, count);
    bool *is_spread = FDIV_NEW(job, bool, count);
    size_t joined = self->windows.of_row && self->baseline->frame->schema.columns[j].labels
                        ? fdiv_pieces(self->reference.windows->count, 4)
                        : 1;
    for (size_t i = 0; self->reference.rows && i < self->rows.count; i++) {
        size_t bin = self->rows.fine[j][i], group = group_of(self, i) / joined + 1;
        is_spread[bin] |= first_group[bin] && first_group[bin] != group;
        first_group[bin] = group;
    }
    for (size_t b = 0; b < count; b++)
        bin_of[b] = !is_known(self, j, b) || self->fine[j][b] <= few ||
                    (self->reference.rows && !is_spread[b]);
    bin_of[count - 2] = FDIV_NO_BIN;
    return FDIV_OK;
}

static fdiv_status add_column_views(fdiv_job *job, const fdiv_learning *self, size_t j)
{
    fdiv_baseline *baseline = self->baseline;
    const fdiv_column *column = &baseline->frame->schema.columns[j];
    size_t count = fdiv_fine_bins(baseline->frame, j);
    uint8_t *is_missing = FDIV_NEW(job, uint8_t, 2 * count), *is_new = is_missing + count;
    baseline->views[j] = (fdiv_monitored_view){FDIV_VIEW_VALUES, .column = j};
    FDIV_TRY(fdiv_merge_fine_bins(job, baseline->frame, self->fine[j], &baseline->views[j],
                                  &baseline->columns[j]));
    is_missing[count - 2] = 1;
    baseline->views[baseline->view_count++] =
        (fdiv_monitored_view){FDIV_VIEW_MISSING, j, .bins = 2, is_missing};
    FDIV_TRY(mark_new(job, self, j, is_new));
    double rows[2] = {0};
    for (size_t b = 0; b < count; b++)
        rows[is_new[b] == 1] += b == count - 2 ? 0 : self->fine[j][b];
    if (rows[1] < rows[0])
        baseline->views[baseline->view_count++] =
            (fdiv_monitored_view){FDIV_VIEW_NEW, j, .bins = 2, is_new};
    if (self->rows.count > 0 && !column->labels && !column->is_dates)
        baseline->views[baseline->view_count++] =
            (fdiv_monitored_view){FDIV_VIEW_DECIMALS, j, .bins = FDIV_DECIMAL_BINS};
    return FDIV_OK;
}

/* All pairs of a narrow table, and otherwise those that stand closest. */
static void add_pairs(fdiv_baseline *baseline, size_t width)
{
    const fdiv_column *columns = baseline->frame->schema.columns;
    for (size_t gap = 1, count = 0; gap < width && count < MOST_PAIRS; gap++)
        for (size_t a = 0, b = gap; b < width; a++, b++, count++) {
            size_t of_a = baseline->columns[a].levels, of_b = baseline->columns[b].levels;
            bool swaps = !columns[a].labels && columns[b].labels;
            if (of_a > 1 && of_b > 1)
                baseline->views[baseline->view_count++] = (fdiv_monitored_view){
                    FDIV_VIEW_PAIR, swaps ? b : a, swaps ? a : b, .bins = of_a * of_b};
        }
}

/* Each edge lies just past a quantile, and so past its ties and their rounding. */
static fdiv_status add_quantile_view(fdiv_job *job, fdiv_sorted sorted, const double *shares,
                                     size_t count, fdiv_monitored_view view,
                                     fdiv_baseline *baseline)
{
    const double margin = 0.003;
    view.edges = FDIV_NEW(job, double, count);
    view.bins = 1;
    for (size_t k = 0; sorted.count > 0 && k < count; k++) {
        double quantile = fdiv_quantile(sorted, shares[k]);
        if (k == 0 || quantile > view.edges[view.bins - 2])
            view.edges[view.bins++ - 1] = quantile + margin * fabs(quantile);
    }
    baseline->views[baseline->view_count++] = view;
    return FDIV_OK;
}

/* A column that moves smoothly in time is also watched for rough steps, and for none. */
static fdiv_status add_steps(fdiv_job *job, const fdiv_learning *self, size_t j, double *room)
{
    static const double shares[] = {0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99};
    fdiv_baseline *baseline = self->baseline;
    fdiv_row_steps(&self->rows, j, room);
    fdiv_sorted steps = fdiv_sort_finite(room, self->rows.count);
    if (!baseline->columns[j].scores || steps.count == 0 ||
        fdiv_quantile(steps, 0.75) > baseline->columns[j].scaling.scale)
        return FDIV_OK;
    return add_quantile_view(job, steps, shares, FDIV_COUNT(shares),
                             (fdiv_monitored_view){FDIV_VIEW_STEP, .column = j}, baseline);
}

/* Many columns that each change a little may change a row's mean or its mean square clearly. */
static fdiv_status add_means(fdiv_job *job, const fdiv_learning *self, double *room)
{
    static const double shares[] = {0.003, 0.01, 0.03, 0.06, 0.1,  0.2,  0.3,  0.4,   0.5,
                                    0.6,   0.7,  0.8,  0.9,  0.94, 0.97, 0.99, 0.997, 0.999};
    fdiv_monitored_view view = {0};
    size_t numbers = 0;
    for (size_t j = self->width; j-- > 0;) {
        numbers += self->baseline->columns[j].scores != NULL;
        view.column = self->baseline->columns[j].scores ? j : view.column;
    }
    for (view.kind = FDIV_VIEW_MEAN; numbers > 2 && view.kind < FDIV_VIEW_KINDS; view.kind++) {
        fdiv_row_means(self->baseline, &self->rows, view.kind, room);
        fdiv_sorted means = fdiv_sort_finite(room, self->rows.count);
        FDIV_TRY(add_quantile_view(job, means, shares, FDIV_COUNT(shares), view, self->baseline));
    }
    return FDIV_OK;
}

static fdiv_status add_row_views(fdiv_job *job, fdiv_learning *self)
{
    fdiv_viewed_rows *rows = &self->rows;
    bool take_turns = self->windows.of_row || self->pair.units.is_series;
    double in_first = 0, total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        rows->folds[i] = (take_turns ? group_of(self, i) : fdiv_mix(group_of(self, i) + 1)) % 2;
        total += rows->weights ? rows->weights[i] : 1;
        in_first += rows->folds[i] ? 0 : rows->weights ? rows->weights[i] : 1;
    }
    self->baseline->fold_share = in_first / total;
    FDIV_TRY(fdiv_merge_row_bins(job, self->baseline, rows));
    add_pairs(self->baseline, self->width);
    FDIV_TRY(fdiv_fit_links(job, rows, self->baseline));
    double *room = FDIV_NEW(job, double, 2 * rows->count);
    FDIV_TRY(add_means(job, self, room));
    if (!self->windows.of_row || !self->pair.units.is_series)
        return FDIV_OK;
    FDIV_TRY(fdiv_order_rows(job, self->pair.keys.time.values[FDIV_P], &self->baseline->usual_gap,
                             rows));
    for (uint32_t i = 0; rows->before && i < rows->count; i++) /* no window sees the step into it */
        rows->before[i] =
            group_of(self, i) == group_of(self, rows->before[i]) ? rows->before[i] : i;
    for (size_t j = 0; self->baseline->usual_gap > 0 && j < self->width; j++)
        FDIV_TRY(add_steps(job, self, j, room));
    return FDIV_OK;
}

fdiv_status fdiv_choose_views(fdiv_job *job, fdiv_learning *self)
{
    fdiv_baseline *baseline = self->baseline;
    size_t each = FDIV_VIEW_LINK + FDIV_MOST_LINKS + 1; /* the last for pairs past MOST_PAIRS */
    baseline->columns = FDIV_NEW(job, fdiv_monitored_column, self->width);
    baseline->views = FDIV_NEW(job, fdiv_monitored_view, each * self->width + MOST_PAIRS + 2);
    baseline->view_count = self->width;
    for (size_t j = 0; j < self->width; j++)
        FDIV_TRY(add_column_views(job, self, j));
    return self->rows.count > 0 ? add_row_views(job, self) : FDIV_OK;
}

void fdiv_settle_new_values(const fdiv_learning *self)
{
    const fdiv_baseline *baseline = self->baseline;
    for (size_t v = 0; v < baseline->view_count; v++) {
        const fdiv_monitored_view *view = &baseline->views[v];
        size_t count = fdiv_fine_bins(baseline->frame, view->column);
        for (size_t b = 0; view->kind == FDIV_VIEW_NEW && b < count; b++)
            view->bin_of[b] = b == count - 2 ? FDIV_NO_BIN : !is_known(self, view->column, b);
    }
}
