#include "jobs/test.h"

#include "inference/tuning.h"
#include "jobs/conditional.h"

static const struct {
    const char *name, *one, *many; /* the words for one view, if it needs no name, and for many */
} kinds[] = {
    [FDIV_VIEW_COLUMN] = {"column", NULL, "of several columns, each a little"},
    [FDIV_VIEW_PAIR] = {"pair", NULL, "of several pairs of columns, each a little"},
    [FDIV_VIEW_ALIKE] = {"columns", "of all columns, in the same way", NULL},
    [FDIV_VIEW_RESIDUAL] = {"residual", NULL, NULL},
    [FDIV_VIEW_DIRECTION] = {"direction", "along a combination of columns",
                             "along many combinations of columns"},
    [FDIV_VIEW_OUTLYINGNESS] = {"remoteness", NULL, NULL},
    [FDIV_VIEW_BALL] = {"region", NULL, "of each side in many regions"},
    [FDIV_VIEW_NEIGHBOURS] = {"neighbours", "of neighbouring rows, which agree too often", NULL},
    [FDIV_VIEW_CRITIC] = {"critic", "of a classifier of all columns together", NULL}};

void fdiv_put_finding(fdiv_result *record, const fdiv_test_outcome *outcome)
{
    const fdiv_finding *found = &outcome->finding;
    const char *const *names = found->columns, *key = "description";
    const char *words = found->is_diffuse ? kinds[found->kind].many : kinds[found->kind].one;
    fdiv_result *view = fdiv_put_record(record, "view");
    fdiv_put_text(view, "kind", "%s", kinds[found->kind].name);
    fdiv_result *columns = fdiv_put_list(view, "columns");
    for (size_t k = 0; k < 2 && names[k]; k++)
        fdiv_put_text(columns, NULL, "%s", names[k]);
    if (outcome->slices)
        fdiv_put_text(view, key, "the mean over %zu directions", outcome->slices);
    else if (outcome->divergence)
        fdiv_put_text(view, key, "column '%s'", names[0]);
    else if (words)
        fdiv_put_text(view, key, "the %s %s", found->what, words);
    else if (found->kind == FDIV_VIEW_RESIDUAL)
        fdiv_put_text(view, key, "how closely column '%s' follows the others, chiefly '%s'",
                      names[0], names[1]);
    else if (names[1])
        fdiv_put_text(view, key, "the %s of columns '%s' and '%s'", found->what, names[0],
                      names[1]);
    else if (names[0])
        fdiv_put_text(view, key, "the %s of column '%s'", found->what, names[0]);
    else if (found->kind == FDIV_VIEW_OUTLYINGNESS)
        fdiv_put_text(view, key, "how far rows lie from %s", found->what);
    else
        fdiv_put_text(view, key,
                      "the share of each side in the %.2g %% of rows nearest to row %zu of %s%s",
                      100 * found->share, found->row + 1,
                      found->table->is_drawn ? "the row sample of " : "", found->table->label);
}

fdiv_status fdiv_put_permutations(fdiv_job *job, fdiv_result *record,
                                  const fdiv_test_outcome *outcome, double level)
{
    fdiv_put_number(record, "level", level);
    fdiv_put_count(record, "permutations", outcome->permutations);
    fdiv_put_flag(record, "exhaustive", outcome->is_exhaustive);
    fdiv_put_flag(record, "wild_bootstrap", outcome->is_wild_bootstrap);
    if (outcome->least_pvalue <= level)
        return FDIV_OK;
    return fdiv_note(job, "no p-value can be below %.3g, so none can reach the `level` %g: %s",
                     outcome->least_pvalue, level,
                     outcome->is_exhaustive ||
                             outcome->least_pvalue * (double)outcome->permutations > 1
                         ? "there are too few rows, or blocks of rows"
                         : "raise `permutations`");
}

/* As in a report, finding nothing is no reassurance on few rows. */
bool fdiv_test_is_unclear(fdiv_input input, const fdiv_test_outcome *outcome, double level,
                          bool is_thin)
{
    const fdiv_side_units *sides = fdiv_input_units(input)->side;
    double per_row =
        1 / fdiv_effective_rows(&sides[FDIV_P]) + 1 / fdiv_effective_rows(&sides[FDIV_Q]);
    is_thin |= outcome->least_pvalue > level || per_row * FDIV_TUNED(verdict_fewest_rows) > 2;
    for (size_t j = 0; j < fdiv_input_width(input); j++)
        is_thin |= fdiv_input_is_short_series(input, j);
    return is_thin && outcome->pvalue > level;
}

static fdiv_status check_options(fdiv_job *job, const fdiv_options *options)
{
    FDIV_TRY(fdiv_options_check(options, "test", job->error));
    bool is_joint = strcmp(options->method, "auto") == 0;
    bool is_sliced = strcmp(options->method, "sliced") == 0;
    if (strcmp(options->method, "neural") == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "a test's `method` is auto, rank or sliced, not neural");
    if (is_joint && (options->is_set.order || options->is_set.divergence || options->function))
        return FDIV_FAIL(
            job->error, FDIV_BAD_OPTION,
            "`%s` applies to the test of one divergence: set `method` to rank or sliced",
            options->is_set.order ? "order" : "divergence");
    if (!is_joint && options->given.count)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`given` needs the `method` auto, not %s",
                         options->method);
    if (!is_sliced &&
        (options->is_set.slices || options->is_set.directions || options->own_directions.values))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s` needs the `method` sliced",
                         options->is_set.slices ? "slices" : "directions");
    return FDIV_OK;
}

/* Profiles give only their row samples. Sets whether the rows that can be compared are few. */
static fdiv_status test_given(fdiv_job *job, const fdiv_options *options, fdiv_input *input,
                              fdiv_test_outcome *outcome, bool *is_thin, fdiv_result *result)
{
    fdiv_conditional_outcome found;
    FDIV_TRY(fdiv_mark_given(job, options, &input->pair));
    const fdiv_pair *pair = input->pair;
    FDIV_TRY(fdiv_test_given(job, pair->testable ? pair->testable : pair, options->permutations,
                             &found));
    *outcome = found.test;
    *is_thin = found.is_empty || found.outside > 0.5 ||
               found.balanced_rows < FDIV_TUNED(verdict_fewest_rows);
    fdiv_put_given(result, pair, found.is_empty ? 1 : found.outside);
    if (input->profiles)
        FDIV_TRY(fdiv_note(job, "the test given columns uses only a profile's row sample"));
    return fdiv_note_given(job, &found);
}

static fdiv_status run_test(fdiv_job *job, const fdiv_options *options, void *samples,
                            fdiv_result *result)
{
    fdiv_input input;
    bool is_joint = strcmp(options->method, "auto") == 0;
    fdiv_input_settings settings = {.effort = FDIV_SEARCH_THOROUGHLY |
                                              (is_joint ? FDIV_SEARCH_BY_COLUMN : 0),
                                    .wants_directions = strcmp(options->method, "rank") != 0};
    fdiv_test_outcome outcome;
    bool is_thin = false;
    FDIV_TRY(check_options(job, options));
    FDIV_TRY(fdiv_read_input(job, samples, options, settings, &input));
    if (options->given.count)
        FDIV_TRY(test_given(job, options, &input, &outcome, &is_thin, result));
    else if (input.profiles)
        FDIV_TRY(fdiv_test_counts(job, input.profiles, options, &outcome));
    else if (is_joint)
        FDIV_TRY(fdiv_test_rows(job, input.pair, options, NULL, &outcome));
    else
        FDIV_TRY(fdiv_test_divergence(job, input.pair, options, &outcome));
    fdiv_put_text(result, "method", "%s", options->method);
    if (outcome.divergence) {
        fdiv_put_text(result, "divergence", "%s", outcome.divergence);
        fdiv_put_number(result, "statistic", outcome.statistic);
        if (outcome.order)
            fdiv_put_count(result, "order", outcome.order);
        else
            fdiv_put_nothing(result, "order");
    }
    fdiv_put_finding(result, &outcome);
    if (outcome.slices)
        fdiv_put_count(result, "slices", outcome.slices);
    FDIV_TRY(fdiv_put_permutations(job, result, &outcome, options->level));
    fdiv_put_number(result, "pvalue", outcome.pvalue);
    fdiv_put_flag(result, "different", outcome.pvalue <= options->level);
    fdiv_put_problems(result, input);
    fdiv_put_flag(result, "unclear",
                  fdiv_test_is_unclear(input, &outcome, options->level, is_thin));
    fdiv_put_input(result, input);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_test(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                      fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "test", run_test, &(fdiv_samples){p, q}, result, error);
}
