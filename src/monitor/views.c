#include "monitor/views.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"

enum { PITCH = FDIV_NO_BIN + 1 };

/* ---- Rows ---------------------------------------------------------------------------------- */

static fdiv_status scale_weights(fdiv_job *job, fdiv_values given, fdiv_viewed_rows *rows)
{
    fdiv_side_units units = {.rows = rows->count};
    FDIV_TRY(fdiv_units_weigh(job, given, fdiv_all_rows(rows->count), &units));
    rows->weights = units.weights ? FDIV_NEW(job, double, rows->count) : NULL;
    for (size_t i = 0; rows->weights && i < rows->count; i++)
        rows->weights[i] = units.weights[i] / units.mean_square_weight;
    return FDIV_OK;
}

fdiv_status fdiv_locate_rows(fdiv_job *job, const fdiv_frame *frame, const fdiv_table *table,
                             const fdiv_read_labels *labels, fdiv_values weights,
                             fdiv_viewed_rows *rows)
{
    size_t width = frame->schema.width, count = table->rows;
    *rows = (fdiv_viewed_rows){count, table->values, .fine = FDIV_NEW(job, uint32_t *, width),
                               .folds = FDIV_NEW(job, uint8_t, count)};
    for (size_t j = 0; j < width; j++) {
        uint32_t *fine = rows->fine[j] = FDIV_NEW(job, uint32_t, count);
        for (size_t first = 0; first < count; first += FDIV_BINS_RUN) {
            double buffer[FDIV_BINS_RUN];
            int32_t found[FDIV_BINS_RUN];
            fdiv_rows run = fdiv_rows_from(fdiv_all_rows(count), first, FDIV_BINS_RUN);
            fdiv_bins_locate(&frame->bins[j], job->isa,
                             fdiv_values_read(table->values[j], run, buffer), run.count, found);
            memcpy(fine + first, found, run.count * sizeof *fine);
        }
        for (size_t i = 0; labels && labels[j].codes && i < count; i++)
            fine[i] +=
                fine[i] + 1 == frame->bins[j].count && !isnan(fdiv_value(labels[j].values, i));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return weights.data ? scale_weights(job, weights, rows) : FDIV_OK;
}

static void map_bins(const fdiv_monitored_view *view, const fdiv_viewed_rows *rows,
                     uint8_t *restrict bin_of)
{
    const uint32_t *fine = rows->fine[view->column];
    const uint8_t *merged = view->bin_of;
    for (size_t i = 0, count = rows->count; i < count; i++)
        bin_of[i] = merged[fine[i]];
}

fdiv_status fdiv_merge_row_bins(fdiv_job *job, const fdiv_baseline *baseline,
                                fdiv_viewed_rows *rows)
{
    rows->bins = FDIV_NEW(job, uint8_t *, baseline->frame->schema.width);
    for (size_t j = 0; j < baseline->frame->schema.width; j++)
        map_bins(&baseline->views[j], rows, rows->bins[j] = FDIV_NEW(job, uint8_t, rows->count));
    return FDIV_OK;
}

float fdiv_term_input(const fdiv_monitored_column *column, fdiv_term_form form, size_t fold,
                      double x)
{
    const double limit = 30;
    if (isnan(x))
        return NAN;
    if (form == FDIV_TERM_SCORE)
        return fdiv_normal_score(&column->scores[fold], x);
    return (float)fdiv_clamp((x - column->scaling.centre) / column->scaling.scale, -limit, limit);
}

fdiv_status fdiv_score_rows(fdiv_job *job, const fdiv_baseline *baseline, fdiv_viewed_rows *rows)
{
    rows->numbers = FDIV_NEW(job, float *, baseline->frame->schema.width);
    for (size_t j = 0; j < baseline->frame->schema.width; j++) {
        const fdiv_monitored_column *column = &baseline->columns[j];
        if (!column->scores)
            continue;
        float *numbers = rows->numbers[j] = FDIV_NEW(job, float, 2 * rows->count);
        for (size_t i = 0; i < rows->count; i++) {
            double x = fdiv_value(rows->values[j], i);
            numbers[i] = fdiv_term_input(column, FDIV_TERM_SCORE, rows->folds[i], x);
            numbers[rows->count + i] = fdiv_term_input(column, FDIV_TERM_NUMBER, 0, x);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_order_rows(fdiv_job *job, fdiv_values times, double *gap, fdiv_viewed_rows *rows)
{
    size_t count = rows->count;
    if (!times.data)
        return FDIV_OK;
    double *at = FDIV_NEW(job, double, 3 * count), *gaps = at + count;
    uint32_t *order = FDIV_NEW(job, uint32_t, count);
    rows->before = FDIV_NEW(job, uint32_t, count);
    fdiv_values_copy(times, fdiv_all_rows(count), at);
    for (uint32_t i = 0; i < count; i++)
        order[i] = rows->before[i] = i;
    FDIV_TRY(fdiv_sort_by_key(job, at, order, count));
    for (size_t i = 1; *gap == 0 && i < count; i++)
        gaps[i - 1] = at[order[i]] - at[order[i - 1]];
    fdiv_sorted sorted = fdiv_sort_finite(gaps, *gap == 0 ? count - 1 : 0);
    *gap = fdiv_quantile(sorted, 0.02) > 0 ? fdiv_quantile(sorted, 0.5) : *gap;
    for (size_t i = 1; i < count; i++)
        if (fabs(at[order[i]] - at[order[i - 1]] - *gap) < *gap / 2)
            rows->before[order[i]] = order[i - 1];
    return FDIV_OK;
}

void fdiv_row_steps(const fdiv_viewed_rows *rows, size_t column, double *steps)
{
    fdiv_values values = rows->values[column];
    for (size_t i = 0; i < rows->count; i++)
        steps[i] = rows->before && rows->before[i] != i
                       ? fabs(fdiv_value(values, i) - fdiv_value(values, rows->before[i]))
                       : NAN;
}

/* ---- Bins ---------------------------------------------------------------------------------- */

/* Residuals are whole numbers of steps. Tiny ones are 0, so an exact relation leaves nothing. */
void fdiv_link_residuals(const fdiv_baseline *baseline, const fdiv_link *link,
                         const fdiv_viewed_rows *rows, double *restrict residuals)
{
    const double steps = 4096, tiny = 0.015;
    const uint8_t *folds = rows->folds;
    size_t count = rows->count;
    for (size_t i = 0; i < count; i++)
        residuals[i] = link->intercepts[folds[i]];
    for (const fdiv_link_term *term = link->terms; term < link->terms + link->count; term++) {
        const float *values = term->values, lacking = term->is_needed ? NAN : 0;
        if (term->form == FDIV_TERM_TABLE) {
            const uint8_t *bins = rows->bins[term->column];
            for (size_t i = 0, size = fdiv_term_size(baseline, term); i < count; i++)
                residuals[i] +=
                    bins[i] == FDIV_NO_BIN ? lacking : values[folds[i] * size + bins[i]];
            continue;
        }
        const float *x = rows->numbers[term->column] + term->form * count;
        for (size_t i = 0; i < count; i++)
            residuals[i] += isnan(x[i]) ? lacking : values[folds[i]] * x[i];
    }
    for (size_t i = 0; i < count; i++)
        residuals[i] = fabs(residuals[i]) < tiny ? 0 : rint(steps * residuals[i]);
}

void fdiv_row_means(const fdiv_baseline *baseline, const fdiv_viewed_rows *rows,
                    fdiv_view_kind kind, double *restrict means)
{
    size_t count = rows->count;
    double *restrict present = memset(means + count, 0, count * sizeof *means);
    memset(means, 0, count * sizeof *means);
    for (size_t j = 0; j < baseline->frame->schema.width; j++) {
        const float *x = rows->numbers[j];
        for (size_t i = 0; x && i < count; i++) {
            means[i] += isnan(x[i]) ? 0 : kind == FDIV_VIEW_MEAN ? x[i] : x[i] * x[i];
            present[i] += !isnan(x[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        means[i] = present[i] > 0 ? means[i] / present[i] : NAN;
}

static uint8_t bin_of_decimals(double x)
{
    return isnan(x) ? FDIV_NO_BIN : fdiv_decimals_of(x);
}

static void bin_pair(const fdiv_baseline *baseline, const fdiv_monitored_view *view,
                     const fdiv_viewed_rows *rows, uint8_t *restrict bin_of)
{
    const fdiv_monitored_column *a = &baseline->columns[view->column],
                                *b = &baseline->columns[view->other];
    const uint8_t *of_a = rows->bins[view->column], *of_b = rows->bins[view->other];
    for (size_t i = 0, count = rows->count, step = b->levels; i < count; i++) {
        size_t bin = a->level_of[of_a[i]] * step + b->level_of[of_b[i]];
        bin_of[i] = (uint8_t)fdiv_min(bin, FDIV_NO_BIN);
    }
}

fdiv_status fdiv_bin_rows(fdiv_job *job, const fdiv_baseline *baseline,
                          const fdiv_monitored_view *view, const fdiv_viewed_rows *rows,
                          uint8_t **binned)
{
    uint8_t *bin_of = *binned = FDIV_NEW(job, uint8_t, rows->count);
    if (fdiv_is_counted(view->kind)) {
        map_bins(view, rows, bin_of);
    } else if (view->kind == FDIV_VIEW_PAIR) {
        bin_pair(baseline, view, rows, bin_of);
    } else if (view->kind == FDIV_VIEW_DECIMALS) {
        for (size_t i = 0; i < rows->count; i++)
            bin_of[i] = bin_of_decimals(fdiv_value(rows->values[view->column], i));
    } else {
        double *x = FDIV_NEW(job, double, 2 * rows->count);
        if (view->kind == FDIV_VIEW_STEP)
            fdiv_row_steps(rows, view->column, x);
        else if (fdiv_reads_all_numbers(view->kind))
            fdiv_row_means(baseline, rows, view->kind, x);
        else
            fdiv_link_residuals(baseline, &view->link, rows, x);
        for (size_t i = 0; i < rows->count; i++)
            bin_of[i] = isnan(x[i]) ? FDIV_NO_BIN
                                    : (uint8_t)fdiv_count_below(view->edges, view->bins - 1, x[i]);
    }
    return fdiv_advance(job, 0);
}

/* ---- Sums ---------------------------------------------------------------------------------- */

fdiv_status fdiv_count_view(fdiv_job *job, const uint8_t *bin_of, const fdiv_viewed_rows *rows,
                            fdiv_row_groups groups, double **counts)
{
    double *restrict in_bin = *counts = FDIV_NEW(job, double, (groups.count + 1) * PITCH);
    for (size_t i = 0; i < rows->count; i++) {
        size_t group = groups.of_row ? fdiv_min(groups.of_row[i], groups.count) : 0;
        in_bin[group * PITCH + bin_of[i]] += rows->weights ? rows->weights[i] : 1;
    }
    return FDIV_OK;
}

fdiv_status fdiv_sum_scores(fdiv_job *job, const fdiv_monitored_view *view, const double *counts,
                            size_t groups, double **sums)
{
    double *next = *sums = FDIV_NEW(job, double, groups *(view->score_count + 1));
    for (size_t g = 0; g < groups; g++, counts += PITCH) {
        double before[PITCH], smooth[FDIV_SHAPE_INTERVAL] = {0};
        before[0] = 0;
        for (size_t b = 0; b < view->bins; b++) {
            before[b + 1] = before[b] + counts[b];
            for (size_t shape = 0; shape < FDIV_SHAPE_INTERVAL; shape++)
                smooth[shape] += counts[b] * view->shapes[shape * view->bins + b];
        }
        *next++ = before[view->bins];
        for (const fdiv_view_score *it = view->scores; it < view->scores + view->score_count; it++)
            *next++ = it->shape == FDIV_SHAPE_INTERVAL ? before[it->end] - before[it->first]
                                                       : smooth[it->shape];
    }
    return FDIV_OK;
}

double fdiv_total_of(const fdiv_monitored_view *view, const double *sums, size_t groups,
                     size_t place)
{
    double total = 0;
    for (size_t g = 0; g < groups; g++)
        total += sums[g * (view->score_count + 1) + place];
    return total;
}

/* Each group is held against the mean of the others, so that one large group shows in full. */
double fdiv_variance_of_total(const fdiv_monitored_view *view, const double *sums, size_t groups,
                              size_t place)
{
    double rows = fdiv_total_of(view, sums, groups, 0), variance = 0;
    double total = fdiv_total_of(view, sums, groups, place);
    for (const double *own = sums; groups-- > 0; own += view->score_count + 1)
        if (own[0] < rows * (1 - 1e-9))
            variance += fdiv_square(own[place] - own[0] * total / rows) / (1 - own[0] / rows);
    return variance;
}

/* The method of random groups: whole units are hashed into a few. */
static fdiv_status group_units(fdiv_job *job, const fdiv_baseline *baseline,
                               const fdiv_batch *batch, fdiv_row_groups *groups)
{
    fdiv_rows all = fdiv_all_rows(batch->table.rows);
    *groups = (fdiv_row_groups){1, NULL};
    if (!batch->keys.cluster.name && !baseline->has_duplicates && !batch->keys.weights.name)
        return FDIV_OK;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, all.count);
    uint32_t *of_row = FDIV_NEW(job, uint32_t, all.count);
    if (batch->keys.cluster.name)
        fdiv_batch_hash_units(batch, all, hashes);
    else if (baseline->has_duplicates)
        fdiv_hash_rows(batch->table.values, batch->width, all, hashes);
    bool are_hashed = batch->keys.cluster.name || baseline->has_duplicates;
    for (size_t i = 0; i < all.count; i++)
        of_row[i] = (uint32_t)((are_hashed ? hashes[i] : i) % FDIV_HASHED_GROUPS);
    *groups = (fdiv_row_groups){FDIV_HASHED_GROUPS, of_row};
    return FDIV_OK;
}

fdiv_status fdiv_view_window(fdiv_job *job, const fdiv_baseline *baseline, const fdiv_batch *batch,
                             fdiv_viewed_rows *rows)
{
    FDIV_TRY(fdiv_locate_rows(job, baseline->frame, &batch->table, batch->labels,
                              batch->keys.weights.values[FDIV_P], rows));
    fdiv_random random = fdiv_random_stream(job->seed, "folds of a window", rows->count);
    for (size_t i = 0; i < rows->count; i++)
        rows->folds[i] = fdiv_random_uniform(&random) >= baseline->fold_share;
    if (baseline->usual_gap > 0)
        FDIV_TRY(fdiv_order_rows(job, batch->keys.time.values[FDIV_P],
                                 &(double){baseline->usual_gap}, rows));
    FDIV_TRY(fdiv_merge_row_bins(job, baseline, rows));
    return fdiv_score_rows(job, baseline, rows);
}

fdiv_status fdiv_measure_window(fdiv_job *job, const fdiv_baseline *baseline,
                                const fdiv_batch *batch, const fdiv_viewed_rows *rows,
                                const bool *is_left_out, float *sums)
{
    fdiv_row_groups groups;
    float *variances = sums + baseline->size;
    bool lacks_numbers = false;
    for (size_t j = 0; j < baseline->frame->schema.width; j++)
        lacks_numbers |= is_left_out[j] && baseline->columns[j].scores;
    FDIV_TRY(group_units(job, baseline, batch, &groups));
    for (size_t v = 0; v < baseline->view_count; v++) {
        const fdiv_monitored_view *view = &baseline->views[v];
        size_t columns[FDIV_MOST_TERMS], count = fdiv_columns_of_view(view, columns);
        while (count > 0 && !is_left_out[columns[count - 1]])
            count--;
        if (count > 0 || (lacks_numbers && fdiv_reads_all_numbers(view->kind)))
            continue;
        fdiv_arena mark = job->arena;
        uint8_t *bin_of = NULL;
        double *counts = NULL, *grouped = NULL;
        FDIV_TRY(fdiv_bin_rows(job, baseline, view, rows, &bin_of));
        FDIV_TRY(fdiv_count_view(job, bin_of, rows, groups, &counts));
        FDIV_TRY(fdiv_sum_scores(job, view, counts, groups.count, &grouped));
        for (size_t k = 0; k <= view->score_count; k++) {
            sums[view->at + k] = (float)fdiv_total_of(view, grouped, groups.count, k);
            if (groups.of_row)
                variances[view->at + k] =
                    (float)fdiv_variance_of_total(view, grouped, groups.count, k);
        }
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}
