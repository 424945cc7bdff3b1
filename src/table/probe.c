#include "table/probe.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"

fdiv_status fdiv_probe_rows(fdiv_job *job, size_t rows, size_t most, uint32_t **picks,
                            size_t *count)
{
    *count = fdiv_min(rows, most);
    if (!(*picks = FDIV_NEW(job, uint32_t, *count)))
        return FDIV_NO_MEMORY;
    fdiv_random random = fdiv_random_stream(0, "probe", 0);
    fdiv_random_spread(&random, rows, *picks, *count);
    return FDIV_OK;
}

fdiv_status fdiv_probe_column(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t most,
                              fdiv_probe *probe)
{
    size_t room = fdiv_min(pair->side[FDIV_P].rows, most) + fdiv_min(pair->side[FDIV_Q].rows, most);
    *probe = (fdiv_probe){FDIV_NEW(job, double, 2 * room), 0};
    if (!probe->sorted)
        return FDIV_NO_MEMORY;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++) {
        uint32_t *picks = NULL;
        size_t count = 0;
        FDIV_TRY(fdiv_probe_rows(job, table->rows, most, &picks, &count));
        for (size_t i = 0; i < count; i++) {
            double x = fdiv_value(table->values[column], picks[i]);
            if (isfinite(x))
                probe->sorted[probe->count++] = x;
        }
    }
    fdiv_sort(probe->sorted, probe->count, probe->sorted + room);
    return FDIV_OK;
}
