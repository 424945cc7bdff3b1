#include "features/polynomials.h"

#include <math.h>
#include <string.h>

/* With b the norm that p_k had before it was scaled, q = t p_k - b p_(k-1) is orthogonal to all
 * before p_k. So the next polynomial is q less its part along p_k, scaled to a norm of 1. */
fdiv_status fdiv_polynomials_fit(fdiv_job *job, const float *x, const float *weights, size_t count,
                                 fdiv_polynomials *polynomials)
{
    const float least_square = 1e-3F;
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    fdiv_arena mark = job->arena;
    float *values = FDIV_NEW(job, float, (FDIV_DEGREES + 1) * count);
    float *weighted = values + FDIV_DEGREES * count, norm = 0;
    *polynomials = (fdiv_polynomials){0};
    for (size_t k = 0; k < FDIV_DEGREES; k++) {
        fdiv_polynomials trial = *polynomials;
        trial.steps[k] = (fdiv_recurrence){1, 0, norm};
        kernels->expand(&trial, k + 1, x, count, values, count);
        const float *q = values + k * count;
        memset(weighted, 0, count * sizeof *weighted);
        kernels->add_product(weighted, 1, weights, q, count);
        float along =
            k ? kernels->dot(weighted, q - count, count) : kernels->dot(weights, q, count);
        float square = kernels->dot(weighted, q, count) - along * along;
        if (!(square > least_square))
            break;
        float scale = 1 / sqrtf(square);
        polynomials->steps[k] = (fdiv_recurrence){scale, -along * scale, norm * scale};
        norm = 1 / scale;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
