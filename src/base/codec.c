#include "base/codec.h"

#include <string.h>

bool fdiv_codec_require(fdiv_codec *codec, bool holds, const char *what)
{
    if (!holds && codec->status == FDIV_OK)
        codec->status =
            FDIV_FAIL(codec->job->error, FDIV_BAD_INPUT, "the profile is damaged: %s", what);
    return codec->status == FDIV_OK;
}

/* Writing never changes the caller's value, so profiles may be stored while others read them. */
static inline uint64_t code_integer(fdiv_codec *codec, uint64_t value, size_t bytes)
{
    if (codec->in) {
        value = 0;
        if (!fdiv_codec_require(codec, codec->size - codec->at >= bytes, "it ends too soon"))
            return 0;
        for (size_t i = 0; i < bytes; i++)
            value |= (uint64_t)codec->in[codec->at + i] << 8 * i;
    }
    for (size_t i = 0; codec->out && i < bytes; i++)
        codec->out[codec->at + i] = (unsigned char)(value >> 8 * i);
    codec->at += bytes;
    return value;
}

void fdiv_code_u64(fdiv_codec *codec, uint64_t *value)
{
    uint64_t coded = code_integer(codec, *value, 8);
    if (codec->in)
        *value = coded;
}

void fdiv_code_size(fdiv_codec *codec, size_t *value, size_t least, size_t most, const char *what)
{
    size_t coded = code_integer(codec, *value, 4);
    if (codec->in)
        *value = fdiv_codec_require(codec, coded >= least && coded <= most, what) ? coded : 0;
}

void fdiv_code_byte(fdiv_codec *codec, uint8_t *value)
{
    uint64_t coded = code_integer(codec, *value, 1);
    if (codec->in)
        *value = (uint8_t)coded;
}

void fdiv_code_flag(fdiv_codec *codec, bool *value)
{
    uint64_t coded = code_integer(codec, *value, 1);
    if (codec->in)
        *value = fdiv_codec_require(codec, coded <= 1, "a flag is neither 0 nor 1") && coded;
}

void fdiv_code_double(fdiv_codec *codec, double *value)
{
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    bits = code_integer(codec, bits, sizeof bits);
    if (codec->in)
        memcpy(value, &bits, sizeof bits);
}

void fdiv_code_float(fdiv_codec *codec, float *value)
{
    uint32_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    bits = (uint32_t)code_integer(codec, bits, sizeof bits);
    if (codec->in)
        memcpy(value, &bits, sizeof bits);
}

void *fdiv_code_room(fdiv_codec *codec, void *items, size_t count, size_t size, size_t least_bytes)
{
    if (!codec->in)
        return items;
    if (!fdiv_codec_require(codec, count <= (codec->size - codec->at) / least_bytes,
                            "it ends too soon"))
        return NULL;
    if (!(items = fdiv_allocate(codec->job, count + 1, size)))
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
        char *copy = fdiv_code_room(codec, NULL, length, 1, 1);
        *text = copy ? memcpy(copy, codec->in + codec->at, length) : "";
        length =
            fdiv_codec_require(codec, strlen(*text) == length, "a name holds a NUL") ? length : 0;
    }
    codec->at += length;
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
