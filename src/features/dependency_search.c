/* The search for approximate functional dependencies: a category that another nearly fixes, as a
 * city does its country. */
#include "features/relation_search.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { most_columns = 32 };

typedef struct {
    size_t rows, width, columns[most_columns];
    int32_t (*labels)[FDIV_RELATION_ROWS]; /* -1 where one is missing */
    double kappas[most_columns];           /* the largest that each column has, */
    size_t determinants[most_columns];     /* and with which column of the pair */
} screen;

static int32_t label_at(const fdiv_relation_input *input, size_t column, size_t i)
{
    double label = fdiv_relation_value(input, column, i);
    return isnan(label) ? -1 : (int32_t)label;
}

/* Cohen's kappa: how much more often rows with one label of the determinant agree in another column
 * than any two rows do. */
static fdiv_status try_determinant(fdiv_job *job, const fdiv_pair *pair, size_t a, screen *at)
{
    fdiv_arena mark = job->arena;
    uint16_t *last = FDIV_NEW(job, uint16_t, pair->columns[at->columns[a]].label_count);
    uint16_t rows[FDIV_RELATION_ROWS], partners[FDIV_RELATION_ROWS]; /* row 0 is in no pair */
    size_t pairs = 0;
    for (size_t i = 1; i < at->rows; i++) {
        if (at->labels[a][i] < 0)
            continue;
        rows[pairs] = (uint16_t)i;
        partners[pairs] = last[at->labels[a][i]];
        pairs += partners[pairs] > 0;
        last[at->labels[a][i]] = (uint16_t)i;
    }
    for (size_t b = 0; b < at->width; b++) {
        const int32_t *labels = at->labels[b];
        size_t differing = 0, by_chance = 0;
        for (size_t k = 0; k < pairs; k++) {
            differing += labels[rows[k]] != labels[partners[k]];
            by_chance += labels[rows[k]] != labels[rows[k] - 1];
        }
        if (b == a || (double)by_chance < FDIV_TUNED(dependency_fewest_pairs))
            continue;
        double kappa = 1 - (double)differing / (double)by_chance;
        if (kappa > at->kappas[b]) {
            at->kappas[b] = kappa;
            at->determinants[b] = at->columns[a];
        }
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Boyer and Moore's majority vote, within each label of the determinant. */
static fdiv_status find_usual_labels(fdiv_job *job, const fdiv_relation_input *input,
                                     fdiv_relation *relation)
{
    size_t dependent = relation->terms[0].column, determinant = relation->terms[1].column;
    size_t count = input->pair->columns[determinant].label_count;
    float *usual = relation->usual = FDIV_NEW(job, float, count);
    fdiv_arena mark = job->arena;
    int32_t *leads = FDIV_NEW(job, int32_t, count);
    for (size_t i = 0; i < input->count; i++) {
        int32_t key = label_at(input, determinant, i);
        float label = (float)label_at(input, dependent, i);
        if (key < 0 || label < 0)
            continue;
        usual[key] = leads[key] > 0 ? usual[key] : label;
        leads[key] += usual[key] == label ? 1 : -1;
    }
    for (size_t key = 0; key < count; key++)
        usual[key] = leads[key] >= FDIV_TUNED(dependency_least_lead) ? usual[key] : -1;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status screen_columns(fdiv_job *job, const fdiv_relation_input *input, screen *at)
{
    fdiv_arena mark = job->arena;
    at->labels = FDIV_ALLOCATE(job, at->width, sizeof *at->labels);
    for (size_t a = 0; a < at->width; a++)
        for (size_t i = 0; i < at->rows; i++)
            at->labels[a][i] = label_at(input, at->columns[a], i);
    for (size_t a = 0; a < at->width; a++)
        FDIV_TRY(try_determinant(job, input->pair, a, at));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_dependency_search(fdiv_job *job, const fdiv_relation_input *input,
                                   fdiv_relation *relations, size_t *count)
{
    screen at = {.rows = fdiv_min(input->count, FDIV_RELATION_ROWS)};
    at.width = fdiv_relation_columns(input, true, most_columns, at.columns);
    if (at.width < 2)
        return FDIV_OK;
    FDIV_TRY(screen_columns(job, input, &at));
    for (size_t k = 0; k < FDIV_MOST_DEPENDENCIES; k++) {
        size_t best = fdiv_argmax(at.kappas, at.width);
        if (!(at.kappas[best] > FDIV_TUNED(dependency_least_kappa)))
            break;
        at.kappas[best] = 0;
        fdiv_relation *found = &relations[(*count)++];
        *found = (fdiv_relation){
            .count = 2, .terms = {{.column = at.columns[best]}, {.column = at.determinants[best]}}};
        FDIV_TRY(find_usual_labels(job, input, found));
    }
    return FDIV_OK;
}
