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

/* Columns that lie side by side in the rows of one matrix, padded to whole vectors. */
enum { MOST_ADJACENT = 256 };
typedef struct {
    const fdiv_scaled_column *columns;
    size_t width;
    double centres[MOST_ADJACENT], scales[MOST_ADJACENT];
} adjacent_columns;

/* One row of up to LANES columns, from column j on. */
VECTOR_INLINE vfloat scale_row(const adjacent_columns *run, const char *row, size_t j, int width,
                               bool is_float, float limit)
{
    vdouble low, high;
    if (is_float) {
        vfloat x = (vfloat)vload_first(row + j * sizeof(float), width);
        low = vwiden_low(x);
        high = vwiden_high(x);
    } else {
        row += j * sizeof(double);
        low = (vdouble)vload_first(row, 2 * width);
        high = width > DOUBLE_LANES ? (vdouble)vload_first(row + VECTOR_BYTES, 2 * width - LANES)
                                    : low;
    }
    size_t k = j + DOUBLE_LANES;
    return limited((low - vload_double(run->centres + j)) * vload_double(run->scales + j),
                   (high - vload_double(run->centres + k)) * vload_double(run->scales + k), limit);
}

/* Square blocks, along the rows, so that each row is read in its order in memory. */
VECTOR_INLINE void scale_across(const adjacent_columns *run, request rows, bool is_float)
{
    const fdiv_values values = run->columns->values;
    for (size_t i = 0; i < rows.count; i += LANES) {
        const char *starts[LANES];
        for (size_t k = 0; k < LANES; k++)
            starts[k] = values.data + values.stride * row_at(rows, i + k);
        for (size_t j = 0; j < run->width; j += LANES) {
            int width = run->width - j < LANES ? (int)(run->width - j) : LANES;
            vfloat x[LANES];
            FDIV_UNROLL
            for (int k = 0; k < LANES; k++)
                x[k] = scale_row(run, starts[k], j, width, is_float, rows.limit);
            vtranspose(x);
            FDIV_UNROLL
            for (int k = 0; k < LANES; k++)
                if (k < width)
                    vstore(run->columns[j + k].out + i, x[k]);
        }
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

/* False if too few of the first columns lie side by side to be worth a block. */
static bool find_adjacent(const fdiv_scaled_column *columns, size_t width, adjacent_columns *run)
{
    size_t j = 0;
    for (; j < width && j < MOST_ADJACENT && fdiv_lies_after(columns->values, columns[j].values, j);
         j++) {
        run->centres[j] = columns[j].centre;
        run->scales[j] = columns[j].scale;
    }
    run->columns = columns;
    run->width = j;
    for (; j % LANES; j++)
        run->centres[j] = run->scales[j] = 0;
    return run->width >= 3;
}

/* Takes whole vectors of the first columns, for as long as their layout has a quick way, and says
 * how many columns that was. */
static size_t scale_quickly(const fdiv_scaled_column *columns, size_t width, request rows)
{
    size_t j = 0;
    for (adjacent_columns run; find_adjacent(columns + j, width - j, &run); j += run.width)
        if (columns[j].values.type == FDIV_FLOAT32)
            scale_across(&run, rows, true);
        else
            scale_across(&run, rows, false);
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
