/* The steps of the monitor's public functions. */
#ifndef FDIV_JOBS_MONITOR_STEPS_H
#define FDIV_JOBS_MONITOR_STEPS_H

#include "ingest/windows.h"
#include "jobs/input.h"
#include "monitor/state.h"

/* start.c. `first` is a window that tells their length where `every` does not, or NULL. */
fdiv_status fdiv_start_monitor(fdiv_job *job, const fdiv_options *options,
                               const fdiv_sample *reference, const fdiv_sample *first,
                               fdiv_monitor_state **state);

/* start.c: what tells one reference from another. */
fdiv_status fdiv_reference_fingerprint(fdiv_job *job, const fdiv_sample *reference,
                                       uint64_t *fingerprint);

/* window.c: a window's rows against the reference's profile. It leaves no notes. */
fdiv_status fdiv_compare_window(fdiv_job *job, const fdiv_options *options,
                                const struct fdiv_profile *profile, const fdiv_sample *rows,
                                bool is_joint, fdiv_comparison *comparison);

/* Of its column and kind; never 0. */
uint64_t fdiv_hash_problem(const fdiv_problem *problem);

static inline bool fdiv_has_hash(const uint64_t *hashes, size_t count, uint64_t hash)
{
    while (count > 0 && hashes[count - 1] != hash)
        count--;
    return count > 0;
}

/* A window as a result shows it. */
typedef struct {
    fdiv_window_record record;
    float *values; /* for each column */
    uint8_t *drifted;
    const fdiv_problems *problems; /* NULL where they were not kept */
    bool is_repeat;
    bool has_grown; /* from the latest window, which it replaces */
    bool is_late;   /* it starts before the window that was counted last */
} fdiv_judged_window;

/* window.c: compares the rows, and adds them to the history unless it has them. The record has its
 * `fingerprint`, `label`, `place` and `is_dates`. What is left in the job's arena serves only
 * `judged`. */
fdiv_status fdiv_judge_window(fdiv_job *job, const fdiv_monitor_state *state,
                              const fdiv_sample *rows, const fdiv_window *window,
                              fdiv_history *history, fdiv_judged_window *judged);

/* The evidence at which an alarm is raised, as a logarithm. */
double fdiv_alarm_threshold(const fdiv_monitor_state *state);

/* put.c: a result as it is built. */
typedef struct {
    const fdiv_monitor_state *state;
    fdiv_result *result, *windows;
    size_t count, alarms, new_windows, new_alarms, grown, late;
    double rows;
    const char *options; /* of the command that explains a window */
} fdiv_timeline;

fdiv_status fdiv_timeline_start(fdiv_job *job, const fdiv_monitor_state *state, fdiv_result *result,
                                fdiv_timeline *timeline);
fdiv_status fdiv_timeline_add(fdiv_job *job, fdiv_timeline *timeline,
                              const fdiv_judged_window *window);
fdiv_status fdiv_timeline_finish(fdiv_job *job, const fdiv_timeline *timeline,
                                 const fdiv_history *history, const char *label);

#endif
