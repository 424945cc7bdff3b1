/* Which of the users' words a result may quote. A column of many labels may hold names or
 * addresses, so only its common labels are named. That limits what a shared report gives away, and
 * is not anonymity. */
#ifndef FDIV_DATA_LABELS_H
#define FDIV_DATA_LABELS_H

#include "data/pair.h"

enum { FDIV_FEW_LABELS = 100 }; /* a column of at most so many has them all named */

/* Starts a label of which a profile kept only a hash. No real label starts with a space. */
#define FDIV_HASHED_LABEL " #"

static inline bool fdiv_label_is_hashed(const char *label)
{
    return strncmp(label, FDIV_HASHED_LABEL, sizeof FDIV_HASHED_LABEL - 1) == 0;
}

static inline bool fdiv_is_common_share(double part, double whole)
{
    return part > 0 && 100 * part >= whole;
}

/* Whether a label is on 1 % of a side's `rows`. In a small sample any label is, so it must also be
 * on 20 rows in all. */
static inline bool fdiv_label_is_common(const fdiv_column *column, const size_t rows[FDIV_SIDES],
                                        size_t code)
{
    size_t p = column->counts[FDIV_P][code], q = column->counts[FDIV_Q][code];
    return p + q >= 20 && (fdiv_is_common_share((double)p, (double)rows[FDIV_P]) ||
                           fdiv_is_common_share((double)q, (double)rows[FDIV_Q]));
}

/* A label's text, or NULL if results must not name it. */
static inline const char *fdiv_label_text(const fdiv_column *column, const size_t rows[FDIV_SIDES],
                                          size_t code)
{
    const char *label = column->labels[code];
    if (fdiv_label_is_hashed(label))
        return NULL;
    return column->label_count <= FDIV_FEW_LABELS || fdiv_label_is_common(column, rows, code)
               ? label
               : NULL;
}

/* "'a', 'b' and 7 more", for `count` labels with a text and some `unnamed` ones; or "9 labels".
 * Only the first FDIV_LISTED_LABELS texts are read. */
enum { FDIV_LISTED_LABELS = 6 };
fdiv_excerpt fdiv_list_labels(const char *const *texts, size_t count, size_t unnamed);

/* Whether a result may quote a cell that cannot be read. An error code such as #DIV/0! or "unknown"
 * is short, and is not spelt as a name, an address or a telephone number is. */
static inline bool fdiv_quotable(const char *cell)
{
    size_t upper = 0, lower = 0, digits = 0, length = 0;
    for (; cell[length] && length <= 12; length++) {
        upper += cell[length] >= 'A' && cell[length] <= 'Z';
        lower += cell[length] >= 'a' && cell[length] <= 'z';
        digits += cell[length] >= '0' && cell[length] <= '9';
    }
    return length <= 12 && !strchr(cell, '@') && digits <= 4 && !(upper && lower);
}

#endif
