/* The loss on an NVIDIA GPU, in libfdiv_cuda, which is built with -DFDIV_CUDA=ON.
 *
 * Every pointer in the fdiv_batches is a device pointer. A call only queues work on the stream, and
 * never waits for it. So a number that is not finite cannot be an error: the loss is then NaN.
 */
#ifndef FDIV_CUDA_H
#define FDIV_CUDA_H

#include "fdiv.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* One device's resources, for any number of threads and streams. */
typedef struct fdiv_cuda fdiv_cuda;

fdiv_status fdiv_cuda_new(int device, fdiv_cuda **cuda, fdiv_error *error);
void fdiv_cuda_free(fdiv_cuda *cuda);

/* The bytes of workspace that such batches need. Only their shapes count, and whether grad_y is
 * NULL. */
fdiv_status fdiv_cuda_workspace(const fdiv_batches *batches, const fdiv_options *options,
                                size_t *bytes, fdiv_error *error);

/* As fdiv_loss, with the same directions. `stream` is a cudaStream_t, and `workspace` is aligned as
 * by cudaMalloc. `salt` is NULL or a number on the device that changes the directions too, which
 * keeps them fresh in a captured graph. */
fdiv_status fdiv_cuda_loss(fdiv_cuda *cuda, const fdiv_batches *batches,
                           const fdiv_options *options, void *stream, void *workspace,
                           const uint64_t *salt, fdiv_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
