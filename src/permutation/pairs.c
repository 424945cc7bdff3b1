/* The views of two columns: the product of their normal scores, which measures correlation, and a
 * smooth test of their copula, with components g_i(u) h_j(v) on a grid of their ranks u and v. */
#include "permutation/views.h"

enum { MOST_GRIDS = 512, MOST_LEVELS = 16, MOST_DEGREE = 8, PRODUCT_BINS = 10 };
_Static_assert(FDIV_MOST_TEST_BINS / MOST_LEVELS >= MOST_LEVELS &&
                   FDIV_MOST_SCORES / MOST_DEGREE >= MOST_DEGREE,
               "a grid must fit in the workspace");

typedef struct {
    uint32_t column;
    int8_t *scores;  /* for each row, in 32nds */
    uint8_t *levels; /* for each row */
    size_t degrees;
    double polynomials[MOST_DEGREE][MOST_LEVELS];
    bool is_ordered;
} axis;

typedef struct {
    const fdiv_workspaces *all;
    const fdiv_test_column *columns;
    axis *axes;
    fdiv_view_name *pairs; /* of axes */
    size_t axis_count, pair_count, levels;
    double product_shares[PRODUCT_BINS];
} pair_work;

/* Merges bins into at most `most` levels of about equal shares, and returns how many there are. */
static size_t choose_levels(const fdiv_test_column *column, size_t most, uint8_t *level_of,
                            double *shares)
{
    size_t level = 0, bins_left = 0;
    double left = 1;
    for (size_t bin = 0; bin < column->bins; bin++)
        bins_left += column->shares[bin] > 0;
    for (size_t bin = 0; bin < column->bins; bin++) {
        double share = column->shares[bin], due = left / (double)(most - level);
        bool is_full = shares[level] + share / 2 > due || bins_left < most - level;
        if (share > 0 && shares[level] > 0 && is_full && level + 1 < most)
            left -= shares[level++];
        bins_left -= share > 0;
        shares[level] += share;
        level_of[bin] = (uint8_t)level;
    }
    return level + 1;
}

static fdiv_status prepare_axis(fdiv_job *job, void *context, size_t index)
{
    const pair_work *work = context;
    axis *self = &work->axes[index];
    const fdiv_test_column *column = &work->columns[self->column];
    double scores[FDIV_MOST_TEST_BINS], shares[MOST_LEVELS] = {0};
    int8_t score_of[FDIV_MOST_TEST_BINS];
    uint8_t level_of[FDIV_MOST_TEST_BINS];
    fdiv_bin_scores(column, scores);
    for (size_t bin = 0; bin < column->bins; bin++)
        score_of[bin] = (int8_t)round(fdiv_clamp(32 * scores[bin], -100, 100));
    size_t levels = choose_levels(column, work->levels, level_of, shares);
    self->is_ordered = !column->is_categories;
    self->degrees = fdiv_components(levels > 8 ? FDIV_IN_COSINE : FDIV_IN_RANK, shares, levels,
                                    MOST_DEGREE, self->polynomials[0], MOST_LEVELS);
    const axis out = *self; /* a copy, which no store can alias */
    const uint16_t *bin_of = column->bin_of;
    for (size_t i = 0, rows = work->all->permutations.rows; i < rows; i++) {
        out.scores[i] = score_of[bin_of[i]];
        out.levels[i] = level_of[bin_of[i]];
    }
    return fdiv_advance(job, 0);
}

static void add_product(fdiv_workspace *own, fdiv_view_name view)
{
    for (size_t c = 0, bin = 0; c < own->bins; c++) {
        size_t sum = 0;
        for (; bin <= own->last_fine[c]; bin++)
            sum += bin * (own->starts[bin + 1] - own->starts[bin]);
        own->basis[c] = (double)sum / ((own->ends[c] - (c ? own->ends[c - 1] : 0)) /
                                       (double)own->permutations->rows);
    }
    if (!fdiv_components(FDIV_IN_VALUES, own->shares, own->bins, 1, own->basis, own->bins))
        return;
    fdiv_workspace_score(own, 1);
    fdiv_add_scores(own, FDIV_FAMILY_correlation, view, 0, 1, &(float){1});
}

/* The scores are products of a polynomial of each column, so a change in one alone moves none.
 * Categories have no order, and all their degrees count as the lowest. */
static void add_grid(const pair_work *work, fdiv_workspace *own, const axis *a, const axis *b,
                     fdiv_view_name view)
{
    static const size_t reaches[] = {2, 4, 6, MOST_DEGREE};
    size_t count = 0, levels = work->levels, counts[FDIV_COUNT(reaches)];
    float even[FDIV_MOST_SCORES], fine[FDIV_MOST_SCORES];
    for (size_t k = 0, done = 0; k < FDIV_COUNT(reaches); done = reaches[k++]) {
        size_t before = count;
        for (size_t i = 0; i < a->degrees; i++)
            for (size_t j = 0; j < b->degrees; j++) {
                size_t degree = 1 + fdiv_max(a->is_ordered ? i : 0, b->is_ordered ? j : 0);
                if (degree <= done || degree > fdiv_min(reaches[k], (levels + 1) / 2))
                    continue;
                double *row = own->basis + count * own->bins;
                for (size_t c = 0; c < own->bins; c++)
                    row[c] = a->polynomials[i][own->last_fine[c] / levels] *
                             b->polynomials[j][own->last_fine[c] % levels];
                fine[count] = i > 0 && j > 0 ? 1 : (float)FDIV_TUNED(fine_grid_linear);
                even[count++] = 1;
            }
        counts[k] = count > before ? count : 0;
    }
    fdiv_workspace_score(own, count);
    for (size_t k = 0; k < FDIV_COUNT(reaches); k++)
        if (counts[k] > 0)
            fdiv_add_scores(own, FDIV_FAMILY_coarse_grid + k, view, 0, counts[k],
                            k < 2 ? even : fine);
}

static fdiv_status view_pair(fdiv_job *job, void *context, size_t index)
{
    const pair_work *work = context;
    const fdiv_positions_kernels *kernels = fdiv_positions_kernels_for(job->isa);
    fdiv_workspace *own = &work->all->each[job->worker];
    const axis *a = &work->axes[work->pairs[index].first];
    const axis *b = &work->axes[work->pairs[index].second];
    fdiv_view_name view = {a->column, b->column};
    size_t rows = own->permutations->rows;
    bool has_grid = index < MOST_GRIDS || !a->is_ordered || !b->is_ordered;
    bool has_correlation = (a->is_ordered || a->degrees == 1) && (b->is_ordered || b->degrees == 1);
    if (has_grid) {
        kernels->cross(a->levels, b->levels, rows, (uint16_t)work->levels, own->fine_of);
        fdiv_workspace_count(own, own->fine_of, work->levels * work->levels, NULL, 0);
        add_grid(work, own, a, b, view);
    }
    if (has_correlation && has_grid && fdiv_has_many_rows(own->permutations)) {
        /* The grid's first score is nearly as good, and saves a pass over the rows. */
        fdiv_add_scores(own, FDIV_FAMILY_correlation, view, 0, a->degrees && b->degrees,
                        &(float){1});
    } else if (has_correlation) {
        kernels->multiply(a->scores, b->scores, rows, own->fine_of);
        fdiv_workspace_count(own, own->fine_of, FDIV_EVEN_BINS, work->product_shares, PRODUCT_BINS);
        add_product(own, view);
    }
    return fdiv_advance(job, 1);
}

fdiv_status fdiv_view_pairs(fdiv_job *job, const fdiv_workspaces *all,
                            const fdiv_test_column *columns)
{
    size_t rows = all->permutations.rows,
           most = (size_t)fdiv_clamp(0x1p26 / (double)rows, 2048, 32768);
    size_t width = fdiv_min(all->permutations.pair->width, most + 1);
    pair_work work = {.all = all, .columns = columns, .axes = FDIV_NEW(job, axis, width)};
    work.pairs = FDIV_NEW(job, fdiv_view_name, fdiv_min(most, width * width));
    int8_t *scores = FDIV_NEW(job, int8_t, width * rows);
    uint8_t *levels = FDIV_NEW(job, uint8_t, width * rows);
    for (uint32_t j = 0; j < width; j++)
        if (columns[j].varies)
            work.axes[work.axis_count++] =
                (axis){.column = j, .scores = scores + j * rows, .levels = levels + j * rows};
    /* Columns that stand near each other come first, as they are the likeliest to be related. */
    for (uint32_t gap = 1; gap < work.axis_count; gap++)
        for (uint32_t i = 0; i + gap < work.axis_count && work.pair_count < most; i++)
            if (columns[work.axes[i].column].is_tested ||
                columns[work.axes[i + gap].column].is_tested)
                work.pairs[work.pair_count++] = (fdiv_view_name){i, i + gap};
    bool has_time = work.pair_count <= 36 || fdiv_has_many_rows(&all->permutations);
    work.levels = work.pair_count <= 6 ? MOST_LEVELS : has_time ? 8 : 5;
    for (size_t k = 0; k < PRODUCT_BINS; k++)
        work.product_shares[k] = fdiv_arcsine_share(k + 1, PRODUCT_BINS);
    fdiv_stage(job, "testing pairs of columns", work.pair_count);
    FDIV_TRY(fdiv_workspaces_run(job, all, work.axis_count, 1, prepare_axis, &work));
    return fdiv_workspaces_run(job, all, work.pair_count, 2, view_pair, &work);
}
