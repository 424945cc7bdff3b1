/* The search for relations. It is blind to which row is whose, so overfitting makes neither side's
 * residuals the smaller, and a permutation test of them stays exact. Only the columns' decimals are
 * read from each side. */
#ifndef FDIV_FEATURES_RELATION_SEARCH_H
#define FDIV_FEATURES_RELATION_SEARCH_H

#include "features/relations.h"

enum { FDIV_RELATION_ROWS = 512, FDIV_MOST_LINEAR = 12, FDIV_MOST_DEPENDENCIES = 4 };
enum { FDIV_MOST_FOUND_RELATIONS = FDIV_MOST_LINEAR + FDIV_MOST_DEPENDENCIES };

typedef struct {
    const fdiv_pair *pair;
    const bool *is_usable; /* for each column; NULL if all are */
    const fdiv_rows *rows; /* of each side; pooled, P's come first */
    const uint32_t *picks; /* among those, in random order; most work is on FDIV_RELATION_ROWS */
    size_t count;
} fdiv_relation_input;

/* `relations` has room for FDIV_MOST_FOUND_RELATIONS, and their tables stay in the arena. Each has
 * two terms or more: the response, and then the column that explains most of it. */
fdiv_status fdiv_relation_search(fdiv_job *job, const fdiv_relation_input *input,
                                 fdiv_relation *relations, size_t *count);

/* ---- Its two parts, which each add to `count` relations, and what they share ----------------- */

fdiv_status fdiv_linear_search(fdiv_job *job, const fdiv_relation_input *input,
                               fdiv_relation *relations, size_t *count);
fdiv_status fdiv_dependency_search(fdiv_job *job, const fdiv_relation_input *input,
                                   fdiv_relation *relations, size_t *count);

/* Lists the first usable columns of one kind, and gives their number. */
size_t fdiv_relation_columns(const fdiv_relation_input *input, bool of_labels, size_t most,
                             size_t *columns);

/* In the i-th picked row. */
static inline double fdiv_relation_value(const fdiv_relation_input *input, size_t column, size_t i)
{
    size_t row = input->picks[i], of_p = input->rows[FDIV_P].count;
    bool in_q = row >= of_p;
    return fdiv_value_at(input->pair->side[in_q].values[column], input->rows[in_q],
                         row - in_q * of_p);
}

#endif
