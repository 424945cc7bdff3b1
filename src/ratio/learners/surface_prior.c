#include "ratio/learners/surface_prior.h"

enum { TERMS = FDIV_SURFACE_TERMS, SCALES = FDIV_PRIOR_VARIANCES };
_Static_assert(TERMS % FDIV_MAX_LANES == 0, "kernels take whole vectors");

static const double scales[SCALES] = {0, 2, 5, 12, 30, 100, 500, 5000};

static void set_shape(fdiv_surface_prior *prior, const double *shape)
{
    for (size_t s = 1; s < SCALES; s++) {
        prior->log_determinants[s] = 0;
        for (size_t first = 0; first < TERMS; first += FDIV_DEGREES) {
            double product = 1;
            for (size_t t = first; t < first + FDIV_DEGREES; t++) {
                double variance = scales[s] * shape[t];
                prior->shares[s][t] = (float)(variance / (1 + variance));
                product *= 1 + variance;
            }
            prior->log_determinants[s] += log(product);
        }
    }
}

void fdiv_surface_prior_start(fdiv_isa isa, fdiv_surface_prior *prior)
{
    *prior = (fdiv_surface_prior){.isa = isa};
    for (size_t a = 1, t = 0; a <= FDIV_DEGREES; a++)
        for (size_t b = 1; b <= FDIV_DEGREES; b++)
            prior->smooth[t++] = pow((double)(a * b), -FDIV_TUNED(surfaces_decay));
    set_shape(prior, prior->smooth);
}

static void find_posterior(const fdiv_surface_prior *prior, fdiv_mixture_prior *of_scales,
                           fdiv_column_pair *pair)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(prior->isa);
    pair->posterior[0] = 0;
    for (size_t s = 1; s < SCALES; s++)
        pair->posterior[s] =
            (kernels->dot(prior->shares[s], pair->squares, TERMS) - prior->log_determinants[s]) / 2;
    fdiv_prior_posterior(of_scales, pair->posterior);
}

void fdiv_surface_posterior(const fdiv_surface_prior *prior, fdiv_column_pair *pair)
{
    fdiv_mixture_prior copy = prior->scales;
    find_posterior(prior, &copy, pair);
}

/* MacKay's fixed point: w is the sum of the squared posterior means over s, divided by the sum of
 * the shares. The smooth shape adds a pseudo-count to both. */
static void refit_shape(fdiv_surface_prior *prior, float (*squares)[TERMS])
{
    const double count = FDIV_TUNED(surfaces_smooth_count);
    double shape[TERMS];
    for (size_t t = 0; t < TERMS; t++) {
        double means = count * prior->smooth[t], shares = count;
        for (size_t s = 1; s < SCALES; s++) {
            means += fdiv_square(prior->shares[s][t]) * squares[s][t] / scales[s];
            shares += prior->shares[s][t] * prior->scales.responsibilities[s];
        }
        shape[t] = means / shares;
    }
    set_shape(prior, shape);
}

void fdiv_surface_prior_fit(fdiv_surface_prior *prior, fdiv_column_pair *pairs, size_t count)
{
    const double negligible = 1e-3;
    for (int iteration = 0; iteration < (int)FDIV_TUNED(surfaces_iterations); iteration++) {
        float squares[SCALES][TERMS] = {0};
        prior->scales.responsibilities[0] += FDIV_TUNED(surfaces_null_count) * (double)count;
        fdiv_prior_update(&prior->scales);
        for (fdiv_column_pair *it = pairs; it < pairs + count; it++) {
            find_posterior(prior, &prior->scales, it);
            for (size_t s = 1; s < SCALES; s++)
                if (it->posterior[s] > negligible)
                    fdiv_learning_kernels_for(prior->isa)
                        ->add_multiple(squares[s], (float)it->posterior[s], it->squares, TERMS);
        }
        refit_shape(prior, squares);
    }
}

double fdiv_surface_shrinkage(const fdiv_surface_prior *prior, const fdiv_column_pair *pair,
                              size_t term)
{
    double share = 0;
    for (size_t s = 1; s < SCALES; s++)
        share += pair->posterior[s] * prior->shares[s][term];
    return share;
}
