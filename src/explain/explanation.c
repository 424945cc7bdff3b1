#include "explain/explanation.h"

#include "inference/tuning.h"

enum { FEW_COLUMNS = 12 };

static fdiv_status cover_all(fdiv_job *job, fdiv_explanation *self)
{
    fdiv_cover_settings settings = {self->threshold, self->best.selected.has,
                                    self->unchanged.pooled->width};
    return fdiv_find_cover(job, &self->views, settings, &self->best.altered, &self->strongest);
}

fdiv_status fdiv_explain_by_values(fdiv_job *job, const fdiv_pooled *pooled, double level,
                                   fdiv_explanation *self)
{
    *self = (fdiv_explanation){.threshold = -log(FDIV_TUNED(explain_level_share) * level),
                               .causes = FDIV_NEW(job, fdiv_cause, pooled->width)};
    for (size_t j = 0; j < pooled->width; j++)
        self->causes[j].column = j;
    FDIV_TRY(fdiv_column_set_new(job, pooled->width, &self->best.altered));
    FDIV_TRY(fdiv_column_set_new(job, pooled->width, &self->best.selected));
    FDIV_TRY(fdiv_side_model_new(job, pooled, &self->unchanged));
    FDIV_TRY(fdiv_screen_columns(job, &self->unchanged, &self->views));
    return cover_all(job, self);
}

fdiv_status fdiv_explain_faint_change(fdiv_job *job, fdiv_explanation *self)
{
    self->threshold = FDIV_TUNED(explain_faint);
    FDIV_TRY(fdiv_screen_triples(job, &self->views));
    return cover_all(job, self);
}

/* ---- Plain causes -------------------------------------------------------------------------- */

/* The unaltered columns whose pairs with `column` changed most, and then its other neighbours. */
static size_t list_partners(const fdiv_explanation *self, size_t column, uint32_t *partners,
                            size_t most)
{
    const fdiv_pooled *pooled = self->unchanged.pooled;
    const float *pairs = self->views.of_pair + column * pooled->width;
    size_t count = 0;
    for (const uint32_t *j = pooled->columns[column].neighbours;
         j < pooled->columns[column].neighbours + pooled->neighbours; j++)
        if (!self->best.altered.has[*j])
            count = fdiv_keep_largest(pairs, *j, partners, count, most);
    return count;
}

/* A swap in a few rows can look like a factor or an offset in those. */
static bool may_be_swapped(const fdiv_cause *cause)
{
    return !cause->kind || fdiv_is_rescaling(cause);
}

/* A swap of near copies may be covered by leaving out one of them, so the other joins the set. */
static fdiv_status find_swap(fdiv_job *job, const fdiv_cause_sample *sample, size_t place,
                             fdiv_explanation *self)
{
    enum { COPIES = 2 };
    fdiv_column_set *altered = &self->best.altered;
    const fdiv_pooled *pooled = sample->pooled;
    fdiv_cause *cause = &self->causes[altered->columns[place]];
    uint32_t witnesses[2];
    size_t count = list_partners(self, cause->column, witnesses, FDIV_COUNT(witnesses));
    size_t end = altered->count + fdiv_min(pooled->neighbours, COPIES);
    for (size_t k = place + 1; k < end && cause->kind != FDIV_CAUSE_SWAP; k++) {
        bool is_copy = k >= altered->count;
        size_t other = is_copy ? pooled->columns[cause->column].neighbours[k - altered->count]
                               : altered->columns[k];
        size_t witness = count > 0 && witnesses[0] == other;
        if (!may_be_swapped(&self->causes[other]) || (is_copy && altered->has[other]))
            continue;
        FDIV_TRY(fdiv_find_swap(job, sample, other, witness < count ? witnesses[witness] : SIZE_MAX,
                                cause));
    }
    if (cause->kind == FDIV_CAUSE_SWAP) {
        fdiv_column_set_add(altered, cause->other);
        self->causes[cause->other] =
            (fdiv_cause){FDIV_CAUSE_SWAP, cause->other, cause->column, .share = cause->share};
        altered->exchange_count = 0;
    }
    return FDIV_OK;
}

/* Rescaling all rows keeps their order, so a lost link shows that it only mimics the change. */
static void find_lost_link(const fdiv_explanation *self, fdiv_cause *cause)
{
    bool keeps_order = fdiv_is_rescaling(cause) && cause->share == 1 &&
                       (cause->kind == FDIV_CAUSE_OFFSET || cause->amount > 0);
    if (cause->kind && !keeps_order)
        return;
    uint32_t partners[3];
    fdiv_cause link = {.column = cause->column};
    size_t count = list_partners(self, cause->column, partners, FDIV_COUNT(partners));
    for (size_t k = 0; k < count; k++)
        fdiv_find_lost_link(self->unchanged.pooled, partners[k], &link);
    double lost = link.share * fabs(link.association[FDIV_Q]);
    *cause = !cause->kind || lost > FDIV_TUNED(cause_link_refutes) ? link : *cause;
}

fdiv_status fdiv_find_causes(fdiv_job *job, fdiv_explanation *self)
{
    const fdiv_column_set *altered = &self->best.altered;
    fdiv_cause_sample sample;
    FDIV_TRY(fdiv_sample_for_causes(job, self->unchanged.pooled, &(fdiv_rule){0}, &sample));
    for (size_t k = 0; k < altered->count; k++) {
        fdiv_cause *cause = &self->causes[altered->columns[k]];
        if (!cause->kind && fdiv_has_changed_alone(self, cause->column))
            FDIV_TRY(fdiv_find_value_cause(job, &sample, cause));
        if (may_be_swapped(cause) && altered->count <= FEW_COLUMNS / 2)
            FDIV_TRY(find_swap(job, &sample, k, self));
        find_lost_link(self, cause);
    }
    return FDIV_OK;
}

fdiv_status fdiv_find_causes_within(fdiv_job *job, const fdiv_rule *segment, fdiv_explanation *self)
{
    const fdiv_column_set *altered = &self->best.altered;
    fdiv_cause_sample sample;
    FDIV_TRY(fdiv_sample_for_causes(job, self->unchanged.pooled, segment, &sample));
    for (size_t k = 0; k < fdiv_min(altered->count, FEW_COLUMNS); k++) {
        fdiv_cause *cause = &self->causes[altered->columns[k]], within = {.column = cause->column};
        /* A limit shows in the rows that reach it, but applies to all. */
        if (cause->kind == FDIV_CAUSE_SWAP || cause->kind == FDIV_CAUSE_CAP ||
            cause->kind == FDIV_CAUSE_FLOOR)
            continue;
        FDIV_TRY(fdiv_find_value_cause(job, &sample, &within));
        within.is_in_segment = true;
        *cause = within.kind ? within : *cause;
    }
    return FDIV_OK;
}
