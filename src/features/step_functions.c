#include "features/step_functions.h"

#include "base/numeric.h"

void fdiv_step_evaluate(const fdiv_step_fit *on, const fdiv_formula *formula, float *out)
{
    fdiv_formula_apply(formula, fdiv_step_operand(on, formula->columns[0]),
                       fdiv_step_operand(on, formula->columns[1]), on->mapped.count, out);
}

fdiv_sorted fdiv_sort_some_floats(const float *x, size_t count, size_t most, double *room)
{
    size_t taken = fdiv_min(count, most);
    for (size_t i = 0; i < taken; i++)
        room[i] = x[i * count / taken];
    return fdiv_sort_finite(room, taken);
}

double fdiv_step_gain(fdiv_isa isa, const fdiv_step_fit *on, const float *x, float *logits)
{
    const double ridge = 1;
    double room[FDIV_MOST_STEPS * FDIV_MOST_STEPS], gain = 0;
    size_t steps = on->steps;
    fdiv_sorted sorted = fdiv_sort_some_floats(x, on->rows, steps * steps / 2, room);
    float edges[FDIV_MOST_STEPS], residuals[FDIV_MOST_STEPS + 1] = {0},
                                                              weights[FDIV_MOST_STEPS + 1] = {0};
    for (size_t k = 1; k + 1 < steps; k++)
        edges[k] = (float)fdiv_quantile(sorted, (double)k / (double)(steps - 1));
    edges[0] = NAN;              /* all rows are past this one, */
    edges[steps - 1] = INFINITY; /* and only those without a value past this */
    fdiv_learning_kernels_for(isa)->sum_above(&on->fit, x, edges, steps, residuals, weights);
    for (size_t k = 0; k < steps; k++) {
        double residual = residuals[k] - residuals[k + 1], weight = weights[k] - weights[k + 1];
        residuals[k] = (float)(residual / (weight + ridge));
        gain += (residual * residual - weight) / (weight + ridge) / 2;
    }
    for (size_t i = 0; logits && i < on->rows; i++) {
        int step = 0;
        for (size_t k = 1; k < steps; k++)
            step += !(x[i] <= edges[k]);
        logits[i] += (float)fdiv_clamp(residuals[step], -3, 3);
    }
    return gain;
}

fdiv_status fdiv_step_fit_start(fdiv_job *job, const float *side, fdiv_step_fit *of)
{
    size_t count = of->mapped.count;
    float *logits = FDIV_NEW(job, float, 3 * count);
    double totals[FDIV_SIDES] = {1e-9, 1e-9};
    for (size_t i = 0; i < count; i++)
        totals[side[i] < 0] += fabsf(side[i]);
    float prior = (float)log(totals[FDIV_P] / totals[FDIV_Q]);
    for (size_t i = 0; i < count; i++)
        logits[i] = prior;
    of->fit = (fdiv_logistic){count, side, logits, logits + count, logits + 2 * count};
    fdiv_learning_kernels_for(job->isa)->refresh(&of->fit);
    return FDIV_OK;
}

fdiv_status fdiv_step_fit_thin(fdiv_job *job, const fdiv_step_fit *all, fdiv_step_fit *thin)
{
    size_t rows = fdiv_min(all->rows, FDIV_THIN_ROWS), width = all->mapped.width;
    size_t pitch = fdiv_round_up(rows, FDIV_MAX_LANES);
    float *mapped = FDIV_NEW(job, float, (width + 1) * pitch), *side = mapped + width * pitch;
    *thin = (fdiv_step_fit){{mapped, pitch, width, pitch},
                            FDIV_NEW(job, double, width *pitch),
                            rows,
                            .steps = 12,
                            .margins = all->margins};
    for (size_t i = 0; i < rows; i++) {
        size_t row = i * all->rows / rows;
        side[i] = all->fit.side[row];
        for (size_t f = 0; f < width; f++) {
            mapped[f * pitch + i] = fdiv_step_operand(all, f).mapped[row];
            thin->raw[f * pitch + i] = fdiv_step_operand(all, f).raw[row];
        }
    }
    return fdiv_step_fit_start(job, side, thin);
}
