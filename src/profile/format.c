/* The stored form of a profile, as docs/profile-format.md gives it. Reading checks everything that
 * the rest of the library relies on. */
#include "profile/profile.h"

#include "base/codec.h"

#include <math.h>
#include <stdlib.h>

enum { version = 1, magic_size = 8, checksum_size = 4 };

/* Returns their rows in all. */
static uint64_t code_unseen(fdiv_codec *codec, uint64_t most_rows, fdiv_unseen *unseen)
{
    FDIV_CODE(codec, unseen->unnamed_rows);
    fdiv_code_size(codec, &unseen->count, 0, FDIV_MOST_UNSEEN, "too many categories");
    FDIV_CODE_ROOM(codec, unseen->items, unseen->count, 12);
    fdiv_unseen_label *items = unseen->items;
    uint64_t rows = unseen->unnamed_rows;
    fdiv_codec_require(codec, rows <= most_rows, "its counts do not add up");
    for (size_t i = 0; items && i < unseen->count; i++) {
        fdiv_code_text(codec, &items[i].label);
        FDIV_CODE(codec, items[i].rows);
        fdiv_codec_require(codec,
                           items[i].rows <= most_rows &&
                               (i == 0 || fdiv_unseen_order(items + i - 1, items + i) < 0),
                           "its categories");
        rows += items[i].rows;
    }
    return rows;
}

static void code_view(fdiv_codec *codec, const fdiv_frame *frame, size_t view, fdiv_counts *counts)
{
    bool has_labels = view < frame->schema.width && frame->schema.columns[view].labels;
    uint64_t rows = has_labels ? code_unseen(codec, counts->rows, &counts->unseen[view]) : 0;
    bool fits = true;
    uint64_t *in_bin = counts->in_bin + frame->first_bin[view];
    fdiv_code_numbers(codec, in_bin, frame->bins[view].count, sizeof *in_bin);
    for (size_t b = 0; b < frame->bins[view].count; b++)
        fits &= in_bin[b] <= counts->rows && (rows += in_bin[b]) <= counts->rows;
    fdiv_codec_require(codec, fits && rows == counts->rows, "its counts do not add up");
}

static void code_sample(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    size_t width = frame->schema.width,
           expected = counts->rows < frame->sample_size ? counts->rows : frame->sample_size;
    fdiv_code_size(codec, &counts->sampled, expected, expected, "the size of its row sample");
    FDIV_CODE_ROOM(codec, counts->priorities, counts->sampled, 8 + 8 * width);
    FDIV_CODE_ROOM(codec, counts->sample, counts->sampled * width, 8);
    for (size_t i = 0; codec->status == FDIV_OK && i < counts->sampled; i++) {
        FDIV_CODE(codec, counts->priorities[i]);
        fdiv_codec_require(codec, i == 0 || counts->priorities[i] >= counts->priorities[i - 1],
                           "its row sample is out of order");
        fdiv_code_numbers(codec, counts->sample + i * width, width, sizeof(double));
        for (size_t j = 0; j < width; j++) {
            const fdiv_column *column = &frame->schema.columns[j];
            double x = counts->sample[i * width + j];
            fdiv_codec_require(codec,
                               !column->labels || isnan(x) ||
                                   (x >= 0 && x < (double)column->label_count && x == floor(x)),
                               "a sampled row has no such category");
        }
    }
}

static void code_counts(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    FDIV_CODE(codec, counts->rows);
    fdiv_codec_require(codec, counts->rows <= FDIV_MOST_PROFILE_ROWS, "too many rows");
    fdiv_code_size(codec, &counts->block, 0, UINT32_MAX, "");
    for (size_t view = 0; codec->status == FDIV_OK && view < fdiv_frame_views(frame); view++)
        code_view(codec, frame, view, counts);
    code_sample(codec, frame, counts);
}

static void write_profile(fdiv_codec *codec, struct fdiv_profile profile)
{
    fdiv_code_numbers(codec, (char[]){FDIV_PROFILE_MAGIC}, magic_size, 1);
    FDIV_CODE(codec, (uint32_t){version});
    FDIV_CODE(codec, (uint64_t){profile.frame->stored_size});
    fdiv_code_numbers(codec, profile.frame->stored, profile.frame->stored_size, 1);
    code_counts(codec, profile.frame, &profile.counts);
    FDIV_CODE(codec, (uint32_t){codec->out ? fdiv_crc32(codec->out, codec->at) : 0});
}

fdiv_status fdiv_profile_encode(fdiv_job *job, const struct fdiv_profile *profile, char **bytes,
                                size_t *size)
{
    fdiv_codec measure = {.job = job};
    write_profile(&measure, *profile);
    FDIV_TRY(measure.status);
    if (!(*bytes = malloc(*size = measure.at)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while storing a profile");
    write_profile(&(fdiv_codec){.job = job, .out = (unsigned char *)*bytes}, *profile);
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
    uint64_t frame_size = 0;
    FDIV_TRY(check_envelope(&codec));
    FDIV_CODE(&codec, frame_size);
    if (!fdiv_codec_require(&codec, frame_size <= codec.size - codec.at, "it ends too soon"))
        return codec.status;
    FDIV_TRY(fdiv_frame_open(job, bytes + codec.at, frame_size, &profile->frame));
    codec.at += frame_size;
    FDIV_TRY(fdiv_counts_new(job, profile->frame, &profile->counts));
    code_counts(&codec, profile->frame, &profile->counts);
    fdiv_codec_require(&codec, codec.at == codec.size, "it has bytes to spare");
    return codec.status;
}
