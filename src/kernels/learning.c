#include "kernels/learning.h"

#include "kernels/functions.h"

#include <math.h>

/* Rows that are summed as floats before the sum goes into a double. */
enum { STRETCH = 256 };

static size_t stretch_end(size_t first, size_t count)
{
    return count - first < STRETCH ? count : first + STRETCH;
}

static double refresh(const fdiv_logistic *fit)
{
    const fdiv_logistic f = *fit;
    double total = 0;
    for (size_t first = 0; first < f.count; first += STRETCH) {
        vfloat loss = {0};
        for (size_t i = first; i < stretch_end(first, f.count); i += LANES) {
            vfloat side = vload(f.side + i), logit = vload(f.logits + i);
            vfloat margin = vselect(side < 0, -logit, logit);
            vfloat tail = vexp(-vmin(vabs(margin), vsplat(25))), likelier = 1 / (1 + tail);
            vfloat wrong = vselect(margin > 0, tail * likelier, likelier);
            vstore(f.residual + i, side * wrong);
            vstore(f.weight + i, vabs(side) * tail * likelier * likelier);
            loss += vabs(side) * (vmax(-margin, vsplat(0)) + vlog(1 + tail));
        }
        total += vsum(loss);
    }
    return total;
}

static fdiv_term_sums measure_term(const fdiv_logistic *fit, const float *a, const float *b)
{
    vfloat slope[2] = {0}, first[2] = {0}, second[2] = {0};
    for (size_t start = 0; start < fit->count; start += FDIV_MAX_LANES) {
        FDIV_UNROLL
        for (int v = 0; v < FDIV_MAX_LANES / LANES; v++) {
            size_t i = start + (size_t)v * LANES;
            vfloat term = vload(a + i) * vload(b + i), weight = vload(fit->weight + i);
            slope[v % 2] += vload(fit->residual + i) * term;
            first[v % 2] += weight * term;
            second[v % 2] += weight * term * term;
        }
    }
    return (fdiv_term_sums){vsum(slope[0] + slope[1]), vsum(first[0] + first[1]),
                            vsum(second[0] + second[1])};
}

static void step_term(const fdiv_logistic *fit, const float *a, const float *b, float mean,
                      float step)
{
    const fdiv_logistic f = *fit;
    for (size_t i = 0; i < f.count; i += LANES) {
        vfloat change = step * (vload(a + i) * vload(b + i) - mean);
        vstore(f.logits + i, vload(f.logits + i) + change);
        vstore(f.residual + i, vload(f.residual + i) - vload(f.weight + i) * change);
    }
}

static void sum_above(const fdiv_logistic *fit, const float *x, const float *edges, size_t count,
                      float *residuals, float *weights)
{
    for (size_t first = 0; first < count; first += 4) {
        vfloat of_residuals[4] = {0}, of_weights[4] = {0};
        for (size_t i = 0; i < fit->count; i += LANES) {
            FDIV_UNROLL
            for (int k = 0; k < 4; k++) {
                vint above = ~(vload(x + i) <= edges[first + k]);
                of_residuals[k] += vkeep(above, vload(fit->residual + i));
                of_weights[k] += vkeep(above, vload(fit->weight + i));
            }
        }
        vstore_quad(residuals + first, vsum_four(of_residuals));
        vstore_quad(weights + first, vsum_four(of_weights));
    }
}

static float dot(const float *a, const float *b, size_t count)
{
    vfloat sums[2] = {0};
    for (size_t start = 0; start < count; start += FDIV_MAX_LANES) {
        FDIV_UNROLL
        for (int v = 0; v < FDIV_MAX_LANES / LANES; v++)
            sums[v % 2] += vload(a + start + v * LANES) * vload(b + start + v * LANES);
    }
    return vsum(sums[0] + sums[1]);
}

static void add_product(float *out, float factor, const float *a, const float *b, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(out + i, vload(out + i) + factor * vload(a + i) * vload(b + i));
}

static void add_multiple(float *out, float factor, const float *a, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(out + i, vload(out + i) + factor * vload(a + i));
}

static void expand(const fdiv_polynomials *polynomials, size_t degrees, const float *x,
                   size_t count, float *out, size_t pitch)
{
    const fdiv_polynomials own = *polynomials; /* a copy, which no store can alias */
    for (size_t i = 0; i < count; i += LANES) {
        vfloat t = vload(x + i), last = vsplat(1), before = {0};
        t /= vsqrt(1 + t * t / 2);
        for (size_t k = 0; k < degrees; k++) {
            fdiv_recurrence step = own.steps[k];
            vfloat next = (step.slope * t + step.shift) * last - step.back * before;
            before = last;
            last = vclamp(next, -FDIV_POLYNOMIAL_LIMIT, FDIV_POLYNOMIAL_LIMIT);
            vstore(out + k * pitch + i, last);
        }
    }
}

/* The dot products of `height` weighted features with four others, which share their loads. */
VECTOR_INLINE void add_dots(const float (*left)[STRETCH], int height, const float *const right[4],
                            size_t count, vquad *sums)
{
    vfloat dots[4][4] = {0};
    for (size_t i = 0; i < count; i += LANES) {
        FDIV_UNROLL
        for (int a = 0; a < height; a++) {
            FDIV_UNROLL
            for (int b = 0; b < 4; b++)
                dots[a][b] += vload(left[a] + i) * vload(right[b] + i);
        }
    }
    FDIV_UNROLL
    for (int a = 0; a < height; a++)
        sums[a] = vsum_four(dots[a]);
}

static void add_moments(fdiv_tile tile, const float *weight, double *sums)
{
    enum { HEIGHT = VECTOR_REGISTERS > 16 ? 4 : 2 };
    size_t size = tile.width + 1;
    float ones[STRETCH], weighted[HEIGHT][STRETCH];
    for (size_t i = 0; i < STRETCH; i += LANES)
        vstore(ones + i, vsplat(1));
    for (size_t first = 0; first < tile.count; first += STRETCH) {
        size_t count = stretch_end(first, tile.count) - first;
        for (size_t f = 0; f < size; f += HEIGHT) {
            for (size_t a = 0; a < HEIGHT; a++) {
                const float *x = f + a < tile.width ? fdiv_feature(tile, f + a) + first : ones;
                for (size_t i = 0; i < count; i += LANES)
                    vstore(weighted[a] + i, vload(weight + first + i) * vload(x + i));
            }
            for (size_t j = 0; j < f + HEIGHT && j < size; j += 4) {
                const float *right[4];
                vquad found[HEIGHT];
                for (size_t b = 0; b < 4; b++)
                    right[b] = j + b < tile.width ? fdiv_feature(tile, j + b) + first : ones;
                add_dots((const float(*)[STRETCH])weighted, HEIGHT, right, count, found);
                for (size_t a = 0; a < HEIGHT && f + a < size; a++)
                    for (size_t b = 0; b < 4 && j + b <= f + a; b++)
                        sums[(f + a) * size + j + b] += found[a][b];
            }
        }
    }
}

VECTOR_INLINE void some_distances(fdiv_tile tile, const float *mean, const float *lower,
                                  int vectors, float *out)
{
    vfloat squares[4] = {0};
    size_t i = 0;
    for (; i + 2 <= tile.width; i += 2, lower += i) { /* two rows of A share the centring */
        vfloat sums[4] = {0}, next[4] = {0};
        for (size_t j = 0; j <= i; j++, lower++) {
            FDIV_UNROLL
            for (int v = 0; v < vectors; v++) {
                vfloat centred = vload(tile.at + j * tile.pitch + v * LANES) - mean[j];
                sums[v] += lower[0] * centred;
                next[v] += lower[i + 1] * centred;
            }
        }
        FDIV_UNROLL
        for (int v = 0; v < vectors; v++) {
            next[v] +=
                lower[i + 1] * (vload(tile.at + (i + 1) * tile.pitch + v * LANES) - mean[i + 1]);
            squares[v] += sums[v] * sums[v];
            squares[v] += next[v] * next[v];
        }
    }
    if (i < tile.width) {
        vfloat sums[4] = {0};
        for (size_t j = 0; j <= i; j++, lower++) {
            FDIV_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] += *lower * (vload(tile.at + j * tile.pitch + v * LANES) - mean[j]);
        }
        FDIV_UNROLL
        for (int v = 0; v < vectors; v++)
            squares[v] += sums[v] * sums[v];
    }
    FDIV_UNROLL
    for (int v = 0; v < vectors; v++)
        vstore(out + v * LANES, squares[v]);
}

static void distances(fdiv_tile tile, const float *mean, const float *lower, float *out)
{
    const float *end = out + tile.count;
    for (; end - out >= 4 * LANES; out += 4 * LANES, tile.at += 4 * LANES)
        some_distances(tile, mean, lower, 4, out);
    for (; out < end; out += LANES, tile.at += LANES)
        some_distances(tile, mean, lower, 1, out);
}

static void log_student(fdiv_student law, const float *squares, size_t count, float *out)
{
    float scale = 1 / law.freedom;
    for (size_t i = 0; i < count; i += LANES)
        vstore(out + i, law.constant - law.power * vlog(1 + scale * vload(squares + i)));
}

static void softmax(float *logs, size_t components, size_t count, float *log_total)
{
    const float negligible = -30; /* keeps sums of shares clear of subnormal numbers */
    for (size_t i = 0; i < count; i += LANES) {
        vfloat largest = vload(logs + i), total = {0};
        for (size_t k = 1; k < components; k++)
            largest = vmax(vload(logs + k * count + i), largest);
        for (float *at = logs + i; at < logs + components * count; at += count) {
            vfloat share = vexp(vmax(vload(at) - largest, vsplat(negligible)));
            vstore(at, share);
            total += share;
        }
        vfloat scale = 1 / total;
        for (float *at = logs + i; at < logs + components * count; at += count)
            vstore(at, vload(at) * scale);
        vstore(log_total + i, largest + vlog(total));
    }
}

static void add_sparse(fdiv_layer layer, fdiv_sparse_indicators indicators, float *weights,
                       bool is_transposed)
{
    const uint32_t *features = indicators.features;
    size_t length = 2 * layer.neurons;
    for (size_t i = 0; i < layer.rows; i++, features += indicators.slots, layer.sums += length)
        for (size_t k = 0; k < indicators.slots && features[k]; k++) {
            float *own = weights + (features[k] - 1) * length;
            add_multiple(is_transposed ? own : layer.sums, indicators.value,
                         is_transposed ? layer.sums : own, length);
        }
}

static void activate(fdiv_layer layer, const float *biases)
{
    size_t neurons = layer.neurons;
    for (size_t i = 0; i < layer.rows; i++, layer.sums += 2 * neurons, layer.outputs += neurons)
        for (size_t n = 0; n < neurons; n += LANES) {
            vfloat signal = vload(layer.sums + n) + vload(biases + n);
            vfloat gate = vload(layer.sums + neurons + n) + vload(biases + neurons + n);
            vfloat scale = 1 / vsqrt(1 + gate * gate);
            vstore(layer.outputs + n, signal * gate * scale);
            vstore(layer.sums + n, gate * scale);
            vstore(layer.sums + neurons + n, signal * scale * scale * scale);
        }
}

static void read_out(fdiv_layer layer, const float *weights, float *out)
{
    for (size_t i = 0; i < layer.rows; i += 4, layer.outputs += 4 * layer.neurons) {
        vfloat sums[4] = {0};
        for (size_t n = 0; n < layer.neurons; n += LANES) {
            FDIV_UNROLL
            for (size_t k = 0; k < 4; k++)
                sums[k] += vload(weights + n) * vload(layer.outputs + k * layer.neurons + n);
        }
        vstore_quad(out + i, vload_quad(out + i) + vsum_four(sums));
    }
}

static void backpropagate(fdiv_layer layer, const float *from_next, const float *residuals,
                          const float *to_score, float *of_biases, float *of_to_score)
{
    size_t neurons = layer.neurons;
    for (size_t n = 0; n < neurons; n += LANES) {
        vfloat of_signals = {0}, of_gates = {0}, of_weights = {0}, weights = vload(to_score + n);
        for (size_t i = 0; i < layer.rows; i++) {
            float *slopes = layer.sums + 2 * i * neurons + n;
            vfloat of_output = vload(from_next + i * neurons + n) - residuals[i] * weights;
            vfloat of_signal = of_output * vload(slopes),
                   of_gate = of_output * vload(slopes + neurons);
            vstore(slopes, of_signal);
            vstore(slopes + neurons, of_gate);
            of_signals += of_signal;
            of_gates += of_gate;
            of_weights -= residuals[i] * vload(layer.outputs + i * neurons + n);
        }
        vstore(of_biases + n, of_signals);
        vstore(of_biases + neurons + n, of_gates);
        vstore(of_to_score + n, of_weights);
    }
}

static void soft_threshold(float *weights, size_t count, float amount)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(weights + i, vload(weights + i) - vclamp(vload(weights + i), -amount, amount));
}

/* The fast Fourier transform, by decimation in frequency, which leaves bit-reversed places. */
static void power_spectra(float *series, size_t points)
{
    enum { WIDTH = FDIV_MAX_LANES };
    float *real = series, *imaginary = series + points * WIDTH;
    for (size_t half = points / 2; half > 0; half /= 2) {
        double turn[] = {cos(M_PI / (double)half), sin(M_PI / (double)half)}, c = 1, s = 0;
        for (size_t k = 0; k < half; k++) {
            for (size_t point = k; point < points; point += 2 * half)
                for (size_t a = point * WIDTH; a < (point + 1) * WIDTH; a += LANES) {
                    size_t b = a + half * WIDTH;
                    vfloat x = vload(real + a) - vload(real + b);
                    vfloat y = vload(imaginary + a) - vload(imaginary + b);
                    vstore(real + a, vload(real + a) + vload(real + b));
                    vstore(imaginary + a, vload(imaginary + a) + vload(imaginary + b));
                    vstore(real + b, (float)c * x - (float)s * y);
                    vstore(imaginary + b, (float)s * x + (float)c * y);
                }
            double next = c * turn[0] - s * turn[1];
            s = s * turn[0] + c * turn[1];
            c = next;
        }
    }
    for (size_t i = 0; i < points * WIDTH; i += LANES)
        vstore(imaginary + i,
               vload(real + i) * vload(real + i) + vload(imaginary + i) * vload(imaginary + i));
    for (size_t point = 0, reversed = 0; point < points; point++) {
        memcpy(series + point * WIDTH, imaginary + reversed * WIDTH, sizeof(float[WIDTH]));
        for (size_t bit = points / 2; bit > 0 && !((reversed ^= bit) & bit);)
            bit /= 2;
    }
}

const fdiv_learning_kernels FDIV_KERNELS(learning) = {
    refresh,  measure_term,  step_term,      sum_above,    dot,     add_product, add_multiple,
    expand,   add_moments,   distances,      log_student,  softmax, add_sparse,  activate,
    read_out, backpropagate, soft_threshold, power_spectra};
