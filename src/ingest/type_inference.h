/* Type inference: whether a column holds numbers, categories or dates, and reading it as such. */
#ifndef FDIV_INGEST_TYPE_INFERENCE_H
#define FDIV_INGEST_TYPE_INFERENCE_H

#include "ingest/reader.h"

/* Fills the reader's `column` and each side's `values`, or else sets `cause`. Give `job`,
 * `settings`, `type`, `is_chosen`, the column's name, and the sides' `sample` and `given`. */
fdiv_status fdiv_read_column(fdiv_column_reader *reader);

#endif
