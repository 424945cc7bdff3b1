/* The loss on every instruction set, against its N x M formula in plain doubles. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { most_rows = 300, most_width = 17, most_slices = 66, order = 12 };

typedef struct {
    size_t rows[2], width, slices;
    double points[2][most_rows * most_width], directions[most_slices * most_width];
} problem;

static void squash(double values[2][most_rows], const size_t rows[2])
{
    double centre = 0, spread = INFINITY;
    for (int fit = 0; fit < 3; fit++) {
        double sums[3] = {0};
        for (size_t j = 0; j < rows[1]; j++)
            for (int k = 0; k < 3; k++)
                sums[k] +=
                    pow(values[1][j], k) / (1 + pow((values[1][j] - centre) / spread / 3, 4));
        centre = sums[1] / sums[0];
        spread = sqrt(sums[2] / sums[0] - centre * centre);
    }
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < rows[side]; i++)
            values[side][i] =
                (values[side][i] - centre) / (2 * spread + fabs(values[side][i] - centre));
}

static double dense_slice(double values[2][most_rows], const size_t rows[2])
{
    double histograms[2][order + 1] = {0}, loss = 0;
    squash(values, rows);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < rows[side]; i++) {
            double rank = 0, choose = 1;
            for (size_t j = 0; j < rows[1]; j++)
                rank += 1 / (1 + exp((values[1][j] - values[side][i]) / 0.15)) / (double)rows[1];
            for (int n = 0; n <= order; choose *= (order - n) / (n + 1.0), n++)
                histograms[side][n] +=
                    choose * pow(rank, n) * pow(1 - rank, order - n) / (double)rows[side];
        }
    for (int n = 0; n <= order; n++) {
        double p = histograms[0][n] + 1e-4 / (order + 1), q = histograms[1][n] + 1e-4 / (order + 1);
        loss += p * log(p / q);
    }
    return loss;
}

/* The loss with one side moved by `step` times `along`. */
static double dense(const problem *p, int moved, const double *along, double step)
{
    double loss = 0;
    for (size_t s = 0; s < p->slices; s++) {
        double values[2][most_rows] = {0};
        for (int side = 0; side < 2; side++)
            for (size_t i = 0; i < p->rows[side] * p->width; i++)
                values[side][i / p->width] +=
                    (p->points[side][i] + (side == moved ? step * along[i] : 0)) *
                    p->directions[s * p->width + i % p->width];
        loss += dense_slice(values, p->rows) / (double)p->slices;
    }
    return loss;
}

static double run(const problem *p, fdiv_type type, double gradients[2][most_rows * most_width])
{
    static float narrow[4][most_rows * most_width];
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < FDIV_COUNT(narrow[0]); i++)
            narrow[side][i] = (float)p->points[side][i];
    float narrow_value = 0;
    double value = 0;
    fdiv_batches batches[] = {
        [FDIV_FLOAT64] = {FDIV_FLOAT64, p->width, p->rows[0], p->rows[1], p->points[0],
                          p->points[1], &value, gradients[0], gradients[1], 0},
        [FDIV_FLOAT32] = {FDIV_FLOAT32, p->width, p->rows[0], p->rows[1], narrow[0], narrow[1],
                          &narrow_value, narrow[2], narrow[3], 0}};
    fdiv_options *options = fdiv_options_new();
    assert_int_equal(fdiv_options_set(options, "order", "12", NULL), FDIV_OK);
    assert_int_equal(fdiv_options_set(options, "reach", "1e9", NULL), FDIV_OK);
    fdiv_options_set_directions(options, p->directions, p->slices, p->width);
    assert_int_equal(fdiv_loss(&batches[type], options, NULL), FDIV_OK);
    fdiv_options_free(options);
    for (int side = 0; side < 2 && type == FDIV_FLOAT32; side++)
        for (size_t i = 0; i < FDIV_COUNT(narrow[0]); i++)
            gradients[side][i] = narrow[2 + side][i];
    return type == FDIV_FLOAT32 ? narrow_value : value;
}

static void check(size_t x_rows, size_t y_rows, size_t width, size_t slices)
{
    static problem p;
    static double along[most_rows * most_width], gradients[2][most_rows * most_width];
    p = (problem){.rows = {x_rows, y_rows}, .width = width, .slices = slices};
    fdiv_random random = fdiv_random_stream(0, "loss test", x_rows);
    for (size_t i = 0; i < FDIV_COUNT(along); i++) {
        p.points[0][i] = 0.3 + 1.5 * fdiv_random_normal(&random);
        p.points[1][i] = fdiv_random_normal(&random);
        p.directions[i % FDIV_COUNT(p.directions)] = fdiv_random_normal(&random);
        along[i] = fdiv_random_normal(&random);
    }
    double value = dense(&p, 0, along, 0), slopes[2];
    for (int side = 0; side < 2; side++)
        slopes[side] = (dense(&p, side, along, 1e-6) - dense(&p, side, along, -1e-6)) / 2e-6;

    FOR_EACH_ISA (isa)
        for (fdiv_type type = FDIV_FLOAT64; type <= FDIV_FLOAT32; type++) {
            putenv((char *[]){"FDIV_ISA=baseline", "FDIV_ISA=avx2", "FDIV_ISA=avx512"}[isa]);
            assert_close(run(&p, type, gradients), value, 1e-4 * value);
            putenv((char *){"FDIV_ISA="});
            for (int side = 0; side < 2; side++) {
                double slope = 0, square = 0;
                for (size_t i = 0; i < p.rows[side] * width; i++) {
                    slope += gradients[side][i] * along[i];
                    square += fdiv_square(gradients[side][i]);
                }
                assert_close(slope, slopes[side], 1e-3 * sqrt(square));
            }
        }
}

TEST(agrees_below_at_and_above_each_tile)
{
    check(1, 3, 1, 1);
    check(15, 17, 3, 66);
    check(64, 63, 16, 16);
    check(65, 256, 17, 5);
    check(300, 257, 2, 3);
}

TEST(long_samples_count_every_row)
{
    enum { period = 100, rows = 9000 };
    static double x[rows], y[rows];
    for (int i = 0; i < rows; i++) {
        x[i] = sqrt(i % period);
        y[i] = (i % period) / 10.0;
    }
    double once = 0, repeated = 0;
    fdiv_options *bare = fdiv_options_new(); /* the other terms allow for the number of rows */
    assert_int_equal(fdiv_options_set(bare, "reach", "1e9", NULL), FDIV_OK);
    fdiv_batches batches = {FDIV_FLOAT64, 1, period, period, x, y, .value = &once};
    assert_int_equal(fdiv_loss(&batches, bare, NULL), FDIV_OK);
    batches = (fdiv_batches){FDIV_FLOAT64, 1, rows, rows, x, y, .value = &repeated};
    assert_int_equal(fdiv_loss(&batches, bare, NULL), FDIV_OK);
    fdiv_options_free(bare);
    assert_true(once > 0.1);
    assert_close(repeated, once, 1e-12);
}

TEST(names_the_value_that_is_not_finite)
{
    const float x[] = {0, 1, 2, 3}, y[] = {0, 1, -INFINITY, 3};
    float value = 0, gradient[4];
    fdiv_error error;
    fdiv_batches batches = {FDIV_FLOAT32, 2, 2, 2, x, y, &value, .grad_y = gradient};
    assert_int_equal(fdiv_loss(&batches, NULL, &error), FDIV_BAD_INPUT);
    assert_non_null(strstr(error.message, "y[1, 0] is infinite"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_below_at_and_above_each_tile),
        cmocka_unit_test(long_samples_count_every_row),
        cmocka_unit_test(names_the_value_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
