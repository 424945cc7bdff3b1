#include "data/clusters.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/autocorrelation.h"
#include "inference/tuning.h"
#include "inference/variance.h"

/* Turns each row's first row with the same key into that cluster's number. */
static size_t number_clusters(uint32_t *first, size_t rows)
{
    uint32_t count = 0;
    for (size_t row = 0; row < rows; row++)
        first[row] = first[row] == row ? count++ : first[first[row]];
    return count;
}

fdiv_status fdiv_units_of_key(fdiv_job *job, const fdiv_key *key, fdiv_units *units)
{
    size_t rows = units->side[FDIV_P].rows + units->side[FDIV_Q].rows, repeats = 0;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, rows);
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += units->side[side++].rows) {
        fdiv_values values = key->values[side];
        if (values.data)
            fdiv_hash_rows(&values, 1, fdiv_all_rows(units->side[side].rows), hashes + first);
        for (size_t row = 0; row < units->side[side].rows; row++)
            if (!values.data || isnan(fdiv_value(values, row)))
                hashes[first + row] = fdiv_mix(~(first + row));
    }
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, of_row, &repeats));
    fdiv_arena_rewind(&job->arena, mark);
    return repeats ? fdiv_units_assign(job, of_row, number_clusters(of_row, rows), units) : FDIV_OK;
}

/* With one period, a place is taken for the same sensor or hour on both sides. That is safe if it
 * is not, since independent units may always be joined. */
fdiv_status fdiv_units_of_period(fdiv_job *job, const size_t period[FDIV_SIDES], fdiv_units *units)
{
    size_t rows = units->side[FDIV_P].rows + units->side[FDIV_Q].rows;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, rows);
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += units->side[side++].rows) {
        size_t origin = period[side] > 1 && period[FDIV_P] == period[FDIV_Q] ? 0 : first;
        for (size_t row = 0; row < units->side[side].rows; row++)
            of_row[first + row] =
                (uint32_t)(origin + (period[side] > 1 ? row % period[side] : row));
    }
    return fdiv_units_assign(job, of_row, number_clusters(of_row, rows), units);
}

/* Centred scores of a column: its bounded values, or a random number for each category. */
static void read_scores(const fdiv_pair *pair, int side, size_t column, fdiv_rows rows, double *x)
{
    double mean = 0;
    fdiv_values_copy(pair->side[side].values[column], rows, x);
    if (!pair->columns[column].labels)
        fdiv_bound_values(x, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (pair->columns[column].label_count > 2)
            x[i] = isnan(x[i]) ? 0 : (double)(fdiv_mix((uint64_t)x[i] + 1) >> 11) * 0x1p-53;
        mean += x[i] = isnan(x[i]) ? -1 : x[i];
    }
    for (size_t i = 0; i < rows.count; i++)
        x[i] -= mean / (double)rows.count;
}

static double z_score(fdiv_variance found, size_t rows)
{
    if (!(found.of_rows > 1e-20 && found.unit_size > 1) || isinf(found.variance))
        return 0;
    return (found.variance / found.of_rows - 1) * sqrt((double)rows / (2 * (found.unit_size - 1)));
}

fdiv_status fdiv_measure_design_effects(fdiv_job *job, const fdiv_pair *pair, const char *key,
                                        fdiv_units *units)
{
    fdiv_arena mark = job->arena;
    size_t wanted = (size_t)fdiv_clamp(65536 / (double)pair->width, 512, 4096), most = 0;
    fdiv_unit_rows samples[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        units->side[side].design_effect = 1;
        if (units->side[side].largest > 1)
            FDIV_TRY(fdiv_sample_units(job, &units->side[side], wanted, &samples[side]));
        most = fdiv_max(most, samples[side].rows.count);
    }
    double *x = FDIV_NEW(job, double, most);
    double critical = -fdiv_normal_quantile(FDIV_TUNED(cluster_level) / (double)pair->width);
    for (size_t j = 0; j < pair->width; j++) {
        double z[FDIV_SIDES] = {0}, effect[FDIV_SIDES] = {1, 1};
        for (int side = 0; side < FDIV_SIDES && pair->columns[j].name != key; side++) {
            const fdiv_unit_rows *sample = &samples[side];
            read_scores(pair, side, j, sample->rows, x);
            fdiv_variance found = fdiv_cluster_variance(x, sample->starts, sample->units);
            z[side] = z_score(found, sample->rows.count);
            effect[side] = fdiv_design_effect(found, units->side[side].size);
        }
        if (fmax(fmax(z[FDIV_P], z[FDIV_Q]), (z[FDIV_P] + z[FDIV_Q]) / sqrt(2)) > critical)
            for (int side = 0; side < FDIV_SIDES; side++)
                units->side[side].design_effect =
                    fmax(units->side[side].design_effect, effect[side]);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
