/* The chosen histogram as a critic. */
#include "information/grid.h"

#include "base/numeric.h"
#include "base/random.h"

struct fdiv_grid_entry {
    uint64_t key; /* 0 if empty */
    union {
        double weight; /* at first */
        fdiv_bin_scores scores;
    };
};

static struct fdiv_grid_entry *find(const fdiv_grid *grid, size_t x, size_t y, uint64_t *key)
{
    *key = (uint64_t)(x + 1) << 32 | y;
    size_t at = fdiv_mix(*key) & grid->mask;
    while (grid->entries[at].key && grid->entries[at].key != *key)
        at = (at + 1) & grid->mask;
    return &grid->entries[at];
}

static double expected_weight(const fdiv_grid *grid, size_t x, size_t y)
{
    const fdiv_grid_input *in = &grid->input;
    return in->x->bins[grid->levels[0]][x].weight * fdiv_y_margin(in, grid->levels[1], y).weight /
           in->rows->weight;
}

/* Whether none of the adjacent bins is occupied. Atoms and labels have no neighbours. */
static bool is_isolated(const fdiv_grid *grid, size_t x, size_t y)
{
    const fdiv_axis *axes[] = {grid->input.x, grid->input.y};
    uint64_t key = 0;
    for (int k = 0; k < 4; k++) {
        size_t bins[] = {x, y}, own = bins[k / 2], atoms = axes[k / 2]->atoms;
        bins[k / 2] = k % 2 ? own + 1 : own - 1;
        if (!axes[k / 2]->codes->are_labels && own >= atoms + (k % 2 == 0) &&
            find(grid, bins[0], bins[1], &key)->key)
            return false;
    }
    return true;
}

fdiv_status fdiv_grid_count(fdiv_job *job, fdiv_grid *grid)
{
    if (grid->is_empty)
        return FDIV_OK;
    const fdiv_grid_input *in = &grid->input;
    const fdiv_fit_rows *rows = in->rows;
    size_t bins = fdiv_axis_bins(in->x, grid->levels[0]) * fdiv_axis_bins(in->y, grid->levels[1]);
    for (grid->mask = 15; grid->mask < 3 * fdiv_min(bins, rows->rows);)
        grid->mask += grid->mask + 1;
    grid->entries = FDIV_NEW(job, struct fdiv_grid_entry, grid->mask + 1);
    /* Ratios that are gamma distributed with this shape have about the information that was found.
     */
    grid->prior = rows->design_effect / expm1(2 * fmax(grid->term.value, 1e-9));
    for (size_t i = 0; i < rows->rows; i++) {
        fdiv_place x = in->x->places[rows->codes[in->x_variable][i]];
        uint64_t key = 0;
        struct fdiv_grid_entry *entry =
            find(grid, fdiv_bin_at(x, grid->levels[0]),
                 fdiv_bin_at(fdiv_y_place(in, i), grid->levels[1]), &key);
        *entry = (struct fdiv_grid_entry){key, {entry->weight + fdiv_fit_weight(rows, i)}};
    }
    /* By Good and Turing's estimate, isolated empty bins have as much weight as such singletons,
     * which score as if they were empty. */
    double in_empty = rows->weight, in_singletons = rows->design_effect / 4;
    for (struct fdiv_grid_entry *it = grid->entries; it <= grid->entries + grid->mask; it++)
        if (it->key) {
            size_t x = (it->key >> 32) - 1, y = (uint32_t)it->key;
            double expected = expected_weight(grid, x, y);
            in_empty -= expected;
            double weight = it->weight, count = fmax(weight / rows->design_effect, 1);
            bool is_stray = count < 1.5 && is_isolated(grid, x, y);
            in_singletons += is_stray ? weight : 0;
            it->scores = (fdiv_bin_scores){
                is_stray ? NAN : logf((float)((weight + grid->prior) / (expected + grid->prior))),
                logf((float)(weight / expected)) - (float)(0.5 / count + (count < 1.5 ? 0.7 : 0))};
        }
    grid->empty = in_singletons / fmax(in_empty, 1e-9);
    return fdiv_advance(job, 0);
}

fdiv_bin_scores fdiv_grid_score(const fdiv_grid *grid, fdiv_place x, fdiv_place y)
{
    size_t a = fdiv_bin_at(x, grid->levels[0]), b = fdiv_bin_at(y, grid->levels[1]);
    uint64_t key = 0;
    const struct fdiv_grid_entry *entry = find(grid, a, b, &key);
    if (entry->key && !isnan(entry->scores.shrunk))
        return entry->scores;
    double prior = grid->prior + grid->input.rows->design_effect / 4;
    double ratio = prior / (expected_weight(grid, a, b) + prior);
    float score =
        logf((float)(ratio > grid->empty && is_isolated(grid, a, b) ? grid->empty : ratio));
    return (fdiv_bin_scores){score, entry->key ? entry->scores.term : score};
}
