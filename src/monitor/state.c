#include "monitor/state.h"

#include "base/numeric.h"
#include "data/schema_format.h"
#include "features/map_format.h"

#include <float.h>

enum { newest_version = 1 };

static const double most_rows = 1e18;

/* ---- The history in memory ----------------------------------------------------------------- */

#define COPY(job, to, from, field, count)                                                          \
    ((to)->field = FDIV_ALLOCATE(job, count, sizeof *(to)->field),                                 \
     (from) ? memcpy((to)->field, (from)->field, (count) * sizeof *(to)->field) : NULL)

static fdiv_status copy_arrays(fdiv_job *job, const fdiv_baseline *baseline,
                               const fdiv_history *from, fdiv_history *to)
{
    size_t cells = FDIV_RECENT_WINDOWS * baseline->frame->schema.width;
    COPY(job, to, from, runs.sums, 2 * baseline->size * FDIV_MOST_RUNS);
    COPY(job, to, from, recent, FDIV_RECENT_WINDOWS);
    COPY(job, to, from, values, cells);
    COPY(job, to, from, drifted, cells);
    COPY(job, to, from, known, FDIV_KNOWN_WINDOWS);
    COPY(job, to, from, problems, fdiv_most_problems(baseline));
    return FDIV_OK;
}

fdiv_status fdiv_history_new(fdiv_job *job, const fdiv_baseline *baseline, const fdiv_history *from,
                             fdiv_history *history)
{
    fdiv_job own = fdiv_job_apart(job);
    *history = from ? *from : (fdiv_history){0};
    fdiv_status status = copy_arrays(&own, baseline, from, history);
    history->arena = own.arena;
    return status;
}

void fdiv_monitor_free(fdiv_monitor_state *state)
{
    if (!state)
        return;
    if (state->profile.frame)
        fdiv_arena_free(&(fdiv_arena){state->profile.frame->arena.newest});
    fdiv_arena_free(&state->options.arena);
    fdiv_arena_free(&state->history.arena);
    fdiv_arena_free(&(fdiv_arena){state->arena.newest});
}

/* ---- The baseline -------------------------------------------------------------------------- */

/* Gives an array room when reading, codes it, and says whether all is well. */
#define CODE_ARRAY(codec, items, count)                                                            \
    (FDIV_CODE_ROOM(codec, items, count, sizeof *(items)),                                         \
     fdiv_code_numbers(codec, (void *)(items), (codec)->status ? 0 : (count), sizeof *(items)),    \
     (codec)->status == FDIV_OK)

static void check_range(fdiv_codec *codec, const float *values, size_t count, double least,
                        double most)
{
    for (size_t i = 0; codec->in && codec->status == FDIV_OK && i < count; i++)
        if (!(values[i] >= least && values[i] <= most))
            fdiv_codec_require(codec, false, "a number is out of range");
}

static void code_float(fdiv_codec *codec, float *value, double least, double most)
{
    FDIV_CODE(codec, *value);
    check_range(codec, value, 1, least, most);
}

static void code_column(fdiv_codec *codec, fdiv_monitored_column *column)
{
    bool has_scores = column->scores;
    fdiv_code_size(codec, &column->levels, 0, FDIV_MOST_PAIR_LEVELS, "a column's levels");
    fdiv_code_numbers(codec, column->level_of, sizeof column->level_of, 1);
    fdiv_code_flag(codec, &has_scores);
    if (!has_scores)
        return;
    FDIV_CODE_ROOM(codec, column->scores, FDIV_LINK_FOLDS, 20);
    for (size_t fold = 0; column->scores && fold < FDIV_LINK_FOLDS; fold++)
        fdiv_code_normal_scores(codec, &column->scores[fold]);
    fdiv_code_within(codec, &column->scaling.centre, -DBL_MAX, DBL_MAX, "a centre");
    fdiv_code_within(codec, &column->scaling.scale, DBL_MIN, DBL_MAX, "a scale");
}

static void code_link(fdiv_codec *codec, const fdiv_baseline *baseline, fdiv_monitored_view *view)
{
    fdiv_link *link = &view->link;
    fdiv_code_size(codec, &link->count, 1, FDIV_MOST_TERMS, "a link's terms");
    FDIV_CODE_ROOM(codec, link->terms, link->count, 9);
    for (size_t k = 0; codec->status == FDIV_OK && k < link->count; k++) {
        fdiv_link_term *term = &link->terms[k];
        size_t form = term->form;
        fdiv_code_size(codec, &term->column, 0, baseline->frame->schema.width - 1, "a column");
        fdiv_code_size(codec, &form, 0, FDIV_TERM_TABLE, "a term's form");
        if (codec->in)
            term->form = (fdiv_term_form)form;
        fdiv_code_flag(codec, &term->is_needed);
        fdiv_codec_require(codec, form == FDIV_TERM_TABLE || baseline->columns[term->column].scores,
                           "a term's column has no numbers");
        size_t count = FDIV_LINK_FOLDS * fdiv_term_size(baseline, term);
        if (CODE_ARRAY(codec, term->values, count))
            check_range(codec, term->values, count, -1e30, 1e30);
    }
    fdiv_code_parameters(codec, link->intercepts, FDIV_LINK_FOLDS);
}

static void code_score(fdiv_codec *codec, size_t bins, fdiv_view_score *score)
{
    FDIV_CODE(codec, score->shape);
    FDIV_CODE(codec, score->first);
    FDIV_CODE(codec, score->end);
    FDIV_CODE(codec, score->direction);
    fdiv_codec_require(codec,
                       score->shape <= FDIV_SHAPE_INTERVAL && score->first <= score->end &&
                           score->end <= bins,
                       "a score's bins");
    code_float(codec, &score->prior, 0, 1);
    code_float(codec, &score->mean, 0, 1);
    code_float(codec, &score->dispersion, FLT_MIN, 1e30);
    code_float(codec, &score->excess, 0, 1e30);
    code_float(codec, &score->persistence, 0, 0.999);
    code_float(codec, &score->short_excess, 0, 1e30);
}

static void code_view(fdiv_codec *codec, const fdiv_baseline *baseline, fdiv_monitored_view *view)
{
    size_t width = baseline->frame->schema.width, kind = view->kind;
    size_t place = (size_t)(view - baseline->views);
    fdiv_code_size(codec, &kind, place >= width, place < width ? 0 : FDIV_VIEW_KINDS - 1, "a view");
    if (codec->in)
        view->kind = (fdiv_view_kind)kind;
    fdiv_code_size(codec, &view->column, place < width ? place : 0, fdiv_min(place, width - 1),
                   "a column");
    fdiv_code_size(codec, &view->other, 0, width - 1, "a column");
    fdiv_code_size(codec, &view->bins, 1, FDIV_NO_BIN, "a view's bins");
    if (codec->status != FDIV_OK)
        return;
    size_t fine = fdiv_is_counted(view->kind) ? fdiv_fine_bins(baseline->frame, view->column) : 0;
    for (size_t b = fine && CODE_ARRAY(codec, view->bin_of, fine) ? fine : 0; b-- > 0;)
        if (view->bin_of[b] >= view->bins && view->bin_of[b] != FDIV_NO_BIN)
            fdiv_codec_require(codec, false, "a bin is out of range");
    if (view->kind == FDIV_VIEW_LINK)
        code_link(codec, baseline, view);
    if (fdiv_has_edges(view->kind))
        (void)CODE_ARRAY(codec, view->edges, view->bins - 1);
    if (CODE_ARRAY(codec, view->shares, view->bins))
        check_range(codec, view->shares, view->bins, 0, 1);
    if (CODE_ARRAY(codec, view->shapes, FDIV_SHAPE_INTERVAL * view->bins))
        check_range(codec, view->shapes, FDIV_SHAPE_INTERVAL * view->bins, 0, 1);
    code_float(codec, &view->rows, 0, most_rows);
    code_float(codec, &view->freedom, 0, 1e30);
    fdiv_code_size(codec, &view->score_count, 0, 2 * (size_t)FDIV_NO_BIN, "a view's scores");
    FDIV_CODE_ROOM(codec, view->scores, view->score_count, 28);
    for (size_t k = 0; codec->status == FDIV_OK && k < view->score_count; k++)
        code_score(codec, view->bins, &view->scores[k]);
}

static void code_baseline(fdiv_codec *codec, fdiv_baseline *baseline)
{
    size_t width = baseline->frame->schema.width;
    fdiv_code_within(codec, &baseline->fold_share, 0, 1, "the folds' share");
    fdiv_code_flag(codec, &baseline->has_duplicates);
    fdiv_code_size(codec, &baseline->windows, 0, UINT32_MAX, "");
    fdiv_code_flag(codec, &baseline->has_variation);
    fdiv_code_within(codec, &baseline->usual_rows, 0, most_rows, "a window's rows");
    fdiv_code_within(codec, &baseline->usual_span, 0, DBL_MAX, "a window's span");
    fdiv_code_within(codec, &baseline->usual_gap, 0, DBL_MAX, "the gap between rows");
    FDIV_CODE_ROOM(codec, baseline->columns, width, FDIV_NO_BIN);
    for (size_t j = 0; codec->status == FDIV_OK && j < width; j++)
        code_column(codec, &baseline->columns[j]);
    fdiv_code_size(codec, &baseline->view_count, width, UINT32_MAX, "the number of views");
    FDIV_CODE_ROOM(codec, baseline->views, baseline->view_count, 40);
    for (size_t v = 0; codec->status == FDIV_OK && v < baseline->view_count; v++)
        code_view(codec, baseline, &baseline->views[v]);
    if (codec->in && codec->status == FDIV_OK)
        fdiv_place_sums(baseline);
}

/* ---- The history --------------------------------------------------------------------------- */

static void code_fixed_text(fdiv_codec *codec, char *text, size_t size)
{
    fdiv_code_numbers(codec, text, size, 1);
    fdiv_codec_require(codec, text[size - 1] == '\0', "a text has no end");
}

static void code_record(fdiv_codec *codec, fdiv_window_record *it)
{
    double *counts[] = {&it->number, &it->rows, &it->first_row, &it->began};
    double *figures[] = {&it->start, &it->place,    &it->value,      &it->low,
                         &it->high,  &it->evidence, &it->began_start};
    FDIV_CODE(codec, it->fingerprint);
    for (size_t k = 0; k < FDIV_COUNT(counts); k++)
        fdiv_code_within(codec, counts[k], 0, most_rows, "a window's count");
    for (size_t k = 0; k < FDIV_COUNT(figures); k++)
        FDIV_CODE(codec, *figures[k]);
    fdiv_code_flag(codec, &it->is_dates);
    fdiv_code_flag(codec, &it->alarm);
    code_fixed_text(codec, it->label, sizeof it->label);
    code_fixed_text(codec, it->problem, sizeof it->problem);
}

static void code_history(fdiv_codec *codec, const fdiv_baseline *baseline, fdiv_history *history)
{
    size_t sums = 2 * baseline->size * FDIV_MOST_RUNS;
    size_t cells = FDIV_RECENT_WINDOWS * baseline->frame->schema.width;
    FDIV_CODE(codec, history->count);
    fdiv_codec_require(codec, history->count < UINT64_C(1) << 52, "the number of windows");
    fdiv_code_within(codec, &history->rows, 0, most_rows, "the number of rows");
    fdiv_code_size(codec, &history->runs.count, 0, FDIV_MOST_RUNS, "the number of runs");
    for (fdiv_window_run *it = history->runs.runs; it < history->runs.runs + FDIV_MOST_RUNS; it++) {
        FDIV_CODE(codec, it->start);
        double *counts[] = {&it->first, &it->windows, &it->rows, &it->squares, &it->shortness};
        for (size_t k = 0; k < FDIV_COUNT(counts); k++)
            fdiv_code_within(codec, counts[k], 0, k < 3 ? most_rows : 1e40, "a run's count");
    }
    fdiv_code_numbers(codec, history->runs.sums, sums, sizeof(float));
    check_range(codec, history->runs.sums, sums, -1e30, 1e30);
    for (size_t w = 0; w < FDIV_RECENT_WINDOWS; w++)
        code_record(codec, &history->recent[w]);
    fdiv_code_numbers(codec, history->values, cells, sizeof(float));
    fdiv_code_numbers(codec, history->drifted, cells, 1);
    for (size_t k = 0; k < cells; k++)
        if (history->drifted[k] > FDIV_VIEW_KINDS)
            fdiv_codec_require(codec, false, "a drifted column's view");
    FDIV_CODE(codec, history->known_count);
    fdiv_code_numbers(codec, history->known, 2 * (size_t)FDIV_KNOWN_WINDOWS, sizeof(uint64_t));
    fdiv_code_numbers(codec, history->problems, fdiv_most_problems(baseline), sizeof(uint64_t));
}

/* ---- The whole ----------------------------------------------------------------------------- */

static void code_reference(fdiv_codec *codec, fdiv_monitor_state *state)
{
    fdiv_code_words(codec, &state->settings.items, &state->settings.count, UINT32_MAX);
    fdiv_code_text(codec, &state->label);
    FDIV_CODE(codec, state->fingerprint);
    fdiv_code_flag(codec, &state->is_from_profile);
    fdiv_code_words(codec, &state->notes.items, &state->notes.count, UINT32_MAX);
    fdiv_code_size(codec, &state->ordinary_count, 0, UINT32_MAX, "");
    (void)CODE_ARRAY(codec, state->ordinary_problems, state->ordinary_count);
    fdiv_code_size(codec, &state->stored_size, 0, UINT32_MAX, "");
    (void)CODE_ARRAY(codec, state->stored_profile, state->stored_size);
}

static void write_state(fdiv_codec *codec, const void *object)
{
    fdiv_monitor_state *state = (fdiv_monitor_state *)object;
    code_reference(codec, state);
    code_baseline(codec, &state->baseline);
    code_history(codec, &state->baseline, &state->history);
}

fdiv_status fdiv_state_encode(fdiv_job *job, const fdiv_monitor_state *state, char **bytes,
                              size_t *size)
{
    return fdiv_codec_store(job, FDIV_MONITOR_MAGIC, newest_version, write_state, state, bytes,
                            size);
}

static fdiv_status read_state(fdiv_codec *codec, fdiv_monitor_state *state)
{
    FDIV_TRY(fdiv_codec_open(codec, FDIV_MONITOR_MAGIC, newest_version));
    code_reference(codec, state);
    FDIV_TRY(codec->status);
    fdiv_options_init(&state->options);
    FDIV_TRY(fdiv_options_read(&state->options, state->settings, codec->job->error));
    if (!state->options.is_set.divergence)
        FDIV_TRY(fdiv_options_set(&state->options, "divergence", "js", codec->job->error));
    FDIV_TRY(fdiv_options_check(&state->options, "monitor", codec->job->error));
    FDIV_TRY(fdiv_profile_decode(codec->job, state->stored_profile, state->stored_size,
                                 &state->profile));
    state->baseline.frame = state->profile.frame;
    code_baseline(codec, &state->baseline);
    if (!fdiv_codec_require(codec,
                            state->baseline.size <= codec->size / sizeof(float) / FDIV_MOST_RUNS,
                            "it ends too soon"))
        return codec->status;
    FDIV_TRY(fdiv_history_new(codec->job, &state->baseline, NULL, &state->history));
    code_history(codec, &state->baseline, &state->history);
    fdiv_codec_require(codec, codec->at == codec->size, "it has bytes to spare");
    return codec->status;
}

fdiv_status fdiv_state_decode(fdiv_job *job, const char *bytes, size_t size,
                              fdiv_monitor_state **decoded)
{
    fdiv_job own = fdiv_job_apart(job);
    fdiv_monitor_state *state = FDIV_NEW(&own, fdiv_monitor_state, 1);
    fdiv_codec codec = {&own, (const unsigned char *)bytes, .size = size,
                        .name = "monitor's state"};
    fdiv_status status = read_state(&codec, state);
    state->arena = own.arena;
    if (status == FDIV_OK)
        *decoded = state;
    else
        fdiv_monitor_free(state);
    return status;
}
