#include "information/conditional.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/subsample.h"
#include "inference/tuning.h"
#include "information/axis.h"
#include "kernels/learning.h"

enum { SET_ROWS = 4, SET_UNITS = 3, LOOKED_AT = 64 };

typedef struct {
    const fdiv_side_units *units;
    const fdiv_coordinate *coordinates;
    size_t count;
    uint32_t *order; /* the rows with weight; each node is a run of them */
    double *keys, *spreads;
    bool *ends_leaf; /* for each place in `order` */
} kd_tree;

static double key_of(const fdiv_coordinate *coordinate, size_t row)
{
    double value = fdiv_value(coordinate->values, row);
    return isnan(value) ? -8 : value;
}

/* The variance, or for labels the chance that two rows differ. */
static double spread_of(const fdiv_coordinate *coordinate, const uint32_t *rows, size_t count)
{
    size_t looked = fdiv_min(count, LOOKED_AT);
    double values[LOOKED_AT], sum = 0, square = 0, differing = 0;
    for (size_t i = 0; i < looked; i++) {
        values[i] = key_of(coordinate, rows[i * (count - 1) / (looked - 1)]);
        sum += values[i] - values[0];
        square += fdiv_square(values[i] - values[0]);
        differing += values[i] != values[i / 2];
    }
    double spread = coordinate->is_label ? differing : square - sum * sum / (double)looked;
    return spread / (double)looked * fdiv_square(coordinate->importance);
}

static bool has_enough(const kd_tree *tree, const uint32_t *rows, size_t count, size_t fewest)
{
    if (count < fewest || tree->units->largest == 1)
        return count >= fewest;
    size_t seen[SET_UNITS], found = 0;
    for (size_t i = 0; i < count && found < SET_UNITS; i++) {
        size_t k = 0;
        for (seen[found] = fdiv_unit_of(tree->units, rows[i]); seen[k] != seen[found];)
            k++;
        found += k == found;
    }
    return found == SET_UNITS;
}

static bool can_cut(const kd_tree *tree, const uint32_t *rows, size_t count, size_t cut,
                    size_t fewest)
{
    return has_enough(tree, rows, cut, fewest) && has_enough(tree, rows + cut, count - cut, fewest);
}

/* The cut nearest to the middle that parts no tied rows, along the widest coordinate that has one.
 * Two rows with the same labels are a better set than four with different ones. */
static fdiv_status find_cut(fdiv_job *job, kd_tree *tree, uint32_t *rows, size_t count, size_t *cut)
{
    for (size_t k = 0; k < tree->count; k++)
        tree->spreads[k] = count >= 2 * SET_ROWS || tree->coordinates[k].is_label
                               ? spread_of(&tree->coordinates[k], rows, count)
                               : 0;
    for (int tries = 0; tries < 4; tries++) {
        size_t widest = 0;
        for (size_t k = 1; k < tree->count; k++)
            widest = tree->spreads[k] > tree->spreads[widest] ? k : widest;
        if (!(tree->spreads[widest] > 0))
            break;
        tree->spreads[widest] = 0;
        for (size_t i = 0; i < count; i++)
            tree->keys[rows[i]] = key_of(&tree->coordinates[widest], rows[i]);
        FDIV_TRY(fdiv_sort_by_key(job, tree->keys, rows, count));
        size_t low = count / 2, high = low;
        while (low > 0 && tree->keys[rows[low - 1]] == tree->keys[rows[low]])
            low--;
        while (high < count && tree->keys[rows[high - 1]] == tree->keys[rows[high]])
            high++;
        *cut = low > count - high ? low : high;
        if (can_cut(tree, rows, count, *cut, tree->coordinates[widest].is_label ? 2 : SET_ROWS))
            return FDIV_OK;
    }
    *cut = can_cut(tree, rows, count, count / 2, SET_ROWS) ? count / 2 : 0;
    return FDIV_OK;
}

static fdiv_status grow(fdiv_job *job, kd_tree *tree, size_t first, size_t count)
{
    while (true) { /* recursing on the smaller part bounds the depth */
        size_t cut = 0;
        FDIV_TRY(count >= 4 ? find_cut(job, tree, tree->order + first, count, &cut) : FDIV_OK);
        if (cut == 0)
            break;
        bool is_first = 2 * cut < count;
        FDIV_TRY(grow(job, tree, is_first ? first : first + cut, is_first ? cut : count - cut));
        first += is_first ? cut : 0;
        count = is_first ? count - cut : cut;
    }
    tree->ends_leaf[first + count - 1] = true;
    return fdiv_advance(job, 0);
}

/* Q weighs Y by its source's weight over the mean weight at that Z, here that of the rows nearby.
 */
static double mean_weight_near(const kd_tree *tree, size_t first, size_t end, size_t count)
{
    double sum = 0;
    first -= fdiv_min(first, 8);
    end = fdiv_min(end + 8, count);
    for (size_t i = first; i < end; i++)
        sum += fdiv_weight_of(tree->units, tree->order[i]);
    return sum / (double)(end - first);
}

fdiv_status fdiv_pair_neighbours(fdiv_job *job, const fdiv_pair *paired,
                                 const fdiv_coordinate *coordinates, size_t count,
                                 fdiv_pairing *pairing)
{
    const fdiv_side_units *p = &paired->units.side[FDIV_P];
    fdiv_unit_rows all;
    FDIV_TRY(fdiv_units_to_pair(job, p, &all));
    size_t rows = p->rows, kept = all.rows.count, copies = fdiv_copies_of_rows(paired, all.units);
    kd_tree tree = {p,
                    coordinates,
                    count,
                    NULL,
                    FDIV_NEW(job, double, rows),
                    FDIV_NEW(job, double, count),
                    FDIV_NEW(job, bool, kept)};
    FDIV_TRY(fdiv_random_order(job, "shuffle", 2, kept, kept, &tree.order));
    for (size_t i = 0; i < kept; i++)
        tree.order[i] = (uint32_t)fdiv_row_of(all.rows, tree.order[i]);
    FDIV_TRY(grow(job, &tree, 0, kept));

    /* The leaves are the new units. But a cluster's rows lie in many leaves, and it stays a unit.
     */
    uint32_t *x = FDIV_NEW(job, uint32_t, 3 * copies * rows), *y = x + copies * rows;
    uint32_t *unit = y + copies * rows, leaves = 0;
    double *weights = p->weights ? FDIV_NEW(job, double, copies *rows) : NULL;
    fdiv_random random = fdiv_random_stream(job->seed, "neighbours", 0);
    for (size_t first = 0, end = 0; first < kept; first = end, leaves++) {
        while (!tree.ends_leaf[end++])
            continue;
        uint32_t *leaf = tree.order + first;
        double mean = weights ? mean_weight_near(&tree, first, end, kept) : 1;
        fdiv_random_shuffle(&random, leaf, end - first);
        for (size_t i = 0; i < end - first; i++)
            for (size_t copy = 0, other = i; copy < copies; copy++) {
                size_t at = copy * rows + leaf[i];
                x[at] = leaf[i], y[at] = leaf[other], unit[at] = leaves;
                if (weights)
                    weights[at] = p->weights[leaf[i]] * p->weights[leaf[other]] / mean;
                do
                    other = other + 1 < end - first ? other + 1 : 0;
                while (fdiv_unit_of(p, leaf[other]) == fdiv_unit_of(p, leaf[i]));
            }
    }
    bool keeps_units = p->largest > 1 || leaves < 2;
    for (size_t at = 0; keeps_units && at < copies * rows; at++)
        unit[at] = (uint32_t)fdiv_unit_of(p, at % rows);
    *pairing = (fdiv_pairing){.source = {x, y}};
    size_t numbers = 0;
    for (size_t row = 0; row < rows; row++)
        numbers = fdiv_max(numbers, unit[row] + 1);
    return fdiv_pairing_assign(job, paired, copies, unit, numbers, weights, pairing);
}

static void add_column(fdiv_pair *pair, fdiv_column column, fdiv_values values, size_t missing)
{
    pair->columns[pair->width] = column;
    pair->side[FDIV_P].values[pair->width] = values;
    pair->side[FDIV_P].missing[pair->width++] = missing;
}

static void add_columns(const fdiv_pair *from, const fdiv_values *values, fdiv_span span,
                        fdiv_pair *pair)
{
    for (size_t j = span.first; j < span.first + span.count; j++)
        add_column(pair, from->columns[j], values[j], from->side[FDIV_P].missing[j]);
}

/* Numbers count by their mid-ranks, scaled to a variance of 1. */
static fdiv_status coordinate_of(fdiv_job *job, const fdiv_pair *paired, size_t column,
                                 fdiv_coordinate *coordinate)
{
    size_t rows = paired->side[FDIV_P].rows;
    float *ranks = FDIV_NEW(job, float, rows);
    bool is_label = paired->columns[column].labels != NULL;
    *coordinate =
        (fdiv_coordinate){{(const char *)ranks, sizeof(float), FDIV_FLOAT32}, is_label, 1};
    FDIV_TRY(fdiv_mid_ranks(job, paired, column, ranks));
    for (size_t row = 0; row < rows; row++)
        ranks[row] = (float)fdiv_rough_normal_score(ranks[row]);
    return FDIV_OK;
}

static size_t count_discrete(const fdiv_residuals *residuals, fdiv_span span)
{
    size_t count = 0;
    for (size_t j = span.first; j < span.first + span.count; j++)
        count += !residuals->is_residual[j];
    return count;
}

fdiv_status fdiv_shuffle_given(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                               size_t y_width, fdiv_conditional_pairs *pairs)
{
    fdiv_span x = {0, x_width}, y = {x_width, y_width};
    fdiv_span z = {x_width + y_width, paired->width - x_width - y_width};
    fdiv_residuals residuals;
    FDIV_TRY(fdiv_regress_on_given(job, paired, z.first, &residuals));
    /* The measure is symmetric, and the variable that still depends least on Z is swapped. */
    size_t in_x = count_discrete(&residuals, x), in_y = count_discrete(&residuals, y);
    if (in_x < in_y || (in_x == in_y && x.count < y.count))
        x = y, y = (fdiv_span){0, x_width};

    size_t most = paired->width + residuals.prediction_count, count = 0;
    fdiv_pair joined = *paired;
    fdiv_coordinate *coordinates = FDIV_NEW(job, fdiv_coordinate, most);
    joined.width = 0;
    joined.columns = FDIV_NEW(job, fdiv_column, most);
    joined.column_units = NULL;
    FDIV_TRY(fdiv_table_new(job, "X and Y", paired->side->rows, most, joined.side));
    add_columns(paired, residuals.columns, x, &joined);
    add_columns(paired, paired->side[FDIV_P].values, z, &joined);
    for (size_t j = z.first; j < paired->width; j++)
        FDIV_TRY(coordinate_of(job, paired, j, &coordinates[count++]));
    for (size_t k = 0; k < residuals.prediction_count; k++) {
        size_t j = residuals.predicted[k];
        bool is_discrete = !residuals.is_residual[j], is_swapped = j - y.first < y.count;
        coordinates[count++] =
            (fdiv_coordinate){residuals.predictions[k], false,
                              is_discrete && is_swapped ? FDIV_TUNED(propensity_importance)
                                                        : FDIV_TUNED(prediction_importance)};
        if (is_discrete && z.count > 1) /* a function of Z that the learners need not find again */
            add_column(&joined, (fdiv_column){.name = "prediction"}, residuals.predictions[k], 0);
    }
    size_t unswapped = joined.width;
    add_columns(paired, residuals.columns, y, &joined);

    fdiv_pairing pairing;
    FDIV_TRY(fdiv_pair_neighbours(job, &joined, coordinates, count, &pairing));
    FDIV_TRY(fdiv_shuffled_copy(job, &joined, unswapped, &pairing, &pairs->whole));
    bool *is_kept = FDIV_NEW(job, bool, joined.width);
    for (size_t j = x.count; j < joined.width; j++)
        is_kept[j] = true;
    pairs->terms_a_row = residuals.terms_a_row;
    pairs->x_widths[0] = unswapped;
    pairs->x_widths[1] = unswapped - x.count;
    return fdiv_pair_select(job, &pairs->whole, is_kept, &pairs->without_x);
}
