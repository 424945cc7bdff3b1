#include "divergence/divergence.h"

#include "base/numeric.h"
#include "base/text.h"

#include <string.h>

static const char *const names[] = {
#define DIVERGENCE(name, ...) #name,
#include "divergence/divergences.def"
#undef DIVERGENCE
};

double fdiv_f(const fdiv_divergence *divergence, double t)
{
    double a = divergence->parameter;
    switch (t > 0 ? divergence->family : FDIV_F_OWN) {
#define DIVERGENCE(name, f, ...)                                                                   \
    case FDIV_F_##name:                                                                            \
        return f;
#include "divergence/divergences.def"
#undef DIVERGENCE
    default:
        return divergence->at_zero;
    }
}

double fdiv_slope(const fdiv_divergence *divergence, double t)
{
    double a = divergence->parameter;
    switch (divergence->family) {
#define DIVERGENCE(name, f, slope, ...)                                                            \
    case FDIV_F_##name:                                                                            \
        return slope;
#include "divergence/divergences.def"
#undef DIVERGENCE
    default:
        return NAN;
    }
}

static fdiv_divergence built_in(const char *name, fdiv_family family, double a)
{
    const double limits[][3] = {
#define DIVERGENCE(name, f, slope, ...) {__VA_ARGS__},
#include "divergence/divergences.def"
#undef DIVERGENCE
    };
    return (fdiv_divergence){.name = name,
                             .family = family,
                             .parameter = a,
                             .curvature = limits[family][0],
                             .at_zero = limits[family][1],
                             .at_infinity = limits[family][2]};
}

static fdiv_status of_family(fdiv_job *job, const char *name, fdiv_divergence *divergence)
{
    const double largest = 16; /* powers of a ratio stay within a double */
    bool is_renyi = name[0] == 'r';
    const char *colon = strchr(name, ':');
    double a = 0;
    if (!colon || !fdiv_parse_number(colon + 1, &a) || !(fabs(a) <= largest) ||
        (is_renyi && a <= 0))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`divergence` '%s' needs an order %s %g and up to %g, as in %.5s:2", name,
                         is_renyi ? "above" : "from", is_renyi ? 0 : -largest, largest, name);
    *divergence = built_in(name, a == 1 ? FDIV_F_kl : a == 0 ? FDIV_F_reverse_kl : FDIV_F_alpha, a);
    divergence->is_renyi = is_renyi && a != 1;
    return FDIV_OK;
}

fdiv_status fdiv_divergence_named(fdiv_job *job, const char *name, fdiv_divergence *divergence)
{
    if (strcspn(name, ":") == 5 && (!strncmp(name, "alpha", 5) || !strncmp(name, "renyi", 5)))
        return of_family(job, name, divergence);
    bool is_psi = strcmp(name, "psi") == 0;
    for (fdiv_family family = 0; family < FDIV_F_alpha; family++)
        if (is_psi ? family == FDIV_F_jeffreys : strcmp(name, names[family]) == 0) {
            *divergence = built_in(name, family, 0);
            divergence->is_psi = is_psi;
            return FDIV_OK;
        }
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                     "`divergence` '%s' is unknown: choose from kl, reverse_kl, jeffreys, psi, js, "
                     "hellinger2, chi2, tv, alpha:A, renyi:A and all",
                     name);
}

static fdiv_status call_own(fdiv_job *job, const fdiv_divergence *divergence, const double *t,
                            size_t count, double *f)
{
    if (divergence->own(divergence->own_context, t, f, count))
        return FDIV_FAIL(job->error, FDIV_CANCELLED, "the caller's f failed");
    for (size_t i = 0; i < count; i++) {
        if (isnan(f[i]))
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "the caller's f is NaN at t = %g", t[i]);
        f[i] -= divergence->own_slope * (t[i] - 1);
    }
    return FDIV_OK;
}

/* Finds by finite differences what the table says of the built-in divergences. */
static fdiv_status describe_own(fdiv_job *job, const fdiv_options *options, fdiv_divergence *own)
{
    const double step = 1e-3;
    const double t[] = {1, 1 - step, 1 + step, 1 - 2 * step, 1 + 2 * step};
    double f[FDIV_COUNT(t)];
    *own = (fdiv_divergence){.name = "custom",
                             .family = FDIV_F_OWN,
                             .at_zero = INFINITY,
                             .at_infinity = INFINITY,
                             .own = options->function,
                             .own_context = options->function_context};
    FDIV_TRY(call_own(job, own, t, FDIV_COUNT(t), f));
    double near = f[1] + f[2] - 2 * f[0], far = f[3] + f[4] - 2 * f[0];
    if (!(fabs(f[0]) <= 1e-9 && near >= -1e-12 && isfinite(far)))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the caller's f must be convex, with f(1) = 0; f(1) is %g", f[0]);
    own->own_slope = (f[2] - f[1]) / (2 * step);
    bool has_kink = far < 3 * near; /* twice the step: four times a curve's rise, twice a kink's */
    own->curvature = has_kink ? NAN : near / (step * step);
    return FDIV_OK;
}

fdiv_status fdiv_divergences_chosen(fdiv_job *job, const fdiv_options *options,
                                    fdiv_divergences *chosen)
{
    fdiv_list listed = options->divergence;
    *chosen = (fdiv_divergences){FDIV_NEW(job, fdiv_divergence, listed.count + FDIV_F_alpha), 0,
                                 listed.count > 1};
    if (options->function) {
        *chosen = (fdiv_divergences){chosen->items, 1, false};
        return describe_own(job, options, chosen->items);
    }
    for (size_t i = 0; i < listed.count; i++) {
        bool all = strcmp(listed.items[i], "all") == 0;
        chosen->several |= all;
        for (size_t k = 0; k < (all ? FDIV_F_alpha : 1); k++) {
            const char *name = all ? names[k] : listed.items[i];
            size_t at = 0;
            while (at < chosen->count && strcmp(chosen->items[at].name, name) != 0)
                at++;
            if (at == chosen->count)
                FDIV_TRY(fdiv_divergence_named(job, name, &chosen->items[chosen->count++]));
        }
    }
    return FDIV_OK;
}

/* f is taken at a tiny t in place of 0, where formulas such as t ln t give NaN. */
static fdiv_status apply_own(fdiv_job *job, const fdiv_divergence *divergence, const double *t,
                             size_t count, double *f, double *slopes)
{
    const double step = 1e-5, almost_zero = 1e-300;
    size_t points = slopes ? 3 * count : count;
    fdiv_arena mark = job->arena;
    double *at = FDIV_NEW(job, double, 2 * points);
    double *values = at + points;
    for (size_t i = 0; i < count; i++) {
        at[i] = fmax(t[i], almost_zero);
        if (slopes) {
            at[count + i] = fmax(t[i], FDIV_TINY_RATIO) * (1 + step);
            at[2 * count + i] = fmax(t[i], FDIV_TINY_RATIO) * (1 - step);
        }
    }
    FDIV_TRY(call_own(job, divergence, at, points, values));
    memcpy(f, values, count * sizeof *f);
    for (size_t i = count; slopes && i < 2 * count; i++)
        slopes[i - count] = (values[i] - values[count + i]) / (at[i] - at[count + i]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Inlined with a constant `family`, so that f and its slope share their logarithms. */
static inline __attribute__((always_inline, flatten)) void
apply_built_in(fdiv_family family, fdiv_divergence divergence, const double *t, size_t count,
               double *f, double *slopes)
{
    divergence.family = family;
    for (size_t i = 0; i < count; i++) {
        double x = t[i];
        if (slopes && x > FDIV_TINY_RATIO) {
            f[i] = fdiv_f(&divergence, x);
            slopes[i] = fdiv_slope(&divergence, x);
        } else {
            f[i] = fdiv_f(&divergence, x);
            if (slopes)
                slopes[i] = fdiv_slope(&divergence, FDIV_TINY_RATIO);
        }
    }
}

fdiv_status fdiv_divergence_apply(fdiv_job *job, const fdiv_divergence *divergence, const double *t,
                                  size_t count, double *f, double *slopes)
{
    if (divergence->own)
        return apply_own(job, divergence, t, count, f, slopes);
    switch (divergence->family) {
#define DIVERGENCE(name, ...)                                                                      \
    case FDIV_F_##name:                                                                            \
        apply_built_in(FDIV_F_##name, *divergence, t, count, f, slopes);                           \
        break;
#include "divergence/divergences.def"
#undef DIVERGENCE
    default:
        break;
    }
    return FDIV_OK;
}

bool fdiv_is_symmetric(const fdiv_divergence *divergence)
{
    return !divergence->own && fabs(fdiv_f(divergence, 2) - 2 * fdiv_f(divergence, 0.5)) < 1e-12;
}

double fdiv_divergence_of_shift(const fdiv_divergence *divergence, double shift)
{
    return isnan(divergence->curvature) ? shift / sqrt(2 * M_PI)
                                        : divergence->curvature * shift * shift / 2;
}

double fdiv_shift_of_divergence(const fdiv_divergence *divergence, double mean)
{
    double ratio = fmax(mean, 0) / fdiv_divergence_of_shift(divergence, 1);
    return isnan(divergence->curvature) ? ratio : sqrt(ratio);
}

double fdiv_divergence_show(const fdiv_divergence *divergence, double mean)
{
    double a = divergence->parameter;
    mean = fdiv_clamp(mean, 0, divergence->at_zero + divergence->at_infinity);
    return divergence->is_renyi ? fabs(log1p(fmax(a * (a - 1) * mean, -1)) / (a - 1)) : mean;
}
