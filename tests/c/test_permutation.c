#include "support.h"

#include "base/sort.h"
#include "inference/multiple_testing.h"
#include "kernels/evidence.h"
#include "kernels/positions.h"
#include "permutation/views.h"
#include "rank/bernstein.h"
#include "result/result.h"

#include <stdlib.h>

enum { GROUPS = 37, LANES = 2 * FDIV_PERMUTATION_RUN };

static bool in_p(const fdiv_labels *labels, size_t permutation, size_t group)
{
    return *fdiv_label_byte(labels, permutation, group) & fdiv_label_bit(permutation);
}

static void check_counts(fdiv_isa isa, const fdiv_labels *labels, fdiv_group_list list)
{
    float counts[LANES], rest[LANES] = {0};
    fdiv_relabel_kernels_for(isa)->count(labels, &list, 2.5F, counts, rest);
    for (size_t permutation = 0; permutation < LANES; permutation++) {
        double expected = -2.5;
        for (size_t i = 0; i < list.length; i++)
            expected += in_p(labels, permutation, list.groups[i]) &&
                        (!list.partners || in_p(labels, permutation, list.partners[i]));
        assert_close(counts[permutation], expected, 0);
        assert_close(rest[permutation], -expected, 0);
    }
}

TEST(bit_sliced_counting_agrees_with_counting_bits)
{
    static uint8_t bits[GROUPS * LANES / 8];
    fdiv_labels labels = {bits, GROUPS, LANES};
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    uint16_t groups[600], partners[600];
    for (size_t permutation = 0; permutation < LANES; permutation++)
        for (size_t group = 1; group < GROUPS; group++)
            if (permutation == 7 || fdiv_random_below(&random, 2))
                *fdiv_label_byte(&labels, permutation, group) |= fdiv_label_bit(permutation);
    for (size_t i = 0; i < FDIV_COUNT(groups); i++) {
        groups[i] = (uint16_t)(1 + fdiv_random_below(&random, GROUPS - 1));
        partners[i] = (uint16_t)fdiv_random_below(&random, GROUPS);
    }
    const size_t lengths[] = {0, 1, 7, 8, 9, 247, 248, 249, 600};
    FOR_EACH_ISA (isa)
        for (size_t k = 0; k < FDIV_COUNT(lengths); k++) {
            check_counts(isa, &labels, (fdiv_group_list){groups, NULL, lengths[k]});
            check_counts(isa, &labels, (fdiv_group_list){groups, partners, lengths[k]});
        }
}

TEST(drawing_gives_every_permutation_the_same_chance)
{
    enum { FEW = 6, RUNS = 40, WAYS = 15 };
    FOR_EACH_ISA (isa) {
        fdiv_random random = fdiv_random_stream(2, "test", 0);
        double seen[1 << FEW] = {0}, pearson = 0,
                         expected = RUNS * FDIV_PERMUTATION_RUN / (double)WAYS;
        for (int run = 0; run < RUNS; run++) {
            uint8_t bits[FEW * FDIV_LABEL_BYTES];
            uint64_t seeds[FDIV_PERMUTATION_RUN];
            for (size_t i = 0; i < FDIV_PERMUTATION_RUN; i++)
                seeds[i] = fdiv_random_bits(&random);
            fdiv_relabel_kernels_for(isa)->draw(bits, FEW, 2, seeds);
            for (size_t permutation = 0; permutation < FDIV_PERMUTATION_RUN; permutation++) {
                unsigned set = 0;
                for (size_t group = 0; group < FEW; group++)
                    set |= (unsigned)in_p(&(fdiv_labels){bits, FEW, FDIV_PERMUTATION_RUN},
                                          permutation, group)
                           << group;
                assert_int_equal(__builtin_popcount(set), 2);
                seen[set]++;
            }
        }
        for (unsigned set = 0; set < 1 << FEW; set++)
            pearson +=
                __builtin_popcount(set) == 2 ? fdiv_square(seen[set] - expected) / expected : 0;
        assert_true(pearson < 36); /* the 99.9 % point at 14 degrees of freedom */
    }
}

static fdiv_permutations draw(fdiv_job *job, size_t n, size_t m, size_t block)
{
    fdiv_options options;
    fdiv_options_init(&options);
    static fdiv_pair pair; /* the permutations point to it */
    pair = (fdiv_pair){.side = {{.rows = n}, {.rows = m}}};
    fdiv_pair_set_blocks(&pair, block, block);
    fdiv_permutations permutations;
    assert_int_equal(fdiv_permutations_draw(job, &pair, &pair.units, &options, &permutations),
                     FDIV_OK);
    return permutations;
}

TEST(few_permutations_are_each_taken_once)
{
    fdiv_job job = TEST_JOB();
    fdiv_permutations permutations = draw(&job, 7, 5, 1);
    bool seen[1 << 12] = {0};
    assert_true(permutations.is_exhaustive);
    assert_int_equal(permutations.count, 792);
    for (size_t permutation = 0; permutation < permutations.count; permutation++) {
        unsigned set = 0;
        for (size_t row = 0; row < 12; row++)
            set |=
                (unsigned)in_p(&permutations.labels, permutation, permutations.groups.of_row[row])
                << row;
        assert_int_equal(__builtin_popcount(set), 7);
        assert_false(seen[set]);
        seen[set] = true;
    }
    fdiv_job_free(&job);
}

TEST(every_permutation_keeps_the_sizes_and_the_first_is_the_observed)
{
    const size_t shapes[][3] = {{3001, 1999, 1}, {20000, 3, 1}, {70, 9000, 1}, {1500, 777, 80}};
    for (size_t k = 0; k < FDIV_COUNT(shapes); k++) {
        fdiv_job job = TEST_JOB();
        fdiv_permutations permutations = draw(&job, shapes[k][0], shapes[k][1], shapes[k][2]);
        for (size_t row = 0; row < permutations.rows; row++)
            assert_int_equal(in_p(&permutations.labels, 0, permutations.groups.of_row[row]),
                             row < permutations.taken[FDIV_P].count);
        for (size_t permutation = 0; permutation < permutations.count; permutation += 111) {
            size_t rows = 0;
            for (size_t row = 0; row < permutations.rows; row++)
                rows += in_p(&permutations.labels, permutation, permutations.groups.of_row[row]);
            assert_int_equal(rows, permutations.taken[FDIV_P].count);
        }
        fdiv_job_free(&job);
    }
}

TEST(the_fast_transform_agrees_with_the_hadamard_matrix)
{
    enum { MOST = 4 * FDIV_PERMUTATION_RUN };
    static float x[MOST], masses[MOST], given[MOST];
    fdiv_random random = fdiv_random_stream(6, "test", 0);
    for (size_t k = 0; k < MOST; k++) {
        given[k] = (float)fdiv_random_below(&random, 9);
        masses[k] = (float)fdiv_random_below(&random, 9) - 4;
    }
    FOR_EACH_ISA (isa)
        for (size_t lanes = FDIV_PERMUTATION_RUN; lanes <= MOST; lanes *= 2) {
            memcpy(x, given, sizeof x);
            double total = fdiv_relabel_kernels_for(isa)->rescale(x, lanes, 3);
            fdiv_relabel_kernels_for(isa)->flip_signs(x, lanes, -2, masses, 0.5F);
            for (size_t i = 0; i < lanes; i++) {
                total -= given[i];
                double sum = 0;
                for (size_t k = 0; k < lanes; k++)
                    sum += (masses[k] / 2 - 6 * given[k]) * (__builtin_parityll(i & k) ? -1 : 1);
                assert_close(x[i], sum, 0);
            }
            assert_close(total, 0, 0);
        }
}

TEST(a_draw_of_signs_is_the_signed_sum_of_the_units)
{
    enum { N = 40, ROWS = 100, UNITS = 23, BINS = 5 };
    fdiv_job job = TEST_JOB();
    fdiv_options options;
    fdiv_options_init(&options);
    fdiv_pair pair = {.width = 1, .side = {{.rows = N}, {.rows = ROWS - N}}};
    fdiv_random random = fdiv_random_stream(7, "test", 0);
    uint32_t unit_of[ROWS];
    uint16_t bin_of[ROWS];
    double weights[ROWS], total = 0;
    for (size_t i = 0; i < ROWS; i++) {
        unit_of[i] = (uint32_t)(i % UNITS); /* on both sides */
        bin_of[i] = (uint16_t)fdiv_random_below(&random, BINS);
        weights[i] = i < N ? fdiv_random_uniform(&random) : -1.0 / (ROWS - N);
        total += i < N ? weights[i] : 0;
    }
    fdiv_pair_set_blocks(&pair, 1, 1);
    fdiv_values values = {(const char *)weights, sizeof(double), FDIV_FLOAT64};
    assert_int_equal(fdiv_units_weigh(&job, values, fdiv_all_rows(N), pair.units.side), FDIV_OK);
    assert_int_equal(fdiv_units_assign(&job, unit_of, UNITS, &pair.units), FDIV_OK);
    fdiv_workspaces all;
    assert_int_equal(fdiv_permutations_draw(&job, &pair, &pair.units, &options, &all.permutations),
                     FDIV_OK);
    assert_int_equal(fdiv_workspaces_allocate(&job, &all, BINS, BINS), FDIV_OK);
    fdiv_workspace_count(all.each, bin_of, BINS, NULL, 0);
    const fdiv_signs *signs = all.permutations.signs;
    for (size_t i = 0; i < ROWS; i++) {
        weights[i] /= i < N ? total : 1;
        assert_int_equal(signs->column_of[i], signs->column_of[i % UNITS]);
    }
    for (size_t bin = 0; bin < BINS; bin++) {
        double pooled = 0;
        for (size_t i = 0; i < ROWS; i++)
            pooled += (bin_of[i] == bin) * weights[i] * (signs->share_of_p - (i >= N));
        for (size_t lane = 0; lane < all.permutations.count; lane++) {
            double sum = 0, scale = (double)N * (ROWS - N) / ROWS;
            for (size_t i = 0; i < ROWS; i++)
                sum += weights[i] * ((bin_of[i] == bin) - pooled) *
                       (__builtin_parityll(lane & signs->column_of[i]) ? -1 : 1);
            assert_close(all.each->counts[bin * all.each->pitch + lane],
                         scale * sum * (lane ? 1 : sqrt(signs->kept_variance)), 1e-4);
        }
    }
    fdiv_job_free(&job);
}

TEST(max_and_sum_statistics_agree_with_plain_doubles)
{
    enum { PERMUTATIONS = 101, PITCH = 112 };
    float scores[2 * PITCH], scratch[PITCH], weights[] = {2, 0.5F};
    fdiv_random random = fdiv_random_stream(3, "test", 0);
    for (size_t i = 0; i < FDIV_COUNT(scores); i++)
        scores[i] = (float)fdiv_random_normal(&random);
    FOR_EACH_ISA (isa)
        for (size_t count = 1; count <= 2; count++) {
            const fdiv_evidence_kernels *kernels = fdiv_evidence_kernels_for(isa);
            double maxima[PITCH] = {0}, sums[PITCH] = {0}, roots[PERMUTATIONS], mean = 0,
                   variance = 0;
            for (size_t i = 0; i < PERMUTATIONS; i++) {
                roots[i] = sqrt(2 * fdiv_square(scores[i]) +
                                (count > 1 ? fdiv_square(scores[PITCH + i]) / 2 : 0));
                mean += roots[i] / PERMUTATIONS;
            }
            for (size_t i = 0; i < PERMUTATIONS; i++)
                variance += fdiv_square(roots[i] - mean) / PERMUTATIONS;
            float first = kernels->add(&(fdiv_statistic){scores, weights, count, PITCH, 0, {0, 0}},
                                       PERMUTATIONS, scratch, maxima, sums);
            assert_close(first, (roots[0] - mean) / sqrt(variance), 1e-5);
            kernels->score_max(maxima, 1, PERMUTATIONS, scratch);
            for (size_t i = 0; i < PERMUTATIONS; i++) {
                double score = (roots[i] - mean) / sqrt(variance);
                assert_close(scratch[i], score, score > -1 ? 0.05 : 1);
            }
            kernels->score_sum(sums, PERMUTATIONS, scratch);
            for (size_t i = 0; i < PERMUTATIONS; i++)
                assert_close(scratch[i], (roots[i] - mean) / sqrt(variance), 0.1);
        }
}

TEST(reciprocal_p_values_are_exact_for_an_exponential_tail)
{
    enum { PERMUTATIONS = 1000, PITCH = 1008 };
    FOR_EACH_ISA (isa) {
        float scores[PITCH] = {0}, total[PITCH] = {0};
        for (size_t i = 0; i < PERMUTATIONS; i++)
            scores[i] = (float)sqrt(-3 * log(((double)i + 0.5) / PERMUTATIONS));
        fdiv_evidence_kernels_for(isa)->add_reciprocal(scores, PERMUTATIONS, 2, total);
        for (size_t i = 0; i < PERMUTATIONS; i++)
            assert_close(total[i] * ((double)i + 0.5) / PERMUTATIONS, 2, 0.1);
    }
}

TEST(rows_fall_in_the_right_bins)
{
    enum { COUNT = 48 };
    float x[COUNT];
    int8_t a[COUNT], b[COUNT];
    uint8_t levels[COUNT];
    uint16_t projection[COUNT], ball[COUNT], product[COUNT], grid[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = 1.37F * (float)i - 9;
        a[i] = (int8_t)(4 * i - 100);
        b[i] = (int8_t)(i % 2 ? 100 : -90);
        levels[i] = (uint8_t)(i % 7);
    }
    FOR_EACH_ISA (isa) {
        const fdiv_positions_kernels *kernels = fdiv_positions_kernels_for(isa);
        kernels->locate(x, COUNT, (fdiv_even_bins){2.003F, 11, false}, projection);
        kernels->locate(x, COUNT, (fdiv_even_bins){2.003F, 190, true}, ball);
        kernels->multiply(a, b, COUNT, product);
        kernels->cross(levels, levels + 1, COUNT - 1, 7, grid);
        for (int i = 0; i < COUNT - 1; i++) {
            assert_int_equal(projection[i], (int)fdiv_clamp(11 * (x[i] + 2.003), 0, 511));
            assert_int_equal(ball[i], (int)fmin(190 * pow(fmax(x[i] + 2.003, 0), 0.25), 511));
            assert_int_equal(product[i], (int)fdiv_clamp(a[i] * b[i] / 32.0 + 256, 0, 511));
            assert_int_equal(grid[i], levels[i] * 7 + levels[i + 1]);
        }
    }
}

enum { POINTS = 53, WIDTH = 3, POINT_PITCH = 64 };

static double squared_distance(const float *features, size_t a, size_t b)
{
    double sum = 0;
    for (size_t f = 0; f < WIDTH; f++)
        sum += fdiv_square(features[f * POINT_PITCH + a] - features[f * POINT_PITCH + b]);
    return sum;
}

TEST(the_nearest_are_found_and_duplicates_are_not_among_them)
{
    float features[WIDTH * POINT_PITCH], nearest[FDIV_NEIGHBOURS * POINT_PITCH];
    fdiv_random random = fdiv_random_stream(4, "test", 0);
    for (size_t i = 0; i < FDIV_COUNT(features); i++)
        features[i] = i % POINT_PITCH == 1 ? features[i - 1] : (float)fdiv_random_normal(&random);
    FOR_EACH_ISA (isa) {
        fdiv_positions_kernels_for(isa)->find_nearest(
            &(fdiv_points){features, WIDTH, POINTS, POINT_PITCH}, nearest);
        for (size_t i = 0; i < POINTS; i++)
            for (size_t k = 0; k < FDIV_NEIGHBOURS; k++) {
                uint32_t bits = 0;
                memcpy(&bits, &nearest[k * POINT_PITCH + i], sizeof bits);
                double found = squared_distance(features, i, bits % FDIV_MOST_CANDIDATES);
                size_t nearer = 0, as_near = 0;
                for (size_t other = 0; other < POINTS; other++) {
                    double distance = squared_distance(features, i, other);
                    nearer += distance > 0 && distance < found * 0.999;
                    as_near += distance > 0 && distance < found * 1.001;
                }
                assert_true(nearer <= k && k < as_near);
            }
    }
}

TEST(damped_scores_give_the_chi_squared_of_the_rank_histogram)
{
    enum { BINS = 250, ORDER = 16 };
    static double shares[BINS], rows[ORDER * BINS], in_bin[BINS];
    fdiv_job job = TEST_JOB();
    fdiv_histogram bins;
    fdiv_basis basis;
    assert_int_equal(fdiv_histogram_new(&job, BINS, &bins), FDIV_OK);
    assert_int_equal(fdiv_basis_new(&job, ORDER, true, &basis), FDIV_OK);
    for (size_t c = 0; c < BINS; c++) {
        shares[c] = 1.0 / BINS;
        in_bin[c] = 20 + (double)(c % 90 < 30 ? 9 : 0) + floor((double)c / 40);
        fdiv_histogram_append(&bins, in_bin[c], 1);
    }
    double *ratios = TEST_NEW(&job, double, basis.room), direct = 0, damped = 0;
    fdiv_rank_histogram(&basis, &bins, ratios);
    for (size_t n = 0; n <= ORDER; n++)
        direct += fdiv_square(ratios[n] - 1) / (ORDER + 1);
    float weights[ORDER];
    fdiv_bernstein_damping(ORDER, ORDER, weights);
    assert_int_equal(fdiv_components(FDIV_IN_RANK, shares, BINS, ORDER, rows, BINS), ORDER);
    for (size_t degree = 0; degree < ORDER; degree++) {
        double score = 0;
        for (size_t c = 0; c < BINS; c++)
            score += rows[degree * BINS + c] * in_bin[c] / fdiv_histogram_rows(&bins, FDIV_P);
        damped += weights[degree] * score * score;
    }
    assert_close(damped, direct, 1e-3 * direct);
    fdiv_job_free(&job);
}

TEST(step_down_adjustments_agree_with_sums_by_hand)
{
    fdiv_job job = TEST_JOB();
    double holm[] = {0.04, 0.01, 0.6, 0.03}, by_hand[] = {0.09, 0.04, 0.6, 0.09}, max_t[3];
    assert_int_equal(fdiv_adjust_holm(&job, holm, 4), FDIV_OK);
    for (size_t k = 0; k < 4; k++)
        assert_close(holm[k], by_hand[k], 1e-12);
    /* Alone, each test has a p-value of 1/5. */
    const float statistics[] = {5, 1, 1, 1, 1, 2, 1, 1, 1, 1, 9, 6, 7, 1, 1};
    assert_int_equal(fdiv_adjust_westfall_young(&job, statistics, 5, 5, 3, max_t), FDIV_OK);
    for (size_t k = 0; k < 3; k++)
        assert_close(max_t[k], 0.2, 1e-12);
    /* The weaker test's 10 counts against the stronger, whose p-value then bounds the weaker's. */
    const float crossing[] = {9, 10, 1, 1, 1, 2, 1, 10, 1, 1};
    assert_int_equal(fdiv_adjust_westfall_young(&job, crossing, 5, 5, 2, max_t), FDIV_OK);
    assert_close(max_t[0], 0.6, 1e-12);
    assert_close(max_t[1], 0.6, 1e-12);
    fdiv_job_free(&job);
}

typedef fdiv_status two_sample_job(const fdiv_sample *p, const fdiv_sample *q,
                                   const fdiv_options *options, fdiv_result **result,
                                   fdiv_error *error);

/* The job's JSON, on columns with ties, gaps and infinities, and with the second shifted in Q. */
static char *run_on_rough_table(two_sample_job *job, size_t rows, size_t width, const char *method,
                                const char *threads)
{
    double *data = calloc(2 * rows * width, sizeof *data);
    fdiv_random random = fdiv_random_stream(5, "test", rows);
    for (size_t i = 0; i < 2 * rows * width; i++) {
        double x = fdiv_random_normal(&random) + (i % width == 1 && i >= rows * width);
        const double kinds[] = {
            x, x, rint(x), x > 1 ? NAN : x, x > 2 ? INFINITY : x < -2 ? -1e308 : x, 7};
        data[i] = kinds[i % width % FDIV_COUNT(kinds)];
    }
    fdiv_sample *sides[2];
    for (size_t s = 0; s < 2; s++) {
        sides[s] = fdiv_sample_new(rows, NULL);
        assert_int_equal(fdiv_sample_add_matrix(sides[s], FDIV_FLOAT64, data + s * rows * width,
                                                width, (ptrdiff_t)(width * sizeof *data),
                                                sizeof *data, NULL),
                         FDIV_OK);
    }
    fdiv_options *options = fdiv_options_new();
    assert_int_equal(fdiv_options_set(options, "threads", threads, NULL), FDIV_OK);
    assert_int_equal(fdiv_options_set(options, "permutations", method ? "19" : "199", NULL),
                     FDIV_OK);
    assert_int_equal(method ? fdiv_options_set(options, "method", method, NULL) : FDIV_OK, FDIV_OK);
    fdiv_result *result = NULL;
    assert_int_equal(job(sides[0], sides[1], options, &result, NULL), FDIV_OK);
    assert_true(rows < 100 || width < 2 ||
                fdiv_result_number(fdiv_result_get(result, "different")) == 1);
    fdiv_text_free(fdiv_render(result, FDIV_AS_TEXT));
    fdiv_text_free(fdiv_render(result, FDIV_AS_HTML));
    char *json = fdiv_render(result, FDIV_AS_JSON);
    fdiv_result_free(result);
    fdiv_options_free(options);
    fdiv_sample_free(sides[0]);
    fdiv_sample_free(sides[1]);
    free(data);
    return json;
}

TEST(threads_change_nothing_at_any_shape)
{
    static const struct {
        two_sample_job *job;
        size_t rows, width;
        const char *method;
    } runs[] = {{fdiv_test, 1, 2, NULL},     {fdiv_test, 3, 6, NULL},
                {fdiv_test, 700, 6, NULL},   {fdiv_test, 20, 140, NULL},
                {fdiv_test, 300, 1, "rank"}, {fdiv_test, 100, 3, "sliced"},
                {fdiv_report, 2, 6, NULL},   {fdiv_report, 1100, 6, NULL}};
    for (size_t k = 0; k < FDIV_COUNT(runs); k++) {
        char *one =
            run_on_rough_table(runs[k].job, runs[k].rows, runs[k].width, runs[k].method, "1");
        char *three =
            run_on_rough_table(runs[k].job, runs[k].rows, runs[k].width, runs[k].method, "3");
        assert_string_equal(one, three);
        fdiv_text_free(one);
        fdiv_text_free(three);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bit_sliced_counting_agrees_with_counting_bits),
        cmocka_unit_test(drawing_gives_every_permutation_the_same_chance),
        cmocka_unit_test(few_permutations_are_each_taken_once),
        cmocka_unit_test(every_permutation_keeps_the_sizes_and_the_first_is_the_observed),
        cmocka_unit_test(the_fast_transform_agrees_with_the_hadamard_matrix),
        cmocka_unit_test(a_draw_of_signs_is_the_signed_sum_of_the_units),
        cmocka_unit_test(max_and_sum_statistics_agree_with_plain_doubles),
        cmocka_unit_test(reciprocal_p_values_are_exact_for_an_exponential_tail),
        cmocka_unit_test(rows_fall_in_the_right_bins),
        cmocka_unit_test(the_nearest_are_found_and_duplicates_are_not_among_them),
        cmocka_unit_test(damped_scores_give_the_chi_squared_of_the_rank_histogram),
        cmocka_unit_test(step_down_adjustments_agree_with_sums_by_hand),
        cmocka_unit_test(threads_change_nothing_at_any_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
