/* Bins for ranking P among the reference Q without a sort. They are the steps of a compander that
 * is fitted on Q, so most values need no search. Crowded steps are cut at values that the data
 * holds, and each such value is an atom, so a common value is never merged with its neighbours. */
#include "base/numeric.h"
#include "bins/bins.h"
#include "bins/histogram.h"

/* The two subsamples, with a bin for each distinct value. */
typedef struct {
    fdiv_histogram histogram;
    double *values;
    int32_t *step_of;
} distinct_values;

static bool holds_more_than(const fdiv_histogram *histogram, size_t first, size_t end, double share)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        if (histogram->before[side][end] - histogram->before[side][first] >
            share * fdiv_histogram_rows(histogram, side))
            return true;
    return false;
}

/* In each crowded step, chooses every value that would take the bin in hand past half the
 * tolerance. The factors of two leave room for the subsamples' noise. Moves those values to the
 * front, and returns how many there are. */
static size_t choose_atoms(const distinct_values *seen, double tolerance, size_t most)
{
    const fdiv_histogram *histogram = &seen->histogram;
    size_t atoms = 0;
    for (size_t first = 0, end = 0; first < histogram->count; first = end) {
        while (end < histogram->count && seen->step_of[end] == seen->step_of[first])
            end++;
        if (!holds_more_than(histogram, first, end, 2 * tolerance))
            continue;
        for (size_t b = first; b < end && atoms < most; b++)
            if (holds_more_than(histogram, first, b + 1, tolerance / 2)) {
                seen->values[atoms++] = seen->values[b];
                first = b + 1;
            }
    }
    return atoms;
}

fdiv_status fdiv_bins_on_reference(fdiv_job *job, const fdiv_sorted sorted[FDIV_SIDES],
                                   double tolerance, fdiv_bins *bins)
{
    size_t total = sorted[FDIV_P].count + sorted[FDIV_Q].count;
    fdiv_compander guide =
        fdiv_fit_octaves(sorted[FDIV_Q], sorted[FDIV_Q].count / 16 + 1, 1 / tolerance);
    distinct_values seen = {.values = FDIV_NEW(job, double, total),
                            .step_of = FDIV_NEW(job, int32_t, total + FDIV_MAX_LANES)};
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_histogram_new(job, total, &seen.histogram));
    fdiv_histogram_merge(sorted, 1, &seen.histogram, seen.values);
    fdiv_compander_kernels_for(job->isa)->quantise(&guide, seen.values, seen.histogram.count,
                                                   seen.step_of);
    size_t atoms = choose_atoms(&seen, tolerance, FDIV_MOST_EDGES / 2);
    fdiv_arena_rewind(&job->arena, mark);
    *bins = fdiv_bins_of_steps(guide);
    if (atoms == 0)
        return FDIV_OK;

    FDIV_TRY(fdiv_bins_new(job, 2 * atoms, bins));
    bins->guide = guide;
    bins->steps_are_edges = true;
    for (const double *atom = seen.values; atom < seen.values + atoms; atom++) {
        bins->edges[bins->edge_count++] = *atom;
        if (*atom < INFINITY)
            bins->edges[bins->edge_count++] = nextafter(*atom, INFINITY);
    }
    FDIV_TRY(fdiv_bins_index(job, bins));
    int32_t *bin_of = seen.step_of;
    fdiv_bins_locate(bins, job->isa, seen.values, atoms, bin_of);
    for (size_t k = 0; k < atoms; k++)
        bins->is_atom[bin_of[k]] = true;
    return FDIV_OK;
}
