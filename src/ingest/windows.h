/* Windows: the parts that `time` and `every` cut a table into. */
#ifndef FDIV_INGEST_WINDOWS_H
#define FDIV_INGEST_WINDOWS_H

#include "base/sides.h"
#include "ingest/sample.h"

enum { FDIV_WINDOW_PARTS = 8 };

typedef struct {
    fdiv_rows rows;   /* ascending, and at least one */
    size_t first_row; /* its place in the table, in the order of time */
    double start;     /* a time; NaN if the table has none */
    double span;      /* from its first time to its last */
} fdiv_window;

typedef struct {
    fdiv_window *items; /* in the order of time */
    size_t count;
    size_t empty;      /* durations without a row, which get no window */
    bool is_dates;     /* the times count seconds since 1970 */
    uint32_t *part_of; /* each row: its window's number times FDIV_WINDOW_PARTS, plus its part */
} fdiv_windows;

/* `times` is left alone if there is no column `given->time`. */
fdiv_status fdiv_read_times(fdiv_job *job, const fdiv_sample *sample,
                            const fdiv_ingest_settings *given, double **times, bool *is_dates);

/* Durations start at the first row's midnight or, if shorter than a day, at a multiple of
 * themselves. A table that is no longer than `every`, which may be all 0, is one window. The sample
 * has a label, and may lack the column `settings->time` unless `every` is a duration. */
fdiv_status fdiv_cut_windows(fdiv_job *job, const fdiv_sample *sample,
                             const fdiv_ingest_settings *settings, fdiv_span_of_rows every,
                             fdiv_windows *windows);

/* Some rows of a sample, as a sample that borrows from it. They are ascending picks, at least one.
 */
fdiv_status fdiv_sample_take(fdiv_job *job, const fdiv_sample *whole, fdiv_rows rows,
                             fdiv_sample *part);

/* The window, or the run of windows, that the options `window` and `every` name. */
fdiv_status fdiv_take_window(fdiv_job *job, const fdiv_sample *whole, const fdiv_options *options,
                             fdiv_sample *part);

/* The two runs of rows, in the order of time, that the option `cut` names. */
fdiv_status fdiv_take_cut(fdiv_job *job, const fdiv_sample *whole, const fdiv_options *options,
                          fdiv_sample parts[FDIV_SIDES]);

typedef struct {
    uint64_t hash;  /* of the cells */
    size_t changes; /* the rows that differ from the row before */
} fdiv_fingerprint;

/* Of the first `rows` rows. In the hash, the order of the columns does not count, nor does
 * that of the rows, unless most rows tie: two such tables may well be equal but for their order. */
fdiv_status fdiv_sample_fingerprint(fdiv_job *job, const fdiv_sample *sample, size_t rows,
                                    fdiv_fingerprint *fingerprint);

#endif
