#include "support.h"

#include "data/find_units.h"
#include "inference/betting.h"
#include "ingest/ingest.h"

#include "ratio/ratio.h"

enum { MOST_ROWS = 1000, MOST_WIDTH = 20 };

/* Two tables of normal numbers, the first column shifted in P. */
typedef struct {
    double numbers[FDIV_SIDES][MOST_ROWS][MOST_WIDTH];
    fdiv_sample *sample[FDIV_SIDES];
    fdiv_options options;
    fdiv_pair pair;
} tables;

static tables *draw(fdiv_job *job, size_t rows, size_t width, double shift)
{
    tables *it = TEST_NEW(job, tables, 1);
    fdiv_random random = fdiv_random_stream(job->seed, "test", 0);
    fdiv_options_init(&it->options);
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < width; j++)
                it->numbers[side][i][j] =
                    fdiv_random_normal(&random) + (side == FDIV_P && j == 0 ? shift : 0);
        it->sample[side] = fdiv_sample_new(rows, NULL);
        assert_int_equal(fdiv_sample_add_matrix(it->sample[side], FDIV_FLOAT64, it->numbers[side],
                                                width, sizeof(double[MOST_WIDTH]), sizeof(double),
                                                NULL),
                         FDIV_OK);
    }
    return it;
}

static void match(fdiv_job *job, tables *it)
{
    assert_int_equal(fdiv_pair_match(job, it->sample[0], it->sample[1],
                                     fdiv_ingest_settings_of(&it->options), &it->pair),
                     FDIV_OK);
    assert_false(fdiv_find_units(job, &it->options, FDIV_SEARCH_THOROUGHLY, &it->pair));
}

static void release(fdiv_job *job, tables *it)
{
    fdiv_sample_free(it->sample[FDIV_P]);
    fdiv_sample_free(it->sample[FDIV_Q]);
    fdiv_job_free(job);
}

/* The guarantee rests on this. */
TEST(the_pilot_does_not_depend_on_its_holdout)
{
    const size_t rows = 300;
    fdiv_job job = TEST_JOB();
    tables *it = draw(&job, rows, 3, 1);
    match(&job, it);
    fdiv_subfolds subfolds;
    fdiv_ensemble ensemble;
    fdiv_held_out before, after;
    assert_int_equal(fdiv_subfolds_deal(&job, &it->pair, 1, &subfolds), FDIV_OK);
    assert_int_equal(fdiv_ensemble_fit(&job, subfolds, 0, &ensemble, &before), FDIV_OK);
    for (size_t row = 0; row < 2 * rows; row++)
        if (subfolds.of_row[row] >= FDIV_HOLDOUT)
            it->numbers[row / rows][row % rows][0] *= -3;
    assert_int_equal(fdiv_ensemble_fit(&job, subfolds, 0, &ensemble, &after), FDIV_OK);
    double size = 0;
    for (size_t row = 0; row < 2 * rows; row++)
        if (subfolds.of_row[row] == FDIV_VALIDATION) {
            assert_close(after.pilot[row], before.pilot[row], 1e-4);
            size += fabsf(before.pilot[row]);
        }
    assert_true(size > 10);
    release(&job, it);
}

/* The critic is three times too sure of itself, or sees a difference where there is none. */
TEST(the_bound_holds_however_poor_the_critic)
{
    enum { RUNS = 100, ROWS = 400 };
    for (int shift = 0; shift <= 1; shift++) {
        size_t above = 0;
        double total = 0;
        for (uint64_t run = 0; run < RUNS; run++) {
            fdiv_job job = TEST_JOB();
            job.seed = run;
            tables *it = draw(&job, ROWS, 1, shift);
            it->options.block.rows = 1;
            match(&job, it);
            float scores[2 * ROWS];
            for (size_t row = 0; row < FDIV_COUNT(scores); row++)
                scores[row] =
                    (float)(it->numbers[row / ROWS][row % ROWS][0] - 0.5) * (run % 2 ? 3 : 1);
            fdiv_subfolds subfolds;
            fdiv_scores *counted = TEST_NEW(&job, fdiv_scores, 2);
            fdiv_divergence kl;
            assert_int_equal(fdiv_subfolds_deal(&job, &it->pair, 1, &subfolds), FDIV_OK);
            assert_int_equal(fdiv_divergence_named(&job, "kl", &kl), FDIV_OK);
            fdiv_scores_count(subfolds, scores, 0, 2, &counted[0]);
            fdiv_scores_count(subfolds, scores, 2, FDIV_SUBFOLDS, &counted[1]);
            fdiv_bet *bet = TEST_NEW(&job, fdiv_bet, 1);
            assert_false(fdiv_bet_choose(
                &job, &kl,
                (fdiv_bet_settings){&counted[0].counts, counted[1].counts.rows, {0}, 0.95, 1},
                bet));
            double bound = bet->stake > 0 ? fdiv_bet_on_rows(bet, &counted[1].counts) : 0;
            above += bound > shift / 2.;
            total += run % 2 ? 0 : bound / (RUNS / 2.);
            release(&job, it);
        }
        assert_true(above <= 5);
        assert_true(total >= 0.22 * shift);
    }
}

TEST(every_instruction_set_finds_a_shift_among_many_columns)
{
    FOR_EACH_ISA (isa) {
        fdiv_job job = TEST_JOB();
        job.isa = isa;
        tables *it = draw(&job, MOST_ROWS, MOST_WIDTH, 1);
        for (size_t i = 0; i < (size_t)FDIV_SIDES * MOST_ROWS; i++) /* a principal component */
            for (size_t j = 1; j < MOST_WIDTH; j++)
                it->numbers[i % 2][i / 2][j] += it->numbers[i % 2][i / 2][MOST_WIDTH - 1];
        match(&job, it);
        fdiv_ratio_fit *fit = NULL;
        fdiv_divergence kl;
        fdiv_interval_estimate estimate;
        assert_int_equal(fdiv_divergence_named(&job, "kl", &kl), FDIV_OK);
        assert_int_equal(fdiv_fit_ratio(&job, &it->pair, NULL, &fit), FDIV_OK);
        assert_int_equal(fdiv_ratio_estimate(&job, fit, &kl, 0.95, false, &estimate), FDIV_OK);
        assert_in_range(fit->ensemble.features.layout.principal.count, 1, 2);
        assert_close(estimate.value, 0.5, 0.12);
        release(&job, it);
    }
}

/* The plug-in estimate with the fit's own scores, calibrated anew without one unit's rows. */
static double estimate_without(const fdiv_ratio_fit *whole, const fdiv_divergence *divergence,
                               size_t unit)
{
    fdiv_score_counts counts = whole->all.counts;
    const fdiv_side_units *units = whole->all.subfolds.pair->units.side;
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < units[side].rows; i++, row++)
            if (fdiv_unit_of(&units[side], i) == unit) {
                double weight = fdiv_effective_weight(&units[side], i);
                counts.in[side][fdiv_score_bin(whole->all.of_row[row])] -= weight;
                counts.rows[side] -= weight;
            }
    fdiv_calibration calibration;
    fdiv_calibration_fit(&counts, &calibration);
    double sum = 0;
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        double ratio = exp(fdiv_calibrate(&calibration, fdiv_bin_score(bin)));
        sum += fdiv_pooled_count(&counts, bin) * fdiv_f(divergence, ratio) /
               (counts.rows[FDIV_P] * ratio + counts.rows[FDIV_Q]);
    }
    return sum;
}

TEST(influences_agree_with_the_jackknife)
{
    const char *names[] = {"kl", "js"};
    for (size_t c = 0; c < 6; c++) {
        fdiv_job job = TEST_JOB();
        tables *it = draw(&job, MOST_ROWS, 1, 1);
        it->options.block.rows = c < 2 ? 1 : 10;
        match(&job, it);
        double *weights = TEST_NEW(&job, double, MOST_ROWS);
        for (size_t i = 0; i < MOST_ROWS; i++)
            weights[i] = c < 4 ? 1 : (double)(i % 3);
        assert_false(fdiv_units_weigh(&job,
                                      (fdiv_values){(char *)weights, sizeof *weights, FDIV_FLOAT64},
                                      fdiv_all_rows(MOST_ROWS), &it->pair.units.side[FDIV_Q]));
        fdiv_ratio_fit *fit = NULL;
        fdiv_divergence divergence;
        fdiv_interval_estimate estimate;
        assert_false(fdiv_divergence_named(&job, names[c % 2], &divergence));
        assert_false(fdiv_fit_ratio(&job, &it->pair, NULL, &fit));
        assert_false(fdiv_ratio_estimate(&job, fit, &divergence, 0.95, true, &estimate));
        double whole = estimate_without(fit, &divergence, SIZE_MAX), error = 0, size = 0, sum = 0;
        for (size_t unit = 0, units = it->pair.units.count; unit < units; unit++) {
            sum += estimate.influence[unit];
            if (unit % (units / 50) != 0)
                continue;
            double change = whole - estimate_without(fit, &divergence, unit);
            error += fdiv_square(estimate.influence[unit] - change);
            size += fdiv_square(change);
        }
        assert_close(sum, 0, 1e-12);
        assert_close(sqrt(error / size), 0, 0.1);
        release(&job, it);
    }
}

TEST(a_ratio_outlives_its_samples)
{
    fdiv_job job = TEST_JOB();
    tables *it = draw(&job, MOST_ROWS, 1, 1);
    fdiv_ratio *ratio = NULL;
    fdiv_result *result = NULL;
    assert_int_equal(fdiv_density_ratio(it->sample[0], it->sample[1], &ratio, NULL, &result, NULL),
                     FDIV_OK);
    assert_close(fdiv_result_number(fdiv_result_get(result, "value")), 0.5, 0.12);
    fdiv_result_free(result);
    release(&job, it);

    double x[] = {-1, 0.5, 2}, log_ratios[FDIV_COUNT(x)];
    fdiv_sample *rows = fdiv_sample_new(FDIV_COUNT(x), NULL);
    assert_int_equal(fdiv_sample_add_numbers(rows, NULL, FDIV_FLOAT64, x, sizeof *x, NULL),
                     FDIV_OK);
    assert_int_equal(fdiv_ratio_log(ratio, rows, log_ratios, NULL, NULL), FDIV_OK);
    for (size_t i = 0; i < FDIV_COUNT(x); i++)
        assert_close(log_ratios[i], x[i] - 0.5, 0.3);
    size_t count = 0;
    assert_true(isfinite(fdiv_ratio_held_out(ratio, FDIV_Q, &count)[MOST_ROWS - 1]));
    assert_int_equal(count, MOST_ROWS);
    fdiv_sample_free(rows);
    fdiv_ratio_free(ratio);
}

TEST(mutual_information_takes_any_number_of_rows)
{
    const size_t sizes[] = {4, 5, 7, 83, 401};
    for (size_t s = 0; s < FDIV_COUNT(sizes); s++) {
        fdiv_job job = TEST_JOB();
        tables *it = draw(&job, sizes[s], 1, 0);
        for (size_t i = 0; i < sizes[s]; i++)
            it->numbers[1][i][0] += it->numbers[0][i][0];
        fdiv_result *result = NULL;
        assert_int_equal(fdiv_mutual_information(it->sample[0], it->sample[1], NULL, &result, NULL),
                         FDIV_OK);
        const fdiv_result *low = fdiv_result_first(fdiv_result_get(result, "interval"));
        assert_true(fdiv_result_number(low) < M_LN2 / 2);
        assert_true(fdiv_result_number(fdiv_result_next(low)) > M_LN2 / 2);
        assert_true(sizes[s] < 400 || fdiv_result_number(low) > 0.1);
        fdiv_result_free(result);
        release(&job, it);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pilot_does_not_depend_on_its_holdout),
        cmocka_unit_test(the_bound_holds_however_poor_the_critic),
        cmocka_unit_test(every_instruction_set_finds_a_shift_among_many_columns),
        cmocka_unit_test(influences_agree_with_the_jackknife),
        cmocka_unit_test(a_ratio_outlives_its_samples),
        cmocka_unit_test(mutual_information_takes_any_number_of_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
