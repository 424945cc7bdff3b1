/* Neyman's (1937) smooth test, for two samples. Component k is U_k = sum over P's rows of h_k(u),
 * where u is the pooled mid-rank and h_k the orthonormal polynomial of degree k; U_1 is the
 * Mann-Whitney statistic. The chi-squared of the Bernstein rank histogram of order K is
 * sum_k d_k U_k^2, up to a factor, with d_k = prod_{j <= k} (K + 1 - j) / (K + 1 + j). So one set
 * of components gives the histogram's statistic at every order. */
#include "permutation/views.h"

enum { MOST_TAILS = 7 }; /* at each end */
_Static_assert(FDIV_MOMENTS + FDIV_MOST_DEGREE + 2 * MOST_TAILS <= FDIV_MOST_SCORES,
               "an ordered view's scores must fit in the workspace");

static double inner(const double *shares, const double *a, const double *b, size_t bins)
{
    enum { CHAINS = 4 }; /* of additions, which do not wait for each other */
    double sums[CHAINS] = {0};
    size_t c = 0;
    for (; c + CHAINS <= bins; c += CHAINS)
        for (size_t k = 0; k < CHAINS; k++)
            sums[k] += shares[c + k] * a[c + k] * b[c + k];
    for (; c < bins; c++)
        sums[0] += shares[c] * a[c] * b[c];
    return fdiv_sum(sums, CHAINS);
}

/* By Stieltjes' recurrence. */
size_t fdiv_components(fdiv_component_scale scale, const double *shares, size_t bins, size_t most,
                       double *rows, size_t pitch)
{
    double x[FDIV_MOST_TEST_BINS], constant[FDIV_MOST_TEST_BINS], total = 0, below = 0, norm = 0;
    for (size_t c = 0; c < bins; c++)
        total += shares[c];
    if (total == 0)
        return 0;
    double height = 1 / sqrt(total);
    for (size_t c = 0; c < bins; c++) {
        double rank = (below + shares[c] / 2) / total;
        x[c] = scale == FDIV_IN_VALUES   ? rows[c]
               : scale == FDIV_IN_RANK   ? rank
               : scale == FDIV_IN_COSINE ? -cos(M_PI * rank)
                                         : fdiv_rough_normal_score(rank);
        constant[c] = height;
        below += shares[c];
    }
    const double *last = constant, *before = constant;
    size_t found = 0;
    for (double *row = rows; found < most && found + 1 < bins; found++, row += pitch) {
        for (size_t c = 0; c < bins; c++)
            row[c] = x[c] * last[c] - norm * before[c];
        double overlap = inner(shares, row, last, bins);
        for (size_t c = 0; c < bins; c++)
            row[c] -= overlap * last[c];
        if (!((norm = sqrt(inner(shares, row, row, bins))) > 1e-9))
            break;
        double factor = 1 / norm;
        for (size_t c = 0; c < bins; c++)
            row[c] *= factor;
        for (size_t c = bins; c < pitch; c++)
            row[c] = 0;
        before = last;
        last = row;
    }
    return found;
}

void fdiv_bernstein_damping(size_t order, size_t count, float *weights)
{
    double weight = 1;
    for (size_t degree = 1; degree <= count; degree++) {
        weight *= degree > order ? 0 : (double)(order + 1 - degree) / (double)(order + 1 + degree);
        weights[degree - 1] = (float)weight;
    }
}

static const size_t orders[FDIV_ORDERS] = {16, 64, 256, 2048};

static size_t degrees_of_shape(size_t k, size_t degrees, size_t groups)
{
    size_t reach = (size_t)sqrt((double)orders[k]); /* of the degrees that keep much weight */
    if (degrees <= reach / 2 || (k > 0 && orders[k] > 3 * groups))
        return 0; /* few groups bear only low orders */
    return fdiv_min(degrees, 2 * reach);
}

size_t fdiv_shape_weights(size_t k, size_t degrees, size_t groups, float *weights)
{
    size_t used = degrees_of_shape(k, degrees, groups);
    fdiv_bernstein_damping(orders[k], used, weights);
    return used;
}

/* The outermost few rows of one end, and then tails that double. Returns how many there are. */
static size_t add_tails(fdiv_workspace *own, size_t bins, bool upper, size_t first)
{
    double widest = FDIV_TUNED(tail_most_share);
    double next = FDIV_TUNED(tail_fewest_rows) / (double)own->permutations->rows, share = 0;
    size_t found = 0;
    for (size_t taken = 1; taken < bins && found < MOST_TAILS; taken++) {
        share += own->shares[upper ? bins - taken : taken - 1];
        if (share < next || share > widest)
            continue;
        double *row = own->basis + (first + found) * own->bins;
        for (size_t c = 0; c < bins; c++)
            row[c] = upper ? c >= bins - taken : c < taken;
        found += fdiv_components(FDIV_IN_VALUES, own->shares, bins, 1, row, own->bins);
        next = fmax(FDIV_TUNED(tail_growth) * share, widest / (1 << (MOST_TAILS - 1)));
    }
    return found;
}

size_t fdiv_add_smooth_tests(fdiv_workspace *own, size_t bins, const fdiv_smooth_families *families,
                             fdiv_view_name view)
{
    const float one = 1;
    if (bins < 2)
        return 0;
    size_t moments = 0, groups = own->permutations->labels.groups;
    while (moments < FDIV_MOMENTS && families->moments[moments])
        moments++;
    moments =
        fdiv_components(FDIV_IN_NORMAL_SCORE, own->shares, bins, moments, own->basis, own->bins);
    size_t wanted = 0;
    for (size_t k = 0; k < FDIV_ORDERS; k++)
        if (families->shapes[k])
            wanted = fdiv_max(wanted, degrees_of_shape(k, families->most_degree, groups));
    size_t degrees = fdiv_components(FDIV_IN_RANK, own->shares, bins, wanted,
                                     own->basis + moments * own->bins, own->bins);
    size_t count = moments + degrees;
    bool has_tails = families->tail && (double)groups > FDIV_TUNED(few_groups);
    for (int upper = 0; has_tails && upper < 2; upper++)
        count += add_tails(own, bins, upper, count);
    fdiv_workspace_score(own, count);

    for (size_t k = 0; k < moments; k++)
        fdiv_add_scores(own, families->moments[k], view, k, 1, &one);
    for (size_t k = 0; k < FDIV_ORDERS; k++) {
        float weights[FDIV_MOST_SCORES];
        size_t used = families->shapes[k] ? fdiv_shape_weights(k, degrees, groups, weights) : 0;
        if (used)
            fdiv_add_scores(own, families->shapes[k], view, moments, used, weights);
    }
    for (size_t k = moments + degrees; k < count; k++)
        fdiv_add_scores(own, families->tail, view, k, 1, &one);
    return moments;
}
