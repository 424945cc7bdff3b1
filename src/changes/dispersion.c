#include "changes/dispersion.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { LEAST_FREEDOM = 6 };

double fdiv_start_design_effects(const fdiv_side_units *units, fdiv_events *events)
{
    /* A rare event's count rests on a few heavy rows, for which Kish's effect is too small. */
    double squares = 0, cubes = 0;
    for (size_t row = 0; row < units->rows; row++) {
        double weight = fdiv_weight_of(units, row);
        squares += weight * weight;
        cubes += weight * weight * weight;
    }
    double effect = units->design_effect * cubes / squares;
    for (size_t i = 0; i < events->all.count; i++) {
        bool is_steps = events->views.items[events->view_of[events->all.first[i]]].is_steps;
        for (size_t scale = 0; scale < FDIV_SCALES; scale++)
            events->design_effects[scale * events->pitch + i] =
                (float)(effect * (is_steps ? FDIV_TUNED(changes_step_effect) : 1));
    }
    return effect;
}

/* Of each condition, over the batches of one length. */
typedef struct {
    float *observed, *expected; /* the sums of squared residuals */
    double freedom;
} squares;

static void add_segment(const fdiv_events *events, size_t from, size_t to, size_t batch,
                        float *scratch, squares *sums)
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
static void keep_largest(const fdiv_events *events, const squares *sums, double least,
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
        squares sums = {FDIV_NEW(job, float, conditions), FDIV_NEW(job, float, conditions), 0};
        for (size_t k = 0; k + 1 < count; k++)
            add_segment(events, bounds[k], bounds[k + 1], events->shortest_batch << scale, scratch,
                        &sums);
        if (sums.freedom >= LEAST_FREEDOM)
            keep_largest(events, &sums, least, largest);
        inherit(events, least, largest);
        float *effects = events->design_effects + scale * events->pitch;
        for (size_t i = 0; i < events->all.count; i++)
            effects[i] = fmaxf(
                effects[i], fmaxf(largest[events->all.first[i]], largest[events->all.second[i]]));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
