#include "features/hadamard.h"

#include "base/numeric.h"

/* `vector` has the weave's width. */
static void transform(const fdiv_weave *weave, const double *vector, float *spectrum)
{
    for (size_t k = 0; k < FDIV_STRANDS; k++)
        for (size_t i = 0; i < FDIV_STRANDS; i++) {
            double factor = (__builtin_parity((unsigned)(i & k)) ? -1.0 : 1.0) / FDIV_STRANDS;
            for (size_t j = 0; j < weave->strand; j++)
                spectrum[k * weave->strand + j] += (float)(factor * vector[i * weave->strand + j]);
        }
}

static void spell_out(const fdiv_weave *weave, const double *vector, size_t k, size_t width,
                      double *direction)
{
    for (size_t i = 0, first = 0; first < width; i++, first += weave->strand)
        for (size_t j = 0; j < fdiv_min(weave->strand, width - first); j++)
            direction[first + j] = weave->signs[first + j] * vector[(i ^ k) * weave->strand + j];
}

fdiv_status fdiv_weave_draw(fdiv_job *job, fdiv_random *random, size_t count, size_t width,
                            fdiv_weave *weave, double *directions)
{
    weave->strand = fdiv_pieces(width, FDIV_STRANDS) | 1; /* odd, to use every set of the cache */
    size_t padded = fdiv_weave_width(weave);
    double *vector = FDIV_NEW(job, double, padded);
    weave->signs = FDIV_NEW(job, float, padded);
    weave->spectra = FDIV_NEW(job, float, fdiv_pieces(count, FDIV_STRANDS) * padded);
    if (!vector || !weave->signs || !weave->spectra)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < width; j++)
        weave->signs[j] = fdiv_random_bits(random) >> 63 ? -1 : 1;
    for (size_t s = 0; s < count; s++) {
        if (s % FDIV_STRANDS == 0) {
            for (size_t j = 0; j < padded; j++)
                vector[j] = fdiv_random_normal(random) / sqrt((double)width);
            transform(weave, vector, fdiv_weave_from(*weave, s).spectra);
        }
        if (directions)
            spell_out(weave, vector, s % FDIV_STRANDS, width, directions + s * width);
    }
    return FDIV_OK;
}

fdiv_weave fdiv_weave_from(fdiv_weave weave, size_t first)
{
    if (weave.strand)
        weave.spectra += first / FDIV_STRANDS * fdiv_weave_width(&weave);
    return weave;
}

void fdiv_weave_project(const fdiv_weave *weave, fdiv_isa isa, size_t count, float *features,
                        size_t pitch, size_t rows, float *out, size_t out_pitch)
{
    const fdiv_product_kernels *kernels = fdiv_product_kernels_for(isa);
    size_t strand = weave->strand, sets = fdiv_pieces(count, FDIV_STRANDS);
    size_t length = fdiv_round_up(rows, FDIV_MAX_LANES);
    for (size_t j = 0; j < strand; j++)
        kernels->hadamard(features + j * pitch, strand * pitch, length, weave->signs + j, strand);
    for (size_t k = 0; k < FDIV_STRANDS; k++)
        kernels->multiply(&(fdiv_product){sets, strand, length, weave->spectra + k * strand,
                                          fdiv_weave_width(weave), 1, features + k * strand * pitch,
                                          pitch, out + k * out_pitch, FDIV_STRANDS * out_pitch});
    for (size_t set = 0; set < sets; set++)
        kernels->hadamard(out + set * FDIV_STRANDS * out_pitch, out_pitch, length, &(float){1}, 0);
}
