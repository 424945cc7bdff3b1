/* What a job compares: reading it, and describing it in the result. */
#ifndef FDIV_JOBS_INPUT_H
#define FDIV_JOBS_INPUT_H

#include "data/find_units.h"
#include "divergence/divergence.h"
#include "profile/compare.h"
#include "result/run.h"

/* Two samples of rows, or a comparison in which a side is a profile. */
typedef struct {
    const fdiv_pair *pair; /* all rows, or else the comparison's `sample`, which may be NULL */
    const fdiv_comparison *profiles; /* NULL for rows */
} fdiv_input;

typedef struct {
    fdiv_search_effort effort; /* in finding the units of rows */
    bool is_lenient;           /* the job lists the problems, unreadable cells among them */
    bool rounds_always;        /* the job looks at how values are rounded */
    bool wants_directions;     /* of profiles */
    bool wants_as_data;        /* likewise: the second reading of duplicates */
} fdiv_input_settings;

fdiv_status fdiv_read_input(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                            fdiv_input_settings settings, fdiv_input *input);

/* For the jobs that take only rows: a pair, with its units. */
fdiv_status fdiv_read_pair(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                           fdiv_input_settings settings, fdiv_pair *pair);

static inline size_t fdiv_input_width(fdiv_input input)
{
    return input.profiles ? input.profiles->width : input.pair->width;
}

static inline bool fdiv_input_is_short_series(fdiv_input input, size_t column)
{
    return input.profiles ? fdiv_is_short_counted(input.profiles, column)
                          : fdiv_is_short_series(input.pair, column);
}

/* Of all the rows, also those that a profile only counted. */
static inline const fdiv_units *fdiv_input_units(fdiv_input input)
{
    return input.profiles ? &input.profiles->units : &input.pair->units;
}

static inline fdiv_problems fdiv_input_problems(fdiv_input input)
{
    return input.profiles ? input.profiles->problems : input.pair->problems;
}

/* Puts what was compared: `samples`, `rows`, `columns`, `ignored`, `missing`, `block`,
 * `effective_rows` and `duplicates`. */
void fdiv_put_input(fdiv_result *record, fdiv_input input);

void fdiv_put_problems(fdiv_result *result, fdiv_input input);

size_t fdiv_input_missing(fdiv_input input, size_t column, int side);

/* The named divergence of a report or an explanation, which is js by default. */
fdiv_status fdiv_choose_one_divergence(fdiv_job *job, const fdiv_options *options, const char *user,
                                       fdiv_divergence *divergence);

#endif
