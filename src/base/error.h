/* Reporting failure: a status for the program and a message for the person. */
#ifndef FDIV_BASE_ERROR_H
#define FDIV_BASE_ERROR_H

#include "base/text.h"
#include "fdiv.h"

void fdiv_set_error(fdiv_error *error, const char *format, ...) FDIV_PRINTF(2);

/* A macro, so that compilers and analysers see which status comes back. */
#define FDIV_FAIL(error, status, ...) (fdiv_set_error(error, __VA_ARGS__), status)

#define FDIV_TRY(call)                                                                             \
    do {                                                                                           \
        fdiv_status tried = (call);                                                                \
        if (tried != FDIV_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

#endif
