/* What the results of `monitor` and `changes` share. */
#ifndef FDIV_JOBS_TIMELINE_H
#define FDIV_JOBS_TIMELINE_H

#include "options/options.h"
#include "result/result.h"

/* A date as ISO 8601 text in UTC, with the time of day unless that is midnight; or a number. */
void fdiv_put_time(fdiv_result *record, const char *name, double time, bool is_dates);

/* As a word of the shell, or a string of Python. */
fdiv_status fdiv_quote(fdiv_job *job, const char *word, bool is_python, const char **quoted);

/* Those of the `options`, from fdiv_options_spell, that the command `explain` or its call needs. */
fdiv_status fdiv_spell_for_explain(fdiv_job *job, fdiv_list options, bool is_python,
                                   const char **text);

#endif
