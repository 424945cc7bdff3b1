/* The units of a pair in which a side is a profile's row sample. Each row gets a hash for its unit,
 * and rows with one hash, of either side, are one unit. */
#include "profile/sides.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/duplicates.h"

/* A hash that no row of the other side has. */
static uint64_t own_hash(int side, uint64_t number)
{
    return fdiv_mix(fdiv_mix(number) + (uint64_t)side + 1);
}

static void hash_own_rows(const fdiv_sides *sides, int side, uint64_t *hashes)
{
    const fdiv_batch *batch = sides->batches[side];
    const fdiv_side_units *found = sides->own_units[side].side;
    fdiv_side_units *units = &sides->pair->units.side[side];
    bool is_by_key = batch->grouping.cluster_is_given || (found->largest > 1 && found->block == 1);
    if (is_by_key && (batch->grouping.has_clusters || batch->grouping.period))
        fdiv_batch_hash_units(batch, fdiv_all_rows(units->rows), hashes);
    else
        for (size_t row = 0; row < units->rows; row++)
            hashes[row] = own_hash(side, fdiv_unit_of(found, row));
    units->order = found->order;
    units->block = found->block;
    units->design_effect = found->design_effect;
    sides->pair->units.is_series |= sides->own_units[side].is_series;
}

/* A block's length in time, or in positions. Chains share their times, and each has its own blocks.
 */
static double block_length(const fdiv_sides *sides, int side)
{
    const fdiv_counts *counts = &sides->counts[side];
    const fdiv_grouping *grouping = &counts->grouping;
    double block = (double)sides->dependence[side].block;
    if (grouping->block.seconds || !grouping->has_time)
        return grouping->block.seconds ? grouping->block.seconds : block;
    size_t chains =
        grouping->has_chains ? fdiv_filled_groups(sides->frame, counts, *sides->columns) : 1;
    return (counts->stretches.high - counts->stretches.low) * block * (double)chains /
           (double)counts->rows;
}

static fdiv_status hash_sampled_rows(fdiv_job *job, const fdiv_sides *sides, int side,
                                     uint64_t *hashes)
{
    const fdiv_counts *counts = &sides->counts[side];
    const fdiv_grouping *grouping = &counts->grouping;
    const fdiv_dependence *found = &sides->dependence[side];
    fdiv_side_units *units = &sides->pair->units.side[side];
    bool is_by_key = fdiv_groups_by_key(grouping) && grouping->block.rows != 1 &&
                     (found->hashed > 1 || (grouping->cluster_is_given && grouping->has_clusters));
    double length = found->block > 1 && counts->stretches.count ? block_length(sides, side) : 0;
    double origin = grouping->block.seconds || !grouping->has_time ? 0 : counts->stretches.low;
    double *times = FDIV_NEW(job, double, units->rows);
    for (size_t i = 0; i < units->rows; i++) {
        const fdiv_sampled_row *row = &counts->sampled_rows[i];
        uint64_t place = 0, chain = grouping->has_chains ? row->unit : 0;
        times[i] = isnan(row->time) ? 0 : row->time;
        if (length > 0 && !isnan(row->time)) {
            memcpy(&place, &(double){floor((row->time - origin) / length)}, sizeof place);
            hashes[i] = own_hash(side, fdiv_mix(~place) + chain);
        } else if (is_by_key && row->unit) {
            hashes[i] =
                grouping->has_clusters || grouping->period ? row->unit : own_hash(side, chain);
        } else {
            hashes[i] = own_hash(side, i);
        }
    }
    double share = (double)units->rows / (double)counts->rows;
    units->design_effect = 1 + (fmax(found->serial, found->hashed) - 1) * share;
    if (!(length > 0))
        return FDIV_OK;
    units->block = (size_t)fmax(round((double)found->block * share), 1);
    sides->pair->units.is_series |=
        units->block > 1 && !grouping->block.rows && !grouping->block.seconds;
    uint32_t *order = FDIV_NEW(job, uint32_t, units->rows);
    for (size_t i = 0; i < units->rows; i++)
        order[i] = (uint32_t)i;
    units->order = order;
    FDIV_TRY(fdiv_sort_by_key(job, times, order, units->rows));
    for (size_t i = 0; grouping->has_chains && i < units->rows; i++)
        times[i] = (double)(counts->sampled_rows[i].unit % (UINT64_C(1) << 52));
    return grouping->has_chains ? fdiv_sort_by_key(job, times, order, units->rows) : FDIV_OK;
}

/* Numbers the units in the order of the rows' times, so that neighbouring blocks stay so. */
static fdiv_status assign(fdiv_job *job, const uint64_t *hashes, fdiv_units *units)
{
    size_t rows = units->side[FDIV_P].rows + units->side[FDIV_Q].rows, repeats = 0;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, rows), count = 0;
    uint32_t *number = FDIV_NEW(job, uint32_t, rows); /* of a unit, at its first row; plus one */
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, of_row, &repeats));
    if (repeats == 0) {
        units->side[FDIV_P].block = units->side[FDIV_Q].block = 1;
        return FDIV_OK;
    }
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += units->side[side++].rows) {
        fdiv_rows order = {units->side[side].order, 0, units->side[side].rows};
        for (size_t i = 0; i < order.count; i++) {
            uint32_t *unit = &of_row[first + fdiv_row_of(order, i)];
            number[*unit] = number[*unit] ? number[*unit] : ++count;
            *unit = number[*unit] - 1;
        }
    }
    return fdiv_units_assign(job, of_row, count, units);
}

static fdiv_status join_duplicates(fdiv_job *job, const fdiv_sides *sides, uint64_t *hashes)
{
    const size_t searched_rows = 32768;
    fdiv_pair *pair = sides->pair;
    fdiv_duplicates found;
    FDIV_TRY(fdiv_find_duplicates(job, pair, searched_rows, &found));
    if (!found.original)
        return FDIV_OK;
    fdiv_units *as_data = FDIV_NEW(job, fdiv_units, 1);
    *as_data = pair->units;
    for (size_t row = 0; row < pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows; row++)
        hashes[row] = hashes[found.original[row]];
    FDIV_TRY(assign(job, hashes, &pair->units));
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_grouping *grouping = &sides->counts[side].grouping;
        fdiv_side_units *units = &pair->units.side[side];
        units->duplicates = found.within[side];
        if (as_data->side[side].largest == 1)
            units->design_effect = fmax(units->design_effect, units->size);
        if (units->duplicates && grouping->duplicates == FDIV_DUPLICATES_IN_DOUBT &&
            grouping->order != FDIV_ROWS_SERIAL)
            pair->units_as_data = as_data;
    }
    if (found.across == 0)
        return FDIV_OK;
    return fdiv_note(job,
                     "%zu rows are exact copies of a row of the other sample, so each counts as "
                     "one observation with its original",
                     found.across);
}

fdiv_status fdiv_find_sample_units(fdiv_job *job, const fdiv_sides *sides, bool finds_duplicates)
{
    fdiv_pair *pair = sides->pair;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows);
    bool are_data = true;
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += pair->side[side++].rows) {
        if (sides->batches[side])
            hash_own_rows(sides, (int)side, hashes + first);
        else
            FDIV_TRY(hash_sampled_rows(job, sides, (int)side, hashes + first));
        are_data &= !sides->batches[side]
                        ? sides->counts[side].grouping.duplicates == FDIV_DUPLICATES_DATA
                        : true;
    }
    FDIV_TRY(assign(job, hashes, &pair->units));
    return finds_duplicates && !are_data ? join_duplicates(job, sides, hashes) : FDIV_OK;
}
