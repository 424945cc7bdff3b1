#include "kernels/perceptron.h"

#include "kernels/vector.h"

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

const fdiv_perceptron_kernels FDIV_KERNELS(perceptron) = {activate, read_out, backpropagate};
