/* A report, for a terminal. */
#include "render/report.h"

#include "base/numeric.h"
#include "base/text.h"
#include "result/sizes.h"

#include <string.h>

enum { WIDEST_NAME = 32, MOST_PAIRS = 10, MOST_VALUES = 4, MOST_FOLDED = 8 };

fdiv_divergence_text fdiv_format_divergence(double value)
{
    fdiv_divergence_text out;
    int decimals = value >= 100 ? 0 : value >= 9.5e-4 || value < 5e-5 ? 3 : 4;
    fdiv_format(out.text, sizeof out.text, value < 1e9 ? "%.*f" : "%.*g", decimals, value);
    return out;
}

bool fdiv_stands_out(const fdiv_result *column)
{
    return fdiv_get_flag(column, "drifted") || fdiv_get_number(column, "size") >= FDIV_SIZE_CLEAR;
}

void fdiv_write_gate_passed(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *gate = fdiv_result_get(report, "gate"),
                      *joint = fdiv_result_get(report, "joint");
    bool is_of_table = fdiv_result_first(joint) && !fdiv_get_flag(joint, "at_least");
    double limit = fdiv_get_number(gate, "fail_above");
    if (fdiv_result_first(fdiv_result_get(gate, "column_limits")))
        fdiv_write(out, "no problem, and every interval lies under its limit");
    else
        fdiv_writef(out, "no problem, and %s differs by at most %s, under the limit of %g",
                    is_of_table ? "the table" : "each column",
                    fdiv_format_divergence(fdiv_get_number(gate, "upper_bound")).text, limit);
}

const char *fdiv_view_beyond_columns(const fdiv_result *report)
{
    const fdiv_result *joint = fdiv_result_get(report, "joint"),
                      *view = fdiv_result_get(joint, "view");
    if (!fdiv_get_flag(joint, "different") ||
        (fdiv_get_either(report, "drifted", 0) && strcmp(fdiv_get_text(view, "kind"), "pair") != 0))
        return NULL;
    return fdiv_get_text(view, "description");
}

/* The width of UTF-8 text on a terminal: two for East Asian letters and emoji, none for accents. */
static size_t width_of(const char *text, size_t length)
{
    size_t width = 0;
    for (const unsigned char *at = (const unsigned char *)text; length > 0; at++, length--) {
        bool is_wide = (*at >= 0xe3 && *at <= 0xed) || *at == 0xf0;
        bool is_accent = *at == 0xcc;
        width += (*at & 0xc0) == 0x80 || is_accent ? 0 : 1 + is_wide;
    }
    return width;
}

/* Writes users' text, and returns its width. */
static size_t write_measured(fdiv_writer *out, const char *text)
{
    size_t start = out->length;
    fdiv_write_escaped(out, "%s", text);
    return out->length > start ? width_of(out->text + start, out->length - start) : 0;
}

static size_t widest_name(fdiv_writer *out, const fdiv_result *columns)
{
    size_t widest = sizeof "column" - 1, start = out->length;
    FDIV_EACH (column, columns) {
        size_t width = fdiv_stands_out(column) ? write_measured(out, fdiv_result_name(column)) : 0;
        widest = fdiv_max(widest, fdiv_min(width, WIDEST_NAME));
        out->length = start;
    }
    return widest;
}

static void write_column(fdiv_writer *out, const fdiv_result *column, int width)
{
    fdiv_write(out, fdiv_get_flag(column, "drifted") ? "* " : "  ");
    int room = width - (int)write_measured(out, fdiv_result_name(column));
    if (room < 0) /* a long name has a line of its own */
        fdiv_writef(out, "\n%*s", 2, "");
    size_t start = out->length;
    fdiv_writef(out, "%*s  %-7s  %-7s to %-7s  %-7.3g", room < 0 ? width : room, "",
                fdiv_format_divergence(fdiv_get_number(column, "value")).text,
                fdiv_format_divergence(fdiv_get_end(column, "interval", 0)).text,
                fdiv_format_divergence(fdiv_get_end(column, "interval", 1)).text,
                fdiv_get_number(column, "pvalue"));
    int indent = (int)(out->length - start) + 2 + (room < 0 ? 0 : width - room);
    FDIV_EACH (change, fdiv_result_get(column, "changes")) {
        fdiv_write_escaped(out, "  %s", fdiv_result_text(change));
        if (fdiv_result_next(change))
            fdiv_writef(out, "\n%*s", indent, "");
    }
    while (out->length > start && out->text[out->length - 1] == ' ')
        out->length--;
    fdiv_write(out, "\n");
}

static void write_columns(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *columns = fdiv_result_get(report, "by_column");
    int width = (int)widest_name(out, columns);
    char interval[32];
    fdiv_format(interval, sizeof interval, "%g %% interval",
                100 * fdiv_get_number(report, "confidence"));
    size_t shown = 0;
    FDIV_EACH (column, columns) {
        if (!fdiv_stands_out(column))
            continue;
        if (shown++ == 0)
            fdiv_writef(out, "\n  %-*s  %-7.7s  %-18s  p-value  in the current data\n", width,
                        "column", fdiv_get_text(report, "divergence"), interval);
        write_column(out, column, width);
    }
    if (fdiv_get_either(report, "drifted", 0))
        fdiv_writef(out,
                    "* changed beyond chance: its p-value, which allows for the number of columns, "
                    "is at most %g\n",
                    fdiv_get_number(report, "level"));
    fdiv_write(out, "\n");
}

static void end_names(fdiv_writer *out, size_t count)
{
    if (count > MOST_FOLDED)
        fdiv_writef(out, " and %zu more", count - MOST_FOLDED);
    fdiv_write(out, count > 0 ? "\n" : "");
}

static void write_folded(fdiv_writer *out, const fdiv_result *report, bool unclear)
{
    size_t count = 0;
    FDIV_EACH (column, fdiv_result_get(report, "by_column")) {
        if (fdiv_stands_out(column) || fdiv_get_flag(column, "unclear") != unclear)
            continue;
        if (count++ == 0)
            fdiv_write(out, unclear ? "unclear    too few rows to tell in " : "unchanged  ");
        if (count <= MOST_FOLDED)
            fdiv_write_escaped(out, count == 1 ? "%s" : ", %s", fdiv_result_name(column));
    }
    end_names(out, count);
}

static void write_missing(fdiv_writer *out, const fdiv_result *report)
{
    size_t count = 0;
    FDIV_EACH (counts, fdiv_result_get(report, "missing")) {
        if (count++ >= MOST_FOLDED)
            continue;
        const fdiv_result *current = fdiv_result_first(counts);
        fdiv_write_escaped(out,
                           count == 1 ? "missing    current and reference cells of %s" : ", %s",
                           fdiv_result_name(counts));
        fdiv_writef(out, " (%.0f, %.0f)", fdiv_result_number(current),
                    fdiv_result_number(fdiv_result_next(current)));
    }
    end_names(out, count);
}

static void write_figures(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *joint = fdiv_result_get(report, "joint");
    const char *view = fdiv_view_beyond_columns(report);
    double most = fdiv_get_number(report, "most");
    fdiv_writef(out, "%-10s ", fdiv_get_text(report, "divergence"));
    if (fdiv_result_first(joint))
        fdiv_writef(out, "%s%s   %g %% interval %s to %s   lower bound %s%s\n           ",
                    fdiv_get_flag(joint, "at_least") ? "at least " : "",
                    fdiv_format_divergence(fdiv_get_number(joint, "value")).text,
                    100 * fdiv_get_number(joint, "confidence"),
                    fdiv_format_divergence(fdiv_get_end(joint, "interval", 0)).text,
                    fdiv_format_divergence(fdiv_get_end(joint, "interval", 1)).text,
                    fdiv_format_divergence(fdiv_get_number(joint, "lower_bound")).text,
                    fdiv_get_flag(joint, "model_based") ? "   (model-based)" : "");
    fdiv_writef(out,
                "the size of a difference: 0 is none, %.2g a shift of half a standard deviation",
                fdiv_get_number(report, "half_deviation"));
    if (isfinite(most))
        fdiv_writef(out, ", %.2g no overlap", most);
    fdiv_write(out, "\n");
    if (!fdiv_result_first(joint))
        return;
    fdiv_writef(out, "p-value    %.3g, the chance of evidence this strong if nothing had changed\n",
                fdiv_get_number(joint, "pvalue"));
    if (view)
        fdiv_write_escaped(out, "found in   %s\n", view);
}

static void write_pairs(fdiv_writer *out, const fdiv_result *pairs)
{
    size_t count = 0;
    FDIV_EACH (pair, pairs) {
        if (count++ < MOST_PAIRS)
            fdiv_write_escaped(out, "pair       %s and %s: %s\n", fdiv_get_name(pair, "columns", 0),
                               fdiv_get_name(pair, "columns", 1),
                               fdiv_get_text(pair, "description"));
    }
    if (count > MOST_PAIRS)
        fdiv_writef(out, "           and %zu more\n", count - MOST_PAIRS);
}

static void write_example(fdiv_writer *out, const fdiv_result *example)
{
    size_t count = 0;
    double index = fdiv_get_number(example, "index");
    const char *side = fdiv_side_phrase(*fdiv_get_text(example, "side") == 'Q');
    if (isnan(index))
        fdiv_writef(out, "typical    a row of %s", side);
    else
        fdiv_writef(out, "typical    row %.0f of %s", index + 1, side);
    FDIV_EACH (value, fdiv_result_get(example, "values")) {
        if (count++ == MOST_VALUES)
            break;
        fdiv_write_escaped(out, "%s %s = ", count == 1 ? ":" : ",", fdiv_result_name(value));
        if (fdiv_result_kind(value) == FDIV_NUMBER)
            fdiv_writef(out, "%.7g", fdiv_result_number(value));
        else
            fdiv_write_escaped(out, "%s",
                               fdiv_result_text(value) ? fdiv_result_text(value) : "(missing)");
    }
    fdiv_write(out, "\n");
}

/* Rows that are not quoted share a line for each side. */
static void write_examples(fdiv_writer *out, const fdiv_result *examples, int side)
{
    size_t listed = 0;
    FDIV_EACH (example, examples) {
        if (*fdiv_get_text(example, "side") != "PQ"[side])
            continue;
        if (!fdiv_result_get(example, "values"))
            fdiv_writef(out, listed++ ? ", %.0f" : "typical    rows %.0f",
                        fdiv_get_number(example, "index") + 1);
        else
            write_example(out, example);
    }
    if (listed > 0)
        fdiv_writef(out, " of %s, which are least like %s\n", fdiv_side_phrase(side),
                    fdiv_side_phrase(!side));
}

static void write_gate(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *gate = fdiv_result_get(report, "gate");
    size_t count = 0;
    fdiv_writef(out, "gate       %s: ", fdiv_get_text(gate, "status"));
    if (!fdiv_get_flag(gate, "failed"))
        fdiv_write_gate_passed(out, report);
    FDIV_EACH (reason, fdiv_result_get(gate, "reasons"))
        fdiv_write_escaped(out, count++ ? "\n           %s" : "%s", fdiv_result_text(reason));
    fdiv_write(out, "\n");
}

void fdiv_write_report(fdiv_writer *out, const fdiv_result *result)
{
    size_t columns = fdiv_count_items(result, "columns");
    fdiv_writef(out, "verdict    %s; %zu of %zu column%s changed\n",
                fdiv_get_text(result, "verdict"), fdiv_count_items(result, "drifted"), columns,
                fdiv_plural(columns));
    if (fdiv_result_first(fdiv_result_get(result, "gate"))) /* its reasons include the problems */
        write_gate(out, result);
    else
        FDIV_EACH (problem, fdiv_result_get(result, "problems"))
            fdiv_write_escaped(out, "problem    %s\n", fdiv_get_text(problem, "description"));
    write_figures(out, result);
    fdiv_write_synthetic(out, result);
    write_columns(out, result);
    write_pairs(out, fdiv_result_get(result, "pairs"));
    for (int side = 0; side < FDIV_SIDES; side++)
        write_examples(out, fdiv_result_get(result, "examples"), side);
    write_folded(out, result, true);
    write_folded(out, result, false);
    write_missing(out, result);
    fdiv_write_ignored(out, result);
    fdiv_write_sides(out, result);
    if (fdiv_get_flag(result, "different"))
        fdiv_write(out, "next       to find the cause, run fdiv explain on the same tables\n");
}
