/* Held-out scores of a pair's rows, counted by bin and summed by unit. */
#include "ratio/ratio.h"

static bool is_among(const fdiv_scores *scores, size_t row)
{
    size_t subfold = scores->subfolds.of_row[row];
    return subfold >= scores->first && subfold < scores->end;
}

void fdiv_scores_count(fdiv_subfolds subfolds, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores)
{
    *scores = (fdiv_scores){subfolds, of_row, first, .end = end};
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < subfolds.pair->side[side].rows; i++, row++)
            if (is_among(scores, row)) {
                double weight = fdiv_effective_weight(&subfolds.pair->units.side[side], i);
                scores->counts.in[side][fdiv_score_bin(of_row[row])] += weight;
                scores->counts.rows[side] += weight;
            }
}

void fdiv_scores_sum_units(const fdiv_scores *scores, const fdiv_by_score *terms, double *sums)
{
    const fdiv_side_units *units = scores->subfolds.pair->units.side;
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < units[side].rows; i++, row++)
            if (is_among(scores, row))
                sums[fdiv_unit_of(&units[side], i)] +=
                    fdiv_effective_weight(&units[side], i) *
                    terms->on[side][fdiv_score_bin(scores->of_row[row])];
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
