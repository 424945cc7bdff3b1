/* Rows that repeat another more often than chance explains, as after resampling.
 *
 * Independent rows of a coarse distribution tie too, but in two ways that duplicates do not. Their
 * ties fall on either side at random, where duplicates keep to one side or pair off across the
 * sides. And where values are rounded, rows that differ by one step are about twice as common as
 * rows that tie. */
#ifndef FDIV_DATA_DUPLICATES_H
#define FDIV_DATA_DUPLICATES_H

#include "data/pair.h"

/* What some sets of equal rows show, whether they come from rows or from profiles. Give the first
 * two fields, and add each set. */
typedef struct {
    double share;     /* of the rows that are P's */
    double most_ties; /* a larger set on both sides is an atom */
    double distinct, rows[FDIV_SIDES], pairs[FDIV_SIDES];
    double tied, atoms, across, by_chance;
    double tie_within[FDIV_SIDES], tie_across[FDIV_SIDES]; /* rows that tie with one there */
    double repeats[FDIV_SIDES],
        shared; /* expected, with the longer side cut to the shorter's size */
} fdiv_tie_evidence;

/* The expected repeats in a random share f of a set of s equal rows, by rarefaction (Hurlbert,
 * 1971): s f - 1 + (1 - f)^s. */
double fdiv_repeats_kept(double size, double share);

void fdiv_add_tied_set(fdiv_tie_evidence *evidence, double p, double q);

/* Ties across the sides, over their number by chance; 1 where too few rows tie to tell, and 0 where
 * one side has far more ties of its own than the others explain. */
double fdiv_ties_across(const fdiv_tie_evidence *evidence);

/* Whether both sides have few values of one number, as two price lists do, where neither need have
 * the other's. A Metropolis chain has few too, which the caller tells by its runs. */
bool fdiv_ties_are_discrete(const fdiv_tie_evidence *evidence, size_t columns_of_numbers);

/* The sizes s of one side's sets of equal rows. */
typedef struct {
    double sets, singles;
    double repeats, pairs; /* the sums of s - 1 and of (s - 1)(s - 2) / 2 */
} fdiv_set_sizes;

static inline void fdiv_add_set_size(fdiv_set_sizes *sizes, double size)
{
    sizes->sets++;
    sizes->singles += size == 1;
    sizes->repeats += size - 1;
    sizes->pairs += (size - 1) * (size - 2) / 2;
}

/* Whether the sizes are too even for a Metropolis chain, as when a join doubles every row. A
 * chain's are a mixture of geometric ones, so by Jensen's inequality it has at least
 * repeats^2 / sets pairs and sets^2 / rows singles. */
bool fdiv_sizes_are_even(fdiv_set_sizes sizes);

/* Rows are numbered through P and then Q. */
typedef struct fdiv_duplicates {
    uint32_t
        *original; /* the first row that each one repeats, or itself; NULL without duplicates */
    size_t within[FDIV_SIDES]; /* rows that repeat one of their own side */
    size_t across;             /* other rows of Q that repeat one of P */
    bool are_consecutive;      /* most follow the row that they repeat */
    double tied; /* without duplicates: the share of the searched rows that repeat by chance */
} fdiv_duplicates;

/* Judges by a subsample, of `least` rows of each side or more. If Q is a shuffle of P's columns,
 * their dependence also keeps ties to one side, so P's rare rows decide (data/rare_rows.h). */
fdiv_status fdiv_find_duplicates(fdiv_job *job, const fdiv_pair *pair, size_t least,
                                 bool is_shuffle, fdiv_duplicates *duplicates);

typedef struct {
    char text[16];
} fdiv_part_text;

/* "none", "half" or a percentage. */
fdiv_part_text fdiv_format_part(size_t count, size_t rows);

#endif
