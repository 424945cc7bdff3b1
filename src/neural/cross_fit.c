/* Cross-fitting: each network is evaluated on folds that it neither trained nor stopped on, and the
 * holdout moves on from one network to the next. The first network's validation folds choose the
 * class. */
#include "neural/network.h"

#include "base/parallel.h"

static void assign_folds(const fdiv_neural_plan *plan, fdiv_networks *networks)
{
    const double validation_share = 0.15;
    const size_t enough_rows = 200000; /* held out on each side: more would hardly tell more */
    size_t folds = plan->rows->folds;
    if (plan->holdout == 0 || folds < 3) {
        networks->items[networks->count++] =
            (fdiv_network){.train = {0, plan->holdout == 0}, .holdout = {0, folds}};
        return;
    }
    size_t held = (size_t)fdiv_clamp(round(plan->holdout * (double)folds), 1, (double)folds - 2);
    size_t validation = (size_t)fmax(round(validation_share * (double)(folds - held)), 1);
    const fdiv_table *side = plan->rows->pair->side;
    size_t fold_rows = fdiv_min(side[FDIV_P].rows, side[FDIV_Q].rows) / folds;
    for (size_t first = 0; first < folds && first * fold_rows < enough_rows; first += held)
        networks->items[networks->count++] =
            (fdiv_network){.train = {first + held + validation, folds - held - validation},
                           .validation = {first + held, validation},
                           .holdout = {first, fdiv_min(held, folds - first)},
                           .stream = first / held};
}

typedef struct {
    const fdiv_neural_plan *plan;
    fdiv_network *networks;
} training;

/* With too few units to fill the folds, the critic stays 0. */
static fdiv_status train_one(fdiv_job *job, void *context, size_t index)
{
    const training *all = context;
    fdiv_network *network = &all->networks[index];
    for (int side = 0; side < FDIV_SIDES; side++)
        if (fdiv_neural_rows_in(all->plan->rows, side, network->train).count == 0 ||
            (network->validation.count &&
             fdiv_neural_rows_in(all->plan->rows, side, network->validation).count == 0))
            return FDIV_OK;
    return fdiv_network_train(job, all->plan, network);
}

/* Several networks take a thread each, and a single one shares out its batches. */
static fdiv_status train_all(fdiv_job *job, training all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        all.networks[i].weights = FDIV_NEW(job, float, all.networks[i].class.shape.count);
    return count == 1
               ? train_one(job, &all, 0)
               : fdiv_parallel(job, fdiv_workers(job, count, INFINITY), count, train_one, &all);
}

/* Trains the network in each class, and keeps the best; of equals, the smallest. */
static fdiv_status choose_class(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_network *network)
{
    fdiv_network candidates[FDIV_MOST_CLASSES];
    size_t count = plan->class_count;
    for (size_t i = 0; i < count; i++) {
        candidates[i] = *network;
        candidates[i].class = plan->classes[count - 1 - i]; /* the slowest first */
    }
    FDIV_TRY(train_all(job, (training){plan, candidates}, count));
    for (size_t i = 0; i < count; i++)
        if (candidates[i].validation_value >= network->validation_value)
            *network = candidates[i];
    return FDIV_OK;
}

fdiv_status fdiv_networks_cross_fit(fdiv_job *job, const fdiv_neural_plan *plan,
                                    fdiv_networks *networks)
{
    networks->count = 0;
    assign_folds(plan, networks);
    size_t others = networks->count - 1;
    fdiv_stage(job, "training", (plan->class_count + others) * FDIV_TRAINING_WORK);
    FDIV_TRY(choose_class(job, plan, networks->items));
    for (size_t i = 1; i <= others; i++)
        networks->items[i].class = networks->items[0].class;
    return others ? train_all(job, (training){plan, networks->items + 1}, others) : FDIV_OK;
}
