/* How to read the samples, and which of their columns. */
#ifndef FDIV_INGEST_SETTINGS_H
#define FDIV_INGEST_SETTINGS_H

#include "options/options.h"

/* All but the last two are the options of the same names. */
typedef struct {
    fdiv_list missing;
    const char *decimal, *dates;
    fdiv_list columns, ignore, categorical, by, groups;
    bool exact;
    bool is_lenient;  /* a column that cannot be read is ignored, while any other remains */
    bool keeps_empty; /* a column with no value stays, untyped, for later rows to fill */
} fdiv_ingest_settings;

static inline fdiv_ingest_settings fdiv_ingest_settings_of(const fdiv_options *options)
{
    return (fdiv_ingest_settings){.missing = options->missing,
                                  .decimal = options->decimal,
                                  .dates = options->dates,
                                  .columns = options->columns,
                                  .ignore = options->ignore,
                                  .categorical = options->categorical,
                                  .by = options->by,
                                  .groups = options->groups,
                                  .exact = options->exact};
}

#endif
