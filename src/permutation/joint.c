/* The permutation test over all views, from the cheapest.
 *
 * Columns fall into classes by their units, and each class is tested under its own, together with
 * its pairs with less dependent columns. The classes' statistics are then combined draw by draw, as
 * if the classes were independent. For two-sided tests that errs towards caution (Sidak, 1967). */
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
    size_t varying = 0, tested = 0;
    for (size_t j = 0; j < all->permutations.pair->width; j++) {
        varying += columns[j].varies;
        tested += columns[j].varies && columns[j].is_tested;
    }
    if (varying < 2 || is_settled(all, total))
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_view_pairs(job, all, columns));
    fdiv_arena_rewind(&job->arena, mark);
    if (2 * tested <= varying || is_settled(all, total)) /* the first is left to another class */
        return FDIV_OK;
    FDIV_TRY(fdiv_view_residuals(job, all, columns));
    if (is_settled(all, total))
        return FDIV_OK;
    fdiv_space space;
    FDIV_TRY(fdiv_space_build(job, &all->permutations, columns, &space));
    FDIV_TRY(fdiv_view_projections(job, all, &space));
    /* Signs serve only statistics that are sums over the units. */
    return all->permutations.signs ? FDIV_OK : fdiv_view_neighbours(job, all, &space);
}

typedef struct {
    fdiv_permutations permutations;
    size_t width;
} column_class;

static fdiv_status find_classes(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                column_class classes[FDIV_MOST_COLUMN_UNITS], size_t *count)
{
    for (size_t j = 0; j < pair->width; j++) {
        const fdiv_units *units = fdiv_units_of_column(pair, j);
        size_t k = 0;
        while (k < *count && classes[k].permutations.units != units)
            k++;
        if (k == *count)
            FDIV_TRY(fdiv_permutations_draw(job, pair, units, options,
                                            &classes[(*count)++].permutations));
        classes[k].width++;
    }
    return FDIV_OK;
}

/* A class with few permutations goes through them again. */
static void repeat(float *totals, size_t own, size_t count)
{
    for (size_t i = own; i < count; i++)
        totals[i] = totals[i - own];
}

/* Fills `count` lanes of `total`, and of the totals of the class's columns. */
static fdiv_status test_class(fdiv_job *job, const fdiv_permutations *permutations, bool is_joint,
                              const fdiv_column_totals *by_column, size_t count, float *total,
                              fdiv_finding *finding)
{
    const fdiv_pair *pair = permutations->pair;
    fdiv_arena mark = job->arena;
    fdiv_workspaces all = {.permutations = *permutations};
    FDIV_TRY(fdiv_workspaces_allocate(job, &all, FDIV_EVEN_BINS, FDIV_MOST_TEST_BINS));
    fdiv_test_column *columns = is_joint ? FDIV_NEW(job, fdiv_test_column, pair->width) : NULL;
    FDIV_TRY(fdiv_view_columns(job, &all, by_column, columns));
    FDIV_TRY(columns ? view_beyond_columns(job, &all, columns, total) : FDIV_OK);
    *finding = combine(&all, total);
    repeat(total, permutations->count, count);
    for (size_t j = 0; by_column && j < pair->width; j++)
        if (fdiv_units_of_column(pair, j) == permutations->units)
            repeat(by_column->totals + j * by_column->pitch, permutations->count, count);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status test_classes(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                const fdiv_column_tests *by_column, fdiv_test_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    column_class classes[FDIV_MOST_COLUMN_UNITS] = {0};
    size_t class_count = 0, count = 0, lanes = 0;
    FDIV_TRY(find_classes(job, pair, options, classes, &class_count));
    *outcome = (fdiv_test_outcome){.is_exhaustive =
                                       class_count == 1 && classes->permutations.is_exhaustive};
    for (size_t k = 0; k < class_count; k++) {
        outcome->is_wild_bootstrap |= classes[k].permutations.signs != NULL;
        count = fdiv_max(count, classes[k].permutations.count);
        lanes = fdiv_max(lanes, classes[k].permutations.labels.lanes);
    }
    float *total = FDIV_NEW(job, float, 2 * lanes), *own = total + lanes, strongest = -1;
    fdiv_column_totals columns = {FDIV_NEW(job, float, by_column ? pair->width *lanes : 0), lanes,
                                  by_column ? by_column->binned : NULL};
    for (size_t k = 0; k < class_count; k++) {
        fdiv_finding finding;
        FDIV_TRY(test_class(job, &classes[k].permutations, options->joint,
                            by_column ? &columns : NULL, count, own, &finding));
        float weight = (float)classes[k].width / (float)pair->width;
        for (size_t i = 0; i < count; i++)
            total[i] += weight * own[i];
        outcome->finding = weight * own[0] > strongest ? finding : outcome->finding;
        strongest = fmaxf(strongest, weight * own[0]);
    }
    fdiv_set_pvalue(total, count, outcome);
    if (by_column)
        FDIV_TRY(fdiv_adjust_westfall_young(job, columns.totals, lanes, count, pair->width,
                                            by_column->pvalues));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_test_rows(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                           const fdiv_column_tests *by_column, fdiv_test_outcome *outcome)
{
    FDIV_TRY(
        test_classes(job, pair->testable ? pair->testable : pair, options, by_column, outcome));
    for (size_t j = 0; by_column && j < pair->width; j++) {
        if (!fdiv_is_short_series(pair, j))
            continue;
        by_column->binned[j].histogram.count = 0; /* those were the constant's bins */
        FDIV_TRY(fdiv_bin_column(job, pair, j, &by_column->binned[j]));
    }
    return FDIV_OK;
}
