#include "ratio/design.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"

fdiv_status fdiv_plan_make(fdiv_job *job, const fdiv_pair *pair, fdiv_plan *plan)
{
    *plan = (fdiv_plan){.pair = pair};

    plan->dependence = (double)(pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows) /
                       (double)plan->pair->units.count;
    plan->rows_depend = plan->dependence > 1;
    fdiv_folds folds;
    FDIV_TRY(fdiv_folds_deal(job, &pair->units, FDIV_PARTS, &folds));
    if (!(plan->part_of_row =
              FDIV_NEW(job, uint8_t, pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows)))
        return FDIV_NO_MEMORY;
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < pair->side[side].rows; i++)
            plan->part_of_row[row++] = (uint8_t)fdiv_fold_of(&folds, (int)side, i);
    return FDIV_OK;
}

static size_t first_row(const fdiv_pair *pair, int side)
{
    return side == FDIV_P ? 0 : pair->side[FDIV_P].rows;
}

/* Up to `most` of a side's rows that are not sealed, spread evenly. */
static fdiv_status pick_open_rows(fdiv_job *job, const fdiv_plan *plan, int side, size_t most,
                                  fdiv_rows *rows)
{
    const uint8_t *parts = plan->part_of_row + first_row(plan->pair, side);
    size_t open = 0, count = 0;
    for (size_t i = 0; i < plan->pair->side[side].rows; i++)
        open += parts[i] < FDIV_SEALED;
    most = fdiv_min(most, open);
    uint32_t *picks = FDIV_NEW(job, uint32_t, most);
    if (!picks)
        return FDIV_NO_MEMORY;
    fdiv_random random = fdiv_random_stream(job->seed, "features", (uint64_t)side);
    fdiv_random_stratified(&random, open, picks, most);
    for (uint32_t i = 0, rank = 0; count < most; i++)
        if (parts[i] < FDIV_SEALED && rank++ == picks[count])
            picks[count++] = i;
    *rows = (fdiv_rows){picks, 0, count};
    return FDIV_OK;
}

fdiv_status fdiv_plan_features(fdiv_job *job, const fdiv_plan *plan, fdiv_features *features)
{
    size_t most = plan->pair->width <= 32 ? 4096 : 2048;
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(pick_open_rows(job, plan, side, most, &rows[side]));
    return fdiv_features_fit(job, plan->pair, rows, plan->split, features);
}

/* How many rows of each side to take. Past these, more rows improve a critic too little to be worth
 * their time and memory; they are still scored. */
static void choose_sizes(const fdiv_pair *pair, size_t features, size_t sizes[FDIV_SIDES])
{
    const size_t most_rows = 1 << 18, few_rows = 1 << 14, most_imbalance = 40;
    size_t n = pair->side[FDIV_P].rows, m = pair->side[FDIV_Q].rows;
    size_t most_numbers = 8000000 + (n + m) * pair->width;
    size_t total = fdiv_min(most_rows, fdiv_max(most_numbers / features, 1024));
    size_t smaller = fdiv_min(fdiv_min(n, m), total / 2);
    size_t larger = fdiv_min(total - smaller, fdiv_max(most_imbalance * smaller, few_rows));
    sizes[FDIV_P] = n <= m ? smaller : fdiv_min(n, larger);
    sizes[FDIV_Q] = n <= m ? fdiv_min(m, larger) : smaller;
}

/* Fills in all but the features. */
static fdiv_status choose_rows(fdiv_job *job, const fdiv_plan *plan, size_t features,
                               fdiv_design *design)
{
    const fdiv_pair *pair = plan->pair;
    size_t sizes[FDIV_SIDES], ends[FDIV_PARTS];
    choose_sizes(pair, features, sizes);
    size_t count = sizes[FDIV_P] + sizes[FDIV_Q],
           room = count + (size_t)FDIV_PARTS * FDIV_MAX_LANES;
    uint32_t *chosen = FDIV_NEW(job, uint32_t, count);
    design->source = FDIV_NEW(job, uint32_t, room);
    design->side = FDIV_NEW(job, float, room);
    if (!chosen || !design->source || !design->side)
        return FDIV_NO_MEMORY;
    fdiv_random random = fdiv_random_stream(job->seed, "design", 0);
    fdiv_random_stratified(&random, pair->side[FDIV_P].rows, chosen, sizes[FDIV_P]);
    fdiv_random_stratified(&random, pair->side[FDIV_Q].rows, chosen + sizes[FDIV_P], sizes[FDIV_Q]);
    for (size_t i = 0; i < count; i++) {
        int side = i >= sizes[FDIV_P];
        chosen[i] += (uint32_t)first_row(pair, side);
        design->counts[plan->part_of_row[chosen[i]]][side]++;
    }
    fdiv_random_shuffle(&random, chosen, count);
    for (size_t part = 0; part < FDIV_PARTS; part++) {
        size_t rows = (size_t)(design->counts[part][FDIV_P] + design->counts[part][FDIV_Q]);
        ends[part] = design->starts[part];
        design->starts[part + 1] = ends[part] + fdiv_round_up(rows, FDIV_MAX_LANES);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = ends[plan->part_of_row[chosen[i]]]++;
        design->source[at] = chosen[i];
        design->side[at] = chosen[i] < pair->side[FDIV_P].rows ? 1 : -1;
    }
    return FDIV_OK;
}

typedef struct {
    const fdiv_pair *pair;
    const fdiv_features *features;
    const fdiv_design *design;
    float *out;
} mapping;

enum { rows_at_once = 64, rows_a_task = 16 * rows_at_once };

/* Maps one side's rows among a few of the design's, and moves them to their places. */
static void map_side(const mapping *map, int side, size_t first, float *mapped)
{
    const fdiv_design *design = map->design;
    uint32_t picks[rows_at_once], places[rows_at_once] = {0};
    size_t count = 0;
    for (size_t i = first; i < fdiv_min(first + rows_at_once, design->rows.count); i++) {
        places[count] = (uint32_t)i;
        picks[count] = design->source[i] - (uint32_t)first_row(map->pair, side);
        count += design->side[i] == (side == FDIV_P ? 1 : -1);
    }
    fdiv_features_compute(map->features, &map->pair->side[side], (fdiv_rows){picks, 0, count},
                          mapped, rows_at_once);
    for (size_t f = 0; f < design->rows.width; f++)
        for (size_t i = 0; i < count; i++)
            map->out[f * design->rows.pitch + places[i]] = mapped[f * rows_at_once + i];
}

static fdiv_status map_rows(fdiv_job *job, void *context, size_t index)
{
    const mapping *map = context;
    float *mapped = fdiv_allocate(job, map->design->rows.width, rows_at_once * sizeof(float));
    if (!mapped)
        return FDIV_NO_MEMORY;
    size_t end = fdiv_min((index + 1) * rows_a_task, map->design->rows.count);
    for (size_t first = index * rows_a_task; first < end; first += rows_at_once) {
        map_side(map, FDIV_P, first, mapped);
        map_side(map, FDIV_Q, first, mapped);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_design_build(fdiv_job *job, const fdiv_plan *plan, const fdiv_features *features,
                              fdiv_design *design)
{
    size_t width = features->layout.count;
    *design = (fdiv_design){0};
    FDIV_TRY(choose_rows(job, plan, width, design));
    size_t count = design->starts[FDIV_PARTS];
    size_t pitch =
        count | FDIV_MAX_LANES; /* an odd number of cache lines, so features do not clash */
    mapping map = {plan->pair, features, design, fdiv_allocate(job, width, pitch * sizeof(float))};
    if (!map.out)
        return FDIV_NO_MEMORY;
    design->rows = (fdiv_tile){map.out, pitch, width, count};
    size_t tasks = fdiv_pieces(count, rows_a_task);
    return fdiv_parallel(job, fdiv_workers(job, tasks, 5 * (double)(width * count)), tasks,
                         map_rows, &map);
}
