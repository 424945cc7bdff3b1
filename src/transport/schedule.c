#include "transport/schedule.h"

#include "base/numeric.h"

enum { last_stage = FDIV_STAGES - 1, first_order = 8 };

size_t fdiv_stage_order(size_t stage, size_t last_order)
{
    double last = (double)last_order, first = fmin(first_order, last);
    return (size_t)lround(first * pow(last / first, (double)stage / last_stage));
}

double fdiv_schedule_noise(const fdiv_schedule *schedule)
{
    return schedule->options->noise * fdiv_square(1 - (double)schedule->stage / last_stage);
}

static double mean_until(const double *trace, size_t step, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += trace[step - i];
    return sum / (double)count;
}

/* Far below what chance alone gives, more steps would only learn the target's rows by heart. */
static bool is_done(const fdiv_schedule *schedule, const double *trace, size_t step)
{
    const size_t glance = 5, taken = step - schedule->stage_start;
    const size_t window = fdiv_min(fdiv_max(schedule->options->steps / 20, 10), 100);
    const double tolerance = schedule->options->tolerance;
    if (tolerance == 0 || taken < glance)
        return false;
    if (mean_until(trace, step, glance) <= schedule->chance / 10)
        return true;
    return taken >= 2 * window && mean_until(trace, step, window) >=
                                      (1 - tolerance) * mean_until(trace, step - window, window);
}

bool fdiv_schedule_continue(fdiv_schedule *schedule, const double *trace, size_t step)
{
    size_t steps = schedule->options->steps;
    if (is_done(schedule, trace, step)) {
        schedule->converged = schedule->stage == last_stage;
        schedule->stage += !schedule->converged;
        schedule->stage_start = step;
    }
    /* With fewer steps than stages, a share is nothing, and early stages are skipped. */
    while (schedule->stage < last_stage &&
           step - schedule->stage_start >=
               (steps - schedule->stage_start) / (FDIV_STAGES - schedule->stage)) {
        schedule->stage++;
        schedule->stage_start = step;
    }
    return step < steps && !schedule->converged;
}
