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

static void put_region(fdiv_result *view, const fdiv_pair *pair, const fdiv_splits *splits,
                       fdiv_view_name ball)
{
    bool in_q = ball.first >= splits->side_rows[FDIV_P];
    size_t row =
        fdiv_row_of(fdiv_splits_rows(splits, in_q), ball.first - in_q * splits->side_rows[FDIV_P]);
    fdiv_put_text(view, "description",
                  "the share of each side in the %.2g %% of rows nearest to row %zu of %s%s",
                  100.0 * ball.second / (double)splits->rows, row + 1,
                  pair->side[in_q].is_drawn ? "the row sample of " : "", pair->side[in_q].label);
}

void fdiv_put_finding(fdiv_result *record, const fdiv_pair *pair, const fdiv_splits *splits,
                      fdiv_finding found)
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
    const fdiv_column *columns = pair->columns;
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
        put_region(view, pair, splits, found.view);
    }
}

fdiv_status fdiv_test_views(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                            const fdiv_column_tests *by_column, fdiv_joint_test *joint)
{
    fdiv_arena mark = job->arena;
    fdiv_crew crew;
    fdiv_ranked *ranked = NULL;
    float *total = FDIV_NEW(job, float, splits->labels.lanes);
    FDIV_TRY(fdiv_crew_new(job, pair, splits, FDIV_LINE_BINS, FDIV_MOST_CELLS, &crew));
    FDIV_TRY(fdiv_view_columns(job, &crew, by_column, joint ? &ranked : NULL));
    if (joint) {
        FDIV_TRY(view_beyond_columns(job, &crew, ranked, total));
        joint->finding = sum_up(&crew, total);
        joint->pvalue = fdiv_splits_pvalue(splits, total, total[0]);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
