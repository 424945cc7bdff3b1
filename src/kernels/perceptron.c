#include "kernels/perceptron.h"

#include "kernels/vector.h"

static void activate(fdiv_layer layer, const float *biases)
{
    size_t units = layer.units;
    for (size_t i = 0; i < layer.rows; i++, layer.sums += 2 * units, layer.outputs += units)
        for (size_t u = 0; u < units; u += LANES) {
            vfloat signal = vload(layer.sums + u) + vload(biases + u);
            vfloat gate = vload(layer.sums + units + u) + vload(biases + units + u);
            vfloat scale = 1 / vsqrt(1 + gate * gate);
            vstore(layer.outputs + u, signal * gate * scale);
            vstore(layer.sums + u, gate * scale);
            vstore(layer.sums + units + u, signal * scale * scale * scale);
        }
}

static void read_out(fdiv_layer layer, const float *weights, float *out)
{
    for (size_t i = 0; i < layer.rows; i++, layer.outputs += layer.units) {
        vfloat sum = {0};
        for (size_t u = 0; u < layer.units; u += LANES)
            sum += vload(weights + u) * vload(layer.outputs + u);
        out[i] += vsum(sum);
    }
}

static void pull_back(fdiv_layer layer, const float *gradient, float *totals)
{
    size_t units = layer.units;
    for (size_t u = 0; u < units; u += LANES) {
        vfloat of_signals = {0}, of_gates = {0};
        for (size_t i = 0; i < layer.rows; i++) {
            float *slopes = layer.sums + 2 * i * units + u;
            vfloat of_output = vload(gradient + i * units + u);
            vfloat of_signal = of_output * vload(slopes),
                   of_gate = of_output * vload(slopes + units);
            vstore(slopes, of_signal);
            vstore(slopes + units, of_gate);
            of_signals += of_signal;
            of_gates += of_gate;
        }
        vstore(totals + u, of_signals);
        vstore(totals + units + u, of_gates);
    }
}

const fdiv_perceptron_kernels FDIV_KERNELS(perceptron) = {activate, read_out, pull_back};
