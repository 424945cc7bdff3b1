#include "arrow/pandas.h"

#include "base/calendar.h"
#include "base/numeric.h"
#include "base/text.h"

#include <string.h>

enum { VALUE_SIZE = 128 };

static size_t take_count(const char **at)
{
    int32_t count = 0;
    memcpy(&count, *at, sizeof count);
    *at += sizeof count;
    return count > 0 ? (size_t)count : 0;
}

/* Metadata is a count, and then that many keys and values, each after its length. `value` starts
 * zeroed, and gets as much as fits. */
static void find_value(const char *metadata, const char *key, char value[VALUE_SIZE])
{
    for (size_t left = metadata ? take_count(&metadata) : 0; left > 0; left--) {
        size_t length = take_count(&metadata);
        bool is_key = length == strlen(key) && memcmp(metadata, key, length) == 0;
        metadata += length;
        length = take_count(&metadata);
        memcpy(value, metadata, is_key ? fdiv_min(length, VALUE_SIZE - 1) : 0);
        metadata += length;
    }
}

/* Which of the names of three letters follows the dash, as in Q-MAR; 0 without any. */
static int anchor_of(const char *dash, const char *names)
{
    for (int i = 0; *dash == '-' && names[3 * i]; i++)
        if (strncmp(dash + 1, names + 3 * i, 3) == 0)
            return i;
    return 0;
}

fdiv_arrow_period fdiv_arrow_period_of(const struct ArrowSchema *schema)
{
    static const struct {
        const char *names; /* those of pandas 1 too */
        fdiv_arrow_period period;
    } frequencies[] = {{"Y A", {'M', 12, 0}},     {"Q", {'M', 3, 0}},
                       {"M", {'M', 1, 0}},        {"B", {'B', 1, 0}},
                       {"D", {'S', FDIV_DAY, 0}}, {"W", {'S', 7 * FDIV_DAY, -10 * FDIV_DAY}},
                       {"h H", {'S', 3600, 0}},   {"min T", {'S', 60, 0}},
                       {"s S", {'S', 1, 0}},      {"ms L", {'S', 1e-3, 0}},
                       {"us U", {'S', 1e-6, 0}},  {"ns N", {'S', 1e-9, 0}}};
    char name[VALUE_SIZE] = "", about[VALUE_SIZE] = "";
    find_value(schema->metadata, "ARROW:extension:name", name);
    if (strcmp(name, "pandas.period") != 0)
        return (fdiv_arrow_period){0};
    /* As in {"freq": "2W-TUE"}. Ordinals count single weeks all the same. */
    find_value(schema->metadata, "ARROW:extension:metadata", about);
    const char *at = about + strcspn(about, ":");
    at += strspn(at, ": \"0123456789");
    size_t length = strcspn(at, "-\"");
    fdiv_format(name, sizeof name, "%.*s", (int)length, at);
    for (size_t i = 0; i < FDIV_COUNT(frequencies); i++) {
        if (!fdiv_is_among(name, frequencies[i].names))
            continue;
        fdiv_arrow_period period = frequencies[i].period;
        period.first += period.step == 'M'
                            ? -anchor_of(at + length, "DECNOVOCTSEPAUGJULJUNMAYAPRMARFEBJAN")
                            : FDIV_DAY * anchor_of(at + length, "SUNMONTUEWEDTHUFRISAT");
        return period;
    }
    return (fdiv_arrow_period){0};
}

const char *fdiv_arrow_brackets_of(const struct ArrowSchema *schema)
{
    char name[VALUE_SIZE] = "", about[VALUE_SIZE] = "";
    find_value(schema->metadata, "ARROW:extension:name", name);
    if (strcmp(name, "pandas.interval") != 0 || schema->n_children != 2)
        return NULL;
    /* As in {"subtype": "int64", "closed": "right"}. */
    find_value(schema->metadata, "ARROW:extension:metadata", about);
    return strstr(about, "\"left\"")      ? "[)"
           : strstr(about, "\"both\"")    ? "[]"
           : strstr(about, "\"neither\"") ? "()"
                                          : "(]";
}

double fdiv_arrow_start_of(fdiv_arrow_period period, double ordinal)
{
    double steps = period.first + period.steps * ordinal;
    if (period.step == 'B') /* 1970 began on a Thursday */
        return FDIV_DAY * (steps + 2 * floor((steps + 3) / 5));
    if (period.step == 'S')
        return steps;
    if (!(fabs(steps) < 1e9))
        return NAN;
    return (double)fdiv_seconds_of((fdiv_date){.year = 1970, .month = 1 + (int)steps, .day = 1});
}
