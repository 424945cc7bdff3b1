#include "information/regression.h"

#include "base/numeric.h"
#include "base/random.h"
#include "inference/tuning.h"

/* Sums of squares and products about the means. */
typedef struct {
    double weight, x, y, xx, xy, yy;
} moments;

typedef struct fdiv_leaf {
    moments of;
    double slope, precision, log_precision; /* the second is 1 / s */
    bool is_fitted, is_exact, is_split;     /* too few rows keep the margin's density */
    double log_density;                     /* of the margin, summed over the rows */
    double gain, optimism;                  /* in nats, of the leaf's own line */
    double best;                            /* the subtree's gain less its penalties */
} node;

static void add_moments(moments *to, moments more)
{
    double weight = to->weight + more.weight;
    if (more.weight == 0)
        return;
    double share = more.weight / weight, dx = more.x - to->x, dy = more.y - to->y;
    double both = to->weight * share;
    *to = (moments){weight,
                    to->x + share * dx,
                    to->y + share * dy,
                    to->xx + more.xx + both * dx * dx,
                    to->xy + more.xy + both * dx * dy,
                    to->yy + more.yy + both * dy * dy};
}

static void fit_line(const fdiv_fit_rows *rows, fdiv_margin_bin bin, node *it)
{
    const double rounding = 1e-13;
    const moments *of = &it->of;
    double count = of->weight > 0 ? fdiv_effective_count(rows, bin) * of->weight / bin.weight : 0;
    it->is_fitted = count >= FDIV_TUNED(leaf_fewest_rows) && of->yy > 0;
    if (!it->is_fitted)
        return;
    it->slope = of->xx > 0 ? of->xy / of->xx : 0;
    double left = of->yy - it->slope * of->xy;
    it->is_exact = left < rounding * of->yy;
    double variance = fmax(left, rounding * of->yy) / of->weight;
    double bias = fdiv_normal_entropy_bias(count, of->xx > 0 ? 2 : 1);
    it->log_precision = -log(variance) / 2;
    it->precision = 1 / sqrt(variance);
    it->optimism = of->weight * bias;
    it->gain = of->weight * (it->log_precision - bias - 0.5) - it->log_density;
}

typedef struct {
    const fdiv_axis *axis;
    node *levels[FDIV_MOST_LEVELS];
    fdiv_regression *tree;
    double gain, optimism, leaves, unresolved, fitted, exact; /* the last two are weights */
} pruned;

static node *children_of(const pruned *at, size_t level, size_t bin)
{
    size_t atoms = at->axis->atoms;
    return level < at->axis->finest && bin >= atoms ? &at->levels[level + 1][2 * bin - atoms]
                                                    : NULL;
}

/* A line's misfit to a smooth curve falls 16-fold in variance with each split. `last` is the gain a
 * row of the split that made this node. */
static void collect(pruned *at, size_t level, size_t bin, double last)
{
    node *it = &at->levels[level][bin], *children = children_of(at, level, bin);
    size_t atoms = at->axis->atoms;
    if (it->is_split) { /* NOLINT(clang-analyzer-core.NullDereference): every level has its nodes */
        bool are_two = children[0].of.weight > 0 && children[1].of.weight > 0;
        last = are_two ? (children[0].gain + children[1].gain - it->gain) / it->of.weight : last;
        collect(at, level + 1, 2 * bin - atoms, last);
        collect(at, level + 1, 2 * bin - atoms + 1, last);
        return;
    }
    size_t span = bin < atoms ? 1 : (size_t)1 << (at->axis->finest - level);
    size_t first = bin < atoms ? bin : atoms + (bin - atoms) * span;
    for (size_t k = 0; k < span; k++)
        at->tree->leaves[first + k] = it;
    at->gain += it->gain;
    at->optimism += it->optimism;
    at->leaves += it->is_fitted;
    at->fitted += it->is_fitted ? it->of.weight : 0;
    at->exact += it->is_exact ? it->of.weight : 0;
    bool can_split = children && children[0].is_fitted && children[1].is_fitted;
    if (!can_split && it->of.xx > 0)
        at->unresolved += it->of.weight * fmax(last, 0);
}

static void sum_rows(const fdiv_fit_rows *rows, const fdiv_regression *tree, node *finest)
{
    const fdiv_axis *axis = tree->x->axis;
    const uint32_t *x = rows->codes[tree->x_variable], *y = rows->codes[!tree->x_variable];
    const double *densities = tree->y->log_density;
    for (size_t i = 0; i < rows->rows; i++) {
        if (!fdiv_is_ranked(tree->y->axis, y[i]))
            continue;
        node *it = &finest[fdiv_bin_at(axis->places[x[i]], axis->finest)];
        double weight = fdiv_fit_weight(rows, i), value = tree->y->of_row[i];
        add_moments(&it->of, (moments){weight, tree->x->of_code[x[i]], .y = value});
        it->log_density += weight * (densities ? densities[y[i]] : -value * value / 2);
    }
}

fdiv_status fdiv_regression_fit(fdiv_job *job, const fdiv_fit_rows *rows, fdiv_regression *tree)
{
    const fdiv_axis *axis = tree->x->axis;
    size_t levels = axis->finest + 1;
    pruned at = {axis, .tree = tree};
    node *nodes = FDIV_NEW(job, node, levels * axis->atoms + ((size_t)1 << levels));
    tree->leaves = FDIV_NEW(job, const node *, fdiv_axis_bins(axis, axis->finest));
    double effect = rows->design_effect;
    sum_rows(rows, tree, nodes);
    for (size_t level = levels; level-- > 0; nodes += fdiv_axis_bins(axis, level)) {
        at.levels[level] = nodes;
        for (size_t bin = 0; bin < fdiv_axis_bins(axis, level); bin++) {
            node *it = &nodes[bin], *children = children_of(&at, level, bin);
            if (!children && level < axis->finest) {
                *it = at.levels[level + 1][bin];
                continue;
            }
            for (int k = 0; children && k < 2; k++) {
                add_moments(&it->of, children[k].of);
                it->log_density += children[k].log_density;
            }
            fit_line(rows, axis->bins[level][bin], it);
            /* The variance of a few rows may be tiny by chance. */
            fdiv_margin_bin margin = axis->bins[level][bin];
            double own = fmax(effect, margin.weight / margin.rows);
            double few = fmin(FDIV_TUNED(leaf_fewest_rows) * own / it->of.weight, 1);
            it->best =
                it->gain - (it->of.weight > 0 ? FDIV_TUNED(leaf_penalty) * own * (1 + few / 2) : 0);
            it->is_split = children && it->is_fitted && !it->is_exact &&
                           children[0].best + children[1].best > it->best;
            it->best = it->is_split ? children[0].best + children[1].best : it->best;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    double log_density = 0, total = rows->weight;
    for (size_t bin = 0; bin < fdiv_axis_bins(axis, 0); bin++) {
        collect(&at, 0, bin, 0);
        log_density += at.levels[0][bin].log_density;
    }
    /* The margin's entropy is as fitted as the leaves' are. */
    double value =
        (at.gain + at.fitted * (log_density / tree->y->axis->ranked + tree->y->entropy + 0.5)) /
        total;
    double splits = fmax(at.leaves - 1, 0) * effect / total;
    tree->is_exact = at.exact > 0;
    tree->term = (fdiv_information_term){
        value,
        value - FDIV_TUNED(leaf_penalty) * splits - FDIV_TUNED(line_penalty) * effect / total,
        FDIV_TUNED(leaf_unresolved) * splits + FDIV_TUNED(leaf_last_share) * at.unresolved / total,
        FDIV_TUNED(leaf_allowance) * splits +
            FDIV_TUNED(leaf_last_allowance) * at.unresolved / total +
            (rows->units ? at.optimism / total : 0),
        (0.5 * effect / total + 1.5 * splits) * effect / total};
    return FDIV_OK;
}

static const node *leaf_of(const fdiv_regression *tree, size_t x)
{
    return tree->leaves[fdiv_bin_at(tree->x->axis->places[x], tree->x->axis->finest)];
}

static double residual_of(const fdiv_regression *tree, const node *leaf, size_t x, double value)
{
    return (value - leaf->of.y - leaf->slope * (tree->x->of_code[x] - leaf->of.x)) *
           leaf->precision;
}

static fdiv_place place_of(const fdiv_regression *tree, double residual)
{
    return (fdiv_place){(uint32_t)tree->y->axis->atoms,
                        (uint32_t)(fdiv_normal_cdf(residual) * (0x1p32 - 1))};
}

fdiv_status fdiv_regression_residuals(fdiv_job *job, const fdiv_fit_rows *rows,
                                      const fdiv_regression *tree, const fdiv_place **residuals)
{
    fdiv_place *places = FDIV_NEW(job, fdiv_place, rows->rows);
    const fdiv_axis *axis = tree->y->axis;
    fdiv_random random = fdiv_random_stream(job->seed, "ties", FDIV_VARIABLES);
    *residuals = places;
    for (size_t i = 0; i < rows->rows; i++) {
        size_t x = rows->codes[tree->x_variable][i], y = rows->codes[!tree->x_variable][i];
        const node *leaf = leaf_of(tree, x);
        places[i] = axis->places[y];
        if (fdiv_is_ranked(axis, y) && leaf->is_fitted)
            places[i] = place_of(tree, residual_of(tree, leaf, x, tree->y->of_row[i]));
        else if (fdiv_is_ranked(axis, y)) /* the margin's ranks are uniform once ties are broken */
            places[i].rank += (uint32_t)(int64_t)((fdiv_random_uniform(&random) - 0.5) * 0x1p32 *
                                                  axis->weights[y] / axis->ranked);
    }
    return fdiv_advance(job, 0);
}

double fdiv_regression_score(const fdiv_regression *tree, size_t x, size_t y, fdiv_place *residual)
{
    const node *leaf = leaf_of(tree, x);
    if (!leaf->is_fitted || !fdiv_is_ranked(tree->y->axis, y))
        return 0;
    double value = tree->y->of_code[y], e = residual_of(tree, leaf, x, value);
    if (residual)
        *residual = place_of(tree, e);
    return leaf->log_precision - e * e / 2 -
           (tree->y->log_density ? tree->y->log_density[y] : -value * value / 2);
}
