/* Windows, or the segments between change points, as one HTML page: the divergence over time, and
 * under it a map of columns by windows. A window is one step wide, and a segment as wide as its
 * rows. */
#include "render/timeline.h"

#include "base/numeric.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MAPPED = 40, MOST_CELLS = 40000, MOST_LISTED = 50, TICKS = 5 };

/* clang-format off */
static const char style[] =
    "<style>\n"
    ".fdiv .timeline{display:grid;grid-template-columns:fit-content(24%) 1fr;gap:1px 10px;"
        "font-size:13px}\n"
    ".fdiv .timeline>span{text-align:right;overflow:hidden;text-overflow:ellipsis;"
        "white-space:nowrap;line-height:18px}\n"
    ".fdiv .timeline .axis{display:flex;flex-direction:column;justify-content:space-between;"
        "text-align:right;color:var(--dim);font-size:12px}\n"
    ".fdiv .timeline .curve{height:190px;border-bottom:1px solid var(--dim)}\n"
    ".fdiv .timeline .curve.low{height:64px}\n"
    ".fdiv .timeline .strip{height:18px;background:var(--page);fill:var(--bar)}\n"
    ".fdiv .timeline .ticks{margin-bottom:10px}\n"
    ".fdiv .timeline h3{grid-column:2;font-size:14px;margin:8px 0 4px}\n"
    ".fdiv .timeline h3 span{font-weight:400;color:var(--dim);font-size:13px}\n"
    ".fdiv .band{fill:var(--q);fill-opacity:.22}\n"
    ".fdiv .trace{fill:none;stroke:var(--q);stroke-width:2}\n"
    ".fdiv .alarm{fill:var(--bad);fill-opacity:.2}.fdiv .since{fill:var(--warn);fill-opacity:.13}\n"
    ".fdiv .mark{stroke:var(--bad);stroke-width:2}.fdiv .drifted{fill:var(--bad)}\n"
    ".fdiv .hover{fill-opacity:0}.fdiv .hover:hover{fill:var(--ink);fill-opacity:.1}\n"
    ".fdiv .events li{margin-top:8px}.fdiv .events code{user-select:all}\n"
    ".fdiv td.words{white-space:normal}\n"
    "@media (max-width:720px){.fdiv .timeline .ticks span:nth-child(even){display:none}}\n"
    "</style>\n";
/* clang-format on */

typedef struct {
    fdiv_writer *out;
    const fdiv_result *result, *windows;
    bool has_segments;
    size_t count;
    double length; /* of all the windows */
    double top;    /* of the divergence's axis */
} page;

static double length_of(const page *self, const fdiv_result *window)
{
    return self->has_segments ? fdiv_get_number(window, "rows") : 1;
}

/* A window, and where it starts along the picture. */
typedef struct {
    const fdiv_result *window;
    double x;
} position;

static position first_window(const page *self)
{
    return (position){fdiv_result_first(self->windows), 0};
}

static position next_window(const page *self, position at)
{
    return (position){fdiv_result_next(at.window), at.x + length_of(self, at.window)};
}

static void open_picture(const page *self, const char *classes, const char *label)
{
    fdiv_writef(self->out,
                "<svg class=\"%s\" viewBox=\"0 0 %.0f 100\" preserveAspectRatio=\"none\" "
                "role=\"img\" aria-label=\"%s\">",
                classes, self->length, label);
}

/* ---- Over time ----------------------------------------------------------------------------- */

/* On a square-root scale, which is that of a shift: small changes show beside large ones. */
static double height_of(double value, double top)
{
    return isnan(value) ? 100 : 100 - 100 * sqrt(fdiv_clamp(value / top, 0, 1));
}

static void write_alarms(const page *self)
{
    for (position at = first_window(self); at.window; at = next_window(self, at)) {
        double earlier =
            fdiv_get_number(at.window, "number") - fdiv_get_number(at.window, "began_number");
        if (!fdiv_get_flag(at.window, "alarm"))
            continue;
        if (earlier > 0)
            fdiv_writef(self->out, "<path class=\"since\" d=\"M%.0f 0H%.0fV100H%.0fz\"/>", at.x,
                        fmax(at.x - earlier, 0), at.x);
        fdiv_writef(self->out,
                    self->has_segments ? "<path class=\"mark\" d=\"M%.0f 0V100\"/>"
                                       : "<path class=\"alarm\" d=\"M%.0f 0h1V100h-1z\"/>",
                    at.x);
    }
}

static void write_trace(const page *self, const char *name, double top)
{
    char move = 'M';
    fdiv_write(self->out, "<path class=\"trace\" d=\"");
    for (position at = first_window(self); at.window; at = next_window(self, at)) {
        double value = fdiv_get_number(at.window, name);
        if (!isnan(value))
            fdiv_writef(self->out, "%c%.0f %.1fh%.0f", move, at.x, height_of(value, top),
                        length_of(self, at.window));
        move = isnan(value) || self->has_segments ? 'M' : 'L';
    }
    fdiv_write(self->out, "\"/>");
}

static void write_divergences(const page *self)
{
    fdiv_writer *out = self->out;
    fdiv_write_escaped(out, "<h3>Divergence (%s) <span>",
                       fdiv_get_text(self->result, "divergence"));
    fdiv_writef(out, "%s, with its %g&nbsp;%% band, on a square-root scale. %s</span></h3>",
                self->has_segments                     ? "of each segment from the one before"
                : fdiv_get_flag(self->result, "joint") ? "of each window from the reference"
                                                       : "of the column that differs most",
                100 * fdiv_get_number(self->result, "confidence"),
                self->has_segments ? "A red line is a change."
                                   : "Red is an alarm, and amber leads up to it from its likely "
                                     "start.");
    fdiv_writef(out, "<div class=\"axis\"><span>%.2g</span><span>%.2g</span><span>0</span></div>",
                self->top, self->top / 4);
    open_picture(self, "curve", "The divergence over time");
    write_alarms(self);
    fdiv_write(out, "<path class=\"band\" d=\"");
    for (position at = first_window(self); at.window; at = next_window(self, at))
        fdiv_writef(out, "M%.0f %.1fh%.0fV%.1fH%.0fz", at.x,
                    height_of(fdiv_get_end(at.window, "interval", 1), self->top),
                    length_of(self, at.window),
                    height_of(fdiv_get_end(at.window, "interval", 0), self->top), at.x);
    fdiv_write(out, "\"/>");
    write_trace(self, "value", self->top);
    for (position at = first_window(self); at.window; at = next_window(self, at)) {
        fdiv_writef(out, "<path class=\"hover\" d=\"M%.0f 0h%.0fV100H%.0fz\"><title>%s: %.3g ",
                    at.x, length_of(self, at.window), at.x,
                    fdiv_format_start(at.window, "start").text,
                    fmax(fdiv_get_number(at.window, "value"), 0));
        fdiv_write_window_findings(out, at.window);
        fdiv_write(out, "</title></path>");
    }
    fdiv_write(out, "</svg>\n");
}

static void write_ticks(const page *self)
{
    double next = 0;
    fdiv_write(self->out, "<i></i><div class=\"ticks\">");
    for (position at = first_window(self); at.window; at = next_window(self, at)) {
        if (at.x < next || at.x > 0.93 * self->length)
            continue;
        fdiv_writef(self->out, "<span class=\"%s\" style=\"left:%.2f%%\">%s</span>",
                    at.x == 0 ? "first" : "", 100 * at.x / self->length,
                    fdiv_format_start(at.window, "start").text);
        next = at.x + self->length / (TICKS + 1);
    }
    fdiv_write(self->out, "</div>\n");
}

static void write_evidence(const page *self)
{
    double threshold = fdiv_get_number(self->result, "threshold"), top = 2 * threshold;
    fdiv_write(self->out, "<h3>Evidence <span>adds up until it reaches the dashed line, and then "
                          "starts afresh.</span></h3><i></i>");
    open_picture(self, "curve low", "The evidence over time");
    write_alarms(self);
    fdiv_writef(self->out, "<path class=\"level\" d=\"M0 %.1fH%.0f\"/>", height_of(threshold, top),
                self->length);
    write_trace(self, "evidence", top);
    fdiv_write(self->out, "</svg>\n");
}

/* ---- The map ------------------------------------------------------------------------------- */

typedef struct {
    const char *name;
    size_t place;
    double drifts, largest;
} mapped_column;

static bool has_drifted(const fdiv_result *window, const char *column)
{
    FDIV_EACH (name, fdiv_result_get(window, "drifted"))
        if (strcmp(fdiv_result_text(name), column) == 0)
            return true;
    FDIV_EACH (problem,
               fdiv_get_flag(window, "alarm") ? fdiv_result_get(window, "problems") : NULL) {
        const char *name = fdiv_get_text(problem, "column");
        if (name && strcmp(name, column) == 0)
            return true;
    }
    return false;
}

static int most_drifted_first(const void *left, const void *right)
{
    const mapped_column *a = left, *b = right;
    if (a->drifts != b->drifts)
        return a->drifts > b->drifts ? -1 : 1;
    if (a->largest != b->largest)
        return a->largest > b->largest ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static void write_strip(const page *self, const char *name, double top)
{
    fdiv_write_escaped(self->out, "<span title=\"%s\">%s</span>", name, name);
    open_picture(self, "strip", "One column over time");
    for (position at = first_window(self); at.window; at = next_window(self, at)) {
        double value = fdiv_get_number(fdiv_result_get(at.window, "by_column"), name);
        double shade = 1 - height_of(value, top) / 100;
        bool drifted = has_drifted(at.window, name);
        if (drifted || shade >= 0.02)
            fdiv_writef(self->out, "<path %sopacity=\"%.2f\" d=\"M%.0f 0h%.0fV100H%.0fz\"/>",
                        drifted ? "class=\"drifted\" " : "", drifted ? 0.6 + 0.4 * shade : shade,
                        at.x, length_of(self, at.window), at.x);
    }
    fdiv_write(self->out, "</svg>\n");
}

static void write_map(const page *self)
{
    size_t width = fdiv_count_items(self->result, "columns");
    mapped_column *columns = calloc(width + 1, sizeof *columns);
    if (!columns) {
        self->out->failed = true;
        return;
    }
    const fdiv_result *name = fdiv_result_first(fdiv_result_get(self->result, "columns"));
    for (size_t j = 0; j < width; j++, name = fdiv_result_next(name))
        columns[j] = (mapped_column){fdiv_result_text(name), .place = j};
    FDIV_EACH (window, self->windows) {
        const fdiv_result *value = fdiv_result_first(fdiv_result_get(window, "by_column"));
        for (size_t j = 0; j < width; j++, value = fdiv_result_next(value)) {
            columns[j].largest = fmax(columns[j].largest, fdiv_result_number(value));
            columns[j].drifts += has_drifted(window, columns[j].name);
        }
    }
    qsort(columns, width, sizeof *columns, most_drifted_first);
    size_t shown =
        fdiv_min(width, (size_t)fdiv_clamp(MOST_CELLS / (double)self->count, 4, MOST_MAPPED));
    fdiv_write(self->out, "<h3>Columns <span>are darker where they differ more, and red where they "
                          "drifted.");
    if (shown < width)
        fdiv_writef(self->out, " These are the first %zu of %zu.", shown, width);
    fdiv_write(self->out, "</span></h3>");
    for (size_t j = 0; j < shown; j++)
        write_strip(self, columns[j].name, self->top);
    free(columns);
}

/* ---- Lists --------------------------------------------------------------------------------- */

static void write_events(const page *self)
{
    fdiv_writer *out = self->out;
    size_t count = 0;
    FDIV_EACH (window, self->windows) {
        if (!fdiv_get_flag(window, "alarm") || count++ >= MOST_LISTED)
            continue;
        if (count == 1)
            fdiv_writef(out, "<h2>%s</h2><p></p><div class=\"box\"><ul class=\"events\">",
                        self->has_segments ? "Changes" : "Alarms");
        fdiv_writef(out, "<li><b>%s</b> ", fdiv_format_start(window, "start").text);
        if (self->has_segments)
            fdiv_writef(out, "<span class=\"dim\">size %s, p-value %.2g</span> ",
                        fdiv_format_divergence(fdiv_get_number(window, "value")).text,
                        fdiv_get_number(window, "pvalue"));
        fdiv_write_window_findings(out, window);
        if (fdiv_get_text(window, "command"))
            fdiv_write_escaped(out, "<br><code>%s</code>", fdiv_get_text(window, "command"));
        fdiv_write(out, "</li>\n");
    }
    if (count > MOST_LISTED)
        fdiv_writef(out, "<li>and %zu more, in the table below</li>", count - MOST_LISTED);
    fdiv_write(out, count ? "</ul></div>\n" : "");
}

static void write_table(const page *self)
{
    fdiv_writer *out = self->out;
    fdiv_writef(
        out,
        "<details class=\"folded\"><summary><h2>All %s</h2></summary><div class=\"box "
        "scroll\"><table><tr><th>start<th>rows<th>divergence<th>interval<th><th>columns and "
        "problems<th>to explain it\n",
        self->has_segments ? "segments" : "windows");
    FDIV_EACH (window, self->windows) {
        fdiv_writef(out, "<tr><td>%s<td>", fdiv_format_start(window, "start").text);
        fdiv_write_count(out, fdiv_get_number(window, "rows"));
        double value = fdiv_get_number(window, "value");
        fdiv_writef(out, "<td>%s<td>", isnan(value) ? "" : fdiv_format_divergence(value).text);
        if (!isnan(value))
            fdiv_write_interval(out, window);
        fdiv_writef(out, "<td>%s<td class=\"words\">",
                    fdiv_get_flag(window, "alarm") && !self->has_segments
                        ? "<span class=\"tag bad\">alarm</span>"
                        : "");
        fdiv_write_window_findings(out, window);
        fdiv_write(out, "<td>");
        if (fdiv_get_text(window, "command"))
            fdiv_write_escaped(out, "<code>%s</code>\n", fdiv_get_text(window, "command"));
    }
    fdiv_write(out, "</table></div></details>\n");
}

static void write_head(const page *self, bool has_alarm)
{
    fdiv_writer *out = self->out;
    fdiv_write_page_start(out, self->result, self->has_segments ? "Changes" : "Drift over time");
    fdiv_writef(out, "%s<h1 class=\"sentence %s\">", style, has_alarm ? "bad" : "good");
    fdiv_write_timeline_verdict(out, self->result);
    fdiv_write(out, "</h1>");
    if (self->has_segments) {
        fdiv_write_escaped(out, "<p class=\"sides dim\">%s</p>",
                           fdiv_get_name(self->result, "samples", 0));
        return;
    }
    fdiv_writef(out,
                "<p class=\"dim\">Without a change, on average at most one window in %g raises an "
                "alarm%s.%s</p>",
                fdiv_get_number(self->result, "run_length"),
                fdiv_get_flag(self->result, "extrapolated") ? " (extrapolated)" : "",
                fdiv_get_flag(self->result, "ordinary_variation")
                    ? " Differences like those between the reference's own windows are ordinary."
                    : "");
    fdiv_write_page_sides(out, self->result);
}

void fdiv_write_timeline_page(fdiv_writer *out, const fdiv_result *result)
{
    page self = {out, result, fdiv_result_get(result, "windows"), fdiv_has_segments(result),
                 .top = 0.01};
    bool has_alarm = false;
    FDIV_EACH (window, self.windows) {
        double high = fdiv_get_end(window, "interval", 1), value = fdiv_get_number(window, "value");
        self.top = fmax(self.top, isfinite(high) ? high : isfinite(value) ? value : 0);
        self.length += length_of(&self, window);
        self.count++;
        has_alarm |= fdiv_get_flag(window, "alarm");
    }
    write_head(&self, has_alarm);
    if (self.count > 0) {
        fdiv_write(out, "<div class=\"box timeline\">");
        write_divergences(&self);
        write_ticks(&self);
        if (!self.has_segments)
            write_evidence(&self);
        write_map(&self);
        write_ticks(&self);
        fdiv_write(out, "</div>\n");
        write_events(&self);
        write_table(&self);
    }
    fdiv_write_page_end(out, result);
}
