#include "jobs/information_methods.h"

#include "base/numeric.h"
#include "information/bivariate.h"
#include "information/conditional.h"
#include "information/reduction.h"

typedef struct {
    const fdiv_information_request *request;
    const fdiv_pair *paired;
    fdiv_pairing pairing;
    fdiv_classes classes[FDIV_VARIABLES];
    fdiv_information *found;
} estimation;

static void credit_alone(fdiv_information *found, const char *model)
{
    memset(found->learners, 0, sizeof found->learners);
    found->learners[0].name = model;
    found->learners[0].weight = 1;
}

static fdiv_status score_columns(fdiv_job *job, const estimation *at,
                                 const size_t columns[FDIV_VARIABLES], fdiv_bivariate_input *input,
                                 fdiv_scored *scored)
{
    fdiv_codes *codes = FDIV_NEW(job, fdiv_codes, FDIV_VARIABLES);
    const fdiv_codes *of_y = at->request->y_codes;
    *input =
        (fdiv_bivariate_input){&at->paired->units, &at->pairing, {codes, of_y ? of_y : codes + 1}};
    for (int v = 0; v < (of_y ? 1 : FDIV_VARIABLES); v++)
        FDIV_TRY(fdiv_codes_of(job, at->paired, columns[v], &codes[v]));
    return fdiv_bivariate_score(job, input, fdiv_needs_shuffled_scores(at->request->divergences),
                                scored);
}

static fdiv_status estimate_two_columns(fdiv_job *job, const estimation *at)
{
    const fdiv_information_request *asked = at->request;
    fdiv_bivariate_input input;
    fdiv_scored scored;
    FDIV_TRY(score_columns(job, at, (size_t[]){0, 1}, &input, &scored));
    credit_alone(at->found, scored.model);
    FDIV_TRY(fdiv_scored_intervals(job, &scored, asked->divergences, asked->options->confidence,
                                   at->found->intervals));
    return scored.total.merit > 0 /* or else a bound would be 0 */
               ? fdiv_bivariate_bounds(job, &input, asked->divergences, asked->options->confidence,
                                       at->found->intervals)
               : FDIV_OK;
}

/* `found`, which may be NULL, gets the learners. */
static fdiv_status classify(fdiv_job *job, const estimation *at, const fdiv_pair *pair,
                            size_t x_width, fdiv_information *found, fdiv_ratio_fit **fit)
{
    fdiv_shuffled_pair shuffled = {x_width, at->paired->units.side[FDIV_P].size};
    FDIV_TRY(fdiv_fit_ratio(job, pair, &shuffled, fit));
    for (size_t l = 0; found && l < FDIV_LEARNERS; l++) {
        found->learners[l].name = fdiv_learners[l].name;
        found->learners[l].weight = (*fit)->ensemble.full.stack.weights[l];
    }
    return FDIV_OK;
}

/* A reduction takes over where it clearly shows more than the classifier's `nats`. It cannot tell
 * what the other columns add, so the classifier's margin above is kept, and so is the lower bound,
 * which must not depend on this choice. */
static fdiv_status try_reduction(fdiv_job *job, const estimation *at, const fdiv_scored *scored,
                                 const fdiv_divergence *kl, double *nats)
{
    fdiv_divergences divergences = at->request->divergences;
    double confidence = at->request->options->confidence;
    fdiv_interval_estimate own, *others = FDIV_NEW(job, fdiv_interval_estimate, divergences.count);
    FDIV_TRY(fdiv_scored_intervals(job, scored, (fdiv_divergences){(fdiv_divergence *)kl, 1, false},
                                   confidence, &own));
    if (!(own.low > *nats))
        return FDIV_OK;
    *nats = own.value;
    credit_alone(at->found, scored->model);
    FDIV_TRY(fdiv_scored_intervals(job, scored, divergences, confidence, others));
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_interval_estimate *it = &at->found->intervals[i];
        *it = (fdiv_interval_estimate){fmax(others[i].value, it->low), fmax(others[i].low, it->low),
                                       fmax(others[i].high, it->value) + it->high - it->value,
                                       it->lower_bound,
                                       .at_least = others[i].at_least || it->at_least};
    }
    return FDIV_OK;
}

static fdiv_status estimate_many_columns(fdiv_job *job, const estimation *at)
{
    const fdiv_information_request *asked = at->request;
    fdiv_pair pair;
    fdiv_ratio_fit *fit = NULL;
    fdiv_method_input input = {&pair, NULL, asked->options, .divergences = asked->divergences};
    FDIV_TRY(fdiv_shuffled_copy(job, at->paired, asked->x_width, &at->pairing, &pair));
    FDIV_TRY(classify(job, at, &pair, asked->x_width, at->found, &fit));
    FDIV_TRY(fdiv_ratio_intervals(job, &input, fit, at->found->intervals));
    for (size_t i = 0; i < asked->divergences.count; i++)
        if (at->found->intervals[i].model_based)
            return FDIV_OK;
    fdiv_divergence kl;
    fdiv_interval_estimate seen = at->found->intervals[0];
    FDIV_TRY(fdiv_divergence_named(job, "kl", &kl));
    if (asked->divergences.items[0].family != FDIV_F_kl)
        FDIV_TRY(fdiv_ratio_estimate(job, fit, &kl, asked->options->confidence, false, &seen));
    double nats = seen.value, suggested = 0;
    size_t columns[FDIV_VARIABLES];
    fdiv_scored scored;
    FDIV_TRY(fdiv_closest_columns(job, at->paired, asked->x_width, columns, &suggested));
    if (suggested > 0.8 * nats) {
        FDIV_TRY(score_columns(job, at, columns, &(fdiv_bivariate_input){0}, &scored));
        FDIV_TRY(try_reduction(job, at, &scored, &kl, &nats));
    }
    for (int v = 0; v < FDIV_VARIABLES; v++) {
        scored.scores = NULL;
        FDIV_TRY(fdiv_discriminant_score(job, at->paired, asked->x_width, &at->pairing, v,
                                         &at->classes[v], &scored));
        FDIV_TRY(scored.scores ? try_reduction(job, at, &scored, &kl, &nats) : FDIV_OK);
    }
    return FDIV_OK;
}

/* A share `error` of the residuals' variance may be the regressions' own. It adds as much to their
 * correlation if they share it, and dilutes that if they do not. Each end moves as it would for
 * normal residuals, where exp(2 I) = 1 / (1 - rho^2). */
static void allow_for_regressions(const fdiv_divergence *divergence, double error, double unnoticed,
                                  fdiv_interval_estimate *it)
{
    double low = fdiv_shift_of_divergence(divergence, it->low) - error;
    double odds = expm1(fmin(fdiv_square(fdiv_shift_of_divergence(divergence, it->value)), 100));
    double diluted = -log1p(-fmin(2 * error * odds, 0.95));
    double high = fdiv_shift_of_divergence(divergence, it->high);
    it->low = low > 0 ? fmin(fdiv_divergence_of_shift(divergence, low), it->low) : 0;
    it->high = fdiv_divergence_of_shift(divergence, hypot(high, sqrt(2 * unnoticed + diluted)));
}

/* The rows are matched only nearly, and by their values, so no bound is certified. */
static fdiv_status estimate_given(fdiv_job *job, estimation *at)
{
    const fdiv_information_request *asked = at->request;
    fdiv_conditional_pairs pairs;
    fdiv_ratio_fit *whole = NULL, *without_x = NULL;
    FDIV_TRY(fdiv_shuffle_given(job, at->paired, asked->x_width, asked->y_width, &pairs));
    at->pairing.units = pairs.whole.units;
    FDIV_TRY(classify(job, at, &pairs.whole, pairs.x_widths[0], at->found, &whole));
    FDIV_TRY(classify(job, at, &pairs.without_x, pairs.x_widths[1], NULL, &without_x));
    /* The regressions' errors, and the given columns among the features, hide a weak dependence. */
    double unnoticed = FDIV_TUNED(given_weak) / fdiv_effective_rows(at->paired->units.side);
    for (size_t i = 0; i < asked->divergences.count; i++) {
        const fdiv_divergence *divergence = &asked->divergences.items[i];
        fdiv_interval_estimate *it = &at->found->intervals[i], mismatch;
        FDIV_TRY(
            fdiv_ratio_estimate(job, whole, divergence, asked->options->confidence, false, it));
        FDIV_TRY(fdiv_ratio_estimate(job, without_x, divergence, asked->options->confidence, false,
                                     &mismatch));
        it->low = fmax(it->low - (mismatch.low > 0 ? mismatch.high : mismatch.value), 0);
        it->value = fmax(it->value - mismatch.value, it->low);
        /* For other divergences than kl, the chain rule's second term may hide the first. */
        it->high = fmax(it->high - (divergence->family == FDIV_F_kl ? mismatch.low : 0), it->value);
        allow_for_regressions(divergence, FDIV_TUNED(given_term_error) * pairs.terms_a_row,
                              unnoticed, it);
        it->lower_bound = NAN;
    }
    return FDIV_OK;
}

static fdiv_status estimate(fdiv_job *job, estimation *at)
{
    const fdiv_information_request *asked = at->request;
    const fdiv_pair *paired = at->paired;
    FDIV_TRY(fdiv_classes_of(job, paired, 0, asked->x_width, &at->classes[FDIV_X]));
    FDIV_TRY(fdiv_classes_of(job, paired, asked->x_width, asked->y_width, &at->classes[FDIV_Y]));
    if (paired->width > asked->x_width + asked->y_width) {
        FDIV_TRY(estimate_given(job, at));
    } else {
        FDIV_TRY(fdiv_pair_within_sets(job, paired, &at->pairing));
        FDIV_TRY(
            (fdiv_is_bivariate(paired) ? estimate_two_columns : estimate_many_columns)(job, at));
    }
    at->found->units = at->pairing.units;
    for (size_t i = 0; i < asked->divergences.count; i++)
        for (int v = 0; v < FDIV_VARIABLES; v++)
            FDIV_TRY(fdiv_apply_ceiling(job, &paired->units, &at->classes[v],
                                        &asked->divergences.items[i], asked->options->confidence,
                                        &at->found->intervals[i]));
    return FDIV_OK;
}

static fdiv_status estimate_again(fdiv_job *job, const void *request, fdiv_input input,
                                  fdiv_interval_estimate *intervals)
{
    fdiv_information_request again = *(const fdiv_information_request *)request;
    fdiv_information found = {.intervals = intervals};
    fdiv_pair paired = *input.pair;
    again.y_codes = NULL;
    paired.side[FDIV_Q] = paired.side[FDIV_P];
    return estimate(job, &(estimation){&again, &paired, .found = &found});
}

/* Blocks of a sorted table hide what only its ties and neighbours show. */
static fdiv_status read_as_sorted(fdiv_job *job, const fdiv_information_request *request,
                                  fdiv_pair paired, fdiv_information *found)
{
    size_t count = request->divergences.count;
    fdiv_information plain = {.intervals = FDIV_NEW(job, fdiv_interval_estimate, count)};
    paired.units = *paired.units_as_sorted;
    FDIV_TRY(estimate(job, &(estimation){request, &paired, .found = &plain}));
    bool is_shown = false;
    for (size_t i = 0; i < count; i++)
        is_shown |= found->intervals[i].low > 0;
    for (size_t i = 0; i < count; i++) {
        fdiv_interval_estimate *it = &found->intervals[i], blocks = *it;
        *it = is_shown ? plain.intervals[i] : blocks;
        it->low = fmin(blocks.low, plain.intervals[i].low);
        it->high = fmax(blocks.high, plain.intervals[i].high);
        it->lower_bound = blocks.lower_bound > it->low ? it->low : blocks.lower_bound;
    }
    if (is_shown)
        memcpy(found->learners, plain.learners, sizeof found->learners);
    return FDIV_OK;
}

fdiv_status fdiv_estimate_information(fdiv_job *job, const fdiv_information_request *request,
                                      const fdiv_pair *paired, fdiv_information *found)
{
    fdiv_arena mark = job->arena;
    FDIV_TRY(estimate(job, &(estimation){request, paired, .found = found}));
    fdiv_arena_rewind(&job->arena, mark);
    FDIV_TRY(paired->units_as_sorted ? read_as_sorted(job, request, *paired, found) : FDIV_OK);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_cover_other_readings(job, (fdiv_input){.pair = paired}, estimate_again, request,
                                     request->divergences.count, found->intervals);
}
