/* Recognising dates in text, and reading them as seconds since 1970. */
#ifndef FDIV_INGEST_DATES_H
#define FDIV_INGEST_DATES_H

#include "ingest/reader.h"

bool fdiv_spells_date(const char *word);

/* Whether either side holds dates, by a stratified sample of its cells. Sets `in_time_order`. */
bool fdiv_detect_dates(fdiv_column_reader *reader);

/* After fdiv_parse_words. */
fdiv_status fdiv_read_dates(fdiv_column_reader *reader);

#endif
