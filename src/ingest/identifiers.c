/* Identifiers: columns that tell rows apart rather than describe them. Leaving out a real
 * measurement is the worse mistake, so distinct or sorted values are never enough: it takes an
 * unbroken count, or a telling name as well. */
#include "base/numeric.h"
#include "data/sorted.h"
#include "ingest/internal.h"

/* ---- Names --------------------------------------------------------------------------------- */

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_upper(c) || (c >= 'a' && c <= 'z') || (c & 0x80);
}

/* The first and last words of a name, in lower case: "orderID" and "Order id" have the same. */
typedef struct {
    char first[16], last[16];
    size_t count;
    bool ends_upper;
} name_words;

static name_words words_of(const char *name)
{
    name_words words = {0};
    size_t length = 0;
    for (const char *at = name; *at; at++) {
        if (!is_letter(*at))
            continue;
        if (at == name || !is_letter(at[-1]) || (is_upper(*at) && !is_upper(at[-1]))) {
            words.count++;
            length = 0;
        }
        if (length + 1 < sizeof words.last)
            words.last[length++] = (char)(is_upper(*at) ? *at - 'A' + 'a' : *at);
        words.last[length] = '\0';
        words.ends_upper = is_upper(*at);
        if (words.count == 1)
            memcpy(words.first, words.last, sizeof words.first);
    }
    return words;
}

/* "Invoice No" is a key, but "Hourly NO" is a gas. */
static bool names_key(name_words name)
{
    return fdiv_is_among(name.last, "id uuid guid key rowid userid") ||
           strcmp(name.first, "id") == 0 ||
           (name.count > 1 && !name.ends_upper && fdiv_is_among(name.last, "no nr"));
}

bool fdiv_names_key(const char *name)
{
    return names_key(words_of(name));
}

static bool names_row_label(const char *given, name_words name)
{
    return (given && !*given) || strcmp(name.first, "unnamed") == 0 ||
           (strcmp(name.first, "row") == 0 && fdiv_is_among(name.last, "number num index names")) ||
           (name.count == 1 && fdiv_is_among(name.first, "index idx row rownum rownames"));
}

static bool names_counter(name_words name)
{
    return fdiv_is_among(name.last, "step iter iteration draw frame tick");
}

static bool names_time(name_words name)
{
    const char *words = "t ts time timestamp datetime date epoch unix unixtime created updated";
    return fdiv_is_among(name.first, words) || fdiv_is_among(name.last, words) ||
           (name.count > 1 && strcmp(name.last, "at") == 0);
}

fdiv_ignore_cause fdiv_identifier_by_name(const char *name)
{
    size_t length = strlen(name);
    if (strncmp(name, "__index_level_", strlen("__index_level_")) == 0)
        return FDIV_IGNORED_FRAME_INDEX;
    return length > 2 && strcmp(name + length - 2, "__") == 0 ? FDIV_IGNORED_DIAGNOSTIC
                                                              : FDIV_COMPARED;
}

/* ---- Numbers ------------------------------------------------------------------------------- */

enum { SAMPLED_ROWS = 512 };

/* Of one side's finite values in a systematic sample: only evenly spaced rows show even steps. */
typedef struct {
    size_t count, distinct;
    double low, high;
    bool is_whole, is_sorted, is_even;
} summary;

static summary summarise(const fdiv_reader_side *side)
{
    double seen[2 * SAMPLED_ROWS];
    summary found = {.is_whole = true, .is_even = true};
    size_t rows = side->sample->rows, rises = 0, falls = 0;
    for (size_t row = 0; row < rows; row += fdiv_pieces(rows, SAMPLED_ROWS)) {
        double x = seen[found.count] = fdiv_value(side->values, row);
        if (!isfinite(x))
            continue;
        found.is_whole &= x == floor(x);
        if (found.count++ == 0)
            continue;
        double step = x - seen[found.count - 2], first_step = seen[1] - seen[0];
        rises += step > 0;
        falls += step < 0;
        found.is_even &= fabs(step - first_step) < 0.01 * fabs(first_step);
    }
    found.is_sorted = (rises == 0) != (falls == 0);
    found.distinct = fdiv_count_distinct(fdiv_sort_finite(seen, found.count));
    found.low = found.count ? seen[0] : NAN;
    found.high = found.count ? seen[found.count - 1] : NAN;
    return found;
}

static bool counts_by_one(fdiv_values values, size_t rows)
{
    double first = fdiv_value(values, 0), step = rows > 1 ? fdiv_value(values, 1) - first : 1;
    if (first != floor(first) || fabs(step) != 1)
        return false;
    for (size_t row = 2; row < rows; row++)
        if (fdiv_value(values, row) != first + step * (double)row)
            return false;
    return true;
}

/* Whether whole numbers fill a range once each, in any order, with a few gaps at most. Measurements
 * would repeat long before that. */
static fdiv_status fills_range(fdiv_job *job, fdiv_values values, size_t rows, bool *fills)
{
    size_t span = rows + rows / 50, row = 0;
    double low = fdiv_value(values, 0), high = low, origin = low - (double)span;
    *fills = false;
    if (low != floor(low) || fabs(low) > 0x1p52)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    uint8_t *seen = FDIV_NEW(job, uint8_t, 2 * span / 8 + 1);
    for (; row < rows; row++) {
        double x = fdiv_value(values, row);
        low = x < low ? x : low;
        high = x > high ? x : high;
        if (x != floor(x) || high - low >= (double)span)
            break;
        size_t bit = (size_t)(x - origin);
        if (seen[bit / 8] >> bit % 8 & 1)
            break;
        seen[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
    *fills = row == rows;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* As Unix time, in seconds or down to nanoseconds: between the years 2004 and 2039. */
static bool is_unix_time(double low, double high)
{
    for (int64_t ticks = 1; ticks <= 1000000000; ticks *= 1000)
        if (low >= 1.1e9 * (double)ticks && high <= 2.2e9 * (double)ticks)
            return true;
    return false;
}

static bool is_compact_date(summary side)
{
    return side.is_whole && side.low >= 19000101 && side.high <= 21001231 &&
           fmod(side.low, 10000) <= 1231 && fmod(side.high, 10000) <= 1231;
}

static fdiv_ignore_cause identifier_by_summaries(const char *given, name_words name, summary p,
                                                 summary q)
{
    bool whole = p.is_whole && q.is_whole, sorted = p.is_sorted && q.is_sorted;
    bool apart = p.high <= q.low || q.high <= p.low;
    bool unix_time = is_unix_time(p.low, p.high) && is_unix_time(q.low, q.high);
    size_t distinct = p.distinct + q.distinct, count = p.count + q.count;
    if (count < 6)
        return FDIV_COMPARED;
    if (whole && distinct == count && names_row_label(given, name))
        return FDIV_IGNORED_ROW_NUMBERS;
    if (whole && names_key(name) && (4 * distinct >= 3 * count || distinct > SAMPLED_ROWS / 2))
        return FDIV_IGNORED_NUMERIC_KEY;
    if (p.is_even && q.is_even && names_counter(name))
        return FDIV_IGNORED_COUNTER;
    if (unix_time && sorted && apart && count >= 20)
        return FDIV_IGNORED_TIMESTAMPS;
    if (names_time(name) && (unix_time || (is_compact_date(p) && is_compact_date(q)) ||
                             (p.is_even && q.is_even) || (sorted && apart && count >= 20)))
        return FDIV_IGNORED_TIMESTAMPS;
    return FDIV_COMPARED;
}

fdiv_status fdiv_identifier_by_numbers(fdiv_column_reader *reader, bool has_names)
{
    fdiv_reader_side *first = reader->side, *last = first + reader->sides - 1;
    const char *given = first->given->name;
    name_words name = words_of(reader->column.name);
    double x = fdiv_value(first->values, 0);
    if (is_unix_time(x, x) || (has_names && (names_key(name) || names_row_label(given, name) ||
                                             names_time(name) || names_counter(name)))) {
        summary p = summarise(first), q = summarise(last);
        reader->cause = identifier_by_summaries(given, name, p, q);
        first->in_time_order |= reader->cause == FDIV_IGNORED_TIMESTAMPS && p.is_sorted;
        last->in_time_order |= reader->cause == FDIV_IGNORED_TIMESTAMPS && q.is_sorted;
    }
    if (reader->cause)
        return FDIV_OK;
    size_t rows = fdiv_max(first->sample->rows, last->sample->rows);
    bool counts = rows >= 10, fills = rows >= 30;
    for (const fdiv_reader_side *side = first; side <= last; side++)
        counts = counts && counts_by_one(side->values, side->sample->rows);
    for (const fdiv_reader_side *side = first; side <= last && fills && !counts; side++)
        FDIV_TRY(fills_range(reader->job, side->values, side->sample->rows, &fills));
    reader->cause = counts || fills ? FDIV_IGNORED_ROW_NUMBERS : FDIV_COMPARED;
    return FDIV_OK;
}

/* ---- Text ---------------------------------------------------------------------------------- */

static bool is_sentence(const char *label)
{
    size_t spaces = 0;
    for (; (label = strchr(label, ' ')) && spaces < 3; label++)
        spaces++;
    return spaces == 3;
}

fdiv_ignore_cause fdiv_identifier_by_labels(const fdiv_column *column, int sides)
{
    const size_t *in_p = column->counts[FDIV_P], *in_q = column->counts[sides - 1];
    size_t rows[FDIV_SIDES] = {0}, labels[FDIV_SIDES] = {0};
    size_t count = column->label_count, shared = 0, rare = 0, sentences = 0;
    for (size_t i = 0; i < count; i++) {
        rows[FDIV_P] += in_p[i];
        rows[FDIV_Q] += in_q[i];
        labels[FDIV_P] += in_p[i] > 0;
        labels[FDIV_Q] += in_q[i] > 0;
        shared += in_p[i] > 0 && in_q[i] > 0;
        rare += in_p[i] <= 1 && in_q[i] <= 1;
        sentences += is_sentence(column->labels[i]);
    }
    double variety = 1; /* the smaller share of a side's rows that bring a new label */
    for (int side = 0; side < FDIV_SIDES; side++)
        if (rows[side] > 0)
            variety = fmin(variety, (double)labels[side] / (double)rows[side]);
    name_words name = words_of(column->name);
    bool is_prose = 2 * sentences > count;
    if (is_prose && rare > 0 &&
        fdiv_is_among(name.last, "comment comments note notes remark remarks description text"))
        return FDIV_IGNORED_FREE_TEXT;
    if (is_prose && rare >= 5 && 2 * rare >= count)
        return FDIV_IGNORED_FREE_TEXT;
    if (names_key(name) && ((variety >= 0.75 && count >= 4) || count > 256))
        return FDIV_IGNORED_TEXT_KEY;
    bool is_disjoint = 20 * shared < fdiv_min(labels[FDIV_P], labels[FDIV_Q]);
    if ((variety >= 0.9 && count >= 10) || (variety >= 0.2 && count >= 50 && is_disjoint))
        return is_prose ? FDIV_IGNORED_FREE_TEXT : FDIV_IGNORED_RARE_TEXT;
    return FDIV_COMPARED;
}
