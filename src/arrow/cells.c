#include "arrow/cells.h"

#include "arrow/text.h"
#include "base/double_double.h"
#include "base/numeric.h"
#include "ingest/large_numbers.h"
#include "ingest/word_pool.h"

/* One column while it is made. Its cells and remainders are in the sample's arena. */
typedef struct {
    fdiv_job *job;
    fdiv_sample *sample;
    const char *name;
    fdiv_arrow_rows rows;
    double *cells;
    float *remainders;
    fdiv_word_pool words;
    bool has_accents; /* or any other character that is not ASCII */
} column;

fdiv_status fdiv_arrow_refuse(fdiv_error *error, const fdiv_sample *sample, const char *name,
                              const char *fault)
{
    return FDIV_FAIL(error, FDIV_BAD_INPUT, "%s%s%s%s: the Arrow data cannot be read: %s",
                     sample->label ? sample->label : "a sample", name ? ", column '" : "",
                     fdiv_shorten(name ? name : "", 60).text, name ? "'" : "", fault);
}

static fdiv_status allocate(const column *self, size_t size, void **memory)
{
    *memory = fdiv_arena_allocate(&self->sample->arena, self->sample->rows, size);
    return *memory ? FDIV_OK
                   : FDIV_FAIL(self->job->error, FDIV_NO_MEMORY,
                               "out of memory while reading Arrow data");
}

/* ---- Numbers ------------------------------------------------------------------------------- */

/* IEEE 754's binary16. */
static float half_at(const fdiv_arrow_rows *rows, int64_t position)
{
    int bits = (int)fdiv_arrow_integer(rows->array->buffers[1], position, 2, true);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                     : (float)fraction * 0x1p-24F;
    return bits >> 15 ? -magnitude : magnitude;
}

static fdiv_status add_floats(column *self, fdiv_meaning meaning)
{
    const fdiv_arrow_rows rows = self->rows;
    size_t count = self->sample->rows;
    fdiv_type type = rows.type.size == 8 ? FDIV_FLOAT64 : FDIV_FLOAT32;
    fdiv_values values = {NULL, (ptrdiff_t)fdiv_size_of(type), type};
    void *copy = NULL;
    if (!rows.at && !fdiv_arrow_validity(rows.array) && rows.type.size > 2) {
        values.data = fdiv_arrow_value(&rows, rows.first);
        values.stride *= rows.step;
    } else {
        FDIV_TRY(allocate(self, fdiv_size_of(type), &copy));
        values.data = copy;
    }
    const fdiv_values all = {rows.array->buffers[1], (ptrdiff_t)rows.type.size, type};
    for (size_t i = 0; copy && i < count; i++) {
        int64_t position = fdiv_arrow_position(&rows, i);
        double x = position < 0          ? NAN
                   : rows.type.size == 2 ? half_at(&rows, position)
                                         : fdiv_value(all, (size_t)position);
        if (type == FDIV_FLOAT64)
            ((double *)copy)[i] = x;
        else
            ((float *)copy)[i] = (float)x;
    }
    return fdiv_sample_add_column(self->sample,
                                  (fdiv_given_column){self->name, values, .meaning = meaning},
                                  self->job->error);
}

/* In seconds. A month has 30 days, as it has where SQL orders intervals. */
static double interval_at(const fdiv_arrow_rows *rows, int64_t position)
{
    const char *at = fdiv_arrow_value(rows, position);
    double first = (double)fdiv_arrow_integer(at, 0, 4, false);
    if (rows->type.size == 4)
        return first * 30 * 86400;
    double second = (double)fdiv_arrow_integer(at, 1, 4, false);
    return rows->type.size == 8
               ? first * 86400 + second / 1e3
               : (first * 30 + second) * 86400 + (double)fdiv_arrow_integer(at, 1, 8, false) / 1e9;
}

/* An integer of any size, in two's complement with its low bytes first. Returns the part of its
 * magnitude that lies past 128 bits. */
static fdiv_magnitude magnitude_at(const fdiv_arrow_rows *rows, int64_t position, bool *is_negative,
                                   fdiv_magnitude *magnitude)
{
    fdiv_magnitude halves[2];
    const char *at = fdiv_arrow_value(rows, position);
    *is_negative = !rows->type.is_unsigned && at[rows->type.size - 1] & 0x80;
    memset(halves, *is_negative ? 0xff : 0, sizeof halves);
    memcpy(halves, at, (size_t)rows->type.size);
    *magnitude = *is_negative ? -halves[0] : halves[0];
    return *is_negative ? ~halves[1] + (halves[0] == 0) : halves[1];
}

static fdiv_double_double append_bits(fdiv_double_double number, fdiv_magnitude bits)
{
    for (int k = 0; k < 4; k++, bits <<= 32) {
        fdiv_double_double sum = fdiv_exact_sum(number.high * 0x1p32, (uint32_t)(bits >> 96));
        number = (fdiv_double_double){sum.high, number.low * 0x1p32 + sum.low};
    }
    return number;
}

/* Decimals, and the integers that a double would round. `power` is 10^|scale|. */
static fdiv_status read_exactly(column *self, size_t row, int64_t position,
                                fdiv_double_double power)
{
    bool is_negative = false;
    fdiv_magnitude low = 0, high = magnitude_at(&self->rows, position, &is_negative, &low);
    int scale = self->rows.type.scale;
    double *cell = &self->cells[row];
    if (scale == 0 && !high && low > UINT64_MAX) {
        fdiv_digits digits = fdiv_digits_of(is_negative, low);
        return fdiv_word_pool_add(self->job, &self->words, digits.text, strlen(digits.text), cell);
    }
    bool is_small = !high && low < (uint64_t)1 << 53;
    if (is_small && scale >= 0 && scale <= 22) { /* both are exact, so this rounds once */
        *cell = (double)(uint64_t)low / power.high;
    } else if (scale != 0 || high) {
        const fdiv_double_double zero = {0};
        fdiv_double_double whole = append_bits(high ? append_bits(zero, high) : zero, low);
        *cell =
            (scale > 0 ? fdiv_long_quotient(whole, power) : fdiv_long_product(whole, power)).high;
    } else {
        FDIV_TRY(self->remainders ? FDIV_OK
                                  : allocate(self, sizeof(float), (void **)&self->remainders));
        *cell = (double)(uint64_t)low;
        int64_t remainder = (int64_t)((uint64_t)low - (*cell < 0x1p64 ? (uint64_t)*cell : 0));
        self->remainders[row] = (float)(is_negative ? -remainder : remainder);
    }
    *cell = is_negative ? -*cell : *cell;
    return FDIV_OK;
}

/* Returns whether any may be rounded. Inlined for each size, so that no loop tests the size. */
static inline __attribute__((always_inline)) bool read_sized(column *self, int64_t size)
{
    const fdiv_arrow_rows rows = self->rows;
    const void *buffer = rows.array->buffers[1];
    double *restrict cells = self->cells;
    size_t count = self->sample->rows;
    bool is_plain =
        !rows.at && rows.step == 1 && !fdiv_arrow_validity(rows.array) && !rows.type.is_unsigned;
    /* Only AVX-512 converts 64-bit integers in vectors. Those within 2^51 of 0 can instead be put
     * into the fraction of 2^52. */
    uint64_t bits = 0;
    for (size_t i = 0; is_plain && i < count; i++) {
        int64_t x = fdiv_arrow_integer(buffer, rows.first + (int64_t)i, size, false);
        uint64_t raised = (uint64_t)x + (UINT64_C(1) << 51), stored = raised | UINT64_C(0x433)
                                                                                   << 52;
        double shifted = 0;
        memcpy(&shifted, &stored, sizeof shifted);
        cells[i] = shifted - 0x1.8p52;
        bits |= raised;
    }
    if (is_plain && bits >> 52 == 0)
        return false;
    bits = 0; /* has only the low 53 while all lie within 2^52 of 0 */
    for (size_t i = 0; i < count; i++) {
        int64_t position = fdiv_arrow_position(&rows, i);
        int64_t x =
            position < 0 ? 0 : fdiv_arrow_integer(buffer, position, size, rows.type.is_unsigned);
        cells[i] = position < 0                     ? NAN
                   : x < 0 && rows.type.is_unsigned ? (double)(uint64_t)x
                                                    : (double)x;
        bits |= (uint64_t)x + (rows.type.is_unsigned ? 0 : UINT64_C(1) << 52);
    }
    return bits >> 53;
}

static fdiv_status read_integers(column *self)
{
    const fdiv_arrow_type type = self->rows.type;
    size_t count = self->sample->rows;
    fdiv_double_double power = {1, 0};
    for (int k = 0; k < type.scale || k < -type.scale; k++)
        power = fdiv_long_product(power, (fdiv_double_double){10, 0});
    bool is_decimal = *self->rows.schema->format == 'd';
    if (is_decimal || type.size > 8) {
        for (size_t i = 0; i < count; i++) {
            int64_t position = fdiv_arrow_position(&self->rows, i);
            self->cells[i] = NAN;
            FDIV_TRY(position < 0 ? FDIV_OK : read_exactly(self, i, position, power));
        }
        return FDIV_OK;
    }
    bool may_round = type.size == 8   ? read_sized(self, 8)
                     : type.size == 4 ? read_sized(self, 4)
                     : type.size == 2 ? read_sized(self, 2)
                                      : read_sized(self, 1);
    double *cells = self->cells;
    if (type.period.step)
        for (size_t i = 0; i < count; i++)
            cells[i] = fdiv_arrow_start_of(type.period, cells[i]);
    else if (type.scale || type.factor != 1)
        for (size_t i = 0; i < count; i++)
            cells[i] = cells[i] * type.factor / power.high;
    else if (may_round && !type.is_date)
        for (size_t i = 0; i < count; i++)
            if (fabs(cells[i]) >= 0x1p53)
                FDIV_TRY(read_exactly(self, i, fdiv_arrow_position(&self->rows, i), power));
    return FDIV_OK;
}

/* ---- Text ---------------------------------------------------------------------------------- */

static fdiv_status read_word(column *self, int64_t position, double *cell)
{
    fdiv_arrow_spelling spelling;
    fdiv_arrow_text word = fdiv_arrow_text_at(&self->rows, position, &spelling, &self->has_accents);
    return word.length < 0
               ? fdiv_arrow_refuse(self->job->error, self->sample, self->name,
                                   "a text lies outside of its buffer")
               : fdiv_word_pool_add(self->job, &self->words, word.bytes, (size_t)word.length, cell);
}

static fdiv_status read_words(column *self)
{
    const fdiv_arrow_rows rows = self->rows;
    size_t count = self->sample->rows;
    /* The rows of a dictionary or of runs come to the same few positions. */
    bool repeats = rows.at && (size_t)rows.array->length <= count;
    double *known = repeats ? FDIV_NEW(self->job, double, (size_t)rows.array->length) : NULL;
    for (size_t i = 0; i < count; i++) {
        int64_t position = fdiv_arrow_position(&rows, i);
        double *cell =
            known && position >= 0 ? known + (position - rows.array->offset) : self->cells + i;
        if (position >= 0 && *cell == 0)
            FDIV_TRY(read_word(self, position, cell));
        self->cells[i] = position < 0 ? NAN : *cell;
    }
    return FDIV_OK;
}

static fdiv_status read_others(column *self)
{
    const fdiv_arrow_rows rows = self->rows;
    double truths[2] = {0};
    if (rows.type.kind == FDIV_ARROW_BOOLEAN) {
        FDIV_TRY(fdiv_word_pool_add(self->job, &self->words, "false", 5, &truths[0]));
        FDIV_TRY(fdiv_word_pool_add(self->job, &self->words, "true", 4, &truths[1]));
    }
    for (size_t i = 0; i < self->sample->rows; i++) {
        int64_t position = fdiv_arrow_position(&rows, i);
        self->cells[i] = position < 0 ? NAN
                         : rows.type.kind == FDIV_ARROW_BOOLEAN
                             ? truths[fdiv_arrow_bit(rows.array->buffers[1], position)]
                             : interval_at(&rows, position);
    }
    return FDIV_OK;
}

static fdiv_status add_column(column *self, fdiv_meaning meaning)
{
    fdiv_sample *sample = self->sample;
    fdiv_error *error = self->job->error;
    bool is_normalised = self->has_accents && sample->normaliser;
    size_t size = self->words.size, room = is_normalised ? FDIV_NFC_GROWTH * size : size;
    char *words = size ? FDIV_NEW(self->job, char, room) : NULL, *end = words;
    for (size_t w = 0; words && w < self->words.count; w++)
        end = fdiv_copy_text(end, self->words.words[w]) + 1;
    size = is_normalised ? sample->normaliser(words, size, room) : size;
    if (is_normalised && (size == 0 || size > room))
        return fdiv_arrow_refuse(error, sample, self->name, "its text cannot be normalised");
    FDIV_TRY(fdiv_sample_add_cells(sample, self->name, meaning, self->cells, words, size, error));
    return self->remainders ? fdiv_sample_set_remainders(sample, self->remainders, error) : FDIV_OK;
}

fdiv_status fdiv_arrow_add_cells(fdiv_job *job, fdiv_sample *sample, const char *name,
                                 fdiv_meaning meaning, const fdiv_arrow_rows *rows)
{
    column self = {job, sample, name, .rows = *rows};
    fdiv_arrow_kind kind = rows->type.kind;
    if (kind == FDIV_ARROW_FLOAT)
        return add_floats(&self, meaning);
    FDIV_TRY(allocate(&self, sizeof(double), (void **)&self.cells));
    FDIV_TRY(kind == FDIV_ARROW_INTEGER ? read_integers(&self)
             : kind >= FDIV_ARROW_TEXT  ? read_words(&self)
                                        : read_others(&self));
    return add_column(&self, rows->type.is_date ? FDIV_DATES : meaning);
}
