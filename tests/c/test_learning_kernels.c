#include "support.h"

#include "base/algebra.h"
#include "kernels/learning.h"

#include <string.h>

enum { WIDTH = 13, MOST_ROWS = 336 };

typedef void check(const fdiv_learning_kernels *kernels, size_t count);

static void on_every_isa_and_length(check *run)
{
    const size_t lengths[] = {16, 64, 80, MOST_ROWS};
    FOR_EACH_ISA (isa)
        for (size_t i = 0; i < FDIV_COUNT(lengths); i++)
            run(fdiv_learning_kernels_for(isa), lengths[i]);
}

static void fill(float *values, size_t count, uint64_t stream)
{
    fdiv_random random = fdiv_random_stream(0, "test", stream);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)fdiv_random_normal(&random);
}

static void check_logistic_terms(const fdiv_learning_kernels *kernels, size_t count)
{
    float x[3][MOST_ROWS], side[MOST_ROWS], residual[MOST_ROWS], weight[MOST_ROWS];
    fill(x[0], sizeof x / sizeof(float), count);
    for (size_t i = 0; i < count; i++)
        side[i] = (float)(i % 3) - 1;
    x[2][0] = 60;
    fdiv_logistic fit = {count, side, x[2], residual, weight};
    double found = kernels->refresh(&fit), loss = 0, slope = 0, first = 0, second = 0;
    for (size_t i = 0; i < count; i++) {
        double chance = 1 / (1 + exp(-(double)x[2][i])), term = x[0][i] * x[1][i];
        double present = fabsf(side[i]);
        assert_close(residual[i], present * ((side[i] > 0) - chance), 1e-6);
        assert_close(weight[i], present * chance * (1 - chance), 1e-6);
        loss += present * log1p(exp(-(double)side[i] * x[2][i]));
        slope += residual[i] * term;
        first += weight[i] * term;
        second += weight[i] * term * term;
    }
    fdiv_term_sums sums = kernels->measure_term(&fit, x[0], x[1]);
    assert_close(found, loss, 1e-3);
    assert_close(sums.slope, slope, 1e-4);
    assert_close(sums.first, first, 1e-4);
    assert_close(sums.second, second, 1e-4);

    size_t last = count - 1 - (side[count - 1] == 0);
    double logits = x[2][last], before = residual[last];
    double change = 0.5 * (x[0][last] * x[1][last] - 0.25);
    kernels->step_term(&fit, x[0], x[1], 0.25F, 0.5F);
    assert_close(x[2][last], logits + change, 1e-5);
    assert_close(residual[last], before - weight[last] * change, 1e-5);
}

TEST(logistic_terms_match_doubles)
{
    on_every_isa_and_length(check_logistic_terms);
}

static void check_sums_and_moments(const fdiv_learning_kernels *kernels, size_t count)
{
    float x[WIDTH + 1][MOST_ROWS], weight[MOST_ROWS], out[MOST_ROWS] = {0};
    double sums[WIDTH + 1][WIDTH + 1] = {{0}}, dot = 0;
    fill(x[0], sizeof x / sizeof(float), count);
    fill(weight, count, 1);
    kernels->add_multiple(out, 2, x[0], count);
    kernels->add_product(out, -3, x[1], x[2], count);
    for (size_t i = 0; i < count; i++) {
        assert_close(out[i], 2. * x[0][i] - 3. * x[1][i] * x[2][i], 1e-5);
        dot += x[0][i] * x[1][i];
        x[WIDTH][i] = 1;
    }
    assert_close(kernels->dot(x[0], x[1], count), dot, 1e-4);
    kernels->add_moments((fdiv_tile){x[0], MOST_ROWS, WIDTH, count}, weight, sums[0]);
    for (size_t a = 0; a <= WIDTH; a++)
        for (size_t b = 0; b <= a; b++) {
            double sum = 0;
            for (size_t i = 0; i < count; i++)
                sum += (double)weight[i] * x[a][i] * x[b][i];
            assert_close(sums[a][b], sum, 1e-4);
        }
}

TEST(sums_and_moments_match_doubles)
{
    on_every_isa_and_length(check_sums_and_moments);
}

static void check_densities(const fdiv_learning_kernels *kernels, size_t count)
{
    float x[WIDTH][MOST_ROWS], mean[WIDTH], lower[WIDTH * WIDTH];
    float distances[MOST_ROWS], logs[2 * MOST_ROWS], totals[MOST_ROWS];
    fill(x[0], sizeof x / sizeof(float), count);
    fill(mean, WIDTH, 1);
    fill(lower, FDIV_COUNT(lower), 2);
    kernels->distances((fdiv_tile){x[0], MOST_ROWS, WIDTH, count}, mean, lower, distances);
    kernels->log_student((fdiv_student){1, 2, 3}, distances, count, logs);
    kernels->log_student((fdiv_student){-2, 1, 1}, distances, count, logs + count);
    kernels->softmax(logs, 2, count, totals);
    for (size_t i = 0; i < count; i++) {
        double square = 0;
        for (size_t a = 0; a < WIDTH; a++) {
            double sum = 0;
            for (size_t b = 0; b <= a; b++)
                sum += (double)lower[a * (a + 1) / 2 + b] * (x[b][i] - mean[b]);
            square += sum * sum;
        }
        double one = exp(1) / fdiv_square(1 + square / 3), other = exp(-2) / (1 + square);
        assert_close(distances[i], square, 1e-5 * square);
        assert_close(totals[i], log(one + other), 1e-4);
        assert_close(logs[count + i], other / (one + other), 1e-5);
    }
}

TEST(densities_match_doubles)
{
    on_every_isa_and_length(check_densities);
}

TEST(sums_above_edges_match_a_plain_loop)
{
    enum { ROWS = 48, EDGES = 4 };
    const float edges[EDGES] = {NAN, -0.2F, 0.3F, INFINITY};
    float x[ROWS], residual[ROWS], weight[ROWS];
    fill(x, ROWS, 0);
    fill(residual, ROWS, 1);
    fill(weight, ROWS, 2);
    x[5] = NAN;
    FOR_EACH_ISA (isa) {
        float residuals[EDGES], weights[EDGES];
        fdiv_learning_kernels_for(isa)->sum_above(
            &(fdiv_logistic){ROWS, .residual = residual, .weight = weight}, x, edges, EDGES,
            residuals, weights);
        for (size_t k = 0; k < EDGES; k++) {
            double expected[2] = {0};
            for (size_t i = 0; i < ROWS; i++) {
                expected[0] += x[i] <= edges[k] ? 0 : residual[i];
                expected[1] += x[i] <= edges[k] ? 0 : weight[i];
            }
            assert_close(residuals[k], expected[0], 1e-4);
            assert_close(weights[k], expected[1], 1e-4);
        }
    }
}

TEST(power_spectra_match_the_definition)
{
    enum { POINTS = 32 };
    float given[POINTS][FDIV_MAX_LANES];
    fill(given[0], sizeof given / sizeof(float), 0);
    FOR_EACH_ISA (isa) {
        float series[2 * POINTS][FDIV_MAX_LANES] = {{0}};
        memcpy(series, given, sizeof given);
        fdiv_learning_kernels_for(isa)->power_spectra(series[0], POINTS);
        for (size_t k = 0; k < POINTS; k++)
            for (size_t s = 0; s < FDIV_MAX_LANES; s++) {
                double real = 0, imaginary = 0;
                for (size_t i = 0; i < POINTS; i++) {
                    real += given[i][s] * cos(2 * M_PI * (double)(k * i) / POINTS);
                    imaginary += given[i][s] * sin(2 * M_PI * (double)(k * i) / POINTS);
                }
                assert_close(series[k][s], real * real + imaginary * imaginary, 1e-3);
            }
    }
}

static double gated(double signal, double gate)
{
    return signal * gate / sqrt(1 + gate * gate);
}

TEST(gated_units_and_their_gradients_match_doubles)
{
    enum { ROWS = 4, NEURONS = 32 };
    const double step = 1e-5;
    FOR_EACH_ISA (isa) {
        const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
        float given[ROWS][2][NEURONS], sums[ROWS][2][NEURONS], biases[2][NEURONS],
            totals[2][NEURONS];
        float outputs[ROWS][NEURONS], gradient[ROWS][NEURONS], read[ROWS] = {0};
        float residuals[ROWS] = {0.5F, -1, 0, 0.25F}, of_weights[NEURONS];
        fill(given[0][0], sizeof given / sizeof(float), 0);
        fill(biases[0], sizeof biases / sizeof(float), 1);
        fill(gradient[0], sizeof gradient / sizeof(float), 2);
        memcpy(sums, given, sizeof sums);
        fdiv_layer layer = {ROWS, NEURONS, sums[0][0], outputs[0]};
        kernels->activate(layer, biases[0]);
        kernels->read_out(layer, biases[1], read);
        kernels->backpropagate(layer, gradient[0], residuals, biases[1], totals[0], of_weights);
        for (size_t i = 0; i < ROWS; i++) {
            double score = 0;
            for (size_t n = 0; n < NEURONS; n++) {
                double a = given[i][0][n] + biases[0][n], b = given[i][1][n] + biases[1][n];
                double by_gate = (gated(a, b + step) - gated(a, b - step)) / (2 * step);
                double of_output = gradient[i][n] - residuals[i] * biases[1][n];
                score += biases[1][n] * gated(a, b);
                assert_close(outputs[i][n], gated(a, b), 1e-5);
                assert_close(sums[i][0][n], of_output * gated(1, b), 1e-5);
                assert_close(sums[i][1][n], of_output * by_gate, 1e-5);
            }
            assert_close(read[i], score, 1e-4);
        }
        for (size_t n = 0; n < NEURONS; n++) {
            double expected[3] = {0};
            for (size_t i = 0; i < ROWS; i++) {
                expected[0] += sums[i][0][n];
                expected[1] += sums[i][1][n];
                expected[2] -= residuals[i] * outputs[i][n];
            }
            assert_close(totals[0][n], expected[0], 1e-5);
            assert_close(totals[1][n], expected[1], 1e-5);
            assert_close(of_weights[n], expected[2], 1e-5);
        }
    }
}

/* Of low rank plus the identity, so that eigenvalues repeat. */
static void make_covariance(size_t size, double *matrix)
{
    float factors[3][WIDTH];
    fill(factors[0], sizeof factors / sizeof(float), size);
    for (size_t i = 0; i < size * size; i++) {
        matrix[i] = i % (size + 1) == 0;
        for (size_t k = 0; k < 3; k++)
            matrix[i] += (double)factors[k][i / size] * factors[k][i % size];
    }
}

TEST(whitening_and_eigenvectors_make_a_matrix_diagonal)
{
    for (size_t size = 1; size <= WIDTH; size++) {
        double given[WIDTH * WIDTH], whitening[WIDTH * WIDTH], values[WIDTH * WIDTH];
        double vectors[WIDTH * WIDTH], half[WIDTH * WIDTH], whole[WIDTH * WIDTH];
        make_covariance(size, given);
        make_covariance(size, whitening);
        make_covariance(size, values);
        double log_determinant = fdiv_whiten(whitening, size);
        fdiv_times_transpose(whitening, given, size, half);
        fdiv_times_transpose(half, whitening, size, whole);
        for (size_t i = 0; i < size * size; i++)
            assert_close(whole[i], i % (size + 1) == 0, 1e-10);

        fdiv_diagonalise(values, size, vectors, (double[2 * WIDTH]){0});
        fdiv_times_transpose(vectors, given, size, half);
        fdiv_times_transpose(half, vectors, size, whole);
        for (size_t i = 0; i < size * size; i++)
            assert_close(whole[i], i % (size + 1) ? 0 : values[i], 1e-9);
        for (size_t i = 0; i < size; i++)
            log_determinant += log(values[i * (size + 1)]) / 2;
        assert_close(log_determinant, 0, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logistic_terms_match_doubles),
        cmocka_unit_test(sums_and_moments_match_doubles),
        cmocka_unit_test(densities_match_doubles),
        cmocka_unit_test(sums_above_edges_match_a_plain_loop),
        cmocka_unit_test(power_spectra_match_the_definition),
        cmocka_unit_test(gated_units_and_their_gradients_match_doubles),
        cmocka_unit_test(whitening_and_eigenvectors_make_a_matrix_diagonal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
