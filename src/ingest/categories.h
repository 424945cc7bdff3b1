/* Reading a column as categories, with sorted labels that the sides share. */
#ifndef FDIV_INGEST_CATEGORIES_H
#define FDIV_INGEST_CATEGORIES_H

#include "ingest/reader.h"

/* After fdiv_parse_words. Sets `cause` instead if the labels are an identifier's. */
fdiv_status fdiv_read_categories(fdiv_column_reader *reader);

#endif
