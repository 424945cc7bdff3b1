/* From the settings to the classes, the objective and the training for one divergence. The
 * presets and the rates are those of Sreekumar, Zhang and Goldfeld (2021): see docs/neural.md. */
#ifndef FDIV_NEURAL_PLAN_H
#define FDIV_NEURAL_PLAN_H

#include "neural/class.h"
#include "neural/rows.h"

/* The paper's experiment, and then the schedules of its theorems. */
typedef enum {
    FDIV_PRESET_NONE,
    FDIV_PRESET_EXPERIMENT,
    FDIV_PRESET_BOUND,
    FDIV_PRESET_BARRON,
    FDIV_PRESET_CONSISTENT
} fdiv_neural_preset;

/* A number that is 0 is chosen from the data or by the preset, but for `holdout`. */
typedef struct {
    fdiv_neural_preset preset;
    bool relu, dual, donsker_varadhan;
    size_t width, batch, epochs;
    double weight_limit, learning_rate, truncation;
    double holdout, confidence;
    bool wants_influence;
} fdiv_neural_settings;

static inline bool fdiv_has_neural_theorem(fdiv_family family)
{
    return family == FDIV_F_kl || family == FDIV_F_chi2 || family == FDIV_F_hellinger2;
}

enum { FDIV_MOST_CLASSES = 4 };

typedef struct {
    const fdiv_neural_rows *rows;
    fdiv_objective objective;
    fdiv_network_class classes[FDIV_MOST_CLASSES]; /* to choose from */
    size_t class_count;
    double holdout, learning_rate;
    size_t batch;  /* rows from each side */
    size_t epochs; /* passes over the longer side; 0 leaves them to early stopping */
} fdiv_neural_plan;

fdiv_neural_plan fdiv_neural_plan_for(const fdiv_neural_settings *settings,
                                      const fdiv_neural_rows *rows,
                                      const fdiv_divergence *divergence);

/* The theorem's rate for the whole error, known only up to a constant. */
typedef struct {
    const char *formula; /* NULL if no theorem applies */
    const char *assumption;
    double value;
} fdiv_neural_rate;

fdiv_neural_rate fdiv_neural_rate_of(const fdiv_neural_settings *settings, fdiv_family family,
                                     const fdiv_shallow *shape, double rows);

#endif
