/* The views of the residuals of tight relations among the columns. */
#include "permutation/views.h"

#include "features/relation_search.h"

typedef struct {
    const fdiv_workspaces *all;
    fdiv_relation relations[FDIV_MOST_FOUND_RELATIONS];
} residual_work;

static fdiv_status view_residual(fdiv_job *job, void *context, size_t index)
{
    static const fdiv_smooth_families families = {{FDIV_FAMILY_residual, FDIV_FAMILY_residual},
                                                  .tail = FDIV_FAMILY_residual_tail};
    const residual_work *work = context;
    const fdiv_relation *relation = &work->relations[index];
    const fdiv_permutations *permutations = &work->all->permutations;
    float *residuals = FDIV_NEW(job, float, permutations->rows), *next = residuals;
    for (int side = 0; side < FDIV_SIDES; next += permutations->taken[side++].count)
        fdiv_relation_residuals(relation, &permutations->pair->side[side],
                                permutations->taken[side], next);
    return fdiv_view_values(
        job, &work->all->each[job->worker], residuals, &families,
        (fdiv_view_name){(uint32_t)relation->terms[0].column, (uint32_t)relation->terms[1].column});
}

fdiv_status fdiv_view_residuals(fdiv_job *job, const fdiv_workspaces *all,
                                const fdiv_test_column *columns)
{
    const fdiv_permutations *permutations = &all->permutations;
    residual_work work = {.all = all};
    size_t count = 0;
    bool *varies = FDIV_NEW(job, bool, permutations->pair->width);
    for (size_t j = 0; j < permutations->pair->width; j++)
        varies[j] = columns[j].varies;
    const fdiv_relation_input input = {permutations->pair, varies, permutations->taken,
                                       permutations->shuffled, permutations->shuffled_count};
    FDIV_TRY(fdiv_relation_search(job, &input, work.relations, &count));
    return fdiv_workspaces_run(job, all, count, 8, view_residual, &work);
}
