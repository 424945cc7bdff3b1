#include "ingest/windows.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "ingest/internal.h"

fdiv_status fdiv_read_times(fdiv_job *job, const fdiv_sample *sample,
                            const fdiv_ingest_settings *given, double **times, bool *is_dates)
{
    if (!given->time)
        return FDIV_OK;
    const fdiv_ingest_settings settings = {.missing = given->missing,
                                           .decimal = given->decimal,
                                           .dates = given->dates,
                                           .time = given->time,
                                           .may_lack_keys = true};
    fdiv_sample samples[FDIV_SIDES] = {*sample};
    fdiv_names names;
    fdiv_matches matches;
    fdiv_keys keys;
    FDIV_TRY(fdiv_names_of(job, sample, &names));
    FDIV_TRY(fdiv_match_columns(job, &names, 1, &settings, &matches));
    FDIV_TRY(fdiv_read_keys(job, samples, &settings, &matches, &keys));
    if (!keys.time.values[FDIV_P].data)
        return FDIV_OK;
    fdiv_column_reader reader = fdiv_reader_of_key(job, samples, &settings, &matches.time);
    *is_dates = fdiv_detect_dates(&reader);
    *times = FDIV_NEW(job, double, sample->rows);
    fdiv_values_copy(keys.time.values[FDIV_P], fdiv_all_rows(sample->rows), *times);
    return FDIV_OK;
}

static fdiv_status order_by(fdiv_job *job, const double *times, size_t rows, uint32_t **order)
{
    *order = FDIV_NEW(job, uint32_t, rows);
    for (size_t row = 0; row < rows; row++)
        (*order)[row] = (uint32_t)row;
    return times ? fdiv_sort_by_key(job, times, *order, rows) : FDIV_OK;
}

/* Numbers the windows and the parts of the rows, which `order` lists by time. */
static fdiv_status divide(fdiv_job *job, const double *times, const uint32_t *order, size_t rows,
                          fdiv_span_of_rows every, fdiv_windows *windows)
{
    double first = times ? times[order[0]] : NAN, step = fmin(every.seconds, 86400), latest = -1;
    double origin = every.seconds ? floor(first / step) * step : first;
    bool is_whole = every.seconds ? times[order[rows - 1]] - first < every.seconds : !every.rows;
    for (size_t i = 0; i < rows; i++) {
        double time = times ? times[order[i]] : NAN;
        double place = every.seconds ? fmax(time - origin, 0) / every.seconds
                                     : (double)i / (double)(every.rows ? every.rows : rows);
        double number = is_whole ? 0 : floor(place);
        if (!(place < 0x1p52))
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`every` is too short for these times");
        if (!windows->count || number != latest) {
            windows->items = fdiv_arena_grow(&job->arena, windows->items, windows->count,
                                             sizeof *windows->items);
            if (!windows->items)
                return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while cutting windows");
            windows->items[windows->count++] = (fdiv_window){
                .first_row = i, .start = every.seconds ? origin + number * every.seconds : time};
            windows->empty += (size_t)(number - latest - 1);
            latest = number;
            first = time;
        }
        fdiv_window *window = &windows->items[windows->count - 1];
        window->rows.count++;
        window->span = time - first;
        windows->part_of[order[i]] = (uint32_t)((windows->count - 1) * FDIV_WINDOW_PARTS) +
                                     (uint32_t)(FDIV_WINDOW_PARTS * (place - floor(place)));
    }
    return FDIV_OK;
}

fdiv_status fdiv_cut_windows(fdiv_job *job, const fdiv_sample *sample,
                             const fdiv_ingest_settings *settings, fdiv_span_of_rows every,
                             fdiv_windows *windows)
{
    enum { MOST_WINDOWS = 1000000 };
    size_t rows = sample->rows;
    double *times = NULL;
    *windows = (fdiv_windows){.part_of = FDIV_NEW(job, uint32_t, rows)};
    FDIV_TRY(fdiv_read_times(job, sample, settings, &times, &windows->is_dates));
    if (every.seconds && !times)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`every` is a duration, so `time` must name a column of %s",
                         sample->label);
    uint32_t *order = NULL;
    FDIV_TRY(order_by(job, times, rows, &order));
    FDIV_TRY(divide(job, times, order, rows, every, windows));
    if (windows->count > MOST_WINDOWS)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`every` cuts %s into %zu windows, and the limit is %d", sample->label,
                         windows->count, MOST_WINDOWS);
    for (fdiv_window *it = windows->items; it < windows->items + windows->count; it++)
        it->rows = (fdiv_rows){order, it->first_row, 0};
    for (size_t row = 0; row < rows; row++) {
        fdiv_rows *own = &windows->items[windows->part_of[row] / FDIV_WINDOW_PARTS].rows;
        order[own->first + own->count++] = (uint32_t)row;
    }
    return FDIV_OK;
}

fdiv_status fdiv_sample_take(fdiv_job *job, const fdiv_sample *whole, fdiv_rows rows,
                             fdiv_sample *part)
{
    const uint32_t *picks = rows.picks + rows.first;
    *part = *whole;
    part->rows = rows.count;
    part->columns = FDIV_NEW(job, fdiv_given_column, whole->width);
    part->source_rows = picks;
    part->head = NULL;
    for (size_t j = 0; j < whole->width; j++) {
        part->columns[j] = whole->columns[j];
        fdiv_values *both[] = {&part->columns[j].values, &part->columns[j].remainders};
        for (size_t k = 0; k < FDIV_COUNT(both) && both[k]->stride; k++)
            if (picks[rows.count - 1] - picks[0] == rows.count - 1) /* a block needs no copy */
                both[k]->data += (ptrdiff_t)picks[0] * both[k]->stride;
            else
                FDIV_TRY(fdiv_values_take(job, rows, both[k]));
    }
    return FDIV_OK;
}

/* Whether the words are rising whole numbers, from 0 to `most`. */
static bool read_rising(fdiv_list words, size_t most, size_t *numbers)
{
    for (size_t k = 0; k < words.count; k++) {
        double x = NAN;
        if (!fdiv_parse_number(words.items[k], &x) || x != floor(x) || x > (double)most ||
            x <= (k ? (double)numbers[k - 1] : -1))
            return false;
        numbers[k] = (size_t)x;
    }
    return true;
}

fdiv_status fdiv_take_window(fdiv_job *job, const fdiv_sample *whole, const fdiv_options *options,
                             fdiv_sample *part)
{
    if (!options->window.count || !options->is_set.every || options->by.count)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give `window` and `every` together, and without `by`");
    const fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    fdiv_sample labelled;
    fdiv_windows windows;
    size_t ends[2];
    FDIV_TRY(fdiv_sample_check(whole, fdiv_side_name(FDIV_P), &labelled, job->error));
    FDIV_TRY(fdiv_cut_windows(job, &labelled, &settings, options->every, &windows));
    if (options->window.count > 2 || !read_rising(options->window, windows.count - 1, ends))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`window` takes one number or two rising ones, and %s has only the "
                         "windows 0 to %zu",
                         labelled.label, windows.count - 1);
    size_t first = ends[0], last = ends[options->window.count - 1], count = 0;
    uint32_t *picks = FDIV_NEW(job, uint32_t, labelled.rows);
    for (uint32_t row = 0; row < labelled.rows; row++)
        if (windows.part_of[row] / FDIV_WINDOW_PARTS - first <= last - first)
            picks[count++] = row;
    FDIV_TRY(fdiv_sample_take(job, &labelled, (fdiv_rows){picks, 0, count}, part));
    return first == last
               ? fdiv_new_text(job, &part->label, "window %zu of %s", first, labelled.label)
               : fdiv_new_text(job, &part->label, "windows %zu to %zu of %s", first, last,
                               labelled.label);
}

fdiv_status fdiv_take_cut(fdiv_job *job, const fdiv_sample *whole, const fdiv_options *options,
                          fdiv_sample parts[FDIV_SIDES])
{
    const fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    fdiv_sample labelled;
    size_t ends[3] = {0};
    double *times = NULL;
    uint32_t *order = NULL;
    FDIV_TRY(fdiv_sample_check(whole, "the table", &labelled, job->error));
    if (options->cut.count != 3 || !read_rising(options->cut, labelled.rows, ends))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`cut` takes three rising row numbers, from 0 to the %zu rows of %s",
                         labelled.rows, labelled.label);
    FDIV_TRY(fdiv_read_times(job, &labelled, &settings, &times, &(bool){false}));
    FDIV_TRY(order_by(job, times, labelled.rows, &order));
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t from = ends[side == FDIV_P], to = ends[(side == FDIV_P) + 1], count = 0;
        bool *is_taken = FDIV_NEW(job, bool, labelled.rows);
        for (size_t i = from; i < to; i++)
            is_taken[order[i]] = true;
        for (uint32_t row = 0; row < labelled.rows; row++)
            if (is_taken[row])
                order[from + count++] = row;
        FDIV_TRY(fdiv_sample_take(job, &labelled, (fdiv_rows){order, from, count}, &parts[side]));
        FDIV_TRY(fdiv_new_text(job, &parts[side].label, "rows %zu to %zu of %s", from, to - 1,
                               labelled.label));
    }
    return FDIV_OK;
}

fdiv_status fdiv_sample_fingerprint(fdiv_job *job, const fdiv_sample *sample, size_t rows,
                                    fdiv_fingerprint *fingerprint)
{
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    for (size_t j = 0; j < sample->width; j++) {
        const fdiv_given_column *column = &sample->columns[j];
        uint64_t key = column->name ? fdiv_hash_word(column->name) : fdiv_mix(j + 1);
        for (size_t row = 0; column->values.data && row < rows; row++) {
            double cell = fdiv_value(column->values, row);
            uint64_t bits = 0;
            if (!isnan(cell))
                memcpy(&bits, &cell, sizeof bits);
            else if (fdiv_word_of(cell) < column->word_count)
                bits = fdiv_hash_word(column->words[fdiv_word_of(cell)]);
            hashes[row] += fdiv_mix(key + bits + (isnan(cell) != 0));
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    size_t ties = 0;
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, FDIV_NEW(job, uint32_t, rows), &ties));
    *fingerprint = (fdiv_fingerprint){0};
    for (size_t row = 0; row < rows; row++) {
        fingerprint->hash += fdiv_mix(hashes[row] + (2 * ties > rows ? row : 0));
        fingerprint->changes += row > 0 && hashes[row] != hashes[row - 1];
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
