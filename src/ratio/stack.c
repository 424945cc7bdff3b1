#include "ratio/stack.h"

enum { most_size = FDIV_LEARNERS + 1 };

/* The loss to second order; the last variable is the intercept. */
typedef struct {
    double loss, descent[most_size], curvature[most_size * most_size];
} expansion;

void fdiv_stack_apply(const fdiv_stack *stack, fdiv_isa isa, fdiv_tile scores, float *logits)
{
    for (size_t i = 0; i < scores.count; i++)
        logits[i] = (float)stack->intercept;
    for (size_t l = 0; l < scores.width; l++)
        if (stack->weights[l] > 0)
            fdiv_learning_kernels_for(isa)->add_multiple(logits, (float)stack->weights[l],
                                                         fdiv_feature(scores, l), scores.count);
}

/* The learners in use. */
typedef struct {
    size_t count, at[FDIV_LEARNERS];
} members;

static expansion expand(fdiv_isa isa, fdiv_tile scores, const float *side, const fdiv_stack *stack,
                        const members *used)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    size_t width = used->count;
    expansion found = {0};
    float logits[FDIV_TILE], residual[FDIV_TILE], weight[FDIV_TILE], terms[most_size][FDIV_TILE];
    for (size_t i = 0; i < FDIV_TILE; i++)
        terms[width][i] = 1;
    for (size_t first = 0; first < scores.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(scores, first);
        fdiv_stack_apply(stack, isa, tile, logits);
        found.loss +=
            kernels->refresh(&(fdiv_logistic){tile.count, side + first, logits, residual, weight});
        for (size_t k = 0; k < width; k++)
            memcpy(terms[k], fdiv_feature(tile, used->at[k]), tile.count * sizeof(float));
        kernels->add_moments((fdiv_tile){terms[0], FDIV_TILE, width, tile.count}, weight,
                             found.curvature);
        for (size_t k = 0; k <= width; k++)
            found.descent[k] += kernels->dot(residual, terms[k], tile.count);
    }
    for (size_t k = 0; k < width; k++) {
        size_t l = used->at[k];
        double penalty = FDIV_TUNED(stack_ridge) * (1 + stack->excess_noise[l]);
        found.loss += penalty * fdiv_square(stack->weights[l]) / 2;
        found.descent[k] -= penalty * stack->weights[l];
        found.curvature[k * (width + 2)] += penalty;
    }
    found.curvature[width * (width + 2)] += 0.1;
    return found;
}

/* Newton's step within the bounds, by coordinate descent. Gives the predicted gain. */
static double newton_step(const expansion *at, const fdiv_stack *stack, const members *used,
                          double *step)
{
    size_t size = used->count + 1;
    double left[most_size], gain = 0;
    memcpy(left, at->descent, sizeof left);
    for (int sweep = 0; sweep < 1000; sweep++) {
        double before = gain;
        for (size_t l = 0; l < size; l++) {
            double curvature = at->curvature[l * size + l], move = left[l] / curvature;
            if (l < used->count)
                move = fmax(move, -stack->weights[used->at[l]] - step[l]);
            step[l] += move;
            gain += move * (left[l] - move * curvature / 2);
            for (size_t k = 0; k < size; k++)
                left[k] -= move * at->curvature[fdiv_max(k, l) * size + fdiv_min(k, l)];
        }
        if (gain - before < 1e-5)
            break;
    }
    return gain;
}

void fdiv_stack_fit(fdiv_isa isa, fdiv_tile scores, const float *side, fdiv_stack *stack)
{
    const double enough = 0.02;
    members used = {0};
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (stack->is_used[l])
            used.at[used.count++] = l;
        else
            stack->weights[l] = 0;
    expansion at = expand(isa, scores, side, stack, &used);
    double damping = 1;
    for (int iteration = 0; iteration < 40; iteration++) {
        double step[most_size] = {0};
        if (newton_step(&at, stack, &used, step) * damping < enough)
            break;
        fdiv_stack tried = *stack;
        tried.intercept += damping * step[used.count];
        for (size_t k = 0; k < used.count; k++)
            tried.weights[used.at[k]] = fmax(tried.weights[used.at[k]] + damping * step[k], 0);
        expansion there = expand(isa, scores, side, &tried, &used);
        damping = there.loss < at.loss ? 1 : damping / 3;
        if (there.loss < at.loss) {
            at = there;
            *stack = tried;
        }
    }
    stack->loss = at.loss;
}
