/* The fields of a test, which the report has too. */
#ifndef FDIV_JOBS_TEST_H
#define FDIV_JOBS_TEST_H

#include "jobs/input.h"
#include "permutation/test.h"
#include "result/result.h"

/* Puts `view`: where the samples differ most. */
void fdiv_put_finding(fdiv_result *record, const fdiv_test_outcome *outcome);

/* Puts `level`, `permutations` and `exhaustive`, and notes what limits the test's power. */
fdiv_status fdiv_put_permutations(fdiv_job *job, fdiv_result *record,
                                  const fdiv_test_outcome *outcome, double level);

/* Whether the test found nothing, but could hardly have. `is_thin` adds a reason of the caller's.
 */
bool fdiv_test_is_unclear(fdiv_input input, const fdiv_test_outcome *outcome, double level,
                          bool is_thin);

#endif
