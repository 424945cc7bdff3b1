#include "jobs/duplicates.h"

fdiv_status fdiv_cover_duplicates_as_data(fdiv_job *job, fdiv_input input,
                                          fdiv_estimator *estimator, const void *context,
                                          size_t count, fdiv_interval_estimate *estimates)
{
    if (input.profiles ? !input.profiles->as_data : !input.pair->units_as_data)
        return FDIV_OK;
    fdiv_pair pair;
    if (input.profiles) {
        input = (fdiv_input){input.profiles->as_data->sample, input.profiles->as_data};
    } else {
        pair = *input.pair;
        pair.units = *pair.units_as_data;
        pair.column_units = NULL;
        pair.units_as_data = NULL;
        input.pair = &pair;
    }
    fdiv_arena mark = job->arena;
    size_t notes = job->shared->note_count;
    fdiv_interval_estimate *second = FDIV_NEW(job, fdiv_interval_estimate, count);
    FDIV_TRY(estimator(job, context, input, second));
    for (size_t i = 0; i < count; i++) {
        estimates[i].low = fmin(estimates[i].low, second[i].low);
        estimates[i].high = fmax(estimates[i].high, second[i].high);
    }
    if (job->shared->note_count != notes) /* tasks only read the count */
        job->shared->note_count = notes;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
