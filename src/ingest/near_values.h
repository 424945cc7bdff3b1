/* Values that are meant to be equal but differ in their last bits, as 0.1 and 0.3 - 0.2 do, or in
 * the precision that they were saved with. Where values repeat, ranks would see them far apart. */
#ifndef FDIV_INGEST_NEAR_VALUES_H
#define FDIV_INGEST_NEAR_VALUES_H

#include "data/pair.h"

/* Makes values that differ only by rounding equal, in copies of the columns that have them. With
 * `rounds_always`, sides of different precision are rounded alike even where no values repeat. */
fdiv_status fdiv_merge_near_values(fdiv_job *job, fdiv_pair *pair, bool rounds_always);

#endif
