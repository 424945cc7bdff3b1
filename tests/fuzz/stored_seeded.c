/* A repeatable run on changed copies of one stored file: PROGRAM FILE [RUNS]. */
#include "input.h"

#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static uint8_t whole[1 << 18], changed[sizeof whole];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    size_t size = file ? fread(whole, 1, sizeof whole, file) : 0;
    if (!file || fclose(file) != 0 || size < 1000 || size == sizeof whole)
        return EXIT_FAILURE;
    size_t counts = 20 + whole[12] + 256 * (size_t)whole[13]; /* past a profile's frame */
    size_t runs = argc > 2 ? strtoul(argv[2], NULL, 10) : 1500;
    for (size_t run = 0; run < runs; run++) {
        fdiv_random random = fdiv_random_stream(0, "fuzz", run);
        memcpy(changed, whole, size);
        /* Most of the structure is at the two ends, and at the start of the counts. */
        for (size_t changes = 1 + fdiv_random_below(&random, 3); changes > 0; changes--) {
            size_t at = fdiv_random_below(&random, run % 4 ? 700 : run % 8 ? size / 5 : size);
            at = run % 4 == 2 ? (counts + at / 6) % size : at;
            changed[run % 4 == 1 ? size - 1 - at : at] =
                (uint8_t[]){0, 1, 0x7f, 0xff,
                            (uint8_t)fdiv_random_bits(&random)}[fdiv_random_below(&random, 5)];
        }
        LLVMFuzzerTestOneInput(changed, run % 16 ? size : fdiv_random_below(&random, size));
    }
    printf("%zu inputs, no fault\n", runs);
    return 0;
}
