#include "estimate/scores.h"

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
    if (!(*sums = FDIV_NEW(job, double, plan->units.count)))
        return FDIV_NO_MEMORY;
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < plan->pair->side[side].rows; i++, row++)
            if (is_among(scores, row))
                (*sums)[plan->units.of_row[row]] +=
                    terms->on[side][fdiv_score_cell(scores->of_row[row])];
    return fdiv_advance(job, 0);
}
