/* Whole numbers past 2^53, which a double rounds. A cell holds one exactly as a word of digits, or
 * as a double beside a remainder. Labels and keys use the digits; for numbers, see origin.c. */
#ifndef FDIV_INGEST_LARGE_NUMBERS_H
#define FDIV_INGEST_LARGE_NUMBERS_H

#include "data/origins.h"
#include "ingest/sample.h"

__extension__ typedef unsigned __int128 fdiv_magnitude;

typedef struct {
    char text[sizeof "-340282366920938463463374607431768211455"];
} fdiv_digits;

fdiv_digits fdiv_digits_of(bool is_negative, fdiv_magnitude magnitude);

static inline bool fdiv_is_large(double number)
{
    return fabs(number) >= 0x1p53 && fabs(number) < 0x1p128;
}

/* For a number that fdiv_is_large. */
fdiv_digits fdiv_spell_large(fdiv_exact number);

/* True if the word is the digits of a large whole number. */
bool fdiv_read_large(const char *word, fdiv_exact *number);

/* `value` is what the row's cell was read as. */
fdiv_exact fdiv_exact_cell(const fdiv_given_column *given, size_t row, double value);

#endif
