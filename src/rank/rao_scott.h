/* How weights and units change the second-order term of the error: the corrections of Rao and Scott
 * (1981). When P = Q the plug-in is
 *
 *     f''(1) / 2 times the sum over j of lambda_j T_j^2,
 *
 * where T_j is the difference between the sides' means of score j. For ranks the scores are the
 * Legendre polynomials, and lambda_j = K! (K + 1)! / ((K - j)! (K + j + 1)!). For categories they
 * are indicators, as in Pearson's chi-square. The bias grows with the mean design effect of all the
 * scores, which is far from that of the one influence where units move only a few of them. */
#ifndef FDIV_RANK_RAO_SCOTT_H
#define FDIV_RANK_RAO_SCOTT_H

#include "rank/scores.h"

typedef struct {
    double rows[FDIV_SIDES]; /* so many independent rows of equal weight would have the same bias */
    /* The term's variance over that of a single chi-square with its mean, which is one over
     * Satterthwaite's degrees of freedom. 0 if it is not known. */
    double concentration;
    double *of_label; /* each category's design effect over the mean; NULL if none is known */
} fdiv_second_order;

fdiv_status fdiv_second_order_at(fdiv_job *job, const fdiv_scores *scores, size_t order,
                                 fdiv_second_order *found);

#endif
