#include "data/values.h"

#include <math.h>

fdiv_status fdiv_values_recode(fdiv_job *job, const float *codes, size_t rows, fdiv_values *values)
{
    float *copy = FDIV_NEW(job, float, rows);
    for (size_t row = 0; row < rows; row++) {
        double code = fdiv_value(*values, row);
        copy[row] = isnan(code) ? NAN : codes[(size_t)code];
    }
    *values = (fdiv_values){(char *)copy, sizeof *copy, FDIV_FLOAT32};
    return FDIV_OK;
}

fdiv_status fdiv_values_take(fdiv_job *job, fdiv_rows rows, fdiv_values *values)
{
    size_t size = fdiv_size_of(values->type);
    void *copy = FDIV_ALLOCATE(job, rows.count, size);
    if (values->type == FDIV_FLOAT64)
        fdiv_values_copy(*values, rows, copy);
    for (size_t i = 0; values->type == FDIV_FLOAT32 && i < rows.count; i++)
        ((float *)copy)[i] = (float)fdiv_value(*values, fdiv_row_of(rows, i));
    *values = (fdiv_values){copy, (ptrdiff_t)size, values->type};
    return fdiv_advance(job, 0);
}

const double *fdiv_values_read(fdiv_values values, fdiv_rows rows, double *buffer)
{
    if (!rows.picks && values.type == FDIV_FLOAT64 && values.stride == sizeof(double) &&
        (uintptr_t)values.data % _Alignof(double) == 0)
        return (const double *)values.data + rows.first;
    fdiv_values_copy(values, rows, buffer);
    return buffer;
}

static inline void copy_as(fdiv_type type, fdiv_values values, fdiv_rows rows, double *out)
{
    values.type = type;
    for (size_t i = 0; rows.picks && i < rows.count; i++)
        out[i] = fdiv_value(values, rows.picks[rows.first + i]);
    for (size_t i = 0; !rows.picks && i < rows.count; i++)
        out[i] = fdiv_value(values, rows.first + i);
}

/* Each type and kind of rows has a loop of its own, with no test for each row. */
double *fdiv_values_copy(fdiv_values values, fdiv_rows rows, double *out)
{
    if (values.type == FDIV_FLOAT32)
        copy_as(FDIV_FLOAT32, values, rows, out);
    else
        copy_as(FDIV_FLOAT64, values, rows, out);
    return out + rows.count;
}
