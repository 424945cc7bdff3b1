/* An explanation as one HTML page: the cause in a sentence and a picture, and then the details. */
#include "render/report.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 40 };

/* The cause of a column that is drawn as a pair, or NULL. */
static const fdiv_result *lost_link_of(const fdiv_result *result, const fdiv_result *column)
{
    FDIV_EACH (cause, fdiv_result_get(result, "causes"))
        if (fdiv_result_get(cause, "grid") &&
            strcmp(fdiv_get_name(cause, "columns", 0), fdiv_result_name(column)) == 0)
            return cause;
    return NULL;
}

static void write_column(fdiv_writer *out, const fdiv_result *result, const fdiv_result *column,
                         const char *kind)
{
    const fdiv_result *link = lost_link_of(result, column);
    fdiv_writef(out, "<article class=\"box%s\">", kind);
    fdiv_write_escaped(out, "<h3>%s", fdiv_result_name(column));
    if (link) {
        fdiv_write_escaped(
            out, " <span class=\"dim\">across, and</span> %s <span class=\"dim\">up</span></h3>",
            fdiv_get_text(link, "partner"));
        fdiv_write_pair_charts(out, link);
        fdiv_write(out, "<p class=\"small dim\">Larger dots hold more rows. Numbers go from low to "
                        "high, and labels from common to rare.</p>");
    } else {
        fdiv_write(out, "</h3><p class=\"small dim\">Where the <b class=\"p\">current</b> and the "
                        "<b class=\"q\">reference</b> rows lie</p>");
        fdiv_write_column_charts(out, column, result);
    }
    fdiv_write(out, "<ul class=\"changes\">");
    FDIV_EACH (change, fdiv_result_get(column, "changes"))
        fdiv_write_escaped(out, "<li>%s</li>", fdiv_result_text(change));
    fdiv_write(out, "</ul></article>\n");
}

static void write_kind(fdiv_writer *out, const fdiv_result *result)
{
    static const char *const kinds[][2] = {
        {"A broad change",
         "No few columns account for it. That points to different populations or periods."},
        {"Altered values", "The change lies in the named columns' values. That points to the way "
                           "those were recorded or joined."},
        {"A change of mix", "The other columns moved as the named ones predict. That points to a "
                            "change in the population, or a filter."},
        {"Values and mix",
         "Some columns were altered, and the rows come in other proportions too."}};
    size_t kind = fdiv_get_flag(result, "diffuse")
                      ? 0
                      : (fdiv_count_items(result, "altered") > 0) +
                            2U * (fdiv_count_items(result, "selected") > 0);
    fdiv_writef(out, "<div class=\"box\"><h3>What kind of change?</h3><b>%s</b><p>%s</p></div>",
                kinds[kind][0], kinds[kind][1]);
}

static void write_figures(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *explained = fdiv_result_get(result, "explained"),
                      *joint = fdiv_result_get(result, "joint");
    size_t named = fdiv_count_items(result, "shifted");
    fdiv_write(out, "<div class=\"tiles\">");
    write_kind(out, result);
    fdiv_writef(
        out,
        "<div class=\"box\"><h3>How much %s %zu of %zu columns "
        "explain?</h3><b>%.0f&nbsp;%%</b><p>With %g&nbsp;%% "
        "confidence, from %.0f to %.0f&nbsp;%% of the difference between the tables.</p></div>",
        named == 1 ? "does" : "do", named, fdiv_count_items(result, "columns"),
        100 * fdiv_get_number(explained, "value"), 100 * fdiv_get_number(result, "confidence"),
        floor(100 * fdiv_get_end(explained, "interval", 0)),
        ceil(100 * fdiv_get_end(explained, "interval", 1)));
    fdiv_write_escaped(out, "<div class=\"box\"><h3>How large is that difference? (%s)</h3>",
                       fdiv_get_text(joint, "divergence"));
    fdiv_writef(out, "<b>%s%s</b><p>0 is none. The true figure lies from ",
                fdiv_get_flag(joint, "at_least") ? "at least " : "",
                fdiv_format_divergence(fdiv_get_number(joint, "value")).text);
    fdiv_write_interval(out, joint);
    fdiv_write(out, ".</p></div></div>\n");
}

static void write_list(fdiv_writer *out, const char *heading, const char *lead,
                       const fdiv_result *list)
{
    size_t count = 0;
    if (!fdiv_result_first(list))
        return;
    fdiv_writef(out, "<h2>%s</h2><p>%s</p><div class=\"box\"><ul class=\"notes\">", heading, lead);
    FDIV_EACH (item, list)
        if (count++ < MOST_LISTED)
            fdiv_write_escaped(out, "<li>%s</li>\n", fdiv_get_text(item, "description"));
    if (count > MOST_LISTED)
        fdiv_writef(out, "<li>and %zu more</li>", count - MOST_LISTED);
    fdiv_write(out, "</ul></div>\n");
}

static void write_segments(fdiv_writer *out, const fdiv_result *segments)
{
    fdiv_write(
        out,
        "<h2>In which rows</h2><p>Each rule was found on half of the data, and measured on the "
        "other half.</p><div class=\"cards segments\">");
    FDIV_EACH (segment, segments) {
        double p = fdiv_get_end(segment, "shares", FDIV_P),
               q = fdiv_get_end(segment, "shares", FDIV_Q);
        fdiv_write_escaped(out, "<article class=\"box\"><p>%s</p><div class=\"bars shares\">",
                           fdiv_get_text(segment, "description"));
        for (int side = 0; side < FDIV_SIDES; side++)
            fdiv_writef(out,
                        "<span class=\"label %c\">%s</span><span class=\"%c\"><i "
                        "style=\"width:%.1f%%\"></i></span>",
                        "pq"[side], fdiv_side_name(side), "pq"[side],
                        100 * (side == FDIV_P ? p : q) / fmax(p, q));
        fdiv_write(out, "</div></article>\n");
    }
    fdiv_write(out, "</div>\n");
}

/* Four, or more to write a large number in full. */
static int digits_of(double x)
{
    return (int)fmin(fmax(ceil(log10(fabs(x) + 1)), 4), 15);
}

static void write_metric(fdiv_writer *out, const fdiv_result *metric)
{
    static const char *const parts[][2] = {{"reference", "Mean in the reference"},
                                           {"mix", "From the mix of the other columns"},
                                           {"conditional", "Given the other columns"},
                                           {"current", "Current mean"}};
    fdiv_write_escaped(
        out, "<h2>Does it matter for %s?</h2><p class=\"sentence\">%s.</p><div class=\"tiles\">",
        fdiv_get_text(metric, "column"), fdiv_get_text(metric, "description"));
    for (size_t k = 0; k < 4; k++) {
        const fdiv_result *part = fdiv_result_get(metric, parts[k][0]);
        double value = fdiv_get_number(part, "value"), low = fdiv_get_end(part, "interval", 0),
               high = fdiv_get_end(part, "interval", 1);
        if (fdiv_result_first(part))
            fdiv_writef(
                out, "<div class=\"box\"><h3>%s%s</h3><b>%s%.*g</b><p>From %.*g to %.*g.</p></div>",
                parts[k][1], k == 3 && fdiv_get_flag(metric, "predicted") ? ", estimated" : "",
                (k == 1 || k == 2) && value > 0 ? "+" : "", digits_of(value), value, digits_of(low),
                low, digits_of(high), high);
    }
    fdiv_write(out, "</div>\n");
}

static void write_other_columns(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *second = fdiv_get_either(result, "by_column", 1);
    fdiv_write(out, "<h2>The named columns</h2><p>");
    FDIV_EACH (name, fdiv_result_get(result, "shifted"))
        fdiv_write_escaped(out, fdiv_result_next(name) ? "%s, " : "%s.", fdiv_result_text(name));
    fdiv_write(out, "</p><div class=\"cards\">\n");
    for (const fdiv_result *column = second; column; column = fdiv_result_next(column))
        write_column(out, result, column, "");
    fdiv_write(out, "</div>\n");
}

void fdiv_write_explanation_page(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *first = fdiv_get_either(result, "by_column", 0);
    bool has_problems = fdiv_get_either(result, "problems", 0);
    const char *summary = fdiv_get_text(result, "summary");
    fdiv_write_page_start(out, result, "Explanation");
    fdiv_writef(out, "<p class=\"small dim\">Explanation</p><h1 class=\"cause %s\">",
                has_problems || fdiv_get_either(result, "altered", 0)                    ? "bad"
                : fdiv_get_flag(result, "different") || fdiv_get_flag(result, "unclear") ? "warn"
                                                                                         : "good");
    bool is_word = *summary >= 'a' && *summary <= 'z'; /* and no column's name */
    if (is_word)
        fdiv_writef(out, "%c", *summary - 'a' + 'A');
    fdiv_write_escaped(out, "%s</h1>", summary + is_word);

    fdiv_write_page_sides(out, result);
    if (first) {
        write_column(out, result, first, " lead");
        write_figures(out, result);
    }
    if (has_problems)
        fdiv_write_problems(out, fdiv_result_get(result, "problems"));
    write_list(out, "Or else", "The data cannot tell these from the explanation above.",
               fdiv_result_get(result, "alternatives"));
    if (fdiv_has_causes_beyond_summary(result))
        write_list(out, "Plain causes", "Each of these fits the change in its column.",
                   fdiv_result_get(result, "causes"));
    if (fdiv_get_either(result, "segments", 0))
        write_segments(out, fdiv_result_get(result, "segments"));
    if (fdiv_get_either(result, "metric", 0))
        write_metric(out, fdiv_result_get(result, "metric"));
    if (fdiv_result_next(first))
        write_other_columns(out, result);
    fdiv_write_page_end(out, result);
}
