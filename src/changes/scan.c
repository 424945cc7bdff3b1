#include "changes/scan.h"

#include "base/numeric.h"

/* Intervals end on a grid of steps, which has at most so many counts, and is as fine as counting
 * allows at little cost. */
enum {
    MOST_COUNTS = 1 << 23,
    USUAL_STEPS = 128,
    FEWEST_STEPS = 32,
    SHORTEST_STEP = 4,
    STEP_ROWS = 256
};
enum { OVERLAP = 4 }; /* intervals of one length start so many times within that length */

typedef struct {
    const fdiv_events *events;
    fdiv_row_span segment;
    size_t steps;
    float *counts;        /* [step][event], of the rows before that step */
    double *rows;         /* likewise */
    const float *effects; /* for the intervals at hand */
    float *factors;       /* of the screen, likewise */
    fdiv_scan_finding *found;
} scanning;

double fdiv_log_tail(double log_likelihood_ratio)
{
    double x = fmax(log_likelihood_ratio, 0);
    return x < 100 ? log(erfc(sqrt(x))) : -x - log(M_PI * x) / 2;
}

static size_t row_at(const scanning *self, size_t step)
{
    return self->segment.from + step * (self->segment.to - self->segment.from) / self->steps;
}

static fdiv_status count_steps(fdiv_job *job, scanning *self)
{
    const fdiv_events *events = self->events;
    size_t pitch = events->pitch;
    float *counts = self->counts = FDIV_NEW(job, float, (self->steps + 1) * pitch);
    self->rows = FDIV_NEW(job, double, self->steps + 1);
    self->factors = FDIV_NEW(job, float, pitch);
    for (size_t step = 0; step < self->steps; step++, counts += pitch) {
        memcpy(counts + pitch, counts, pitch * sizeof *counts);
        self->rows[step + 1] =
            self->rows[step] + fdiv_count_events(events, events->all.count, row_at(self, step),
                                                 row_at(self, step + 1), counts + pitch);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void set_scale(scanning *self, size_t length)
{
    const fdiv_events *events = self->events;
    const float *total = self->counts + self->steps * events->pitch;
    const float *effects = fdiv_design_effects_for(
        events, row_at(self, fdiv_min(length, self->steps - length)) - self->segment.from);
    float per_row = (float)(1 / self->rows[self->steps]);
    for (size_t i = 0; effects != self->effects && i < events->all.count; i++) {
        float variance = total[i] * (1 - total[i] * per_row);
        self->factors[i] = variance > 0.5F ? 1 / (variance * effects[i]) : 0;
    }
    self->effects = effects;
}

/* Pearson's statistic is at least the log likelihood ratio, so it screens the events. */
static void test_interval(scanning *self, size_t from, size_t to, double penalty)
{
    const fdiv_events *events = self->events;
    double all = self->rows[self->steps], rows = self->rows[to] - self->rows[from],
           share = rows / all;
    if (!(share > 0 && share < 1))
        return;
    set_scale(self, to - from);
    fdiv_event_screen screen = {self->counts + from * events->pitch,
                                self->counts + to * events->pitch,
                                self->counts + self->steps * events->pitch,
                                self->factors,
                                events->penalties,
                                events->pitch,
                                (float)share,
                                (float)(share * (1 - share)),
                                0};
    for (size_t i = 0;; i++) {
        double needed = penalty - self->found->log_pvalue;
        screen.least = (float)(needed - log(M_PI * (needed + events->penalties[0] + 30)) / 2);
        if ((i = events->kernels->next_passing(&screen, i)) == screen.count)
            return;
        double count = screen.after[i] - screen.before[i];
        double ratio = fdiv_log_likelihood_ratio(count, rows, screen.total[i] - count, all - rows) /
                       self->effects[i];
        if (ratio < screen.least + events->penalties[i])
            continue;
        double log_pvalue = fdiv_log_tail(ratio) + events->penalties[i] + penalty;
        if (log_pvalue < self->found->log_pvalue)
            *self->found =
                (fdiv_scan_finding){{row_at(self, from), row_at(self, to)}, i, log_pvalue};
    }
}

static size_t next_length(size_t length)
{
    return length + fdiv_max(length * 2 / 5, 1);
}

fdiv_status fdiv_scan(fdiv_job *job, const fdiv_events *events, fdiv_row_span segment, double level,
                      fdiv_scan_finding *found)
{
    size_t rows = segment.to - segment.from, lengths = 0;
    size_t steps = fdiv_min(fdiv_max(rows / STEP_ROWS, USUAL_STEPS),
                            fdiv_max(MOST_COUNTS / events->pitch, FEWEST_STEPS));
    scanning self = {events, segment, steps = fdiv_min(steps, rows / SHORTEST_STEP),
                     .found = found};
    *found = (fdiv_scan_finding){.log_pvalue = log(level)};
    fdiv_arena mark = job->arena;
    FDIV_TRY(steps > 1 ? count_steps(job, &self) : FDIV_OK);
    for (size_t length = 1; length < steps; length = next_length(length))
        lengths++;
    /* Half of the level goes to single changes, and the rest in equal shares to the lengths. */
    double penalty = log(2 * (double)events->rows / (double)rows);
    for (size_t to = 1; to < steps; to++)
        test_interval(&self, 0, to,
                      penalty + log(fmin((double)steps - 1, OVERLAP * (double)lengths)));
    for (size_t length = 1; length + 1 < steps; length = next_length(length)) {
        size_t stride = fdiv_max(length / OVERLAP, 1),
               places = fdiv_pieces(steps - length - 1, stride);
        for (size_t from = 1; from + length < steps; from += stride)
            test_interval(&self, from, from + length, penalty + log((double)(lengths * places)));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    found->log_pvalue = found->rows.to ? found->log_pvalue : INFINITY;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
