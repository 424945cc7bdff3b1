#include "table/values.h"

const double *fdiv_values_read(fdiv_values values, size_t first, size_t count, double *buffer)
{
    if (values.type == FDIV_FLOAT64 && values.stride == sizeof(double) &&
        (uintptr_t)values.data % _Alignof(double) == 0)
        return (const double *)values.data + first;
    for (size_t i = 0; i < count; i++)
        buffer[i] = fdiv_value(values, first + i);
    return buffer;
}
