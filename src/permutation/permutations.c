#include "permutation/permutations.h"

#include "base/random.h"
#include "data/precision_weights.h"
#include "data/subsample.h"
#include "inference/multiple_testing.h"

enum { MOST_SHUFFLED = 32768, FEW_PERMUTATIONS = 12870 /* those of eight groups a side */ };
_Static_assert(FDIV_MOST_GROUPS <= 8192, "the kernel draws no more groups");

/* The binomial coefficient, or some number above `limit`. */
static size_t count_choices(size_t count, size_t chosen, size_t limit)
{
    size_t ways = 1;
    for (size_t i = 1; i <= chosen && ways <= limit; i++)
        ways = ways * (count - chosen + i) / i;
    return ways;
}

static bool is_in_p(const fdiv_labels *labels, size_t lane, size_t group)
{
    return *fdiv_label_byte(labels, lane, FDIV_FIRST_GROUP + group) & fdiv_label_bit(lane);
}

static void put_in_p(const fdiv_labels *labels, size_t lane, size_t group, bool in_p)
{
    uint8_t *byte = fdiv_label_byte(labels, lane, FDIV_FIRST_GROUP + group);
    *byte = in_p ? *byte | fdiv_label_bit(lane) : *byte & ~fdiv_label_bit(lane);
}

/* The first group of P that can move up a place does, and those before it go back to the start. */
static void next_combination(const fdiv_labels *labels, size_t lane, size_t groups)
{
    size_t passed = 0, mover = 0;
    for (; !is_in_p(labels, lane - 1, mover) || is_in_p(labels, lane - 1, mover + 1); mover++)
        passed += is_in_p(labels, lane - 1, mover);
    for (size_t g = 0; g < groups; g++)
        put_in_p(labels, lane, g,
                 g < passed || g == mover + 1 || (g > mover && is_in_p(labels, lane - 1, g)));
}

static fdiv_status label_groups(fdiv_job *job, const fdiv_permutations *permutations, size_t groups,
                                size_t to_p)
{
    const fdiv_labels *labels = &permutations->labels;
    fdiv_random random = fdiv_random_stream(job->seed, "splits", 0);
    for (size_t lane = 0; lane < labels->lanes; lane += FDIV_PERMUTATION_RUN) {
        uint64_t seeds[FDIV_PERMUTATION_RUN];
        for (size_t i = 0; i < FDIV_PERMUTATION_RUN; i++)
            seeds[i] = fdiv_random_bits(&random);
        memset(fdiv_label_byte(labels, lane, FDIV_STAYS_IN_P), 0xff, FDIV_LABEL_BYTES);
        fdiv_relabel_kernels_for(job->isa)->draw(fdiv_label_byte(labels, lane, FDIV_FIRST_GROUP),
                                                 groups, to_p, seeds);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t g = 0; g < groups; g++)
        put_in_p(labels, 0, g, g < to_p);
    for (size_t lane = 1; permutations->is_exhaustive && lane < permutations->count; lane++)
        next_combination(labels, lane, groups);
    return FDIV_OK;
}

/* Up to `few` permutations are all taken. */
static fdiv_status draw_labels(fdiv_job *job, size_t few, fdiv_permutations *permutations)
{
    fdiv_exchangeable *groups = &permutations->groups;
    FDIV_TRY(fdiv_form_exchangeable(job, permutations->units, groups));
    size_t total = groups->count[FDIV_P] + groups->count[FDIV_Q], wanted = permutations->count;
    size_t ways = count_choices(total, fdiv_min(groups->count[FDIV_P], groups->count[FDIV_Q]), few);
    permutations->is_exhaustive = ways <= few && total <= fdiv_max(wanted, FDIV_USUAL_GROUPS / 8);
    permutations->count = permutations->is_exhaustive ? ways : wanted;
    fdiv_labels *labels = &permutations->labels;
    labels->groups = FDIV_FIRST_GROUP + total;
    labels->lanes = fdiv_round_up(permutations->count, FDIV_PERMUTATION_RUN);
    labels->bits = FDIV_NEW(job, uint8_t, labels->lanes / 8 * labels->groups);
    FDIV_TRY(label_groups(job, permutations, total, groups->count[FDIV_P]));
    if (groups->differ_in_size) {
        float *excess = permutations->excess = FDIV_NEW(job, float, 2 * labels->lanes);
        fdiv_relabel_kernels_for(job->isa)->count(
            labels, &(fdiv_group_list){groups->of_row, NULL, permutations->rows},
            (float)permutations->taken[FDIV_P].count, excess, excess + labels->lanes);
    }
    return FDIV_OK;
}

static fdiv_status draw_signs(fdiv_job *job, const fdiv_units *units,
                              fdiv_permutations *permutations)
{
    size_t lanes = FDIV_PERMUTATION_RUN, ways = 1;
    while (lanes < permutations->count)
        lanes *= 2;
    fdiv_signs *signs = FDIV_NEW(job, fdiv_signs, 1);
    FDIV_TRY(fdiv_signs_draw(job, units, lanes, signs));
    for (size_t unit = 1; unit < signs->units && ways <= lanes; unit++)
        ways *= 2; /* the first unit keeps its sign, since no statistic tells a draw from its
                      negative */
    permutations->signs = signs;
    permutations->is_exhaustive = ways <= permutations->count;
    permutations->count = fdiv_min(ways, permutations->count);
    permutations->labels = (fdiv_labels){NULL, (size_t)signs->balanced_units, lanes};
    memcpy(permutations->taken, signs->rows, sizeof signs->rows);
    permutations->rows = signs->rows[FDIV_P].count + signs->rows[FDIV_Q].count;
    return FDIV_OK;
}

/* Keeps a row with a chance that grows with its weight, so that bins, axes and balls go where the
 * weight is. Resampling would make false atoms. */
static void thin_by_weight(const fdiv_job *job, fdiv_permutations *permutations)
{
    const size_t fewest = 64;
    fdiv_random random = fdiv_random_stream(job->seed, "probe", 1);
    size_t kept = 0, count = permutations->shuffled_count;
    for (uint32_t *rows = permutations->shuffled, i = 0; i < count; i++) {
        uint32_t row = rows[i];
        if (fdiv_random_uniform(&random) < permutations->signs->weights[row]) {
            rows[i] = rows[kept];
            rows[kept++] = row;
        }
    }
    permutations->shuffled_count = fdiv_max(kept, fdiv_min(count, fewest));
}

fdiv_status fdiv_permutations_draw(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units,
                                   const fdiv_options *options, fdiv_permutations *permutations)
{
    size_t n = pair->side[FDIV_P].rows, m = pair->side[FDIV_Q].rows;
    *permutations = (fdiv_permutations){.pair = pair,
                                        .units = units,
                                        .taken = {fdiv_all_rows(n), fdiv_all_rows(m)},
                                        .rows = n + m,
                                        .count = options->permutations + 1};
    /* The test of one divergence shows its statistic, which must be that of the rows. */
    bool shows_statistic = strcmp(options->method, "auto") != 0;
    bool is_capped = options->is_set.permutations || n + m > MOST_SHUFFLED || pair->column_units;
    FDIV_TRY(shows_statistic ? FDIV_OK : fdiv_weigh_by_precision(job, &units));
    FDIV_TRY(
        fdiv_are_exchangeable(units)
            ? draw_labels(job, is_capped ? permutations->count : FEW_PERMUTATIONS, permutations)
            : draw_signs(job, units, permutations));
    size_t shuffled = permutations->shuffled_count = fdiv_min(permutations->rows, MOST_SHUFFLED);
    FDIV_TRY(
        fdiv_random_order(job, "probe", 0, permutations->rows, shuffled, &permutations->shuffled));
    if (fdiv_has_weights(units))
        thin_by_weight(job, permutations);
    return FDIV_OK;
}

void fdiv_set_pvalue(const float *statistics, size_t count, fdiv_test_outcome *outcome)
{
    outcome->pvalue = fdiv_permutation_pvalue(statistics, count, statistics[0]);
    outcome->least_pvalue = 1 / (double)count;
    outcome->permutations = count - 1;
}
