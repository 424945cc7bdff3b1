#include "jobs/curve.h"

#include "base/numeric.h"
#include "rank/rank.h"

enum { MOST_HALVINGS = 6 };
_Static_assert(MOST_HALVINGS + 1 <= FDIV_MOST_POINTS, "a point for each size");

typedef fdiv_curve_point point;
typedef fdiv_curve_series series;

static void add_points(const fdiv_method_input *input, const fdiv_method_estimate *estimates,
                       bool by_order, fdiv_curve *curves)
{
    const fdiv_table *side = input->pair->side;
    for (size_t d = 0; d < input->divergences.count; d++) {
        const fdiv_divergence *divergence = &input->divergences.items[d];
        fdiv_interval_estimate interval = estimates[d].interval;
        series *to = by_order ? &curves[d].by_order : &curves[d].by_rows;
        to->points[to->count++] = (point){{side[FDIV_P].rows, side[FDIV_Q].rows},
                                          estimates[d].order,
                                          fdiv_divergence_show(divergence, interval.value),
                                          fdiv_divergence_show(divergence, interval.low),
                                          fdiv_divergence_show(divergence, interval.high)};
    }
}

static fdiv_status estimate_again(fdiv_job *job, const fdiv_method *method,
                                  const fdiv_method_input *input, bool by_order, fdiv_curve *curves)
{
    size_t notes = job->shared->note_count;
    fdiv_method_estimate *estimates = FDIV_NEW(job, fdiv_method_estimate, input->divergences.count);
    FDIV_TRY(method->estimate(job, input, estimates));
    add_points(input, estimates, by_order, curves);
    job->shared->note_count = notes; /* the new notes are about other rows or orders */
    return FDIV_OK;
}

/* Halves the rows for as long as each side keeps enough of them, and of its units, to estimate. */
static size_t halvings_of(const fdiv_pair *pair)
{
    const size_t least_rows = 20, least_units = 8;
    size_t halvings = MOST_HALVINGS;
    for (const fdiv_side_units *side = pair->units.side; side < pair->units.side + FDIV_SIDES;
         side++)
        while (halvings &&
               (side->rows >> halvings < least_rows || side->count >> halvings < least_units))
            halvings--;
    return halvings;
}

static fdiv_status trace_rows(fdiv_job *job, const fdiv_method *method, fdiv_method_input input,
                              fdiv_curve *curves)
{
    const fdiv_pair *whole = input.pair;
    for (size_t halvings = halvings_of(whole); halvings > 0; halvings--) {
        fdiv_arena mark = job->arena;
        fdiv_pair subset;
        fdiv_rows rows[FDIV_SIDES];
        FDIV_TRY(fdiv_thin_units(job, &whole->units, (size_t)1 << halvings, rows));
        FDIV_TRY(fdiv_pair_take(job, whole, rows, &subset));
        input.pair = &subset;
        FDIV_TRY(estimate_again(job, method, &input, false, curves));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

static fdiv_status trace_orders(fdiv_job *job, const fdiv_method *method, fdiv_method_input input,
                                fdiv_curve *curves)
{
    size_t last = fdiv_max(input.order, fdiv_largest_order(&input.pair->units));
    last = fdiv_min(last, (size_t)1 << (FDIV_MOST_POINTS - 1));
    for (input.order = 1; input.order <= last; input.order *= 2) {
        fdiv_arena mark = job->arena;
        FDIV_TRY(estimate_again(job, method, &input, true, curves));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

fdiv_status fdiv_trace_curves(fdiv_job *job, const fdiv_method *method,
                              const fdiv_method_input *input, const fdiv_method_estimate *estimates,
                              fdiv_curve **curves)
{
    const fdiv_options *options = input->options;
    *curves = FDIV_NEW(job, fdiv_curve, input->divergences.count);
    FDIV_TRY(trace_rows(job, method, *input, *curves));
    add_points(input, estimates, false, *curves);
    if (method == &fdiv_method_rank && !input->pair->columns->labels)
        FDIV_TRY(trace_orders(job, method, *input, *curves));
    for (size_t d = 0; d < input->divergences.count; d++) {
        fdiv_curve *curve = *curves + d;
        double value = curve->by_rows.points[curve->by_rows.count - 1].value;
        curve->wanted_half_width = options->given.half_width ? options->half_width
                                   : isinf(value)            ? 0
                                                             : fmax(value / 20, 0.001);
        curve->directions_error = fmax(estimates[d].directions_error, 0);
    }
    return FDIV_OK;
}

static double half_width(const point *at)
{
    return isinf(at->high) ? INFINITY : fmax(at->high - at->value, at->value - at->low);
}

/* The last two doublings moved the value by no more than chance would. An estimate on a share s of
 * the rows differs from the whole's by sqrt(1/s - 1) of the whole's error. */
static bool has_settled(const series *rows)
{
    /* Keeps the two comparisons together near the interval's level. */
    const double multiplicity = 1.15;
    if (rows->count < 3)
        return false;
    const point *last = &rows->points[rows->count - 1];
    double allowed = multiplicity * half_width(last);
    return isfinite(allowed) && fabs(last[-1].value - last->value) <= allowed &&
           fabs(last[-2].value - last->value) <= sqrt(3) * allowed;
}

/* The rows' part of the half-width falls as one over their square root. The part from the choice
 * of directions, `fixed`, does not. */
static void put_rows_needed(fdiv_result *curve, const point *last, double wanted, double fixed)
{
    double of_rows = fdiv_square(half_width(last)) - fixed * fixed,
           allowed = wanted * wanted - fixed * fixed;
    fdiv_put_number(curve, "half_width", half_width(last));
    fdiv_put_number(curve, "wanted_half_width", wanted);
    double factor = allowed > 0 ? fmax(of_rows, 0) / allowed : INFINITY;
    if (!(factor * (double)fdiv_max(last->rows[FDIV_P], last->rows[FDIV_Q]) < 1e15)) {
        fdiv_put_nothing(curve, "rows_needed");
        return;
    }
    fdiv_result *needed = fdiv_put_list(curve, "rows_needed");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(needed, NULL, fdiv_max((size_t)ceil(factor * (double)last->rows[side]), 1));
}

static void put_series(fdiv_result *curve, const char *name, const series *points)
{
    fdiv_result *list = fdiv_put_list(curve, name);
    for (const point *at = points->points; at < points->points + points->count; at++) {
        fdiv_result *record = fdiv_put_record(list, NULL), *rows = fdiv_put_list(record, "rows");
        for (int side = 0; side < FDIV_SIDES; side++)
            fdiv_put_count(rows, NULL, at->rows[side]);
        if (at->order)
            fdiv_put_count(record, "order", at->order);
        fdiv_put_number(record, "value", at->value);
        fdiv_result *interval = fdiv_put_list(record, "interval");
        fdiv_put_number(interval, NULL, at->low);
        fdiv_put_number(interval, NULL, at->high);
    }
}

void fdiv_put_curve(fdiv_result *record, const fdiv_curve *curve)
{
    fdiv_result *fields = fdiv_put_record(record, "curve");
    fdiv_put_flag(fields, "settled", has_settled(&curve->by_rows));
    put_rows_needed(fields, &curve->by_rows.points[curve->by_rows.count - 1],
                    curve->wanted_half_width, curve->directions_error);
    put_series(fields, "by_rows", &curve->by_rows);
    put_series(fields, "by_order", &curve->by_order);
}
