#include "ratio/learners/learner.h"

fdiv_status fdiv_logistic_new(fdiv_job *job, const fdiv_lesson *lesson, fdiv_logistic *fit)
{
    size_t count = lesson->rows.count;
    float *room = FDIV_NEW(job, float, 3 * count);
    if (!room)
        return FDIV_NO_MEMORY;
    *fit = (fdiv_logistic){count, lesson->side, room, room + count, room + 2 * count};
    return FDIV_OK;
}

void fdiv_scale_prior_update(fdiv_scale_prior *prior)
{
    const double against_any = 1.5, for_each = 0.07;
    double total = 0;
    for (size_t s = 0; s < FDIV_SCALES; s++)
        total += prior->shares[s] = prior->votes[s] + (s == 0 ? against_any : for_each);
    for (size_t s = 0; s < FDIV_SCALES; s++) {
        prior->shares[s] /= total;
        prior->votes[s] = 0;
    }
}

void fdiv_scale_prior_weigh(fdiv_scale_prior *prior, double evidence[FDIV_SCALES])
{
    double largest = evidence[0], total = 0;
    for (size_t s = 1; s < FDIV_SCALES; s++)
        largest = fmax(largest, evidence[s]);
    for (size_t s = 0; s < FDIV_SCALES; s++)
        total += evidence[s] = prior->shares[s] * exp(evidence[s] - largest);
    for (size_t s = 0; s < FDIV_SCALES; s++)
        prior->votes[s] += evidence[s] /= total;
}
