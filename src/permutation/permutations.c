#include "permutation/permutations.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/exchangeable.h"
#include "data/subsample.h"
#include "inference/multiple_testing.h"

enum { MOST_PROBED = 32768, FEW_SPLITS = 12870 /* those of eight groups a side */ };

/* The binomial coefficient, or some number above `limit`. */
static size_t count_choices(size_t count, size_t chosen, size_t limit)
{
    size_t ways = 1;
    for (size_t i = 1; i <= chosen && ways <= limit; i++)
        ways = ways * (count - chosen + i) / i;
    return ways;
}

static bool is_in_p(const fdiv_labels *labels, size_t split, size_t unit)
{
    return *fdiv_label_byte(labels, split, FDIV_FIRST_GROUP + unit) & fdiv_label_bit(split);
}

static void put_in_p(const fdiv_labels *labels, size_t split, size_t unit, bool in_p)
{
    uint8_t *byte = fdiv_label_byte(labels, split, FDIV_FIRST_GROUP + unit);
    *byte = in_p ? *byte | fdiv_label_bit(split) : *byte & ~fdiv_label_bit(split);
}

/* The first unit of P that can move up a place does, and those before it go back to the start. */
static void follow_split(const fdiv_labels *labels, size_t split, size_t units)
{
    size_t passed = 0, mover = 0;
    for (; !is_in_p(labels, split - 1, mover) || is_in_p(labels, split - 1, mover + 1); mover++)
        passed += is_in_p(labels, split - 1, mover);
    for (size_t u = 0; u < units; u++)
        put_in_p(labels, split, u,
                 u < passed || u == mover + 1 || (u > mover && is_in_p(labels, split - 1, u)));
}

static fdiv_status label_units(fdiv_job *job, const fdiv_splits *splits, size_t units, size_t to_p)
{
    const fdiv_labels *labels = &splits->labels;
    fdiv_random random = fdiv_random_stream(job->seed, "splits", 0);
    for (size_t lane = 0; lane < labels->lanes; lane += FDIV_SPLIT_RUN) {
        uint64_t seeds[FDIV_SPLIT_RUN];
        for (size_t i = 0; i < FDIV_SPLIT_RUN; i++)
            seeds[i] = fdiv_random_bits(&random);
        memset(fdiv_label_byte(labels, lane, FDIV_STAYS_IN_P), 0xff, FDIV_LABEL_BYTES);
        fdiv_relabel_kernels_for(job->isa)->deal(fdiv_label_byte(labels, lane, FDIV_FIRST_GROUP),
                                                 units, to_p, seeds);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t u = 0; u < units; u++)
        put_in_p(labels, 0, u, u < to_p);
    for (size_t split = 1; splits->is_exhaustive && split < splits->count; split++)
        follow_split(labels, split, units);
    return FDIV_OK;
}

static fdiv_status count_excess(fdiv_job *job, fdiv_splits *splits)
{
    float *excess = splits->excess = FDIV_NEW(job, float, 2 * splits->labels.lanes);
    fdiv_relabel_kernels_for(job->isa)->count(
        &splits->labels, &(fdiv_roll){splits->unit_of, NULL, splits->rows},
        (float)splits->side_rows[FDIV_P], excess, excess + splits->labels.lanes);
    return FDIV_OK;
}

fdiv_status fdiv_splits_draw(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_splits *splits)
{
    fdiv_exchangeable groups;
    FDIV_TRY(fdiv_form_exchangeable(job, &pair->units, &groups));
    const size_t *units = groups.count;
    *splits = (fdiv_splits){.rows = groups.rows[FDIV_P].count + groups.rows[FDIV_Q].count,
                            .side_rows = {groups.rows[FDIV_P].count, groups.rows[FDIV_Q].count},
                            .picks = groups.rows[FDIV_P].picks, /* Q's follow them */
                            .unit_of = groups.of_row,
                            .is_series = groups.is_approximate,
                            .is_lopsided = groups.is_unbalanced};
    splits->probe_count = fdiv_min(splits->rows, MOST_PROBED);
    FDIV_TRY(fdiv_random_order(job, "probe", 0, splits->rows, splits->probe_count, &splits->probe));

    size_t total = units[FDIV_P] + units[FDIV_Q], wanted = options->permutations + 1;
    size_t few = options->given.permutations || splits->rows > MOST_PROBED ? wanted : FEW_SPLITS;
    size_t ways = count_choices(total, fdiv_min(units[FDIV_P], units[FDIV_Q]), few);
    splits->is_exhaustive = ways <= few && total <= fdiv_max(wanted, FDIV_USUAL_GROUPS / 8);
    splits->count = splits->is_exhaustive ? ways : wanted;
    fdiv_labels *labels = &splits->labels;
    labels->units = FDIV_FIRST_GROUP + total;
    labels->lanes = fdiv_round_up(splits->count, FDIV_SPLIT_RUN);
    labels->bits = FDIV_NEW(job, uint8_t, labels->lanes / 8 * labels->units);
    FDIV_TRY(label_units(job, splits, total, units[FDIV_P]));
    return groups.differ_in_size ? count_excess(job, splits) : FDIV_OK;
}

fdiv_test_outcome fdiv_outcome_of(const fdiv_splits *splits, const float *statistics)
{
    double pvalue = fdiv_permutation_pvalue(statistics, splits->count, statistics[0]);
    return (fdiv_test_outcome){.pvalue = fdiv_guarded_pvalue(splits, pvalue),
                               .least_pvalue =
                                   fdiv_guarded_pvalue(splits, 1 / (double)splits->count),
                               .permutations = splits->count - 1,
                               .is_exhaustive = splits->is_exhaustive,
                               .is_unbalanced = splits->is_lopsided};
}
