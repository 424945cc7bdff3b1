/* What the report's two forms share. */
#ifndef FDIV_RENDER_REPORT_H
#define FDIV_RENDER_REPORT_H

#include "render/renderers.h"

typedef struct {
    char text[24];
} fdiv_figure;

/* A divergence to three decimals, or to four where it is smaller. */
fdiv_figure fdiv_format_divergence(double value);

/* Where the joint test found a difference, unless the columns that drifted say as much; or NULL. */
const char *fdiv_view_beyond_columns(const fdiv_result *report);

/* The page's pictures: of a column's two distributions and its rank histogram, and of a pair. */
void fdiv_write_column_charts(fdiv_writer *out, const fdiv_result *column,
                              const fdiv_result *report);
void fdiv_write_pair_charts(fdiv_writer *out, const fdiv_result *pair);

void fdiv_write_report_style(fdiv_writer *out);

#endif
