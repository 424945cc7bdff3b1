/* cmocka, and what most tests need beside it. */
#ifndef FDIV_TESTS_SUPPORT_H
#define FDIV_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/job.h"
#include "base/numeric.h"
#include "base/random.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)

static inline void check_close(double actual, double expected, double tolerance, const char *file,
                               int line)
{
    if (actual == expected || fabs(actual - expected) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

#define TEST_NEW(job, type, count) ((type *)fdiv_allocate(job, count, sizeof(type)))

#define FOR_EACH_ISA(isa) for (fdiv_isa isa = FDIV_BASELINE; (isa) <= fdiv_isa_best(); (isa)++)

/* A job for calling the library's inner functions; free it with fdiv_job_free. */
#define TEST_JOB()                                                                                 \
    ((fdiv_job){.error = &(fdiv_error){{0}},                                                       \
                .shared = &(fdiv_shared_state){.stage = "testing"},                                \
                .isa = fdiv_isa_best(),                                                            \
                .threads = 1,                                                                      \
                .is_caller = true})

#endif
