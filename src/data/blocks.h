/* Blocks: units of rows that are consecutive in time, within one chain. The `units` come in as
 * single rows, and keep their weights and order. */
#ifndef FDIV_DATA_BLOCKS_H
#define FDIV_DATA_BLOCKS_H

#include "data/autocorrelation.h"
#include "data/pair.h"
#include "data/sequence.h"

/* The blocks of the option `block`, with the design effects that they show. */
fdiv_status fdiv_take_given_blocks(fdiv_job *job, const fdiv_pair *pair,
                                   const fdiv_sequence sequences[FDIV_SIDES],
                                   fdiv_span_of_rows block, fdiv_units *units);

/* Longer blocks miss less of the dependence, and leave fewer to judge the spread by. The balance
 * grows with the cube root of the rows (Hall, Horowitz and Jing, 1995). */
size_t fdiv_block_length(fdiv_autocorrelation found, size_t rows);

/* Blocks that suit series with this autocorrelation. */
fdiv_status fdiv_block_series(fdiv_job *job, const fdiv_sequence sequences[FDIV_SIDES],
                              const fdiv_autocorrelation found[FDIV_SIDES], fdiv_units *units);

#endif
