#include "ratio/distances.h"

#include "base/algebra.h"
#include "base/random.h"
#include "data/sorted.h"
#include "data/weighted_rows.h"
#include "features/latent.h"
#include "inference/tuning.h"

enum { most_columns = 64, most_rows = 2048, rows_a_column = 4, most_sorted = 64 };

/* Some rows of the side, and then of the other. */
enum { OWN, OTHER };
typedef struct {
    int sides[2];
    fdiv_rows rows[2];
    fdiv_latent numbers[2]; /* on the other side's robust scale; 0 where one is missing */
    size_t logarithms;      /* the columns that hold them */
} sample;

static fdiv_status pick_rows(fdiv_job *job, const fdiv_pair *pair, int side, fdiv_rows *rows)
{
    fdiv_rows usable;
    FDIV_TRY(fdiv_rows_with_weight(job, &pair->units.side[side], pair->side[side].rows, &usable));
    size_t count = fdiv_min(usable.count, most_rows);
    uint32_t *picks = FDIV_NEW(job, uint32_t, count);
    fdiv_random random = fdiv_random_stream(job->seed, "distances", (uint64_t)side);
    fdiv_random_stratified(&random, usable.count, picks, count);
    for (size_t i = 0; i < count; i++)
        picks[i] = (uint32_t)fdiv_row_of(usable, picks[i]);
    *rows = (fdiv_rows){picks, 0, count};
    return FDIV_OK;
}

/* A column in which most values tie is left out. */
static void add_column(const fdiv_pair *pair, size_t j, bool takes_logs, double *values, sample *it)
{
    double room[2 * most_sorted];
    fdiv_values_copy(pair->side[it->sides[OTHER]].values[j], it->rows[OTHER], values);
    fdiv_sorted some = fdiv_sort_few(values, it->rows[OTHER].count, most_sorted, room);
    bool is_logged = takes_logs && fdiv_quantile(some, 0) > 0;
    for (size_t i = 0; is_logged && i < some.count; i++)
        some.values[i] = log(some.values[i]);
    fdiv_location_scale usual = fdiv_robust_scale(some);
    if (!isnormal(usual.scale))
        return;
    it->logarithms += is_logged;
    for (int s = OTHER; s >= OWN; s--) {
        if (s == OWN)
            fdiv_values_copy(pair->side[it->sides[s]].values[j], it->rows[s], values);
        float *out = fdiv_latent_column(it->numbers[s], it->numbers[s].width++);
        for (size_t i = 0; i < it->rows[s].count; i++) {
            double x = is_logged ? log(values[i]) : values[i];
            out[i] = isfinite(x) ? fdiv_to_latent((x - usual.centre) / usual.scale) : 0;
        }
    }
}

static fdiv_status square_distances(fdiv_job *job, const sample *it, float *squares[2])
{
    const double ridge = 1e-4; /* an exact relation would leave only rounding */
    fdiv_latent other = it->numbers[OTHER];
    fdiv_latent_moments moments;
    float *weights = FDIV_NEW(job, float, other.count);
    for (size_t i = 0; i < it->rows[OTHER].count; i++)
        weights[i] = 1;
    FDIV_TRY(fdiv_robust_weights(job, other, weights, &weights));
    FDIV_TRY(fdiv_moments_of(job, other, weights, &moments));
    float mean[most_columns], lower[most_columns * (most_columns + 1) / 2];
    for (size_t k = 0; k < other.width; k++) {
        moments.covariance[k * (other.width + 1)] += ridge;
        mean[k] = (float)moments.mean[k];
    }
    fdiv_whiten(moments.covariance, other.width);
    for (size_t k = 0, cell = 0; k < other.width; k++)
        for (size_t j = 0; j <= k; j++)
            lower[cell++] = (float)moments.covariance[k * other.width + j];
    for (int s = OWN; s <= OTHER; s++) {
        squares[s] = FDIV_NEW(job, float, it->numbers[s].count);
        fdiv_learning_kernels_for(job->isa)->distances(fdiv_latent_tile(it->numbers[s]), mean,
                                                       lower, squares[s]);
    }
    return FDIV_OK;
}

/* Under a normal distribution, a row's depth is half of its squared distance beyond the last. */
static fdiv_far_rows count_far_rows(const fdiv_pair *pair, const sample *it,
                                    float *const squares[2], double design_effect)
{
    double last = 0, total = 0, rows = 0, far = 0, depths = 0;
    for (size_t i = 0; i < it->rows[OTHER].count; i++) /* fmax here crashes GCC 12 for arm64 */
        last = squares[OTHER][i] > last ? squares[OTHER][i] : last;
    for (size_t i = 0; i < it->rows[OWN].count; i++) {
        double weight = fdiv_weight_of(&pair->units.side[it->sides[OWN]], it->rows[OWN].picks[i]);
        total += weight;
        if (!(squares[OWN][i] > FDIV_TUNED(distant_ratio) * last))
            continue;
        rows++;
        far += weight;
        depths += weight * fmin((squares[OWN][i] - last) / 2, FDIV_TUNED(distant_deepest));
    }
    double imbalance = fmax((double)it->rows[OWN].count / (double)it->rows[OTHER].count, 1);
    bool is_clear = rows > FDIV_TUNED(distant_fewest_rows) * imbalance * design_effect;
    return is_clear ? (fdiv_far_rows){far / total, depths / far} : (fdiv_far_rows){0};
}

fdiv_status fdiv_find_distant_rows(fdiv_job *job, const fdiv_pair *pair, int side,
                                   double design_effect, fdiv_far_rows *found)
{
    size_t width = 0;
    *found = (fdiv_far_rows){0};
    for (size_t j = 0; j < pair->width; j++)
        width += !pair->columns[j].labels;
    if (width < 2 || width > most_columns)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    sample it = {.sides = {side, !side}};
    double *values = FDIV_NEW(job, double, most_rows);
    for (int s = OWN; s <= OTHER; s++) {
        FDIV_TRY(pick_rows(job, pair, it.sides[s], &it.rows[s]));
        FDIV_TRY(fdiv_latent_new(job, width, it.rows[s].count, &it.numbers[s]));
    }
    /* Where there is no logarithm to take, the first pass is on the numbers already. */
    for (int pass = 0; pass == 0 || (pass == 1 && it.logarithms > 0); pass++) {
        float *squares[2];
        it.numbers[OWN].width = it.numbers[OTHER].width = 0;
        for (size_t j = 0; j < pair->width; j++)
            if (!pair->columns[j].labels)
                add_column(pair, j, pass == 0, values, &it);
        if (it.numbers->width < 2 || it.rows[OTHER].count < rows_a_column * it.numbers->width)
            break;
        FDIV_TRY(square_distances(job, &it, squares));
        *found = fdiv_deeper_of(*found, count_far_rows(pair, &it, squares, design_effect));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
