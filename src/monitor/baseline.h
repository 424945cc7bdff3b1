/* What a monitor learns from its reference.
 *
 * A view puts each row into one of a few bins: by a column's value, by whether that is missing or
 * new, by its decimals, by its step from the row before, by the column's residual given the others,
 * by two columns together, or by the mean or mean square of all its normal scores. A score is a
 * function of a view's bin, from 0 to 1. The monitor watches the mean of each score. */
#ifndef FDIV_MONITOR_BASELINE_H
#define FDIV_MONITOR_BASELINE_H

#include "base/decimals.h"
#include "features/normal_scores.h"
#include "profile/profile.h"

enum { FDIV_NO_BIN = 255 }; /* a view leaves the row out; its bins have lower numbers */
enum { FDIV_LINK_FOLDS = 2, FDIV_MOST_TERMS = 32, FDIV_MOST_PAIR_LEVELS = 8 };

typedef enum {
    FDIV_VIEW_VALUES,
    FDIV_VIEW_MISSING,
    FDIV_VIEW_NEW,
    FDIV_VIEW_DECIMALS,
    FDIV_VIEW_STEP,
    FDIV_VIEW_LINK,
    FDIV_VIEW_PAIR,
    FDIV_VIEW_MEAN,
    FDIV_VIEW_MEAN_SQUARE,
    FDIV_VIEW_KINDS
} fdiv_view_kind;

/* Whether the view reads every column that has normal scores. */
static inline bool fdiv_reads_all_numbers(fdiv_view_kind kind)
{
    return kind >= FDIV_VIEW_MEAN;
}

static inline bool fdiv_has_edges(fdiv_view_kind kind)
{
    return kind >= FDIV_VIEW_STEP && kind != FDIV_VIEW_PAIR;
}

/* Whether the view's bins are merged bins of the frame, so that a profile's counts give them. */
static inline bool fdiv_is_counted(fdiv_view_kind kind)
{
    return kind <= FDIV_VIEW_NEW;
}

/* How a column enters a regression. */
typedef enum { FDIV_TERM_SCORE, FDIV_TERM_NUMBER, FDIV_TERM_TABLE } fdiv_term_form;

typedef struct {
    size_t column;
    fdiv_term_form form;
    bool is_needed; /* a row that lacks the column is left out */
    /* For each fold, a coefficient; or for a table, one for each bin of the column's values. */
    float *values;
} fdiv_link_term;

/* A column's residual: the sum of the terms, of which the first is the column's own. */
typedef struct {
    size_t count;
    fdiv_link_term *terms;
    float intercepts[FDIV_LINK_FOLDS];
} fdiv_link;

/* An indicator of some bins, or one of the view's two smooth functions of its bins. */
typedef enum { FDIV_SHAPE_LOCATION, FDIV_SHAPE_SPREAD, FDIV_SHAPE_INTERVAL } fdiv_score_shape;

/* With p its mean, the mean over n effective rows has the variance p (1 - p) v, where
 *
 *     v = dispersion / n + excess + shortness * short_excess.
 *
 * The excess is the ordinary variation between windows, an AR(1) series with the coefficient
 * `persistence`. A window that covers only part of its time has a shortness above 0. */
typedef struct {
    uint8_t shape, first, end; /* an interval has the bins from `first` to `end` - 1 */
    int8_t direction;          /* 1 if only a rise counts, -1 if only a fall, or else 0 */
    float prior;               /* over all views, these add up to 1 */
    float mean, dispersion, excess, persistence, short_excess;
} fdiv_view_score;

typedef struct {
    fdiv_view_kind kind;
    size_t column, other; /* the second only of a pair */
    size_t bins;
    uint8_t *bin_of; /* if counted: for each bin of the frame, and then for the labels it lacks */
    fdiv_link link;
    double *edges;     /* between the bins, if fdiv_has_edges */
    float *shares;     /* of the reference, in each bin */
    float *shapes;     /* [location or spread][bin] */
    float rows;        /* the reference's effective rows that have a bin */
    float freedom;     /* of the variances; 0 where theory gives them */
    float rare_excess; /* while it is learnt: the largest excess of a rare score */
    size_t score_count;
    fdiv_view_score *scores;
    size_t at; /* where its sums start among a window's: first the rows, then each score's */
} fdiv_monitored_view;

typedef struct {
    size_t levels;                     /* a few merged bins of its values, for pairs */
    uint8_t level_of[FDIV_NO_BIN + 1]; /* FDIV_NO_BIN for a missing value */
    fdiv_normal_scores *scores;        /* for each fold; NULL if no link reads its numbers */
    fdiv_location_scale scaling;
} fdiv_monitored_column;

typedef struct {
    const fdiv_frame *frame;
    fdiv_monitored_column *columns;
    size_t view_count;
    fdiv_monitored_view *views;    /* the first are those of the columns' values */
    size_t size;                   /* of a window's sums */
    double fold_share;             /* of the rows that are in fold 0 */
    bool has_duplicates;           /* so a row and its duplicates are one unit */
    size_t windows;                /* that the reference spans; 0 if unknown */
    bool has_variation;            /* ordinary variation was learnt from those */
    double usual_rows, usual_span; /* that nearly all whole windows reach; 0 if unknown */
    double usual_gap;              /* in time between two rows; 0 unless the steps are watched */
} fdiv_baseline;

/* A column's bins in the frame, and one more for the labels that the frame lacks. */
static inline size_t fdiv_fine_bins(const fdiv_frame *frame, size_t column)
{
    return frame->bins[column].count + 1;
}

static inline size_t fdiv_term_size(const fdiv_baseline *baseline, const fdiv_link_term *term)
{
    return term->form == FDIV_TERM_TABLE ? baseline->views[term->column].bins : 1;
}

/* The columns that a view depends on, its own first, unless it reads all. Returns their count. */
static inline size_t fdiv_columns_of_view(const fdiv_monitored_view *view,
                                          size_t columns[FDIV_MOST_TERMS])
{
    size_t count = view->kind == FDIV_VIEW_PAIR ? 2 : 1;
    columns[0] = view->column;
    columns[1] = view->other;
    for (size_t k = 1; k < view->link.count; k++)
        if (view->link.terms[k].is_needed)
            columns[count++] = view->link.terms[k].column;
    return count;
}

/* Sets each view's `at`, and the baseline's `size`. */
static inline void fdiv_place_sums(fdiv_baseline *baseline)
{
    for (size_t v = 0; v < baseline->view_count; v++) {
        baseline->views[v].at = baseline->size;
        baseline->size += baseline->views[v].score_count + 1;
    }
}

#endif
