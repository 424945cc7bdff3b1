#include "features/derived.h"

#include "base/numeric.h"

enum { RUN = 256 };

static void standardise(const fdiv_formula *formula, size_t k, fdiv_operand x, size_t first,
                        size_t count, double *out)
{
    const double centre = formula->centres[k], scale = formula->scales[k];
    if (formula->operation == FDIV_DERIVED_SUM_OF_SCORES)
        for (size_t i = 0; i < count; i++) {
            double raw = x.raw[first + i];
            out[i] = isnan(raw) ? raw : (fdiv_normal_score(x.margin, raw) - centre) * scale;
        }
    else if (formula->is_raw)
        for (size_t i = 0; i < count; i++)
            out[i] = (x.raw[first + i] - centre) * scale;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (x.mapped[first + i] - centre) * scale;
}

/* Rises with the angle, from -2 to 2 in a whole turn, at far less cost than atan2. */
static inline float pseudo_angle(float u, float v)
{
    return copysignf(1 - v / (fabsf(u) + fabsf(v) + 1e-30F), u);
}

static void combine(fdiv_operation operation, const double *u, const double *v, size_t count,
                    float *out)
{
    switch (operation) {
    case FDIV_DERIVED_SUM:
    case FDIV_DERIVED_SUM_OF_SCORES:
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(u[i] + v[i]);
        break;
    case FDIV_DERIVED_PRODUCT:
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(u[i] * v[i]);
        break;
    case FDIV_DERIVED_ANGLE:
        for (size_t i = 0; i < count; i++)
            out[i] = pseudo_angle((float)u[i], (float)v[i]);
        break;
    case FDIV_DERIVED_RADIUS:
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(u[i] * u[i] + v[i] * v[i]);
        break;
    case FDIV_DERIVED_WAVE:
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(M_SQRT2 * sin(u[i]));
        break;
    }
}

void fdiv_formula_apply(const fdiv_formula *formula, fdiv_operand a, fdiv_operand b, size_t count,
                        float *out)
{
    for (size_t first = 0; first < count; first += RUN) {
        double u[RUN], v[RUN];
        size_t run = fdiv_min(count - first, RUN);
        standardise(formula, 0, a, first, run, u);
        standardise(formula, 1, b, first, run, v);
        combine(formula->operation, u, v, run, out + first);
    }
}

void fdiv_derived_apply(const fdiv_derived *derived, fdiv_operand a, fdiv_operand b, size_t count,
                        float *out)
{
    fdiv_formula_apply(&derived->formula, a, b, count, out);
    for (size_t i = 0; i < count; i++)
        if (isnan(out[i]))
            out[i] = 0;
        else if (derived->formula.operation != FDIV_DERIVED_WAVE)
            out[i] = fdiv_normal_score(&derived->scores, out[i]);
}
