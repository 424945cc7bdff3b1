/* Q may end at a boundary that is oblique to the columns, as a simplex or a rotated box does, and a
 * mixture blurs such a boundary. So P is checked against Q's range across the facets of Q's convex
 * hull that lie towards P. Half of Q's units find a facet, and the other half give the range. */
#ifndef FDIV_DENSITY_FACETS_H
#define FDIV_DENSITY_FACETS_H

#include "density/points.h"

/* `depths` rank P's rows by how unlike Q's they are. Sets `is_beyond` if P crosses an abrupt end.
 */
fdiv_status fdiv_check_facets(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                              const double *depths, bool *is_beyond);

#endif
