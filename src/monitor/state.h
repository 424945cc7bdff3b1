/* All that a monitor keeps between windows, and its stored form (docs/monitor-format.md). */
#ifndef FDIV_MONITOR_STATE_H
#define FDIV_MONITOR_STATE_H

#include "monitor/evidence.h"

enum { FDIV_RECENT_WINDOWS = 128, FDIV_KNOWN_WINDOWS = 4096 };

/* What was found in one window. */
typedef struct {
    uint64_t fingerprint;
    double number, rows;
    double first_row; /* among all the rows that the monitor has counted */
    double start;     /* a time; NaN without one */
    double place;     /* its number within the table `label`; NaN if it is the whole table */
    double value, low, high;
    double evidence;
    double began, began_start; /* with an alarm: the window in which the change probably began */
    bool is_dates, alarm;
    char label[192];
    char problem[256]; /* the description of the first new one; or empty */
} fdiv_window_record;

/* Rows that were counted. A window that has grown has several such entries. */
typedef struct {
    uint64_t fingerprint; /* with the alarm in the lowest bit */
    uint64_t number;      /* of their window */
} fdiv_known_rows;

/* What windows change. Its size is fixed, and window n has the place n modulo an array's length. */
typedef struct {
    uint64_t count; /* of the windows so far */
    double rows;
    fdiv_window_runs runs;
    fdiv_window_record *recent;
    float *values;    /* [recent window][column]: its divergence, or NaN */
    uint8_t *drifted; /* likewise: as fdiv_name_columns marks it */
    uint64_t known_count;
    fdiv_known_rows *known;
    uint64_t *problems; /* hashes of the latest window's, and then zeros */
    fdiv_arena arena;
} fdiv_history;

struct fdiv_monitor_state {
    fdiv_list settings;   /* as fdiv_options_spell gives them */
    fdiv_options options; /* the same */
    const char *label;    /* of the reference */
    uint64_t fingerprint; /* likewise */
    bool is_from_profile;
    fdiv_list notes; /* on the reference */
    const char *stored_profile;
    size_t stored_size;
    struct fdiv_profile profile;
    fdiv_baseline baseline;
    size_t ordinary_count;
    uint64_t *ordinary_problems; /* hashes of those that the reference's own windows have */
    fdiv_history history;
    fdiv_arena arena; /* holds this struct too */
};

/* A window has at most one for each column, and one for duplicates. */
static inline size_t fdiv_most_problems(const fdiv_baseline *baseline)
{
    return baseline->frame->schema.width + baseline->frame->schema.ignored_count + 1;
}

/* A copy of `from`, or an empty history if that is NULL. Free its arena, even if this fails. */
fdiv_status fdiv_history_new(fdiv_job *job, const fdiv_baseline *baseline, const fdiv_history *from,
                             fdiv_history *history);

/* `bytes` comes from malloc. Of the state, `options` and `arena` are not read. */
fdiv_status fdiv_state_encode(fdiv_job *job, const fdiv_monitor_state *state, char **bytes,
                              size_t *size);
fdiv_status fdiv_state_decode(fdiv_job *job, const char *bytes, size_t size,
                              fdiv_monitor_state **decoded);

#endif
