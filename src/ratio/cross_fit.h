/* Cross-fitting: each learner has a model for each fold, trained without that fold's rows, so every
 * row's score comes from a model that never saw it. A stack weighs the learners by those scores. */
#ifndef FDIV_RATIO_CROSS_FIT_H
#define FDIV_RATIO_CROSS_FIT_H

#include "ratio/stack.h"

/* Fold k holds out the `span` subfolds from `first + k * span`, and trains on the others before
 * `end`. */
typedef struct {
    size_t folds, first, span, end;
    void *models[FDIV_MOST_STORED_FOLDS][FDIV_LEARNERS]; /* NULL where there is none */
    fdiv_stack stack;
    double null_loss;   /* that of the stack without learners */
    double gains[2];    /* the fall from there beyond chance, by simple and by flexible learners */
    double prior_logit; /* ln(N / M) among its rows: a logit less this is a log ratio */
} fdiv_cross_fit;

/* What the cross-fits on one training set share. */
typedef struct {
    fdiv_training_set set;
    void *prepared[FDIV_LEARNERS];
    float *scores; /* each learner's held-out scores, `set.rows.pitch` apart */
} fdiv_training;

/* Fits the stack without learners. */
void fdiv_cross_fit_start(const fdiv_job *job, const fdiv_training *training, fdiv_cross_fit *fit);

/* Trains a learner, round by round while the held-out rows show a gain over the stack. Leaves its
 * best models and their scores. Several learners may train at once. */
fdiv_status fdiv_cross_fit_train(fdiv_job *job, const fdiv_training *training, size_t learner,
                                 fdiv_cross_fit *fit);

/* Adds a trained learner to the stack, if it gains more than by chance. */
fdiv_status fdiv_cross_fit_admit(fdiv_job *job, const fdiv_training *training, size_t learner,
                                 fdiv_cross_fit *fit);

/* Sets a learner's scores on subfolds `first` to `end - 1`, from one model. */
fdiv_status fdiv_score_subfolds(fdiv_job *job, const fdiv_training *training, size_t learner,
                                const void *model, size_t first, size_t end);

/* Refits a stack to its learners' scores on the held-out rows. */
void fdiv_restack(const fdiv_job *job, const fdiv_training *training, const fdiv_cross_fit *fit,
                  fdiv_stack *stack);

/* A fall from this loss that is just large enough to show in an estimate. */
double fdiv_least_gain(const fdiv_training *training, const fdiv_cross_fit *fit, double loss);

/* One fold's stacked logits of P, for up to FDIV_TILE rows. */
void fdiv_fold_logits(const fdiv_cross_fit *fit, size_t fold, const fdiv_layout *layout,
                      fdiv_tile rows, float *logits);

#endif
