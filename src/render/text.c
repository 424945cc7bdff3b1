/* Estimates, tests, profiles and transport, for a terminal. */
#include "render/renderers.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

static void write_columns(fdiv_writer *out, const char *heading, const fdiv_result *columns)
{
    enum { most_shown = 12 };
    size_t count = 0;
    if (fdiv_result_first(columns))
        fdiv_writef(out, "%-10s", heading);
    FDIV_EACH (column, columns)
        if (count++ < most_shown)
            fdiv_write_escaped(out, count == 1 ? " %s" : ", %s", fdiv_result_text(column));
    if (count > most_shown)
        fdiv_writef(out, " and %zu more", count - most_shown);
    fdiv_write(out, count ? "\n" : "");
}

void fdiv_write_ignored(fdiv_writer *out, const fdiv_result *record)
{
    FDIV_EACH (reason, fdiv_result_get(record, "ignored"))
        fdiv_write_escaped(out, "ignored    %s: %s\n", fdiv_result_name(reason),
                           fdiv_result_text(reason));
}

void fdiv_write_sides(fdiv_writer *out, const fdiv_result *record)
{
    for (int side = 0; side < 2 && fdiv_result_get(record, "samples"); side++) {
        const char *label = fdiv_get_name(record, "samples", side);
        fdiv_writef(out, "%-10s ", fdiv_side_name(side));
        if (strcmp(label, fdiv_side_name(side)) != 0)
            fdiv_write_escaped(out, "%s, ", label);
        double rows = fdiv_get_end(record, "rows", side);
        double effective = fdiv_notable_effective_rows(record, side);
        double duplicates = round(fdiv_get_end(record, "duplicates", side) * rows);
        fdiv_writef(out, "%.0f row%s", rows, fdiv_plural(rows));
        if (effective > 0)
            fdiv_writef(out, ", %.0f effective", effective);
        if (duplicates > 0)
            fdiv_writef(out, ", %.0f duplicate%s", duplicates, fdiv_plural(duplicates));
        fdiv_write(out, "\n");
    }
}

void fdiv_write_pair(fdiv_writer *out, const fdiv_result *record)
{
    fdiv_write_sides(out, record);
    write_columns(out, "columns", fdiv_result_get(record, "columns"));
    write_columns(out, "given", fdiv_result_get(record, "given"));
    FDIV_EACH (counts, fdiv_result_get(record, "missing")) {
        const fdiv_result *in_p = fdiv_result_first(counts);
        fdiv_write_escaped(out, "missing    %s", fdiv_result_name(counts));
        fdiv_writef(out, ": %.0f in the current data, %.0f in the reference\n",
                    fdiv_result_number(in_p), fdiv_result_number(fdiv_result_next(in_p)));
    }
    fdiv_write_ignored(out, record);
}

void fdiv_write_profile(fdiv_writer *out, const fdiv_result *result)
{
    fdiv_writef(
        out, "profile    %.0f rows, counted on %.0f directions, with a sample of %.0f raw rows\n",
        fdiv_get_number(result, "rows"), fdiv_get_number(result, "slices"),
        fdiv_get_number(result, "sample"));
    if (fdiv_get_number(result, "block") > 1)
        fdiv_writef(out, "block      %.0f rows, since they depend on their neighbours\n",
                    fdiv_get_number(result, "block"));
    write_columns(out, "columns", fdiv_result_get(result, "columns"));
    fdiv_write_ignored(out, result);
}

static void write_figures(fdiv_writer *out, const fdiv_result *record)
{
    double value = fdiv_get_number(record, "value"), bound = fdiv_get_number(record, "lower_bound");
    double low = fdiv_get_end(record, "interval", 0);
    double high = fdiv_get_end(record, "interval", 1);
    fdiv_writef(out, "%-10s %s%.4g   %g %% interval %.4g to %.4g",
                fdiv_get_text(record, "divergence"),
                fdiv_get_flag(record, "at_least") ? "at least " : "", value,
                100 * fdiv_get_number(record, "confidence"), low, high);
    if (!isnan(bound))
        fdiv_writef(out, "   lower bound %.4g", bound);
    if (fdiv_get_flag(record, "model_based"))
        fdiv_write(out, "   (model-based)");
    fdiv_write(out, "\n");
    const char *failure = fdiv_get_text(record, "model_failure");
    if (failure)
        fdiv_writef(out, "           no upper end from density models: %s\n", failure);
}

static void write_bounds(fdiv_writer *out, const fdiv_result *record)
{
    const fdiv_result *bounds = fdiv_result_get(record, "bounds");
    if (!fdiv_result_first(bounds))
        return;
    fdiv_writef(out, "           %s: mean at most %.3g, deviation at most %.3g%s\n",
                fdiv_result_get(record, "plugin") ? "the plugin's error" : "estimation error",
                fdiv_get_number(bounds, "mean_error"), fdiv_get_number(bounds, "deviation"),
                fdiv_get_flag(bounds, "vacuous") ? " (vacuous)" : "");
    const char *rate = fdiv_get_text(fdiv_result_get(record, "rate"), "formula");
    if (rate)
        fdiv_writef(out, "           the theorem's rate, up to an unknown constant: %s\n", rate);
}

/* Mutual information for each column of X. */
static void write_each(fdiv_writer *out, const fdiv_result *each)
{
    const fdiv_result *last = NULL;
    size_t longest = 10;
    FDIV_EACH (column, each)
        longest = fdiv_max(longest, fdiv_min(strlen(fdiv_result_name(column)), 32));
    FDIV_EACH (column, each)
        FDIV_EACH_ESTIMATE (record, column) {
            const char *name = fdiv_result_name(column);
            fdiv_write_escaped(out, "%s", name);
            fdiv_writef(out, "%*s ", (int)(longest - fdiv_min(strlen(name), longest)), "");
            write_figures(out, last = record);
        }
    fdiv_writef(out, "estimand   for each column of X, %s\n", fdiv_get_text(last, "estimand"));
    fdiv_writef(out, "rows       %.0f\n", fdiv_get_end(last, "rows", 0));
    fdiv_write_ignored(out, last);
}

void fdiv_write_estimate(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *last = NULL;
    if (fdiv_result_get(result, "each")) {
        write_each(out, fdiv_result_get(result, "each"));
        return;
    }
    FDIV_EACH_ESTIMATE (record, result) {
        write_figures(out, last = record);
        write_bounds(out, record);
    }
    fdiv_write_synthetic(out, last);
    fdiv_writef(out, "estimand   %s\n", fdiv_get_text(last, "estimand"));
    fdiv_write_pair(out, last);
    FDIV_EACH_ESTIMATE (record, result)
        fdiv_write_curve_table(out, record);
}

void fdiv_write_draws(fdiv_writer *out, const fdiv_result *record)
{
    double others = fdiv_get_number(record, "permutations");
    bool is_exhaustive = fdiv_get_flag(record, "exhaustive");
    if (others == 0)
        fdiv_write(out, "counts");
    else
        fdiv_writef(out, "%s%.0f %s", is_exhaustive ? "all " : "", others + is_exhaustive,
                    fdiv_get_flag(record, "wild_bootstrap") ? "draws of a wild bootstrap"
                                                            : "permutations");
}

void fdiv_write_test(fdiv_writer *out, const fdiv_result *result)
{
    bool different = fdiv_get_flag(result, "different");
    bool has_problems = fdiv_count_items(result, "problems") > 0;
    double outside = fdiv_get_number(result, "outside");
    fdiv_writef(out, "verdict    %s at level %g%s\n",
                different       ? "different"
                : has_problems  ? "the test does not reject"
                : outside > 0.5 ? "too little overlap in the given columns to tell"
                : fdiv_get_flag(result, "unclear") ? "too few independent rows to tell"
                : outside > 0 ? "where the given columns overlap, no difference found"
                              : "no difference found",
                fdiv_get_number(result, "level"),
                has_problems ? ", and the notes name a problem" : "");
    fdiv_writef(out, "p-value    %.4g, from ", fdiv_get_number(result, "pvalue"));
    fdiv_write_draws(out, result);
    fdiv_write(out, "\n");
    if (fdiv_result_get(result, "statistic")) {
        fdiv_writef(out, "%-10s %.4g", fdiv_get_text(result, "divergence"),
                    fdiv_get_number(result, "statistic"));
        if (fdiv_get_number(result, "order") > 0)
            fdiv_writef(out, " at order %.0f", fdiv_get_number(result, "order"));
        fdiv_write(out, "\n");
    }
    if (different)
        fdiv_write_escaped(out, "found in   %s\n",
                           fdiv_get_text(fdiv_result_get(result, "view"), "description"));
    fdiv_write_pair(out, result);
}

void fdiv_write_transport(fdiv_writer *out, const fdiv_result *result)
{
    size_t count = 0;
    const double *trace = fdiv_get_array(result, "trace", &count);
    fdiv_writef(out, "%-10s %.4g at the start, %.4g at the end (sliced, order %.0f)\n",
                fdiv_get_text(result, "divergence"), trace[0], trace[count - 1],
                fdiv_get_number(result, "order"));
    fdiv_writef(out, "steps      %zu, %s\n", count - 1,
                fdiv_get_flag(result, "converged") ? "converged" : "the most allowed");
    fdiv_write_pair(out, result);
}
