#include "kernels/vector.h"

typedef double real;
typedef vdouble vreal;

/* As fdiv_product, in doubles. */
typedef struct {
    size_t height, depth, length;
    const double *left;
    size_t left_pitch, left_step;
    const double *right;
    size_t right_pitch;
    double *out;
    size_t out_pitch;
} product;

static void multiply(const product *p)
{
    enum { vectors = FDIV_MAX_LANES / DOUBLE_LANES };
    for (size_t i = 0; i < p->height; i++)
        for (size_t n = 0; n < p->length; n += FDIV_MAX_LANES) {
            vdouble sums[vectors] = {0};
            for (size_t k = 0; k < p->depth; k++) {
                FDIV_UNROLL
                for (size_t v = 0; v < vectors; v++)
                    sums[v] += p->left[i * p->left_pitch + k * p->left_step] *
                               vload_double(p->right + k * p->right_pitch + n + v * DOUBLE_LANES);
            }
            memcpy(p->out + i * p->out_pitch + n, sums, sizeof sums);
        }
}

#include "kernels/soft_rows.h"

const fdiv_soft_double_kernels FDIV_KERNELS(soft_double) = {SOFT_ROW_KERNELS};
