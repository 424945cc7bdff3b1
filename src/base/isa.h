/* Which instruction set the kernels run on. */
#ifndef FDIV_BASE_ISA_H
#define FDIV_BASE_ISA_H

/* Each implies those before it. The baseline is SSE2 on x86-64 and NEON on Arm. */
typedef enum { FDIV_BASELINE, FDIV_AVX2, FDIV_AVX512 } fdiv_isa;

/* The best that the processor has, or a lower one that the environment variable FDIV_ISA names. */
fdiv_isa fdiv_isa_best(void);

#endif
