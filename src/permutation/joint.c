/* The permutation test over all views, from the cheapest. */
#include "permutation/views.h"

#include "inference/multiple_testing.h"

/* Gathers the statistics so far in the first combiner, and totals them. */
static fdiv_finding combine(const fdiv_workspaces *all, float *total)
{
    for (size_t worker = 1; worker < all->count; worker++)
        fdiv_combiner_move(&all->each[0].combiner, &all->each[worker].combiner);
    return fdiv_combiner_total(&all->each[0].combiner, total);
}

/* Whether the observed labels are so far ahead that no further view could change their rank. */
static bool is_settled(const fdiv_workspaces *all, float *total)
{
    float settled = (float)FDIV_TUNED(settled_total);
    combine(all, total);
    return total[0] > settled &&
           fdiv_permutation_pvalue(total + 1, all->permutations.count - 1, settled) == 0;
}

static fdiv_status view_beyond_columns(fdiv_job *job, const fdiv_workspaces *all,
                                       const fdiv_test_column *columns, float *total)
{
    const fdiv_exchangeable *groups = &all->permutations.groups;
    size_t varying = 0;
    for (size_t j = 0; j < all->permutations.pair->width; j++)
        varying += columns[j].varies;
    if (varying < 2 || is_settled(all, total))
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_view_pairs(job, all, columns));
    fdiv_arena_rewind(&job->arena, mark);
    if (groups->is_unbalanced || is_settled(all, total))
        return FDIV_OK;
    fdiv_space space;
    FDIV_TRY(fdiv_space_build(job, &all->permutations, columns, &space));
    FDIV_TRY(fdiv_view_projections(job, all, &space));
    /* In a series a row's neighbours are those next to it in time, whatever P and Q are. */
    return groups->is_approximate ? FDIV_OK : fdiv_view_neighbours(job, all, &space);
}

fdiv_status fdiv_test_rows(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                           const fdiv_column_tests *by_column, fdiv_test_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    fdiv_workspaces all;
    FDIV_TRY(fdiv_permutations_draw(job, pair, options, &all.permutations));
    FDIV_TRY(fdiv_workspaces_allocate(job, &all, FDIV_EVEN_BINS, FDIV_MOST_TEST_BINS));
    float *total = FDIV_NEW(job, float, all.permutations.labels.lanes);
    fdiv_test_column *columns =
        options->joint ? FDIV_NEW(job, fdiv_test_column, pair->width) : NULL;
    FDIV_TRY(fdiv_view_columns(job, &all, by_column, columns));
    FDIV_TRY(columns ? view_beyond_columns(job, &all, columns, total) : FDIV_OK);
    fdiv_finding finding = combine(&all, total);
    *outcome = fdiv_outcome_of(&all.permutations, total);
    outcome->finding = finding;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
