/* Structured random directions in many dimensions, on which rows project about ten times faster,
 * through the fast Walsh-Hadamard transform.
 *
 * The features are cut into FDIV_HADAMARD_SIZE equal segments. A set of as many directions is made
 * from one Gaussian vector: in direction k, segment i is that vector's segment i xor k, with a
 * fixed random sign for each feature. So every direction is uniform on the sphere, sets are
 * independent, and projecting on a set is a dyadic convolution, which the transform turns into one
 * product. */
#ifndef FDIV_FEATURES_HADAMARD_H
#define FDIV_FEATURES_HADAMARD_H

#include "base/job.h"
#include "base/random.h"
#include "kernels/product.h"

typedef struct {
    size_t segment; /* the features in each, the last ones padding; 0 if there are no directions */
    float *signs;   /* for each feature; 0 for padding */
    float *spectra; /* for each set, the transform of its vector */
} fdiv_hadamard;

static inline size_t fdiv_hadamard_width(const fdiv_hadamard *hadamard)
{
    return FDIV_HADAMARD_SIZE * hadamard->segment;
}

/* `directions`, if not NULL, gets the same `count` rows of `width` numbers, of length about 1. */
fdiv_status fdiv_hadamard_draw(fdiv_job *job, fdiv_random *random, size_t count, size_t width,
                               fdiv_hadamard *hadamard, double *directions);

/* The directions from `first` on, which starts a set. */
fdiv_hadamard fdiv_hadamard_from(fdiv_hadamard hadamard, size_t first);

/* Projects `rows` rows on the sets that hold the first `count` directions, and spoils `features`.
 * Those must be finite over the whole width, and up to a multiple of FDIV_MAX_LANES rows. */
void fdiv_hadamard_project(const fdiv_hadamard *hadamard, fdiv_isa isa, size_t count,
                           float *features, size_t pitch, size_t rows, float *out);

#endif
