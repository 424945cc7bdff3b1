/* Counting rows on a frame. */
#ifndef FDIV_PROFILE_BATCH_H
#define FDIV_PROFILE_BATCH_H

#include "profile/counts.h"

/* Rows that were read under some of a frame's columns. */
typedef struct {
    const size_t *lines; /* which of the frame's columns the table has */
    size_t width;
    bool with_directions; /* only if it has them all */
    fdiv_table table;
    size_t block;
    fdiv_column *unseen; /* for each, the labels that the frame lacks */
} fdiv_batch;

/* With the first three fields set. Finds `block` if asked, or else leaves it 0. */
fdiv_status fdiv_batch_read(fdiv_job *job, const fdiv_frame *frame, const fdiv_sample *sample,
                            const fdiv_options *options, bool find_block, fdiv_batch *batch);

/* Lines that the batch lacks stay 0. */
fdiv_status fdiv_batch_count(fdiv_job *job, const fdiv_frame *frame, const fdiv_batch *batch,
                             fdiv_counts *counts);

/* Draws the row sample of a batch that has all the columns, as far as it can join the `earlier`
 * one. */
fdiv_status fdiv_batch_keep(fdiv_job *job, const fdiv_frame *frame, const fdiv_batch *batch,
                            uint64_t first_row, const fdiv_counts *earlier, fdiv_counts *counts);

#endif
