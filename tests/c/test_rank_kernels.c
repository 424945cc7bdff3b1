/* The kernels behind ranking and slicing, on every instruction set, against plain doubles. */
#include "support.h"

#include "kernels/compander.h"
#include "kernels/cumulative.h"
#include "kernels/moments.h"
#include "kernels/product.h"
#include "kernels/scaling.h"

static const size_t lengths[] = {1, 3, 4, 7, 8, 9, 15, 16, 17, 63, 64, 65, 81, 200};
enum { most = 200 + FDIV_MAX_LANES };

#define FOR_EACH_LENGTH(length)                                                                    \
    for (size_t at = 0, length; at < FDIV_COUNT(lengths) && ((length) = lengths[at]);              \
         at++) /* NOLINT(bugprone-macro-parentheses) */

TEST(product)
{
    enum { height = 7, depth = 5 };
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    float left[depth][height], right[depth][most], out[height][most];
    for (int k = 0; k < depth; k++)
        for (int n = 0; n < most; n++)
            left[k][n % height] = right[k][n] = (float)fdiv_random_normal(&random);
    FOR_EACH_ISA (isa)
        for (size_t length = FDIV_MAX_LANES; length < most; length += FDIV_MAX_LANES) {
            fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){
                height, depth, length, left[0], 1, height, right[0], most, out[0], most});
            for (int i = 0; i < height; i++)
                for (size_t n = 0; n < length; n++) {
                    double sum = 0;
                    for (int k = 0; k < depth; k++)
                        sum += (double)left[k][i] * right[k][n];
                    assert_close(out[i][n], sum, 1e-5);
                }
        }
}

TEST(a_product_too_large_for_the_cache)
{
    enum { height = 7, depth = 77, length = 512 };
    static float left[height][depth], right[depth][length], out[height][length];
    for (int k = 0; k < depth; k++)
        for (int n = 0; n < length; n++)
            left[n % height][k] = right[k][n] = (float)((k * 31 + n * 17) % 23 - 11);
    FOR_EACH_ISA (isa) {
        fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){
            height, depth, length, left[0], depth, 1, right[0], length, out[0], length});
        for (int at = 0; at < height * length; at++) {
            double sum = 0;
            for (int k = 0; k < depth; k++)
                sum += left[at / length][k] * right[k][at % length];
            assert_close(out[at / length][at % length], sum, 0);
        }
    }
}

enum { matrix_rows = 43, matrix_width = 19 };

static void check_matrix(fdiv_isa isa, bool is_float, bool by_rows, const uint32_t *picks)
{
    enum { cells = matrix_rows * matrix_width };
    static double wide[cells];
    static float narrow[cells], out[matrix_width][matrix_rows];
    for (int i = 0; i < cells; i++)
        wide[i] = narrow[i] = i % 29 == 3 ? NAN : (float)(i % 101);
    size_t down = by_rows ? matrix_width : 1, across = by_rows ? 1 : matrix_rows;
    fdiv_scaled_column columns[matrix_width];
    for (size_t j = 0; j < matrix_width; j++)
        columns[j] = (fdiv_scaled_column){
            {is_float ? (char *)&narrow[j * across] : (char *)&wide[j * across],
             (ptrdiff_t)(down * (is_float ? sizeof *narrow : sizeof *wide)),
             is_float ? FDIV_FLOAT32 : FDIV_FLOAT64},
            (double)j,
            1 + (double)j,
            out[j]};
    fdiv_scaling_kernels_for(isa)->scale(columns, matrix_width, picks, 1, matrix_rows - 1, 900);
    for (size_t j = 0; j < matrix_width; j++)
        for (size_t i = 1; i < matrix_rows; i++) {
            double x = wide[(picks ? picks[i] : i) * down + j * across];
            assert_close(out[j][i - 1], isnan(x) ? 0 : fmin((x - (double)j) * (1 + (double)j), 900),
                         0);
        }
}

TEST(scaling_a_matrix_in_any_layout)
{
    uint32_t picks[matrix_rows];
    for (uint32_t i = 0; i < matrix_rows; i++)
        picks[i] = i * 5 % matrix_rows;
    FOR_EACH_ISA (isa)
        for (int kind = 0; kind < 8; kind++)
            check_matrix(isa, kind & 1, kind & 2, kind & 4 ? picks : NULL);
}

TEST(scaling)
{
    double wide[most];
    float narrow[most][3], out[2][most];
    uint32_t picks[most];
    for (uint32_t i = 0; i < most; i++) {
        wide[i] = i % 7 == 3 ? NAN : i % 11 == 5 ? -INFINITY : 1e9 + i;
        narrow[i][1] = (float)i / 4;
        picks[i] = i * 5 % most;
    }
    fdiv_scaled_column columns[] = {
        {{(char *)wide, sizeof *wide, FDIV_FLOAT64}, 1e9, 0.5, out[0]},
        {{(char *)&narrow[most - 1][1], -(ptrdiff_t)sizeof *narrow, FDIV_FLOAT32}, 3, 2, out[1]}};
    FOR_EACH_ISA (isa)
        FOR_EACH_LENGTH (length) {
            const uint32_t *rows = length % 2 ? picks : NULL;
            out[0][length] = 7;
            fdiv_scaling_kernels_for(isa)->scale(columns, 2, rows, 2, length, 50);
            for (size_t i = 0; i < length; i++) {
                size_t row = rows ? rows[2 + i] : 2 + i;
                assert_close(out[0][i],
                             isnan(wide[row]) ? 0 : fdiv_clamp((wide[row] - 1e9) / 2, -50, 50), 0);
                assert_close(out[1][i], fdiv_clamp((narrow[most - 1 - row][1] - 3) * 2, -50, 50),
                             0);
            }
            assert_close(out[0][length], 7, 0);
        }
}

static double plain_position(const fdiv_compander *compander, double x)
{
    double y = (x - compander->centre) * compander->scale, half = compander->steps / 2.0;
    if (!compander->octaves)
        return half * (1 + y / (1 + fabs(y)));
    int exponent = 0;
    double mantissa = frexp(1 + fabs(y), &exponent);
    return half + copysign(fmin((exponent + 2 * mantissa - 2) / compander->octaves, 1) * half, y);
}

TEST(companding)
{
    const fdiv_compander plain = {0.25, 2, 256, 0}, by_octaves = {0.25, 2, 256, 8};
    fdiv_random random = fdiv_random_stream(2, "test", 0);
    double x[most];
    float floats[most];
    for (int i = 0; i < most; i++)
        x[i] = floats[i] = (float)sinh(3 * fdiv_random_normal(&random));
    FOR_EACH_ISA (isa)
        FOR_EACH_LENGTH (length) {
            const fdiv_compander_kernels *kernels = fdiv_compander_kernels_for(isa);
            int32_t bins[3][most];
            uint32_t counts[256] = {0};
            kernels->quantise(&by_octaves, x, length, bins[0]);

            kernels->quantise_floats(&plain, floats, length, bins[1]);
            kernels->count_floats(&plain, floats, length, bins[2], counts);
            for (size_t i = 0; i < length; i++) {
                for (int k = 0; k < 3; k++)
                    assert_close(bins[k][i] + 0.5, plain_position(k ? &plain : &by_octaves, x[i]),
                                 0.52);
                counts[bins[2][i]]--;
            }
            assert_memory_equal(counts, (uint32_t[256]){0}, sizeof counts);
        }
}

TEST(companding_keeps_the_extremes_in_range)
{
    const double x[] = {-INFINITY, -1e308, 1e308, INFINITY, NAN};
    const float floats[FDIV_MAX_LANES] = {-INFINITY, -3e38F, 3e38F, INFINITY};
    const int32_t expected[] = {0, 0, 63, 63, 64};
    FOR_EACH_ISA (isa) {
        int32_t bins[FDIV_MAX_LANES];
        fdiv_compander_kernels_for(isa)->quantise(&(fdiv_compander){0, 1, 64, 8}, x, 5, bins);
        assert_memory_equal(bins, expected, 5 * sizeof *bins);
        fdiv_compander_kernels_for(isa)->quantise_floats(&(fdiv_compander){0, 1, 64, 0}, floats, 4,
                                                         bins);
        assert_memory_equal(bins, expected, 4 * sizeof *bins);
    }
}

/* A bin's part of the mean of x^k times the ramp to the power `ramped`, by the midpoint rule. */
static double plain_mean(const fdiv_stretch *stretch, size_t c, int k, int ramped)
{
    enum { steps = 400 };
    double start = stretch->q[c], width = stretch->q[c + 1] - start, sum = 0;
    double a = fmax(start, stretch->low), b = fmin(start + width, stretch->high);
    for (int step = 0; step < steps; step++) {
        double u = a + (b - a) * (step + 0.5) / steps;
        double x = 2 * (u - stretch->low) / (stretch->high - stretch->low) - 1;
        sum += pow(x, k) * (ramped ? width > 0 ? (u - start) / width : 0 : 1);
    }
    return sum / steps * (width > 0 ? (b - a) / width : 1);
}

TEST(moments_and_means)
{
    double p[most] = {0}, q[most] = {0};
    for (int c = 1; c < most; c++) {
        p[c] = p[c - 1] + c % 4;
        q[c] = q[c - 1] + (c % 3 == 2 ? 0 : 1 + c % 5);
    }
    const double first[FDIV_TERMS] = {[11] = 1}, second[FDIV_TERMS] = {[10] = 1};
    FOR_EACH_ISA (isa)
        for (size_t count = 1; count < 20; count += 3) {
            fdiv_stretch stretch = {p, q, count, 0.5, q[count] - 0.25};
            double moments[FDIV_TERMS], means[3][most] = {0};
            fdiv_moments_kernels_for(isa)->gather(&stretch, moments);
            fdiv_moments_kernels_for(isa)->average(&stretch, first, second,
                                                   (fdiv_bin_means){means[0], means[1], means[2]});
            for (size_t c = 0; c < count; c++) {
                for (int k = 0; k < FDIV_TERMS; k++)
                    moments[k] -= (p[c + 1] - p[c]) * plain_mean(&stretch, c, k, 0);
                assert_close(means[0][c], plain_mean(&stretch, c, 11, 0), 1e-4);
                assert_close(means[1][c], plain_mean(&stretch, c, 10, 0), 1e-4);
                assert_close(means[2][c], plain_mean(&stretch, c, 10, 1), 1e-4);
            }
            for (int k = 0; k < FDIV_TERMS; k++)
                assert_close(moments[k], 0, 1e-4);
            assert_close(means[0][count], 0, 0);
        }
}

TEST(centring)
{
    FOR_EACH_ISA (isa)
        FOR_EACH_LENGTH (length) {
            double before[most + 1] = {0}, values[most], mean = 0, variance = 0;
            for (size_t c = 0; c < most; c++) {
                before[c + 1] = before[c] + (double)(1 + c % 3);
                values[c] = sin((double)c);
            }
            for (size_t c = 0; c < length; c++)
                mean += values[c] * (double)(1 + c % 3) / before[length];
            for (size_t c = 0; c < length; c++)
                variance += fdiv_square(values[c] - mean) * (double)(1 + c % 3) / before[length];
            assert_close(fdiv_cumulative_kernels_for(isa)->centre(before, length, values), variance,
                         1e-13);
            assert_close(values[length - 1], sin((double)length - 1) - mean, 1e-13);
        }
}

TEST(sums_over_cumulative_counts)
{
    uint32_t counts[most];
    int32_t bin_of[most];
    double rise[most];
    for (size_t c = 0; c < most; c++) {
        counts[c] = c == 5 ? UINT32_MAX : (uint32_t)(1 + c % 3);
        bin_of[c] = (int32_t)(c * 7 % most);
        rise[c] = cos((double)c);
    }
    FOR_EACH_ISA (isa)
        FOR_EACH_LENGTH (length) {
            const fdiv_cumulative_kernels *kernels = fdiv_cumulative_kernels_for(isa);
            double before[most + 1] = {0}, within[most], sums[most], above = 0, squares = 0;
            for (size_t c = 0; c < most; c++)
                within[c] = sums[c] = sin((double)c);
            kernels->accumulate(counts, length, 1, before);
            kernels->sum_above(before, length, rise, within);
            double found = kernels->add_to_rows(rise, bin_of, length, sums);
            for (size_t c = length; c-- > 0;) {
                double share = counts[c] / before[length];
                assert_close(before[c + 1] - before[c], counts[c], 0);
                assert_close(within[c], above + share * sin((double)c), 1e-13);
                assert_close(sums[c], sin((double)c) + rise[bin_of[c]], 1e-15);
                above += share * rise[c];
                squares += fdiv_square(rise[bin_of[c]]);
            }
            assert_close(found, squares, 1e-12);
            assert_close(sums[length], sin((double)length), 0);
        }
}

TEST(the_one_wide_bin_is_found_wherever_it_lies)
{
    FOR_EACH_ISA (isa)
        FOR_EACH_LENGTH (length)
            for (size_t wide = 0; wide < length; wide++) {
                const fdiv_cumulative_kernels *kernels = fdiv_cumulative_kernels_for(isa);
                double p[most + 1] = {0}, q[most + 1] = {0};
                uint8_t is_atom[most] = {0};
                for (size_t c = 0; c < most; c++) {
                    p[c + 1] = p[c] + (c == wide ? 50 : 0);
                    q[c + 1] = q[c] + (c == wide ? 50 : 1);
                }
                assert_int_equal(kernels->find_wide(p, q, length, 0, 64), wide);
                assert_int_equal(kernels->find_wide(p, q, length, wide + 1, 64), length);
                assert_close(kernels->find_worst(p, q, length, is_atom, 64).overlap,
                             wide + 1 < length ? 50 / q[length] : 0, 1e-15);
                is_atom[wide] = 1;
                assert_close(kernels->find_worst(p, q, length, is_atom, 64).overlap, 0, 0);
            }
}

TEST(banded_products)
{
    enum { length = 24 };
    double rows[FDIV_TERMS][length], weights[FDIV_TERMS], with[length];
    for (int k = 0; k < FDIV_TERMS; k++)
        for (int n = 0; n < length; n++) {
            rows[k][n] = sin(k * length + n);
            weights[k] = cos(k);
            with[n] = cos(2 * n);
        }
    FOR_EACH_ISA (isa) {
        double sum[length] = {5}, dots[FDIV_TERMS];
        fdiv_moments_kernels_for(isa)->add_rows(rows[0], length, weights, sum);
        fdiv_moments_kernels_for(isa)->dot_rows(rows[0], length, with, dots);
        for (int k = 0; k < FDIV_TERMS; k++) {
            for (int n = 0; n < length; n++) {
                sum[n] -= weights[k] * rows[k][n];
                dots[k] -= with[n] * rows[k][n];
            }
            assert_close(dots[k], 0, 1e-13);
        }
        for (int n = 0; n < length; n++)
            assert_close(sum[n], n ? 0 : 5, 1e-13);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(product),
        cmocka_unit_test(a_product_too_large_for_the_cache),
        cmocka_unit_test(scaling_a_matrix_in_any_layout),
        cmocka_unit_test(scaling),
        cmocka_unit_test(companding),
        cmocka_unit_test(companding_keeps_the_extremes_in_range),
        cmocka_unit_test(moments_and_means),
        cmocka_unit_test(centring),
        cmocka_unit_test(sums_over_cumulative_counts),
        cmocka_unit_test(the_one_wide_bin_is_found_wherever_it_lies),
        cmocka_unit_test(banded_products),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
