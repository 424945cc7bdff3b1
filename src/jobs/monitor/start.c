/* A new monitor. It keeps its reference as a profile, and as a baseline learnt from the rows. */
#include "base/numeric.h"
#include "jobs/monitor/steps.h"
#include "jobs/profile.h"
#include "monitor/learn.h"

#include <stdlib.h>

/* What a start holds outside the job's arena. */
typedef struct {
    fdiv_sample *empty, *counted;
    char *profile, *state;
    fdiv_monitor_state draft;
} starting;

fdiv_status fdiv_reference_fingerprint(fdiv_job *job, const fdiv_sample *reference,
                                       uint64_t *fingerprint)
{
    const struct fdiv_profile *profile = reference->profile;
    if (!profile) {
        fdiv_fingerprint of_rows;
        FDIV_TRY(fdiv_sample_fingerprint(job, reference, reference->rows, &of_rows));
        *fingerprint = of_rows.hash;
        return FDIV_OK;
    }
    *fingerprint =
        profile->counts.rows << 32 ^
        fdiv_crc32((const unsigned char *)profile->frame->stored, profile->frame->stored_size);
    return FDIV_OK;
}

static fdiv_status check_profile(fdiv_job *job, const fdiv_options *options,
                                 const fdiv_sample *reference)
{
    if (options->is_set.sample)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`sample` must be given when the profile %s is made", reference->label);
    if (!(reference->profile->counts.total.squares > 0))
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no rows, or all its weights are 0",
                         reference->label);
    return reference->profile->counts.sampled
               ? FDIV_OK
               : fdiv_note(job,
                           "the profile %s has no row `sample`, so the columns are watched one by "
                           "one, and a change in how they go together is not seen",
                           reference->label);
}

/* The reference's unreadable cells are no problem of any window, so they only get a note. */
static fdiv_status forget_unreadable(fdiv_job *job, struct fdiv_profile *profile)
{
    fdiv_summaries *summaries = &profile->counts.summaries;
    summaries->items = memcpy(FDIV_NEW(job, fdiv_summary, summaries->count), summaries->items,
                              summaries->count * sizeof *summaries->items);
    for (fdiv_summary *it = summaries->items; it < summaries->items + summaries->count; it++) {
        if (it->unreadable > 0)
            FDIV_TRY(fdiv_note(job, "the reference has %.0f cell%s that cannot be read (%s)",
                               it->unreadable, fdiv_plural(it->unreadable), it->fault));
        it->unreadable = 0;
        it->error = it->fault = NULL;
    }
    return FDIV_OK;
}

static fdiv_status take_profile(fdiv_job *job, const fdiv_options *options,
                                const fdiv_sample *reference, starting *self)
{
    fdiv_monitor_state *draft = &self->draft;
    if ((draft->is_from_profile = reference->profile)) {
        FDIV_TRY(check_profile(job, options, reference));
    } else {
        size_t notes = job->shared->note_count;
        FDIV_TRY(fdiv_profile_start_columns(job, options, reference, &self->empty));
        FDIV_TRY(fdiv_profile_count(job, options, self->empty, reference, 0, &self->counted));
        job->shared->note_count = notes;
    }
    FDIV_TRY(fdiv_sample_tell(job, reference));
    draft->profile = *(self->counted ? self->counted : reference)->profile;
    if (!(draft->profile.counts.total.squares > 0))
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: all the weights are 0", reference->label);
    FDIV_TRY(forget_unreadable(job, &draft->profile));
    FDIV_TRY(fdiv_profile_encode(job, &draft->profile, &self->profile, &draft->stored_size));
    draft->stored_profile = self->profile;
    return FDIV_OK;
}

static fdiv_status add_problems(fdiv_job *job, const fdiv_options *options, const fdiv_sample *rows,
                                fdiv_rows picks, size_t room, fdiv_monitor_state *draft)
{
    fdiv_sample part;
    fdiv_comparison comparison;
    FDIV_TRY(fdiv_sample_take(job, rows, picks, &part));
    FDIV_TRY(fdiv_compare_window(job, options, &draft->profile, &part, false, &comparison));
    for (size_t k = 0; k < comparison.problems.count && draft->ordinary_count < room; k++) {
        const fdiv_problem *problem = &comparison.problems.items[k];
        uint64_t hash = fdiv_hash_problem(problem);
        if (problem->kind >= FDIV_PROBLEM_MISSING &&
            !fdiv_has_hash(draft->ordinary_problems, draft->ordinary_count, hash))
            draft->ordinary_problems[draft->ordinary_count++] = hash;
    }
    return FDIV_OK;
}

/* The problems that rest on a test, and that the reference's own windows have, are ordinary. Only
 * a column that is set aside can have one, or a table with duplicates. */
static fdiv_status find_ordinary_problems(fdiv_job *job, const fdiv_options *options,
                                          fdiv_reference reference, fdiv_monitor_state *draft)
{
    const fdiv_schema *schema = &draft->profile.frame->schema;
    size_t room = 3 * fdiv_most_problems(&draft->baseline);
    bool may_have_any = draft->baseline.has_duplicates;
    for (size_t i = 0; i < schema->ignored_count; i++)
        may_have_any |= fdiv_is_checked(schema->ignored[i].cause);
    draft->ordinary_problems = FDIV_NEW(job, uint64_t, room);
    size_t count = may_have_any && reference.windows ? reference.windows->count : 0;
    for (size_t k = 0, most = count > 1 ? fdiv_min(count, 128) : 0; k < most; k++) {
        fdiv_arena mark = job->arena;
        FDIV_TRY(add_problems(job, options, reference.rows,
                              reference.windows->items[k * count / most].rows, room, draft));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* The length of a window that is like `first`: whole days, where its times span most of one. */
static fdiv_status length_like(fdiv_job *job, const fdiv_ingest_settings *settings,
                               const fdiv_sample *first, fdiv_span_of_rows *every)
{
    const double day = 86400;
    fdiv_sample labelled;
    fdiv_windows whole;
    FDIV_TRY(fdiv_sample_check(first, fdiv_side_name(FDIV_P), &labelled, job->error));
    FDIV_TRY(fdiv_cut_windows(job, &labelled, settings, *every, &whole));
    double span = whole.items->span;
    if (whole.is_dates && (span > day / 2 || (span == 0 && fmod(whole.items->start, day) == 0)))
        every->seconds = day * (floor(span / day) + 1);
    else
        every->rows = first->rows;
    return FDIV_OK;
}

/* Where nothing tells: the longest of a week, a day and an hour that dates span often enough. A
 * window that turns out shorter gets the variation of part-windows. */
static fdiv_status guess_length(fdiv_job *job, const fdiv_ingest_settings *settings,
                                fdiv_reference *reference)
{
    enum { ENOUGH = 16 };
    static const double seconds[] = {604800, 86400, 3600};
    static const char *const names[] = {"a week", "a day", "an hour"};
    fdiv_windows whole = {0};
    if (reference->rows)
        FDIV_TRY(fdiv_cut_windows(job, reference->rows, settings, reference->every, &whole));
    for (size_t k = 0; whole.is_dates && k < FDIV_COUNT(seconds); k++)
        if (whole.items->span >= ENOUGH * seconds[k]) {
            reference->every.seconds = seconds[k];
            return fdiv_note(job, "without `every`, a window is taken to be %s long", names[k]);
        }
    reference->every.rows = fdiv_pieces(reference->profile->counts.rows, 2 * (size_t)ENOUGH);
    return fdiv_note(job, "without `every`, a window is taken to be %zu rows long",
                     reference->every.rows);
}

static fdiv_status cut_reference(fdiv_job *job, const fdiv_options *options,
                                 const fdiv_sample *first, fdiv_reference *reference)
{
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    const fdiv_grouping *grouping = &reference->profile->counts.grouping;
    settings.time = grouping->has_time ? grouping->time : NULL;
    reference->every = options->every;
    if (!options->is_set.every && first)
        FDIV_TRY(length_like(job, &settings, first, &reference->every));
    else if (!options->is_set.every && grouping->has_time)
        FDIV_TRY(guess_length(job, &settings, reference));
    if (!reference->rows ||
        !(reference->every.rows || (reference->every.seconds && grouping->has_time)))
        return FDIV_OK;
    fdiv_windows *windows = FDIV_NEW(job, fdiv_windows, 1);
    reference->windows = windows;
    return fdiv_cut_windows(job, reference->rows, &settings, reference->every, windows);
}

static fdiv_status start(fdiv_job *job, const fdiv_options *options, const fdiv_samples *samples,
                         starting *self, fdiv_monitor_state **state)
{
    fdiv_monitor_state *draft = &self->draft;
    fdiv_sample labelled = *samples->q;
    draft->label = labelled.label = labelled.label ? labelled.label : fdiv_side_name(FDIV_Q);
    FDIV_TRY(labelled.profile ? FDIV_OK
                              : fdiv_sample_check(samples->q, draft->label, &labelled, job->error));
    FDIV_TRY(fdiv_options_spell(job, options, &draft->settings));
    FDIV_TRY(fdiv_reference_fingerprint(job, &labelled, &draft->fingerprint));
    FDIV_TRY(take_profile(job, options, &labelled, self));
    fdiv_reference reference = {&draft->profile, .rows = labelled.profile ? NULL : &labelled};
    FDIV_TRY(cut_reference(job, options, samples->p, &reference));
    FDIV_TRY(fdiv_learn_baseline(job, options, reference, &draft->baseline));
    FDIV_TRY(find_ordinary_problems(job, options, reference, draft));
    draft->notes = (fdiv_list){job->shared->notes, job->shared->note_count};
    FDIV_TRY(fdiv_history_new(job, &draft->baseline, NULL, &draft->history));
    /* The stored form is a copy that borrows nothing, and behaves as a loaded state would. */
    size_t size = 0;
    FDIV_TRY(fdiv_state_encode(job, draft, &self->state, &size));
    job->shared->note_count = 0;
    return fdiv_state_decode(job, self->state, size, state);
}

fdiv_status fdiv_start_monitor(fdiv_job *job, const fdiv_options *options,
                               const fdiv_sample *reference, const fdiv_sample *first,
                               fdiv_monitor_state **state)
{
    fdiv_divergence divergence;
    FDIV_TRY(fdiv_options_check(options, "monitor", job->error));
    FDIV_TRY(fdiv_choose_one_divergence(job, options, "a monitor", &divergence));
    if (!reference)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a monitor needs a reference");
    starting self = {0};
    fdiv_job scratch = fdiv_job_apart(job);
    fdiv_status status = start(&scratch, options, &(fdiv_samples){first, reference}, &self, state);
    fdiv_arena_free(&scratch.arena);
    fdiv_arena_free(&self.draft.history.arena);
    fdiv_sample_free(self.empty);
    fdiv_sample_free(self.counted);
    free(self.profile);
    free(self.state);
    return status;
}
