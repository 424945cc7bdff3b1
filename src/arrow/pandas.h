/* pandas' extension types. A period is stored as its ordinal, and an interval as a struct of its
 * two ends. */
#ifndef FDIV_ARROW_PANDAS_H
#define FDIV_ARROW_PANDAS_H

#include "arrow/abi.h"

typedef struct {
    char step;    /* M for months, B for business days, or S for seconds; 0 if it is no period */
    double steps; /* of one period */
    double first; /* where the period 0 starts, in steps from 1970 */
} fdiv_arrow_period;

fdiv_arrow_period fdiv_arrow_period_of(const struct ArrowSchema *schema);

/* In seconds from 1970. */
double fdiv_arrow_start_of(fdiv_arrow_period period, double ordinal);

/* Such as "(]" for intervals that are closed on the right; NULL if the type is another. */
const char *fdiv_arrow_brackets_of(const struct ArrowSchema *schema);

#endif
