/* What every learner of the log density ratio offers. It learns in rounds, each more flexible than
 * the last, and the rows that it has not seen decide which round is kept. */
#ifndef FDIV_RATIO_LEARNERS_LEARNER_H
#define FDIV_RATIO_LEARNERS_LEARNER_H

#include "base/numeric.h"
#include "base/random.h"
#include "ratio/features.h"

/* What one model learns from. The rows are in random order. */
typedef struct {
    const fdiv_layout *layout;
    fdiv_tile rows;
    const float *side; /* 1 in P, -1 in Q, and 0 for a row that is held out or only pads */
    const float *odds; /* each row's log odds of P, before this learner */
    double counts[FDIV_SIDES];
    const void *prepared;
    fdiv_random random;
    void *model; /* zeroed at the start */
} fdiv_lesson;

typedef struct {
    const char *name;
    size_t rounds;
    size_t patience;  /* how many rounds may pass without gain */
    bool is_flexible; /* slow to train, and slow to near the truth as rows are added */
    bool corrects;    /* it learns what the earlier learners have missed, and not the whole ratio */

    /* A model is plain bytes, this many; 0 if the learner does not suit the features. */
    size_t (*model_size)(const fdiv_layout *layout);
    /* May be NULL. Work that all models share, on rows whose `side` it uses only to skip padding.
     */
    fdiv_status (*prepare)(fdiv_job *job, const fdiv_lesson *lesson, const void **prepared);
    /* Only allocates: `state` lives in the job's arena, and rounds may run on any thread. */
    fdiv_status (*start)(fdiv_job *job, const fdiv_lesson *lesson, void **state);
    fdiv_status (*learn)(fdiv_job *job, fdiv_lesson *lesson, void *state, size_t round);
    /* Adds the model's score for up to FDIV_TILE rows to `out`. */
    void (*score)(const void *model, const fdiv_layout *layout, fdiv_isa isa, fdiv_tile rows,
                  float *out);
} fdiv_learner;

extern const fdiv_learner fdiv_gaussian_learner, fdiv_quadratic_learner, fdiv_mixture_learner,
    fdiv_raw_mixture_learner, fdiv_additive_learner, fdiv_correcting_network_learner,
    fdiv_fresh_network_learner, fdiv_trees_learner;

/* A fit on the lesson's rows, in the job's arena, with all odds 0. */
fdiv_status fdiv_logistic_new(fdiv_job *job, const fdiv_lesson *lesson, fdiv_logistic *fit);

/* A prior that is learnt from the many effects that it applies to: each is 0, or else normal at one
 * of a few scales. It suits a few large effects as well as many small ones. */
enum { FDIV_SCALES = 8 };

typedef struct {
    double shares[FDIV_SCALES]; /* the first is that of no effect */
    double votes[FDIV_SCALES];
} fdiv_scale_prior;

/* Sets the shares from the votes since the last call, or to their first values if there are none.
 */
void fdiv_scale_prior_update(fdiv_scale_prior *prior);

/* Turns one effect's log evidence for each scale into its chances, and casts them as votes. */
void fdiv_scale_prior_weigh(fdiv_scale_prior *prior, double evidence[FDIV_SCALES]);

#endif
