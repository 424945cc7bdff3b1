#include "render/table.h"

#include <math.h>
#include <string.h>

/* A spreadsheet runs a field such as =1+1, unless an apostrophe marks it as text. */
static void open_text(fdiv_writer *out, const char *start)
{
    start += strspn(start, " \n");
    fdiv_write(out, fdiv_is_csv(out) && *start && strchr("=+-@\t", *start) ? "\"'" : "\"");
}

void fdiv_write_text_field(fdiv_writer *out, const char *text, const char *after)
{
    if (text) {
        open_text(out, text);
        fdiv_write_escaped(out, "%s\"", text);
    } else {
        fdiv_write(out, fdiv_is_csv(out) ? "" : "null");
    }
    fdiv_write(out, after);
}

void fdiv_write_figure_field(fdiv_writer *out, double figure)
{
    if (isfinite(figure) || !fdiv_is_csv(out))
        fdiv_write_number(out, figure);
    else if (isinf(figure))
        fdiv_write(out, "inf");
    fdiv_write(out, ",");
}

void fdiv_add_field_part(fdiv_writer *out, const char *text, size_t *parts)
{
    if ((*parts)++ == 0)
        open_text(out, text);
    fdiv_write_escaped(out, *parts > 1 ? "; %s" : "%s", text);
}

void fdiv_end_field_parts(fdiv_writer *out, size_t parts, const char *after)
{
    fdiv_writef(out, "%s%s", parts ? "\"" : "\"\"", after);
}

void fdiv_write_table_names(fdiv_writer *out, const char *const *names, size_t count)
{
    fdiv_write(out, fdiv_is_csv(out) ? "" : "[[");
    for (size_t k = 0; k < count; k++)
        fdiv_writef(out, fdiv_is_csv(out) ? "%s%s" : "%s\"%s\"", k ? "," : "", names[k]);
    fdiv_write(out, fdiv_is_csv(out) ? "\n" : "]");
}
