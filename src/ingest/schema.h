/* A pair's columns, kept after the pair is gone, to read new rows just as its own were read. */
#ifndef FDIV_INGEST_SCHEMA_H
#define FDIV_INGEST_SCHEMA_H

#include "ingest/ingest.h"

typedef struct {
    size_t width, given_width;
    fdiv_column *columns; /* without their counts */
    bool has_names;
    fdiv_list missing;
    const char *decimal, *dates;
} fdiv_schema;

/* The schema lives in `arena`, and borrows nothing. */
fdiv_status fdiv_schema_copy(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_arena *arena, fdiv_schema *schema);

/* The sample's rows under the schema's columns and labels; an unseen category reads as missing.
 * Columns are found by name or, without names, by position: among as many columns as the first
 * sample had, or else as were compared. `label` names a sample that has no label.
 * `unseen`, if not NULL, gets each column's unseen labels and their counts. */
fdiv_status fdiv_schema_read(fdiv_job *job, const fdiv_schema *schema, const fdiv_sample *sample,
                             const char *label, fdiv_table *table, fdiv_column *unseen);

bool fdiv_schema_goes_by_name(const fdiv_schema *schema, const fdiv_sample *sample);

#endif
