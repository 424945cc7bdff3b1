/* Windows, or the segments between change points, as text and as a table. */
#include "render/timeline.h"

#include "base/numeric.h"
#include "render/table.h"

#include <string.h>

bool fdiv_has_segments(const fdiv_result *result)
{
    return !fdiv_result_get(result, "run_length");
}

fdiv_excerpt fdiv_format_start(const fdiv_result *window, const char *name)
{
    const char *date = fdiv_get_text(window, name);
    bool is_row = fdiv_get_number(window, "start") == fdiv_get_number(window, "first_row");
    fdiv_excerpt start;
    if (date)
        fdiv_format(start.text, sizeof start.text, "%.10s%s%s", date, strlen(date) > 10 ? " " : "",
                    strlen(date) > 10 ? date + 11 : "");
    else
        fdiv_format(start.text, sizeof start.text, "%s%.15g", is_row ? "row " : "",
                    fdiv_get_number(window, name));
    return start;
}

void fdiv_write_timeline_verdict(fdiv_writer *out, const fdiv_result *result)
{
    size_t alarms = 0, count = fdiv_count_items(result, "windows");
    FDIV_EACH (window, fdiv_result_get(result, "windows"))
        alarms += fdiv_get_flag(window, "alarm");
    const char *noun = fdiv_has_segments(result) ? "change" : "alarm";
    if (alarms > 0)
        fdiv_writef(out, "%zu %s%s", alarms, noun, fdiv_plural(alarms));
    else
        fdiv_writef(out, "no %s", noun);
    if (fdiv_has_segments(result))
        fdiv_write(out, " found");
    else
        fdiv_writef(out, " in %zu window%s", count, fdiv_plural(count));
}

void fdiv_write_window_findings(fdiv_writer *out, const fdiv_result *window)
{
    enum { MOST_NAMED = 6, MOST_PROBLEMS = 2 };
    size_t count = 0, drifted = fdiv_count_items(window, "drifted");
    FDIV_EACH (name, fdiv_result_get(window, "drifted")) {
        if (count++ >= MOST_NAMED)
            continue;
        const char *view = fdiv_get_text(fdiv_result_get(window, "views"), fdiv_result_text(name));
        fdiv_write_escaped(out, count > 1 ? ", %s" : "%s",
                           fdiv_shorten(fdiv_result_text(name), 40).text);
        if (view && strcmp(view, "values") != 0)
            fdiv_writef(out, " (%s)", view);
    }
    if (drifted > MOST_NAMED)
        fdiv_writef(out, " and %zu more", drifted - MOST_NAMED);
    if (drifted > 0 && fdiv_get_number(window, "began_number") < fdiv_get_number(window, "number"))
        fdiv_writef(out, ", probably since %s", fdiv_format_start(window, "began").text);
    size_t problems = 0;
    FDIV_EACH (problem, fdiv_result_get(window, "problems"))
        if (problems++ < MOST_PROBLEMS)
            fdiv_write_escaped(out, count++ ? "; %s" : "%s", fdiv_get_text(problem, "description"));
    if (problems > MOST_PROBLEMS)
        fdiv_writef(out, "; and %zu more", problems - MOST_PROBLEMS);
    if (problems == 0 && fdiv_get_text(window, "new_problem"))
        fdiv_write_escaped(out, count ? "; %s" : "%s", fdiv_get_text(window, "new_problem"));
}

/* Of a text's columns. That of the tables' names is 0 unless they differ. */
typedef struct {
    int start, sample;
} widths;

static widths widths_of(const fdiv_result *windows)
{
    const char *first = fdiv_get_text(fdiv_result_first(windows), "sample");
    size_t start = strlen("start"), sample = strlen("table");
    bool differ = false;
    FDIV_EACH (window, windows) {
        const char *name = fdiv_get_text(window, "sample");
        start = fdiv_max(start, strlen(fdiv_format_start(window, "start").text));
        sample = fdiv_max(sample, name ? strlen(name) : 0);
        differ |= first && name && strcmp(name, first) != 0;
    }
    return (widths){(int)start, differ ? (int)sample + 2 : 0};
}

static void write_line(fdiv_writer *out, const fdiv_result *window, widths width, bool is_segment)
{
    const char *name = fdiv_get_text(window, "sample");
    if (width.sample) {
        fdiv_write_escaped(out, "%s", name);
        fdiv_writef(out, "%*s", width.sample - (int)strlen(name), "");
    }
    char interval[64] = "";
    double value = fdiv_get_number(window, "value");
    if (!isnan(value))
        fdiv_format(interval, sizeof interval, "%s to %s",
                    fdiv_format_divergence(fdiv_get_end(window, "interval", 0)).text,
                    fdiv_format_divergence(fdiv_get_end(window, "interval", 1)).text);
    fdiv_writef(out, "%-*s %9.0f  %-7s %-17s ", width.start,
                fdiv_format_start(window, "start").text, fdiv_get_number(window, "rows"),
                isnan(value) ? "" : fdiv_format_divergence(value).text, interval);
    if (!is_segment)
        fdiv_writef(out, "%-6s ", fdiv_get_flag(window, "alarm") ? "ALARM" : "");
    else if (!isnan(fdiv_get_number(window, "pvalue")))
        fdiv_writef(out, "%-8.2g ", fdiv_get_number(window, "pvalue"));
    fdiv_write_window_findings(out, window);
    while (!out->failed && out->text[out->length - 1] == ' ')
        out->length--;
    fdiv_write(out, "\n");
}

void fdiv_write_timeline(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *windows = fdiv_result_get(result, "windows"), *first = NULL;
    bool has_segments = fdiv_has_segments(result);
    widths width = widths_of(windows);
    FDIV_EACH (window, windows)
        first = !first && fdiv_get_flag(window, "alarm") ? window : first;
    fdiv_write_timeline_verdict(out, result);
    fdiv_writef(out, "\n\n%-*s%-*s %9s  %-7s %-17s %s columns\n", width.sample,
                width.sample ? "table" : "", width.start, "start", "rows",
                fdiv_get_text(result, "divergence"), "interval",
                has_segments ? "p-value " : "alarm ");
    FDIV_EACH (window, windows)
        write_line(out, window, width, has_segments);
    if (fdiv_get_text(first, "command"))
        fdiv_write_escaped(out, "\nTo explain the first: %s\n", fdiv_get_text(first, "command"));
}

/* ---- The table ----------------------------------------------------------------------------- */

static void write_start_field(fdiv_writer *out, const fdiv_result *window, const char *name)
{
    double start = fdiv_get_number(window, name);
    if (fdiv_get_text(window, name))
        fdiv_write_text_field(out, fdiv_get_text(window, name), ",");
    else if (fabs(start) < 0x1p53 && start == floor(start))
        fdiv_writef(out, "%.0f,", start);
    else
        fdiv_write_figure_field(out, start);
}

static void write_row(fdiv_writer *out, const fdiv_result *result, const fdiv_result *window)
{
    fdiv_write(out, fdiv_is_csv(out) ? "" : ",[");
    write_start_field(out, window, "start");
    fdiv_writef(out, "%.0f,%.0f,", fdiv_get_number(window, "first_row"),
                fdiv_get_number(window, "rows"));
    fdiv_write_text_field(out, fdiv_get_text(result, "divergence"), ",");
    fdiv_write_figure_field(out, fdiv_get_number(window, "value"));
    fdiv_write_figure_field(out, fdiv_get_end(window, "interval", 0));
    fdiv_write_figure_field(out, fdiv_get_end(window, "interval", 1));
    fdiv_write_figure_field(
        out, fdiv_get_number(window, fdiv_has_segments(result) ? "pvalue" : "evidence"));
    if (!fdiv_has_segments(result)) {
        fdiv_write(out, fdiv_get_flag(window, "alarm") ? "true," : "false,");
        write_start_field(out, window, "began");
        fdiv_write_text_field(out, fdiv_get_text(window, "sample"), ",");
    }
    size_t names = 0, problems = 0;
    FDIV_EACH (name, fdiv_result_get(window, "drifted"))
        fdiv_add_field_part(out, fdiv_result_text(name), &names);
    fdiv_end_field_parts(out, names, ",");
    FDIV_EACH (problem, fdiv_result_get(window, "problems"))
        fdiv_add_field_part(out, fdiv_get_text(problem, "description"), &problems);
    if (problems == 0 && fdiv_get_text(window, "new_problem"))
        fdiv_add_field_part(out, fdiv_get_text(window, "new_problem"), &problems);
    fdiv_end_field_parts(out, problems, fdiv_is_csv(out) ? "\n" : "]");
}

void fdiv_write_timeline_table(fdiv_writer *out, const fdiv_result *result)
{
    static const char *const of_windows[] = {
        "start",    "first_row", "rows",  "divergence", "value",   "low",     "high",
        "evidence", "alarm",     "began", "sample",     "drifted", "problems"};
    static const char *const of_segments[] = {"start",   "first_row", "rows", "divergence",
                                              "value",   "low",       "high", "pvalue",
                                              "drifted", "problems"};
    if (fdiv_has_segments(result))
        fdiv_write_table_names(out, of_segments, FDIV_COUNT(of_segments));
    else
        fdiv_write_table_names(out, of_windows, FDIV_COUNT(of_windows));
    FDIV_EACH (window, fdiv_result_get(result, "windows"))
        write_row(out, result, window);
    fdiv_write(out, fdiv_is_csv(out) ? "" : "]");
}
