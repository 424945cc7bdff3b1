#include "information/grid.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { TABULATED = 64, OCTAVES = 48 };
static const double EULER = 0.5772156649015329;

typedef struct {
    bool is_known, is_shape;
    double value, variance;
    double sparse;      /* the share of the weight in bins with one unit */
    double stray;       /* the same, where both margins' bins have other units */
    double stray_terms; /* about what those add to the value */
} histogram;

typedef struct {
    fdiv_grid_input in;
    size_t finest[2];
    /* The rows in the order of their bins of X at level `sorted`, and there by unit. */
    size_t sorted;
    uint32_t *starts[FDIV_MOST_LEVELS], *cursors, *units;
    fdiv_place *y;
    double *weights;
    /* For each bin of Y, within one bin of X. */
    uint32_t *counts, *touched;
    fdiv_unit_tally tally;
    double count_terms[TABULATED];       /* N psi(N) */
    double margins[2][FDIV_MOST_LEVELS]; /* the sum of weight times psi; NaN until it is needed */
    histogram found[FDIV_MOST_LEVELS][FDIV_MOST_LEVELS];
} search;

static double count_term(const search *at, size_t count)
{
    return count < TABULATED ? at->count_terms[count]
                             : fdiv_weighted_digamma((double)count, (double)count);
}

static double margin_term(search *at, int which, size_t level)
{
    const fdiv_axis *axis = which ? at->in.y : at->in.x;
    if (which && at->in.residuals && level > 0)
        return margin_term(at, which, 0) - axis->ranked * (double)level * M_LN2;
    if (at->units)
        return axis->digamma_sums[level];
    double *sum = &at->margins[which][level];
    if (!isnan(*sum))
        return *sum;
    *sum = 0;
    for (size_t bin = 0; bin < fdiv_axis_bins(axis, level); bin++)
        *sum += count_term(at, (size_t)axis->bins[level][bin].weight);
    return *sum;
}

static fdiv_status find_starts(fdiv_job *job, search *at)
{
    const fdiv_axis *x = at->in.x;
    const uint32_t *codes = at->in.rows->codes[at->in.x_variable];
    for (size_t level = x->finest + 1; level-- > 0;) {
        size_t bins = fdiv_axis_bins(x, level);
        uint32_t *starts = at->starts[level] = FDIV_NEW(job, uint32_t, bins + 1);
        for (size_t i = 0; level == x->finest && i < at->in.rows->rows; i++)
            starts[fdiv_bin_at(x->places[codes[i]], level) + 1]++;
        for (size_t bin = 1; bin <= bins; bin++)
            starts[bin] = level == x->finest
                              ? starts[bin] + starts[bin - 1]
                              : at->starts[level + 1][bin < x->atoms ? bin : 2 * bin - x->atoms];
    }
    return FDIV_OK;
}

/* Independent rows need sorting only once, since the bins are nested. */
static void sort_rows(search *at, size_t level)
{
    const fdiv_grid_input *in = &at->in;
    const uint32_t *x = in->rows->codes[in->x_variable];
    level = at->units ? level : in->x->finest;
    if (at->sorted == level)
        return;
    at->sorted = level;
    memcpy(at->cursors, at->starts[level], fdiv_axis_bins(in->x, level) * sizeof *at->cursors);
    for (size_t i = 0; i < in->rows->rows; i++) {
        size_t to = at->cursors[fdiv_bin_at(in->x->places[x[i]], level)]++;
        at->y[to] = fdiv_y_place(in, i);
        if (at->units) {
            at->units[to] = in->rows->units[i];
            at->weights[to] = in->rows->weights[i];
        }
    }
}

/* Counts the rows from `first` to `end - 1` by their bin of Y, and gives how many bins they touch.
 */
static size_t count_rows(search *at, size_t level, size_t first, size_t end)
{
    size_t touched = 0;
    uint32_t *counts = at->counts, *list = at->touched;
    for (size_t i = first; i < end; i++) {
        size_t bin = fdiv_bin_at(at->y[i], level);
        list[touched] = (uint32_t)bin;
        touched += counts[bin]++ == 0;
    }
    for (size_t i = first; at->units && i < end; i++)
        fdiv_unit_tally_add(&at->tally, fdiv_bin_at(at->y[i], level), at->units[i], at->weights[i]);
    return touched;
}

/* The bins with one unit, by the octave of the count that independence gives them. */
typedef struct {
    double weight[OCTAVES], expected[OCTAVES];
    double others; /* the sum of the further units that they would have */
    double terms;  /* the sum of their weights times their terms, where those are positive */
    double stray, stray_logs; /* the weight of those whose margins have others, and times ln m */
} singletons;

/* Given the smaller margin's m other units, their count in the bin is binomial. */
static void add_singleton(singletons *all, fdiv_margin_bin x, fdiv_margin_bin y, double weight,
                          const fdiv_fit_rows *rows)
{
    double total = rows->weight;
    fdiv_margin_bin larger = x.units > y.units ? x : y;
    double others = (x.units > y.units ? y.units : x.units) - 1;
    double own = larger.weight * (1 - 0.5 / larger.units), odds = own / (total - own + 1e-9);
    float expected = (float)(odds * (others + 0.56 + 0.44 * own / total));
    uint32_t bits = 0;
    memcpy(&bits, &expected, sizeof bits);
    size_t octave = fdiv_min(fdiv_max(bits >> 23, 96) - 96, OCTAVES - 1);
    all->weight[octave] += weight;
    all->expected[octave] += weight * expected;
    all->others += odds * others;
    if (others >= 1) {
        all->stray += weight;
        all->stray_logs += weight * ((double)octave - 30.5) * M_LN2;
    }
    if (rows->unit_size > 1)
        all->terms += weight * fmax(log(weight * total / (x.weight * y.weight)) +
                                        fdiv_digamma_less_log(1) - fdiv_digamma_less_log(x.units) -
                                        fdiv_digamma_less_log(fmin(y.units, 1e9)),
                                    0);
}

/* exp(x) E_1(x), by the approximation of Barry, Parlange and Li (2000) without its last term. */
static double scaled_exponential_integral(double x)
{
    const double g = 0.5615, b = 1.0421, h = 1.0801;
    double q = 20.0 / 47 * pow(x, 1.0919), blend = 1 / (1 + x * sqrt(x)) + h * q / (1 + q);
    return log1p(g / x - (1 - g) / fdiv_square(blend + b * x)) / (g + (1 - g) * exp(-x / (1 - g)));
}

/* Bins with two units show how far sparse bins' counts exceed those of independence. Where numbers
 * depend on each other, sparse bins lie in the tails, and their expected counts are about
 * exponentially distributed. The mean of exp(m) E_1(m) is then ln(m) / (m - 1), at their mean. */
static void correct_for_singletons(const search *at, const singletons *all, double doubles,
                                   histogram *found)
{
    bool are_labels = at->in.x->codes->are_labels && at->in.y->codes->are_labels;
    double total = at->in.rows->weight, tails = 0;
    double excess = (2 * doubles + 1) / (all->others + 1), correction = 0;
    for (size_t k = 0; k < OCTAVES; k++)
        if (all->weight[k] > 0) {
            double share = all->weight[k] / total,
                   mean = excess * all->expected[k] / all->weight[k];
            correction += share * scaled_exponential_integral(mean);
            tails += share * (fabs(mean - 1) < 1e-6 ? 1 : log(mean) / (mean - 1));
            found->sparse += share;
        }
    found->stray = all->stray / total;
    if (all->stray > 0) {
        double log_mean = all->stray_logs / all->stray;
        found->stray_terms = found->stray * (-EULER - log_mean -
                                             scaled_exponential_integral(excess * exp(log_mean)));
    }
    double unevenness =
        fdiv_clamp((found->value - correction) / FDIV_TUNED(grid_uneven_nats), 0, 1);
    /* A unit of many rows is in many bins, so those with two units tell little. A bin with one unit
     * then shows nothing. */
    found->value -= fmax(correction + (are_labels ? 0 : unevenness * (tails - correction)),
                         all->terms / total * (1 - 1 / at->in.rows->unit_size));
    found->variance *= 1 + FDIV_TUNED(grid_sparse_variance) * found->sparse * (1 - found->sparse);
    if (are_labels) /* the bins with two units may be those of the labels that go together */
        found->variance += fdiv_square(unevenness * found->sparse * (1 - found->sparse) *
                                       fmin(found->value, 2) / 4);
    found->variance += fdiv_square(fmin(correction, found->sparse)) / (doubles + 1);
}

static const histogram *measure(search *at, size_t a, size_t b)
{
    histogram *found = &at->found[a][b];
    if (found->is_known)
        return found;
    const fdiv_fit_rows *rows = at->in.rows;
    double sum = 0, dispersion = 0, total = rows->weight;
    size_t occupied = 0, strips = 0, doubles = 0;
    singletons single = {0};
    sort_rows(at, a);
    for (size_t strip = 0; strip < fdiv_axis_bins(at->in.x, a); strip++) {
        size_t touched = count_rows(at, b, at->starts[a][strip], at->starts[a][strip + 1]);
        sum += at->units ? fdiv_unit_tally_sum(&at->tally) : 0;
        for (size_t k = 0; k < touched; k++) {
            size_t bin = at->touched[k], units = at->counts[bin];
            double weight = (double)units;
            at->counts[bin] = 0;
            if (at->units) {
                fdiv_unit_tally_bin own = at->tally.bins[bin];
                at->tally.bins[bin] = (fdiv_unit_tally_bin){0};
                units = own.units, weight = own.weight;
                dispersion += own.square / weight;
            } else {
                sum += count_term(at, units);
            }
            doubles += units == 2;
            if (units == 1)
                add_singleton(&single, at->in.x->bins[a][strip], fdiv_y_margin(&at->in, b, bin),
                              weight, rows);
        }
        occupied += touched;
        strips += touched > 0;
    }
    size_t y_bins = 0;
    for (size_t bin = 0; bin < fdiv_axis_bins(at->in.y, at->in.residuals ? 0 : b); bin++)
        y_bins += fdiv_y_margin(&at->in, b, bin).weight > 0;
    double freedom = fmax((double)occupied - (double)strips - (double)y_bins + 1, 1);
    double effect = fmax(rows->design_effect,
                         (dispersion - rows->square / total) / fmax((double)occupied - 1, 4));
    sum += fdiv_weighted_digamma(total, total * total / rows->square);
    *found = (histogram){true, at->in.residuals && a == 0,
                         (sum - margin_term(at, 0, a) - margin_term(at, 1, b)) / total,
                         .variance = freedom / 2 * fdiv_square(effect / total)};
    correct_for_singletons(at, &single, (double)doubles, found);
    return found;
}

/* Sparse bins of unequal density still overstate the information. */
static double doubt(const histogram *found)
{
    return FDIV_TUNED(grid_sparse_doubt) * fdiv_square(found->sparse);
}

/* The residuals' own shape, with X in one bin, is one of few candidates, and raises no false alarm.
 */
static double merit(const search *at, const histogram *found)
{
    const fdiv_fit_rows *rows = at->in.rows;
    double penalty = FDIV_TUNED(grid_detection_z) * sqrt(found->variance) +
                     FDIV_TUNED(grid_detection_nats) * rows->design_effect / rows->weight;
    return found->value - doubt(found) -
           (found->is_shape ? FDIV_TUNED(grid_shape_penalty) : 1) * penalty;
}

/* The error of the step from a histogram to a finer one. */
static double step_error(const histogram *from, const histogram *to)
{
    return sqrt(fmax(to->variance - from->variance, to->variance / 4));
}

/* Every second level, as far as the bins are not mostly singletons. */
static fdiv_status scan(fdiv_job *job, search *at, size_t best[2])
{
    double most = -INFINITY;
    for (size_t a = at->in.residuals ? 0 : 1 + at->finest[0] % 2;; a += 2) {
        a = fdiv_min(a, at->finest[0]);
        for (size_t b = 2;; b += 2) {
            b = fdiv_min(b, at->finest[1]);
            const histogram *found = measure(at, a, b);
            if (merit(at, found) > most)
                most = merit(at, found), best[0] = a, best[1] = b;
            FDIV_TRY(fdiv_advance(job, 0));
            if (b == at->finest[1] || found->sparse > FDIV_TUNED(grid_scan_sparse))
                break;
        }
        if (a == at->finest[0])
            return FDIV_OK;
    }
}

/* Moves to the best neighbour while that gains: in merit or, once there is something to refine, by
 * a lower standard. */
static fdiv_status climb(fdiv_job *job, search *at, bool refines, size_t best[2])
{
    static const int steps[][2] = {{0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, 0}, {-1, 1}};
    for (double most = 1; most > 0;) {
        const size_t from[] = {best[0], best[1]};
        const histogram *here = measure(at, from[0], from[1]);
        most = 0;
        for (size_t k = 0; k < (refines ? 3 : FDIV_COUNT(steps)); k++) {
            size_t a = from[0] + (size_t)steps[k][0], b = from[1] + (size_t)steps[k][1];
            if (a > at->finest[0] || b > at->finest[1])
                continue;
            const histogram *there = measure(at, a, b);
            double gain = !refines ? merit(at, there) - merit(at, here)
                                   : there->value - doubt(there) - here->value + doubt(here) -
                                         FDIV_TUNED(grid_refinement_z) * step_error(here, there);
            if (gain > most)
                most = gain, best[0] = a, best[1] = b;
            FDIV_TRY(fdiv_advance(job, 0));
        }
    }
    return FDIV_OK;
}

/* Whether each value of an axis has a bin of its own. */
static bool is_complete_at(const search *at, const size_t levels[2], int which)
{
    return levels[which] == at->finest[which] &&
           (which ? at->in.y->is_complete && !at->in.residuals : at->in.x->is_complete);
}

/* Each level adds a quarter as much as the last if the density is smooth, and half as much if it
 * has edges. That is the prior for the next step, which is then measured too. */
static void extrapolate(search *at, const size_t levels[2], int which, fdiv_information_term *term)
{
    size_t a = levels[0], b = levels[1], da = !which, db = (size_t)which;
    if (is_complete_at(at, levels, which))
        return;
    const histogram *here = measure(at, a, b);
    double last = levels[which] ? fmax(here->value - measure(at, a - da, b - db)->value, 0) : 0;
    double next = FDIV_TUNED(grid_step_ratio) * last;
    double spread = FDIV_TUNED(grid_step_spread) * last + sqrt(here->variance) / 2;
    if (levels[which] < at->finest[which]) {
        const histogram *finer = measure(at, a + da, b + db);
        double doubted = doubt(finer) - doubt(here) +
                         FDIV_TUNED(grid_sparse_allowance) * (finer->sparse - here->sparse);
        double error = hypot(step_error(here, finer), doubted);
        double trust = spread * spread / (spread * spread + error * error);
        next = fmax(next + trust * (finer->value - here->value - next), 0);
        spread *= sqrt(1 - trust);
    }
    double rest = 1 / (1 - fdiv_clamp(next / (last + 1e-12), FDIV_TUNED(grid_least_decay),
                                      FDIV_TUNED(grid_most_decay)));
    term->unresolved += next * rest;
    term->allowance += (FDIV_TUNED(grid_allowance) * fmax(next, last / 2) + spread) * rest;
}

/* Where discrete columns nearly determine each other, a few stray rows cannot show how they are
 * spread. As in Fano's inequality, they tell least if that is evenly over the empty bins, which are
 * about 1 - exp(-I) of all. The value goes half way there, and the number of such rows is noisy
 * too.
 */
static void allow_for_strays(const fdiv_fit_rows *rows, const histogram *found,
                             fdiv_information_term *term)
{
    double one_row = rows->design_effect / rows->weight, empty = -expm1(-term->value);
    double share = found->stray + 2 * one_row, loss = fmax(log(empty / share), 0);
    double gap = empty * fmax(found->stray_terms + found->stray * loss, 0) / 2;
    term->value -= gap;
    term->merit -= gap;
    term->noise += gap * gap / 2 + empty * share * one_row * loss * (loss + 2 * term->value);
}

static fdiv_status start_search(fdiv_job *job, fdiv_grid_input in, search **started)
{
    search *at = *started = FDIV_NEW(job, search, 1);
    size_t rows = in.rows->rows;
    at->in = in;
    at->finest[0] = in.x->finest;
    at->finest[1] =
        in.residuals ? (size_t)log2(fdiv_clamp((double)rows / 4, 2, 1024)) : in.y->finest;
    size_t y_bins = fdiv_axis_bins(in.y, at->finest[1]);
    at->sorted = SIZE_MAX;
    at->cursors = FDIV_NEW(job, uint32_t, fdiv_axis_bins(in.x, in.x->finest));
    at->y = FDIV_NEW(job, fdiv_place, rows);
    at->counts = FDIV_NEW(job, uint32_t, 2 * y_bins + 1);
    at->touched = at->counts + y_bins;
    if (in.rows->units) {
        at->units = FDIV_NEW(job, uint32_t, rows);
        at->weights = FDIV_NEW(job, double, rows);
        FDIV_TRY(fdiv_unit_tally_new(job, y_bins, rows, &at->tally));
    }
    double digamma = -EULER;
    for (size_t count = 1; count < TABULATED; count++) {
        at->count_terms[count] = (double)count * digamma;
        digamma += 1 / (double)count;
    }
    for (size_t level = 0; level < FDIV_MOST_LEVELS; level++)
        at->margins[0][level] = at->margins[1][level] = NAN;
    return find_starts(job, at);
}

fdiv_status fdiv_grid_search(fdiv_job *job, fdiv_grid_input input, fdiv_grid *grid)
{
    *grid = (fdiv_grid){.input = input};
    fdiv_arena mark = job->arena;
    search *at = NULL;
    size_t *levels = grid->levels;
    FDIV_TRY(start_search(job, input, &at));
    FDIV_TRY(scan(job, at, levels));
    FDIV_TRY(climb(job, at, false, levels));
    const histogram *found = measure(at, levels[0], levels[1]);
    double best = merit(at, found);
    grid->is_empty = !(best > 0);
    if (grid->is_empty) { /* what has some support still bears on the upper end */
        grid->term.allowance = FDIV_TUNED(grid_weak_allowance) * fmax(found->value, 0);
    } else {
        FDIV_TRY(climb(job, at, true, levels));
        found = measure(at, levels[0], levels[1]);
        grid->term = (fdiv_information_term){found->value, best, 0,
                                             FDIV_TUNED(grid_sparse_allowance) * found->sparse,
                                             found->variance};
        if (is_complete_at(at, levels, 0) && is_complete_at(at, levels, 1))
            allow_for_strays(input.rows, found, &grid->term);
        extrapolate(at, levels, 0, &grid->term);
        extrapolate(at, levels, 1, &grid->term);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
