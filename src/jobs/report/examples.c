#include "jobs/report/examples.h"

#include "base/numeric.h"
#include "base/text.h"
#include "jobs/report/portrait.h"

enum { MOST_COLUMNS = 12, LONGEST_LABEL = 80 };

typedef struct {
    size_t row;
    double merit;
} example;

/* Past odds of 100 to 1 for its side, a row is no more typical for being more extreme. Among such
 * rows, the fuller ones are better to quote. */
static double merit_of(const fdiv_table *table, size_t width, size_t row, double lean, double least)
{
    const double certain = 4.6, gap = 1e-6;
    double merit = fmin(lean, certain);
    for (size_t j = 0; j < width && merit > least; j++)
        merit -= isnan(fdiv_value(table->values[j], row)) ? gap : 0;
    return merit;
}

static bool are_copies(const fdiv_table *table, size_t width, size_t a, size_t b)
{
    for (size_t j = 0; j < width; j++) {
        double x = fdiv_value(table->values[j], a), y = fdiv_value(table->values[j], b);
        if (x != y && !(isnan(x) && isnan(y)))
            return false;
    }
    return true;
}

/* Keeps `best` in order, and returns its new length. */
static size_t offer(const fdiv_table *table, size_t width, example next, example *best,
                    size_t count, size_t most)
{
    for (size_t k = 0; k < count; k++)
        if (are_copies(table, width, best[k].row, next.row))
            return count;
    size_t at = count < most ? count++ : most - 1;
    for (; at > 0 && best[at - 1].merit < next.merit; at--)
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
        else if (column->labels)
            fdiv_put_text(values, column->name, "%s",
                          fdiv_shorten(column->labels[(size_t)x], LONGEST_LABEL).text);
        else if (column->is_dates)
            fdiv_put_text(values, column->name, "%s", fdiv_spell(column, x, 1).text);
        else
            fdiv_put_number(values, column->name, x);
    }
}

fdiv_status fdiv_put_examples(fdiv_job *job, const fdiv_pair *pair, const fdiv_ratio_fit *joint,
                              const size_t *order, size_t most, fdiv_result *examples)
{
    example *best = FDIV_NEW(job, example, most);
    for (int side = 0; most > 0 && side < FDIV_SIDES; side++) {
        const fdiv_table *table = &pair->side[side];
        size_t count = 0, first = side == FDIV_P ? 0 : pair->side[FDIV_P].rows;
        double sign = side == FDIV_P ? 1 : -1;
        for (size_t row = 0; row < table->rows; row++) {
            double least = count == most ? best[most - 1].merit : 0;
            example next = {row,
                            merit_of(table, pair->width, row,
                                     sign * fdiv_held_out_log_ratio(joint, first + row), least)};
            if (next.merit > least)
                count = offer(table, pair->width, next, best, count, most);
            if (row % 0x100000 == 0)
                FDIV_TRY(fdiv_advance(job, 0));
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
            put_values(fdiv_put_record(record, "values"), pair, side, best[k].row, order);
        }
    }
    return FDIV_OK;
}
