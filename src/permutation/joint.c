/* The test over all views. */
#include "permutation/test.h"

#include "base/numeric.h"
#include "inference/multiple_testing.h"
#include "kernels/places.h"
#include "permutation/views.h"

/* Gathers the crew's evidence so far in its first ledger, and totals it. */
static fdiv_best_view sum_up(const fdiv_crew *crew, float *total)
{
    for (size_t worker = 1; worker < crew->count; worker++) {
        fdiv_ledger_absorb(&crew->trays[0].ledger, &crew->trays[worker].ledger);
        fdiv_ledger_clear(&crew->trays[worker].ledger);
    }
    return fdiv_ledger_total(&crew->trays[0].ledger, total);
}

/* Whether the observed split is so far ahead that no further view could change its rank. */
static bool is_settled(const fdiv_crew *crew, float *total)
{
    const float unassailable = 1e12F;
    sum_up(crew, total);
    return total[0] > unassailable &&
           fdiv_permutation_pvalue(total + 1, crew->splits->count - 1, unassailable) == 0;
}

static fdiv_status view_beyond_columns(fdiv_job *job, const fdiv_crew *crew,
                                       const fdiv_ranked *ranked, float *total)
{
    size_t varying = 0;
    for (size_t j = 0; j < crew->pair->width; j++)
        varying += ranked[j].varies;
    if (varying < 2 || is_settled(crew, total))
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_view_pairs(job, crew, ranked));
    fdiv_arena_rewind(&job->arena, mark);
    if (crew->splits->is_lopsided || is_settled(crew, total))
        return FDIV_OK;
    fdiv_space space;
    FDIV_TRY(fdiv_space_build(job, crew, ranked, &space));
    FDIV_TRY(fdiv_view_lines(job, crew, &space));
    /* In a series a row's neighbours are those next to it in time, whatever P and Q are. */
    return crew->splits->is_series ? FDIV_OK : fdiv_view_neighbours(job, crew, &space);
}

static fdiv_finding describe(const fdiv_crew *crew, fdiv_best_view best)
{
    const fdiv_splits *splits = crew->splits;
    fdiv_finding found = {.kind = best.kind, .what = best.what, .is_diffuse = best.is_diffuse};
    if (best.is_diffuse)
        return found;
    if (best.kind <= FDIV_VIEW_PAIR)
        found.columns[0] = crew->pair->columns[best.view.first].name;
    if (best.kind == FDIV_VIEW_PAIR)
        found.columns[1] = crew->pair->columns[best.view.second].name;
    if (best.kind == FDIV_VIEW_OUTLYINGNESS)
        found.what = best.view.first == FDIV_ISOLATION ? "their neighbours" : "the centre";
    if (best.kind == FDIV_VIEW_BALL) {
        bool in_q = best.view.first >= splits->side_rows[FDIV_P];
        found.table = &crew->pair->side[in_q];
        found.row = fdiv_row_of(fdiv_splits_rows(splits, in_q),
                                best.view.first - in_q * splits->side_rows[FDIV_P]);
        found.share = best.view.second / (double)splits->rows;
    }
    return found;
}

fdiv_status fdiv_test_rows(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                           const fdiv_column_tests *by_column, fdiv_test_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    fdiv_splits splits;
    fdiv_crew crew;
    fdiv_ranked *ranked = NULL;
    FDIV_TRY(fdiv_splits_draw(job, pair, options, &splits));
    float *total = FDIV_NEW(job, float, splits.labels.lanes);
    FDIV_TRY(fdiv_crew_new(job, pair, &splits, FDIV_LINE_BINS, FDIV_MOST_CELLS, &crew));
    FDIV_TRY(fdiv_view_columns(job, &crew, by_column, options->joint ? &ranked : NULL));
    FDIV_TRY(ranked ? view_beyond_columns(job, &crew, ranked, total) : FDIV_OK);
    fdiv_best_view best = sum_up(&crew, total);
    *outcome = fdiv_outcome_of(&splits, total);
    outcome->finding = describe(&crew, best);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
