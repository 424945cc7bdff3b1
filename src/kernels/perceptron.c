#include "kernels/perceptron.h"

#include "kernels/functions.h"

static void activate(fdiv_layer layer, const float *bias)
{
    for (size_t i = 0; i < layer.rows * layer.width; i += layer.width)
        for (size_t u = 0; u < layer.width; u += LANES) {
            vfloat y = vload(layer.at + i + u) + vload(bias + u);
            vfloat gate = 0.5F + 0.5F * y / vsqrt(y * y + 4);
            vfloat value = y * gate;
            vfloat spread = gate * (1 - gate);
            vstore(layer.at + i + u, value);
            vstore(layer.slopes + i + u, gate + 2 * spread * (2 * gate - 1));
        }
}

static void read_out(fdiv_layer layer, const float *weights, float *out)
{
    for (size_t i = 0; i < layer.rows; i++) {
        vfloat sum = {0};
        for (size_t u = 0; u < layer.width; u += LANES)
            sum += vload(weights + u) * vload(layer.at + i * layer.width + u);
        out[i] = vsum(sum);
    }
}

static void pull_back(fdiv_layer layer, const float *gradients, float *bias_gradient)
{
    for (size_t u = 0; u < layer.width; u += LANES) {
        vfloat sum = {0};
        for (size_t i = u; i < layer.rows * layer.width; i += layer.width) {
            vfloat gradient = vload(layer.slopes + i) * vload(gradients + i);
            vstore(layer.slopes + i, gradient);
            sum += gradient;
        }
        vstore(bias_gradient + u, sum);
    }
}

const fdiv_perceptron_kernels FDIV_KERNELS(perceptron) = {activate, read_out, pull_back};
