/* The views of single columns. */
#include "permutation/views.h"

#include "base/numeric.h"
#include "bins/categories.h"
#include "inference/multiple_testing.h"
#include "permutation/basis.h"

static const float one = 1;

enum { FINE_QUANTILES = 112, USUAL_QUANTILES = 64, REMOTENESS_QUANTILES = 48 };
_Static_assert(FDIV_MOST_QUANTILE_BINS(FINE_QUANTILES) <= FDIV_MOST_CELLS &&
                   (int)FDIV_MOST_CELLS <= FDIV_MOST_COARSE_BINS,
               "a column's bins must fit in the workspace");

/* Counts a cell for each bin, and returns how many cells are not for missing values. */
static size_t count_bins(fdiv_tray *tray, const uint16_t *bin_of, size_t bins)
{
    fdiv_tray_sort(tray, bin_of, bins);
    fdiv_tray_count(tray, NULL, 0);
    return tray->cells - (tray->tops[tray->cells - 1] == bins - 1);
}

/* Pearson's statistic, and whether rare categories as a whole gained or lost. */
static void enter_categories(fdiv_tray *tray, size_t cells, fdiv_view_name view)
{
    const size_t many = 16;
    float weights[FDIV_MOST_CELLS];
    for (size_t c = 0; c < cells; c++)
        weights[c] = (float)(1 / (tray->shares[c] * (double)tray->splits->rows + 2));
    if (cells > 1)
        fdiv_tray_enter_cells(tray, FDIV_FAMILY_categories, view, 0, cells, weights);
    if (cells < many)
        return;
    size_t degrees = fdiv_cell_polynomials(tray->shares, cells, 2, tray->basis, tray->cells);
    fdiv_tray_score(tray, degrees);
    fdiv_tray_enter(tray, FDIV_FAMILY_categories, view, 0, degrees, (const float[]){1, 1});
}

static void enter_common_values(fdiv_tray *tray, size_t cells, const fdiv_bins *bins,
                                fdiv_view_name view)
{
    const double fewest_rows = 6;
    bool can_tell = cells > 2 && tray->splits->labels.units > FDIV_FEW_UNITS;
    for (size_t c = 0; can_tell && c < cells; c++)
        if (bins->is_atom[tray->tops[c]] &&
            tray->shares[c] * (double)tray->splits->rows >= fewest_rows)
            fdiv_tray_enter_cells(tray, FDIV_FAMILY_common_value, view, c, 1, &one);
}

/* In whole numbers, so that the order of the columns does not matter. */
static void add_alike(const fdiv_tray *tray, size_t count, double *alike)
{
    const float rounder = 0x1.8p23F;
    size_t lanes = tray->splits->labels.lanes;
    float scale = FDIV_GRAINS / sqrtf((float)tray->splits->rows);
    for (size_t k = 0; k < count; k++)
        for (size_t split = 0; split < tray->splits->count; split++)
            alike[k * lanes + split] +=
                (tray->scores[k * tray->pitch + split] * scale + rounder) - rounder;
}

/* A long tail leaves the spread 0, so that normal scores stand in for the values. */
static void measure_spread(fdiv_sorted sorted, fdiv_ranked *ranked)
{
    const double most_reach = 5; /* of the 1 % tails, in robust standard deviations; normal: 2.3 */
    fdiv_location_scale robust = fdiv_robust_scale(sorted);
    double reach = fmax(fdiv_quantile(sorted, 0.99) - robust.centre,
                        robust.centre - fdiv_quantile(sorted, 0.01));
    ranked->centre = robust.centre;
    ranked->spread =
        isnormal(robust.scale) && reach <= most_reach * robust.scale ? robust.scale : 0;
}

/* Few columns leave time for a closer look. */
static bool is_narrow(const fdiv_pair *pair)
{
    return pair->width <= 4;
}

/* Gives each pooled row its bin, and fills `binned` unless that is NULL. */
static fdiv_status bin_rows(fdiv_job *job, const fdiv_crew *crew, size_t column, fdiv_bins *bins,
                            fdiv_ranked *ranked, fdiv_binned_column *binned)
{
    const fdiv_pair *pair = crew->pair;
    fdiv_pool pool = fdiv_pool_of_column(pair, crew->splits, column);
    if ((ranked->is_categories = pair->columns[column].labels)) {
        FDIV_TRY(fdiv_bins_of_commonest(job, &pair->columns[column], FDIV_MOST_CELLS, bins));
    } else {
        fdiv_coarse_bins coarse = {.quantiles = is_narrow(pair) ? FINE_QUANTILES : USUAL_QUANTILES,
                                   .bins = bins,
                                   .bin_of = ranked->bin_of};
        FDIV_TRY(fdiv_pool_sort(job, crew->splits, &pool, coarse.quantiles, &coarse.sorted));
        FDIV_TRY(fdiv_bins_at_quantiles(job, coarse.sorted, fdiv_test_quantiles(coarse.quantiles),
                                        bins));
        measure_spread(coarse.sorted, ranked);
        if (binned && !crew->splits->picks) /* or else the test has only some of the rows */
            return fdiv_bin_column_within(job, pair, column, coarse, binned);
    }
    FDIV_TRY(fdiv_pool_locate(job, &pool, bins, ranked->bin_of));
    return binned ? fdiv_bin_column(job, pair, column, binned) : FDIV_OK;
}

/* If `alike` is not NULL, adds to it the scores of the moments of a column of numbers. */
static void enter_column(const fdiv_pair *pair, size_t column, const fdiv_bins *bins,
                         fdiv_tray *tray, fdiv_ranked *ranked, double *alike)
{
    fdiv_view_name view = {(uint32_t)column, 0};
    size_t cells = count_bins(tray, ranked->bin_of, ranked->bins = bins->count);
    ranked->varies = tray->cells > 1;
    for (size_t c = 0; c < tray->cells; c++)
        ranked->shares[tray->tops[c]] = tray->shares[c];

    if (cells > 0 && cells < tray->cells)
        fdiv_tray_enter_cells(tray, FDIV_FAMILY_missing, view, cells, 1, &one);
    enter_common_values(tray, cells, bins, view);
    if (ranked->is_categories) {
        enter_categories(tray, cells, view);
    } else {
        const fdiv_aspects aspects = {
            {FDIV_FAMILY_location, FDIV_FAMILY_spread, FDIV_FAMILY_moment, FDIV_FAMILY_moment},
            {FDIV_FAMILY_shape, FDIV_FAMILY_detail, FDIV_FAMILY_fine_detail,
             FDIV_FAMILY_finest_detail},
            FDIV_FAMILY_tail,
            is_narrow(pair) ? 48 : 24};
        size_t moments = fdiv_enter_ordered(tray, cells, &aspects, view);
        if (alike)
            add_alike(tray, moments, alike);
    }
}

fdiv_status fdiv_view_remoteness(fdiv_job *job, fdiv_tray *tray, const float *values,
                                 fdiv_remoteness which)
{
    static const fdiv_aspects aspects = {{FDIV_FAMILY_remoteness, FDIV_FAMILY_remote_spread},
                                         {FDIV_FAMILY_remote_shape},
                                         FDIV_FAMILY_remote_tail,
                                         8};
    fdiv_pool pool = fdiv_pool_of_array(values, FDIV_FLOAT32, tray->splits->rows);
    fdiv_bins bins;
    FDIV_TRY(fdiv_pool_bin(job, tray->splits, &pool, REMOTENESS_QUANTILES, &bins, tray->bin_of));
    fdiv_enter_ordered(tray, count_bins(tray, tray->bin_of, bins.count), &aspects,
                       (fdiv_view_name){which, 0});
    return FDIV_OK;
}

void fdiv_ranked_scores(const fdiv_ranked *ranked, double *scores)
{
    bool all_missing = ranked->shares[ranked->bins - 1] == 1;
    memset(scores, 0, ranked->bins * sizeof *scores);
    if (!all_missing &&
        !fdiv_cell_moments(ranked->shares, ranked->bins - 1, 1, scores, ranked->bins))
        memset(scores, 0, ranked->bins * sizeof *scores);
}

typedef struct {
    const fdiv_crew *crew;
    fdiv_binned_column *binned;
    float *totals; /* [column][split]; NULL unless each column is tested alone */

    /* These are NULL without a joint test. */
    fdiv_ranked *ranked;
    double *alike; /* for each worker */
    size_t alike_size;
    fdiv_ledger *finished; /* for each worker: the columns whose totals have been taken */
} column_work;

static fdiv_status view_column(fdiv_job *job, void *context, size_t column)
{
    const column_work *work = context;
    fdiv_tray *tray = &work->crew->trays[job->worker];
    fdiv_ranked unkept = {.bin_of = tray->bin_of},
                *ranked = work->ranked ? &work->ranked[column] : &unkept;
    fdiv_bins bins;
    FDIV_TRY(bin_rows(job, work->crew, column, &bins, ranked,
                      work->binned ? &work->binned[column] : NULL));
    enter_column(work->crew->pair, column, &bins, tray, ranked,
                 work->alike ? work->alike + job->worker * work->alike_size : NULL);
    if (work->totals) {
        fdiv_ledger_total(&tray->ledger, work->totals + column * tray->splits->labels.lanes);
        if (work->finished)
            fdiv_ledger_absorb(&work->finished[job->worker], &tray->ledger);
        fdiv_ledger_clear(&tray->ledger);
    }
    return fdiv_advance(job, 1);
}

static void enter_alike(const column_work *work)
{
    fdiv_tray *tray = work->crew->trays;
    size_t lanes = tray->splits->labels.lanes;
    for (size_t i = 0; i < work->alike_size; i++) {
        double sum = 0;
        for (size_t worker = 0; worker < work->crew->count; worker++)
            sum += work->alike[worker * work->alike_size + i];
        tray->scores[i] = (float)sum;
    }
    const fdiv_view_family families[FDIV_MOMENTS] = {
        FDIV_FAMILY_alike_location, FDIV_FAMILY_alike_spread, FDIV_FAMILY_alike_shape,
        FDIV_FAMILY_alike_shape};
    for (size_t k = 0; k < FDIV_MOMENTS; k++)
        fdiv_ledger_enter(&tray->ledger, families[k], (fdiv_view_name){0, 0},
                          &(fdiv_statistic){tray->scores + k * lanes, &one, 1, lanes, 1});
}

static fdiv_status prepare_joint_test(fdiv_job *job, column_work *work)
{
    const fdiv_crew *crew = work->crew;
    size_t width = crew->pair->width, rows = crew->splits->rows;
    work->alike_size = FDIV_MOMENTS * crew->splits->labels.lanes;
    work->alike = FDIV_NEW(job, double, crew->count * work->alike_size);
    work->ranked = FDIV_NEW(job, fdiv_ranked, width);
    uint16_t *bins = FDIV_NEW(job, uint16_t, width * rows);
    if (work->totals)
        work->finished = FDIV_NEW(job, fdiv_ledger, crew->count);
    for (size_t j = 0; j < width; j++)
        work->ranked[j].bin_of = bins + j * rows;
    for (size_t worker = 0; work->finished && worker < crew->count; worker++)
        FDIV_TRY(fdiv_ledger_new(job, crew->splits, &work->finished[worker]));
    return FDIV_OK;
}

fdiv_status fdiv_view_columns(fdiv_job *job, const fdiv_crew *crew,
                              const fdiv_column_tests *by_column, fdiv_ranked **ranked)
{
    size_t width = crew->pair->width, numbers = 0;
    column_work work = {.crew = crew, .binned = by_column ? by_column->binned : NULL};
    if (by_column)
        work.totals = FDIV_NEW(job, float, width * crew->splits->labels.lanes);
    if (ranked)
        FDIV_TRY(prepare_joint_test(job, &work));
    fdiv_stage(job, "testing columns", width);
    FDIV_TRY(fdiv_crew_run(job, crew, width, 6, view_column, &work));
    if (by_column)
        FDIV_TRY(fdiv_adjust_westfall_young(job, work.totals, crew->splits->labels.lanes,
                                            crew->splits->count, width, by_column->pvalues));
    for (size_t j = 0; by_column && j < width; j++)
        by_column->pvalues[j] = fdiv_guarded_pvalue(crew->splits, by_column->pvalues[j]);
    if (!ranked)
        return FDIV_OK;
    *ranked = work.ranked;
    for (size_t worker = 0; work.finished && worker < crew->count; worker++)
        crew->trays[worker].ledger = work.finished[worker];
    for (size_t j = 0; j < width; j++)
        numbers += work.ranked[j].varies && !work.ranked[j].is_categories;
    if (numbers > 1)
        enter_alike(&work);
    return FDIV_OK;
}
