/* pandas' intervals as the labels that pandas prints, such as (0.5, 1.0], so that they match those
 * of a frame and of its CSV file. Ends with a time zone are in UTC. */
#ifndef FDIV_ARROW_INTERVALS_H
#define FDIV_ARROW_INTERVALS_H

#include "arrow/rows.h"

/* Returns the label's length, which is 0 if an end is null. */
int64_t fdiv_arrow_spell_interval(const fdiv_arrow_rows *rows, int64_t position, char *out,
                                  size_t size);

#endif
