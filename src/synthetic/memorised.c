#include "synthetic/memorised.h"

#include "base/numeric.h"
#include "inference/tuning.h"
#include "inference/variance.h"
#include "synthetic/matches.h"

/* What the matches of one grade, and the closer ones, show. All are in shares of synthetic rows. */
typedef struct {
    double matched;
    double excess;      /* of matches with training rows, over what the holdout's would make it */
    double largest;     /* the most that match one real row */
    double permutation; /* the excess's variance over all ways to deal the real rows */
    double of_holdout;  /* that of chance alone, as the matches with holdout rows show it */
} tally;

typedef struct {
    const fdiv_generator_tables *data;
    const fdiv_side_units *units;
    fdiv_row_matches matches;
    size_t real_rows;
    double trained, odds; /* c, and c / (1 - c) */
    double sensitivity;   /* the mean score of a copy */
    double concentration; /* the sum of the squared shares that have each real row nearest */
    tally tallies[FDIV_GRADES];
} estimation;

/* ---- Scores -------------------------------------------------------------------------------- */

/* The score of a match with some equal real rows: 1 if all were trained on, and 0 on average if
 * they were dealt at random. A row so common that both tables are sure to have it tells nothing. */
typedef struct {
    double value, variance, in_holdout;
} score;

static score score_of(const estimation *self, size_t row)
{
    const uint32_t *equal = self->matches.equal[row];
    double count = (double)equal[FDIV_TRAINING_ROWS] + equal[FDIV_HOLDOUT_ROWS], c = self->trained;
    bool is_in_both = equal[FDIV_TRAINING_ROWS] > 0 && equal[FDIV_HOLDOUT_ROWS] > 0;
    if (count == 0 || (is_in_both && pow(fmax(c, 1 - c), count) < FDIV_TUNED(copy_common_row)))
        return (score){0};
    /* Equal rows within one table may be duplicates, which were dealt together. */
    return (score){(equal[FDIV_TRAINING_ROWS] / count - c) / (1 - c),
                   self->odds / (is_in_both ? count : 1), equal[FDIV_HOLDOUT_ROWS] / count};
}

static double mean_score_of_training(const estimation *self)
{
    double sum = 0;
    for (size_t row = 0; row < self->real_rows; row++)
        sum += self->matches.equal[row][FDIV_TRAINING_ROWS] * score_of(self, row).value;
    return sum / (double)self->data->tables[FDIV_TRAINING_ROWS].rows;
}

static void add_up(const estimation *self, const double *shares, tally *sum)
{
    for (size_t row = 0; row < self->real_rows; row++) {
        if (shares[row] == 0)
            continue;
        score it = score_of(self, row);
        double variance = fdiv_square(shares[row]) * it.variance;
        sum->matched += shares[row];
        sum->excess += shares[row] * it.value;
        sum->largest = fmax(sum->largest, it.variance > 0 ? shares[row] : 0);
        sum->permutation += variance;
        sum->of_holdout += variance * it.in_holdout / (1 - self->trained);
    }
}

static fdiv_status tally_grades(fdiv_job *job, estimation *self)
{
    const fdiv_row_match *matches = self->matches.of_synthetic;
    double *shares = FDIV_NEW(job, double, self->real_rows); /* of the rows that match each */
    for (size_t grade = 0; grade <= FDIV_GRADES; grade++) {
        for (size_t i = 0; i < self->units->rows; i++)
            if (matches[i].grade == grade)
                shares[matches[i].row] += fdiv_weight_of(self->units, i) / (double)self->units->rows;
        if (grade < FDIV_GRADES)
            add_up(self, shares, &self->tallies[grade]);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    self->concentration = fdiv_dot(shares, shares, self->real_rows);
    return FDIV_OK;
}

/* ---- Chance -------------------------------------------------------------------------------- */

/* The variance that chance matches give the excess, if this share of the rows is `fresh`. The
 * permutation variance counts the copies as chance too. The holdout's matches do not, but they are
 * few, so the rate at which real rows match each other sets a floor. */
static double chance_variance(const estimation *self, size_t grade, double fresh)
{
    const tally *it = &self->tallies[grade];
    double rate = self->matches.fresh_share[grade] + 1 / (double)self->matches.fresh_rows;
    double floor = fresh * rate * self->concentration * self->odds;
    return fmin(it->permutation, fmax(it->of_holdout, floor));
}

/* Bennett's inequality, for a sum of terms that are each at most `largest`. */
static double pvalue_of(const estimation *self, size_t grade)
{
    const tally *it = &self->tallies[grade];
    double variance = chance_variance(self, grade, 1);
    if (!(it->excess > 0 && variance > 0))
        return 1;
    double u = it->largest * it->excess / variance;
    return exp(-variance / fdiv_square(it->largest) * ((1 + u) * log1p(u) - u));
}

/* ---- The estimate -------------------------------------------------------------------------- */

typedef struct {
    double value, error;
} measured;

static measured by_holdout(const estimation *self, size_t grade)
{
    double value = self->tallies[grade].excess / self->sensitivity;
    double variance = chance_variance(self, grade, 1 - fdiv_clamp(value, 0, 1));
    return (measured){value, sqrt(variance) / self->sensitivity};
}

/* Looser grades take in more of the copies, and more chance: the best has the highest lower bound.
 */
static size_t best_grade(const estimation *self)
{
    size_t best = 0;
    double highest = -INFINITY;
    for (size_t grade = 0; grade < FDIV_GRADES; grade++) {
        measured it = by_holdout(self, grade);
        double bound = it.value - FDIV_TUNED(copy_grade_z) * it.error;
        if (bound > highest) {
            highest = bound;
            best = grade;
        }
    }
    return best;
}

/* If the other rows are like real ones, the real rows' own rate of matches gives a second estimate
 * (Abbott's correction), which is the more precise where the holdout is small. Since they need not
 * be, it may move the first only by that one's standard error (limited translation). */
static double value_at(const estimation *self, size_t grade)
{
    measured first = by_holdout(self, grade);
    double rate = self->matches.fresh_share[grade];
    if (rate == 1 || first.error == 0)
        return first.value;
    double second = (self->tallies[grade].matched - rate) / (1 - rate);
    double rows = (double)self->units->rows / self->units->mean_square_weight;
    double variance = (1 - fdiv_clamp(first.value, 0, 1)) * rate / (1 - rate) *
                      (1 / rows + 2 / (double)self->matches.fresh_rows);
    double weight = fdiv_square(first.error) / (fdiv_square(first.error) + variance);
    double limit = FDIV_TUNED(copy_translation) * first.error;
    return first.value + fdiv_clamp(weight * (second - first.value), -limit, limit);
}

/* How many independent rows the synthetic ones are worth, in whether they match. */
static fdiv_status effective_rows(fdiv_job *job, const estimation *self, size_t grade, double *rows)
{
    fdiv_unit_rows all;
    double count = (double)self->units->rows, share = self->tallies[grade].matched;
    double *influence = FDIV_NEW(job, double, self->units->rows);
    FDIV_TRY(fdiv_group_by_unit(job, self->units, fdiv_all_rows(self->units->rows), &all));
    for (size_t i = 0; i < self->units->rows; i++) {
        size_t row = fdiv_row_of(all.rows, i);
        bool matches = self->matches.of_synthetic[row].grade <= grade;
        influence[i] = fdiv_weight_of(self->units, row) * (matches - share) / count;
    }
    double variance = fdiv_cluster_variance(influence, all.starts, all.units).variance;
    bool varies = share * (1 - share) > 1e-9 && variance > 0;
    *rows = fmax(varies ? fmin(share * (1 - share) / variance, count)
                        : count / (self->units->size * self->units->mean_square_weight),
                 1);
    return FDIV_OK;
}

/* Wilson's interval for the draw of the synthetic rows, and chance, added in squares. */
static double end_of(measured it, double rows, double z)
{
    double share = fdiv_clamp(it.value, 0, 1), k = z * z / rows;
    double wilson = (share + k / 2 + z * sqrt((share * (1 - share) + k / 4) / rows)) / (1 + k);
    return fdiv_clamp(share + copysign(hypot(wilson - share, z * it.error), z), 0, 1);
}

/* The upper end also allows for copies of the next grade, and of all that few fresh rows reach. */
static fdiv_status find_interval(fdiv_job *job, const estimation *self, size_t best,
                                 double confidence, fdiv_interval_estimate *share)
{
    double z = fdiv_normal_quantile((1 + confidence) / 2), rows = 0;
    FDIV_TRY(effective_rows(job, self, best, &rows));
    share->value = fdiv_clamp(value_at(self, best), 0, 1);
    share->low = fmin(end_of(by_holdout(self, best), rows, -z), share->value);
    share->high = share->value;
    for (size_t grade = best; grade < FDIV_GRADES; grade++)
        if (grade <= best + 1 || self->matches.fresh_share[grade] < FDIV_TUNED(copy_upper_share))
            share->high = fmax(share->high, end_of(by_holdout(self, grade), rows, z));
    return FDIV_OK;
}

static void list_copies(const estimation *self, size_t best, fdiv_memorised *found)
{
    for (size_t grade = 0; grade <= best; grade++)
        for (uint32_t i = 0; i < self->units->rows; i++) {
            fdiv_row_match match = self->matches.of_synthetic[i];
            if (match.grade != grade || self->matches.equal[match.row][FDIV_HOLDOUT_ROWS] > 0)
                continue;
            if (found->copy_count == FDIV_MOST_COPIES_LISTED)
                return;
            found->copies[found->copy_count][0] = i;
            found->copies[found->copy_count++][1] = match.row;
        }
}

static double exact_share(const estimation *self)
{
    double sum = 0;
    for (size_t i = 0; i < self->units->rows; i++) {
        fdiv_row_match match = self->matches.of_synthetic[i];
        if (match.grade == 0 && self->matches.equal[match.row][FDIV_TRAINING_ROWS] > 0)
            sum += fdiv_weight_of(self->units, i);
    }
    return fmin(sum / (double)self->units->rows, 1);
}

/* By chance, most holdout rows would not each equal exactly one training row. */
static fdiv_status check_holdout(fdiv_job *job, const estimation *self)
{
    const fdiv_table *tables = self->data->tables;
    size_t twins = 0;
    for (size_t row = 0; row < self->real_rows; row++)
        twins += self->matches.equal[row][FDIV_TRAINING_ROWS] == 1 &&
                 self->matches.equal[row][FDIV_HOLDOUT_ROWS] == 1;
    if (twins < FDIV_NEAREST || 2 * twins <= tables[FDIV_HOLDOUT_ROWS].rows)
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                     "%zu of the %zu rows of %s are also in %s: with `training`, the reference "
                     "must be real rows that the generator was not trained on",
                     twins, tables[FDIV_HOLDOUT_ROWS].rows, tables[FDIV_HOLDOUT_ROWS].label,
                     tables[FDIV_TRAINING_ROWS].label);
}

fdiv_status fdiv_estimate_memorised(fdiv_job *job, const fdiv_generator_tables *data,
                                    const fdiv_side_units *units, double confidence, double level,
                                    fdiv_memorised *memorised)
{
    estimation self = {data, units, .real_rows = fdiv_rows_before(data, FDIV_SYNTHETIC_ROWS)};
    self.trained = (double)data->tables[FDIV_TRAINING_ROWS].rows / (double)self.real_rows;
    self.odds = self.trained / (1 - self.trained);
    FDIV_TRY(fdiv_match_rows(job, data, &self.matches));
    FDIV_TRY(check_holdout(job, &self));
    self.sensitivity = mean_score_of_training(&self);
    *memorised = (fdiv_memorised){.share.high = 1, .pvalue = 1, .exact = exact_share(&self),
                                  .is_blind = self.sensitivity < FDIV_TUNED(copy_least_sensitivity)};
    if (memorised->is_blind)
        return FDIV_OK;
    FDIV_TRY(tally_grades(job, &self));
    size_t clearest = 0;
    for (size_t grade = 1; grade < FDIV_GRADES; grade++)
        clearest = pvalue_of(&self, grade) < pvalue_of(&self, clearest) ? grade : clearest;
    memorised->pvalue = fmin(FDIV_TUNED(copy_comparisons) * pvalue_of(&self, clearest), 1);
    size_t best = best_grade(&self);
    FDIV_TRY(find_interval(job, &self, best, confidence, &memorised->share));
    if (memorised->pvalue > level)
        memorised->share.low = 0;
    else
        list_copies(&self, fdiv_max(best, clearest), memorised);
    return FDIV_OK;
}
