/* A panel holds, for each learner, one model for each of a few sets of held-out rows, and one stack
 * that weighs the learners by their scores on those rows. */
#ifndef FDIV_RATIO_CROSS_FIT_H
#define FDIV_RATIO_CROSS_FIT_H

#include "ratio/design.h"
#include "ratio/learners/learner.h"
#include "ratio/stack.h"

/* In the order in which they learn. */
extern const fdiv_learner *const fdiv_learners[FDIV_LEARNERS];

/* Member k learns from the parts before `end`, but for the `held` from `first + k * held`. */
typedef struct {
    size_t members, first, held, end;
    void *models[FDIV_FOLDS][FDIV_LEARNERS]; /* NULL where there is none */
    fdiv_stack stack;
    double blind_loss; /* that of the stack without learners */
    double gains[2];   /* the fall from there beyond chance, by simple and by flexible learners */
    double prior_odds; /* the log odds of P among the rows that it learnt from */
} fdiv_panel;

/* Where a panel is trained. */
typedef struct {
    const fdiv_layout *layout;
    fdiv_design design;

    const void *prepared[FDIV_LEARNERS];
    float *scores; /* for each learner, as many as the design has rows */
} fdiv_school;

/* The scores of the first `learners` learners, on parts `first` to `end - 1`. */
fdiv_tile fdiv_school_scores(const fdiv_school *school, size_t learners, size_t first, size_t end);

/* Refits a stack of the first `learners` learners to the school's scores on the held-out rows. */
void fdiv_panel_restack(const fdiv_job *job, const fdiv_school *school, const fdiv_panel *panel,
                        size_t learners, fdiv_stack *stack);

/* Fits the stack, as it stands before any learner. */
void fdiv_panel_start(const fdiv_job *job, const fdiv_school *school, fdiv_panel *panel);

/* A fall from this loss that is just large enough to show in an estimate. */
double fdiv_panel_least_gain(const fdiv_school *school, const fdiv_panel *panel, double loss);

/* Trains the learner, round by round while the held-out rows show a gain, and leaves its best
 * models in the panel's, its scores on those rows in the school, and the stack refitted. */
fdiv_status fdiv_panel_train(fdiv_job *job, fdiv_school *school, size_t learner, fdiv_panel *panel);

/* One model's scores, for any number of rows. */
fdiv_status fdiv_model_score(fdiv_job *job, size_t learner, const void *model,
                             const fdiv_layout *layout, fdiv_tile rows, float *out);

/* One member's log odds of P, for up to FDIV_TILE rows. */
void fdiv_panel_odds(const fdiv_panel *panel, size_t member, const fdiv_layout *layout,
                     fdiv_isa isa, fdiv_tile rows, float *odds);

#endif
