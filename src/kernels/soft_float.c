#include "kernels/product.h"
#include "kernels/vector.h"

typedef float real;
typedef vfloat vreal;
typedef fdiv_product product;

static void multiply(const product *p)
{
    FDIV_KERNELS(product).multiply(p);
}

#include "kernels/soft_rows.h"

const fdiv_soft_float_kernels FDIV_KERNELS(soft_float) = {SOFT_ROW_KERNELS};
