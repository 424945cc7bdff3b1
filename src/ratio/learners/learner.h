/* The learners of the log density ratio. Each learns in rounds of growing flexibility, and
 * held-out rows decide which round is kept (early stopping). */
#ifndef FDIV_RATIO_LEARNERS_LEARNER_H
#define FDIV_RATIO_LEARNERS_LEARNER_H

#include "base/codec.h"
#include "base/numeric.h"
#include "base/random.h"
#include "features/latent.h"
#include "inference/tuning.h"
#include "ratio/training_set.h"

/* One fold's training of one model. The rows are in random order. */
typedef struct {
    const fdiv_layout *layout;
    fdiv_tile rows;
    fdiv_binned_features binned;
    fdiv_sparse_indicators indicators;
    /* `side` is 0 for a held-out row. The logits start at the offset; the model may move them. */
    fdiv_logistic fit;
    double counts[FDIV_SIDES]; /* of effective rows */
    const void *prepared;
    fdiv_random random;
    void *model, *state; /* zeroed at the start */
} fdiv_fold;

typedef struct {
    fdiv_latent rows;
    float *weights; /* effective, and 0 for padding */
    double total;
} fdiv_side_rows;

/* Copies some features of one side's first training rows, up to `most` of them. */
fdiv_status fdiv_gather_side(fdiv_job *job, const fdiv_fold *fold, fdiv_span features, int side,
                             size_t most, fdiv_side_rows *gathered);

/* The same for both sides, P's rows first, with a logistic fit that starts at the share of P. */
fdiv_status fdiv_gather_sides(fdiv_job *job, const fdiv_fold *fold, fdiv_span features, size_t most,
                              fdiv_latent *gathered, fdiv_logistic *fit);

typedef struct {
    size_t rounds; /* 0 for a model that is only read from older files */
    size_t state_size;
    /* A model is plain bytes, this many; 0 if it does not suit the features. */
    size_t (*model_size)(const fdiv_layout *layout);
    /* May be NULL. Fills in a zeroed model that all folds start from, blind to the sides and to the
     * pilot's holdout. */
    fdiv_status (*prepare)(fdiv_job *job, const fdiv_training_set *set, void *prepared);
    /* May be NULL. Allocates what must outlast a round, since rounds run as parallel tasks. */
    fdiv_status (*start)(fdiv_job *job, fdiv_fold *fold);
    fdiv_status (*learn)(fdiv_job *job, fdiv_fold *fold, size_t round);
    /* Adds the model's score for up to FDIV_TILE rows to `out`. */
    void (*score)(const void *model, const fdiv_layout *layout, fdiv_tile rows, float *out);
    /* Writes what `score` needs of the model, or reads it into a zeroed one and checks it. */
    void (*code)(fdiv_codec *codec, void *model, const fdiv_layout *layout);
} fdiv_model_type;

extern const fdiv_model_type fdiv_gaussian_model, fdiv_quadratic_model, fdiv_additive_model,
    fdiv_network_model, fdiv_mixture_model, fdiv_raw_mixture_model, fdiv_sparse_model,
    fdiv_whole_tables_model, fdiv_slow_tables_model, fdiv_sources_model, fdiv_surfaces_model,
    fdiv_stored_trees_model;

typedef struct {
    const char *name; /* shown in results and stored files, and the key of its random streams */
    const fdiv_model_type *type;
    size_t tier;       /* the pilot trains a tier's learners at once, on top of the earlier tiers */
    size_t patience;   /* how many rounds may pass without gain */
    bool is_flexible;  /* slow to train, and slow to near the truth as rows are added */
    bool is_selective; /* quick, and flat past the last rows: it picks a few terms out of many */
    bool uses_offset;  /* it starts from the earlier learners' logits, and learns what they miss */
    bool needs_rows;   /* it gains far more from all rows than the pilot shows */
} fdiv_learner;

enum { FDIV_LEARNERS = 13 };
extern const fdiv_learner fdiv_learners[]; /* in the order in which they learn */

/* Empirical Bayes with a scale mixture of normals: each of many effects has the prior
 * sum_s w_s N(0, v_s), on a fixed grid of variances with v_0 = 0, and EM fits the weights w to the
 * effects. It suits a few large effects as well as many small ones. */
enum { FDIV_PRIOR_VARIANCES = 8 };

typedef struct {
    double weights[FDIV_PRIOR_VARIANCES];
    double responsibilities[FDIV_PRIOR_VARIANCES]; /* summed over the effects */
} fdiv_mixture_prior;

/* The E step for one effect: replaces its log likelihood under each variance with that variance's
 * posterior probability, and adds these to the responsibilities. */
void fdiv_prior_posterior(fdiv_mixture_prior *prior, double values[FDIV_PRIOR_VARIANCES]);

/* The E step for an effect b with the log likelihood g b - w b^2 / 2, for this slope g and weight
 * w. Its posterior mean is g times the result, E[v / (1 + w v)]. The variances v must ascend. */
double fdiv_prior_shrinkage(fdiv_mixture_prior *prior, const double variances[FDIV_PRIOR_VARIANCES],
                            double slope, double weight);

/* The M step, with pseudo-counts that favour no effect. It also gives a zeroed prior its start. */
void fdiv_prior_update(fdiv_mixture_prior *prior);

#endif
