#include "data/pair.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/missing.h"

fdiv_status fdiv_table_new(fdiv_job *job, const char *label, size_t rows, size_t width,
                           fdiv_table *table)
{
    *table = (fdiv_table){.label = label,
                          .rows = rows,
                          .values = FDIV_NEW(job, fdiv_values, width),
                          .missing = FDIV_NEW(job, size_t, width)};
    return FDIV_OK;
}

void fdiv_pair_ignore(fdiv_pair *pair, size_t column, fdiv_ignore_cause cause)
{
    const char *name = pair->columns[column].name;
    pair->ignored[pair->ignored_count++] = fdiv_ignored_for(name, cause);
    for (fdiv_checked_column *it = pair->checked; it; it = it->next)
        it->cause = it->name == name ? cause : it->cause;
    size_t later = --pair->width - column;
    memmove(pair->columns + column, pair->columns + column + 1, later * sizeof *pair->columns);
    for (fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++) {
        if (table->rows == 0)
            continue;
        memmove(table->values + column, table->values + column + 1, later * sizeof *table->values);
        memmove(table->missing + column, table->missing + column + 1,
                later * sizeof *table->missing);
    }
}

void fdiv_pair_set_blocks(fdiv_pair *pair, size_t of_p, size_t of_q)
{
    pair->units = fdiv_units_of_blocks((size_t[]){pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
                                       (size_t[]){of_p, of_q});
}

fdiv_status fdiv_pair_count_labels(fdiv_job *job, fdiv_pair *pair)
{
    for (size_t j = 0; j < pair->width; j++)
        for (int side = 0; pair->columns[j].labels && side < FDIV_SIDES; side++) {
            size_t *counts = FDIV_NEW(job, size_t, pair->columns[j].label_count);
            pair->columns[j].counts[side] = counts;
            for (size_t row = 0; row < pair->side[side].rows; row++) {
                double code = fdiv_value(pair->side[side].values[j], row);
                if (!isnan(code))
                    counts[(size_t)code]++;
            }
        }
    return FDIV_OK;
}

fdiv_status fdiv_pair_take(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows rows[FDIV_SIDES],
                           fdiv_pair *subset)
{
    *subset = *pair;
    subset->keys = (fdiv_keys){0};
    subset->column_units = NULL;
    subset->units_as_data = subset->units_as_sorted = NULL;
    subset->known_duplicates = NULL;
    subset->testable = NULL;
    subset->columns = FDIV_NEW(job, fdiv_column, pair->width);
    memcpy(subset->columns, pair->columns, pair->width * sizeof *pair->columns);
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_table *table = &subset->side[side];
        FDIV_TRY(fdiv_table_new(job, table->label, rows[side].count, pair->width, table));
        for (size_t j = 0; j < pair->width; j++) {
            table->values[j] = pair->side[side].values[j];
            FDIV_TRY(fdiv_values_take(job, rows[side], &table->values[j]));
        }
    }
    FDIV_TRY(fdiv_count_missing(job, subset->side, FDIV_SIDES, pair->width));
    FDIV_TRY(fdiv_pair_count_labels(job, subset));
    return fdiv_units_take(job, &pair->units, rows, &subset->units);
}

fdiv_status fdiv_pair_select(fdiv_job *job, const fdiv_pair *pair, const bool *is_kept,
                             fdiv_pair *subset)
{
    *subset = *pair;
    subset->column_units = NULL;
    subset->testable = NULL;
    subset->columns = FDIV_NEW(job, fdiv_column, pair->width);
    subset->width = 0;
    for (fdiv_table *table = subset->side; table < subset->side + FDIV_SIDES; table++) {
        table->values = FDIV_NEW(job, fdiv_values, pair->width);
        table->missing = FDIV_NEW(job, size_t, pair->width);
        table->is_sorted = NULL;
    }
    for (size_t j = 0; j < pair->width; j++) {
        subset->columns[subset->width] = pair->columns[j];
        for (int side = 0; side < FDIV_SIDES; side++) {
            subset->side[side].values[subset->width] = pair->side[side].values[j];
            subset->side[side].missing[subset->width] = pair->side[side].missing[j];
        }
        subset->width += is_kept[j];
    }
    return FDIV_OK;
}

/* All columns share a tile of rows, so that a matrix passes through the cache once. */
void fdiv_hash_rows(const fdiv_values *columns, size_t width, fdiv_rows rows, uint64_t *hashes)
{
    enum { tile = 256 };
    for (size_t first = 0; first < rows.count; first += tile, hashes += tile) {
        fdiv_rows some = fdiv_rows_from(rows, first, tile);
        for (size_t j = 0; j < width; j++) {
            double buffer[tile];
            const double *x = fdiv_values_read(columns[j], some, buffer);
            for (size_t i = 0; i < some.count; i++) {
                uint64_t bits = 0;
                memcpy(&bits, &(double){isnan(x[i]) ? NAN : x[i] + 0.0}, sizeof bits); /* one 0 */
                hashes[i] = ((hashes[i] << 27 | hashes[i] >> 37) ^ bits) * 0x9e3779b97f4a7c15U;
            }
        }
        for (size_t i = 0; i < some.count; i++)
            hashes[i] = fdiv_mix(hashes[i]);
    }
}

fdiv_status fdiv_match_hashes(fdiv_job *job, const uint64_t *hashes, size_t count, uint32_t *first,
                              size_t *repeats)
{
    size_t slots = 2, found = 0;
    while (slots < (count < 16384 ? 4 * count : count + count / 2))
        slots *= 2;
    uint32_t *seen = FDIV_NEW(job, uint32_t, slots); /* a row plus one */
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & (slots - 1);
        while (seen[at] && hashes[seen[at] - 1] != hashes[i])
            at = (at + 1) & (slots - 1);
        found += seen[at] != 0;
        seen[at] = seen[at] ? seen[at] : (uint32_t)i + 1;
        first[i] = seen[at] - 1;
        FDIV_TRY(fdiv_advance_at(job, i));
    }
    *repeats = found;
    return FDIV_OK;
}
