/* Describing a binned column: its quantiles, what changed, and its chart. */
#ifndef FDIV_JOBS_REPORT_PORTRAIT_H
#define FDIV_JOBS_REPORT_PORTRAIT_H

#include "bins/column.h"
#include "result/result.h"

/* These three are of a side's values that are there, of which there must be some. Values are taken
 * as even within a cell. */
double fdiv_binned_quantile(const fdiv_binned_column *binned, int side, double share);
double fdiv_binned_share_below(const fdiv_binned_column *binned, int side, double x);

static inline double fdiv_binned_share(const fdiv_binned_column *binned, int side, size_t cell)
{
    return fdiv_histogram_in(&binned->histogram, side, cell) /
           fdiv_histogram_rows(&binned->histogram, side);
}

typedef struct {
    char text[40];
} fdiv_numeral;

/* A number or a date as a person would write it, with enough digits to show a `step`. */
fdiv_numeral fdiv_spell(const fdiv_column *column, double x, double step);

/* Puts `changes`: what differs, in words. Without `drifted`, only what needs no test. */
void fdiv_put_changes(fdiv_result *record, const fdiv_binned_column *binned, bool drifted);

/* Puts `chart`: both sides' shares in the same few bars. */
void fdiv_put_chart(fdiv_result *record, const fdiv_binned_column *binned);

#endif
