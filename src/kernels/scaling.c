#include "kernels/scaling.h"

#include "kernels/vector.h"

VECTOR_INLINE vdouble gather(const char *data, const ptrdiff_t *offsets, bool is_float)
{
    vfloat_half narrow = {0};
    vdouble wide = {0};
    FDIV_UNROLL
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        float one_narrow = 0;
        double one_wide = 0;
        if (is_float)
            memcpy(&one_narrow, data + offsets[lane], sizeof one_narrow);
        else
            memcpy(&one_wide, data + offsets[lane], sizeof one_wide);
        narrow[lane] = one_narrow;
        wide[lane] = one_wide;
    }
    return is_float ? vwiden(narrow) : wide;
}

VECTOR_INLINE vfloat scaled(const fdiv_scaled_column *column, const ptrdiff_t *offsets,
                            bool is_float, float limit)
{
    vfloat x = vnarrow((gather(column->data, offsets, is_float) - column->centre) * column->scale,
                       (gather(column->data, offsets + DOUBLE_LANES, is_float) - column->centre) *
                           column->scale);
    return vkeep(vis_number(x), vclamp(x, -limit, limit));
}

/* A few rows at a time across all the columns, which suits rows and columns in memory alike. */
static void scale(const fdiv_scaled_column *columns, size_t width, const uint32_t *picks,
                  size_t first, size_t count, float limit)
{
    for (size_t i = 0; i < count; i += LANES) {
        size_t lanes = count - i < LANES ? count - i : LANES;
        ptrdiff_t offsets[LANES] = {0}, stride = 0;
        for (const fdiv_scaled_column *column = columns; column < columns + width; column++) {
            for (size_t lane = 0; column->stride != stride && lane < lanes; lane++)
                offsets[lane] = column->stride *
                                (ptrdiff_t)(picks ? picks[first + i + lane] : first + i + lane);
            stride = column->stride;
            vfloat x = column->is_float ? scaled(column, offsets, true, limit)
                                        : scaled(column, offsets, false, limit);
            if (lanes == LANES)
                vstore(column->out + i, x);
            else
                memcpy(column->out + i, &(vfloat[]){x}, lanes * sizeof(float));
        }
    }
}

const fdiv_scaling_kernels FDIV_KERNELS(scaling) = {scale};
