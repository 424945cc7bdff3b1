#include "kernels/adam.h"

#include "kernels/vector.h"

#include <math.h>

static const float first_share = 0.1F, second_share = 0.001F, epsilon = 1e-8F;

/* The share of a moment that `steps` steps from zero have filled. */
static float bias_correction(float share, size_t steps)
{
    float exponent = (float)steps * log1pf(-share);
    return exponent < -17 ? 1 : -expm1f(exponent);
}

static void descend(fdiv_adam *adam, const float *gradient, float rate)
{
    const float tiny = 1e-16F; /* keeps the moments of an idle weight from going subnormal */
    adam->steps++;
    const fdiv_adam a = *adam; /* a copy, which no store can alias */
    float root = sqrtf(bias_correction(second_share, a.steps));
    float step = rate * root / bias_correction(first_share, a.steps);
    for (size_t i = 0; i < a.count; i += LANES) {
        vfloat slope = vclamp(vload(gradient + i), -1e15F, 1e15F) + tiny;
        vfloat first = vload(a.first + i), second = vload(a.second + i);
        first += first_share * (slope - first);
        second += second_share * (slope * slope - second);
        vstore(a.first + i, first);
        vstore(a.second + i, second);
        vfloat weight = vload(a.weights + i) - step * first / (vsqrt(second) + epsilon * root);
        if (a.limits)
            weight = vmax(vmin(weight, vload(a.limits + i)), -vload(a.limits + i));
        vstore(a.weights + i, weight);
        if (a.average)
            vstore(a.average + i, (1 - a.averaging) * vload(a.average + i) + a.averaging * weight);
    }
}

const fdiv_adam_kernels FDIV_KERNELS(adam) = {descend};
