/* Two short stretches of one slow series differ as two random walks do, and no block within them
 * can show how far. So such a column is judged by a model, the Ornstein-Uhlenbeck process, or
 * AR(1). Its rate of reversion r comes from von Neumann's ratio, as in the unit-root test of Sargan
 * and Bhargava (1983). With q the mean squared step from row to row and s^2 the variance in a
 * stretch,
 *
 *     r = q / (2 s^2), less a bias over n,       tau = 2 / r,
 *     Var(mean of n rows) = q / (2 r) * 2 (c - 1 + exp(-c)) / c^2,   with c = n r.
 *
 * Means that are further apart than that, or steps of another size, are a difference. Where steps
 * grow with the level, the model is of the logarithms. Noise around a series would pass for
 * reversion, so it is averaged out, unless it is the larger part. */
#ifndef FDIV_DATA_SHORT_SERIES_H
#define FDIV_DATA_SHORT_SERIES_H

#include "data/pair.h"

/* One side of a column of numbers, in time order. */
typedef struct {
    double rows, missing;
    double chains; /* each is an independent start */
    double mean, variance;
    double squared_step; /* q */
    double moves;        /* how many of the steps that q rests on are not 0 */
} fdiv_stretch;

/* How both sides of a column are read. */
typedef struct {
    size_t fewest_rows; /* those of the shorter side */
    size_t period;      /* of so many series that are saved in turn, their mean is measured */
    bool is_smoothed;   /* by means of consecutive turns */
    bool takes_logs;    /* the mean is then NaN unless all values are positive */
} fdiv_stretch_reading;

/* The lag of the steps: long enough that a smooth series shows its reversion. */
size_t fdiv_stretch_lag(size_t fewest_rows);

fdiv_stretch fdiv_measure_stretch(fdiv_values values, fdiv_rows rows, fdiv_stretch_reading reading);

/* Whether the steps are clearly more even in logarithms, by the likelihood of Box and Cox (1964).
 * Never for sides that are as far apart as a change of units would put them. */
bool fdiv_logs_fit_better(const fdiv_stretch plain[FDIV_SIDES],
                          const fdiv_stretch logs[FDIV_SIDES]);

/* Whether the sides take many steps, of one size, and have as many values missing. */
bool fdiv_move_alike(const fdiv_stretch *p, const fdiv_stretch *q);

/* The autocorrelation time, if the sides look like two stretches of one series and one of them is
 * too short to be compared by blocks. Otherwise 0. The level is shared among so many `columns` of
 * series. */
double fdiv_time_if_short(const fdiv_stretch sides[FDIV_SIDES], size_t columns);

/* The note for `count` such columns. */
fdiv_status fdiv_note_short_series(fdiv_job *job, const char *first, size_t count);

#endif
