/* Where rounding to doubles would merge a column's large whole numbers, the column is read as their
 * distances from an origin among them, or from several (data/origins.h). */
#include "data/sorted.h"
#include "data/subsample.h"
#include "ingest/internal.h"
#include "ingest/large_numbers.h"

#include <float.h>
#include <stdlib.h>

enum { SAMPLED_ROWS = 512 };
static const double last_bits = 16 * DBL_EPSILON;

static int compare_exact(const void *left, const void *right)
{
    const fdiv_exact *a = left, *b = right;
    return a->rounded != b->rounded ? (a->rounded > b->rounded) - (a->rounded < b->rounded)
                                    : (a->remainder > b->remainder) - (a->remainder < b->remainder);
}

/* Whether the i-th number differs from the one before by only a few last bits of its distance from
 * the origin. Without an origin, two numbers without remainders are exact as they are. */
static bool is_close(const fdiv_exact *sorted, size_t i, double origin)
{
    fdiv_exact a = sorted[i - 1], b = sorted[i];
    double gap = (b.rounded - a.rounded) + (b.remainder - a.remainder);
    return gap > 0 && gap <= last_bits * fabs(b.rounded - origin) &&
           (origin != 0 || a.remainder != 0 || b.remainder != 0);
}

static size_t count_close(const fdiv_exact *sorted, size_t count, double origin)
{
    size_t close = 0;
    for (size_t i = 1; i < count; i++)
        close += is_close(sorted, i, origin);
    return close;
}

/* The numbers in a stratified sample of each side, sorted; or none, if none is large and exact. */
static fdiv_status sample_numbers(const fdiv_column_reader *reader, fdiv_exact *numbers,
                                  size_t *count)
{
    const fdiv_reader_side *first = reader->side, *last = first + reader->sides - 1;
    bool has_large = false;
    if (!first->given->remainders.data && !first->given->word_count &&
        !last->given->remainders.data && !last->given->word_count)
        return FDIV_OK;
    for (const fdiv_reader_side *side = first; side <= last; side++) {
        fdiv_rows rows;
        FDIV_TRY(fdiv_stratified_rows(reader->job, side->sample->rows, SAMPLED_ROWS, &rows));
        for (size_t i = 0; i < rows.count; i++) {
            size_t row = fdiv_row_of(rows, i);
            numbers[*count] = fdiv_exact_cell(side->given, row, fdiv_value(side->values, row));
            has_large |= fdiv_is_large(numbers[*count].rounded);
            *count += isfinite(numbers[*count].rounded) != 0;
        }
    }
    *count = has_large ? *count : 0;
    qsort(numbers, *count, sizeof *numbers, compare_exact);
    return FDIV_OK;
}

static fdiv_status use_one_origin(fdiv_column_reader *reader, double origin)
{
    fdiv_origin *only = FDIV_NEW(reader->job, fdiv_origin, 1);
    only->origin = origin;
    return fdiv_read_from_origins(reader, (fdiv_origins){only, origin != 0});
}

/* Gives a range to every number that has a close neighbour, with a margin of many such steps for
 * the rows that were not sampled. One more lies about 0, so that small numbers are read as they
 * stand. A gap shrinks to one margin, so that even float32 features keep the last digits. */
static fdiv_status use_several_origins(fdiv_column_reader *reader, const fdiv_exact *sorted,
                                       size_t count)
{
    const double largest = 0x1p64, steps = 16;
    double margin = 2 * largest * DBL_EPSILON; /* a double holds its multiples and halves */
    double *centres = FDIV_NEW(reader->job, double, 2 * count); /* with room to sort */
    for (size_t i = 1; i < count; i++) {
        double step = sorted[i].rounded - sorted[i - 1].rounded;
        if (fabs(sorted[i].rounded) > largest || step > last_bits * largest)
            continue;
        centres[i] = sorted[i].rounded;
        while (margin < steps * step)
            margin *= 2;
    }
    for (size_t i = 0; i < count; i++)
        centres[i] = margin * round(centres[i] / margin);
    fdiv_sort_finite(centres, count);
    fdiv_origin *ranges = FDIV_NEW(reader->job, fdiv_origin, count), *last = ranges;
    *last = (fdiv_origin){*centres - margin, *centres + margin, 0};
    double of_zero = 0;
    for (size_t i = 1; i < count; i++) {
        double excess = (centres[i] - margin) - last->high - margin;
        if (excess > 0) {
            last[1] = (fdiv_origin){centres[i] - margin, .origin = last->origin + excess};
            last++;
        }
        last->high = centres[i] + margin;
        of_zero = centres[i] == 0 ? last->origin : of_zero;
    }
    for (fdiv_origin *range = ranges; range <= last; range++)
        range->origin -= of_zero;
    size_t used = last > ranges ? (size_t)(last - ranges) + 1 : 0;
    return fdiv_read_from_origins(reader, (fdiv_origins){ranges, used});
}

fdiv_status fdiv_choose_origins(fdiv_column_reader *reader)
{
    fdiv_exact numbers[FDIV_SIDES * SAMPLED_ROWS];
    size_t count = 0, distinct = 1;
    FDIV_TRY(reader->column.is_dates ? FDIV_OK : sample_numbers(reader, numbers, &count));
    if (count == 0)
        return FDIV_OK;
    double origin = numbers[0].rounded;
    if (numbers[count - 1].rounded - origin <= last_bits * fabs(origin)) /* other rows may differ */
        return use_one_origin(reader, origin);
    size_t close = count_close(numbers, count, 0);
    if (close == 0)
        return FDIV_OK;
    for (size_t i = 1, passed = 0; i < count; i++) {
        distinct += compare_exact(&numbers[i - 1], &numbers[i]) != 0;
        if (is_close(numbers, i, 0) && passed++ == close / 2)
            origin = numbers[i].rounded;
    }
    if (count_close(numbers, count, origin) == 0)
        return use_one_origin(reader, origin);
    if (4 * distinct > count)
        return use_several_origins(reader, numbers, count);
    reader->type = FDIV_READ_CATEGORIES; /* codes that repeat, which may have over 64 bits */
    return fdiv_read_column(reader);
}

fdiv_status fdiv_read_from_origins(fdiv_column_reader *reader, fdiv_origins origins)
{
    reader->column.origins = origins;
    for (fdiv_reader_side *side = reader->side;
         origins.count > 0 && side < reader->side + reader->sides; side++) {
        double *distances = FDIV_NEW(reader->job, double, side->sample->rows);
        for (size_t row = 0; row < side->sample->rows; row++) {
            fdiv_exact number = fdiv_exact_cell(side->given, row, fdiv_value(side->values, row));
            distances[row] = fdiv_subtract_origin(origins, number.rounded, number.remainder);
            FDIV_TRY(fdiv_advance_at(reader->job, row));
        }
        side->values = (fdiv_values){(char *)distances, sizeof *distances, FDIV_FLOAT64};
    }
    return FDIV_OK;
}
