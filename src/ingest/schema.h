/* New rows under a stored schema. */
#ifndef FDIV_INGEST_SCHEMA_H
#define FDIV_INGEST_SCHEMA_H

#include "data/schema.h"
#include "ingest/ingest.h"

/* The sample's rows under the schema's columns and labels; an unseen category reads as missing.
 * `label` names a sample that has no label. `unseen`, if not NULL, gets each column's unseen labels
 * and their counts. */
fdiv_status fdiv_schema_read(fdiv_job *job, const fdiv_schema *schema, const fdiv_sample *sample,
                             const char *label, fdiv_table *table, fdiv_column *unseen);

bool fdiv_schema_goes_by_name(const fdiv_schema *schema, const fdiv_sample *sample);

#endif
