#include "kernels/product.h"

#include "kernels/vector.h"

/* As many sums as the registers hold, beside a row of `right` and one factor. */
enum { TILE_HEIGHT = 4, TILE_VECTORS = VECTOR_REGISTERS > 16 ? 4 : 3 };

VECTOR_INLINE void multiply_tile(const fdiv_product *p, size_t i, size_t n, int height, int vectors)
{
    vfloat sums[TILE_HEIGHT][TILE_VECTORS] = {0};
    const float *left = p->left + i * p->left_pitch, *right = p->right + n;
    for (size_t k = 0; k < p->depth; k++, left += p->left_step, right += p->right_pitch) {
        FDIV_UNROLL
        for (int row = 0; row < height; row++) {
            FDIV_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[row][v] += left[row * p->left_pitch] * vload(right + v * LANES);
        }
    }
    FDIV_UNROLL
    for (int row = 0; row < height; row++) {
        FDIV_UNROLL
        for (int v = 0; v < vectors; v++)
            vstore(p->out + (i + row) * p->out_pitch + n + v * LANES, sums[row][v]);
    }
}

VECTOR_INLINE void multiply_band(const fdiv_product *p, size_t i, int height)
{
    size_t n = 0;
    for (; n + TILE_VECTORS * LANES <= p->length; n += TILE_VECTORS * LANES)
        multiply_tile(p, i, n, height, TILE_VECTORS);
    for (; n + 2 * LANES <= p->length; n += 2 * LANES)
        multiply_tile(p, i, n, height, 2);
    if (n < p->length)
        multiply_tile(p, i, n, height, 1);
}

static void multiply(const fdiv_product *product)
{
    const fdiv_product p = *product; /* a copy, which no store can alias */
    size_t i = 0;
    for (; i + TILE_HEIGHT <= p.height; i += TILE_HEIGHT)
        multiply_band(&p, i, TILE_HEIGHT);
    for (; i < p.height; i++)
        multiply_band(&p, i, 1);
}

const fdiv_product_kernels FDIV_KERNELS(product) = {multiply};
