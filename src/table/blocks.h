/* Noticing rows that depend on their neighbours, and how long a run must be not to. */
#ifndef FDIV_TABLE_BLOCKS_H
#define FDIV_TABLE_BLOCKS_H

#include "table/pair.h"

/* Sets `block` on the first `sides` sides, with a note if it is above 1. */
fdiv_status fdiv_find_blocks(fdiv_job *job, fdiv_pair *pair, int sides,
                             const bool in_time_order[FDIV_SIDES]);

#endif
