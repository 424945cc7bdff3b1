#include "changes/cut.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { MOST_STUMPS = 24, ROUNDS = 16, HELD_OUT = 12, NARROWEST_WINDOW = 2048, WINDOW_NATS = 400 };

static double merit(const fdiv_events *events, fdiv_cut_evidence evidence, size_t event)
{
    return evidence.ratios[event] - events->penalties[event];
}

static const float *effects_of(const fdiv_events *events, fdiv_cut cut)
{
    return fdiv_design_effects_for(events, fdiv_min(cut.at - cut.from, cut.to - cut.at));
}

fdiv_status fdiv_weigh_cut(fdiv_job *job, const fdiv_events *events, fdiv_cut cut,
                           fdiv_cut_evidence *evidence)
{
    size_t count = events->all.count;
    float *before = FDIV_NEW(job, float, 2 * count), *after = before + count;
    double rows_before = fdiv_count_events(events, count, cut.from, cut.at, before);
    double rows_after = fdiv_count_events(events, count, cut.at, cut.to, after);
    const float *effects = effects_of(events, cut);
    *evidence = (fdiv_cut_evidence){FDIV_NEW(job, double, count), 0};
    for (size_t i = 0; i < count; i++) {
        evidence->ratios[i] =
            fdiv_log_likelihood_ratio(before[i], rows_before, after[i], rows_after) / effects[i];
        evidence->best = merit(events, *evidence, i) > merit(events, *evidence, evidence->best)
                             ? i
                             : evidence->best;
    }
    return fdiv_advance(job, 0);
}

/* ---- Placing ------------------------------------------------------------------------------- */

static double weight_of(const fdiv_events *events, size_t row)
{
    return events->weights ? events->weights[row] : 1;
}

/* Where times tie, as dates do, a change is as likely between two times as within one. */
static double prior_of(const fdiv_events *events, size_t row)
{
    if (!events->time.data || fdiv_value(events->time, row) == fdiv_value(events->time, row - 1))
        return 1;
    size_t first = row - 1;
    while (first > 0 && fdiv_value(events->time, first - 1) == fdiv_value(events->time, first))
        first--;
    return (double)(row - first);
}

/* `x` has each row's log ratio of the later segment's density to the earlier one's, and is spent.
 */
static void move_to_median(const fdiv_events *events, double *x, double design_effect,
                           size_t margin, fdiv_cut *cut)
{
    size_t rows = cut->to - cut->from, place = margin;
    double sum = 0, most = -INFINITY, total = 0;
    if (rows < 2 * margin)
        return;
    for (size_t i = rows; i-- > margin;) {
        x[i] = sum += weight_of(events, cut->from + i) * x[i] / design_effect;
        most = i + margin <= rows && sum > most ? sum : most;
    }
    for (size_t i = margin; i + margin <= rows; i++)
        x[i] = total += x[i] > most - 30 ? prior_of(events, cut->from + i) * exp(x[i] - most) : 0;
    while (x[place] < total / 2)
        place++;
    cut->at = cut->from + place;
}

fdiv_status fdiv_place_by_event(fdiv_job *job, const fdiv_events *events, size_t event,
                                size_t margin, fdiv_cut *cut)
{
    fdiv_arena mark = job->arena;
    double *x = FDIV_NEW(job, double, cut->to - cut->from), ratios[2];
    double counts[2][2] = {{0.5, 0.5}, {0.5, 0.5}}; /* [is later][has the event] */
    for (size_t row = cut->from; row < cut->to; row++)
        counts[row >= cut->at][fdiv_event_has(events, event, row)] += weight_of(events, row);
    for (int has = 0; has < 2; has++)
        ratios[has] =
            log(counts[1][has] / fdiv_sum(counts[1], 2) * fdiv_sum(counts[0], 2) / counts[0][has]);
    for (size_t row = cut->from; row < cut->to; row++)
        x[row - cut->from] = ratios[fdiv_event_has(events, event, row)];
    move_to_median(events, x, events->design_effects[event], margin, cut);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

typedef struct {
    const fdiv_events *events;
    fdiv_cut cut;
    size_t rows, count, chosen[MOST_STUMPS];
    size_t held_out; /* on either side of the cut, or the critic would learn where that stands */
    double *has;     /* [stump][row], 0 or 1 */
    double *odds;    /* of the later segment */
    double *slopes, *curves; /* of each row's log likelihood */
} critic;

/* The clearest events, with at most two of a view, since those are much alike. */
static fdiv_status choose_stumps(fdiv_job *job, fdiv_cut_evidence evidence, critic *self)
{
    const fdiv_events *events = self->events;
    double *keys = FDIV_NEW(job, double, events->all.count);
    uint32_t *order = FDIV_NEW(job, uint32_t, events->all.count), count = 0;
    uint8_t *uses = FDIV_NEW(job, uint8_t, events->views.count);
    for (uint32_t i = 0; i < events->all.count; i++) {
        keys[order[count] = i] = -merit(events, evidence, i);
        count += keys[i] < 0 || i == evidence.best;
    }
    FDIV_TRY(fdiv_sort_by_key(job, keys, order, count));
    self->has = FDIV_NEW(job, double, fdiv_min(count, MOST_STUMPS) * self->rows);
    for (const uint32_t *event = order; event < order + count && self->count < MOST_STUMPS;
         event++) {
        uint8_t *first = &uses[events->view_of[events->all.first[*event]]];
        uint8_t *second = &uses[events->view_of[events->all.second[*event]]];
        if (*first >= 2 || *second >= 2)
            continue;
        *second += first != second;
        ++*first;
        for (size_t i = 0; i < self->rows; i++)
            self->has[self->count * self->rows + i] =
                fdiv_event_has(events, *event, self->cut.from + i);
        self->chosen[self->count++] = *event;
    }
    return FDIV_OK;
}

/* Takes Newton's step for the stump that gains most, if that is enough. */
static bool boost(const critic *self, double least_gain)
{
    size_t rows = self->rows;
    for (size_t i = 0, row = self->cut.from; i < rows; i++, row++) {
        bool is_held_out =
            row + self->held_out >= self->cut.at && row < self->cut.at + self->held_out;
        double chance = self->odds[i] / (1 + self->odds[i]),
               weight = is_held_out ? 0 : weight_of(self->events, row);
        self->slopes[i] = weight * ((row >= self->cut.at) - chance);
        self->curves[i] = weight * chance * (1 - chance);
    }
    double slope = fdiv_sum(self->slopes, rows), curve = fdiv_sum(self->curves, rows),
           factors[2] = {1, 1};
    const double *best = NULL;
    for (size_t k = 0; k < self->count; k++) {
        const double *has = self->has + k * rows;
        double inside = fdiv_dot(self->slopes, has, rows),
               its_curve = fdiv_dot(self->curves, has, rows);
        double steps[2] = {(slope - inside) / (curve - its_curve + 1), inside / (its_curve + 1)};
        double gain = (steps[0] * (slope - inside) + steps[1] * inside) / 2 /
                      effects_of(self->events, self->cut)[self->chosen[k]];
        if (gain <= least_gain)
            continue;
        least_gain = gain;
        best = has;
        for (int side = 0; side < 2; side++)
            factors[side] = exp(fdiv_clamp(steps[side], -2, 2));
    }
    for (size_t i = 0; best && i < rows; i++)
        self->odds[i] *= factors[best[i] > 0];
    return best != NULL;
}

fdiv_status fdiv_place_by_critic(fdiv_job *job, const fdiv_events *events, size_t margin,
                                 fdiv_cut *cut)
{
    fdiv_arena mark = job->arena;
    fdiv_cut_evidence evidence;
    FDIV_TRY(fdiv_weigh_cut(job, events, *cut, &evidence));
    /* A clear change needs only the rows near it. */
    double shorter = (double)fdiv_min(cut->at - cut->from, cut->to - cut->at);
    size_t reach = (size_t)fmax(shorter * WINDOW_NATS / fmax(evidence.ratios[evidence.best], 1),
                                NARROWEST_WINDOW);
    fdiv_cut window = {cut->at - fdiv_min(cut->at - cut->from, reach), cut->at,
                       fdiv_min(cut->at + reach, cut->to)};
    critic self = {events, window, .rows = window.to - window.from,
                   .held_out = fdiv_min((size_t)shorter / 5, HELD_OUT)};
    FDIV_TRY(choose_stumps(job, evidence, &self));
    self.odds = FDIV_NEW(job, double, self.rows);
    self.slopes = FDIV_NEW(job, double, self.rows);
    self.curves = FDIV_NEW(job, double, self.rows);
    double prior = (fdiv_count_events(events, 0, window.at, window.to, NULL) + 1) /
                   (fdiv_count_events(events, 0, window.from, window.at, NULL) + 1);
    for (size_t i = 0; i < self.rows; i++)
        self.odds[i] = prior;
    size_t rounds = 0;
    while (rounds < ROUNDS && boost(&self, FDIV_TUNED(changes_least_gain))) {
        FDIV_TRY(fdiv_advance(job, 0));
        rounds++;
    }
    for (size_t i = 0; i < self.rows; i++)
        self.odds[i] = log(self.odds[i] / prior);
    move_to_median(events, self.odds, events->design_effects[evidence.best], margin, &window);
    cut->at = rounds > 0 ? window.at : cut->at;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* ---- Naming -------------------------------------------------------------------------------- */

fdiv_status fdiv_columns_of_cut(fdiv_job *job, const fdiv_events *events, size_t width,
                                fdiv_cut cut, double level, uint32_t *columns, size_t *count)
{
    fdiv_arena mark = job->arena;
    fdiv_cut_evidence evidence;
    FDIV_TRY(fdiv_weigh_cut(job, events, cut, &evidence));
    double *least = FDIV_NEW(job, double, width), of_others = log(level);
    size_t others[2] = {FDIV_NO_COLUMN, FDIV_NO_COLUMN};
    for (size_t i = 0; i < events->all.count; i++) {
        size_t first = events->view_of[events->all.first[i]],
               second = events->view_of[events->all.second[i]];
        double log_pvalue =
            merit(events, evidence, i) > -10 ? fdiv_log_pvalue_of(events, evidence, i) : 0;
        const fdiv_row_view *view = &events->views.items[first];
        if (first == second && !view->is_joint) {
            least[view->column] = fmin(least[view->column], log_pvalue);
        } else if (log_pvalue < of_others && view->column != FDIV_NO_COLUMN) {
            of_others = log_pvalue;
            others[0] = view->column;
            others[1] = first == second ? FDIV_NO_COLUMN : second;
        }
    }
    *count = 0;
    for (uint32_t j = 0; j < width; j++)
        if (least[j] < log(level))
            columns[(*count)++] = j;
    FDIV_TRY(fdiv_sort_by_key(job, least, columns, *count));
    for (size_t k = *count ? 2 : 0; k < 2 && others[k] != FDIV_NO_COLUMN; k++)
        columns[(*count)++] = (uint32_t)others[k];
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
