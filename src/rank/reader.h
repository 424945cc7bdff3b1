/* Reads every divergence from one view after another. */
#ifndef FDIV_RANK_READER_H
#define FDIV_RANK_READER_H

#include "rank/reading.h"

/* What to read. */
typedef struct {
    size_t order; /* 0 for the frequency table of a category column */
    bool extrapolate;
    bool exact;
    bool precise;
    double risk; /* of each view's lower bound; 0 for no bound */
    double rows[FDIV_SIDES];
    fdiv_basis bases[2]; /* of K and, to extrapolate, 2K */
} fdiv_recipe;

/* Fills in `bases`. */
fdiv_status fdiv_recipe_prepare(fdiv_job *job, fdiv_recipe *recipe);

/* One thread's working memory, and what the view in hand gives for any divergence. */
typedef struct {
    const fdiv_recipe *recipe;
    fdiv_desk desks[2];
    double *ratios[2], *noise[2], *least, *scratch;
} fdiv_reader;

fdiv_status fdiv_reader_new(fdiv_job *job, const fdiv_recipe *recipe, size_t most_cells,
                            fdiv_reader *reader);

/* Takes a view in hand; its histogram is then ratios[0]. */
fdiv_status fdiv_reader_open(fdiv_job *job, fdiv_reader *reader, const fdiv_histogram *cells,
                             const fdiv_divergences *divergences);

/* Leaves each cell's centred influence on desks[0]. */
fdiv_status fdiv_reader_read(fdiv_job *job, fdiv_reader *reader, const fdiv_divergence *divergence,
                             fdiv_reading *reading);

#endif
