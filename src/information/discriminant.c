#include "information/reduction.h"

#include "base/numeric.h"
#include "data/folds.h"
#include "features/map.h"
#include "kernels/learning.h"
#include "kernels/product.h"

enum { FOLDS = 10, MOST_CLASSES = 256, FEWEST_FEATURES = 16, MOST_LOGITS = 1 << 24 };

typedef struct {
    const fdiv_side_units *units;
    const fdiv_classes *classes;
    fdiv_pair columns;
    fdiv_feature_map map;
    fdiv_folds folds;
    float *tile;
    /* For each fold, and then for all rows: each class's weight and its features' sums. */
    double *weights, *sums, *squares;
    float *logits; /* of each row and class, without the prior */
} discriminant;

static fdiv_status sum_classes(fdiv_job *job, discriminant *at)
{
    size_t width = at->map.features, count = at->classes->count;
    for (size_t first = 0; first < at->units->rows; first += FDIV_TILE) {
        fdiv_rows rows = fdiv_rows_from(fdiv_all_rows(at->units->rows), first, FDIV_TILE);
        fdiv_map_rows(&at->map, at->columns.side, rows, at->tile, FDIV_TILE);
        for (size_t i = 0; i < rows.count; i++) {
            size_t fold = fdiv_fold_of(&at->folds, FDIV_P, first + i);
            size_t own = fold * count + at->classes->of_row[first + i];
            double weight = fdiv_weight_of(at->units, first + i);
            at->weights[own] += weight;
            for (size_t f = 0; f < width; f++) {
                double value = at->tile[f * FDIV_TILE + i];
                at->sums[own * width + f] += weight * value;
                at->squares[f] += weight * value * value;
            }
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t own = 0; own < FOLDS * count; own++) {
        at->weights[FOLDS * count + own % count] += at->weights[own];
        for (size_t f = 0; f < width; f++)
            at->sums[(FOLDS * count + own % count) * width + f] += at->sums[own * width + f];
    }
    return FDIV_OK;
}

/* Each feature's class means are shrunk by James and Stein's factor, so that noise drops out. */
static void fit_fold(const discriminant *at, size_t fold, float *slopes, float *intercepts)
{
    size_t width = at->map.features, count = at->classes->count;
    const double *all = at->sums + FOLDS * count * width, *out = at->sums + fold * count * width;
    double weights[MOST_CLASSES], means[MOST_CLASSES], total = 1e-9, rows = (double)at->units->rows;
    for (size_t k = 0; k < count; k++) {
        total += weights[k] =
            fmax(at->weights[FOLDS * count + k] - at->weights[fold * count + k], 0);
        intercepts[k] = 0;
    }
    for (size_t f = 0; f < width; f++) {
        double mean = 0, between = 0;
        for (size_t k = 0; k < count; k++)
            mean += means[k] = all[k * width + f] - out[k * width + f];
        mean /= total;
        for (size_t k = 0; k < count; k++) {
            means[k] = (means[k] - weights[k] * mean) / (weights[k] + 1);
            between += weights[k] * means[k] * means[k] / total;
        }
        double variance = fmax(at->squares[f] / rows - mean * mean, 0) + 1e-9;
        double within = fmax(variance - between, variance / 20);
        double kept = fmax(1 - (double)(count - 1) * within / (total * between + 1e-30), 0);
        for (size_t k = 0; k < count; k++) {
            slopes[k * width + f] = (float)(kept * means[k] / within);
            intercepts[k] -= slopes[k * width + f] * (float)(mean + kept * means[k] / 2);
        }
    }
}

static fdiv_status predict(fdiv_job *job, discriminant *at, size_t fold, uint32_t *picks)
{
    size_t width = at->map.features, count = at->classes->count, held_out = 0;
    fdiv_arena mark = job->arena;
    float *slopes = FDIV_NEW(job, float, count *(width + 1 + FDIV_TILE));
    float *intercepts = slopes + count * width, *out = FDIV_NEW(job, float, count *FDIV_TILE);
    fit_fold(at, fold, slopes, intercepts);
    for (size_t row = 0; row < at->units->rows; row++)
        if (fdiv_fold_of(&at->folds, FDIV_P, row) == fold)
            picks[held_out++] = (uint32_t)row;
    for (size_t first = 0; first < held_out; first += FDIV_TILE) {
        fdiv_rows rows = fdiv_rows_from((fdiv_rows){picks, 0, held_out}, first, FDIV_TILE);
        fdiv_map_rows(&at->map, at->columns.side, rows, at->tile, FDIV_TILE);
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){count, width, fdiv_round_up(rows.count, FDIV_MAX_LANES), slopes, width,
                            1, at->tile, FDIV_TILE, out, FDIV_TILE});
        for (size_t i = 0; i < rows.count; i++)
            for (size_t k = 0; k < count; k++)
                at->logits[picks[first + i] * count + k] = out[k * FDIV_TILE + i] + intercepts[k];
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Scores the pairing's first `copies` copies of every `step`-th row, and gives the mean score in P.
 * No ratio is taken for less than one over the rows. */
static double score_rows(const discriminant *at, const fdiv_pairing *pairing, int variable,
                         double sharpness, size_t step, size_t copies, float *scores)
{
    size_t count = at->classes->count, rows = at->units->rows;
    double sum = 0, weight = 0, least = 1 / (double)rows;
    for (size_t i = 0; i < copies * rows; i += step) {
        const float *logits = at->logits + pairing->source[!variable][i] * count;
        float most = -INFINITY, total = 1e-30F;
        for (size_t k = 0; k < count; k++)
            most = logits[k] > most ? logits[k] : most;
        for (size_t k = 0; k < count; k++) {
            float power = (float)sharpness * (logits[k] - most);
            total += power > -20 ? (float)at->classes->shares[k] * expf(power) : 0;
        }
        size_t own = at->classes->of_row[pairing->source[variable][i]];
        scores[i] = (float)log(least + (1 - least) * exp(sharpness * (logits[own] - most)) / total);
        weight += i < rows ? fdiv_weight_of(at->units, i) : 0;
        sum += i < rows ? fdiv_weight_of(at->units, i) * scores[i] : 0;
    }
    return sum / fmax(weight, 1e-300);
}

fdiv_status fdiv_discriminant_score(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                    const fdiv_pairing *pairing, int variable,
                                    const fdiv_classes *classes, fdiv_scored *scored)
{
    discriminant at = {&paired->units.side[FDIV_P], .classes = classes};
    size_t rows = at.units->rows, count = classes->count;
    bool *is_kept = FDIV_NEW(job, bool, paired->width);
    for (size_t j = 0; j < paired->width; j++)
        is_kept[j] = (j < x_width) == (variable == FDIV_Y);
    FDIV_TRY(fdiv_pair_select(job, paired, is_kept, &at.columns));
    if (count < 2 || count > MOST_CLASSES || count * rows > MOST_LOGITS ||
        at.columns.width < FEWEST_FEATURES)
        return FDIV_OK;
    at.columns.side[FDIV_Q] = at.columns.side[FDIV_P];
    FDIV_TRY(fdiv_feature_map_fit(
        job, &at.columns, (fdiv_map_settings){.scaling = FDIV_SCALE_NORMAL_SCORES}, &at.map));
    size_t width = at.map.features, copies = fdiv_rows_of_both(&pairing->units) / rows;
    at.folds = fdiv_folds_by_hash(job->seed, &paired->units, FOLDS);
    at.tile = FDIV_NEW(job, float, width *FDIV_TILE);
    at.weights = FDIV_NEW(job, double, (FOLDS + 1) * count * (width + 1) + width);
    at.sums = at.weights + (FOLDS + 1) * count;
    at.squares = at.sums + (FOLDS + 1) * count * width;
    at.logits = FDIV_NEW(job, float, rows *count);
    float *scores = FDIV_NEW(job, float, copies *rows);
    uint32_t *picks = FDIV_NEW(job, uint32_t, rows);
    FDIV_TRY(sum_classes(job, &at));
    for (size_t fold = 0; fold < FOLDS; fold++)
        FDIV_TRY(predict(job, &at, fold, picks));
    double best = -INFINITY, sharpness = 0;
    for (int step = 0; step < 16; step++) {
        double tried = 2 * exp2(-step / 2.0);
        double mean = score_rows(&at, pairing, variable, tried, rows / 2048 + 1, 1, scores);
        if (mean > best)
            best = mean, sharpness = tried;
    }
    double value = score_rows(&at, pairing, variable, sharpness, 1, copies, scores);
    double effect = at.units->design_effect * at.units->mean_square_weight;
    *scored = (fdiv_scored){{value, .merit = value - 5 * effect / (double)rows},
                            false,
                            effect,
                            &paired->units,
                            pairing,
                            scores,
                            scores,
                            0,
                            "discriminant"};
    return fdiv_advance(job, 0);
}
