typedef float real;
typedef unsigned fixed_point;

#include "cuda/kernels.cuh"

fdiv_cuda_kernels fdiv_cuda_float_kernels()
{
    return {launch_prepare, launch_slices};
}
