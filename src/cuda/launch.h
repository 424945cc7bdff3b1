/* What the host hands the kernels. */
#ifndef FDIV_CUDA_LAUNCH_H
#define FDIV_CUDA_LAUNCH_H

#include "loss/plan.h"

#include <cuda_runtime.h>

/* Rows of values start on a multiple of this many numbers, so that they load as whole packs. */
constexpr size_t fdiv_cuda_padding = 32;

struct fdiv_cuda_side {
    void *values, *adjoints; /* for each slice, `pitch` apart; x's adjoints replace its values */
    size_t rows, pitch;
};

/* All but `value` and `salt` lie in the workspace. */
struct fdiv_cuda_launch {
    fdiv_loss_plan plan;
    size_t width;
    int adjoint_sides;
    fdiv_cuda_side sides[2];
    void *directions;
    double *tables, *shares;
    double *slice_workspace; /* NULL where shared memory is enough */
    unsigned *finished;
    fdiv_cuda_launch *copy; /* from which the slices read all this, so that a replay can differ */
    void *value;
    const uint64_t *salt;
};

/* Doubles of shared memory that a thread block has for its slice. */
constexpr size_t fdiv_cuda_slice_doubles = 2048;

struct fdiv_cuda_kernels {
    void (*prepare)(const fdiv_cuda_launch &launch, cudaStream_t stream);
    void (*run_slices)(const fdiv_cuda_launch &launch, cudaStream_t stream);
};

fdiv_cuda_kernels fdiv_cuda_float_kernels(), fdiv_cuda_double_kernels();

#endif
