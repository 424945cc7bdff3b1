/* The names of a table's columns, and finding one among them. */
#ifndef FDIV_INGEST_NAMES_H
#define FDIV_INGEST_NAMES_H

#include "base/dictionary.h"
#include "data/schema.h"
#include "ingest/sample.h"

/* A table's columns, each with a distinct name. */
typedef struct {
    const char *label; /* for messages */
    const char **names;
    size_t count;
    bool has_names; /* or else the names are the positions */
    bool allows_renaming;
    const fdiv_sample *sample; /* if the names are a sample's */
    const fdiv_schema *schema; /* if the names are a schema's, followed by those that it ignores */
} fdiv_names;

fdiv_status fdiv_names_of(fdiv_job *job, const fdiv_sample *sample, fdiv_names *names);

#define FDIV_ABSENT SIZE_MAX

/* A list of names with an index, which is built when it is first needed. */
typedef struct {
    fdiv_names list;
    fdiv_dictionary exact, lower;
    size_t *positions; /* of each name in `lower`; FDIV_ABSENT if several have it */
} fdiv_name_index;

/* Finds a name as it is spelt or else, where that is unambiguous, in any case. */
fdiv_status fdiv_find_name(fdiv_job *job, fdiv_name_index *index, const char *name,
                           size_t *position);

#endif
