#include "information/change_points.h"

#include "base/numeric.h"
#include "inference/tuning.h"

#include <string.h>

enum { MOST_BINS = 64, FIRST_LEVEL = 3, PASSES = 4, TABULATED = 256 };

/* Weights are left out of the search, and count in the histogram. */
typedef struct {
    const fdiv_axis *axis;
    uint32_t *order; /* the rows outside the atoms, by code */
    size_t rows;
    bool *is_edge;  /* whether a bin starts at each code */
    uint32_t *bins; /* of each code */
    size_t count;   /* of the bins, with the atoms */
    size_t edges;
    double optimism; /* the log likelihood that their choice has added by chance */
} partition;

typedef struct {
    const fdiv_fit_rows *rows;
    partition of[FDIV_VARIABLES];
    uint32_t *codes, *others; /* of the rows in order: their code, and the other axis's bin */
    uint32_t *left, *right;   /* counts in those bins */
    double steps[TABULATED];
} search;

/* What n ln n gains from n to n + 1. */
static double step(const search *at, size_t n)
{
    return n < TABULATED ? at->steps[n] : 1 + logf((float)n + 0.5F);
}

/* The split of the rows from `first` to `end - 1` with the largest likelihood ratio, or `first` if
 * that does not pass its penalty. */
static size_t best_split(const search *at, size_t first, size_t end, double *optimism)
{
    double freedom = -1, gain = 0, most = 0;
    size_t best = first;
    for (size_t i = first; i < end; i++)
        freedom += at->right[at->others[i]]++ == 0;
    for (size_t i = first; i < end; i++) {
        size_t bin = at->others[i];
        gain += step(at, at->left[bin]++) - step(at, --at->right[bin]) - step(at, i - first) +
                step(at, end - i - 1);
        if (gain > most && i + 1 < end && at->codes[i] != at->codes[i + 1])
            most = gain, best = i + 1;
    }
    for (size_t i = first; i < end; i++)
        at->left[at->others[i]] = 0;
    double effect = at->rows->design_effect,
           places = (double)at->rows->rows / FDIV_TUNED(edge_rows);
    double penalty = effect * (freedom / 2 + sqrt(freedom) + log1p(places));
    if (!(most > penalty))
        return first;
    /* A clear jump leaves no choice of place. */
    *optimism += effect * (sqrt(freedom) + FDIV_TUNED(edge_optimism)) * fmin(2 * penalty / most, 1);
    return best;
}

static void segment(const search *at, partition *own, size_t first, size_t end)
{
    size_t split =
        own->edges < MOST_BINS && first < end ? best_split(at, first, end, &own->optimism) : first;
    if (split == first)
        return;
    own->is_edge[at->codes[split]] = true;
    own->edges++;
    segment(at, own, first, split);
    segment(at, own, split, end);
}

static void find_edges(search *at, int v)
{
    partition *own = &at->of[v];
    const fdiv_axis *axis = own->axis;
    for (size_t i = 0; i < own->rows; i++) {
        at->codes[i] = at->rows->codes[v][own->order[i]];
        at->others[i] = at->of[!v].bins[at->rows->codes[!v][own->order[i]]];
    }
    memset(own->is_edge, 0, axis->codes->count * sizeof *own->is_edge);
    own->edges = 0, own->optimism = 0;
    segment(at, own, 0, own->rows);
    own->count = axis->atoms + 1;
    for (size_t code = 0; code < axis->codes->count; code++) {
        own->count += own->is_edge[code];
        own->bins[code] =
            fdiv_is_ranked(axis, code) ? (uint32_t)own->count - 1 : axis->places[code].first;
    }
}

static fdiv_status start_partition(fdiv_job *job, const fdiv_fit_rows *rows, int v,
                                   const fdiv_axis *axis, size_t level, partition *own)
{
    size_t codes = axis->codes->count;
    level = fdiv_min(fdiv_max(level, FIRST_LEVEL), axis->finest);
    *own = (partition){axis, FDIV_NEW(job, uint32_t, rows->rows),
                       .is_edge = FDIV_NEW(job, bool, codes), FDIV_NEW(job, uint32_t, codes),
                       fdiv_axis_bins(axis, level)};
    uint32_t *starts = FDIV_NEW(job, uint32_t, codes + 1);
    for (size_t i = 0; i < rows->rows; i++)
        starts[rows->codes[v][i] + 1] += fdiv_is_ranked(axis, rows->codes[v][i]);
    for (size_t code = 0; code < codes; code++) {
        starts[code + 1] += starts[code];
        own->bins[code] = (uint32_t)fdiv_bin_at(axis->places[code], level);
    }
    own->rows = starts[codes];
    for (size_t i = 0; i < rows->rows; i++)
        if (fdiv_is_ranked(axis, rows->codes[v][i]))
            own->order[starts[rows->codes[v][i]]++] = (uint32_t)i;
    return FDIV_OK;
}

static fdiv_status start_search(fdiv_job *job, const fdiv_grid *of_ranks, search *at)
{
    const fdiv_fit_rows *rows = at->rows = of_ranks->input.rows;
    size_t bins = MOST_BINS + 1;
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        FDIV_TRY(start_partition(job, rows, v, v ? of_ranks->input.y : of_ranks->input.x,
                                 of_ranks->levels[v], &at->of[v]));
        bins += at->of[v].count;
    }
    at->codes = FDIV_NEW(job, uint32_t, 2 * (rows->rows + bins));
    at->others = at->codes + rows->rows;
    at->left = at->others + rows->rows;
    at->right = at->left + bins;
    for (size_t n = 1; n < TABULATED; n++) /* to 1e-4 */
        at->steps[n] = 1 + logf((float)n + 0.5F) - 1 / (24 * fdiv_square((double)n + 0.5));
    return FDIV_OK;
}

static bool can_be_cut(const fdiv_axis *axis)
{
    return !axis->codes->are_labels && axis->ranked > 0;
}

fdiv_status fdiv_grid_at_change_points(fdiv_job *job, const fdiv_grid *of_ranks,
                                       fdiv_axis axes[FDIV_VARIABLES], fdiv_grid *grid)
{
    *grid = (fdiv_grid){.is_empty = true};
    search *at = FDIV_NEW(job, search, 1);
    const fdiv_fit_rows *rows = of_ranks->input.rows;
    FDIV_TRY(start_search(job, of_ranks, at));
    partition *of = at->of;
    bool are_both = can_be_cut(of[FDIV_X].axis) && can_be_cut(of[FDIV_Y].axis);
    for (int pass = 0; pass < (are_both ? PASSES : FDIV_VARIABLES); pass++) {
        if (can_be_cut(of[pass % 2].axis))
            find_edges(at, pass % 2);
        if (of[pass % 2].count == 1)
            return FDIV_OK;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    size_t edges = of[FDIV_X].edges + of[FDIV_Y].edges;
    if (edges == 0)
        return FDIV_OK;
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        axes[v] = *of[v].axis;
        if (can_be_cut(of[v].axis))
            FDIV_TRY(fdiv_axis_regroup(job, rows, v, of[v].bins, of[v].count, &axes[v]));
    }
    FDIV_TRY(fdiv_grid_search(job, (fdiv_grid_input){rows, axes, .y = axes + 1}, grid));
    if (grid->is_empty) {
        grid->term = (fdiv_information_term){0};
        return FDIV_OK;
    }
    double optimism = (of[FDIV_X].optimism + of[FDIV_Y].optimism) / rows->weight;
    grid->term.value -= optimism;
    grid->term.allowance += optimism;
    grid->term.merit -=
        optimism + FDIV_TUNED(edge_penalty) * (double)edges * rows->design_effect / rows->weight;
    grid->is_empty = !(grid->term.merit > 0);
    return FDIV_OK;
}
