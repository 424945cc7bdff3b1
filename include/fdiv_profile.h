#ifndef FDIV_PROFILE_H
#define FDIV_PROFILE_H

#include "fdiv.h"

#pragma GCC visibility push(default)

/* ---- Profiles: samples that hold counts in place of rows ------------------------------------ */

/* A profile never changes, borrows nothing, and is freed with fdiv_sample_free. */

/* A profile of no rows: on the frame of `reference` if that is a profile, or else on a new frame
 * that suits the rows of `reference` and of `other`, which may be NULL. */
fdiv_status fdiv_profile_start(const fdiv_sample *reference, const fdiv_sample *other,
                               const fdiv_options *options, fdiv_sample **profile,
                               fdiv_error *error);

/* `profile` plus `more`: a batch of rows, or a profile on the same frame. */
fdiv_status fdiv_profile_add(const fdiv_sample *profile, const fdiv_sample *more,
                             const fdiv_options *options, fdiv_sample **sum, fdiv_error *error);

fdiv_status fdiv_profile_describe(const fdiv_sample *profile, fdiv_result **result,
                                  fdiv_error *error);

/* The stored form, for the caller to free with fdiv_text_free. It starts with FDIV_PROFILE_MAGIC.
 */
fdiv_status fdiv_profile_store(const fdiv_sample *profile, char **bytes, size_t *size,
                               fdiv_error *error);
fdiv_status fdiv_profile_load(const char *bytes, size_t size, const char *label,
                              fdiv_sample **profile, fdiv_error *error);
#define FDIV_PROFILE_MAGIC "\211FDIV\r\n\032"

/* A frame depends on few of a table's rows, so a table too large to hold gets the same one.
 * fdiv_scout_rows lists those rows in rising order, and returns their count; as a table grows, it
 * only drops earlier rows. Give fdiv_profile_start a sample of them, with the table's first rows,
 * borrowed, as its head: only consecutive rows show row numbers and dependence. */
enum { FDIV_MOST_SCOUTS = 32768 };
size_t fdiv_scout_rows(uint64_t rows, size_t width, uint64_t picks[FDIV_MOST_SCOUTS]);
void fdiv_sample_set_head(fdiv_sample *scouts, const fdiv_sample *head);

/* A row sample that keeps streaming in bounded memory, for rows of this width. */
size_t fdiv_usual_sample(size_t width);

#pragma GCC visibility pop
#endif
