/* A report as one HTML page, with no script and nothing to fetch. */
#include "render/renderers.h"

#include "base/numeric.h"

#include <ctype.h>

enum { MOST_RANKED = 12, MOST_PAIRS = 6 };

static void write_count(fdiv_writer *out, double count)
{
    double power = 1;
    while (power * 1000 <= count)
        power *= 1000;
    fdiv_writef(out, "%.0f", floor(count / power));
    for (size_t group = (size_t)power / 1000; group > 0; group /= 1000)
        fdiv_writef(out, ",%03zu", (size_t)count / group % 1000);
}

static fdiv_divergence_text text_of(const fdiv_result *record, const char *name)
{
    return fdiv_format_divergence(fdiv_get_number(record, name));
}

static void write_interval(fdiv_writer *out, const fdiv_result *record)
{
    double high = fdiv_get_end(record, "interval", 1);
    fdiv_writef(out, "%s to %s", fdiv_format_divergence(fdiv_get_end(record, "interval", 0)).text,
                isinf(high) ? "&infin;" : fdiv_format_divergence(high).text);
}

/* ---- The verdict --------------------------------------------------------------------------- */

static void write_sides(fdiv_writer *out, const fdiv_result *report)
{
    fdiv_write(out, "<div class=\"sides\">");
    for (int side = 0; side < 2; side++) {
        const char *label = fdiv_get_name(report, "samples", side);
        double rows = fdiv_get_end(report, "rows", side);
        fdiv_writef(out, "<p><b class=\"key %c\">%c</b>", "pq"[side], "PQ"[side]);
        if (label[0] != "PQ"[side] || label[1])
            fdiv_write_escaped(out, "%s ", label);
        fdiv_write(out, "<span class=\"dim\">");
        write_count(out, rows);
        fdiv_writef(out, " row%s", rows == 1 ? "" : "s");
        if (fdiv_notable_effective_rows(report, side) > 0) {
            fdiv_write(out, " (");
            write_count(out, fdiv_notable_effective_rows(report, side));
            fdiv_write(out, " effective)");
        }
        fdiv_writef(out, "%s</span></p>", side ? ", the reference" : "");
    }
    fdiv_write(out, "</div>\n");
}

static void write_joint_boxes(fdiv_writer *out, const fdiv_result *report, const fdiv_result *joint)
{
    double most = fdiv_get_number(report, "most"), others = fdiv_get_number(report, "permutations");
    double pvalue = fdiv_get_number(joint, "pvalue");
    fdiv_write_escaped(out, "<div class=\"box\"><span>Size of the difference (%s)</span>",
                       fdiv_get_text(report, "divergence"));
    fdiv_writef(out, "<b>%s%s", fdiv_get_flag(joint, "at_least") ? "&ge; " : "",
                text_of(joint, "value").text);
    if (isfinite(most))
        fdiv_writef(out, " <span>of %.3g at most</span>", most);
    fdiv_writef(out, "</b><span>%g %% interval ", 100 * fdiv_get_number(report, "confidence"));
    write_interval(out, joint);
    fdiv_writef(out, "; lower&nbsp;bound&nbsp;%s</span></div>", text_of(joint, "lower_bound").text);
    fdiv_writef(out, "<div class=\"box\"><span>Could it be chance?</span><b>p = %.3g</b><span>",
                pvalue);
    if (others == 0) {
        fdiv_write(out, "from the counts of a profile</span></div>");
        return;
    }
    fdiv_write(out, "from ");
    write_count(out, others);
    fdiv_write(out, " reshufflings of the rows</span></div>");
}

static void write_boxes(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *joint = fdiv_result_get(report, "joint"),
                      *gate = fdiv_result_get(report, "gate");
    size_t ignored = fdiv_count_items(report, "ignored");
    fdiv_write(out, "<div class=\"tiles\">");
    if (fdiv_result_first(joint))
        write_joint_boxes(out, report, joint);
    fdiv_writef(out,
                "<div class=\"box\"><span>Columns that drifted</span><b>%zu of %zu</b><span>at "
                "level %g for them all",
                fdiv_count_items(report, "drifted"), fdiv_count_items(report, "columns"),
                fdiv_get_number(report, "level"));
    if (ignored > 0)
        fdiv_writef(out, "; %zu more set aside", ignored);
    fdiv_write(out, "</span></div>");
    bool failed = fdiv_get_flag(gate, "failed");
    if (fdiv_result_first(gate)) {
        fdiv_writef(out, "<div class=\"box %s\"><span>Gate</span><b>%s</b><span>",
                    failed ? "bad" : "good", failed ? "Failed" : "Passed");
        fdiv_write_gate_reasons(out, gate);
        fdiv_write(out, "</span></div>");
    }
    fdiv_write(out, "</div>\n");
}

static void write_summary(fdiv_writer *out, const fdiv_result *report)
{
    const char *first = fdiv_get_name(report, "drifted", 0),
               *second = fdiv_get_name(report, "drifted", 1);
    const char *view = fdiv_view_beyond_columns(report);
    const fdiv_result *pair = fdiv_get_either(report, "pairs", 0);
    fdiv_write(out, "<p>");
    if (second)
        fdiv_write_escaped(out, "%s in <b>%s</b> and <b>%s</b>. ",
                           fdiv_count_items(report, "drifted") > 2 ? "The largest changes are"
                                                                   : "There is a change",
                           first, second);
    else if (first)
        fdiv_write_escaped(out, "There is a change in <b>%s</b>. ", first);
    if (pair)
        fdiv_write_escaped(out, "The dependence of <b>%s</b> and <b>%s</b> changed.",
                           fdiv_get_name(pair, "columns", 0), fdiv_get_name(pair, "columns", 1));
    else if (view)
        fdiv_write_escaped(out, "The strongest evidence is in %s.", view);
    fdiv_write(out, "</p>");
    FDIV_EACH (problem, fdiv_result_get(report, "problems"))
        fdiv_write_escaped(out, "<p><b class=\"bad\">Problem:</b> %s.</p>",
                           fdiv_get_text(problem, "description"));
}

static void write_verdict(fdiv_writer *out, const fdiv_result *report)
{
    const char *verdict = fdiv_get_text(report, "verdict");
    bool different = fdiv_get_flag(report, "different");
    bool is_mild =
        different ? fdiv_get_number(report, "size") <= 2
                  : fdiv_count_items(report, "drifted") + fdiv_count_items(report, "problems") > 0;
    fdiv_writef(out, "<p class=\"small dim\">Drift report</p><h1 class=\"%s\">%c%s</h1>",
                is_mild     ? "warn"
                : different ? "bad"
                            : "good",
                toupper((unsigned char)*verdict), verdict + 1);
    write_summary(out, report);
    write_sides(out, report);
    write_boxes(out, report);
}

/* ---- Columns ------------------------------------------------------------------------------- */

static void write_ranked(fdiv_writer *out, const fdiv_result *column, size_t index, double top)
{
    double value = fmin(fdiv_get_number(column, "value"), top);
    double low = fmin(fdiv_get_end(column, "interval", 0), top),
           high = fmin(fdiv_get_end(column, "interval", 1), top);
    const fdiv_result *change = fdiv_result_first(fdiv_result_get(column, "changes"));
    fdiv_writef(out, "<div class=\"%s\"><a href=\"#column-%zu\">",
                fdiv_get_flag(column, "drifted") ? "bad" : "dim", index);
    fdiv_write_escaped(out, "%s", fdiv_result_name(column));
    fdiv_writef(out,
                "</a><span class=\"gauge\"><i style=\"width:%.1f%%\"></i><u "
                "style=\"left:%.1f%%;width:%.1f%%\"></u></span>"
                "<span class=\"number\">%s</span><span class=\"number\">%.3g</span>",
                100 * value / top, 100 * low / top, 100 * (high - low) / top,
                text_of(column, "value").text, fdiv_get_number(column, "pvalue"));
    fdiv_write_escaped(out, "<span class=\"words\">%s</span></div>\n",
                       change ? fdiv_result_text(change) : "");
}

static void write_ranking(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *columns = fdiv_result_get(report, "by_column");
    size_t count = fdiv_count_items(report, "by_column"), index = 0;
    double top = 0.02; /* so that noise never fills the gauge */
    FDIV_EACH (column, columns) {
        double high = fdiv_get_end(column, "interval", 1), value = fdiv_get_number(column, "value");
        top = fmax(top, isfinite(high) ? high : isfinite(value) ? value : 0);
    }
    fdiv_write(out, "<h2>Where it differs</h2><p>");
    if (count > MOST_RANKED)
        fdiv_writef(out, "The first %d of %zu columns. ", MOST_RANKED, count);
    fdiv_writef(out, "Lines are %g %% intervals, and p-values allow for the number of columns.</p>",
                100 * fdiv_get_number(report, "confidence"));
    fdiv_write_escaped(
        out,
        "<div class=\"box ranking\"><div class=\"small dim\"><span>Column</span><span></span><span "
        "class=\"number\">%s</span><span class=\"number\">p-value</span><span class=\"words\">P "
        "against Q</span></div>\n",
        fdiv_get_text(report, "divergence"));
    FDIV_EACH (column, columns)
        if (index < MOST_RANKED)
            write_ranked(out, column, index++, top);
    fdiv_write(out, "</div>\n");
}

static void write_cards(fdiv_writer *out, const fdiv_result *report)
{
    size_t index = 0;
    fdiv_write(out, "<h2>Column by column</h2><p>Each shows the shares of <b class=\"p\">P</b> and "
                    "<b class=\"q\">Q</b>. "
                    "Below is the rank histogram, which follows the dashed line if nothing "
                    "changed.</p><div class=\"cards\">\n");
    FDIV_EACH (column, fdiv_result_get(report, "by_column")) {
        fdiv_writef(out, "<article class=\"box\" id=\"column-%zu\">", index++);
        fdiv_write_escaped(out, "<header><h3>%s</h3>", fdiv_result_name(column));
        fdiv_write(out, fdiv_get_flag(column, "drifted") ? "<span class=\"tag bad\">drifted</span>"
                                                         : "");
        fdiv_write_escaped(out, "</header><p class=\"small dim\">%s ",
                           fdiv_get_text(report, "divergence"));
        fdiv_writef(out, "%s (", text_of(column, "value").text);
        write_interval(out, column);
        fdiv_writef(out, ") &middot; p = %.3g</p>", fdiv_get_number(column, "pvalue"));
        fdiv_write_column_charts(out, column, report);
        fdiv_write(out, "<ul class=\"changes\">");
        FDIV_EACH (change, fdiv_result_get(column, "changes"))
            fdiv_write_escaped(out, "<li>%s</li>", fdiv_result_text(change));
        fdiv_write(out, "</ul></article>\n");
    }
    fdiv_write(out, "</div>\n");
}

/* ---- Pairs, rows and notes ----------------------------------------------------------------- */

static void write_pairs(fdiv_writer *out, const fdiv_result *pairs)
{
    size_t count = 0;
    fdiv_write(out, "<h2>Pairs whose dependence changed</h2><p>Dots show where each side's rows "
                    "lie by their own ranks, "
                    "with the first column across and the second up.</p><div class=\"cards\">\n");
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

static void write_examples(fdiv_writer *out, const fdiv_result *examples)
{
    fdiv_write(out,
               "<h2>Rows most typical of the change</h2><p>Those most likely on their own side "
               "and least on the other, counted from 1 within that side.</p>"
               "<div class=\"box scroll\"><table><tr><th>Row</th>");
    FDIV_EACH (value, fdiv_result_get(fdiv_result_first(examples), "values"))
        fdiv_write_escaped(out, "<th>%s</th>", fdiv_result_name(value));
    FDIV_EACH (example, examples) {
        const char *side = fdiv_get_text(example, "side");
        fdiv_writef(out, "</tr>\n<tr><td><b class=\"key %c\">%s</b>", *side == 'P' ? 'p' : 'q',
                    side);
        if (!isnan(fdiv_get_number(example, "index")))
            write_count(out, fdiv_get_number(example, "index") + 1);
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

static void write_notes(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *ignored = fdiv_result_get(report, "ignored"),
                      *notes = fdiv_result_get(report, "notes");
    if (!fdiv_result_first(ignored) && !fdiv_result_first(notes))
        return;
    fdiv_write(
        out,
        "<h2>Notes</h2><p>How the tables were read.</p><div class=\"box\"><ul class=\"notes\">");
    FDIV_EACH (reason, ignored)
        fdiv_write_escaped(out, "<li><b>%s</b> is set aside: %s</li>\n", fdiv_result_name(reason),
                           fdiv_result_text(reason));
    FDIV_EACH (note, notes)
        fdiv_write_escaped(out, "<li class=\"sentence\">%s</li>\n", fdiv_result_text(note));
    fdiv_write(out, "</ul></div>\n");
}

void fdiv_write_report_page(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *pairs = fdiv_result_get(result, "pairs"),
                      *examples = fdiv_result_get(result, "examples");
    fdiv_write(out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "style-src 'unsafe-inline'\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    fdiv_write_escaped(out, "<title>Drift report: %s against %s</title>\n",
                       fdiv_get_name(result, "samples", 0), fdiv_get_name(result, "samples", 1));
    fdiv_write_report_style(out);
    fdiv_write(
        out,
        "</head><body class=\"fdiv-page\"><main class=\"fdiv tex2jax_ignore mathjax_ignore\">\n");
    write_verdict(out, result);
    write_ranking(out, result);
    write_cards(out, result);
    if (fdiv_result_first(pairs))
        write_pairs(out, pairs);
    if (fdiv_result_first(examples))
        write_examples(out, examples);
    write_notes(out, result);
    fdiv_write(out, "<footer>Made by fdiv " FDIV_VERSION
                    ". A divergence is 0 for equal distributions and grows as they part. "
                    "A small p-value says that a difference is real, not that it is "
                    "large.</footer>\n</main></body></html>\n");
}
