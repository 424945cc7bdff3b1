/* A small gated network, trained by Adam. Its units multiply, as log densities so often do. The
 * model is a running average of the weights, which smooths out the noise of the steps with no
 * schedule. */
#include "kernels/perceptron.h"
#include "kernels/adam.h"
#include "kernels/product.h"
#include "ratio/learners/learner.h"

/* Rows are taken in strips that fill a cache line of each feature. */
enum { LAYERS = 3, UNITS = 16, SUMS = 2 * UNITS, STRIP = FDIV_MAX_LANES, most_batch = 128 };

/* Every layer's outputs go to the next, and to the score. */
typedef struct {
    float biases[LAYERS][SUMS], to_score[LAYERS][UNITS];
    float constant[FDIV_MAX_LANES]; /* one, padded to a vector */
    float inner[LAYERS - 1][UNITS][SUMS];
    float first[][SUMS];
} network;

typedef struct {
    float sums[LAYERS][most_batch * SUMS], outputs[LAYERS][most_batch * UNITS];
    float pulled[most_batch * UNITS], transposed[SUMS][UNITS];
    float side[most_batch], odds[most_batch], residual[most_batch], weight[most_batch];
    float *inputs;
    network *gradient;
    fdiv_adam adam;
    uint32_t *strips;
    size_t strip_count, next_strip, batch;
} training;

static size_t model_size(const fdiv_layout *layout)
{
    return layout->inputs > 1 ? sizeof(network) + layout->inputs * sizeof(float[SUMS]) : 0;
}

static void forward(const network *net, fdiv_isa isa, fdiv_tile rows, const fdiv_layer *layers,
                    float *out)
{
    const fdiv_perceptron_kernels *kernels = fdiv_perceptron_kernels_for(isa);
    fdiv_product step = {rows.count, rows.width,    SUMS, rows.at,        1,
                         rows.pitch, net->first[0], SUMS, layers[0].sums, SUMS};
    for (size_t l = 0; l < LAYERS; l++) {
        if (l > 0)
            step = (fdiv_product){rows.count,
                                  UNITS,
                                  SUMS,
                                  layers[l - 1].outputs,
                                  UNITS,
                                  1,
                                  net->inner[l - 1][0],
                                  SUMS,
                                  layers[l].sums,
                                  SUMS};
        fdiv_product_kernels_for(isa)->multiply(&step);
        kernels->activate(layers[l], net->biases[l]);
        kernels->read_out(layers[l], net->to_score[l], out);
    }
    for (size_t i = 0; i < rows.count; i++)
        out[i] += net->constant[0];
}

/* Sets the gradient of the weights into layer l, and that at the outputs of the layer before. */
static void pull_through(training *at, fdiv_isa isa, const fdiv_layer *layers, size_t l)
{
    const fdiv_product_kernels *product = fdiv_product_kernels_for(isa);
    const network *net = (const network *)at->adam.weights;
    product->multiply(&(fdiv_product){UNITS, at->batch, SUMS, layers[l - 1].outputs, 1, UNITS,
                                      layers[l].sums, SUMS, at->gradient->inner[l - 1][0], SUMS});
    for (size_t s = 0; s < SUMS; s++)
        for (size_t u = 0; u < UNITS; u++)
            at->transposed[s][u] = net->inner[l - 1][u][s];
    product->multiply(&(fdiv_product){at->batch, SUMS, UNITS, layers[l].sums, SUMS, 1,
                                      at->transposed[0], UNITS, at->pulled, UNITS});
}

static void backward(training *at, fdiv_isa isa, fdiv_tile rows, const fdiv_layer *layers)
{
    const fdiv_product_kernels *product = fdiv_product_kernels_for(isa);
    const network *net = (const network *)at->adam.weights;
    network *gradient = at->gradient;
    float errors[most_batch];
    gradient->constant[0] = 0;
    for (size_t i = 0; i < rows.count; i++)
        gradient->constant[0] += errors[i] = -at->residual[i];
    memset(at->pulled, 0, rows.count * sizeof(float[UNITS]));
    for (size_t l = LAYERS; l-- > 0;) {
        product->multiply(&(fdiv_product){1, rows.count, UNITS, errors, 0, 1, layers[l].outputs,
                                          UNITS, gradient->to_score[l], 0});
        for (size_t i = 0; i < rows.count; i++)
            for (size_t u = 0; u < UNITS; u++)
                at->pulled[i * UNITS + u] += errors[i] * net->to_score[l][u];
        fdiv_perceptron_kernels_for(isa)->pull_back(layers[l], at->pulled, gradient->biases[l]);
        if (l > 0)
            pull_through(at, isa, layers, l);
    }
    product->multiply(&(fdiv_product){rows.width, rows.count, SUMS, rows.at, rows.pitch, 1,
                                      layers[0].sums, SUMS, gradient->first[0], SUMS});
}

static void draw_weights(fdiv_random *random, void *weights, size_t bytes, double deviation)
{
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        ((float *)weights)[i] = (float)((fdiv_random_uniform(random) - 0.5) * sqrt(12) * deviation);
}

static fdiv_status start(fdiv_job *job, const fdiv_lesson *lesson, void **state)
{
    size_t count = model_size(lesson->layout) / sizeof(float), inputs = lesson->layout->inputs;
    training *at = *state = FDIV_NEW(job, training, 1);
    float *room = FDIV_NEW(job, float, 4 * count);
    if (!at || !room || !(at->inputs = fdiv_allocate(job, inputs, sizeof(float[most_batch]))) ||
        !(at->strips = FDIV_NEW(job, uint32_t, lesson->rows.count / STRIP)))
        return FDIV_NO_MEMORY;
    at->gradient = (network *)(room + 3 * count);
    at->adam = (fdiv_adam){.count = count,
                           .weights = room,
                           .first = room + count,
                           .second = room + 2 * count,
                           .average = lesson->model};
    for (uint32_t first = 0; first < lesson->rows.count; first += STRIP)
        if (lesson->side[first] != 0)
            at->strips[at->strip_count++] = first;
    at->next_strip = at->strip_count;
    at->batch = STRIP * (size_t)fdiv_clamp(sqrt((double)at->strip_count) / 4, 2,
                                           (double)most_batch / STRIP);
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

/* Moves each weight `amount` nearer to 0, so that those which carry only noise stay there. */
static void prune(float *weights, size_t count, float amount)
{
    for (size_t i = 0; i < count; i++) {
        float cut = weights[i] < amount ? weights[i] : amount;
        weights[i] -= cut > -amount ? cut : -amount;
    }
}

static void draw_network(fdiv_random *random, size_t inputs, network *net)
{
    draw_weights(random, net->first, inputs * sizeof *net->first, 1.4 / sqrt((double)inputs));
    draw_weights(random, net->biases, sizeof net->biases, 0.5);
    draw_weights(random, net->inner, sizeof net->inner, 1.7 / sqrt(UNITS));
    draw_weights(random, net->to_score, sizeof net->to_score, 0.02);
}

/* Rounds grow longer and cooler: bold steps find the structure, and small ones sharpen it. */
static fdiv_status learn(fdiv_job *job, fdiv_lesson *lesson, void *state, size_t round)
{
    training *at = state;
    network *net = (network *)at->adam.weights;
    size_t inputs = lesson->layout->inputs;
    if (round == 0)
        draw_network(&lesson->random, inputs, net);
    double epoch = (double)(at->strip_count * STRIP) / (double)at->batch, age = (double)round;
    size_t steps = (size_t)(fdiv_clamp(epoch, 16, 600) * (1 + 0.4 * age));
    double rate = 0.025 / sqrt(1 + (double)inputs / 32) / (1 + 0.02 * age * age);
    float pruning = (float)(0.5 * rate / sqrt(epoch));
    fdiv_layer layers[LAYERS];
    for (size_t l = 0; l < LAYERS; l++)
        layers[l] = (fdiv_layer){at->batch, UNITS, at->sums[l], at->outputs[l]};
    for (size_t step = 0; step < steps; step++) {
        fdiv_tile rows = next_batch(lesson, at);
        forward(net, job->isa, rows, layers, at->odds);
        fdiv_learning_kernels_for(job->isa)->refresh(
            &(fdiv_logistic){at->batch, at->side, at->odds, at->residual, at->weight});
        backward(at, job->isa, rows, layers);
        at->adam.averaging = 4 / (4 + (float)at->adam.steps); /* mostly over the last quarter */
        fdiv_adam_kernels_for(job->isa)->descend(&at->adam, (float *)at->gradient, (float)rate);
        prune(net->first[0], inputs * SUMS, pruning);
        prune((float *)net->inner, sizeof net->inner / sizeof(float), pruning / 5);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_isa isa, fdiv_tile rows,
                  float *out)
{
    float sums[STRIP * SUMS], outputs[STRIP * UNITS];
    fdiv_layer layers[LAYERS];
    for (size_t l = 0; l < LAYERS; l++)
        layers[l] = (fdiv_layer){STRIP, UNITS, sums, outputs};
    for (size_t i = 0; i < rows.count; i += STRIP)
        forward(fitted, isa, (fdiv_tile){rows.at + i, rows.pitch, layout->inputs, STRIP}, layers,
                out + i);
}

#define NETWORK_LEARNER(label, is_corrector)                                                       \
    {                                                                                              \
        .name = (label), .rounds = 13, .patience = 3, .is_flexible = true,                         \
        .corrects = (is_corrector), .model_size = model_size, .start = start, .learn = learn,      \
        .score = score                                                                             \
    }

const fdiv_learner fdiv_correcting_network_learner = NETWORK_LEARNER("network", true);
const fdiv_learner fdiv_fresh_network_learner = NETWORK_LEARNER("fresh network", false);
