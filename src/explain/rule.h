/* Rules: a few conditions on single columns that must all hold. The search adds the best condition,
 * refits each given the others, and charges each the nats that it takes to describe it (minimum
 * description length). It is Friedman and Fisher's bump hunting, on bins. */
#ifndef FDIV_EXPLAIN_RULE_H
#define FDIV_EXPLAIN_RULE_H

#include "explain/evidence.h"

enum { FDIV_MOST_CONDITIONS = 3 };

/* The bins that pass: an interval of numbers, some labels, or missing values. */
typedef struct {
    uint32_t column;
    bool passes[FDIV_BYTE_BINS];
    double cost; /* in nats */
} fdiv_condition;

typedef struct {
    size_t count;
    fdiv_condition conditions[FDIV_MOST_CONDITIONS];
    fdiv_score_sums inside;
    double gain; /* half the contrast of its rows with the others, less the costs */
} fdiv_rule;

typedef struct {
    const fdiv_pooled *pooled;
    const fdiv_score_sums *of_row;
    fdiv_rows rows; /* to search on */
    const uint32_t *columns;
    const double *costs; /* of using each of those */
    size_t column_count;
    bool is_shown;       /* a condition lists few labels, and none that results must not name */
    double least_share;  /* of the gain, that a further condition must add */
    uint32_t *workspace; /* for as many rows */
} fdiv_rule_search;

/* The best rule whose rows' mean residual lies to this `sign` of the others'. It may have no
 * conditions, and then gains 0. */
fdiv_rule fdiv_find_rule(const fdiv_rule_search *settings, int sign);

static inline bool fdiv_rule_holds(const fdiv_pooled *pooled, const fdiv_rule *rule, size_t row)
{
    bool holds = true;
    for (const fdiv_condition *it = rule->conditions; it < rule->conditions + rule->count; it++)
        holds &= it->passes[pooled->columns[it->column].bin_of[row]];
    return holds;
}

/* The text of a bin's one label, or NULL if it has several or results must not name it. */
const char *fdiv_name_of_bin(const fdiv_pooled *pooled, size_t column, size_t bin);

#endif
