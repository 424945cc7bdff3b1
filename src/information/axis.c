#include "information/axis.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

fdiv_status fdiv_codes_of(fdiv_job *job, const fdiv_pair *pair, size_t column, fdiv_codes *codes)
{
    size_t rows = pair->side[FDIV_P].rows, present = 0, count = 0;
    *codes = (fdiv_codes){FDIV_NEW(job, uint32_t, rows), FDIV_NEW(job, double, rows),
                          .are_labels = pair->columns[column].labels != NULL};
    fdiv_arena mark = job->arena;
    double *values = FDIV_NEW(job, double, rows);
    uint32_t *order = FDIV_NEW(job, uint32_t, rows);
    fdiv_values_copy(pair->side[FDIV_P].values[column], fdiv_all_rows(rows), values);
    for (size_t row = 0; row < rows; row++)
        if (!isnan(values[row]))
            order[present++] = (uint32_t)row;
    FDIV_TRY(fdiv_sort_by_key(job, values, order, present));
    for (size_t i = 0; i < present; i++) {
        if (count == 0 || values[order[i]] != codes->values[count - 1])
            codes->values[count++] = values[order[i]];
        codes->of_row[order[i]] = (uint32_t)count - 1;
    }
    for (size_t row = 0; present < rows && row < rows; row++)
        if (isnan(values[row]))
            codes->of_row[row] = (uint32_t)count;
    if (present < rows)
        codes->values[count++] = NAN;
    codes->count = count;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_mid_ranks(fdiv_job *job, const fdiv_pair *pair, size_t column, float *ranks)
{
    size_t rows = pair->side[FDIV_P].rows;
    fdiv_arena mark = job->arena;
    fdiv_codes codes;
    FDIV_TRY(fdiv_codes_of(job, pair, column, &codes));
    uint32_t *below = FDIV_NEW(job, uint32_t, codes.count + 1);
    for (size_t row = 0; row < rows; row++)
        below[codes.of_row[row] + 1]++;
    for (size_t code = 0; code < codes.count; code++)
        below[code + 1] += below[code];
    for (size_t row = 0; row < rows; row++)
        ranks[row] =
            (float)(below[codes.of_row[row]] + below[codes.of_row[row] + 1]) / (float)(2 * rows);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static void place_values(const fdiv_fit_rows *rows, fdiv_axis *axis)
{
    const fdiv_codes *codes = axis->codes;
    double atom = fmax(FDIV_TUNED(information_atom) * rows->weight, 2.5), below = 0;
    for (size_t code = 0; code < codes->count; code++) {
        double weight = axis->weights[code];
        bool is_atom = weight >= atom || (weight > 0 && !isfinite(codes->values[code]));
        axis->places[code].first = is_atom ? (uint32_t)axis->atoms++ : UINT32_MAX;
        axis->ranked += is_atom ? 0 : weight;
    }
    double scale = axis->ranked > 0 ? (0x1p32 - 64) / axis->ranked : 0;
    for (size_t code = 0; code < codes->count; code++)
        if (axis->places[code].first == UINT32_MAX) {
            axis->places[code] = (fdiv_place){
                (uint32_t)axis->atoms, (uint32_t)((below + axis->weights[code] / 2) * scale)};
            below += axis->weights[code];
        }
}

/* Levels end where each value has its own bin, or the bins have about four rows. */
static void find_finest(const fdiv_fit_rows *rows, fdiv_axis *axis)
{
    size_t parted[33] = {0}, values = 0; /* how many neighbours each level is the first to part */
    uint32_t last = 0;
    for (size_t code = 0; code < axis->codes->count; code++)
        if (axis->weights[code] > 0 && fdiv_is_ranked(axis, code)) {
            uint32_t rank = axis->places[code].rank;
            parted[values++ ? __builtin_clz((rank ^ last) | 1) + 1 : 0]++;
            last = rank;
        }
    size_t bins = parted[0];
    double most =
        axis->ranked / rows->weight * (double)rows->rows / (axis->codes->are_labels ? 1 : 4);
    while (bins < values && axis->finest + 1 < FDIV_MOST_LEVELS &&
           (double)(bins + parted[axis->finest + 1]) <= most &&
           (size_t)1 << axis->finest < 2 * rows->rows)
        bins += parted[++axis->finest];
    axis->is_complete = bins == values;
}

fdiv_status fdiv_unit_tally_new(fdiv_job *job, size_t bins, size_t rows, fdiv_unit_tally *tally)
{
    *tally = (fdiv_unit_tally){FDIV_NEW(job, fdiv_unit_tally_bin, bins),
                               FDIV_ALLOCATE(job, rows, sizeof *tally->entries), 0};
    return FDIV_OK;
}

/* For the others' weight W and sum of squares V, ln(W + V / 2W) has no bias to first order. With
 * equal weights that is ln(N - 1/2), which is all but psi(N). A full bin needs only one logarithm.
 */
double fdiv_unit_tally_sum(fdiv_unit_tally *tally)
{
    double sum = 0;
    for (size_t k = 0; k < tally->count; k++) {
        const fdiv_unit_tally_bin *bin = &tally->bins[tally->entries[k].bin];
        double own = tally->entries[k].weight, others = bin->weight - own;
        if (bin->units == 1 || bin->weight * bin->weight > 32 * bin->square) {
            if (bin->last == k)
                sum += fdiv_weighted_digamma(bin->weight, bin->weight * bin->weight / bin->square);
        } else {
            double square = fdiv_clamp(bin->square - own * own, 0, others * others);
            sum += own * logf((float)(others + square / (2 * others + 1e-12) + 1e-6));
        }
    }
    tally->count = 0;
    return sum;
}

static fdiv_status count_units(fdiv_job *job, const fdiv_fit_rows *rows, const uint32_t *codes,
                               size_t level, fdiv_axis *axis)
{
    fdiv_arena mark = job->arena;
    size_t count = fdiv_axis_bins(axis, level);
    fdiv_unit_tally tally;
    FDIV_TRY(fdiv_unit_tally_new(job, count, rows->rows, &tally));
    double *squares = FDIV_NEW(job, double, count);
    for (size_t i = 0; i < rows->rows; i++) {
        size_t bin = fdiv_bin_at(axis->places[codes[i]], level);
        fdiv_unit_tally_add(&tally, bin, rows->units[i], rows->weights[i]);
        squares[bin] += fdiv_square(rows->weights[i]);
    }
    axis->digamma_sums[level] = fdiv_unit_tally_sum(&tally);
    for (size_t bin = 0; bin < count; bin++) {
        fdiv_margin_bin *it = &axis->bins[level][bin];
        if (tally.bins[bin].units > 0)
            *it = (fdiv_margin_bin){it->weight,
                                    fmax(it->weight * it->weight / tally.bins[bin].square, 1),
                                    it->weight * it->weight / squares[bin]};
    }
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

static fdiv_status fill_bins(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                             fdiv_axis *axis)
{
    const fdiv_codes *codes = axis->codes;
    size_t atoms = axis->atoms, levels = axis->finest + 1;
    fdiv_margin_bin *bins = FDIV_NEW(job, fdiv_margin_bin, levels * atoms + ((size_t)1 << levels));
    for (size_t level = levels; level-- > 0; bins += fdiv_axis_bins(axis, level)) {
        const fdiv_margin_bin *finer = level < axis->finest ? axis->bins[level + 1] : NULL;
        for (size_t code = 0; !finer && code < codes->count; code++)
            bins[fdiv_bin_at(axis->places[code], level)].weight += axis->weights[code];
        for (size_t bin = 0; finer && bin < fdiv_axis_bins(axis, level + 1); bin++)
            bins[bin < atoms ? bin : (bin + atoms) / 2].weight += finer[bin].weight;
        for (size_t bin = 0; bin < fdiv_axis_bins(axis, level); bin++)
            bins[bin].units = bins[bin].rows = bins[bin].weight;
        axis->bins[level] = bins;
        if (rows->units)
            FDIV_TRY(count_units(job, rows, rows->codes[variable], level, axis));
    }
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_axis_fit(fdiv_job *job, const fdiv_codes *codes, const fdiv_fit_rows *rows,
                          int variable, fdiv_axis *axis)
{
    *axis = (fdiv_axis){.codes = codes,
                        .weights = FDIV_NEW(job, double, codes->count),
                        .places = FDIV_NEW(job, fdiv_place, codes->count)};
    for (size_t i = 0; i < rows->rows; i++)
        axis->weights[rows->codes[variable][i]] += fdiv_fit_weight(rows, i);
    place_values(rows, axis);
    find_finest(rows, axis);
    return fill_bins(job, rows, variable, axis);
}

fdiv_status fdiv_axis_regroup(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                              const uint32_t *bins, size_t count, fdiv_axis *axis)
{
    *axis = (fdiv_axis){axis->codes, axis->weights, FDIV_NEW(job, fdiv_place, axis->codes->count),
                        count, .is_complete = true};
    for (size_t code = 0; code < axis->codes->count; code++)
        axis->places[code].first = bins[code];
    return fill_bins(job, rows, variable, axis);
}
