#include "jobs/conditional.h"

#include "base/text.h"
#include "ingest/lists.h"
#include "ingest/matcher.h"

static fdiv_status refuse_name(fdiv_job *job, const fdiv_pair *pair, const char *name)
{
    const char *reason = "there is no such column";
    for (size_t i = 0; i < pair->ignored_count; i++)
        reason = strcmp(pair->ignored[i].name, name) == 0 ? pair->ignored[i].reason : reason;
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`given` names '%s', which is not compared: %s",
                     fdiv_shorten(name, 60).text, reason);
}

/* A short series is made constant for testing, but a given one must stay to be adjusted for. */
static fdiv_status mark_testable(fdiv_job *job, fdiv_pair *pair)
{
    fdiv_pair *testable = FDIV_NEW(job, fdiv_pair, 1);
    bool *is_kept = memset(FDIV_NEW(job, bool, pair->width), true, pair->width), has_series = false;
    FDIV_TRY(fdiv_pair_select(job, pair->testable, is_kept, testable));
    testable->columns = pair->columns;
    for (size_t j = 0; j < pair->width; j++) {
        has_series |= !pair->columns[j].is_given && fdiv_is_short_series(pair, j);
        for (int side = 0; pair->columns[j].is_given && side < FDIV_SIDES; side++) {
            testable->side[side].values[j] = pair->side[side].values[j];
            testable->side[side].missing[j] = pair->side[side].missing[j];
        }
    }
    pair->testable = has_series ? testable : NULL;
    return FDIV_OK;
}

fdiv_status fdiv_mark_given(fdiv_job *job, const fdiv_options *options, const fdiv_pair **pair)
{
    if (!*pair)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "`given` needs rows: make each profile with a row `sample`");
    fdiv_pair *marked = FDIV_NEW(job, fdiv_pair, 1);
    *marked = **pair;
    size_t width = marked->width, count = 0;
    const char **names = FDIV_NEW(job, const char *, width);
    marked->columns = FDIV_NEW(job, fdiv_column, width);
    for (size_t j = 0; j < width; j++) {
        marked->columns[j] = (*pair)->columns[j];
        names[j] = marked->columns[j].name;
    }
    fdiv_list given = options->given;
    fdiv_name_index index = {.list = {.names = names, .count = width}};
    FDIV_TRY(fdiv_expand_lists(job, &(fdiv_list){names, width}, 1, &given));
    for (size_t i = 0, j = 0; i < given.count; i++) {
        FDIV_TRY(fdiv_find_name(job, &index, given.items[i], &j));
        if (j == FDIV_ABSENT)
            return refuse_name(job, marked, given.items[i]);
        count += !marked->columns[j].is_given;
        marked->columns[j].is_given = true;
    }
    if (count == width)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`given` names every compared column, so none is left to compare");
    *pair = marked;
    return marked->testable ? mark_testable(job, marked) : FDIV_OK;
}

void fdiv_put_given(fdiv_result *record, const fdiv_pair *pair, double outside)
{
    fdiv_result *names = fdiv_put_list(record, "given");
    for (size_t j = 0; j < pair->width; j++)
        if (pair->columns[j].is_given)
            fdiv_put_text(names, NULL, "%s", pair->columns[j].name);
    fdiv_put_number(record, "outside", outside);
}

fdiv_status fdiv_note_given(fdiv_job *job, const fdiv_conditional_outcome *outcome)
{
    if (outcome->is_empty)
        return fdiv_note(
            job, "nothing could be compared: the samples do not overlap in the given columns");
    if (outcome->outside > 0)
        FDIV_TRY(fdiv_note(job,
                           "for %.3g %% of the current rows the given columns do not overlap the "
                           "reference, so nothing could be compared there",
                           100 * outcome->outside));
    if (outcome->sampled[FDIV_P])
        FDIV_TRY(fdiv_note(
            job, "the result rests on a sample of %zu current rows and %zu of the reference",
            outcome->sampled[FDIV_P], outcome->sampled[FDIV_Q]));
    if (outcome->lacks_features)
        FDIV_TRY(fdiv_note(job,
                           "the given columns are too many to adjust for in full, so those that "
                           "differ most between the samples came first"));
    return FDIV_OK;
}
