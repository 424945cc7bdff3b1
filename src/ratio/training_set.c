#include "ratio/training_set.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "data/folds.h"

fdiv_status fdiv_subfolds_deal(fdiv_job *job, const fdiv_pair *pair, double unit_size,
                               fdiv_subfolds *subfolds)
{
    *subfolds = (fdiv_subfolds){pair, FDIV_NEW(job, uint8_t, fdiv_pooled_rows(pair)),
                                fdiv_has_weights(&pair->units) ? INFINITY : unit_size, unit_size};
    fdiv_folds folds;
    FDIV_TRY(fdiv_folds_deal(job, &pair->units, FDIV_SUBFOLDS, &folds));
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < pair->side[side].rows; i++)
            subfolds->of_row[row++] = (uint8_t)fdiv_fold_of(&folds, (int)side, i);
    return FDIV_OK;
}

static size_t first_row(const fdiv_pair *pair, int side)
{
    return side == FDIV_P ? 0 : pair->side[FDIV_P].rows;
}

static inline bool serves_features(const uint8_t *subfolds, const fdiv_side_units *units,
                                   size_t row)
{
    return !fdiv_has_negligible_weight(units, row) && subfolds[row] < FDIV_HOLDOUT;
}

fdiv_status fdiv_rows_for_features(fdiv_job *job, fdiv_subfolds subfolds, int side, fdiv_rows *rows)
{
    const uint8_t *of_row = subfolds.of_row + first_row(subfolds.pair, side);
    const fdiv_side_units units = subfolds.pair->units.side[side];
    size_t usable = 0, count = 0;
    for (size_t i = 0; i < subfolds.pair->side[side].rows; i++)
        usable += serves_features(of_row, &units, i);
    size_t most = fdiv_min(subfolds.pair->width <= 32 ? 4096 : 2048, usable);
    uint32_t *picks = FDIV_NEW(job, uint32_t, most);
    fdiv_random random = fdiv_random_stream(job->seed, "features", (uint64_t)side);
    fdiv_random_stratified(&random, usable, picks, most);
    for (uint32_t i = 0, rank = 0; count < most; i++)
        if ((rank += serves_features(of_row, &units, i)) > picks[count])
            picks[count++] = i;
    *rows = (fdiv_rows){picks, 0, count};
    return FDIV_OK;
}

/* How many rows of each side to take. Past these, more rows improve a critic too little to be worth
 * their time and memory; they are still scored. */
static void choose_sizes(const fdiv_pair *pair, const fdiv_rows *usable, size_t features,
                         size_t sizes[FDIV_SIDES])
{
    const size_t most_rows = 1 << 18, few_rows = 1 << 14, most_imbalance = 40;
    size_t n = usable[FDIV_P].count, m = usable[FDIV_Q].count;
    size_t most_numbers = 8000000 + (n + m) * pair->width;
    size_t total = fdiv_min(most_rows, fdiv_max(most_numbers / features, 1024));
    size_t smaller = fdiv_min(fdiv_min(n, m), total / 2);
    size_t larger = fdiv_min(total - smaller, fdiv_max(most_imbalance * smaller, few_rows));
    sizes[FDIV_P] = n <= m ? smaller : fdiv_min(n, larger);
    sizes[FDIV_Q] = n <= m ? fdiv_min(m, larger) : smaller;
}

/* Fills in all but the features. */
static fdiv_status choose_rows(fdiv_job *job, fdiv_subfolds subfolds, size_t features,
                               fdiv_training_set *set)
{
    const fdiv_pair *pair = subfolds.pair;
    const fdiv_side_units *units = pair->units.side;
    size_t sizes[FDIV_SIDES], rows_in[FDIV_SUBFOLDS] = {0}, ends[FDIV_SUBFOLDS];
    fdiv_rows usable[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_rows_with_weight(job, &units[side], pair->side[side].rows, &usable[side]));
    choose_sizes(pair, usable, features, sizes);
    size_t count = sizes[FDIV_P] + sizes[FDIV_Q],
           padded = count + (size_t)FDIV_SUBFOLDS * FDIV_MAX_LANES;
    uint32_t *chosen = FDIV_NEW(job, uint32_t, count);
    set->source = FDIV_NEW(job, uint32_t, padded);
    set->side = FDIV_NEW(job, float, padded);
    fdiv_random random = fdiv_random_stream(job->seed, "training set", 0);
    fdiv_random_stratified(&random, usable[FDIV_P].count, chosen, sizes[FDIV_P]);
    fdiv_random_stratified(&random, usable[FDIV_Q].count, chosen + sizes[FDIV_P], sizes[FDIV_Q]);
    for (size_t i = 0; i < count; i++) {
        int side = i >= sizes[FDIV_P];
        chosen[i] = (uint32_t)(first_row(pair, side) + fdiv_row_of(usable[side], chosen[i]));
        rows_in[subfolds.of_row[chosen[i]]]++;
    }
    fdiv_random_shuffle(&random, chosen, count);
    for (size_t subfold = 0; subfold < FDIV_SUBFOLDS; subfold++) {
        ends[subfold] = set->starts[subfold];
        set->starts[subfold + 1] = ends[subfold] + fdiv_round_up(rows_in[subfold], FDIV_MAX_LANES);
    }
    for (size_t i = 0; i < count; i++) {
        int side = chosen[i] >= pair->side[FDIV_P].rows;
        size_t subfold = subfolds.of_row[chosen[i]], at = ends[subfold]++;
        double weight = fdiv_effective_weight(&units[side], chosen[i] - first_row(pair, side));
        set->source[at] = chosen[i];
        set->side[at] = (float)(side == FDIV_P ? weight : -weight);
        set->counts[subfold][side] += weight;
        set->mean_weight += weight;
    }
    set->mean_weight /= (double)count;
    return FDIV_OK;
}

typedef struct {
    const fdiv_pair *pair;
    const fdiv_features *features;
    const fdiv_training_set *set;
    float *out;
} mapping;

enum { rows_at_once = 64, rows_a_task = 16 * rows_at_once };

/* A column sets at most one indicator for its label or missing value, and one for its atom. */
static fdiv_status start_indicators(fdiv_job *job, const fdiv_features *features,
                                    fdiv_training_set *set)
{
    const fdiv_feature_map *map = &features->map;
    size_t slots = 0;
    for (const fdiv_column_map *it = map->column; it < map->column + map->columns; it++)
        slots += (size_t)(it->one_hot || it->flags_missing) + it->has_atom;
    if (slots > 0 && features->layout.indicators.count >= 4 * slots)
        set->indicators = (fdiv_sparse_indicators){
            slots, FDIV_NEW(job, uint32_t, slots * set->rows.count), (float)map->indicator};
    return FDIV_OK;
}

static void list_indicators(const fdiv_training_set *set, const float *mapped,
                            const uint32_t *places, size_t count)
{
    const fdiv_sparse_indicators sparse = set->indicators;
    const fdiv_span span = set->layout->indicators;
    uint32_t filled[rows_at_once] = {0};
    for (size_t f = span.first; sparse.slots && f < span.first + span.count; f++)
        for (size_t i = 0; i < count; i++)
            if (mapped[f * rows_at_once + i] != 0)
                sparse.features[places[i] * sparse.slots + filled[i]++] = (uint32_t)f + 1;
}

/* Maps one side's rows among a few of the training set's, and moves them to their places. */
static void map_side(const mapping *map, int side, size_t first, float *mapped)
{
    const fdiv_training_set *set = map->set;
    uint32_t picks[rows_at_once], places[rows_at_once] = {0};
    size_t count = 0;
    for (size_t i = first; i < fdiv_min(first + rows_at_once, set->rows.count); i++) {
        places[count] = (uint32_t)i;
        picks[count] = set->source[i] - (uint32_t)first_row(map->pair, side);
        count += (side == FDIV_P ? set->side[i] : -set->side[i]) > 0;
    }
    fdiv_features_compute(map->features, &map->pair->side[side], (fdiv_rows){picks, 0, count},
                          mapped, rows_at_once);
    for (size_t f = 0; f < set->rows.width; f++)
        for (size_t i = 0; i < count; i++)
            map->out[f * set->rows.pitch + places[i]] = mapped[f * rows_at_once + i];
    list_indicators(set, mapped, places, count);
}

static fdiv_status map_rows(fdiv_job *job, void *context, size_t index)
{
    const mapping *map = context;
    float *mapped = FDIV_ALLOCATE(job, map->set->rows.width, rows_at_once * sizeof(float));
    size_t end = fdiv_min((index + 1) * rows_a_task, map->set->rows.count);
    for (size_t first = index * rows_a_task; first < end; first += rows_at_once) {
        map_side(map, FDIV_P, first, mapped);
        map_side(map, FDIV_Q, first, mapped);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_training_set_build(fdiv_job *job, fdiv_subfolds subfolds,
                                    const fdiv_features *features, fdiv_training_set *set)
{
    size_t width = features->layout.count;
    *set = (fdiv_training_set){.layout = &features->layout, .subfolds = subfolds};
    FDIV_TRY(choose_rows(job, subfolds, width, set));
    size_t count = set->starts[FDIV_SUBFOLDS];
    /* An odd number of cache lines, so that features do not clash. */
    size_t pitch = count | FDIV_MAX_LANES;
    mapping map = {subfolds.pair, features, set, FDIV_ALLOCATE(job, width, pitch * sizeof(float))};
    set->rows = (fdiv_tile){map.out, pitch, width, count};
    FDIV_TRY(start_indicators(job, features, set));
    size_t tasks = fdiv_pieces(count, rows_a_task);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tasks, 5 * (double)(width * count)), tasks,
                           map_rows, &map));
    return fdiv_features_bin(job, features, set->rows, set->side, set->starts[FDIV_HOLDOUT],
                             &set->binned);
}
