/* The flow blurs a hard edge of the target, such as the 0 of an amount, so some particles end
 * beyond it. They are brought back into the target's range at the end. */
#ifndef FDIV_TRANSPORT_SUPPORT_H
#define FDIV_TRANSPORT_SUPPORT_H

#include "transport/scaling.h"

/* The least and the greatest value of a column of the target. */
typedef struct {
    double edges[2];
    bool is_atom[2]; /* several rows have the value */
} fdiv_support;

fdiv_support fdiv_support_of(const fdiv_table *table, size_t column);

/* Reflects standardised values at each edge that is no atom, which undoes the blur without piling
 * them up there. They keep their order. The reader clamps what still lies outside. */
fdiv_status fdiv_support_reflect(fdiv_job *job, const fdiv_support *support,
                                 const fdiv_column_map *map, float *values, size_t count);

#endif
