/* One function for each way to show a result, and the readers of fields that they share. */
#ifndef FDIV_RENDER_RENDERERS_H
#define FDIV_RENDER_RENDERERS_H

#include "render/writer.h"
#include "result/result.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument */
#define FDIV_EACH(item, parent)                                                                    \
    for (const fdiv_result *item = fdiv_result_first(parent); item; item = fdiv_result_next(item))

/* The result itself or, with several divergences, each one's record. */
#define FDIV_EACH_ESTIMATE(record, result)                                                         \
    for (const fdiv_result *record = fdiv_result_get(result, "value") ? (result)                   \
                                                                      : fdiv_result_first(result); \
         record; record = (record) == (result) ? NULL : fdiv_result_next(record))

/* NOLINTEND(bugprone-macro-parentheses) */

static inline double fdiv_get_number(const fdiv_result *record, const char *name)
{
    return fdiv_result_number(fdiv_result_get(record, name));
}

static inline const char *fdiv_get_text(const fdiv_result *record, const char *name)
{
    return fdiv_result_text(fdiv_result_get(record, name));
}

/* Item 0 or 1 of a list with one for each side, or for each end. */
static inline const fdiv_result *fdiv_get_either(const fdiv_result *record, const char *name,
                                                 int which)
{
    const fdiv_result *first = fdiv_result_first(fdiv_result_get(record, name));
    return which ? fdiv_result_next(first) : first;
}

void fdiv_write_json(fdiv_writer *out, const fdiv_result *field, bool json5);

typedef void fdiv_renderer(fdiv_writer *out, const fdiv_result *result);
fdiv_renderer fdiv_write_profile, fdiv_write_estimate, fdiv_write_curve_picture, fdiv_write_test,
    fdiv_write_report, fdiv_write_report_page, fdiv_write_transport, fdiv_write_flow,
    fdiv_write_flow_page;

/* Like the curve's picture, this writes nothing for an estimate without a `curve`. */
void fdiv_write_curve_table(fdiv_writer *out, const fdiv_result *record);

/* The lines that say what was compared, from the fields of fdiv_put_input. */
void fdiv_write_pair(fdiv_writer *out, const fdiv_result *record);

static inline bool fdiv_get_flag(const fdiv_result *record, const char *name)
{
    return fdiv_get_number(record, name) == 1;
}

static inline double fdiv_get_end(const fdiv_result *record, const char *name, int which)
{
    return fdiv_result_number(fdiv_get_either(record, name, which));
}

/* NULL, with a count of 0, if there is no such array. */
static inline const double *fdiv_get_array(const fdiv_result *record, const char *name,
                                           size_t *count)
{
    *count = 0;
    return fdiv_result_array(fdiv_result_get(record, name), count);
}

static inline size_t fdiv_count_items(const fdiv_result *record, const char *name)
{
    size_t count = 0;
    FDIV_EACH (item, fdiv_result_get(record, name))
        count++;
    return count;
}

#endif
