#include "support.h"

#include "kernels/adam.h"

enum { COUNT = 48, STEPS = 300 };

typedef struct {
    double weight, first, second, average;
} plain_state;

static void plain_step(plain_state *s, double slope, int step, double rate, double limit)
{
    s->first = 0.9 * s->first + 0.1 * slope;
    s->second = 0.999 * s->second + 0.001 * slope * slope;
    double first = s->first / (1 - pow(0.9, step)), second = s->second / (1 - pow(0.999, step));
    s->weight -= rate * first / (sqrt(second) + 1e-8);
    s->weight = fdiv_clamp(s->weight, -limit, limit);
    s->average += 0.125 * (s->weight - s->average);
}

static void follow(fdiv_isa isa, bool clipped)
{
    float weights[COUNT] = {0}, first[COUNT] = {0}, second[COUNT] = {0}, average[COUNT] = {0};
    float limits[COUNT], gradient[COUNT];
    plain_state plain[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        limits[i] = (float)i / COUNT;
    fdiv_adam adam = {COUNT, weights, first, second, 0, clipped ? limits : NULL, average, 0.125F};
    fdiv_random random = fdiv_random_stream(1, "adam", 0);
    for (int step = 1; step <= STEPS; step++) {
        for (int i = 0; i < COUNT; i++) {
            gradient[i] = (float)((fdiv_random_normal(&random) + i % 3 - 1) * pow(10, i % 7 - 4));
            plain_step(&plain[i], gradient[i], step, 0.01, clipped ? limits[i] : INFINITY);
        }
        fdiv_adam_kernels_for(isa)->descend(&adam, gradient, 0.01F);
    }
    for (int i = 0; i < COUNT; i++) {
        assert_close(weights[i], plain[i].weight, 5e-5);
        assert_close(average[i], plain[i].average, 5e-5);
    }
}

TEST(steps_match_plain_doubles)
{
    FOR_EACH_ISA (isa) {
        follow(isa, false);
        follow(isa, true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_match_plain_doubles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
