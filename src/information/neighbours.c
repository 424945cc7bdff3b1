#include "information/neighbours.h"

#include "base/numeric.h"
#include "base/random.h"
#include "inference/tuning.h"

/* The drawn rows that have one value of X, and the last of them. */
typedef struct {
    uint32_t rows, row;
} at_value;

static double heaviest_unit(const fdiv_fit_rows *rows)
{
    double most = 1, weight = 0;
    for (size_t i = 0; rows->units && i < rows->rows; i++) {
        weight = rows->weights[i] + (i > 0 && rows->units[i] == rows->units[i - 1] ? weight : 0);
        most = fmax(most, weight);
    }
    return most;
}

/* Independent draws from the weighted rows, by rejection: at most one row of each unit. */
static void draw_rows(const fdiv_grid_input *in, fdiv_random *random, at_value *drawn)
{
    const fdiv_fit_rows *rows = in->rows;
    double most = heaviest_unit(rows), left = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        if (rows->units) {
            bool is_first = i == 0 || rows->units[i] != rows->units[i - 1];
            double before = is_first ? most * fdiv_random_uniform(random) : left;
            left = before - rows->weights[i];
            if (before < 0 || left >= 0)
                continue;
        }
        at_value *it = &drawn[rows->codes[in->x_variable][i]];
        *it = (at_value){it->rows + 1, (uint32_t)i};
    }
}

/* With the atoms first, and ties broken at random. */
static double rank_of(const fdiv_grid_input *in, size_t row, fdiv_random *random)
{
    const fdiv_axis *y = in->y;
    fdiv_place place = fdiv_y_place(in, row);
    double tied = y->weights[in->rows->codes[!in->x_variable][row]], below = 0;
    for (size_t atom = 0; atom < place.first; atom++)
        below += y->bins[0][atom].weight;
    if (place.first == y->atoms) {
        tied = in->residuals ? 0 : tied;
        below += place.rank * 0x1p-32 * y->ranked - tied / 2;
    }
    return (below + tied * fdiv_random_uniform(random)) / in->rows->weight;
}

fdiv_status fdiv_information_in_neighbours(fdiv_job *job, const fdiv_grid_input *input,
                                           double known, fdiv_information_term *term)
{
    enum { FEWEST_PAIRS = 12, MOST_PAIRS = 2048 };
    const double null_mean = 1.5, null_variance = 1.25, slack = log(2 * M_PI) - null_mean;
    const fdiv_codes *codes = input->x->codes;
    *term = (fdiv_information_term){0};
    if (codes->are_labels)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    fdiv_random random = fdiv_random_stream(job->seed, "nearest neighbours", 0);
    at_value *drawn = FDIV_NEW(job, at_value, codes->count);
    double *x = FDIV_NEW(job, double, codes->count), all = 0, sum = 0, pairs = 0;
    size_t untied = 0;
    draw_rows(input, &random, drawn);
    for (size_t code = 0; code < codes->count; code++) {
        all += drawn[code].rows;
        if (drawn[code].rows == 1 && fdiv_is_ranked(input->x, code))
            x[untied] = codes->values[code], drawn[untied++] = drawn[code];
    }
    /* Mutual neighbours are the closest, and no row is in two such pairs. */
    for (size_t i = 1; i + 2 < untied; i += 1 + untied / (3 * MOST_PAIRS)) {
        double gap = x[i + 1] - x[i];
        if (!(gap < x[i] - x[i - 1] && gap <= x[i + 2] - x[i + 1]))
            continue;
        double rank = rank_of(input, drawn[i].row, &random);
        sum -= log(fabs(rank - rank_of(input, drawn[i + 1].row, &random)) + 1e-6) + null_mean;
        pairs++;
    }
    fdiv_arena_rewind(&job->arena, mark);
    if (pairs < FEWEST_PAIRS)
        return FDIV_OK;
    double share = (double)untied / all; /* tied rows are left to the histogram */
    double shown = share * sum / pairs - known, noise = share * share * null_variance / pairs;
    double excess = shown - fmin(known, slack);
    double least = FDIV_TUNED(neighbours_least);
    if (excess > fmax(FDIV_TUNED(neighbours_z) * sqrt(noise), least) && shown + known > 2 * least) {
        double value = fmax(shown - slack, excess / 2);
        *term = (fdiv_information_term){value, value, .noise = noise};
    }
    return fdiv_advance(job, 0);
}
