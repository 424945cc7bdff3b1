/* An explanation as it is made, and the parts that put it into words. */
#ifndef FDIV_JOBS_EXPLAIN_STATE_H
#define FDIV_JOBS_EXPLAIN_STATE_H

#include "explain/explanation.h"
#include "explain/segments.h"
#include "explain/share.h"
#include "jobs/input.h"

typedef struct {
    const fdiv_options *options;
    fdiv_input input;
    const fdiv_pair *pair; /* the rows that are searched */
    fdiv_pooled pooled;
    fdiv_explanation explanation;
    bool different, unclear;
    fdiv_segments segments;
    fdiv_divergence divergence;
    fdiv_interval_estimate estimates[FDIV_SHARE_ESTIMATES];
} fdiv_explain_state;

static inline const char *fdiv_kind_of(const fdiv_account *account)
{
    bool is_mix = account->selected.count > 0;
    return account->altered.count > 0 ? (is_mix ? "both" : "values") : is_mix ? "mix" : NULL;
}

/* Whether it takes most of the columns, and more than a few: there is then no single cause. */
static inline bool fdiv_is_diffuse(const fdiv_explain_state *self)
{
    size_t count = self->explanation.best.altered.count + self->explanation.best.selected.count;
    return count > 4 && 2 * count > self->pair->width;
}

/* words.c */

typedef struct {
    char text[2048];
} fdiv_sentence;

fdiv_sentence fdiv_describe_explanation(const fdiv_explain_state *self);
fdiv_sentence fdiv_describe_account(const fdiv_explain_state *self, const fdiv_account *account);
fdiv_sentence fdiv_describe_cause(const fdiv_explain_state *self, const fdiv_cause *cause);
fdiv_sentence fdiv_describe_segment(const fdiv_explain_state *self, const fdiv_segment *segment);

/* The values next to the ends of a condition on numbers: the largest below it, its least, its
 * largest, and the least above it. The outer two are infinite where there are none. */
typedef struct {
    double below, low, high, above;
} fdiv_condition_ends;

fdiv_condition_ends fdiv_ends_of(const fdiv_pooled *pooled, const fdiv_condition *condition);

/* fields.c: puts all that was found. */
fdiv_status fdiv_put_explanation(fdiv_job *job, const fdiv_explain_state *self,
                                 fdiv_result *result);

#endif
