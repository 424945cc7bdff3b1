/* The fields of a table with named columns: as CSV, or as lists in JSON5 with the names first. */
#ifndef FDIV_RENDER_TABLE_H
#define FDIV_RENDER_TABLE_H

#include "render/renderers.h"

static inline bool fdiv_is_csv(const fdiv_writer *out)
{
    return out->form == FDIV_AS_CSV;
}

void fdiv_write_table_names(fdiv_writer *out, const char *const *names, size_t count);

/* `text` may be NULL. A figure ends in a comma, and the others in `after`. */
void fdiv_write_text_field(fdiv_writer *out, const char *text, const char *after);
void fdiv_write_figure_field(fdiv_writer *out, double figure);

/* A field of several sentences. `parts` starts at 0, and counts them. */
void fdiv_add_field_part(fdiv_writer *out, const char *text, size_t *parts);
void fdiv_end_field_parts(fdiv_writer *out, size_t parts, const char *after);

#endif
