/* The columns that may be the key of clusters: identifiers and dates whose values repeat. */
#include "base/numeric.h"
#include "base/random.h"
#include "ingest/internal.h"

/* If every value occurs twice, m of the n rows hold about m^2 / 2n repeats (the birthday problem):
 * 18 for m = 6 sqrt(n). Random gaps find adjacent repeats as often. */
enum { ROWS_PER_ROOT = 6, FEWEST_REPEATS = 3 };

/* The subsample misses small clusters, so this is half of what the units' search demands. */
enum { FEWEST_VALUES = 15 };

static uint64_t hash_of(const fdiv_given_column *given, double cell)
{
    size_t word = fdiv_word_of(cell);
    return word < given->word_count ? fdiv_hash_word(given->words[word]) : fdiv_mix(word);
}

static fdiv_status has_repeats(fdiv_job *job, const fdiv_reader_side *side, fdiv_list missing,
                               bool *repeats)
{
    const fdiv_given_column *given = side->given;
    size_t rows = side->sample->rows, count = 0, repeated = 0;
    size_t gaps = fdiv_max((size_t)(2 * sqrt((double)rows) / ROWS_PER_ROOT), 2) - 1;
    size_t most = fdiv_min(rows, 4 * rows / (gaps + 1));
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, most);
    for (size_t row = 0; row < rows && count < most; row += 1 + fdiv_mix(row + 1) % gaps) {
        double cell = fdiv_value(given->values, row);
        size_t word = fdiv_word_of(cell);
        if (word < given->word_count ? !fdiv_spells_missing(given->words[word], missing)
                                     : !isnan(cell))
            hashes[count++] = hash_of(given, cell);
    }
    FDIV_TRY(fdiv_match_hashes(job, hashes, count, FDIV_NEW(job, uint32_t, count), &repeated));
    *repeats = repeated >= FEWEST_REPEATS && count - repeated >= FEWEST_VALUES;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* A column that was never read has only its name, its dates or its many words to tell by. */
static bool looks_like_key(fdiv_column_reader *reader)
{
    const fdiv_given_column *given = reader->side->given;
    return fdiv_names_key(reader->column.name) || given->meaning == FDIV_DATES ||
           (given->word_count >= 50 && 5 * given->word_count >= reader->side->sample->rows) ||
           (given->word_count > 0 && fdiv_detect_dates(reader));
}

static bool may_be_key(const fdiv_match *match, fdiv_column_reader *reader)
{
    switch (match->cause) {
    case FDIV_IGNORED_FRAME_INDEX:
    case FDIV_IGNORED_RARE_TEXT:
    case FDIV_IGNORED_TEXT_KEY:
    case FDIV_IGNORED_NUMERIC_KEY:
    case FDIV_IGNORED_TIMESTAMPS:
    case FDIV_IGNORED_DATES:
        return true;
    case FDIV_COMPARED:
    case FDIV_IGNORED_ONLY_IN_P:
    case FDIV_IGNORED_ONLY_IN_Q:
        return looks_like_key(reader);
    default:
        return false;
    }
}

fdiv_status fdiv_find_candidates(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                 const fdiv_ingest_settings *settings, const fdiv_matches *matches,
                                 fdiv_keys *keys)
{
    size_t total = matches->count + matches->unlisted_count, compared = 0;
    fdiv_key *found = NULL;
    for (size_t j = 0; j < matches->count; j++)
        compared += !matches->items[j].cause;
    for (size_t j = 0; j < total; j++) {
        bool is_listed = j < matches->count, repeats = false;
        const fdiv_match *match =
            is_listed ? &matches->items[j] : &matches->unlisted[j - matches->count];
        if (match->is_chosen ||
            (is_listed && !match->cause && (compared == 1 || !fdiv_names_key(match->name))))
            continue;
        fdiv_column_reader reader = fdiv_reader_of_key(job, samples, settings, match);
        if (!may_be_key(match, &reader))
            continue;
        for (int side = 0; side < reader.sides && !repeats; side++)
            FDIV_TRY(has_repeats(job, &reader.side[side], settings->missing, &repeats));
        if (!repeats)
            continue;
        keys->candidates = found = found ? found : FDIV_NEW(job, fdiv_key, total - j);
        FDIV_TRY(fdiv_read_key(reader, FDIV_READ_KEYS, samples, &found[keys->candidate_count++]));
    }
    return FDIV_OK;
}
