/* Differences between the sides that need no estimate to be seen. */
#ifndef FDIV_INGEST_NOTES_H
#define FDIV_INGEST_NOTES_H

#include "data/pair.h"

/* Notes the categories that one side lacks, and the columns that one side lacks far more often. */
fdiv_status fdiv_note_differences(fdiv_job *job, const fdiv_pair *pair);

#endif
