/* The gate. It fails on a problem, or on a lower bound above its limit. It passes if the intervals
 * lie under their limits: the table's, or each column's where there is no joint estimate. Otherwise
 * it is undecided, and says what would settle it. */
#include "base/numeric.h"
#include "inference/tuning.h"
#include "ingest/matcher.h"
#include "jobs/report/state.h"

enum { MOST_UNDECIDED_REASONS = 5 };

/* ---- Limits -------------------------------------------------------------------------------- */

static fdiv_status read_limit(fdiv_job *job, const char *item, const char **name, double *limit)
{
    const char *equals = strrchr(item, '=');
    if (!equals || !fdiv_parse_number(equals + 1, limit) || !(*limit >= 0))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`column_limits` takes NAME=X, with a number X of 0 or more, not '%s'",
                         fdiv_shorten(item, 80).text);
    return fdiv_new_text(job, name, "%.*s", (int)(equals - item), item);
}

/* A column that is not compared can have no limit, unless a problem with it fails the gate. */
static fdiv_status check_not_compared(fdiv_job *job, const fdiv_report_state *self,
                                      const fdiv_ignored *ignored)
{
    fdiv_problems problems = fdiv_input_problems(self->input);
    for (size_t i = 0; i < problems.count; i++)
        if (problems.items[i].column && strcmp(problems.items[i].column, ignored->name) == 0)
            return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                     "`column_limits` names '%s', which is not compared (%s)",
                     fdiv_shorten(ignored->name, 60).text, ignored->reason);
}

fdiv_status fdiv_report_read_limits(fdiv_job *job, fdiv_report_state *self)
{
    fdiv_list items = self->options->column_limits;
    if (items.count == 0)
        return FDIV_OK;
    const fdiv_comparison *profiles = self->input.profiles;
    const fdiv_pair *pair = self->input.pair;
    const fdiv_ignored *ignored = profiles ? profiles->ignored : pair->ignored;
    size_t count = self->width + (profiles ? profiles->ignored_count : pair->ignored_count);
    fdiv_name_index index = {.list = {.names = FDIV_NEW(job, const char *, count), count}};
    self->limits = FDIV_NEW(job, double, self->width);
    for (size_t j = 0; j < count; j++)
        index.list.names[j] = j >= self->width ? ignored[j - self->width].name
                              : profiles       ? profiles->columns[j].column->name
                                               : pair->columns[j].name;
    for (size_t j = 0; j < self->width; j++)
        self->limits[j] = NAN;
    for (size_t i = 0, j = 0; i < items.count; i++) {
        const char *name = NULL;
        double limit = 0;
        FDIV_TRY(read_limit(job, items.items[i], &name, &limit));
        FDIV_TRY(fdiv_find_name(job, &index, name, &j));
        if (j == FDIV_ABSENT)
            return FDIV_FAIL(
                job->error, FDIV_BAD_OPTION, "`column_limits` names '%s', but the columns are %s",
                fdiv_shorten(name, 60).text, fdiv_list_words(index.list.names, self->width).text);
        if (j < self->width)
            self->limits[j] = limit;
        else
            FDIV_TRY(check_not_compared(job, self, &ignored[j - self->width]));
    }
    return FDIV_OK;
}

/* ---- One figure against its limit ---------------------------------------------------------- */

/* On the user's scale. */
typedef struct {
    const char *column; /* NULL for the table */
    double limit, value, low, high, bound;
    bool has_own_limit;
    const fdiv_units *units; /* of the rows that it rests on */
} figure;

/* So many rows may all miss a share ln(1 / risk) / rows of the distribution (the rule of three),
 * which may lie where the other side has none. An unbounded divergence can say nothing of that. */
static double unseen_divergence(const fdiv_report_state *self, const fdiv_units *units)
{
    const fdiv_divergence *f = &self->divergence;
    double share[FDIV_SIDES], risk = 1 - self->options->confidence;
    for (int side = 0; side < FDIV_SIDES; side++)
        share[side] = 1 - pow(risk, 1 / (double)units->side[side].rows);
    double in_p = fdiv_f(f, 1 - share[FDIV_P]) + share[FDIV_P] * f->at_infinity;
    double in_q =
        (1 - share[FDIV_Q]) * fdiv_f(f, 1 / (1 - share[FDIV_Q])) + share[FDIV_Q] * f->at_zero;
    return fmax(isfinite(in_p) ? in_p : 0, isfinite(in_q) ? in_q : 0);
}

static figure figure_of(const fdiv_report_state *self, fdiv_interval_estimate estimate,
                        const fdiv_units *units)
{
    const fdiv_divergence *divergence = &self->divergence;
    return (figure){.limit = self->options->is_set.fail_above ? self->options->fail_above : NAN,
                    .value = fdiv_divergence_show(divergence, estimate.value),
                    .low = fdiv_divergence_show(divergence, estimate.low),
                    .high = fdiv_divergence_show(
                        divergence, fmax(estimate.high, unseen_divergence(self, units))),
                    .bound = fdiv_divergence_show(divergence, fmax(estimate.lower_bound, 0)),
                    .units = units};
}

static figure figure_of_column(const fdiv_report_state *self, const fdiv_column_estimate *it)
{
    const fdiv_binned_column *binned = &self->by_column.binned[it->column];
    figure made = figure_of(self, it->estimate, binned->units);
    made.column = binned->column->name;
    made.has_own_limit = self->limits && !isnan(self->limits[it->column]);
    made.limit = made.has_own_limit ? self->limits[it->column] : made.limit;
    return made;
}

static fdiv_excerpt name_of(const fdiv_report_state *self, const figure *it)
{
    fdiv_excerpt name;
    fdiv_format(name.text, sizeof name.text, "the %s of %s%s%s", self->divergence.name,
                it->column ? "column '" : "the table",
                it->column ? fdiv_shorten(it->column, 120).text : "", it->column ? "'" : "");
    return name;
}

/* A column's own limit cannot accept a change that also fails the table. */
static void put_failure(const fdiv_report_state *self, const figure *it, bool table_fails,
                        fdiv_result *reasons)
{
    char remedy[400];
    const char *first = self->by_column.binned[self->columns->column].column->name;
    const char *const *seen = self->test.finding.columns;
    bool is_pair = self->different && seen[0] && seen[1];
    bool is_in_first = 2 * self->columns->estimate.value > self->table.lower_bound;
    if (it->column)
        fdiv_format(remedy, sizeof remedy, "`ignore` leaves it out%s",
                    table_fails ? "" : ", and `column_limits` sets its limit");
    else if (is_in_first || (self->columns->drifted && !is_pair))
        fdiv_format(remedy, sizeof remedy,
                    "column '%s' changed most, and `fail_above` sets the limit",
                    fdiv_shorten(first, 120).text);
    else if (is_pair)
        fdiv_format(remedy, sizeof remedy,
                    "it shows most in how columns '%s' and '%s' go together, and `fail_above` sets "
                    "the limit",
                    fdiv_shorten(seen[0], 120).text, fdiv_shorten(seen[1], 120).text);
    else
        fdiv_format(remedy, sizeof remedy,
                    "no one column shows that, and `fail_above` sets the limit");
    fdiv_put_text(reasons, NULL, "%s is at least %.3g, above %s limit of %g; %s",
                  name_of(self, it).text, it->bound, it->has_own_limit ? "its" : "the", it->limit,
                  remedy);
}

/* ---- What would settle it ------------------------------------------------------------------ */

/* Up, to two digits. */
static double round_rows(double rows)
{
    double step = pow(10, fmax(floor(log10(rows)) - 1, 0));
    return step * ceil(rows / step);
}

/* The root of a divergence has an error that hardly depends on its size. That error is taken to
 * shrink as the root of 1/N + 1/M, until it fits between the value and the limit with room to
 * spare. Returns the rows that the shorter side then needs, or else each side. */
static double rows_to_settle(const figure *it, int *short_side)
{
    double end = it->value > it->limit ? it->bound : isfinite(it->high) ? it->high : 10 * it->limit;
    double factor = FDIV_TUNED(gate_spare_rows) * fdiv_square((sqrt(end) - sqrt(it->value)) /
                                                              (sqrt(it->limit) - sqrt(it->value)));
    double p = (double)it->units->side[FDIV_P].rows, q = (double)it->units->side[FDIV_Q].rows;
    double wanted = (1 / p + 1 / q) / factor, longer = fmax(p, q);
    *short_side = 2 / wanted > longer ? FDIV_SIDES : p < q ? FDIV_P : FDIV_Q;
    return round_rows(*short_side == FDIV_SIDES ? 2 / wanted : 1 / (wanted - 1 / longer));
}

/* The side that is a short stretch of a series, or FDIV_SIDES. */
static int short_series_in(const fdiv_report_state *self, const figure *it)
{
    const fdiv_side_units *sides = it->units->side;
    int side = fdiv_effective_rows(&sides[FDIV_P]) > fdiv_effective_rows(&sides[FDIV_Q]);
    bool is_series =
        fdiv_input_units(self->input)->side[side].block > 1 && sides[side].design_effect >= 2;
    return is_series && fdiv_effective_rows(&sides[side]) < FDIV_TUNED(gate_short_series)
               ? side
               : FDIV_SIDES;
}

/* Returns the rows that it asks for, or 0. */
static double put_doubt(const fdiv_report_state *self, const figure *it, fdiv_result *reasons)
{
    static const char *const rows_of[] = {"current rows", "reference rows", "rows a side"};
    char advice[200];
    double rows = 0;
    int side = short_series_in(self, it);
    bool is_sampled = !it->column && fdiv_rows_of_both(it->units) <
                                         fdiv_rows_of_both(fdiv_input_units(self->input));
    if (side != FDIV_SIDES) {
        double worth = fmax(round(fdiv_effective_rows(&it->units->side[side])), 1);
        fdiv_format(advice, sizeof advice,
                    "the %s are a short stretch of a series, worth about %.0f independent row%s",
                    rows_of[side], worth, fdiv_plural(worth));
    } else if (fabs(it->value - it->limit) <= FDIV_TUNED(gate_near_limit) * it->limit) {
        fdiv_format(advice, sizeof advice, "that is too near the limit to tell");
    } else {
        rows = rows_to_settle(it, &side);
        fdiv_format(advice, sizeof advice, "about %.0f %s would settle it%s", rows, rows_of[side],
                    is_sampled ? ", in the row `sample`" : "");
    }
    fdiv_put_text(reasons, NULL, "%s is %.3g (%.3g to %.3g), against %s limit of %g: %s",
                  name_of(self, it).text, it->value, it->low, it->high,
                  it->has_own_limit ? "its" : "the", it->limit, advice);
    return rows;
}

/* ---- The outcome --------------------------------------------------------------------------- */

/* The table's figure comes last. Those without a limit have NaN for it, which nothing exceeds. */
static fdiv_status list_figures(fdiv_job *job, const fdiv_report_state *self, figure **listed)
{
    figure *figures = *listed = FDIV_NEW(job, figure, self->width + 1),
           *table = figures + self->width;
    fdiv_interval_estimate none = {0};
    *table = figure_of(self, self->options->joint ? self->table : none,
                       self->joint ? &self->input.pair->units : fdiv_input_units(self->input));
    for (size_t j = 0; j < self->width; j++) {
        figure *it = &figures[j];
        *it = figure_of_column(self, &self->columns[j]);
        /* No column differs more than the table does. But a column that drifted past its limit
         * shows what the joint estimate missed. */
        if (self->joint && !(self->columns[j].drifted && it->value > it->limit))
            it->high = it->has_own_limit ? fmin(it->high, table->high) : 0;
    }
    table->high = self->joint ? table->high : 0;
    return FDIV_OK;
}

static bool put_failures(const fdiv_report_state *self, const figure *figures, fdiv_result *reasons)
{
    fdiv_problems problems = fdiv_input_problems(self->input);
    for (const fdiv_problem *it = problems.items; it < problems.items + problems.count; it++)
        fdiv_put_text(reasons, NULL, "%s", it->description);
    size_t failures = problems.count;
    const figure *table = figures + self->width;
    bool table_fails = table->bound > table->limit;
    /* Without a joint estimate, the table's bound may only repeat a column's. */
    for (const figure *it = figures; !self->joint && it < table; it++)
        table_fails &= table->bound > it->bound;
    for (const figure *it = figures; it <= table; it++) {
        if (it == table ? !table_fails : !(it->bound > it->limit))
            continue;
        put_failure(self, it, table_fails, reasons);
        failures++;
    }
    return failures > 0;
}

/* The table's doubt comes first, and then the columns' from the most changed. */
static bool put_doubts(const fdiv_report_state *self, const figure *figures, fdiv_result *reasons,
                       double *rows)
{
    size_t doubts = 0;
    for (size_t k = 0; k <= self->width; k++) {
        const figure *it = &figures[k ? k - 1 : self->width];
        if (it->high > it->limit)
            *rows = fmax(*rows,
                         put_doubt(self, it, doubts++ < MOST_UNDECIDED_REASONS ? reasons : NULL));
    }
    if (doubts > MOST_UNDECIDED_REASONS)
        fdiv_put_text(reasons, NULL, "the interval reaches above the limit in %zu more column%s",
                      doubts - MOST_UNDECIDED_REASONS,
                      fdiv_plural(doubts - MOST_UNDECIDED_REASONS));
    return doubts > 0;
}

static void put_number_or_nothing(fdiv_result *record, const char *name, bool is_there, double x)
{
    if (is_there)
        fdiv_put_number(record, name, x);
    else
        fdiv_put_nothing(record, name);
}

static void put_limits(const fdiv_report_state *self, const figure *figures, fdiv_result *gate)
{
    double bound = 0, high = 0;
    put_number_or_nothing(gate, "fail_above", self->options->is_set.fail_above,
                          self->options->fail_above);
    fdiv_result *limits = fdiv_put_record(gate, "column_limits");
    for (const figure *it = figures; it <= figures + self->width; it++) {
        if (it->has_own_limit)
            fdiv_put_number(limits, it->column, it->limit);
        bound = isnan(it->limit) ? bound : fmax(bound, it->bound);
        high = isnan(it->limit) ? high : fmax(high, it->high);
    }
    fdiv_put_number(gate, "lower_bound",
                    self->joint && self->options->is_set.fail_above ? figures[self->width].bound
                                                                    : bound);
    fdiv_put_number(gate, "upper_bound", high);
}

static fdiv_status note_reach(fdiv_job *job, const fdiv_report_state *self)
{
    const fdiv_options *options = self->options;
    double most = fdiv_divergence_show(&self->divergence, INFINITY);
    if (options->is_set.fail_above && options->fail_above >= most)
        FDIV_TRY(fdiv_note(job, "%s never exceeds %.3g, so this `fail_above` cannot trip",
                           self->divergence.name, most));
    if (!options->joint || self->joint || self->width == 1)
        return FDIV_OK;
    return fdiv_note(job, "a profile without a row `sample` cannot see most changes in how columns "
                          "go together, so the gate judges each column alone");
}

fdiv_status fdiv_put_gate(fdiv_job *job, fdiv_report_state *self, fdiv_result *result)
{
    fdiv_put_problems(result, self->input);
    if (!fdiv_is_gated(self->options)) {
        fdiv_put_nothing(result, "gate");
        return FDIV_OK;
    }
    figure *figures = NULL;
    double rows = 0;
    FDIV_TRY(list_figures(job, self, &figures));
    fdiv_result *gate = fdiv_put_record(result, "gate"), *reasons = fdiv_put_list(gate, "reasons");
    bool has_failed = put_failures(self, figures, reasons);
    self->is_held_back = has_failed || put_doubts(self, figures, reasons, &rows);
    fdiv_put_text(gate, "status", "%s",
                  has_failed           ? "failed"
                  : self->is_held_back ? "undecided"
                                       : "passed");
    fdiv_put_flag(gate, "failed", self->is_held_back);
    put_limits(self, figures, gate);
    put_number_or_nothing(gate, "rows_needed", rows > 0, rows);
    return note_reach(job, self);
}
