#include "ingest/precision.h"

#include "base/decimals.h"
#include "base/numeric.h"
#include "data/sorted.h"
#include "data/subsample.h"

#include <float.h>
#include <limits.h>

/* Whether doubles are float32 numbers in all but type. Those with few bits prove nothing. */
static bool were_floats(const double *values, size_t count)
{
    bool any_long = false;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        if ((float)values[i] != values[i])
            return false;
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        any_long |= (bits << 28) != 0 && values[i] != floor(values[i]);
    }
    return any_long;
}

static bool is_nearly_whole(double x)
{
    return !(fabs(x - rint(x)) > DBL_EPSILON * x);
}

/* Whole numbers show nothing, nor do those that need a power of ten which no double holds. */
static void count_digits(const double *values, size_t count, fdiv_precision *found)
{
    const int exact_powers = 22;
    double significand = 0, finest = 1, largest = 0;
    found->decimals = 0;
    for (size_t i = 0; i < count && significand < 1e15; i++) {
        double x = fabs(values[i]), scale = 1;
        if (x * finest <= significand && is_nearly_whole(x * finest))
            continue;
        int decimals = 0;
        for (; decimals <= exact_powers && !is_nearly_whole(x * scale); decimals++)
            scale *= 10;
        if (decimals == 0 || decimals > exact_powers)
            continue;
        significand = fmax(significand, x * scale);
        finest = fmax(finest, scale);
        largest = fmax(largest, x);
        found->decimals = decimals > found->decimals ? decimals : found->decimals;
    }
    found->digits = significand > 0 ? (int)log10(significand + 0.5) + 1 : 0;
    found->has_fixed_decimals = largest * finest < pow(10, found->digits);
    if (significand >= 1e15)
        found->digits = found->decimals = INT_MAX;
}

fdiv_precision fdiv_precision_of(fdiv_type type, const double *values, size_t count)
{
    fdiv_precision found = {.is_float = type == FDIV_FLOAT32 || were_floats(values, count)};
    count_digits(values, count, &found);
    return found;
}

/* ---- Ways to round ------------------------------------------------------------------------- */

typedef struct {
    enum { TO_FLOAT, TO_DIGITS, TO_DECIMALS, TO_FLOAT_AS_TEXT } kind;
    int places; /* digits or decimals */
    int finer;  /* the side that was not rounded so */
} rounding;

/* Correctly rounded, as printf's result is: the fused product has no error of its own. */
static double round_to_decimals(double x, int decimals)
{
    double scale = pow(10, decimals), whole = rint(x * scale);
    return isfinite(whole) ? (whole + rint(fma(x, scale, -whole))) / scale : x;
}

static double rounded(double x, rounding how)
{
    if (how.kind == TO_FLOAT || how.kind == TO_FLOAT_AS_TEXT)
        return isinf((float)x) ? x : (float)x;
    if (!isfinite(x) || x == floor(x))
        return x;
    int leading = how.kind == TO_DIGITS ? (int)floor(log10(fabs(x))) + 1 : 0;
    return round_to_decimals(x, how.places - leading);
}

static fdiv_error_bound bound_errors(const rounding *list, size_t count)
{
    fdiv_error_bound most = {0, 0};
    for (const rounding *how = list; how < list + count; how++)
        if (how->kind == TO_DECIMALS)
            most.absolute = pow(0.1, how->places);
        else
            most.relative = fmax(most.relative,
                                 how->kind == TO_DIGITS ? pow(0.1, how->places - 1) : FLT_EPSILON);
    return most;
}

enum { MOST_ROUNDINGS = 4 };

/* Those that would explain why the precisions differ. */
static size_t list_roundings(const fdiv_precision seen[FDIV_SIDES], rounding *list)
{
    const fdiv_precision p = seen[FDIV_P], q = seen[FDIV_Q];
    int more_digits = p.digits > q.digits ? FDIV_P : FDIV_Q, digits = seen[!more_digits].digits;
    int more_decimals = p.decimals > q.decimals ? FDIV_P : FDIV_Q,
        decimals = seen[!more_decimals].decimals;
    bool is_only_smaller = p.decimals == q.decimals && seen[!more_digits].has_fixed_decimals;
    bool has_fewer_digits = p.digits != q.digits && digits >= FDIV_SAVED_PLACES && !is_only_smaller;
    size_t count = 0;
    if (p.is_float != q.is_float)
        list[count++] = (rounding){TO_FLOAT, .finer = p.is_float ? FDIV_Q : FDIV_P};
    if (has_fewer_digits)
        list[count++] = (rounding){TO_DIGITS, digits, more_digits};
    if (p.decimals != q.decimals && decimals >= FDIV_SAVED_PLACES &&
        seen[!more_decimals].digits >= FDIV_FEWEST_SAVED_DIGITS)
        list[count++] = (rounding){TO_DECIMALS, decimals, more_decimals};
    if (has_fewer_digits && digits <= FLT_DECIMAL_DIG)
        list[count++] = (rounding){TO_FLOAT_AS_TEXT, .finer = more_digits};
    return count;
}

/* Whether another value of `other` rounds to the same as x. */
static bool has_match(fdiv_sorted other, double x, double target, rounding how)
{
    size_t next = fdiv_count_below(other.values, other.count, target);
    for (size_t i = next - (next > 0); i <= next && i < other.count; i++)
        if (other.values[i] != x && rounded(other.values[i], how) == target)
            return true;
    return false;
}

/* Both are 0 where the rounding is so coarse for this column that it is a difference in itself. */
typedef struct {
    size_t matches;  /* the finer side's rows that get one; 0 where chance explains them */
    double distance; /* that its values move, as shares of their size */
} effect;

static effect measure_effect(const fdiv_sorted sides[FDIV_SIDES], rounding how)
{
    const fdiv_sorted finer = sides[how.finer];
    size_t distinct = 0, merged = 0, moved = 0;
    effect found = {0, 0};
    bool any_repeats = false;
    double last = NAN;
    for (size_t first = 0, end = 0, joined = 0; first < finer.count; first = end, distinct++) {
        end = fdiv_end_of_ties(finer, first);
        double x = finer.values[first], target = rounded(x, how);
        merged += target == last && x - finer.values[first - 1] > 8 * DBL_EPSILON * fabs(x);
        joined = target == last ? joined + 1 : 1;
        last = target;
        if (target == x)
            continue;
        moved += end - first;
        found.distance += fabs(target / x - 1);
        if (has_match(sides[!how.finer], x, target, how)) {
            found.matches += end - first;
            any_repeats |= end - first > 1 || joined > 3; /* as tiny numbers all become 0 */
        }
    }
    found.matches = any_repeats || 2 * found.matches > moved ? found.matches : 0;
    return how.kind == TO_FLOAT || 4 * merged <= distinct ? found : (effect){0, 0};
}

/* The rounding that makes the most matches, and among equals the coarsest. */
static effect choose_rounding(const fdiv_sorted sides[FDIV_SIDES],
                              const fdiv_precision seen[FDIV_SIDES], rounding *best)
{
    fdiv_precision closer[FDIV_SIDES] = {seen[FDIV_P], seen[FDIV_Q]};
    for (int side = 0; side < FDIV_SIDES; side++)
        count_digits(sides[side].values, sides[side].count, &closer[side]);
    rounding list[MOST_ROUNDINGS];
    effect largest = {0, 0};
    for (size_t k = 0, count = list_roundings(closer, list); k < count; k++) {
        effect own = measure_effect(sides, list[k]);
        if (own.matches > largest.matches ||
            (own.matches == largest.matches && own.distance > largest.distance)) {
            *best = list[k];
            largest = own;
        }
    }
    return largest;
}

static fdiv_status round_column(fdiv_job *job, fdiv_table *table, size_t column, rounding how)
{
    double *copy = FDIV_NEW(job, double, table->rows);
    fdiv_values_copy(table->values[column], fdiv_all_rows(table->rows), copy);
    for (size_t row = 0; row < table->rows; row++)
        copy[row] = rounded(copy[row], how);
    table->values[column] = (fdiv_values){(char *)copy, sizeof *copy, FDIV_FLOAT64};
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_match_precision(fdiv_job *job, fdiv_pair *pair, size_t column,
                                 const fdiv_precision seen[FDIV_SIDES], size_t most,
                                 bool rounds_always, bool *has_rounded)
{
    rounding list[MOST_ROUNDINGS], how = {0};
    effect found = {0, 0};
    size_t count = list_roundings(seen, list);
    pair->columns[column].rounding = bound_errors(list, count);
    if (count > 0) {
        fdiv_arena mark = job->arena;
        fdiv_sorted sides[FDIV_SIDES];
        FDIV_TRY(fdiv_sort_subsample(job, pair, column, (size_t[]){most, 0}, &sides[FDIV_P]));
        FDIV_TRY(fdiv_sort_subsample(job, pair, column, (size_t[]){0, most}, &sides[FDIV_Q]));
        found = choose_rounding(sides, seen, &how);
        fdiv_arena_rewind(&job->arena, mark);
    }
    *has_rounded = found.matches > 0 || (rounds_always && found.distance > 0);
    /* The other side too, whose rows outside the sample may have more digits. */
    for (int side = 0; *has_rounded && side < FDIV_SIDES; side++)
        if (how.kind != TO_FLOAT || pair->side[side].values[column].type != FDIV_FLOAT32)
            FDIV_TRY(round_column(job, &pair->side[side], column, how));
    return FDIV_OK;
}

fdiv_status fdiv_match_precision_within(fdiv_job *job, fdiv_table *table, size_t column,
                                        const fdiv_rows parts[FDIV_SIDES])
{
    fdiv_arena mark = job->arena;
    fdiv_precision seen[FDIV_SIDES];
    double *values[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        values[side] = FDIV_ALLOCATE(job, 2 * parts[side].count, sizeof(double));
        fdiv_values_copy(table->values[column], parts[side], values[side]);
        seen[side] = fdiv_precision_of(table->values[column].type, values[side], parts[side].count);
    }
    rounding list[MOST_ROUNDINGS], how = {0};
    effect found = {0, 0};
    if (list_roundings(seen, list) > 0)
        found = choose_rounding((fdiv_sorted[]){fdiv_sort_finite(values[0], parts[0].count),
                                                fdiv_sort_finite(values[1], parts[1].count)},
                                seen, &how);
    fdiv_arena_rewind(&job->arena, mark);
    return found.distance > 0 ? round_column(job, table, column, how) : FDIV_OK;
}
