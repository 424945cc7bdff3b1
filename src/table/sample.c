#include "table/sample.h"

#include <stdlib.h>

fdiv_sample *fdiv_sample_new(size_t rows, const char *label)
{
    fdiv_sample *sample = calloc(1, sizeof *sample);
    if (!sample)
        return NULL;
    sample->rows = rows;
    if (label && !(sample->label = fdiv_arena_copy(&sample->arena, label))) {
        free(sample);
        return NULL;
    }
    return sample;
}

void fdiv_sample_free(fdiv_sample *sample)
{
    if (sample)
        fdiv_arena_free(&sample->arena);
    free(sample);
}

fdiv_status fdiv_sample_add_numbers(fdiv_sample *sample, const char *name, fdiv_type type,
                                    const void *data, ptrdiff_t stride, fdiv_error *error)
{
    if (!sample || (!data && sample->rows > 0))
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "a column needs a sample and data, not NULL");
    fdiv_given_column *columns =
        fdiv_arena_grow(&sample->arena, sample->columns, sample->width, sizeof *columns);
    if (!columns || (name && !(name = fdiv_arena_copy(&sample->arena, name))))
        return FDIV_FAIL(error, FDIV_NO_MEMORY, "out of memory while adding a column");
    sample->columns = columns;
    columns[sample->width++] = (fdiv_given_column){name, {data, stride, type}};
    return FDIV_OK;
}

fdiv_status fdiv_sample_add_matrix(fdiv_sample *sample, fdiv_type type, const void *data,
                                   size_t columns, ptrdiff_t row_stride, ptrdiff_t column_stride,
                                   fdiv_error *error)
{
    for (size_t j = 0; j < columns; j++) {
        const char *column = data ? (const char *)data + (ptrdiff_t)j * column_stride : NULL;
        FDIV_TRY(fdiv_sample_add_numbers(sample, NULL, type, column, row_stride, error));
    }
    return FDIV_OK;
}
