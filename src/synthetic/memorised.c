#include "synthetic/memorised.h"

#include "base/numeric.h"
#include "inference/tuning.h"
#include "inference/variance.h"
#include "synthetic/matches.h"

/* What the matches of one grade, and the closer ones, show. All are in shares of synthetic rows. */
typedef struct {
    const fdiv_row_match *matches;
    size_t grade;
    double matched;
    double fresh_share; /* of the real rows that have such a match among the others */
    double excess;      /* of matches with training rows, over what the holdout's would make it */
    double largest;     /* the most that match one real row */
    double permutation; /* the excess's variance over all ways to deal the real rows */
    double of_holdout;  /* that of chance alone, as the matches with holdout rows show it */
    /* The mean share that has the same match as a row: over the matched rows, or all if less. */
    double multiplicity;
} tally;

enum { TALLIES = FDIV_GRADINGS * FDIV_GRADES };

typedef struct {
    const fdiv_generator_tables *data;
    const fdiv_side_units *units;
    fdiv_row_matches matches;
    size_t real_rows;
    double trained, odds; /* c, and c / (1 - c) */
    double sensitivity;   /* the mean score of a copy */
    tally tallies[TALLIES];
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

static double share_of_row(const fdiv_side_units *units, size_t row)
{
    return fdiv_weight_of(units, row) / (double)units->rows;
}

/* The share of the synthetic rows that equal a row of that table. */
static double share_equal_to(const estimation *self, int table)
{
    double sum = 0;
    for (size_t i = 0; i < self->units->rows; i++) {
        fdiv_row_match match = self->matches.gradings->of_synthetic[i];
        if (match.grade == 0 && self->matches.equal[match.row][table] > 0)
            sum += fdiv_weight_of(self->units, i);
    }
    return fmin(sum / (double)self->units->rows, 1);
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

static fdiv_status tally_grades(fdiv_job *job, const estimation *self, const fdiv_grading *grading,
                                tally *tallies)
{
    const fdiv_row_match *matches = grading->of_synthetic;
    /* Of the rows that match each real row: so far, and at any grade. */
    double *shares = FDIV_NEW(job, double, 2 * self->real_rows), *all = shares + self->real_rows;
    for (size_t i = 0; i < self->units->rows; i++)
        all[matches[i].row] += share_of_row(self->units, i);
    double concentration = fdiv_dot(all, all, self->real_rows);
    for (size_t grade = 0; grade < FDIV_GRADES; grade++) {
        for (size_t i = 0; i < self->units->rows; i++)
            if (matches[i].grade == grade)
                shares[matches[i].row] += share_of_row(self->units, i);
        tally *sum = &tallies[grade];
        *sum = (tally){matches, grade, .fresh_share = grading->fresh_share[grade]};
        add_up(self, shares, sum);
        if (sum->matched > 0)
            sum->multiplicity =
                fmin(fdiv_dot(shares, shares, self->real_rows) / sum->matched, concentration);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* ---- Chance -------------------------------------------------------------------------------- */

/* The variance that chance matches give the excess, if this share of the rows is `fresh`. The
 * permutation variance counts the copies as chance too. The holdout's matches do not, but they are
 * few, so the rate at which real rows match each other sets a floor. */
static double chance_variance(const estimation *self, const tally *it, double fresh)
{
    double rate = it->fresh_share + 1 / (double)self->matches.fresh_rows;
    return fmin(it->permutation,
                fmax(it->of_holdout, fresh * rate * it->multiplicity * self->odds));
}

/* Bennett's inequality, for a sum of terms that are each at most `largest`. */
static double pvalue_of(const estimation *self, const tally *it)
{
    double variance = chance_variance(self, it, 1);
    if (!(it->excess > 0 && variance > 0))
        return 1;
    double u = it->largest * it->excess / variance;
    return exp(-variance / fdiv_square(it->largest) * ((1 + u) * log1p(u) - u));
}

static double pvalue_of_all(const estimation *self)
{
    double least = 1;
    for (const tally *it = self->tallies; it < self->tallies + TALLIES; it++)
        least = fmin(least, pvalue_of(self, it));
    return fmin(FDIV_TUNED(copy_comparisons) * least, 1);
}

/* ---- The estimate -------------------------------------------------------------------------- */

typedef struct {
    double value, error;
} measured;

typedef measured estimator(const estimation *self, const tally *it);

static measured by_holdout(const estimation *self, const tally *it)
{
    double value = it->excess / self->sensitivity;
    double variance = chance_variance(self, it, 1 - fdiv_clamp(value, 0, 1));
    return (measured){value, sqrt(variance) / self->sensitivity};
}

/* The copies that lie nearer to another real row than to their source, and so count as chance. */
static double mismatched(const estimation *self, const tally *it, double share)
{
    double rate = it->fresh_share - self->tallies->fresh_share;
    return FDIV_TUNED(copy_mismatch) * rate * fdiv_clamp(share, 0, 1);
}

/* If the other rows are like real ones, the rate at which real rows match gives a second estimate
 * (Abbott's correction). That counts mismatched copies, and is the more precise where the holdout
 * is small. Since the rows need not be like real ones, it may move the first estimate only within
 * that one's own error (limited translation; Efron and Morris, 1971). */
static measured combined(const estimation *self, const tally *it)
{
    measured first = by_holdout(self, it);
    double rate = it->fresh_share, lost = mismatched(self, it, first.value);
    if (rate == 1 || first.error == 0)
        return first;
    double second = (it->matched - rate) / (1 - rate);
    double rows = (double)self->units->rows / self->units->mean_square_weight;
    double variance = (1 - fdiv_clamp(first.value, 0, 1)) * rate / (1 - rate) *
                      (1 / rows + 2 / (double)self->matches.fresh_rows);
    double of_first = fdiv_square(first.error) + fdiv_square(lost);
    double weight = of_first / (of_first + variance), move = weight * (second - first.value);
    double limit = FDIV_TUNED(copy_translation) * first.error;
    if (move < -limit || move > limit + lost)
        return (measured){first.value + fdiv_clamp(move, -limit, limit + lost), first.error};
    return (measured){first.value + move, sqrt(weight * variance)};
}

/* Looser grades take in more of the copies, and more chance: the best has the highest lower bound.
 */
static const tally *best_tally(const estimation *self, estimator *estimate)
{
    const tally *best = self->tallies;
    double highest = -INFINITY;
    for (const tally *it = self->tallies; it < self->tallies + TALLIES; it++) {
        measured found = estimate(self, it);
        double bound = found.value - FDIV_TUNED(copy_grade_z) * found.error;
        if (bound > highest) {
            highest = bound;
            best = it;
        }
    }
    return best;
}

/* Whether rows tie often, and synthetic rows equal holdout rows as often as training rows do. That
 * holds with any share of copies, and fails for a generator that favours the common rows. */
static bool ties_are_like_real(const estimation *self)
{
    double training = (double)self->data->tables[FDIV_TRAINING_ROWS].rows, ties = 0;
    for (size_t row = 0; row < self->real_rows; row++)
        if (self->matches.equal[row][FDIV_HOLDOUT_ROWS] > 0)
            ties += self->matches.equal[row][FDIV_TRAINING_ROWS];
    double real = ties / training, found = share_equal_to(self, FDIV_HOLDOUT_ROWS);
    double rows = (double)self->units->rows / self->units->mean_square_weight;
    double margin = FDIV_TUNED(copy_ties_z) * sqrt(real * (1 - real) * (1 / rows + 1 / training));
    double untied = 1 - self->tallies->fresh_share; /* an error in the ties grows by its inverse */
    return margin < fmin(real / 2, FDIV_TUNED(copy_ties_margin) * untied) &&
           fabs(found - real) <= margin;
}

/* Unless the holdout shows copies, or rows like real ones, the second estimate must not choose the
 * grade, and the value shrinks as under a normal prior around 0. */
static double find_value(const estimation *self, bool is_shown, const tally **best)
{
    bool is_trusted = is_shown || ties_are_like_real(self);
    *best = best_tally(self, is_trusted ? combined : by_holdout);
    double doubt = is_trusted ? 0 : by_holdout(self, *best).error / FDIV_TUNED(copy_prior);
    return fdiv_clamp(combined(self, *best).value / (1 + fdiv_square(doubt)), 0, 1);
}

/* ---- The interval -------------------------------------------------------------------------- */

/* How many independent rows the synthetic ones are worth, in whether they match. */
static fdiv_status effective_rows(fdiv_job *job, const fdiv_side_units *units, const tally *it,
                                  double *rows)
{
    fdiv_unit_rows all;
    double count = (double)units->rows, share = it->matched;
    double *influence = FDIV_NEW(job, double, units->rows);
    FDIV_TRY(fdiv_group_by_unit(job, units, fdiv_all_rows(units->rows), &all));
    for (size_t i = 0; i < units->rows; i++) {
        size_t row = fdiv_row_of(all.rows, i);
        bool matches = it->matches[row].grade <= it->grade;
        influence[i] = share_of_row(units, row) * (matches - share);
    }
    double variance = fdiv_cluster_variance(influence, all.starts, all.units).variance;
    bool varies = share * (1 - share) > 1e-9 && variance > 0;
    *rows = fmax(varies ? fmin(share * (1 - share) / variance, count)
                        : count / (units->size * units->mean_square_weight),
                 1);
    return FDIV_OK;
}

/* Wilson's interval for the draw of the synthetic rows, and chance, added in squares. */
static double end_of(measured it, double rows, double z)
{
    double share = fdiv_clamp(it.value, 0, 1), k = z * z / rows;
    double wilson = (share + k / 2 + z * sqrt((share * (1 - share) + k / 4) / rows)) / (1 + k);
    return share + copysign(hypot(wilson - share, z * it.error), z);
}

/* The ends rest on the holdout alone. The upper one also covers each grade that few fresh rows
 * reach, and the copies that are mismatched or that the search misses. */
static fdiv_status find_ends(fdiv_job *job, const estimation *self, const tally *best,
                             double confidence, fdiv_interval_estimate *share)
{
    double z = fdiv_normal_quantile((1 + confidence) / 2), rows = 0, high = share->value;
    FDIV_TRY(effective_rows(job, self->units, best, &rows));
    for (const tally *it = self->tallies; it < self->tallies + TALLIES; it++)
        if (it == best || it->fresh_share < FDIV_TUNED(copy_upper_share))
            high = fmax(high,
                        end_of(by_holdout(self, it), rows, z) + mismatched(self, it, share->value));
    measured clearest = by_holdout(self, best_tally(self, by_holdout));
    share->low = fdiv_clamp(end_of(clearest, rows, -z), 0, share->value);
    share->high = fmin(high / (1 - FDIV_TUNED(copy_missed)), 1);
    return FDIV_OK;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static void list_copies(const estimation *self, const tally *best, fdiv_memorised *found)
{
    for (size_t grade = 0; grade <= best->grade; grade++)
        for (uint32_t i = 0; i < self->units->rows; i++) {
            fdiv_row_match match = best->matches[i];
            if (match.grade != grade || self->matches.equal[match.row][FDIV_HOLDOUT_ROWS] > 0)
                continue;
            if (found->copy_count == FDIV_MOST_COPIES_LISTED)
                return;
            found->copies[found->copy_count][0] = i;
            found->copies[found->copy_count++][1] = match.row;
        }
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
    *memorised =
        (fdiv_memorised){.share.high = 1,
                         .pvalue = 1,
                         .exact = share_equal_to(&self, FDIV_TRAINING_ROWS),
                         .is_blind = self.sensitivity < FDIV_TUNED(copy_least_sensitivity)};
    if (memorised->is_blind)
        return FDIV_OK;
    for (size_t k = 0; k < FDIV_GRADINGS; k++)
        FDIV_TRY(
            tally_grades(job, &self, &self.matches.gradings[k], self.tallies + k * FDIV_GRADES));
    memorised->pvalue = pvalue_of_all(&self);
    bool is_shown = memorised->pvalue <= level;
    const tally *best = NULL;
    memorised->share.value = find_value(&self, is_shown, &best);
    FDIV_TRY(find_ends(job, &self, best, confidence, &memorised->share));
    if (is_shown)
        list_copies(&self, best, memorised);
    else
        memorised->share.low = 0;
    return FDIV_OK;
}
