/* Showing an estimate's `curve`. Without one, these write nothing. */
#ifndef FDIV_RENDER_CURVE_H
#define FDIV_RENDER_CURVE_H

#include "render/render.h"

void fdiv_write_curve_table(fdiv_writer *out, const fdiv_result *record);
fdiv_renderer fdiv_write_curve_picture;

#endif
