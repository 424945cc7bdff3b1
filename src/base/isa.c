#include "base/isa.h"

#include <stdlib.h>
#include <string.h>

static fdiv_isa supported(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return FDIV_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return FDIV_AVX2;
#endif
    return FDIV_BASELINE;
}

fdiv_isa fdiv_isa_best(void)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    const char *forced = getenv("FDIV_ISA");
    fdiv_isa best = supported();
    for (fdiv_isa isa = FDIV_BASELINE; forced && isa < best; isa++)
        if (strcmp(forced, names[isa]) == 0)
            return isa;
    return best;
}
