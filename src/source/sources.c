/* The public functions that read sources: what is held, which frame is fitted, and in what order.
 */
#include "base/numeric.h"
#include "base/parallel.h"
#include "base/sides.h"
#include "jobs/profile.h"
#include "source/pass.h"

static fdiv_pass pass_over(const fdiv_source *source, const char *label,
                           const fdiv_options *options, size_t most_cells, fdiv_scouts *scouts)
{
    fdiv_pass pass = {
        *source,    options, most_cells && !source->is_partitioned ? FDIV_HOLDING : FDIV_SCOUTING,
        most_cells, scouts,  .is_given_up = NULL};
    pass.source.label = source->label ? source->label : label;
    return pass;
}

/* Partitions are counted in any order, so the head decides how the rows of them all are grouped. */
static fdiv_status start_counting(fdiv_job *job, fdiv_pass *pass, const fdiv_sample *frame)
{
    pass->stage = FDIV_COUNTING;
    return fdiv_profile_start_like(job, pass->options, frame,
                                   pass->source.is_partitioned ? &pass->scouts->head.sample : NULL,
                                   &pass->profile);
}

static fdiv_status add_notes(fdiv_job *job, const fdiv_pass *pass, fdiv_sample *sample)
{
    for (size_t i = 0; i < pass->notes.notes.count; i++)
        FDIV_TRY(fdiv_sample_add_note(sample, pass->notes.notes.items[i], job->error));
    return FDIV_OK;
}

/* ---- Two sides ----------------------------------------------------------------------------- */

typedef struct {
    const char *job;
    const fdiv_source *sources[FDIV_SIDES];
    fdiv_sample **samples;
    fdiv_pass passes[FDIV_SIDES];
    fdiv_scouts scouts[FDIV_SIDES];
    fdiv_pass *running[FDIV_SIDES];
    size_t threads; /* for each of those */
    atomic_bool first_has_failed;
} reading;

/* Two such tables, and the work on them, stay under 200 MB. A test needs several times their size.
 */
static size_t most_held_cells(const char *job, const fdiv_options *options)
{
    if (!job || options->hold || options->by.count || options->given.count || options->exact ||
        options->curve || options->is_set.half_width || options->own_directions.values)
        return SIZE_MAX;
    if (strcmp(job, "estimate") == 0)
        return 10000000;
    return fdiv_is_among(job, "test report") ? 2000000 : SIZE_MAX;
}

static fdiv_status run_pass(fdiv_job *job, void *context, size_t index)
{
    reading *self = context;
    self->running[index]->is_given_up = &self->first_has_failed;
    fdiv_status status = fdiv_pass_run(job, self->threads, self->running[index]);
    if (index == 0 && status != FDIV_OK)
        self->first_has_failed = true;
    return status;
}

static fdiv_status run_passes(fdiv_job *job, reading *self, size_t count, const char *stage)
{
    size_t threads = fdiv_threads(job);
    bool at_once = count == FDIV_SIDES && threads > 1 && self->running[0]->source.is_thread_safe &&
                   self->running[1]->source.is_thread_safe;
    fdiv_stage(job, stage, count * FDIV_PASS_WORK);
    self->threads = at_once ? threads / 2 : threads;
    if (at_once)
        return fdiv_parallel(job, count, count, run_pass, self);
    for (size_t i = 0; i < count; i++)
        FDIV_TRY(run_pass(job, self, i));
    return FDIV_OK;
}

static const fdiv_sample *sample_for_frame(fdiv_pass *pass)
{
    return !pass->source.read            ? pass->source.sample
           : pass->profile               ? pass->profile
           : pass->stage == FDIV_HOLDING ? &pass->rows.sample
                                         : fdiv_scouts_sample(pass->scouts);
}

static fdiv_status count_large_sides(fdiv_job *job, const fdiv_options *options, reading *self)
{
    size_t count = 0;
    for (fdiv_pass *pass = self->passes; pass < self->passes + FDIV_SIDES; pass++)
        if (pass->source.read && pass->stage == FDIV_SCOUTING && !pass->profile)
            self->running[count++] = pass;
    if (count == 0)
        return FDIV_OK;
    fdiv_sample *frame = NULL;
    fdiv_status status = fdiv_profile_start_pair(sample_for_frame(&self->passes[FDIV_P]),
                                                 sample_for_frame(&self->passes[FDIV_Q]), options,
                                                 &frame, job->error);
    for (size_t i = 0; i < count && status == FDIV_OK; i++) {
        status = start_counting(job, self->running[i], frame);
        fdiv_scouts_free(self->running[i]->scouts);
    }
    fdiv_sample_free(frame);
    return status == FDIV_OK ? run_passes(job, self, count, "counting") : status;
}

static fdiv_status take_sample(fdiv_job *job, fdiv_pass *pass, fdiv_sample **sample)
{
    if (pass->profile) {
        *sample = pass->profile;
        pass->profile = NULL;
    } else {
        const fdiv_sample held = pass->rows.sample;
        if (!(*sample = fdiv_sample_new(held.rows, pass->source.label)))
            return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while reading");
        (*sample)->decimal = held.decimal;
        (*sample)->allows_renaming = held.allows_renaming;
        (*sample)->chain_length = held.chain_length;
        (*sample)->has_lines = held.has_lines;
        (*sample)->line_starts = held.line_starts;
        (*sample)->line_start_count = held.line_start_count;
        FDIV_TRY(fdiv_collector_hand_over(&pass->rows, *sample, job->error));
    }
    FDIV_TRY(add_notes(job, pass, *sample));
    if (pass->stage != FDIV_COUNTING || pass->source.is_partitioned)
        return FDIV_OK;
    const char *note = NULL;
    FDIV_TRY(fdiv_new_text(job, &note,
                           "%s is large, so it is read in batches and compared as a profile; "
                           "`hold` keeps all rows in memory instead",
                           pass->source.label));
    return fdiv_sample_add_note(*sample, note, job->error);
}

static fdiv_status read_sides(fdiv_job *job, const fdiv_options *options, void *context)
{
    reading *self = context;
    size_t count = 0;
    size_t most = self->sources[FDIV_Q] ? most_held_cells(self->job, options) : SIZE_MAX;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_source *source = self->sources[side];
        if (source)
            self->passes[side] =
                pass_over(source, fdiv_side_name(side), options, most, &self->scouts[side]);
        if (source && source->read)
            self->running[count++] = &self->passes[side];
    }
    FDIV_TRY(run_passes(job, self, count, "reading"));
    FDIV_TRY(count_large_sides(job, options, self));
    for (int side = 0; side < FDIV_SIDES; side++)
        if (self->passes[side].source.read)
            FDIV_TRY(take_sample(job, &self->passes[side], &self->samples[side]));
    return FDIV_OK;
}

fdiv_status fdiv_read_sources(const char *job, const fdiv_source *p, const fdiv_source *q,
                              const fdiv_options *options, fdiv_sample *samples[2],
                              fdiv_error *error)
{
    reading self = {job, {p, q}, .samples = samples};
    samples[FDIV_P] = samples[FDIV_Q] = NULL;
    fdiv_status status = fdiv_run(options, error ? error : &(fdiv_error){0}, read_sides, &self);
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_pass_free(&self.passes[side]);
        fdiv_scouts_free(&self.scouts[side]);
        if (status != FDIV_OK) {
            fdiv_sample_free(samples[side]);
            samples[side] = NULL;
        }
    }
    return status;
}

/* ---- One profile --------------------------------------------------------------------------- */

typedef struct {
    const fdiv_source *sources;
    size_t count;
    const fdiv_sample *with;
    fdiv_pass *passes;
    fdiv_scouts scouts;
    fdiv_sample *sum;
} profiling;

/* The frame of `with`, or of the first stored profile among the sources, or else a new one. */
static fdiv_status start_sum(fdiv_job *job, const fdiv_options *options, profiling *self)
{
    const fdiv_sample *with = self->with, *stored = NULL;
    bool has_frame = with && with->profile;
    fdiv_stage(job, "reading", self->count * FDIV_PASS_WORK);
    for (fdiv_pass *pass = self->passes; pass < self->passes + self->count && !stored; pass++) {
        if (!has_frame || pass->source.is_partitioned)
            FDIV_TRY(fdiv_pass_run(job, job->threads, pass));
        stored = pass->profile;
    }
    if (has_frame)
        return fdiv_profile_count(job, options, with, &(fdiv_sample){0}, 0, &self->sum);
    return fdiv_profile_start(stored ? stored : fdiv_scouts_sample(&self->scouts),
                              stored ? NULL : with, options, &self->sum, job->error);
}

static fdiv_status count_source(fdiv_job *job, profiling *self, fdiv_pass *pass)
{
    if (pass->source.is_partitioned) {
        FDIV_TRY(start_counting(job, pass, self->sum));
        FDIV_TRY(fdiv_pass_run(job, job->threads, pass));
    }
    fdiv_sample *sum = NULL;
    fdiv_status status = FDIV_OK;
    if (pass->profile) {
        FDIV_TRY(fdiv_profile_count(job, pass->options, self->sum, pass->profile, 0, &sum));
        fdiv_sample_free(self->sum);
    } else {
        fdiv_scouts_free(&self->scouts);
        pass->stage = FDIV_COUNTING;
        pass->profile = self->sum;
        pass->counted = pass > self->passes ? pass[-1].counted : 0;
        status = fdiv_pass_run(job, job->threads, pass);
        sum = pass->profile;
        pass->profile = NULL;
        fdiv_collector_free(&pass->rows);
    }
    self->sum = sum;
    return status;
}

static fdiv_status sum_sources(fdiv_job *job, const fdiv_options *options, profiling *self)
{
    FDIV_TRY(start_sum(job, options, self));
    fdiv_stage(job, "counting", self->count * FDIV_PASS_WORK);
    for (size_t i = 0; i < self->count; i++)
        FDIV_TRY(count_source(job, self, &self->passes[i]));
    for (size_t i = 0; i < self->count; i++)
        FDIV_TRY(add_notes(job, &self->passes[i], self->sum));
    return FDIV_OK;
}

static fdiv_status profile_sources(fdiv_job *job, const fdiv_options *options, void *context)
{
    profiling *self = context;
    self->passes = FDIV_NEW(job, fdiv_pass, self->count);
    for (size_t i = 0; i < self->count; i++) {
        if (!self->sources[i].read || (self->sources[i].is_partitioned && self->count > 1))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "each source of a profile needs `read`, and a partitioned one must "
                             "be alone");
        self->passes[i] = pass_over(&self->sources[i], "the sample", options, 0, &self->scouts);
        self->passes[i].may_be_empty = self->with && self->with->profile;
    }
    fdiv_status status = sum_sources(job, options, self);
    for (size_t i = 0; i < self->count; i++)
        fdiv_pass_free(&self->passes[i]);
    return status;
}

fdiv_status fdiv_profile_read(const fdiv_source *sources, size_t count, const fdiv_sample *with,
                              const fdiv_options *options, fdiv_sample **profile, fdiv_error *error)
{
    profiling self = {sources, count, .with = with};
    fdiv_status status =
        fdiv_run(options, error ? error : &(fdiv_error){0}, profile_sources, &self);
    fdiv_scouts_free(&self.scouts);
    *profile = status == FDIV_OK ? self.sum : NULL;
    if (status != FDIV_OK)
        fdiv_sample_free(self.sum);
    return status;
}
