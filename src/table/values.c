#include "table/values.h"

#include <math.h>

fdiv_status fdiv_values_recode(fdiv_job *job, const float *codes, size_t rows, fdiv_values *values)
{
    float *copy = FDIV_NEW(job, float, rows);
    if (!copy)
        return FDIV_NO_MEMORY;
    for (size_t row = 0; row < rows; row++) {
        double code = fdiv_value(*values, row);
        copy[row] = isnan(code) ? NAN : codes[(size_t)code];
    }
    *values = (fdiv_values){(char *)copy, sizeof *copy, FDIV_FLOAT32};
    return FDIV_OK;
}

const double *fdiv_values_read(fdiv_values values, size_t first, size_t count, double *buffer)
{
    if (values.type == FDIV_FLOAT64 && values.stride == sizeof(double) &&
        (uintptr_t)values.data % _Alignof(double) == 0)
        return (const double *)values.data + first;
    for (size_t i = 0; i < count; i++)
        buffer[i] = fdiv_value(values, first + i);
    return buffer;
}
