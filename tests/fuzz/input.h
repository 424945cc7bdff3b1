#ifndef FDIV_TESTS_FUZZ_INPUT_H
#define FDIV_TESTS_FUZZ_INPUT_H

#include <stddef.h>
#include <stdint.h>

/* Aborts on a fault. The name is the one that libFuzzer calls. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
