#include "rank/reader.h"

#include "rank/band.h"
#include "rank/direct_sum.h"
#include "rank/frequencies.h"

#include <math.h>

static size_t bases_of(const fdiv_recipe *recipe)
{
    return recipe->order ? 1 + (size_t)recipe->extrapolate : 0;
}

fdiv_status fdiv_recipe_prepare(fdiv_job *job, fdiv_recipe *recipe)
{
    for (size_t i = 0; i < bases_of(recipe); i++)
        FDIV_TRY(fdiv_basis_new(job, recipe->order << i, recipe->precise, &recipe->bases[i]));
    return FDIV_OK;
}

fdiv_status fdiv_reader_new(fdiv_job *job, const fdiv_recipe *recipe, size_t most_cells,
                            fdiv_reader *reader)
{
    size_t room = recipe->order ? recipe->bases[bases_of(recipe) - 1].room : 0;
    double *memory = FDIV_NEW(job, double, 11 * room);
    *reader = (fdiv_reader){.recipe = recipe,
                            .ratios = {memory, memory + room},
                            .noise = {memory + 2 * room, memory + 3 * room},
                            .least = memory + 4 * room,
                            .scratch = memory + 5 * room};
    for (size_t i = 0; i < 2; i++) {
        FDIV_TRY(
            fdiv_desk_new(job, i == 0 || recipe->extrapolate ? most_cells : 0, &reader->desks[i]));
        memcpy(reader->desks[i].rows, recipe->rows, sizeof recipe->rows);
    }
    return FDIV_OK;
}

/* Whether the rounding error of a faint ratio could show through one of the divergences. */
static bool needs_faint_digits(const fdiv_recipe *recipe, const fdiv_divergences *divergences,
                               const double *ratios, size_t order)
{
    const double rounding = 1e-16, faint = recipe->exact ? 1e-2 : 1e-3;
    bool is_steep = false;
    for (const fdiv_divergence *d = divergences->items; d < divergences->items + divergences->count;
         d++)
        is_steep |= d->own || d->at_zero - fdiv_f(d, rounding) > (recipe->exact ? 1e-12 : 1e-6);
    for (size_t n = 0; is_steep && n <= order; n++)
        if (ratios[n] < faint)
            return true;
    return false;
}

fdiv_status fdiv_reader_open(fdiv_job *job, fdiv_reader *reader, const fdiv_histogram *cells,
                             const fdiv_divergences *divergences)
{
    const fdiv_recipe *recipe = reader->recipe;
    reader->desks[0].cells = reader->desks[1].cells = cells;
    for (size_t i = 0; i < bases_of(recipe); i++) {
        const fdiv_basis *basis = &recipe->bases[i];
        fdiv_rank_histogram(basis, cells, reader->ratios[i]);
        FDIV_TRY(fdiv_advance(job, 0));
        if (needs_faint_digits(recipe, divergences, reader->ratios[i], basis->order))
            FDIV_TRY(fdiv_faint_histogram(job, basis->order, cells, reader->ratios[i]));
        fdiv_rank_histogram_noise(basis, cells, reader->noise[i], reader->scratch);
    }
    if (recipe->order && recipe->risk > 0)
        fdiv_least_histogram(recipe->bases, cells, reader->ratios[0], recipe->rows, recipe->risk,
                             reader->least, reader->scratch);
    return FDIV_OK;
}

/* D^(K) falls short by about a constant over K, which 2 D^(2K) - D^(K) cancels. */
static void extrapolate(fdiv_reader *reader, const fdiv_reading *finer, fdiv_reading *reading)
{
    reading->plugin = isinf(finer->plugin) ? INFINITY : 2 * finer->plugin - reading->plugin;
    reading->bias = 2 * finer->bias - reading->bias;
    reading->noise = 2 * finer->noise - 0.9 * reading->noise; /* the two nearly move as one */
    for (int side = 0; side < FDIV_SIDES; side++) {
        double *coarse = reader->desks[0].influence[side], *fine = reader->desks[1].influence[side];
        for (size_t c = 0; c < reader->desks[0].cells->count; c++)
            coarse[c] = 2 * fine[c] - coarse[c];
    }
}

/* The taut string is straight for long stretches, so f is taken once for each. */
static fdiv_status read_bound(fdiv_job *job, const fdiv_reader *reader,
                              const fdiv_divergence *divergence, double *bound)
{
    size_t bins = reader->recipe->order + 1, count = 0;
    double *t = reader->scratch, *f = t + bins;
    for (size_t n = 0; n < bins; n++)
        if (n == 0 || reader->least[n] != reader->least[n - 1])
            t[count++] = reader->least[n];
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, count, f, NULL));
    for (size_t n = 0; count > 1 && n < bins; n++) {
        f += n > 0 && reader->least[n] != reader->least[n - 1];
        *bound += *f / (double)bins;
    }
    return FDIV_OK;
}

fdiv_status fdiv_reader_read(fdiv_job *job, fdiv_reader *reader, const fdiv_divergence *divergence,
                             fdiv_reading *reading)
{
    const fdiv_recipe *recipe = reader->recipe;
    fdiv_desk *desk = reader->desks;
    fdiv_reading finer;
    if (!recipe->order)
        FDIV_TRY(fdiv_read_frequencies(job, divergence, recipe->risk, desk, reading));
    for (size_t i = 0; i < bases_of(recipe); i++)
        FDIV_TRY(fdiv_read_histogram(job, divergence, &recipe->bases[i], reader->ratios[i],
                                     reader->noise[i], desk + i, i ? &finer : reading));
    if (bases_of(recipe) > 1)
        extrapolate(reader, &finer, reading);
    if (recipe->order && recipe->risk > 0)
        FDIV_TRY(read_bound(job, reader, divergence, &reading->lower_bound));
    for (int side = 0; side < FDIV_SIDES; side++)
        reading->variance[side] = fdiv_moments_kernels_for(job->isa)->centre(
            desk->cells->before[side], desk->cells->count, desk->influence[side]);
    return FDIV_OK;
}
