/* The public functions on profiles. */

#include "base/numeric.h"

#include "ingest/sample.h"
#include "profile/batch.h"
#include "profile/compare.h"
#include "profile/format.h"
#include "result/result.h"

typedef struct {
    const fdiv_sample *first, *second;
    const char *bytes, *label;
    size_t size;
    size_t usual_sample; /* stands for the option `sample` unless that is given */
    fdiv_sample **made;
    /* Fills a profile, in the job's arena. Its frame is released whatever comes of that. */
    fdiv_status (*fill)(fdiv_job *job, const fdiv_options *options, const void *request,
                        struct fdiv_profile *profile);
} request;

static void release(struct fdiv_profile *profile)
{
    if (profile->frame)
        fdiv_frame_release(profile->frame);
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

static void share_frame(const fdiv_sample *with, struct fdiv_profile *profile)
{
    profile->frame = with->profile->frame;
    profile->frame->users++;
}

/* ---- Starting ------------------------------------------------------------------------------ */

static fdiv_status fit_frame(fdiv_job *job, const fdiv_options *options, const request *asked,
                             struct fdiv_profile *profile)
{
    fdiv_frame draft, *frame = NULL;
    FDIV_TRY(fdiv_frame_fit(job, asked->first, asked->second, options, &draft));
    draft.kept_rows = options->given.sample ? options->sample : asked->usual_sample;
    FDIV_TRY(fdiv_frame_encode(job, &draft));
    FDIV_TRY(fdiv_frame_open(job, draft.stored, draft.stored_size, &frame));
    profile->frame = frame;
    return FDIV_OK;
}

static fdiv_status start(fdiv_job *job, const fdiv_options *options, const void *context,
                         struct fdiv_profile *profile)
{
    const request *asked = context;
    if (!asked->first)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a profile needs a sample to start from");
    if (asked->first->profile) {
        if (options->given.sample || options->given.slices || options->given.directions ||
            options->given.columns || options->given.ignore || options->given.categorical)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "the other profile's frame already fixes the columns, the directions "
                             "and the row sample's size");
        share_frame(asked->first, profile);
    } else {
        fdiv_arena mark = job->arena;
        FDIV_TRY(fit_frame(job, options, asked, profile));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return fdiv_counts_new(job, profile->frame, &profile->counts);
}

fdiv_status fdiv_profile_start(const fdiv_sample *reference, const fdiv_sample *other,
                               const fdiv_options *options, fdiv_sample **profile,
                               fdiv_error *error)
{
    *profile = NULL;
    return fdiv_run(
        options, error, make,
        &(request){.first = reference, .second = other, .made = profile, .fill = start});
}

fdiv_status fdiv_profile_start_pair(const fdiv_sample *p, const fdiv_sample *q,
                                    const fdiv_options *options, fdiv_sample **profile,
                                    fdiv_error *error)
{
    if (fdiv_has_profile(p, q))
        return fdiv_profile_start(q && q->profile ? q : p, NULL, NULL, profile, error);
    size_t width = fdiv_max(p ? p->width : 0, q ? q->width : 0);
    bool needs_rows = !options || strcmp(options->method, "rank") != 0;
    *profile = NULL;
    return fdiv_run(options, error, make,
                    &(request){.first = q,
                               .second = p,
                               .usual_sample = needs_rows ? fdiv_usual_sample(width) : 0,
                               .made = profile,
                               .fill = start});
}

size_t fdiv_usual_sample(size_t width)
{
    return fdiv_min(20000, 400000 / fdiv_max(width, 1) + 1);
}

/* ---- Adding -------------------------------------------------------------------------------- */

static fdiv_status count_batch(fdiv_job *job, const fdiv_options *options,
                               const struct fdiv_profile *profile, const fdiv_sample *rows,
                               fdiv_counts *counts)
{
    const size_t enough_to_judge = 500;
    const fdiv_frame *frame = profile->frame;
    size_t *lines = FDIV_NEW(job, size_t, frame->schema.width);
    if (rows && rows->rows == 0)
        return fdiv_counts_new(job, frame, counts);
    for (size_t j = 0; j < frame->schema.width; j++)
        lines[j] = j;
    fdiv_batch batch = {.lines = lines,
                        .width = frame->schema.width,
                        .with_directions = frame->projection.count > 0};
    FDIV_TRY(fdiv_batch_read(job, frame, rows, options, profile->counts.block == 0, &batch));
    if (batch.block == 1 && !options->block && batch.table.rows < enough_to_judge)
        batch.block = 0;
    FDIV_TRY(fdiv_batch_count(job, frame, &batch, counts));
    return fdiv_batch_keep(job, frame, &batch,
                           options->given.first_row ? options->first_row : profile->counts.rows,
                           &profile->counts, counts);
}

static fdiv_status add(fdiv_job *job, const fdiv_options *options, const void *context,
                       struct fdiv_profile *sum)
{
    const request *asked = context;
    const struct fdiv_profile *profile = asked->first->profile,
                              *other = asked->second ? asked->second->profile : NULL;
    if (other && !fdiv_frames_agree(profile->frame, other->frame))
        return FDIV_FAIL(
            job->error, FDIV_BAD_INPUT,
            "profiles on different frames cannot be merged: make one `like` the other");
    share_frame(asked->first, sum);
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_counts batch;
    fdiv_status status =
        other ? FDIV_OK : count_batch(&scratch, options, profile, asked->second, &batch);
    if (status == FDIV_OK)
        status = fdiv_counts_add(job, sum->frame, &profile->counts, other ? &other->counts : &batch,
                                 &sum->counts);
    fdiv_arena_free(&scratch.arena);
    return status;
}

fdiv_status fdiv_profile_add(const fdiv_sample *profile, const fdiv_sample *more,
                             const fdiv_options *options, fdiv_sample **sum, fdiv_error *error)
{
    *sum = NULL;
    FDIV_TRY(need_profile(profile, error));
    const char *label = profile->label || !more ? profile->label : more->label;
    return fdiv_run(
        options, error, make,
        &(request){.first = profile, .second = more, .label = label, .made = sum, .fill = add});
}

/* ---- Storing ------------------------------------------------------------------------------- */

static fdiv_status load(fdiv_job *job, const fdiv_options *options, const void *context,
                        struct fdiv_profile *profile)
{
    const request *asked = context;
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
    return fdiv_run(
        NULL, error, make,
        &(request){.bytes = bytes, .size = size, .label = label, .made = profile, .fill = load});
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
    fdiv_put_count(built, "block", fdiv_max(counts->block, 1));
    fdiv_put_count(built, "slices", frame->projection.count);
    fdiv_put_count(built, "sample", counts->kept_count);
    fdiv_result *columns = fdiv_put_list(built, "columns"),
                *ignored = fdiv_put_record(built, "ignored");
    fdiv_result *missing = fdiv_put_record(built, "missing");
    for (size_t j = 0; j < frame->schema.width; j++) {
        fdiv_put_text(columns, NULL, "%s", frame->schema.columns[j].name);
        if (counts->cells[frame->first_bin[j + 1] - 1] > 0)
            fdiv_put_count(missing, frame->schema.columns[j].name,
                           counts->cells[frame->first_bin[j + 1] - 1]);
    }
    for (size_t i = 0; i < frame->schema.ignored_count; i++)
        fdiv_put_text(ignored, frame->schema.ignored[i].name, "%s",
                      frame->schema.ignored[i].reason);
    return fdiv_result_finish(&(fdiv_job){.error = error}, FDIV_OK, built, result);
}
