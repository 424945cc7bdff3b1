/* The views of single columns: Neyman's smooth tests for numbers, Pearson's chi-squared for
 * categories, and the shares of atoms and of missing values. */
#include "permutation/views.h"

#include "bins/categories.h"

static const float one = 1;

const fdiv_smooth_families fdiv_families_of_numbers = {
    {FDIV_FAMILY_location, FDIV_FAMILY_spread, FDIV_FAMILY_moment, FDIV_FAMILY_moment},
    {FDIV_FAMILY_shape, FDIV_FAMILY_detail, FDIV_FAMILY_fine_detail, FDIV_FAMILY_finest_detail},
    FDIV_FAMILY_tail,
    FDIV_MOST_DEGREE};

enum { FINE_QUANTILES = 112, USUAL_QUANTILES = 64, FEW_QUANTILES = 48 };
_Static_assert(FDIV_MOST_QUANTILE_BINS(FINE_QUANTILES) <= FDIV_MOST_TEST_BINS &&
                   (int)FDIV_MOST_TEST_BINS <= FDIV_MOST_COARSE_BINS,
               "a column's bins must fit in the workspace");

typedef struct {
    const fdiv_workspaces *all;
    const fdiv_column_totals *by_column; /* NULL unless each column is tested alone */

    /* These are NULL without a joint test. */
    fdiv_test_column *columns;
    double *alike;           /* [worker][moment][permutation]: sums over the columns */
    fdiv_combiner *finished; /* for each worker: the columns whose totals have been taken */
} column_work;

/* Counts each bin that has rows, and returns how many of them are not for missing values. */
static size_t count_bins(fdiv_workspace *own, const uint16_t *bin_of, size_t bins)
{
    fdiv_workspace_count(own, bin_of, bins, NULL, 0);
    return own->bins - (own->last_fine[own->bins - 1] == bins - 1);
}

/* Pearson's statistic, and whether rare categories as a whole gained or lost. */
static void add_categories(fdiv_workspace *own, size_t bins, fdiv_view_name view)
{
    float weights[FDIV_MOST_TEST_BINS];
    double rows = (double)own->permutations->rows, prior = FDIV_TUNED(category_prior_rows);
    for (size_t c = 0; c < bins; c++)
        weights[c] = (float)(1 / (own->shares[c] * rows + prior));
    if (bins > 1)
        fdiv_add_counts(own, FDIV_FAMILY_categories, view, 0, bins, weights);
    if ((double)bins < FDIV_TUNED(many_categories))
        return;
    size_t degrees = fdiv_components(FDIV_IN_RANK, own->shares, bins, 2, own->basis, own->bins);
    fdiv_workspace_score(own, degrees);
    fdiv_add_scores(own, FDIV_FAMILY_categories, view, 0, degrees, (const float[]){1, 1});
}

static void add_atoms(fdiv_workspace *own, size_t bins, const uint8_t *is_atom, fdiv_view_name view)
{
    double rows = (double)own->permutations->rows, fewest = FDIV_TUNED(atom_fewest_rows);
    bool can_tell = bins > 2 && (double)own->permutations->labels.groups > FDIV_TUNED(few_groups);
    for (size_t c = 0; can_tell && c < bins; c++)
        if (is_atom[own->last_fine[c]] && own->shares[c] * rows >= fewest)
            fdiv_add_counts(own, FDIV_FAMILY_common_value, view, c, 1, &one);
}

/* Few columns leave time for a closer look. */
static bool is_narrow(const fdiv_permutations *permutations)
{
    return (double)permutations->pair->width <= FDIV_TUNED(test_few_columns);
}

/* The moments' scores go into `alike`, unless that is NULL: in whole numbers, so that the order of
 * the columns does not matter. */
static void add_numbers(fdiv_workspace *own, size_t bins, fdiv_view_name view, double *alike)
{
    const fdiv_permutations *permutations = own->permutations;
    fdiv_smooth_families families = fdiv_families_of_numbers;
    families.most_degree /= is_narrow(permutations) ? 1 : 2;
    size_t moments = fdiv_add_smooth_tests(own, bins, &families, view), pitch = own->pitch;
    const float rounder = 0x1.8p23F, scale = FDIV_FIXED_POINT / sqrtf((float)permutations->rows);
    for (size_t k = 0; alike && k < moments; k++)
        for (size_t i = k * pitch; i < k * pitch + permutations->count; i++)
            alike[i] += (own->scores[i] * scale + rounder) - rounder;
}

/* Only a long tail leaves the scale 0, so that normal scores stand in for the values. The wider
 * rule of FDIV_SCALE_NEAR_NORMAL lost a tenth of the power on the four modes of bench/power.py. */
static fdiv_column_map linear_map(fdiv_sorted sorted)
{
    fdiv_location_scale fit = fdiv_robust_scale(sorted);
    double reach =
        fmax(fdiv_quantile(sorted, 0.99) - fit.centre, fit.centre - fdiv_quantile(sorted, 0.01));
    bool is_linear = isnormal(fit.scale) && reach <= FDIV_TUNED(long_tail_reach) * fit.scale;
    return (fdiv_column_map){.centre = fit.centre, .scale = is_linear ? 1 / fit.scale : 0};
}

/* Gives each pooled row its bin, and fills `binned` unless that is NULL. */
static fdiv_status bin_rows(fdiv_job *job, const fdiv_permutations *permutations, size_t j,
                            fdiv_bins *bins, fdiv_test_column *column, fdiv_binned_column *binned)
{
    const fdiv_pair *pair = permutations->pair;
    fdiv_pooled pooled = fdiv_pooled_column(permutations, j);
    if ((column->is_categories = pair->columns[j].labels)) {
        FDIV_TRY(fdiv_bins_of_commonest(job, &pair->columns[j], FDIV_MOST_TEST_BINS, bins));
    } else {
        fdiv_coarse_bins coarse = {.quantiles =
                                       is_narrow(permutations) ? FINE_QUANTILES : USUAL_QUANTILES,
                                   .bins = bins,
                                   .bin_of = column->bin_of};
        FDIV_TRY(
            fdiv_pooled_bins(job, permutations, &pooled, coarse.quantiles, &coarse.sorted, bins));
        column->map = linear_map(coarse.sorted);
        if (binned && permutations->rows == fdiv_pooled_rows(pair))
            return fdiv_bin_column_within(job, pair, j, coarse, binned);
    }
    FDIV_TRY(fdiv_pooled_locate(job, &pooled, bins, column->bin_of));
    return binned ? fdiv_bin_column(job, pair, j, binned) : FDIV_OK;
}

static fdiv_status view_column(fdiv_job *job, void *context, size_t j)
{
    const column_work *work = context;
    fdiv_workspace *own = &work->all->each[job->worker];
    fdiv_test_column unkept = {.bin_of = own->fine_of};
    fdiv_test_column *column = work->columns ? &work->columns[j] : &unkept;
    fdiv_view_name view = {(uint32_t)j, 0};
    const fdiv_units *units = fdiv_units_of_column(own->permutations->pair, j);
    column->is_tested = units == own->permutations->units;
    if (!column->is_tested &&
        (!work->columns ||
         fdiv_largest_design_effect(units) > fdiv_largest_design_effect(own->permutations->units)))
        return fdiv_advance(job, 1);
    fdiv_bins bins;
    FDIV_TRY(bin_rows(job, own->permutations, j, &bins, column,
                      work->by_column && column->is_tested ? &work->by_column->binned[j] : NULL));
    size_t present = count_bins(own, column->bin_of, column->bins = bins.count);
    column->varies = own->bins > 1;
    for (size_t c = 0; c < own->bins; c++)
        column->shares[own->last_fine[c]] = own->shares[c];
    if (!column->is_tested)
        return fdiv_advance(job, 1);

    if (present > 0 && present < own->bins)
        fdiv_add_counts(own, FDIV_FAMILY_missing, view, present, 1, &one);
    add_atoms(own, present, bins.is_atom, view);
    if (column->is_categories)
        add_categories(own, present, view);
    else
        add_numbers(own, present, view,
                    work->alike ? work->alike + job->worker * FDIV_MOMENTS * own->pitch : NULL);
    if (work->by_column) {
        fdiv_combiner_total(&own->combiner, work->by_column->totals + j * work->by_column->pitch);
        fdiv_combiner_move(work->finished ? &work->finished[job->worker] : NULL, &own->combiner);
    }
    return fdiv_advance(job, 1);
}

static void add_alike(const column_work *work)
{
    static const fdiv_view_family families[FDIV_MOMENTS] = {
        FDIV_FAMILY_alike_location, FDIV_FAMILY_alike_spread, FDIV_FAMILY_alike_shape,
        FDIV_FAMILY_alike_shape};
    fdiv_workspace *own = work->all->each;
    for (size_t k = 0; k < FDIV_MOMENTS; k++) {
        for (size_t i = 0; i < own->pitch; i++) {
            double sum = 0;
            for (size_t worker = 0; worker < work->all->count; worker++)
                sum += work->alike[(worker * FDIV_MOMENTS + k) * own->pitch + i];
            own->scores[i] = (float)sum;
        }
        fdiv_combiner_add(&own->combiner, families[k], (fdiv_view_name){0, 0},
                          &(fdiv_statistic){own->scores, &one, 1, own->pitch, 1, {0, 0}});
    }
}

fdiv_status fdiv_view_columns(fdiv_job *job, const fdiv_workspaces *all,
                              const fdiv_column_totals *by_column, fdiv_test_column *columns)
{
    const fdiv_permutations *permutations = &all->permutations;
    size_t width = permutations->pair->width, pitch = all->each->pitch, numbers = 0;
    column_work work = {.all = all, .by_column = by_column, .columns = columns};
    work.alike = columns ? FDIV_NEW(job, double, all->count *FDIV_MOMENTS *pitch) : NULL;
    work.finished = by_column && columns ? FDIV_NEW(job, fdiv_combiner, all->count) : NULL;
    for (size_t worker = 0; work.finished && worker < all->count; worker++)
        FDIV_TRY(fdiv_combiner_new(job, permutations, &work.finished[worker]));
    uint16_t *bin_of = FDIV_NEW(job, uint16_t, columns ? width * permutations->rows : 0);
    for (size_t j = 0; columns && j < width; j++)
        columns[j].bin_of = bin_of + j * permutations->rows;
    fdiv_stage(job, "testing columns", width);
    FDIV_TRY(fdiv_workspaces_run(job, all, width, 6, view_column, &work));

    for (size_t worker = 0; work.finished && worker < all->count; worker++)
        all->each[worker].combiner = work.finished[worker];
    for (size_t j = 0; columns && j < width; j++)
        numbers += columns[j].is_tested && columns[j].varies && !columns[j].is_categories;
    /* Where a row or two carry a side's weight, the draws of these sums hardly vary. */
    if (numbers > 1 && (!permutations->signs ||
                        permutations->signs->balanced_units >= FDIV_TUNED(alike_fewest_units)))
        add_alike(&work);
    return FDIV_OK;
}

fdiv_status fdiv_view_values(fdiv_job *job, fdiv_workspace *own, const float *values,
                             const fdiv_smooth_families *families, fdiv_view_name view)
{
    fdiv_pooled pooled = fdiv_pooled_array(values, FDIV_FLOAT32, own->permutations->rows);
    fdiv_bins bins;
    FDIV_TRY(fdiv_pooled_bins(job, own->permutations, &pooled, FEW_QUANTILES, NULL, &bins));
    FDIV_TRY(fdiv_pooled_locate(job, &pooled, &bins, own->fine_of));
    size_t present = count_bins(own, own->fine_of, bins.count);
    fdiv_add_smooth_tests(own, present, families, view);
    return FDIV_OK;
}

fdiv_status fdiv_view_outlyingness(fdiv_job *job, fdiv_workspace *own, const float *values,
                                   fdiv_outlyingness which)
{
    static const fdiv_smooth_families families = {
        {FDIV_FAMILY_outlying, FDIV_FAMILY_outlying_spread},
        {FDIV_FAMILY_outlying_shape},
        FDIV_FAMILY_outlying_tail,
        8};
    return fdiv_view_values(job, own, values, &families, (fdiv_view_name){which, 0});
}

/* One score to a bin, so that a row's costs a lookup: features/normal_scores.h needs a search. */
void fdiv_bin_scores(const fdiv_test_column *column, double *scores)
{
    size_t bins = column->bins;
    if (!fdiv_components(FDIV_IN_NORMAL_SCORE, column->shares, bins - 1, 1, scores, bins))
        memset(scores, 0, bins * sizeof *scores);
}
