/* The soft-rank loss on one slice, and its gradient: written once, for processors and GPUs.
 *
 * With w(t) a value squashed by y's window, the soft rank is F(t) = mean_j sigmoid((w(t) - w(y_j))
 * / tau). Each sample has the histogram H(n) = mean b_{n,K}(F), and the loss is the sum over n of
 * H_y f(H_x / H_y). On the grid of kernels/soft_grid.h, each mean is a sum over nodes.
 *
 * A team does the work: one thread of a processor, or one block of a GPU. Every member runs all
 * of this code, and FOR_SHARE shares out a loop. The includer defines `team`, FOR_SHARE, and the
 * functions that are declared below; when one of those returns, the whole team can read what it
 * wrote. */
#ifndef FDIV_LOSS_SLICE_H
#define FDIV_LOSS_SLICE_H

#include "loss/plan.h"

FDIV_SHARED void wait_for_all(team *self);
FDIV_SHARED fdiv_sums add_up(team *self, fdiv_sums own);

/* Over rows, by the formulas of kernels/soft_formulas.h. */
FDIV_SHARED double first_of_y(team *self);
FDIV_SHARED fdiv_sums weigh_y(team *self, fdiv_window window);
FDIV_SHARED void bin_rows(team *self, int side, fdiv_window window, double *counts);
/* Sets each row's pull to the potential's slope; gives the sums of the pulls, and of them times z.
 */
FDIV_SHARED fdiv_sums pull_rows(team *self, int side, fdiv_window window, const double *potential);
/* Adds to y's pulls what comes through a window; gives the same sums for the earlier window. */
FDIV_SHARED fdiv_sums refit_y(team *self, const fdiv_refit *refit);

/* Over nodes and bins. */
FDIV_SHARED void convolve(team *self, const double *masses, double *ranks);
FDIV_SHARED void fill_histograms(team *self, const double *ranks, double *const masses[2],
                                 double *const histograms[2]);
/* values[g] = sum over n of coefficients[n] b_{n,K}(ranks[g]) */
FDIV_SHARED void evaluate(team *self, const double *ranks, const double *coefficients,
                          double *values);
FDIV_SHARED void apply_f(team *self, const double *ratios, double *f, double *slopes);

/* ---- Memory -------------------------------------------------------------------------------- */

typedef struct {
    const fdiv_loss_plan *plan;
    size_t rows[2];
    double *masses[2], *ranks, *potential, *by_rank, *spare; /* a number for each node */
    double *histograms[2], *by_bin[2], *ratios;              /* a number for each bin */
} slice;

FDIV_SHARED slice slice_in(double *memory, const fdiv_loss_plan *plan, size_t x_rows, size_t y_rows)
{
    size_t nodes = (size_t)plan->grid.nodes, bins = (size_t)plan->grid.order + 1;
    double *rest = memory + 6 * nodes;
    slice s = {plan,
               {x_rows, y_rows},
               {memory, memory + nodes},
               memory + 2 * nodes,
               memory + 3 * nodes,
               memory + 4 * nodes,
               memory + 5 * nodes,
               {rest, rest + bins},
               {rest + 2 * bins, rest + 3 * bins},
               rest + 4 * bins};
    return s;
}

FDIV_SHARED void fill_tables(const fdiv_loss_plan *plan, double *tables)
{
    int nodes = plan->grid.nodes, order = plan->grid.order;
    FOR_SHARE (i, 2 * nodes)
        tables[i] = 1 / (1 + exp((nodes - i) * plan->softness));
    FOR_SHARE (alone, 1)
        fdiv_grid_fill_binomials(order, tables + 2 * (size_t)nodes);
}

/* ---- Forward ------------------------------------------------------------------------------- */

enum { FITS = 3 };

/* y's mean and deviation, refitted twice with outliers weighed down. Unlike a median's, the
 * gradient is smooth and spread over all rows. windows[0] weighs all alike. */
typedef struct {
    fdiv_window windows[FITS + 1];
    double weights[FITS];
    bool spreads[FITS]; /* false where y is constant */
} frame;

FDIV_SHARED frame fit_frame(team *self)
{
    frame fit;
    fit.windows[0].centre = first_of_y(self);
    fit.windows[0].unit = 0;
    for (int k = 0; k < FITS; k++) {
        fdiv_sums moments = weigh_y(self, fit.windows[k]);
        double weight = moments.sum[0], shift = moments.sum[1] / weight;
        double variance = moments.sum[2] / weight - shift * shift;
        fit.weights[k] = weight;
        fit.spreads[k] = !(variance <= 0);
        fit.windows[k + 1].centre = fit.windows[k].centre + shift;
        fit.windows[k + 1].unit = fit.spreads[k] ? sqrt(variance) / variance : 1; /* inf: NaN */
    }
    return fit;
}

/* Undoes the spline's blur, to fourth order. It is its own transpose. */
FDIV_SHARED void sharpen(team *self, int nodes, const double *blurred, double scale, double *sharp)
{
    scale /= 36;
    FOR_SHARE (g, nodes) {
        double near = (g > 0 ? blurred[g - 1] : 0) + (g + 1 < nodes ? blurred[g + 1] : 0);
        double far = (g > 1 ? blurred[g - 2] : 0) + (g + 2 < nodes ? blurred[g + 2] : 0);
        sharp[g] = scale * (54 * blurred[g] - 10 * near + far);
    }
    wait_for_all(self);
}

/* Gives the divergence between the histograms, and leaves its derivatives in by_bin. A floor under
 * every bin keeps any f finite where the samples do not overlap. */
FDIV_SHARED double compare(team *self, const slice *s, double *gain)
{
    const int bins = s->plan->grid.order + 1;
    const double least = 1e-4 / bins, a = s->plan->parameter;
    double *of_x = s->histograms[FDIV_X], *of_y = s->histograms[FDIV_Y];
    double *f = s->by_bin[FDIV_Y], *slopes = s->by_bin[FDIV_X];
    FOR_SHARE (n, bins)
        s->ratios[n] =
            ((of_x[n] < 0 ? 0 : of_x[n]) + least) / ((of_y[n] < 0 ? 0 : of_y[n]) + least);
    apply_f(self, s->ratios, f, slopes);
    fdiv_sums own = {{0}};
    FOR_SHARE (n, bins) {
        own.sum[0] += ((of_y[n] < 0 ? 0 : of_y[n]) + least) * f[n];
        f[n] = of_y[n] < 0 ? 0 : f[n] - s->ratios[n] * slopes[n];
        slopes[n] = of_x[n] < 0 ? 0 : slopes[n];
    }
    double mean = add_up(self, own).sum[0];
    mean = mean < 0 ? 0 : mean; /* by rounding alone */
    if (!s->plan->is_renyi)
        return mean;
    double affinity = 1 + a * (a - 1) * mean / (1 + least * bins);
    *gain = a / affinity / (1 + least * bins);
    return log(affinity) / (a - 1);
}

FDIV_SHARED double node_position(int nodes, int g)
{
    return (g - FDIV_MARGIN) * (2.0 / fdiv_grid_cells(nodes)) - 1;
}

/* Ranks cannot tell far from farther. So once x's centre is beyond `reach`, the loss also grows
 * with the gap. Gives that term, and its derivative by x's mean position. */
FDIV_SHARED double tether(team *self, const slice *s, double *slope)
{
    const int nodes = s->plan->grid.nodes;
    fdiv_sums own = {{0}};
    FOR_SHARE (g, nodes) {
        own.sum[0] += s->masses[FDIV_X][g];
        own.sum[1] += s->masses[FDIV_X][g] * node_position(nodes, g);
    }
    fdiv_sums all = add_up(self, own);
    double mean = all.sum[1] / all.sum[0], room = 1 - fabs(mean);
    room = room < 1e-6 ? 1e-6 : room; /* as close to the end as a float can tell */
    double excess = FDIV_KNEE * (1 - room) / room - s->plan->reach;
    if (excess <= 0)
        return 0;
    double strength = s->plan->curvature / 4, length = sqrt(1 + excess * excess);
    *slope = copysign(strength * excess / length * FDIV_KNEE / (room * room), mean);
    return strength * (length - 1);
}

/* ---- Backward ------------------------------------------------------------------------------ */

/* Leaves in `potential` the derivative of the divergence by each of y's masses, through the ranks.
 */
FDIV_SHARED void pull_through_ranks(team *self, const slice *s)
{
    const int nodes = s->plan->grid.nodes, order = s->plan->grid.order;
    for (int side = FDIV_X; side <= FDIV_Y; side++) {
        FOR_SHARE (n, order + 1)
            s->ratios[n] = fdiv_grid_derivative(order, s->by_bin[side], n);
        wait_for_all(self);
        evaluate(self, s->ranks, s->ratios, s->spare);
        FOR_SHARE (g, nodes)
            s->by_rank[g] = (side ? s->by_rank[g] : 0) - s->masses[side][g] * s->spare[g];
    }
    wait_for_all(self);
    convolve(self, s->by_rank, s->potential); /* sigmoid(-t) = 1 - sigmoid(t), and 1 has no slope */
}

FDIV_SHARED void pull_through_frame(team *self, const frame *fit, fdiv_sums pulled)
{
    for (int k = FITS - 1; k >= 0; k--) {
        fdiv_refit refit = {fit->windows[k], fit->windows[k + 1], -pulled.sum[0] / fit->weights[k],
                            fit->spreads[k] ? -pulled.sum[1] / fit->weights[k] : 0};
        pulled = refit_y(self, &refit);
    }
}

/* Gives the slice's share of the loss, and sets the pulls: none, x's, or x's and y's. */
FDIV_SHARED double slice_loss(team *self, const slice *s, int sides_pulled)
{
    const int nodes = s->plan->grid.nodes;
    const double share = 1 / (double)s->plan->slices;
    const frame fit = fit_frame(self);
    const fdiv_window window = fit.windows[FITS];
    for (int side = FDIV_X; side <= FDIV_Y; side++) {
        bin_rows(self, side, window, s->spare);
        sharpen(self, nodes, s->spare, 1 / (double)s->rows[side], s->masses[side]);
    }
    convolve(self, s->masses[FDIV_Y], s->ranks);
    fill_histograms(self, s->ranks, s->masses, s->histograms);
    double gain = 1, tension = 0, loss = compare(self, s, &gain);
    loss += tether(self, s, &tension);

    fdiv_sums pulled = {{0}};
    for (int side = FDIV_X; side < sides_pulled; side++) {
        if (side == FDIV_Y)
            pull_through_ranks(self, s);
        evaluate(self, s->ranks, s->by_bin[side], s->spare);
        FOR_SHARE (g, nodes)
            s->spare[g] = side == FDIV_Y ? gain * (s->spare[g] + s->potential[g])
                                         : gain * s->spare[g] + tension * node_position(nodes, g);
        wait_for_all(self);
        sharpen(self, nodes, s->spare, share / (double)s->rows[side], s->potential);
        fdiv_sums sums = pull_rows(self, side, window, s->potential);
        pulled.sum[0] += sums.sum[0];
        pulled.sum[1] += sums.sum[1];
    }
    if (sides_pulled > FDIV_Y)
        pull_through_frame(self, &fit, pulled);
    return share * loss;
}

#endif
