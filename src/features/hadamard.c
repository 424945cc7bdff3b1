#include "features/hadamard.h"

#include "base/numeric.h"

enum { SEGMENTS = FDIV_HADAMARD_SIZE };

/* Between the segments of a spectrum, which the kernel takes in whole vectors. */
static size_t spectrum_pitch(const fdiv_hadamard *hadamard)
{
    return fdiv_round_up(hadamard->segment, FDIV_MAX_LANES);
}

static void transform(const fdiv_hadamard *hadamard, fdiv_isa isa, const double *vector,
                      float *spectrum)
{
    size_t pitch = spectrum_pitch(hadamard);
    for (size_t i = 0; i < SEGMENTS; i++)
        for (size_t j = 0; j < hadamard->segment; j++)
            spectrum[i * pitch + j] = (float)*vector++;
    fdiv_product_kernels_for(isa)->hadamard(spectrum, pitch, pitch, &(float){1.0F / SEGMENTS}, 0);
}

static void spell_out(const fdiv_hadamard *hadamard, const double *vector, size_t k, size_t width,
                      double *direction)
{
    for (size_t i = 0, first = 0; first < width; i++, first += hadamard->segment)
        for (size_t j = 0; j < fdiv_min(hadamard->segment, width - first); j++)
            direction[first + j] =
                hadamard->signs[first + j] * vector[(i ^ k) * hadamard->segment + j];
}

fdiv_status fdiv_hadamard_draw(fdiv_job *job, fdiv_random *random, size_t count, size_t width,
                               fdiv_hadamard *hadamard, double *directions)
{
    hadamard->segment = fdiv_pieces(width, SEGMENTS) | 1; /* odd, to use every set of the cache */
    size_t padded = fdiv_hadamard_width(hadamard);
    double *vector = FDIV_NEW(job, double, padded);
    hadamard->signs = FDIV_NEW(job, float, padded);
    hadamard->spectra =
        FDIV_NEW(job, float, fdiv_round_up(count, SEGMENTS) * spectrum_pitch(hadamard));
    for (size_t j = 0; j < width; j++)
        hadamard->signs[j] = fdiv_random_bits(random) >> 63 ? -1 : 1;
    for (size_t s = 0; s < count; s++) {
        if (s % SEGMENTS == 0) {
            for (size_t j = 0; j < padded; j++)
                vector[j] = fdiv_random_normal(random) / sqrt((double)width);
            transform(hadamard, job->isa, vector, fdiv_hadamard_from(*hadamard, s).spectra);
        }
        if (directions)
            spell_out(hadamard, vector, s % SEGMENTS, width, directions + s * width);
    }
    return FDIV_OK;
}

fdiv_hadamard fdiv_hadamard_from(fdiv_hadamard hadamard, size_t first)
{
    if (hadamard.segment)
        hadamard.spectra += first * spectrum_pitch(&hadamard);
    return hadamard;
}

void fdiv_hadamard_project(const fdiv_hadamard *hadamard, fdiv_isa isa, size_t count,
                           float *features, size_t pitch, size_t rows, float *out)
{
    const fdiv_product_kernels *kernels = fdiv_product_kernels_for(isa);
    size_t segment = hadamard->segment, sets = fdiv_pieces(count, SEGMENTS);
    size_t length = fdiv_round_up(rows, FDIV_MAX_LANES);
    for (size_t j = 0; j < segment; j++)
        kernels->hadamard(features + j * pitch, segment * pitch, length, hadamard->signs + j,
                          segment);
    for (size_t k = 0; k < SEGMENTS; k++)
        kernels->multiply(
            &(fdiv_product){sets, segment, length, hadamard->spectra + k * spectrum_pitch(hadamard),
                            SEGMENTS * spectrum_pitch(hadamard), 1, features + k * segment * pitch,
                            pitch, out + k * pitch, SEGMENTS * pitch});
    for (size_t set = 0; set < sets; set++)
        kernels->hadamard(out + set * SEGMENTS * pitch, pitch, length, &(float){1}, 0);
}
