/* The tests of profiles, which have no rows to permute. A view gets the statistics that columns.c
 * and smooth.c give a column of rows, with p-values from permutation/score_tests.h. Within a family
 * Bonferroni's bound combines those, and the families' weighted harmonic mean is the view's p-value
 * (Wilson, 2019). Holm's method combines the columns. */
#include "permutation/score_tests.h"
#include "permutation/views.h"

#include "inference/multiple_testing.h"

static const struct {
    double weight;
    const char *what;
} families[] = {
#define FAMILY(name, kind, max, sum, what) [FDIV_FAMILY_##name] = {(max) + (sum), what},
#include "permutation/families.def"
#undef FAMILY
};

typedef struct {
    const fdiv_counted_view *view;
    double weights[FDIV_FAMILIES];   /* of each family's statistics */
    double strongest[FDIV_FAMILIES]; /* the largest weight over p-value among them */
    /* Of the most tied value that the frame lacks: its p-value, and how many values are about as
     * tied; 0 if there is none. */
    double new_value_pvalue, rivals;
} evidence;

static void add_weighted(evidence *found, fdiv_view_family family, double weight, double pvalue)
{
    found->weights[family] += weight;
    found->strongest[family] = fmax(found->strongest[family], weight / fmax(pvalue, 1e-290));
}

static void add(evidence *found, fdiv_view_family family, double pvalue)
{
    add_weighted(found, family, 1, pvalue);
}

/* Any bin may hold a value that has become common, and the fuller ones are the likelier to. All
 * count towards the family, since a frame makes the reference's counts even. Returns the least
 * p-value. */
static double add_single_bins(evidence *found, size_t present)
{
    const fdiv_counted_view *view = found->view;
    double fewest =
        fmin(FDIV_TUNED(atom_fewest_rows), fmin(view->rows[FDIV_P], view->rows[FDIV_Q])) - 1e-6;
    double least = 1;
    for (size_t b = 0; b < present; b++) {
        double rows = fdiv_pooled_before(view, b + 1) - fdiv_pooled_before(view, b);
        double full = fmin(rows, FDIV_TUNED(counts_full_bin));
        double pvalue = rows >= fewest ? fdiv_run_pvalue(view, b, b + 1) : 1;
        add_weighted(found, FDIV_FAMILY_common_value, full * full * full, pvalue);
        least = pvalue < least ? pvalue : least;
    }
    return least;
}

/* Rows at hand show which bins hold tied values, and those then have most of the family's weight.
 */
static fdiv_status add_tied_bins(fdiv_job *job, const fdiv_comparison *profiles, size_t j,
                                 evidence *found)
{
    const size_t enough_rows = 4096;
    const fdiv_binned_column *binned = &profiles->columns[j];
    fdiv_arena mark = job->arena;
    fdiv_sorted sorted;
    FDIV_TRY(
        fdiv_sort_subsample(job, profiles->rows, j, (size_t[]){enough_rows, enough_rows}, &sorted));
    double weight = 4 * found->weights[FDIV_FAMILY_common_value];
    size_t most = 0;
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        end = fdiv_end_of_ties(sorted, first);
        if ((double)(end - first) < FDIV_TUNED(atom_fewest_rows))
            continue;
        size_t bin =
            fdiv_count_below(binned->highs, binned->histogram.count - 1, sorted.values[first]);
        double pvalue = fdiv_run_pvalue(found->view, bin, bin + 1);
        add_weighted(found, FDIV_FAMILY_common_value, weight, pvalue);
        if (binned->lows[bin] < binned->highs[bin] && end - first > most) { /* in no atom */
            most = end - first;
            found->new_value_pvalue = pvalue;
        }
    }
    for (size_t first = 0, end = 0; most > 0 && first < sorted.count; first = end) {
        end = fdiv_end_of_ties(sorted, first);
        found->rivals += (double)(end - first) >= FDIV_TUNED(counts_rival_share) * (double)most;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Where a side is too short for scores to tell much, the tails reach to the middle. */
static void add_tails(evidence *found, size_t present, size_t runs)
{
    const fdiv_counted_view *view = found->view;
    double all = fdiv_pooled_before(view, present),
           most = fmax(FDIV_TUNED(tail_most_share), 0.5 / fmax((double)runs - 1, 1)) * all;
    for (int upper = 0; upper < 2; upper++) {
        double next = FDIV_TUNED(tail_fewest_rows) - 1e-6;
        for (size_t taken = 1; taken < present; taken++) {
            size_t cut = upper ? present - taken : taken;
            double rows = fabs(fdiv_pooled_before(view, cut) - upper * all);
            if (rows > most)
                break;
            if (rows < next)
                continue;
            add(found, FDIV_FAMILY_tail,
                fdiv_run_pvalue(view, upper ? cut : 0, upper ? present : cut));
            next = FDIV_TUNED(tail_growth) * rows;
        }
    }
}

enum { FINE_RUNS = 112, USUAL_RUNS = 64, DIRECTION_RUNS = 24, OWN_CATEGORIES = 190 };
_Static_assert(OWN_CATEGORIES + USUAL_RUNS <= FDIV_MOST_TEST_BINS &&
                   (OWN_CATEGORIES + USUAL_RUNS) * 2 <= FDIV_MOST_DEGREE * FINE_RUNS,
               "runs must fit in a table, and their scores in the workspace");
typedef double score_workspace[FDIV_MOST_DEGREE * FINE_RUNS];

static void add_numbers(evidence *found, size_t present, size_t runs, double *scores)
{
    const fdiv_smooth_families *own = &fdiv_families_of_numbers;
    fdiv_count_table table;
    fdiv_count_table_fill(found->view, present, 0, runs, &table);
    size_t bins = table.bins;
    size_t count =
        fdiv_components(FDIV_IN_NORMAL_SCORE, table.shares, bins, FDIV_MOMENTS, scores, bins);
    for (size_t k = 0; k < count; k++)
        add(found, own->moments[k], fdiv_score_pvalue(&table, scores + k * bins, k == 0));
    count = fdiv_components(FDIV_IN_RANK, table.shares, bins, runs * FDIV_MOST_DEGREE / FINE_RUNS,
                            scores, bins);
    for (size_t k = 0; k < FDIV_ORDERS; k++) {
        float weights[FDIV_MOST_DEGREE];
        size_t used = fdiv_shape_weights(k, count, (size_t)table.rows, weights);
        if (used)
            add(found, own->shapes[k], fdiv_squares_pvalue(&table, scores, used, weights));
    }
    add_tails(found, present, bins);
}

static void add_categories(evidence *found, size_t present, double *scores)
{
    fdiv_count_table table;
    fdiv_count_table_fill(found->view, present, OWN_CATEGORIES, USUAL_RUNS, &table);
    size_t bins = table.bins;
    if (bins > 1)
        add(found, FDIV_FAMILY_categories,
            fdiv_pearson_pvalue(&table, FDIV_TUNED(category_prior_rows)));
    if (bins <= 2 || (double)present < FDIV_TUNED(many_categories))
        return;
    size_t count = fdiv_components(FDIV_IN_RANK, table.shares, bins, 2, scores, bins);
    add(found, FDIV_FAMILY_categories,
        fdiv_squares_pvalue(&table, scores, count, (const float[]){1, 1}));
}

typedef struct {
    double pvalue;
    const char *what;
} view_outcome;

static view_outcome combine(const evidence *found)
{
    double total = 0, weights = 0, best = 0;
    const char *what = "distribution";
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        if (found->weights[f] == 0)
            continue;
        /* A design effect is that of the location, and overstates the noise in finer detail. */
        bool is_overstated =
            !isinf(found->view->freedom) && f > FDIV_FAMILY_spread && f < FDIV_FAMILY_missing;
        double weight = families[f].weight * (is_overstated ? FDIV_TUNED(counts_detail_weight) : 1);
        double term = weight * found->strongest[f] / found->weights[f];
        total += term;
        weights += weight;
        if (term > best && best < FDIV_TUNED(settled_total)) { /* or else the simpler one stands */
            best = term;
            what = families[f].what;
        }
    }
    /* A new value shares its bin with other rows, which dilutes the evidence. Columns seldom have
     * one, so it can weigh as much as all the families, unless other ties show rounding. */
    if (found->rivals > 0 && isinf(found->view->freedom)) {
        double weight = weights / found->rivals;
        double term = weight / found->rivals / fmax(found->new_value_pvalue, 1e-290);
        total += term;
        weights += weight;
        what = term > best && best < FDIV_TUNED(settled_total)
                   ? families[FDIV_FAMILY_common_value].what
                   : what;
    }
    /* No permutation test could give less than the chance of one choice of P's rows. */
    const double *rows = found->view->rows;
    double least = (1 + (fabs(rows[FDIV_P] - rows[FDIV_Q]) < 0.5)) *
                   exp(-fdiv_log_choose(rows[FDIV_P] + rows[FDIV_Q], rows[FDIV_P]));
    double mean = total > 0 ? weights / total : 1;
    double pvalue = mean * (1 + FDIV_TUNED(counts_harmonic_excess) * mean);
    return (view_outcome){fmin(fmax(pvalue, least), 1), what};
}

static fdiv_status test_column(fdiv_job *job, const fdiv_comparison *profiles, size_t j,
                               double *scores, view_outcome *outcome)
{
    const fdiv_binned_column *binned = &profiles->columns[j];
    fdiv_counted_view view =
        fdiv_counted_view_of(&profiles->column_noise[j], fdiv_binned_with_missing(binned));
    evidence found = {.view = &view};
    size_t present = binned->histogram.count;
    bool is_narrow = (double)profiles->width <= FDIV_TUNED(test_few_columns);
    if (present > 0 && present < view.histogram.count)
        add(&found, FDIV_FAMILY_missing, fdiv_run_pvalue(&view, present, present + 1));
    if (present == 2)
        add(&found, binned->column->labels ? FDIV_FAMILY_categories : FDIV_FAMILY_location,
            fdiv_run_pvalue(&view, 0, 1));
    double least = present > 2 ? add_single_bins(&found, present) : 1;
    /* That takes a sort, so it waits until a bin stands out. */
    if (!binned->column->labels && least * (double)profiles->width < FDIV_TUNED(counts_ties_screen))
        FDIV_TRY(add_tied_bins(job, profiles, j, &found));
    if (present > 2 && binned->column->labels)
        add_categories(&found, present, scores);
    else if (present > 2)
        add_numbers(&found, present, is_narrow ? FINE_RUNS : USUAL_RUNS, scores);
    *outcome = combine(&found);
    return FDIV_OK;
}

static double test_directions(const fdiv_comparison *profiles, double *scores)
{
    double least = 1, count = (double)profiles->directions.count;
    for (size_t k = 0; k < profiles->directions.count; k++) {
        fdiv_counted_view view = fdiv_counted_view_of(&profiles->direction_noise[k],
                                                      profiles->directions.views[k].histogram);
        evidence found = {.view = &view};
        add_numbers(&found, view.histogram.count, DIRECTION_RUNS, scores);
        least = fmin(least, count * combine(&found).pvalue);
    }
    return least;
}

fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_comparison *profiles,
                                      double *pvalues)
{
    profiles = profiles->testable ? profiles->testable : profiles;
    double *scores = FDIV_ALLOCATE(job, 1, sizeof(score_workspace));
    for (size_t j = 0; j < profiles->width; j++) {
        view_outcome own;
        FDIV_TRY(test_column(job, profiles, j, scores, &own));
        pvalues[j] = own.pvalue;
    }
    return fdiv_adjust_holm(job, pvalues, profiles->width);
}

fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_comparison *profiles,
                             const fdiv_options *options, fdiv_test_outcome *outcome)
{
    profiles = profiles->testable ? profiles->testable : profiles;
    bool is_sliced = strcmp(options->method, "sliced") == 0;
    bool is_auto = strcmp(options->method, "auto") == 0;
    FDIV_TRY(is_sliced ? fdiv_need_directions(job, &profiles->directions) : FDIV_OK);
    bool by_directions = profiles->directions.count && !profiles->directions_are_biased &&
                         (is_sliced || profiles->width > 1);
    bool by_columns = !(is_sliced && by_directions);
    bool by_rows = is_auto && profiles->width > 1 && profiles->sample;
    double *scores = FDIV_ALLOCATE(job, 1, sizeof(score_workspace));
    view_outcome column = {INFINITY, NULL};
    size_t best = 0;
    for (size_t j = 0; by_columns && j < profiles->width; j++) {
        view_outcome own;
        FDIV_TRY(test_column(job, profiles, j, scores, &own));
        best = own.pvalue < column.pvalue ? j : best;
        column = own.pvalue < column.pvalue ? own : column;
    }
    column.pvalue *= (double)profiles->width;
    double direction = by_directions ? test_directions(profiles, scores) : INFINITY;
    fdiv_test_outcome of_rows = {.pvalue = INFINITY};
    FDIV_TRY(by_rows ? fdiv_test_rows(job, profiles->sample, options, NULL, &of_rows) : FDIV_OK);
    double least = fmin(column.pvalue, direction);
    *outcome = (fdiv_test_outcome){
        .pvalue = fmin(fmin(least, of_rows.pvalue) * (by_columns + by_directions + by_rows), 1),
        .finding = {.kind = FDIV_VIEW_DIRECTION, .what = "distribution"}};
    if (of_rows.pvalue < least)
        outcome->finding = of_rows.finding;
    else if (column.pvalue <= fmax(direction, 1e-6)) /* the simpler answer, where it is clear */
        outcome->finding = (fdiv_finding){FDIV_VIEW_COLUMN, column.what,
                                          .columns = {profiles->columns[best].column->name}};
    if (!is_auto)
        return fdiv_note(job, "a profile has no rows to permute, so this tests each view's counts, "
                              "at no one `order` or `divergence`");
    if (by_rows || profiles->width == 1)
        return FDIV_OK;
    return fdiv_note(job,
                     "without a row `sample`, the test sees only single columns%s, not pairs of "
                     "columns or neighbourhoods",
                     by_directions ? " and fixed directions" : "");
}
