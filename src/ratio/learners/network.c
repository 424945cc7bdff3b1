/* A small multilayer perceptron of gated neurons, a b / sqrt(1 + b^2), trained by Adam with an L1
 * penalty. The neurons multiply, as log densities so often do. The model is a running average of
 * the weights (Polyak averaging), which smooths out the noise of the steps. */
#include "kernels/adam.h"
#include "kernels/product.h"
#include "ratio/learners/learner.h"

/* Rows are taken in strips that fill a cache line of each feature. */
enum { LAYERS = 3, NEURONS = 16, SUMS = 2 * NEURONS, STRIP = FDIV_MAX_LANES, most_batch = 128 };
_Static_assert(NEURONS % FDIV_MAX_LANES == 0 && most_batch % STRIP == 0,
               "kernels take whole vectors");
_Static_assert(FDIV_MAX_LANES == 16, "a stored network holds the padding of `constant`");

/* Every layer's outputs go to the next, and to the score. */
typedef struct {
    float biases[LAYERS][SUMS], to_score[LAYERS][NEURONS];
    float constant[FDIV_MAX_LANES]; /* one, padded to a vector */
    float inner[LAYERS - 1][NEURONS][SUMS];
    float first[][SUMS];
} network;

typedef struct {
    float sums[LAYERS][most_batch * SUMS], outputs[LAYERS][most_batch * NEURONS];
    float at_outputs[most_batch * NEURONS], transposed[SUMS][NEURONS];
    float side[most_batch], logits[most_batch], residual[most_batch], weight[most_batch];
    fdiv_span sparse;                  /* the inputs that are taken in sparse form */
    float *inputs;                     /* the batch's other inputs */
    float (*of_dense)[SUMS];           /* their weights, with no gap */
    fdiv_sparse_indicators indicators; /* of the batch */
    network *gradient;
    fdiv_adam adam;
    uint32_t *strips;
    size_t strip_count, next_strip, batch;
} training;

static size_t model_size(const fdiv_layout *layout)
{
    return layout->inputs > 1 ? sizeof(network) + layout->inputs * sizeof(float[SUMS]) : 0;
}

static void multiply_first(const float *weights, fdiv_isa isa, fdiv_tile rows, float *sums)
{
    fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){
        rows.count, rows.width, SUMS, rows.at, 1, rows.pitch, weights, SUMS, sums, SUMS});
}

/* From the first layer's sums on. */
static void forward(const network *net, fdiv_isa isa, const fdiv_layer *layers, float *out)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    for (size_t l = 0; l < LAYERS; l++) {
        if (l > 0)
            fdiv_product_kernels_for(isa)->multiply(
                &(fdiv_product){layers->rows, NEURONS, SUMS, layers[l - 1].outputs, NEURONS, 1,
                                net->inner[l - 1][0], SUMS, layers[l].sums, SUMS});
        kernels->activate(layers[l], net->biases[l]);
        kernels->read_out(layers[l], net->to_score[l], out);
    }
    for (size_t i = 0; i < layers->rows; i++)
        out[i] += net->constant[0];
}

static void add_sparse(fdiv_isa isa, training *at, float (*weights)[SUMS], bool is_gradient)
{
    fdiv_learning_kernels_for(isa)->add_sparse(
        (fdiv_layer){at->batch, NEURONS, .sums = at->sums[0]}, at->indicators, weights[0],
        is_gradient);
}

static void forward_first(const fdiv_fold *fold, training *at, fdiv_tile dense)
{
    network *net = (network *)at->adam.weights;
    size_t before = at->sparse.first, after = dense.width - before;
    if (at->sparse.count == 0) {
        multiply_first(net->first[0], fold->layout->isa, dense, at->sums[0]);
        return;
    }
    memcpy(at->of_dense, net->first, before * sizeof *net->first);
    memcpy(at->of_dense + before, net->first + before + at->sparse.count,
           after * sizeof *net->first);
    multiply_first(at->of_dense[0], fold->layout->isa, dense, at->sums[0]);
    add_sparse(fold->layout->isa, at, net->first, false);
}

static void backward_first(const fdiv_fold *fold, training *at, fdiv_tile dense)
{
    float(*gradient)[SUMS] = at->gradient->first;
    fdiv_product_kernels_for(fold->layout->isa)
        ->multiply(&(fdiv_product){dense.width, dense.count, SUMS, dense.at, dense.pitch, 1,
                                   at->sums[0], SUMS, gradient[0], SUMS});
    if (at->sparse.count == 0)
        return;
    size_t before = at->sparse.first, after = dense.width - before;
    memmove(gradient + before + at->sparse.count, gradient + before, after * sizeof *gradient);
    memset(gradient + before, 0, at->sparse.count * sizeof *gradient);
    add_sparse(fold->layout->isa, at, gradient, true);
}

/* Sets the gradient of the weights into layer l, and that at the outputs of the layer before. */
static void backward_layer(training *at, fdiv_isa isa, const fdiv_layer *layers, size_t l)
{
    const fdiv_product_kernels *product = fdiv_product_kernels_for(isa);
    const network *net = (const network *)at->adam.weights;
    product->multiply(&(fdiv_product){NEURONS, at->batch, SUMS, layers[l - 1].outputs, 1, NEURONS,
                                      layers[l].sums, SUMS, at->gradient->inner[l - 1][0], SUMS});
    for (size_t s = 0; s < SUMS; s++)
        for (size_t n = 0; n < NEURONS; n++)
            at->transposed[s][n] = net->inner[l - 1][n][s];
    product->multiply(&(fdiv_product){at->batch, SUMS, NEURONS, layers[l].sums, SUMS, 1,
                                      at->transposed[0], NEURONS, at->at_outputs, NEURONS});
}

/* As far as the first layer's sums. */
static void backward(training *at, fdiv_isa isa, const fdiv_layer *layers)
{
    const network *net = (const network *)at->adam.weights;
    network *gradient = at->gradient;
    gradient->constant[0] = 0;
    for (size_t i = 0; i < at->batch; i++)
        gradient->constant[0] -= at->residual[i];
    memset(at->at_outputs, 0, at->batch * sizeof(float[NEURONS]));
    for (size_t l = LAYERS; l-- > 0;) {
        fdiv_learning_kernels_for(isa)->backpropagate(layers[l], at->at_outputs, at->residual,
                                                      net->to_score[l], gradient->biases[l],
                                                      gradient->to_score[l]);
        if (l > 0)
            backward_layer(at, isa, layers, l);
    }
}

static void draw_weights(fdiv_random *random, void *weights, size_t bytes, double deviation)
{
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        ((float *)weights)[i] = (float)((fdiv_random_uniform(random) - 0.5) * sqrt(12) * deviation);
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    size_t count = model_size(fold->layout) / sizeof(float), inputs = fold->layout->inputs;
    training *at = fold->state;
    float *arrays = FDIV_NEW(job, float, 4 * count);
    at->sparse = fold->indicators.slots ? fold->layout->indicators : (fdiv_span){0};
    at->inputs = FDIV_ALLOCATE(job, inputs - at->sparse.count, sizeof(float[most_batch]));
    at->of_dense = FDIV_ALLOCATE(job, inputs - at->sparse.count, sizeof *at->of_dense);
    at->indicators = fold->indicators;
    at->indicators.features = FDIV_NEW(job, uint32_t, most_batch * fold->indicators.slots);
    at->strips = FDIV_NEW(job, uint32_t, fold->rows.count / STRIP);
    at->gradient = (network *)(arrays + 3 * count);
    at->adam = (fdiv_adam){.count = count,
                           .weights = arrays,
                           .first = arrays + count,
                           .second = arrays + 2 * count,
                           .average = fold->model};
    network *net = (network *)arrays;
    fdiv_random *random = &fold->random;
    draw_weights(random, net->first, inputs * sizeof *net->first, 1.4 / sqrt((double)inputs));
    draw_weights(random, net->biases, sizeof net->biases, 0.5);
    draw_weights(random, net->inner, sizeof net->inner, 1.7 / sqrt(NEURONS));
    draw_weights(random, net->to_score, sizeof net->to_score, 0.02);
    for (uint32_t first = 0; first < fold->rows.count; first += STRIP)
        if (fold->fit.side[first] != 0)
            at->strips[at->strip_count++] = first;
    at->next_strip = at->strip_count;
    at->batch = STRIP * (size_t)fdiv_clamp(sqrt((double)at->strip_count) / 4, 2,
                                           (double)most_batch / STRIP);
    return FDIV_OK;
}

/* Copies a strip of four-byte numbers, and fetches one that the next batch will need. */
static inline void take_strip(void *to, const void *from, size_t first, size_t later)
{
    memcpy(to, (const float *)from + first, sizeof(float[STRIP]));
    __builtin_prefetch((const float *)from + later, 0, 2);
}

/* Gives its dense inputs. */
static fdiv_tile next_batch(fdiv_fold *fold, training *at)
{
    size_t inputs = fold->layout->inputs - at->sparse.count, slots = at->indicators.slots;
    for (size_t i = 0; i < at->batch; i += STRIP) {
        if (at->next_strip == at->strip_count) {
            fdiv_random_shuffle(&fold->random, at->strips, at->strip_count);
            at->next_strip = 0;
        }
        size_t first = at->strips[at->next_strip++];
        size_t later = at->strips[(at->next_strip + at->batch / STRIP - 1) % at->strip_count];
        take_strip(at->side + i, fold->fit.side, first, later);
        take_strip(at->logits + i, fold->fit.logits, first, later);
        for (size_t k = 0; k < slots * STRIP; k += STRIP)
            take_strip(at->indicators.features + i * slots + k, fold->indicators.features + k,
                       first * slots, later * slots);
        for (size_t f = 0; f < inputs; f++)
            take_strip(at->inputs + f * at->batch + i,
                       fdiv_feature(fold->rows, f < at->sparse.first ? f : f + at->sparse.count),
                       first, later);
    }
    return (fdiv_tile){at->inputs, at->batch, inputs, at->batch};
}

/* Rounds grow longer and their steps smaller: large steps find the structure, and small ones
 * sharpen it. */
static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    training *at = fold->state;
    network *net = (network *)at->adam.weights;
    size_t inputs = fold->layout->inputs;
    double epoch = (double)(at->strip_count * STRIP) / (double)at->batch, age = (double)round;
    size_t steps = (size_t)(fdiv_clamp(epoch, 16, 600) * (1 + 0.4 * age));
    double rate = FDIV_TUNED(network_rate) / sqrt(1 + (double)inputs / 32) /
                  (1 + FDIV_TUNED(network_rate_decay) * age * age);
    float threshold = (float)(FDIV_TUNED(network_l1) * rate / sqrt(epoch));
    fdiv_layer layers[LAYERS];
    for (size_t l = 0; l < LAYERS; l++)
        layers[l] = (fdiv_layer){at->batch, NEURONS, at->sums[l], at->outputs[l]};
    for (size_t step = 0; step < steps; step++) {
        fdiv_tile rows = next_batch(fold, at);
        forward_first(fold, at, rows);
        forward(net, job->isa, layers, at->logits);
        kernels->refresh(
            &(fdiv_logistic){at->batch, at->side, at->logits, at->residual, at->weight});
        backward(at, job->isa, layers);
        backward_first(fold, at, rows);
        at->adam.averaging = 4 / (4 + (float)at->adam.steps); /* mostly over the last quarter */
        fdiv_adam_kernels_for(job->isa)->descend(&at->adam, (float *)at->gradient, (float)rate);
        kernels->soft_threshold(net->first[0], inputs * SUMS, threshold);
        kernels->soft_threshold((float *)net->inner, sizeof net->inner / sizeof(float),
                                threshold / 5);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    float sums[STRIP * SUMS], outputs[STRIP * NEURONS];
    fdiv_layer layers[LAYERS];
    for (size_t l = 0; l < LAYERS; l++)
        layers[l] = (fdiv_layer){STRIP, NEURONS, sums, outputs};
    const network *net = fitted;
    for (size_t i = 0; i < rows.count; i += STRIP) {
        /* So many features are more streams than the processor fetches ahead by itself. */
        for (size_t f = 0; i + STRIP < rows.count && f < layout->inputs; f++)
            __builtin_prefetch(fdiv_feature(rows, f) + i + STRIP, 0, 2);
        multiply_first(net->first[0], layout->isa,
                       (fdiv_tile){rows.at + i, rows.pitch, layout->inputs, STRIP}, sums);
        forward(net, layout->isa, layers, out + i);
    }
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    fdiv_code_parameters(codec, fitted, model_size(layout) / sizeof(float));
}

const fdiv_model_type fdiv_network_model = {
    13, sizeof(training), model_size, .start = start, .learn = learn, .score = score, .code = code};
