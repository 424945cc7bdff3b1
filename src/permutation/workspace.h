/* One thread's working memory for one view after another. Rows go from bins into cells, every split
 * counts P's rows in each cell, and scores are sums of those counts with weights. */
#ifndef FDIV_PERMUTATION_WORKSPACE_H
#define FDIV_PERMUTATION_WORKSPACE_H

#include "base/parallel.h"
#include "kernels/product.h"
#include "permutation/combiner.h"

enum { FDIV_MOST_CELLS = 256, FDIV_MOST_SCORES = 64 };

typedef struct {
    const fdiv_splits *splits;
    const fdiv_relabel_kernels *relabel;
    const fdiv_product_kernels *product;
    fdiv_ledger ledger;
    uint16_t *bin_of; /* room for a view to put each row's bin */
    uint16_t *units;  /* of the rows, by bin */
    uint32_t *starts; /* of each bin in `units`, and the end of the last */
    size_t bins;
    size_t cells;
    uint32_t *ends;  /* of each cell in `units` */
    uint16_t *tops;  /* each cell's last bin */
    double *shares;  /* each cell's, of the pooled rows */
    float *counts;   /* [cell][split]: P's rows, less what P = Q would give */
    double *basis;   /* [score][cell], with `cells` to a row */
    float *narrowed; /* the same */
    float *scores;   /* [score][split] */
    size_t pitch;    /* of `counts` and `scores`: no power of two, which would crowd the cache */
} fdiv_tray;

/* Takes a view in hand. */
void fdiv_tray_sort(fdiv_tray *tray, const uint16_t *bin_of, size_t bins);

/* Ends a cell at each of the ascending `shares`, or as near as the bins allow; without shares, at
 * each bin that has rows. Then counts. */
void fdiv_tray_count(fdiv_tray *tray, const double *shares, size_t count);

static inline double *fdiv_tray_basis(fdiv_tray *tray, size_t score)
{
    return tray->basis + score * tray->cells;
}

/* Computes scores from the first `count` rows of the basis. */
void fdiv_tray_score(fdiv_tray *tray, size_t count);

/* Enters the weighted sum of squares of `count` scores. */
void fdiv_tray_enter(fdiv_tray *tray, fdiv_view_family family, fdiv_view_name view, size_t first,
                     size_t count, const float *weights);

/* The same for the counts of `count` cells. */
void fdiv_tray_enter_cells(fdiv_tray *tray, fdiv_view_family family, fdiv_view_name view,
                           size_t first, size_t count, const float *weights);

/* One tray for each thread, and what they all look at. */
typedef struct {
    const fdiv_pair *pair;
    const fdiv_splits *splits;
    fdiv_tray *trays;
    size_t count;
} fdiv_crew;

/* Runs `count` tasks of `views` views each. A task takes the tray of its job's `worker`. */
fdiv_status fdiv_crew_run(fdiv_job *job, const fdiv_crew *crew, size_t count, size_t views,
                          fdiv_task *task, void *context);

fdiv_status fdiv_crew_new(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                          size_t most_bins, size_t most_cells, fdiv_crew *crew);

#endif
