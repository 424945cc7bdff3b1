/* Which relations become features: those in whose residuals the sides differ most. */
#ifndef FDIV_RATIO_RELATION_CHOICE_H
#define FDIV_RATIO_RELATION_CHOICE_H

#include "features/relations.h"

enum { FDIV_MOST_RELATIONS = 4 };

/* On the `rows` of each side. `chosen` has room for FDIV_MOST_RELATIONS. */
fdiv_status fdiv_choose_relations(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                  fdiv_relation *chosen, size_t *count);

#endif
