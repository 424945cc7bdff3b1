/* Dependence that is too fine for any bins still shows in rows that are nearest neighbours in X.
 * Let U and U' be two such rows' ranks of Y, from 0 to 1. Under independence the mean of
 * -ln |U - U'| is 3/2, and by the logarithmic Hardy-Littlewood-Sobolev inequality,
 *
 *     I(X; Y) >= E(-ln |U - U'|) - ln(2 pi). */
#ifndef FDIV_INFORMATION_NEIGHBOURS_H
#define FDIV_INFORMATION_NEIGHBOURS_H

#include "information/grid.h"

/* The information that neighbours clearly show beyond the histogram's, or else a term of 0. It is
 * only a lower limit. For a histogram of residuals, U is the residual's rank. */
fdiv_status fdiv_information_in_neighbours(fdiv_job *job, const fdiv_grid_input *input,
                                           double known, fdiv_information_term *term);

#endif
