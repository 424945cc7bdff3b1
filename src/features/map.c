#include "features/map.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "bins/categories.h"
#include "data/subsample.h"
#include "data/weighted_rows.h"
#include "inference/tuning.h"
#include "kernels/scaling.h"

static double reciprocal(double spread)
{
    return spread > 0 ? fmin(1 / fmin(spread, DBL_MAX), DBL_MAX) : 0;
}

/* For a column that is constant but for a few rows: the geometric mean of their distances. */
static double spread_of_exceptions(const fdiv_pair *pair, size_t column, double centre)
{
    double exponents = 0, count = 0;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        for (size_t i = 0; i < table->rows; i++) {
            double distance = fabs(fdiv_value(table->values[column], i) - centre);
            if (distance > 0 && isfinite(distance)) {
                exponents += log2(distance);
                count++;
            }
        }
    return count > 0 ? exp2(exponents / count) / 2 : 0;
}

/* The rows that the columns of numbers are fitted on. */
typedef struct {
    fdiv_rows rows[FDIV_SIDES];
    size_t count;
    fdiv_rows to_sort; /* which of those rows, pooled, give the quantiles */
    double *values;    /* one column, and then a workspace for sorting */
} subsample;

/* Replaces the rows by those at some of their places. */
static void narrow(fdiv_rows *rows, fdiv_rows places)
{
    for (size_t i = 0; places.picks && rows->picks && i < places.count; i++)
        ((uint32_t *)places.picks)[i] = (uint32_t)fdiv_row_of(*rows, places.picks[i]);
    *rows = places.picks ? places : (fdiv_rows){rows->picks, rows->first, places.count};
}

static fdiv_status choose_rows(fdiv_job *job, const fdiv_pair *pair, fdiv_map_settings settings,
                               subsample *chosen)
{
    bool by_reference = settings.scaling == FDIV_SCALE_REFERENCE;
    size_t few = settings.scaling >= FDIV_SCALE_NEAR_NORMAL ? 2048 : pair->width > 64 ? 128 : 512;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows *rows = &chosen->rows[side], places;
        if (settings.rows) {
            *rows = settings.rows[side];
            continue;
        }
        FDIV_TRY(fdiv_rows_with_weight(job, &pair->units.side[side], pair->side[side].rows, rows));
        if (by_reference) {
            FDIV_TRY(fdiv_scouts_of(job, rows->count, pair->given_width, &places));
            narrow(rows, places);
        }
        if (rows->count > few && !(by_reference && side == FDIV_Q)) {
            FDIV_TRY(fdiv_stratified_rows(job, rows->count, few, &places));
            narrow(rows, places);
        }
    }
    size_t count = chosen->count = chosen->rows[FDIV_P].count + chosen->rows[FDIV_Q].count;
    FDIV_TRY(fdiv_stratified_rows(job, count, by_reference ? fdiv_max(few, 256) : count,
                                  &chosen->to_sort));
    chosen->values = FDIV_NEW(job, double, count + 2 * chosen->to_sort.count);
    return FDIV_OK;
}

static fdiv_sorted read_and_sort(const fdiv_pair *pair, size_t column, const subsample *chosen)
{
    double *end = chosen->values;
    for (int side = 0; side < FDIV_SIDES; side++)
        end = fdiv_values_copy(pair->side[side].values[column], chosen->rows[side], end);
    for (size_t i = 0; i < chosen->to_sort.count; i++)
        end[i] = chosen->values[fdiv_row_of(chosen->to_sort, i)];
    return fdiv_sort_finite(end, chosen->to_sort.count);
}

static void fit_robust(const fdiv_pair *pair, size_t column, const subsample *chosen,
                       fdiv_column_map *fit)
{
    fdiv_location_scale found =
        fdiv_winsorised_scale(read_and_sort(pair, column, chosen), chosen->values, chosen->count);
    fit->centre = found.centre;
    fit->scale =
        reciprocal(found.scale > 0 ? found.scale : spread_of_exceptions(pair, column, fit->centre));
    if (fit->scale == 0)
        fit->scale = FDIV_SCALE_OF_CONSTANT;
}

static void find_atom(fdiv_sorted sample, fdiv_column_map *fit)
{
    size_t most = 0, second = 0, distinct = 0;
    for (size_t first = 0, end = 0; first < sample.count; first = end, distinct++) {
        end = fdiv_end_of_ties(sample, first);
        second = fdiv_max(second, fdiv_min(most, end - first));
        if (end - first > most) {
            most = end - first;
            fit->atom = sample.values[first];
        }
    }
    fit->has_atom = distinct > 4 && (double)most > FDIV_TUNED(atom_dominance) * (double)second &&
                    fdiv_is_atom(sample, most, FDIV_TUNED(atom_share));
}

typedef struct {
    const fdiv_pair *pair;
    const subsample *chosen;
    fdiv_scaling scaling;
    fdiv_column_map *columns;
    fdiv_normal_scores *scores; /* room for each column's */
} normal_fits;

static fdiv_status fit_normal(fdiv_job *job, void *context, size_t column)
{
    const normal_fits *all = context;
    fdiv_column_map *fit = &all->columns[column];
    if (fit->one_hot)
        return FDIV_OK;
    subsample own = *all->chosen;
    own.values = FDIV_NEW(job, double, own.count + 2 * own.to_sort.count);
    fdiv_sorted sample = read_and_sort(all->pair, column, &own);
    fdiv_location_scale found = fdiv_robust_scale(sample);
    fit->centre = found.centre;
    fit->scale = found.scale >= DBL_MIN ? 1 / found.scale : 0;
    fit->is_skewed = fdiv_is_skewed(sample);
    fit->has_modes = fdiv_has_modes(sample);
    find_atom(sample, fit);
    if (all->scaling == FDIV_SCALE_NEAR_NORMAL && fit->scale > 0 && !fit->is_skewed &&
        !fdiv_has_heavy_tails(sample))
        return FDIV_OK;
    fit->scores = &all->scores[column];
    fdiv_normal_scores_fit(sample, fit->scores);
    return FDIV_OK;
}

typedef struct {
    double low, high;
} extent;

typedef struct {
    const fdiv_pair *pair;
    extent *of[FDIV_SIDES];
} extents;

/* All columns share a band of rows, so that a matrix passes through the cache once. */
static fdiv_status find_extents(fdiv_job *job, void *context, size_t side)
{
    enum { band = 256 };
    const extents *all = context;
    const fdiv_table *table = &all->pair->side[side];
    const double *weights = all->pair->units.side[side].weights;
    for (size_t first = 0; first < table->rows; first += band) {
        size_t last = fdiv_min(first + band, table->rows) - 1;
        for (size_t j = 0; j < all->pair->width; j++) {
            extent found = first ? all->of[side][j] : (extent){INFINITY, -INFINITY};
            for (size_t i = first; i <= last; i++) {
                double x = weights && weights[i] == 0 ? NAN : fdiv_value(table->values[j], i);
                found.low = x < found.low ? x : found.low;
                found.high = x > found.high ? x : found.high;
            }
            for (size_t i = first; i <= last && (found.low < -DBL_MAX || found.high > DBL_MAX); i++)
                if (isinf(fdiv_value(table->values[j], i)) && !(weights && weights[i] == 0))
                    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                                     "%s, row %zu, column '%s': an infinite value fits in no box",
                                     table->label, i + 1, all->pair->columns[j].name);
            all->of[side][j] = found;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status fit_box(fdiv_job *job, const fdiv_pair *pair, fdiv_feature_map *map)
{
    extents all = {pair, {FDIV_NEW(job, extent, pair->width), FDIV_NEW(job, extent, pair->width)}};
    double nanoseconds = (double)(pair->side[FDIV_P].rows * pair->width);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, nanoseconds), FDIV_SIDES,
                           find_extents, &all));
    for (size_t j = 0; j < pair->width; j++) {
        double low = fmin(all.of[FDIV_P][j].low, all.of[FDIV_Q][j].low);
        double high = fmax(all.of[FDIV_P][j].high, all.of[FDIV_Q][j].high);
        map->column[j].centre = low <= high ? low : 0;
        map->column[j].scale = reciprocal(high / 2 - low / 2) / 2;
    }
    return FDIV_OK;
}

static fdiv_status fit_one_hot(fdiv_job *job, const fdiv_column *column, fdiv_column_map *fit)
{
    const size_t labels = column->label_count, shared = FDIV_MOST_ONE_HOT - FDIV_OWN_ONE_HOT;
    fit->width = fdiv_min(labels, FDIV_MOST_ONE_HOT);
    fit->one_hot = FDIV_NEW(job, uint8_t, labels);
    fdiv_arena mark = job->arena;
    uint32_t *order = NULL;
    if (labels > FDIV_MOST_ONE_HOT)
        FDIV_TRY(fdiv_commonest_first(job, column, &order));
    for (size_t rank = 0; rank < labels; rank++)
        fit->one_hot[order ? order[rank] : rank] =
            (uint8_t)(rank < FDIV_OWN_ONE_HOT ? rank : FDIV_OWN_ONE_HOT + rank % shared);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* A power of two, so that sums which tie on the caller's scale still tie. */
static void share_scale(fdiv_feature_map *map)
{
    double least = INFINITY;
    for (size_t j = 0; j < map->columns; j++)
        if (map->column[j].scale > FDIV_SCALE_OF_CONSTANT)
            least = fmin(least, map->column[j].scale);
    map->indicator = isfinite(least) ? ldexp(1, ilogb(least)) : 1;
    for (size_t j = 0; j < map->columns; j++)
        map->column[j].scale = map->indicator;
}

void fdiv_feature_map_arrange(fdiv_feature_map *map, bool numbers_first)
{
    fdiv_column_map *end = map->column + map->columns;
    map->features = 0;
    for (fdiv_column_map *fit = map->column; numbers_first && fit < end; fit++)
        if (!fit->one_hot)
            fit->first = map->features++;
    for (fdiv_column_map *fit = map->column; fit < end; fit++) {
        if (fit->one_hot || !numbers_first) {
            fit->first = map->features;
            map->features += fit->width;
        }
        fit->flag = map->features;
        map->features += fit->flags_missing;
    }
}

fdiv_status fdiv_feature_map_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_map_settings settings,
                                 fdiv_feature_map *map)
{
    fdiv_scaling scaling = settings.scaling;
    *map = (fdiv_feature_map){.columns = pair->width,
                              .column = FDIV_NEW(job, fdiv_column_map, pair->width),
                              .indicator = scaling == FDIV_SCALE_BOX ? 1 : 2,
                              .limit = scaling >= FDIV_SCALE_NEAR_NORMAL ? FDIV_SCORE_LIMIT : 1e15,
                              .isa = job->isa};
    subsample chosen;
    FDIV_TRY(choose_rows(job, pair, settings, &chosen));
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_column_map *fit = &map->column[j];
        fit->width = 1;
        fit->flags_missing = pair->side[FDIV_P].missing[j] + pair->side[FDIV_Q].missing[j];
        if (pair->columns[j].labels)
            FDIV_TRY(fit_one_hot(job, &pair->columns[j], fit));
        else if (scaling < FDIV_SCALE_BOX)
            fit_robust(pair, j, &chosen, fit);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    if (scaling >= FDIV_SCALE_NEAR_NORMAL) {
        normal_fits all = {pair, &chosen, scaling, map->column,
                           FDIV_NEW(job, fdiv_normal_scores, pair->width)};
        size_t workers = fdiv_workers(job, pair->width, 12 * (double)(chosen.count * pair->width));
        FDIV_TRY(fdiv_parallel(job, workers, pair->width, fit_normal, &all));
    }
    fdiv_feature_map_arrange(map, settings.numbers_first);
    if (scaling == FDIV_SCALE_COMMON)
        share_scale(map);
    return scaling == FDIV_SCALE_BOX ? fit_box(job, pair, map) : FDIV_OK;
}

/* The one-hot feature or flag that a value sets, or -1. */
static ptrdiff_t indicator_of(const fdiv_column_map *fit, double x)
{
    if (isnan(x))
        return fit->flags_missing ? (ptrdiff_t)fit->flag : -1;
    return fit->one_hot ? (ptrdiff_t)(fit->first + fit->one_hot[(size_t)x]) : -1;
}

static void set_indicators(const fdiv_column_map *fit, fdiv_values values, fdiv_rows rows,
                           float indicator, float *out, size_t pitch)
{
    for (size_t f = 0; fit->one_hot && f < fit->width; f++)
        memset(out + (fit->first + f) * pitch, 0, rows.count * sizeof *out);
    if (fit->flags_missing)
        memset(out + fit->flag * pitch, 0, rows.count * sizeof *out);
    for (size_t i = 0; i < rows.count; i++) {
        ptrdiff_t feature = indicator_of(fit, fdiv_value_at(values, rows, i));
        if (feature >= 0)
            out[(size_t)feature * pitch + i] = indicator;
    }
}

void fdiv_map_rows(const fdiv_feature_map *map, const fdiv_table *table, fdiv_rows rows, float *out,
                   size_t pitch)
{
    fdiv_scaled_column linear[256];
    for (size_t j = 0, count = 0; j < map->columns; j++) {
        const fdiv_column_map *fit = &map->column[j];
        fdiv_values values = table->values[j];
        float *own = out + fit->first * pitch;
        if (fit->one_hot || fit->flags_missing)
            set_indicators(fit, values, rows, (float)map->indicator, out, pitch);
        for (size_t i = 0; fit->scores && i < rows.count; i++) {
            double x = fdiv_value_at(values, rows, i);
            own[i] = fdiv_normal_score(fit->scores, isnan(x) ? fit->centre : x);
        }
        if (!fit->one_hot && !fit->scores)
            linear[count++] = (fdiv_scaled_column){values, fit->centre, fit->scale, own};
        if (count == FDIV_COUNT(linear) || j + 1 == map->columns) {
            fdiv_scaling_kernels_for(map->isa)->scale(linear, count, rows.picks, rows.first,
                                                      rows.count, (float)map->limit);
            count = 0;
        }
    }
}

void fdiv_map_rows_double(const fdiv_feature_map *map, const fdiv_table *table, fdiv_rows rows,
                          double *out, size_t pitch)
{
    memset(out, 0, map->features * pitch * sizeof *out);
    for (size_t j = 0; j < map->columns; j++) {
        const fdiv_column_map *fit = &map->column[j];
        for (size_t i = 0; i < rows.count; i++) {
            double x = fdiv_value_at(table->values[j], rows, i);
            ptrdiff_t feature = indicator_of(fit, x);
            if (feature >= 0)
                out[(size_t)feature * pitch + i] = map->indicator;
            else if (!isnan(x))
                out[fit->first * pitch + i] =
                    fdiv_clamp((x - fit->centre) * fit->scale, -map->limit, map->limit);
        }
    }
}
