typedef double real;
typedef unsigned long long fixed_point;

#include "cuda/kernels.cuh"

fdiv_cuda_kernels fdiv_cuda_double_kernels()
{
    return {launch_prepare, launch_slices};
}
