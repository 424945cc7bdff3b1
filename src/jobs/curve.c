#include "jobs/curve.h"

#include "base/numeric.h"
#include "rank/rank.h"

enum { MOST_HALVINGS = 6, MOST_POINTS = 16 };
_Static_assert(MOST_HALVINGS + 1 <= MOST_POINTS, "a point for each size");

/* The estimate is on the scale that users see. */
typedef struct {
    size_t rows[FDIV_SIDES], order;
    double value, low, high, directions_error;
} point;

typedef struct {
    point points[MOST_POINTS];
    size_t count;
} series;

struct fdiv_curve {
    series by_rows, by_order;
};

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
                                          fdiv_divergence_show(divergence, interval.high),
                                          fmax(estimates[d].directions_error, 0)};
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

/* Halves the rows for as long as each side keeps enough of them, and of its units, to estimate.
 * Under weights the rows are Kish's effective ones. */
static size_t halvings_of(const fdiv_pair *pair)
{
    const size_t least_rows = 20, least_units = 8;
    size_t halvings = MOST_HALVINGS;
    for (const fdiv_side_units *side = pair->units.side; side < pair->units.side + FDIV_SIDES;
         side++) {
        size_t rows = (size_t)((double)side->rows / side->mean_square_weight);
        size_t units = fdiv_min(side->count, rows);
        while (halvings && (rows >> halvings < least_rows || units >> halvings < least_units))
            halvings--;
    }
    return halvings;
}

fdiv_status fdiv_trace_curves(fdiv_job *job, const fdiv_method *method,
                              const fdiv_method_input *input, const fdiv_method_estimate *estimates,
                              fdiv_curve **curves)
{
    const fdiv_pair *whole = input->pair;
    fdiv_method_input again = *input;
    *curves = FDIV_NEW(job, fdiv_curve, input->divergences.count);
    fdiv_arena mark = job->arena;
    for (size_t halvings = halvings_of(whole); halvings > 0; halvings--) {
        fdiv_pair subset;
        fdiv_rows rows[FDIV_SIDES];
        FDIV_TRY(fdiv_thin_units(job, &whole->units, (size_t)1 << halvings, rows));
        FDIV_TRY(fdiv_pair_take(job, whole, rows, &subset));
        again.pair = &subset;
        FDIV_TRY(estimate_again(job, method, &again, false, *curves));
        fdiv_arena_rewind(&job->arena, mark);
    }
    add_points(input, estimates, false, *curves);
    if (method != &fdiv_method_rank || whole->columns->labels)
        return FDIV_OK;

    size_t last = fdiv_min(fdiv_max(input->order, fdiv_largest_order(&whole->units)),
                           (size_t)1 << (MOST_POINTS - 1));
    again.pair = whole;
    for (again.order = 1; again.order <= last; again.order *= 2) {
        FDIV_TRY(estimate_again(job, method, &again, true, *curves));
        fdiv_arena_rewind(&job->arena, mark);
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
static void put_rows_needed(fdiv_result *curve, const point *last, const fdiv_options *options)
{
    double fixed = last->directions_error, wanted = options->is_set.half_width ? options->half_width
                                                    : isinf(last->value)
                                                        ? 0
                                                        : fmax(last->value / 20, 0.001);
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

void fdiv_put_curve(fdiv_result *record, const fdiv_options *options, const fdiv_curve *curves,
                    size_t index)
{
    const fdiv_curve *curve = &curves[index];
    fdiv_result *fields = fdiv_put_record(record, "curve");
    fdiv_put_flag(fields, "settled", has_settled(&curve->by_rows));
    put_rows_needed(fields, &curve->by_rows.points[curve->by_rows.count - 1], options);
    put_series(fields, "by_rows", &curve->by_rows);
    put_series(fields, "by_order", &curve->by_order);
}
