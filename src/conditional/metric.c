#include "conditional/metric.h"

#include "base/numeric.h"
#include "conditional/outcome.h"
#include "conditional/regression.h"
#include "inference/tuning.h"

/* Arrays over rows have P's and then Q's. */
typedef struct {
    fdiv_pair pair; /* the other columns, at the rows that have the metric */
    size_t n, m;    /* those rows, of P and of Q */
    double *metric; /* over `scale`, so that no power of it overflows */
    double scale;
    fdiv_balance balance;
} state;

/* A mean, with each unit's influence on it. */
typedef struct {
    double value, *influence;
} mean;

static fdiv_status take_rows(fdiv_job *job, const fdiv_pair *pair, state *self,
                             fdiv_metric_split *split)
{
    const fdiv_key *key = &pair->keys.metric;
    bool *is_other = FDIV_NEW(job, bool, pair->width);
    for (size_t j = 0; j < pair->width; j++)
        is_other[j] = strcmp(pair->columns[j].name, key->name) != 0;
    if (pair->width == 1 && !*is_other)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "`metric` needs another column to compare");
    fdiv_pair others;
    fdiv_rows rows[FDIV_SIDES];
    FDIV_TRY(fdiv_pair_select(job, pair, is_other, &others));
    for (size_t j = 0; j < others.width; j++)
        others.columns[j].is_given = true;
    double *next = self->metric = FDIV_NEW(job, double, fdiv_pooled_rows(pair));
    for (int side = 0; side < FDIV_SIDES; side++) {
        uint32_t *picks = FDIV_NEW(job, uint32_t, pair->side[side].rows);
        rows[side] = (fdiv_rows){picks, 0, 0};
        for (uint32_t row = 0; row < pair->side[side].rows; row++) {
            double x = key->values[side].data ? fdiv_value(key->values[side], row) : 0;
            split->lacking[side] += isnan(x) != 0;
            if (isnan(x) || fdiv_weight_of(&pair->units.side[side], row) == 0)
                continue;
            picks[rows[side].count++] = row;
            self->scale = fmax(self->scale, fabs(*next++ = x));
        }
        if (rows[side].count < 2)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "`metric` needs at least two rows of %s with a value and a weight",
                             pair->side[side].label);
    }
    self->n = rows[FDIV_P].count;
    self->m = rows[FDIV_Q].count;
    self->scale = ldexp(1, self->scale > 0 ? ilogb(self->scale) : 0);
    for (double *x = self->metric; x < next; x++)
        *x /= self->scale;
    self->pair = others;
    return self->n + self->m < fdiv_pooled_rows(pair)
               ? fdiv_pair_take(job, &others, rows, &self->pair)
               : FDIV_OK;
}

static fdiv_bulk range_of(const double *values, size_t count)
{
    fdiv_bulk range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        range = (fdiv_bulk){fmin(range.low, values[i]), fmax(range.high, values[i])};
    return range;
}

/* A metric that is never negative, or is a share, has such a mean. */
static void keep_possible(fdiv_mean_estimate *of, double least, double most)
{
    of->low = least >= 0 ? fmax(of->low, 0) : of->low;
    of->high = least == 0 && most == 1 ? fmin(of->high, 1) : of->high;
}

static void take_mean(const state *self, int side, mean *of)
{
    const fdiv_side_units *units = &self->pair.units.side[side];
    const double *metric = self->metric + (side == FDIV_Q ? self->n : 0);
    for (size_t i = 0; i < units->rows; i++)
        of->value += fdiv_share_of(units, i) * (metric[i] - metric[0]);
    of->value += metric[0];
    for (size_t i = 0; i < units->rows; i++)
        of->influence[fdiv_unit_of(units, i)] += fdiv_share_of(units, i) * (metric[i] - of->value);
}

typedef struct {
    double confidence;
    double units; /* that the variance rests on, at most */
    double error; /* a further standard error */
    double bias;  /* the most that the value may be off, besides */
} allowances;

/* The interval for `of` less `less`, which may be NULL. Heavy tails and weights leave the
 * cluster-robust variance few degrees of freedom (Satterthwaite's), and skew lengthens one side by
 * the Cornish-Fisher term of a studentised mean. */
static fdiv_mean_estimate interval_of(const state *self, const mean *of, const mean *less,
                                      allowances allow)
{
    double powers[3] = {0}, value = of->value - (less ? less->value : 0);
    for (size_t unit = 0; unit < self->pair.units.count; unit++) {
        double x = of->influence[unit] - (less ? less->influence[unit] : 0);
        powers[0] += x * x;
        powers[1] += x * x * x;
        powers[2] += x * x * x * x;
    }
    bool varies = powers[2] > 0;
    double freedom =
        fmax(fmin(allow.units - 1, varies ? 3 * fdiv_square(powers[0]) / powers[2] : INFINITY), 1);
    double level = (1 + allow.confidence) / 2, z = fdiv_normal_quantile(level);
    double variance = allow.units > 1 ? powers[0] * allow.units / (allow.units - 1) : INFINITY;
    double margin =
        allow.bias + sqrt(variance * fdiv_square(fdiv_student_quantile(level, freedom)) +
                          fdiv_square(z * allow.error));
    double skew = varies ? powers[1] / powers[0] * (2 * z * z + 1) / 6 : 0;
    return (fdiv_mean_estimate){self->scale * value, self->scale * (value - margin + fmin(skew, 0)),
                                self->scale * (value + margin + fmax(skew, 0))};
}

fdiv_status fdiv_split_metric(fdiv_job *job, const fdiv_pair *pair, double confidence,
                              fdiv_metric_split *split)
{
    *split = (fdiv_metric_split){.is_predicted = !pair->keys.metric.values[FDIV_P].data};
    fdiv_arena mark = job->arena;
    state self = {0};
    FDIV_TRY(take_rows(job, pair, &self, split));
    size_t unknown = split->is_predicted ? self.n : 0;
    fdiv_bulk seen = range_of(self.metric + unknown, self.n + self.m - unknown), bulk;
    double range = seen.high - seen.low;
    FDIV_TRY(fdiv_find_bulk(job, self.metric + self.n, &self.pair.units.side[FDIV_Q], &bulk));
    FDIV_TRY(fdiv_balance_fit(job, &self.pair, &self.balance));
    fdiv_expected_mean found;
    FDIV_TRY(fdiv_expect_mean(job, &self.pair, &self.balance, self.metric + self.n, &found));
    const fdiv_units *units = &self.pair.units;
    mean means[FDIV_SIDES],
        expected = {fdiv_clamp(found.value, seen.low, seen.high), found.influence};
    fdiv_mean_estimate *shown[] = {&split->current, &split->reference};
    double per_row[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        means[side] = (mean){0, FDIV_NEW(job, double, units->count)};
        take_mean(&self, side, &means[side]);
        per_row[side] = 1 / fdiv_effective_rows(&units->side[side]);
        /* One extreme row that the sample happens to lack, as a rare error may be. */
        *shown[side] = interval_of(&self, &means[side], NULL,
                                   (allowances){confidence, (double)units->side[side].count,
                                                range / self.balance.rows[side], 0});
    }
    /* The errors of r and of m multiply, and both may miss what is too weak to detect. Where Q
     * ends, m may be off by the metric's whole bulk (Manski's bounds), and where Q thins out, by a
     * part of it. */
    double width = (double)self.pair.width;
    double product = FDIV_TUNED(metric_allowance) * (3 + sqrt(width) + width / 12) *
                     found.deviation * sqrt((per_row[FDIV_P] + per_row[FDIV_Q]) * per_row[FDIV_Q]);
    split->outside = self.balance.outside;
    double spread = bulk.high - bulk.low, unsupported = self.balance.unsupported;
    double thinned = FDIV_TUNED(metric_outside) * (split->outside - unsupported) * spread;
    allowances allow = {confidence,
                        (double)fdiv_min(units->side[FDIV_P].count, units->side[FDIV_Q].count),
                        hypot(hypot(product, fmax(found.doubt, thinned)),
                              range / fmin(self.balance.rows[FDIV_P], self.balance.rows[FDIV_Q])),
                        unsupported * spread};
    split->mix = interval_of(&self, &expected, &means[FDIV_Q], allow);
    if (split->is_predicted)
        split->current = interval_of(&self, &expected, NULL, allow);
    else
        split->conditional = interval_of(&self, &means[FDIV_P], &expected, allow);
    for (int side = 0; side < FDIV_SIDES; side++)
        keep_possible(shown[side], self.scale * seen.low, self.scale * seen.high);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
