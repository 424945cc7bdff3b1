/* A report as a table with a row for each column, compared or not: as CSV, or as lists in JSON5. */
#include "render/renderers.h"

#include "base/numeric.h"
#include "render/table.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[] = {
    "column",   "status",      "kind",   "divergence", "value",           "low",
    "high",     "lower_bound", "pvalue", "psi",        "missing_current", "missing_reference",
    "problems", "description"};

typedef struct {
    const char *column;
    const fdiv_result *problem;
    size_t place; /* in the report's list */
} column_problem;

typedef struct {
    fdiv_writer *out;
    const fdiv_result *report;
    column_problem *problems; /* by their columns' names */
    size_t problem_count;
} table;

static int by_column(const void *left, const void *right)
{
    const column_problem *a = left, *b = right;
    int order = strcmp(a->column, b->column);
    return order ? order : a->place < b->place ? -1 : 1;
}

/* A column's problems, which end at `end`. */
static const column_problem *problems_of(const table *self, const char *name,
                                         const column_problem **end)
{
    size_t low = 0, high = self->problem_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(self->problems[middle].column, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < self->problem_count && strcmp(self->problems[high].column, name) == 0)
        high++;
    *end = self->problems + high;
    return self->problems + low;
}

/* `column` is a record of `by_column`, or a reason of `ignored`. */
static void write_row(const table *self, const fdiv_result *column, bool with_problems)
{
    fdiv_writer *out = self->out;
    const char *name = fdiv_result_name(column), *reason = fdiv_result_text(column);
    const column_problem *end = NULL, *first = problems_of(self, name, &end);
    if ((first < end) != with_problems)
        return;
    fdiv_write(out, fdiv_is_csv(out) ? "" : ",[");
    fdiv_write_text_field(out, name, ",");
    fdiv_write_text_field(out,
                          with_problems                      ? "problem"
                          : reason                           ? "set aside"
                          : fdiv_get_flag(column, "drifted") ? "changed"
                          : fdiv_get_flag(column, "unclear") ? "unclear"
                                                             : "unchanged",
                          ",");
    fdiv_write_text_field(out, fdiv_get_text(column, "kind"), ",");
    fdiv_write_text_field(out, fdiv_get_text(self->report, "divergence"), ",");
    const double figures[] = {
        fdiv_get_number(column, "value"),
        fdiv_get_end(column, "interval", 0),
        fdiv_get_end(column, "interval", 1),
        fdiv_get_number(column, "lower_bound"),
        fdiv_get_number(column, "pvalue"),
        fdiv_get_number(column, "psi"),
        fdiv_get_end(column, "missing", FDIV_P) / fdiv_get_end(self->report, "rows", FDIV_P),
        fdiv_get_end(column, "missing", FDIV_Q) / fdiv_get_end(self->report, "rows", FDIV_Q)};
    for (size_t k = 0; k < FDIV_COUNT(figures); k++)
        fdiv_write_figure_field(out, figures[k]);
    size_t kinds = 0, sentences = 0;
    for (const column_problem *it = first; it < end; it++)
        fdiv_add_field_part(out, fdiv_get_text(it->problem, "kind"), &kinds);
    fdiv_end_field_parts(out, kinds, ",");
    for (const column_problem *it = first; it < end; it++)
        fdiv_add_field_part(out, fdiv_get_text(it->problem, "description"), &sentences);
    if (reason && !with_problems)
        fdiv_add_field_part(out, reason, &sentences);
    FDIV_EACH (change, fdiv_result_get(column, "changes"))
        fdiv_add_field_part(out, fdiv_result_text(change), &sentences);
    fdiv_end_field_parts(out, sentences, fdiv_is_csv(out) ? "\n" : "]");
}

void fdiv_write_report_table(fdiv_writer *out, const fdiv_result *report)
{
    table self = {out, report,
                  malloc((fdiv_count_items(report, "problems") + 1) * sizeof *self.problems), 0};
    if (!self.problems) {
        out->failed = true;
        return;
    }
    FDIV_EACH (problem, fdiv_result_get(report, "problems")) {
        column_problem it = {fdiv_get_text(problem, "column"), problem, self.problem_count};
        if (it.column)
            self.problems[self.problem_count++] = it;
    }
    qsort(self.problems, self.problem_count, sizeof *self.problems, by_column);
    fdiv_write_table_names(out, names, FDIV_COUNT(names));
    for (int with_problems = 1; with_problems >= 0; with_problems--) {
        FDIV_EACH (column, fdiv_result_get(report, "by_column"))
            write_row(&self, column, with_problems);
        FDIV_EACH (reason, fdiv_result_get(report, "ignored"))
            write_row(&self, reason, with_problems);
    }
    fdiv_write(out, fdiv_is_csv(out) ? "" : "]");
    free(self.problems);
}
