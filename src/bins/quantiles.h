/* Bins at the quantiles of a sorted subsample. They are blind to the sides if the subsample is.
 * Edges lie between values, an atom has a bin to itself, and so has every value where there are no
 * more values than quantiles. */
#ifndef FDIV_BINS_QUANTILES_H
#define FDIV_BINS_QUANTILES_H

#include "bins/bins.h"

/* How far apart two spellings of one value may be. An atom's bin is that wide. */
typedef enum {
    FDIV_NO_ROUNDING,
    FDIV_ROUNDED_IN_SAVING, /* later rows may be float32, or text with six digits */
    FDIV_ROUNDED_IN_SUMS    /* float32 projections, which another machine may round otherwise */
} fdiv_rounding;

typedef struct {
    size_t quantiles;
    /* Each bin takes an even share of the rows that are left, an atom's bin reaches halfway to its
     * neighbours, and there are at most `quantiles` bins of finite numbers. Otherwise the shares
     * are those of fdiv_arcsine_share. */
    bool is_even;
    bool interpolates; /* a gap between values gets all of its quantiles, for rows yet to come */
    bool parts_infinities; /* each gets a bin, as an atom */
    /* An edge well past each 0.1 % tail, at 5 standard deviations of a normal, so that a few rows
     * far out are not lost among the outermost bin's. */
    bool has_fences;
    fdiv_rounding rounding;
} fdiv_quantile_settings;

/* Share k of `count` in steps that are even in arcsin sqrt(u): finest in the tails, as a Bernstein
 * rank histogram is. */
double fdiv_arcsine_share(size_t k, size_t count);

/* Atoms that hold less than a quantile's share, but far more than other values do. */
enum { FDIV_MOST_SMALL_ATOMS = 14 };
#define FDIV_MOST_QUANTILE_BINS(quantiles) (2 * ((quantiles) + FDIV_MOST_SMALL_ATOMS + 2))

fdiv_status fdiv_bins_at_quantiles(fdiv_job *job, fdiv_sorted sorted,
                                   fdiv_quantile_settings settings, fdiv_bins *bins);

/* The same edges and atoms, not yet ready for searching. */
fdiv_status fdiv_edges_at_quantiles(fdiv_job *job, fdiv_sorted sorted,
                                    fdiv_quantile_settings settings, fdiv_bins *bins);

#endif
