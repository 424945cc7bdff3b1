/* The body of soft_float.c and soft_double.c, which define `real`, `vreal` and `multiply` first.
 * The loops over formulas are plain, and the compiler turns them into vector code. */
#include "base/numeric.h"
#include "kernels/soft.h"
#include "kernels/soft_formulas.h"

enum {
    REAL_LANES = sizeof(vreal) / sizeof(real),
    BLOCK = 256,        /* rows whose terms wait on the stack */
    LONGEST_SUM = 4096, /* rows that are counted in `real` before a double takes over */
};

/* ---- Directions and products --------------------------------------------------------------- */

static void draw(const fdiv_soft_directions *out, uint64_t key, const double *given)
{
    for (size_t s = 0; s < out->count; s++) {
        real *direction = (real *)out->values + s * out->pitch;
        for (size_t k = 0; given && k < out->width; k++)
            direction[k] = (real)given[s * out->width + k];
        for (size_t pair = 0; !given && 2 * pair < out->width; pair++)
            draw_pair(key, s, pair, out->width, direction);
        for (size_t earlier = s - s % out->set; earlier < s; earlier++)
            make_orthogonal(direction, (real *)out->values + earlier * out->pitch, out->width);
    }
}

static void transpose_matrix(const real *from, size_t from_pitch, size_t height, size_t length,
                             real *to, size_t to_pitch)
{
    for (size_t k = 0; k < length; k++)
        for (size_t i = 0; i < height; i++)
            to[k * to_pitch + i] = from[i * from_pitch + k];
}

static void transpose(const fdiv_soft_directions *directions, void *transposed)
{
    transpose_matrix(directions->values, directions->pitch, directions->count, directions->width,
                     transposed, fdiv_round_up(directions->count, FDIV_MAX_LANES));
}

static void project(const fdiv_soft_tile *tile, const void *points, void *values)
{
    size_t width = tile->directions.width, count = tile->directions.count;
    size_t padded = fdiv_round_up(count, FDIV_MAX_LANES);
    multiply(&(product){tile->rows, width, padded, points, width, 1, tile->transposed, padded,
                        tile->scratch, padded});
    transpose_matrix(tile->scratch, padded, tile->rows, count, values, tile->pitch);
}

static void pull_back(const fdiv_soft_tile *tile, const void *adjoints, bool add, void *gradient)
{
    size_t width = tile->directions.width, padded = tile->directions.pitch;
    bool in_place = !add && width == padded;
    multiply(&(product){tile->rows, tile->directions.count, padded, adjoints, 1, tile->pitch,
                        tile->directions.values, padded, in_place ? gradient : tile->scratch,
                        padded});
    for (size_t i = 0; !in_place && i < tile->rows; i++) {
        real *to = (real *)gradient + i * width;
        const real *from = (real *)tile->scratch + i * padded;
        for (size_t k = 0; k < width; k++)
            to[k] = add ? to[k] + from[k] : from[k];
    }
}

/* ---- One slice's rows ---------------------------------------------------------------------- */

static double total(const real *terms, size_t count)
{
    vreal sums[2] = {0};
    size_t i = 0;
    for (; i + 2 * REAL_LANES <= count; i += 2 * REAL_LANES)
        for (size_t v = 0; v < 2; v++) {
            vreal next;
            memcpy(&next, terms + i + v * REAL_LANES, sizeof next);
            sums[v] += next;
        }
    sums[0] += sums[1];
    real sum = 0;
    for (size_t lane = 0; lane < REAL_LANES; lane++)
        sum += sums[0][lane];
    for (; i < count; i++)
        sum += terms[i];
    return sum;
}

static fdiv_sums weigh(const fdiv_soft_rows *rows, fdiv_centre_scale standard)
{
    fdiv_sums sums = {0};
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        const real *values = (const real *)rows->values + first;
        size_t count = fdiv_min(BLOCK, rows->count - first);
        real moments[3][BLOCK];
        for (size_t i = 0; i < count; i++) {
            triple terms = moment_terms(values[i], (real)standard.centre, (real)standard.scale);
            moments[0][i] = terms.first;
            moments[1][i] = terms.second;
            moments[2][i] = terms.third;
        }
        for (int k = 0; k < 3; k++)
            sums.sum[k] += total(moments[k], count);
    }
    return sums;
}

typedef struct {
    int span[BLOCK];
    real within[BLOCK], z[BLOCK], rate[BLOCK];
} places;

VECTOR_INLINE void locate(const real *values, size_t count, fdiv_centre_scale standard, int spans,
                          places *out)
{
    for (size_t i = 0; i < count; i++) {
        place at = place_of(values[i], (real)standard.centre, (real)standard.scale, spans);
        out->span[i] = at.span;
        out->within[i] = at.within;
        out->z[i] = at.z;
        out->rate[i] = at.rate;
    }
}

/* Each span keeps its four shares to itself, so that a row costs one vector addition. */
static void bin(const fdiv_soft_rows *rows, fdiv_centre_scale standard, int nodes, double *counts)
{
    typedef real quad __attribute__((vector_size(4 * sizeof(real))));
    const int spans = fdiv_grid_spans(nodes);
    const quad spline[4] = SPLINE_COEFFICIENTS;
    quad *shares = rows->scratch;
    memset(counts, 0, (size_t)nodes * sizeof *counts);
    for (size_t first = 0; first < rows->count;) {
        memset(shares, 0, (size_t)spans * sizeof *shares);
        for (size_t end = fdiv_min(first + LONGEST_SUM, rows->count); first < end; first += BLOCK) {
            size_t count = fdiv_min(BLOCK, end - first);
            places at;
            locate((const real *)rows->values + first, count, standard, spans, &at);
            for (size_t i = 0; i < count; i++) {
                real t = at.within[i];
                shares[at.span[i]] += spline[0] + t * (spline[1] + t * (spline[2] + t * spline[3]));
            }
        }
        for (int k = 0; k < 4; k++)
            for (int span = 0; span < spans; span++)
                counts[span + FDIV_MARGIN - 1 + k] += shares[span][k];
    }
}

static fdiv_sums set_adjoints(const fdiv_soft_rows *rows, fdiv_centre_scale standard, int nodes,
                              const double *potential)
{
    const int spans = fdiv_grid_spans(nodes);
    triple *slopes = rows->scratch;
    for (int span = 0; span < spans; span++)
        slopes[span] = spline_slope(potential + span + FDIV_MARGIN - 1);
    fdiv_sums sums = {0};
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        size_t count = fdiv_min(BLOCK, rows->count - first);
        real *adjoints = (real *)rows->adjoints + first;
        places at;
        locate((const real *)rows->values + first, count, standard, spans, &at);
        for (size_t i = 0; i < count; i++)
            at.within[i] = slope_at(slopes[at.span[i]], at.within[i]);
        for (size_t i = 0; i < count; i++) {
            adjoints[i] = at.within[i] * at.rate[i];
            at.z[i] *= adjoints[i];
        }
        sums.sum[0] += total(adjoints, count);
        sums.sum[1] += total(at.z, count);
    }
    return sums;
}

static fdiv_sums refit(const fdiv_soft_rows *rows, const fdiv_refit *given)
{
    const fdiv_refit fit = *given; /* a copy, which no store can alias */
    fdiv_sums sums = {0};
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        const real *values = (const real *)rows->values + first;
        size_t count = fdiv_min(BLOCK, rows->count - first);
        real *adjoints = (real *)rows->adjoints + first, by_weight[2][BLOCK];
        for (size_t i = 0; i < count; i++) {
            triple terms = refit_terms(values[i], &fit);
            adjoints[i] += terms.first;
            by_weight[0][i] = terms.second;
            by_weight[1][i] = terms.third;
        }
        for (int k = 0; k < 2; k++)
            sums.sum[k] += total(by_weight[k], count);
    }
    return sums;
}

#define SOFT_ROW_KERNELS draw, transpose, project, pull_back, weigh, bin, set_adjoints, refit
