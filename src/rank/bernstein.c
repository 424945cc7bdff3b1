#include "rank/bernstein.h"

#include "base/numeric.h"

enum { row_multiple = FDIV_MAX_LANES / 2 };

/* Divides the polynomial that has all the nodes as roots by each of them. Large coefficients cancel
 * when these are used, so they are found with spare digits. Where a long double has none, as on
 * macOS for arm64, their error is 2e-13, and a precise basis is still good to 1e-12. */
static void find_lagrange(const double nodes[FDIV_TERMS],
                          double lagrange[FDIV_TERMS][FDIV_MAX_LANES])
{
    long double all[FDIV_TERMS + 1] = {1}; /* the highest power first */
    for (int j = 0; j < FDIV_TERMS; j++)
        for (int k = j + 1; k > 0; k--)
            all[k] -= nodes[j] * all[k - 1];
    for (int j = 0; j < FDIV_TERMS; j++) {
        long double at_node = 1, coefficient = 0;
        for (int other = 0; other < FDIV_TERMS; other++)
            at_node *= other != j ? (long double)nodes[j] - nodes[other] : 1;
        long double scale = 1 / at_node;
        for (int k = 0; k < FDIV_TERMS; k++) {
            coefficient = coefficient * nodes[j] + all[k];
            lagrange[FDIV_TERMS - 1 - k][j] = (double)(coefficient * scale);
        }
    }
}

/* Pieces are even in arcsin sqrt(u), where every b has the same width. This places one that starts
 * below the middle, and meets its mirror image exactly. */
static void place_piece(const fdiv_basis *basis, size_t index, fdiv_basis_piece *piece)
{
    size_t count = basis->piece_count;
    double order = (double)basis->order, angle = M_PI / 2 / (double)count;
    piece->low = index ? piece[-1].high : 0;
    piece->high = 2 * index + 1 == count   ? 1 - piece->low
                  : 2 * index + 2 == count ? 0.5
                                           : fdiv_square(sin(angle * (double)(index + 1)));
    double widest = fdiv_clamp(0.5, piece->low, piece->high);
    double reach = 8 * sqrt(order * widest * (1 - widest)) + 10;
    piece->first = (size_t)fmax(order * piece->low - reach, 0);
    size_t last = (size_t)fmin(order * piece->high + reach, order);
    piece->length = fdiv_round_up(last + 1 - piece->first, row_multiple);
}

/* Steps outward from the middle by b(n + 1) / b(n), then scales each node's b to sum to 1. */
static void fill_piece(size_t order, const double nodes[FDIV_TERMS], fdiv_basis_piece *piece)
{
    double middle = (piece->low + piece->high) / 2, half = (piece->high - piece->low) / 2;
    size_t start = (size_t)lround(middle * (double)order), length = piece->length;
    size_t last = fdiv_min(piece->first + length - 1, order);
    double odds[FDIV_TERMS], inverse[FDIV_TERMS], up[FDIV_TERMS], down[FDIV_TERMS], sum[FDIV_TERMS];
    for (int j = 0; j < FDIV_TERMS; j++) {
        odds[j] = (middle + half * nodes[j]) / (1 - middle - half * nodes[j]);
        inverse[j] = 1 / odds[j];
        piece->rows[j * length + start - piece->first] = up[j] = down[j] = sum[j] = 1;
    }
    for (size_t n = start + 1; n <= last; n++) {
        double step = (double)(order + 1 - n) / (double)n;
        for (int j = 0; j < FDIV_TERMS; j++)
            sum[j] += piece->rows[j * length + n - piece->first] = up[j] *= step * odds[j];
    }
    for (size_t n = start; n > piece->first; n--) {
        double step = (double)n / (double)(order + 1 - n);
        for (int j = 0; j < FDIV_TERMS; j++)
            sum[j] += piece->rows[j * length + n - 1 - piece->first] = down[j] *= step * inverse[j];
    }
    for (int j = 0; j < FDIV_TERMS; j++) {
        double scale = 1 / sum[j];
        for (size_t n = 0; n < length; n++)
            piece->rows[j * length + n] *= scale;
    }
}

/* b(n, K, u) = b(K - n, K, 1 - u), and the nodes are symmetric too. */
static void mirror_piece(size_t order, const fdiv_basis_piece *piece, fdiv_basis_piece *twin)
{
    size_t length = piece->length, used = fdiv_min(length, order + 1 - piece->first);
    *twin = (fdiv_basis_piece){1 - piece->high, 1 - piece->low, order + 1 - piece->first - used,
                               length, piece->rows + FDIV_TERMS * length};
    for (size_t j = 0; j < FDIV_TERMS; j++) {
        const double *from = piece->rows + (FDIV_TERMS - 1 - j) * length;
        for (size_t n = 0; n < used; n++)
            twin->rows[j * length + n] = from[used - 1 - n];
    }
}

/* The integral of b^2 is C(K, n)^2 / ((2K + 1) C(2K, 2n)). */
static void fill_variance(fdiv_basis *basis)
{
    double order = (double)basis->order, square = fdiv_square(order + 1) / (2 * order + 1);
    for (size_t i = 0; i <= basis->order; i++) {
        double n = (double)i;
        basis->variance[i] = square - 1;
        square *= (order - n) * (2 * n + 1) / ((n + 1) * (2 * (order - n) - 1));
    }
}

fdiv_status fdiv_basis_new(fdiv_job *job, size_t order, bool precise, fdiv_basis *basis)
{
    /* Where b has no more terms than a piece's polynomials, one piece is exact. */
    size_t count = order < FDIV_TERMS
                       ? 1
                       : (size_t)ceil(precise ? 3 * sqrt((double)order - 6) : sqrt((double)order));
    *basis = (fdiv_basis){.order = order,
                          .room = order + 1 + row_multiple,
                          .piece_count = count,
                          .pieces = FDIV_NEW(job, fdiv_basis_piece, count),
                          .variance = FDIV_NEW(job, double, order + 1),
                          .kernels = fdiv_moments_kernels_for(job->isa),
                          .cumulative = fdiv_cumulative_kernels_for(job->isa)};
    double nodes[FDIV_TERMS];
    for (int j = 0; j < FDIV_TERMS; j++)
        nodes[j] = cos(M_PI * (j + 0.5) / FDIV_TERMS);
    find_lagrange(nodes, basis->lagrange);
    fill_variance(basis);
    for (size_t i = 0; 2 * i < count; i++) {
        fdiv_basis_piece *piece = &basis->pieces[i], *twin = &basis->pieces[count - 1 - i];
        place_piece(basis, i, piece);
        piece->rows = FDIV_NEW(job, double, 2 * FDIV_TERMS * piece->length);
        fill_piece(order, nodes, piece);
        if (twin != piece)
            mirror_piece(order, piece, twin);
    }
    return FDIV_OK;
}

/* Walks the pieces in order, each with the bins that meet it. A bin without width belongs to the
 * piece that starts at or below it. */
typedef struct {
    const fdiv_histogram *counts;
    double shift;
    size_t first, end;
} walk;

/* The first index from `at` on whose number is not below x, or `count`. It is never far. */
static size_t skip_below(const double *ascending, size_t at, size_t count, double x)
{
    enum { stride = 8 };
    while (at + stride < count && ascending[at + stride] < x)
        at += stride;
    size_t below = 0;
    for (size_t i = 0; i < stride; i++)
        below += (at + i < count) & (ascending[at + i] < x);
    return at + below;
}

static fdiv_stretch next_stretch(walk *at, const fdiv_basis_piece *piece)
{
    const double *q = at->counts->before[FDIV_Q];
    size_t count = at->counts->count;
    double low = (piece->low - at->shift) * q[count], high = (piece->high - at->shift) * q[count];
    at->first = at->end - (at->end > 0);
    while (at->first < count && q[at->first + 1] < low)
        at->first++;
    at->end = piece->high == 1 && high >= q[count] ? count : skip_below(q, at->first, count, high);
    return (fdiv_stretch){at->counts->before[FDIV_P] + at->first, q + at->first,
                          at->end - at->first, low, high};
}

/* Weights at a piece's nodes that have the moments of the stretch's rows. */
static void weigh_nodes(const fdiv_basis *basis, const fdiv_stretch *stretch,
                        double weights[FDIV_MAX_LANES])
{
    double moments[FDIV_TERMS];
    basis->kernels->gather(stretch, moments);
    memset(weights, 0, FDIV_MAX_LANES * sizeof *weights);
    basis->kernels->add_rows(basis->lagrange[0], FDIV_MAX_LANES, moments, weights);
}

void fdiv_shifted_histogram(const fdiv_basis *basis, const fdiv_histogram *counts, double shift,
                            double *ratios)
{
    memset(ratios, 0, basis->room * sizeof *ratios);
    walk at = {.counts = counts, .shift = shift};
    for (const fdiv_basis_piece *piece = basis->pieces; piece < basis->pieces + basis->piece_count;
         piece++) {
        fdiv_stretch stretch = next_stretch(&at, piece);
        double weights[FDIV_MAX_LANES];
        weigh_nodes(basis, &stretch, weights);
        basis->kernels->add_rows(piece->rows, piece->length, weights, ratios + piece->first);
    }
    double scale = (double)(basis->order + 1) / fdiv_histogram_rows(counts, FDIV_P);
    for (size_t n = 0; n <= basis->order; n++)
        ratios[n] = ratios[n] > 0 ? ratios[n] * scale : 0;
}

void fdiv_rank_histogram(const fdiv_basis *basis, const fdiv_histogram *counts, double *ratios)
{
    if (!fdiv_histogram_agree(counts))
        fdiv_shifted_histogram(basis, counts, 0, ratios);
    else
        for (size_t n = 0; n < basis->room; n++) /* exactly, not to within rounding */
            ratios[n] = n <= basis->order;
}

/* With phi(u) the sum of slopes[n] b(n, K, u), a row of P counts through phi at its own rank, and a
 * row of Q through phi' at the rank of every row of P that it pushes up. */
void fdiv_rank_histogram_influence(const fdiv_basis *basis, const fdiv_histogram *counts,
                                   const double *slopes, double *influence[FDIV_SIDES],
                                   double *scratch)
{
    double *phi = influence[FDIV_P], *psi = influence[FDIV_Q], *rise = scratch;
    size_t bytes = (counts->count + FDIV_MAX_LANES) * sizeof(double);
    memset(phi, 0, bytes);
    memset(psi, 0, bytes);
    memset(rise, 0, bytes);
    walk at = {.counts = counts};
    for (const fdiv_basis_piece *piece = basis->pieces; piece < basis->pieces + basis->piece_count;
         piece++) {
        double at_nodes[FDIV_MAX_LANES] = {0}, value[FDIV_TERMS], slope[FDIV_TERMS] = {0};
        basis->kernels->dot_rows(piece->rows, piece->length, slopes + piece->first, at_nodes);
        basis->kernels->dot_rows(basis->lagrange[0], FDIV_MAX_LANES, at_nodes, value);
        for (int k = 1; k < FDIV_TERMS; k++)
            slope[k - 1] = k * value[k] * (2 / (piece->high - piece->low));
        fdiv_stretch stretch = next_stretch(&at, piece);
        basis->kernels->average(&stretch, value, slope,
                                (fdiv_bin_means){phi + at.first, rise + at.first, psi + at.first});
    }
    basis->cumulative->sum_above(counts->before[FDIV_P], counts->count, rise, psi);
}

/* Takes from each variance `weight` times that of (K + 1) b over [low, high]. */
static void remove_tie(const fdiv_basis *basis, double low, double high, double weight,
                       double *variance, double *scratch)
{
    const double p[2 + FDIV_MAX_LANES] = {0, 1}, q[2 + FDIV_MAX_LANES] = {low, high};
    double *mean = scratch, *square = scratch + basis->room;
    size_t first = basis->order, end = 0;
    for (size_t i = 0; i < basis->piece_count; i++) {
        const fdiv_basis_piece *piece = &basis->pieces[i];
        if (piece->high <= low || piece->low >= high)
            continue;
        double weights[FDIV_MAX_LANES];
        weigh_nodes(basis, &(fdiv_stretch){p, q, 1, piece->low, piece->high}, weights);
        basis->kernels->add_rows(piece->rows, piece->length, weights, mean + piece->first);
        for (int j = 0; j < FDIV_TERMS; j++)
            for (size_t n = 0; n < piece->length; n++)
                square[piece->first + n] +=
                    weights[j] * fdiv_square(piece->rows[j * piece->length + n]);
        first = fdiv_min(first, piece->first);
        end = fdiv_max(end, fdiv_min(piece->first + piece->length, basis->order + 1));
    }
    weight *= fdiv_square((double)basis->order + 1);
    for (size_t n = first; n < end; n++) {
        variance[n] = fmax(variance[n] - weight * (square[n] - mean[n] * mean[n]), 0);
        mean[n] = square[n] = 0;
    }
}

void fdiv_rank_histogram_variance(const fdiv_basis *basis, const fdiv_histogram *counts,
                                  double *variance, double *scratch)
{
    memcpy(variance, basis->variance, (basis->order + 1) * sizeof *variance);
    memset(scratch, 0, 2 * basis->room * sizeof *scratch);
    const double *p = counts->before[FDIV_P], *q = counts->before[FDIV_Q];
    double all = p[counts->count] + q[counts->count], order = (double)basis->order;
    /* A tie narrower than half of b's standard deviation removes under 1 %. */
    for (size_t bin = 0;
         (bin = basis->cumulative->find_wide(p, q, counts->count, bin, order)) < counts->count;
         bin++) {
        double low = p[bin] + q[bin], high = p[bin + 1] + q[bin + 1];
        remove_tie(basis, low / all, high / all, (high - low - 1) / all, variance, scratch);
    }
}
