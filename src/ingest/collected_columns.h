/* A collector's columns, and matching them with those of the next batch. */
#ifndef FDIV_INGEST_COLLECTED_COLUMNS_H
#define FDIV_INGEST_COLLECTED_COLUMNS_H

#include "ingest/sample.h"
#include "ingest/word_pool.h"

#define FDIV_NOT_IN_BATCH SIZE_MAX

/* The memory behind one of the sample's columns. A column without a value so far has none. */
typedef struct fdiv_collected {
    char *cells;
    float *remainders;
    fdiv_word_pool words;
    size_t from; /* the column's position in the batch, or FDIV_NOT_IN_BATCH */
} fdiv_collected;

void fdiv_collected_free(fdiv_collected *column);

/* Gives the sample and its `columns` those that only the batch has, and sets each one's `from`. */
fdiv_status fdiv_collected_match(fdiv_job *job, fdiv_sample *sample, fdiv_collected **columns,
                                 const fdiv_sample *batch);

static inline fdiv_status fdiv_cannot_hold(fdiv_job *job, const fdiv_sample *batch)
{
    return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while holding the rows of %s",
                     batch->label);
}

#endif
