/* Whether two samples differ, and where. */
#ifndef FDIV_TEST_H
#define FDIV_TEST_H

#include "fdiv.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A permutation test of P = Q: `pvalue`, and the `view` in which the samples differ most. */
fdiv_status fdiv_test(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                      fdiv_result **result, fdiv_error *error);

/* Whether a table changed, by how much and where: `verdict`, `joint`, `by_column`, `pairs` and
 * `examples`. Rendered FDIV_AS_HTML, it is one page that needs no other file. */
fdiv_status fdiv_report(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                        fdiv_result **result, fdiv_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
