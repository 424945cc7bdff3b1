/* The report in a few words. */
#include "base/numeric.h"
#include "inference/tuning.h"
#include "jobs/report/state.h"
#include "result/sizes.h"

/* Roughly, for another divergence: the js of the shift that gives such a figure. */
static double as_js(const fdiv_report_state *self, double figure)
{
    if (self->divergence.family == FDIV_F_js)
        return figure;
    return fmin(fdiv_square(fdiv_shift_of_divergence(&self->divergence, figure)) / 8,
                FDIV_TUNED(size_clear));
}

static size_t size_of(double js)
{
    return FDIV_SIZE_SLIGHT + (size_t)(js >= FDIV_TUNED(size_slight)) +
           (js >= FDIV_TUNED(size_small)) + (js >= FDIV_TUNED(size_clear)) +
           (js >= FDIV_TUNED(size_large));
}

/* The largest js that a column may have, which is no more than the table's. A profile's row sample
 * may be small while its counts are ample, and one rare label can leave kl's interval open. */
static double upper_end(const fdiv_report_state *self, const fdiv_column_estimate *column)
{
    double high = isinf(column->estimate.high) ? column->estimate.value : column->estimate.high;
    return fmin(as_js(self, high), self->joint && !self->input.profiles ? self->js.high : INFINITY);
}

void fdiv_put_column_verdict(const fdiv_report_state *self, const fdiv_column_estimate *column,
                             fdiv_result *record)
{
    size_t size = size_of(as_js(self, column->estimate.value));
    bool is_thin = upper_end(self, column) > FDIV_TUNED(size_overlooked) ||
                   self->test.least_pvalue > self->options->level ||
                   fdiv_input_is_short_series(self->input, column->column);
    fdiv_put_flag(record, "drifted", column->drifted);
    fdiv_put_flag(record, "unclear", !column->drifted && (size >= FDIV_SIZE_CLEAR || is_thin));
    fdiv_put_count(record, "size", size);
}

/* No column differs more than all do together. */
static size_t size_of_table(const fdiv_report_state *self)
{
    return size_of(fmax(self->js.value, as_js(self, self->columns->estimate.low)));
}

static const char *words_for_difference(const fdiv_report_state *self)
{
    static const char *const words[] = {[FDIV_SIZE_SLIGHT] = "different, but only slightly",
                                        [FDIV_SIZE_SMALL] = "different, by a small amount",
                                        [FDIV_SIZE_CLEAR] = "clearly different",
                                        [FDIV_SIZE_LARGE] = "very different",
                                        [FDIV_SIZE_APART] =
                                            "so different that they hardly overlap"};
    if (!self->options->joint)
        return "different";
    size_t size = size_of_table(self);
    return size <= FDIV_SIZE_SMALL && size_of(self->js.high) > size + 1
               ? "different, by an uncertain amount"
               : words[size];
}

/* Where the test found nothing: why that is no reassurance, or NULL if it is. */
static const char *words_for_doubt(const fdiv_report_state *self)
{
    bool has_short_series = false;
    double value = self->js.value, high = self->joint && !self->input.profiles ? self->js.high : 0;
    for (const fdiv_column_estimate *it = self->columns; it < self->columns + self->width; it++) {
        value = fmax(value, as_js(self, it->estimate.value));
        high = fmax(high, upper_end(self, it));
        has_short_series |= fdiv_input_is_short_series(self->input, it->column);
    }
    if (self->columns->drifted)
        return "no clear difference in the table as a whole";
    if (has_short_series)
        return "unclear: the rows are too short a stretch of a series to tell";
    if (size_of(value) >= FDIV_SIZE_CLEAR)
        return "unclear: the difference looks large, but could be chance";
    if (self->js.low > 0)
        return "unclear: the estimate finds a difference, but the test does not";
    if (high > FDIV_TUNED(size_overlooked) || self->test.least_pvalue > self->options->level)
        return fdiv_rows_are_independent(fdiv_input_units(self->input))
                   ? "too few rows to tell"
                   : "too few independent rows to tell";
    return self->is_held_back ? "unclear: a difference above the limit is not ruled out" : NULL;
}

void fdiv_put_verdict(const fdiv_report_state *self, fdiv_result *result)
{
    size_t problem_count = fdiv_input_problems(self->input).count;
    char problems[32] = "a problem";
    if (problem_count > 1)
        fdiv_format(problems, sizeof problems, "%zu problems", problem_count);
    /* The tests count a row and its duplicates once, so they cannot see that a side has them. */
    const fdiv_side_units *sides = fdiv_input_units(self->input)->side;
    bool has_duplicates = sides[FDIV_P].duplicates || sides[FDIV_Q].duplicates;
    const char *words = self->different ? words_for_difference(self) : words_for_doubt(self);
    fdiv_put_flag(result, "different", self->different);
    if (problem_count > 0 && self->different)
        fdiv_put_text(result, "verdict", "%s, with %s", words, problems);
    else if (problem_count > 0)
        fdiv_put_text(result, "verdict", "the current data has %s", problems);
    else if (words)
        fdiv_put_text(result, "verdict", "%s", words);
    else
        fdiv_put_text(result, "verdict", "no difference found%s%s",
                      self->options->joint ? "" : " in any one column",
                      has_duplicates ? ", apart from duplicate rows" : "");
    fdiv_put_flag(result, "unclear", !self->different && words);
    if (self->different && self->options->joint)
        fdiv_put_count(result, "size", size_of_table(self));
    else
        fdiv_put_nothing(result, "size");
}
