#include "profile/frame.h"

#include "base/numeric.h"
#include "bins/categories.h"

static fdiv_status lay_out_bins(fdiv_job *job, fdiv_frame *frame)
{
    size_t lines = fdiv_frame_lines(frame);
    frame->first_bin = FDIV_NEW(job, size_t, lines + 1);
    frame->bins = FDIV_NEW(job, fdiv_bins, lines);
    for (size_t line = 0; line < lines; line++) {
        if (line < frame->schema.width && frame->schema.columns[line].labels)
            frame->bins[line] = fdiv_bins_of_labels(&frame->schema.columns[line]);
        else
            FDIV_TRY(fdiv_bins_of_stored(job, &frame->edges[line], &frame->bins[line]));
        frame->first_bin[line + 1] = frame->first_bin[line] + frame->bins[line].count;
    }
    return FDIV_OK;
}

static fdiv_status read_frame(fdiv_job *job, const char *stored, size_t size, fdiv_frame **opened)
{
    fdiv_frame *frame = *opened = FDIV_NEW(job, fdiv_frame, 1);
    frame->stored = FDIV_NEW(job, char, size);
    memcpy(frame->stored, stored, frame->stored_size = size);
    FDIV_TRY(fdiv_frame_decode(job, frame));
    frame->projection.map.isa = job->isa;
    frame->users = 1;
    return lay_out_bins(job, frame);
}

fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size, fdiv_frame **frame)
{
    fdiv_job own = fdiv_job_apart(job);
    fdiv_status status = read_frame(&own, stored, size, frame);
    if (status == FDIV_OK)
        (*frame)->arena = own.arena;
    else
        fdiv_arena_free(&own.arena);
    return status;
}

void fdiv_frame_release(fdiv_frame *frame)
{
    if (--frame->users == 0)
        fdiv_arena_free(&(fdiv_arena){frame->arena.newest});
}

bool fdiv_frames_agree(const fdiv_frame *a, const fdiv_frame *b)
{
    return a == b ||
           (a->stored_size == b->stored_size && memcmp(a->stored, b->stored, a->stored_size) == 0);
}

/* Each direction has many edges, and a long tile pays for bringing them into the cache. */
fdiv_status fdiv_frame_projector(fdiv_job *job, const fdiv_frame *frame, size_t rows,
                                 size_t workers, fdiv_projector *projector)
{
    size_t tile = frame->projection.map.features < 128 ? FDIV_BINS_RUN : 256;
    return fdiv_projector_new(job, &frame->projection, fdiv_min(tile, rows), workers, projector);
}
