#include "explain/segments.h"

#include "data/folds.h"
#include "inference/tuning.h"

enum { SEARCH, MEASURE, HALVES, MOST_COLUMNS = 32 };

typedef struct {
    const fdiv_pooled *pooled;
    fdiv_side_model model; /* its sums are those of the quantity that a segment stands out in */
    uint32_t *rows[HALVES];
    size_t counts[HALVES];
    uint32_t columns[MOST_COLUMNS];
    double costs[MOST_COLUMNS];
    fdiv_rule_search search;
    double level;
} halves;

static fdiv_status split_units(fdiv_job *job, const fdiv_pooled *pooled, double level, halves *self)
{
    fdiv_folds folds;
    *self = (halves){pooled, .level = level};
    FDIV_TRY(fdiv_side_model_new(job, pooled, &self->model));
    FDIV_TRY(fdiv_folds_deal(job, &pooled->pair->units, HALVES, &folds));
    for (int half = 0; half < HALVES; half++)
        self->rows[half] = FDIV_NEW(job, uint32_t, pooled->rows);
    for (uint32_t i = 0; i < pooled->rows; i++) {
        size_t half = fdiv_fold_of(&folds, fdiv_pooled_side(pooled, i), fdiv_pooled_row(pooled, i));
        self->rows[half][self->counts[half]++] = i;
    }
    self->search = (fdiv_rule_search){pooled,
                                      self->model.of_row,
                                      {self->rows[SEARCH], 0, self->counts[SEARCH]},
                                      self->columns,
                                      self->costs,
                                      .is_shown = true,
                                      .least_share = FDIV_TUNED(segment_condition_share),
                                      .workspace = FDIV_NEW(job, uint32_t, pooled->rows)};
    return FDIV_OK;
}

/* Of many columns, those that differ most from level to level. */
static fdiv_status choose_columns(fdiv_job *job, const bool *flags, bool wanted, halves *self)
{
    const fdiv_pooled *pooled = self->pooled;
    float *scores = FDIV_NEW(job, float, pooled->width);
    size_t count = 0, allowed = 0;
    for (uint32_t j = 0; j < pooled->width; j++) {
        if (flags && flags[j] != wanted)
            continue;
        fdiv_score_sums levels[FDIV_MOST_LEVELS] = {{0}}, total = {0};
        for (size_t i = 0; pooled->width > MOST_COLUMNS && i < self->counts[SEARCH]; i++) {
            uint32_t row = self->rows[SEARCH][i];
            fdiv_add_sums(&levels[pooled->columns[j].level_of[row]], self->model.of_row[row]);
        }
        for (size_t k = 0; k < FDIV_MOST_LEVELS; k++)
            fdiv_add_sums(&total, levels[k]);
        for (size_t k = 0; total.variance > 0 && k < pooled->columns[j].levels; k++)
            scores[j] += (float)fabs(fdiv_contrast(levels[k], total)) - 1;
        count = fdiv_keep_largest(scores, j, self->columns, count, MOST_COLUMNS);
        allowed++;
    }
    self->search.column_count = count;
    for (size_t k = 0; k < count; k++)
        self->costs[k] = log((double)allowed);
    return FDIV_OK;
}

/* Whether the rule's rows stand out to this `sign` among the measuring rows that are left. */
static bool confirms(const halves *self, const fdiv_rule *rule, int sign, fdiv_score_sums *inside,
                     fdiv_score_sums *total)
{
    const fdiv_side_model *model = &self->model;
    *inside = *total = (fdiv_score_sums){0};
    for (size_t i = 0; i < self->pooled->rows; i++)
        model->scratch[i] = fdiv_rule_holds(self->pooled, rule, i);
    for (const uint32_t *row = self->rows[MEASURE];
         row < self->rows[MEASURE] + self->counts[MEASURE]; row++) {
        fdiv_add_sums(total, model->of_row[*row]);
        if (model->scratch[*row] > 0)
            fdiv_add_sums(inside, model->of_row[*row]);
    }
    return rule->count > 0 && total->variance > 0 &&
           fdiv_evidence_of(model, sign * fdiv_contrast(*inside, *total), 1,
                            fdiv_design_effect_of(model, model->scratch)) > -log(self->level);
}

static fdiv_segment measure(const fdiv_pooled *pooled, const fdiv_rule *rule, fdiv_rows rows)
{
    fdiv_segment segment = {*rule, .change = NAN};
    double totals[FDIV_SIDES] = {0};
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = fdiv_row_of(rows, i);
        int side = fdiv_pooled_side(pooled, row);
        totals[side] += fabsf(pooled->side[row]);
        segment.shares[side] += fdiv_rule_holds(pooled, rule, row) ? fabsf(pooled->side[row]) : 0;
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        segment.shares[side] /= totals[side];
    return segment;
}

/* A conversion of units leaves more decimals than the reference has, which the learners cannot see.
 * A row with such a number of decimals gets at least the log ratio of that number. */
static fdiv_status add_decimals(fdiv_job *job, const halves *self, size_t column, float *log_ratios)
{
    const fdiv_pooled *pooled = self->pooled;
    const double clear = log(FDIV_TUNED(explain_new_ratio));
    double weights[FDIV_DECIMAL_BINS][FDIV_SIDES] = {{0}}, ratios[FDIV_DECIMAL_BINS];
    uint8_t *decimals = FDIV_NEW(job, uint8_t, pooled->rows);
    fdiv_count_decimals(pooled, column, decimals);
    for (const uint32_t *row = self->rows[SEARCH]; row < self->rows[SEARCH] + self->counts[SEARCH];
         row++)
        weights[decimals[*row]][fdiv_pooled_side(pooled, *row)] += fabsf(pooled->side[*row]);
    for (size_t k = 0; k < FDIV_DECIMAL_BINS; k++)
        ratios[k] = log(weights[k][FDIV_P] / (weights[k][FDIV_Q] + 1)) - pooled->prior_logit;
    for (size_t i = 0; i < pooled->rows; i++)
        if (ratios[decimals[i]] > clear)
            log_ratios[i] = fmaxf(log_ratios[i], (float)ratios[decimals[i]]);
    return FDIV_OK;
}

/* Puts each row's part in the change, less their mean, in the place of its residual, and returns
 * that mean. The sides weigh equally. */
static double score_rows(const halves *self, const float *log_ratios)
{
    const fdiv_pooled *pooled = self->pooled;
    fdiv_score_sums *of_row = self->model.of_row;
    double sum = 0, total = 0, squares = 0;
    for (size_t i = 0; i < pooled->rows; i++) { /* a residual is w / 2 for equal sides */
        float part = tanhf(log_ratios[i] / 2) * of_row[i].residual;
        of_row[i].weight = fabsf(of_row[i].residual);
        of_row[i].residual = part;
        sum += part;
        total += of_row[i].weight;
    }
    for (size_t i = 0; i < pooled->rows; i++) {
        of_row[i].residual -= (float)(sum / total) * of_row[i].weight;
        squares += fdiv_square(of_row[i].residual);
    }
    for (size_t i = 0; i < pooled->rows; i++)
        of_row[i].variance = of_row[i].weight * (float)(squares / total);
    return sum / total;
}

/* A rule that holds wherever the column has a value confines nothing. */
static bool leaves_values_out(const fdiv_pooled *pooled, const fdiv_rule *rule, size_t column)
{
    const fdiv_pooled_column *it = &pooled->columns[column];
    double present = 0, outside = 0;
    for (size_t i = pooled->pair->side[FDIV_P].rows; i < pooled->rows; i++) {
        double weight = it->bin_of[i] == it->bins - 1 ? 0 : fabsf(pooled->side[i]);
        present += weight;
        outside += fdiv_rule_holds(pooled, rule, i) ? 0 : weight;
    }
    return outside >= FDIV_TUNED(segment_least_outside) * present;
}

fdiv_status fdiv_confine_change(fdiv_job *job, const fdiv_pooled *pooled,
                                const fdiv_column_set *altered, float *log_ratios, double level,
                                fdiv_segments *segments)
{
    halves self;
    FDIV_TRY(split_units(job, pooled, level, &self));
    FDIV_TRY(add_decimals(job, &self, altered->columns[0], log_ratios));
    double mean = score_rows(&self, log_ratios);
    FDIV_TRY(choose_columns(job, altered->has, false, &self));
    fdiv_rule rule = fdiv_find_rule(&self.search, 1);
    fdiv_score_sums inside, total;
    if (!confirms(&self, &rule, 1, &inside, &total) ||
        !leaves_values_out(pooled, &rule, altered->columns[0]))
        return FDIV_OK;
    double whole = total.residual + mean * total.weight, rows = inside.weight / total.weight;
    double change = (inside.residual + mean * inside.weight) / whole;
    if (whole > 0 && change >= rows + FDIV_TUNED(segment_least_change) * (1 - rows)) {
        fdiv_segment *it = &segments->items[segments->count++];
        *it = measure(pooled, &rule, (fdiv_rows){self.rows[MEASURE], 0, self.counts[MEASURE]});
        it->change = fmin(change, 1);
    }
    return FDIV_OK;
}

static void exclude(halves *self, const fdiv_rule *rule)
{
    for (int half = 0; half < HALVES; half++) {
        size_t count = 0;
        for (size_t i = 0; i < self->counts[half]; i++) {
            self->rows[half][count] = self->rows[half][i];
            count += !fdiv_rule_holds(self->pooled, rule, self->rows[half][count]);
        }
        self->counts[half] = count;
    }
    self->search.rows.count = self->counts[SEARCH];
}

fdiv_status fdiv_find_segments(fdiv_job *job, const fdiv_pooled *pooled, const bool *selected,
                               double level, fdiv_segments *segments)
{
    halves self;
    FDIV_TRY(split_units(job, pooled, level, &self));
    FDIV_TRY(choose_columns(job, selected, true, &self));
    uint32_t *picks = FDIV_NEW(job, uint32_t, self.counts[MEASURE]);
    fdiv_rows measuring = {memcpy(picks, self.rows[MEASURE], self.counts[MEASURE] * sizeof *picks),
                           0, self.counts[MEASURE]};
    while (segments->count < (selected ? FDIV_MOST_SEGMENTS : 1)) {
        fdiv_rule grew = fdiv_find_rule(&self.search, 1),
                  shrank = selected ? fdiv_find_rule(&self.search, -1) : (fdiv_rule){0};
        /* A rule and its opposite gain alike. The one that grew says more, unless it is most rows.
         */
        bool is_tie = fabs(grew.gain - shrank.gain) < 0.1 * shrank.gain;
        int sign =
            (is_tie ? grew.inside.weight < 2 * shrank.inside.weight : grew.gain > shrank.gain) ? 1
                                                                                               : -1;
        const fdiv_rule *rule = sign > 0 ? &grew : &shrank;
        fdiv_score_sums inside, total;
        if (!confirms(&self, rule, sign, &inside, &total))
            break;
        fdiv_segment found = measure(pooled, rule, measuring);
        if (!(sign * (found.shares[FDIV_P] - found.shares[FDIV_Q]) > 0))
            break;
        segments->items[segments->count++] = found;
        exclude(&self, rule);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}
