/* Rows as numbers along directions: a feature map, and then a product with each direction. Rows
 * stream through in tiles and are never copied whole. */
#ifndef FDIV_FEATURES_PROJECTION_H
#define FDIV_FEATURES_PROJECTION_H

#include "features/hadamard.h"
#include "features/map.h"
#include "options/options.h"

typedef struct {
    fdiv_feature_map map;
    size_t count;    /* of directions */
    size_t set_size; /* random directions come in independent sets of so many; 0 for fixed ones */
    /* The directions, as a row of numbers each or in Hadamard form. */
    double *precise; /* only for fdiv_project_double */
    float *dense;
    fdiv_hadamard hadamard;
} fdiv_projection;

/* What the options `slices`, `directions` and `exact` ask for. `scaling` applies unless directions
 * are given. `in_double` makes `precise`, and not `dense`. */
fdiv_status fdiv_projection_choose(fdiv_job *job, const fdiv_pair *pair,
                                   const fdiv_options *options, fdiv_scaling scaling,
                                   bool in_double, fdiv_projection *projection);

/* Up to `most` directions, from `first` on. In Hadamard form, `first` must start a set. */
fdiv_projection fdiv_projection_part(fdiv_projection projection, size_t first, size_t most);

/* The rows of a tile, so that its features stay in the second-level cache. */
size_t fdiv_projection_tile(const fdiv_projection *projection);

/* Projects in float32. */
typedef struct {
    const fdiv_projection *projection;
    const uint32_t *chosen; /* the directions to project on; NULL for the first `count` */
    size_t count;
    size_t tile, pitch;
    float *workspaces;
} fdiv_projector;

/* For all directions, with a workspace for each worker. */
fdiv_status fdiv_projector_new(fdiv_job *job, const fdiv_projection *projection, size_t tile,
                               size_t workers, fdiv_projector *projector);

/* Takes up to FDIV_BINS_RUN rows, from the `first` of those asked for, along the k-th chosen
 * direction. `x` is padded to FDIV_MAX_LANES. */
typedef void fdiv_projection_visitor(void *context, size_t k, size_t first, const float *x,
                                     size_t count);

fdiv_status fdiv_project(fdiv_job *job, const fdiv_projector *projector, size_t worker,
                         const fdiv_table *table, fdiv_rows rows, fdiv_projection_visitor *visit,
                         void *context);

/* These two put row i along direction k at out[k * pitch + i]. The second adds to what is there. */
fdiv_status fdiv_project_into(fdiv_job *job, const fdiv_projector *projector,
                              const fdiv_table *table, fdiv_rows rows, float *out, size_t pitch);
fdiv_status fdiv_project_double(fdiv_job *job, const fdiv_projection *projection,
                                const fdiv_table *table, fdiv_rows rows, double *out, size_t pitch);

#endif
