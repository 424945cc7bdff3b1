#include "density/range.h"

#include "base/numeric.h"
#include "inference/tuning.h"

typedef struct {
    fdiv_distribution p, q;
    size_t tail; /* how many of Q's values make the tail at an end */
    fdiv_outside found;
} view;

/* The rows that one value stands for. */
static double rows_a_value(fdiv_distribution of)
{
    return of.rows / (double)of.sorted.count;
}

/* One end of a stretch of Q's values: the upper for a `sign` of 1, and the lower for -1. P's values
 * count up to `room` past it. */
static void check_end(view *at, fdiv_sorted stretch, int sign, double room)
{
    size_t tail = fdiv_max(fdiv_min(at->tail, stretch.count / 8), 1);
    const double *last = stretch.values + (sign > 0 ? stretch.count - 1 : 0);
    double threshold = last[-sign * (ptrdiff_t)fdiv_min(tail, stretch.count - 1)], step = 0;
    for (size_t i = 0; i < tail; i++) /* the mean excess */
        step += fabs(last[-sign * (ptrdiff_t)i] - threshold) / (double)tail;
    double depth = fmax(-fdiv_normal_quantile((double)tail / (double)stretch.count), 0);
    double normal_step = fdiv_robust_scale(stretch).scale / (depth + 0.6);
    bool is_abrupt = step < FDIV_TUNED(range_abrupt_step) * normal_step;
    bool is_skipped =
        at->found.skips_heavy_tails && step > FDIV_TUNED(range_heavy_step) * normal_step;

    fdiv_location_scale of_p = fdiv_robust_scale(at->p.sorted);
    double outside = 0, far = 0, count = (double)at->p.sorted.count;
    for (const double *x = at->p.sorted.values; x < at->p.sorted.values + at->p.sorted.count; x++) {
        double past = sign * (*x - *last);
        if (past <= 0 || past > room)
            continue;
        outside++;
        if (is_skipped)
            continue;
        at->found.nats += past / (fmax(step, FDIV_TUNED(range_abrupt_step) * normal_step) * count);
        far += is_abrupt
                   ? past > FDIV_TUNED(range_abrupt_steps) * step
                   : past > FDIV_TUNED(range_far_steps) * step &&
                         fabs(*x - of_p.centre) > FDIV_TUNED(range_far_deviations) * of_p.scale;
    }
    at->found.share += outside / count;
    /* Among many ends some look abrupt by chance, so a few rows count only past a sharp one. */
    double least = FDIV_TUNED(range_far_rows) + at->p.rows / at->q.rows;
    if (is_abrupt && step > FDIV_TUNED(range_sharp_step) * normal_step)
        least *= FDIV_TUNED(range_tail_rows) / 2;
    at->found.is_beyond |= far * rows_a_value(at->p) >= least ||
                           (is_abrupt && outside > FDIV_TUNED(range_abrupt_share) * count &&
                            outside / count * at->q.rows > (double)at->tail);
}

/* Whether the gap after value i is wider than chance makes one, beside the values around it. */
static bool is_gap(const view *at, size_t i)
{
    const double *x = at->q.sorted.values + i;
    if (i < at->tail || i + 1 + at->tail >= at->q.sorted.count)
        return false;
    double around = fmax(x[0] - *(x - at->tail), x[1 + at->tail] - x[1]);
    return x[1] - x[0] > FDIV_TUNED(range_gap) * around;
}

fdiv_status fdiv_check_range(fdiv_job *job, fdiv_weighted of_p, fdiv_weighted of_q,
                             fdiv_outside *outside)
{
    fdiv_arena mark = job->arena;
    view at = {.found.skips_heavy_tails = outside->skips_heavy_tails};
    FDIV_TRY(fdiv_distribution_of(job, of_p, &at.p));
    FDIV_TRY(fdiv_distribution_of(job, of_q, &at.q));
    double *q = at.q.sorted.values, room_below = INFINITY;
    size_t count = at.p.sorted.count ? at.q.sorted.count : 0;
    at.tail = count ? (size_t)ceil(FDIV_TUNED(range_tail_rows) / rows_a_value(at.q)) : 0;
    for (size_t first = 0, i = 0; i < count; i++) {
        if (i + 1 < count && !is_gap(&at, i))
            continue;
        fdiv_sorted stretch = {q + first, i + 1 - first};
        double room_above = i + 1 < count ? (q[i + 1] - q[i]) / 2 : INFINITY;
        check_end(&at, stretch, -1, room_below);
        check_end(&at, stretch, 1, room_above);
        room_below = room_above;
        first = i + 1;
    }
    outside->share = fmax(outside->share, at.found.share);
    outside->nats = fmax(outside->nats, at.found.nats);
    outside->is_beyond |= at.found.is_beyond;
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}
