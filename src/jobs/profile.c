/* The public functions on profiles. */
#include "jobs/profile.h"

#include "base/numeric.h"
#include "ingest/sample.h"
#include "profile/batch.h"
#include "profile/compare.h"
#include "profile/dependence.h"
#include "result/result.h"

/* How to make a profile, and from what. */
typedef struct request {
    fdiv_status (*fill)(fdiv_job *, const fdiv_options *, const struct request *,
                        struct fdiv_profile *);
    fdiv_sample **made;
    const fdiv_sample *first, *second;
    const char *bytes, *label;
    size_t size;
    uint64_t rows_before; /* a batch's distance from the option `first_row` */
    bool is_for_pair;     /* the profile serves one comparison, and is never stored */
    bool is_for_monitor;  /* it has no directions, and reads leniently */
} request;

static void release(struct fdiv_profile *profile)
{
    if (profile->frame && --profile->frame->users == 0)
        fdiv_arena_free(&(fdiv_arena){profile->frame->arena.newest});
}

/* Whatever `fill` leaves in its job's arena becomes the sample's. */
static fdiv_status make(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *asked = context;
    fdiv_sample *sample = fdiv_sample_new(0, asked->label);
    if (!sample)
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while making a profile");
    fdiv_job own = fdiv_job_apart(job);
    own.arena = sample->arena;
    sample->profile = fdiv_allocate(&own, 1, sizeof *sample->profile);
    sample->release = release;
    fdiv_status status =
        sample->profile ? asked->fill(&own, options, asked, sample->profile) : FDIV_NO_MEMORY;
    sample->arena = own.arena;
    if (status == FDIV_OK)
        *asked->made = sample;
    else
        fdiv_sample_free(sample);
    return status;
}

static fdiv_status need_profile(const fdiv_sample *sample, fdiv_error *error)
{
    return sample && sample->profile
               ? FDIV_OK
               : FDIV_FAIL(error, FDIV_BAD_INPUT, "a profile is needed here, not rows");
}

/* ---- Starting ------------------------------------------------------------------------------ */

static fdiv_status read_batch(fdiv_job *job, const fdiv_options *options,
                              const struct fdiv_profile *profile, const request *asked,
                              fdiv_batch *batch)
{
    const fdiv_sample *rows = asked->second;
    const fdiv_counts *counts = &profile->counts;
    *batch = (fdiv_batch){.frame = profile->frame,
                          .sample = rows,
                          .width = profile->frame->schema.width,
                          .with_directions = profile->frame->projection.count > 0,
                          .first_row = options->is_set.first_row
                                           ? options->first_row + asked->rows_before
                                           : counts->rows,
                          .grouping = counts->grouping,
                          .is_lenient = counts->summaries.is_lenient};
    /* A batch that outweighs all earlier ones may show what those could not. */
    bool searches = rows && !counts->grouping.is_settled &&
                    (counts->is_version_1 ||
                     (rows->rows > counts->rows && counts->rows < fdiv_head_rows(rows->width)));
    FDIV_TRY(fdiv_batch_read(job, options, searches, batch));
    FDIV_TRY(searches ? fdiv_batch_find_order(job, batch) : FDIV_OK);
    return searches ? fdiv_batch_find_repeats(job, batch) : FDIV_OK;
}

static fdiv_status start_like(fdiv_job *job, const fdiv_options *options, const request *asked,
                              struct fdiv_profile *profile)
{
    (profile->frame = asked->first->profile->frame)->users++;
    FDIV_TRY(fdiv_counts_new(job, profile->frame, &profile->counts));
    profile->counts.summaries.is_lenient =
        asked->is_for_pair || asked->first->profile->counts.summaries.is_lenient;
    fdiv_grouping *grouping = &profile->counts.grouping;
    *grouping = fdiv_grouping_like(&asked->first->profile->counts.grouping);
    if (!asked->second)
        return fdiv_grouping_keep(job, grouping);
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_batch head;
    fdiv_status status = read_batch(&scratch, options, profile, asked, &head);
    if (status == FDIV_OK) {
        *grouping = head.grouping;
        grouping->is_settled = true;
        status = fdiv_grouping_keep(job, grouping);
    }
    fdiv_arena_free(&scratch.arena);
    return status;
}

static fdiv_status fit_frame(fdiv_job *job, fdiv_job *scratch, const fdiv_options *options,
                             const request *asked, struct fdiv_profile *profile)
{
    bool is_joint = strcmp(options->method, "rank") != 0 && (options->joint || !asked->is_for_pair);
    bool is_lenient = asked->is_for_pair || asked->is_for_monitor;
    bool wants_directions =
        is_joint && !asked->is_for_monitor && (!options->is_set.slices || options->slices);
    fdiv_frame fitted = {.sample_size = options->sample};
    if (asked->is_for_pair && is_joint && !options->is_set.sample)
        fitted.sample_size = fdiv_usual_sample(
            fdiv_max(asked->first->width, asked->second ? asked->second->width : 0));
    FDIV_TRY(fdiv_frame_fit(scratch, asked->first, asked->second, options, wants_directions,
                            is_lenient, &fitted));
    /* The stored form is a copy that borrows nothing, and counts as a loaded frame would. */
    FDIV_TRY(fdiv_frame_encode(scratch, asked->is_for_pair, &fitted));
    FDIV_TRY(fdiv_frame_open(job, fitted.stored, fitted.stored_size, &profile->frame));
    FDIV_TRY(fdiv_counts_new(job, profile->frame, &profile->counts));
    profile->counts.summaries.is_lenient = is_lenient;
    profile->counts.grouping.cluster = fitted.schema.cluster;
    FDIV_TRY(fdiv_grouping_apply(job, options, &profile->counts.grouping));
    return fdiv_grouping_keep(job, &profile->counts.grouping);
}

static fdiv_status start(fdiv_job *job, const fdiv_options *options, const request *asked,
                         struct fdiv_profile *profile)
{
    if (!asked->first)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a profile needs a sample to start from");
    if (asked->first->profile &&
        (options->is_set.sample || options->is_set.slices || options->is_set.directions ||
         options->is_set.columns || options->is_set.ignore || options->is_set.categorical))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the other profile's frame already fixes the columns, the directions "
                         "and the row sample's size");
    if (asked->first->profile)
        return start_like(job, options, asked, profile);
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_status status = fit_frame(job, &scratch, options, asked, profile);
    fdiv_arena_free(&scratch.arena);
    return status;
}

fdiv_status fdiv_profile_start(const fdiv_sample *reference, const fdiv_sample *other,
                               const fdiv_options *options, fdiv_sample **profile,
                               fdiv_error *error)
{
    *profile = NULL;
    return fdiv_run(options, error, make,
                    &(request){start, profile, .first = reference, .second = other});
}

fdiv_status fdiv_profile_start_like(fdiv_job *job, const fdiv_options *options,
                                    const fdiv_sample *like, const fdiv_sample *head,
                                    fdiv_sample **profile)
{
    return make(job, options, &(request){start_like, profile, .first = like, .second = head});
}

fdiv_status fdiv_profile_start_columns(fdiv_job *job, const fdiv_options *options,
                                       const fdiv_sample *rows, fdiv_sample **profile)
{
    return make(job, options, &(request){start, profile, rows, .is_for_monitor = true});
}

fdiv_status fdiv_profile_start_pair(const fdiv_sample *p, const fdiv_sample *q,
                                    const fdiv_options *options, fdiv_sample **profile,
                                    fdiv_error *error)
{
    *profile = NULL;
    if (fdiv_has_profile(p, q))
        return fdiv_run(NULL, error, make,
                        &(request){start, profile, q && q->profile ? q : p, .is_for_pair = true});
    return fdiv_run(options, error, make, &(request){start, profile, q, p, .is_for_pair = true});
}

size_t fdiv_usual_sample(size_t width)
{
    return fdiv_min(20000, 400000 / fdiv_max(width, 1) + 1);
}

/* ---- Adding -------------------------------------------------------------------------------- */

static fdiv_status count_batch(fdiv_job *job, const fdiv_options *options,
                               const struct fdiv_profile *profile, const request *asked,
                               fdiv_counts *counts)
{
    if (asked->second && asked->second->rows == 0)
        return fdiv_counts_new(job, profile->frame, counts);
    fdiv_batch batch;
    FDIV_TRY(read_batch(job, options, profile, asked, &batch));
    FDIV_TRY(fdiv_batch_count(job, &batch, &profile->counts, counts));
    return fdiv_batch_sample(job, &batch, &profile->counts, counts);
}

static fdiv_status add(fdiv_job *job, const fdiv_options *options, const request *asked,
                       struct fdiv_profile *sum)
{
    const struct fdiv_profile *profile = asked->first->profile,
                              *other = asked->second ? asked->second->profile : NULL;
    if (other && !fdiv_frames_agree(profile->frame, other->frame))
        return FDIV_FAIL(
            job->error, FDIV_BAD_INPUT,
            "profiles on different frames cannot be merged: make one `like` the other");
    (sum->frame = profile->frame)->users++;
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_counts batch;
    fdiv_status status = other ? FDIV_OK : count_batch(&scratch, options, profile, asked, &batch);
    if (status == FDIV_OK)
        status = fdiv_counts_add(job, sum->frame, &profile->counts, other ? &other->counts : &batch,
                                 &sum->counts);
    fdiv_arena_free(&scratch.arena);
    return status;
}

static request addition(const fdiv_sample *profile, const fdiv_sample *more, fdiv_sample **sum)
{
    return (request){add, sum, profile, more,
                     .label = profile->label || !more ? profile->label : more->label};
}

fdiv_status fdiv_profile_count(fdiv_job *job, const fdiv_options *options,
                               const fdiv_sample *profile, const fdiv_sample *more,
                               uint64_t rows_before, fdiv_sample **sum)
{
    request asked = addition(profile, more, sum);
    asked.rows_before = rows_before;
    return make(job, options, &asked);
}

fdiv_status fdiv_profile_add(const fdiv_sample *profile, const fdiv_sample *more,
                             const fdiv_options *options, fdiv_sample **sum, fdiv_error *error)
{
    *sum = NULL;
    FDIV_TRY(need_profile(profile, error));
    request asked = addition(profile, more, sum);
    return fdiv_run(options, error, make, &asked);
}

/* ---- Storing ------------------------------------------------------------------------------- */

static fdiv_status load(fdiv_job *job, const fdiv_options *options, const request *asked,
                        struct fdiv_profile *profile)
{
    (void)options;
    fdiv_status status = fdiv_profile_decode(job, asked->bytes, asked->size, profile);
    if (status == FDIV_OK || !job->error || !asked->label)
        return status;
    fdiv_error cause = *job->error;
    return FDIV_FAIL(job->error, status, "%s: %s", asked->label, cause.message);
}

fdiv_status fdiv_profile_load(const char *bytes, size_t size, const char *label,
                              fdiv_sample **profile, fdiv_error *error)
{
    *profile = NULL;
    return fdiv_run(NULL, error, make,
                    &(request){load, profile, .bytes = bytes, .size = size, .label = label});
}

fdiv_status fdiv_profile_store(const fdiv_sample *profile, char **bytes, size_t *size,
                               fdiv_error *error)
{
    *bytes = NULL;
    FDIV_TRY(need_profile(profile, error));
    return fdiv_profile_encode(&(fdiv_job){.error = error}, profile->profile, bytes, size);
}

fdiv_status fdiv_profile_describe(const fdiv_sample *profile, fdiv_result **result,
                                  fdiv_error *error)
{
    *result = NULL;
    FDIV_TRY(need_profile(profile, error));
    const fdiv_frame *frame = profile->profile->frame;
    const fdiv_counts *counts = &profile->profile->counts;
    fdiv_result *built = fdiv_result_new("profile");
    fdiv_put_count(built, "rows", counts->rows);
    fdiv_put_count(built, "block", fdiv_block_of_counts(frame, counts));
    const char *keys[][2] = {
        {"cluster", counts->grouping.has_clusters ? counts->grouping.cluster : NULL},
        {"time", counts->grouping.has_time ? counts->grouping.time : NULL},
        {"weights", counts->squares ? counts->grouping.weights : NULL}};
    for (size_t k = 0; k < FDIV_COUNT(keys); k++)
        if (keys[k][1])
            fdiv_put_text(built, keys[k][0], "%s", keys[k][1]);
    fdiv_put_count(built, "slices", frame->projection.count);
    fdiv_put_count(built, "sample", counts->sampled);
    fdiv_result *columns = fdiv_put_list(built, "columns"),
                *ignored = fdiv_put_record(built, "ignored");
    fdiv_result *missing = fdiv_put_record(built, "missing");
    for (size_t j = 0; j < frame->schema.width; j++) {
        fdiv_put_text(columns, NULL, "%s", frame->schema.columns[j].name);
        uint64_t rows = counts->missing[j];
        if (rows > 0)
            fdiv_put_count(missing, frame->schema.columns[j].name, rows);
    }
    for (size_t i = 0; i < frame->schema.ignored_count; i++)
        fdiv_put_text(ignored, frame->schema.ignored[i].name, "%s",
                      frame->schema.ignored[i].reason);
    fdiv_result *notes = profile->notes.count ? fdiv_put_list(built, "notes") : NULL;
    for (size_t i = 0; i < profile->notes.count; i++)
        fdiv_put_text(notes, NULL, "%s", profile->notes.items[i]);
    return fdiv_result_finish(&(fdiv_job){.error = error}, FDIV_OK, built, result);
}
