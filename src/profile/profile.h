/* A profile is a mergeable summary of a table: a histogram of each view on fixed bins, and a
 * bottom-k sample of the rows (Cohen and Kaplan, 2007). Each row has a hash as its priority, and
 * the sample holds the k rows of least priority. Adding two profiles adds their counts and keeps
 * the k least of both samples, so the sum does not depend on the order. */
#ifndef FDIV_PROFILE_PROFILE_H
#define FDIV_PROFILE_PROFILE_H

#include "bins/quantiles.h"
#include "features/projection.h"
#include "ingest/schema.h"

enum { FDIV_MOST_PROFILE_COLUMNS = 5000, FDIV_MOST_PROFILE_SLICES = 4096, FDIV_MOST_UNSEEN = 1000 };
#define FDIV_MOST_PROFILE_ROWS (UINT64_C(1) << 52) /* counts stay exact as doubles */

/* The inner edges follow the data. Beyond them bins widen geometrically, for data that drifts
 * away. */
typedef struct {
    size_t inner_count;
    double *inner;
    uint8_t *starts_atom;  /* for each inner edge: the bin above holds one value, up to rounding */
    double first_width;    /* of the nearest octave beyond the inner edges */
    size_t octaves, steps; /* on each side, and bins in each */
} fdiv_stored_edges;

typedef struct {
    size_t quantiles, octaves, steps;
    fdiv_rounding rounding;
} fdiv_edge_settings;

/* There may be no values. */
fdiv_status fdiv_stored_edges_fit(fdiv_job *job, fdiv_sorted sorted, fdiv_edge_settings settings,
                                  fdiv_stored_edges *stored);
fdiv_status fdiv_bins_of_stored(fdiv_job *job, const fdiv_stored_edges *stored, fdiv_bins *bins);

/* What profiles must share to be added or compared. Its views are the columns and then the
 * directions. A category column has no edges, but a bin for each label and one for missing. */
typedef struct {
    fdiv_schema schema;
    size_t sample_size;         /* k */
    fdiv_projection projection; /* dense, and perhaps without directions */
    fdiv_stored_edges *edges;   /* for each view */

    char *stored; /* the stored form of all the above, which tells frames apart */
    size_t stored_size;
    fdiv_bins *bins;   /* for each view */
    size_t *first_bin; /* of each view, and one past the last */
    size_t bin_count;
    size_t tile; /* rows to project at once */
    atomic_size_t users;
    fdiv_arena arena; /* holds everything, this struct too */
} fdiv_frame;

static inline size_t fdiv_frame_views(const fdiv_frame *frame)
{
    return frame->schema.width + frame->projection.count;
}

/* Fills the fields that are stored, in the job's arena. `other` may be NULL. */
fdiv_status fdiv_frame_fit(fdiv_job *job, const fdiv_sample *reference, const fdiv_sample *other,
                           const fdiv_options *options, bool wants_directions, fdiv_frame *frame);

/* Makes `stored` from those fields. */
fdiv_status fdiv_frame_encode(fdiv_job *job, fdiv_frame *frame);

/* A whole frame with one user, from its stored form. On failure `opened` is left alone. */
fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size, fdiv_frame **opened);
bool fdiv_frames_agree(const fdiv_frame *a, const fdiv_frame *b);

typedef struct {
    const char *label;
    uint64_t rows;
} fdiv_unseen_label;

/* A column's categories that the frame lacks. The FDIV_MOST_UNSEEN of least hash keep their names:
 * no order of adding can change which those are. */
typedef struct {
    fdiv_unseen_label *items; /* in fdiv_unseen_order */
    size_t count;
    uint64_t unnamed_rows;
} fdiv_unseen;

int fdiv_unseen_order(const void *left, const void *right);

/* Walks two such lists in step, and gives the next label's rows in each. */
const char *fdiv_unseen_next(const fdiv_unseen *lists[FDIV_SIDES], size_t at[FDIV_SIDES],
                             uint64_t rows[FDIV_SIDES]);

typedef struct {
    uint64_t rows;
    size_t block; /* 0 until there were enough rows to tell */
    uint64_t *in_bin;
    const uint32_t *narrow; /* a batch has these for `in_bin`, which spares small batches a copy */
    fdiv_unseen *unseen;    /* for each column */
    size_t sampled;
    uint64_t *priorities; /* of the sampled rows, ascending */
    double *sample;       /* [row][column] */
} fdiv_counts;

struct fdiv_profile {
    fdiv_frame *frame;
    fdiv_counts counts;
};

/* All 0. */
fdiv_status fdiv_counts_new(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts);

/* The sum borrows nothing from the two. Only `b` may be a batch's. */
fdiv_status fdiv_counts_add(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum);

/* Rows to be counted on a frame. */
typedef struct {
    const size_t *columns; /* which of the frame's to read; NULL for all */
    size_t width;
    bool with_directions; /* only with all columns */
    bool finds_block;     /* unless the option `block` gives it */
    fdiv_table table;     /* gets the rows */
} fdiv_batch;

/* Other views' counts stay 0, and no row is sampled. */
fdiv_status fdiv_batch_count(fdiv_job *job, const fdiv_frame *frame, const fdiv_sample *sample,
                             const fdiv_options *options, fdiv_batch *batch, fdiv_counts *counts);

/* Samples a table with all the frame's columns, as far as its rows can enter the profile's sample.
 */
fdiv_status fdiv_batch_sample(fdiv_job *job, const struct fdiv_profile *profile,
                              const fdiv_table *table, uint64_t first_row, fdiv_counts *counts);

/* `bytes` comes from malloc. */
fdiv_status fdiv_profile_encode(fdiv_job *job, const struct fdiv_profile *profile, char **bytes,
                                size_t *size);

/* The counts live in the job's arena. Release the frame, unless it is NULL, even if this fails. */
fdiv_status fdiv_profile_decode(fdiv_job *job, const char *bytes, size_t size,
                                struct fdiv_profile *profile);

#endif
