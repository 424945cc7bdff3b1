/* The monitor's public functions. */
#include "base/numeric.h"
#include "base/random.h"
#include "jobs/monitor/steps.h"

typedef struct {
    const fdiv_sample *const *tables;
    size_t count;
    bool cuts;
    const fdiv_sample *reference;
    fdiv_monitor_state *state;
    fdiv_history history; /* the state's, once the tables are added */
    const char *bytes, *label;
    size_t size;
} request;

static fdiv_status need_state(const fdiv_monitor_state *state, fdiv_error *error)
{
    return state ? FDIV_OK : FDIV_FAIL(error, FDIV_BAD_INPUT, "a monitor's state is needed");
}

/* ---- Adding windows ------------------------------------------------------------------------ */

/* Equal windows within one table are different windows, as those of a stuck sensor are. So a later
 * one's place enters its fingerprint. `hashes` has those of the windows before. */
static fdiv_status identify(fdiv_job *job, const fdiv_sample *rows, size_t place, uint64_t *hashes,
                            uint64_t *fingerprint)
{
    fdiv_fingerprint own;
    size_t earlier = fdiv_min(place, FDIV_KNOWN_WINDOWS);
    FDIV_TRY(fdiv_sample_fingerprint(job, rows, rows->rows, &own));
    bool is_equal = fdiv_has_hash(hashes + place - earlier, earlier, own.hash);
    *fingerprint = is_equal ? fdiv_mix(own.hash + place) : own.hash;
    hashes[place] = own.hash;
    return FDIV_OK;
}

static fdiv_status add_table(fdiv_job *job, request *asked, const fdiv_sample *given,
                             fdiv_timeline *timeline)
{
    const fdiv_monitor_state *state = asked->state;
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(&state->options);
    settings.time = settings.time ? settings.time : state->profile.counts.grouping.time;
    fdiv_sample table;
    fdiv_windows windows;
    FDIV_TRY(fdiv_sample_check(given, fdiv_side_name(FDIV_P), &table, job->error));
    FDIV_TRY(fdiv_sample_tell(job, &table));
    FDIV_TRY(fdiv_cut_windows(job, &table, &settings,
                              asked->cuts ? state->options.every : (fdiv_span_of_rows){0},
                              &windows));
    if (windows.empty > 0)
        FDIV_TRY(fdiv_note(job, "%s has no rows in %zu of its windows, which are left out",
                           table.label, windows.empty));
    uint64_t *hashes = FDIV_NEW(job, uint64_t, windows.count);
    for (size_t w = 0; w < windows.count; w++) {
        fdiv_arena mark = job->arena;
        fdiv_sample rows;
        fdiv_judged_window judged = {
            .record = {.place = windows.count > 1 ? (double)w : NAN, .is_dates = windows.is_dates}};
        fdiv_format(judged.record.label, sizeof judged.record.label, "%s",
                    fdiv_shorten(table.label, sizeof judged.record.label - 4).text);
        FDIV_TRY(fdiv_sample_take(job, &table, windows.items[w].rows, &rows));
        FDIV_TRY(identify(job, &rows, w, hashes, &judged.record.fingerprint));
        FDIV_TRY(fdiv_judge_window(job, state, &rows, &windows.items[w], &asked->history, &judged));
        FDIV_TRY(fdiv_timeline_add(job, timeline, &judged));
        fdiv_arena_rewind(&job->arena, mark);
        fdiv_stage(job, "monitoring", windows.count);
        FDIV_TRY(fdiv_advance(job, w + 1));
    }
    return FDIV_OK;
}

static fdiv_status check_same(fdiv_job *job, const fdiv_options *options, const request *asked)
{
    const fdiv_monitor_state *state = asked->state;
    FDIV_TRY(fdiv_options_check(options, "monitor", job->error));
    const char *other = fdiv_options_differ(options, &state->options);
    if (options->function || other)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`%s` is not as the monitor was started with; to change it, start anew",
                         other ? other : "divergence");
    uint64_t fingerprint = state->fingerprint;
    if (asked->reference)
        FDIV_TRY(fdiv_reference_fingerprint(job, asked->reference, &fingerprint));
    if (fingerprint == state->fingerprint)
        return FDIV_OK;
    return FDIV_FAIL(
        job->error, FDIV_BAD_INPUT,
        "the monitor was started with another reference (%s); to change it, start anew",
        state->label);
}

static fdiv_status add_tables(fdiv_job *job, request *asked, fdiv_result *result)
{
    const fdiv_monitor_state *state = asked->state;
    fdiv_timeline timeline;
    job->seed = state->options.seed;
    FDIV_TRY(fdiv_history_new(job, &state->baseline, &state->history, &asked->history));
    FDIV_TRY(fdiv_timeline_start(job, state, result, &timeline));
    for (size_t t = 0; t < asked->count; t++) {
        fdiv_arena mark = job->arena;
        FDIV_TRY(add_table(job, asked, asked->tables[t], &timeline));
        fdiv_arena_rewind(&job->arena, mark);
    }
    const char *label = asked->count == 1 ? asked->tables[0]->label : NULL;
    return fdiv_timeline_finish(job, &timeline, &asked->history,
                                label ? label : fdiv_side_name(FDIV_P));
}

static fdiv_status update(fdiv_job *job, const fdiv_options *options, void *context,
                          fdiv_result *result)
{
    request *asked = context;
    FDIV_TRY(need_state(asked->state, job->error));
    FDIV_TRY(check_same(job, options, asked));
    return add_tables(job, asked, result);
}

fdiv_status fdiv_monitor_update(fdiv_monitor_state *state, const fdiv_monitored *data,
                                const fdiv_options *options, fdiv_result **result,
                                fdiv_error *error)
{
    request asked = {data->tables, data->count, !data->are_windows, data->reference,
                     .state = state};
    fdiv_status status = fdiv_run_for_result(options, "monitor", update, &asked, result, error);
    fdiv_arena_free(status == FDIV_OK ? &state->history.arena : &asked.history.arena);
    if (status == FDIV_OK)
        state->history = asked.history;
    return status;
}

/* ---- Starting ------------------------------------------------------------------------------ */

static fdiv_status start(fdiv_job *job, const fdiv_options *options, void *context)
{
    request *asked = context;
    return fdiv_start_monitor(job, options, asked->reference,
                              asked->count ? asked->tables[asked->count / 2] : NULL, &asked->state);
}

fdiv_status fdiv_monitor_start(const fdiv_monitored *data, const fdiv_options *options,
                               fdiv_monitor_state **state, fdiv_error *error)
{
    request asked = {data->tables, data->count, .reference = data->reference};
    fdiv_status status = fdiv_run(options, error, start, &asked);
    *state = asked.state;
    return status;
}

static fdiv_status start_and_add(fdiv_job *job, const fdiv_options *options, void *context,
                                 fdiv_result *result)
{
    const request *asked = context;
    if (asked->count == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "there is no data to monitor");
    FDIV_TRY(start(job, options, context));
    if (asked->count == 1 && !options->is_set.every)
        FDIV_TRY(fdiv_note(job, "without `every`, all the data is one window"));
    return add_tables(job, context, result);
}

fdiv_status fdiv_monitor(const fdiv_monitored *data, const fdiv_options *options,
                         fdiv_result **result, fdiv_error *error)
{
    request asked = {data->tables, data->count, !data->are_windows, .reference = data->reference};
    fdiv_status status =
        fdiv_run_for_result(options, "monitor", start_and_add, &asked, result, error);
    fdiv_arena_free(&asked.history.arena);
    fdiv_monitor_free(asked.state);
    return status;
}

/* ---- The state ----------------------------------------------------------------------------- */

static fdiv_status describe(fdiv_job *job, const fdiv_options *options, void *context,
                            fdiv_result *result)
{
    const fdiv_monitor_state *state = context;
    (void)options;
    FDIV_TRY(need_state(state, job->error));
    const fdiv_history *history = &state->history;
    size_t width = state->baseline.frame->schema.width;
    fdiv_timeline timeline;
    FDIV_TRY(fdiv_timeline_start(job, state, result, &timeline));
    for (uint64_t n = history->count - fdiv_min(history->count, FDIV_RECENT_WINDOWS);
         n < history->count; n++) {
        size_t place = n % FDIV_RECENT_WINDOWS;
        fdiv_judged_window window = {history->recent[place], history->values + place * width,
                                     .drifted = history->drifted + place * width};
        FDIV_TRY(fdiv_timeline_add(job, &timeline, &window));
    }
    return fdiv_timeline_finish(job, &timeline, history, fdiv_side_name(FDIV_P));
}

fdiv_status fdiv_monitor_describe(const fdiv_monitor_state *state, fdiv_result **result,
                                  fdiv_error *error)
{
    return fdiv_run_for_result(NULL, "monitor", describe, (void *)state, result, error);
}

fdiv_status fdiv_monitor_store(const fdiv_monitor_state *state, char **bytes, size_t *size,
                               fdiv_error *error)
{
    *bytes = NULL;
    FDIV_TRY(need_state(state, error));
    return fdiv_state_encode(&(fdiv_job){.error = error}, state, bytes, size);
}

static fdiv_status load(fdiv_job *job, const fdiv_options *options, void *context)
{
    request *asked = context;
    (void)options;
    fdiv_status status = fdiv_state_decode(job, asked->bytes, asked->size, &asked->state);
    if (status == FDIV_OK || !job->error || !asked->label)
        return status;
    fdiv_error cause = *job->error;
    return FDIV_FAIL(job->error, status, "%s: %s", asked->label, cause.message);
}

fdiv_status fdiv_monitor_load(const char *bytes, size_t size, const char *label,
                              fdiv_monitor_state **state, fdiv_error *error)
{
    request asked = {.bytes = bytes, .label = label, .size = size};
    fdiv_status status = fdiv_run(NULL, error, load, &asked);
    *state = asked.state;
    return status;
}
