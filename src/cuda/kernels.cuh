/* The body of float.cu and double.cu: the two kernels that stand around cuBLAS's products. */
#include "cuda/thread_block.cuh"

FDIV_INLINE void copy_launch(const fdiv_cuda_launch *from, fdiv_cuda_launch *to)
{
    PARALLEL_FOR (i, (int)sizeof *from)
        ((char *)to)[i] = ((const char *)from)[i];
    __syncthreads();
}

/* Each thread block but the last draws one set of directions. The last fills the tables. */
static __global__ void prepare(const __grid_constant__ fdiv_cuda_launch launch)
{
    const fdiv_loss_plan &plan = launch.plan;
    if (blockIdx.x == gridDim.x - 1) {
        fill_tables(&plan, launch.tables);
        copy_launch(&launch, launch.copy);
        PARALLEL_FOR (alone, 1)
            *launch.finished = 0;
        return;
    }
    const size_t width = launch.width, first = blockIdx.x * plan.set;
    const int count = (int)min(plan.set, plan.slices - first), pairs = (int)(width + 1) / 2;
    real *out = (real *)launch.directions + first * width;
    if (plan.own_directions) {
        PARALLEL_FOR (k, (int)width)
            out[k] = (real)plan.own_directions[first * width + k];
        return;
    }
    __shared__ real square[FDIV_WIDEST_SET * FDIV_WIDEST_SET];
    real *set = count > 1 ? square : out;
    const uint64_t key = launch.salt ? fdiv_mix(plan.key + *launch.salt) : plan.key;
    PARALLEL_FOR (i, count * pairs)
        draw_pair(key, first + i / pairs, i % pairs, width, set + i / pairs * width);
    if (count == 1)
        return;
    for (int earlier = 0; earlier < count; earlier++) {
        __syncthreads();
        PARALLEL_FOR (s, count)
            if (s > earlier)
                make_orthogonal(set + s * width, set + earlier * width, width);
    }
    PARALLEL_FOR (i, count * (int)width)
        out[i] = set[i];
}

/* The last thread block to finish adds up the shares, always in the same order. */
FDIV_INLINE void sum_shares(thread_group *self, const fdiv_cuda_launch &launch, double share)
{
    bool is_last = false;
    PARALLEL_FOR (alone, 1) {
        launch.shares[blockIdx.x] = share;
        __threadfence();
        is_last = atomicAdd(launch.finished, 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(is_last))
        return;
    fdiv_sums own = {};
    PARALLEL_FOR (s, (int)gridDim.x)
        own.sum[0] += __ldcg(launch.shares + s);
    const double value = group_sum(self, own).sum[0];
    PARALLEL_FOR (alone, 1)
        *(real *)launch.value = (real)value;
}

static __global__ void __launch_bounds__(MOST_THREADS) run_slices(const fdiv_cuda_launch *copy)
{
    __shared__ fdiv_cuda_launch launch;
    copy_launch(copy, &launch);
    __shared__ double shared_workspace[fdiv_cuda_slice_doubles];
    __shared__ pack scratch[SCRATCH_BYTES / sizeof(pack)];
    thread_group self = {&launch.plan, {}, scratch};
    for (int i = FDIV_X; i <= FDIV_Y; i++) {
        const fdiv_cuda_side &side = launch.sides[i];
        const size_t at = blockIdx.x * side.pitch;
        self.rows[i] = {(const real *)side.values + at, (real *)side.adjoints + at, (int)side.rows};
    }
    double *workspace = launch.slice_workspace
                            ? launch.slice_workspace + blockIdx.x * SLICE_DOUBLES(launch.plan.grid)
                            : shared_workspace;
    const slice s = slice_in(workspace, &launch.plan, launch.sides[0].rows, launch.sides[1].rows);
    sum_shares(&self, launch, slice_loss(&self, &s, launch.adjoint_sides));
}

static void launch_prepare(const fdiv_cuda_launch &launch, cudaStream_t stream)
{
    const size_t sets = (launch.plan.slices + launch.plan.set - 1) / launch.plan.set;
    prepare<<<(unsigned)sets + 1, 256, 0, stream>>>(launch);
}

/* Many threads hide the wait for memory, but every one of them repeats the scalar work. */
static void launch_slices(const fdiv_cuda_launch &launch, cudaStream_t stream)
{
    const bool is_long = launch.sides[FDIV_X].rows + launch.sides[FDIV_Y].rows > 32768;
    run_slices<<<(unsigned)launch.plan.slices, is_long ? MOST_THREADS : 288, 0, stream>>>(
        launch.copy);
}
