/* A report as one HTML page, with no script and nothing to fetch. */
#include "render/report.h"
#include "result/sizes.h"

#include <math.h>

enum { MOST_RANKED = 12, MOST_PAIRS = 6 };

static fdiv_divergence_text text_of(const fdiv_result *record, const char *name)
{
    return fdiv_format_divergence(fdiv_get_number(record, name));
}

static size_t count_standing_out(const fdiv_result *report)
{
    size_t count = 0;
    FDIV_EACH (column, fdiv_result_get(report, "by_column"))
        count += fdiv_stands_out(column);
    return count;
}

/* ---- Columns ------------------------------------------------------------------------------- */

static void write_ranked(fdiv_writer *out, const fdiv_result *column, size_t index, double top)
{
    double value = fmin(fdiv_get_number(column, "value"), top);
    double low = fmin(fdiv_get_end(column, "interval", 0), top),
           high = fmin(fdiv_get_end(column, "interval", 1), top);
    fdiv_writef(out, "<div class=\"%s\"><a href=\"#column-%zu\">",
                fdiv_get_flag(column, "drifted") ? "bad" : "dim", index);
    fdiv_write_escaped(out, "%s", fdiv_result_name(column));
    fdiv_writef(out,
                "</a><span class=\"gauge\"><i style=\"width:%.1f%%\"></i><u "
                "style=\"left:%.1f%%;width:%.1f%%\"></u></span>"
                "<span class=\"number\">%s</span><span class=\"number\">%.3g</span>",
                100 * value / top, 100 * low / top, 100 * (high - low) / top,
                text_of(column, "value").text, fdiv_get_number(column, "pvalue"));
    fdiv_write(out, "<span class=\"words\">");
    FDIV_EACH (change, fdiv_result_get(column, "changes"))
        fdiv_write_escaped(out, "%s<br>", fdiv_result_text(change));
    fdiv_write(out, "</span></div>\n");
}

static void write_ranking(fdiv_writer *out, const fdiv_result *report, size_t count)
{
    const fdiv_result *columns = fdiv_result_get(report, "by_column");
    size_t index = 0, shown = 0;
    double top = fdiv_get_number(report, "half_deviation"); /* so noise never fills the gauge */
    FDIV_EACH (column, columns) {
        double high = fdiv_get_end(column, "interval", 1), value = fdiv_get_number(column, "value");
        if (fdiv_stands_out(column))
            top = fmax(top, isfinite(high) ? high : isfinite(value) ? value : 0);
    }
    fdiv_write(out, "<h2>Where it differs</h2><p>");
    if (count > MOST_RANKED)
        fdiv_writef(out, "The first %d of %zu columns. ", MOST_RANKED, count);
    fdiv_writef(
        out,
        "A bar is the size of a column's change, where 0 is none and %.2g a shift of half a "
        "standard deviation. With %g&nbsp;%% confidence the true size lies along the line. A "
        "p-value above %g means that the change could be chance.</p>",
        fdiv_get_number(report, "half_deviation"), 100 * fdiv_get_number(report, "confidence"),
        fdiv_get_number(report, "level"));
    fdiv_write_escaped(
        out,
        "<div class=\"box ranking\"><div class=\"small dim\"><span>Column</span><span></span><span "
        "class=\"number\">%s</span><span class=\"number\">p-value</span><span class=\"words\">In "
        "the current data</span></div>\n",
        fdiv_get_text(report, "divergence"));
    FDIV_EACH (column, columns) {
        if (fdiv_stands_out(column) && shown++ < MOST_RANKED)
            write_ranked(out, column, index, top);
        index++;
    }
    fdiv_write(out, "</div>\n");
}

static void write_card(fdiv_writer *out, const fdiv_result *report, const fdiv_result *column,
                       size_t index)
{
    double size = fdiv_get_number(column, "size");
    fdiv_writef(out, "<article class=\"box\" id=\"column-%zu\">", index);
    fdiv_write_escaped(out, "<header><h3>%s</h3>", fdiv_result_name(column));
    if (fdiv_get_flag(column, "drifted"))
        fdiv_write(out, size > FDIV_SIZE_SMALL
                            ? "<span class=\"tag bad\">changed</span>"
                            : "<span class=\"tag warn\">changed a little</span>");
    else if (fdiv_stands_out(column))
        fdiv_write(out, "<span class=\"tag dim\">could be chance</span>");
    else if (fdiv_get_flag(column, "unclear"))
        fdiv_write(out, "<span class=\"tag dim\">too few rows to tell</span>");
    fdiv_write_escaped(out, "</header><p class=\"small dim\">%s ",
                       fdiv_get_text(report, "divergence"));
    fdiv_writef(out, "%s (", text_of(column, "value").text);
    fdiv_write_interval(out, column);
    fdiv_writef(out, ") &middot; p = %.3g", fdiv_get_number(column, "pvalue"));
    if (fdiv_get_number(column, "psi") != fdiv_get_number(column, "value"))
        fdiv_writef(out, " &middot; PSI&nbsp;%.2f", fdiv_get_number(column, "psi"));
    fdiv_write(out, "</p>");
    fdiv_write_column_charts(out, column, report);
    fdiv_write(out, "<ul class=\"changes\">");
    FDIV_EACH (change, fdiv_result_get(column, "changes"))
        fdiv_write_escaped(out, "<li>%s</li>", fdiv_result_text(change));
    fdiv_write(out, "</ul></article>\n");
}

static void write_cards(fdiv_writer *out, const fdiv_result *report, bool standing_out)
{
    /* The mean of PSI when nothing changed: a chi-square on ten bins. */
    double noise =
        9 / fdiv_get_end(report, "rows", FDIV_P) + 9 / fdiv_get_end(report, "rows", FDIV_Q);
    size_t index = 0;
    fdiv_write(
        out, "<p class=\"legend\">Each chart shows where the <b class=\"p\">current</b> and the <b "
             "class=\"q\">reference</b> rows lie. The strip below it rises above the dashed line "
             "where the current data has more than its share. PSI is the population stability "
             "index: by custom, under 0.1 is stable and over 0.25 a major shift");
    if (noise >= 0.02)
        fdiv_writef(out, ", but with so few rows chance alone gives about %.1g", noise);
    fdiv_write(out, ".</p><div class=\"cards\">\n");
    FDIV_EACH (column, fdiv_result_get(report, "by_column")) {
        if (fdiv_stands_out(column) == standing_out)
            write_card(out, report, column, index);
        index++;
    }
    fdiv_write(out, "</div>\n");
}

static void write_folded(fdiv_writer *out, const fdiv_result *report, size_t count)
{
    fdiv_writef(out,
                "<details class=\"folded\"><summary><h2>%zu column%s with no change "
                "found</h2></summary>",
                count, fdiv_plural(count));
    write_cards(out, report, false);
    fdiv_write(out, "</details>\n");
}

/* ---- Pairs, rows and notes ----------------------------------------------------------------- */

static void write_pairs(fdiv_writer *out, const fdiv_result *pairs)
{
    size_t count = 0;
    fdiv_write(out, "<h2>Columns that go together in another way</h2><p>Larger dots hold more "
                    "rows, from low to high values, or from present to missing: the first column "
                    "across, the second up. A "
                    "correlation of +1 means that the two rise together, 0 that they do not, and "
                    "&minus;1 that one falls as the other rises.</p><div class=\"cards\">\n");
    FDIV_EACH (pair, pairs) {
        bool is_drawn = count++ < MOST_PAIRS;
        if (count == MOST_PAIRS + 1)
            fdiv_write(out, "</div><details class=\"small\"><summary>More pairs</summary><ul>");
        fdiv_write(out, is_drawn ? "<article class=\"box\"><h3>" : "<li><b>");
        fdiv_write_escaped(out, "%s <span class=\"dim\">and</span> %s</%s>",
                           fdiv_get_name(pair, "columns", 0), fdiv_get_name(pair, "columns", 1),
                           is_drawn ? "h3" : "b");
        if (is_drawn)
            fdiv_write_pair_charts(out, pair);
        fdiv_write_escaped(out,
                           is_drawn ? "<p class=\"small dim\">%s</p></article>\n" : ": %s</li>\n",
                           fdiv_get_text(pair, "description"));
    }
    fdiv_write(out, count > MOST_PAIRS ? "</ul></details>\n" : "</div>\n");
}

static void write_side_key(fdiv_writer *out, int side)
{
    fdiv_writef(out, "<b class=\"key %c\">%s</b>", "pq"[side], fdiv_side_name(side));
}

static int side_of(const fdiv_result *example)
{
    return *fdiv_get_text(example, "side") == 'P' ? FDIV_P : FDIV_Q;
}

static void write_quoted_rows(fdiv_writer *out, const fdiv_result *examples)
{
    fdiv_write(out, "<div class=\"box scroll\"><table><tr><th>Row</th>");
    FDIV_EACH (value, fdiv_result_get(fdiv_result_first(examples), "values"))
        fdiv_write_escaped(out, "<th>%s</th>", fdiv_result_name(value));
    FDIV_EACH (example, examples) {
        fdiv_write(out, "</tr>\n<tr><td>");
        write_side_key(out, side_of(example));
        if (!isnan(fdiv_get_number(example, "index")))
            fdiv_write_count(out, fdiv_get_number(example, "index") + 1);
        FDIV_EACH (value, fdiv_result_get(example, "values"))
            if (fdiv_result_kind(value) == FDIV_NUMBER)
                fdiv_writef(out, "</td><td>%.7g", fdiv_result_number(value));
            else if (fdiv_result_kind(value) == FDIV_TEXT)
                fdiv_write_escaped(out, "</td><td>%s", fdiv_result_text(value));
            else
                fdiv_write(out, "</td><td class=\"dim\">missing");
        fdiv_write(out, "</td>");
    }
    fdiv_write(out, "</tr></table></div>\n");
}

static void write_examples(fdiv_writer *out, const fdiv_result *examples)
{
    fdiv_write(out, "<h2>Rows most typical of the change</h2><p>Those most likely on their own "
                    "side and least on the other, counted from 1 within that side.");
    if (fdiv_result_get(fdiv_result_first(examples), "values")) {
        fdiv_write(out, "</p>");
        write_quoted_rows(out, examples);
        return;
    }
    fdiv_write(out, " Their values are left out, unless the option <code>examples</code> asks for "
                    "them.</p><div class=\"box sides\">");
    int side = -1;
    FDIV_EACH (example, examples) {
        fdiv_write(out, side == side_of(example) ? " &middot; " : side < 0 ? "<p>" : "</p><p>");
        if (side != side_of(example))
            write_side_key(out, side = side_of(example));
        fdiv_write_count(out, fdiv_get_number(example, "index") + 1);
    }
    fdiv_write(out, "</p></div>\n");
}

static void write_ignored(fdiv_writer *out, const fdiv_result *ignored)
{
    fdiv_write(out, "<h2 id=\"set-aside\">Not compared</h2><p>These columns are set aside, and "
                    "count in none of the figures.</p><div class=\"box\"><ul class=\"notes\">");
    FDIV_EACH (reason, ignored)
        fdiv_write_escaped(out, "<li><b>%s</b>: %s</li>\n", fdiv_result_name(reason),
                           fdiv_result_text(reason));
    fdiv_write(out, "</ul></div>\n");
}

static void write_notes(fdiv_writer *out, const fdiv_result *notes)
{
    fdiv_write(
        out,
        "<h2>Notes</h2><p>How the tables were read.</p><div class=\"box\"><ul class=\"notes\">");
    FDIV_EACH (note, notes)
        fdiv_write_message(out, fdiv_result_text(note));
    fdiv_write(out, "</ul></div>\n");
}

void fdiv_write_page_start(fdiv_writer *out, const fdiv_result *result, const char *title)
{
    fdiv_write(out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "style-src 'unsafe-inline'\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    fdiv_write_escaped(out, "<title>%s: %s", title, fdiv_get_name(result, "samples", 0));
    if (fdiv_get_name(result, "samples", 1))
        fdiv_write_escaped(out, " against %s", fdiv_get_name(result, "samples", 1));
    fdiv_write(out, "</title>\n");
    fdiv_write_report_style(out);
    fdiv_write(
        out,
        "</head><body class=\"fdiv-page\"><main class=\"fdiv tex2jax_ignore mathjax_ignore\">\n");
}

void fdiv_write_page_end(fdiv_writer *out, const fdiv_result *result)
{
    if (fdiv_get_either(result, "ignored", 0))
        write_ignored(out, fdiv_result_get(result, "ignored"));
    if (fdiv_get_either(result, "notes", 0))
        write_notes(out, fdiv_result_get(result, "notes"));
    fdiv_write(out, "<footer>Made by fdiv " FDIV_VERSION ".</footer>\n</main></body></html>\n");
}

void fdiv_write_report_page(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *pairs = fdiv_result_get(result, "pairs"),
                      *examples = fdiv_result_get(result, "examples");
    fdiv_write_page_start(out, result, "Drift report");
    fdiv_write_report_summary(out, result);
    fdiv_write_synthetic_section(out, result);
    size_t shown = count_standing_out(result), folded = fdiv_count_items(result, "columns") - shown;
    if (shown > 0) {
        write_ranking(out, result, shown);
        write_cards(out, result, true);
    }
    if (fdiv_result_first(pairs))
        write_pairs(out, pairs);
    if (fdiv_result_first(examples))
        write_examples(out, examples);
    if (folded > 0)
        write_folded(out, result, folded);
    fdiv_write_page_end(out, result);
}
