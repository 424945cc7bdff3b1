#include "kernels/soft.h"
#include "kernels/vector.h"

enum { RUN_VECTORS = FDIV_NODE_RUN / DOUBLE_LANES };

#define FOR_RUN(v)                                                                                 \
    FDIV_UNROLL                                                                                    \
    for (int(v) = 0; (v) < RUN_VECTORS; (v)++)

static void convolve(const fdiv_grid *grid, const double *masses, double *ranks)
{
    int first = 0, end = grid->nodes; /* the ends of the grid are usually empty */
    while (first < end && masses[first] == 0)
        first++;
    while (first < end && masses[end - 1] == 0)
        end--;
    for (int g = 0; g < grid->nodes; g += FDIV_NODE_RUN) {
        const double *sigmoids = grid->sigmoids + grid->nodes + g;
        vdouble sums[RUN_VECTORS] = {0};
        for (int h = first; h < end; h++) {
            FOR_RUN (v)
                sums[v] += masses[h] * vload_double(sigmoids - h + v * DOUBLE_LANES);
        }
        FOR_RUN (v)
            vstore_double(ranks + g + v * DOUBLE_LANES, sums[v]);
    }
}

/* The factors of the basis at a run of nodes: see FDIV_BASIS_FACTOR. Ranks differ little within a
 * run, so it is mirrored as a whole. The i-th power of the odds belongs to bin first + i * step. */
typedef struct {
    vdouble start[RUN_VECTORS], odds[RUN_VECTORS];
    int first, step;
} factors;

VECTOR_INLINE factors factorise(const double *ranks, int order)
{
    bool mirrored = ranks[FDIV_NODE_RUN / 2] > 0.5;
    factors run;
    run.first = mirrored ? order : 0;
    run.step = mirrored ? -1 : 1;
    FOR_RUN (v) {
        vdouble rank = vload_double(ranks + v * DOUBLE_LANES), far = mirrored ? rank : 1 - rank;
        run.odds[v] = (1 - far) / far;
        run.start[v] = vsplat_double(1);
        vdouble base = FDIV_BASIS_FACTOR * far;
        for (int rest = order; rest > 0; rest /= 2, base *= base)
            if (rest % 2)
                run.start[v] *= base;
    }
    return run;
}

static void histograms(const fdiv_grid *grid, const double *ranks, double *const masses[2],
                       double *const out[2], double *scratch)
{
    const int order = grid->order;
    vdouble(*sums)[2] = (vdouble(*)[2])scratch;
    memset(sums, 0, ((size_t)order + 1) * sizeof *sums);
    for (int g = 0; g < grid->nodes; g += FDIV_NODE_RUN) {
        factors run = factorise(ranks + g, order);
        const double *of_x = masses[0] + g, *of_y = masses[1] + g;
        for (int i = 0, n = run.first; i <= order; i++, n += run.step) {
            vdouble x = sums[n][0], y = sums[n][1];
            FOR_RUN (v) {
                x += vload_double(of_x + v * DOUBLE_LANES) * run.start[v];
                y += vload_double(of_y + v * DOUBLE_LANES) * run.start[v];
                run.start[v] *= run.odds[v];
            }
            sums[n][0] = x;
            sums[n][1] = y;
        }
    }
    for (int n = 0; n <= order; n++)
        for (int side = 0; side < 2; side++)
            out[side][n] = grid->binomials[n] * vsum_double(sums[n][side]);
}

static void polynomial(const fdiv_grid *grid, const double *ranks, const double *coefficients,
                       double *values)
{
    const int order = grid->order;
    for (int g = 0; g < grid->nodes; g += FDIV_NODE_RUN) {
        factors run = factorise(ranks + g, order);
        vdouble sums[RUN_VECTORS] = {0};
        for (int i = 0, n = order - run.first; i <= order; i++, n -= run.step) {
            double term = grid->binomials[n] * coefficients[n];
            FOR_RUN (v)
                sums[v] = sums[v] * run.odds[v] + term;
        }
        FOR_RUN (v)
            vstore_double(values + g + v * DOUBLE_LANES, sums[v] * run.start[v]);
    }
}

const fdiv_soft_nodes_kernels FDIV_KERNELS(soft_nodes) = {convolve, histograms, polynomial};
