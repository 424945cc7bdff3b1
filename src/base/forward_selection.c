#include "base/forward_selection.h"

#include "base/numeric.h"

double fdiv_gram_product(const void *gram, size_t id, size_t other)
{
    const fdiv_gram *matrix = gram;
    return matrix->products[id * matrix->size + other];
}

static fdiv_regressor *most_useful(const fdiv_selection_rule *rule, fdiv_regressor *first,
                                   fdiv_regressor *end, double rest)
{
    fdiv_regressor *best = NULL;
    double gain = rule->least_gain * rest;
    for (fdiv_regressor *it = first; it < end; it++)
        if (it->left > rule->least_new * it->whole &&
            fdiv_square(it->with_response) > gain * it->left) {
            gain = fdiv_square(it->with_response) / it->left;
            best = it;
        }
    return best;
}

/* Takes the k-th chosen regressor out of those after it (Gram-Schmidt). */
static void project_out(const fdiv_selection_rule *rule, fdiv_regressor *chosen, size_t k,
                        fdiv_regressor *end)
{
    double length = chosen->loadings[k] = sqrt(chosen->left);
    chosen->coefficient = chosen->with_response / length;
    for (fdiv_regressor *it = chosen + 1; it < end; it++) {
        it->loadings[k] = (rule->product(rule->context, chosen->id, it->id) -
                           fdiv_dot(it->loadings, chosen->loadings, k)) /
                          length;
        it->left -= fdiv_square(it->loadings[k]);
        it->with_response -= it->loadings[k] * chosen->coefficient;
    }
}

size_t fdiv_select_forward(const fdiv_selection_rule *rule, fdiv_regressor *regressors,
                           size_t count, double *room, double *rest)
{
    fdiv_regressor *end = regressors + count;
    for (fdiv_regressor *it = regressors; it < end; it++, room += rule->most) {
        it->whole = it->left = rule->product(rule->context, it->id, it->id);
        it->loadings = room;
    }
    size_t chosen = 0;
    for (*rest = rule->total; chosen < rule->most; chosen++) {
        fdiv_regressor *next = regressors + chosen, *best = NULL;
        if (chosen == 0 && rule->keeps_first)
            best = next;
        else if (*rest > rule->least_rest * rule->total)
            best = most_useful(rule, next, end, *rest);
        if (!best)
            break;
        fdiv_regressor taken = *best;
        *best = *next;
        *next = taken;
        project_out(rule, next, chosen, end);
        *rest = fmax(*rest - fdiv_square(next->coefficient), 0);
    }
    for (size_t k = chosen; k-- > 0;) {
        for (size_t later = k + 1; later < chosen; later++)
            regressors[k].coefficient -=
                regressors[later].loadings[k] * regressors[later].coefficient;
        regressors[k].coefficient /= regressors[k].loadings[k];
    }
    return chosen;
}
