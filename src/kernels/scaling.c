#include "kernels/scaling.h"

#include "base/arena.h"
#include "kernels/vector.h"

typedef struct {
    const uint32_t *picks;
    size_t first, count;
    float limit;
} request;

VECTOR_INLINE vdouble load(const char *data, bool is_float)
{
    vfloat_half narrow = {0};
    vdouble wide = {0};
    if (is_float)
        memcpy(&narrow, data, sizeof narrow);
    else
        memcpy(&wide, data, sizeof wide);
    return is_float ? vwiden(narrow) : wide;
}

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

VECTOR_INLINE vfloat limited(vdouble low, vdouble high, float limit)
{
    vfloat x = vnarrow(low, high);
    return vkeep(vis_number(x), vclamp(x, -limit, limit));
}

VECTOR_INLINE vfloat scaled(const fdiv_scaled_column *column, vdouble low, vdouble high,
                            float limit)
{
    return limited((low - column->centre) * column->scale, (high - column->centre) * column->scale,
                   limit);
}

VECTOR_INLINE ptrdiff_t row_at(request rows, size_t i)
{
    return (ptrdiff_t)(rows.picks ? rows.picks[rows.first + i] : rows.first + i);
}

/* Whole vectors of a column whose rows lie side by side. */
VECTOR_INLINE void scale_down(fdiv_scaled_column column, request rows, bool is_float)
{
    size_t size = fdiv_size_of(is_float ? FDIV_FLOAT32 : FDIV_FLOAT64);
    const char *data = column.values.data + rows.first * size;
    for (size_t i = 0; i < rows.count; i += LANES, data += LANES * size) {
        __builtin_prefetch(data + rows.count * size, 0, 2); /* the rows that are asked for next */
        vstore(column.out + i, scaled(&column, load(data, is_float),
                                      load(data + DOUBLE_LANES * size, is_float), rows.limit));
    }
}

/* Four rows at a time, of LANES columns that lie side by side. */
VECTOR_INLINE void scale_across(const fdiv_scaled_column *columns, request rows, bool is_float)
{
    double centres[LANES], scales[LANES];
    float *out[LANES];
    for (int j = 0; j < LANES; j++) {
        centres[j] = columns[j].centre;
        scales[j] = columns[j].scale;
        out[j] = columns[j].out;
    }
    const fdiv_scaled_column first = *columns;
    for (size_t i = 0; i < rows.count; i += 4) {
        vfloat x[4];
        FDIV_UNROLL
        for (size_t k = 0; k < 4; k++) {
            const char *row = first.values.data + first.values.stride * row_at(rows, i + k);
            __builtin_prefetch(row + 2 * FDIV_ALIGNMENT); /* for later columns */
            vdouble halves[2];
            FDIV_UNROLL
            for (size_t j = 0; j < LANES; j += DOUBLE_LANES)
                halves[j > 0] =
                    (load(row + j * fdiv_size_of(is_float ? FDIV_FLOAT32 : FDIV_FLOAT64),
                          is_float) -
                     vload_double(centres + j)) *
                    vload_double(scales + j);
            x[k] = limited(halves[0], halves[1], rows.limit);
        }
        vtranspose_quads(x);
        FDIV_UNROLL
        for (int j = 0; j < LANES; j++)
            vstore_quad(out[j] + i, vquad_of(x[j % 4], j / 4));
    }
}

VECTOR_INLINE vfloat gathered(const fdiv_scaled_column *column, const ptrdiff_t *offsets,
                              bool is_float, float limit)
{
    return scaled(column, gather(column->values.data, offsets, is_float),
                  gather(column->values.data, offsets + DOUBLE_LANES, is_float), limit);
}

/* For any layout: a few rows at a time across all the columns, from row `from` on. */
static void scale_any(const fdiv_scaled_column *columns, size_t width, request rows, size_t from)
{
    for (size_t i = from; i < rows.count; i += LANES) {
        size_t lanes = rows.count - i < LANES ? rows.count - i : LANES;
        ptrdiff_t offsets[LANES] = {0}, stride = 0;
        for (const fdiv_scaled_column *column = columns; column < columns + width; column++) {
            for (size_t lane = 0; column->values.stride != stride && lane < lanes; lane++)
                offsets[lane] = column->values.stride * row_at(rows, i + lane);
            stride = column->values.stride;
            vfloat x = column->values.type == FDIV_FLOAT32
                           ? gathered(column, offsets, true, rows.limit)
                           : gathered(column, offsets, false, rows.limit);
            if (lanes == LANES)
                vstore(column->out + i, x);
            else
                memcpy(column->out + i, &(vfloat[]){x}, lanes * sizeof(float));
        }
    }
}

static bool starts_adjacent_lanes(const fdiv_scaled_column *columns, size_t width)
{
    bool adjacent = width >= LANES;
    for (size_t j = 1; adjacent && j < LANES; j++)
        adjacent = fdiv_lies_after(columns->values, columns[j].values, j);
    return adjacent;
}

/* Takes whole vectors of the first columns, for as long as their layout has a quick way, and says
 * how many columns that was. */
static size_t scale_quickly(const fdiv_scaled_column *columns, size_t width, request rows)
{
    size_t j = 0;
    for (; starts_adjacent_lanes(columns + j, width - j); j += LANES)
        if (columns[j].values.type == FDIV_FLOAT32)
            scale_across(columns + j, rows, true);
        else
            scale_across(columns + j, rows, false);
    for (; j < width && !rows.picks &&
           (size_t)columns[j].values.stride == fdiv_size_of(columns[j].values.type);
         j++)
        if (columns[j].values.type == FDIV_FLOAT32)
            scale_down(columns[j], rows, true);
        else
            scale_down(columns[j], rows, false);
    return j;
}

static void scale(const fdiv_scaled_column *columns, size_t width, const uint32_t *picks,
                  size_t first, size_t count, float limit)
{
    request all = {picks, first, count, limit},
            whole = {picks, first, count / LANES * LANES, limit};
    size_t begun = scale_quickly(columns, width, whole);
    scale_any(columns, begun, all, whole.count);
    scale_any(columns + begun, width - begun, all, 0);
}

const fdiv_scaling_kernels FDIV_KERNELS(scaling) = {scale};
