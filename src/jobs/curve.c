#include "jobs/curve.h"

#include "base/numeric.h"
#include "rank/summary.h"

enum { most_halvings = 6, most_points = 16 };

typedef struct {
    size_t rows[FDIV_SIDES];
    double order, value, low, high;
} point;

typedef struct {
    point points[most_points];
    size_t count;
} series;

static point point_of(const fdiv_result *record, const fdiv_pair *pair)
{
    const fdiv_result *low = fdiv_result_first(fdiv_result_get(record, "interval"));
    return (point){{pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
                   fdiv_get_number(record, "order"),
                   fdiv_get_number(record, "value"),
                   fdiv_result_number(low),
                   fdiv_result_number(fdiv_result_next(low))};
}

/* Asks the question of other rows or options, and adds a point to each divergence's series. */
static fdiv_status add_points(fdiv_job *job, fdiv_question question, fdiv_method *method,
                              series *each)
{
    size_t count = question.divergences.count, notes = job->shared->note_count;
    if (!(question.records = FDIV_NEW(job, fdiv_result *, count)))
        return FDIV_NO_MEMORY;
    fdiv_result *answers = fdiv_result_new("estimate");
    for (size_t d = 0; d < count; d++)
        question.records[d] = fdiv_put_record(answers, NULL);
    FDIV_TRY(fdiv_result_finish(job, method(job, &question), answers, &answers));
    for (size_t d = 0; d < count; d++)
        each[d].points[each[d].count++] = point_of(question.records[d], question.pair);
    fdiv_result_free(answers);
    job->shared->note_count = notes; /* they were about other rows */
    return FDIV_OK;
}

/* Halves the rows for as long as each side keeps enough of them, and of its units, to estimate. */
static size_t halvings_of(const fdiv_pair *pair)
{
    const size_t least_rows = 20, least_units = 8;
    size_t halvings = most_halvings;
    for (const fdiv_side_units *side = pair->units.side; side < pair->units.side + FDIV_SIDES;
         side++)
        while (halvings &&
               (side->rows >> halvings < least_rows || side->count >> halvings < least_units))
            halvings--;
    return halvings;
}

static fdiv_status trace_rows(fdiv_job *job, const fdiv_question *question, fdiv_method *method,
                              series *each)
{
    for (size_t halvings = halvings_of(question->pair); halvings > 0; halvings--) {
        fdiv_arena mark = job->arena;
        fdiv_pair subset;
        fdiv_question fewer = *question;
        fewer.pair = &subset;
        fdiv_rows rows[FDIV_SIDES];
        FDIV_TRY(fdiv_thin_units(job, &question->pair->units, (size_t)1 << halvings, rows));
        FDIV_TRY(fdiv_pair_take(job, question->pair, rows, &subset));
        FDIV_TRY(add_points(job, fewer, method, each));
        fdiv_arena_rewind(&job->arena, mark);
    }
    for (size_t d = 0; d < question->divergences.count; d++)
        each[d].points[each[d].count++] = point_of(question->records[d], question->pair);
    return FDIV_OK;
}

static fdiv_status trace_orders(fdiv_job *job, const fdiv_question *question, fdiv_method *method,
                                series *each)
{
    fdiv_options options = *question->options;
    fdiv_question other = *question;
    other.options = &options;
    size_t last = fdiv_max(options.order, fdiv_largest_order(question->pair, FDIV_ORDER_CAP));
    for (options.order = 1; options.order <= last; options.order *= 2) {
        fdiv_arena mark = job->arena;
        FDIV_TRY(add_points(job, other, method, each));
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
    const double two_looks =
        1.15; /* keeps the two comparisons together near the interval's level */
    if (rows->count < 3)
        return false;
    const point *last = &rows->points[rows->count - 1];
    double allowed = two_looks * half_width(last);
    return isfinite(allowed) && fabs(last[-1].value - last->value) <= allowed &&
           fabs(last[-2].value - last->value) <= sqrt(3) * allowed;
}

/* The rows' part of the half-width falls as one over their square root. The part from the choice
 * of directions, `fixed`, does not. */
static void put_projection(fdiv_result *curve, const point *last, double wanted, double fixed)
{
    double of_rows = fdiv_square(half_width(last)) - fixed * fixed,
           room = wanted * wanted - fixed * fixed;
    fdiv_put_number(curve, "half_width", half_width(last));
    fdiv_put_number(curve, "wanted_half_width", wanted);
    double factor = room > 0 ? fmax(of_rows, 0) / room : INFINITY;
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
        if (!isnan(at->order))
            fdiv_put_count(record, "order", (size_t)at->order);
        fdiv_put_number(record, "value", at->value);
        fdiv_result *interval = fdiv_put_list(record, "interval");
        fdiv_put_number(interval, NULL, at->low);
        fdiv_put_number(interval, NULL, at->high);
    }
}

fdiv_status fdiv_put_curve(fdiv_job *job, const fdiv_question *question, fdiv_method *method)
{
    const fdiv_options *options = question->options;
    size_t count = question->divergences.count;
    series *by_rows = FDIV_NEW(job, series, 2 * count);
    if (!by_rows)
        return FDIV_NO_MEMORY;
    series *by_order = by_rows + count;
    FDIV_TRY(trace_rows(job, question, method, by_rows));
    if (method == fdiv_estimate_by_rank && !question->pair->columns->labels)
        FDIV_TRY(trace_orders(job, question, method, by_order));
    for (size_t d = 0; d < count; d++) {
        const point *last = &by_rows[d].points[by_rows[d].count - 1];
        double wanted = options->given.half_width ? options->half_width
                        : isinf(last->value)      ? 0
                                                  : fmax(last->value / 20, 0.001);
        double fixed = fmax(fdiv_get_number(question->records[d], "directions_error"), 0);
        fdiv_result *curve = fdiv_put_record(question->records[d], "curve");
        fdiv_put_flag(curve, "settled", has_settled(&by_rows[d]));
        put_projection(curve, last, wanted, fixed);
        put_series(curve, "by_rows", &by_rows[d]);
        put_series(curve, "by_order", &by_order[d]);
    }
    return FDIV_OK;
}
