#include "features/map.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "data/subsample.h"
#include "kernels/scaling.h"

#include <float.h>
#include <stdlib.h>

static double reciprocal(double spread)
{
    return spread > 0 ? fmin(1 / fmin(spread, DBL_MAX), DBL_MAX) : 0;
}

/* For a column that is constant but for a few rows: the geometric mean of their distances. */
static double spread_of_exceptions(const fdiv_pair *pair, size_t column, double centre)
{
    double exponents = 0, count = 0;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        for (size_t i = 0; i < table->rows; i++) {
            double distance = fabs(fdiv_value(table->values[column], i) - centre);
            if (distance > 0 && isfinite(distance)) {
                exponents += log2(distance);
                count++;
            }
        }
    return count > 0 ? exp2(exponents / count) / 2 : 0;
}

/* The rows that robust scales are fitted on. */
typedef struct {
    fdiv_rows rows[FDIV_SIDES];
    double *values;    /* room for one column of them */
    fdiv_rows to_sort; /* which of those give the quantiles */
} panel;

static fdiv_status choose_panel(fdiv_job *job, const fdiv_pair *pair, fdiv_scaling scaling,
                                panel *chosen)
{
    size_t few = pair->width > 64 ? 128 : 512;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows *rows = &chosen->rows[side];
        *rows = (fdiv_rows){NULL, 0, pair->side[side].rows};
        if (scaling == FDIV_SCALE_REFERENCE)
            FDIV_TRY(fdiv_scouts_of(job, rows->count, pair->given_width, rows));
        if (rows->count > few && !(scaling == FDIV_SCALE_REFERENCE && side == FDIV_Q)) {
            fdiv_rows some;
            FDIV_TRY(fdiv_stratified_rows(job, rows->count, few, &some));
            for (size_t i = 0; i < few; i++)
                ((uint32_t *)some.picks)[i] = (uint32_t)fdiv_row_of(*rows, some.picks[i]);
            *rows = some;
        }
    }
    size_t total = chosen->rows[FDIV_P].count + chosen->rows[FDIV_Q].count;
    FDIV_TRY(fdiv_stratified_rows(job, total,
                                  scaling == FDIV_SCALE_REFERENCE ? fdiv_max(few, 256) : total,
                                  &chosen->to_sort));
    return (chosen->values = FDIV_NEW(job, double, total + 2 * chosen->to_sort.count))
               ? FDIV_OK
               : FDIV_NO_MEMORY;
}

/* The sum of |x - centre| / count, with x kept from `low` to `high` and NaN left out. Each term is
 * scaled first, so the sum cannot overflow. */
static double clipped_deviation(const double *x, size_t count, double centre, double low,
                                double high, size_t *present)
{
    double weight = 1 / (double)count, sum = 0, other = 0; /* two chains, taken in turn */
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(x[i])) {
            double above = x[i] > low ? x[i] : low, waiting = sum;
            sum = other + fabs((above < high ? above : high) - centre) * weight;
            other = waiting;
            found++;
        }
    *present = found;
    return sum + other;
}

/* The spread is a trimmed mean deviation: unlike the quartiles' range, ties do not make it 0. */
static void fit_robust(const fdiv_pair *pair, const panel *chosen, size_t column,
                       fdiv_column_encoding *fit)
{
    const double normal_deviation = 0.779; /* this spread for a standard normal */
    double *values = chosen->values, sum = 0;
    size_t total = 0, count = 0, present = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_values from = pair->side[side].values[column];
        fdiv_rows rows = chosen->rows[side];
        for (size_t i = 0; i < rows.count; i++)
            values[total++] = fdiv_value(from, fdiv_row_of(rows, i));
    }
    double *sorted = values + total;
    for (size_t i = 0; i < chosen->to_sort.count; i++)
        count += isfinite(sorted[count] = values[fdiv_row_of(chosen->to_sort, i)]) != 0;
    if (count > 0) {
        fdiv_sort(sorted, count, sorted + count);
        size_t trim = fdiv_min(fdiv_pieces(count, 40), (count - 1) / 2);
        double low = sorted[trim], high = sorted[count - 1 - trim],
               centre = fit->centre = sorted[count / 2];
        sum = clipped_deviation(values, total, centre, low, high, &present);
    }
    double spread = present ? sum * ((double)total / (double)present / normal_deviation) : 0;
    fit->scale = reciprocal(spread > 0 ? spread : spread_of_exceptions(pair, column, fit->centre));
    if (fit->scale == 0)
        fit->scale = FDIV_SCALE_OF_CONSTANT;
}

typedef struct {
    double low, high;
} extent;

typedef struct {
    const fdiv_pair *pair;
    extent *of[FDIV_SIDES];
} extents;

/* All columns share a band of rows, so that a matrix passes through the cache once. */
static fdiv_status find_extents(fdiv_job *job, void *context, size_t side)
{
    enum { band = 256 };
    const extents *all = context;
    const fdiv_table *table = &all->pair->side[side];
    for (size_t first = 0; first < table->rows; first += band) {
        size_t last = fdiv_min(first + band, table->rows) - 1;
        for (size_t j = 0; j < all->pair->width; j++) {
            extent found = first ? all->of[side][j] : (extent){INFINITY, -INFINITY};
            for (size_t i = first; i <= last; i++) {
                double x = fdiv_value(table->values[j], i);
                found.low = x < found.low ? x : found.low;
                found.high = x > found.high ? x : found.high;
            }
            for (size_t i = first; i <= last && (found.low < -DBL_MAX || found.high > DBL_MAX); i++)
                if (isinf(fdiv_value(table->values[j], i)))
                    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                                     "%s, row %zu, column '%s': an infinite value fits in no box",
                                     table->label, i + 1, all->pair->columns[j].name);
            all->of[side][j] = found;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status fit_box(fdiv_job *job, const fdiv_pair *pair, fdiv_encoding *encoding)
{
    extents all = {pair, {FDIV_NEW(job, extent, pair->width), FDIV_NEW(job, extent, pair->width)}};
    if (!all.of[FDIV_P] || !all.of[FDIV_Q])
        return FDIV_NO_MEMORY;
    double nanoseconds = (double)(pair->side[FDIV_P].rows * pair->width);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, nanoseconds), FDIV_SIDES,
                           find_extents, &all));
    for (size_t j = 0; j < pair->width; j++) {
        double low = fmin(all.of[FDIV_P][j].low, all.of[FDIV_Q][j].low);
        double high = fmax(all.of[FDIV_P][j].high, all.of[FDIV_Q][j].high);
        encoding->column[j].centre = low <= high ? low : 0;
        encoding->column[j].scale = reciprocal(high / 2 - low / 2) / 2;
    }
    return FDIV_OK;
}

typedef struct {
    size_t count, code;
} category_count;

static int commonest_first(const void *left, const void *right)
{
    const category_count *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->code < b->code ? -1 : 1;
}

static fdiv_status fit_slots(fdiv_job *job, const fdiv_pair *pair, size_t column,
                             fdiv_column_encoding *fit)
{
    size_t labels = pair->columns[column].label_count;
    category_count *counts = FDIV_NEW(job, category_count, labels);
    if (!counts)
        return FDIV_NO_MEMORY;
    for (size_t code = 0; code < labels; code++)
        counts[code].code = code;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        for (size_t i = 0; i < table->rows; i++) {
            double code = fdiv_value(table->values[column], i);
            if (!isnan(code))
                counts[(size_t)code].count++;
        }
    if (labels > FDIV_MOST_SLOTS)
        qsort(counts, labels, sizeof *counts, commonest_first);
    fit->slots = fdiv_min(labels, FDIV_MOST_SLOTS);
    for (size_t rank = 0; rank < labels; rank++)
        fit->slot_of[counts[rank].code] =
            (uint8_t)(rank < FDIV_OWN_SLOTS
                          ? rank
                          : FDIV_OWN_SLOTS + rank % (FDIV_MOST_SLOTS - FDIV_OWN_SLOTS));
    return FDIV_OK;
}

static fdiv_status fit_column(fdiv_job *job, const fdiv_pair *pair, size_t column,
                              const panel *chosen, fdiv_column_encoding *fit)
{
    fit->slots = 1;
    fit->flags_missing = pair->side[FDIV_P].missing[column] + pair->side[FDIV_Q].missing[column];
    if (pair->columns[column].labels &&
        !(fit->slot_of = FDIV_NEW(job, uint8_t, pair->columns[column].label_count)))
        return FDIV_NO_MEMORY;
    fdiv_arena mark = job->arena;
    if (fit->slot_of)
        FDIV_TRY(fit_slots(job, pair, column, fit));
    else if (chosen)
        fit_robust(pair, chosen, column, fit);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

/* A power of two, so that sums which tie in the caller's units still tie. */
static void share_scale(fdiv_encoding *encoding)
{
    double least = INFINITY;
    for (size_t j = 0; j < encoding->columns; j++)
        if (encoding->column[j].scale > FDIV_SCALE_OF_CONSTANT)
            least = fmin(least, encoding->column[j].scale);
    encoding->mark = isfinite(least) ? ldexp(1, ilogb(least)) : 1;
    for (size_t j = 0; j < encoding->columns; j++)
        encoding->column[j].scale = encoding->mark;
}

fdiv_status fdiv_encoding_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_scaling scaling,
                              fdiv_encoding *encoding)
{
    *encoding = (fdiv_encoding){.columns = pair->width,
                                .column = FDIV_NEW(job, fdiv_column_encoding, pair->width),
                                .mark = scaling == FDIV_SCALE_BOX ? 1 : 2,
                                .limit = 1e15,
                                .isa = job->isa};
    if (!encoding->column)
        return FDIV_NO_MEMORY;
    panel chosen;
    FDIV_TRY(choose_panel(job, pair, scaling, &chosen));
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_column_encoding *fit = &encoding->column[j];
        FDIV_TRY(fit_column(job, pair, j, scaling == FDIV_SCALE_BOX ? NULL : &chosen, fit));
        fit->first = encoding->features;
        encoding->features += fit->slots + fit->flags_missing;
    }
    if (scaling == FDIV_SCALE_COMMON)
        share_scale(encoding);
    return scaling == FDIV_SCALE_BOX ? fit_box(job, pair, encoding) : FDIV_OK;
}

static double value_in(fdiv_values values, fdiv_rows rows, size_t i)
{
    return fdiv_value(values, fdiv_row_of(rows, i));
}

/* The slot or indicator that a value marks, counted from the column's first feature, or -1. */
static ptrdiff_t marked_by(const fdiv_column_encoding *fit, double x)
{
    if (isnan(x))
        return fit->flags_missing ? (ptrdiff_t)fit->slots : -1;
    return fit->slot_of ? fit->slot_of[(size_t)x] : -1;
}

static void encode_marks(const fdiv_column_encoding *fit, fdiv_values values, fdiv_rows rows,
                         float mark, float *out, size_t pitch)
{
    for (size_t f = !fit->slot_of; f < fit->slots + fit->flags_missing; f++)
        memset(out + f * pitch, 0, rows.count * sizeof *out);
    for (size_t i = 0; i < rows.count; i++) {
        ptrdiff_t marked = marked_by(fit, value_in(values, rows, i));
        if (marked >= 0)
            out[(size_t)marked * pitch + i] = mark;
    }
}

void fdiv_encode(const fdiv_encoding *encoding, const fdiv_table *table, fdiv_rows rows, float *out,
                 size_t pitch)
{
    fdiv_scaled_column numbers[256];
    for (size_t j = 0, count = 0; j < encoding->columns; j++) {
        const fdiv_column_encoding *fit = &encoding->column[j];
        fdiv_values values = table->values[j];
        float *own = out + fit->first * pitch;
        if (fit->slot_of || fit->flags_missing)
            encode_marks(fit, values, rows, (float)encoding->mark, own, pitch);
        if (!fit->slot_of)
            numbers[count++] =
                (fdiv_scaled_column){values.data, values.stride, values.type == FDIV_FLOAT32,
                                     fit->centre, fit->scale,    own};
        if (count == FDIV_COUNT(numbers) || j + 1 == encoding->columns) {
            fdiv_scaling_kernels_for(encoding->isa)
                ->scale(numbers, count, rows.picks, rows.first, rows.count, (float)encoding->limit);
            count = 0;
        }
    }
}

void fdiv_encode_double(const fdiv_encoding *encoding, const fdiv_table *table, fdiv_rows rows,
                        double *out, size_t pitch)
{
    memset(out, 0, encoding->features * pitch * sizeof *out);
    for (size_t j = 0; j < encoding->columns; j++) {
        const fdiv_column_encoding *fit = &encoding->column[j];
        for (size_t i = 0; i < rows.count; i++) {
            double x = value_in(table->values[j], rows, i);
            ptrdiff_t marked = marked_by(fit, x);
            if (marked >= 0)
                out[(fit->first + (size_t)marked) * pitch + i] = encoding->mark;
            else if (!isnan(x))
                out[fit->first * pitch + i] =
                    fdiv_clamp((x - fit->centre) * fit->scale, -encoding->limit, encoding->limit);
        }
    }
}
