#include "data/missing.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "kernels/missing.h"

static ptrdiff_t size_of(fdiv_values values)
{
    return (ptrdiff_t)fdiv_size_of(values.type);
}

/* Counts a tile of adjacent columns as flat memory, and column by column only if it has a NaN. */
static void count_tile(fdiv_isa isa, const fdiv_values *values, size_t run, size_t first,
                       size_t rows, size_t *missing)
{
    const fdiv_missing_kernels *kernels = fdiv_missing_kernels_for(isa);
    size_t (*count)(const char *, size_t) =
        values->type == FDIV_FLOAT32 ? kernels->in_floats : kernels->in_doubles;
    const char *start = values->data + (ptrdiff_t)first * values->stride;
    bool is_flat = values->stride == (ptrdiff_t)run * size_of(*values);
    size_t nans = is_flat ? count(start, rows * run) : run < FDIV_MAX_LANES;
    for (size_t i = 0; !is_flat && nans == 0 && i < rows; i++)
        nans = count(start + (ptrdiff_t)i * values->stride, run);
    if (is_flat && run == 1) {
        *missing += nans;
        return;
    }
    for (size_t j = 0; nans > 0 && j < run; j++) {
        size_t found = 0;
        for (size_t i = first; i < first + rows; i++)
            found += isnan(fdiv_value(values[j], i)) != 0;
        missing[j] += found;
    }
}

typedef struct {
    fdiv_table *tables;
    size_t width;
} counting;

/* All columns share a band of rows, so that a matrix passes through the cache once. */
static fdiv_status count_table(fdiv_job *job, void *context, size_t index)
{
    const counting *all = context;
    const fdiv_table *table = &all->tables[index];
    bool by_columns = table->values->stride == size_of(*table->values);
    size_t band = by_columns ? 16384 : fdiv_max(16384 / all->width, 8);
    for (size_t first = 0; first < table->rows; first += band) {
        for (size_t j = 0, run = 0; j < all->width; j += run) {
            for (run = 1; j + run < all->width &&
                          fdiv_lies_after(table->values[j], table->values[j + run], run);)
                run++;
            count_tile(job->isa, table->values + j, run, first, fdiv_min(band, table->rows - first),
                       table->missing + j);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_count_missing(fdiv_job *job, fdiv_table *tables, size_t count, size_t width)
{
    double numbers = (double)fdiv_min(tables[0].rows, tables[count - 1].rows) * (double)width;
    return fdiv_parallel(job, fdiv_workers(job, count, 0.5 * numbers), count, count_table,
                         &(counting){tables, width});
}
