/* Gradient boosting of decision tables, or oblivious trees (Lou and Obukhov, 2017), for what smooth
 * learners miss: steps, segments, atoms, labels and their interactions. Each level of a table
 * splits all of its nodes by one rule: at a threshold, at one bin or a band of bins against the
 * rest, or into all bins. So every row has a say in each rule, and backfitting revises a rule once
 * the others are known.
 *
 * With G the sum of a node's residuals, H that of its weights and 1 / ridge the variance of an
 * effect, the node departs from its parent by G / (H + ridge) times the posterior probability of
 * any effect. The log Bayes factor for one is (G^2 / (H + ridge) - ln(1 + H / ridge)) / 2. */
#include "ratio/learners/table_rules.h"

enum { most_levels = 6, most_tables = 40, most_numbers = 1 << 14 };

/* A row's branch is the number of edges below its feature, or 0 if there is no such branch. */
typedef struct {
    size_t feature, edges, branches;
} level;

/* A table's numbers are each level's edges, and then its leaves. The first level's branch is the
 * leading digit of a leaf's number. */
typedef struct {
    size_t depth;
    level levels[most_levels];
} table;

typedef struct {
    size_t count, used;
    table tables[most_tables];
    float numbers[most_numbers];
} forest;

/* The table that is being grown. */
typedef struct {
    fdiv_rule_search search;
    size_t depth;
    fdiv_rule rules[most_levels];
    float *offset; /* the logits without the table */
    float leaves[FDIV_MOST_NODES];
    bool is_spent; /* the last table found nothing */
} growth;

static size_t model_size(const fdiv_layout *layout)
{
    (void)layout;
    return sizeof(forest);
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    growth *at = fold->state;
    at->offset = FDIV_NEW(job, float, fold->rows.count);
    return fdiv_rule_search_start(job, fold, &at->search);
}

/* One level's values, from its parents' and from the Newton sums at a value of 0. EM fits the share
 * of the nodes that have an effect. */
static void shrink_level(const fdiv_node_sums *sums, size_t count, size_t branches, float *values)
{
    const float ridge = (float)FDIV_TUNED(tables_ridge);
    float effects[FDIV_MOST_NODES], factors[FDIV_MOST_NODES], share = 0.3F;
    for (size_t k = count; k-- > 0;) {
        values[k] = values[k / branches];
        float residual = sums[k].residual - sums[k].weight * values[k];
        effects[k] = residual / (sums[k].weight + ridge);
        factors[k] = expf(fminf(residual * effects[k] / 2, 40)) / sqrtf(1 + sums[k].weight / ridge);
    }
    for (int iteration = 0; iteration < 3; iteration++) {
        float total = 0.5F, nodes = 1.5F;
        for (size_t k = 0; k < count; k++)
            if (sums[k].weight > 0) {
                total += share * factors[k] / (1 - share + share * factors[k]);
                nodes++;
            }
        share = total / nodes;
    }
    for (size_t k = 0; k < count; k++)
        values[k] += effects[k] * share * factors[k] / (1 - share + share * factors[k]);
}

static void set_logits(const fdiv_fold *fold, const growth *at)
{
    const uint16_t *nodes = at->search.nodes;
    for (size_t i = 0; i < fold->rows.count; i++)
        fold->fit.logits[i] = at->offset[i] + at->leaves[nodes[i]];
    fdiv_learning_kernels_for(fold->layout->isa)->refresh(&fold->fit);
}

/* A step of iteratively reweighted least squares on the leaves, from the root down. */
static void fit_leaves(const fdiv_fold *fold, growth *at)
{
    enum { copies = 4 }; /* so that rows of one node need not wait for each other */
    fdiv_node_sums sums[copies * FDIV_MOST_NODES], *of_level = sums;
    const fdiv_logistic fit = fold->fit;
    size_t count = at->search.node_count;
    memset(sums, 0, copies * count * sizeof *sums);
    for (size_t i = 0; i < fit.count; i++) {
        fdiv_node_sums *it = &sums[i % copies * count + at->search.nodes[i]];
        float own = fit.logits[i] - at->offset[i];
        *it = (fdiv_node_sums){it->residual + fit.residual[i] + fit.weight[i] * own,
                               it->weight + fit.weight[i]};
    }
    for (size_t k = count; k < copies * count; k++)
        fdiv_node_add(&sums[k % count], sums[k]);
    for (size_t l = at->depth; l-- > 0;) { /* each level's sums follow those of the one below */
        size_t branches = at->rules[l].branches;
        memset(of_level + count, 0, count / branches * sizeof *sums);
        for (size_t k = 0; k < count; k++)
            fdiv_node_add(&of_level[count + k / branches], of_level[k]);
        of_level += count;
        count /= branches;
    }
    at->leaves[0] = of_level->residual / (of_level->weight + (float)FDIV_TUNED(tables_ridge));
    for (size_t l = 0; l < at->depth; l++) {
        count *= at->rules[l].branches;
        shrink_level(of_level -= count, count, at->rules[l].branches, at->leaves);
    }
    for (size_t k = 0; k < count; k++)
        at->leaves[k] = (float)fdiv_clamp(at->leaves[k], -12, 12);
    set_logits(fold, at);
}

static void add_rule(const fdiv_fold *fold, growth *at, fdiv_rule rule)
{
    at->rules[at->depth++] = rule;
    fdiv_rule_apply(&at->search, rule);
    fit_leaves(fold, at);
}

/* Takes out the first rule, and puts the best one last, if any gains enough. */
static fdiv_status revise_rule(fdiv_job *job, const fdiv_fold *fold, growth *at, bool *has_changed)
{
    fdiv_rule old = at->rules[0], rule;
    memmove(at->rules, at->rules + 1, --at->depth * sizeof rule);
    fdiv_rules_clear(&at->search);
    for (size_t l = 0; l < at->depth; l++)
        fdiv_rule_apply(&at->search, at->rules[l]);
    fit_leaves(fold, at);
    at->search.revises_band = old.step > 1;
    FDIV_TRY(fdiv_rule_find(job, &at->search, 0, &rule));
    at->search.revises_band = false;
    bool gains = rule.gain > FDIV_TUNED(tables_least_gain);
    if (gains)
        add_rule(fold, at, rule);
    *has_changed |= !gains || rule.of != old.of || rule.branches != old.branches;
    return FDIV_OK;
}

/* The first rule is taken even without gain, in the hope of an interaction below it. */
static fdiv_status grow(fdiv_job *job, const fdiv_fold *fold, growth *at, size_t others)
{
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < (int)FDIV_TUNED(tables_revisions); pass++) {
        while (at->depth < most_levels && (pass == 0 || at->depth > 0)) {
            fdiv_rule rule;
            FDIV_TRY(fdiv_rule_find(job, &at->search, others, &rule));
            if (!(rule.gain > (at->depth ? FDIV_TUNED(tables_least_gain) : -INFINITY)))
                break;
            add_rule(fold, at, rule);
        }
        has_changed = false;
        for (size_t left = at->depth; left > 0; left--)
            FDIV_TRY(revise_rule(job, fold, at, &has_changed));
    }
    return FDIV_OK;
}

static void store(const growth *at, forest *model)
{
    table *stored = &model->tables[model->count++];
    stored->depth = at->depth;
    for (size_t l = 0; l < at->depth; l++) {
        const fdiv_rule *rule = &at->rules[l];
        stored->levels[l] = (level){rule->of->feature, rule->edges, rule->branches};
        for (size_t e = 0; e < rule->edges; e++)
            model->numbers[model->used++] = rule->of->maxima[rule->first_edge + e * rule->step];
    }
    memcpy(model->numbers + model->used, at->leaves, at->search.node_count * sizeof(float));
    model->used += at->search.node_count;
}

static fdiv_status add_tables(fdiv_job *job, fdiv_fold *fold, size_t round, float rate)
{
    enum { most_of_table = FDIV_MOST_NODES + most_levels * FDIV_MOST_FEATURE_BINS };
    growth *at = fold->state;
    forest *model = fold->model;
    if (round == 0)
        fdiv_learning_kernels_for(job->isa)->refresh(&fold->fit);
    for (size_t t = 0; t <= round && !at->is_spent && model->count < most_tables &&
                       model->used + most_of_table <= most_numbers;
         t++) {
        memcpy(at->offset, fold->fit.logits, fold->rows.count * sizeof(float));
        at->depth = 0;
        at->search.table++;
        fdiv_rules_clear(&at->search);
        FDIV_TRY(grow(job, fold, at,
                      (size_t)(model->count ? FDIV_TUNED(tables_later_features)
                                            : FDIV_TUNED(tables_first_features))));
        at->is_spent = at->depth == 0;
        if (at->is_spent)
            break;
        fit_leaves(fold, at);
        for (size_t k = 0; rate < 1 && k < at->search.node_count; k++)
            at->leaves[k] *= rate;
        if (rate < 1)
            set_logits(fold, at);
        store(at, model);
    }
    return FDIV_OK;
}

static fdiv_status learn_whole(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    return add_tables(job, fold, round, 1);
}

static fdiv_status learn_slowly(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    return add_tables(job, fold, round, (float)FDIV_TUNED(tables_rate));
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    (void)layout;
    const forest *model = fitted;
    const float *next = model->numbers;
    for (const table *it = model->tables; it < model->tables + model->count; it++) {
        int32_t leaves[FDIV_TILE] = {0}, count = 1;
        for (const level *at = it->levels; at < it->levels + it->depth; at++) {
            const float *x = fdiv_feature(rows, at->feature);
            int32_t below[FDIV_TILE] = {0}, branches = (int32_t)at->branches;
            for (const float *end = next + at->edges; next < end; next++)
                for (size_t i = 0; i < rows.count; i++)
                    below[i] += x[i] > *next;
            for (size_t i = 0; i < rows.count; i++)
                leaves[i] = leaves[i] * branches + (below[i] < branches ? below[i] : 0);
            count *= branches;
        }
        for (size_t i = 0; i < rows.count; i++)
            out[i] += next[leaves[i]];
        next += count;
    }
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    forest *model = fitted;
    size_t used = 0;
    fdiv_code_size(codec, &model->count, 0, most_tables, "the number of tables");
    for (table *it = model->tables; it < model->tables + model->count; it++) {
        size_t leaves = 1;
        fdiv_code_size(codec, &it->depth, 0, most_levels, "a table's depth");
        for (level *at = it->levels; at < it->levels + it->depth; at++) {
            fdiv_code_size(codec, &at->feature, 0, layout->count - 1, "a table's feature");
            fdiv_code_size(codec, &at->edges, 1, FDIV_MOST_FEATURE_BINS - 1, "a table's edges");
            fdiv_code_size(codec, &at->branches, 2, at->edges + 1, "a table's branches");
            leaves *= at->branches;
            used += at->edges;
        }
        used += leaves;
    }
    if (fdiv_codec_require(codec, used <= most_numbers, "the tables' size"))
        fdiv_code_parameters(codec, model->numbers, used);
}

const fdiv_model_type fdiv_whole_tables_model = {
    3,           sizeof(growth), model_size, .start = start, .learn = learn_whole, .score = score,
    .code = code};
const fdiv_model_type fdiv_slow_tables_model = {
    8,           sizeof(growth), model_size, .start = start, .learn = learn_slowly, .score = score,
    .code = code};
