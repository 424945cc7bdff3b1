/* A generator's figures: the frontier and the memorised share, as text, a picture and a part of the
 * report's page. */
#include "render/report.h"

#include <math.h>

static const struct {
    const char *name, *question, *meaning;
} figures[] = {
    {"precision", "Do the rows look real?",
     "the share of the current rows that lie where the reference has rows"},
    {"recall", "Is anything left out?",
     "the share of the reference that lies where the current data has rows"},
    {"area", "How alike are they in all?",
     "the area under the divergence frontier: 1 for equal distributions, near 0 for no overlap"},
};
enum { PRECISION, RECALL, FIGURES = sizeof figures / sizeof *figures };

static const char memorised_meaning[] =
    "the share of the current rows that are copies or near copies of training rows, beyond what "
    "fresh rows would be";
static const char no_guarantee[] =
    "this is no privacy guarantee: rows that copy nothing can still reveal the training data";

/* ---- Text ---------------------------------------------------------------------------------- */

static void write_line(fdiv_writer *out, const char *name, const fdiv_result *figure,
                       double confidence, const char *meaning)
{
    fdiv_writef(out, "%-10s %.3f   %g %% interval %.3f to %.3f\n           %s\n", name,
                fdiv_get_number(figure, "value"), 100 * confidence,
                fdiv_get_end(figure, "interval", 0), fdiv_get_end(figure, "interval", 1), meaning);
}

void fdiv_write_synthetic(fdiv_writer *out, const fdiv_result *record)
{
    const fdiv_result *frontier = fdiv_result_get(record, "frontier"),
                      *memorised = fdiv_result_get(record, "memorised");
    double confidence = fdiv_get_number(record, "confidence");
    for (size_t k = 0; fdiv_result_first(frontier) && k < FIGURES; k++)
        write_line(out, figures[k].name, fdiv_result_get(frontier, figures[k].name), confidence,
                   figures[k].meaning);
    if (!fdiv_result_first(memorised))
        return;
    write_line(out, "memorised", memorised, confidence, memorised_meaning);
    fdiv_writef(out, "           %s\n", no_guarantee);
    FDIV_EACH (example, fdiv_result_get(memorised, "examples"))
        fdiv_writef(
            out, "copy       row %.0f of the current data is closest to training row %.0f\n",
            fdiv_get_number(example, "current") + 1, fdiv_get_number(example, "training") + 1);
}

/* ---- The picture --------------------------------------------------------------------------- */

enum { LEFT = 48, TOP = 12, SIDE = 260, WIDTH = LEFT + SIDE + 14, HEIGHT = TOP + SIDE + 40 };

static double x_of(double recall)
{
    return LEFT + SIDE * recall;
}

static double y_of(double precision)
{
    return TOP + SIDE * (1 - precision);
}

static void write_axes(fdiv_writer *out)
{
    for (int i = 0; i <= 4; i++) {
        double at = i / 4.0;
        fdiv_writef(out,
                    "<path d=\"M%d %.1fh%dM%.1f %dv%d\" stroke=\"currentColor\" opacity=\".2\"/>"
                    "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>"
                    "<text x=\"%.1f\" y=\"%d\">%g</text>\n",
                    LEFT, y_of(at), SIDE, x_of(at), TOP, SIDE, LEFT - 6, y_of(at) + 4, at, x_of(at),
                    TOP + SIDE + 16, at);
    }
    fdiv_writef(out,
                "<text x=\"%.0f\" y=\"%d\">recall</text>"
                "<text transform=\"translate(11 %.0f) rotate(-90)\">precision</text>\n",
                x_of(0.5), TOP + SIDE + 34, y_of(0.5));
}

static void write_curve(fdiv_writer *out, const fdiv_result *curve)
{
    size_t count = 0;
    const double *precision = fdiv_get_array(curve, "precision", &count);
    const double *recall = fdiv_get_array(curve, "recall", &count);
    fdiv_writef(out, "<path stroke-width=\"2\" fill-opacity=\".15\" d=\"M%.1f %.1f",
                x_of(recall[0]), y_of(0));
    for (size_t i = 0; i < count; i++)
        fdiv_writef(out, "L%.1f %.1f", x_of(recall[i]), y_of(precision[i]));
    fdiv_writef(out,
                "H%d\"/><path stroke=\"none\" fill-opacity=\".15\" d=\"M%d %.1fV%.1fH%.1fz\"/>\n",
                LEFT, LEFT, y_of(precision[count - 1]), y_of(0), x_of(recall[0]));
}

/* The two figures as a point, with their intervals as a cross. */
static void write_point(fdiv_writer *out, const fdiv_result *frontier)
{
    const fdiv_result *precision = fdiv_result_get(frontier, figures[PRECISION].name),
                      *recall = fdiv_result_get(frontier, figures[RECALL].name);
    double x = x_of(fdiv_get_number(recall, "value")),
           y = y_of(fdiv_get_number(precision, "value"));
    fdiv_writef(out,
                "<path stroke-width=\"2\" d=\"M%.1f %.1fH%.1fM%.1f %.1fV%.1f\"/>"
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>\n",
                x_of(fdiv_get_end(recall, "interval", 0)), y,
                x_of(fdiv_get_end(recall, "interval", 1)), x,
                y_of(fdiv_get_end(precision, "interval", 0)),
                y_of(fdiv_get_end(precision, "interval", 1)), x, y);
}

/* The colours are the page's, where there is one. */
static void write_plot(fdiv_writer *out, const fdiv_result *frontier)
{
    fdiv_write(out, "<g fill=\"currentColor\" text-anchor=\"middle\" font-size=\"12\">\n");
    write_axes(out);
    fdiv_write(out, "</g><g style=\"fill:var(--q,#2565b8);stroke:var(--q,#2565b8)\">");
    write_curve(out, fdiv_result_get(frontier, "curve"));
    fdiv_write(out, "</g><g style=\"fill:var(--p,#b8500a);stroke:var(--p,#b8500a)\">");
    write_point(out, frontier);
    fdiv_write(out, "</g>");
}

int fdiv_frontier_height(const fdiv_result *record)
{
    return fdiv_result_get(record, "frontier") ? HEIGHT + 40 : 0;
}

void fdiv_write_frontier_picture(fdiv_writer *out, const fdiv_result *record)
{
    const fdiv_result *frontier = fdiv_result_get(record, "frontier");
    fdiv_writef(out,
                "<text class=\"title\" x=\"14\" y=\"20\">Precision and recall, with %g %% "
                "intervals</text>\n<g transform=\"translate(10 32)\" color=\"#555\">",
                100 * fdiv_get_number(record, "confidence"));
    write_plot(out, frontier);
    for (int k = 0; k < FIGURES; k++) {
        const fdiv_result *figure = fdiv_result_get(frontier, figures[k].name);
        fdiv_writef(out,
                    "<text x=\"%d\" y=\"%d\">%s</text><text class=\"title\" x=\"%d\" y=\"%d\">%s "
                    "%.3f (%.3f to %.3f)</text>\n",
                    WIDTH + 30, 60 + 70 * k, figures[k].question, WIDTH + 30, 80 + 70 * k,
                    figures[k].name, fdiv_get_number(figure, "value"),
                    fdiv_get_end(figure, "interval", 0), fdiv_get_end(figure, "interval", 1));
    }
    fdiv_write(out, "</g>\n");
}

/* ---- The page ------------------------------------------------------------------------------ */

/* Leaves the tile's paragraph open. */
static void start_tile(fdiv_writer *out, const char *question, const char *name,
                       const fdiv_result *figure, const char *meaning)
{
    fdiv_writef(out,
                "<div class=\"box%s\"><h3>%s (%s)</h3><b>%.3f <span>%.3f to %.3f</span></b><p "
                "class=\"sentence\">%s.",
                fdiv_get_flag(figure, "above_chance") ? " banner bad" : "", question, name,
                fdiv_get_number(figure, "value"), fdiv_get_end(figure, "interval", 0),
                fdiv_get_end(figure, "interval", 1), meaning);
}

static void write_memorised_tile(fdiv_writer *out, const fdiv_result *memorised)
{
    size_t listed = 0;
    start_tile(out, "Does it copy?", "memorised", memorised, memorised_meaning);
    fdiv_write(out, fdiv_get_flag(memorised, "above_chance") ? " That is above chance."
                    : fdiv_get_flag(memorised, "unclear") ? " Real rows repeat too often to tell."
                                                          : " That is within chance.");
    FDIV_EACH (example, fdiv_result_get(memorised, "examples")) {
        fdiv_write(out, listed++ ? ", " : " Closest current and training rows: ");
        fdiv_writef(out, "%.0f&nbsp;&asymp;&nbsp;%.0f", fdiv_get_number(example, "current") + 1,
                    fdiv_get_number(example, "training") + 1);
    }
    fdiv_writef(out, "%s</p><p class=\"sentence\"><strong>%s.</strong></p></div>\n",
                listed ? "." : "", no_guarantee);
}

void fdiv_write_synthetic_section(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *frontier = fdiv_result_get(report, "frontier"),
                      *memorised = fdiv_result_get(report, "memorised");
    if (!fdiv_result_first(frontier) && !fdiv_result_first(memorised))
        return;
    fdiv_writef(out,
                "<h2>As synthetic data</h2><p>The current rows are taken as a generator's, and the "
                "reference as real. Each figure has its %g&nbsp;%% interval.</p><div "
                "class=\"synthetic\">",
                100 * fdiv_get_number(report, "confidence"));
    if (fdiv_result_first(frontier)) {
        fdiv_writef(out,
                    "<figure class=\"box dim\"><svg viewBox=\"0 0 %d %d\" role=\"img\" "
                    "aria-label=\"The precision-recall curve\">",
                    WIDTH, HEIGHT);
        write_plot(out, frontier);
        fdiv_write(out,
                   "</svg><p class=\"small\">Equal distributions fill the square. Dropped modes "
                   "narrow the shape, and invented ones lower it.</p></figure>\n");
    }
    fdiv_write(out, "<div class=\"tiles\">");
    for (size_t k = 0; fdiv_result_first(frontier) && k < FIGURES; k++) {
        start_tile(out, figures[k].question, figures[k].name,
                   fdiv_result_get(frontier, figures[k].name), figures[k].meaning);
        fdiv_write(out, "</p></div>\n");
    }
    if (fdiv_result_first(memorised))
        write_memorised_tile(out, memorised);
    fdiv_write(out, "</div></div>\n");
}
