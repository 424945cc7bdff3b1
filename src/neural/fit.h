/* Training one shallow network by Adam, with its weights clipped to a class after every step. */
#ifndef FDIV_NEURAL_FIT_H
#define FDIV_NEURAL_FIT_H

#include "neural/class.h"
#include "neural/rows.h"

/* The folds that a network learns from, and those that tell it when to stop. With none of the
 * second kind it runs all its epochs, the later half at a tenth of the rate. */
typedef struct {
    fdiv_fold_range training, checking;
} fdiv_split;

typedef struct {
    const fdiv_shallow_rows *rows;
    const fdiv_objective *objective;
    fdiv_network_class class;
    fdiv_split split;
    size_t batch;  /* rows from each side */
    size_t epochs; /* passes over the longer side; with checks, 0 leaves it to them */
    double rate;
    uint64_t stream; /* of random numbers */
} fdiv_shallow_lesson;

typedef struct {
    float *weights; /* the caller's, zeroed */
    double epochs;  /* that went into them */
    double checked; /* the training objective on the checking rows */
} fdiv_shallow_fit;

/* The progress that one lesson counts. */
enum { FDIV_LESSON_WORK = 1 << 20 };

fdiv_status fdiv_shallow_train(fdiv_job *job, const fdiv_shallow_lesson *lesson,
                               fdiv_shallow_fit *fit);

/* Roughly what one row costs to learn from. */
static inline double fdiv_shallow_nanoseconds(const fdiv_shallow *shape)
{
    return 0.03 * (double)(shape->width * (2 * shape->features + 10));
}

#endif
