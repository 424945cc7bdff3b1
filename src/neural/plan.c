#include "neural/plan.h"

/* The width at n rows. `alpha` is the slack that the conditions for consistency leave open. */
static double scheduled_width(fdiv_neural_preset preset, fdiv_family family, double n)
{
    const double alpha = 0.1;
    if (preset == FDIV_PRESET_CONSISTENT)
        return family == FDIV_F_kl ? (0.5 - alpha) * log(n)
                                   : pow(n, (1 - alpha) / (family == FDIV_F_chi2 ? 5 : 4));
    if (preset == FDIV_PRESET_BOUND || preset == FDIV_PRESET_BARRON)
        return pow(n, preset == FDIV_PRESET_BOUND && family == FDIV_F_kl ? 0.25 : 0.5);
    return round(pow(n, 0.2));
}

/* The one class of a preset, or of the paper's experiment; and how hellinger2's critic is cut. */
static fdiv_network_class scheduled_class(const fdiv_neural_settings *settings, fdiv_shallow shape,
                                          double *truncation)
{
    const double experiment_limit = 10;
    double width = fmax((double)shape.width, 4); /* below it, 1 / ln k would cut almost all */
    if (*truncation == 0)
        *truncation =
            settings->preset == FDIV_PRESET_CONSISTENT ? pow(width, -0.25) : 1 / log(width);
    if (settings->preset == FDIV_PRESET_CONSISTENT)
        return (fdiv_network_class){shape, 1, 1, 1};
    double limit = settings->preset == FDIV_PRESET_BOUND ? log(fmax((double)shape.width, 2)) / 2
                                                         : experiment_limit;
    return fdiv_network_class_of(shape,
                                 settings->weight_limit > 0 ? settings->weight_limit : limit);
}

/* Fills in whichever of the width and the limit the settings leave open. */
static void list_classes(const fdiv_neural_settings *settings, size_t rows, fdiv_neural_plan *plan)
{
    static const struct {
        size_t width;
        double limit;
        size_t least_rows;
    } choices[FDIV_MOST_CLASSES] = {{16, 8, 0}, {32, 32, 0}, {64, 128, 0}, {128, 256, 30000}};
    for (size_t i = 0; i < FDIV_COUNT(choices) && rows >= choices[i].least_rows; i++) {
        size_t width = settings->width ? settings->width : choices[i].width;
        double limit = settings->weight_limit > 0 ? settings->weight_limit : choices[i].limit;
        bool is_new = true;
        for (const fdiv_network_class *c = plan->classes; c < plan->classes + plan->class_count;
             c++)
            is_new &= c->shape.width != width || c->offset != limit;
        if (is_new)
            plan->classes[plan->class_count++] = fdiv_network_class_of(
                fdiv_shallow_shape(plan->rows->map.features, width, settings->relu), limit);
    }
}

fdiv_neural_plan fdiv_neural_plan_for(const fdiv_neural_settings *settings,
                                      const fdiv_neural_rows *rows,
                                      const fdiv_divergence *divergence)
{
    const fdiv_pair *pair = rows->pair;
    size_t n = fdiv_min(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    size_t longest = fdiv_max(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    fdiv_neural_plan plan = {.rows = rows, .holdout = settings->holdout};
    bool as_paper = plan.holdout == 0;
    plan.learning_rate = settings->learning_rate > 0 ? settings->learning_rate
                         : as_paper                  ? 0.01
                                                     : 0.03;
    plan.epochs = settings->epochs ? settings->epochs : as_paper ? 200 : 0;
    plan.batch = settings->batch ? settings->batch
                 : as_paper      ? fdiv_max(longest / 1000, 16)
                                 : fdiv_min(fdiv_max(longest / 400, 256), 512) & ~(size_t)15;

    double truncation = settings->truncation;
    if (as_paper || settings->preset) {
        double scheduled = scheduled_width(settings->preset, divergence->family, (double)n);
        size_t width = settings->width ? settings->width : (size_t)fdiv_clamp(scheduled, 1, 4096);
        plan.classes[plan.class_count++] = scheduled_class(
            settings, fdiv_shallow_shape(rows->map.features, width, settings->relu), &truncation);
    } else {
        list_classes(settings, n, &plan);
    }
    plan.objective = fdiv_objective_for(divergence, settings->dual, truncation);
    plan.objective.donsker_varadhan = settings->donsker_varadhan;
    if (!as_paper || plan.objective.loss.kind == FDIV_LOSS_LOGISTIC)
        fdiv_objective_clip(&plan.objective, pair);
    return plan;
}

fdiv_neural_rate fdiv_neural_rate_of(const fdiv_neural_settings *settings, fdiv_family family,
                                     const fdiv_shallow *shape, double rows)
{
    if (!fdiv_has_neural_theorem(family) || shape->relu ||
        settings->preset == FDIV_PRESET_CONSISTENT)
        return (fdiv_neural_rate){0};
    double k = (double)shape->width, ln_k = log(k);
    double approximation = 1 / sqrt(k), estimation = sqrt(k / rows);
    if (settings->preset != FDIV_PRESET_BOUND || settings->weight_limit > 0)
        return (fdiv_neural_rate){
            family == FDIV_F_hellinger2 ? "(k^-1/2 + k^1/2 n^-1/2) times powers of ln k"
                                        : "k^-1/2 + k^1/2 n^-1/2",
            "the dual is maximised, and its best critic has a Barron norm within weight_limit",
            approximation + estimation};
    const char *finite = "the dual is maximised, and its best critic has a finite Barron norm";
    if (family == FDIV_F_kl)
        return (fdiv_neural_rate){"k^-1/2 + k^3/2 n^-1/2", finite, approximation + k * estimation};
    if (family == FDIV_F_chi2)
        return (fdiv_neural_rate){"k^-1/2 + k^1/2 (ln k)^2 n^-1/2", finite,
                                  approximation + ln_k * ln_k * estimation};
    return (fdiv_neural_rate){"k^-1/2 ln k + k^1/2 (ln k)^3 n^-1/2", finite,
                              ln_k * (approximation + ln_k * ln_k * estimation)};
}
