/* Arrow's decimals must be the doubles that their text would be, or equal tables would differ. */
#include "support.h"

#include "arrow/abi.h"
#include "ingest/sample.h"

enum { rows = 200, limbs = 8, most_digits = 76 };

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void append_digit(uint32_t number[limbs], uint64_t carry)
{
    for (int k = 0; k < limbs; k++, carry >>= 32)
        number[k] = (uint32_t)(carry += 10 * (uint64_t)number[k]);
}

/* Half of the numbers end in zeros, as short values do in a column of a large scale. */
static void check_scale(int scale, fdiv_random *random)
{
    uint32_t numbers[rows][limbs] = {{0}};
    double expected[rows];
    char format[32], text[most_digits + 8];
    for (int i = 0; i < rows; i++) {
        int length = 1 + (int)fdiv_random_below(random, most_digits);
        for (int k = 0; k < length; k++) {
            uint64_t digit = i % 2 && k > 5 ? 0 : fdiv_random_below(random, 10);
            append_digit(numbers[i], digit);
            text[k] = (char)('0' + digit);
        }
        fdiv_format(text + length, 8, "e%d", -scale);
        expected[i] = fdiv_strtod(text, NULL);
    }
    fdiv_format(format, sizeof format, "d:%d,%d,256", most_digits, scale);
    const struct ArrowSchema schema = {format, "x", .release = release_schema};
    const struct ArrowArray array = {
        rows, .n_buffers = 2, .buffers = (const void *[]){NULL, numbers}, .release = release_array};
    fdiv_sample *sample = fdiv_sample_new(rows, NULL);
    assert_int_equal(fdiv_sample_add_arrow(sample, "x", &schema, &array, NULL), FDIV_OK);
    for (size_t i = 0; i < rows; i++) {
        /* Here a short number can lie exactly between two doubles, and either is as near. */
        bool may_tie = expected[i] >= 0x1p53 && expected[i] < 1e30;
        double step = nextafter(expected[i], INFINITY) - expected[i];
        assert_close(fdiv_value(sample->columns[0].values, i), expected[i], may_tie ? step : 0);
    }
    fdiv_sample_free(sample);
}

TEST(a_decimal_is_the_nearest_double)
{
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (int scale = -200; scale <= 200; scale++)
        if (scale != 0) /* whole numbers keep all their digits */
            check_scale(scale, &random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_decimal_is_the_nearest_double)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
