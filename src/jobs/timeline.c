#include "jobs/timeline.h"

#include <math.h>
#include <string.h>
#include <time.h>

void fdiv_put_time(fdiv_result *record, const char *name, double time, bool is_dates)
{
    const double earliest = -62135596800, latest = 253402300799; /* the years 1 and 9999 */
    double microseconds = round(1e6 * (time - floor(time)));
    struct tm date;
    if (!is_dates || !(time >= earliest && time <= latest) ||
        !gmtime_r(&(time_t){(time_t)floor(time)}, &date)) {
        if (time >= 0 && time < 0x1p53 && time == floor(time))
            fdiv_put_count(record, name, (size_t)time);
        else
            fdiv_put_number(record, name, time);
        return;
    }
    char clock[24] = "";
    if (fmod(time, 86400) != 0)
        fdiv_format(clock, sizeof clock, "T%02d:%02d:%02d.%06.0f", date.tm_hour, date.tm_min,
                    date.tm_sec, fmin(microseconds, 999999));
    fdiv_put_text(record, name, "%04d-%02d-%02d%.*s", date.tm_year + 1900, date.tm_mon + 1,
                  date.tm_mday, microseconds > 0 ? 16 : 9, clock);
}

fdiv_status fdiv_quote(fdiv_job *job, const char *word, bool is_python, const char **quoted)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    *quoted = word;
    if (!is_python && *word && !word[strspn(word, plain)])
        return FDIV_OK;
    char *out = FDIV_NEW(job, char, 4 * strlen(word) + 3);
    *quoted = out;
    for (*out++ = '\''; *word; word++)
        out = *word == '\''                ? stpcpy(out, is_python ? "\\'" : "'\\''")
              : *word == '\\' && is_python ? stpcpy(out, "\\\\")
                                           : (*out = *word, out + 1);
    *out = '\'';
    return FDIV_OK;
}

fdiv_status fdiv_spell_for_explain(fdiv_job *job, fdiv_list options, bool is_python,
                                   const char **text)
{
    const char **words = options.items, *value = NULL;
    *text = "";
    for (size_t k = 0, count = options.count; k + 1 < count; k += 2) {
        bool follows = k > 0 && strcmp(words[k], words[k - 2]) == 0;
        bool goes_on = k + 3 < count && strcmp(words[k], words[k + 2]) == 0;
        if (fdiv_is_among(words[k], "run_length every sample"))
            continue;
        FDIV_TRY(fdiv_quote(job, words[k + 1], is_python, &value));
        if (!is_python)
            FDIV_TRY(fdiv_new_text(job, text, "%s --%s %s", *text, words[k], value));
        else
            FDIV_TRY(fdiv_new_text(job, text, "%s, %s%s%s%s", *text, follows ? "" : words[k],
                                   follows   ? ""
                                   : goes_on ? "=["
                                             : "=",
                                   value, follows && !goes_on ? "]" : ""));
    }
    return FDIV_OK;
}
