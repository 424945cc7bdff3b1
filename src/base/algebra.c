#include "base/algebra.h"

#include "base/numeric.h"

#include <string.h>

static void add_multiple(double *out, double factor, const double *a, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] += factor * a[i];
}

double fdiv_mean_and_covariance(const double *sums, size_t size, double *mean, double *covariance)
{
    const double *totals = sums + size * (size + 1);
    double scale = totals[size] > 0 ? 1 / totals[size] : 0;
    for (size_t i = 0; i < size; i++) {
        mean[i] = totals[i] * scale;
        for (size_t j = 0; j <= i; j++)
            covariance[i * size + j] = covariance[j * size + i] =
                sums[i * (size + 1) + j] * scale - mean[i] * mean[j];
    }
    return totals[size];
}

double fdiv_whiten(double *matrix, size_t size)
{
    double log_determinant = 0;
    for (size_t i = 0; i < size; i++) { /* Cholesky's factor */
        double *row = matrix + i * size;
        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - fdiv_dot(row, matrix + j * size, j)) / matrix[j * size + j];
        double least = 1e-7 * fabs(row[i]) + 1e-12; /* the sums were rounded as floats */
        row[i] = sqrt(fmax(row[i] - fdiv_dot(row, row, i), least));
        memset(row + i + 1, 0, (size - i - 1) * sizeof *row);
        log_determinant -= log(row[i]);
    }
    for (size_t i = 0; i < size; i++) { /* and its inverse */
        double *row = matrix + i * size;
        row[i] = 1 / row[i];
        for (size_t j = 0; j < i; j++) {
            double factor = -row[j] * row[i];
            row[j] = 0;
            add_multiple(row, factor, matrix + j * size, j + 1);
        }
    }
    return log_determinant;
}

/* Reflects rows and columns from k + 1 on, so that row k is 0 from k + 2 on (Householder). */
static void reflect(double *matrix, size_t size, size_t k, double *vectors, double *scratch)
{
    size_t from = k + 1, count = size - from;
    double *row = matrix + k * size + from, *normal = scratch, *image = scratch + size;
    double length = copysign(sqrt(fdiv_dot(row, row, count)), row[0]);
    if (fabs(length) < 1e-100)
        return;
    memcpy(normal, row, count * sizeof *row);
    normal[0] += length;
    row[0] = -length;
    double scale = 1 / (length * normal[0]), *corner = matrix + from * size + from;
    for (size_t i = 0; i < count; i++)
        image[i] = scale * fdiv_dot(corner + i * size, normal, count);
    add_multiple(image, -scale / 2 * fdiv_dot(image, normal, count), normal, count);
    for (size_t i = 0; i < count; i++) {
        add_multiple(corner + i * size, -normal[i], image, count);
        add_multiple(corner + i * size, -image[i], normal, count);
    }
    memset(image, 0, size * sizeof *image);
    for (size_t i = 0; i < count; i++)
        add_multiple(image, normal[i], vectors + (from + i) * size, size);
    for (size_t i = 0; i < count; i++)
        add_multiple(vectors + (from + i) * size, -scale * normal[i], image, size);
}

/* One implicit QR step, with Wilkinson's shift, on rows first to last of a tridiagonal matrix. */
static void chase(double *diagonal, double *beside, size_t first, size_t last, double *vectors,
                  size_t size)
{
    double half = (diagonal[last - 1] - diagonal[last]) / 2, corner = beside[last - 1];
    double shift = diagonal[last] - corner * corner / (half + copysign(hypot(half, corner), half));
    double x = diagonal[first] - shift, bulge = beside[first];
    for (size_t k = first; k < last; k++) {
        double length = sqrt(x * x + bulge * bulge);
        double c = length > 0 ? x / length : 1, s = length > 0 ? bulge / length : 0;
        double a = diagonal[k], b = beside[k], d = diagonal[k + 1];
        if (k > first)
            beside[k - 1] = length;
        diagonal[k] = c * c * a + 2 * c * s * b + s * s * d;
        diagonal[k + 1] = a + d - diagonal[k];
        x = beside[k] = c * s * (d - a) + (c * c - s * s) * b;
        if (k + 1 < last) {
            bulge = s * beside[k + 1];
            beside[k + 1] *= c;
        }
        for (double *u = vectors + k * size, *end = u + size; u < end; u++) {
            double upper = u[0], lower = u[size];
            u[0] = c * upper + s * lower;
            u[size] = c * lower - s * upper;
        }
    }
}

void fdiv_diagonalise(double *matrix, size_t size, double *vectors, double *scratch)
{
    double negligible = 1e-13 * sqrt(fdiv_dot(matrix, matrix, size * size));
    for (size_t i = 0; i < size * size; i++)
        vectors[i] = i % (size + 1) == 0;
    for (size_t k = 0; k + 2 < size; k++)
        reflect(matrix, size, k, vectors, scratch);
    double *diagonal = scratch, *beside = scratch + size;
    for (size_t i = 0; i < size; i++) {
        diagonal[i] = matrix[i * size + i];
        beside[i] = i + 1 < size ? matrix[i * size + i + 1] : 0;
    }
    for (size_t last = size - 1, steps = 0; last > 0 && steps < 30 * size; steps++) {
        size_t first = last;
        while (first > 0 && fabs(beside[first - 1]) > negligible)
            first--;
        if (first == last)
            last--;
        else
            chase(diagonal, beside, first, last, vectors, size);
    }
    for (size_t i = 0; i < size; i++)
        matrix[i * size + i] = diagonal[i];
}

void fdiv_times_transpose(const double *a, const double *b, size_t size, double *out)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            out[i * size + j] = fdiv_dot(a + i * size, b + j * size, size);
}
