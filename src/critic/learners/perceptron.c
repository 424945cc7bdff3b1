/* A network with two hidden layers, trained by Adam. The model is a running average of its weights,
 * which smooths out the noise of the steps without any schedule. */
#include "kernels/perceptron.h"
#include "critic/learners/learner.h"
#include "kernels/adam.h"
#include "kernels/product.h"

/* Rows are taken in strips that fill a cache line of each feature. */
enum { WIDE = 64, NARROW = 32, STRIP = FDIV_MAX_LANES, most_batch = 128 };

typedef struct {
    float first_bias[WIDE], second[WIDE][NARROW], second_bias[NARROW], last[NARROW];
    float last_bias[FDIV_MAX_LANES]; /* one, padded to a vector */
    float first[][WIDE];
} network;

typedef struct {
    float first[STRIP * WIDE], first_slopes[STRIP * WIDE];
    float second[STRIP * NARROW], second_slopes[STRIP * NARROW];
} strip_activity;

typedef struct {
    float first[most_batch * WIDE], first_slopes[most_batch * WIDE];
    float second[most_batch * NARROW], second_slopes[most_batch * NARROW];
    float pulled[most_batch * WIDE], second_transposed[NARROW][WIDE];
    float side[most_batch], odds[most_batch], residual[most_batch], weight[most_batch];
    float *inputs;
    network *gradient;
    fdiv_adam adam;
    uint32_t *strips;
    size_t strip_count, next_strip, batch;
} training;

static size_t model_size(const fdiv_layout *layout)
{
    return layout->inputs > 1 ? sizeof(network) + layout->inputs * sizeof(float[WIDE]) : 0;
}

static void forward(const network *net, fdiv_isa isa, fdiv_tile rows, fdiv_layer first,
                    fdiv_layer second, float *out)
{
    const fdiv_perceptron_kernels *kernels = fdiv_perceptron_kernels_for(isa);
    const fdiv_product_kernels *product = fdiv_product_kernels_for(isa);
    product->multiply(&(fdiv_product){rows.count, rows.width, WIDE, rows.at, 1, rows.pitch,
                                      net->first[0], WIDE, first.at, WIDE});
    kernels->activate(first, net->first_bias);
    product->multiply(&(fdiv_product){rows.count, WIDE, NARROW, first.at, WIDE, 1, net->second[0],
                                      NARROW, second.at, NARROW});
    kernels->activate(second, net->second_bias);
    float sums[most_batch];
    kernels->read_out(second, net->last, sums);
    for (size_t i = 0; i < rows.count; i++)
        out[i] += sums[i] + net->last_bias[0];
}

/* The gradient of the log likelihood, negated as it is stored in `at->residual`. */
static void backward(training *at, fdiv_isa isa, fdiv_tile rows, fdiv_layer first,
                     fdiv_layer second)
{
    const fdiv_perceptron_kernels *kernels = fdiv_perceptron_kernels_for(isa);
    const fdiv_product_kernels *product = fdiv_product_kernels_for(isa);
    const network *net = (const network *)at->adam.weights;
    network *gradient = at->gradient;
    gradient->last_bias[0] = 0;
    for (size_t i = 0; i < rows.count; i++) {
        gradient->last_bias[0] += at->residual[i] = -at->residual[i];
        for (size_t u = 0; u < NARROW; u++)
            at->pulled[i * NARROW + u] = at->residual[i] * net->last[u];
    }
    product->multiply(&(fdiv_product){1, rows.count, NARROW, at->residual, 0, 1, second.at, NARROW,
                                      gradient->last, 0});
    kernels->pull_back(second, at->pulled, gradient->second_bias);
    product->multiply(&(fdiv_product){WIDE, rows.count, NARROW, first.at, 1, WIDE, second.slopes,
                                      NARROW, gradient->second[0], NARROW});
    for (size_t u = 0; u < NARROW; u++)
        for (size_t k = 0; k < WIDE; k++)
            at->second_transposed[u][k] = net->second[k][u];
    product->multiply(&(fdiv_product){rows.count, NARROW, WIDE, second.slopes, NARROW, 1,
                                      at->second_transposed[0], WIDE, at->pulled, WIDE});
    kernels->pull_back(first, at->pulled, gradient->first_bias);
    product->multiply(&(fdiv_product){rows.width, rows.count, WIDE, rows.at, rows.pitch, 1,
                                      first.slopes, WIDE, gradient->first[0], WIDE});
}

static void draw_weights(fdiv_random *random, float *weights, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)((fdiv_random_uniform(random) - 0.5) * sqrt(12) * deviation);
}

static fdiv_status start(fdiv_job *job, const fdiv_lesson *lesson, void **state)
{
    size_t count = model_size(lesson->layout) / sizeof(float), inputs = lesson->layout->inputs;
    training *at = *state = FDIV_NEW(job, training, 1);
    float *room = FDIV_NEW(job, float, 4 * count);
    if (!at || !room || !(at->inputs = FDIV_NEW(job, float, inputs *most_batch)) ||
        !(at->strips = FDIV_NEW(job, uint32_t, lesson->rows.count / STRIP)))
        return FDIV_NO_MEMORY;
    at->gradient = (network *)(room + 3 * count);
    at->adam = (fdiv_adam){.count = count,
                           .weights = room,
                           .first = room + count,
                           .second = room + 2 * count,
                           .average = lesson->model,
                           .decay = 0.02};
    for (uint32_t first = 0; first < lesson->rows.count; first += STRIP)
        if (lesson->side[first] != 0)
            at->strips[at->strip_count++] = first;
    at->next_strip = at->strip_count;
    at->batch =
        STRIP * (size_t)fdiv_clamp(sqrt((double)at->strip_count) / 4, 2, most_batch / STRIP);
    return FDIV_OK;
}

static fdiv_tile next_batch(fdiv_lesson *lesson, training *at)
{
    size_t inputs = lesson->layout->inputs;
    for (size_t i = 0; i < at->batch; i += STRIP) {
        if (at->next_strip == at->strip_count) {
            fdiv_random_shuffle(&lesson->random, at->strips, at->strip_count);
            at->next_strip = 0;
        }
        size_t first = at->strips[at->next_strip++];
        memcpy(at->side + i, lesson->side + first, sizeof(float[STRIP]));
        memcpy(at->odds + i, lesson->odds + first, sizeof(float[STRIP]));
        for (size_t f = 0; f < inputs; f++)
            memcpy(at->inputs + f * at->batch + i, fdiv_feature(lesson->rows, f) + first,
                   sizeof(float[STRIP]));
    }
    return (fdiv_tile){at->inputs, at->batch, inputs, at->batch};
}

/* Shortens each input's weights by `amount`, so that inputs which carry only noise fall silent. */
static void prune_inputs(network *net, size_t inputs, fdiv_isa isa, float amount)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    for (size_t f = 0; f < inputs; f++) {
        float length = sqrtf(kernels->dot(net->first[f], net->first[f], WIDE));
        kernels->add_multiple(net->first[f], length > amount ? -amount / length : -1, net->first[f],
                              WIDE);
    }
}

static fdiv_status learn(fdiv_job *job, fdiv_lesson *lesson, void *state, size_t round)
{
    training *at = state;
    network *net = (network *)at->adam.weights;
    size_t inputs = lesson->layout->inputs;
    if (round == 0) {
        draw_weights(&lesson->random, net->first[0], inputs * WIDE, 1 / sqrt((double)inputs));
        draw_weights(&lesson->random, net->first_bias, WIDE, 1);
        draw_weights(&lesson->random, net->second[0], (size_t)WIDE * NARROW, 1.4 / sqrt(WIDE));
        draw_weights(&lesson->random, net->last, NARROW, 0.02);
    }
    double epoch = (double)(at->strip_count * STRIP) / (double)at->batch;
    size_t steps = (size_t)(fdiv_clamp(epoch, 16, 600) * (1 + (double)round * 0.25));
    float rate = 0.01 / sqrtf(1 + (float)inputs / 32);
    float prune = 10 * rate / sqrtf((float)epoch);
    fdiv_layer first = {at->batch, WIDE, at->first, at->first_slopes};
    fdiv_layer second = {at->batch, NARROW, at->second, at->second_slopes};
    for (size_t step = 0; step < steps; step++) {
        fdiv_tile rows = next_batch(lesson, at);
        forward(net, job->isa, rows, first, second, at->odds);
        fdiv_learning_kernels_for(job->isa)->refresh(
            &(fdiv_logistic){at->batch, at->side, at->odds, at->residual, at->weight});
        backward(at, job->isa, rows, first, second);
        at->adam.averaging = 1 / (1 + (float)at->adam.steps * 0.15);
        fdiv_adam_kernels_for(job->isa)->descend(&at->adam, (float *)at->gradient, rate);
        prune_inputs(net, inputs, job->isa, prune);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_isa isa, fdiv_tile rows,
                  float *out)
{
    strip_activity at;
    for (size_t i = 0; i < rows.count; i += STRIP)
        forward(fitted, isa, (fdiv_tile){rows.at + i, rows.pitch, layout->inputs, STRIP},
                (fdiv_layer){STRIP, WIDE, at.first, at.first_slopes},
                (fdiv_layer){STRIP, NARROW, at.second, at.second_slopes}, out + i);
}

const fdiv_learner fdiv_perceptron_learner = {.name = "network",
                                              .rounds = 14,
                                              .patience = 3,
                                              .corrects = true,
                                              .model_size = model_size,
                                              .start = start,
                                              .learn = learn,
                                              .score = score};
