/* Units: how they are found, and the folds, samples, groups and variances that read them. */
#include "support.h"

#include "data/exchangeable.h"
#include "data/find_units.h"
#include "data/folds.h"
#include "inference/variance.h"

enum { ROWS = 600, SIZES = 5 };

static fdiv_pair pair_of(double x[FDIV_SIDES][ROWS], fdiv_job *job)
{
    fdiv_pair pair = {.width = 1, .columns = TEST_NEW(job, fdiv_column, 1)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        assert_false(fdiv_table_new(job, "x", ROWS, 1, &pair.side[side]));
        pair.side[side].values[0] = (fdiv_values){(char *)x[side], sizeof(double), FDIV_FLOAT64};
    }
    return pair;
}

/* Clusters of 1 to 5 rows of each side, in no order, of which the first has rows of both. */
static fdiv_units clusters(fdiv_job *job)
{
    uint32_t *of_row = TEST_NEW(job, uint32_t, 2 * ROWS), count = 0;
    for (size_t row = 0; row < 2 * ROWS; count++)
        for (size_t i = 0; i <= count % SIZES; i++, row++)
            of_row[row] = row == ROWS ? 0 : count - (row > ROWS);
    fdiv_random random = {1};
    fdiv_random_shuffle(&random, of_row, ROWS);
    fdiv_random_shuffle(&random, of_row + ROWS, ROWS);
    fdiv_units units = fdiv_units_of_blocks((size_t[]){ROWS, ROWS}, (size_t[]){1, 1});
    assert_false(fdiv_units_assign(job, of_row, count - 1, &units));
    return units;
}

TEST(duplicates_share_a_unit_but_chance_ties_do_not)
{
    enum { WITHIN, ACROSS, ROUNDED, ROUNDED_AND_APART };
    for (int kind = WITHIN; kind <= ROUNDED_AND_APART; kind++)
        for (fdiv_search_effort effort = 0; effort <= FDIV_SEARCH_THOROUGHLY; effort++) {
            fdiv_job job = TEST_JOB();
            fdiv_random random = {0};
            double x[FDIV_SIDES][ROWS];
            for (int side = 0; side < FDIV_SIDES; side++)
                for (size_t i = 0; i < ROWS; i++) {
                    double fresh = fdiv_random_normal(&random);
                    x[side][i] = kind == WITHIN ? (i < 200 ? fresh : x[side][i % 200])
                                 : kind == ACROSS
                                     ? (side ? x[FDIV_P][i] : fresh)
                                     : round(20 * (fresh + (kind == ROUNDED ? 0 : 4 * side)));
                }
            fdiv_options options;
            fdiv_options_init(&options);
            fdiv_pair pair = pair_of(x, &job);
            assert_false(fdiv_find_units(&job, &options, effort, &pair));
            const fdiv_side_units *p = &pair.units.side[FDIV_P], *q = &pair.units.side[FDIV_Q];
            assert_int_equal(pair.units.count, kind == WITHIN ? 400 : kind == ACROSS ? 600 : 1200);
            assert_int_equal(p->duplicates + q->duplicates, kind == WITHIN ? 800 : 0);
            assert_true((fdiv_unit_of(p, 5) == fdiv_unit_of(p, 205)) == (kind == WITHIN));
            assert_true((fdiv_unit_of(p, 5) == fdiv_unit_of(q, 5)) == (kind == ACROSS));
            fdiv_job_free(&job);
        }
}

TEST(clusters_are_measured)
{
    fdiv_job job = TEST_JOB();
    fdiv_units units = clusters(&job);
    assert_true(units.span_sides);
    assert_int_equal(units.side[FDIV_Q].count, 200);
    assert_int_equal(units.side[FDIV_Q].largest, SIZES);
    assert_close(units.side[FDIV_Q].size, (1 + 4 + 9 + 16 + 25) / 15.0, 1e-12);
    fdiv_job_free(&job);
}

TEST(folds_are_even_and_keep_blocks_whole_and_aligned)
{
    fdiv_job job = TEST_JOB();
    fdiv_units units = fdiv_units_of_blocks((size_t[]){200, 200}, (size_t[]){10, 10});
    fdiv_folds folds;
    assert_false(fdiv_folds_deal(&job, &units, 10, &folds));
    size_t counts[10] = {0};
    for (size_t row = 0; row < 200; row++) {
        size_t fold = fdiv_fold_of(&folds, FDIV_P, row);
        assert_int_equal(fold, fdiv_fold_of(&folds, FDIV_P, row - row % 10));
        assert_int_equal(fold, fdiv_fold_of(&folds, FDIV_Q, row));
        assert_true(++counts[fold] <= 20);
    }
    fdiv_job_free(&job);
}

TEST(groups_keep_clusters_whole_and_to_their_side)
{
    fdiv_job job = TEST_JOB();
    fdiv_units units = clusters(&job);
    fdiv_exchangeable groups;
    assert_false(fdiv_form_exchangeable(&job, &units, &groups));
    assert_true(groups.differ_in_size);
    assert_int_equal(groups.count[FDIV_P], groups.count[FDIV_Q]);
    for (size_t side = 0, at = 0; side < FDIV_SIDES; side++) {
        size_t of_unit[2 * ROWS] = {0}, first = FDIV_FIRST_GROUP + side * groups.count[FDIV_P];
        for (size_t row = 0; row < units.side[side].rows; row++, at++) {
            size_t unit = fdiv_unit_of(&units.side[side], row);
            assert_in_range(groups.of_row[at], first, first + groups.count[side] - 1);
            assert_true(of_unit[unit] == 0 || of_unit[unit] == groups.of_row[at]);
            of_unit[unit] = groups.of_row[at];
        }
    }
    fdiv_job_free(&job);
}

TEST(thinning_takes_whole_units_with_their_weights)
{
    fdiv_job job = TEST_JOB();
    fdiv_units units = clusters(&job), half;
    double weights[ROWS], total = 0;
    for (size_t row = 0; row < ROWS; row++)
        weights[row] = row % 2 ? 0.5 : 1.5;
    units.side[FDIV_P].weights = weights;
    fdiv_rows rows[FDIV_SIDES];
    assert_false(fdiv_thin_units(&job, &units, 2, rows));
    assert_false(fdiv_units_take(&job, &units, rows, &half));
    assert_int_equal(half.side[FDIV_P].count, 100);
    fdiv_unit_rows all;
    assert_false(fdiv_group_by_unit(&job, &half.side[FDIV_P], fdiv_all_rows(rows->count), &all));
    for (size_t unit = 0; unit < all.units; unit++) {
        fdiv_rows own = fdiv_rows_of_unit(&all, unit);
        size_t row = fdiv_row_of(rows[FDIV_P], fdiv_row_of(own, 0));
        assert_int_equal(own.count, fdiv_unit_of(&units.side[FDIV_P], row) % SIZES + 1);
    }
    for (size_t i = 0; i < rows->count; i++) {
        total += fdiv_weight_of(&half.side[FDIV_P], i);
        assert_close(fdiv_weight_of(&half.side[FDIV_P], i) / half.side[FDIV_P].weights[0],
                     weights[fdiv_row_of(*rows, i)] / weights[fdiv_row_of(*rows, 0)], 1e-12);
    }
    assert_close(total, (double)rows->count, 1e-9);
    fdiv_job_free(&job);
}

/* Half of each row's variance is its block's, so the intraclass correlation is one half. */
TEST(the_design_effect_comes_from_some_rows_of_some_units)
{
    enum { BLOCK = 101, BLOCKS = 5000 };
    fdiv_job job = TEST_JOB();
    fdiv_units units = fdiv_units_of_blocks((size_t[]){BLOCK * BLOCKS, 1}, (size_t[]){BLOCK, 1});
    fdiv_unit_rows sample;
    assert_false(fdiv_sample_units(&job, units.side, 4096, &sample));
    assert_true(sample.units == 64 && sample.rows.count == 4096);
    double influence[4096], mean = 0;
    for (uint64_t run = 0; run < 100; run++) {
        for (size_t i = 0; i < sample.rows.count; i++) {
            size_t row = fdiv_row_of(sample.rows, i);
            fdiv_random own = fdiv_random_stream(run, "row", row);
            fdiv_random shared = fdiv_random_stream(run, "block", row / BLOCK);
            influence[i] = fdiv_random_normal(&own) + fdiv_random_normal(&shared);
        }
        mean +=
            fdiv_design_effect(fdiv_cluster_variance(influence, sample.starts, 64), BLOCK) / 100;
    }
    assert_close(mean, 1 + (BLOCK - 1) * 0.5, 2);
    fdiv_job_free(&job);
}

TEST(the_cluster_variance_is_that_of_the_sums)
{
    fdiv_variance found =
        fdiv_cluster_variance((double[]){1, 2, -4, 1}, (uint32_t[]){0, 2, 3, 4}, 3);
    assert_close(found.variance, (9 + 16 + 1) * 1.5, 0);
    assert_close(found.of_rows, 22, 0);
    assert_close(found.freedom, 2, 0);
    assert_close(fdiv_cluster_variance((double[]){1}, NULL, 1).variance, INFINITY, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(duplicates_share_a_unit_but_chance_ties_do_not),
        cmocka_unit_test(clusters_are_measured),
        cmocka_unit_test(folds_are_even_and_keep_blocks_whole_and_aligned),
        cmocka_unit_test(groups_keep_clusters_whole_and_to_their_side),
        cmocka_unit_test(thinning_takes_whole_units_with_their_weights),
        cmocka_unit_test(the_design_effect_comes_from_some_rows_of_some_units),
        cmocka_unit_test(the_cluster_variance_is_that_of_the_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
