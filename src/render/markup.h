/* HTML and SVG. */
#ifndef FDIV_RENDER_MARKUP_H
#define FDIV_RENDER_MARKUP_H

#include "render/writer.h"

/* Users' text, safe between tags and within a quoted attribute. */
void fdiv_write_markup(fdiv_writer *out, const char *text);

#endif
