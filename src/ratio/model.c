#include "ratio/model.h"

#include "data/hashed_labels.h"
#include "data/schema_format.h"
#include "features/map_format.h"

#include <float.h>

static double effective_rows(const fdiv_pair *pair, const fdiv_ratio_fit *fit)
{
    const fdiv_side_units *units = &pair->units.side[FDIV_Q];
    double sum = 0, squares = 0;
    for (size_t row = 0; row < pair->side[FDIV_Q].rows; row++) {
        double weight = fdiv_weight_of(units, row) *
                        exp(fdiv_held_out_log_ratio(fit, pair->side[FDIV_P].rows + row));
        sum += weight;
        squares += weight * weight;
    }
    return fmax(sum * sum / squares / units->design_effect, 1);
}

fdiv_status fdiv_ratio_model_of(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                const fdiv_ratio_fit *fit, fdiv_ratio_model *model)
{
    *model = (fdiv_ratio_model){fit->ensemble, fit->calibration, .overlap = fit->overlap};
    if (fit->overlap >= FDIV_TUNED(weights_least_overlap))
        model->effective_rows = effective_rows(pair, fit);
    FDIV_TRY(fdiv_schema_copy(job, pair, options, &model->schema));
    /* The key follows from the fit, so the same fit gives the same file, and another fit other
     * hashes. */
    uint32_t check = fdiv_crc32((const unsigned char *)&fit->calibration, sizeof fit->calibration);
    return fdiv_schema_hash_labels(job, &model->schema, fdiv_mix(check));
}

/* ---- The stored form ----------------------------------------------------------------------- */

enum { newest_version = 3 };

static const double largest = 1e30; /* of a number that need only be finite in float arithmetic */

/* What a column of numbers has beside its linear scaling. */
static void code_shape(fdiv_codec *codec, fdiv_column_map *fit)
{
    bool has_scores = fit->scores;
    fdiv_code_flag(codec, &fit->is_skewed);
    if (codec->version > 2)
        fdiv_code_flag(codec, &fit->has_modes);
    fdiv_code_flag(codec, &fit->has_atom);
    if (fit->has_atom)
        fdiv_code_within(codec, &fit->atom, -DBL_MAX, DBL_MAX, "an atom");
    fdiv_code_flag(codec, &has_scores);
    if (has_scores)
        FDIV_CODE_ROOM(codec, fit->scores, 1, 20);
    if (fit->scores)
        fdiv_code_normal_scores(codec, fit->scores);
}

static void code_operand(fdiv_codec *codec, const fdiv_schema *schema, size_t *column,
                         double *centre, double *scale)
{
    fdiv_code_size(codec, column, 0, schema->width - 1, "a derived feature's column");
    fdiv_codec_require(codec, !schema->columns[*column].label_count, "a derived feature's column");
    fdiv_code_within(codec, centre, -DBL_MAX, DBL_MAX, "a derived feature's centre");
    fdiv_code_within(codec, scale, -DBL_MAX, DBL_MAX, "a derived feature's scale");
}

static void code_derived(fdiv_codec *codec, const fdiv_schema *schema, fdiv_derived *derived)
{
    fdiv_formula *formula = &derived->formula;
    size_t operation = formula->operation;
    fdiv_code_size(codec, &operation, 0, FDIV_DERIVED_SUM_OF_SCORES,
                   "a derived feature's operation");
    formula->operation = (fdiv_operation)operation;
    fdiv_code_flag(codec, &formula->is_raw);
    bool has_margins = operation == FDIV_DERIVED_SUM_OF_SCORES;
    fdiv_codec_require(codec, formula->is_raw || !has_margins, "a derived feature's operation");
    for (size_t k = 0; k < 2; k++) {
        code_operand(codec, schema, &formula->columns[k], &formula->centres[k],
                     &formula->scales[k]);
        if (has_margins)
            fdiv_code_normal_scores(codec, &derived->margins[k]);
    }
    if (operation != FDIV_DERIVED_WAVE)
        fdiv_code_normal_scores(codec, &derived->scores);
}

static void code_dependency(fdiv_codec *codec, const fdiv_schema *schema, fdiv_relation *relation)
{
    size_t labels = 0;
    relation->count = 2;
    for (fdiv_relation_term *it = relation->terms; it < relation->terms + relation->count; it++) {
        fdiv_code_size(codec, &it->column, 0, schema->width - 1, "a dependency's column");
        labels = schema->columns[it->column].label_count;
        fdiv_codec_require(codec, labels > 0, "a dependency's column");
    }
    FDIV_CODE_ROOM(codec, relation->usual, labels, 4);
    fdiv_code_parameters(codec, relation->usual, labels);
}

static void code_relation(fdiv_codec *codec, const fdiv_schema *schema, fdiv_relation *relation)
{
    bool is_dependency = relation->usual;
    fdiv_code_flag(codec, &is_dependency);
    if (is_dependency) {
        code_dependency(codec, schema, relation);
        return;
    }
    fdiv_code_within(codec, &relation->rounding, 0, DBL_MAX, "a relation's rounding");
    fdiv_code_size(codec, &relation->count, 0, FDIV_MOST_RELATION_TERMS,
                   "the number of a relation's terms");
    for (fdiv_relation_term *it = relation->terms; it < relation->terms + relation->count; it++) {
        fdiv_code_flag(codec, &it->is_logged);
        code_operand(codec, schema, &it->column, &it->centre, &it->factor);
        fdiv_code_within(codec, &it->rounding.absolute, 0, 1, "a relation's rounding");
        fdiv_code_within(codec, &it->rounding.relative, 0, 1, "a relation's rounding");
    }
}

static void code_features(fdiv_codec *codec, const fdiv_schema *schema, fdiv_features *features)
{
    fdiv_feature_map *map = &features->map;
    fdiv_layout *layout = &features->layout;
    map->limit = FDIV_SCORE_LIMIT;
    fdiv_code_within(codec, &map->indicator, 0, FDIV_SCORE_LIMIT, "the scaling");
    fdiv_code_column_maps(codec, schema, true, map);
    for (size_t j = 0; codec->status == FDIV_OK && j < schema->width; j++) {
        size_t labels = schema->columns[j].label_count;
        if (labels)
            fdiv_codec_require(codec, map->column[j].width <= labels, "a column's features");
        else
            code_shape(codec, &map->column[j]);
    }
    fdiv_code_size(codec, &layout->principal.count, 0, FDIV_MOST_PRINCIPAL,
                   "the number of principal components");
    if (codec->version > 1)
        fdiv_code_size(codec, &layout->derived.count, 0, FDIV_MOST_DERIVED,
                       "the number of derived features");
    for (size_t k = 0; k < layout->derived.count; k++)
        code_derived(codec, schema, &features->derived[k]);
    if (codec->version > 2)
        fdiv_code_size(codec, &layout->residuals.count, 0, FDIV_MOST_RELATIONS,
                       "the number of relations");
    for (size_t k = 0; k < layout->residuals.count; k++)
        code_relation(codec, schema, &features->relations[k]);
    if (codec->in && codec->status == FDIV_OK)
        codec->status = fdiv_features_arrange(codec->job, schema->columns, features);
    for (size_t n = 0; n < layout->norms.count; n++)
        fdiv_code_normal_scores(codec, &features->norms[n]);
    size_t axes = layout->principal.count, weights = axes * layout->numbers.count;
    FDIV_CODE_ROOM(codec, features->axes, weights, 4);
    fdiv_code_parameters(codec, features->axes, weights);
    FDIV_CODE_ROOM(codec, features->axis_centres, axes, 4);
    fdiv_code_parameters(codec, features->axis_centres, axes);
}

static fdiv_status code_fold_model(fdiv_codec *codec, const fdiv_model_type *type,
                                   const fdiv_layout *layout, void **model)
{
    bool is_there = *model;
    fdiv_code_flag(codec, &is_there);
    size_t size = type->model_size(layout);
    if (!is_there || !fdiv_codec_require(codec, size > 0, "a learner does not suit the features"))
        return codec->status;
    if (codec->in)
        *model = FDIV_ALLOCATE(codec->job, 1, size);
    type->code(codec, *model, layout);
    return codec->status;
}

/* Learners go by name, so that a later release may add some. Those with no weight are left out. */
static fdiv_status code_stack(fdiv_codec *codec, const fdiv_layout *layout, fdiv_cross_fit *fit)
{
    double *weights = fit->stack.weights;
    size_t count = 0;
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        count += weights[l] > 0;
    fdiv_code_within(codec, &fit->prior_logit, -largest, largest, "the prior logit");
    fdiv_code_within(codec, &fit->stack.intercept, -largest, largest, "the intercept");
    fdiv_code_size(codec, &fit->folds, 1, FDIV_MOST_STORED_FOLDS, "the number of folds");
    fdiv_code_size(codec, &count, 0, FDIV_LEARNERS, "the number of learners");
    for (size_t l = 0; count > 0; count--, l++) {
        while (!codec->in && !(weights[l] > 0))
            l++;
        const char *name = codec->in ? "" : fdiv_learners[l].name;
        fdiv_code_text(codec, &name);
        while (l < FDIV_LEARNERS && strcmp(name, fdiv_learners[l].name) != 0)
            l++;
        if (!fdiv_codec_require(codec, l < FDIV_LEARNERS, "a learner is unknown, or out of order"))
            break;
        fdiv_code_within(codec, &weights[l], DBL_TRUE_MIN, largest, "a learner's weight");
        for (size_t k = 0; k < fit->folds; k++)
            FDIV_TRY(code_fold_model(codec, fdiv_learners[l].type, layout, &fit->models[k][l]));
    }
    return codec->status;
}

/* When writing, `model` is a copy, whose own fields may be set. */
static fdiv_status code_model(fdiv_codec *codec, fdiv_ratio_model *model)
{
    fdiv_schema *schema = &model->schema;
    fdiv_code_schema(codec, schema, FDIV_MOST_COLUMNS);
    const char **keys[] = {&schema->cluster, &schema->chain, &schema->time, &schema->weights};
    for (size_t k = 0; k < FDIV_COUNT(keys); k++)
        fdiv_code_optional_text(codec, keys[k]);
    FDIV_CODE(codec, schema->label_key);
    fdiv_code_within(codec, &model->effective_rows, 0, largest, "the effective rows");
    fdiv_code_within(codec, &model->overlap, 0, 1, "the overlap");
    for (size_t k = 0; k < FDIV_CALIBRATION_TERMS; k++)
        fdiv_code_within(codec, &model->calibration.coefficients[k], -largest, largest,
                         "the calibration");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_code_within(codec, &model->calibration.limits[side], 0, 700,
                         "the limit on log ratios");
    FDIV_TRY(codec->status);
    code_features(codec, schema, &model->ensemble.features);
    FDIV_TRY(codec->status);
    return code_stack(codec, &model->ensemble.features.layout, &model->ensemble.full);
}

static void write_model(fdiv_codec *codec, const void *object)
{
    fdiv_ratio_model copy = *(const fdiv_ratio_model *)object;
    (void)code_model(codec, &copy);
}

fdiv_status fdiv_ratio_model_encode(fdiv_job *job, const fdiv_ratio_model *model, char **bytes,
                                    size_t *size)
{
    return fdiv_codec_store(job, FDIV_RATIO_MAGIC, newest_version, write_model, model, bytes, size);
}

fdiv_status fdiv_ratio_model_decode(fdiv_job *job, const char *bytes, size_t size,
                                    fdiv_ratio_model *model)
{
    fdiv_codec codec = {job, (const unsigned char *)bytes, .size = size, .name = "density ratio"};
    FDIV_TRY(fdiv_codec_open(&codec, FDIV_RATIO_MAGIC, newest_version));
    FDIV_TRY(code_model(&codec, model));
    fdiv_codec_require(&codec, codec.at == codec.size, "it has bytes to spare");
    return codec.status;
}
