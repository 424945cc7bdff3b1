#include "ratio/learners/learner.h"

const fdiv_learner fdiv_learners[] = {
    {"gaussian", &fdiv_gaussian_model, .patience = 5},
    {"quadratic", &fdiv_quadratic_model, .patience = 2},
    {"additive", &fdiv_additive_model, .patience = 1, .uses_offset = true},
    {"network", &fdiv_network_model, .patience = 3, .is_flexible = true, .uses_offset = true},
    {"fresh network", &fdiv_network_model, .patience = 3, .is_flexible = true},
    {"mixture", &fdiv_mixture_model, .patience = 2, .is_flexible = true},
    {"raw mixture", &fdiv_raw_mixture_model, .patience = 2, .is_flexible = true},
    {"trees", &fdiv_trees_model, .patience = 2, .is_flexible = true, .uses_offset = true},
};
_Static_assert(FDIV_COUNT(fdiv_learners) == FDIV_LEARNERS, "FDIV_LEARNERS sizes every stack");
