/* Categories have no order to smooth along, so their divergence is that of the frequency table. */
#ifndef FDIV_RANK_FREQUENCIES_H
#define FDIV_RANK_FREQUENCIES_H

#include "rank/reading.h"

/* As fdiv_read_histogram, with a lower bound that fails with probability at most `risk`. Where a
 * category that one side lacks makes the divergence infinite, the reading counts half a row there.
 */
fdiv_status fdiv_read_frequencies(fdiv_job *job, const fdiv_divergence *divergence, double risk,
                                  fdiv_desk *desk, fdiv_reading *reading);

/* Whether that is so. */
bool fdiv_frequencies_diverge(const fdiv_divergence *divergence, const fdiv_histogram *cells);

#endif
