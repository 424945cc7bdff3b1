#include "neural/neural.h"

static bool is(const char *choice, const char *word)
{
    return choice && strcmp(choice, word) == 0;
}

static bool follows_a_theorem(const fdiv_options *options)
{
    return options->preset && !is(options->preset, "experiment");
}

static bool has_theorem(fdiv_family family)
{
    return family == FDIV_F_kl || family == FDIV_F_chi2 || family == FDIV_F_hellinger2;
}

double fdiv_neural_holdout(const fdiv_options *options)
{
    return options->preset && !options->given.holdout ? 0 : options->holdout;
}

fdiv_status fdiv_neural_check(fdiv_job *job, const fdiv_options *options,
                              const fdiv_divergence *divergence)
{
    fdiv_family family = divergence->family;
    if (family == FDIV_F_OWN)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the caller's own f needs `method` rank or sliced, not neural");
    if (is(options->objective, "donsker_varadhan") && family != FDIV_F_kl)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`objective` donsker_varadhan estimates kl, not %s", divergence->name);
    if (follows_a_theorem(options) && !has_theorem(family))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`preset` %s covers kl, chi2 and hellinger2, not %s", options->preset,
                         divergence->name);
    if (is(options->preset, "barron") && !options->given.weight_limit)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`preset` barron needs the best critic's Barron norm as `weight_limit`");
    if (is(options->preset, "consistent") && options->given.weight_limit)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`preset` consistent limits every weight to 1: drop `weight_limit`");
    return FDIV_OK;
}

/* The width at n rows. `alpha` is the slack that the conditions for consistency leave open. */
static double scheduled_width(const char *preset, fdiv_family family, double n)
{
    const double alpha = 0.1;
    if (is(preset, "consistent"))
        return family == FDIV_F_kl ? (0.5 - alpha) * log(n)
                                   : pow(n, (1 - alpha) / (family == FDIV_F_chi2 ? 5 : 4));
    if (is(preset, "bound") || is(preset, "barron"))
        return pow(n, is(preset, "bound") && family == FDIV_F_kl ? 0.25 : 0.5);
    return round(pow(n, 0.2));
}

/* The one class of a preset, or of the paper's experiment; and how hellinger2's critic is cut. */
static fdiv_network_class scheduled_class(const fdiv_options *options, fdiv_shallow shape,
                                          double *truncation)
{
    const double experiment_limit = 10;
    double width = fmax((double)shape.width, 4); /* below it, 1 / ln k would cut almost all */
    if (follows_a_theorem(options) && !options->given.truncation)
        *truncation = is(options->preset, "consistent") ? pow(width, -0.25) : 1 / log(width);
    if (is(options->preset, "consistent"))
        return (fdiv_network_class){shape, 1, 1, 1};
    double limit =
        is(options->preset, "bound") ? log(fmax((double)shape.width, 2)) / 2 : experiment_limit;
    return fdiv_network_class_of(shape,
                                 options->given.weight_limit ? options->weight_limit : limit);
}

/* Fills in whichever of the width and the limit the options leave open. */
static void list_classes(const fdiv_options *options, bool relu, size_t rows,
                         fdiv_neural_plan *plan)
{
    static const struct {
        size_t width;
        double limit;
        size_t least_rows;
    } choices[FDIV_MOST_CLASSES] = {{16, 8, 0}, {32, 32, 0}, {64, 128, 0}, {128, 256, 30000}};
    for (size_t i = 0; i < FDIV_COUNT(choices) && rows >= choices[i].least_rows; i++) {
        size_t width = options->width ? options->width : choices[i].width;
        double limit = options->given.weight_limit ? options->weight_limit : choices[i].limit;
        bool is_new = true;
        for (const fdiv_network_class *c = plan->classes; c < plan->classes + plan->class_count;
             c++)
            is_new &= c->shape.width != width || c->offset != limit;
        if (is_new)
            plan->classes[plan->class_count++] = fdiv_network_class_of(
                fdiv_shallow_shape(plan->rows->encoding.features, width, relu), limit);
    }
}

fdiv_neural_plan fdiv_neural_plan_for(const fdiv_options *options, const fdiv_shallow_rows *rows,
                                      const fdiv_divergence *divergence)
{
    const fdiv_pair *pair = rows->pair;
    size_t n = fdiv_min(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    size_t longest = fdiv_max(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    fdiv_neural_plan plan = {.rows = rows, .holdout = fdiv_neural_holdout(options)};
    bool as_paper = plan.holdout == 0, relu = is(options->activation, "relu");
    plan.rate = options->given.learning_rate ? options->learning_rate : as_paper ? 0.01 : 0.03;
    plan.epochs = options->epochs ? options->epochs : as_paper ? 200 : 0;
    plan.batch = options->batch ? options->batch
                 : as_paper     ? fdiv_max(longest / 1000, 16)
                                : fdiv_min(fdiv_max(longest / 400, 256), 512) & ~(size_t)15;

    double truncation = options->truncation;
    if (as_paper || options->preset) {
        double scheduled = scheduled_width(options->preset, divergence->family, (double)n);
        size_t width = options->width ? options->width : (size_t)fdiv_clamp(scheduled, 1, 4096);
        plan.classes[plan.class_count++] = scheduled_class(
            options, fdiv_shallow_shape(rows->encoding.features, width, relu), &truncation);
    } else {
        list_classes(options, relu, n, &plan);
    }
    bool dual =
        options->objective ? !is(options->objective, "logistic") : as_paper || options->preset;
    plan.objective = fdiv_objective_for(divergence, dual, truncation);
    plan.objective.donsker_varadhan = is(options->objective, "donsker_varadhan");
    if (!as_paper || plan.objective.loss.kind == FDIV_LOSS_LOGISTIC)
        fdiv_objective_temper(&plan.objective, pair);
    return plan;
}

fdiv_neural_rate fdiv_neural_rate_of(const fdiv_options *options, const fdiv_neural_plan *plan,
                                     const fdiv_network_class *class, double rows)
{
    fdiv_family family = plan->objective.divergence->family;
    if (!has_theorem(family) || class->shape.relu || is(options->preset, "consistent"))
        return (fdiv_neural_rate){0};
    double k = (double)class->shape.width, ln_k = log(k);
    double misfit = 1 / sqrt(k), noise = sqrt(k / rows);
    if (!is(options->preset, "bound") || options->given.weight_limit)
        return (fdiv_neural_rate){
            family == FDIV_F_hellinger2 ? "(k^-1/2 + k^1/2 n^-1/2) times powers of ln k"
                                        : "k^-1/2 + k^1/2 n^-1/2",
            "the dual is maximised, and its best critic has a Barron norm within weight_limit",
            misfit + noise};
    const char *finite = "the dual is maximised, and its best critic has a finite Barron norm";
    if (family == FDIV_F_kl)
        return (fdiv_neural_rate){"k^-1/2 + k^3/2 n^-1/2", finite, misfit + k * noise};
    if (family == FDIV_F_chi2)
        return (fdiv_neural_rate){"k^-1/2 + k^1/2 (ln k)^2 n^-1/2", finite,
                                  misfit + ln_k * ln_k * noise};
    return (fdiv_neural_rate){"k^-1/2 ln k + k^1/2 (ln k)^3 n^-1/2", finite,
                              ln_k * (misfit + ln_k * ln_k * noise)};
}
