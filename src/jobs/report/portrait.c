#include "jobs/report/portrait.h"

#include "base/numeric.h"
#include "base/text.h"
#include "bins/categories.h"
#include "data/sorted.h"
#include "permutation/pool.h"

#include <float.h>
#include <time.h>

enum { USUAL_STEPS = 224, PROBED = 2048 };

/* Short columns get a cell for each value, so that their quantiles are exact. */
static size_t steps_for(const fdiv_pair *pair)
{
    size_t rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    return rows <= PROBED ? rows : USUAL_STEPS;
}

fdiv_status fdiv_portrait_new(fdiv_job *job, const fdiv_pair *pair, size_t column,
                              fdiv_portrait *portrait)
{

    size_t rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    size_t cells = pair->columns[column].labels ? pair->columns[column].label_count
                   : pair->counted              ? pair->counted->columns[column].cells.count
                                   : fdiv_min(FDIV_MOST_QUANTILE_BINS(steps_for(pair)), rows);
    *portrait = (fdiv_portrait){.column = &pair->columns[column],
                                .lows = FDIV_NEW(job, double, cells),
                                .highs = FDIV_NEW(job, double, cells),
                                .ranges = fdiv_allocate(job, cells, sizeof *portrait->ranges)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        portrait->missing[side] = (double)pair->side[side].missing[column];
        portrait->dependence[side] = fdiv_likely_design_effect(&pair->units.side[side]);
    }
    return portrait->lows && portrait->highs && portrait->ranges
               ? fdiv_histogram_new(job, cells, &portrait->cells)
               : FDIV_NO_MEMORY;
}

typedef struct {
    fdiv_range ranges[FDIV_SIDES];
    size_t rows[FDIV_SIDES];
} bin;

static void add_cell(fdiv_portrait *portrait, const bin *it)
{
    size_t cell = portrait->cells.count;
    if (it->rows[FDIV_P] + it->rows[FDIV_Q] == 0)
        return;
    memcpy(portrait->ranges[cell], it->ranges, sizeof it->ranges);
    portrait->lows[cell] = fmin(it->ranges[FDIV_P].low, it->ranges[FDIV_Q].low);
    portrait->highs[cell] = fmax(it->ranges[FDIV_P].high, it->ranges[FDIV_Q].high);
    fdiv_histogram_append(&portrait->cells, (double)it->rows[FDIV_P], (double)it->rows[FDIV_Q]);
}

static fdiv_status draw_categories(fdiv_job *job, fdiv_portrait *portrait)
{
    const fdiv_column *column = portrait->column;
    uint32_t *order = NULL;
    FDIV_TRY(fdiv_commonest_first(job, column, &order));
    for (const uint32_t *code = order; code < order + column->label_count; code++)
        add_cell(portrait, &(bin){{{*code, *code}, {*code, *code}},
                                  {column->counts[FDIV_P][*code], column->counts[FDIV_Q][*code]}});
    return FDIV_OK;
}

static void draw_counted(const fdiv_counted_column *counted, fdiv_portrait *portrait)
{
    for (size_t c = 0; c < counted->cells.count && !isnan(counted->values[c].low); c++)
        add_cell(portrait, &(bin){{counted->values[c], counted->values[c]},
                                  {(size_t)fdiv_histogram_in(&counted->cells, FDIV_P, c),
                                   (size_t)fdiv_histogram_in(&counted->cells, FDIV_Q, c)}});
}

static fdiv_status fill_bins(fdiv_job *job, const fdiv_pair *pair, size_t column, int side,
                             const fdiv_bins *edges, bin *bins)
{
    const fdiv_table *table = &pair->side[side];
    for (size_t first = 0; first < table->rows; first += FDIV_POOL_RUN) {
        double buffer[FDIV_POOL_RUN];
        int32_t found[FDIV_POOL_RUN];
        size_t run = fdiv_min(table->rows - first, FDIV_POOL_RUN);
        const double *x =
            fdiv_values_read(table->values[column], (fdiv_rows){NULL, first, run}, buffer);
        fdiv_bins_locate(edges, job->isa, x, run, found);
        for (size_t i = 0; i < run; i++) {
            fdiv_range *range = &bins[found[i]].ranges[side];
            range->low = x[i] < range->low ? x[i] : range->low;
            range->high = x[i] > range->high ? x[i] : range->high;
            bins[found[i]].rows[side]++;
        }
        if (first % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_portrait_draw(fdiv_job *job, const fdiv_pair *pair, size_t column,
                               fdiv_portrait *portrait)
{
    if (portrait->column->labels)
        return draw_categories(job, portrait);
    if (pair->counted) {
        draw_counted(&pair->counted->columns[column], portrait);
        return FDIV_OK;
    }
    fdiv_sorted probe;
    fdiv_bins edges;
    FDIV_TRY(fdiv_sort_subsample(job, pair, column, (size_t[]){PROBED, PROBED}, &probe));
    FDIV_TRY(fdiv_bins_at_quantiles(job, probe, fdiv_test_quantiles(steps_for(pair)), &edges));
    bin *bins = FDIV_NEW(job, bin, edges.count);
    if (!bins)
        return FDIV_NO_MEMORY;
    for (size_t b = 0; b < edges.count; b++)
        bins[b] = (bin){{{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}, {0}};
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fill_bins(job, pair, column, side, &edges, bins));
    for (const bin *b = bins; b < bins + edges.count - 1; b++)
        add_cell(portrait, b);
    return FDIV_OK;
}

static double between(double low, double high, double share)
{
    if (low == high || share == 0 || isinf(low) || isinf(high))
        return isinf(low) && share > 0 ? high : low;
    return low * (1 - share) + high * share;
}

/* The value with `rank` rows before it. */
static double value_at(const fdiv_portrait *portrait, int side, double rank)
{
    const fdiv_histogram *cells = &portrait->cells;
    size_t cell = fdiv_count_below(cells->before[side] + 1, cells->count - 1, rank + 0.5);
    double low = portrait->ranges[cell][side].low, high = portrait->ranges[cell][side].high;
    double x = between(low, high,
                       (rank - cells->before[side][cell]) /
                           fmax(fdiv_histogram_in(cells, side, cell) - 1, 1));
    return low == rint(low) && high == rint(high) ? rint(x) : x; /* counts stay whole */
}

double fdiv_portrait_quantile(const fdiv_portrait *portrait, int side, double share)
{
    double rank = share * (fdiv_histogram_rows(&portrait->cells, side) - 1);
    return between(value_at(portrait, side, floor(rank)), value_at(portrait, side, ceil(rank)),
                   rank - floor(rank));
}

double fdiv_portrait_share_below(const fdiv_portrait *portrait, int side, double x)
{
    const fdiv_histogram *cells = &portrait->cells;
    size_t cell = fdiv_count_below(portrait->highs, cells->count, x);
    double rows = cells->before[side][cell];
    if (cell < cells->count && x > portrait->ranges[cell][side].low) {
        fdiv_range range = portrait->ranges[cell][side];
        rows += fdiv_histogram_in(cells, side, cell) *
                fmin((x / 2 - range.low / 2) / (range.high / 2 - range.low / 2), 1);
    }
    return rows / fdiv_histogram_rows(cells, side);
}

fdiv_numeral fdiv_spell(const fdiv_column *column, double x, double step)
{
    const double day = 86400, latest = 1e12;
    fdiv_numeral out = {""};
    struct tm date;
    if (column->is_dates && fabs(x) < latest && gmtime_r(&(time_t){(time_t)x}, &date)) {
        bool is_day = fabs(step) >= day || fmod(x, day) == 0;
        if (strftime(out.text, sizeof out.text, is_day ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%S", &date))
            return out;
    }
    double size = isfinite(x) && x != 0 ? floor(log10(fabs(x))) : 0;
    double digits = isnormal(step) ? size - floor(log10(fabs(step))) + 2 : 0;
    digits = fmax(digits, size < 9 ? fmax(size + 1, 3) : 3); /* no exponent below a billion */
    fdiv_format(out.text, sizeof out.text, "%.*g", (int)fmin(digits, DBL_DIG), x + 0.0);
    return out;
}
