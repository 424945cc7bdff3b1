#include "jobs/timeline.h"

#include "base/calendar.h"

#include <math.h>
#include <string.h>

void fdiv_put_time(fdiv_result *record, const char *name, double time, bool is_dates)
{
    fdiv_date_text date = fdiv_spell_date(is_dates ? time : NAN, 'T');
    if (*date.text)
        fdiv_put_text(record, name, "%s", date.text);
    else if (time >= 0 && time < 0x1p53 && time == floor(time))
        fdiv_put_count(record, name, (size_t)time);
    else
        fdiv_put_number(record, name, time);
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
        out = *word == '\''                ? fdiv_copy_text(out, is_python ? "\\'" : "'\\''")
              : *word == '\\' && is_python ? fdiv_copy_text(out, "\\\\")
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
