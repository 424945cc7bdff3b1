#include "ratio/relation_choice.h"

#include "base/numeric.h"
#include "data/subsample.h"
#include "features/relation_search.h"
#include "inference/tuning.h"
#include "kernels/learning.h"

/* The larger of the squared z-scores for a difference between the sides in the feature's mean, and
 * in that of its square. */
static double compare_sides(const fdiv_relation *relation, const fdiv_pair *pair,
                            const fdiv_rows *rows)
{
    double sums[FDIV_SIDES][2] = {0}, squares[2] = {0}, most = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t first = 0; first < rows[side].count; first += FDIV_TILE) {
            float x[FDIV_TILE];
            fdiv_rows tile = fdiv_rows_from(rows[side], first, FDIV_TILE);
            fdiv_relation_apply(relation, &pair->side[side], tile, x);
            for (size_t i = 0; i < tile.count; i++) {
                double square = fdiv_square(x[i]);
                sums[side][0] += x[i], sums[side][1] += square;
                squares[0] += square, squares[1] += square * square;
            }
        }
    double n = (double)rows[FDIV_P].count, m = (double)rows[FDIV_Q].count;
    for (size_t k = 0; k < 2; k++) {
        double variance =
            squares[k] / (n + m) - fdiv_square((sums[FDIV_P][k] + sums[FDIV_Q][k]) / (n + m));
        most = fmax(most, fdiv_square(sums[FDIV_P][k] / n - sums[FDIV_Q][k] / m) /
                              ((variance + 1e-9) * (1 / n + 1 / m)));
    }
    return most;
}

fdiv_status fdiv_choose_relations(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                  fdiv_relation *chosen, size_t *count)
{
    size_t total = rows[FDIV_P].count + rows[FDIV_Q].count, found = 0;
    uint32_t *picks = NULL;
    FDIV_TRY(fdiv_random_order(job, "relations", 0, total, total, &picks));
    const fdiv_relation_input input = {pair, NULL, rows, picks, total};
    fdiv_relation relations[FDIV_MOST_FOUND_RELATIONS];
    double merits[FDIV_MOST_FOUND_RELATIONS] = {0};
    FDIV_TRY(fdiv_relation_search(job, &input, relations, &found));
    for (size_t k = 0; k < found; k++)
        merits[k] = compare_sides(&relations[k], pair, rows);
    for (*count = 0; *count < FDIV_MOST_RELATIONS;) {
        size_t best = fdiv_argmax(merits, found);
        if (!(merits[best] > FDIV_TUNED(relation_least_merit)))
            break;
        merits[best] = 0;
        chosen[(*count)++] = relations[best];
    }
    return FDIV_OK;
}
