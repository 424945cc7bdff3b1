/* The search for relations: robust regression of a column on a few others, by forward selection and
 * iteratively reweighted least squares. It is blind to which row is whose, so overfitting makes
 * neither side's residuals the smaller, and a permutation test of them stays exact. Only the
 * columns' decimals are read from each side. */
#ifndef FDIV_FEATURES_RELATION_SEARCH_H
#define FDIV_FEATURES_RELATION_SEARCH_H

#include "features/relations.h"

enum { FDIV_RELATION_ROWS = 512, FDIV_MOST_FOUND_RELATIONS = 12 };

typedef struct {
    const fdiv_pair *pair;
    const bool *is_usable; /* for each column; NULL if all are */
    const fdiv_rows *rows; /* of each side; pooled, P's come first */
    const uint32_t *picks; /* among those, of which the first FDIV_RELATION_ROWS serve */
    size_t count;
} fdiv_relation_input;

/* `relations` has room for FDIV_MOST_FOUND_RELATIONS. Each has two terms or more: the response, and
 * then the regressor that explains most of it. */
fdiv_status fdiv_relation_search(fdiv_job *job, const fdiv_relation_input *input,
                                 fdiv_relation *relations, size_t *count);

#endif
