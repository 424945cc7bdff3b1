/* Little-endian fields. Each function writes its field or reads it, as the codec is set, so the
 * format is described once. After a failure the rest read nothing, and sizes read as 0. */
#ifndef FDIV_BASE_CODEC_H
#define FDIV_BASE_CODEC_H

#include "base/job.h"

typedef struct {
    fdiv_job *job;
    const unsigned char *in; /* NULL when writing */
    unsigned char *out;      /* NULL when reading, or only measuring */
    size_t at, size;
    size_t version; /* of the file */
    fdiv_status status;
    const char *name; /* of what is read, for messages: "profile" */
} fdiv_codec;

/* Fails the codec, as a damaged file, unless `holds`. Returns whether all is still well. */
bool fdiv_codec_require(fdiv_codec *codec, bool holds, const char *what);

/* `count` integers or IEEE 754 numbers of `size` bytes each. Writing never changes the caller's
 * values, so a profile may be stored while other threads read it. */
void fdiv_code_numbers(fdiv_codec *codec, void *values, size_t count, size_t size);
#define FDIV_CODE(codec, number) fdiv_code_numbers(codec, &(number), 1, sizeof(number))

/* An f64, which must be within the limits; else the codec fails with the message `what`. */
void fdiv_code_within(fdiv_codec *codec, double *x, double least, double most, const char *what);

/* A model's parameters, as f32. Each must be under 1e30 in size, so that sums of them are finite.
 */
void fdiv_code_parameters(fdiv_codec *codec, float *values, size_t count);

/* Numbers that are mostly small and whole, and never negative. Each starts with a LEB128 integer:
 * twice the number if that is whole, or else 1 before an f64 or 3 before an f32. With `are_rough`
 * the others are written as f32. Reading fails unless each is from 0 to `most`. */
void fdiv_code_counts(fdiv_codec *codec, double *values, size_t count, bool are_rough, double most);

/* As a u32. Reading fails with the message `what` unless the value is within the limits. */
void fdiv_code_size(fdiv_codec *codec, size_t *value, size_t least, size_t most, const char *what);
void fdiv_code_flag(fdiv_codec *codec, bool *value);
void fdiv_code_text(fdiv_codec *codec, const char **text);
void fdiv_code_optional_text(fdiv_codec *codec, const char **text); /* which may be NULL */

/* When reading, points `items` at zeroed room for `count`, once it is clear that the input still
 * has `least_bytes` for each, or else at NULL. */
#define FDIV_CODE_ROOM(codec, items, count, least_bytes)                                           \
    ((codec)->in ? (items) = fdiv_codec_allocate(codec, count, sizeof *(items), least_bytes) : NULL)
void *fdiv_codec_allocate(fdiv_codec *codec, size_t count, size_t size, size_t least_bytes);

/* A stored file is 8 bytes of magic, a version, its fields, and a checksum of all that. */
enum { FDIV_MAGIC_SIZE = 8 };

/* The file whose fields `write` codes, for the caller to free. `write` runs twice. */
fdiv_status fdiv_codec_store(fdiv_job *job, const char *magic, uint32_t version,
                             void (*write)(fdiv_codec *codec, const void *object),
                             const void *object, char **bytes, size_t *size);

/* Checks a file, and leaves the codec with only its fields to read. */
fdiv_status fdiv_codec_open(fdiv_codec *codec, const char *magic, size_t newest);

uint32_t fdiv_crc32(const unsigned char *bytes, size_t size);

#endif
