#include "ratio/learners/table_rules.h"

enum { BINS = FDIV_MOST_FEATURE_BINS, at_once = 4, most_searched_nodes = 256 };
enum { BAND_WIDTHS = 4 }; /* of 2, 4, 8 and 16 bins */

fdiv_status fdiv_rule_search_start(fdiv_job *job, const fdiv_fold *fold, fdiv_rule_search *search)
{
    *search =
        (fdiv_rule_search){&fold->fit, fold->binned, FDIV_NEW(job, uint16_t, fold->rows.count),
                           .useful_in = FDIV_NEW(job, size_t, fold->binned.count)};
    return FDIV_OK;
}

void fdiv_rules_clear(fdiv_rule_search *search)
{
    memset(search->nodes, 0, search->fit->count * sizeof *search->nodes);
    search->node_count = 1;
}

void fdiv_rule_apply(fdiv_rule_search *search, fdiv_rule rule)
{
    const int16_t first = (int16_t)rule.first_edge, edges = (int16_t)rule.edges,
                  branches = (int16_t)rule.branches, step = (int16_t)rule.step;
    const uint8_t *bins = rule.of->bins;
    uint16_t *nodes = search->nodes;
    for (size_t i = 0, count = search->fit->count; i < count; i++) {
        int16_t below = (int16_t)(bins[i] - first);
        if (step > 1)
            below = (int16_t)((below > 0) + (below > step));
        below = (int16_t)(below < 0 ? 0 : below > edges ? edges : below);
        nodes[i] = (uint16_t)(nodes[i] * branches + (below < branches ? below : 0));
    }
    search->node_count *= rule.branches;
}

/* The rows that count, in the order of their nodes. */
typedef struct {
    uint32_t *rows;
    fdiv_node_sums *sums;
    uint32_t starts[FDIV_MOST_NODES + 2];
} sorted_rows;

static void sort_by_node(const fdiv_rule_search *search, sorted_rows *sorted)
{
    const fdiv_logistic fit = *search->fit;
    uint32_t *next = sorted->starts + 1;
    for (size_t i = 0; i < fit.count; i++)
        if (fit.side[i] != 0)
            next[search->nodes[i] + 1]++;
    for (size_t k = 1; k < search->node_count; k++)
        next[k] += next[k - 1];
    for (uint32_t i = 0; i < fit.count; i++)
        if (fit.side[i] != 0) {
            uint32_t place = next[search->nodes[i]]++;
            sorted->rows[place] = i;
            sorted->sums[place] = (fdiv_node_sums){fit.residual[i], fit.weight[i]};
        }
}

/* The gains of one feature's rules, summed over the nodes. */
typedef struct {
    float threshold[BINS], one_bin[BINS], all_bins[BINS];
    float band[BAND_WIDTHS][BINS]; /* of the bins after each */
} gains;

/* Twice the log likelihood ratio of a node's own value. */
static inline float fit_of(float residual, float weight, float ridge)
{
    return residual * residual / (weight + ridge);
}

static inline float at_least(float x, float least)
{
    return x > least ? x : least;
}

/* ln x to within 0.06, for x from 1, in a form that the compiler vectorises. */
static inline float rough_log(float x)
{
    int32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return (float)(bits - 0x3f800000) * (float)(M_LN2 / 0x1p23);
}

static void add_gains(const fdiv_node_sums *restrict histogram, size_t bins, float ridge,
                      bool with_bands, gains *restrict found)
{
    const float idle = -0.06F; /* about what a node without an effect gains by chance, negated */
    float residuals[BINS], weights[BINS], residual = 0, weight = 0;
    for (size_t b = 0; b < bins; b++) {
        residuals[b] = residual += histogram[b].residual;
        weights[b] = weight += histogram[b].weight;
    }
    float whole = fit_of(residual, weight, ridge), mean = residual / (weight + ridge);
    float cost = (whole + logf(1 + weight / 4 / ridge)) / 2 + 1;
    float per_weight = 1 / (weight + 1e-9F) / ridge;
    float bin_cost = logf(1 + weight / (float)bins / ridge) / 2 + 0.5F;
    for (size_t b = 0; b < bins; b++) {
        fdiv_node_sums own = histogram[b];
        float cut = fit_of(residuals[b], weights[b], ridge) +
                    fit_of(residual - residuals[b], weight - weights[b], ridge);
        float alone = fit_of(own.residual, own.weight, ridge) +
                      fit_of(residual - own.residual, weight - own.weight, ridge);
        float precision = weights[b] * (weight - weights[b]) * per_weight;
        found->threshold[b] += at_least((cut - whole - rough_log(1 + precision)) / 2 - 1, idle);
        found->one_bin[b] += at_least(alone / 2 - cost, idle);
        float apart = fit_of(own.residual - mean * own.weight, own.weight, ridge) / 2 - bin_cost;
        found->all_bins[b] += at_least(apart, own.weight > 0 ? 3 * idle : 0);
    }
    for (size_t k = 0, width = 2; with_bands && k < BAND_WIDTHS; k++, width *= 2)
        for (size_t b = 0; b + width + 1 < bins; b++) {
            float inside = residuals[b + width] - residuals[b],
                  its_weight = weights[b + width] - weights[b];
            float alone = fit_of(inside, its_weight, ridge) +
                          fit_of(residual - inside, weight - its_weight, ridge);
            found->band[k][b] += at_least(alone / 2 - cost, idle);
        }
}

static fdiv_rule best_rule(const fdiv_binned_feature *of, const gains *found, size_t nodes,
                           bool with_bands)
{
    fdiv_rule best = {.gain = -INFINITY};
    size_t bins = of->bin_count;
    float all_bins = 0;
    for (size_t b = 0; bins > 1 && b < bins; b++) {
        all_bins += found->all_bins[b];
        bool is_inner = b > 0 && b + 1 < bins;
        if (of->is_ordered && b + 1 < bins && found->threshold[b] > best.gain)
            best = (fdiv_rule){of, b, 1, 2, found->threshold[b], 1};
        if (found->one_bin[b] > best.gain)
            best = (fdiv_rule){of, b - (b > 0), 1 + is_inner, 2, found->one_bin[b], 1};
    }
    for (size_t k = 0, width = 2; with_bands && k < BAND_WIDTHS; k++, width *= 2)
        for (size_t b = 0; b + width + 1 < bins; b++)
            if (found->band[k][b] > best.gain)
                best = (fdiv_rule){of, b, 2, 2, found->band[k][b], width};
    /* A split into all bins spends the rows at once, where a few thresholds might do. */
    double to_beat = of->is_ordered ? FDIV_TUNED(tables_all_bins_ratio) * best.gain : best.gain;
    if (bins > 2 && bins <= (of->is_ordered ? BINS / 2 : BINS) && nodes * bins <= FDIV_MOST_NODES &&
        all_bins > fmax(to_beat, best.gain))
        best = (fdiv_rule){of, 0, bins - 1, bins, all_bins, 1};
    return best;
}

/* Several features share a pass, so that rows of one bin need not wait for each other. */
static void try_features(const fdiv_rule_search *search, const sorted_rows *sorted,
                         const uint32_t *listed, size_t count, fdiv_rule *rules)
{
    const float ridge = (float)FDIV_TUNED(tables_ridge);
    const fdiv_binned_feature *of[at_once];
    const uint8_t *bins[at_once];
    gains found[at_once] = {0};
    bool with_bands = search->node_count == 1 || search->revises_band;
    for (size_t t = 0; t < at_once; t++) {
        of[t] = &search->features.at[listed[fdiv_min(t, count - 1)]];
        bins[t] = of[t]->bins;
    }
    for (size_t k = 0; k < search->node_count; k++) {
        size_t first = sorted->starts[k], end = sorted->starts[k + 1];
        if (end - first < 4)
            continue;
        fdiv_node_sums histograms[at_once][BINS];
        for (size_t t = 0; t < at_once; t++)
            memset(histograms[t], 0, of[t]->bin_count * sizeof(fdiv_node_sums));
        for (size_t i = first; i < end; i++) {
            const uint32_t row = sorted->rows[i];
            const fdiv_node_sums own = sorted->sums[i];
            for (size_t t = 0; t < at_once; t++)
                fdiv_node_add(&histograms[t][bins[t][row]], own);
        }
        for (size_t t = 0; t < count; t++)
            add_gains(histograms[t], of[t]->bin_count, ridge, with_bands && of[t]->is_ordered,
                      &found[t]);
    }
    for (size_t t = 0; t < count; t++)
        rules[t] = best_rule(of[t], &found[t], search->node_count, with_bands && of[t]->is_ordered);
}

static size_t list_features(fdiv_rule_search *search, size_t others, uint32_t *listed)
{
    enum { lately = 2 };
    size_t count = 0, all = search->features.count, start = search->next_other;
    if (search->table == 1 && search->node_count == 1 && others > 0)
        others = all;
    for (size_t k = 0; k < all; k++) {
        size_t f = (start + k) % all, last = search->useful_in[f];
        bool is_useful = last > 0 && last + lately >= search->table;
        if (is_useful || others > 0)
            listed[count++] = (uint32_t)f;
        if (!is_useful && others > 0) {
            others--;
            search->next_other = f + 1;
        }
    }
    return count;
}

fdiv_status fdiv_rule_find(fdiv_job *job, fdiv_rule_search *search, size_t others, fdiv_rule *best)
{
    *best = (fdiv_rule){.gain = -INFINITY};
    if (search->node_count > most_searched_nodes)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    uint32_t *listed = FDIV_NEW(job, uint32_t, search->features.count);
    size_t count = list_features(search, others, listed);
    fdiv_rule *rules = FDIV_NEW(job, fdiv_rule, count);
    sorted_rows sorted = {FDIV_NEW(job, uint32_t, search->fit->count),
                          FDIV_NEW(job, fdiv_node_sums, search->fit->count),
                          {0}};
    sort_by_node(search, &sorted);
    for (size_t t = 0; t < count; t += at_once) {
        try_features(search, &sorted, listed + t, fdiv_min(count - t, at_once), rules + t);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t t = 0; t < count; t++)
        *best = rules[t].gain > best->gain ? rules[t] : *best;
    double near_best =
        fmax(FDIV_TUNED(tables_near_best) * best->gain, FDIV_TUNED(tables_least_gain));
    for (size_t t = 0; t < count; t++)
        if (rules[t].gain >= near_best)
            search->useful_in[listed[t]] = search->table;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
