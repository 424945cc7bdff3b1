/* Stages of rising order and fading noise. Each ends when the divergence stops falling, or when it
 * has had its share of the steps that are left. */
#ifndef FDIV_TRANSPORT_SCHEDULE_H
#define FDIV_TRANSPORT_SCHEDULE_H

#include "options/options.h"

enum { FDIV_STAGES = 5 };

typedef struct {
    const fdiv_options *options;
    double chance; /* the divergence between two samples of one distribution */
    size_t stage, stage_start;
    bool converged;
} fdiv_schedule;

size_t fdiv_stage_order(size_t stage, size_t last_order);
double fdiv_schedule_noise(const fdiv_schedule *schedule);

/* Takes in the divergences up to that after `step` steps. True if another step is due. */
bool fdiv_schedule_continue(fdiv_schedule *schedule, const double *trace, size_t step);

#endif
