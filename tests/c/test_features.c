#include "support.h"

#include "base/random.h"
#include "features/map.h"
#include "features/pca.h"
#include "features/polynomials.h"

enum { ROWS = 2000, LABELS = 100 };
enum { NORMAL, LOGNORMAL, CATEGORY, MOSTLY_ZERO, WIDTH };

/* Both sides hold the same rows. The first lacks its normal number, and label l is the commoner the
 * larger l is. */
static fdiv_pair draw_pair(fdiv_job *job)
{
    fdiv_random random = fdiv_random_stream(0, "test", 0);
    double(*x)[WIDTH] = fdiv_allocate(job, ROWS, sizeof *x);
    for (size_t i = 0; i < ROWS; i++) {
        x[i][NORMAL] = i ? 7 + 3 * fdiv_random_normal(&random) : NAN;
        x[i][LOGNORMAL] = exp(10 * fdiv_random_normal(&random));
        x[i][CATEGORY] = floor(LABELS * sqrt((double)i / ROWS));
        x[i][MOSTLY_ZERO] = i % 10 ? 0 : fdiv_random_normal(&random);
    }
    fdiv_pair pair = {.width = WIDTH, .columns = TEST_NEW(job, fdiv_column, WIDTH)};
    pair.columns[CATEGORY] =
        (fdiv_column){.labels = TEST_NEW(job, const char *, LABELS), .label_count = LABELS};
    assert_false(fdiv_table_new(job, "rows", ROWS, WIDTH, pair.side));
    for (size_t j = 0; j < WIDTH; j++)
        pair.side->values[j] = (fdiv_values){(const char *)&x[0][j], sizeof *x, FDIV_FLOAT64};
    pair.side->missing[NORMAL] = 1;
    pair.side[FDIV_Q] = pair.side[FDIV_P];
    assert_false(fdiv_pair_count_labels(job, &pair));
    return pair;
}

static float *fit_and_map(fdiv_job *job, const fdiv_pair *pair, fdiv_map_settings settings,
                          fdiv_feature_map *map)
{
    assert_false(fdiv_feature_map_fit(job, pair, settings, map));
    float *out = TEST_NEW(job, float, map->features *ROWS);
    fdiv_map_rows(map, pair->side, fdiv_all_rows(ROWS), out, ROWS);
    return out;
}

TEST(only_columns_far_from_normal_get_normal_scores)
{
    fdiv_job job = TEST_JOB();
    fdiv_pair pair = draw_pair(&job);
    fdiv_feature_map map;
    float *out =
        fit_and_map(&job, &pair, (fdiv_map_settings){.scaling = FDIV_SCALE_NEAR_NORMAL}, &map);
    assert_null(map.column[NORMAL].scores);
    assert_close(map.column[NORMAL].centre, 7, 0.3);
    assert_close(1 / map.column[NORMAL].scale, 3, 0.3);
    assert_true(map.column[LOGNORMAL].is_skewed && !map.column[LOGNORMAL].has_atom);
    assert_true(map.column[MOSTLY_ZERO].has_atom && map.column[MOSTLY_ZERO].atom == 0);
    fdiv_values x = pair.side->values[LOGNORMAL];
    for (size_t i = 0; i < ROWS; i++) {
        double rank = 0.5;
        for (size_t k = 0; k < ROWS; k++)
            rank += fdiv_value(x, k) < fdiv_value(x, i);
        double score = fdiv_normal_quantile(rank / ROWS);
        if (fabs(score) < 2.5)
            assert_close(out[map.column[LOGNORMAL].first * ROWS + i], score, 0.25);
    }
    fdiv_job_free(&job);
}

TEST(normal_scores_increase_and_stay_within_their_limit)
{
    const double x[] = {-INFINITY, -DBL_MAX, -1, 0, 5e-324, 1, 1e308, DBL_MAX, INFINITY};
    for (size_t count = 0; count <= 3; count++) {
        fdiv_normal_scores scores;
        fdiv_normal_scores_fit((fdiv_sorted){(double[]){-1.5e308, 1.5e308, 1.6e308}, count},
                               &scores);
        float last = -FDIV_SCORE_LIMIT;
        for (size_t i = 0; i < FDIV_COUNT(x); i++) {
            float score = fdiv_normal_score(&scores, x[i]);
            assert_true(score >= last && score <= FDIV_SCORE_LIMIT);
            last = score;
        }
    }
}

TEST(either_order_of_features_holds_the_same_values)
{
    fdiv_job job = TEST_JOB();
    fdiv_pair pair = draw_pair(&job);
    fdiv_feature_map plain, grouped;
    float *out = fit_and_map(&job, &pair, (fdiv_map_settings){.numbers_first = false}, &plain);
    float *other = fit_and_map(&job, &pair, (fdiv_map_settings){.numbers_first = true}, &grouped);
    assert_int_equal(plain.features, 4 + FDIV_MOST_ONE_HOT);
    assert_int_equal(grouped.column[MOSTLY_ZERO].first, 2);
    for (size_t j = 0; j < WIDTH; j++)
        assert_memory_equal(out + plain.column[j].first * ROWS,
                            other + grouped.column[j].first * ROWS,
                            plain.column[j].width * sizeof(float[ROWS]));
    assert_true(other[0] == 0 && other[grouped.column[NORMAL].flag * ROWS] == grouped.indicator);
    assert_true(plain.column[CATEGORY].one_hot[0] >= FDIV_OWN_ONE_HOT);
    assert_true(plain.column[CATEGORY].one_hot[LABELS - 1] < FDIV_OWN_ONE_HOT);

    double *exact = TEST_NEW(&job, double, plain.features *ROWS);
    fdiv_map_rows_double(&plain, pair.side, fdiv_all_rows(ROWS), exact, ROWS);
    for (size_t i = 0; i < plain.features * ROWS; i++)
        assert_close(out[i], exact[i], 1e-6 * fabs(exact[i]));
    fdiv_job_free(&job);
}

/* Noise of variance 1 around 5, plus variance 16 along (1, 1, 1, ...) and 4 along (1, -1, 1, ...).
 */
TEST(both_kinds_of_pca_find_two_planted_axes)
{
    enum { FEATURES = 36, COUNT = ROWS - 3 };
    FOR_EACH_ISA (isa)
        for (int leading = 0; leading <= 1; leading++) {
            fdiv_job job = TEST_JOB();
            job.isa = isa;
            fdiv_random random = fdiv_random_stream(0, "test", 0);
            fdiv_pca_sample sample = {TEST_NEW(&job, float, (size_t)FEATURES *ROWS), ROWS, FEATURES,
                                      COUNT};
            for (size_t i = 0; i < ROWS; i++) {
                double a = 4 * fdiv_random_normal(&random), b = 2 * fdiv_random_normal(&random);
                for (size_t f = 0; f < FEATURES; f++)
                    sample.at[f * ROWS + i] =
                        (float)(5 + fdiv_random_normal(&random) + (f % 2 ? a - b : a + b) / 6);
            }
            fdiv_pca pca;
            assert_false(leading ? fdiv_pca_leading(&job, sample, 8, &pca)
                                 : fdiv_pca_all(&job, sample, &pca));
            assert_int_equal(pca.count, leading ? 2 : FEATURES);
            assert_close(pca.variances[0], 17, 1.5);
            assert_close(pca.variances[1], 5, 0.5);
            double along[2] = {0};
            for (size_t f = 0; f < FEATURES; f++) {
                assert_close(pca.mean[f], 5, 0.12);
                along[0] += pca.axes[f] / 6;
                along[1] += pca.axes[FEATURES + f] / (f % 2 ? -6 : 6);
            }
            assert_close(fabs(along[0] * along[1]), 1, 0.01);
            fdiv_job_free(&job);
        }
}

TEST(only_a_density_with_a_valley_has_modes)
{
    enum { NORMALS, LOGNORMALS, COUNTS, TWO_MODES, KINDS };
    for (size_t rows = 200; rows <= ROWS; rows *= 10)
        for (int kind = 0; kind < KINDS; kind++) {
            fdiv_random random = fdiv_random_stream(0, "test", rows);
            double x[2 * ROWS];
            for (size_t i = 0; i < rows; i++) {
                double z = fdiv_random_normal(&random);
                x[i] = (double[]){z, exp(3 * z), round(z), z + (i % 3 ? 0 : 7)}[kind];
            }
            assert_int_equal(fdiv_has_modes(fdiv_sort_finite(x, rows)), kind == TWO_MODES);
        }
    assert_false(fdiv_has_modes((fdiv_sorted){0}));
    assert_false(fdiv_has_modes((fdiv_sorted){(double[]){1}, 1}));
}

/* `distinct` values have one polynomial fewer. */
static void check_polynomials(fdiv_isa isa, size_t distinct)
{
    fdiv_job job = TEST_JOB();
    job.isa = isa;
    float x[ROWS], weights[ROWS], p[FDIV_DEGREES + 1][ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = 3 * (float)(i / 2 % distinct) / (float)distinct - 1;
        weights[i] = (i % 2 ? 0.5F : 1.5F) / ROWS;
        p[0][i] = 1;
    }
    fdiv_polynomials polynomials;
    assert_false(fdiv_polynomials_fit(&job, x, weights, ROWS, &polynomials));
    fdiv_learning_kernels_for(isa)->expand(&polynomials, FDIV_DEGREES, x, ROWS, p[1], ROWS);
    for (size_t a = 0; a <= FDIV_DEGREES; a++)
        for (size_t b = 0; b <= a; b++) {
            double product = 0;
            for (size_t i = 0; i < ROWS; i++)
                product += weights[i] * p[a][i] * p[b][i];
            assert_close(product, a == b && a < distinct, 2e-3);
        }
    fdiv_job_free(&job);
}

TEST(polynomials_are_orthonormal_on_their_sample)
{
    const size_t distinct[] = {1, 2, 4, 25};
    FOR_EACH_ISA (isa)
        for (size_t k = 0; k < FDIV_COUNT(distinct); k++)
            check_polynomials(isa, distinct[k]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_columns_far_from_normal_get_normal_scores),
        cmocka_unit_test(normal_scores_increase_and_stay_within_their_limit),
        cmocka_unit_test(either_order_of_features_holds_the_same_values),
        cmocka_unit_test(both_kinds_of_pca_find_two_planted_axes),
        cmocka_unit_test(only_a_density_with_a_valley_has_modes),
        cmocka_unit_test(polynomials_are_orthonormal_on_their_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
