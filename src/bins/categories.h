/* Bins for the labels of a category column. */
#ifndef FDIV_BINS_CATEGORIES_H
#define FDIV_BINS_CATEGORIES_H

#include "bins/bins.h"

/* A bin for each label, in the order of their codes. */
static inline fdiv_bins fdiv_bins_of_labels(const fdiv_column *column)
{
    return (fdiv_bins){.count = column->label_count + 1};
}

/* The codes of a column's labels, by their pooled `counts`; ties keep the order of their codes. */
fdiv_status fdiv_commonest_first(fdiv_job *job, const fdiv_column *column, uint32_t **order);

/* Bins from the commonest label to the rarest, `most` of them with the one for missing values. If
 * that is too few, rare labels share the last quarter, and the other bins are the atoms. */
fdiv_status fdiv_bins_of_commonest(fdiv_job *job, const fdiv_column *column, size_t most,
                                   fdiv_bins *bins);

#endif
