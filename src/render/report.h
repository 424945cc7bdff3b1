/* What the texts and pages of reports and explanations share, and the parts of a page. */
#ifndef FDIV_RENDER_REPORT_H
#define FDIV_RENDER_REPORT_H

#include "render/renderers.h"

typedef struct {
    char text[24];
} fdiv_divergence_text;

/* A divergence to three decimals, or to four where it is smaller. */
fdiv_divergence_text fdiv_format_divergence(double value);

/* Whether a column is shown, and not folded away: it drifted, or its figure is large even so. */
bool fdiv_stands_out(const fdiv_result *column);

/* Why the gate passed. */
void fdiv_write_gate_passed(fdiv_writer *out, const fdiv_result *report);

/* Where the joint test found a difference, unless the columns that drifted say as much; or NULL. */
const char *fdiv_view_beyond_columns(const fdiv_result *report);

/* Whether an explanation has plain causes that its summary does not tell. */
bool fdiv_has_causes_beyond_summary(const fdiv_result *result);

/* ---- The page ------------------------------------------------------------------------------ */

void fdiv_write_report_style(fdiv_writer *out);

/* An explanation's page shares these. Its end has the columns that were set aside, and the notes.
 */
void fdiv_write_page_start(fdiv_writer *out, const fdiv_result *result, const char *title);
fdiv_renderer fdiv_write_page_sides, fdiv_write_page_end;
void fdiv_write_problems(fdiv_writer *out, const fdiv_result *problems);

/* The verdict, the gate, the problems and the figures of the whole table. */
void fdiv_write_report_summary(fdiv_writer *out, const fdiv_result *report);

/* The frontier and the memorised share, if the report has either. */
fdiv_renderer fdiv_write_synthetic_section;

/* The pictures of a column's two distributions and its rank histogram, and of a pair. */
void fdiv_write_column_charts(fdiv_writer *out, const fdiv_result *column,
                              const fdiv_result *report);
void fdiv_write_pair_charts(fdiv_writer *out, const fdiv_result *pair);

/* With commas between the thousands. */
void fdiv_write_count(fdiv_writer *out, double count);
void fdiv_write_interval(fdiv_writer *out, const fdiv_result *record);

/* A message as a list's item, with the options that it names set as code. */
void fdiv_write_message(fdiv_writer *out, const char *text);

#endif
