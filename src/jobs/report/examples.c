/* The rows most typical of a change: for each side, the distinct rows with the largest held-out log
 * odds of that side, log p(x)/q(x) for P and its negative for Q. */
#include "jobs/report/parts.h"

#include "base/numeric.h"
#include "base/text.h"
#include "data/labels.h"

enum { MOST_COLUMNS = 12, LONGEST_LABEL = 80 };

typedef struct {
    size_t row;
    double score;
    uint64_t hash; /* of its values */
} example;

/* Past odds of 100 to 1 for its side, a row is no more typical for being more extreme. Among such
 * rows, the fuller ones are better to quote. */
static double score_of(const fdiv_table *table, size_t width, size_t row, double log_odds,
                       double least)
{
    const double certain = 4.6, penalty = 1e-6;
    double score = fmin(log_odds, certain);
    for (size_t j = 0; j < width && score > least; j++)
        score -= isnan(fdiv_value(table->values[j], row)) ? penalty : 0;
    return score;
}

/* Keeps `best` in order, and returns its new length. */
static size_t offer(const fdiv_table *table, size_t width, example next, example *best,
                    size_t count, size_t most)
{
    fdiv_hash_rows(table->values, width, (fdiv_rows){NULL, next.row, 1}, &next.hash);
    for (size_t k = 0; k < count; k++)
        if (best[k].hash == next.hash)
            return count;
    size_t at = count < most ? count++ : most - 1;
    for (; at > 0 && best[at - 1].score < next.score; at--)
        best[at] = best[at - 1];
    best[at] = next;
    return count;
}

static void put_values(fdiv_result *values, const fdiv_pair *pair, int side, size_t row,
                       const size_t *order)
{
    for (size_t k = 0; k < fdiv_min(pair->width, MOST_COLUMNS); k++) {
        const fdiv_column *column = &pair->columns[order[k]];
        double x = fdiv_value(pair->side[side].values[order[k]], row);
        if (isnan(x))
            fdiv_put_nothing(values, column->name);
        else if (column->labels && fdiv_label_is_hashed(column->labels[(size_t)x]))
            fdiv_put_text(values, column->name, "(a rare label)");
        else if (column->labels)
            fdiv_put_text(values, column->name, "%s",
                          fdiv_shorten(column->labels[(size_t)x], LONGEST_LABEL).text);
        else if (column->is_dates || column->origins.count)
            fdiv_put_text(values, column->name, "%s", fdiv_format_value(column, x, 1).text);
        else
            fdiv_put_number(values, column->name, x);
    }
}

fdiv_status fdiv_put_examples(fdiv_job *job, const fdiv_pair *pair, const fdiv_ratio_fit *joint,
                              const size_t *order, const fdiv_options *options,
                              fdiv_result *examples)
{
    const size_t most = options->examples;
    const bool quotes = options->is_set.examples;
    example *best = FDIV_NEW(job, example, most);
    for (int side = 0; most > 0 && side < FDIV_SIDES; side++) {
        const fdiv_table *table = &pair->side[side];
        if (table->is_drawn && !quotes) /* such a row has no position either */
            continue;
        size_t count = 0, first = side == FDIV_P ? 0 : pair->side[FDIV_P].rows;
        double sign = side == FDIV_P ? 1 : -1;
        for (size_t row = 0; row < table->rows; row++) {
            double least = count == most ? best[most - 1].score : 0;
            double log_odds = sign * fdiv_held_out_log_ratio(joint, first + row);
            double score = score_of(table, pair->width, row, log_odds, least);
            if (score > least && fdiv_weight_of(&pair->units.side[side], row) > 0)
                count = offer(table, pair->width, (example){row, score, 0}, best, count, most);
            FDIV_TRY(fdiv_advance_at(job, row));
        }
        for (size_t k = 0; k < count; k++) {
            fdiv_result *record = fdiv_put_record(examples, NULL);
            fdiv_put_text(record, "side", "%c", "PQ"[side]);
            if (table->is_drawn)
                fdiv_put_nothing(record, "index");
            else
                fdiv_put_count(record, "index", best[k].row);
            fdiv_put_number(record, "log_ratio",
                            fdiv_held_out_log_ratio(joint, first + best[k].row));
            if (quotes)
                put_values(fdiv_put_record(record, "values"), pair, side, best[k].row, order);
        }
    }
    return FDIV_OK;
}
