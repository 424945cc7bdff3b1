#include "kernels/product.h"

#include "kernels/vector.h"

/* As many sums as the registers hold, beside a row of `right` and one factor. */
enum { TILE_HEIGHT = 4, TALL_HEIGHT = 8, TILE_VECTORS = VECTOR_REGISTERS > 16 ? 4 : 3 };

/* With `adds`, the product is added to what `out` holds. */
VECTOR_INLINE void multiply_tile(const fdiv_product *p, bool adds, size_t i, size_t n, int height,
                                 int vectors)
{
    vfloat sums[TALL_HEIGHT][TILE_VECTORS] = {0};
    FDIV_UNROLL
    for (int row = 0; row < height; row++) {
        FDIV_UNROLL
        for (int v = 0; v < vectors; v++)
            if (adds)
                sums[row][v] = vload(p->out + (i + row) * p->out_pitch + n + v * LANES);
    }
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

VECTOR_INLINE void multiply_band(const fdiv_product *p, bool adds, size_t i, int height)
{
    size_t n = 0;
    for (; takes_full_tile(n, p->length, TILE_VECTORS); n += TILE_VECTORS * LANES)
        multiply_tile(p, adds, i, n, height, TILE_VECTORS);
    for (; n + 2 * LANES <= p->length; n += 2 * LANES)
        multiply_tile(p, adds, i, n, height, 2);
    if (n < p->length)
        multiply_tile(p, adds, i, n, height, 1);
}

VECTOR_INLINE void multiply_layer(const fdiv_product *p, bool adds)
{
    size_t i = 0;
    /* A narrow product needs more rows at once, or its few sums wait for each other. */
    for (; p->length == LANES && i + TALL_HEIGHT <= p->height; i += TALL_HEIGHT)
        multiply_tile(p, adds, i, 0, TALL_HEIGHT, 1);
    for (; VECTOR_REGISTERS > 16 && p->length == 2 * LANES && i + TALL_HEIGHT <= p->height;
         i += TALL_HEIGHT)
        multiply_tile(p, adds, i, 0, TALL_HEIGHT, 2);
    for (; i + TILE_HEIGHT <= p->height; i += TILE_HEIGHT)
        multiply_band(p, adds, i, TILE_HEIGHT);
    for (; i + 2 <= p->height; i += 2)
        multiply_band(p, adds, i, 2);
    if (i < p->height)
        multiply_band(p, adds, i, 1);
}

/* Where `right` is too large for the cache, it is taken a few long rows at a time: those the
 * processor can fetch ahead, and every band then finds them near. */
static void multiply(const fdiv_product *product)
{
    const size_t layer = 16, cached_floats = 1 << 15;
    fdiv_product p = *product; /* a copy, which no store can alias */
    size_t depth = p.depth;
    p.depth = depth * p.length > cached_floats && depth > 2 * layer ? layer : depth;
    multiply_layer(&p, false);
    for (size_t done = p.depth; done < depth; done += p.depth) {
        p.left += layer * p.left_step;
        p.right += layer * p.right_pitch;
        p.depth = depth - done < layer ? depth - done : layer;
        multiply_layer(&p, true);
    }
}

VECTOR_INLINE void butterflies(vfloat x[FDIV_HADAMARD_SIZE], int bit)
{
    FDIV_UNROLL
    for (int i = 0; i < FDIV_HADAMARD_SIZE; i++)
        if (!(i & bit)) {
            vfloat difference = x[i] - x[i | bit];
            x[i] += x[i | bit];
            x[i | bit] = difference;
        }
}

static void hadamard(float *rows, size_t pitch, size_t length, const float *factors, size_t step)
{
    vfloat own[FDIV_HADAMARD_SIZE];
    for (size_t i = 0; i < FDIV_HADAMARD_SIZE; i++)
        own[i] = vsplat(factors[i * step]);
    for (size_t n = 0; n < length; n += LANES) {
        vfloat x[FDIV_HADAMARD_SIZE];
        FDIV_UNROLL
        for (size_t i = 0; i < FDIV_HADAMARD_SIZE; i++)
            x[i] = own[i] * vload(rows + i * pitch + n);
        butterflies(x, 1);
        butterflies(x, 2);
        butterflies(x, 4);
        butterflies(x, 8);
        FDIV_UNROLL
        for (size_t i = 0; i < FDIV_HADAMARD_SIZE; i++)
            vstore(rows + i * pitch + n, x[i]);
    }
}

const fdiv_product_kernels FDIV_KERNELS(product) = {multiply, hadamard};
