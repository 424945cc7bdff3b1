/* Little-endian fields. Each function writes its field or reads it, as the codec is set, so the
 * format is described once. After a failure the rest do nothing, and what they read is 0. */
#ifndef FDIV_BASE_CODEC_H
#define FDIV_BASE_CODEC_H

#include "base/job.h"

typedef struct {
    fdiv_job *job;
    const unsigned char *in; /* NULL when writing */
    unsigned char *out;      /* NULL when reading, or only measuring */
    size_t at, size;
    fdiv_status status;
} fdiv_codec;

/* Fails the codec, as a damaged file, unless `holds`. Returns whether all is still well. */
bool fdiv_codec_require(fdiv_codec *codec, bool holds, const char *what);

void fdiv_code_u64(fdiv_codec *codec, uint64_t *value);
void fdiv_code_size(fdiv_codec *codec, size_t *value, size_t least, size_t most,
                    const char *what); /* as u32 */
void fdiv_code_byte(fdiv_codec *codec, uint8_t *value);
void fdiv_code_flag(fdiv_codec *codec, bool *value);
void fdiv_code_double(fdiv_codec *codec, double *value);
void fdiv_code_float(fdiv_codec *codec, float *value);
void fdiv_code_text(fdiv_codec *codec, const char **text);

/* When reading, zeroed room for `count` items, once it is clear that the input still has
 * `least_bytes` for each; when writing, `items`. NULL after a failure. */
void *fdiv_code_room(fdiv_codec *codec, void *items, size_t count, size_t size, size_t least_bytes);

uint32_t fdiv_crc32(const unsigned char *bytes, size_t size);

#endif
