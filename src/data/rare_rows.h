/* Whether repeats depend on how common a row's values are. Resampling repeats any row, while
 * rounded columns that depend on each other tie where their values are common. */
#ifndef FDIV_DATA_RARE_ROWS_H
#define FDIV_DATA_RARE_ROWS_H

#include "data/pair.h"

typedef enum {
    FDIV_RARE_ROWS_UNCLEAR,
    FDIV_RARE_ROWS_ARE_SINGLE, /* they repeat far less often than the others */
    FDIV_RARE_ROWS_REPEAT      /* about as often as the others, and far beyond chance */
} fdiv_rare_rows;

/* For the `distinct` rows of P, and whether each of them is repeated. A row is rare by the product
 * of its values' shares among those rows. */
fdiv_status fdiv_judge_rare_rows(fdiv_job *job, const fdiv_pair *pair, fdiv_rows distinct,
                                 const bool *is_repeated, bool *is_rare, fdiv_rare_rows *verdict);

#endif
