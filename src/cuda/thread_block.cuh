/* One thread block as the thread group of loss/slice.h. The includer defines `real`, and
 * `fixed_point`, an unsigned integer of the same size. */
#include "cuda/launch.h"

/* The generator's inline functions are plain integer arithmetic, which the device can run. */
#define inline __device__ inline
#include "base/random.h"
#undef inline

#include "kernels/soft_formulas.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

enum { WARP = 32, MOST_THREADS = 1024, SCRATCH_BYTES = 30 * 1024 };

struct thread_group {
    const fdiv_loss_plan *plan;
    struct {
        const real *values;
        real *adjoints;
        int count;
    } rows[2];
    void *scratch; /* in shared memory */
};

#define PARALLEL_FOR(i, count) for (int i = threadIdx.x; (i) < (count); (i) += blockDim.x)

#include "loss/slice.h"

FDIV_INLINE void barrier(thread_group *)
{
    __syncthreads();
}

FDIV_INLINE double warp_sum(double own)
{
    return cg::reduce(cg::tiled_partition<WARP>(cg::this_thread_block()), own, cg::plus<double>());
}

FDIV_INLINE fdiv_sums group_sum(thread_group *, fdiv_sums own)
{
    __shared__ fdiv_sums of_warp[WARP], all;
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    for (double &sum : own.sum)
        sum = warp_sum(sum);
    if (lane == 0)
        of_warp[warp] = own;
    __syncthreads();
    if (warp < 3) {
        double sum = warp_sum(lane < blockDim.x / WARP ? of_warp[lane].sum[warp] : 0);
        if (lane == 0)
            all.sum[warp] = sum;
    }
    __syncthreads();
    return all;
}

/* ---- Over rows ----------------------------------------------------------------------------- */

enum { PACK = 16 / sizeof(real), IN_FLIGHT = 2 };

struct alignas(16) pack {
    real at[PACK];
};

enum adjoint_mode { LEAVE_ADJOINTS, SET_ADJOINTS, ADD_TO_ADJOINTS };

/* Calls visit(value, adjoint) for rows `first` to `end`, and sums the triples that it gives. */
template <adjoint_mode mode, typename Visit>
FDIV_INLINE fdiv_sums visit_rows(thread_group *self, int side, int first, int end, Visit visit)
{
    const pack *values = (const pack *)self->rows[side].values;
    pack *adjoints = (pack *)self->rows[side].adjoints;
    const int step = blockDim.x, whole = end / PACK;
    triple sums = {};
    auto take = [&](real value, real &adjoint) {
        triple terms = visit(value, adjoint);
        sums = {sums.first + terms.first, sums.second + terms.second, sums.third + terms.third};
    };
    for (int i = first / PACK + threadIdx.x; i < whole; i += IN_FLIGHT * step) {
        pack in[IN_FLIGHT], out[IN_FLIGHT] = {};
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            if (i + k * step < whole) {
                in[k] = values[i + k * step];
                if (mode == ADD_TO_ADJOINTS)
                    out[k] = adjoints[i + k * step];
            }
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            if (i + k * step < whole) {
#pragma unroll
                for (int j = 0; j < PACK; j++)
                    take(in[k].at[j], out[k].at[j]);
                if (mode != LEAVE_ADJOINTS)
                    adjoints[i + k * step] = out[k];
            }
    }
    if (int i = whole * PACK + threadIdx.x; i < end) {
        real unused = 0;
        take(self->rows[side].values[i],
             mode == LEAVE_ADJOINTS ? unused : self->rows[side].adjoints[i]);
    }
    return {{sums.first, sums.second, sums.third}};
}

FDIV_INLINE double first_of_y(thread_group *self)
{
    return self->rows[FDIV_Y].values[0];
}

FDIV_INLINE fdiv_sums weigh_y(thread_group *self, fdiv_centre_scale standard)
{
    const real centre = (real)standard.centre, scale = (real)standard.scale;
    auto weigh = [=](real value, real &) { return moment_terms(value, centre, scale); };
    return group_sum(self,
                     visit_rows<LEAVE_ADJOINTS>(self, FDIV_Y, 0, self->rows[FDIV_Y].count, weigh));
}

/* Shares are counted in fixed point, so the order of the atomic additions cannot change a result.
 * Each lane of a warp has its own copy of the totals, in its own bank, where they fit. */
FDIV_INLINE void bin_rows(thread_group *self, int side, fdiv_centre_scale standard, double *counts)
{
    constexpr int headroom = 12;
    constexpr real one = (real)((fixed_point)1 << (8 * sizeof(fixed_point) - headroom));
    const int nodes = self->plan->grid.nodes, spans = fdiv_grid_spans(nodes);
    const int copies = min(WARP, 1 << (31 - __clz(SCRATCH_BYTES / sizeof(fixed_point) / nodes)));
    const real centre = (real)standard.centre, scale = (real)standard.scale;
    fixed_point *totals = (fixed_point *)self->scratch;
    fixed_point *own = totals + (FDIV_MARGIN - 1) * copies + (threadIdx.x & (copies - 1));
    auto bin = [=](real value, real &) {
        constexpr real spline[4][4] = SPLINE_COEFFICIENTS;
        place at = place_of(value, centre, scale, spans);
        real t = at.within;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            real share =
                (one * spline[0][k] + (real)0.5) +
                t * (one * spline[1][k] + t * (one * spline[2][k] + t * (one * spline[3][k])));
            atomicAdd(own + (at.span + k) * copies, (fixed_point)share);
        }
        return triple{t};
    };
    bool has_nan = false; /* an integer cannot carry a NaN */
    for (int first = 0, count = self->rows[side].count; first < count;
         first += copies << headroom) {
        PARALLEL_FOR (i, nodes * copies)
            totals[i] = 0;
        __syncthreads();
        int end = min(first + (copies << headroom), count);
        has_nan |=
            __syncthreads_or(isnan(visit_rows<LEAVE_ADJOINTS>(self, side, first, end, bin).sum[0]));
        PARALLEL_FOR (g, nodes) {
            double sum = 0;
            for (int copy = 0; copy < copies; copy++)
                sum += (double)totals[g * copies + ((g + copy) & (copies - 1))];
            counts[g] = has_nan ? NAN : (first ? counts[g] : 0) + sum * (1 / (double)one);
        }
        __syncthreads();
    }
}

FDIV_INLINE fdiv_sums set_adjoints(thread_group *self, int side, fdiv_centre_scale standard,
                                   const double *potential)
{
    const int spans = fdiv_grid_spans(self->plan->grid.nodes);
    const real centre = (real)standard.centre, scale = (real)standard.scale;
    triple *slopes = (triple *)self->scratch;
    PARALLEL_FOR (span, spans)
        slopes[span] = spline_slope(potential + span + FDIV_MARGIN - 1);
    __syncthreads();
    auto set = [=](real value, real &adjoint) {
        place at = place_of(value, centre, scale, spans);
        adjoint = slope_at(slopes[at.span], at.within) * at.rate;
        return triple{adjoint, adjoint * at.z};
    };
    return group_sum(self, visit_rows<SET_ADJOINTS>(self, side, 0, self->rows[side].count, set));
}

FDIV_INLINE fdiv_sums refit_y(thread_group *self, const fdiv_refit *refit)
{
    auto add = [=](real value, real &adjoint) {
        triple terms = refit_terms(value, refit);
        adjoint += terms.first;
        return triple{terms.second, terms.third};
    };
    return group_sum(self,
                     visit_rows<ADD_TO_ADJOINTS>(self, FDIV_Y, 0, self->rows[FDIV_Y].count, add));
}

/* ---- Over nodes and bins ------------------------------------------------------------------- */

FDIV_INLINE void convolve(thread_group *self, const double *masses, double *ranks)
{
    const fdiv_grid &grid = self->plan->grid;
    double *sigmoids = (double *)self->scratch;
    PARALLEL_FOR (i, 2 * grid.nodes)
        sigmoids[i] = grid.sigmoids[i];
    __syncthreads();
    PARALLEL_FOR (g, grid.nodes) {
        double sums[4] = {};
        for (int h = 0; h < grid.nodes; h += 4)
#pragma unroll
            for (int k = 0; k < 4; k++)
                sums[k] += masses[h + k] * sigmoids[grid.nodes + g - h - k];
        ranks[g] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    __syncthreads();
}

FDIV_INLINE double power(double base, int exponent)
{
    double product = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        product *= exponent & 1 ? base : 1;
    return product;
}

/* The factors of the basis at a node: see FDIV_BASIS_FACTOR. */
struct factors {
    double start, odds;
};

FDIV_INLINE factors factorise(double rank, int order)
{
    double far = rank > 0.5 ? rank : 1 - rank;
    return {power(FDIV_BASIS_FACTOR * far, order), (1 - far) / far};
}

/* A few lanes share each bin, and each takes some of the nodes. */
FDIV_INLINE void fill_histograms(thread_group *self, const double *ranks, double *const masses[2],
                                 double *const histograms[2])
{
    constexpr int lanes = 4;
    const fdiv_grid &grid = self->plan->grid;
    const auto tile = cg::tiled_partition<lanes>(cg::this_thread_block());
    factors *basis = (factors *)self->scratch;
    PARALLEL_FOR (g, grid.nodes)
        basis[g] = factorise(ranks[g], grid.order);
    __syncthreads();
    PARALLEL_FOR (i, (grid.order + 1) * lanes) {
        const int n = i / lanes;
        double sums[2] = {};
        for (int g = i % lanes; g < grid.nodes; g += lanes) {
            double term =
                basis[g].start * power(basis[g].odds, ranks[g] > 0.5 ? grid.order - n : n);
            for (int side = FDIV_X; side <= FDIV_Y; side++)
                sums[side] += masses[side][g] * term;
        }
        for (int side = FDIV_X; side <= FDIV_Y; side++) {
            double sum = cg::reduce(tile, sums[side], cg::plus<double>());
            if (i % lanes == 0)
                histograms[side][n] = grid.binomials[n] * sum;
        }
    }
    __syncthreads();
}

FDIV_INLINE void evaluate(thread_group *self, const double *ranks, const double *coefficients,
                          double *values)
{
    const fdiv_grid &grid = self->plan->grid;
    double *terms = (double *)self->scratch;
    PARALLEL_FOR (n, grid.order + 1)
        terms[n] = grid.binomials[n] * coefficients[n];
    __syncthreads();
    PARALLEL_FOR (g, grid.nodes) {
        const factors basis = factorise(ranks[g], grid.order);
        const bool mirrored = ranks[g] > 0.5;
        double sum = 0;
#pragma unroll 8
        for (int i = 0; i <= grid.order; i++)
            sum = sum * basis.odds + terms[mirrored ? i : grid.order - i];
        values[g] = sum * basis.start;
    }
    __syncthreads();
}

enum {
#define DIVERGENCE(name, ...) family_##name,
#include "divergence/divergences.def"
#undef DIVERGENCE
};

FDIV_INLINE void apply_f(thread_group *self, const double *ratios, double *f, double *slopes)
{
    const double a = self->plan->parameter;
    PARALLEL_FOR (n, self->plan->grid.order + 1) {
        const double t = ratios[n];
        switch (self->plan->family) {
#define DIVERGENCE(name, f_of_t, slope_of_t, ...)                                                  \
    case family_##name:                                                                            \
        f[n] = f_of_t;                                                                             \
        slopes[n] = slope_of_t;                                                                    \
        break;
#include "divergence/divergences.def"
#undef DIVERGENCE
        }
    }
    __syncthreads();
}
