#include "profile/edges.h"

#include <math.h>

_Static_assert(FDIV_MOST_INNER_EDGES + 2 * FDIV_MOST_OUTER_OCTAVES * FDIV_MOST_OUTER_STEPS <=
                   FDIV_MOST_EDGES,
               "stored edges must fit in bins");

fdiv_status fdiv_stored_edges_fit(fdiv_job *job, fdiv_sorted sorted, fdiv_edge_settings settings,
                                  fdiv_stored_edges *stored)
{
    fdiv_bins bins;
    FDIV_TRY(fdiv_edges_at_quantiles(job, sorted,
                                     (fdiv_quantile_settings){.quantiles = settings.quantiles,
                                                              .interpolates = true,
                                                              .rounding = settings.rounding},
                                     &bins));
    if (bins.edge_count == 0)
        bins.edges[bins.edge_count++] = 0;
    bool is_constant =
        bins.edge_count == 1 ? !sorted.count : bins.edge_count == 2 && bins.is_atom[1];
    double quarter_range =
        is_constant ? 0 : sorted.values[sorted.count - 1] / 4 - sorted.values[0] / 4;
    *stored = (fdiv_stored_edges){
        .inner_count = bins.edge_count,
        .inner = bins.edges,
        .starts_atom = bins.is_atom + 1,
        .first_width = quarter_range > 0 ? quarter_range : fmax(fabs(bins.edges[0]), 1) / 1024,
        .octaves = settings.octaves,
        .steps = settings.steps};
    return fdiv_advance(job, 1);
}

/* Each operation is exact or correctly rounded, so every platform finds the same edges. */
fdiv_status fdiv_bins_of_stored(fdiv_job *job, const fdiv_stored_edges *stored, fdiv_bins *bins)
{
    size_t steps = stored->steps, outer = stored->octaves * steps;
    FDIV_TRY(fdiv_bins_new(job, stored->inner_count + 2 * outer, bins));
    bins->edge_count = stored->inner_count + 2 * outer;
    double *low = bins->edges + outer, *high = low + stored->inner_count - 1;
    memcpy(low, stored->inner, stored->inner_count * sizeof *low);
    memcpy(bins->is_atom + outer + 1, stored->starts_atom, stored->inner_count);
    for (size_t k = 1; k <= outer; k++) {
        double widths = ldexp(1 + (double)(k % steps) / (double)steps, (int)(k / steps)) - 1;
        double distance = widths * stored->first_width;
        *(low - k) = *low - distance;
        high[k] = *high + distance;
    }
    return fdiv_bins_index(job, bins);
}
