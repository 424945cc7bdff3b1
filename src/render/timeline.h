/* What the text, the table and the page of `monitor` and `changes` share. */
#ifndef FDIV_RENDER_TIMELINE_H
#define FDIV_RENDER_TIMELINE_H

#include "render/report.h"

/* Whether the windows are the segments between change points. */
bool fdiv_has_segments(const fdiv_result *result);

/* A window's `start` or `began`: a date, a time, or "row 500". */
fdiv_excerpt fdiv_format_start(const fdiv_result *window, const char *name);

/* "2 alarms in 52 windows", or "no change found". */
void fdiv_write_timeline_verdict(fdiv_writer *out, const fdiv_result *result);

/* The drifted columns, when the change began, and the problems. Nothing for a quiet window. */
void fdiv_write_window_findings(fdiv_writer *out, const fdiv_result *window);

#endif
