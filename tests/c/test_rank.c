/* The histogram's derivative, variance and lower bound, against definitions. */
#include "support.h"

#include "base/numeric.h"
#include "features/directions.h"
#include "features/hadamard.h"
#include "rank/bounds.h"
#include "rank/design.h"
#include "rank/rank.h"

enum { bin_count = 40, order = 20, room = order + 1 + FDIV_MAX_LANES };

/* Ties of every width, and bins that one side lacks. `extra` is added to one side of one bin. */
static fdiv_histogram some_bins(fdiv_job *job, int side, size_t bin, double extra)
{
    fdiv_histogram bins;
    assert_int_equal(fdiv_histogram_new(job, bin_count, &bins), FDIV_OK);
    for (size_t c = 0; c < bin_count; c++) {
        double counts[] = {c % 5 ? (double)c : 0, c == 17 ? 300 : (double)(c % 4 * 7)};
        counts[side] += c == bin ? extra : 0;
        fdiv_histogram_append(&bins, 100 * counts[FDIV_P], 100 * counts[FDIV_Q]);
    }
    return bins;
}

static double weighted_sum(const fdiv_basis *basis, fdiv_histogram bins, const double *slopes)
{
    double ratios[room], sum = 0;
    fdiv_rank_histogram(basis, &bins, ratios);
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
            fdiv_histogram bins = some_bins(&job, 0, 0, 0);
            fdiv_basis basis;
            double fast[room], direct[room];
            assert_int_equal(fdiv_basis_new(&job, order, precise, &basis), FDIV_OK);
            assert_int_equal(fdiv_rank_histogram_directly(&job, order, &bins, direct), FDIV_OK);
            fdiv_rank_histogram(&basis, &bins, fast);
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
    double slopes[room] = {0}, space[3][bin_count + FDIV_MAX_LANES],
           *influence[] = {space[0], space[1]};
    for (size_t n = 0; n <= order; n++)
        slopes[n] = sin((double)n / 2);
    fdiv_histogram bins = some_bins(&job, 0, 0, 0);
    fdiv_rank_histogram_influence(&basis, &bins, slopes, influence, space[2]);
    for (int side = 0; side < FDIV_SIDES; side++) {
        basis.cumulative->centre(bins.before[side], bin_count, influence[side]);
        for (size_t c = 0; c < bin_count; c++) {
            double rise = weighted_sum(&basis, some_bins(&job, side, c, step), slopes) -
                          weighted_sum(&basis, some_bins(&job, side, c, -step), slopes);
            if (fdiv_histogram_in(&bins, side, c) > 0)
                assert_close(influence[side][c],
                             rise / (200 * step) * fdiv_histogram_rows(&bins, side), 1e-5);
        }
    }
    fdiv_job_free(&job);
}

/* One value leaves no noise; two equal ones at K = 1 give ratios of 1/2 or 3/2. */
TEST(ties_lower_the_variance)
{
    for (int values = 1; values <= 2; values++) {
        fdiv_job job = TEST_JOB();
        fdiv_basis basis;
        fdiv_histogram bins;
        double noise[room], scratch[2 * room];
        assert_int_equal(fdiv_basis_new(&job, 1, true, &basis), FDIV_OK);
        assert_int_equal(fdiv_histogram_new(&job, 2, &bins), FDIV_OK);
        for (int c = 0; c < values; c++)
            fdiv_histogram_append(&bins, 1e9, 1e9);
        fdiv_rank_histogram_variance(&basis, &bins, noise, scratch);
        assert_close(basis.variance[0], 1.0 / 3, 1e-15);
        assert_close(noise[0], values == 1 ? 0 : 0.25, 1e-8);
        fdiv_job_free(&job);
    }
}

/* A taut string bends up only at the ceiling, and down only at the floor. */
TEST(the_least_histogram_is_a_taut_string)
{
    fdiv_job job = TEST_JOB();
    fdiv_histogram bins = some_bins(&job, 0, 0, 0);
    fdiv_basis basis;
    assert_int_equal(fdiv_basis_new(&job, order, true, &basis), FDIV_OK);
    double least[room], scratch[6 * room], *floor = scratch, *ceiling = scratch + basis.room,
                                           height = 0;
    double observed[room];
    fdiv_rank_histogram(&basis, &bins, observed);
    fdiv_least_histogram(&basis, &bins, observed, (double[]){0.006, 0.0056}, least, scratch);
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

enum { columns = 2, p_rows = 300, q_rows = 420, all_rows = p_rows + q_rows };

/* Rounded normals. Unit u has 1 + u % `most` rows, which are far apart and on both sides. */
static fdiv_pair some_pair(fdiv_job *job, uint32_t most, bool has_weights)
{
    fdiv_pair pair = {.width = columns, .columns = TEST_NEW(job, fdiv_column, columns)};
    fdiv_random random = fdiv_random_stream(3, "test", 0);
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = side == FDIV_P ? p_rows : q_rows;
        assert_int_equal(fdiv_table_new(job, "side", rows, columns, &pair.side[side]), FDIV_OK);
        for (size_t j = 0; j < columns; j++) {
            double *x = TEST_NEW(job, double, rows);
            for (size_t i = 0; i < rows; i++)
                x[i] = round(4 * fdiv_random_normal(&random)) + 2 * side;
            pair.side[side].values[j] = (fdiv_values){(const char *)x, sizeof *x, FDIV_FLOAT64};
        }
    }
    fdiv_pair_set_blocks(&pair, 1, 1);
    uint32_t *of_row = TEST_NEW(job, uint32_t, all_rows), units = 0;
    for (uint32_t i = 0; i < all_rows; units++)
        for (uint32_t k = 0; k <= units % most && i < all_rows; k++)
            of_row[i++ * 101 % all_rows] = units;
    if (most > 1)
        assert_int_equal(fdiv_units_assign(job, of_row, units, &pair.units), FDIV_OK);
    for (int side = 0; has_weights && side < FDIV_SIDES; side++) {
        size_t rows = pair.side[side].rows;
        double *weights = TEST_NEW(job, double, rows);
        for (size_t i = 0; i < rows; i++)
            weights[i] = exp(fdiv_value(pair.side[side].values[0], i) / 8) * (double)(i % 5 + 1);
        assert_false(fdiv_units_weigh(
            job, (fdiv_values){(const char *)weights, sizeof *weights, FDIV_FLOAT64},
            fdiv_all_rows(rows), &pair.units.side[side]));
    }
    return pair;
}

/* The plug-in kl of one column, by direct summation, with `extra` weight on a unit's rows. */
static double weighted_kl(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t unit,
                          double extra)
{
    double weights[2 * bin_count][FDIV_SIDES] = {0}, ratios[room], kl = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < pair->side[side].rows; i++)
            weights[bin_count + (int)fdiv_value(pair->side[side].values[column], i)][side] +=
                fdiv_weight_of(&pair->units.side[side], i) *
                (1 + extra * (fdiv_unit_of(&pair->units.side[side], i) == unit));
    fdiv_histogram bins;
    assert_int_equal(fdiv_histogram_new(job, FDIV_COUNT(weights), &bins), FDIV_OK);
    for (size_t b = 0; b < FDIV_COUNT(weights); b++)
        fdiv_histogram_append(&bins, weights[b][FDIV_P], weights[b][FDIV_Q]);
    assert_int_equal(fdiv_rank_histogram_directly(job, order, &bins, ratios), FDIV_OK);
    for (size_t n = 0; n <= order; n++)
        kl += ratios[n] * log(ratios[n]) / (order + 1);
    return kl;
}

/* The directions are the two axes in turn, and so many that they fill more than one batch. */
static void check_influence(uint32_t most, bool is_sliced, bool exact, bool has_weights)
{
    enum { slices = 150 };
    const double step = 1e-3;
    fdiv_job job = TEST_JOB();
    fdiv_pair pair = some_pair(&job, most, has_weights);
    fdiv_divergence both[2];
    assert_int_equal(fdiv_divergence_named(&job, "js", &both[0]), FDIV_OK);
    assert_int_equal(fdiv_divergence_named(&job, "kl", &both[1]), FDIV_OK);
    fdiv_rank_settings settings = {
        {both, 2, true}, order, exact, .confidence = 0.95, .wants_influence = true};
    double axes[slices][columns] = {0};
    for (size_t s = 0; s < slices; s++)
        axes[s][s % columns] = 1;
    fdiv_options options = {
        .directions = "orthogonal",
        .exact = exact,
        .own_directions = {.values = axes[0], .count = slices, .width = columns}};
    fdiv_projection projection;
    fdiv_rank_result result;
    assert_int_equal(
        fdiv_projection_choose(&job, &pair, &options, FDIV_SCALE_COMMON, exact, &projection),
        FDIV_OK);
    assert_int_equal(is_sliced ? fdiv_rank_slices(&job, &settings, &pair, &projection, &result)
                               : fdiv_rank_column(&job, &settings, &pair, 0, &result),
                     FDIV_OK);
    for (size_t unit = 0, views = is_sliced ? columns : 1; unit < pair.units.count; unit += 7) {
        double rise = 0;
        for (size_t j = 0; j < views; j++)
            rise +=
                weighted_kl(&job, &pair, j, unit, step) - weighted_kl(&job, &pair, j, unit, -step);
        assert_close(result.estimates[1].interval.influence[unit],
                     rise / (2 * step * (double)views), exact ? 1e-9 : 2e-5);
    }
    fdiv_job_free(&job);
}

TEST(the_influence_of_a_unit_is_the_derivative_in_its_weight)
{
    for (int kind = 0; kind < 16; kind++)
        check_influence(kind & 1 ? 5 : 1, kind & 2, kind & 4, kind & 8);
}

/* The variance of a difference of weighted means, from all rows and from a few hundred of them. */
TEST(the_influence_sample_shows_the_variance_of_all_units)
{
    for (size_t wanted = 250; wanted <= 500; wanted *= 2) {
        fdiv_job job = TEST_JOB();
        fdiv_pair pair = some_pair(&job, 5, true);
        fdiv_views views = {0};
        assert_false(fdiv_design_sample(&job, &pair.units, (size_t[]){wanted, wanted}, &views));
        double *influence[FDIV_SIDES], sums[all_rows] = {0}, of_side[FDIV_SIDES];
        for (int side = 0; side < FDIV_SIDES; side++) {
            const fdiv_side_units *own = &pair.units.side[side];
            fdiv_rows rows = views.sample[side].rows;
            double sign = side == FDIV_P ? 1 : -1; /* a unit's level, which the difference loses */
            influence[side] = TEST_NEW(&job, double, rows.count);
            for (size_t i = 0; i < rows.count; i++)
                influence[side][i] = sign * sin((double)fdiv_unit_of(own, fdiv_row_of(rows, i)));
            for (size_t i = 0; i < own->rows; i++)
                sums[fdiv_unit_of(own, i)] +=
                    sign * sin((double)fdiv_unit_of(own, i)) * own->weights[i] / (double)own->rows;
        }
        fdiv_design_variance found;
        assert_false(fdiv_design_measure(&job, views.design, &pair.units, influence, &found));
        for (int side = 0; side < FDIV_SIDES; side++)
            of_side[side] =
                found.of_row[side] * found.design_effect[side] / (double)pair.side[side].rows;
        double variance = of_side[FDIV_P] + of_side[FDIV_Q] +
                          2 * found.correlation * sqrt(of_side[FDIV_P] * of_side[FDIV_Q]);
        assert_true(found.correlation < -0.1);
        assert_close(variance / fdiv_dot(sums, sums, pair.units.count), 1,
                     wanted == 500 ? 0.03 : 0.15);
        fdiv_job_free(&job);
    }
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
        cmocka_unit_test(ties_lower_the_variance),
        cmocka_unit_test(the_least_histogram_is_a_taut_string),
        cmocka_unit_test(the_influence_of_a_unit_is_the_derivative_in_its_weight),
        cmocka_unit_test(the_influence_sample_shows_the_variance_of_all_units),
        cmocka_unit_test(directions_come_in_orthonormal_sets),
        cmocka_unit_test(the_hadamard_form_projects_as_its_directions_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
