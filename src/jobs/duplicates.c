#include "jobs/duplicates.h"

fdiv_status fdiv_cover_duplicates_as_data(fdiv_job *job, const fdiv_pair *pair,
                                          fdiv_estimator *estimator, const void *context,
                                          size_t count, fdiv_interval_estimate *estimates)
{
    if (!pair || !pair->units_as_data)
        return FDIV_OK;
    fdiv_pair as_data = *pair;
    as_data.units = *pair->units_as_data;
    as_data.column_units = NULL;
    as_data.units_as_data = NULL;
    fdiv_arena mark = job->arena;
    size_t notes = job->shared->note_count;
    fdiv_interval_estimate *second = FDIV_NEW(job, fdiv_interval_estimate, count);
    FDIV_TRY(estimator(job, context, &as_data, second));
    for (size_t i = 0; i < count; i++) {
        estimates[i].low = fmin(estimates[i].low, second[i].low);
        estimates[i].high = fmax(estimates[i].high, second[i].high);
    }
    if (job->shared->note_count != notes) /* tasks only read the count */
        job->shared->note_count = notes;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
