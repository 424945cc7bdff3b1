/* Recognising dates in text, and reading them as seconds since 1970. */
#include "base/calendar.h"
#include "base/numeric.h"
#include "ingest/internal.h"

typedef enum { DAY_FIRST, MONTH_FIRST, ORDERS } date_order;

static const struct {
    const char *format[ORDERS]; /* the second is NULL where the order plays no part */
    size_t shortest;            /* so that versions such as 1.2.10 are not dates */
} layouts[] = {
    {{"%Y-%m-%d"}, 8},
    {{"%Y/%m/%d"}, 8},
    {{"%Y.%m.%d"}, 8},
    {{"%d.%m.%Y"}, 8},
    {{"%d/%m/%Y", "%m/%d/%Y"}, 8},
    {{"%d-%m-%Y", "%m-%d-%Y"}, 8},
    {{"%d/%m/%y", "%m/%d/%y"}, 6},
    {{"%d-%m-%y", "%m-%d-%y"}, 8},
    {{"%d.%m.%y"}, 8},
    {{"%d %b %Y"}, 8},
    {{"%d-%b-%Y"}, 8},
    {{"%d-%b-%y"}, 8},
    {{"%b %d, %Y"}, 8},
    {{"%b %d %Y"}, 8},
    {{"%a, %d %b %Y"}, 8},
    {{"%a, %b %d, %Y"}, 8},
    {{"%Y%m%dT"}, 9},
    {{"%a %b %d %H:%M:%S %Y"}, 8},
    {{"%Y-%m"}, 7},
    {{"%YM%m"}, 7},
    {{"%b-%Y"}, 8},
    {{"%b-%y"}, 6},
    {{"%b %Y"}, 8},
    {{"%m/%Y"}, 7},
    {{"%Y/%m"}, 7},
};

/* What follows a date, as seconds after its midnight in UTC; NaN if it is no time of day. */
static double read_time(const char *at)
{
    fdiv_date parts = {.year = 1970, .month = 1, .day = 1};
    double fraction = 0, scale = 1;
    if (!*at)
        return 0;
    bool is_iso = *at == 'T' || at[-1] == 'T'; /* which may stop at the hours or minutes */
    at += strspn(at, "T, ");
    if (!fdiv_read_date_part(&at, "%H:%M:%S", &parts) &&
        !fdiv_read_date_part(&at, "%H:%M", &parts) && !fdiv_read_date_part(&at, "%H%M%S", &parts) &&
        !(is_iso &&
          (fdiv_read_date_part(&at, "%H%M", &parts) || fdiv_read_date_part(&at, "%H", &parts))))
        return NAN;
    if (*at == '.' || *at == ',')
        while (*++at >= '0' && *at <= '9')
            fraction += (*at - '0') * (scale /= 10);
    at += strspn(at, " ");
    if (strchr("AaPp", *at) && *at && (at[1] == 'M' || at[1] == 'm')) {
        parts.hour = parts.hour % 12 + (strchr("Pp", *at) ? 12 : 0);
        at += 2;
    }
    if (!fdiv_read_date_part(&at, " UTC", &parts))
        fdiv_read_date_part(&at, " GMT", &parts);
    fdiv_read_date_part(&at, " %z", &parts);
    return *at ? NAN : (double)fdiv_seconds_of(parts) + fraction;
}

/* The number that exactly so many digits spell, if it lies between 1 and `most`; or else 0. */
static int read_count(const char **at, size_t digits, int most)
{
    int count = 0;
    if (strspn(*at, "0123456789") != digits)
        return 0;
    for (; digits > 0; digits--)
        count = 10 * count + *(*at)++ - '0';
    return count <= most ? count : 0;
}

/* The start of 2024Q1 or Q1 2024, of ISO 8601's week 2024-W05 or its day 2024-W05-3, or of the 60th
 * day, 2024-060. Codes have such shapes too, so the year must be near. NaN for anything else. */
static double read_period(const char *at)
{
    int quarter = *at == 'Q' && at[1] && at[2] && strchr(" -/", at[2]) ? at[1] - '0' : 0;
    at += quarter ? 3 : 0;
    fdiv_date parts = {.year = read_count(&at, 4, 2100), .month = 1, .day = 1};
    bool has_dash = *at == '-';
    if (parts.year < 1900)
        return NAN;
    at += *at && strchr("- ", *at);
    if (quarter || (*at == 'Q' && at++)) {
        quarter = quarter ? quarter : read_count(&at, 1, 4);
        parts.month = 3 * quarter - 2;
        return !*at && quarter >= 1 && quarter <= 4 ? (double)fdiv_seconds_of(parts) : NAN;
    }
    int64_t start = fdiv_seconds_of(parts);
    int day = 0;
    if (*at == 'W' && at++) {
        int week = read_count(&at, 2, 53), weekday = *at == '-' && at++ ? read_count(&at, 1, 7) : 1;
        if (!week || !weekday)
            return NAN;
        day = 7 * (week - 1) + weekday + 3 -
              (fdiv_weekday(start) + 3) % 7; /* 4 January is in week 1 */
    } else if (!has_dash || !(day = read_count(&at, 3, 366))) {
        return NAN;
    }
    return !*at || *at == 'T' ? (double)(start + (int64_t)FDIV_DAY * (day - 1)) + read_time(at)
                              : NAN;
}

/* NaN if the word is no date in that order. */
static double read_date(const char *word, date_order order)
{
    for (size_t i = 0; i < FDIV_COUNT(layouts); i++) {
        const char *at = word, *format = layouts[i].format[layouts[i].format[1] ? order : 0];
        fdiv_date parts = {.day = 1};
        if (!fdiv_read_date_part(&at, format, &parts) || parts.year < 1000 ||
            (size_t)(at - word) < layouts[i].shortest ||
            (*at && !strchr("T, ", *at) && at[-1] != 'T'))
            continue;
        int64_t start = fdiv_seconds_of(parts);
        double seconds = (double)start + read_time(at);
        if (fdiv_date_of(start).day == parts.day && !isnan(seconds)) /* unlike 30 February */
            return seconds;
    }
    return read_period(word);
}

double fdiv_read_iso_date(const char *word)
{
    return strspn(word, "0123456789") == 4 && word[4] == '-' ? read_date(word, DAY_FIRST) : NAN;
}

bool fdiv_spells_date(const char *word)
{
    return strpbrk(word, "0123456789") &&
           !(isnan(read_date(word, DAY_FIRST)) && isnan(read_date(word, MONTH_FIRST)));
}

/* Day 0 in Unix time or in a spreadsheet, in any time zone; or the year 1. The first day also holds
 * the dates of today whose seconds were taken for nanoseconds. */
bool fdiv_is_zero_date(double seconds)
{
    const double day = FDIV_DAY, start_of_1900 = -25567 * day, start_of_2 = -718797 * day;
    return fabs(seconds) < day || fabs(seconds - (start_of_1900 - day)) < 2 * day ||
           seconds < start_of_2;
}

/* Parsing every date would be slow, so the year is looked at first. */
bool fdiv_spells_zero_date(const char *word)
{
    for (const char *at = word; *at; at++) {
        int year = 0, digits = 0;
        for (; digits < 4 && at[digits] >= '0' && at[digits] <= '9'; digits++)
            year = 10 * year + at[digits] - '0';
        if (digits < 4)
            continue;
        return (year <= 1 && (at == word || at[-1] == '/')) ||
               ((year == 1899 || year == 1900 || year == 1969 || year == 1970) &&
                (fdiv_is_zero_date(read_date(word, DAY_FIRST)) ||
                 fdiv_is_zero_date(read_date(word, MONTH_FIRST))));
    }
    return false;
}

/* The first cell of a range of rows that is not missing; NaN if all are. */
static double first_present(const fdiv_given_column *given, size_t row, size_t end,
                            fdiv_list declared)
{
    for (size_t skipped = SIZE_MAX; row < end; row++) {
        double cell = fdiv_value(given->values, row);
        size_t word = fdiv_word_of(cell);
        if (!isnan(cell))
            return cell;
        if (word >= given->word_count || word == skipped)
            continue;
        if (!fdiv_spells_missing(given->words[word], declared) &&
            !fdiv_is_placeholder(given->words[word]))
            return cell;
        skipped = word;
    }
    return NAN;
}

typedef struct {
    size_t dates, rises, falls;
    double last;
} date_counts;

static void count_date(date_counts *counts, double seconds)
{
    if (isnan(seconds))
        return;
    counts->rises += counts->dates > 0 && seconds > counts->last;
    counts->falls += counts->dates > 0 && seconds < counts->last;
    counts->dates++;
    counts->last = seconds;
}

static bool holds_dates(fdiv_reader_side *side, fdiv_list declared)
{
    enum { STRATA = 32, MOST_OTHERS = 4 };
    const fdiv_given_column *given = side->given;
    size_t rows = side->sample->rows, present = 0;
    date_counts counts[ORDERS] = {0}, *best = counts;
    for (size_t i = 0; i < STRATA && present - best->dates <= MOST_OTHERS; i++) {
        double cell = first_present(given, rows * i / STRATA, rows * (i + 1) / STRATA, declared);
        bool is_word = fdiv_word_of(cell) < given->word_count;
        present += is_word || !isnan(cell);
        for (date_order order = DAY_FIRST; order < ORDERS; order++)
            count_date(&counts[order], is_word ? read_date(given->words[fdiv_word_of(cell)], order)
                                       : given->meaning == FDIV_DATES ? cell
                                                                      : NAN);
        best = &counts[counts[MONTH_FIRST].dates > counts[DAY_FIRST].dates];
    }
    bool is_dates = given->meaning == FDIV_DATES ||
                    (best->dates > 0 && present - best->dates <= present / (STRATA / MOST_OTHERS));
    for (date_order order = DAY_FIRST; order < ORDERS; order++)
        side->in_time_order |= is_dates && counts[order].dates == best->dates &&
                               (counts[order].rises == 0) != (counts[order].falls == 0);
    return is_dates;
}

bool fdiv_detect_dates(fdiv_column_reader *reader)
{
    bool any = false;
    for (int s = 0; s < reader->sides; s++)
        any |= holds_dates(&reader->side[s], reader->settings->missing);
    return any;
}

/* The order in which alone one of the side's dates can be read; ORDERS if there is none. */
static date_order find_order(const fdiv_reader_side *side)
{
    for (size_t w = 0; w < side->given->word_count; w++) {
        const char *word = side->given->words[w];
        size_t digits = strspn(word, "0123456789");
        if (digits == 0 || digits > 2) /* a name or the year comes first */
            continue;
        bool fits_day_first = !isnan(read_date(word, DAY_FIRST));
        if (fits_day_first == isnan(read_date(word, MONTH_FIRST)))
            return fits_day_first ? DAY_FIRST : MONTH_FIRST;
    }
    return ORDERS;
}

static fdiv_status read_side(const fdiv_column_reader *reader, fdiv_reader_side *side,
                             date_order order)
{
    for (size_t w = 0; w < side->given->word_count; w++) {
        if (side->parsed[w].kind <= FDIV_WORD_PLACEHOLDER)
            continue;
        const char *word = side->given->words[w], *fault = NULL;
        double seconds = side->parsed[w].value = read_date(word, order % ORDERS);
        if (isnan(seconds))
            fault = "is not a date like the rest; name it in `missing` if it means a missing value";
        else if (order == ORDERS && seconds != read_date(word, MONTH_FIRST))
            fault = "may have its day or its month first; `dates` says which";
        FDIV_TRY(fault ? fdiv_refuse_word(reader, side, w, fault)
                       : fdiv_advance_at(reader->job, w));
    }
    if (side->plain > 0 && side->given->meaning != FDIV_DATES)
        return FDIV_FAIL(reader->job->error, FDIV_BAD_INPUT,
                         "%s, column '%s': plain numbers cannot be compared with dates",
                         side->sample->label, fdiv_shorten(reader->column.name, 60).text);
    return fdiv_write_values(reader, side);
}

fdiv_status fdiv_read_dates(fdiv_column_reader *reader)
{
    const char *asked = reader->settings->dates;
    date_order orders[FDIV_SIDES] = {ORDERS, ORDERS};
    for (int s = 0; s < reader->sides; s++)
        orders[s] = !asked                            ? find_order(&reader->side[s])
                    : strcmp(asked, "day_first") == 0 ? DAY_FIRST
                                                      : MONTH_FIRST;
    for (int s = 0; s < reader->sides; s++)
        FDIV_TRY(read_side(reader, &reader->side[s], orders[s] != ORDERS ? orders[s] : orders[!s]));
    return FDIV_OK;
}
