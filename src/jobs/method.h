/* How the estimate job calls a method. Each is adapted to this in a file estimate_NAME.c. */
#ifndef FDIV_JOBS_METHOD_H
#define FDIV_JOBS_METHOD_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "profile/compare.h"
#include "result/result.h"
#include "synthetic/frontier.h"

typedef struct {
    const fdiv_pair *pair;
    const fdiv_comparison *profiles; /* only for the rank methods, which then ignore `pair` */
    const fdiv_options *options;
    fdiv_divergences divergences;
    size_t order; /* K for the rank methods, which the curve varies; 0 to choose it from the data */
} fdiv_method_input;

/* A method's estimate of one divergence. */
typedef struct {
    fdiv_interval_estimate interval;
    size_t order;            /* the K that was used; 0 if none was */
    double directions_error; /* the half-width due to the choice of directions, as users see it */
    const void *details;     /* the method's own struct, in the job's arena */
    const fdiv_frontier *frontier; /* NULL unless the option asks for it */
} fdiv_method_estimate;

typedef struct {
    const char *name;
    /* Fills `estimates`, one for each divergence, which start zeroed. */
    fdiv_status (*estimate)(fdiv_job *job, const fdiv_method_input *input,
                            fdiv_method_estimate *estimates);
    /* Puts `estimand` and the method's own fields, for the divergence with that index. */
    fdiv_status (*put_details)(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record);
} fdiv_method;

/* Stretches the intervals of the method's `estimates` as jobs/readings.h says. */
fdiv_status fdiv_method_cover_readings(fdiv_job *job, const fdiv_method *method,
                                       const fdiv_method_input *input,
                                       fdiv_method_estimate *estimates);

extern const fdiv_method fdiv_method_given; /* `auto`, with the option `given` */
extern const fdiv_method fdiv_method_auto, fdiv_method_rank, fdiv_method_sliced, fdiv_method_neural;

#endif
