/* An estimate's curve, as a table, and as a picture below that of any frontier. */
#include "render/renderers.h"

#include "base/numeric.h"

static void write_verdict(fdiv_writer *out, const fdiv_result *curve)
{
    const fdiv_result *first = fdiv_result_first(fdiv_result_get(curve, "by_rows"));
    double wanted = fdiv_get_number(curve, "wanted_half_width"),
           now = fdiv_get_number(curve, "half_width");
    fdiv_write(out, fdiv_get_flag(curve, "settled") ? "Settled."
                    : fdiv_result_next(fdiv_result_next(first))
                        ? "Not settled."
                        : "Too few rows to tell whether it has settled.");
    if (isinf(now))
        fdiv_write(out, " The interval is open above, so no number of rows can be projected.");
    else if (now <= wanted)
        fdiv_writef(out, " The half-width, %.2g, is within the %.2g wanted.", now, wanted);
    else if (isnan(fdiv_get_end(curve, "rows_needed", 0)))
        fdiv_writef(out, " More rows alone will not bring the half-width from %.2g to %.2g.", now,
                    wanted);
    else
        fdiv_writef(out, " A half-width of %.2g, from %.2g now, takes about %.0f and %.0f rows.",
                    wanted, now, fdiv_get_end(curve, "rows_needed", 0),
                    fdiv_get_end(curve, "rows_needed", 1));
}

static void write_table(fdiv_writer *out, const char *divergence, const fdiv_result *points)
{
    if (!fdiv_result_first(points))
        return;
    bool has_order = fdiv_result_get(fdiv_result_first(points), "order");
    fdiv_writef(out, "\n%10s %10s%s %11s   interval\n", "current", "reference",
                has_order ? "      K" : "", divergence);
    FDIV_EACH (point, points) {
        fdiv_writef(out, "%10.0f %10.0f", fdiv_get_end(point, "rows", 0),
                    fdiv_get_end(point, "rows", 1));
        if (has_order)
            fdiv_writef(out, " %6.0f", fdiv_get_number(point, "order"));
        fdiv_writef(out, " %11.4g   %.4g to %.4g\n", fdiv_get_number(point, "value"),
                    fdiv_get_end(point, "interval", 0), fdiv_get_end(point, "interval", 1));
    }
}

void fdiv_write_curve_table(fdiv_writer *out, const fdiv_result *record)
{
    const fdiv_result *curve = fdiv_result_get(record, "curve");
    if (!curve)
        return;
    write_table(out, fdiv_get_text(record, "divergence"), fdiv_result_get(curve, "by_rows"));
    write_verdict(out, curve);
    fdiv_write(out, "\n");
    write_table(out, fdiv_get_text(record, "divergence"), fdiv_result_get(curve, "by_order"));
}

enum { picture_width = 720, row_height = 290, margin = 58, plot_top = 52, plot_height = 190 };

/* Points are a doubling apart, so they stand evenly. The vertical axis starts at 0. */
typedef struct {
    const fdiv_result *points;
    size_t count;
    double left, width, top_value, tick;
} plot_area;

static double x_of(const plot_area *plot, size_t index)
{
    return plot->left + plot->width * ((double)index + 0.5) / (double)plot->count;
}

static double y_of(const plot_area *plot, double value)
{
    return plot_top + plot_height * (1 - fmin(value / plot->top_value, 1));
}

/* One wide interval on a few rows must not flatten the rest. */
static plot_area fit_plot(const fdiv_result *points, double left, double width)
{
    plot_area plot = {.points = points, .left = left, .width = width};
    double highest = 0, reach = 0;
    FDIV_EACH (point, points) {
        double value = fdiv_get_number(point, "value"), high = fdiv_get_end(point, "interval", 1);
        double finite = isfinite(high) ? high : isfinite(value) ? 1.2 * value : 0;
        highest = fmax(highest, finite);
        reach = fmax(3 * finite, isfinite(value) ? 1.1 * value : 0);
        plot.count++;
    }
    double top = fdiv_clamp(fmin(highest, reach), 1e-12, 1e300),
           power = pow(10, floor(log10(top / 2.5)));
    plot.tick = power * (top > 12 * power ? 5 : top > 5 * power ? 2 : 1);
    plot.top_value = plot.tick * ceil(top / plot.tick);
    return plot;
}

static void write_axes(fdiv_writer *out, const plot_area *plot, bool by_order)
{
    for (int i = 0; i * plot->tick < plot->top_value + plot->tick / 2; i++) {
        double y = y_of(plot, i * plot->tick);
        fdiv_writef(out,
                    "<path class=\"rule\" d=\"M%.1f %.1fh%.1f\"/><text x=\"%.1f\" y=\"%.1f\" "
                    "text-anchor=\"end\">%.3g</text>\n",
                    plot->left, y, plot->width, plot->left - 6, y + 4, i * plot->tick);
    }
    size_t index = 0;
    FDIV_EACH (point, plot->points) {
        double x = by_order ? fdiv_get_number(point, "order") : fdiv_get_end(point, "rows", 0);
        double scale = by_order || x < 1e4 ? 1 : x < 1e6 ? 1e3 : 1e6;
        if (plot->count <= 8 || (plot->count - index) % 2)
            fdiv_writef(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.*g%s</text>\n",
                        x_of(plot, index), plot_top + plot_height + 16, scale > 1 ? 3 : 6,
                        x / scale,
                        scale == 1     ? ""
                        : scale == 1e3 ? "k"
                                       : "M");
        index++;
    }
    fdiv_writef(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                plot->left + plot->width / 2, plot_top + plot_height + 34,
                by_order ? "order K" : "current rows");
}

static void write_plot(fdiv_writer *out, plot_area plot, bool by_order)
{
    write_axes(out, &plot, by_order);
    size_t index = 0;
    fdiv_write(out, "<polyline class=\"line\" points=\"");
    FDIV_EACH (point, plot.points)
        fdiv_writef(out, "%.1f,%.1f ", x_of(&plot, index++),
                    y_of(&plot, fdiv_get_number(point, "value")));
    fdiv_write(out, "\"/>\n");
    index = 0;
    FDIV_EACH (point, plot.points) {
        double x = x_of(&plot, index++), value = fdiv_get_number(point, "value");
        double low = fdiv_get_end(point, "interval", 0), high = fdiv_get_end(point, "interval", 1);
        fdiv_writef(
            out,
            "<g><title>%.4g (%.4g to %.4g)</title><path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>"
            "<circle class=\"dot\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/></g>\n",
            value, low, high, x, y_of(&plot, low), y_of(&plot, high), x, y_of(&plot, value));
    }
}

static void write_row(fdiv_writer *out, const fdiv_result *record, int top)
{
    const fdiv_result *curve = fdiv_result_get(record, "curve"),
                      *by_order = fdiv_result_get(curve, "by_order");
    int plots = fdiv_result_first(by_order) ? 2 : 1;
    double width = (picture_width - 14.0) / plots - margin;
    fdiv_writef(out, "<g transform=\"translate(0 %d)\">\n<text class=\"title\" x=\"14\" y=\"20\">",
                top);
    fdiv_write_escaped(out, "%s", fdiv_get_text(record, "divergence"));
    fdiv_writef(out, " by %s, with its %g %% interval</text>\n<text x=\"14\" y=\"38\">",
                fdiv_get_text(record, "method"), 100 * fdiv_get_number(record, "confidence"));
    write_verdict(out, curve);
    fdiv_write(out, "</text>\n");
    write_plot(out, fit_plot(fdiv_result_get(curve, "by_rows"), margin, width), false);
    if (plots == 2)
        write_plot(out, fit_plot(by_order, 2 * margin + width, width), true);
    fdiv_write(out, "</g>\n");
}

void fdiv_write_curve_picture(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *first =
        fdiv_result_get(result, "value") ? result : fdiv_result_first(result);
    int top = fdiv_frontier_height(first), height = top; /* all divergences share the frontier */
    FDIV_EACH_ESTIMATE (record, result)
        height += fdiv_result_get(record, "curve") ? row_height : 0;
    if (height == 0)
        return;
    fdiv_writef(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"fdiv-curve\" width=\"%d\" "
                "viewBox=\"0 0 %d %d\" "
                "font-family=\"system-ui, sans-serif\" font-size=\"12\" fill=\"#555\">\n<style>"
                ".fdiv-curve .title{font-size:14px;font-weight:600;fill:#111}"
                ".fdiv-curve .rule{stroke:#e2e2e2}"
                ".fdiv-curve .line{fill:none;stroke:#2563eb;stroke-width:1.5}"
                ".fdiv-curve .range{stroke:#2563eb;stroke-width:8;opacity:.25}"
                ".fdiv-curve .dot{fill:#2563eb}"
                "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                picture_width, picture_width, height);
    if (top > 0)
        fdiv_write_frontier_picture(out, first);
    FDIV_EACH_ESTIMATE (record, result) {
        if (fdiv_result_get(record, "curve"))
            write_row(out, record, top);
        top += row_height;
    }
    fdiv_write(out, "</svg>\n");
}
