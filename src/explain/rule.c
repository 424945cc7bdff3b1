#include "explain/rule.h"

#include "data/labels.h"

const char *fdiv_name_of_bin(const fdiv_pooled *pooled, size_t column, size_t bin)
{
    const fdiv_pooled_column *it = &pooled->columns[column];
    const fdiv_table *sides = pooled->pair->side;
    fdiv_range codes = it->ranges[bin];
    if (codes.low != codes.high)
        return NULL;
    return fdiv_label_text(it->column, (size_t[]){sides[FDIV_P].rows, sides[FDIV_Q].rows},
                           (size_t)codes.low);
}

typedef struct {
    const fdiv_rule_search *settings;
    fdiv_score_sums total;
    int sign;
    fdiv_condition best;
    double gain; /* of the rule with that condition, before the other conditions' costs */
} search;

static bool improves(search *self, size_t column, double statistic, double cost)
{
    if (!(statistic / 2 - cost > self->gain))
        return false;
    self->gain = statistic / 2 - cost;
    self->best = (fdiv_condition){.column = (uint32_t)column, .cost = cost};
    return true;
}

static void try_numbers(search *self, size_t column, const fdiv_score_sums *bins, double cost)
{
    const fdiv_pooled_column *it = &self->settings->pooled->columns[column];
    size_t missing = it->bins - 1, count = 0;
    fdiv_score_sums filled[FDIV_BYTE_BINS] = {{0}};
    size_t bin_of[FDIV_BYTE_BINS] = {0};
    for (size_t bin = 0; bin < missing; bin++)
        if (it->ranges[bin].low <= it->ranges[bin].high) {
            filled[count] = bins[bin];
            bin_of[count++] = bin;
        }
    double per_end = log((double)count / 3 + 1);
    fdiv_bin_interval found =
        fdiv_best_interval(filled, count, self->total, self->sign, 2 * per_end);
    double ends = per_end * ((found.first > 0) + (found.last + 1 < count));
    if (count > 0 && improves(self, column, found.statistic + 2 * ends, cost + ends))
        memset(self->best.passes + bin_of[found.first], true,
               bin_of[found.last] - bin_of[found.first] + 1);
    if (improves(self, column, self->sign * fdiv_contrast(bins[missing], self->total), cost))
        self->best.passes[missing] = true;
}

/* The best set of a size is that of the labels with the most extreme mean residuals, which are
 * shrunk so that a rare label does not come first. */
static void try_labels(search *self, size_t column, const fdiv_score_sums *bins, double cost)
{
    const fdiv_pooled *pooled = self->settings->pooled;
    size_t count = 0, all = pooled->columns[column].bins;
    float means[FDIV_BYTE_BINS], mean = self->total.residual / self->total.variance;
    uint32_t order[FDIV_BYTE_BINS];
    for (uint32_t bin = 0; bin < all; bin++) {
        means[bin] = (float)self->sign * (bins[bin].residual - mean * bins[bin].variance) /
                     (bins[bin].variance + 1);
        if (bins[bin].weight > 0 && means[bin] > 0 &&
            (!self->settings->is_shown || bin + 1 == all || fdiv_name_of_bin(pooled, column, bin)))
            count =
                fdiv_keep_largest(means, bin, order, count,
                                  self->settings->is_shown ? FDIV_LISTED_LABELS : FDIV_BYTE_BINS);
    }
    fdiv_score_sums inside = {0};
    for (size_t size = 1; size <= count; size++) {
        fdiv_add_sums(&inside, bins[order[size - 1]]);
        cost += log((double)fdiv_max(all - size, 1) / (double)size); /* a binomial coefficient */
        if (improves(self, column, self->sign * fdiv_contrast(inside, self->total), fmax(cost, 0)))
            for (size_t k = 0; k < size; k++)
                self->best.passes[order[k]] = true;
    }
}

static fdiv_rows rows_within(const fdiv_rule_search *settings, const fdiv_rule *rule)
{
    size_t count = 0;
    if (rule->count == 0)
        return settings->rows;
    for (size_t i = 0; i < settings->rows.count; i++) {
        settings->workspace[count] = (uint32_t)fdiv_row_of(settings->rows, i);
        count += fdiv_rule_holds(settings->pooled, rule, settings->workspace[count]);
    }
    return (fdiv_rows){settings->workspace, 0, count};
}

static fdiv_score_sums sum_rows(const fdiv_rule_search *settings, fdiv_rows rows)
{
    fdiv_score_sums sums = {0};
    for (size_t i = 0; i < rows.count; i++)
        fdiv_add_sums(&sums, settings->of_row[fdiv_row_of(rows, i)]);
    return sums;
}

/* The rule with the best further condition, on a column that it does not use yet. */
static fdiv_rule extend(search *self, fdiv_rule rule)
{
    const fdiv_rule_search *settings = self->settings;
    fdiv_rows rows = rows_within(settings, &rule);
    self->gain = -INFINITY;
    for (size_t k = 0; k < settings->column_count; k++) {
        size_t j = settings->columns[k];
        const fdiv_pooled_column *column = &settings->pooled->columns[j];
        bool is_used = false;
        for (size_t c = 0; c < rule.count; c++)
            is_used |= rule.conditions[c].column == j;
        if (is_used)
            continue;
        fdiv_score_sums bins[FDIV_BYTE_BINS];
        memset(bins, 0, column->bins * sizeof *bins);
        for (size_t i = 0; i < rows.count; i++) {
            size_t row = fdiv_row_of(rows, i);
            fdiv_add_sums(&bins[column->bin_of[row]], settings->of_row[row]);
        }
        (column->column->labels ? try_labels : try_numbers)(self, j, bins, settings->costs[k]);
    }
    rule.gain = self->gain;
    for (size_t c = 0; c < rule.count; c++)
        rule.gain -= rule.conditions[c].cost;
    rule.conditions[rule.count++] = self->best;
    return rule;
}

fdiv_rule fdiv_find_rule(const fdiv_rule_search *settings, int sign)
{
    search self = {settings, sum_rows(settings, settings->rows), sign, .gain = 0};
    fdiv_rule best = {0};
    while (best.count < FDIV_MOST_CONDITIONS && self.total.variance > 0) {
        fdiv_rule longer = extend(&self, best);
        if (!(longer.gain > best.gain))
            break;
        for (size_t turn = 0; longer.count > 1 && turn < longer.count; turn++) {
            fdiv_rule rest = longer; /* without its oldest condition */
            memmove(rest.conditions, rest.conditions + 1, --rest.count * sizeof *rest.conditions);
            rest = extend(&self, rest);
            if (!(rest.gain > longer.gain + 1e-3))
                break;
            longer = rest;
        }
        if (longer.gain < best.gain * (1 + settings->least_share))
            break;
        best = longer;
    }
    best.inside = sum_rows(settings, rows_within(settings, &best));
    return best;
}
