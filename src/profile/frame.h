/* What profiles must share to be added or compared: columns, scaling, directions and cell edges. */
#ifndef FDIV_PROFILE_FRAME_H
#define FDIV_PROFILE_FRAME_H

#include "features/map.h"
#include "ingest/schema.h"
#include "profile/ruler.h"

/* A line is a column or a direction; columns come first. A category column has no edges, but a
 * cell for each of the schema's labels and one for missing. */
typedef struct {
    fdiv_schema schema;
    fdiv_ignored *ignored;
    size_t ignored_count;
    size_t kept_rows; /* the size of the row sample */
    size_t slices, set_size;
    fdiv_feature_map encoding;
    float *directions;
    fdiv_ruler *rulers; /* for each line */

    size_t *first_cell; /* of each line, and one past the last */
    char *stored;       /* the stored form of all the above, which tells frames apart */
    size_t stored_size;
    atomic_size_t users;
    fdiv_arena arena; /* holds everything, this struct too */
} fdiv_profile_frame;

enum { FDIV_MOST_PROFILE_COLUMNS = 5000, FDIV_MOST_PROFILE_SLICES = 4096 };

static inline size_t fdiv_frame_lines(const fdiv_profile_frame *frame)
{
    return frame->schema.width + frame->slices;
}

static inline size_t fdiv_frame_cells(const fdiv_profile_frame *frame)
{
    return frame->first_cell[fdiv_frame_lines(frame)];
}

/* Fills the fields that are stored, in the job's arena. */
fdiv_status fdiv_frame_fit(fdiv_job *job, const fdiv_sample *reference, const fdiv_sample *other,
                           const fdiv_options *options, fdiv_profile_frame *frame);

/* A frame with one user, from its stored form. */
fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size,
                            fdiv_profile_frame **frame);
void fdiv_frame_release(fdiv_profile_frame *frame);

bool fdiv_frames_agree(const fdiv_profile_frame *a, const fdiv_profile_frame *b);

/* Writes direction s of the i-th encoded row to out[(s - first) * pitch + i]. The features have the
 * same pitch: at least the rows, rounded up to FDIV_MAX_LANES. */
void fdiv_frame_project(const fdiv_profile_frame *frame, fdiv_isa isa, const float *features,
                        size_t rows, size_t first, size_t count, float *out, size_t pitch);

#endif
