#include "inference/variance.h"

#include "base/numeric.h"

fdiv_variance fdiv_cluster_variance(const double *influence, const uint32_t *starts, size_t units)
{
    double of_units = 0, of_rows = 0, pairs = 0;
    size_t row = 0;
    for (size_t unit = 0; unit < units; unit++) {
        size_t end = starts ? starts[unit + 1] : unit + 1;
        double sum = 0;
        pairs += fdiv_square((double)(end - row));
        for (; row < end; row++) {
            sum += influence[row];
            of_rows += influence[row] * influence[row];
        }
        of_units += sum * sum;
    }
    double count = (double)units;
    return (fdiv_variance){.variance = units > 1 ? of_units * count / (count - 1) : INFINITY,
                           .freedom = fmax(count - 1, 1),
                           .of_rows = of_rows,
                           .unit_size = row ? pairs / (double)row : 1};
}

double fdiv_design_effect(fdiv_variance sampled, double unit_size)
{
    if (isinf(sampled.variance) || sampled.unit_size == 1)
        return unit_size;
    if (!(sampled.of_rows > 0))
        return 1;
    double correlation = (sampled.variance / sampled.of_rows - 1) / (sampled.unit_size - 1);
    return 1 + (unit_size - 1) * fdiv_clamp(correlation, 0, 1);
}
