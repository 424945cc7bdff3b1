#include "kernels/shallow.h"

#include "kernels/functions.h"
#include "kernels/vector.h"

enum { GROUP = FDIV_NEURON_GROUP, PITCH = FDIV_TILE_PITCH, MOST_VECTORS = 3 };

/* Training works with tanh(z / 2) = 2 sigmoid(z) - 1, which is odd and so cheaper. */
typedef enum { SIGMOID, HALF_TANH, RELU } activation;

/* One tile's work, widened to whole vectors. */
typedef struct {
    fdiv_shallow shape;
    const float *weights, *x;
    size_t pitch, length;
    size_t ahead;  /* from a feature's row, what will be wanted next */
    float *output; /* g, and then the loss's slope in g */
    float *hidden; /* each neuron's value, and then the slope in its input over its outer weight */
} pass;

VECTOR_INLINE pass begin(const fdiv_shallow *shape, const float *weights, fdiv_shallow_tile tile,
                         float *scratch)
{
    size_t start = tile.first / LANES * LANES, length = fdiv_round_up(tile.end - start, LANES);
    /* A narrow tile stays in the cache beside the next. */
    size_t ahead = shape->features <= 32 ? length : 3 * tile.pitch;
    return (pass){*shape, weights, tile.x + start, tile.pitch,
                  length, ahead,   scratch,        scratch + PITCH};
}

/* sinh over the root of 1 + sinh^2, with a minimax quintic for sinh: six instructions, and no
 * clamp. It holds until the square overflows, at a z of 7000. */
VECTOR_INLINE vfloat half_tanh(vfloat z)
{
    vfloat s = z * z + 32.2827043F, sinh = z * (s * s + 538.005839F);
    return sinh * vrough_reciprocal_root(sinh * sinh + 9970066.79F);
}

VECTOR_INLINE vfloat activate(vfloat z, activation kind)
{
    return kind == SIGMOID ? vsigmoid(z) : kind == RELU ? vmax(z, vsplat(0)) : half_tanh(z);
}

/* ---- Forward ------------------------------------------------------------------------------- */

VECTOR_INLINE void forward_tile(const pass *p, activation kind, size_t i, int neurons, size_t n,
                                int vectors)
{
    vfloat z[GROUP][MOST_VECTORS];
    FDIV_UNROLL
    for (int u = 0; u < neurons; u++) {
        FDIV_UNROLL
        for (int v = 0; v < vectors; v++)
            z[u][v] = vsplat(p->weights[p->shape.bias + i + u]);
    }
    const float *inner = p->weights + i, *x = p->x + n;
    for (size_t j = 0; j < p->shape.features; j++, inner += p->shape.pitch, x += p->pitch) {
        FDIV_UNROLL
        for (int u = 0; u < neurons; u++) {
            FDIV_UNROLL
            for (int v = 0; v < vectors; v++)
                z[u][v] += inner[u] * vload(x + v * LANES);
        }
    }
    FDIV_UNROLL
    for (int v = 0; v < vectors; v++) {
        vfloat sum = vload(p->output + n + v * LANES);
        FDIV_UNROLL
        for (int u = 0; u < neurons; u++) {
            vfloat value = activate(z[u][v], kind);
            vstore(p->hidden + (i + u) * PITCH + n + v * LANES, value);
            sum += p->weights[p->shape.outer + i + u] * value;
        }
        vstore(p->output + n + v * LANES, sum);
    }
}

VECTOR_INLINE void forward_group(const pass *p, activation kind, size_t i, int neurons)
{
    size_t n = 0;
    for (; takes_full_tile(n, p->length, MOST_VECTORS); n += MOST_VECTORS * LANES)
        forward_tile(p, kind, i, neurons, n, MOST_VECTORS);
    for (; n + 2 * LANES <= p->length; n += 2 * LANES)
        forward_tile(p, kind, i, neurons, n, 2);
    if (n < p->length)
        forward_tile(p, kind, i, neurons, n, 1);
}

/* Turns the neurons' weighted sum into g. */
VECTOR_INLINE void finish_output(const pass *p, activation kind)
{
    float offset = p->weights[p->shape.offset], scale = kind == HALF_TANH ? 0.5F : 1;
    vquad outer = {0};
    for (size_t i = 0; kind == HALF_TANH && i < p->shape.width; i += GROUP)
        outer += vload_quad(p->weights + p->shape.outer + i);
    offset += (outer[0] + outer[1] + outer[2] + outer[3]) / 2;
    for (size_t n = 0; n < p->length; n += LANES) {
        vfloat g = offset + scale * vload(p->output + n);
        for (size_t j = 0; kind == RELU && j < p->shape.features; j++)
            g += p->weights[p->shape.affine + j] * vload(p->x + j * p->pitch + n);
        vstore(p->output + n, g);
    }
}

VECTOR_INLINE void forward(const pass *p, activation kind)
{
    memset(p->output, 0, p->length * sizeof(float));
    size_t i = 0;
    for (; i + GROUP <= p->shape.width; i += GROUP)
        forward_group(p, kind, i, GROUP);
    if (p->shape.width & 2)
        forward_group(p, kind, i, 2);
    if (p->shape.width & 1)
        forward_group(p, kind, p->shape.width - 1, 1);
    finish_output(p, kind);
}

static const float *score(const fdiv_shallow *shape, const float *weights, fdiv_shallow_tile tile,
                          float *scratch)
{
    const pass p = begin(shape, weights, tile, scratch);
    if (shape->relu)
        forward(&p, RELU);
    else
        forward(&p, SIGMOID);
    return p.output + tile.first % LANES;
}

/* ---- The loss ------------------------------------------------------------------------------ */

VECTOR_INLINE vfloat loss_slope(vfloat g, fdiv_shallow_loss loss, bool on_q)
{
    const float largest = 60; /* keeps sums of e^g finite */
    vfloat sign = vsplat(on_q ? 1 : -1);
    switch (loss.kind) {
    case FDIV_LOSS_KL:
        return on_q ? vexp(vclamp(g, -largest, largest)) : sign;
    case FDIV_LOSS_CHI2:
        return on_q ? 1 + g / 2 : sign;
    case FDIV_LOSS_HELLINGER:
        return vkeep(g < loss.cut, on_q ? 1 / ((1 - g) * (1 - g)) : sign);
    case FDIV_LOSS_TV:
        return vkeep(vabs(g) < loss.cut, sign);
    default:
        return sign * vsigmoid(vmax(sign * g, vsplat(-largest)));
    }
}

/* Gives the rows outside the tile a slope of 0, and returns the sum of the slopes. */
VECTOR_INLINE float take_slopes(const pass *p, fdiv_shallow_tile tile, fdiv_shallow_loss loss,
                                bool on_q)
{
    vuint row = (vuint)vlane_numbers() - (uint32_t)(tile.first % LANES);
    vfloat sum = {0};
    for (size_t n = 0; n < p->length; n += LANES, row += LANES) {
        vfloat slope = vkeep(row < (uint32_t)(tile.end - tile.first),
                             loss_slope(vload(p->output + n), loss, on_q));
        vstore(p->output + n, slope);
        sum += slope;
    }
    return vsum(sum);
}

/* ---- Backward ------------------------------------------------------------------------------ */

VECTOR_INLINE void add_quad(float *to, vquad addend)
{
    vstore_quad(to, vload_quad(to) + addend);
}

/* Adds to the inner weights of `features` features from j on. In these functions `gradient` is
 * advanced to the group's first neuron. */
VECTOR_INLINE void backward_inner(const pass *p, const float *slopes, int neurons, size_t j,
                                  int features, vquad scale, float *gradient)
{
    vfloat sums[3][GROUP] = {0};
    const float *x = p->x + j * p->pitch;
    for (size_t n = 0; n < p->length; n += LANES) {
        FDIV_UNROLL
        for (int f = 0; f < features; f++) /* while the load ports are idle */
            __builtin_prefetch(x + f * p->pitch + p->ahead + n);
        FDIV_UNROLL
        for (int u = 0; u < neurons; u++) {
            FDIV_UNROLL
            for (int f = 0; f < features; f++)
                sums[f][u] += vload(slopes + u * PITCH + n) * vload(x + f * p->pitch + n);
        }
    }
    FDIV_UNROLL
    for (int f = 0; f < features; f++)
        add_quad(gradient + (j + f) * p->shape.pitch, scale * vsum_four(sums[f]));
}

/* Turns the neurons' values into slopes, and adds to the outer weights, the biases and, if `first`
 * is set, the inner weights of the first feature. */
VECTOR_INLINE void backward_neurons(const pass *p, activation kind, size_t i, int neurons,
                                    bool first, vquad scale, float *gradient)
{
    float *hidden = p->hidden + i * PITCH;
    vfloat outer[GROUP] = {0}, bias[GROUP] = {0}, inner[GROUP] = {0};
    for (size_t n = 0; n < p->length; n += LANES) {
        vfloat slope = vload(p->output + n);
        FDIV_UNROLL
        for (int u = 0; u < neurons; u++) {
            vfloat value = vload(hidden + u * PITCH + n), product = slope * value;
            outer[u] += product;
            value = kind == RELU ? vkeep(value > 0, slope) : slope - product * value;
            vstore(hidden + u * PITCH + n, value);
            bias[u] += value;
            if (first)
                inner[u] += value * vload(p->x + n);
        }
    }
    add_quad(gradient + p->shape.outer, vsum_four(outer) * (kind == RELU ? 1 : 0.5F));
    add_quad(gradient + p->shape.bias, scale * vsum_four(bias));
    if (first)
        add_quad(gradient, scale * vsum_four(inner));
}

/* Takes the features by threes and twos: one alone has too few sums to hide their latency. */
VECTOR_INLINE void backward_group(const pass *p, activation kind, size_t i, int neurons,
                                  float total, float *gradient)
{
    gradient += i;
    vquad scale = vload_quad(p->weights + p->shape.outer + i);
    if (kind == HALF_TANH) {
        scale /= 4;
        add_quad(gradient + p->shape.outer,
                 total / 2 * (vquad){1, neurons > 1, neurons > 2, neurons > 3});
    }
    size_t features = p->shape.features, j = features % 3 == 1;
    if (j == 1)
        backward_neurons(p, kind, i, neurons, true, scale, gradient);
    else
        backward_neurons(p, kind, i, neurons, false, scale, gradient);
    for (; j + 3 <= features; j += 3)
        backward_inner(p, p->hidden + i * PITCH, neurons, j, 3, scale, gradient);
    if (j < features)
        backward_inner(p, p->hidden + i * PITCH, neurons, j, 2, scale, gradient);
}

VECTOR_INLINE void backward(const pass *p, activation kind, float total, float *gradient)
{
    size_t i = 0, width = p->shape.width;
    for (; i + GROUP <= width; i += GROUP)
        backward_group(p, kind, i, GROUP, total, gradient);
    if (width - i == 3)
        backward_group(p, kind, i, 3, total, gradient);
    else if (width - i == 2)
        backward_group(p, kind, i, 2, total, gradient);
    else if (width - i == 1)
        backward_group(p, kind, i, 1, total, gradient);
    for (size_t j = 0; kind == RELU && j < p->shape.features; j++) {
        vfloat sum = {0};
        for (size_t n = 0; n < p->length; n += LANES)
            sum += vload(p->output + n) * vload(p->x + j * p->pitch + n);
        gradient[p->shape.affine + j] += vsum(sum);
    }
    gradient[p->shape.offset] += total;
}

static void learn(const fdiv_shallow *shape, const float *weights, fdiv_shallow_tile tile,
                  fdiv_shallow_loss loss, bool on_q, float *scratch, float *gradient)
{
    const pass p = begin(shape, weights, tile, scratch);
    if (shape->relu) {
        forward(&p, RELU);
        backward(&p, RELU, take_slopes(&p, tile, loss, on_q), gradient);
    } else {
        forward(&p, HALF_TANH);
        backward(&p, HALF_TANH, take_slopes(&p, tile, loss, on_q), gradient);
    }
}

static void add_gradients(const fdiv_shallow *shape, const float *gradients, size_t count,
                          float share, float *total)
{
    size_t length = shape->count;
    for (size_t i = 0; i < length; i += LANES) {
        vfloat sum = {0};
        for (size_t k = 0; k < count; k++)
            sum += vload(gradients + k * length + i);
        vstore(total + i, vload(total + i) + share * sum);
    }
}

const fdiv_shallow_kernels FDIV_KERNELS(shallow) = {score, learn, add_gradients};
