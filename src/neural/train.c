/* Choosing a class on the first split of the rows, and training a network of it on every split. */
#include "neural/neural.h"

#include "base/parallel.h"

typedef struct {
    fdiv_shallow_lesson lesson;
    fdiv_shallow_fit *fit;
} assignment;

static void split_rows(const fdiv_neural_plan *plan, fdiv_networks *trained)
{
    const double checking_share = 0.15;
    const size_t enough_rows = 200000; /* held out on each side: more would hardly tell more */
    size_t folds = plan->rows->folds;
    if (plan->holdout == 0 || folds < 3) {
        fdiv_fold_range all = {0, folds}, training = {0, plan->holdout == 0};
        trained->networks[trained->count++] =
            (fdiv_network){.split.training = training, .scored = all};
        return;
    }
    size_t scored = (size_t)fdiv_clamp(round(plan->holdout * (double)folds), 1, (double)folds - 2);
    size_t checking = (size_t)fmax(round(checking_share * (double)(folds - scored)), 1);
    const fdiv_table *side = plan->rows->pair->side;
    size_t fold_rows = fdiv_min(side[FDIV_P].rows, side[FDIV_Q].rows) / folds;
    for (size_t first = 0; first < folds && first * fold_rows < enough_rows; first += scored)
        trained->networks[trained->count++] = (fdiv_network){
            .split = {.training = {first + scored + checking, folds - scored - checking},
                      .checking = {first + scored, checking}},
            .scored = {first, fdiv_min(scored, folds - first)}};
}

/* With too few independent rows to fill a split, the critic stays 0. */
static fdiv_status train_one(fdiv_job *job, void *context, size_t index)
{
    const assignment *task = (const assignment *)context + index;
    const fdiv_split *split = &task->lesson.split;
    for (int side = 0; side < FDIV_SIDES; side++)
        if (fdiv_shallow_arc(task->lesson.rows, side, split->training).count == 0 ||
            (split->checking.count &&
             fdiv_shallow_arc(task->lesson.rows, side, split->checking).count == 0))
            return FDIV_OK;
    return fdiv_shallow_train(job, &task->lesson, task->fit);
}

/* Several networks take a thread each, and a single one shares out its batches. */
static fdiv_status train_all(fdiv_job *job, assignment *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(tasks[i].fit->weights = FDIV_NEW(job, float, tasks[i].lesson.class.shape.count)))
            return FDIV_NO_MEMORY;
    return count == 1
               ? train_one(job, tasks, 0)
               : fdiv_parallel(job, fdiv_workers(job, count, INFINITY), count, train_one, tasks);
}

static fdiv_shallow_lesson lesson_for(const fdiv_neural_plan *plan, fdiv_network_class class,
                                      const fdiv_networks *trained, size_t index)
{
    return (fdiv_shallow_lesson){
        plan->rows,  &plan->objective, class,      trained->networks[index].split,
        plan->batch, plan->epochs,     plan->rate, index};
}

static fdiv_status choose_class(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_networks *trained)
{
    assignment tasks[FDIV_MOST_CLASSES];
    fdiv_shallow_fit fits[FDIV_MOST_CLASSES] = {0};
    size_t count = plan->class_count, best = 0;
    for (size_t i = 0; i < count; i++) /* the slowest first */
        tasks[count - 1 - i] =
            (assignment){lesson_for(plan, plan->classes[i], trained, 0), &fits[i]};
    FDIV_TRY(train_all(job, tasks, count));
    for (size_t i = 1; i < count; i++)
        if (fits[i].checked > fits[best].checked)
            best = i;
    trained->class = plan->classes[best];
    trained->networks[0].fit = fits[best];
    return FDIV_OK;
}

fdiv_status fdiv_neural_train(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_networks *trained)
{
    *trained = (fdiv_networks){0};
    split_rows(plan, trained);
    fdiv_stage(job, "training", (plan->class_count + trained->count - 1) * FDIV_LESSON_WORK);
    FDIV_TRY(choose_class(job, plan, trained));
    assignment tasks[FDIV_SHALLOW_FOLDS] = {0};
    for (size_t i = 1; i < trained->count; i++)
        tasks[i - 1] =
            (assignment){lesson_for(plan, trained->class, trained, i), &trained->networks[i].fit};
    return trained->count > 1 ? train_all(job, tasks, trained->count - 1) : FDIV_OK;
}
