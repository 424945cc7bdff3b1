/* The top of the report's page: the verdict, the gate, the problems, and the table's figures, each
 * with its meaning. */
#include "render/report.h"
#include "result/sizes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_LISTED = 12 };

void fdiv_write_count(fdiv_writer *out, double count)
{
    double power = 1;
    while (power * 1000 <= count)
        power *= 1000;
    fdiv_writef(out, "%.0f", floor(count / power));
    for (size_t group = (size_t)power / 1000; group > 0; group /= 1000)
        fdiv_writef(out, ",%03zu", (size_t)count / group % 1000);
}

void fdiv_write_interval(fdiv_writer *out, const fdiv_result *record)
{
    double high = fdiv_get_end(record, "interval", 1);
    fdiv_writef(out, "%s to %s", fdiv_format_divergence(fdiv_get_end(record, "interval", 0)).text,
                isinf(high) ? "&infin;" : fdiv_format_divergence(high).text);
}

void fdiv_write_message(fdiv_writer *out, const char *text)
{
    fdiv_write(out, "<li class=\"sentence\">");
    for (const char *open; (open = strchr(text, '`'));) {
        size_t length = strspn(open + 1, "abcdefghijklmnopqrstuvwxyz_");
        bool is_option = length > 0 && open[length + 1] == '`';
        fdiv_write_escaped_bytes(out, text, (size_t)(open - text) + !is_option);
        if (is_option)
            fdiv_writef(out, "<code>%.*s</code>", (int)length, open + 1);
        text = open + (is_option ? length + 2 : 1);
    }
    fdiv_write_escaped(out, "%s</li>\n", text);
}

void fdiv_write_page_sides(fdiv_writer *out, const fdiv_result *report)
{
    fdiv_write(out, "<div class=\"sides\">");
    for (int side = 0; side < FDIV_SIDES; side++) {
        const char *label = fdiv_get_name(report, "samples", side);
        double rows = fdiv_get_end(report, "rows", side);
        fdiv_writef(out, "<p><b class=\"key %c\">%s</b>", "pq"[side], fdiv_side_name(side));
        if (strcmp(label, fdiv_side_name(side)) != 0)
            fdiv_write_escaped(out, "%s ", label);
        fdiv_write(out, "<span class=\"dim\">");
        fdiv_write_count(out, rows);
        fdiv_writef(out, " row%s", fdiv_plural(rows));
        if (fdiv_notable_effective_rows(report, side) > 0) {
            fdiv_write(out, ", worth ");
            fdiv_write_count(out, fdiv_notable_effective_rows(report, side));
            fdiv_write(out, " independent");
        }
        fdiv_write(out, "</span></p>");
    }
    fdiv_write(out, "</div>\n");
}

/* The next item of a long list, whose rest is folded away. */
static void write_item(fdiv_writer *out, const char *text, size_t *count)
{
    if ((*count)++ == MOST_LISTED)
        fdiv_write(out, "</ul><details><summary>More</summary><ul>");
    fdiv_write_message(out, text);
}

static void end_list(fdiv_writer *out, size_t count)
{
    fdiv_write(out, count > MOST_LISTED ? "</ul></details></section>\n" : "</ul></section>\n");
}

static void write_gate(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *gate = fdiv_result_get(report, "gate");
    const char *status = fdiv_get_text(gate, "status");
    size_t count = 0;
    fdiv_writef(out, "<section class=\"box banner %s\"><h2>Gate: %s</h2><ul>", status, status);
    if (!fdiv_get_flag(gate, "failed")) {
        fdiv_write(out, "<li class=\"sentence\">");
        fdiv_write_gate_passed(out, report);
        fdiv_write(out, "</li>");
    }
    FDIV_EACH (reason, fdiv_result_get(gate, "reasons"))
        write_item(out, fdiv_result_text(reason), &count);
    end_list(out, count);
}

void fdiv_write_problems(fdiv_writer *out, const fdiv_result *problems)
{
    size_t count = 0;
    fdiv_write(out, "<section class=\"box banner bad\"><h2>Problems</h2><p>Faults of the current "
                    "data that the figures below need not show.</p><ul>");
    FDIV_EACH (problem, problems)
        write_item(out, fdiv_get_text(problem, "description"), &count);
    end_list(out, count);
}

static void write_size(fdiv_writer *out, const fdiv_result *report, const fdiv_result *joint)
{
    double most = fdiv_get_number(report, "most"), bound = fdiv_get_number(joint, "lower_bound");
    fdiv_write_escaped(out, "<div class=\"box\"><h3>How large is the difference? (%s)</h3>",
                       fdiv_get_text(report, "divergence"));
    fdiv_writef(out,
                "<b>%s%s</b><p>0 is none, and %.2g is as if one column had moved by half its "
                "standard deviation",
                fdiv_get_flag(joint, "at_least") ? "at least " : "",
                fdiv_format_divergence(fdiv_get_number(joint, "value")).text,
                fdiv_get_number(report, "half_deviation"));
    if (isfinite(most))
        fdiv_writef(out, "; at %.2g nothing overlaps", most);
    fdiv_writef(out, ". With %g&nbsp;%% confidence the true figure lies from ",
                100 * fdiv_get_number(report, "confidence"));
    fdiv_write_interval(out, joint);
    if (fdiv_get_flag(joint, "model_based"))
        fdiv_write(out, ", if models of the two densities hold");
    if (bound > 0)
        fdiv_writef(out, "; a more cautious lower bound is %s", fdiv_format_divergence(bound).text);
    fdiv_write(out, ".</p></div>");
}

static void write_chance(fdiv_writer *out, const fdiv_result *report, const fdiv_result *joint)
{
    double pvalue = fdiv_get_number(joint, "pvalue");
    fdiv_writef(
        out,
        "<div class=\"box\"><h3>Could it be chance?</h3><b>%s <span>p = %.3g</span></b><p>If "
        "nothing had changed, evidence this strong would turn up in ",
        fdiv_get_flag(joint, "different") ? "Unlikely" : "Yes", pvalue);
    if (pvalue >= 0.02) {
        fdiv_writef(out, "%.0f of 100", 100 * pvalue);
    } else {
        fdiv_write(out, "at most 1 of ");
        fdiv_write_count(out, floor(fmin(1 / pvalue + 1e-6, 1e6)));
    }
    fdiv_write(out, " comparisons. That does not say whether a change is large. From ");
    fdiv_write_draws(out, report);
    fdiv_write(out, ".</p></div>");
}

static void write_figures(fdiv_writer *out, const fdiv_result *report)
{
    const fdiv_result *joint = fdiv_result_get(report, "joint");
    size_t ignored = fdiv_count_items(report, "ignored");
    fdiv_write(out, "<div class=\"tiles\">");
    if (fdiv_result_first(joint)) {
        write_size(out, report, joint);
        write_chance(out, report, joint);
    }
    fdiv_writef(out,
                "<div class=\"box\"><h3>How many columns changed?</h3><b>%zu of %zu</b><p>A "
                "column counts if it differs beyond chance. The risk that even one is named "
                "wrongly is %g&nbsp;%%.",
                fdiv_count_items(report, "drifted"), fdiv_count_items(report, "columns"),
                100 * fdiv_get_number(report, "level"));
    if (ignored > 0)
        fdiv_writef(out, " <a href=\"#set-aside\">%zu more %s not compared.</a>", ignored,
                    ignored == 1 ? "was" : "were");
    fdiv_write(out, "</p></div></div>\n");
}

static void write_findings(fdiv_writer *out, const fdiv_result *report)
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
        fdiv_write_escaped(out, "The columns <b>%s</b> and <b>%s</b> go together in another way.",
                           fdiv_get_name(pair, "columns", 0), fdiv_get_name(pair, "columns", 1));
    else if (view)
        fdiv_write_escaped(out, "The strongest evidence is in %s.", view);
    if (fdiv_get_flag(report, "different"))
        fdiv_write(out, " To find the cause, run <code>fdiv explain</code> on the same tables.");
    fdiv_write(out, "</p>");
}

static const char *tone_of(const fdiv_result *report)
{
    if (fdiv_get_either(report, "problems", 0))
        return "bad";
    if (fdiv_get_flag(report, "different"))
        return fdiv_get_number(report, "size") <= FDIV_SIZE_SMALL ? "warn" : "bad";
    return fdiv_get_flag(report, "unclear") ? "warn" : "good";
}

void fdiv_write_report_summary(fdiv_writer *out, const fdiv_result *report)
{
    const char *verdict = fdiv_get_text(report, "verdict");
    fdiv_writef(out, "<p class=\"small dim\">Drift report</p><h1 class=\"%s\">%c%s</h1>",
                tone_of(report), toupper((unsigned char)*verdict), verdict + 1);
    write_findings(out, report);
    fdiv_write_page_sides(out, report);
    if (fdiv_result_first(fdiv_result_get(report, "gate"))) /* its reasons include the problems */
        write_gate(out, report);
    else if (fdiv_get_either(report, "problems", 0))
        fdiv_write_problems(out, fdiv_result_get(report, "problems"));
    write_figures(out, report);
}
