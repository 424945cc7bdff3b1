#include "changes/segmentation.h"

#include "base/numeric.h"
#include "changes/cut.h"
#include "changes/dispersion.h"
#include "inference/tuning.h"

enum { MARGIN = FDIV_SHORTEST_SEGMENT, MOST_SEARCHES = 12 };

/* The start of a segment, with the finding that made it, and the next one that the segment has. */
typedef struct {
    size_t at;
    fdiv_scan_finding made, next;
    double log_pvalue; /* against its neighbours */
} bound;

typedef struct {
    fdiv_events events;
    double level;
    bound bounds[FDIV_MOST_CHANGES + 3]; /* the first and last are the table's ends */
    size_t count;
    bool has_more;
} search;

static fdiv_cut cut_of(const bound *it)
{
    return (fdiv_cut){it[-1].at, it->at, it[1].at};
}

/* A few rows next to a cut may belong to the neighbour, and are left out. */
static fdiv_row_span interior_of(const search *self, const bound *it)
{
    size_t from = it->at + (it->at > 0 ? MARGIN : 0);
    return (fdiv_row_span){from,
                           fdiv_max(it[1].at - (it[1].at < self->events.rows ? MARGIN : 0), from)};
}

static fdiv_status scan_segment(fdiv_job *job, const search *self, bound *it)
{
    return fdiv_scan(job, &self->events, interior_of(self, it), self->level, &it->next);
}

/* Adds a bound after `it`, and returns whether there was room between its neighbours. */
static bool insert(search *self, bound *it, size_t at, fdiv_scan_finding found)
{
    if (at < it->at + MARGIN || at + MARGIN > it[1].at)
        return false;
    memmove(it + 2, it + 1, (size_t)(self->bounds + self->count++ - it - 1) * sizeof *it);
    it[1] = (bound){at, .made = found};
    return true;
}

/* Cuts a segment at those ends of its finding that are not its own. */
static fdiv_status split(fdiv_job *job, search *self, bound *it)
{
    fdiv_scan_finding found = it->next;
    fdiv_row_span all = interior_of(self, it), rows = found.rows;
    size_t reach =
        rows.from == all.from ? self->events.rows : fdiv_max(rows.to - rows.from, 4 * MARGIN);
    fdiv_cut start = {rows.from - fdiv_min(rows.from - it->at, reach), rows.from, rows.to};
    fdiv_cut end = {it->at, rows.to, fdiv_min(rows.to + reach, it[1].at)};
    bound *last = it;
    if (rows.from > all.from) {
        FDIV_TRY(fdiv_place_by_event(job, &self->events, found.event, 1, &start));
        end.from = start.at;
        last += insert(self, last, start.at, found);
    }
    FDIV_TRY(fdiv_place_by_event(job, &self->events, found.event, 1, &end));
    last += insert(self, last, end.at, found);
    it->next.log_pvalue = INFINITY;
    for (bound *part = it; last > it && part <= last; part++)
        FDIV_TRY(scan_segment(job, self, part));
    return FDIV_OK;
}

static fdiv_status grow(fdiv_job *job, search *self)
{
    self->bounds[1] = (bound){.at = self->events.rows};
    self->count = 2;
    FDIV_TRY(scan_segment(job, self, self->bounds));
    for (;;) {
        bound *best = self->bounds;
        for (bound *it = best; it + 1 < self->bounds + self->count; it++)
            best = it->next.log_pvalue < best->next.log_pvalue ? it : best;
        self->has_more = best->next.log_pvalue < INFINITY;
        if (!self->has_more || self->count + 2 > FDIV_MOST_CHANGES + 2)
            return FDIV_OK;
        FDIV_TRY(split(job, self, best));
    }
}

/* The event that made the cut has paid its penalty already. */
static fdiv_status test_bound(fdiv_job *job, const search *self, bound *it)
{
    if (it->at == 0 || it->at == self->events.rows)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    fdiv_cut_evidence evidence;
    FDIV_TRY(fdiv_weigh_cut(job, &self->events, cut_of(it), &evidence));
    it->log_pvalue = log(FDIV_TUNED(changes_placing)) +
                     fmin(fdiv_log_tail(evidence.ratios[it->made.event]),
                          fdiv_log_pvalue_of(&self->events, evidence, evidence.best));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Drops the weakest cut, for as long as one is not significant between its neighbours. */
static fdiv_status prune(fdiv_job *job, search *self)
{
    for (size_t k = 0; k < self->count; k++)
        FDIV_TRY(test_bound(job, self, &self->bounds[k]));
    while (self->count > 2) {
        bound *weakest = self->bounds + 1, *end = self->bounds + self->count - 1;
        for (bound *it = weakest; it < end; it++)
            weakest = it->log_pvalue > weakest->log_pvalue ? it : weakest;
        if (weakest->log_pvalue <= log(self->level))
            break;
        memmove(weakest, weakest + 1, (size_t)(end - weakest) * sizeof *end);
        self->count--;
        FDIV_TRY(test_bound(job, self, weakest - 1));
        FDIV_TRY(test_bound(job, self, weakest));
    }
    return FDIV_OK;
}

static fdiv_status place(fdiv_job *job, search *self)
{
    for (bound *it = self->bounds + 1; it + 1 < self->bounds + self->count; it++) {
        fdiv_cut cut = cut_of(it);
        FDIV_TRY(fdiv_place_by_critic(job, &self->events, MARGIN, &cut));
        it->at = cut.at;
    }
    return FDIV_OK;
}

/* `is_settled`: no event that made a cut has proved much more dependent than it was taken to be. */
static fdiv_status allow_for_dependence(fdiv_job *job, search *self, double least, bool *is_settled)
{
    size_t count = self->count, starts[FDIV_COUNT(self->bounds)] = {0};
    const float *effects[FDIV_COUNT(self->bounds)];
    float before[FDIV_COUNT(self->bounds)];
    for (size_t k = 0; k < count; k++) {
        const fdiv_scan_finding *made = &self->bounds[k].made;
        starts[k] = self->bounds[k].at;
        effects[k] =
            fdiv_design_effects_for(&self->events, made->rows.to - made->rows.from) + made->event;
        before[k] = *effects[k];
    }
    FDIV_TRY(fdiv_raise_design_effects(job, starts, count, least, &self->events));
    *is_settled = true;
    for (size_t k = 1; k + 1 < count; k++)
        *is_settled &= *effects[k] < FDIV_TUNED(changes_settled) * before[k];
    return FDIV_OK;
}

/* Too many segments hide some of the dependence, so the design effects rise in steps. */
static fdiv_status segment(fdiv_job *job, search *self, bool are_units_given, double least)
{
    bool is_settled = false;
    for (int round = 1; !is_settled; round++) {
        FDIV_TRY(grow(job, self));
        FDIV_TRY(prune(job, self));
        if (are_units_given || self->count == 2 || round == MOST_SEARCHES)
            break;
        FDIV_TRY(allow_for_dependence(job, self, least, &is_settled));
    }
    FDIV_TRY(place(job, self));
    return prune(job, self);
}

static void find_slowest(const fdiv_events *events, size_t width, double least,
                         fdiv_changes *changes)
{
    const float *effects = fdiv_design_effects_for(events, events->rows);
    float largest = (float)least, pooled = INFINITY; /* all of a column's conditions have that */
    for (size_t i = 0; i < events->conditions && events->view_of[i] < width; i++) {
        pooled = fminf(pooled, effects[i]);
        if (i + 1 < events->conditions && events->view_of[i + 1] == events->view_of[i])
            continue;
        changes->slowest = pooled > largest ? events->view_of[i] : changes->slowest;
        largest = fmaxf(largest, pooled);
        pooled = INFINITY;
    }
    changes->design_effect *= largest / (float)least;
}

fdiv_status fdiv_find_changes(fdiv_job *job, const fdiv_pair *pair, bool are_units_given,
                              double level, fdiv_changes *changes)
{
    const fdiv_side_units *units = &pair->units.side[FDIV_P];
    search *self = FDIV_NEW(job, search, 1);
    self->level = level;
    fdiv_stage(job, "seeking changes", 1);
    FDIV_TRY(fdiv_make_events(job, pair, &self->events));
    double least = 1;
    FDIV_TRY(fdiv_start_design_effects(job, units, &self->events, &least));
    FDIV_TRY(segment(job, self, are_units_given, least));
    *changes = (fdiv_changes){FDIV_NEW(job, fdiv_change, self->count), self->count - 2,
                              self->has_more, units->design_effect, FDIV_NO_COLUMN};
    if (self->events.has_dependence)
        find_slowest(&self->events, pair->width, least, changes);
    for (size_t k = 0; k < changes->count; k++) {
        const bound *it = &self->bounds[k + 1];
        fdiv_change *change = &changes->items[k];
        *change =
            (fdiv_change){it->at, fmax(exp(fmax(it->log_pvalue, it->made.log_pvalue)), 1e-100),
                          FDIV_NEW(job, uint32_t, pair->width), 0};
        FDIV_TRY(fdiv_columns_of_cut(job, &self->events, pair->width, cut_of(it), level,
                                     change->columns, &change->column_count));
    }
    return FDIV_OK;
}
