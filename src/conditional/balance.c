#include "conditional/balance.h"

#include "base/sort.h"
#include "ratio/ratio.h"

/* The share of P above Q's highest log ratio counts unless chance would put so many units there. */
static fdiv_status add_share_above(fdiv_job *job, const fdiv_pair *given, double highest,
                                   fdiv_balance *balance)
{
    const fdiv_side_units *units = given->units.side;
    bool *is_above = FDIV_NEW(job, bool, given->units.count);
    double share = 0, of_units = 0, one_unit = 0;
    for (size_t row = 0; row < units[FDIV_P].rows; row++) {
        if (!(balance->log_ratios[row] > highest))
            continue;
        size_t unit = fdiv_unit_of(&units[FDIV_P], row);
        share += fdiv_share_of(&units[FDIV_P], row);
        of_units += is_above[unit] ? 0 : 1 / (double)units[FDIV_P].count;
        is_above[unit] = true;
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        one_unit += 1 / fmin(balance->rows[side], (double)units[side].count);
    if (fmax(share, of_units) > FDIV_TUNED(given_chance_outside) * one_unit)
        balance->outside = fmax(balance->outside, fmin(share, 1));
    return FDIV_OK;
}

/* Sets `edge` and `outside`. */
static fdiv_status find_edge(fdiv_job *job, const fdiv_pair *given, fdiv_balance *balance)
{
    fdiv_rows rows;
    FDIV_TRY(
        fdiv_rows_with_weight(job, &given->units.side[FDIV_Q], given->side[FDIV_Q].rows, &rows));
    double *sorted = FDIV_NEW(job, double, 2 * rows.count);
    for (size_t i = 0; i < rows.count; i++)
        sorted[i] = balance->log_ratios[given->side[FDIV_P].rows + fdiv_row_of(rows, i)];
    FDIV_TRY(fdiv_sort_in_job(job, sorted, rows.count, sorted + rows.count));
    size_t above = fdiv_min((size_t)FDIV_TUNED(given_edge_rows), rows.count / 10);
    balance->edge = sorted[rows.count - 1 - above];
    balance->outside = balance->unsupported;
    return add_share_above(job, given, sorted[rows.count - 1], balance);
}

fdiv_status fdiv_balance_fit(fdiv_job *job, const fdiv_pair *given, fdiv_balance *balance)
{
    size_t rows = fdiv_pooled_rows(given);
    *balance = (fdiv_balance){.log_ratios = FDIV_NEW(job, double, rows)};
    fdiv_arena mark = job->arena;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_fit_ratio(job, given, NULL, &fit));
    for (size_t row = 0; row < rows; row++)
        balance->log_ratios[row] = fdiv_held_out_log_ratio(fit, row);
    for (int side = 0; side < FDIV_SIDES; side++)
        balance->rows[side] = fit->all.counts.rows[side];
    balance->unsupported = fit->is_separated ? 1 : 1 - fit->overlap;
    FDIV_TRY(find_edge(job, given, balance));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_select_given(fdiv_job *job, const fdiv_pair *pair, fdiv_pair *given)
{
    bool *is_given = FDIV_NEW(job, bool, pair->width);
    for (size_t j = 0; j < pair->width; j++)
        is_given[j] = pair->columns[j].is_given;
    return fdiv_pair_select(job, pair, is_given, given);
}

double fdiv_truncated_ratio(const fdiv_balance *balance, size_t row)
{
    return fmin(exp(balance->log_ratios[row]), sqrt(balance->rows[FDIV_Q]));
}

fdiv_status fdiv_pair_reweigh(fdiv_job *job, const fdiv_pair *pair, const double *factors,
                              fdiv_pair *weighted)
{
    *weighted = *pair;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_side_units *units = &weighted->units.side[side];
        double *products = FDIV_NEW(job, double, units->rows);
        for (size_t row = 0; row < units->rows; row++)
            products[row] = fdiv_weight_of(units, row) * *factors++;
        units->weights = NULL;
        units->mean_square_weight = 1;
        FDIV_TRY(fdiv_units_weigh(job,
                                  (fdiv_values){(char *)products, sizeof *products, FDIV_FLOAT64},
                                  fdiv_all_rows(units->rows), units));
    }
    return FDIV_OK;
}
