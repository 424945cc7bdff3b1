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
    if (*count < rows)
        fdiv_random_spread(&random, rows, *picks, *count);
    for (size_t i = 0; *count == rows && i < rows; i++)
        (*picks)[i] = (uint32_t)i;
    return FDIV_OK;
}

/* One row of each stretch of 2^level. A stretch's row is that of one of its halves, by the toss of
 * a coin, which is what lets a growing table thin its scouts out. */
static unsigned scout_level(uint64_t rows, size_t width)
{
    size_t most = FDIV_MOST_SCOUTS;
    while (most > 256 && most * width > 16 * FDIV_MOST_SCOUTS)
        most /= 2;
    unsigned level = 0;
    while (rows > (uint64_t)most << level)
        level++;
    return level;
}

static uint64_t scout_of(uint64_t stretch, unsigned level)
{
    for (; level > 0; level--)
        stretch = 2 * stretch + (fdiv_mix(stretch * 64 + level) & 1);
    return stretch;
}

size_t fdiv_scout_rows(uint64_t rows, size_t width, uint64_t picks[FDIV_MOST_SCOUTS])
{
    size_t count = 0;
    for (unsigned level = scout_level(rows, width);
         count < FDIV_MOST_SCOUTS && scout_of(count, level) < rows; count++)
        picks[count] = scout_of(count, level);
    return count;
}

fdiv_status fdiv_scouts_of(fdiv_job *job, size_t rows, size_t width, fdiv_rows *scouts)
{
    unsigned level = scout_level(rows, width);
    *scouts = (fdiv_rows){NULL, 0, rows};
    if (level == 0)
        return FDIV_OK;
    uint32_t *picks = FDIV_NEW(job, uint32_t, (rows >> level) + 2);
    if (!picks)
        return FDIV_NO_MEMORY;
    *scouts = (fdiv_rows){picks, 0, 0};
    while ((picks[scouts->count] = (uint32_t)scout_of(scouts->count, level)) < rows)
        scouts->count++;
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
