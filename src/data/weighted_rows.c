#include "data/weighted_rows.h"

#include <math.h>

double fdiv_welch_freedom(const fdiv_units *units)
{
    double variance = 0, noise = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double count = fmax(fdiv_effective_units(&units->side[side]), 2);
        variance += 1 / count;
        noise += 1 / (count * count * (count - 1));
    }
    return variance * variance / noise;
}

fdiv_status fdiv_rows_with_weight(fdiv_job *job, const fdiv_side_units *units, size_t rows,
                                  fdiv_rows *kept)
{
    *kept = fdiv_all_rows(rows);
    if (!units->weights)
        return FDIV_OK;
    uint32_t *picks = FDIV_NEW(job, uint32_t, rows);
    *kept = (fdiv_rows){picks, 0, 0};
    for (size_t row = 0; row < rows; row++) {
        picks[kept->count] = (uint32_t)row;
        kept->count += !fdiv_has_negligible_weight(units, row);
    }
    return FDIV_OK;
}
