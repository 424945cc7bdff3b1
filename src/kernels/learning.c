#include "kernels/learning.h"

#include "kernels/functions.h"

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

/* Adds the dot products of `left` with `many` features, which share its loads. */
VECTOR_INLINE void add_dots(const float *left, const float *right, size_t pitch, size_t count,
                            int many, double *sums)
{
    vfloat dots[8] = {0};
    for (size_t i = 0; i < count; i += LANES) {
        FDIV_UNROLL
        for (int j = 0; j < many; j++)
            dots[j] += vload(left + i) * vload(right + (size_t)j * pitch + i);
    }
    FDIV_UNROLL
    for (int j = 0; j < many; j++)
        sums[j] += vsum(dots[j]);
}

static void add_row_of_moments(const float *left, fdiv_tile tile, size_t width, double *sums)
{
    size_t j = 0;
    for (; j + 8 <= width; j += 8)
        add_dots(left, tile.at + j * tile.pitch, tile.pitch, tile.count, 8, sums + j);
    for (; j + 3 <= width; j += 3)
        add_dots(left, tile.at + j * tile.pitch, tile.pitch, tile.count, 3, sums + j);
    for (; j < width; j++)
        sums[j] += dot(left, tile.at + j * tile.pitch, tile.count);
}

static void add_moments(fdiv_tile whole, const float *weight, double *sums)
{
    size_t width = whole.width, size = width + 1;
    for (size_t first = 0; first < whole.count; first += STRETCH) {
        fdiv_tile tile = {whole.at + first, whole.pitch, width,
                          stretch_end(first, whole.count) - first};
        float weighted[STRETCH];
        for (size_t f = 0; f < width; f++) {
            for (size_t i = 0; i < tile.count; i += LANES)
                vstore(weighted + i,
                       vload(weight + first + i) * vload(tile.at + f * tile.pitch + i));
            add_row_of_moments(weighted, tile, f + 1, sums + f * size);
        }
        add_row_of_moments(weight + first, tile, width, sums + width * size);
        vfloat total = {0};
        for (size_t i = 0; i < tile.count; i += LANES)
            total += vload(weight + first + i);
        sums[size * size - 1] += vsum(total);
    }
}

VECTOR_INLINE void some_distances(fdiv_tile tile, const float *mean, const float *lower,
                                  int vectors, float *out)
{
    vfloat squares[4] = {0};
    for (size_t i = 0; i < tile.width; i++) {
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
    for (size_t i = 0; i < layer.rows; i++, layer.outputs += layer.neurons) {
        vfloat sum = {0};
        for (size_t n = 0; n < layer.neurons; n += LANES)
            sum += vload(weights + n) * vload(layer.outputs + n);
        out[i] += vsum(sum);
    }
}

static void backpropagate(fdiv_layer layer, const float *gradient, float *totals)
{
    size_t neurons = layer.neurons;
    for (size_t n = 0; n < neurons; n += LANES) {
        vfloat of_signals = {0}, of_gates = {0};
        for (size_t i = 0; i < layer.rows; i++) {
            float *slopes = layer.sums + 2 * i * neurons + n;
            vfloat of_output = vload(gradient + i * neurons + n);
            vfloat of_signal = of_output * vload(slopes),
                   of_gate = of_output * vload(slopes + neurons);
            vstore(slopes, of_signal);
            vstore(slopes + neurons, of_gate);
            of_signals += of_signal;
            of_gates += of_gate;
        }
        vstore(totals + n, of_signals);
        vstore(totals + neurons + n, of_gates);
    }
}

const fdiv_learning_kernels FDIV_KERNELS(learning) = {
    refresh,   measure_term, step_term, dot,      add_product, add_multiple, add_moments,
    distances, log_student,  softmax,   activate, read_out,    backpropagate};
