#include "permutation/workspace.h"

static void find_starts(fdiv_workspace *own, const uint16_t *fine_of, size_t bins)
{
    uint32_t *next = own->starts + 1;
    memset(own->starts, 0, (bins + 2) * sizeof *next);
    for (size_t i = 0, rows = own->permutations->rows; i < rows; i++)
        next[fine_of[i]]++;
    for (size_t bin = 1; bin < bins; bin++)
        next[bin] += next[bin - 1];
}

/* A counting sort. */
static void sort_groups(fdiv_workspace *own, const uint16_t *fine_of, size_t bins)
{
    enum { RUN = 256 };
    const uint16_t *group_of = own->permutations->groups.of_row;
    uint16_t *groups = own->groups;
    uint32_t *next = own->starts + 1; /* each ends at the start of the bin after */
    size_t rows = own->permutations->rows;
    memmove(next, own->starts, bins * sizeof *next);
    /* In two steps, so that no load waits to learn where an earlier row was stored. */
    for (size_t first = 0; first < rows; first += RUN) {
        uint32_t places[RUN];
        size_t run = fdiv_min(rows - first, RUN);
        for (size_t i = 0; i < run; i++)
            places[i] = next[fine_of[first + i]]++;
        for (size_t i = 0; i < run; i++)
            groups[places[i]] = group_of[first + i];
    }
}

/* Ends a bin with this fine bin, unless it would have no rows. */
static void end_bin(fdiv_workspace *own, size_t fine_bin)
{
    uint32_t start = own->bins ? own->ends[own->bins - 1] : 0, end = own->starts[fine_bin + 1];
    if (end <= start)
        return;
    own->last_fine[own->bins] = (uint16_t)fine_bin;
    own->shares[own->bins] = (double)(end - start) / (double)own->permutations->rows;
    own->ends[own->bins++] = end;
}

/* The first fine bin whose end is at least as near to so many `rows` as the next one's. */
static size_t nearest_end(const uint32_t *starts, size_t fine_bins, double rows)
{
    size_t bin = 0;
    for (size_t left = fine_bins; left > 1; left -= left / 2) {
        const uint32_t *end = starts + bin + left / 2;
        bin += left / 2 & -(size_t)((double)((int64_t)end[0] + end[1]) < 2 * rows);
    }
    return bin;
}

static void merge_bins(fdiv_workspace *own, size_t fine_bins, const double *shares, size_t count)
{
    double rows = (double)own->permutations->rows;
    own->bins = 0;
    for (size_t bin = 0; !shares && bin < fine_bins; bin++)
        end_bin(own, bin);
    for (size_t k = 0; shares && k <= count; k++)
        end_bin(own,
                nearest_end(own->starts, fine_bins, k < count ? fmin(shares[k], 1) * rows : rows));
}

static void count_permuted(fdiv_workspace *own)
{
    /* The largest bin is not counted: the counts add up to 0. */
    size_t lanes = own->permutations->labels.lanes, largest = 0;
    for (size_t c = 1; c < own->bins; c++)
        largest = own->shares[c] > own->shares[largest] ? c : largest;
    float *rest = memset(own->counts + largest * own->pitch, 0, lanes * sizeof *rest);
    for (size_t c = 0, start = 0; c < own->bins; start = own->ends[c++]) {
        if (c == largest)
            continue;
        size_t length = own->ends[c] - start;
        float *counts = own->counts + c * own->pitch;
        float expected = (float)(fdiv_share_of_p(own->permutations) * (double)length);
        own->relabel->count(&own->permutations->labels,
                            &(fdiv_group_list){own->groups + start, NULL, length}, expected, counts,
                            rest);
        for (size_t i = 0; own->permutations->excess && i < lanes; i++) {
            float due = (float)own->shares[c] * own->permutations->excess[i];
            counts[i] -= due;
            rest[i] += due;
        }
    }
}

/* Sums the weights by bin and unit: P's first, which are then rescaled to be taken from Q's. */
static void sum_weights(fdiv_workspace *own, const uint16_t *fine_of)
{
    const fdiv_signs *signs = own->permutations->signs;
    const uint32_t *offsets = own->offsets, *column_of = signs->column_of;
    const float *weights = signs->weights;
    float *counts = memset(own->counts, 0, own->bins * own->pitch * sizeof *counts);
    for (size_t c = 0, bin = 0; c < own->bins; c++)
        for (; bin <= own->last_fine[c]; bin++)
            own->offsets[bin] = (uint32_t)(c * own->pitch);
    for (size_t side = 0, i = 0; side < FDIV_SIDES; side++) {
        for (size_t end = i + signs->rows[side].count; i < end; i++)
            counts[offsets[fine_of[i]] + column_of[i]] += weights[i];
        float factor = side == FDIV_P ? (float)(-signs->totals[FDIV_Q] / signs->totals[FDIV_P]) : 1;
        for (size_t c = 0; c < own->bins; c++) {
            double *shares = own->weight_shares[c].of_side;
            double sum = own->relabel->rescale(counts + c * own->pitch,
                                               own->permutations->labels.lanes, factor);
            shares[side] =
                fmax((side == FDIV_Q ? shares[FDIV_P] : 0) + sum / signs->totals[side], 0);
        }
    }
}

static void count_signed(fdiv_workspace *own, const uint16_t *fine_of)
{
    const fdiv_permutations *permutations = own->permutations;
    const fdiv_signs *signs = permutations->signs;
    double scale = fdiv_count_scale(permutations), of_rows = FDIV_TUNED(unweighted_share);
    sum_weights(own, fine_of);
    for (size_t c = 0; c < own->bins; c++) {
        fdiv_weight_shares *bin = &own->weight_shares[c];
        float *counts = own->counts + c * own->pitch;
        bin->pooled = signs->share_of_p * bin->of_side[FDIV_P] +
                      (1 - signs->share_of_p) * bin->of_side[FDIV_Q];
        own->relabel->flip_signs(counts, permutations->labels.lanes,
                                 (float)(-scale / signs->totals[FDIV_Q]), signs->masses,
                                 (float)(scale * bin->pooled));
        counts[0] *= (float)sqrt(signs->kept_variance);
        own->shares[c] = (1 - of_rows) * bin->pooled + of_rows * own->shares[c];
    }
}

void fdiv_workspace_count(fdiv_workspace *own, const uint16_t *fine_of, size_t fine_bins,
                          const double *shares, size_t count)
{
    find_starts(own, fine_of, fine_bins);
    merge_bins(own, fine_bins, shares, count);
    if (own->permutations->signs) {
        count_signed(own, fine_of);
    } else {
        sort_groups(own, fine_of, fine_bins);
        count_permuted(own);
    }
}

/* `effects` has the statistic's value for one row of each bin. */
static fdiv_shortfall shortfall_of_scores(const fdiv_workspace *own, const float *effects)
{
    if (!own->permutations->signs)
        return (fdiv_shortfall){0, 0};
    double squares[FDIV_SIDES] = {0};
    for (size_t c = 0; c < own->bins; c++)
        for (int side = 0; side < FDIV_SIDES; side++)
            squares[side] += effects[c] * own->weight_shares[c].of_side[side];
    return fdiv_signs_shortfall(own->permutations->signs, squares,
                                fdiv_count_scale(own->permutations));
}

/* A bin's count is the score 1[in the bin] - share. */
static fdiv_shortfall shortfall_of_counts(const fdiv_workspace *own, size_t first, size_t count,
                                          const float *weights)
{
    float effects[FDIV_MOST_TEST_BINS];
    double outside = 0;
    for (size_t k = 0; k < count; k++)
        outside += weights[k] * fdiv_square(own->shares[first + k]);
    for (size_t c = 0; c < own->bins; c++) {
        bool is_counted = c >= first && c < first + count;
        effects[c] =
            (float)(outside + (is_counted ? weights[c - first] * (1 - 2 * own->shares[c]) : 0));
    }
    return shortfall_of_scores(own, effects);
}

void fdiv_workspace_score(fdiv_workspace *own, size_t count)
{
    for (size_t i = 0; i < count * own->bins; i++)
        own->narrowed[i] = (float)own->basis[i];
    own->product->multiply(&(fdiv_product){
        count, own->bins, fdiv_round_up(own->permutations->count, FDIV_MAX_LANES), own->narrowed,
        own->bins, 1, own->counts, own->pitch, own->scores, own->pitch});
}

void fdiv_add_scores(fdiv_workspace *own, fdiv_view_family family, fdiv_view_name view,
                     size_t first, size_t count, const float *weights)
{
    float effects[FDIV_MOST_TEST_BINS], largest = 0;
    memset(effects, 0, own->bins * sizeof *effects);
    for (size_t k = 0; k < count; k++) {
        const float *row = own->narrowed + (first + k) * own->bins;
        for (size_t c = 0; c < own->bins; c++)
            effects[c] += weights[k] * row[c] * row[c];
    }
    for (size_t c = 0; c < own->bins; c++)
        largest = effects[c] > largest ? effects[c] : largest;
    if (!(largest > 1e-20F))
        return;
    float *scores = own->scores + first * own->pitch;
    fdiv_combiner_add(&own->combiner, family, view,
                      &(fdiv_statistic){scores, weights, count, own->pitch,
                                        (float)FDIV_TUNED(lone_row_variance) * largest,
                                        shortfall_of_scores(own, effects)});
    if (count == 1 && own->permutations->signs) /* sums over the columns take the shrunken score */
        scores[0] = copysignf(own->combiner.scratch[0] / sqrtf(weights[0]), scores[0]);
}

void fdiv_add_counts(fdiv_workspace *own, fdiv_view_family family, fdiv_view_name view,
                     size_t first, size_t count, const float *weights)
{
    float largest = 0;
    for (size_t k = 0; k < count; k++)
        largest = fmaxf(largest, weights[k]);
    fdiv_combiner_add(&own->combiner, family, view,
                      &(fdiv_statistic){own->counts + first * own->pitch, weights, count,
                                        own->pitch, (float)FDIV_TUNED(lone_row_variance) * largest,
                                        shortfall_of_counts(own, first, count, weights)});
}

static double nanoseconds_of(const fdiv_workspaces *all, size_t views)
{
    return (double)views * (double)(3 * all->permutations.rows + 10 * all->permutations.count);
}

fdiv_status fdiv_workspaces_allocate(fdiv_job *job, fdiv_workspaces *all, size_t most_fine,
                                     size_t most_bins)
{
    const size_t most_workers = 64, views = 32 * all->permutations.pair->width;
    all->count = fdiv_workers(job, most_workers, nanoseconds_of(all, views));
    all->each = FDIV_NEW(job, fdiv_workspace, all->count);
    for (fdiv_workspace *own = all->each; own < all->each + all->count; own++) {
        own->permutations = &all->permutations;
        own->relabel = fdiv_relabel_kernels_for(job->isa);
        own->product = fdiv_product_kernels_for(job->isa);
        own->pitch = all->permutations.labels.lanes + FDIV_MAX_LANES;
        own->fine_of = FDIV_NEW(job, uint16_t, all->permutations.rows);
        own->groups = FDIV_NEW(job, uint16_t, all->permutations.rows);
        own->starts = FDIV_NEW(job, uint32_t, most_fine + 2);
        own->ends = FDIV_NEW(job, uint32_t, most_bins);
        own->last_fine = FDIV_NEW(job, uint16_t, most_bins);
        own->shares = FDIV_NEW(job, double, most_bins);
        own->counts = FDIV_NEW(job, float, most_bins * own->pitch);
        own->weight_shares = FDIV_NEW(job, fdiv_weight_shares, most_bins);
        own->offsets = FDIV_NEW(job, uint32_t, most_fine);
        own->basis = FDIV_NEW(job, double, FDIV_MOST_SCORES *FDIV_MOST_TEST_BINS);
        own->narrowed = FDIV_NEW(job, float, FDIV_MOST_SCORES *FDIV_MOST_TEST_BINS);
        own->scores = FDIV_NEW(job, float, FDIV_MOST_SCORES * own->pitch);
        FDIV_TRY(fdiv_combiner_new(job, own->permutations, &own->combiner));
    }
    return FDIV_OK;
}

fdiv_status fdiv_workspaces_run(fdiv_job *job, const fdiv_workspaces *all, size_t count,
                                size_t views, fdiv_task *task, void *context)
{
    size_t workers =
        fdiv_workers(job, fdiv_min(count, all->count), nanoseconds_of(all, count * views));
    return fdiv_parallel(job, workers, count, task, context);
}
