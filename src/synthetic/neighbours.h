/* Approximate nearest neighbours, from a forest of random projection trees (Dasgupta and Freund,
 * 2008). A query meets only the candidates in its leaf of each tree, so the time is near linear.
 * Among few candidates the search is exact. */
#ifndef FDIV_SYNTHETIC_NEIGHBOURS_H
#define FDIV_SYNTHETIC_NEIGHBOURS_H

#include "base/job.h"

/* Row after row. The pitch is a multiple of FDIV_MAX_LANES, and the padding 0. */
typedef struct {
    float *at;
    size_t width, pitch;
} fdiv_vectors;

enum { FDIV_NEAREST = 16 };

/* The nearest candidates, the nearest first. Of equally near ones, the first met comes first. */
typedef struct {
    size_t count;
    float squares[FDIV_NEAREST];
    uint32_t rows[FDIV_NEAREST];
} fdiv_nearest;

/* Rows of `vectors`. A query may be a candidate too, and is not its own neighbour. */
typedef struct {
    fdiv_vectors vectors;
    const uint32_t *candidates, *queries;
    size_t candidate_count, query_count;
} fdiv_search;

/* Fills `nearest`, which starts zeroed, for each query. */
fdiv_status fdiv_find_nearest(fdiv_job *job, const fdiv_search *search, fdiv_nearest *nearest);

#endif
