#include "rank/design.h"

#include "base/numeric.h"
#include "base/random.h"

typedef struct {
    double weight[FDIV_SIDES], chance; /* the chance stays 0 if the unit is left out */
    uint32_t size[FDIV_SIDES], number;
} unit_totals;

typedef struct {
    const fdiv_units *units;
    unit_totals *totals; /* NULL where rows are independent */
    double wanted[FDIV_SIDES];
    double most[FDIV_SIDES];     /* the rows to take of one unit */
    double expected[FDIV_SIDES]; /* the rows that will be taken, or more */
    fdiv_random random;
    fdiv_design *design;
} sampling;

/* Blocks are walked a block at a time, and other units a row at a time. */
static size_t end_of_run(const fdiv_side_units *units, size_t row)
{
    return units->of_row ? row + 1 : fdiv_min(row + units->block, units->rows);
}

static void sum_units(const fdiv_side_units *units, int side, unit_totals *totals)
{
    for (size_t row = 0, end = 0; row < units->rows; row = end) {
        unit_totals *unit = &totals[fdiv_unit_of(units, row)];
        end = end_of_run(units, row);
        unit->size[side] += (uint32_t)(end - row);
        unit->weight[side] += units->weights ? 0 : (double)(end - row);
        for (size_t i = row; units->weights && i < end; i++)
            unit->weight[side] += units->weights[i];
    }
}

static double rows_to_take(const sampling *work, const unit_totals *unit, int side)
{
    return unit->size[side] < work->most[side] ? unit->size[side] : work->most[side];
}

static bool is_cluster(const unit_totals *unit)
{
    return unit->size[FDIV_P] + unit->size[FDIV_Q] > 1;
}

static void choose_units(sampling *work)
{
    const double enough_units = 64, surely_some = 24, few_rows = 8;
    unit_totals *end = work->totals + work->units->count;
    double rate[FDIV_SIDES], chosen[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *own = &work->units->side[side];
        bool takes_all = (double)own->rows <= work->wanted[side];
        work->most[side] =
            takes_all ? INFINITY : work->wanted[side] / fmin((double)own->count, enough_units);
        if (own->weights) /* one unit may hold all of the weight, and must not come out empty */
            work->most[side] = fmax(work->most[side], surely_some);
        sum_units(own, side, work->totals);
        double cost = 0;
        for (const unit_totals *unit = work->totals; unit < end; unit++)
            cost += unit->weight[side] * rows_to_take(work, unit, side);
        rate[side] =
            takes_all || (double)own->count <= enough_units ? INFINITY : work->wanted[side] / cost;
        work->expected[side] = 0;
    }
    for (unit_totals *unit = work->totals; unit < end; unit++) {
        double chance = 0;
        for (int side = 0; side < FDIV_SIDES; side++) {
            double own = isinf(rate[side]) ? unit->size[side] : rate[side] * unit->weight[side];
            chance = own > chance ? own : chance;
        }
        if (chance < 1 && fdiv_random_uniform(&work->random) > chance)
            continue;
        unit->chance = fmin(chance, 1);
        unit->number = is_cluster(unit) ? (uint32_t)work->design->clusters++ : 0;
        for (int side = 0; side < FDIV_SIDES; side++) {
            work->expected[side] += rows_to_take(work, unit, side);
            chosen[side] += unit->size[side] > 0;
        }
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        if (work->expected[side] > 2 * work->wanted[side]) { /* the other side chose the units */
            work->most[side] =
                fmin(work->most[side], fmax(work->wanted[side] / chosen[side], few_rows));
            work->expected[side] = fmin(work->expected[side], work->most[side] * chosen[side]);
        }
    work->design->units = work->design->clusters;
}

/* The row has this `chance` of being taken, once its unit is. */
static fdiv_sampled_row describe_row(const sampling *work, int side, double weight, double chance,
                                     const unit_totals *unit)
{
    const double most_leverage = 0.9;
    double per_row = 1 / (double)work->units->side[side].rows, share = weight * per_row;
    double stands_for = share / (chance * unit->chance);
    double factor =
        share /
        (chance * sqrt(unit->chance * (1 - fmin(unit->weight[side] * per_row, most_leverage))));
    return (fdiv_sampled_row){stands_for, stands_for * share / (1 - fmin(share, most_leverage)),
                              factor * factor * (1 - chance), factor,
                              is_cluster(unit) ? unit->number : (uint32_t)work->design->units++};
}

/* The row in which the weights from this `row` on first add up to `length`. */
static size_t pass_weight(const fdiv_side_units *units, size_t row, double length)
{
    const double *w = units->weights;
    if (!w)
        return row + (size_t)length;
    for (; row + 4 <= units->rows; row += 4) {
        double four = (w[row] + w[row + 1]) + (w[row + 2] + w[row + 3]);
        if (four >= length)
            break;
        length -= four;
    }
    for (; row < units->rows && w[row] < length; row++)
        length -= w[row];
    return row;
}

/* Takes the rows that a Poisson process hits, where each is as long as its weight. So most rows
 * need no random number, and are passed several at a time. */
static void take_single_rows(sampling *work, int side, uint32_t *picks, size_t room)
{
    const fdiv_side_units *own = &work->units->side[side];
    double rate = work->wanted[side] / (double)own->rows;
    size_t count = 0;
    for (size_t row = 0; count < room; row++) {
        if (rate < 1)
            row = pass_weight(own, row, -log(fdiv_random_uniform(&work->random)) / rate);
        if (row >= own->rows)
            break;
        double weight = fdiv_weight_of(own, row);
        unit_totals unit = {{weight, weight}, rate < 1 ? -expm1(-rate * weight) : 1, {1, 0}, 0};
        picks[count] = (uint32_t)row;
        work->design->rows[side][count++] = describe_row(work, side, weight, 1, &unit);
    }
    work->design->count[side] = count;
}

static void take_rows_of_units(sampling *work, int side, uint32_t *picks, size_t room)
{
    const fdiv_side_units *own = &work->units->side[side];
    size_t count = 0;
    for (size_t first = 0, end = 0; first < own->rows; first = end) {
        const unit_totals *unit = &work->totals[fdiv_unit_of(own, first)];
        end = end_of_run(own, first);
        if (unit->chance == 0)
            continue;
        bool takes_all = unit->size[side] <= work->most[side];
        double rate = unit->weight[side] > 0 ? work->most[side] / unit->weight[side] : 0;
        for (size_t row = first; row < end && count < room; row++) {
            double weight = fdiv_weight_of(own, row), chance = takes_all ? 1 : rate * weight;
            if (chance < 1 && fdiv_random_uniform(&work->random) > chance)
                continue;
            picks[count] = (uint32_t)row;
            work->design->rows[side][count++] =
                describe_row(work, side, weight, fmin(chance, 1), unit);
        }
    }
    work->design->count[side] = count;
}

/* As if each unit's variance went with its squared weight. G equal units give G - 1. */
static fdiv_status find_freedom(fdiv_job *job, fdiv_design *design, int side)
{
    fdiv_arena mark = job->arena;
    double *sums = FDIV_NEW(job, double, design->units), squares = 0, fourths = 0, present = 0;
    for (size_t i = 0; i < design->count[side]; i++)
        sums[design->rows[side][i].unit] += design->rows[side][i].factor;
    for (size_t unit = 0; unit < design->units; unit++) {
        squares += fdiv_square(sums[unit]);
        fourths += fdiv_square(fdiv_square(sums[unit]));
        present += sums[unit] > 0;
    }
    const double least = 3; /* the heaviest units seldom hold all of the variance */
    design->freedom[side] =
        fmax(fmax(squares * squares / fourths - 1, fmin(present - 1, least)), 1);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_design_sample(fdiv_job *job, const fdiv_units *units,
                               const size_t wanted[FDIV_SIDES], fdiv_views *views)
{
    sampling work = {.units = units,
                     .random = fdiv_random_stream(0, "influence sample", 0),
                     .design = FDIV_NEW(job, fdiv_design, 1)};
    for (int side = 0; side < FDIV_SIDES; side++)
        work.expected[side] = work.wanted[side] = (double)wanted[side];
    if (!fdiv_rows_are_independent(units)) {
        work.totals = FDIV_NEW(job, unit_totals, units->count);
        choose_units(&work);
    }
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t room = fdiv_min((size_t)(work.expected[side] + 8 * sqrt(work.expected[side])) + 16,
                               units->side[side].rows);
        uint32_t *picks = FDIV_NEW(job, uint32_t, room);
        work.design->rows[side] = FDIV_NEW(job, fdiv_sampled_row, room);
        (work.totals ? take_rows_of_units : take_single_rows)(&work, side, picks, room);
        views->sample[side].rows = (fdiv_rows){picks, 0, work.design->count[side]};
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(find_freedom(job, work.design, side));
    views->design = work.design;
    return FDIV_OK;
}

fdiv_status fdiv_design_measure(fdiv_job *job, const fdiv_design *design, const fdiv_units *units,
                                double *const influence[FDIV_SIDES], fdiv_design_variance *found)
{
    fdiv_arena mark = job->arena;
    double *sums[FDIV_SIDES], of_units[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *own = &units->side[side];
        double of_row = 0, alone = 0, noise = 0;
        sums[side] = FDIV_NEW(job, double, design->units);
        for (size_t i = 0; i < design->count[side]; i++) {
            const fdiv_sampled_row *row = &design->rows[side][i];
            double square = fdiv_square(influence[side][i]);
            of_row += row->stands_for * square;
            alone += row->alone * square;
            noise += row->noise * square;
            sums[side][row->unit] += row->factor * influence[side][i];
        }
        double squares = fdiv_dot(sums[side], sums[side], design->units),
               per_root = 1 / sqrt(squares);
        of_units[side] = squares - noise;
        found->skewness[side] = 0;
        for (size_t unit = 0; own->weights && squares > 0 && unit < design->units; unit++)
            found->skewness[side] +=
                fdiv_square(sums[side][unit] * per_root) * sums[side][unit] * per_root;
        found->of_row[side] = of_row;
        found->error[side] =
            of_row > 0 ? sqrt(2 / design->freedom[side]) * noise * (double)own->rows / of_row : 0;
        found->design_effect[side] = own->count < 2 ? fdiv_assumed_design_effect(own)
                                     : of_row > 0
                                         ? fmax(of_units[side], alone) * (double)own->rows / of_row
                                         : own->mean_square_weight;
    }
    bool both_vary = of_units[FDIV_P] > 0 && of_units[FDIV_Q] > 0;
    found->correlation = both_vary
                             ? fdiv_clamp(fdiv_dot(sums[FDIV_P], sums[FDIV_Q], design->units) /
                                              (sqrt(of_units[FDIV_P]) * sqrt(of_units[FDIV_Q])),
                                          -1, 1)
                             : 0;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
