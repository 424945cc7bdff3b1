/* The test over all views. */
#include "permutation/test.h"

#include "base/numeric.h"
#include "kernels/places.h"
#include "permutation/views.h"

/* Gathers the crew's evidence so far in its first ledger, and totals it. */
static fdiv_finding sum_up(const fdiv_crew *crew, float *total)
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
    return total[0] > unassailable && fdiv_splits_pvalue(crew->splits, total, unassailable) <=
                                          fdiv_splits_least_pvalue(crew->splits);
}

static fdiv_status view_everything(fdiv_job *job, const fdiv_crew *crew, float *total)
{
    fdiv_ranked *ranked = NULL;
    FDIV_TRY(fdiv_view_columns(job, crew, &ranked));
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

static void put_region(fdiv_result *view, const fdiv_crew *crew, fdiv_view_name ball)
{
    const fdiv_splits *splits = crew->splits;
    bool in_q = ball.first >= splits->side_rows[FDIV_P];
    size_t row =
        splits->picks ? splits->picks[ball.first] : ball.first - in_q * splits->side_rows[FDIV_P];
    fdiv_put_text(view, "description",
                  "the share of each side in the %.2g %% of rows nearest to row %zu of %s%s",
                  100.0 * ball.second / (double)splits->rows, row + 1,
                  crew->pair->side[in_q].is_drawn ? "the row sample of " : "",
                  crew->pair->side[in_q].label);
}

static void put_finding(fdiv_result *record, const fdiv_crew *crew, fdiv_finding found)
{
    static const struct {
        const char *name, *one, *many;
    } kinds[FDIV_VIEW_KINDS] = {
        {"column", NULL, "of several columns, each a little"},
        {"pair", NULL, "of several pairs of columns, each a little"},
        {"columns", "of all columns, in the same way", NULL},
        {"direction", "along a combination of columns", "along many combinations of columns"},
        {"remoteness", NULL, NULL},
        {"region", NULL, "of each side in many regions"},
        {"neighbours", "of neighbouring rows, which agree too often", NULL}};
    static const char *const remote_from[] = {"the centre", "the centre", "their neighbours"};
    const fdiv_column *columns = crew->pair->columns;
    fdiv_result *view = fdiv_put_record(record, "view");
    fdiv_put_text(view, "kind", "%s", kinds[found.kind].name);
    fdiv_result *names = fdiv_put_list(view, "columns");
    const char *words = found.is_spread_out ? kinds[found.kind].many : kinds[found.kind].one;
    if (words) {
        fdiv_put_text(view, "description", "the %s %s", found.what, words);
    } else if (found.kind == FDIV_VIEW_COLUMN) {
        const char *name = columns[found.view.first].name;
        fdiv_put_text(names, NULL, "%s", name);
        fdiv_put_text(view, "description", "the %s of column '%s'", found.what, name);
    } else if (found.kind == FDIV_VIEW_PAIR) {
        const char *first = columns[found.view.first].name,
                   *second = columns[found.view.second].name;
        fdiv_put_text(names, NULL, "%s", first);
        fdiv_put_text(names, NULL, "%s", second);
        fdiv_put_text(view, "description", "the %s of columns '%s' and '%s'", found.what, first,
                      second);
    } else if (found.kind == FDIV_VIEW_REMOTENESS) {
        fdiv_put_text(view, "description", "how far rows lie from %s",
                      remote_from[found.view.first]);
    } else {
        put_region(view, crew, found.view);
    }
}

fdiv_status fdiv_test_jointly(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              fdiv_result *record, double *pvalue)
{
    fdiv_arena mark = job->arena;
    fdiv_crew crew;
    float *total = FDIV_NEW(job, float, splits->labels.lanes);
    if (!total)
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_crew_new(job, pair, splits, FDIV_LINE_BINS, FDIV_MOST_CELLS, &crew));
    FDIV_TRY(view_everything(job, &crew, total));
    put_finding(record, &crew, sum_up(&crew, total));
    *pvalue = fdiv_splits_pvalue(splits, total, total[0]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
