#include "ratio/features.h"

#include "base/decimals.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "features/derived_search.h"
#include "features/pca.h"
#include "inference/tuning.h"
#include "kernels/product.h"

/* Which squared norm a column counts towards. */
static size_t norm_of(const fdiv_features *features, size_t column)
{
    return features->x_width > 0 && column >= features->x_width;
}

/* Heavy tails stay in the squared norm, since a row that is far out in many columns at once shows
 * there. Skew does not. */
static void derive_from_number(const fdiv_features *features, const fdiv_table *table, size_t j,
                               fdiv_rows rows, float *out, size_t pitch, size_t *next_raw)
{
    const double raw_limit = 1e4;
    const fdiv_layout *layout = &features->layout;
    const fdiv_column_map *column = &features->map.column[j];
    const float *mapped = out + column->first * pitch, *raw = mapped;
    bool is_heavy = column->scores && !column->is_skewed;
    bool is_copied = features->has_few_modal ? column->has_modes : layout->raw.count > 0;
    float linear[FDIV_TILE];
    if (column->scale > 0 && (is_copied || (is_heavy && layout->norms.count))) {
        for (size_t i = 0; i < rows.count; i++) {
            double z = (fdiv_value_at(table->values[j], rows, i) - column->centre) * column->scale;
            linear[i] = isnan(z) ? 0 : (float)fdiv_clamp(z, -raw_limit, raw_limit);
        }
        raw = linear;
    }
    if (is_copied)
        memcpy(out + (*next_raw)++ * pitch, raw, rows.count * sizeof *raw);
    const float *x = is_heavy ? raw : mapped;
    size_t norm = (layout->norms.first + norm_of(features, j)) * pitch;
    for (size_t i = 0; layout->norms.count && i < rows.count; i++)
        out[norm + i] += x[i] * x[i];
}

/* Appends a column's label to codes, as one more digit. */
static void add_to_codes(fdiv_values labels, size_t label_count, fdiv_rows rows, size_t limit,
                         float *codes)
{
    for (size_t i = 0; i < rows.count; i++) {
        double label = fdiv_value_at(labels, rows, i);
        uint64_t digit = isnan(label) ? 0 : (uint64_t)label + 1;
        codes[i] = (float)(((uint64_t)codes[i] * (label_count + 1) + digit) % limit);
    }
}

static void clear(float *out, size_t pitch, fdiv_span features, size_t rows)
{
    for (size_t f = features.first; f < features.first + features.count; f++)
        memset(out + f * pitch, 0, rows * sizeof *out);
}

/* All but the principal components, the derived features and the residuals, and with the norms
 * still as sums of squares. */
static void compute_from_columns(const fdiv_features *features, const fdiv_table *table,
                                 fdiv_rows rows, float *out, size_t pitch)
{
    const fdiv_layout *layout = &features->layout;
    const fdiv_feature_map *map = &features->map;
    fdiv_map_rows(map, table, rows, out, pitch);
    clear(out, pitch, layout->norms, rows.count);
    clear(out, pitch, layout->codes, rows.count);
    clear(out, pitch, layout->labels, rows.count);
    float *label = out + layout->labels.first * pitch;
    for (size_t j = 0, atom = map->features, code = 0, raw = layout->raw.first; j < map->columns;
         j++) {
        const fdiv_column_map *column = &map->column[j];
        fdiv_values values = table->values[j];
        size_t labels = features->label_counts[j];
        if (!column->one_hot)
            derive_from_number(features, table, j, rows, out, pitch, &raw);
        /* New rows may be less precise, but not in a whole number. */
        double near = column->atom == floor(column->atom) ? 0 : fdiv_saving_error(column->atom);
        for (size_t i = 0; column->has_atom && i < rows.count; i++)
            out[atom * pitch + i] = fabs(fdiv_value_at(values, rows, i) - column->atom) <= near
                                        ? (float)map->indicator
                                        : 0;
        atom += column->has_atom;
        if (labels > FDIV_MOST_ONE_HOT) {
            add_to_codes(values, labels, rows, layout->code_limits[code],
                         out + (layout->codes.first + code) * pitch);
            code++;
        } else if (labels > 0) {
            add_to_codes(values, labels, rows, labels + 1, label);
            label += pitch;
        }
        if (column->one_hot && layout->has_crossed_code)
            add_to_codes(values, labels, rows, layout->code_limits[layout->codes.count - 1],
                         out + (layout->labels.first - 1) * pitch);
    }
}

static void compute_derived(const fdiv_features *features, const fdiv_table *table, fdiv_rows rows,
                            float *out, size_t pitch)
{
    for (size_t k = 0; k < features->layout.derived.count; k++) {
        const fdiv_derived *it = &features->derived[k];
        double buffers[2][FDIV_TILE];
        fdiv_operand operands[2];
        for (size_t o = 0; o < 2; o++) {
            size_t j = it->formula.columns[o];
            operands[o] = (fdiv_operand){
                it->formula.is_raw ? fdiv_values_read(table->values[j], rows, buffers[o]) : NULL,
                out + features->map.column[j].first * pitch, &it->margins[o]};
        }
        fdiv_derived_apply(it, operands[0], operands[1], rows.count,
                           out + (features->layout.derived.first + k) * pitch);
    }
}

void fdiv_features_compute(const fdiv_features *features, const fdiv_table *table, fdiv_rows rows,
                           float *out, size_t pitch)
{
    const fdiv_layout *layout = &features->layout;
    compute_from_columns(features, table, rows, out, pitch);
    compute_derived(features, table, rows, out, pitch);
    for (size_t k = 0; k < layout->residuals.count; k++)
        fdiv_relation_apply(&features->relations[k], table, rows,
                            out + (layout->residuals.first + k) * pitch);
    for (size_t n = 0; n < layout->norms.count; n++) {
        float *norm = out + (layout->norms.first + n) * pitch;
        for (size_t i = 0; i < rows.count; i++)
            norm[i] = fdiv_normal_score(&features->norms[n], norm[i]);
    }
    size_t padded = fdiv_round_up(rows.count, FDIV_MAX_LANES); /* learners look up all of these */
    float *components = out + layout->principal.first * pitch;
    fdiv_product_kernels_for(features->map.isa)
        ->multiply(&(fdiv_product){layout->principal.count, layout->numbers.count, padded,
                                   features->axes, layout->numbers.count, 1, out, pitch, components,
                                   pitch});
    for (size_t k = 0; k < layout->principal.count; k++, components += pitch)
        for (size_t i = 0; i < padded; i++)
            components[i] = (float)fdiv_clamp(components[i] - features->axis_centres[k],
                                              -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT);
}

/* ---- Fitting ------------------------------------------------------------------------------- */

static void count_from_numbers(fdiv_features *features)
{
    fdiv_layout *layout = &features->layout;
    size_t in_norm[2] = {0}, atoms = 0, modal = 0;
    bool any_scores = false;
    for (size_t j = 0; j < features->map.columns; j++) {
        const fdiv_column_map *column = &features->map.column[j];
        in_norm[norm_of(features, j)] += !column->one_hot;
        atoms += column->has_atom;
        modal += column->has_modes;
        any_scores |= column->scores != NULL;
    }
    size_t numbers = layout->numbers.count = in_norm[0] + in_norm[1];
    layout->indicators.count = features->map.features - numbers + atoms;
    layout->norms.count = features->x_width == 0 ? numbers > 1 : in_norm[0] && in_norm[1] ? 2 : 0;
    features->has_few_modal = modal > 1 && modal <= FDIV_FEW_NUMBERS / 2 && modal < numbers;
    layout->raw.count = features->has_few_modal                     ? modal
                        : any_scores && numbers <= FDIV_FEW_NUMBERS ? numbers
                                                                    : 0;
}

/* Where many columns have an atom, as the outputs of rectified neurons do, the indicators would
 * only repeat the columns, whose normal scores set the atoms apart. */
static void limit_atoms(fdiv_feature_map *map)
{
    double atoms = 0;
    for (size_t j = 0; j < map->columns; j++)
        atoms += map->column[j].has_atom;
    for (size_t j = 0; atoms > FDIV_TUNED(most_atoms) && j < map->columns; j++)
        map->column[j].has_atom = false;
}

/* Codes wrap around at a prime, in the rare case that they are too many. */
static void count_codes(const fdiv_column *columns, fdiv_features *features)
{
    const size_t most_codes = 262139;
    fdiv_layout *layout = &features->layout;
    size_t crossed = 0, combinations = 1;
    for (size_t j = 0; j < features->map.columns; j++) {
        if (!columns[j].labels)
            continue;
        size_t labels = features->label_counts[j] = columns[j].label_count;
        if (labels > FDIV_MOST_ONE_HOT)
            layout->code_limits[layout->codes.count++] = fdiv_min(labels + 1, most_codes);
        else
            layout->labels.count += labels > 0;
        combinations = fdiv_min(combinations * (labels + 1), most_codes);
        crossed++;
    }
    layout->has_crossed_code = crossed > 1 && (crossed <= 3 || combinations < most_codes);
    if (layout->has_crossed_code)
        layout->code_limits[layout->codes.count++] = combinations;
}

static void place_groups(fdiv_layout *layout)
{
    fdiv_span *groups[] = {&layout->numbers,   &layout->indicators, &layout->norms,
                           &layout->principal, &layout->derived,    &layout->residuals,
                           &layout->raw,       &layout->codes,      &layout->labels};
    layout->count = 0;
    for (size_t g = 0; g < FDIV_COUNT(groups); g++) {
        groups[g]->first = layout->count;
        layout->count += groups[g]->count;
    }
    layout->inputs = layout->raw.first;
}

fdiv_status fdiv_features_arrange(fdiv_job *job, const fdiv_column *columns,
                                  fdiv_features *features)
{
    features->label_counts = FDIV_NEW(job, size_t, features->map.columns);
    features->layout.code_limits = FDIV_NEW(job, size_t, features->map.columns + 1);
    features->layout.isa = features->map.isa = job->isa;
    count_from_numbers(features);
    count_codes(columns, features);
    place_groups(&features->layout);
    return FDIV_OK;
}

typedef struct {
    const fdiv_features *features;
    const fdiv_pair *pair;
    const fdiv_rows *rows;
    float *out;
    size_t pitch;
} sampling;

static fdiv_status sample_side(fdiv_job *job, void *context, size_t side)
{
    const sampling *at = context;
    float *out = at->out + (side == FDIV_Q ? at->rows[FDIV_P].count : 0);
    for (size_t first = 0; first < at->rows[side].count; first += FDIV_TILE) {
        compute_from_columns(at->features, &at->pair->side[side],
                             fdiv_rows_from(at->rows[side], first, FDIV_TILE), out + first,
                             at->pitch);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* Fits what needs a sample of the features: the norms' scores, the derived features and the
 * principal components. */
static fdiv_status fit_summaries(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                 double unit_size, fdiv_features *features)
{
    fdiv_layout *layout = &features->layout;
    size_t count = rows[FDIV_P].count + rows[FDIV_Q].count, width = layout->numbers.count;
    size_t pitch = fdiv_round_up(count, FDIV_MAX_LANES);
    float *sample = FDIV_ALLOCATE(job, layout->count, pitch * sizeof(float));
    double *norms = FDIV_NEW(job, double, 2 * count);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, 10 * (double)(count * pair->width)),
                           FDIV_SIDES, sample_side,
                           &(sampling){features, pair, rows, sample, pitch}));
    for (size_t n = 0; n < layout->norms.count; n++) {
        for (size_t i = 0; i < count; i++)
            norms[i] = sample[(layout->norms.first + n) * pitch + i];
        fdiv_normal_scores_fit(fdiv_sort_finite(norms, count), &features->norms[n]);
    }
    fdiv_tile tile = {sample, pitch, layout->count, pitch};
    FDIV_TRY(fdiv_derived_search(job, pair, rows, fdiv_tile_span(tile, layout->numbers),
                                 fdiv_tile_span(tile, layout->norms), unit_size, features->derived,
                                 &layout->derived.count));
    if (!features->axes)
        return FDIV_OK;
    fdiv_pca pca;
    FDIV_TRY(fdiv_pca_leading(job, (fdiv_pca_sample){sample, pitch, width, count},
                              FDIV_MOST_PRINCIPAL, &pca));
    for (size_t k = 0; k < pca.count; k++) {
        const double *axis = pca.axes + k * width, deviation = sqrt(pca.variances[k]);
        for (size_t f = 0; f < width; f++)
            features->axes[k * width + f] = (float)(axis[f] / deviation);
        features->axis_centres[k] = (float)(fdiv_dot(axis, pca.mean, width) / deviation);
    }
    layout->principal.count = pca.count;
    return FDIV_OK;
}

fdiv_status fdiv_features_fit(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                              size_t x_width, double unit_size, fdiv_features *features)
{
    *features = (fdiv_features){.x_width = x_width};
    fdiv_layout *layout = &features->layout;
    /* Paired and shuffled rows have the same margins, so no shape of a column need be kept. */
    fdiv_scaling scaling = x_width ? FDIV_SCALE_NORMAL_SCORES : FDIV_SCALE_NEAR_NORMAL;
    FDIV_TRY(fdiv_feature_map_fit(
        job, pair, (fdiv_map_settings){scaling, rows, .numbers_first = true}, &features->map));
    limit_atoms(&features->map);
    FDIV_TRY(fdiv_features_arrange(job, pair->columns, features));
    if (layout->numbers.count > FDIV_FEW_NUMBERS) {
        features->axes =
            FDIV_ALLOCATE(job, layout->numbers.count, sizeof(float[FDIV_MOST_PRINCIPAL]));
        features->axis_centres = FDIV_NEW(job, float, FDIV_MOST_PRINCIPAL);
    }
    fdiv_arena mark = job->arena;
    FDIV_TRY(fit_summaries(job, pair, rows, unit_size, features));
    fdiv_arena_rewind(&job->arena, mark);
    if (x_width == 0) /* a relation of X with Y would hold in the paired rows alone */
        FDIV_TRY(
            fdiv_choose_relations(job, pair, rows, features->relations, &layout->residuals.count));
    place_groups(layout);
    return FDIV_OK;
}
