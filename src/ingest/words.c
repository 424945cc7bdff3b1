#include "ingest/words.h"

#include "base/numeric.h"

#include <string.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Steps over the first of `choices` that the text starts with. The list ends in NULL. */
static bool skip(const char **at, const char *const *choices)
{
    for (; *choices; choices++)
        if (**at == **choices && strncmp(*at, *choices, strlen(*choices)) == 0) {
            *at += strlen(*choices);
            return true;
        }
    return false;
}

#define SKIP(at, ...) skip(at, (const char *const[]){__VA_ARGS__, NULL})
#define SKIP_SPACE(at) SKIP(at, " ", NO_BREAK_SPACE, "\u202f")
#define SKIP_MINUS(at) SKIP(at, "-", "\u2212")
#define SKIP_CURRENCY(at) SKIP(at, "$", "€", "£", "¥", "₹")

char *fdiv_trim(char *word)
{
    const char *start = word;
    while (SKIP(&start, " ", "\t", "\r", "\n", NO_BREAK_SPACE))
        continue;
    word += start - word;
    for (char *end = word + strlen(word); end > word; *end = '\0') {
        if (strchr(" \t\r\n", end[-1]))
            end--;
        else if (end - word >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            break;
    }
    return word;
}

bool fdiv_spells_missing(const char *word, fdiv_list declared)
{
    for (size_t i = 0; i < declared.count; i++)
        if (strcmp(word, declared.items[i]) == 0)
            return true;
    return !*word ||
           (strchr("Nn#<\\-(", *word) &&
            fdiv_is_among(word, "NA na N/A n/a NaN nan NAN -nan NULL null Null (null) NaT <NA> "
                                "#N/A #NA \\N"));
}

bool fdiv_is_placeholder(const char *word)
{
    return strchr("-?.Nn\xe2", *word) && strnlen(word, 5) < 5 &&
           fdiv_is_among(word, "- -- --- – — ? . .. None none nil n.a. N.A.");
}

bool fdiv_read_truth(const char *word, double *truth)
{
    *truth = fdiv_compare_caseless(word, "true", SIZE_MAX) == 0;
    return *truth != 0 || fdiv_compare_caseless(word, "false", SIZE_MAX) == 0;
}

bool fdiv_read_truth_letter(const char *word, double *truth)
{
    *truth = *word == 't' || *word == 'T';
    return (*truth != 0 || *word == 'f' || *word == 'F') && !word[1];
}

/* A number's plain spelling, for strtod. */
typedef struct {
    char text[400];
    size_t length;
} spelling;

static size_t take_digits(const char **at, spelling *plain)
{
    size_t count = strspn(*at, DIGITS);
    memcpy(plain->text + plain->length, *at, count);
    plain->length += count;
    *at += count;
    return count;
}

/* After the first digits: groups of three, though in India all but the last have two. */
static void take_groups(const char **at, char mark, spelling *plain)
{
    spelling grouped = {.length = 0};
    const char *next = *at;
    size_t whole = 0;
    while (SKIP(&next, mark == '.' ? "," : ".", "'", "’") || SKIP_SPACE(&next)) {
        size_t count = take_digits(&next, &grouped);
        if (count == 3) {
            *at = next;
            whole = grouped.length;
        } else if (count != 2 || whole > 0 || mark != '.') {
            break;
        }
    }
    memcpy(plain->text + plain->length, grouped.text, whole);
    plain->length += whole;
}

static void take_exponent(const char **at, spelling *plain)
{
    const char *next = *at;
    if (!SKIP(&next, "e", "E"))
        return;
    bool negative = !SKIP(&next, "+") && SKIP_MINUS(&next);
    if (strspn(next, DIGITS) == 0)
        return;
    plain->text[plain->length++] = 'e';
    plain->text[plain->length++] = negative ? '-' : '+';
    take_digits(&next, plain);
    *at = next;
}

static bool read_magnitude(const char **at, char mark, double *number)
{
    spelling plain;
    plain.length = 0;
    bool may_group = **at != '0';
    size_t digits = take_digits(at, &plain);
    if (may_group && digits >= 1 && digits <= 3 && **at != mark)
        take_groups(at, mark, &plain);
    if (**at == mark) {
        ++*at;
        plain.text[plain.length++] = '.';
        digits += take_digits(at, &plain);
    }
    take_exponent(at, &plain);
    plain.text[plain.length] = '\0';
    return digits > 0 && fdiv_parse_number(plain.text, number);
}

/* The rest of h:mm or h:mm:ss, after the hours. */
static bool read_clock(const char **at, char mark, double *seconds)
{
    *seconds *= 3600;
    for (int scale = 60; scale >= 1 && SKIP(at, ":"); scale /= 60) {
        double part = 0;
        if (strspn(*at, DIGITS) != 2 || !read_magnitude(at, mark, &part) || part >= 60)
            return false;
        *seconds += scale * part;
    }
    return **at == '\0';
}

/* The rest of "2 days 07:30:00", after the days. Only those have the sign: pandas and Python write
 * minus one hour as "-1 days +23:00:00" and "-1 day, 23:00:00". */
static bool read_days(const char *at, char mark, double *seconds)
{
    double clock = 0;
    if (!SKIP(&at, "days, ", "days ", "day, ", "day "))
        return false;
    bool is_negative = !SKIP(&at, "+") && SKIP_MINUS(&at);
    if (!read_magnitude(&at, mark, &clock) || *at != ':' || !read_clock(&at, mark, &clock))
        return false;
    *seconds = *seconds * 86400 + (is_negative ? -clock : clock);
    return true;
}

const char *fdiv_read_number(const char *word, char mark, double *number)
{
    enum { LONGEST_SUFFIX = 8, LONGEST_WORD = sizeof((spelling *)0)->text - 4 };
    const char *at = word;
    int letter = *at | 0x20;
    if (letter >= 'a' && letter <= 'z' && letter != 'i') /* most text */
        return NULL;
    bool bracketed = SKIP(&at, "(");
    bool negative = !SKIP(&at, "+") && SKIP_MINUS(&at);
    if (SKIP_CURRENCY(&at)) {
        SKIP_SPACE(&at);
        negative = negative || SKIP_MINUS(&at);
    }
    if (fdiv_compare_caseless(at, "inf", SIZE_MAX) == 0 ||
        fdiv_compare_caseless(at, "infinity", SIZE_MAX) == 0) {
        *number = INFINITY;
        at += strlen(at);
    } else if (!strchr(DIGITS ".,", *at) || strnlen(at, LONGEST_WORD) == LONGEST_WORD ||
               !read_magnitude(&at, mark, number) ||
               (*at == ':' && !read_clock(&at, mark, number))) {
        return NULL;
    }
    if (!negative && strcmp(at, "-") == 0) /* as accountants may write it */
        negative = SKIP_MINUS(&at);
    SKIP_SPACE(&at);
    if (SKIP(&at, "%"))
        *number /= 100;
    SKIP_CURRENCY(&at);
    if (bracketed && !SKIP(&at, ")"))
        return NULL;
    *number = negative || bracketed ? -*number : *number;
    if (*at == 'd' && read_days(at, mark, number))
        return "";
    return strlen(at) <= LONGEST_SUFFIX && !strpbrk(at, DIGITS ",") ? at : NULL;
}
