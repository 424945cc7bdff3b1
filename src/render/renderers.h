/* One function for each way to show a result, and what they share: a writer, and readers of fields.
 */
#ifndef FDIV_RENDER_RENDERERS_H
#define FDIV_RENDER_RENDERERS_H

#include "base/sides.h"
#include "result/result.h"

/* Text that grows. A failed allocation is remembered and reported once, by fdiv_writer_finish. */
typedef struct {
    fdiv_form form;
    char *text;
    size_t length, capacity;
    bool failed;
} fdiv_writer;

void fdiv_write_bytes(fdiv_writer *out, const char *bytes, size_t count);
void fdiv_write(fdiv_writer *out, const char *text);
void fdiv_writef(fdiv_writer *out, const char *format, ...) FDIV_PRINTF(2);

/* For users' text. The only conversion is %s, whose text is escaped as the form needs, with U+FFFD
 * for whatever is not UTF-8. As markup, it is safe between tags and within a quoted attribute. */
void fdiv_write_escaped(fdiv_writer *out, const char *format, ...) FDIV_PRINTF(2);
void fdiv_write_escaped_bytes(fdiv_writer *out, const char *text, size_t count);

/* As JSON has it, with the digits that read back as the same double. */
void fdiv_write_number(fdiv_writer *out, double number);

/* The text, for the caller to free, or NULL if memory ran out. */
char *fdiv_writer_finish(fdiv_writer *out);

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

typedef void fdiv_renderer(fdiv_writer *out, const fdiv_result *result);
fdiv_renderer fdiv_write_json, fdiv_write_profile, fdiv_write_estimate, fdiv_write_curve_picture,
    fdiv_write_test, fdiv_write_report, fdiv_write_report_page, fdiv_write_report_table,
    fdiv_write_explanation, fdiv_write_explanation_page, fdiv_write_timeline,
    fdiv_write_timeline_page, fdiv_write_timeline_table, fdiv_write_transport, fdiv_write_flow,
    fdiv_write_flow_page;

/* The lines of `frontier` and `memorised`, where a record has them. */
fdiv_renderer fdiv_write_synthetic;

/* The frontier's part of an estimate's picture, whose height is 0 without a `frontier`. */
int fdiv_frontier_height(const fdiv_result *record);
fdiv_renderer fdiv_write_frontier_picture;

/* This writes nothing for an estimate without a `curve`. */
void fdiv_write_curve_table(fdiv_writer *out, const fdiv_result *record);

/* The lines that say what was compared, from the fields of fdiv_put_input; and the first and last
 * of those lines alone. */
fdiv_renderer fdiv_write_pair, fdiv_write_sides, fdiv_write_ignored;

static inline bool fdiv_get_flag(const fdiv_result *record, const char *name)
{
    return fdiv_get_number(record, name) == 1;
}

static inline double fdiv_get_end(const fdiv_result *record, const char *name, int which)
{
    return fdiv_result_number(fdiv_get_either(record, name, which));
}

static inline const char *fdiv_get_name(const fdiv_result *record, const char *name, int which)
{
    return fdiv_result_text(fdiv_get_either(record, name, which));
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

/* A side's effective rows if they are clearly fewer than its rows, or else 0. */
static inline double fdiv_notable_effective_rows(const fdiv_result *record, int side)
{
    double effective = fdiv_get_end(record, "effective_rows", side);
    return effective < 0.9 * fdiv_get_end(record, "rows", side) ? effective : 0;
}

/* What a test's p-value comes from, such as "999 permutations". */
void fdiv_write_draws(fdiv_writer *out, const fdiv_result *record);

#endif
