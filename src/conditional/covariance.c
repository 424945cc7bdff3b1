#include "conditional/covariance.h"

#include "base/random.h"
#include "kernels/product.h"

enum { MOST_GROUPS = 256 };

fdiv_status fdiv_covariance_start(fdiv_job *job, const fdiv_adjustment *adjustment, size_t draws,
                                  fdiv_covariance_history *history, fdiv_covariance_test *test)
{
    const fdiv_pooled_sample *sample = adjustment->sample;
    size_t lanes = fdiv_round_up(draws + 1, FDIV_MAX_LANES),
           groups = fdiv_min(sample->units, MOST_GROUPS);
    *test = (fdiv_covariance_test){
        history,
        adjustment,
        {.pair = sample->pair, .count = draws + 1, .labels.lanes = lanes},
        .groups = groups,
        .signs = FDIV_NEW(job, float, groups *lanes),
        .residuals = FDIV_NEW(job, float, sample->rows),
        .deficits = {FDIV_NEW(job, float, sample->rows), FDIV_NEW(job, float, sample->rows)},
        .views = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE * sample->pitch),
        .adjusted = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE * sample->pitch),
        .sums = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE *groups),
        .scores = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE *lanes),
        .unit_sums = FDIV_NEW(job, float, sample->units)};
    history->best_score = 0;
    fdiv_random random = fdiv_random_stream(job->seed, "conditional signs", 0);
    for (size_t i = 0; i < groups * lanes; i++)
        test->signs[i] = i % lanes == 0 || fdiv_random_bits(&random) >> 63 ? 1 : -1;
    for (size_t i = 0; i < sample->rows; i++) {
        int own = fdiv_side_in(sample, i);
        float weight = sample->weight[i],
              chances[] = {sample->propensity[i], 1 - sample->propensity[i]};
        /* A weight may depend on the view, and would then bias the row's own share in its fit. */
        float left_out = fdiv_has_weights(&sample->pair->units)
                             ? (float)fdiv_leave_one_out_factor(adjustment, i)
                             : 1;
        test->residuals[i] =
            left_out * weight * (own == FDIV_P ? chances[FDIV_Q] : -chances[FDIV_P]);
        test->heaviest[own] = fmaxf(test->heaviest[own], weight);
        for (int side = 0; side < FDIV_SIDES; side++)
            test->deficits[side][i] = weight * (float)fdiv_square(left_out * chances[!side]) *
                                      (chances[side] - (float)(side == own));
    }
    return fdiv_combiner_new(job, &test->draws, &test->combiner);
}

/* Sums a view's terms by group, scaled to a variance of 1 over the draws, and gives the share by
 * which that variance may fall short. Signs take it from the rows that were seen. So where a side
 * by chance has few rows with a large h, this adds what its expected rows would, each as heavy as
 * its heaviest and as dependent as the others (compare permutation/signs.h). */
static float sum_groups(const fdiv_covariance_test *test, const float *view, float *sums)
{
    const fdiv_pooled_sample *sample = test->adjustment->sample;
    double of_rows = 0, of_units = 0, of_groups = 0, deficits[FDIV_SIDES] = {0}, missing = 0;
    memset(test->unit_sums, 0, sample->units * sizeof *test->unit_sums);
    memset(sums, 0, test->groups * sizeof *sums);
    for (size_t i = 0; i < sample->rows; i++) {
        float term = test->residuals[i] * view[i], square = view[i] * view[i];
        test->unit_sums[sample->unit[i]] += term;
        of_rows += term * term;
        deficits[FDIV_P] += test->deficits[FDIV_P][i] * square;
        deficits[FDIV_Q] += test->deficits[FDIV_Q][i] * square;
    }
    for (size_t unit = 0; unit < sample->units; unit++) {
        sums[unit % MOST_GROUPS] += test->unit_sums[unit];
        of_units += fdiv_square(test->unit_sums[unit]);
    }
    for (size_t g = 0; g < test->groups; g++)
        of_groups += fdiv_square(sums[g]);
    if (!(of_groups > 1e-8 * of_rows) || of_rows < 1e-20) /* each unit is balanced on its own */
        return NAN;
    for (size_t g = 0; g < test->groups; g++)
        sums[g] /= (float)sqrt(of_groups);
    for (int side = 0; side < FDIV_SIDES; side++)
        missing += fmax(deficits[side], 0) * test->heaviest[side];
    return (float)(missing * fmax(of_units / of_rows, 1) / of_groups);
}

/* Where the learners' adjustment has lowered a score, a share of that fall may remain as bias,
 * since no learner is exact. A fall of 1 may be chance. */
static void score_view(fdiv_covariance_test *test, size_t v, float missing, float *first_score)
{
    const fdiv_pooled_sample *sample = test->adjustment->sample;
    fdiv_covariance_history *history = test->history;
    float *scores = test->scores + v * test->draws.labels.lanes;
    /* The critic learnt from the other folds, which widens its score, and only one sign counts. */
    if (test->families[v] == FDIV_FAMILY_critic)
        scores[0] = fmaxf(scores[0], 0) / (float)FDIV_TUNED(given_critic_scale);
    /* Neighbouring blocks are not quite independent. */
    missing += sample->pair->units.is_series ? (float)FDIV_TUNED(given_series_shortfall) : 0;
    float score = fabsf(scores[0]) / sqrtf(1 + missing);
    *first_score = history->runs ? *first_score : score;
    scores[0] = fmaxf(
        score - (float)FDIV_TUNED(given_remaining_bias) * fmaxf(*first_score - score - 1, 0), 0);
    if (score > history->best_score) {
        history->best_score = score;
        history->best_family = test->families[v];
        history->best_name = test->names[v];
        memcpy(history->best_values, test->views + v * sample->pitch, sample->rows * sizeof(float));
    }
    fdiv_combiner_add(&test->combiner, test->families[v], test->names[v],
                      &(fdiv_statistic){scores, &(float){1}, .count = 1, .floor = 0.01F});
}

static void score_waiting(fdiv_covariance_test *test)
{
    const fdiv_pooled_sample *sample = test->adjustment->sample;
    size_t lanes = test->draws.labels.lanes, count = test->waiting;
    float missing[FDIV_VIEWS_AT_ONCE];
    memcpy(test->adjusted, test->views, count * sample->pitch * sizeof(float));
    fdiv_adjust(test->adjustment, test->adjusted, count, NULL);
    for (size_t v = 0; v < count; v++)
        missing[v] =
            sum_groups(test, test->adjusted + v * sample->pitch, test->sums + v * test->groups);
    fdiv_product_kernels_for(sample->map.isa)
        ->multiply(&(fdiv_product){count, test->groups, lanes, test->sums, test->groups, 1,
                                   test->signs, lanes, test->scores, lanes});
    for (size_t v = 0; v < count; v++)
        if (!isnan(missing[v]))
            score_view(test, v, missing[v], &test->history->first_scores[test->scored + v]);
    test->scored += count;
    test->waiting = 0;
}

float *fdiv_covariance_add(fdiv_covariance_test *test, fdiv_view_family family, size_t first,
                           size_t second)
{
    if (test->waiting == FDIV_VIEWS_AT_ONCE)
        score_waiting(test);
    test->families[test->waiting] = family;
    test->names[test->waiting] = (fdiv_view_name){(uint32_t)first, (uint32_t)second};
    return test->views + test->waiting++ * test->adjustment->sample->pitch;
}

fdiv_status fdiv_covariance_finish(fdiv_job *job, fdiv_covariance_test *test,
                                   fdiv_test_outcome *outcome)
{
    if (test->waiting > 0)
        score_waiting(test);
    test->history->runs++;
    float *total = FDIV_NEW(job, float, test->draws.labels.lanes);
    *outcome = (fdiv_test_outcome){.finding = fdiv_combiner_total(&test->combiner, total),
                                   .is_wild_bootstrap = true};
    fdiv_set_pvalue(total, test->draws.count, outcome);
    outcome->least_pvalue = fmax(outcome->least_pvalue, ldexp(2, -(int)test->groups));
    return FDIV_OK;
}
