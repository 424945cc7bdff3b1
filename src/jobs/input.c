#include "jobs/input.h"

#include "data/find_problems.h"
#include "ingest/ingest.h"
#include "ingest/windows.h"

/* The search for duplicates has made its own note. */
static fdiv_status note_problems(fdiv_job *job, fdiv_problems problems)
{
    enum { MOST_NOTES = 20 };
    for (size_t i = 0; i < problems.count && problems.items[i].column; i++) {
        if (i == MOST_NOTES)
            return fdiv_note(job, "more columns have such problems, and a report lists them all");
        FDIV_TRY(fdiv_note(job, "%s", problems.items[i].description));
    }
    return FDIV_OK;
}

fdiv_status fdiv_read_pair(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                           fdiv_input_settings settings, fdiv_pair *pair)
{
    fdiv_ingest_settings ingest = fdiv_ingest_settings_of(options);
    ingest.given = options->given;
    ingest.metric = options->metric;
    ingest.finds_days = true;
    ingest.is_lenient = settings.is_lenient;
    ingest.rounds_always = settings.rounds_always;
    ingest.checks_columns = true;
    FDIV_TRY(fdiv_pair_match(job, samples->p, samples->q, ingest, pair));
    FDIV_TRY(fdiv_find_units(job, options, settings.effort, pair));
    FDIV_TRY(fdiv_find_problems(job, pair->checked, &pair->units, &pair->problems));
    return settings.is_lenient ? FDIV_OK : note_problems(job, pair->problems);
}

static fdiv_status read_input(fdiv_job *job, const fdiv_samples *samples,
                              const fdiv_options *options, fdiv_input_settings settings,
                              fdiv_input *input)
{
    if (!fdiv_has_profile(samples->p, samples->q)) {
        fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
        *input = (fdiv_input){pair, NULL};
        return fdiv_read_pair(job, samples, options, settings, pair);
    }
    FDIV_TRY(fdiv_sample_tell(job, samples->p));
    FDIV_TRY(fdiv_sample_tell(job, samples->q));
    fdiv_comparison *profiles = FDIV_NEW(job, fdiv_comparison, 1);
    fdiv_comparison_settings wanted = {
        settings.wants_directions, options->joint && !fdiv_is_among(options->method, "rank sliced"),
        .is_lenient = settings.is_lenient};
    FDIV_TRY(fdiv_compare_profiles(job, samples->p, samples->q, options, wanted, profiles));
    *input = (fdiv_input){profiles->sample, profiles};
    FDIV_TRY(settings.is_lenient ? FDIV_OK : note_problems(job, profiles->problems));
    const fdiv_units *units = &profiles->units;
    if (!settings.wants_as_data || !units->duplicates_are_in_doubt ||
        units->side[FDIV_P].duplicates + units->side[FDIV_Q].duplicates == 0)
        return FDIV_OK;
    fdiv_comparison *as_data = FDIV_NEW(job, fdiv_comparison, 1);
    fdiv_options other = *options;
    size_t notes = job->shared->note_count;
    other.duplicates = "data";
    FDIV_TRY(fdiv_compare_profiles(job, samples->p, samples->q, &other, wanted, as_data));
    job->shared->note_count = notes;
    profiles->as_data = as_data;
    return FDIV_OK;
}

fdiv_status fdiv_read_input(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                            fdiv_input_settings settings, fdiv_input *input)
{
    fdiv_samples taken = *samples;
    if (options->cut.count) {
        if (samples->q || options->by.count || options->is_set.window || options->is_set.every)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "`cut` takes one table, and neither `by` nor a `window`");
        fdiv_sample *parts = FDIV_NEW(job, fdiv_sample, FDIV_SIDES);
        FDIV_TRY(fdiv_take_cut(job, samples->p, options, parts));
        taken = (fdiv_samples){&parts[FDIV_P], &parts[FDIV_Q]};
    } else if (options->is_set.window || options->is_set.every) {
        fdiv_sample *window = FDIV_NEW(job, fdiv_sample, 1);
        FDIV_TRY(fdiv_take_window(job, samples->p, options, window));
        taken.p = window;
    }
    FDIV_TRY(read_input(job, &taken, options, settings, input));
    for (size_t j = 0; j < fdiv_input_width(*input); j++) {
        const fdiv_column *column =
            input->profiles ? input->profiles->columns[j].column : &input->pair->columns[j];
        if (column->origins.count > 1)
            FDIV_TRY(
                fdiv_note(job,
                          "the numbers of column '%s' are too large to round, and crowd in "
                          "several ranges, so they are shown with the gaps between those shrunk",
                          column->name));
        else if (column->origins.count == 1)
            FDIV_TRY(fdiv_note(job,
                               "the numbers of column '%s' are too large to round, so they are "
                               "shown as their distances from %.0f",
                               column->name, column->origins.items->origin));
    }
    return FDIV_OK;
}

size_t fdiv_input_missing(fdiv_input input, size_t column, int side)
{
    return input.profiles ? input.profiles->missing[column][side]
                          : input.pair->side[side].missing[column];
}

static void put_column(fdiv_input input, size_t j, fdiv_result *columns, fdiv_result *missing)
{
    const fdiv_binned_column *binned = input.profiles ? &input.profiles->columns[j] : NULL;
    const char *name = binned ? binned->column->name : input.pair->columns[j].name;
    size_t counts[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        counts[side] = fdiv_input_missing(input, j, side);
    fdiv_put_text(columns, NULL, "%s", name);
    if (counts[FDIV_P] + counts[FDIV_Q] == 0)
        return;
    fdiv_result *list = fdiv_put_list(missing, name);
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(list, NULL, counts[side]);
}

void fdiv_put_input(fdiv_result *record, fdiv_input input)
{
    const fdiv_comparison *profiles = input.profiles;
    fdiv_result *samples = fdiv_put_list(record, "samples");
    fdiv_result *rows = fdiv_put_list(record, "rows");
    fdiv_result *columns = fdiv_put_list(record, "columns");
    fdiv_result *reasons = fdiv_put_record(record, "ignored");
    fdiv_result *missing = fdiv_put_record(record, "missing");
    fdiv_result *block = fdiv_put_list(record, "block");
    fdiv_result *effective_rows = fdiv_put_list(record, "effective_rows");
    fdiv_result *duplicates = fdiv_put_list(record, "duplicates");
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &fdiv_input_units(input)->side[side];
        fdiv_put_text(samples, NULL, "%s",
                      profiles ? profiles->labels[side] : input.pair->side[side].label);
        fdiv_put_count(rows, NULL, profiles ? units->rows : input.pair->side[side].rows);
        fdiv_put_count(block, NULL, units->block);
        fdiv_put_count(effective_rows, NULL, (size_t)fmax(round(fdiv_effective_rows(units)), 1));
        fdiv_put_number(duplicates, NULL, (double)units->duplicates / fmax((double)units->rows, 1));
    }
    for (size_t j = 0; j < fdiv_input_width(input); j++)
        put_column(input, j, columns, missing);
    const fdiv_ignored *ignored = profiles ? profiles->ignored : input.pair->ignored;
    for (size_t i = 0; i < (profiles ? profiles->ignored_count : input.pair->ignored_count); i++)
        fdiv_put_text(reasons, ignored[i].name, "%s", ignored[i].reason);
}

void fdiv_put_problems(fdiv_result *result, fdiv_input input)
{
    fdiv_problems problems = fdiv_input_problems(input);
    fdiv_result *list = fdiv_put_list(result, "problems");
    for (const fdiv_problem *it = problems.items; it < problems.items + problems.count; it++) {
        fdiv_result *record = fdiv_put_record(list, NULL);
        if (it->column)
            fdiv_put_text(record, "column", "%s", it->column);
        else
            fdiv_put_nothing(record, "column");
        fdiv_put_text(record, "kind", "%s", fdiv_problem_name(it->kind));
        fdiv_put_text(record, "description", "%s", it->description);
    }
}

fdiv_status fdiv_choose_one_divergence(fdiv_job *job, const fdiv_options *options, const char *user,
                                       fdiv_divergence *divergence)
{
    if (!options->is_set.divergence && !options->function)
        return fdiv_divergence_named(job, "js", divergence);
    fdiv_divergences chosen;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    if (chosen.count != 1 || options->function)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%s takes one named `divergence`, such as js, hellinger2 or tv", user);
    *divergence = chosen.items[0];
    return FDIV_OK;
}
