/* Reading the keys: the columns that give each row its cluster, chain, time and weight. */
#include "base/numeric.h"
#include "base/random.h"
#include "ingest/internal.h"
#include "ingest/large_numbers.h"

/* FNV-1a. Stored profiles hold counts by these hashes, so the function must never change. */
uint64_t fdiv_hash_word(const char *word)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *word; word++)
        hash = (hash ^ (unsigned char)*word) * 0x100000001b3U;
    return fdiv_mix(hash);
}

static double hash_of_key(const char *word)
{
    return -(double)(fdiv_hash_word(word) >> 11);
}

/* A word that spells a value equals that value, which the other sample may hold as a number. */
static double key_of_word(const char *word, char mark)
{
    double value = fdiv_read_iso_date(word);
    if (!isnan(value) || fdiv_read_truth(word, &value))
        return value;
    const char *suffix = fdiv_read_number(word, mark, &value);
    if (suffix && !*suffix && fabs(value) < 0x1p53)
        return value;
    return hash_of_key(word);
}

/* So that each equals the word of its digits. */
static fdiv_status hash_large_keys(fdiv_job *job, fdiv_reader_side *side)
{
    double *keys = FDIV_NEW(job, double, side->sample->rows);
    for (size_t row = 0; row < side->sample->rows; row++) {
        if (fdiv_is_large(keys[row] = fdiv_value(side->values, row)))
            keys[row] =
                hash_of_key(fdiv_spell_large(fdiv_exact_cell(side->given, row, keys[row])).text);
        FDIV_TRY(fdiv_advance_at(job, row));
    }
    side->values = (fdiv_values){(char *)keys, sizeof *keys, FDIV_FLOAT64};
    return FDIV_OK;
}

fdiv_status fdiv_read_as_keys(fdiv_column_reader *reader)
{
    for (fdiv_reader_side *side = reader->side; side < reader->side + reader->sides; side++) {
        const char *asked = reader->settings->decimal;
        bool has_commas = asked ? strcmp(asked, "comma") == 0 : side->sample->decimal == ',';
        for (size_t w = 0; w < side->given->word_count; w++) {
            if (side->parsed[w].kind > FDIV_WORD_PLACEHOLDER)
                side->parsed[w].value = key_of_word(side->given->words[w], has_commas ? ',' : '.');
            FDIV_TRY(fdiv_advance_at(reader->job, w));
        }
        FDIV_TRY(fdiv_write_values(reader, side));
        FDIV_TRY(side->given->remainders.data ? hash_large_keys(reader->job, side) : FDIV_OK);
    }
    return FDIV_OK;
}

fdiv_column_reader fdiv_reader_of_key(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                      const fdiv_ingest_settings *settings, const fdiv_match *match)
{
    fdiv_column_reader reader = {
        .job = job, .settings = settings, .is_chosen = true, .column.name = match->name};
    for (int side = 0; match->name && side < FDIV_SIDES; side++)
        if (samples[side].rows > 0 && match->position[side] != FDIV_ABSENT)
            reader.side[reader.sides++] = (fdiv_reader_side){
                .sample = &samples[side], .given = &samples[side].columns[match->position[side]]};
    return reader;
}

fdiv_status fdiv_read_key(fdiv_column_reader reader, fdiv_read_as type,
                          const fdiv_sample samples[FDIV_SIDES], fdiv_key *key)
{
    *key = (fdiv_key){.name = reader.column.name};
    reader.type = type;
    FDIV_TRY(reader.sides ? fdiv_read_column(&reader) : FDIV_OK);
    for (const fdiv_reader_side *side = reader.side; side < reader.side + reader.sides; side++)
        key->values[side->sample - samples] = side->values;
    return FDIV_OK;
}

/* `what` is a weight or a time, and `column` is NULL for weights that stand in no column. */
static fdiv_status check_values(fdiv_job *job, const fdiv_sample *sample, const char *column,
                                fdiv_values values, const char *what, double least)
{
    for (size_t row = 0; values.data && row < sample->rows; row++) {
        double x = fdiv_value(values, row);
        if (!(x >= least && isfinite(x)))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: the %s is %s",
                             fdiv_locate_cell(sample, row, column).text, what,
                             isnan(x)   ? "missing"
                             : isinf(x) ? "infinite"
                                        : "negative");
    }
    return FDIV_OK;
}

/* The names in brackets are no column's. */
static fdiv_status take_own_keys(fdiv_job *job, const fdiv_sample *sample, int side,
                                 fdiv_keys *keys)
{
    fdiv_rows rows = {sample->source_rows, 0, sample->rows};
    if (sample->chain_length && !keys->chain.values[side].data) {
        float *chains = FDIV_NEW(job, float, rows.count);
        for (size_t i = 0; i < rows.count; i++) {
            uint32_t chain = (uint32_t)fdiv_row_of(rows, i) / (uint32_t)sample->chain_length;
            chains[i] = (float)chain;
        }
        keys->chain.name = keys->chain.name ? keys->chain.name : "(chain)";
        keys->chain.values[side] = (fdiv_values){(char *)chains, sizeof *chains, FDIV_FLOAT32};
    }
    fdiv_values *weights = &keys->weights.values[side];
    if (!sample->weights.data)
        return check_values(job, sample, keys->weights.name, *weights, "weight", 0);
    if (weights->data)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%s has weights of its own, and also the column '%s' that `weights` names",
                         sample->label, fdiv_shorten(keys->weights.name, 60).text);
    keys->weights.name = keys->weights.name ? keys->weights.name : "(weights)";
    *weights = sample->weights;
    FDIV_TRY(rows.picks ? fdiv_values_take(job, rows, weights) : FDIV_OK);
    return check_values(job, sample, NULL, *weights, "weight", 0);
}

fdiv_status fdiv_read_keys(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                           const fdiv_ingest_settings *settings, const fdiv_matches *matches,
                           fdiv_keys *keys)
{
    *keys = (fdiv_keys){0};
    fdiv_column_reader time = fdiv_reader_of_key(job, samples, settings, &matches->time);
    fdiv_column_reader weights = fdiv_reader_of_key(job, samples, settings, &matches->weights);
    time.text_fault = "is neither a date nor a number, which `time` needs";
    weights.text_fault = "is not a number, which `weights` needs";
    fdiv_read_as time_type = fdiv_detect_dates(&time) ? FDIV_READ_DATES : FDIV_READ_NUMBERS;
    FDIV_TRY(fdiv_read_key(time, time_type, samples, &keys->time));
    FDIV_TRY(fdiv_read_key(fdiv_reader_of_key(job, samples, settings, &matches->cluster),
                           FDIV_READ_KEYS, samples, &keys->cluster));
    FDIV_TRY(fdiv_read_key(fdiv_reader_of_key(job, samples, settings, &matches->chain),
                           FDIV_READ_NUMBERS, samples, &keys->chain));
    FDIV_TRY(fdiv_read_key(weights, FDIV_READ_NUMBERS, samples, &keys->weights));
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_sample *sample = &samples[side];
        FDIV_TRY(
            check_values(job, sample, keys->time.name, keys->time.values[side], "time", -INFINITY));
        FDIV_TRY(check_values(job, sample, keys->chain.name, keys->chain.values[side], "chain",
                              -INFINITY));
        FDIV_TRY(take_own_keys(job, sample, side, keys));
    }
    return FDIV_OK;
}

fdiv_status fdiv_read_metric(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                             const fdiv_ingest_settings *settings, fdiv_matches *matches,
                             fdiv_key *metric)
{
    fdiv_column_reader reader = fdiv_reader_of_key(job, samples, settings, &matches->metric);
    fdiv_summary current = {0};
    reader.text_fault = "is not a number, which `metric` needs";
    reader.is_lenient = settings->is_lenient;
    reader.side[0].summary = &current;
    FDIV_TRY(fdiv_read_key(reader, FDIV_READ_NUMBERS, samples, metric));
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t present = 0;
        for (size_t row = 0; metric->values[side].data && row < samples[side].rows; row++) {
            double x = fdiv_value(metric->values[side], row);
            present += !isnan(x);
            if (isinf(x))
                return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: the metric is infinite",
                                 fdiv_locate_cell(&samples[side], row, metric->name).text);
        }
        bool is_yet_to_come = side == FDIV_P && present == 0 &&
                              !(metric->values[side].data && current.unreadable > 0);
        if (present < 2 && !is_yet_to_come)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "`metric` needs at least two numbers in column '%s' of %s",
                             fdiv_shorten(metric->name, 60).text, samples[side].label);
        metric->values[side].data = is_yet_to_come ? NULL : metric->values[side].data;
    }
    for (fdiv_match *match = matches->items; match < matches->items + matches->count; match++)
        if (match->name == metric->name && !metric->values[FDIV_P].data) {
            match->cause = FDIV_IGNORED_ONLY_IN_Q;
            match->is_unwanted = true;
        }
    return FDIV_OK;
}

fdiv_status fdiv_note_rounded_clusters(fdiv_job *job, const fdiv_key *cluster)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        if (cluster->values[side].data && fabs(fdiv_value(cluster->values[side], 0)) > 0x1p53)
            return fdiv_note(job,
                             "the numbers in column '%s' are rounded to 16 digits, so close ones "
                             "may count as one cluster; as integers or text they would not be",
                             cluster->name);
    return FDIV_OK;
}

fdiv_status fdiv_check_total_weight(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                    const fdiv_key *weights)
{
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_sample *sample = &samples[side];
        size_t row = 0;
        while (weights->values[side].data && row < sample->rows &&
               fdiv_value(weights->values[side], row) == 0)
            row++;
        if (row > 0 && row == sample->rows && sample->weights.data)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: all the weights are 0",
                             sample->label);
        if (row > 0 && row == sample->rows)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s, column '%s': all the weights are 0",
                             sample->label, fdiv_shorten(weights->name, 60).text);
    }
    return FDIV_OK;
}
