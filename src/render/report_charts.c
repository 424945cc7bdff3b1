/* The report's pictures. Shapes are SVG that stretches, and all text is HTML, so that it keeps its
 * size on a phone. */
#include "render/report.h"

#include "base/numeric.h"

enum { WIDTH = 400, HEIGHT = 100, MOST_RANK_BARS = 33, GRID = 8 };

static double largest(const double *values, size_t count, double least)
{
    for (size_t i = 0; i < count; i++)
        least = fmax(least, values[i]);
    return least;
}

static void open_plot(fdiv_writer *out, const char *kind, const char *label)
{
    fdiv_writef(out,
                "<svg class=\"%s\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" "
                "aria-label=\"%s\">",
                kind, WIDTH, HEIGHT, label);
}

/* Without `widths`, the steps are even. */
static void write_steps(fdiv_writer *out, const char *kind, const double *heights,
                        const double *widths, size_t count, double top)
{
    double total = 0, done = 0;
    for (size_t k = 0; k < count; k++)
        total += widths ? widths[k] : 1;
    fdiv_writef(out, "<path class=\"%s\" d=\"M0 %d", kind, HEIGHT);
    for (size_t k = 0; k < count; k++) {
        done += widths ? widths[k] : 1;
        fdiv_writef(out, "V%.1fH%.1f", HEIGHT - (HEIGHT - 3) * heights[k] / top,
                    WIDTH * done / total);
    }
    fdiv_writef(out, "V%d\"/>", HEIGHT);
}

static void write_ranks(fdiv_writer *out, const double *ratios, const double *widths, size_t count)
{
    double top = largest(ratios, count, 2), level = HEIGHT - (HEIGHT - 3) / top;
    open_plot(out, "ranks", "The rank histogram, which is flat if nothing changed");
    write_steps(out, "rank", ratios, widths, count, top);
    fdiv_writef(out,
                "<path class=\"level\" d=\"M0 %.1fH%d\"/></svg><div class=\"under\"><span>%s</span>"
                "<span>current rows, by reference rank</span><span>%s</span></div>",
                level, WIDTH, widths ? "first" : "low", widths ? "last" : "high");
}

static void write_overlay(fdiv_writer *out, const fdiv_result *chart)
{
    size_t bars = 0, count = 0;
    const double *edges = fdiv_get_array(chart, "edges", &count);
    const double *p = fdiv_get_array(chart, "p", &bars), *q = fdiv_get_array(chart, "q", &bars);
    double top = largest(p, bars, largest(q, bars, 1e-300));
    open_plot(out, "plot", "The current and the reference distribution, overlaid");
    write_steps(out, "q", q, NULL, bars, top);
    write_steps(out, "p", p, NULL, bars, top);
    fdiv_write(out, "</svg><div class=\"ticks\">");
    FDIV_EACH (tick, fdiv_result_get(chart, "ticks")) {
        double at = 100 * (fdiv_result_number(tick) - edges[0]) / (edges[bars] - edges[0]);
        fdiv_writef(out, "<span%s style=\"left:%.1f%%\">",
                    at < 5    ? " class=\"first\""
                    : at > 95 ? " class=\"last\""
                              : "",
                    at);
        fdiv_write_escaped(out, "%s</span>", fdiv_result_name(tick));
    }
    fdiv_write(out, "</div>");
}

static void write_share(fdiv_writer *out, double share)
{
    fdiv_writef(out, share > 0 && share < 0.0095 ? "%.1g%%" : "%.0f%%", 100 * share);
}

/* A category's rows tie, so its part of the rank histogram is as wide as its share of Q. */
typedef struct {
    double top, ratios[MOST_RANK_BARS], widths[MOST_RANK_BARS];
    size_t count;
} bar_chart;

static void write_bar_pair(fdiv_writer *out, bar_chart *bars, double p, double q)
{
    const double least_width = 0.02;
    bars->widths[bars->count] = fmax(q, fmin(p, least_width));
    bars->ratios[bars->count] = p > 0 ? p / bars->widths[bars->count] : 0;
    bars->count++;
    fdiv_writef(out,
                "</span><span><i class=\"p\" style=\"width:%.1f%%\"></i><i class=\"q\" "
                "style=\"width:%.1f%%\"></i></span><span class=\"p\">",
                100 * p / bars->top, 100 * q / bars->top);
    write_share(out, p);
    fdiv_write(out, "</span><span class=\"q\">");
    write_share(out, q);
    fdiv_write(out, "</span>");
}

static void write_named_bars(fdiv_writer *out, const fdiv_result *chart, const double missing[2],
                             bar_chart *bars)
{
    size_t count = 0;
    const double *p = fdiv_get_array(chart, "p", &count), *q = fdiv_get_array(chart, "q", &count);
    double others = fdiv_get_number(chart, "others"), rest[] = {1 - missing[0], 1 - missing[1]};
    for (size_t i = 0; i < count; i++) {
        rest[0] = fmax(rest[0] - p[i], 0);
        rest[1] = fmax(rest[1] - q[i], 0);
    }
    bars->top = largest(p, count, largest(q, count, largest(rest, 2, largest(missing, 2, 0))));
    fdiv_write(out, "<div class=\"bars\">");
    FDIV_EACH (label, fdiv_result_get(chart, "labels")) {
        fdiv_write_escaped(out, "<span class=\"label\">%s", fdiv_result_text(label));
        write_bar_pair(out, bars, p[bars->count], q[bars->count]);
    }
    if (others > 0) {
        fdiv_writef(out, "<span class=\"label dim\">%.0f other%s", others, fdiv_plural(others));
        write_bar_pair(out, bars, rest[0], rest[1]);
    }
    if (missing[0] + missing[1] > 0) {
        fdiv_write(out, "<span class=\"label dim\">missing");
        write_bar_pair(out, bars, missing[0], missing[1]);
    }
    fdiv_write(out, "</div>");
}

/* Merges a long histogram's bars. */
static void write_histogram(fdiv_writer *out, const double *histogram, size_t count)
{
    double ratios[MOST_RANK_BARS] = {0};
    size_t bars = fdiv_min(count, MOST_RANK_BARS);
    for (size_t k = 0; k < bars; k++) {
        size_t first = k * count / bars, end = (k + 1) * count / bars;
        for (size_t n = first; n < end; n++)
            ratios[k] += histogram[n] * (double)count / (double)(end - first);
    }
    write_ranks(out, ratios, NULL, bars);
}

void fdiv_write_column_charts(fdiv_writer *out, const fdiv_result *column,
                              const fdiv_result *report)
{
    const fdiv_result *chart = fdiv_result_get(column, "chart");
    double missing[2];
    bar_chart bars = {0};
    for (int side = 0; side < 2; side++)
        missing[side] = fdiv_get_end(column, "missing", side) / fdiv_get_end(report, "rows", side);
    if (fdiv_result_get(chart, "edges"))
        write_overlay(out, chart);
    else
        write_named_bars(out, chart, missing, &bars);
    size_t count = 0;
    const double *histogram = fdiv_get_array(column, "histogram", &count);
    if (count > 0)
        write_histogram(out, histogram, count);
    else if (fdiv_result_get(column, "histogram"))
        write_ranks(out, bars.ratios, bars.widths, bars.count);
    if (fdiv_result_get(chart, "edges") && missing[0] + missing[1] > 0) {
        fdiv_write(out, "<p class=\"small dim\">Missing: <span class=\"p\">");
        write_share(out, missing[0]);
        fdiv_write(out, "</span> current, <span class=\"q\">");
        write_share(out, missing[1]);
        fdiv_write(out, "</span> reference</p>");
    }
}

void fdiv_write_pair_charts(fdiv_writer *out, const fdiv_result *pair)
{
    const fdiv_result *grid = fdiv_result_get(pair, "grid");
    size_t count = 0;
    const double *shares[] = {fdiv_get_array(grid, "p", &count), fdiv_get_array(grid, "q", &count)};
    double top = largest(shares[0], count, largest(shares[1], count, 1e-300));
    fdiv_write(out, "<div class=\"grids\">");
    for (int side = 0; side < 2; side++) {
        fdiv_writef(out,
                    "<figure class=\"%c\"><svg viewBox=\"0 0 %d %d\" role=\"img\" "
                    "aria-label=\"Where the %s rows lie, by rank\">",
                    "pq"[side], 10 * GRID, 10 * GRID, fdiv_side_name(side));
        for (size_t k = 0; k < count; k++)
            if (shares[side][k] > 0)
                fdiv_writef(out, "<circle cx=\"%zu\" cy=\"%zu\" r=\"%.1f\"/>", k % GRID * 10 + 5,
                            (GRID - k / GRID) * 10 - 5, 4.8 * sqrt(shares[side][k] / top));
        fdiv_writef(out, "</svg><figcaption>%s &nbsp;%+.2f</figcaption></figure>",
                    fdiv_side_name(side), fdiv_get_end(pair, "correlation", side));
    }
    fdiv_write(out, "</div>");
}
