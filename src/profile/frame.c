#include "profile/frame.h"

#include "base/numeric.h"
#include "kernels/product.h"
#include "profile/format.h"

static fdiv_status lay_out_cells(fdiv_job *job, fdiv_profile_frame *frame)
{
    size_t lines = fdiv_frame_lines(frame);
    if (!(frame->first_cell = FDIV_NEW(job, size_t, lines + 1)))
        return FDIV_NO_MEMORY;
    for (size_t line = 0; line < lines; line++) {
        const fdiv_column *column =
            line < frame->schema.width ? &frame->schema.columns[line] : NULL;
        bool has_labels = column && column->labels;
        FDIV_TRY(has_labels ? FDIV_OK : fdiv_ruler_prepare(job, &frame->rulers[line]));
        frame->first_cell[line + 1] =
            frame->first_cell[line] +
            (has_labels ? column->label_count + 1 : fdiv_ruler_cells(&frame->rulers[line]));
    }
    return FDIV_OK;
}

static fdiv_status read_frame(fdiv_job *job, const char *stored, size_t size,
                              fdiv_profile_frame **opened)
{
    fdiv_profile_frame *frame = *opened = FDIV_NEW(job, fdiv_profile_frame, 1);
    if (!frame || !(frame->stored = FDIV_NEW(job, char, size)))
        return FDIV_NO_MEMORY;
    memcpy(frame->stored, stored, frame->stored_size = size);
    FDIV_TRY(fdiv_frame_decode(job, frame));
    frame->encoding.isa = job->isa;
    frame->users = 1;
    return lay_out_cells(job, frame);
}

fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size,
                            fdiv_profile_frame **frame)
{
    fdiv_job own = fdiv_job_apart(job);
    fdiv_status status = read_frame(&own, stored, size, frame);
    if (status == FDIV_OK)
        (*frame)->arena = own.arena;
    else
        fdiv_arena_free(&own.arena);
    return status;
}

void fdiv_frame_release(fdiv_profile_frame *frame)
{
    if (--frame->users == 0)
        fdiv_arena_free(&(fdiv_arena){frame->arena.newest});
}

bool fdiv_frames_agree(const fdiv_profile_frame *a, const fdiv_profile_frame *b)
{
    return a == b ||
           (a->stored_size == b->stored_size && memcmp(a->stored, b->stored, a->stored_size) == 0);
}

void fdiv_frame_project(const fdiv_profile_frame *frame, fdiv_isa isa, const float *features,
                        size_t rows, size_t first, size_t count, float *out, size_t pitch)
{
    size_t depth = frame->encoding.features;
    fdiv_product_kernels_for(isa)->multiply(
        &(fdiv_product){count, depth, fdiv_round_up(rows, FDIV_MAX_LANES),
                        frame->directions + first * depth, depth, 1, features, pitch, out, pitch});
}
