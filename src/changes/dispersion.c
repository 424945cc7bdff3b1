#include "changes/dispersion.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { LEAST_FREEDOM = 6 };

/* Each event's sum of a power of the weights, followed by that of all rows. */
static fdiv_status sum_powers(fdiv_job *job, const fdiv_events *events, double power, float **sums)
{
    *sums = FDIV_NEW(job, float, events->all.count + 1);
    fdiv_events powered = *events;
    double *weights = FDIV_NEW(job, double, events->rows);
    for (size_t row = 0; row < events->rows; row++)
        weights[row] = pow(events->weights[row], power);
    powered.weights = weights;
    (*sums)[events->all.count] =
        (float)fdiv_count_events(&powered, events->all.count, 0, events->rows, *sums);
    return fdiv_advance(job, 0);
}

/* A rare event's count rests on a few heavy rows, for which Kish's effect is too small. So it takes
 * the sum of w^3 over that of w^2: in the event, outside it, or in all rows, whichever is largest.
 */
static double effect_of_weights(const float *squares, const float *cubes, size_t event, size_t all)
{
    double outside = squares[all] - squares[event];
    double least = 1e-4 * squares[all]; /* or it is rounding */
    return fmax(fmaxf(cubes[all] / squares[all], cubes[event] / squares[event]),
                outside > least ? (cubes[all] - cubes[event]) / outside : 0);
}

fdiv_status fdiv_start_design_effects(fdiv_job *job, const fdiv_side_units *units,
                                      fdiv_events *events, double *least)
{
    fdiv_arena mark = job->arena;
    float *squares = NULL, *cubes = NULL;
    size_t count = events->all.count;
    FDIV_TRY(events->weights ? sum_powers(job, events, 2, &squares) : FDIV_OK);
    FDIV_TRY(squares ? sum_powers(job, events, 3, &cubes) : FDIV_OK);
    *least = units->design_effect * (cubes ? cubes[count] / squares[count] : 1);
    for (size_t i = 0; i < count; i++) {
        bool is_steps = events->views.items[events->view_of[events->all.first[i]]].is_steps;
        double effect = units->design_effect *
                        (cubes ? effect_of_weights(squares, cubes, i, count) : 1) *
                        (is_steps ? FDIV_TUNED(changes_step_effect) : 1);
        for (size_t scale = 0; scale < FDIV_SCALES; scale++)
            events->design_effects[scale * events->pitch + i] = (float)effect;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Of each condition, over the batches of one length. */
typedef struct {
    float *observed, *expected; /* the sums of squared residuals */
    double freedom;
} residuals;

static void add_segment(const fdiv_events *events, size_t from, size_t to, size_t batch,
                        float *scratch, residuals *sums)
{
    size_t count = events->conditions, batches = (to - from) / batch;
    float *shares = scratch, *counts = scratch + count;
    memset(shares, 0, count * sizeof *shares);
    double all = batches > 1 ? fdiv_count_events(events, count, from, to, shares) : 0, spread = 0;
    if (!(all > 0))
        return;
    for (size_t i = 0; i < count; i++)
        shares[i] /= (float)all;
    for (size_t k = 0; k < batches; k++) {
        memset(counts, 0, count * sizeof *counts);
        double rows = fdiv_count_events(events, count, from + k * (to - from) / batches,
                                        from + (k + 1) * (to - from) / batches, counts);
        spread += rows * (1 - rows / all);
        for (size_t i = 0; i < count; i++) {
            float residual = counts[i] - (float)rows * shares[i];
            sums->observed[i] += residual * residual;
        }
    }
    for (size_t i = 0; i < count; i++)
        sums->expected[i] += (float)spread * shares[i] * (1 - shares[i]);
    sums->freedom += (double)batches - 1;
}

/* The dispersion with its margin, or 0 unless it is above `least` by this z-score. */
static double if_clear(double observed, double expected, double freedom, double least, double z)
{
    double dispersion = expected > 1 ? observed / expected : 0;
    double margin = FDIV_TUNED(changes_dispersion_margin) +
                    FDIV_TUNED(changes_dispersion_noise) / sqrt(freedom);
    return fdiv_z_of_ratio(dispersion / least, freedom) > z
               ? dispersion + margin * (dispersion - least)
               : 0;
}

/* A view's conditions are pooled, and one that comes in bursts may have more of its own. */
static void keep_largest(const fdiv_events *events, const residuals *sums, double least,
                         float *largest)
{
    for (size_t first = 0, end = 0; first < events->conditions; first = end) {
        double observed = 0, expected = 0;
        for (; end < events->conditions && events->view_of[end] == events->view_of[first]; end++) {
            observed += sums->observed[end];
            expected += sums->expected[end];
        }
        double pooled =
            if_clear(observed, expected, sums->freedom, least, FDIV_TUNED(changes_pooled_z));
        for (size_t i = first; i < end; i++) {
            double own = if_clear(sums->observed[i], sums->expected[i], sums->freedom, least,
                                  FDIV_TUNED(changes_own_z));
            largest[i] = fmaxf(largest[i], (float)fmax(pooled, own));
        }
    }
}

/* A view of all columns has their dependence, though often too faintly to show it. */
static void inherit(const fdiv_events *events, double least, float *largest)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < events->conditions; i++) {
        size_t view = events->view_of[i], column = events->views.items[view].column;
        sum += column == view ? fmax(largest[i], least) : 0;
        count += column == view;
        if (column == FDIV_NO_COLUMN)
            largest[i] = fmaxf(largest[i], (float)(sum / fmax(count, 1)));
    }
}

fdiv_status fdiv_raise_design_effects(fdiv_job *job, const size_t *bounds, size_t count,
                                      double least, fdiv_events *events)
{
    fdiv_arena mark = job->arena;
    size_t conditions = events->conditions;
    float *largest = FDIV_NEW(job, float, conditions),
          *scratch = FDIV_NEW(job, float, 2 * conditions);
    for (size_t scale = 0; scale < FDIV_SCALES; scale++) {
        residuals sums = {FDIV_NEW(job, float, conditions), FDIV_NEW(job, float, conditions), 0};
        for (size_t k = 0; k + 1 < count; k++)
            add_segment(events, bounds[k], bounds[k + 1], events->shortest_batch << scale, scratch,
                        &sums);
        if (sums.freedom >= LEAST_FREEDOM)
            keep_largest(events, &sums, least, largest);
        inherit(events, least, largest);
        float *effects = events->design_effects + scale * events->pitch;
        for (size_t i = 0; i < events->all.count; i++) {
            float found = fmaxf(largest[events->all.first[i]], largest[events->all.second[i]]);
            events->has_dependence |= found > effects[i];
            effects[i] = fmaxf(effects[i], found);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
