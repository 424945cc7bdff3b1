#include "jobs/readings.h"

#include <math.h>

typedef struct {
    fdiv_estimator *estimator;
    const void *context;
    size_t count;
    fdiv_interval_estimate *estimates;
} estimation;

typedef void joiner(fdiv_interval_estimate *own, const fdiv_interval_estimate *second);

static void cover_both(fdiv_interval_estimate *own, const fdiv_interval_estimate *second)
{
    own->low = fmin(own->low, second->low);
    own->high = fmax(own->high, second->high);
}

/* No divergence grows when columns are left out, so what the others show holds for all. */
static void take_lower_ends(fdiv_interval_estimate *own, const fdiv_interval_estimate *second)
{
    own->low = fmin(second->low, own->value);
    own->lower_bound = second->lower_bound;
}

static fdiv_status read_again(fdiv_job *job, estimation first, fdiv_input input, joiner *join)
{
    fdiv_arena mark = job->arena;
    size_t notes = job->shared->note_count;
    fdiv_interval_estimate *second = FDIV_NEW(job, fdiv_interval_estimate, first.count);
    FDIV_TRY(first.estimator(job, first.context, input, second));
    for (size_t i = 0; i < first.count; i++)
        join(&first.estimates[i], &second[i]);
    if (job->shared->note_count != notes) /* tasks only read the count */
        job->shared->note_count = notes;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* A share s of n rows moves a kl by at most about s ln n. Where every interval already reaches that
 * far on both sides, a second fit would only add its own noise. */
static bool duplicates_may_matter(const fdiv_units *units, estimation first)
{
    double reach = 0;
    for (const fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++)
        reach =
            fmax(reach, (double)side->duplicates / (double)side->rows * log((double)side->rows));
    bool may_matter = fdiv_has_weights(units);
    for (const fdiv_interval_estimate *it = first.estimates; it < first.estimates + first.count;
         it++)
        may_matter |= !(reach < it->value - it->low && reach < it->high - it->value);
    return may_matter;
}

fdiv_status fdiv_cover_other_readings(fdiv_job *job, fdiv_input input, fdiv_estimator *estimator,
                                      const void *context, size_t count,
                                      fdiv_interval_estimate *estimates)
{
    estimation first = {estimator, context, count, estimates};
    if (input.profiles) {
        const fdiv_comparison *as_data = input.profiles->as_data,
                              *testable = input.profiles->testable;
        if (as_data)
            FDIV_TRY(read_again(job, first, (fdiv_input){as_data->sample, as_data}, cover_both));
        return testable ? read_again(job, first, (fdiv_input){testable->sample, testable},
                                     take_lower_ends)
                        : FDIV_OK;
    }
    if (input.pair->units_as_data && duplicates_may_matter(&input.pair->units, first)) {
        fdiv_pair pair = *input.pair;
        pair.units = *pair.units_as_data;
        pair.column_units = NULL;
        pair.units_as_data = NULL;
        FDIV_TRY(read_again(job, first, (fdiv_input){.pair = &pair}, cover_both));
    }
    const fdiv_pair *testable = input.pair->testable;
    return testable ? read_again(job, first, (fdiv_input){.pair = testable}, take_lower_ends)
                    : FDIV_OK;
}
