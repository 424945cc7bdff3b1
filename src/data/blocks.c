#include "data/blocks.h"

#include "base/numeric.h"
#include "data/clusters.h"
#include "inference/tuning.h"

static fdiv_status make_blocks(fdiv_job *job, const fdiv_sequence sequences[FDIV_SIDES],
                               const fdiv_span_of_rows block[FDIV_SIDES], fdiv_units *units)
{
    bool are_plain = true;
    fdiv_units plain =
        fdiv_units_of_blocks((size_t[]){units->side[FDIV_P].rows, units->side[FDIV_Q].rows},
                             (size_t[]){block[FDIV_P].rows, block[FDIV_Q].rows});
    units->count = plain.count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_side_units *own = &units->side[side];
        plain.side[side].weights = own->weights;
        plain.side[side].mean_square_weight = own->mean_square_weight;
        plain.side[side].order = own->order;
        *own = plain.side[side];
        are_plain &=
            block[side].rows == 1 || (block[side].rows && !own->order && !sequences[side].starts);
    }
    if (are_plain)
        return FDIV_OK;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, fdiv_rows_of_both(units));
    size_t count = 0;
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += units->side[side++].rows) {
        const fdiv_sequence *sequence = &sequences[side];
        size_t blocks = fdiv_cut_into_blocks(sequence, block[side], count, of_row + first);
        /* Whole chains are plain clusters, which need no gaps between them. */
        bool are_chains = sequence->chains > 1 && blocks == sequence->chains;
        if (are_chains || !block[side].rows)
            units->side[side].block =
                are_chains ? 1 : fdiv_pieces(sequence->rows.count, fdiv_max(blocks, 1));
        count += blocks;
    }
    return fdiv_units_assign(job, of_row, count, units);
}

fdiv_status fdiv_take_given_blocks(fdiv_job *job, const fdiv_pair *pair,
                                   const fdiv_sequence sequences[FDIV_SIDES],
                                   fdiv_span_of_rows block, fdiv_units *units)
{
    const fdiv_table *tables = pair->side;
    for (int side = 0; side < FDIV_SIDES; side++) {
        if (block.seconds && tables[side].rows && !sequences[side].time.data)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "`block` is a duration, so `time` must name a column of %s",
                             tables[side].label);
        if (block.rows > 1 && tables[side].rows && tables[side].rows < 2 * block.rows)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "`block` is %zu, but the %zu rows of %s must make two blocks or more",
                             block.rows, tables[side].rows, tables[side].label);
    }
    FDIV_TRY(make_blocks(job, sequences, (fdiv_span_of_rows[]){block, block}, units));
    for (int side = 0; side < FDIV_SIDES; side++)
        if (block.seconds && units->side[side].count == 1)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "all rows of %s lie in one `block`, and there must be two or more",
                             tables[side].label);
    return block.rows == 1 ? FDIV_OK : fdiv_measure_design_effects(job, pair, NULL, units, NULL);
}

size_t fdiv_block_length(fdiv_autocorrelation found, size_t rows)
{
    double time = found.time;
    double length =
        fmax(fmax(FDIV_TUNED(shortest_block) * time, FDIV_TUNED(block_per_reach) * found.reach),
             cbrt(time * time * (double)rows));
    double longest = fmax(floor((double)rows / FDIV_TUNED(fewest_blocks)), 1);
    return time > 1 ? (size_t)fmin(ceil(length), longest) : 1;
}

fdiv_status fdiv_block_series(fdiv_job *job, const fdiv_sequence sequences[FDIV_SIDES],
                              const fdiv_autocorrelation found[FDIV_SIDES], fdiv_units *units)
{
    fdiv_span_of_rows block[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++)
        block[side].rows = fdiv_block_length(found[side], units->side[side].rows);
    FDIV_TRY(make_blocks(job, sequences, block, units));
    for (int side = 0; side < FDIV_SIDES; side++) {
        units->is_series |= units->side[side].block > 1;
        units->side[side].design_effect = fmax(found[side].time, 1);
        units->side[side].reach = found[side].reach;
    }
    return FDIV_OK;
}
