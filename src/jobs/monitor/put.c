/* A monitor's result. */
#include "base/numeric.h"
#include "jobs/monitor/steps.h"
#include "jobs/timeline.h"

/* ---- The command that explains a window ---------------------------------------------------- */

/* A reference without a file's name came from a program, and gets a call in Python. */
static bool is_for_python(const fdiv_monitor_state *state)
{
    return strcmp(state->label, fdiv_side_name(FDIV_Q)) == 0;
}

static fdiv_status put_command(fdiv_job *job, const fdiv_timeline *timeline,
                               const fdiv_window_record *it, fdiv_result *record)
{
    const fdiv_monitor_state *state = timeline->state;
    bool is_python = is_for_python(state);
    const char *every = "", *window = "", *data = it->label, *reference = state->label;
    for (size_t k = 0; k + 1 < state->settings.count; k += 2)
        every = strcmp(state->settings.items[k], "every") ? every : state->settings.items[k + 1];
    double first = fmax(it->place - (it->alarm ? it->number - it->began : 0), 0);
    if (first < it->place) /* a change that took several windows to find may not show in one */
        FDIV_TRY(fdiv_new_text(job, &window,
                               is_python ? ", every='%s', window=[%.0f, %.0f]"
                                         : " --every %s --window %.0f,%.0f",
                               every, first, it->place));
    else if (!isnan(it->place))
        FDIV_TRY(fdiv_new_text(
            job, &window, is_python ? ", every='%s', window=%.0f" : " --every %s --window %.0f",
            every, it->place));
    FDIV_TRY(is_python ? FDIV_OK : fdiv_quote(job, data, false, &data));
    FDIV_TRY(is_python ? FDIV_OK : fdiv_quote(job, reference, false, &reference));
    fdiv_put_text(record, "command",
                  is_python ? "fdiv.explain(%s, %s%s%s)" : "fdiv explain %s %s%s%s", data,
                  state->is_from_profile ? "REFERENCE_ROWS" : reference, timeline->options, window);
    return FDIV_OK;
}

/* A profile has its own keys, which the command must name even if the options did not. */
static fdiv_status spell_options(fdiv_job *job, const fdiv_monitor_state *state, const char **text)
{
    const fdiv_grouping *grouping = &state->profile.counts.grouping;
    fdiv_options options = state->options;
    fdiv_list words;
    options.time = grouping->time;
    options.weights = grouping->weights;
    options.cluster = grouping->cluster_is_given ? grouping->cluster : NULL;
    options.is_set.time |= options.time != NULL;
    options.is_set.weights |= options.weights != NULL;
    options.is_set.cluster |= options.cluster != NULL;
    options.is_set.divergence = strcmp(*options.divergence.items, "js") != 0;
    FDIV_TRY(fdiv_options_spell(job, &options, &words));
    return fdiv_spell_for_explain(job, words, is_for_python(state), text);
}

/* ---- Windows ------------------------------------------------------------------------------- */

static void put_figure(fdiv_result *record, const char *name, double figure)
{
    if (isnan(figure))
        fdiv_put_nothing(record, name);
    else
        fdiv_put_number(record, name, figure);
}

static void put_columns(const fdiv_schema *schema, const fdiv_judged_window *window,
                        fdiv_result *record)
{
    static const char *const views[] = {[FDIV_VIEW_VALUES] = "values",
                                        [FDIV_VIEW_MISSING] = "missing values",
                                        [FDIV_VIEW_NEW] = "new values",
                                        [FDIV_VIEW_DECIMALS] = "decimals",
                                        [FDIV_VIEW_STEP] = "steps",
                                        [FDIV_VIEW_LINK] = "given the others",
                                        [FDIV_VIEW_PAIR] = "in a pair",
                                        [FDIV_VIEW_MEAN] = "with all others",
                                        [FDIV_VIEW_MEAN_SQUARE] = "with all others"};
    fdiv_result *drifted = fdiv_put_list(record, "drifted");
    fdiv_result *found_in = fdiv_put_record(record, "views");
    fdiv_result *by_column = fdiv_put_record(record, "by_column");
    for (size_t j = 0; j < schema->width; j++) {
        const char *name = schema->columns[j].name;
        put_figure(by_column, name, window->values[j]);
        if (!window->drifted[j])
            continue;
        fdiv_put_text(drifted, NULL, "%s", name);
        fdiv_put_text(found_in, name, "%s", views[window->drifted[j] - 1]);
    }
}

static fdiv_status put_window(fdiv_job *job, const fdiv_timeline *timeline,
                              const fdiv_judged_window *window, fdiv_result *record)
{
    const fdiv_window_record *it = &window->record;
    fdiv_put_count(record, "number", (size_t)it->number);
    fdiv_put_time(record, "start", isnan(it->start) ? it->first_row : it->start, it->is_dates);
    fdiv_put_count(record, "first_row", (size_t)it->first_row);
    fdiv_put_count(record, "rows", (size_t)it->rows);
    fdiv_put_text(record, "sample", "%s", it->label);
    put_figure(record, "value", it->value);
    fdiv_result *interval = fdiv_put_list(record, "interval");
    put_figure(interval, NULL, it->low);
    put_figure(interval, NULL, it->high);
    put_figure(record, "evidence", it->evidence);
    fdiv_put_flag(record, "alarm", it->alarm);
    if (it->alarm) {
        fdiv_put_time(record, "began", it->began_start, it->is_dates);
        fdiv_put_count(record, "began_number", (size_t)it->began);
    } else {
        fdiv_put_nothing(record, "began");
        fdiv_put_nothing(record, "began_number");
    }
    put_columns(&timeline->state->baseline.frame->schema, window, record);
    if (window->problems)
        fdiv_put_problems(record, (fdiv_input){&(fdiv_pair){.problems = *window->problems}, NULL});
    else
        fdiv_put_nothing(record, "problems");
    if (*it->problem)
        fdiv_put_text(record, "new_problem", "%s", it->problem);
    else
        fdiv_put_nothing(record, "new_problem");
    fdiv_put_flag(record, "repeated", window->is_repeat);
    return put_command(job, timeline, it, record);
}

fdiv_status fdiv_timeline_start(fdiv_job *job, const fdiv_monitor_state *state, fdiv_result *result,
                                fdiv_timeline *timeline)
{
    *timeline = (fdiv_timeline){state, result, .windows = fdiv_put_list(result, "windows")};
    for (size_t k = 0; k < state->notes.count; k++)
        FDIV_TRY(fdiv_note(job, "%s", state->notes.items[k]));
    return spell_options(job, state, &timeline->options);
}

fdiv_status fdiv_timeline_add(fdiv_job *job, fdiv_timeline *timeline,
                              const fdiv_judged_window *window)
{
    bool alarm = window->record.alarm;
    if (alarm && timeline->alarms == 0)
        FDIV_TRY(
            put_window(job, timeline, window, fdiv_put_record(timeline->result, "first_alarm")));
    timeline->count++;
    timeline->rows += window->record.rows;
    timeline->alarms += alarm;
    timeline->new_windows += !window->is_repeat;
    timeline->grown += window->has_grown;
    timeline->late += window->is_late;
    timeline->new_alarms += alarm && !window->is_repeat;
    return put_window(job, timeline, window, fdiv_put_record(timeline->windows, NULL));
}

/* ---- The whole ----------------------------------------------------------------------------- */

static fdiv_status put_reference(fdiv_job *job, const fdiv_monitor_state *state,
                                 const fdiv_history *history, fdiv_result *result)
{
    double windows = (double)state->baseline.windows, run_length = state->options.run_length;
    if (windows == 0 && history->rows > 0)
        windows =
            floor((double)state->profile.counts.rows * (double)history->count / history->rows);
    fdiv_put_time(result, "run_length", run_length, false);
    fdiv_put_number(result, "threshold", fdiv_alarm_threshold(state));
    fdiv_put_count(result, "reference_windows", (size_t)fmin(windows, 1e18));
    fdiv_put_flag(result, "ordinary_variation", state->baseline.has_variation);
    fdiv_put_flag(result, "extrapolated", windows < run_length);
    if (state->baseline.has_variation)
        FDIV_TRY(fdiv_note(job,
                           "the reference's %.0f windows differ by more than sampling noise, so "
                           "only what exceeds that ordinary variation counts",
                           windows));
    if (windows >= run_length || (windows == 0 && history->count == 0))
        return FDIV_OK;
    return fdiv_note(job,
                     "the rate of false alarms is extrapolated: the reference spans %s%.0f "
                     "window%s, and `run_length` is %g",
                     windows < 1 ? "under " : "", fmax(windows, 1), windows > 1 ? "s" : "",
                     run_length);
}

static fdiv_status note_counting(fdiv_job *job, const fdiv_timeline *timeline)
{
    size_t repeats = timeline->count - timeline->new_windows;
    if (repeats > 0)
        FDIV_TRY(fdiv_note(job, "%zu of the windows %s given before, and each counts only once",
                           repeats, repeats == 1 ? "was" : "were"));
    if (timeline->grown > 0)
        FDIV_TRY(fdiv_note(job, "a window starts with all the rows of the one before, so it has "
                                "only grown, and replaces that one"));
    if (timeline->late > 0)
        FDIV_TRY(fdiv_note(job, "a window starts earlier than the one before; windows count in the "
                                "order given, and rows that two of them share count twice"));
    return FDIV_OK;
}

/* A call that only repeats earlier windows gives their verdict again, in case it was lost. */
fdiv_status fdiv_timeline_finish(fdiv_job *job, const fdiv_timeline *timeline,
                                 const fdiv_history *history, const char *label)
{
    const fdiv_monitor_state *state = timeline->state;
    const fdiv_schema *schema = &state->baseline.frame->schema;
    fdiv_result *result = timeline->result;
    fdiv_divergence divergence;
    FDIV_TRY(fdiv_choose_one_divergence(job, &state->options, "a monitor", &divergence));
    if (timeline->alarms == 0)
        fdiv_put_nothing(result, "first_alarm");
    fdiv_put_flag(result, "alarm", timeline->new_windows ? timeline->new_alarms : timeline->alarms);
    fdiv_put_text(result, "divergence", "%s", divergence.name);
    fdiv_put_number(result, "confidence", state->options.confidence);
    fdiv_put_flag(result, "joint", state->profile.counts.sampled > 0);
    FDIV_TRY(put_reference(job, state, history, result));
    fdiv_result *samples = fdiv_put_list(result, "samples"), *rows = fdiv_put_list(result, "rows");
    fdiv_put_text(samples, NULL, "%s", label);
    fdiv_put_text(samples, NULL, "%s", state->label);
    fdiv_put_count(rows, NULL, (size_t)fmin(timeline->rows, 1e18));
    fdiv_put_count(rows, NULL, state->profile.counts.rows);
    fdiv_result *columns = fdiv_put_list(result, "columns");
    fdiv_result *ignored = fdiv_put_record(result, "ignored");
    for (size_t j = 0; j < schema->width; j++)
        fdiv_put_text(columns, NULL, "%s", schema->columns[j].name);
    for (size_t i = 0; i < schema->ignored_count; i++)
        fdiv_put_text(ignored, schema->ignored[i].name, "%s", schema->ignored[i].reason);
    FDIV_TRY(note_counting(job, timeline));
    fdiv_put_notes(result, job);
    return FDIV_OK;
}
