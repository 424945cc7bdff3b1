/* The pair without its short series, which alone can show a difference. */
#include "data/findings.h"

#include "base/numeric.h"
#include "data/short_series.h"
#include "inference/tuning.h"

static bool is_series_of_numbers(const fdiv_findings *found, size_t column)
{
    return !found->pair->columns[column].labels &&
           fmax(fdiv_time_of(found, FDIV_P, column), fdiv_time_of(found, FDIV_Q, column)) > 1;
}

static void measure_sides(const fdiv_findings *found, size_t column, fdiv_stretch_reading reading,
                          fdiv_stretch stretches[FDIV_SIDES])
{
    const fdiv_table *tables = found->pair->side;

    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_sequence *sequence = &found->sequences[side];
        stretches[side] =
            fdiv_measure_stretch(tables[side].values[column], sequence->rows, reading);
        stretches[side].missing = (double)tables[side].missing[column];
        stretches[side].chains = (double)sequence->chains;
    }
}

static double time_if_short(const fdiv_findings *found, size_t column, size_t series)
{
    const fdiv_table *tables = found->pair->side;
    fdiv_stretch_reading reading = {fdiv_min(tables[FDIV_P].rows, tables[FDIV_Q].rows),
                                    .period = 1};
    if (reading.fewest_rows == 0 || !is_series_of_numbers(found, column))
        return 0;
    fdiv_stretch plain[FDIV_SIDES], logs[FDIV_SIDES], smooth[FDIV_SIDES];
    measure_sides(found, column, reading, plain);
    reading.takes_logs = true;
    measure_sides(found, column, reading, logs);
    reading.takes_logs = fdiv_logs_fit_better(plain, logs);
    fdiv_stretch *rough = reading.takes_logs ? logs : plain;
    /* Means would hide a fault in the noise, or in one of several series in turn. */
    if (!fdiv_move_alike(&rough[FDIV_P], &rough[FDIV_Q]))
        return 0;
    reading.period = fdiv_max(found->serial[FDIV_P].period, found->serial[FDIV_Q].period);
    if (reading.period > 1)
        measure_sides(found, column, reading, rough);
    reading.is_smoothed = true;
    measure_sides(found, column, reading, smooth);
    bool is_slow = smooth[FDIV_P].variance + smooth[FDIV_Q].variance >
                   FDIV_TUNED(short_slow_share) * (rough[FDIV_P].variance + rough[FDIV_Q].variance);
    return fdiv_time_if_short(is_slow ? smooth : rough, series);
}

static fdiv_status make_constant(fdiv_job *job, fdiv_findings *found, size_t column)
{
    static const float zero = 0;
    const fdiv_pair *pair = found->pair;
    if (!found->testable) {
        *(found->testable = FDIV_NEW(job, fdiv_pair, 1)) = *pair;
        found->testable->column_units = NULL;
        /* Another key could be a compared column, and the two pairs must keep the same ones. */
        found->testable->keys.candidates = found->key;
        found->testable->keys.candidate_count = found->key != NULL;
        for (int side = 0; side < FDIV_SIDES; side++) {
            const fdiv_table *from = &pair->side[side];
            fdiv_table *to = &found->testable->side[side];
            to->values = FDIV_NEW(job, fdiv_values, pair->width);
            to->missing = FDIV_NEW(job, size_t, pair->width);
            memcpy(to->values, from->values, pair->width * sizeof *to->values);
            memcpy(to->missing, from->missing, pair->width * sizeof *to->missing);
        }
    }
    for (fdiv_table *table = found->testable->side; table < found->testable->side + FDIV_SIDES;
         table++) {
        table->values[column] = (fdiv_values){(const char *)&zero, 0, FDIV_FLOAT32};
        table->missing[column] = 0;
    }
    return FDIV_OK;
}

fdiv_status fdiv_find_short_series(fdiv_job *job, fdiv_findings *found)
{
    fdiv_pair *pair = found->pair;
    size_t series = 0, count = 0, first = 0;
    for (size_t j = 0; j < pair->width; j++)
        series += is_series_of_numbers(found, j);
    for (size_t j = 0; j < pair->width; j++) {
        double time = time_if_short(found, j, series);
        if (time == 0)
            continue;
        first = count++ ? first : j;
        FDIV_TRY(make_constant(job, found, j));
        for (fdiv_side_units *own = pair->units.side; own < pair->units.side + FDIV_SIDES; own++)
            own->design_effect = fmax(own->design_effect, fmin(time, (double)own->rows));
    }
    return count ? fdiv_note_short_series(job, pair->columns[first].name, count) : FDIV_OK;
}
