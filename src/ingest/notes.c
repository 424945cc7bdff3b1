/* Differences between the sides that need no estimate to be seen. */
#include "base/numeric.h"
#include "data/labels.h"
#include "ingest/internal.h"

static fdiv_status note_new_labels(fdiv_job *job, const fdiv_pair *pair, size_t j, int side)
{
    const fdiv_column *column = &pair->columns[j];
    const size_t rows[] = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows};
    const char *named[FDIV_LISTED_LABELS] = {0};
    size_t count = 0, unnamed = 0;
    for (size_t i = 0; i < column->label_count; i++) {
        if (column->counts[!side][i] > 0)
            continue;
        const char *text = fdiv_label_text(column, rows, i);
        unnamed += !text;
        if (text && count++ < FDIV_LISTED_LABELS)
            named[count - 1] = text;
    }
    if (count + unnamed == 0)
        return FDIV_OK;
    return fdiv_note(job, "in column '%s', %s %s in %s but not in %s", column->name,
                     fdiv_list_labels(named, count, unnamed).text,
                     count + unnamed == 1 ? "is" : "are", fdiv_side_phrase(side),
                     fdiv_side_phrase(!side));
}

/* Whether two shares differ by more than four standard errors. */
static bool differ_clearly(const double shares[FDIV_SIDES], const double rows[FDIV_SIDES])
{
    double pooled = (shares[0] * rows[0] + shares[1] * rows[1]) / (rows[0] + rows[1]);
    return fdiv_square(shares[0] - shares[1]) >
           16 * pooled * (1 - pooled) * (1 / rows[0] + 1 / rows[1]);
}

static fdiv_status note_column(fdiv_job *job, const fdiv_pair *pair, size_t j)
{
    const fdiv_column *column = &pair->columns[j];
    double shares[FDIV_SIDES], rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        rows[side] = (double)pair->side[side].rows;
        shares[side] = (double)pair->side[side].missing[j] / rows[side];
    }
    if (shares[FDIV_P] == 1 && shares[FDIV_Q] == 1)
        return fdiv_note(job, "column '%s' is empty on both sides", column->name);
    if (shares[FDIV_P] == 1 || shares[FDIV_Q] == 1)
        return fdiv_note(job,
                         "column '%s' is empty in %s, and missing values count as a difference; "
                         "`ignore` leaves it out",
                         column->name, fdiv_side_phrase(shares[FDIV_Q] == 1));
    if (differ_clearly(shares, rows))
        FDIV_TRY(fdiv_note(job,
                           "column '%s' is missing in %.3g %% of the current data but %.3g %% of "
                           "the reference; missing is compared like any other value",
                           column->name, 100 * shares[FDIV_P], 100 * shares[FDIV_Q]));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(note_new_labels(job, pair, j, side));
    return FDIV_OK;
}

fdiv_status fdiv_note_differences(fdiv_job *job, const fdiv_pair *pair)
{
    enum { MOST_NOTES = 20 };
    size_t before = job->shared->note_count;
    for (size_t j = 0; j < pair->width; j++) {
        if (job->shared->note_count - before >= MOST_NOTES)
            return fdiv_note(job, "there may be more such differences, from column '%s' on",
                             pair->columns[j].name);
        FDIV_TRY(note_column(job, pair, j));
    }
    return FDIV_OK;
}
