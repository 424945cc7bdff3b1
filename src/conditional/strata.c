#include "conditional/strata.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { MOST_AXES = 16 };

/* A given column that the tree may split on. */
typedef struct {
    float *values; /* a number's feature, or a category's code */
    double relevance;
    bool is_category;
    bool has_many_labels; /* too many for indicators, so only the strata can adjust for it */
} axis;

typedef struct {
    const fdiv_pooled_sample *sample;
    fdiv_strata_settings settings;
    double *keys; /* for sorting a node's rows */
    axis axes[MOST_AXES];
    size_t axis_count;
    uint32_t *seen, stamp; /* for counting a node's units */
} tree;

static void read_axis(const fdiv_pooled_sample *sample, size_t j, axis *it)
{
    const fdiv_column *column = &sample->pair->columns[j];
    const float *feature = fdiv_feature_in(sample, sample->map.column[j].first);
    it->is_category = column->labels != NULL;
    it->has_many_labels = column->label_count > FDIV_OWN_ONE_HOT;
    for (size_t i = 0; i < sample->rows; i++) {
        double cell = fdiv_cell_in(sample, i, j);
        it->values[i] = isnan(cell)       ? -FDIV_SCORE_LIMIT - 1
                        : it->is_category ? (float)cell
                                          : feature[i];
    }
}

/* The chi-squared statistic of the side against the axis's bins, less its mean by chance. */
static double measure_relevance(const fdiv_pooled_sample *sample, const axis *it)
{
    enum { bins = 64 };
    double counts[bins][FDIV_SIDES] = {{0}}, of_p = 0, excess = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        size_t bin = (size_t)((it->values[i] + 8) * (it->is_category ? 1 : 1.5F)) % bins;
        counts[bin][fdiv_side_in(sample, i)] += sample->weight[i];
        of_p += fdiv_side_in(sample, i) == FDIV_P ? sample->weight[i] / sample->effective_rows : 0;
    }
    for (size_t bin = 0; bin < bins; bin++) {
        double rows = counts[bin][FDIV_P] + counts[bin][FDIV_Q];
        if (rows > 0)
            excess +=
                fdiv_square(counts[bin][FDIV_P] - rows * of_p) / (rows * of_p * (1 - of_p)) - 1;
    }
    return fmax(excess, 0);
}

/* The columns that differ most between the sides need the finest strata. */
static fdiv_status choose_axes(fdiv_job *job, tree *at)
{
    const fdiv_pooled_sample *sample = at->sample;
    double *keys = FDIV_NEW(job, double, sample->pair->width);
    uint32_t *order = FDIV_NEW(job, uint32_t, sample->pair->width), count = 0;
    axis trial = {.values = FDIV_NEW(job, float, sample->rows)};
    for (uint32_t j = 0; j < sample->pair->width; j++) {
        if (!sample->pair->columns[j].is_given)
            continue;
        read_axis(sample, order[count++] = j, &trial);
        keys[j] = -measure_relevance(sample, &trial);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    FDIV_TRY(fdiv_sort_by_key(job, keys, order, count));
    for (; at->axis_count < fdiv_min(count, MOST_AXES); at->axis_count++) {
        axis *it = &at->axes[at->axis_count];
        it->values = FDIV_NEW(job, float, sample->rows);
        it->relevance = FDIV_TUNED(given_least_relevance) +
                        (1 - keys[order[at->axis_count]]) / (1 - keys[order[0]]);
        read_axis(sample, order[at->axis_count], it);
    }
    return FDIV_OK;
}

/* Strata within single units would leave nothing to compare between the units. */
static bool is_large(tree *at, const uint32_t *rows, size_t count)
{
    size_t least = 2 * at->settings.least_units, units = 0;
    at->stamp++;
    for (size_t i = 0; i < count && units < least; i++) {
        uint32_t *seen = &at->seen[at->sample->unit[rows[i]]];
        units += *seen != at->stamp;
        *seen = at->stamp;
    }
    return count >= least && units >= fdiv_min(least, at->sample->units / 2);
}

typedef struct {
    const axis *along; /* NULL for none */
    double threshold;
} split;

/* The split that explains most of the guide's variance, as in a regression tree. */
static fdiv_status find_step(fdiv_job *job, tree *at, uint32_t *rows, size_t count, split *found)
{
    const float *guide = at->settings.guide;
    double mean = 0, variance = 0, size = (double)count;
    for (size_t i = 0; i < count; i++)
        mean += guide[rows[i]] / size;
    for (size_t i = 0; i < count; i++)
        variance += fdiv_square(guide[rows[i]] - mean) / size;
    double best = FDIV_TUNED(given_step_gain) * variance + 1e-9;
    for (const axis *it = at->axes; it < at->axes + at->axis_count; it++) {
        for (size_t i = 0; i < count; i++)
            at->keys[rows[i]] = it->values[rows[i]];
        FDIV_TRY(fdiv_sort_by_key(job, at->keys, rows, count));
        double sum = 0;
        for (size_t i = 1; i < count; i++) {
            sum += guide[rows[i - 1]] - mean;
            double gain = sum * sum * size / ((double)i * (size - (double)i));
            if (gain > best && at->keys[rows[i - 1]] < at->keys[rows[i]]) {
                best = gain;
                *found = (split){it, at->keys[rows[i - 1]]};
            }
        }
    }
    return FDIV_OK;
}

/* At the mean of the axis that varies most. A small node is split only by many labels. */
static split find_widest(const tree *at, const uint32_t *rows, size_t count, bool may_split)
{
    const double spread_of_categories = 0.25;
    split best = {0};
    double widest = 0;
    for (const axis *it = at->axes; it < at->axes + at->axis_count; it++) {
        double first = it->values[rows[0]], sum = 0, squares = 0;
        for (size_t i = 0; (may_split || it->has_many_labels) && i < count; i++) {
            sum += it->values[rows[i]] - first;
            squares += fdiv_square(it->values[rows[i]] - first);
        }
        double mean = sum / (double)count, spread = squares / (double)count - mean * mean;
        if (it->is_category && squares > 0)
            spread = it->has_many_labels ? INFINITY : spread_of_categories;
        if (spread * it->relevance > widest) {
            widest = spread * it->relevance;
            best = (split){it, first + mean};
        }
    }
    return best;
}

/* Moves one side of the node's split to the front, and counts its rows: 0 for a leaf. */
static fdiv_status divide(fdiv_job *job, tree *at, uint32_t *rows, size_t count, size_t *below)
{
    bool may_split = is_large(at, rows, count);
    split best = find_widest(at, rows, count, may_split);
    if (at->settings.guide && may_split && best.along && !best.along->has_many_labels)
        FDIV_TRY(find_step(job, at, rows, count, &best));
    *below = 0;
    for (size_t i = 0; best.along && i < count; i++) {
        uint32_t row = rows[i];
        rows[i] = rows[*below];
        rows[*below] = row;
        *below += best.along->values[row] <= best.threshold;
    }
    *below = *below < count ? *below : 0;
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_strata_form(fdiv_job *job, const fdiv_pooled_sample *sample,
                             fdiv_strata_settings settings, fdiv_strata *strata)
{
    *strata = (fdiv_strata){FDIV_NEW(job, uint32_t, sample->rows), 0};
    fdiv_arena mark = job->arena;
    tree at = {sample, settings, FDIV_NEW(job, double, sample->rows),
               .seen = FDIV_NEW(job, uint32_t, sample->units)};
    FDIV_TRY(choose_axes(job, &at));
    uint32_t *rows = FDIV_NEW(job, uint32_t, sample->rows);
    size_t *ends = FDIV_NEW(job, size_t, sample->rows), open = 0; /* of the nodes yet to split */
    for (uint32_t i = 0; i < sample->rows; i++)
        rows[i] = i;
    ends[open++] = sample->rows;
    for (size_t first = 0; open > 0;) {
        size_t below = 0;
        FDIV_TRY(divide(job, &at, rows + first, ends[open - 1] - first, &below));
        if (below > 0) {
            ends[open++] = first + below;
            continue;
        }
        for (open--; first < ends[open]; first++)
            strata->of_row[rows[first]] = (uint32_t)strata->count;
        strata->count++;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}
