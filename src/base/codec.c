#include "base/codec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool fdiv_codec_require(fdiv_codec *codec, bool holds, const char *what)
{
    if (!holds && codec->status == FDIV_OK)
        codec->status = FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT, "the %s is damaged: %s",
                                  codec->name, what);
    return codec->status == FDIV_OK;
}

static void copy_little_endian(unsigned char *to, const unsigned char *from, size_t bytes,
                               size_t size)
{
    if (bytes > 0) /* an empty array may be NULL */
        memcpy(to, from, bytes);
    for (size_t i = 0; __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && i < bytes; i++)
        to[i] = from[i ^ (size - 1)];
}

void fdiv_code_numbers(fdiv_codec *codec, void *values, size_t count, size_t size)
{
    size_t bytes = count * size;
    if (codec->in &&
        !fdiv_codec_require(codec, codec->size - codec->at >= bytes, "it ends too soon"))
        return;
    if (codec->in)
        copy_little_endian(values, codec->in + codec->at, bytes, size);
    else if (codec->out)
        copy_little_endian(codec->out + codec->at, values, bytes, size);
    codec->at += bytes;
}

void fdiv_code_within(fdiv_codec *codec, double *x, double least, double most, const char *what)
{
    FDIV_CODE(codec, *x);
    fdiv_codec_require(codec, *x >= least && *x <= most, what);
}

void fdiv_code_parameters(fdiv_codec *codec, float *values, size_t count)
{
    fdiv_code_numbers(codec, values, count, sizeof *values);
    for (size_t i = 0; codec->status == FDIV_OK && i < count; i++)
        fdiv_codec_require(codec, fabsf(values[i]) < 1e30F, "a parameter is out of range");
}

static void code_leb128(fdiv_codec *codec, uint64_t *value)
{
    if (!codec->in) {
        for (uint64_t left = *value, more = 1; more; left = more, codec->at++) {
            more = left >> 7;
            if (codec->out)
                codec->out[codec->at] = (unsigned char)((left & 0x7f) | (more ? 0x80 : 0));
        }
        return;
    }
    *value = 0;
    for (unsigned shift = 0; codec->at < codec->size && shift < 56; shift += 7) {
        *value |= (uint64_t)(codec->in[codec->at] & 0x7f) << shift;
        if (codec->in[codec->at++] < 0x80)
            return;
    }
    fdiv_codec_require(codec, false, "a count is cut off");
}

void fdiv_code_counts(fdiv_codec *codec, double *values, size_t count, bool are_rough, double most)
{
    enum { then_f64 = 1, then_f32 = 3 };
    for (size_t i = 0; i < count && codec->status == FDIV_OK; i++) {
        double x = codec->in                                    ? 0
                   : are_rough && values[i] != floor(values[i]) ? (float)values[i]
                                                                : values[i];
        uint64_t tag = x < 0x1p53 && x == (double)(int64_t)x ? 2 * (uint64_t)(int64_t)x
                       : are_rough                           ? then_f32
                                                             : then_f64;
        code_leb128(codec, &tag);
        if (tag == then_f64) {
            FDIV_CODE(codec, x);
        } else if (tag == then_f32) {
            float narrow = (float)x;
            FDIV_CODE(codec, narrow);
            x = narrow;
        } else {
            x = tag % 2 ? -1 : (double)(int64_t)(tag / 2);
        }
        if (codec->in &&
            ((x >= 0 && x <= most) || fdiv_codec_require(codec, false, "a count is out of range")))
            values[i] = x;
    }
}

void fdiv_code_size(fdiv_codec *codec, size_t *value, size_t least, size_t most, const char *what)
{
    uint32_t coded = (uint32_t)*value;
    FDIV_CODE(codec, coded);
    if (codec->in)
        *value = fdiv_codec_require(codec, coded >= least && coded <= most, what) ? coded : 0;
}

void fdiv_code_flag(fdiv_codec *codec, bool *value)
{
    uint8_t coded = *value;
    FDIV_CODE(codec, coded);
    if (codec->in)
        *value = fdiv_codec_require(codec, coded <= 1, "a flag is neither 0 nor 1") && coded;
}

void *fdiv_codec_allocate(fdiv_codec *codec, size_t count, size_t size, size_t least_bytes)
{
    if (!fdiv_codec_require(codec, count <= (codec->size - codec->at) / least_bytes,
                            "it ends too soon"))
        return NULL;
    void *items = fdiv_allocate(codec->job, count + 1, size);
    if (!items)
        codec->status = FDIV_NO_MEMORY;
    return items;
}

void fdiv_code_text(fdiv_codec *codec, const char **text)
{
    size_t length = codec->in ? 0 : strlen(*text);
    fdiv_code_size(codec, &length, 0, UINT32_MAX, "");
    if (codec->out)
        memcpy(codec->out + codec->at, *text, length);
    if (codec->in) {
        char *copy = fdiv_codec_allocate(codec, length, 1, 1);
        *text = copy ? memcpy(copy, codec->in + codec->at, length) : "";
        length =
            fdiv_codec_require(codec, strlen(*text) == length, "a name holds a NUL") ? length : 0;
    }
    codec->at += length;
}

void fdiv_code_optional_text(fdiv_codec *codec, const char **text)
{
    bool is_there = *text;
    fdiv_code_flag(codec, &is_there);
    if (is_there)
        fdiv_code_text(codec, text);
}

enum { checksum_size = 4 };

fdiv_status fdiv_codec_store(fdiv_job *job, const char *magic, uint32_t version,
                             void (*write)(fdiv_codec *codec, const void *object),
                             const void *object, char **bytes, size_t *size)
{
    fdiv_codec measure = {.job = job, .version = version, .name = "original"};
    write(&measure, object);
    FDIV_TRY(measure.status);
    *size = FDIV_MAGIC_SIZE + sizeof version + measure.at + checksum_size;
    if (!(*bytes = malloc(*size)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while storing a file");
    fdiv_codec codec = {job, .out = memcpy(*bytes, magic, FDIV_MAGIC_SIZE), .at = FDIV_MAGIC_SIZE,
                        .version = version};
    FDIV_CODE(&codec, version);
    write(&codec, object);
    FDIV_CODE(&codec, (uint32_t){fdiv_crc32(codec.out, codec.at)});
    return FDIV_OK;
}

fdiv_status fdiv_codec_open(fdiv_codec *codec, const char *magic, size_t newest)
{
    if (codec->size < FDIV_MAGIC_SIZE || memcmp(codec->in, magic, FDIV_MAGIC_SIZE) != 0)
        return FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT,
                         "it is not a %s, or its start is damaged", codec->name);
    size_t checksum = 0;
    codec->at = FDIV_MAGIC_SIZE;
    fdiv_code_size(codec, &codec->version, 1, UINT32_MAX, "its version is 0");
    if (codec->version > newest)
        return FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT,
                         "the %s has format version %zu, and this fdiv reads up to version "
                         "%zu: upgrade fdiv",
                         codec->name, codec->version, newest);
    if (!fdiv_codec_require(codec, codec->size >= codec->at + checksum_size, "it ends too soon"))
        return codec->status;
    fdiv_codec end = *codec;
    end.at = codec->size -= checksum_size;
    fdiv_code_size(&end, &checksum, 0, UINT32_MAX, "");
    fdiv_codec_require(codec, checksum == fdiv_crc32(codec->in, codec->size),
                       "its checksum is wrong, as when a file is cut off or changed");
    return codec->status;
}

/* zlib's, four bytes at a time. */
uint32_t fdiv_crc32(const unsigned char *bytes, size_t size)
{
    uint32_t table[4][256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t bit = 0, value = byte; bit < 32; bit++)
            table[bit / 8][byte] = value = value >> 1 ^ (0xedb88320U & -(value & 1));
    for (; size >= 4; size -= 4, bytes += 4)
        crc = table[3][(crc ^ bytes[0]) & 0xff] ^ table[2][(crc >> 8 ^ bytes[1]) & 0xff] ^
              table[1][(crc >> 16 ^ bytes[2]) & 0xff] ^ table[0][crc >> 24 ^ bytes[3]];
    for (; size > 0; size--, bytes++)
        crc = table[0][(crc ^ *bytes) & 0xff] ^ crc >> 8;
    return ~crc;
}
