/* An explanation, for a terminal. */
#include "render/report.h"

#include <math.h>
#include <string.h>

enum { MOST_LINES = 12 };

static void write_descriptions(fdiv_writer *out, const char *label, const fdiv_result *list)
{
    size_t count = 0;
    FDIV_EACH (item, list)
        if (count++ < MOST_LINES) {
            fdiv_writef(out, "%-10s ", label);
            fdiv_write_escaped(out, "%s\n", fdiv_get_text(item, "description"));
        }
    if (count > MOST_LINES)
        fdiv_writef(out, "%-10s and %zu more\n", label, count - MOST_LINES);
}

static void write_names(fdiv_writer *out, const fdiv_result *result, const char *name,
                        const char *meaning)
{
    size_t count = 0;
    FDIV_EACH (column, fdiv_result_get(result, name)) {
        if (count++ == 0)
            fdiv_writef(out, "%-10s ", name);
        fdiv_write_escaped(out, count == 1 ? "%s" : ", %s", fdiv_result_text(column));
    }
    if (count > 0)
        fdiv_writef(out, " (%s)\n", meaning);
}

void fdiv_write_explanation(fdiv_writer *out, const fdiv_result *result)
{
    const fdiv_result *explained = fdiv_result_get(result, "explained"),
                      *joint = fdiv_result_get(result, "joint");
    const char *summary = fdiv_get_text(result, "summary"),
               *metric = fdiv_get_text(fdiv_result_get(result, "metric"), "description");
    fdiv_write_escaped(out, "summary    %s\n", summary);
    write_descriptions(out, "or else", fdiv_result_get(result, "alternatives"));
    write_descriptions(out, "problem", fdiv_result_get(result, "problems"));
    write_names(out, result, "altered", "their values changed");
    write_names(out, result, "selected", "the mix of rows moved on these");
    if (fdiv_result_first(explained))
        fdiv_writef(out, "explained  %.0f %% (%.0f to %.0f %%) of a %s of %s%s\n",
                    100 * fdiv_get_number(explained, "value"),
                    floor(100 * fdiv_get_end(explained, "interval", 0)),
                    ceil(100 * fdiv_get_end(explained, "interval", 1)),
                    fdiv_get_text(joint, "divergence"),
                    fdiv_get_flag(joint, "at_least") ? "at least " : "",
                    fdiv_format_divergence(fdiv_get_number(joint, "value")).text);
    if (fdiv_has_causes_beyond_summary(result))
        write_descriptions(out, "cause", fdiv_result_get(result, "causes"));
    write_descriptions(out, "segment", fdiv_result_get(result, "segments"));
    if (metric)
        fdiv_write_escaped(out, "metric     %s\n", metric);
    fdiv_write_ignored(out, result);
    fdiv_write_sides(out, result);
}

bool fdiv_has_causes_beyond_summary(const fdiv_result *result)
{
    FDIV_EACH (cause, fdiv_result_get(result, "causes"))
        if (!strstr(fdiv_get_text(result, "summary"), fdiv_get_text(cause, "description")))
            return true;
    return false;
}
