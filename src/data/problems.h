/* Problems: faults of a table that no divergence need show. */
#ifndef FDIV_DATA_PROBLEMS_H
#define FDIV_DATA_PROBLEMS_H

#include <stddef.h>

#define FDIV_PROBLEM_KINDS(KIND)                                                                   \
    KIND(ABSENT, "absent")                                                                         \
    KIND(EMPTY, "empty")                                                                           \
    KIND(UNREADABLE, "unreadable")                                                                 \
    KIND(OTHER_KIND, "other_kind")                                                                 \
    KIND(UNREADABLE_CELLS, "unreadable_cells")                                                     \
    KIND(MISSING, "missing")                                                                       \
    KIND(DISTINCT, "distinct")                                                                     \
    KIND(DUPLICATES, "duplicates")                                                                 \
    KIND(MEMORISED, "memorised")

#define FDIV_PROBLEM_CONSTANT(constant, name) FDIV_PROBLEM_##constant,
typedef enum { FDIV_PROBLEM_KINDS(FDIV_PROBLEM_CONSTANT) } fdiv_problem_kind;

#define FDIV_PROBLEM_NAME(constant, name) name,
static inline const char *fdiv_problem_name(fdiv_problem_kind kind)
{
    static const char *const names[] = {FDIV_PROBLEM_KINDS(FDIV_PROBLEM_NAME)};
    return names[kind];
}

typedef struct {
    const char *column; /* NULL for a problem of whole rows */
    fdiv_problem_kind kind;
    const char *description; /* which names the column, and any option that accepts the problem */
} fdiv_problem;

typedef struct {
    fdiv_problem *items;
    size_t count;
} fdiv_problems;

#endif
