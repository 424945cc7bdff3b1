#include "density/facets.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/sort.h"
#include "density/range.h"

/* With H the rows' weighted second moments and a the ray, moves u a `share` of the way to the
 * solution of least squares, H^-1 a / (a' H^-1 a). */
static fdiv_status step_normal(fdiv_job *job, fdiv_latent rows, const float *weights,
                               const double *ray, double share, double *normal)
{
    size_t width = rows.width;
    fdiv_arena mark = job->arena;
    fdiv_latent_moments moments;
    FDIV_TRY(fdiv_moments_of(job, rows, weights, &moments));
    double *matrix = moments.covariance, *whitened = FDIV_NEW(job, double, width);
    for (size_t i = 0; i < width * width; i++)
        matrix[i] += moments.mean[i / width] * moments.mean[i % width];
    fdiv_whiten(matrix, width);
    for (size_t i = 0; i < width; i++)
        whitened[i] = fdiv_dot(matrix + i * width, ray, width);
    double length = fdiv_dot(whitened, whitened, width) + 1e-300;
    for (size_t j = 0; j < width; j++) {
        normal[j] *= 1 - share;
        for (size_t i = j; i < width; i++)
            normal[j] += share * matrix[i * width + j] * whitened[i] / length;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* The facet that a ray a from the centre meets has the normal u with u' a = 1 that minimises the
 * largest u' x. Iteratively reweighted least squares minimises the sum of max(u' x, 0)^p, for a
 * power p that grows until few rows count. */
static fdiv_status find_normal(fdiv_job *job, fdiv_latent rows, const float *used,
                               const double *ray, double *along, double *normal)
{
    enum { most_steps = 48 };
    float *weights = FDIV_NEW(job, float, rows.count);
    double power = 2, counting = INFINITY;
    for (size_t i = 0; i < rows.count; i++)
        weights[i] = used[i] > 0;
    for (int step = 0; step < most_steps && counting > 2 * (double)rows.width + 8; step++) {
        FDIV_TRY(step_normal(job, rows, weights, ray, 1 / (power - 1), normal));
        fdiv_latent_project(rows, normal, along);
        double largest = 1e-300;
        for (size_t i = 0; i < rows.count; i++)
            largest = used[i] > 0 && along[i] > largest ? along[i] : largest;
        power *= 1.2;
        counting = 0;
        for (size_t i = 0; i < rows.count; i++) {
            bool counts = used[i] > 0 && along[i] > largest * fmax(1 - 16 / power, 0);
            counting += weights[i] =
                counts ? powf((float)(along[i] / largest), (float)power - 2) : 0;
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_check_facets(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                              const double *depths, bool *is_beyond)
{
    enum { rays = 8 };
    size_t width = q->width;
    fdiv_latent rows[FDIV_SIDES];
    fdiv_points halves[2];
    fdiv_location_scale *scales = FDIV_NEW(job, fdiv_location_scale, width);
    fdiv_points_scales(q, scales);
    FDIV_TRY(fdiv_standardise(job, p, scales, &rows[FDIV_P]));
    FDIV_TRY(fdiv_standardise(job, q, scales, &rows[FDIV_Q]));
    for (size_t h = 0; h < 2; h++)
        FDIV_TRY(fdiv_points_half(job, q, h, &halves[h]));
    uint32_t *order = FDIV_NEW(job, uint32_t, p->count);
    for (uint32_t i = 0; i < p->count; i++)
        order[i] = i;
    FDIV_TRY(fdiv_sort_by_key(job, depths, order, p->count));
    double *ray = FDIV_NEW(job, double, 2 * width), *normal = ray + width;
    double *of_p = FDIV_NEW(job, double, rows[FDIV_P].count);
    double *of_q = FDIV_NEW(job, double, rows[FDIV_Q].count);
    fdiv_outside outside = {0};
    /* The rays run through rows of P that are ever less like Q's. */
    for (size_t r = 1; r <= rays && !outside.is_beyond; r++) {
        for (size_t j = 0; j < width; j++)
            ray[j] = fdiv_latent_column(rows[FDIV_P], j)[order[p->count - 1 - (p->count >> r)]];
        FDIV_TRY(find_normal(job, rows[FDIV_Q], halves[r % 2].weights, ray, of_q, normal));
        fdiv_latent_project(rows[FDIV_P], normal, of_p);
        FDIV_TRY(fdiv_check_range(job, (fdiv_weighted){of_p, p->weights, p->count},
                                  (fdiv_weighted){of_q, halves[!(r % 2)].weights, q->count},
                                  &outside));
    }
    *is_beyond |= outside.is_beyond;
    return FDIV_OK;
}
