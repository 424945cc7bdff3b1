/* Transport's kernels on every instruction set, and the job through the C interface. */
#include "support.h"

#include "kernels/flow.h"

enum { most_rows = 4096, bins = 64 };

static void check_bins(const fdiv_flow_kernels *kernels, size_t rows)
{
    float values[64] = {0}, at_edges[bins + 1];
    double positions[64];
    uint32_t counts[bins] = {0};
    fdiv_random random = fdiv_random_stream(0, "flow test", rows);
    for (size_t i = 0; i < rows; i++) {
        double value = values[i] = (float)(i == 3 ? 1e30 : 4 * fdiv_random_normal(&random));
        positions[i] = fmin((value / (FDIV_FLOW_KNEE + fabs(value)) + 1) * bins / 2, bins - 1e-5);
    }
    kernels->count(values, rows, bins, counts);
    for (size_t i = 0; i < rows; i++)
        counts[(int)positions[i]]--;
    assert_memory_equal(counts, (uint32_t[bins]){0}, sizeof counts);
    for (int edge = 0; edge <= bins; edge++)
        at_edges[edge] = (float)(edge * edge);
    kernels->interpolate(values, rows, at_edges);
    for (size_t i = 0; i < rows; i++) {
        double bin = floor(positions[i]);
        assert_close(values[i], bin * bin + (positions[i] - bin) * (2 * bin + 1), 2e-3);
    }
}

TEST(bins_match_plain_doubles)
{
    FOR_EACH_ISA (isa)
        for (size_t rows = 1; rows <= 33; rows++)
            check_bins(fdiv_flow_kernels_for(isa), rows);
}

TEST(a_move_has_the_noise_asked_for)
{
    FOR_EACH_ISA (isa) {
        static float values[most_rows], moves[most_rows];
        for (int i = 0; i < most_rows; i++) {
            values[i] = (float)i / 64;
            moves[i] = 3 - values[i];
        }
        fdiv_flow_kernels_for(isa)->move(values, moves, most_rows, 0.5F, 7);
        double mean = 0, variance = 0, lagged = 0;
        for (int i = 0; i < most_rows; i++) {
            mean += values[i] / most_rows;
            variance += fdiv_square(values[i] - 3) / most_rows;
            lagged += (values[i] - 3) * (values[(i + 1) % most_rows] - 3) / most_rows;
        }
        assert_close(mean, 3, 0.03);
        assert_close(variance, 0.25, 0.02);
        assert_close(lagged, 0, 0.015);
    }
}

static int stop_at(const fdiv_snapshot *snapshot, void *step)
{
    return snapshot->step == *(size_t *)step;
}

TEST(noise_moves_onto_a_circle_unless_cancelled)
{
    enum { rows = 777 };
    static double circle[rows][2];
    for (int i = 0; i < rows; i++) {
        circle[i][0] = 10 + cos(i);
        circle[i][1] = sin(i);
    }
    fdiv_sample *target = fdiv_sample_new(rows, NULL);
    fdiv_options *options = fdiv_options_new();
    assert_int_equal(fdiv_sample_add_matrix(target, FDIV_FLOAT64, circle, 2, 16, 8, NULL), FDIV_OK);
    assert_int_equal(fdiv_options_set(options, "frames", "true", NULL), FDIV_OK);
    fdiv_result *result = NULL;
    fdiv_observer observer = {stop_at, &(size_t){4}, 2};
    assert_int_equal(fdiv_transport(NULL, target, options, &observer, &result, NULL),
                     FDIV_CANCELLED);
    assert_int_equal(fdiv_transport(NULL, target, options, NULL, &result, NULL), FDIV_OK);

    size_t count = 0;
    const fdiv_result *first = fdiv_result_first(fdiv_result_get(result, "points"));
    const double *x = fdiv_result_array(first, &count);
    const double *y = fdiv_result_array(fdiv_result_next(first), &count);
    assert_int_equal(count, rows);
    double error = 0;
    for (int i = 0; i < rows; i++)
        error += fabs(hypot(x[i] - 10, y[i]) - 1) / rows;
    assert_close(error, 0, 0.02);
    char *picture = fdiv_render(result, FDIV_AS_SVG);
    assert_memory_equal(picture, "<svg", 4);
    fdiv_text_free(picture);
    fdiv_result_free(result);
    fdiv_options_free(options);
    fdiv_sample_free(target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_match_plain_doubles),
        cmocka_unit_test(a_move_has_the_noise_asked_for),
        cmocka_unit_test(noise_moves_onto_a_circle_unless_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
