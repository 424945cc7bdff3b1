#include "ratio/learners/terms.h"

const double fdiv_term_variances[FDIV_PRIOR_VARIANCES] = {0, 1, 3, 10, 40, 200, 2000, 5e4};

fdiv_status fdiv_descent_start(fdiv_job *job, fdiv_logistic fit, float *constant, double ridge,
                               fdiv_descent *descent)
{
    float *ones = FDIV_NEW(job, float, fit.count);
    for (size_t i = 0; i < fit.count; i++)
        ones[i] = 1;
    *descent = (fdiv_descent){
        fdiv_learning_kernels_for(job->isa), fit, constant, ones, ridge, .drift = INFINITY};
    return FDIV_OK;
}

void fdiv_descent_refresh(fdiv_descent *descent)
{
    const fdiv_learning_kernels *kernels = descent->kernels;
    kernels->refresh(&descent->fit);
    fdiv_term_sums sums = kernels->measure_term(&descent->fit, descent->ones, descent->ones);
    float step = (float)fdiv_clamp(sums.slope / (sums.first + 0.1), -1, 1);
    kernels->step_term(&descent->fit, descent->ones, descent->ones, 0, step);
    *descent->constant += step;
    descent->total_weight = sums.first + 1e-9;
    descent->drift = 0;
}

fdiv_term fdiv_term_measure(fdiv_descent *descent, const float *a, const float *b,
                            float *coefficient)
{
    const double most_drift = 0.1;
    if (descent->drift > most_drift)
        fdiv_descent_refresh(descent);
    fdiv_term_sums sums = descent->kernels->measure_term(&descent->fit, a, b);
    double mean = sums.first / descent->total_weight;
    double precision = fmax(sums.second - mean * sums.first, 1e-3 * sums.second);
    double estimate = (precision * *coefficient + sums.slope) / (precision + descent->ridge);
    return (fdiv_term){a, b, coefficient, mean, precision, estimate, estimate * sqrt(precision)};
}

void fdiv_term_step(fdiv_descent *descent, const fdiv_term *term, double share, double least_z)
{
    double target = fabs(share * term->z) < least_z ? 0 : share * term->estimate;
    float step = (float)fdiv_clamp(target - *term->coefficient, -1, 1);
    if (step == 0)
        return;
    descent->kernels->step_term(&descent->fit, term->a, term->b, (float)term->mean, step);
    *term->coefficient += step;
    *descent->constant -= step * (float)term->mean;
    descent->drift += step * step * term->precision / descent->total_weight;
}
