#include "profile/format.h"

#include "base/codec.h"

#include <math.h>
#include <stdlib.h>

enum { version = 1, magic_size = 8, checksum_size = 4 };

/* Returns their rows in all. */
static uint64_t code_extras(fdiv_codec *codec, uint64_t most_rows, fdiv_extras *extras)
{
    fdiv_code_u64(codec, &extras->unnamed_rows);
    fdiv_code_size(codec, &extras->count, 0, FDIV_MOST_EXTRAS, "too many categories");
    fdiv_extra *items = fdiv_code_room(codec, extras->items, extras->count, sizeof *items, 12);
    if (codec->in)
        extras->items = items;
    uint64_t rows = extras->unnamed_rows;
    fdiv_codec_require(codec, rows <= most_rows, "its counts do not add up");
    for (size_t i = 0; items && i < extras->count; i++) {
        fdiv_code_text(codec, &items[i].label);
        fdiv_code_u64(codec, &items[i].rows);
        fdiv_codec_require(codec,
                           items[i].rows <= most_rows &&
                               (i == 0 || fdiv_extra_order(items + i - 1, items + i) < 0),
                           "its categories");
        rows += items[i].rows;
    }
    return rows;
}

static void code_line(fdiv_codec *codec, const fdiv_frame *frame, size_t line, fdiv_counts *counts)
{
    bool has_labels = line < frame->schema.width && frame->schema.columns[line].labels;
    uint64_t rows = has_labels ? code_extras(codec, counts->rows, &counts->extras[line]) : 0;
    bool fits = true;
    for (size_t c = frame->first_bin[line]; c < frame->first_bin[line + 1]; c++) {
        fdiv_code_u64(codec, &counts->cells[c]);
        fits &= counts->cells[c] <= counts->rows && (rows += counts->cells[c]) <= counts->rows;
    }
    fdiv_codec_require(codec, fits && rows == counts->rows, "its counts do not add up");
}

static void code_kept(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    size_t width = frame->schema.width,
           expected = counts->rows < frame->kept_rows ? counts->rows : frame->kept_rows;
    fdiv_code_size(codec, &counts->kept_count, expected, expected, "the size of its row sample");
    counts->kept = fdiv_code_room(codec, counts->kept, counts->kept_count, sizeof *counts->kept,
                                  8 + 8 * width);
    double *values = fdiv_code_room(codec, NULL, counts->kept_count * width, sizeof *values, 8);
    for (size_t i = 0; codec->status == FDIV_OK && i < counts->kept_count; i++) {
        fdiv_kept_row *row = &counts->kept[i];
        if (codec->in)
            row->values = values + i * width;
        fdiv_code_u64(codec, &row->lot);
        fdiv_codec_require(codec, i == 0 || row->lot >= row[-1].lot,
                           "its row sample is out of order");
        for (size_t j = 0; j < width; j++) {
            const fdiv_column *column = &frame->schema.columns[j];
            fdiv_code_double(codec, &row->values[j]);
            double x = row->values[j];
            fdiv_codec_require(codec,
                               !column->labels || isnan(x) ||
                                   (x >= 0 && x < (double)column->label_count && x == floor(x)),
                               "a sampled row has no such category");
        }
    }
}

static void code_counts(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    fdiv_code_u64(codec, &counts->rows);
    fdiv_codec_require(codec, counts->rows <= FDIV_MOST_PROFILE_ROWS, "too many rows");
    fdiv_code_size(codec, &counts->block, 0, UINT32_MAX, "");
    for (size_t line = 0; codec->status == FDIV_OK && line < fdiv_frame_lines(frame); line++)
        code_line(codec, frame, line, counts);
    code_kept(codec, frame, counts);
}

static void write_profile(fdiv_codec *codec, const struct fdiv_profile *profile)
{
    fdiv_counts counts = profile->counts;
    const fdiv_frame *frame = profile->frame;
    codec->at = magic_size;
    fdiv_code_size(codec, &(size_t){version}, 0, 0, "");
    fdiv_code_u64(codec, &(uint64_t){frame->stored_size});
    if (codec->out) {
        memcpy(codec->out, FDIV_PROFILE_MAGIC, magic_size);
        memcpy(codec->out + codec->at, frame->stored, frame->stored_size);
    }
    codec->at += frame->stored_size;
    code_counts(codec, frame, &counts);
    fdiv_code_size(codec, &(size_t){codec->out ? fdiv_crc32(codec->out, codec->at) : 0}, 0, 0, "");
}

fdiv_status fdiv_profile_encode(fdiv_job *job, const struct fdiv_profile *profile, char **bytes,
                                size_t *size)
{
    fdiv_codec measure = {.job = job};
    write_profile(&measure, profile);
    FDIV_TRY(measure.status);
    if (!(*bytes = malloc(*size = measure.at)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while storing a profile");
    write_profile(&(fdiv_codec){.job = job, .out = (unsigned char *)*bytes}, profile);
    return FDIV_OK;
}

/* Leaves the codec after the version, and without the checksum. */
static fdiv_status check_envelope(fdiv_codec *codec)
{
    if (codec->size < magic_size || memcmp(codec->in, FDIV_PROFILE_MAGIC, magic_size) != 0)
        return FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT,
                         "it is not a profile, or its start is damaged");
    size_t stored_version = 0, checksum = 0;
    codec->at = magic_size;
    fdiv_code_size(codec, &stored_version, 1, UINT32_MAX, "its version is 0");
    if (stored_version > version)
        return FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT,
                         "the profile has format version %zu, and this fdiv reads up to version "
                         "%d: upgrade fdiv",
                         stored_version, version);
    if (!fdiv_codec_require(codec, codec->size >= codec->at + checksum_size, "it ends too soon"))
        return codec->status;
    fdiv_codec end = *codec;
    end.at = codec->size -= checksum_size;
    fdiv_code_size(&end, &checksum, 0, UINT32_MAX, "");
    fdiv_codec_require(codec, checksum == fdiv_crc32(codec->in, codec->size),
                       "its checksum is wrong, as when a file is cut off or changed");
    return codec->status;
}

fdiv_status fdiv_profile_decode(fdiv_job *job, const char *bytes, size_t size,
                                struct fdiv_profile *profile)
{
    fdiv_codec codec = {.job = job, .in = (const unsigned char *)bytes, .size = size};
    fdiv_frame *frame = NULL;
    uint64_t frame_size = 0;
    FDIV_TRY(check_envelope(&codec));
    fdiv_code_u64(&codec, &frame_size);
    if (!fdiv_codec_require(&codec, frame_size <= codec.size - codec.at, "it ends too soon"))
        return codec.status;
    FDIV_TRY(fdiv_frame_open(job, bytes + codec.at, frame_size, &frame));
    profile->frame = frame;
    codec.at += frame_size;
    FDIV_TRY(fdiv_counts_new(job, frame, &profile->counts));
    code_counts(&codec, frame, &profile->counts);
    fdiv_codec_require(&codec, codec.at == codec.size, "it has bytes to spare");
    return codec.status;
}
