/* The steps of ingest, and the column that they work on. Private to this folder. */
#ifndef FDIV_INGEST_INTERNAL_H
#define FDIV_INGEST_INTERNAL_H

#include "data/pair.h"
#include "ingest/matcher.h"
#include "ingest/name_hints.h"
#include "ingest/words.h"

typedef enum {
    FDIV_WORD_MISSING,
    FDIV_WORD_PLACEHOLDER,
    FDIV_WORD_TRUTH,
    FDIV_WORD_NUMBER,
    FDIV_WORD_QUANTITY, /* a number with a suffix, such as "kg" */
    FDIV_WORD_TEXT,
    FDIV_WORD_KINDS
} fdiv_word_kind;

typedef struct {
    uint32_t uses;
    uint8_t kind;
    char mark;    /* the decimal mark that it needs to be a number; 0 if either will do */
    double value; /* what its cells become */
} fdiv_parsed_word;

typedef struct {
    const fdiv_sample *sample; /* which has a label */
    const fdiv_given_column *given;
    fdiv_parsed_word *parsed;      /* each of the given words */
    size_t cells[FDIV_WORD_KINDS]; /* how many rows hold a word of each kind */
    size_t plain;                  /* how many hold a number, not a word */
    bool has_fractions;            /* among those */
    fdiv_values values;
    bool in_time_order;    /* if the column is a timestamp */
    fdiv_summary *summary; /* NULL if none is wanted */
} fdiv_reader_side;

typedef enum {
    FDIV_READ_INFERRED,
    FDIV_READ_NUMBERS,
    FDIV_READ_CATEGORIES,
    FDIV_READ_DATES,
    FDIV_READ_KEYS,    /* equal cells become equal numbers, which depend on nothing but the cell */
    FDIV_READ_UNTYPED, /* every value becomes 0 */
    FDIV_READ_NOTHING  /* the cells are only summarised */
} fdiv_read_as;

/* One column while it is read: what its cells hold on each side, and what they become. */
typedef struct {
    fdiv_job *job, *scratch; /* the second's arena lasts only while this column is read */
    const fdiv_ingest_settings *settings;
    fdiv_read_as type;
    bool is_chosen;         /* so never ignored as an identifier */
    bool rounds_labels;     /* that are large whole numbers, to 17 digits */
    bool is_lenient;        /* as in the settings, which keys never are */
    uint64_t first_row;     /* of a batch, in its table */
    const char *text_fault; /* what to say of text among numbers, if not the usual advice */
    int sides;
    fdiv_reader_side side[FDIV_SIDES];
    double *sentinels; /* the numbers that `missing` lists */
    size_t sentinel_count;
    fdiv_column column;
    bool counts_rows;        /* every cell was seen to be a row number */
    fdiv_ignore_cause cause; /* unless it is FDIV_COMPARED, the sides may have no `values` */
} fdiv_column_reader;

/* Fills the reader's `column` and each side's `values`, or else sets `cause`. Give `job`,
 * `settings`, `type`, `is_chosen`, the column's name, and the sides' `sample` and `given`. */
fdiv_status fdiv_read_column(fdiv_column_reader *reader);

/* Counts each word's uses and finds its kind. */
fdiv_status fdiv_parse_words(fdiv_column_reader *reader);

fdiv_status fdiv_find_sentinels(fdiv_job *job, fdiv_column_reader *reader);
bool fdiv_is_sentinel(const fdiv_column_reader *reader, double number, fdiv_type type);

/* Fails with the first cell that holds the word, and what is wrong with the word. A lenient reader
 * takes the word as missing, and puts that into the side's summary. */
fdiv_status fdiv_refuse_word(const fdiv_column_reader *reader, const fdiv_reader_side *side,
                             size_t word, const char *fault);

/* After fdiv_parse_words: the suffix that a side's quantities share, and the sides' summaries. */
const char *fdiv_suffix_of(const fdiv_reader_side *side);
fdiv_status fdiv_summarise_words(const fdiv_column_reader *reader);

/* A quick look, at the first few words. */
bool fdiv_holds_dates(const fdiv_given_column *given);

/* Makes the summaries that reading did not, and with `sketches` those of the distinct values. The
 * reader's `cause` is the column's. */
fdiv_status fdiv_summarise_cells(fdiv_column_reader *reader, bool sketches, uint64_t key);

/* Fills the side's `values` from its plain numbers and its words' values. */
fdiv_status fdiv_write_values(const fdiv_column_reader *reader, fdiv_reader_side *side);

/* After fdiv_parse_words. The first sets `cause` instead if the labels are an identifier's. */
fdiv_status fdiv_read_categories(fdiv_column_reader *reader);
fdiv_status fdiv_read_dates(fdiv_column_reader *reader);

/* For a column that was read as numbers. The first may read it again, as categories. */
fdiv_status fdiv_choose_origins(fdiv_column_reader *reader);
fdiv_status fdiv_read_from_origins(fdiv_column_reader *reader, fdiv_origins origins);

fdiv_status fdiv_read_as_keys(fdiv_column_reader *reader);

/* What programs write for a time or a count that they do not know. */
static inline bool fdiv_is_unknown_time(double x)
{
    return x == 0 || x == -1;
}

uint64_t fdiv_hash_word(const char *word);

/* Seconds since 1970 for a word that starts as 2024-01-31 does, and is a date; or else NaN. */
double fdiv_read_iso_date(const char *word);

/* Whether a date, in seconds or as a word, is what programs write for one that they do not know. */
bool fdiv_is_zero_date(double seconds);
bool fdiv_spells_zero_date(const char *word);

/* Whether either side holds dates, by a stratified sample of its cells. Sets `in_time_order`. */
bool fdiv_detect_dates(fdiv_column_reader *reader);
bool fdiv_spells_date(const char *word);

/* Sets `cause` if the labels are an identifier's. The second is for a comparison with a profile. */
fdiv_status fdiv_identifier_by_labels(fdiv_job *job, const fdiv_column *column, int sides,
                                      fdiv_ignore_cause *cause);
fdiv_status fdiv_identifier_by_counted_labels(fdiv_job *job, const fdiv_column *column,
                                              fdiv_ignore_cause *cause);

/* The same for a column that was read as numbers: sets `cause`, and `in_time_order`. */
fdiv_status fdiv_identifier_by_numbers(fdiv_column_reader *reader, bool has_names);

/* The same for a subsample's column that seemed none, by the `head` of its table. */
fdiv_status fdiv_identifier_by_head(fdiv_column_reader *reader, fdiv_column_reader *head,
                                    bool has_names);

/* A reader of the match's column on the sides that have the column, and reading it into a key. */
fdiv_column_reader fdiv_reader_of_key(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                      const fdiv_ingest_settings *settings,
                                      const fdiv_match *match);
fdiv_status fdiv_read_key(fdiv_column_reader reader, fdiv_read_as type,
                          const fdiv_sample samples[FDIV_SIDES], fdiv_key *key);

/* Reads the keys that the matches name, or that the samples hold apart from their columns. A
 * sample without rows is left out. */
fdiv_status fdiv_read_keys(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                           const fdiv_ingest_settings *settings, const fdiv_matches *matches,
                           fdiv_keys *keys);

/* Refuses a side whose weights are all 0, which a batch of a table may be. */
fdiv_status fdiv_check_total_weight(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                    const fdiv_key *weights);

/* Where the current data has no value of the metric yet, sets its column aside, as no problem. */
fdiv_status fdiv_read_metric(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                             const fdiv_ingest_settings *settings, fdiv_matches *matches,
                             fdiv_key *metric);

fdiv_status fdiv_note_rounded_clusters(fdiv_job *job, const fdiv_key *cluster);

/* Lists the candidates for the clusters' key, once the pair is otherwise complete. */
fdiv_status fdiv_find_candidates(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES],
                                 const fdiv_ingest_settings *settings, const fdiv_matches *matches,
                                 fdiv_pair *pair);

/* Replaces the first sample, which has a label, with the groups that `by` and `groups` name. */
fdiv_status fdiv_take_groups(fdiv_job *job, const fdiv_ingest_settings *settings,
                             fdiv_sample samples[FDIV_SIDES]);

/* Notes the categories that one side lacks, and the columns that one side lacks far more often. */
fdiv_status fdiv_note_differences(fdiv_job *job, const fdiv_pair *pair);

#endif
