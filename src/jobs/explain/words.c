/* An explanation in words. */
#include "data/labels.h"
#include "jobs/explain/state.h"
#include "jobs/report/parts.h"

enum { LONGEST = 48, MOST_LISTED = 4 };

static void append(fdiv_sentence *to, const char *format, ...) FDIV_PRINTF(2);
static void append(fdiv_sentence *to, const char *format, ...)
{
    size_t length = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    fdiv_vformat(to->text + length, sizeof to->text - length, format, arguments);
    va_end(arguments);
}

static fdiv_excerpt name_of(const fdiv_explain_state *self, size_t column)
{
    return fdiv_shorten(self->pair->columns[column].name, LONGEST);
}

/* What stands before item k of a list. */
static const char *separator(size_t k, size_t count, const char *last)
{
    return k == 0 ? "" : k + 1 == count ? last : ", ";
}

static void append_columns(fdiv_sentence *to, const fdiv_explain_state *self,
                           const fdiv_column_set *set)
{
    size_t shown = set->count > MOST_LISTED ? MOST_LISTED - 1 : set->count;
    for (size_t k = 0; k < shown; k++)
        append(to, "%s'%s'", separator(k, set->count, " and "),
               name_of(self, set->columns[k]).text);
    if (shown < set->count)
        append(to, " and %zu more columns", set->count - shown);
}

/* ---- Segments ------------------------------------------------------------------------------ */

fdiv_condition_ends fdiv_ends_of(const fdiv_pooled *pooled, const fdiv_condition *condition)
{
    const fdiv_pooled_column *column = &pooled->columns[condition->column];
    fdiv_condition_ends ends = {-INFINITY, INFINITY, -INFINITY, INFINITY};
    bool has_begun = false;
    for (size_t bin = 0; bin + 1 < column->bins; bin++) {
        fdiv_range range = column->ranges[bin];
        has_begun |= condition->passes[bin];
        if (condition->passes[bin]) {
            ends.low = fmin(ends.low, range.low);
            ends.high = fmax(ends.high, range.high);
        } else if (has_begun) {
            ends.above = fmin(ends.above, range.low);
        } else {
            ends.below = fmax(ends.below, range.high);
        }
    }
    return ends;
}

static void append_range(fdiv_sentence *to, const fdiv_pooled *pooled,
                         const fdiv_condition *condition)
{
    const fdiv_pooled_column *it = &pooled->columns[condition->column];
    fdiv_condition_ends ends = fdiv_ends_of(pooled, condition);
    double step = it->ranges[3 * it->bins / 4].low - it->ranges[it->bins / 4].low; /* a spread */
    step = ends.low == ends.high ? ends.low * 1e-6
           : isfinite(step)      ? fmin(step, ends.high - ends.low) / 10
                                 : 0;
    fdiv_numeral low = fdiv_format_value(it->column, ends.low, step),
                 high = fdiv_format_value(it->column, ends.high, step);
    bool is_dates = it->column->is_dates;
    if (ends.low == ends.high)
        append(to, "%s", low.text);
    else if (isinf(ends.below) && isinf(ends.above))
        append(to, "not missing");
    else if (isinf(ends.above))
        append(to, "%s %s", is_dates ? "after" : "over",
               fdiv_format_value(it->column, ends.below, step).text);
    else if (isinf(ends.below))
        append(to, "%s %s", is_dates ? "no later than" : "at most", high.text);
    else
        append(to, "from %s to %s", low.text, high.text);
}

static void append_labels(fdiv_sentence *to, const fdiv_pooled *pooled,
                          const fdiv_condition *condition)
{
    size_t bins = pooled->columns[condition->column].bins, count = 0, done = 0;
    for (size_t bin = 0; bin < bins; bin++)
        count += condition->passes[bin];
    for (size_t bin = 0; done < count; bin++)
        if (condition->passes[bin])
            append(to, "%s%s", separator(done++, count, " or "),
                   bin + 1 == bins
                       ? "missing"
                       : fdiv_shorten(fdiv_name_of_bin(pooled, condition->column, bin), LONGEST / 2)
                             .text);
}

static void append_rule(fdiv_sentence *to, const fdiv_explain_state *self, const fdiv_rule *rule)
{
    for (const fdiv_condition *it = rule->conditions; it < rule->conditions + rule->count; it++) {
        const fdiv_pooled_column *column = &self->pooled.columns[it->column];
        append(to, "%s%s is ", it == rule->conditions ? "" : " and ",
               name_of(self, it->column).text);
        (column->column->labels || it->passes[column->bins - 1] ? append_labels : append_range)(
            to, &self->pooled, it);
    }
}

fdiv_sentence fdiv_describe_segment(const fdiv_explain_state *self, const fdiv_segment *segment)
{
    fdiv_sentence out = {""};
    append_rule(&out, self, &segment->rule);
    append(&out, ": %s of current rows, %s of the reference",
           fdiv_format_share(segment->shares[FDIV_P]).text,
           fdiv_format_share(segment->shares[FDIV_Q]).text);
    if (!isnan(segment->change))
        append(&out, ", and %.0f %% of the change", 100 * segment->change);
    return out;
}

/* ---- Causes -------------------------------------------------------------------------------- */

static void append_value(fdiv_sentence *to, const fdiv_explain_state *self, size_t j, double value)
{
    const fdiv_column *column = &self->pair->columns[j];
    const size_t rows[] = {self->pair->side[FDIV_P].rows, self->pair->side[FDIV_Q].rows};
    const char *label = column->labels ? fdiv_label_text(column, rows, (size_t)value) : NULL;
    if (label)
        append(to, "'%s'", fdiv_shorten(label, LONGEST).text);
    else if (column->labels)
        append(to, "a rare label");
    else
        append(to, "%s",
               fdiv_format_value(column, value, column->is_dates ? 1 : value * 1e-5).text);
}

static void append_link(fdiv_sentence *to, const fdiv_explain_state *self, const fdiv_cause *cause)
{
    const double nearly_all = 0.8;
    bool has_labels =
        self->pair->columns[cause->column].labels || self->pair->columns[cause->other].labels;
    append(to,
           "lost %sits link to the other columns: its %s with '%s' is %.2f, against %.2f in the "
           "reference",
           cause->share > nearly_all ? "" : "part of ", has_labels ? "association" : "correlation",
           name_of(self, cause->other).text, round(100 * cause->association[FDIV_P]) / 100 + 0.0,
           cause->association[FDIV_Q]);
}

fdiv_sentence fdiv_describe_cause(const fdiv_explain_state *self, const fdiv_cause *cause)
{
    const double day = 86400;
    fdiv_sentence out = {""};
    append(&out, "'%s' ", name_of(self, cause->column).text);
    switch (cause->kind) {
    case FDIV_CAUSE_SWAP:
        append(&out, "and '%s' were swapped", name_of(self, cause->other).text);
        break;
    case FDIV_CAUSE_FACTOR:
        append(&out, "was multiplied by about %.4g", cause->amount);
        break;
    case FDIV_CAUSE_OFFSET:
        append(&out,
               self->pair->columns[cause->column].is_dates ? "was moved by about %+.3g days"
                                                           : "was moved by about %+.4g",
               cause->amount / (self->pair->columns[cause->column].is_dates ? day : 1));
        break;
    case FDIV_CAUSE_LINEAR:
        append(&out, "was multiplied by about %.4g and then moved by about %+.4g", cause->amount,
               cause->offset);
        break;
    case FDIV_CAUSE_ROUNDING:
        append(&out, "was rounded to multiples of %.4g", cause->amount);
        break;
    case FDIV_CAUSE_CAP:
    case FDIV_CAUSE_FLOOR:
        append(&out,
               cause->kind == FDIV_CAUSE_CAP ? "was capped at " : "was raised to a floor of ");
        append_value(&out, self, cause->column, cause->amount);
        break;
    case FDIV_CAUSE_DEFAULT:
        append(&out, "was filled in with ");
        append_value(&out, self, cause->column, cause->amount);
        break;
    case FDIV_CAUSE_RENAMING:
        append(&out, "has new labels, such as ");
        append_value(&out, self, cause->column, cause->amount);
        append(&out, ", in place of old ones, such as ");
        append_value(&out, self, cause->column, (double)cause->other);
        append(&out, fdiv_touches_all_rows(cause) ? "" : ",");
        break;
    case FDIV_CAUSE_MISSING:
        append(&out, "went missing");
        break;
    default:
        append_link(&out, self, cause);
        return out;
    }
    if (!fdiv_touches_all_rows(cause))
        append(&out, " in %s of the rows", fdiv_format_share(cause->share).text);
    if (cause->is_in_segment) {
        append(&out, " where ");
        append_rule(&out, self, &self->segments.items->rule);
    }
    return out;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static void append_altered(fdiv_sentence *to, const fdiv_explain_state *self,
                           const fdiv_column_set *altered)
{
    append(to, "%sthe values of ", *to->text ? ", and " : "");
    append_columns(to, self, altered);
    append(to, " were altered");
}

static void append_selected(fdiv_sentence *to, const fdiv_explain_state *self,
                            const fdiv_column_set *selected)
{
    append(to, "%sthe mix of rows moved on ", *to->text ? ", and " : "");
    append_columns(to, self, selected);
}

fdiv_sentence fdiv_describe_account(const fdiv_explain_state *self, const fdiv_account *account)
{
    fdiv_sentence out = {""};
    if (account->altered.count > 0)
        append_altered(&out, self, &account->altered);
    if (account->selected.count > 0)
        append_selected(&out, self, &account->selected);
    return out;
}

static void append_nothing_named(fdiv_sentence *to, const fdiv_explain_state *self)
{
    fdiv_problems problems = fdiv_input_problems(self->input);
    if (self->different)
        append(to, "the tables differ, but too faintly or too diffusely to name a column");
    else if (self->unclear)
        append(to, "there are too few independent rows to tell whether anything changed");
    else if (problems.count == 0)
        append(to, "no change was found, so there is nothing to explain");
    else
        append(to, "no change was found in the compared values, but the tables have %s",
               problems.count == 1 ? "a problem" : "problems");
}

static void append_diffuse(fdiv_sentence *to, const fdiv_explain_state *self)
{
    const fdiv_account *best = &self->explanation.best;
    fdiv_column_set first = best->selected.count > 0 ? best->selected : best->altered;
    first.count = fdiv_min(first.count, MOST_LISTED - 1);
    append(to,
           "the tables differ throughout: it takes %zu of the %zu columns to account for that, "
           "led by ",
           best->altered.count + best->selected.count, self->pair->width);
    append_columns(to, self, &first);
}

/* Of a few altered columns, the first two plain causes; and then the other columns. A lost link
 * takes many words, so it is told only alone. */
static void append_values(fdiv_sentence *to, const fdiv_explain_state *self)
{
    const fdiv_column_set *altered = &self->explanation.best.altered;
    uint32_t columns[MOST_LISTED];
    fdiv_column_set rest = {.columns = columns};
    const fdiv_cause *told[2];
    size_t count = 0;
    for (size_t k = 0; altered->count <= MOST_LISTED && k < altered->count; k++) {
        const fdiv_cause *cause = &self->explanation.causes[altered->columns[k]];
        bool is_told = false;
        for (size_t n = 0; n < count; n++)
            is_told |= told[n]->kind == FDIV_CAUSE_SWAP && told[n]->other == cause->column;
        if (is_told)
            continue;
        if (cause->kind && count < FDIV_COUNT(told) &&
            (cause->kind != FDIV_CAUSE_LINK || altered->count == 1))
            told[count++] = cause;
        else
            rest.columns[rest.count++] = altered->columns[k];
    }
    for (size_t n = 0; n < count; n++)
        append(to, "%s%s", n ? ", and " : "", fdiv_describe_cause(self, told[n]).text);
    if (count == 0 || rest.count > 0)
        append_altered(to, self, count == 0 ? altered : &rest);
    if (count == 0 && self->segments.count > 0 && !isnan(self->segments.items->change)) {
        append(to, " where ");
        append_rule(to, self, &self->segments.items->rule);
    }
}

static void append_named(fdiv_sentence *to, const fdiv_explain_state *self)
{
    const fdiv_account *best = &self->explanation.best;
    const fdiv_segment *segment = self->segments.items;
    if (best->altered.count > 0)
        append_values(to, self);
    if (best->selected.count > 0)
        append_selected(to, self, &best->selected);
    if (best->altered.count == 0 && self->segments.count > 0) {
        append(to, ": rows where ");
        append_rule(to, self, &segment->rule);
        append(to, " went from %s to %s", fdiv_format_share(segment->shares[FDIV_Q]).text,
               fdiv_format_share(segment->shares[FDIV_P]).text);
    }
    fdiv_interval_estimate share = self->estimates[FDIV_EXPLAINED_SHARE];
    if (share.high < 0.9)
        append(to, ", but that is only about %.0f %% of the change", 100 * share.value);
    if (fdiv_kind_of(&self->explanation.rival) ||
        best->altered.exchange_count + best->selected.exchange_count > 0)
        append(to, "; another explanation fits equally");
}

fdiv_sentence fdiv_describe_explanation(const fdiv_explain_state *self)
{
    fdiv_sentence out = {""};
    if (!fdiv_kind_of(&self->explanation.best))
        append_nothing_named(&out, self);
    else if (fdiv_is_diffuse(self))
        append_diffuse(&out, self);
    else
        append_named(&out, self);
    return out;
}
