/* Random directions in many dimensions, on which rows project about ten times faster.
 *
 * The features are cut into FDIV_STRANDS equal strands. A set of as many directions is made from
 * one Gaussian vector: in direction k, strand i is that vector's strand i xor k, with a fixed
 * random sign for each feature. So every direction is uniform on the sphere, sets are independent,
 * and projecting on a set is a convolution, which Hadamard transforms turn into one product. */
#ifndef FDIV_FEATURES_HADAMARD_H
#define FDIV_FEATURES_HADAMARD_H

#include "base/job.h"
#include "base/random.h"
#include "kernels/product.h"

enum { FDIV_STRANDS = FDIV_HADAMARD_SIZE };

typedef struct {
    size_t strand;  /* the features in each, the last ones padding; 0 if there is no weave */
    float *signs;   /* for each feature; 0 for padding */
    float *spectra; /* for each set, the transform of its vector */
} fdiv_weave;

static inline size_t fdiv_weave_width(const fdiv_weave *weave)
{
    return FDIV_STRANDS * weave->strand;
}

/* `directions`, if not NULL, gets the same `count` rows of `width` numbers, of about unit length.
 */
fdiv_status fdiv_weave_draw(fdiv_job *job, fdiv_random *random, size_t count, size_t width,
                            fdiv_weave *weave, double *directions);

/* The weave from direction `first` on, which starts a set. */
fdiv_weave fdiv_weave_from(fdiv_weave weave, size_t first);

/* Projects `rows` rows on the sets that hold the first `count` directions, and spoils `features`.
 * Those must be finite over the weave's whole width, and up to a multiple of FDIV_MAX_LANES rows.
 */
void fdiv_weave_project(const fdiv_weave *weave, fdiv_isa isa, size_t count, float *features,
                        size_t pitch, size_t rows, float *out, size_t out_pitch);

#endif
