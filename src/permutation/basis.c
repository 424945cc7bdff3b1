#include "permutation/basis.h"

#include "base/numeric.h"

static double place_cells(const double *shares, size_t cells, double *middles)
{
    double total = 0, before = 0;
    for (size_t c = 0; c < cells; c++)
        total += shares[c];
    for (size_t c = 0; c < cells; c++) {
        middles[c] = (before + shares[c] / 2) / total;
        before += shares[c];
    }
    return total;
}

static double inner(const double *shares, const double *a, const double *b, size_t cells)
{
    double sum = 0;
    for (size_t c = 0; c < cells; c++)
        sum += shares[c] * a[c] * b[c];
    return sum;
}

/* By Stieltjes' recurrence. */
static size_t orthonormal(const double *shares, const double *x, double total, size_t cells,
                          size_t most, double *rows, size_t pitch)
{
    double constant[FDIV_MOST_CELLS], norm = 0;
    for (size_t c = 0; c < cells; c++)
        constant[c] = 1 / sqrt(total);
    const double *last = constant, *before = constant;
    size_t found = 0;
    for (double *row = rows; found < most && found + 1 < cells; found++, row += pitch) {
        for (size_t c = 0; c < cells; c++)
            row[c] = x[c] * last[c] - norm * before[c];
        double overlap = inner(shares, row, last, cells);
        for (size_t c = 0; c < cells; c++)
            row[c] -= overlap * last[c];
        if (!((norm = sqrt(inner(shares, row, row, cells))) > 1e-9))
            break;
        double scale = 1 / norm;
        for (size_t c = 0; c < pitch; c++)
            row[c] = c < cells ? row[c] * scale : 0;
        before = last;
        last = row;
    }
    return found;
}

size_t fdiv_cell_polynomials(const double *shares, size_t cells, size_t most, double *rows,
                             size_t pitch)
{
    double x[FDIV_MOST_CELLS], total = place_cells(shares, cells, x);
    return orthonormal(shares, x, total, cells, most, rows, pitch);
}

size_t fdiv_cell_waves(const double *shares, size_t cells, size_t most, double *rows, size_t pitch)
{
    double x[FDIV_MOST_CELLS], total = place_cells(shares, cells, x);
    for (size_t c = 0; c < cells; c++)
        x[c] = -cos(M_PI * x[c]);
    return orthonormal(shares, x, total, cells, most, rows, pitch);
}

void fdiv_cell_damping(size_t order, size_t count, float *weights)
{
    double weight = 1;
    for (size_t degree = 1; degree <= count; degree++) {
        weight *= degree > order ? 0 : (double)(order + 1 - degree) / (double)(order + 1 + degree);
        weights[degree - 1] = (float)weight;
    }
}

void fdiv_cell_standardise(const double *shares, size_t cells, double *row, size_t pitch)
{
    double total = 0, mean = 0;
    for (size_t c = 0; c < cells; c++) {
        total += shares[c];
        mean += shares[c] * row[c];
    }
    for (size_t c = 0; c < pitch; c++)
        row[c] = c < cells ? row[c] - mean / total : 0;
    double variance = inner(shares, row, row, cells);
    double scale = variance > 1e-20 ? 1 / sqrt(variance) : 0;
    for (size_t c = 0; c < cells; c++)
        row[c] *= scale;
}

size_t fdiv_cell_moments(const double *shares, size_t cells, size_t most, double *rows,
                         size_t pitch)
{
    double x[FDIV_MOST_CELLS], total = place_cells(shares, cells, x);
    for (size_t c = 0; c < cells; c++)
        x[c] = fdiv_rough_normal_score(x[c]);
    return orthonormal(shares, x, total, cells, most, rows, pitch);
}

/* The outermost rows of one end, in stretches that double. Returns how many there are. */
static size_t add_tails(fdiv_tray *tray, size_t cells, bool upper, size_t first)
{
    const size_t most = 6;
    double widest = 0.1, next = fmax(6 / (double)tray->splits->rows, widest / (1 << most));
    double share = 0;
    size_t found = 0;
    for (size_t taken = 1; taken < cells && found < most; taken++) {
        share += tray->shares[upper ? cells - taken : taken - 1];
        if (share < next || share > widest)
            continue;
        double *row = fdiv_tray_basis(tray, first + found++);
        for (size_t c = 0; c < cells; c++)
            row[c] = upper ? c >= cells - taken : c < taken;
        fdiv_cell_standardise(tray->shares, cells, row, tray->cells);
        next = 1.7 * share;
    }
    return found;
}

size_t fdiv_enter_ordered(fdiv_tray *tray, size_t cells, const fdiv_aspects *aspects,
                          fdiv_view_name view)
{
    static const size_t orders[FDIV_ORDERS] = {16, 64, 256, 2048};
    const float one = 1;
    if (cells < 2)
        return 0;
    size_t moments = 0, units = tray->splits->labels.units; /* few units bear only low orders */
    while (moments < FDIV_MOMENTS && aspects->moments[moments])
        moments++;
    moments = fdiv_cell_moments(tray->shares, cells, moments, tray->basis, tray->cells);
    size_t degrees = fdiv_cell_polynomials(tray->shares, cells, aspects->most_degree,
                                           fdiv_tray_basis(tray, moments), tray->cells);
    size_t count = moments + degrees;
    for (int upper = 0; aspects->tail && units > FDIV_FEW_UNITS && upper < 2; upper++)
        count += add_tails(tray, cells, upper, count);
    fdiv_tray_score(tray, count);

    for (size_t k = 0; k < moments; k++)
        fdiv_tray_enter(tray, aspects->moments[k], view, k, 1, &one);
    for (size_t k = 0; k < FDIV_ORDERS; k++) {
        float weights[FDIV_MOST_SCORES];
        size_t reach = (size_t)sqrt((double)orders[k]); /* of the degrees that keep much weight */
        size_t used = fdiv_min(degrees, 2 * reach);
        if (!aspects->shapes[k] || degrees <= reach / 2 || (k > 0 && orders[k] > 3 * units))
            continue;
        fdiv_cell_damping(orders[k], used, weights);
        fdiv_tray_enter(tray, aspects->shapes[k], view, moments, used, weights);
    }
    for (size_t k = moments + degrees; k < count; k++)
        fdiv_tray_enter(tray, aspects->tail, view, k, 1, &one);
    return moments;
}
