#include "ratio/scores.h"

#include "base/numeric.h"

enum { RUN = 256 };

/* A run of one side's rows, of which those in the scores' subfolds are listed. Listing them first
 * spares a branch that no processor could predict. */
typedef struct {
    size_t count;
    uint32_t rows[RUN];
    uint16_t bins[RUN];
} listed_rows;
_Static_assert(FDIV_SCORE_BINS <= UINT16_MAX, "a bin is two bytes");

static void list_rows(const fdiv_scores *scores, int side, size_t first, listed_rows *listed)
{
    const fdiv_side_units *units = scores->subfolds.pair->units.side;
    size_t before = side == FDIV_Q ? units[FDIV_P].rows : 0, count = 0;
    const uint8_t *subfolds = scores->subfolds.of_row + before;
    for (size_t row = first, end = fdiv_min(first + RUN, units[side].rows); row < end; row++) {
        listed->rows[count] = (uint32_t)row;
        count += subfolds[row] - scores->first < scores->end - scores->first;
    }
    for (size_t i = 0; i < count; i++)
        listed->bins[i] = (uint16_t)fdiv_score_bin(scores->of_row[before + listed->rows[i]]);
    listed->count = count;
}

void fdiv_scores_count(fdiv_subfolds subfolds, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores)
{
    *scores = (fdiv_scores){subfolds, of_row, first, .end = end};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units units = subfolds.pair->units.side[side];
        for (size_t row = 0; row < units.rows; row += RUN) {
            listed_rows listed;
            list_rows(scores, side, row, &listed);
            for (size_t i = 0; i < listed.count; i++)
                scores->counts.in[side][listed.bins[i]] +=
                    fdiv_effective_weight(&units, listed.rows[i]);
        }
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
            scores->counts.rows[side] += scores->counts.in[side][bin];
    }
}

void fdiv_scores_sum_units(const fdiv_scores *scores, const fdiv_by_score *terms, double *sums)
{
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units units = scores->subfolds.pair->units.side[side];
        for (size_t row = 0; row < units.rows; row += RUN) {
            listed_rows listed;
            list_rows(scores, side, row, &listed);
            for (size_t i = 0; i < listed.count; i++)
                sums[fdiv_unit_of(&units, listed.rows[i])] +=
                    fdiv_effective_weight(&units, listed.rows[i]) * terms->on[side][listed.bins[i]];
        }
    }
}

double fdiv_scores_freedom(const fdiv_scores *scores)
{
    const fdiv_units *units = &scores->subfolds.pair->units;
    double most = fmax((double)units->count - 1, 1);
    return scores->subfolds.most_design_effect > 1 ? fmin(fdiv_welch_freedom(units), most) : most;
}

fdiv_status fdiv_scores_variance(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                                 fdiv_variance *variance)
{
    const fdiv_units *units = &scores->subfolds.pair->units;
    double of_rows = 0, count = (double)units->count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const double *counts = scores->counts.in[side];
        double *own = terms->on[side], mean = 0;
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
            mean += counts[bin] * own[bin] / scores->counts.rows[side];
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
            own[bin] -= mean;
            of_rows += counts[bin] * own[bin] * own[bin];
        }
    }
    if (fdiv_rows_are_independent(units) && !fdiv_has_weights(units)) { /* from the counts alone */
        *variance = (fdiv_variance){of_rows * count / (count - 1), count - 1, of_rows, 1};
        return FDIV_OK;
    }
    fdiv_arena mark = job->arena;
    double *sums = FDIV_NEW(job, double, units->count);
    fdiv_scores_sum_units(scores, terms, sums);
    *variance = fdiv_cluster_variance(sums, NULL, units->count);
    variance->of_rows = of_rows;
    variance->freedom = fdiv_scores_freedom(scores);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}
