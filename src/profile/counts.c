#include "profile/counts.h"

#include "base/numeric.h"
#include "base/random.h"

fdiv_status fdiv_counts_new(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts)
{
    *counts = (fdiv_counts){.cells = FDIV_NEW(job, uint64_t, fdiv_frame_bins(frame)),
                            .extras = FDIV_NEW(job, fdiv_extras, frame->schema.width)};
    return FDIV_OK;
}

fdiv_status fdiv_counts_widen(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts)
{
    counts->cells = FDIV_NEW(job, uint64_t, fdiv_frame_bins(frame));
    for (size_t i = 0, bins = fdiv_frame_bins(frame); i < bins; i++)
        counts->cells[i] = counts->narrow[i];
    return FDIV_OK;
}

int fdiv_extra_order(const void *left, const void *right)
{
    const fdiv_extra *a = left, *b = right;
    uint64_t x = fdiv_hash(a->label), y = fdiv_hash(b->label);
    return x != y ? (x > y) - (x < y) : strcmp(a->label, b->label);
}

const char *fdiv_extras_next(const fdiv_extras *lists[FDIV_SIDES], size_t at[FDIV_SIDES],
                             uint64_t rows[FDIV_SIDES])
{
    const fdiv_extra *next[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        next[side] = at[side] < lists[side]->count ? &lists[side]->items[at[side]] : NULL;
    int order = next[0] && next[1] ? fdiv_extra_order(next[0], next[1]) : 0;
    const char *label = NULL;
    for (int side = 0; side < FDIV_SIDES; side++) {
        bool is_due = next[side] && (side ? order >= 0 : order <= 0);
        rows[side] = is_due ? next[side]->rows : 0;
        label = is_due ? next[side]->label : label;
        at[side] += is_due;
    }
    return label;
}

static fdiv_status add_extras(fdiv_job *job, const fdiv_extras *a, const fdiv_extras *b,
                              fdiv_extras *sum)
{
    size_t room = fdiv_min(a->count + b->count, FDIV_MOST_EXTRAS), at[FDIV_SIDES] = {0};
    sum->unnamed_rows = a->unnamed_rows + b->unnamed_rows;
    if (room)
        sum->items = FDIV_NEW(job, fdiv_extra, room);
    uint64_t rows[FDIV_SIDES];
    for (const char *label; (label = fdiv_extras_next((const fdiv_extras *[]){a, b}, at, rows));) {
        if (sum->count == room) {
            sum->unnamed_rows += rows[0] + rows[1];
            continue;
        }
        char *copy = FDIV_NEW(job, char, strlen(label) + 1);
        sum->items[sum->count++] =
            (fdiv_extra){memcpy(copy, label, strlen(label) + 1), rows[0] + rows[1]};
    }
    return FDIV_OK;
}

static fdiv_status add_kept(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum)
{
    size_t width = frame->schema.width;
    sum->kept_count = fdiv_min(a->kept_count + b->kept_count, frame->kept_rows);
    double *values = FDIV_NEW(job, double, sum->kept_count *width);
    sum->kept = FDIV_NEW(job, fdiv_kept_row, sum->kept_count);
    for (size_t i = 0, j = 0; i + j < sum->kept_count; values += width) {
        bool from_a = j == b->kept_count || (i < a->kept_count && a->kept[i].lot <= b->kept[j].lot);
        const fdiv_kept_row *row = from_a ? &a->kept[i++] : &b->kept[j++];
        sum->kept[i + j - 1] =
            (fdiv_kept_row){row->lot, memcpy(values, row->values, width * sizeof *values)};
    }
    return FDIV_OK;
}

fdiv_status fdiv_counts_add(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum)
{
    if (a->rows + b->rows > FDIV_MOST_PROFILE_ROWS)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a profile holds at most 2^52 rows");
    FDIV_TRY(fdiv_counts_new(job, frame, sum));
    sum->rows = a->rows + b->rows;
    sum->block = fdiv_max(a->block, b->block);
    for (size_t i = 0, bins = fdiv_frame_bins(frame); i < bins; i++)
        sum->cells[i] = a->cells[i] + (b->narrow ? b->narrow[i] : b->cells[i]);
    for (size_t j = 0; j < frame->schema.width; j++)
        FDIV_TRY(add_extras(job, &a->extras[j], &b->extras[j], &sum->extras[j]));
    return add_kept(job, frame, a, b, sum);
}
