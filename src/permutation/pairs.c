/* The views of two columns: the product of their normal scores, and a grid of their ranks. */
#include "permutation/views.h"

#include "base/numeric.h"
#include "kernels/places.h"
#include "permutation/basis.h"

enum { MOST_GRIDS = 512, MOST_LEVELS = 16, MOST_DEGREE = 8, PRODUCT_CELLS = 10 };

typedef struct {
    uint32_t column;
    int8_t *scores;  /* for each row, in 32nds */
    uint8_t *levels; /* for each row */
    size_t degrees;
    double polynomials[MOST_DEGREE][MOST_LEVELS];
    bool is_ordered;
} axis;

typedef struct {
    const fdiv_crew *crew;
    const fdiv_ranked *ranked;
    axis *axes;
    fdiv_view_name *pairs; /* of axes */
    size_t axis_count, pair_count, levels;
    double product_shares[PRODUCT_CELLS];
} pair_work;

/* Merges bins into at most `most` levels of about equal shares, and returns how many there are. */
static size_t choose_levels(const fdiv_ranked *ranked, size_t most, uint8_t *level_of,
                            double *shares)
{
    size_t level = 0, bins_left = 0;
    double left = 1;
    for (size_t bin = 0; bin < ranked->bins; bin++)
        bins_left += ranked->shares[bin] > 0;
    for (size_t bin = 0; bin < ranked->bins; bin++) {
        double share = ranked->shares[bin], due = left / (double)(most - level);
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
    const fdiv_ranked *ranked = &work->ranked[self->column];
    double scores[FDIV_MOST_CELLS], shares[MOST_LEVELS] = {0};
    int8_t score_of[FDIV_MOST_CELLS];
    uint8_t level_of[FDIV_MOST_CELLS];
    fdiv_ranked_scores(ranked, scores);
    for (size_t bin = 0; bin < ranked->bins; bin++)
        score_of[bin] = (int8_t)round(fdiv_clamp(32 * scores[bin], -100, 100));
    size_t levels = choose_levels(ranked, work->levels, level_of, shares);
    self->is_ordered = !ranked->is_categories;
    self->degrees = (levels > 8 ? fdiv_cell_waves : fdiv_cell_polynomials)(
        shares, levels, MOST_DEGREE, self->polynomials[0], MOST_LEVELS);
    const axis out = *self; /* a copy, which no store can alias */
    const uint16_t *bin_of = ranked->bin_of;
    for (size_t i = 0, rows = work->crew->splits->rows; i < rows; i++) {
        out.scores[i] = score_of[bin_of[i]];
        out.levels[i] = level_of[bin_of[i]];
    }
    return fdiv_advance(job, 0);
}

static void enter_product(const pair_work *work, fdiv_tray *tray, fdiv_view_name view)
{
    const float one = 1;
    fdiv_tray_count(tray, work->product_shares, PRODUCT_CELLS);
    for (size_t c = 0, bin = 0; c < tray->cells; c++) {
        size_t sum = 0;
        for (; bin <= tray->tops[c]; bin++)
            sum += bin * (tray->starts[bin + 1] - tray->starts[bin]);
        tray->basis[c] = (double)sum / tray->shares[c];
    }
    if (tray->cells < 2)
        return;
    fdiv_cell_standardise(tray->shares, tray->cells, tray->basis, tray->cells);
    fdiv_tray_score(tray, 1);
    fdiv_tray_enter(tray, FDIV_FAMILY_correlation, view, 0, 1, &one);
}

/* The scores are products of a polynomial of each column, so a change in one alone moves none.
 * Categories have no order, and all their degrees count as the lowest. */
static void enter_grid(const pair_work *work, fdiv_tray *tray, const axis *a, const axis *b,
                       fdiv_view_name view)
{
    static const size_t reaches[] = {2, 4, 6, MOST_DEGREE};
    size_t count = 0, levels = work->levels, counts[FDIV_COUNT(reaches)];
    float even[FDIV_MOST_SCORES], fine[FDIV_MOST_SCORES];
    fdiv_tray_count(tray, NULL, 0);
    for (size_t k = 0, done = 0; k < FDIV_COUNT(reaches); done = reaches[k++]) {
        size_t before = count;
        for (size_t i = 0; i < a->degrees; i++)
            for (size_t j = 0; j < b->degrees; j++) {
                size_t degree = 1 + fdiv_max(a->is_ordered ? i : 0, b->is_ordered ? j : 0);
                if (degree <= done || degree > fdiv_min(reaches[k], (levels + 1) / 2))
                    continue;
                double *row = fdiv_tray_basis(tray, count);
                for (size_t c = 0; c < tray->cells; c++)
                    row[c] = a->polynomials[i][tray->tops[c] / levels] *
                             b->polynomials[j][tray->tops[c] % levels];
                fine[count] = i > 0 && j > 0 ? 1 : 0.25F; /* the coarser grids see to the rest */
                even[count++] = 1;
            }
        counts[k] = count > before ? count : 0;
    }
    fdiv_tray_score(tray, count);
    for (size_t k = 0; k < FDIV_COUNT(reaches); k++)
        if (counts[k] > 0)
            fdiv_tray_enter(tray, FDIV_FAMILY_coarse_grid + k, view, 0, counts[k],
                            k < 2 ? even : fine);
}

static fdiv_status view_pair(fdiv_job *job, void *context, size_t index)
{
    const pair_work *work = context;
    const fdiv_places_kernels *kernels = fdiv_places_kernels_for(job->isa);
    fdiv_tray *tray = &work->crew->trays[job->worker];
    const axis *a = &work->axes[work->pairs[index].first];
    const axis *b = &work->axes[work->pairs[index].second];
    fdiv_view_name view = {a->column, b->column};
    size_t rows = tray->splits->rows;
    bool has_grid = index < MOST_GRIDS || !a->is_ordered || !b->is_ordered;
    bool has_correlation = (a->is_ordered || a->degrees == 1) && (b->is_ordered || b->degrees == 1);
    if (has_grid) {
        kernels->cross(a->levels, b->levels, rows, (uint16_t)work->levels, tray->bin_of);
        fdiv_tray_sort(tray, tray->bin_of, work->levels * work->levels);
        enter_grid(work, tray, a, b, view);
    }
    if (has_correlation && has_grid && fdiv_splits_are_long(tray->splits)) {
        /* The grid's first score is nearly as good, and saves a pass over the rows. */
        fdiv_tray_enter(tray, FDIV_FAMILY_correlation, view, 0, a->degrees && b->degrees,
                        &(float){1});
    } else if (has_correlation) {
        kernels->multiply(a->scores, b->scores, rows, tray->bin_of);
        fdiv_tray_sort(tray, tray->bin_of, FDIV_LINE_BINS);
        enter_product(work, tray, view);
    }
    return fdiv_advance(job, 1);
}

/* Columns that stand near each other come first, as they are the likeliest to be related. */
static void choose_pairs(pair_work *work, size_t most)
{
    size_t count = work->axis_count;
    for (size_t gap = 1; gap < count; gap++)
        for (size_t i = 0; i + gap < count && work->pair_count < most; i++)
            work->pairs[work->pair_count++] = (fdiv_view_name){(uint32_t)i, (uint32_t)(i + gap)};
}

fdiv_status fdiv_view_pairs(fdiv_job *job, const fdiv_crew *crew, const fdiv_ranked *ranked)
{
    size_t rows = crew->splits->rows, most = (size_t)fdiv_clamp(0x1p26 / (double)rows, 2048, 32768);
    size_t width = fdiv_min(crew->pair->width, most + 1);
    pair_work work = {.crew = crew,
                      .ranked = ranked,
                      .axes = FDIV_NEW(job, axis, width),
                      .pairs = FDIV_NEW(job, fdiv_view_name, fdiv_min(most, width * width))};
    int8_t *scores = FDIV_NEW(job, int8_t, width * rows);
    uint8_t *levels = FDIV_NEW(job, uint8_t, width * rows);
    for (uint32_t j = 0; j < width; j++)
        if (ranked[j].varies)
            work.axes[work.axis_count++] =
                (axis){.column = j, .scores = scores + j * rows, .levels = levels + j * rows};
    choose_pairs(&work, most);
    bool has_time = work.pair_count <= 36 || fdiv_splits_are_long(crew->splits);
    work.levels = work.pair_count <= 6 ? MOST_LEVELS : has_time ? 8 : 5;
    for (size_t k = 0; k < PRODUCT_CELLS; k++)
        work.product_shares[k] = fdiv_arcsine_share(k + 1, PRODUCT_CELLS);
    fdiv_stage(job, "testing pairs of columns", work.pair_count);
    FDIV_TRY(fdiv_crew_run(job, crew, work.axis_count, 1, prepare_axis, &work));
    return fdiv_crew_run(job, crew, work.pair_count, 2, view_pair, &work);
}
