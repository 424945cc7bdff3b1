#include "explain/contest.h"

#include "explain/selection.h"
#include "inference/tuning.h"

enum { FEW_COLUMNS = 12 };

/* Whether P has many rows in bins, from the `first` on, that the reference all but lacks. A run of
 * such bins needs more rows than chance would deal to P alone, where P has twice Q's density. */
static bool has_new_bins(const fdiv_side_model *model, const uint8_t *bin_of, size_t first,
                         size_t count)
{
    fdiv_score_sums bins[FDIV_BYTE_BINS], run = {0}, found = {0};
    double of_p = 0, odds = FDIV_TUNED(explain_new_ratio) * exp(model->pooled->prior_logit);
    double fewest = log((double)count) / log1p(exp(-model->pooled->prior_logit) / 2);
    fdiv_sum_bins(model, bin_of, count, bins);
    for (size_t bin = 0; bin < count; bin++) {
        bool is_new = bin >= first && bins[bin].of_p >= odds * (bins[bin].weight - bins[bin].of_p);
        of_p += bins[bin].of_p;
        if (is_new)
            fdiv_add_sums(&run, bins[bin]);
        if (is_new && bin + 1 < count)
            continue;
        if (run.of_p > fmax(odds * (run.weight - run.of_p + 0.5), fewest))
            fdiv_add_sums(&found, run);
        run = (fdiv_score_sums){0};
    }
    return found.of_p > 0.01 * of_p && found.of_p > 2 * odds * (found.weight - found.of_p + 1);
}

/* Whether a model of the sides has found rows in P that the reference all but lacks. */
static bool has_new_rows(const fdiv_side_model *model, uint8_t *workspace)
{
    double high = model->pooled->prior_logit + log(FDIV_TUNED(explain_new_ratio));
    for (size_t i = 0; i < model->pooled->rows; i++)
        workspace[i] = model->fit.logits[i] > high;
    return has_new_bins(model, workspace, 1, 2);
}

/* Selecting rows makes no new numbers, decimals or missing values, while a new label may well be a
 * new kind of row. `workspace` has a byte for each row. */
static bool has_new_values(const fdiv_explanation *self, size_t j, uint8_t *workspace)
{
    const fdiv_side_model *model = &self->unchanged;
    const fdiv_pooled_column *column = &model->pooled->columns[j];
    if (!fdiv_has_changed_alone(self, j))
        return false;
    if (has_new_bins(model, column->bin_of, column->column->labels ? column->bins - 1 : 0,
                     column->bins))
        return true;
    if (column->responses < 2) /* in a wide table, this would take long */
        return false;
    fdiv_count_decimals(model->pooled, j, workspace);
    return has_new_bins(model, workspace, 0, FDIV_DECIMAL_BINS);
}

typedef struct {
    fdiv_explanation *explanation;
    const fdiv_pooled *pooled;
    bool *is_sure;      /* for each column: it has a change that no selection of rows makes */
    uint8_t *workspace; /* a byte for each row */
    double size_of_values;
    fdiv_account mix; /* the smallest with a mix so far */
    fdiv_side_model model;
    double size;
} contest;

/* In columns, of which one that was surely altered costs nothing as such. */
static double size_of(const contest *self, const fdiv_account *account)
{
    double size = account->altered.count && account->selected.count ? 0.25 : 0;
    for (size_t j = 0; j < self->pooled->width; j++) {
        bool is_sure = self->is_sure[j];
        size += account->altered.has[j]    ? !is_sure
                : account->selected.has[j] ? 1 + 0.5 * is_sure
                                           : 0;
    }
    return size;
}

/* Whether altered values need most columns, as after a mix among correlated ones. */
static bool needs_most_columns(const contest *self)
{
    return 2 * self->explanation->best.altered.count > self->pooled->width;
}

/* Selects on the columns outside `altered`, and then completes that set. */
static fdiv_status try_mix(fdiv_job *job, contest *self, fdiv_column_set altered)
{
    const fdiv_column_set *by_values = &self->explanation->best.altered;
    fdiv_selection selection;
    fdiv_side_views views;
    double strongest = 0;
    FDIV_TRY(fdiv_find_selection(job, self->pooled, altered.has, &selection));
    if (selection.columns.count == 0 || selection.columns.count > by_values->count + 2)
        return FDIV_OK;
    size_t most = by_values->count + 2 - selection.columns.count;
    most = needs_most_columns(self) ? most : fdiv_min(most, FEW_COLUMNS);
    FDIV_TRY(fdiv_screen_columns(job, &selection.model, &views));
    FDIV_TRY(fdiv_find_cover(
        job, &views,
        (fdiv_cover_settings){self->explanation->threshold + FDIV_TUNED(explain_mix_margin),
                              selection.columns.has, most},
        &altered, &strongest));
    fdiv_account found = {altered, selection.columns};
    /* New rows were not selected from the reference, and the model cannot be tested on them. */
    double size = size_of(self, &found) + 1.5 * has_new_rows(&selection.model, self->workspace);
    /* Between two with a mix, one that needs altered columns too must be clearly smaller. */
    double lead = (double)(altered.count > 0) - (self->mix.altered.count > 0);
    bool is_vacuous =
        altered.count > 1 && altered.count + selection.columns.count == self->pooled->width;
    if (altered.count <= most && !is_vacuous && size + lead < self->size) {
        self->mix = found;
        self->model = selection.model;
        self->size = size;
    }
    return FDIV_OK;
}

/* The columns that changed most given all others. */
static fdiv_status rank_by_residual(fdiv_job *job, const fdiv_side_views *views, uint32_t *columns,
                                    size_t *count)
{
    size_t width = views->model->pooled->width, most = *count;
    float *evidence = FDIV_NEW(job, float, width);
    const bool *none = FDIV_NEW(job, bool, width);
    for (size_t k = 0; k < views->residual_count; k++) {
        const fdiv_residual_view *view = fdiv_screen_residual(views, k, none);
        evidence[view->columns[0]] = fmaxf(evidence[view->columns[0]], view->evidence);
    }
    *count = 0;
    for (uint32_t j = 0; j < width; j++)
        if (evidence[j] > 0)
            *count = fdiv_keep_largest(evidence, j, columns, *count, most);
    return FDIV_OK;
}

/* An altered column would mislead the selection, so the likely ones are left out in turn: none,
 * those that cannot have been selected on, and those that changed most given the rest. */
static fdiv_status find_mix(fdiv_job *job, contest *self)
{
    const fdiv_explanation *it = self->explanation;
    const fdiv_column_set *by_values = &it->best.altered;
    fdiv_column_set altered;
    FDIV_TRY(fdiv_column_set_new(job, self->pooled->width, &altered));
    FDIV_TRY(try_mix(job, self, altered));
    FDIV_TRY(fdiv_column_set_new(job, self->pooled->width, &altered));
    for (const uint32_t *j = by_values->columns; j < by_values->columns + by_values->count; j++)
        if (self->is_sure[*j] || !fdiv_has_changed_alone(it, *j))
            fdiv_column_set_add(&altered, *j);
    bool is_settled = self->size <= 2 && self->mix.altered.count == 0;
    if (altered.count > 0 && altered.count < by_values->count && !is_settled)
        FDIV_TRY(try_mix(job, self, altered));
    uint32_t suspects[2];
    size_t count = FDIV_COUNT(suspects);
    bool are_many_altered =
        isinf(self->size) && by_values->count > FEW_COLUMNS && !needs_most_columns(self);
    if (fmin(self->size, self->size_of_values) < 3 || are_many_altered)
        return FDIV_OK;
    FDIV_TRY(rank_by_residual(job, &it->views, suspects, &count));
    for (size_t k = 0; k < count && self->size >= 3; k++) {
        FDIV_TRY(fdiv_column_set_new(job, self->pooled->width, &altered));
        fdiv_column_set_add(&altered, suspects[k]);
        FDIV_TRY(try_mix(job, self, altered));
    }
    return FDIV_OK;
}

/* The log likelihood ratio of the mix against altered values, from the columns that the second
 * leaves unchanged. Their best predictor h of the mix's residuals should have moved by d under the
 * mix, and by 0 otherwise. If it moved by u, the ratio is (u d - d^2 / 2) / variance. */
static fdiv_status weigh_side_effects(fdiv_job *job, const contest *self, double *ratio)
{
    const fdiv_pooled *pooled = self->pooled;
    const fdiv_side_model *unchanged = &self->explanation->unchanged;
    size_t rows = pooled->features.count, count = 0;
    float *moves = FDIV_NEW(job, float, rows), *h = FDIV_NEW(job, float, rows);
    float *correlations = FDIV_NEW(job, float, pooled->features.width),
          *sizes = FDIV_NEW(job, float, pooled->width);
    double total = 0, squares = 0, variance = 0;
    for (size_t i = 0; i < pooled->rows; i++) {
        moves[i] = unchanged->fit.residual[i] - self->model.fit.residual[i];
        total += fabsf(pooled->side[i]);
        squares += pooled->side[i] != 0 ? moves[i] * moves[i] / fabsf(pooled->side[i]) : 0;
    }
    for (size_t f = 0; f < pooled->features.width; f++) {
        correlations[f] = pooled->kernels->dot(moves, fdiv_feature(pooled->features, f), rows) /
                          (float)sqrt(total * squares);
        sizes[pooled->column_of[f]] = fmaxf(sizes[pooled->column_of[f]], fabsf(correlations[f]));
    }
    uint32_t columns[FDIV_MOST_NEIGHBOURS];
    for (uint32_t j = 0; j < pooled->width; j++)
        if (!self->explanation->best.altered.has[j] && !self->mix.altered.has[j])
            count = fdiv_keep_largest(sizes, j, columns, count, FDIV_COUNT(columns));
    fdiv_regression fit = fdiv_regress(pooled, correlations, columns, count);
    fdiv_predict(pooled, &fit, h);
    for (size_t i = 0; i < pooled->rows; i++)
        variance += unchanged->of_row[i].variance * h[i] * h[i];
    double expected = pooled->kernels->dot(moves, h, rows),
           seen = pooled->kernels->dot(unchanged->fit.residual, h, rows);
    *ratio = variance > 0 ? (seen - expected / 2) * expected /
                                (variance * fdiv_design_effect_of(unchanged, h))
                          : 0;
    return FDIV_OK;
}

static bool is_like_labels(const fdiv_pooled_column *column)
{
    const size_t few = 24;
    size_t filled = 0;
    for (size_t bin = 0; bin < column->bins; bin++)
        filled += column->ranges[bin].low <= column->ranges[bin].high;
    return column->column->labels || filled <= few;
}

/* Whether selecting rows could well give what this cause does. A new kind of row brings a new label
 * too, but that would show in the other columns. */
static bool may_be_selection(const fdiv_side_model *model, const fdiv_cause *cause)
{
    const fdiv_pooled_column *column = &model->pooled->columns[cause->column];
    switch (cause->kind) {
    case FDIV_NO_CAUSE:
    case FDIV_CAUSE_LINK:
    case FDIV_CAUSE_LINEAR:
        return true;
    case FDIV_CAUSE_FACTOR:
    case FDIV_CAUSE_OFFSET:
        return cause->share < 1;
    case FDIV_CAUSE_DEFAULT:
    case FDIV_CAUSE_CAP:
    case FDIV_CAUSE_FLOOR:
        return is_like_labels(column) && !has_new_bins(model, column->bin_of, 0, column->bins);
    default:
        return false;
    }
}

static bool is_plain(const fdiv_explanation *self)
{
    const fdiv_column_set *altered = &self->best.altered;
    for (const uint32_t *j = altered->columns; j < altered->columns + altered->count; j++)
        if (may_be_selection(&self->unchanged, &self->causes[*j]))
            return false;
    return true;
}

fdiv_status fdiv_complete_explanation(fdiv_job *job, fdiv_explanation *explanation)
{
    const fdiv_pooled *pooled = explanation->unchanged.pooled;
    contest self = {explanation, pooled, FDIV_NEW(job, bool, pooled->width),
                    FDIV_NEW(job, uint8_t, pooled->rows), .size = INFINITY};
    FDIV_TRY(fdiv_find_causes(job, explanation));
    bool may_be_mix = false;
    for (size_t j = 0; j < pooled->width; j++) {
        fdiv_cause_kind kind = explanation->causes[j].kind;
        self.is_sure[j] = kind == FDIV_CAUSE_SWAP || kind == FDIV_CAUSE_RENAMING ||
                          kind == FDIV_CAUSE_ROUNDING ||
                          has_new_values(explanation, j, self.workspace);
        may_be_mix |= explanation->views.of_column[j] > 0;
    }
    self.size_of_values = size_of(&self, &explanation->best);
    FDIV_TRY(may_be_mix && self.size_of_values >= 1 ? find_mix(job, &self) : FDIV_OK);
    if (!self.mix.altered.has) /* no mix fits */
        return FDIV_OK;
    double odds = 0; /* in nats, for the mix */
    FDIV_TRY(weigh_side_effects(job, &self, &odds));
    odds += FDIV_TUNED(explain_size_cost) * (self.size_of_values - self.size);
    fdiv_account loser = self.mix;
    double prior = is_plain(explanation) ? -1 : self.mix.altered.count > 0 ? 0 : 1.0 / 3;
    if (odds + FDIV_TUNED(explain_plain_odds) * prior > 0) {
        loser = explanation->best;
        explanation->best = self.mix;
        FDIV_TRY(fdiv_find_causes(job, explanation));
    }
    if (fabs(odds) < FDIV_TUNED(explain_plain_odds))
        explanation->rival = loser;
    return FDIV_OK;
}
