#include "data/rare_rows.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "inference/tuning.h"

/* Adds the logarithm of the share of the rows that have each row's value. */
static fdiv_status add_log_shares(fdiv_job *job, const fdiv_values *column, fdiv_rows rows,
                                  double *sums)
{
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows.count);
    uint32_t *first = FDIV_NEW(job, uint32_t, 2 * rows.count), *counts = first + rows.count;
    size_t repeats = 0;
    fdiv_hash_rows(column, 1, rows, hashes);
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows.count, first, &repeats));
    for (size_t i = 0; i < rows.count; i++)
        counts[first[i]]++;
    for (size_t i = 0; i < rows.count; i++)
        sums[i] += log(counts[first[i]] / (double)rows.count);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_judge_rare_rows(fdiv_job *job, const fdiv_pair *pair, fdiv_rows distinct,
                                 const bool *is_repeated, bool *is_rare, fdiv_rare_rows *verdict)
{
    enum { FEW = 1024 };
    size_t count = distinct.count;
    double *log_shares = FDIV_NEW(job, double, count), *room = FDIV_NEW(job, double, 2 * FEW);
    for (size_t j = 0; j < pair->width; j++)
        FDIV_TRY(add_log_shares(job, &pair->side[FDIV_P].values[j], distinct, log_shares));
    double limit =
        fdiv_quantile(fdiv_sort_few(log_shares, count, FEW, room), FDIV_TUNED(rare_rows_share));
    double usual = 0, rare = 0, repeated = 0, by_chance = 0;
    for (size_t i = 0; i < count; i++) {
        usual += is_repeated[i] / (double)count;
        is_rare[i] = log_shares[i] <= limit;
        if (is_rare[i]) {
            rare++;
            repeated += is_repeated[i];
            by_chance += fmin((double)count * exp(log_shares[i]), 1);
        }
    }
    /* Where most rows repeat, they may be the few values of a discrete distribution. */
    bool repeat_alike =
        repeated > FDIV_TUNED(rare_rows_alike) * usual * rare &&
        repeated > FDIV_TUNED(rare_rows_over_chance) * by_chance + FDIV_TUNED(duplicates_fewest) &&
        usual < FDIV_TUNED(rare_rows_discrete);
    *verdict = repeated < FDIV_TUNED(rare_rows_single) * usual * rare ? FDIV_RARE_ROWS_ARE_SINGLE
               : repeat_alike                                         ? FDIV_RARE_ROWS_REPEAT
                                                                      : FDIV_RARE_ROWS_UNCLEAR;
    return FDIV_OK;
}
