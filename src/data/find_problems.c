#include "data/find_problems.h"

#include "base/numeric.h"
#include "data/duplicates.h"
#include "inference/tuning.h"

/* One column as it is judged. A rule that finds a problem gives it a description. */
typedef struct {
    fdiv_job *job;
    const fdiv_checked_column *column;
    const fdiv_summary *p, *q;
    const fdiv_units *units;
    double z; /* that is beyond chance, for all columns together */
    fdiv_problem *problem;
} judging;

#define FOUND(self, its_kind, format, ...)                                                         \
    (*(self)->problem = (fdiv_problem){(self)->column->name, its_kind, NULL},                      \
     fdiv_new_text((self)->job, &(self)->problem->description, "column '%s' " format,              \
                   (self)->column->name, __VA_ARGS__))
#define IGNORE_ACCEPTS "; `ignore` accepts that"

static fdiv_status find_absence(const judging *self)
{
    if (self->p->lacking == 0 || self->q->lacking > 0 || self->column->may_be_absent)
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_ABSENT, "is in the reference but not in %s" IGNORE_ACCEPTS,
                 self->p->rows > 0 ? "all of the current data" : "the current data");
}

/* ---- Kinds of cells ------------------------------------------------------------------------ */

static double zero_dates_in(const judging *self, const fdiv_summary *side)
{
    return self->column->cause == FDIV_IGNORED_DATES ? side->cells[FDIV_CELL_UNKNOWN] : 0;
}

/* The kind of nearly all the cells, or FDIV_CELL_UNKNOWN. Truth values stand for 0 and 1, and
 * quantities of several suffixes are text. */
static fdiv_cell_kind kind_of(const judging *self, const fdiv_summary *side)
{
    double cells[FDIV_CELL_KINDS];
    memcpy(cells, side->cells, sizeof cells);
    cells[FDIV_CELL_NUMBER] += cells[FDIV_CELL_TRUTH];
    cells[FDIV_CELL_DATE] += zero_dates_in(self, side);
    if (fdiv_is_mixed(side->suffix)) {
        cells[FDIV_CELL_TEXT] += cells[FDIV_CELL_QUANTITY];
        cells[FDIV_CELL_QUANTITY] = 0;
    }
    fdiv_cell_kind kind = 0;
    while (kind < FDIV_CELL_UNKNOWN &&
           cells[kind] <= FDIV_TUNED(problem_kind_share) * fdiv_summary_filled(side))
        kind++;
    return kind;
}

static fdiv_excerpt name_kind(const fdiv_summary *side, fdiv_cell_kind kind)
{
    const double *cells = side->cells;
    const char *words = "dates";
    if (kind == FDIV_CELL_NUMBER)
        words = cells[FDIV_CELL_TRUTH] > cells[kind] ? "truth values" : "numbers";
    else if (kind == FDIV_CELL_TEXT)
        words = cells[FDIV_CELL_QUANTITY] > cells[kind] ? "numbers with several suffixes" : "text";
    fdiv_excerpt name = fdiv_shorten(words, 100);
    if (kind == FDIV_CELL_QUANTITY)
        fdiv_format(name.text, sizeof name.text, "numbers in '%s'", side->suffix);
    return name;
}

static fdiv_status find_other_kind(const judging *self)
{
    bool has_cells = fdiv_summary_filled(self->p) > 0;
    if (self->column->cause == FDIV_IGNORED_NESTED &&
        (has_cells || fdiv_summary_filled(self->q) > 0))
        return FOUND(self, FDIV_PROBLEM_OTHER_KIND,
                     "holds records or lists in %s but not in %s" IGNORE_ACCEPTS,
                     fdiv_side_phrase(has_cells), fdiv_side_phrase(!has_cells));
    fdiv_cell_kind p = kind_of(self, self->p), q = kind_of(self, self->q);
    bool is_alike = p == FDIV_CELL_QUANTITY && q == p
                        ? strcmp(self->p->suffix, self->q->suffix) == 0
                        : p == q || (p == FDIV_CELL_QUANTITY && q == FDIV_CELL_TEXT);
    if (is_alike || p == FDIV_CELL_UNKNOWN || q == FDIV_CELL_UNKNOWN ||
        self->column->is_categorical)
        return FDIV_OK;
    bool is_unreadable = p == FDIV_CELL_TEXT && q == FDIV_CELL_NUMBER;
    return FOUND(self, is_unreadable ? FDIV_PROBLEM_UNREADABLE : FDIV_PROBLEM_OTHER_KIND,
                 "holds %s in the current data but %s in the reference" IGNORE_ACCEPTS,
                 name_kind(self->p, p).text, name_kind(self->q, q).text);
}

static fdiv_status find_unreadable_cells(const judging *self)
{
    const fdiv_summary *p = self->p, *q = self->q, *side = p->unreadable > 0 ? p : q;
    double count = side->unreadable;
    if (count > 0 && count >= fdiv_summary_filled(side))
        return FOUND(self, FDIV_PROBLEM_UNREADABLE, "cannot be read in %s (%s)",
                     fdiv_side_phrase(side == q), side->fault);
    /* A profile keeps its numbers, so with `categorical` the words are compared as missing. */
    if (count > 0 && !self->column->is_categorical)
        return FOUND(self, FDIV_PROBLEM_UNREADABLE_CELLS,
                     "has %.0f cell%s in %s that cannot be read (%s)", count, fdiv_plural(count),
                     fdiv_side_phrase(side == q), side->fault);
    /* Text among a key's numbers, or so much text that the column is compared as categories. */
    count = p->cells[FDIV_CELL_TEXT] + p->cells[FDIV_CELL_QUANTITY];
    double numbers = q->cells[FDIV_CELL_NUMBER] + q->cells[FDIV_CELL_TRUTH];
    if (count == 0 || self->column->is_categorical || numbers == 0 ||
        numbers < fdiv_summary_filled(q))
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_UNREADABLE_CELLS,
                 "has %.0f cell%s of text in the current data, but none in the reference"
                 "; `missing`, `categorical` or `ignore` accepts that",
                 count, fdiv_plural(count));
}

/* ---- Missing values ------------------------------------------------------------------------ */

/* Among dates that are set aside, a word that is no date counts as missing. */
static double filled_in(const judging *self, const fdiv_summary *side)
{
    bool is_dates =
        self->column->cause == FDIV_IGNORED_DATES && kind_of(self, self->q) == FDIV_CELL_DATE;
    return is_dates ? side->cells[FDIV_CELL_DATE] + zero_dates_in(self, side)
                    : fdiv_summary_filled(side);
}

static const char *or_unknown(const judging *self)
{
    return fdiv_is_numeric_time(self->column->cause) ? " (or is 0 or -1)" : "";
}

static double log_likelihood(double filled, double rows)
{
    double missing = rows - filled;
    return (filled > 0 ? filled * log(filled / rows) : 0) +
           (missing > 0 ? missing * log(missing / rows) : 0);
}

/* The G-test of two shares. Rows of one unit may go missing together, but the design effect is that
 * of other columns, so it counts only up to a limit. */
static bool missing_shares_differ(const judging *self)
{
    double filled[FDIV_SIDES], rows[FDIV_SIDES], gain = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double effect =
            fdiv_clamp(self->units->side[side].design_effect, 1, FDIV_TUNED(problem_design_effect));
        filled[side] = filled_in(self, &self->column->side[side]) / effect;
        rows[side] = self->column->side[side].rows / effect;
        gain += log_likelihood(filled[side], rows[side]);
    }
    gain -= log_likelihood(filled[FDIV_P] + filled[FDIV_Q], rows[FDIV_P] + rows[FDIV_Q]);
    return 2 * gain > self->z * self->z;
}

/* A profile of format version 1 knows of an identifier only that it had many values. */
static bool was_varied(const judging *self)
{
    return self->q->rows + self->q->lacking == 0 && self->column->cause >= FDIV_IGNORED_FREE_TEXT &&
           self->p->rows >= FDIV_TUNED(problem_fewest_rows);
}

/* A few rows of a sparse column may be empty by chance. */
static fdiv_status find_emptiness(const judging *self)
{
    double filled = fdiv_summary_filled(self->q);
    bool is_usual = filled == 0 ? !was_varied(self)
                                : 2 * filled < self->q->rows && !missing_shares_differ(self);
    if (self->p->rows == 0 || fdiv_summary_filled(self->p) > 0 || is_usual)
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_EMPTY, "is empty%s in %s, but not in %s" IGNORE_ACCEPTS,
                 or_unknown(self), fdiv_side_phrase(FDIV_P), fdiv_side_phrase(FDIV_Q));
}

static bool differ_by_ratio(double a, double b)
{
    return fmax(a, b) > FDIV_TUNED(problem_ratio) * fmin(a, b);
}

/* The ratio is that of the odds, which treats 95 % against 40 % as it does 5 % against 60 %. */
static fdiv_status find_missing_change(const judging *self)
{
    const fdiv_summary *p = self->p, *q = self->q;
    double in_p = p->rows - filled_in(self, p), in_q = q->rows - filled_in(self, q);
    if (!self->column->cause ||
        !differ_by_ratio(in_p * (q->rows - in_q), in_q * (p->rows - in_p)) ||
        !missing_shares_differ(self))
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_MISSING,
                 "lacks a value%s in %.3g %% of the current rows, against %.3g %% of the reference "
                 "rows" IGNORE_ACCEPTS,
                 or_unknown(self), 100 * in_p / p->rows, 100 * in_q / q->rows);
}

/* A table from around that day has a few such dates, so it takes most of them. */
static fdiv_status find_zero_dates(const judging *self)
{
    double in_p = zero_dates_in(self, self->p), of_p = in_p + self->p->cells[FDIV_CELL_DATE];
    double in_q = zero_dates_in(self, self->q), of_q = in_q + self->q->cells[FDIV_CELL_DATE];
    double excess = in_p - FDIV_TUNED(problem_ratio) * of_p * (in_q + 1) / (of_q + 1);
    if (2 * in_p <= of_p || excess <= self->z * sqrt(in_p))
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_MISSING,
                 "has a zero date such as 1970-01-01 in %.3g %% of its current dates, against %.3g "
                 "%% in the reference" IGNORE_ACCEPTS,
                 100 * in_p / of_p, 100 * in_q / of_q);
}

/* ---- Distinct values and duplicates -------------------------------------------------------- */

/* The square root of a Poisson count has a variance of 1/4, to which each sketch adds its own. */
static bool counts_differ(fdiv_distinct a, fdiv_distinct b, double z)
{
    double variance = (2 + a.variance / fmax(a.count, 1) + b.variance / fmax(b.count, 1)) / 4;
    return differ_by_ratio(a.count, b.count) &&
           fabs(sqrt(a.count) - sqrt(b.count)) > z * sqrt(variance);
}

/* An estimate gets two digits. */
static fdiv_excerpt spell_count(fdiv_distinct found, double most)
{
    double count = fdiv_clamp(found.count, 1, most);
    bool is_exact = found.variance == 0 && fabs(count - round(count)) < 1e-6;
    double step = is_exact ? 1 : pow(10, fmax(floor(log10(count)) - 1, 0));
    fdiv_excerpt text;
    fdiv_format(text.text, sizeof text.text, "%s%.0f", is_exact ? "" : "about ",
                fmin(step * round(count / step), most));
    return text;
}

/* Whether a counter with one current value has kept that for far more rows than it usually does. */
static bool has_stopped(const judging *self)
{
    const fdiv_sketch *q = &self->q->distinct;
    if (self->column->cause != FDIV_IGNORED_COUNTER || q->count == 0)
        return false;
    double usual = fdiv_sketch_cells(q) / fdiv_distinct_at_random(q, fdiv_sketch_cells(q)).count;
    return fdiv_sketch_cells(&self->p->distinct) > FDIV_TUNED(problem_ratio) * usual;
}

/* The longer side is cut to the shorter's size in two ways. A day of orders has fewer order numbers
 * than as many rows at random from the year, and a random sample has more than the year's first
 * rows. So the shorter side must lie beyond both. */
static fdiv_status find_distinct_change(const judging *self)
{
    const fdiv_sketch *p = &self->p->distinct, *q = &self->q->distinct;
    if (self->p->cells[FDIV_CELL_DATE] > 0)
        return FDIV_OK;
    if (p->count == 1 && fdiv_sketch_cells(p) >= FDIV_TUNED(problem_fewest_rows) &&
        (was_varied(self) || has_stopped(self)))
        return FOUND(self, FDIV_PROBLEM_DISTINCT,
                     "has one value in %s, but many in %s" IGNORE_ACCEPTS, fdiv_side_phrase(FDIV_P),
                     fdiv_side_phrase(FDIV_Q));
    if (!fdiv_counts_distinct(self->column->cause))
        return FDIV_OK;
    bool is_p_shorter = fdiv_sketch_cells(p) <= fdiv_sketch_cells(q);
    double cells = fdiv_sketch_cells(is_p_shorter ? p : q);
    if (cells == 0)
        return FDIV_OK;
    fdiv_distinct shorter = fdiv_distinct_at_random(is_p_shorter ? p : q, cells),
                  random = fdiv_distinct_at_random(is_p_shorter ? q : p, cells),
                  start = fdiv_distinct_at_start(is_p_shorter ? q : p, cells);
    /* A table that is sorted by the column starts with very few values. */
    start.count = fmax(start.count, fmin(random.count, FDIV_TUNED(cluster_fewest)));
    bool is_long = fdiv_sketch_cells(is_p_shorter ? q : p) > FDIV_TUNED(problem_long_side) * cells;
    if (!counts_differ(shorter, random, self->z) ||
        (is_long && (!counts_differ(shorter, start, self->z) ||
                     (shorter.count < random.count) != (shorter.count < start.count))))
        return FDIV_OK;
    /* Duplicate rows repeat their keys too, and are judged on their own. */
    const fdiv_side_units *rows = &self->units->side[FDIV_P];
    fdiv_distinct of_p = is_p_shorter ? shorter : random, of_q = is_p_shorter ? random : shorter;
    double originals = 1 - (double)rows->duplicates / (double)rows->rows;
    if (of_p.count < of_q.count && FDIV_TUNED(problem_ratio) * of_p.count >= originals * of_q.count)
        return FDIV_OK;
    return FOUND(self, FDIV_PROBLEM_DISTINCT,
                 "has %s distinct value%s in %.0f current rows, against %s in as many reference "
                 "rows" IGNORE_ACCEPTS,
                 spell_count(of_p, cells).text, fdiv_plural(p->count), cells,
                 spell_count(of_q, cells).text);
}

/* The share of duplicates grows with the rows. */
static double duplicates_among(const fdiv_side_units *units, size_t rows)
{
    double f = (double)rows / (double)units->rows;
    double s = (double)units->rows / (double)(units->rows - units->duplicates);
    return (double)rows * fmax(fdiv_repeats_kept(s, f) / (s * f), 0);
}

static fdiv_status find_duplicates(fdiv_job *job, const fdiv_units *units, fdiv_problem *problem)
{
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    if (!units->duplicates_are_in_doubt ||
        (double)p->duplicates <= FDIV_TUNED(problem_duplicates) * (double)p->rows)
        return FDIV_OK;
    size_t rows = fdiv_min(p->rows, q->rows);
    double unnoticed = FDIV_TUNED(duplicates_fewest) / 2; /* a few are too few to be counted */
    fdiv_distinct found = {.count = duplicates_among(p, rows)},
                  usual = {.count = (double)rows * fmax((double)q->duplicates, unnoticed) /
                                    (double)q->rows};
    if (found.count < usual.count || !counts_differ(found, usual, FDIV_TUNED(change_z)))
        return FDIV_OK;
    *problem = (fdiv_problem){.kind = FDIV_PROBLEM_DUPLICATES};
    return fdiv_new_text(job, &problem->description,
                         "%s of the current rows are duplicates, against %s of the reference rows"
                         "; `duplicates` accepts that",
                         fdiv_format_part(p->duplicates, p->rows).text,
                         fdiv_format_part(q->duplicates, q->rows).text);
}

fdiv_status fdiv_find_problems(fdiv_job *job, const fdiv_checked_column *columns,
                               const fdiv_units *units, fdiv_problems *problems)
{
    static fdiv_status (*const rules[])(const judging *) = {
        find_absence,        find_other_kind, find_unreadable_cells, find_emptiness,
        find_missing_change, find_zero_dates, find_distinct_change};
    size_t count = 0, uncertain = 1; /* the columns whose rules allow for chance */
    for (const fdiv_checked_column *column = columns; column; column = column->next, count++)
        uncertain += column->cause || fdiv_summary_filled(&column->side[FDIV_P]) == 0;
    fdiv_problem *next = problems->items = FDIV_NEW(job, fdiv_problem, count + 1);
    /* Chernoff's bound, shared among those columns by Bonferroni's inequality. */
    double z = sqrt(2 * log((double)uncertain / FDIV_TUNED(problem_level)));
    for (const fdiv_checked_column *column = columns; column; column = column->next) {
        judging self = {job, column, &column->side[FDIV_P], &column->side[FDIV_Q], units, z, next};
        for (size_t k = 0; k < FDIV_COUNT(rules) && !next->description; k++)
            FDIV_TRY(rules[k](&self));
        next += next->description != NULL;
    }
    FDIV_TRY(find_duplicates(job, units, next));
    problems->count = (size_t)(next - problems->items) + (next->description != NULL);
    return FDIV_OK;
}
