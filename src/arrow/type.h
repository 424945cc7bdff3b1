/* Arrow's format strings, and the checks of an array that need none of its cells. */
#ifndef FDIV_ARROW_TYPE_H
#define FDIV_ARROW_TYPE_H

#include "arrow/abi.h"
#include "arrow/pandas.h"
#include "base/error.h"

typedef enum {
    FDIV_ARROW_NULL,
    FDIV_ARROW_BOOLEAN,
    FDIV_ARROW_INTEGER, /* also decimals, dates, times and durations */
    FDIV_ARROW_FLOAT,
    FDIV_ARROW_INTERVAL,
    FDIV_ARROW_TEXT, /* also binary */
    FDIV_ARROW_TEXT_VIEW,
    FDIV_ARROW_FIXED_TEXT,
    FDIV_ARROW_DICTIONARY, /* from here on, the cells are in another array */
    FDIV_ARROW_RUNS,
    FDIV_ARROW_LIST,
    FDIV_ARROW_LIST_VIEW,
    FDIV_ARROW_FIXED_LIST,
    FDIV_ARROW_STRUCT, /* from here on, a column is nested */
    FDIV_ARROW_OTHER
} fdiv_arrow_kind;

typedef struct {
    fdiv_arrow_kind kind;
    int64_t size; /* the bytes of a value, an index or an offset; the items of a fixed list */
    bool is_unsigned, is_date;
    int scale;  /* an integer counts 10^-scale: of a second, if it is temporal */
    int factor; /* or so many seconds */
    fdiv_arrow_period period;
    const char *brackets; /* of a struct that holds pandas' intervals; or NULL */
} fdiv_arrow_type;

static inline bool fdiv_arrow_is_nested(fdiv_arrow_type type)
{
    return type.kind >= FDIV_ARROW_STRUCT && !type.brackets;
}

/* These give NULL, or else what is malformed. They look at one array, and at no child's inside. */
const char *fdiv_arrow_type_of(const struct ArrowSchema *schema, fdiv_arrow_type *type);
const char *fdiv_arrow_check(const struct ArrowSchema *schema, fdiv_arrow_type type,
                             const struct ArrowArray *array);

enum { FDIV_ARROW_DEEPEST = 32 }; /* which also ends a schema that holds itself */

/* The schema of the cells of a dictionary, runs or lists. */
static inline const struct ArrowSchema *fdiv_arrow_inner(const struct ArrowSchema *schema)
{
    return schema->dictionary ? schema->dictionary : schema->children[schema->n_children - 1];
}

#endif
