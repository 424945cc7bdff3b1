/* What profiles must share to be added or compared: columns, scaling, directions and bin edges. */
#ifndef FDIV_PROFILE_FRAME_H
#define FDIV_PROFILE_FRAME_H

#include "features/projection.h"
#include "ingest/schema.h"
#include "profile/edges.h"

/* A line is a column or a direction; columns come first. A category column has no edges, but a
 * bin for each of the schema's labels and one for missing. */
typedef struct {
    fdiv_schema schema;
    size_t kept_rows;           /* the size of the row sample */
    fdiv_projection projection; /* dense, and perhaps without directions */
    fdiv_stored_edges *edges;   /* for each line */

    fdiv_bins *bins;   /* for each line */
    size_t *first_bin; /* of each line, and one past the last */
    char *stored;      /* the stored form of all the above, which tells frames apart */
    size_t stored_size;
    atomic_size_t users;
    fdiv_arena arena; /* holds everything, this struct too */
} fdiv_frame;

enum { FDIV_MOST_PROFILE_COLUMNS = 5000, FDIV_MOST_PROFILE_SLICES = 4096 };

static inline size_t fdiv_frame_lines(const fdiv_frame *frame)
{
    return frame->schema.width + frame->projection.count;
}

static inline size_t fdiv_frame_bins(const fdiv_frame *frame)
{
    return frame->first_bin[fdiv_frame_lines(frame)];
}

/* Fills the fields that are stored, in the job's arena. */
fdiv_status fdiv_frame_fit(fdiv_job *job, const fdiv_sample *reference, const fdiv_sample *other,
                           const fdiv_options *options, fdiv_frame *frame);

/* From the frame's fields to its `stored` form, and back. */
fdiv_status fdiv_frame_encode(fdiv_job *job, fdiv_frame *frame);
fdiv_status fdiv_frame_decode(fdiv_job *job, fdiv_frame *frame);

/* A frame with one user, from its stored form. */
fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size, fdiv_frame **frame);
void fdiv_frame_release(fdiv_frame *frame);

bool fdiv_frames_agree(const fdiv_frame *a, const fdiv_frame *b);

/* A projector on the frame's directions, for tables of up to so many rows. */
fdiv_status fdiv_frame_projector(fdiv_job *job, const fdiv_frame *frame, size_t rows,
                                 size_t workers, fdiv_projector *projector);

#endif
