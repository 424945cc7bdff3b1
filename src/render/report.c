/* A report, for a terminal. */
#include "render/renderers.h"

#include "base/numeric.h"
#include "base/text.h"

#include <string.h>

enum { WIDEST_NAME = 32, MOST_PAIRS = 10, MOST_ROWS = 3, MOST_VALUES = 4 };

fdiv_divergence_text fdiv_format_divergence(double value)
{
    fdiv_divergence_text out;
    int decimals = value >= 100 ? 0 : value >= 9.5e-4 || value < 5e-5 ? 3 : 4;
    fdiv_format(out.text, sizeof out.text, value < 1e9 ? "%.*f" : "%.*g", decimals, value);
    return out;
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
        size_t width = write_measured(out, fdiv_result_name(column));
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
    fdiv_writef(out, "\n  %-*s  %-7.7s  %-18s  p-value  what changed, P against Q\n", width,
                "column", fdiv_get_text(report, "divergence"), interval);
    FDIV_EACH (column, columns)
        write_column(out, column, width);
    fdiv_writef(out, "* drifted at level %g; p-values are adjusted for the number of columns\n\n",
                fdiv_get_number(report, "level"));
}

static void write_joint(fdiv_writer *out, const fdiv_result *joint, const char *view)
{
    fdiv_writef(out, "%-10s %s%s   %g %% interval %s to %s   lower bound %s\n",
                fdiv_get_text(joint, "divergence"),
                fdiv_get_flag(joint, "at_least") ? "at least " : "",
                fdiv_format_divergence(fdiv_get_number(joint, "value")).text,
                100 * fdiv_get_number(joint, "confidence"),
                fdiv_format_divergence(fdiv_get_end(joint, "interval", 0)).text,
                fdiv_format_divergence(fdiv_get_end(joint, "interval", 1)).text,
                fdiv_format_divergence(fdiv_get_number(joint, "lower_bound")).text);
    fdiv_writef(out, "p-value    %.3g", fdiv_get_number(joint, "pvalue"));
    fdiv_write_escaped(out, "%s%s\n", view ? ", found in " : "", view ? view : "");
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
    if (isnan(index))
        fdiv_writef(out, "typical    a row of %s", fdiv_get_text(example, "side"));
    else
        fdiv_writef(out, "typical    row %.0f of %s", index + 1, fdiv_get_text(example, "side"));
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

void fdiv_write_gate_reasons(fdiv_writer *out, const fdiv_result *gate)
{
    if (!fdiv_get_flag(gate, "failed"))
        fdiv_writef(out, "the lower bound %.4g is not above %g",
                    fdiv_get_number(gate, "lower_bound"), fdiv_get_number(gate, "fail_above"));
    FDIV_EACH (reason, fdiv_result_get(gate, "reasons"))
        fdiv_write_escaped(out, "%s%s", fdiv_result_text(reason),
                           fdiv_result_next(reason) ? "; " : "");
}

void fdiv_write_report(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *joint = fdiv_result_get(result, "joint"),
                      *gate = fdiv_result_get(result, "gate");
    fdiv_writef(out, "verdict    %s; %zu of %zu columns drifted\n",
                fdiv_get_text(result, "verdict"), fdiv_count_items(result, "drifted"),
                fdiv_count_items(result, "columns"));
    if (fdiv_result_first(joint))
        write_joint(out, joint, fdiv_view_beyond_columns(result));
    if (fdiv_result_first(gate)) {
        fdiv_writef(out, "gate       %s: ", fdiv_get_flag(gate, "failed") ? "failed" : "passed");
        fdiv_write_gate_reasons(out, gate);
        fdiv_write(out, "\n");
    }
    FDIV_EACH (problem, fdiv_result_get(result, "problems"))
        fdiv_write_escaped(out, "problem    %s\n", fdiv_get_text(problem, "description"));
    write_columns(out, result);
    write_pairs(out, fdiv_result_get(result, "pairs"));
    size_t shown[2] = {0};
    FDIV_EACH (example, fdiv_result_get(result, "examples"))
        if (shown[*fdiv_get_text(example, "side") == 'Q']++ < MOST_ROWS)
            write_example(out, example);
    fdiv_write_pair(out, result);
}
