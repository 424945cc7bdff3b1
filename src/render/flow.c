/* Transport as an SVG that animates itself, with no script. All the particles are one path of dots,
 * which the viewer interpolates between snapshots. Without animation it shows the last snapshot. */
#include "base/numeric.h"
#include "data/sorted.h"
#include "render/renderers.h"

#include <stdlib.h>

enum { square = 960, strip = 150, margin = 24, seconds = 8 };

static const double moving_share = 0.8; /* of the time; the last snapshot stays for the rest */

typedef struct {
    double centre, half;
} axis;

typedef struct {
    const fdiv_result *snapshots;
    size_t snapshot_count;
    axis axes[2];
    const double *trace;
    size_t steps;
} scene;

/* One coordinate of all the points but the outliers. False: no memory. */
static bool find_range(const fdiv_result *points, int which, double range[2])
{
    size_t count = 0;
    const double *values = fdiv_get_array(points, which ? "y" : "x", &count);
    if (!values)
        return true;
    double *copy = calloc(2 * count, sizeof *copy);
    if (!copy)
        return false;
    fdiv_sorted sorted = fdiv_sort_finite(memcpy(copy, values, count * sizeof *copy), count);
    range[0] = fdiv_quantile(sorted, 0.005);
    range[1] = fdiv_quantile(sorted, 0.995);
    free(copy);
    return true;
}

static void write_dots(fdiv_writer *out, const scene *in, const fdiv_result *points)
{
    size_t count = 0, unused = 0;
    const double *along[] = {fdiv_get_array(points, "x", &count),
                             fdiv_get_array(points, "y", &unused)};
    for (size_t i = 0; i < count; i++) {
        double at[2] = {0, fmod((double)i * 0.618034, 1) - 0.5}; /* one column: a band */
        for (int k = 0; k < 2 && along[k]; k++)
            at[k] = fdiv_clamp((along[k][i] - in->axes[k].centre) / in->axes[k].half, -9, 9);
        fdiv_writef(out, "M%.0f %.0fh0", (1 + at[0]) * square / 2, (1 - at[1]) * square / 2);
    }
}

/* The early steps get most of the width, as they get most of the snapshots. */
static void write_on_curve(fdiv_writer *out, const scene *in, size_t step)
{
    double decades = fdiv_clamp(-log10(in->trace[step] / in->trace[0]), 0, 5);
    double across = sqrt((double)step / (double)in->steps);
    fdiv_writef(out, "%.1f %.1f", margin + across * (square - 2 * margin),
                square + 50 + (isnan(decades) ? 0 : decades) / 5 * (strip - 60));
}

static void write_marker(fdiv_writer *out, const scene *in, const fdiv_result *snapshot)
{
    fdiv_write(out, "M");
    write_on_curve(out, in, (size_t)fdiv_get_number(snapshot, "step"));
    fdiv_write(out, "h0");
}

static void write_moving_path(fdiv_writer *out, const scene *in, const char *style,
                              void (*write)(fdiv_writer *, const scene *, const fdiv_result *))
{
    const fdiv_result *last = NULL;
    FDIV_EACH (snapshot, in->snapshots)
        last = snapshot;
    fdiv_writef(out, "<path %s d=\"", style);
    write(out, in, last);
    fdiv_writef(
        out, "\">\n<animate attributeName=\"d\" dur=\"%ds\" repeatCount=\"indefinite\" keyTimes=\"",
        seconds);
    for (size_t i = 0; i < in->snapshot_count; i++)
        fdiv_writef(out, "%.4f;",
                    moving_share * (double)i / (double)fdiv_max(in->snapshot_count - 1, 1));
    fdiv_write(out, "1\" values=\"");
    FDIV_EACH (snapshot, in->snapshots) {
        write(out, in, snapshot);
        fdiv_write(out, ";\n");
    }
    write(out, in, last);
    fdiv_write(out, "\"/></path>\n");
}

static void write_strip(fdiv_writer *out, const scene *in, const fdiv_result *result)
{
    fdiv_writef(out, "<rect y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#f4f5f7\"/>\n", square,
                square, strip);
    fdiv_writef(out, "<text x=\"%d\" y=\"%d\">", margin, square + 32);
    const fdiv_result *name = fdiv_result_first(fdiv_result_get(result, "columns"));
    for (int k = 0; k < 2 && name; k++, name = fdiv_result_next(name))
        fdiv_write_escaped(out, k ? ", up: %s" : "across: %s", fdiv_result_text(name));
    fdiv_writef(out, "</text>\n<text x=\"%d\" y=\"%d\" text-anchor=\"end\">sliced ",
                square - margin, square + 32);
    fdiv_write_escaped(out, "%s", fdiv_get_text(result, "divergence"));
    fdiv_writef(out, " %.2g to %.2g in %zu steps</text>\n", in->trace[0], in->trace[in->steps],
                in->steps);
    fdiv_write(out, "<path fill=\"none\" stroke=\"#8792a2\" stroke-width=\"2\" d=\"");
    for (size_t step = 0; step <= in->steps; step += 1 + step / 100) {
        fdiv_write(out, step ? "L" : "M");
        write_on_curve(out, in, step);
    }
    fdiv_write(out, "\"/>\n");
    write_moving_path(out, in, "stroke=\"#1f5fbf\" stroke-width=\"14\"", write_marker);
}

void fdiv_write_flow(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *animation = fdiv_result_get(result, "animation");
    const fdiv_result *target = fdiv_result_get(animation, "target");
    if (!animation)
        return;
    scene in = {.snapshots = fdiv_result_get(animation, "frames")};
    in.trace = fdiv_get_array(result, "trace", &in.steps);
    in.steps--;
    in.snapshot_count = fdiv_count_items(animation, "frames");
    for (int k = 0; k < 2; k++) {
        double range[2] = {0};
        out->failed |= !find_range(target, k, range);
        double half = 1.25 * (range[1] / 2 - range[0] / 2);
        in.axes[k] = (axis){range[0] / 2 + range[1] / 2, half > 0 ? half : 1};
    }
    fdiv_writef(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" "
        "stroke-linecap=\"round\" font-family=\"sans-serif\" font-size=\"22\" fill=\"#3c4257\">\n"
        "<title>Particles (blue) moving onto the target (orange)</title>\n"
        "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n"
        "<path stroke=\"#fbd9b0\" stroke-width=\"12\" d=\"",
        square, square + strip, square / 2, square, square);
    write_dots(out, &in, target);
    fdiv_write(out, "\"/>\n");
    write_moving_path(out, &in, "stroke=\"#1f5fbf\" stroke-width=\"5\"", write_dots);
    write_strip(out, &in, result);
    fdiv_write(out, "</svg>\n");
}

void fdiv_write_flow_page(fdiv_writer *out, const fdiv_result *result)
{
    if (fdiv_result_get(result, "animation"))
        fdiv_write(out, "<!doctype html><meta charset=\"utf-8\"><title>fdiv transport</title>\n");
    fdiv_write_flow(out, result);
}
