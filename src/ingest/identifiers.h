/* Identifiers: columns that tell rows apart rather than describe them. Leaving out a real
 * measurement is the worse mistake, so distinct or sorted values are never enough: it takes an
 * unbroken count, or a telling name as well. */
#ifndef FDIV_INGEST_IDENTIFIERS_H
#define FDIV_INGEST_IDENTIFIERS_H

#include "ingest/reader.h"

/* Each gives the kind of identifier that a column is, or FDIV_COMPARED. */
fdiv_ignore_cause fdiv_identifier_by_name(const char *name);
fdiv_ignore_cause fdiv_identifier_by_labels(const fdiv_column *column, int sides);

/* The same for a column that was read as numbers: sets `cause`, and `in_time_order`. */
fdiv_status fdiv_identifier_by_numbers(fdiv_column_reader *reader, bool has_names);

#endif
