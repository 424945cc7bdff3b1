/* The soft-rank loss on one slice, and its gradient: written once, for processors and GPUs.
 *
 * With w(t) = z / (2 + |z|) the softsign of a value standardised by y, the soft rank is
 *
 *     F(t) = mean_j sigmoid((w(t) - w(y_j)) / tau).
 *
 * Each sample has the Bernstein histogram H(n) = mean b_{n,K}(F), and their divergence D is the sum
 * over n of H_y f(H_x / H_y). On the grid of kernels/soft_grid.h, each mean is a sum over nodes.
 *
 * Descent on D alone loses modes: a row that crosses between two of y's modes first raises D, so a
 * sample that lies in one of them is a local minimum. Hence the loss is
 *
 *     2 (sqrt(1 + k S) - 1) / k + gap penalty,    S = D + cumulative term + detail term.
 *
 * The cumulative term draws mass across empty stretches, and the detail term sees modes that are
 * narrower than the basis. The square root keeps the first, large gradients from shrinking an
 * adaptive optimiser's later steps. The gradient is by reverse-mode differentiation: a value's
 * adjoint is the derivative of the loss by the value.
 *
 * A thread group does the work: one thread of a processor, or one thread block of a GPU. Every
 * thread runs all of this code, and PARALLEL_FOR shares out a loop. The includer defines
 * `thread_group`, PARALLEL_FOR, and the functions that are declared below; when one of those
 * returns, the whole group can read what it wrote. */
#ifndef FDIV_LOSS_SLICE_H
#define FDIV_LOSS_SLICE_H

#include "loss/plan.h"

FDIV_INLINE void barrier(thread_group *self);
FDIV_INLINE fdiv_sums group_sum(thread_group *self, fdiv_sums own);

/* Over rows, by the formulas of kernels/soft_formulas.h. */
FDIV_INLINE double first_of_y(thread_group *self);
FDIV_INLINE fdiv_sums weigh_y(thread_group *self, fdiv_centre_scale standard);
FDIV_INLINE void bin_rows(thread_group *self, int side, fdiv_centre_scale standard, double *counts);
/* Sets each row's adjoint to the potential's slope; gives the sums of adjoint and of adjoint z. */
FDIV_INLINE fdiv_sums set_adjoints(thread_group *self, int side, fdiv_centre_scale standard,
                                   const double *potential);
/* Adds to y's adjoints what comes through one fit; gives the same sums for the fit before it. */
FDIV_INLINE fdiv_sums refit_y(thread_group *self, const fdiv_refit *refit);

/* Over nodes and bins. */
FDIV_INLINE void convolve(thread_group *self, const double *masses, double *ranks);
FDIV_INLINE void fill_histograms(thread_group *self, const double *ranks, double *const masses[2],
                                 double *const histograms[2]);
/* values[g] = sum over n of coefficients[n] b_{n,K}(ranks[g]) */
FDIV_INLINE void evaluate(thread_group *self, const double *ranks, const double *coefficients,
                          double *values);
FDIV_INLINE void apply_f(thread_group *self, const double *ratios, double *f, double *slopes);

/* ---- Workspace ----------------------------------------------------------------------------- */

typedef struct {
    const fdiv_loss_plan *plan;
    size_t rows[2];
    /* A number for each node. The masses are the spline's shares, deconvolved. */
    double *shares[2], *by_share[2], *masses[2], *ranks, *potential, *by_rank, *scratch;
    double *histograms[2], *by_bin[2], *ratios; /* a number for each bin */
} slice;

FDIV_INLINE slice slice_in(double *workspace, const fdiv_loss_plan *plan, size_t x_rows,
                           size_t y_rows)
{
    size_t nodes = (size_t)plan->grid.nodes, bins = (size_t)plan->grid.order + 1;
    double *rest = workspace + 10 * nodes;
    slice s = {plan,
               {x_rows, y_rows},
               {workspace, workspace + nodes},
               {workspace + 2 * nodes, workspace + 3 * nodes},
               {workspace + 4 * nodes, workspace + 5 * nodes},
               workspace + 6 * nodes,
               workspace + 7 * nodes,
               workspace + 8 * nodes,
               workspace + 9 * nodes,
               {rest, rest + bins},
               {rest + 2 * bins, rest + 3 * bins},
               rest + 4 * bins};
    return s;
}

FDIV_INLINE void fill_tables(const fdiv_loss_plan *plan, double *tables)
{
    int nodes = plan->grid.nodes, order = plan->grid.order;
    PARALLEL_FOR (i, 2 * nodes)
        tables[i] = 1 / (1 + exp((nodes - i) * plan->softness));
    PARALLEL_FOR (alone, 1)
        fdiv_grid_fill_binomials(order, tables + 2 * (size_t)nodes);
}

/* ---- Forward ------------------------------------------------------------------------------- */

enum { FITS = 3 };

/* An M-estimate of y's centre and scale, by iteratively reweighted moments. Unlike a median's, the
 * gradient is smooth and spread over all rows. iterates[0] weighs all rows alike. */
typedef struct {
    fdiv_centre_scale iterates[FITS + 1];
    double weights[FITS];
    bool spreads[FITS]; /* false where y is constant */
} robust_fit;

FDIV_INLINE robust_fit fit_centre_scale(thread_group *self)
{
    robust_fit fit;
    fit.iterates[0].centre = first_of_y(self);
    fit.iterates[0].scale = 0;
    for (int k = 0; k < FITS; k++) {
        fdiv_sums moments = weigh_y(self, fit.iterates[k]);
        double weight = moments.sum[0], shift = moments.sum[1] / weight;
        double variance = moments.sum[2] / weight - shift * shift;
        fit.weights[k] = weight;
        fit.spreads[k] = !(variance <= 0);
        fit.iterates[k + 1].centre = fit.iterates[k].centre + shift;
        fit.iterates[k + 1].scale = fit.spreads[k] ? sqrt(variance) / variance : 1; /* inf: NaN */
    }
    return fit;
}

/* Undoes the spline's smoothing, to fourth order. The filter is its own transpose. No row has a
 * share in the two nodes at each end. */
FDIV_INLINE void deconvolve(thread_group *self, int nodes, const double *smoothed, double *sharp)
{
    PARALLEL_FOR (i, nodes - 4) {
        const double *at = smoothed + i + 2;
        sharp[i + 2] = (54 * at[0] - 10 * (at[-1] + at[1]) + (at[-2] + at[2])) * (1.0 / 36);
    }
    PARALLEL_FOR (end, 2) {
        const int last = end ? nodes - 1 : 0, inward = end ? -1 : 1;
        const double near = smoothed[last + 2 * inward], far = smoothed[last + 3 * inward];
        sharp[last] = near / 36;
        sharp[last + inward] = (far - 10 * near) / 36;
    }
    barrier(self);
}

FDIV_INLINE void spread_rows(thread_group *self, const slice *s, int side,
                             fdiv_centre_scale standard)
{
    const int nodes = s->plan->grid.nodes;
    const double per_row = 1 / (double)s->rows[side];
    bin_rows(self, side, standard, s->shares[side]);
    PARALLEL_FOR (g, nodes)
        s->shares[side][g] *= per_row;
    barrier(self);
    deconvolve(self, nodes, s->shares[side], s->masses[side]);
}

/* Gives the divergence between the histograms, and leaves its derivatives in by_bin. A floor under
 * every bin keeps any f finite where the samples do not overlap. */
FDIV_INLINE double compare(thread_group *self, const slice *s, double *gain)
{
    const int bins = s->plan->grid.order + 1;
    const double least = 1e-4 / bins, a = s->plan->parameter;
    double *of_x = s->histograms[FDIV_X], *of_y = s->histograms[FDIV_Y];
    double *f = s->by_bin[FDIV_Y], *slopes = s->by_bin[FDIV_X];
    PARALLEL_FOR (n, bins)
        s->ratios[n] =
            ((of_x[n] < 0 ? 0 : of_x[n]) + least) / ((of_y[n] < 0 ? 0 : of_y[n]) + least);
    apply_f(self, s->ratios, f, slopes);
    fdiv_sums own = {{0}};
    PARALLEL_FOR (n, bins) {
        own.sum[0] += ((of_y[n] < 0 ? 0 : of_y[n]) + least) * f[n];
        f[n] = of_y[n] < 0 ? 0 : f[n] - s->ratios[n] * slopes[n];
        slopes[n] = of_x[n] < 0 ? 0 : slopes[n];
    }
    double mean = group_sum(self, own).sum[0];
    mean = mean < 0 ? 0 : mean; /* by rounding alone */
    if (!s->plan->is_renyi)
        return mean;
    double affinity = 1 + a * (a - 1) * mean / (1 + least * bins);
    *gain = a / affinity / (1 + least * bins);
    return log(affinity) / (a - 1);
}

FDIV_INLINE double node_position(int nodes, int g)
{
    return (g - FDIV_MARGIN) * (2.0 / fdiv_grid_spans(nodes)) - 1;
}

/* Leaves in `by_share` the running sums of both samples' terms, up the nodes or down them. */
FDIV_INLINE void accumulate(thread_group *self, const slice *s, double *const terms[2], int step)
{
    const int nodes = s->plan->grid.nodes;
    barrier(self);
    PARALLEL_FOR (alone, 1) {
        double of_x = 0, of_y = 0;
        for (int i = 0, g = step > 0 ? 0 : nodes - 1; i < nodes; i++, g += step) {
            s->by_share[FDIV_X][g] = of_x += terms[FDIV_X][g];
            s->by_share[FDIV_Y][g] = of_y += terms[FDIV_Y][g];
        }
    }
    barrier(self);
}

/* Gives a distance's term in the loss, and the term's derivative by the distance. */
FDIV_INLINE double weigh_distance(const fdiv_loss_term *term, double distance, double *slope)
{
    const double noise = distance > term->noise ? term->noise / distance : 1;
    *slope = term->weight * (1 - noise * noise);
    return term->weight * distance * (1 - noise) * (1 - noise);
}

/* The Anderson-Darling distance, the integral over w of (F_x - F_y)^2 / (H (1 - H)), where H is the
 * mean of the two distribution functions. Its denominator makes a small mode count. Leaves in
 * `by_share` the term's derivative by each share. */
FDIV_INLINE double cumulative_term(thread_group *self, const slice *s)
{
    const fdiv_loss_term term = s->plan->cumulative;
    const int nodes = s->plan->grid.nodes;
    const double step = 2.0 / fdiv_grid_spans(nodes);
    double *of_x = s->by_share[FDIV_X], *of_y = s->by_share[FDIV_Y], slope;
    accumulate(self, s, s->shares, 1);
    fdiv_sums own = {{0}};
    PARALLEL_FOR (g, nodes) {
        const double difference = of_x[g] - of_y[g], pooled = (of_x[g] + of_y[g]) / 2;
        const double ratio = difference / (pooled * (1 - pooled) + term.floor);
        const double by_pooled = ratio * ratio * (pooled - 0.5);
        own.sum[0] += ratio * difference;
        of_x[g] = by_pooled + 2 * ratio;
        of_y[g] = by_pooled - 2 * ratio;
    }
    const double value = weigh_distance(&term, step * group_sum(self, own).sum[0], &slope);
    PARALLEL_FOR (g, nodes) {
        of_x[g] *= step * slope;
        of_y[g] *= step * slope;
    }
    if (slope > 0)
        accumulate(self, s, s->by_share, -1);
    return value;
}

/* The triangular discrimination, the sum of (p - q)^2 / (p + q) over the shares of x and of y. Adds
 * to `by_share` the term's derivative by each share. */
FDIV_INLINE double detail_term(thread_group *self, const slice *s)
{
    const fdiv_loss_term term = s->plan->detail;
    const int nodes = s->plan->grid.nodes;
    const double *p = s->shares[FDIV_X], *q = s->shares[FDIV_Y];
    double *contrasts = s->scratch, slope;
    fdiv_sums own = {{0}};
    PARALLEL_FOR (g, nodes) {
        contrasts[g] = (p[g] - q[g]) / (p[g] + q[g] + 2 * term.floor);
        own.sum[0] += contrasts[g] * (p[g] - q[g]);
    }
    const double value = weigh_distance(&term, group_sum(self, own).sum[0], &slope);
    PARALLEL_FOR (g, nodes) {
        s->by_share[FDIV_X][g] += slope * contrasts[g] * (2 - contrasts[g]);
        s->by_share[FDIV_Y][g] -= slope * contrasts[g] * (2 + contrasts[g]);
    }
    barrier(self);
    return value;
}

/* Ranks saturate where the samples do not overlap. So once x's centre is e beyond `reach`, the loss
 * gains f''(1) (sqrt(1 + e^2) - 1) / 4. Gives that term, and its derivative by x's mean position.
 */
FDIV_INLINE double gap_penalty(thread_group *self, const slice *s, double *slope)
{
    const int nodes = s->plan->grid.nodes;
    fdiv_sums own = {{0}};
    PARALLEL_FOR (g, nodes) {
        own.sum[0] += s->masses[FDIV_X][g];
        own.sum[1] += s->masses[FDIV_X][g] * node_position(nodes, g);
    }
    fdiv_sums all = group_sum(self, own);
    double mean = all.sum[1] / all.sum[0], to_end = 1 - fabs(mean);
    to_end = to_end < 1e-6 ? 1e-6 : to_end; /* as close to the end as a float can tell */
    double excess = FDIV_KNEE * (1 - to_end) / to_end - s->plan->reach;
    if (excess <= 0)
        return 0;
    double strength = s->plan->curvature / 4, length = sqrt(1 + excess * excess);
    *slope = copysign(strength * excess / length * FDIV_KNEE / (to_end * to_end), mean);
    return strength * (length - 1);
}

/* ---- Backward ------------------------------------------------------------------------------ */

/* Leaves in `potential` the divergence's derivative by each of y's masses, through the ranks. */
FDIV_INLINE void backpropagate_ranks(thread_group *self, const slice *s)
{
    const int nodes = s->plan->grid.nodes, order = s->plan->grid.order;
    for (int side = FDIV_X; side <= FDIV_Y; side++) {
        PARALLEL_FOR (n, order + 1)
            s->ratios[n] = fdiv_grid_derivative(order, s->by_bin[side], n);
        barrier(self);
        evaluate(self, s->ranks, s->ratios, s->scratch);
        PARALLEL_FOR (g, nodes)
            s->by_rank[g] = (side ? s->by_rank[g] : 0) - s->masses[side][g] * s->scratch[g];
    }
    barrier(self);
    convolve(self, s->by_rank, s->potential); /* sigmoid(-t) = 1 - sigmoid(t), and 1 has no slope */
}

FDIV_INLINE void backpropagate_fit(thread_group *self, const robust_fit *fit,
                                   fdiv_sums adjoint_sums)
{
    for (int k = FITS - 1; k >= 0; k--) {
        fdiv_refit refit = {fit->iterates[k], fit->iterates[k + 1],
                            -adjoint_sums.sum[0] / fit->weights[k],
                            fit->spreads[k] ? -adjoint_sums.sum[1] / fit->weights[k] : 0};
        adjoint_sums = refit_y(self, &refit);
    }
}

/* The derivatives of a slice's loss by the histograms' divergence, by the other two terms, and by
 * x's mean position. */
typedef struct {
    double divergence, terms, position;
} loss_slopes;

/* Leaves in `potential` the derivative of the whole loss by a row's share in each node. */
FDIV_INLINE void fill_potential(thread_group *self, const slice *s, int side, loss_slopes by)
{
    const int nodes = s->plan->grid.nodes;
    const double per_row = 1 / ((double)s->plan->slices * (double)s->rows[side]);
    if (side == FDIV_Y)
        backpropagate_ranks(self, s);
    evaluate(self, s->ranks, s->by_bin[side], s->scratch);
    PARALLEL_FOR (g, nodes)
        s->scratch[g] = side == FDIV_Y
                            ? by.divergence * (s->scratch[g] + s->potential[g])
                            : by.divergence * s->scratch[g] + by.position * node_position(nodes, g);
    barrier(self);
    deconvolve(self, nodes, s->scratch, s->potential);
    PARALLEL_FOR (g, nodes)
        s->potential[g] = per_row * (s->potential[g] + by.terms * s->by_share[side][g]);
    barrier(self);
}

/* Gives the slice's share of the loss, and sets the adjoints: none, x's, or x's and y's. */
FDIV_INLINE double slice_loss(thread_group *self, const slice *s, int adjoint_sides)
{
    const robust_fit fit = fit_centre_scale(self);
    const fdiv_centre_scale standard = fit.iterates[FITS];
    for (int side = FDIV_X; side <= FDIV_Y; side++)
        spread_rows(self, s, side, standard);
    convolve(self, s->masses[FDIV_Y], s->ranks);
    fill_histograms(self, s->ranks, s->masses, s->histograms);
    loss_slopes by = {1, 1, 0};
    double sum = compare(self, s, &by.divergence);
    sum += cumulative_term(self, s);
    sum += detail_term(self, s);
    const double root = sqrt(1 + s->plan->damping * sum);
    const double loss = 2 * sum / (1 + root) + gap_penalty(self, s, &by.position);
    by.terms = 1 / root;
    by.divergence *= by.terms;

    fdiv_sums adjoint_sums = {{0}};
    for (int side = FDIV_X; side < adjoint_sides; side++) {
        fill_potential(self, s, side, by);
        fdiv_sums sums = set_adjoints(self, side, standard, s->potential);
        adjoint_sums.sum[0] += sums.sum[0];
        adjoint_sums.sum[1] += sums.sum[1];
    }
    if (adjoint_sides > FDIV_Y)
        backpropagate_fit(self, &fit, adjoint_sums);
    return loss / (double)s->plan->slices;
}

#endif
