/* What the cells of a column hold, and reading them as one type. Private to this folder. */
#ifndef FDIV_INGEST_SURVEY_H
#define FDIV_INGEST_SURVEY_H

#include "ingest/draft.h"

typedef enum {
    FDIV_WORD_MISSING,
    FDIV_WORD_PLACEHOLDER,
    FDIV_WORD_TRUTH,
    FDIV_WORD_NUMBER,
    FDIV_WORD_QUANTITY, /* a number with a unit */
    FDIV_WORD_TEXT,
    FDIV_WORD_KINDS
} fdiv_word_kind;

typedef struct {
    uint32_t uses;
    uint8_t kind;
    char mark;    /* the decimal mark that it needs to be a number; 0 if either will do */
    double value; /* what its cells become */
} fdiv_reading;

typedef struct {
    const fdiv_sample *sample;
    const fdiv_given_column *given;
    fdiv_reading *readings;        /* one for each word */
    size_t cells[FDIV_WORD_KINDS]; /* how many rows hold a word of each kind */
    size_t plain;                  /* how many hold a number, not a word */
    bool has_fractions;            /* among those */
} fdiv_survey_side;

typedef struct {
    fdiv_job *job, *scratch; /* the second's arena lasts only while this column is read */
    const fdiv_draft *draft;
    fdiv_draft_column *column;
    fdiv_survey_side side[FDIV_SIDES];
    double *sentinels; /* the numbers that `missing` lists */
    size_t sentinel_count;
} fdiv_survey;

/* Counts each word's uses and finds its kind. Fill `job`, `scratch`, `draft` and `column` first. */
fdiv_status fdiv_survey_take(fdiv_survey *survey);

bool fdiv_is_sentinel(const fdiv_survey *survey, double number, fdiv_type type);

/* Where a word first stands. */
fdiv_place fdiv_survey_place(const fdiv_survey *survey, int side, size_t word);

/* Fills the column's values from its plain numbers and its words' readings. */
fdiv_status fdiv_survey_write(const fdiv_survey *survey, int side);

/* categories.c and dates.c */
fdiv_status fdiv_read_categories(fdiv_survey *survey);
fdiv_status fdiv_read_dates(fdiv_survey *survey);

bool fdiv_spells_date(const char *word);

/* dates.c: whether one side's column holds dates, from a few of its rows. */
bool fdiv_probe_dates(const fdiv_draft *draft, const fdiv_draft_column *column, int side,
                      bool *in_order);

#endif
