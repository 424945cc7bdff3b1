/* EM for Student mixtures (Peel and McLachlan, 2000), in d dimensions with nu degrees of freedom.
 * The E step finds each row's responsibilities r_k. The M step takes component k's mean and scatter
 * with weights r_k (nu + d) / (nu + D_k^2), where D_k is the row's Mahalanobis distance. */
#ifndef FDIV_RATIO_LEARNERS_STUDENT_MIXTURE_H
#define FDIV_RATIO_LEARNERS_STUDENT_MIXTURE_H

#include "base/codec.h"
#include "base/random.h"
#include "ratio/features.h"

enum { FDIV_MOST_COMPONENTS = 40 };

/* The components follow this header, in fdiv_mixture_size bytes in all. It holds no pointers, so it
 * may be copied. */
typedef struct {
    size_t count, width;
    double freedom;
} fdiv_mixture;

/* Where one component's numbers lie. */
typedef struct {
    double *share, *scatter;
    fdiv_student *density;
    float *mean, *whitening; /* the lower triangle, row after row */
} fdiv_component;

size_t fdiv_mixture_size(size_t width, size_t components);
fdiv_component fdiv_component_of(const fdiv_mixture *mixture, size_t k);
void fdiv_mixture_copy(fdiv_mixture *to, const fdiv_mixture *from);

typedef struct {
    size_t most_components;
    const double *freedoms; /* the degrees of freedom to choose from, descending, and then 0 */
    double first_freedom;
    /* Each scatter's diagonal gets the first, and the second over the component's rows. */
    double least_variance, prior_variance;
    bool converges; /* EM runs until the likelihood settles, and not for a few iterations */
} fdiv_mixture_settings;

/* Those that suit a classifier, which needs no precise density. */
fdiv_mixture_settings fdiv_rough_mixtures(void);

/* Fits as many components as the rows can support. A row's weight is the size of its `side`.
 * `log_likelihoods`, unless NULL, gets the rows' total for each number of components from 0 to
 * FDIV_MOST_COMPONENTS, or NaN for one that was not tried. */
fdiv_status fdiv_mixture_find(fdiv_job *job, fdiv_tile rows, const float *side,
                              const fdiv_mixture_settings *settings, fdiv_mixture *mixture,
                              double *log_likelihoods);

/* Goes on with EM on other rows, for at most so many iterations. */
fdiv_status fdiv_mixture_refit(fdiv_job *job, fdiv_tile rows, const float *side,
                               const fdiv_mixture_settings *settings, int iterations,
                               fdiv_mixture *mixture);

/* Refits to rows that are weighted likewise, as if each component had also seen some rows of
 * `prior`: the more, the larger its `strength`. */
fdiv_status fdiv_mixture_adapt(fdiv_job *job, fdiv_tile rows, const float *side,
                               const fdiv_mixture *prior, double strength, fdiv_mixture *mixture);

/* For up to FDIV_TILE rows, as is the next. */
void fdiv_mixture_log_density(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_tile rows,
                              float *out);

/* Component k's responsibility for row i is at shares[k * rows.count + i]. */
void fdiv_mixture_responsibilities(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_tile rows,
                                   float *shares);

/* Only what the density needs, in `width` dimensions. */
void fdiv_code_mixture(fdiv_codec *codec, fdiv_mixture *mixture, size_t width);

#endif
