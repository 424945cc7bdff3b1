#include "ratio/scores.h"

static bool is_among(const fdiv_scores *scores, size_t row)
{
    size_t part = scores->plan->part_of_row[row];
    return part >= scores->first && part < scores->end;
}

void fdiv_scores_count(const fdiv_plan *plan, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores)
{
    *scores = (fdiv_scores){.plan = plan, .of_row = of_row, .first = first, .end = end};
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < plan->pair->side[side].rows; i++, row++)
            if (is_among(scores, row)) {
                scores->counts.on[side][fdiv_score_cell(of_row[row])]++;
                scores->rows[side]++;
            }
}

fdiv_status fdiv_scores_sum_units(fdiv_job *job, const fdiv_scores *scores,
                                  const fdiv_by_score *terms, double **sums)
{
    const fdiv_plan *plan = scores->plan;
    if (!(*sums = FDIV_NEW(job, double, plan->pair->units.count)))
        return FDIV_NO_MEMORY;
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < plan->pair->side[side].rows; i++, row++)
            if (is_among(scores, row))
                (*sums)[fdiv_unit_of(&plan->pair->units.side[side], i)] +=
                    terms->on[side][fdiv_score_cell(scores->of_row[row])];
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_scores_vary(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                             fdiv_variances *variances)
{
    *variances = (fdiv_variances){0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const double *counts = scores->counts.on[side];
        double *own = terms->on[side], mean = 0;
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++)
            mean += counts[cell] * own[cell] / scores->rows[side];
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
            own[cell] -= mean;
            variances->by_rows += counts[cell] * own[cell] * own[cell];
        }
    }
    size_t units = scores->plan->pair->units.count;
    if ((double)units == scores->rows[FDIV_P] + scores->rows[FDIV_Q]) {
        variances->by_units = variances->by_rows;
        return FDIV_OK;
    }
    fdiv_arena mark = job->arena;
    double *sums = NULL;
    FDIV_TRY(fdiv_scores_sum_units(job, scores, terms, &sums));
    for (size_t u = 0; u < units; u++)
        variances->by_units += sums[u] * sums[u];
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
