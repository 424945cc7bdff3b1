#include "features/relations.h"

#include "features/latent.h"
#include "features/normal_scores.h"

static void find_mismatches(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                            float *out)
{
    const float large = 100; /* its feature is at the limit */
    for (size_t i = 0; i < rows.count; i++) {
        double label = fdiv_value_at(table->values[relation->terms[0].column], rows, i);
        double key = fdiv_value_at(table->values[relation->terms[1].column], rows, i);
        float usual = isnan(key) || isnan(label) ? -1 : relation->usual[(size_t)key];
        out[i] = usual < 0 ? NAN : usual == (float)label ? 0 : large;
    }
}

static void sum_terms(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                      float *out)
{
    double sums[FDIV_TILE] = {0}, slack[FDIV_TILE] = {0}, buffer[FDIV_TILE];
    for (size_t k = 0; k < relation->count; k++) {
        const fdiv_relation_term term = relation->terms[k];
        const double *x = fdiv_values_read(table->values[term.column], rows, buffer);
        for (size_t i = 0; i < rows.count; i++)
            sums[i] += ((term.is_logged ? log(x[i]) : x[i]) - term.centre) * term.factor;
        for (size_t i = 0; fdiv_allows_error(term.rounding) && i < rows.count; i++)
            slack[i] += fdiv_error_at(term.rounding, x[i]) *
                        fabs(term.is_logged ? term.factor / x[i] : term.factor);
    }
    for (size_t i = 0; i < rows.count; i++) {
        double rounding = relation->rounding + slack[i];
        out[i] = fdiv_to_latent(sums[i] - fdiv_clamp(sums[i], -rounding, rounding));
    }
}

void fdiv_relation_residuals(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                             float *out)
{
    for (size_t first = 0; first < rows.count; first += FDIV_TILE)
        (relation->usual ? find_mismatches : sum_terms)(
            relation, table, fdiv_rows_from(rows, first, FDIV_TILE), out + first);
}

void fdiv_relation_apply(const fdiv_relation *relation, const fdiv_table *table, fdiv_rows rows,
                         float *out)
{
    fdiv_relation_residuals(relation, table, rows, out);
    for (size_t i = 0; i < rows.count; i++) {
        float size = fabsf(out[i]);
        size = size > 0 ? logf(size + sqrtf(size * size + 1)) : 0; /* asinhf is slower */
        out[i] = copysignf(fminf(size, FDIV_SCORE_LIMIT), out[i]);
    }
}

fdiv_status fdiv_pair_with_residuals(fdiv_job *job, const fdiv_pair *pair,
                                     const fdiv_relation *relations, size_t count, fdiv_pair *wider)
{
    *wider = (fdiv_pair){pair->width + count, .units = pair->units};
    wider->columns = FDIV_NEW(job, fdiv_column, wider->width);
    memcpy(wider->columns, pair->columns, pair->width * sizeof *pair->columns);
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_table *table = &pair->side[side];
        FDIV_TRY(fdiv_table_new(job, table->label, table->rows, wider->width, &wider->side[side]));
        fdiv_values *values = wider->side[side].values;
        memcpy(values, table->values, pair->width * sizeof *values);
        for (size_t k = 0; k < count; k++) {
            float *residuals = FDIV_NEW(job, float, table->rows);
            fdiv_relation_residuals(&relations[k], table, fdiv_all_rows(table->rows), residuals);
            FDIV_TRY(fdiv_advance(job, 0));
            values[pair->width + k] =
                (fdiv_values){(const char *)residuals, sizeof(float), FDIV_FLOAT32};
        }
    }
    return FDIV_OK;
}
