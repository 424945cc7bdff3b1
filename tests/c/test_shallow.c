#include "support.h"

#include "neural/network.h"
#include "neural/neural.h"

enum { PITCH = 336, MOST_FEATURES = 11, MOST_WIDTH = 9, MOST_WEIGHTS = 192 };

static const fdiv_shallow_loss losses[] = {{FDIV_LOSS_KL, 0},
                                           {FDIV_LOSS_CHI2, 0},
                                           {FDIV_LOSS_HELLINGER, 0.3F},
                                           {FDIV_LOSS_TV, 0.5F},
                                           {FDIV_LOSS_LOGISTIC, 0}};

typedef struct {
    fdiv_shallow shape;
    fdiv_shallow_tile tile;
    float x[MOST_FEATURES * PITCH], weights[MOST_WEIGHTS];
    double plain[MOST_WEIGHTS];
    float scratch[(MOST_WIDTH + 1) * FDIV_TILE_PITCH];
} example;

static bool is_padding(const fdiv_shallow *shape, size_t at)
{
    return at > shape->offset || (at < shape->affine && at % shape->pitch >= shape->width);
}

static void draw(example *e, fdiv_random *random, size_t round)
{
    static const size_t lengths[] = {1, 7, 8, 16, 17, 47, 48, 49, 100, FDIV_TILE_ROWS};
    e->shape =
        fdiv_shallow_shape(1 + round % MOST_FEATURES, 1 + round % MOST_WIDTH, round % 4 == 3);
    size_t first = fdiv_random_below(random, 40);
    e->tile =
        (fdiv_shallow_tile){e->x, PITCH, first, first + lengths[round / 3 % FDIV_COUNT(lengths)]};
    for (size_t i = 0; i < FDIV_COUNT(e->x); i++)
        e->x[i] = (float)fdiv_random_normal(random);
    double steepness = round % 4 == 1 ? 5 : 0.5; /* some neurons saturate */
    for (size_t i = 0; i < e->shape.count; i++) {
        double size = is_padding(&e->shape, i) ? 0 : i < e->shape.outer ? steepness : 0.25;
        e->plain[i] = e->weights[i] = (float)(size * fdiv_random_normal(random));
    }
}

static double plain_score(const example *e, size_t n)
{
    const fdiv_shallow *shape = &e->shape;
    double g = e->plain[shape->offset];
    for (size_t j = 0; shape->relu && j < shape->features; j++)
        g += e->plain[shape->affine + j] * e->x[j * PITCH + n];
    for (size_t i = 0; i < shape->width; i++) {
        double z = e->plain[shape->bias + i];
        for (size_t j = 0; j < shape->features; j++)
            z += e->plain[j * shape->pitch + i] * e->x[j * PITCH + n];
        g += e->plain[shape->outer + i] * (shape->relu ? fmax(z, 0) : 1 / (1 + exp(-z)));
    }
    return g;
}

static double plain_term(fdiv_shallow_loss loss, bool on_q, double g)
{
    switch (loss.kind) {
    case FDIV_LOSS_KL:
        return on_q ? expm1(g) : -g;
    case FDIV_LOSS_CHI2:
        return on_q ? g + g * g / 4 : -g;
    case FDIV_LOSS_HELLINGER:
        g = fmin(g, loss.cut);
        return on_q ? g / (1 - g) : -g;
    case FDIV_LOSS_TV:
        return fdiv_clamp(on_q ? g : -g, -loss.cut, loss.cut);
    default:
        return log1p(exp(on_q ? g : -g));
    }
}

static double plain_loss(const example *e, fdiv_shallow_loss loss, bool on_q)
{
    double sum = 0;
    for (size_t n = e->tile.first; n < e->tile.end; n++)
        sum += plain_term(loss, on_q, plain_score(e, n));
    return sum;
}

/* A row at a cut has no slope that a sigmoid good to 3e-4 could be held to. */
static bool touches_cut(const example *e, fdiv_shallow_loss loss)
{
    for (size_t n = e->tile.first; loss.cut > 0 && n < e->tile.end; n++)
        if (fabs(fabs(plain_score(e, n)) - loss.cut) < 3e-4)
            return true;
    return false;
}

TEST(scores_match_plain_doubles)
{
    static example e;
    fdiv_random random = fdiv_random_stream(1, "scores", 0);
    for (size_t round = 0; round < 200; round++) {
        draw(&e, &random, round);
        FOR_EACH_ISA (isa) {
            const float *g =
                fdiv_shallow_kernels_for(isa)->score(&e.shape, e.weights, e.tile, e.scratch);
            for (size_t n = e.tile.first; n < e.tile.end; n++)
                assert_close(g[n - e.tile.first], plain_score(&e, n), 5e-6);
        }
    }
}

static void check_gradient(example *e, fdiv_shallow_loss loss, bool on_q)
{
    const double step = 1e-7;
    double expected[MOST_WEIGHTS] = {0}, largest = 0, base = plain_loss(e, loss, on_q);
    for (size_t i = 0; i < e->shape.count; i++) {
        e->plain[i] += step;
        expected[i] = is_padding(&e->shape, i) ? 0 : (plain_loss(e, loss, on_q) - base) / step;
        e->plain[i] = e->weights[i];
        largest = fmax(largest, fabs(expected[i]));
    }
    FOR_EACH_ISA (isa) {
        float gradient[MOST_WEIGHTS];
        for (size_t i = 0; i < MOST_WEIGHTS; i++)
            gradient[i] = 1;
        fdiv_shallow_kernels_for(isa)->learn(&e->shape, e->weights, e->tile, loss, on_q, e->scratch,
                                             gradient);
        for (size_t i = 0; i < MOST_WEIGHTS; i++)
            assert_close(gradient[i], 1 + expected[i],
                         expected[i] == 0 && is_padding(&e->shape, i) ? 0 : 1e-3 * largest + 1e-6);
    }
}

TEST(gradients_match_finite_differences)
{
    static example e;
    fdiv_random random = fdiv_random_stream(1, "gradients", 0);
    size_t checked = 0;
    for (size_t round = 0; round < 280; round++) {
        draw(&e, &random, round);
        fdiv_shallow_loss loss = losses[round / 4 % FDIV_COUNT(losses)];
        if (touches_cut(&e, loss))
            continue;
        check_gradient(&e, loss, fdiv_random_below(&random, 2));
        checked++;
    }
    assert_true(checked > 260);
}

TEST(gradients_are_added_up)
{
    fdiv_shallow shape = fdiv_shallow_shape(3, 5, false);
    FOR_EACH_ISA (isa) {
        float parts[3 * MOST_WEIGHTS], total[MOST_WEIGHTS];
        for (size_t i = 0; i < 3 * shape.count; i++)
            total[i / 3] = 1, parts[i] = (float)i;
        fdiv_shallow_kernels_for(isa)->add_gradients(&shape, parts, 3, 0.5F, total);
        for (size_t i = 0; i < shape.count; i++)
            assert_close(total[i], 1 + 1.5 * (double)(i + shape.count), 0);
    }
}

/* On two points, the best g at each is found by search, and must give the divergence itself. */
TEST(every_objective_peaks_at_its_divergence)
{
    static const char *const names[] = {"kl",   "reverse_kl", "jeffreys",  "js",      "hellinger2",
                                        "chi2", "tv",         "alpha:0.3", "alpha:-1"};
    const double p[] = {0.2, 0.8}, q[] = {0.6, 0.4};
    fdiv_job job = TEST_JOB();
    for (size_t i = 0; i < 2 * FDIV_COUNT(names); i++) {
        fdiv_divergence divergence;
        assert_int_equal(fdiv_divergence_named(&job, names[i / 2], &divergence), FDIV_OK);
        fdiv_objective objective = fdiv_objective_for(&divergence, i % 2, 0.1);
        for (int at = 0; at < 2; at++) {
            double best = -INFINITY;
            for (int step = -3000; step <= 3000; step++)
                best = fmax(best, p[at] * fdiv_objective_term(&objective, FDIV_P, step * 1e-3) -
                                      q[at] * fdiv_objective_term(&objective, FDIV_Q, step * 1e-3));
            assert_close(best, q[at] * fdiv_f(&divergence, p[at] / q[at]), 1e-6);
        }
    }
    fdiv_job_free(&job);
}

enum { P_ROWS = 301, Q_ROWS = 200 };

/* One column, in units of 3 rows of P or 2 of Q. */
static fdiv_pair shifted_pair(fdiv_job *job)
{
    static double x[FDIV_SIDES][P_ROWS];
    static fdiv_column column = {.name = "x"};
    fdiv_pair pair = {.width = 1, .columns = &column};
    fdiv_random random = fdiv_random_stream(1, "influence", 0);
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = side == FDIV_P ? P_ROWS : Q_ROWS;
        for (size_t row = 0; row < rows; row++)
            x[side][row] = fdiv_random_normal(&random) + (side == FDIV_P);
        assert_int_equal(fdiv_table_new(job, "sample", rows, 1, &pair.side[side]), FDIV_OK);
        pair.side[side].values[0] = (fdiv_values){(char *)x[side], sizeof(double), FDIV_FLOAT64};
    }
    fdiv_pair_set_blocks(&pair, 3, 2);
    return pair;
}

/* The objective, row by row, with the weight of one unit's rows changed. */
static double reweighted_value(fdiv_job *job, const fdiv_neural_plan *plan,
                               const fdiv_networks *networks, size_t unit, double weight)
{
    const fdiv_shallow *shape = &networks->items->class.shape;
    fdiv_neural_workspace workspace;
    assert_int_equal(fdiv_neural_workspace_new(job, shape, &workspace), FDIV_OK);
    double sums[FDIV_SIDES] = {0}, weights[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &plan->rows->pair->units.side[side];
        for (size_t row = 0; row < units->rows; row++) {
            const fdiv_network *network = networks->items;
            while (fdiv_neural_fold(plan->rows, side, row) >=
                   network->holdout.first + network->holdout.count)
                network++;
            fdiv_shallow_tile tile =
                fdiv_neural_map_tile(plan->rows, side, (fdiv_rows){NULL, row, 1}, workspace);
            const float *g = fdiv_shallow_kernels_for(job->isa)->score(shape, network->weights,
                                                                       tile, workspace.hidden);
            double own = fdiv_unit_of(units, row) == unit ? weight : 1;
            sums[side] += own * fdiv_objective_term(&plan->objective, side, *g);
            weights[side] += own;
        }
    }
    return fdiv_objective_value(&plan->objective, sums[FDIV_P] / weights[FDIV_P],
                                sums[FDIV_Q] / weights[FDIV_Q]);
}

static void check_influence(fdiv_neural_settings settings)
{
    const double step = 1e-3;
    fdiv_job job = TEST_JOB();
    fdiv_pair pair = shifted_pair(&job);
    fdiv_divergence kl;
    assert_int_equal(fdiv_divergence_named(&job, "kl", &kl), FDIV_OK);
    fdiv_neural_estimate estimate;
    assert_int_equal(fdiv_estimate_by_network(&job, &settings, &pair,
                                              (fdiv_divergences){&kl, 1, false}, &estimate),
                     FDIV_OK);
    assert_true(estimate.interval.value > 0.1);

    fdiv_neural_rows rows; /* the same seed trains the same networks again */
    fdiv_networks networks;
    assert_int_equal(fdiv_neural_rows_prepare(&job, &pair, settings.holdout > 0, &rows), FDIV_OK);
    fdiv_neural_plan plan = fdiv_neural_plan_for(&settings, &rows, &kl);
    assert_int_equal(fdiv_networks_cross_fit(&job, &plan, &networks), FDIV_OK);
    assert_close(estimate.interval.value, reweighted_value(&job, &plan, &networks, 0, 1), 1e-6);
    for (size_t unit = 0; unit < pair.units.count; unit++) {
        double rise = reweighted_value(&job, &plan, &networks, unit, 1 + step) -
                      reweighted_value(&job, &plan, &networks, unit, 1 - step);
        assert_close(estimate.interval.influence[unit], rise / (2 * step), 1e-7);
    }
    fdiv_job_free(&job);
}

TEST(influence_is_the_derivative_by_a_units_weight)
{
    fdiv_neural_settings settings = {
        .width = 4, .epochs = 40, .truncation = 0.1, .confidence = 0.95, .wants_influence = true};
    settings.holdout = 0.2;
    check_influence(settings);
    settings.holdout = 0;
    settings.dual = settings.donsker_varadhan = true;
    check_influence(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_match_plain_doubles),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(gradients_are_added_up),
        cmocka_unit_test(every_objective_peaks_at_its_divergence),
        cmocka_unit_test(influence_is_the_derivative_by_a_units_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
