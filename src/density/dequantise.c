#include "density/dequantise.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { FIRST, REFERENCE };
enum { few_values = 8 };

/* The pooled rows with one value. */
typedef struct {
    double value, weight[2];
    uint32_t first, rows[2];
    bool is_tied[2]; /* among three units or more: fewer may be duplicates, or a chain's repeats */
    bool is_atom;
} run;

typedef struct {
    fdiv_tied_column tied;
    uint32_t *order; /* of the pooled rows */
    run *runs;
    size_t count;
} runs;

static int side_of(const runs *all, size_t *row)
{
    size_t first = all->tied.count > 1 ? all->tied.sides[0].count : 0;
    int side = *row >= first;
    *row -= side ? first : 0;
    return side;
}

static fdiv_points *points_of(const runs *all, int side)
{
    return &all->tied.sides[side ? all->tied.count - 1 : 0];
}

/* Leaves no runs where a quick sort shows no ties. */
static fdiv_status find_runs(fdiv_job *job, runs *all)
{
    size_t count = 0, distinct = 1;
    double *values = FDIV_NEW(job, double, 3 * (all->tied.sides->pitch + points_of(all, 1)->pitch));
    for (const fdiv_points *side = all->tied.sides; side <= points_of(all, 1);
         count += side++->count)
        memcpy(values + count, fdiv_points_column(side, all->tied.column),
               side->count * sizeof *values);
    double *sorted = memcpy(values + count, values, count * sizeof *values);
    FDIV_TRY(fdiv_sort_in_job(job, sorted, count, sorted + count));
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    bool has_triple = sorted[0] < all->tied.low || sorted[count - 1] > all->tied.high;
    for (size_t i = 2; i < count; i++)
        has_triple |= sorted[i] == sorted[i - 2];
    if (!has_triple)
        return FDIV_OK;
    all->order = FDIV_NEW(job, uint32_t, count);
    all->runs = FDIV_NEW(job, run, distinct + 1);
    for (uint32_t i = 0; i < count; i++) {
        all->order[i] = i;
        values[i] += 0.0; /* -0 is 0 */
    }
    FDIV_TRY(fdiv_sort_by_key(job, values, all->order, count));
    uint32_t seen[2][2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || sorted[i] != sorted[i - 1])
            all->runs[all->count++] = (run){sorted[i], .first = i};
        run *it = &all->runs[all->count - 1];
        size_t row = all->order[i];
        int side = side_of(all, &row);
        uint32_t unit = points_of(all, side)->units[row], *two = seen[side];
        if (it->rows[side]++ == 0)
            two[0] = two[1] = unit;
        two[1] = two[1] == two[0] ? unit : two[1];
        it->is_tied[side] |= unit != two[0] && unit != two[1];
        it->weight[side] += points_of(all, side)->weights[row];
    }
    all->runs[all->count].first = (uint32_t)count;
    return FDIV_OK;
}

/* An atom is far commoner than the side's values on either hand. On a lattice, none is. */
static void mark_atoms(const runs *all, int side)
{
    const double ratio = FDIV_TUNED(dequantise_atom_ratio);
    run *last = NULL;
    uint32_t before = 1;
    for (run *it = all->runs; it <= all->runs + all->count; it++) {
        bool is_end = it == all->runs + all->count;
        bool is_code = !is_end && (it->value < all->tied.low || it->value > all->tied.high);
        it->is_atom |= is_code;
        if (!is_end && (is_code || it->rows[side] == 0))
            continue;
        if (last && last->is_tied[side])
            last->is_atom |= last->rows[side] >= ratio * (fmax(before, it->rows[side]) + 1);
        before = last ? last->rows[side] : 1;
        last = it;
    }
}

/* Whether, in the middle half of the first side, one side's values tie and the other's miss them.
 */
static bool has_own_lattice(const runs *all)
{
    double total = 0, below = 0, rows[2] = {0}, tied[2] = {0}, shared[2] = {0};
    for (const run *it = all->runs; it < all->runs + all->count; it++)
        total += it->is_atom ? 0 : it->rows[FIRST];
    for (const run *it = all->runs; it < all->runs + all->count; it++) {
        if (it->is_atom || (below += it->rows[FIRST]) < total / 4)
            continue;
        for (int side = 0; side < 2; side++) {
            rows[side] += it->rows[side];
            tied[side] += it->is_tied[side] ? it->rows[side] : 0;
            shared[side] += it->rows[!side] ? it->rows[side] : 0;
        }
        if (below > 3 * total / 4)
            break;
    }
    return (tied[FIRST] > rows[FIRST] / 2 && shared[REFERENCE] <= rows[REFERENCE] / 5) ||
           (tied[REFERENCE] > rows[REFERENCE] / 2 && shared[FIRST] < rows[FIRST] / 5);
}

/* The length that holds a unit of the reference's weight, among its other values around an atom.
 * It is 0 if there are too few. */
static double length_a_weight(const runs *all, size_t atom, double continuous)
{
    double ends[2] = {NAN, NAN}, weight = 0;
    for (int step = -1; step <= 1; step += 2) {
        double taken = 0;
        for (size_t k = atom; k < all->count && taken < continuous / 5; k += (size_t)step) {
            const run *it = &all->runs[k];
            if (it->is_atom || it->rows[REFERENCE] == 0)
                continue;
            taken += it->weight[REFERENCE];
            ends[0] = fmin(ends[0], it->value);
            ends[1] = fmax(ends[1], it->value);
        }
        weight += taken;
    }
    return ends[1] > ends[0] ? (ends[1] - ends[0]) / weight : 0;
}

/* From a value towards the next, half of the way. That stays near the other half's length. */
static double half_cell(const runs *all, size_t k, int step)
{
    double gaps[2] = {NAN, NAN};
    for (int other = 0; other < 2; other++) {
        size_t next = k + (size_t)(other ? -step : step);
        if (next < all->count && all->runs[next].value >= all->tied.low &&
            all->runs[next].value <= all->tied.high)
            gaps[other] = fabs(all->runs[next].value - all->runs[k].value);
    }
    return isnan(gaps[0]) ? fmax(gaps[1], 0) / 2 : fmin(gaps[0], 3 * gaps[1]) / 2;
}

static void spread(const runs *all, size_t k, double from, double length, bool to_scores,
                   fdiv_random *random)
{
    for (size_t i = all->runs[k].first; i < all->runs[k + 1].first; i++) {
        size_t row = all->order[i];
        if (all->runs[k].is_atom || all->count <= few_values)
            all->tied.patterns[row] =
                fdiv_mix(all->tied.patterns[row] + (all->tied.column << 32) + k + 1);
        fdiv_points *points = points_of(all, side_of(all, &row));
        double x = from + length * fdiv_random_uniform(random);
        fdiv_points_column(points, all->tied.column)[row] =
            to_scores ? fdiv_normal_quantile(fdiv_clamp(x, 1e-12, 1 - 1e-12)) : x;
        if (all->runs[k].is_atom && all->runs[k].rows[REFERENCE] == 0)
            points->weights[row] = 0;
    }
}

/* A value on a lattice fills its cell. An atom opens a gap, as long as makes the reference's
 * density there like that around it. Where all values are atoms, the reference becomes standard
 * normal. */
static fdiv_status spread_runs(fdiv_job *job, const runs *all, fdiv_dequantised *found)
{
    fdiv_random random = fdiv_random_stream(job->seed, "dequantisation", all->tied.column);
    double totals[2] = {0}, continuous = 0, shift = 0;
    for (const run *it = all->runs; it < all->runs + all->count; it++) {
        totals[FIRST] += it->weight[FIRST];
        totals[REFERENCE] += it->weight[REFERENCE];
        continuous += it->is_atom ? 0 : it->weight[REFERENCE];
    }
    bool is_discrete = length_a_weight(all, 0, 5 * continuous) == 0;
    for (size_t k = 0; k < all->count; k++) {
        run *it = &all->runs[k];
        double weight = it->weight[REFERENCE];
        it->is_atom |= is_discrete;
        if (it->is_atom && weight > 0 && totals[FIRST] > 0)
            found->variance +=
                fdiv_square(it->weight[FIRST] / totals[FIRST] - weight / totals[REFERENCE]) /
                weight;
        if (is_discrete) {
            spread(all, k, shift, weight / totals[REFERENCE], true, &random);
            shift += weight / totals[REFERENCE];
            continue;
        }
        double value = fdiv_clamp(it->value, all->tied.low, all->tied.high), below = 0, length = 0;
        if (value == it->value)
            length = (below = half_cell(all, k, -1)) + half_cell(all, k, 1);
        double added = it->is_atom && weight > 0
                           ? fmax(weight * length_a_weight(all, k, continuous) - length, 0)
                           : 0;
        spread(all, k, value + shift - below, length + added, false, &random);
        shift += added;
        int first = all->tied.count > 1 ? FIRST : REFERENCE;
        found->jitter += it->weight[first] / totals[first] * length * length / 12;
        if (it->is_atom)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_dequantise(fdiv_job *job, fdiv_tied_column tied, fdiv_dequantised *found)
{
    fdiv_arena mark = job->arena;
    runs all = {.tied = tied};
    FDIV_TRY(find_runs(job, &all));
    *found = (fdiv_dequantised){0};
    if (all.count > 0) {
        found->has_ties = 4 * all.count < all.runs[all.count].first;
        mark_atoms(&all, FIRST);
        mark_atoms(&all, REFERENCE);
        found->is_beyond = tied.count > 1 && has_own_lattice(&all);
        FDIV_TRY(spread_runs(job, &all, found));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
