/* Bins, their search and their counting, against plain loops. */
#include "support.h"

#include "bins/categories.h"
#include "bins/column.h"
#include "bins/count.h"
#include "bins/quantiles.h"
#include "profile/profile.h"

#include <float.h>

enum { COUNT = 3003, SORTED = 1500, KINDS = 8, MISSING_AT = COUNT - 9 };

typedef struct {
    double x[COUNT], room[2 * SORTED + 1];
    int32_t found[COUNT + FDIV_MAX_LANES];
} column;

/* Smooth, rounded, heavy-tailed, partly infinite, constant, inflated at 0, two far clusters of
 * rounded values, and the ends of the doubles. */
static void draw(int kind, column *it)
{
    fdiv_random random = fdiv_random_stream(6, "test", 0);
    for (size_t i = 0; i < COUNT; i++) {
        double z = fdiv_random_normal(&random);
        it->x[i] = (double[KINDS]){z,
                                   rint(z),
                                   exp(20 * z),
                                   fabs(z) > 1 ? z * INFINITY : z,
                                   7,
                                   fmax(z, 0),
                                   rint(3 * z) + (i % 2 ? 1e9 : 0),
                                   fdiv_clamp(z, -1, 1) * DBL_MAX}[kind];
    }
    it->x[MISSING_AT] = NAN;
    memcpy(it->room, it->x, SORTED * sizeof *it->x);
}

/* Also checks that no atom's bin has two values. */
static void check_search(const fdiv_bins *bins, column *it, bool atoms_are_exact)
{
    FOR_EACH_ISA (isa) {
        fdiv_bins_locate(bins, isa, it->x, COUNT, it->found);
        for (size_t i = 0; i < COUNT; i++) {
            int32_t bin[FDIV_MAX_LANES] = {0};
            if (bins->steps_are_edges)
                fdiv_compander_kernels_for(isa)->quantise(&bins->guide, &it->x[i], 1, bin);
            for (size_t e = 0; e < bins->edge_count; e++)
                *bin += bins->edges[e] <= it->x[i];
            assert_int_equal(it->found[i], i == MISSING_AT ? bins->count - 1 : (size_t)*bin);
        }
    }
    for (size_t i = 0; atoms_are_exact && bins->is_atom && i < COUNT; i++)
        for (size_t j = 0; bins->is_atom[it->found[i]] && j < i; j++)
            assert_true((it->found[j] == it->found[i]) == (it->x[j] == it->x[i]));
}

TEST(the_guided_search_agrees_with_a_plain_one)
{
    static column it;
    for (int kind = 0; kind < KINDS; kind++) {
        fdiv_job job = TEST_JOB();
        fdiv_bins bins;
        draw(kind, &it);
        fdiv_sorted sorted = fdiv_sort_finite(it.room, SORTED);
        for (size_t quantiles = 2; quantiles <= 2048; quantiles *= 4)
            for (int is_even = 0; is_even < 2; is_even++) {
                fdiv_quantile_settings settings = {quantiles, is_even,
                                                   .parts_infinities = !is_even};
                assert_int_equal(fdiv_bins_at_quantiles(&job, sorted, settings, &bins), FDIV_OK);
                assert_true(bins.count <=
                            (is_even ? quantiles + 1 : FDIV_MOST_QUANTILE_BINS(quantiles)));
                check_search(&bins, &it, !is_even);
            }
        fdiv_stored_edges stored;
        fdiv_edge_settings settings = {256, 16, 8, FDIV_ROUNDED_IN_SAVING};
        assert_int_equal(fdiv_stored_edges_fit(&job, sorted, settings, &stored), FDIV_OK);
        assert_int_equal(fdiv_bins_of_stored(&job, &stored, &bins), FDIV_OK);
        check_search(&bins, &it, false);

        draw(kind, &it);
        sorted = fdiv_sort_present(it.room, SORTED);
        assert_int_equal(fdiv_bins_on_reference(&job, (fdiv_sorted[]){sorted, sorted}, 0.01, &bins),
                         FDIV_OK);
        check_search(&bins, &it, true);
        fdiv_job_free(&job);
    }
}

TEST(bins_at_quantiles_hold_their_shares)
{
    enum { QUANTILES = 20 };
    static column it;
    fdiv_job job = TEST_JOB();
    draw(0, &it);
    fdiv_sorted sorted = fdiv_sort_finite(it.room, SORTED);
    for (int is_even = 0; is_even < 2; is_even++) {
        fdiv_bins bins;
        fdiv_quantile_settings settings = {.quantiles = QUANTILES, .is_even = is_even};
        assert_int_equal(fdiv_bins_at_quantiles(&job, sorted, settings, &bins), FDIV_OK);
        assert_int_equal(bins.edge_count, QUANTILES - 1);
        for (size_t k = 1; k < QUANTILES; k++)
            assert_close((double)fdiv_count_below(sorted.values, SORTED, bins.edges[k - 1]),
                         SORTED * (is_even ? (double)k / QUANTILES
                                           : (1 - cos(M_PI * (double)k / QUANTILES)) / 2),
                         1.001);
    }
    fdiv_job_free(&job);
}

TEST(an_atom_shares_its_bin_only_with_its_float_twin)
{
    fdiv_job job = TEST_JOB();
    double values[] = {0.1, 0.1, 0.1, 0.1, 0.2, 0.3}, x[] = {0.1, (float)0.1, 0.100001, 0.099999};
    int32_t found[FDIV_MAX_LANES];
    fdiv_bins bins;
    fdiv_quantile_settings settings = {.quantiles = 8, .rounding = FDIV_ROUNDED_IN_SAVING};
    assert_int_equal(fdiv_bins_at_quantiles(&job, (fdiv_sorted){values, 6}, settings, &bins),
                     FDIV_OK);
    fdiv_bins_locate(&bins, job.isa, x, 4, found);
    assert_true(bins.is_atom[found[0]] && found[1] == found[0]);
    assert_true(found[2] == found[0] + 1 && found[3] == found[0] - 1);
    fdiv_job_free(&job);
}

TEST(rare_labels_share_the_last_bins)
{
    fdiv_job job = TEST_JOB();
    size_t p[] = {1, 9, 0, 5, 2, 2}, q[] = {0, 0, 7, 5, 0, 1};
    double codes[] = {0, 1, 2, 3, 4, 5, NAN};
    int32_t found[FDIV_MAX_LANES];
    fdiv_bins bins;
    fdiv_column labelled = {.label_count = 6, .counts = {p, q}};
    assert_int_equal(fdiv_bins_of_commonest(&job, &labelled, 5, &bins), FDIV_OK);
    fdiv_bins_locate(&bins, job.isa, codes, 7, found);
    assert_memory_equal(found, ((int32_t[]){3, 1, 2, 0, 3, 3, 4}), 7 * sizeof *found);
    assert_memory_equal(bins.is_atom, ((uint8_t[]){1, 1, 1, 0, 0}), 5);
    fdiv_job_free(&job);
}

static fdiv_status count_remainders(fdiv_job *job, void *context, int side, fdiv_rows rows,
                                    fdiv_tally tally)
{
    (void)job, (void)context;
    for (size_t i = 0; i < rows.count; i++)
        tally.rows[(fdiv_row_of(rows, i) + (size_t)side) % 3]++;
    return FDIV_OK;
}

TEST(every_row_is_counted_once_on_any_number_of_threads)
{
    for (size_t workers = 1; workers <= 3; workers++) {
        fdiv_job job = TEST_JOB();
        job.threads = workers;
        fdiv_tally counts[FDIV_SIDES];
        assert_int_equal(fdiv_count_tiles(&job, (fdiv_tiling){{1000, 64}, 64, {NULL}}, workers, 3,
                                          count_remainders, NULL, counts),
                         FDIV_OK);
        assert_memory_equal(counts[FDIV_P].rows, ((uint32_t[]){334, 333, 333}),
                            3 * sizeof(uint32_t));
        assert_memory_equal(counts[FDIV_Q].rows, ((uint32_t[]){21, 22, 21}), 3 * sizeof(uint32_t));
        fdiv_job_free(&job);
    }
}

/* Rows 0 to 5 hold 1, 2, missing, 1, 0 and 2, as numbers or as codes. Only P has weights. */
TEST(a_binned_column_sums_weights)
{
    const double x[] = {1, 2, NAN, 1, 0, 2}, weights[] = {1, 4, 3, 2, 0, 2};
    for (int has_labels = 0; has_labels < 2; has_labels++) {
        fdiv_job job = TEST_JOB();
        fdiv_column only = {0};
        if (has_labels)
            only = (fdiv_column){.labels = TEST_NEW(&job, const char *, 3), .label_count = 3};
        fdiv_pair pair = {.width = 1, .columns = &only};
        for (int side = 0; side < FDIV_SIDES; side++) {
            assert_false(fdiv_table_new(&job, "side", 6, 1, &pair.side[side]));
            pair.side[side].values[0] = (fdiv_values){(const char *)x, sizeof *x, FDIV_FLOAT64};
        }
        fdiv_pair_set_blocks(&pair, 1, 1);
        assert_false(fdiv_pair_count_labels(&job, &pair));
        fdiv_values given = {(const char *)weights, sizeof *weights, FDIV_FLOAT64};
        assert_false(fdiv_units_weigh(&job, given, fdiv_all_rows(6), pair.units.side));
        fdiv_binned_column *binned = NULL;
        assert_false(fdiv_binned_of_pair(&job, &pair, &binned));
        assert_false(fdiv_bin_column(&job, &pair, 0, binned));
        assert_close(binned->missing[FDIV_P], 1.5, 1e-9);
        assert_close(binned->missing[FDIV_Q], 1, 0);
        assert_int_equal(binned->histogram.count, 3);
        for (size_t b = 0; b < 3; b++)
            assert_close(fdiv_histogram_in(&binned->histogram, FDIV_P, b), 1.5 * binned->lows[b],
                         1e-9);
        fdiv_job_free(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_guided_search_agrees_with_a_plain_one),
        cmocka_unit_test(bins_at_quantiles_hold_their_shares),
        cmocka_unit_test(an_atom_shares_its_bin_only_with_its_float_twin),
        cmocka_unit_test(rare_labels_share_the_last_bins),
        cmocka_unit_test(a_binned_column_sums_weights),
        cmocka_unit_test(every_row_is_counted_once_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
