/* The evidence of many views under the same splits, and the one statistic that it adds up to. */
#ifndef FDIV_PERMUTATION_COMBINER_H
#define FDIV_PERMUTATION_COMBINER_H

#include "kernels/evidence.h"
#include "permutation/permutations.h"
#include "permutation/test.h"

typedef enum {
    FDIV_NO_FAMILY,
#define FAMILY(name, ...) FDIV_FAMILY_##name,
#include "permutation/families.def"
#undef FAMILY
    FDIV_FAMILIES
} fdiv_view_family;

/* Which view of its kind: one or two columns, or a ball's centre and its number of rows. */
typedef struct {
    uint32_t first, second;
} fdiv_view_name;

typedef struct {
    double *any, *all; /* as for the kernel `weigh` */
    size_t count;
    float best_score;
    fdiv_view_name best;
} fdiv_family_account;

/* Ledgers add up to the same whichever of them took which view. */
typedef struct {
    const fdiv_splits *splits;
    const fdiv_evidence_kernels *kernels;
    fdiv_family_account accounts[FDIV_FAMILIES];
    float *scratch;
} fdiv_ledger;

fdiv_status fdiv_ledger_new(fdiv_job *job, const fdiv_splits *splits, fdiv_ledger *ledger);
void fdiv_ledger_enter(fdiv_ledger *ledger, fdiv_view_family family, fdiv_view_name view,
                       const fdiv_statistic *statistic);

void fdiv_ledger_absorb(fdiv_ledger *ledger, const fdiv_ledger *other);
void fdiv_ledger_clear(fdiv_ledger *ledger);

/* The family that stands out most, and its best view. */
typedef struct {
    fdiv_view_kind kind;
    const char *what;
    bool is_diffuse; /* over many views, so that `view` means little */
    fdiv_view_name view;
} fdiv_best_view;

/* Fills `total`, for each split, with a weighted mean of its families' reciprocal p-values. */
fdiv_best_view fdiv_ledger_total(fdiv_ledger *ledger, float *total);

#endif
