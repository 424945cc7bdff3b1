/* The histogram's derivative, noise and lower bound, against definitions. */
#include "support.h"

#include "features/directions.h"
#include "features/hadamard.h"
#include "rank/bounds.h"

enum { cell_count = 40, order = 20, room = order + 1 + FDIV_MAX_LANES };

/* Ties of every width, and cells that one side lacks. `extra` is added to one side of one cell. */
static fdiv_histogram some_cells(fdiv_job *job, int side, size_t cell, double extra)
{
    fdiv_histogram cells;
    assert_int_equal(fdiv_histogram_new(job, cell_count, &cells), FDIV_OK);
    for (size_t c = 0; c < cell_count; c++) {
        double counts[] = {c % 5 ? (double)c : 0, c == 17 ? 300 : (double)(c % 4 * 7)};
        counts[side] += c == cell ? extra : 0;
        fdiv_histogram_append(&cells, 100 * counts[FDIV_P], 100 * counts[FDIV_Q]);
    }
    return cells;
}

static double weighted_sum(const fdiv_basis *basis, fdiv_histogram cells, const double *slopes)
{
    double ratios[room], sum = 0;
    fdiv_rank_histogram(basis, &cells, ratios);
    for (size_t n = 0; n <= order; n++)
        sum += slopes[n] * ratios[n] / (order + 1);
    return sum;
}

TEST(moments_give_the_histogram_of_the_direct_sum)
{
    FOR_EACH_ISA (isa)
        for (int precise = 0; precise < 2; precise++) {
            fdiv_job job = TEST_JOB();
            job.isa = isa;
            fdiv_histogram cells = some_cells(&job, 0, 0, 0);
            fdiv_basis basis;
            double fast[room], direct[room];
            assert_int_equal(fdiv_basis_new(&job, order, precise, &basis), FDIV_OK);
            assert_int_equal(fdiv_rank_histogram_directly(&job, order, &cells, direct), FDIV_OK);
            fdiv_rank_histogram(&basis, &cells, fast);
            for (size_t n = 0; n <= order; n++)
                assert_close(fast[n], direct[n], precise ? 1e-12 : 1e-5);
            fdiv_job_free(&job);
        }
}

TEST(influence_matches_finite_differences)
{
    const double step = 1e-4;
    fdiv_job job = TEST_JOB();
    fdiv_basis basis;
    assert_int_equal(fdiv_basis_new(&job, order, true, &basis), FDIV_OK);
    double slopes[room] = {0}, space[3][cell_count + FDIV_MAX_LANES],
           *influence[] = {space[0], space[1]};
    for (size_t n = 0; n <= order; n++)
        slopes[n] = sin((double)n / 2);
    fdiv_histogram cells = some_cells(&job, 0, 0, 0);
    fdiv_rank_histogram_influence(&basis, &cells, slopes, influence, space[2]);
    for (int side = 0; side < FDIV_SIDES; side++) {
        basis.kernels->centre(cells.before[side], cell_count, influence[side]);
        for (size_t c = 0; c < cell_count; c++) {
            double rise = weighted_sum(&basis, some_cells(&job, side, c, step), slopes) -
                          weighted_sum(&basis, some_cells(&job, side, c, -step), slopes);
            if (fdiv_histogram_in(&cells, side, c) > 0)
                assert_close(influence[side][c],
                             rise / (200 * step) * fdiv_histogram_rows(&cells, side), 1e-5);
        }
    }
    fdiv_job_free(&job);
}

/* One value leaves no noise; two equal ones at K = 1 give ratios of 1/2 or 3/2. */
TEST(ties_lower_the_noise)
{
    for (int values = 1; values <= 2; values++) {
        fdiv_job job = TEST_JOB();
        fdiv_basis basis;
        fdiv_histogram cells;
        double noise[room], scratch[2 * room];
        assert_int_equal(fdiv_basis_new(&job, 1, true, &basis), FDIV_OK);
        assert_int_equal(fdiv_histogram_new(&job, 2, &cells), FDIV_OK);
        for (int c = 0; c < values; c++)
            fdiv_histogram_append(&cells, 1e9, 1e9);
        fdiv_rank_histogram_variance(&basis, &cells, noise, scratch);
        assert_close(basis.variance[0], 1.0 / 3, 1e-15);
        assert_close(noise[0], values == 1 ? 0 : 0.25, 1e-8);
        fdiv_job_free(&job);
    }
}

/* A taut string bends up only at the ceiling, and down only at the floor. */
TEST(the_least_histogram_is_a_taut_string)
{
    fdiv_job job = TEST_JOB();
    fdiv_histogram cells = some_cells(&job, 0, 0, 0);
    fdiv_basis basis;
    assert_int_equal(fdiv_basis_new(&job, order, true, &basis), FDIV_OK);
    double least[room], scratch[6 * room], *floor = scratch, *ceiling = scratch + basis.room,
                                           height = 0;
    double observed[room];
    fdiv_rank_histogram(&basis, &cells, observed);
    fdiv_least_histogram(&basis, &cells, observed, (double[]){6e4, 7e4}, 0.05, least, scratch);
    int bends = 0;
    for (size_t n = 0; n < order; n++) {
        height += least[n];
        assert_true(height > floor[n] - 1e-12 && height < ceiling[n] + 1e-12);
        if (least[n + 1] != least[n] && ++bends)
            assert_close(height, least[n + 1] > least[n] ? ceiling[n] : floor[n], 1e-12);
    }
    assert_close(height + least[order], order + 1, 1e-12);
    assert_true(bends > 2);
    fdiv_job_free(&job);
}

TEST(directions_come_in_orthonormal_sets)
{
    enum { width = 5, count = 12 };
    double directions[count][width];
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    fdiv_directions_draw(&random, true, count, width, directions[0]);
    for (int i = 0; i < count; i++)
        for (int j = i - i % width; j <= i; j++) {
            double dot = 0;
            for (int k = 0; k < width; k++)
                dot += directions[i][k] * directions[j][k];
            assert_close(dot, i == j, 1e-12);
        }
}

TEST(the_hadamard_form_projects_as_its_directions_do)
{
    enum { width = 70, padded = 80, count = 40, rows = 16 };
    static double directions[count][width];
    static float features[padded][rows], out[3 * FDIV_HADAMARD_SIZE][rows];
    fdiv_job job = TEST_JOB();
    fdiv_random random = fdiv_random_stream(2, "test", 0);
    fdiv_hadamard hadamard;
    assert_int_equal(fdiv_hadamard_draw(&job, &random, count, width, &hadamard, directions[0]),
                     FDIV_OK);
    assert_int_equal(fdiv_hadamard_width(&hadamard), padded);
    FOR_EACH_ISA (isa) {
        for (int at = 0; at < padded * rows; at++)
            features[at / rows][at % rows] = (float)sin(at * at);
        fdiv_hadamard_project(&hadamard, isa, count, features[0], rows, rows, out[0]);
        for (int at = 0; at < count * rows; at++) {
            double sum = 0;
            for (int j = 0, row = at % rows; j < width; j++)
                sum += directions[at / rows][j] * sin(fdiv_square(j * rows + row));
            assert_close(out[at / rows][at % rows], sum, 1e-5);
        }
    }
    fdiv_job_free(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_give_the_histogram_of_the_direct_sum),
        cmocka_unit_test(influence_matches_finite_differences),
        cmocka_unit_test(ties_lower_the_noise),
        cmocka_unit_test(the_least_histogram_is_a_taut_string),
        cmocka_unit_test(directions_come_in_orthonormal_sets),
        cmocka_unit_test(the_hadamard_form_projects_as_its_directions_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
