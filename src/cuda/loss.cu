/* The host's side of the loss on a GPU: laying out the workspace, and queueing the work. */
#include "fdiv_cuda.h"

#include "cuda/launch.h"
#include "cuda/replay.h"

#include <cstdlib>
#include <cstring>
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <mutex>
#include <new>

struct fdiv_cuda {
    int device;
    cublasHandle_t blas;
    fdiv_replays replays;
    std::mutex lock; /* a handle has one stream and one workspace at a time */
};

namespace
{

fdiv_status check(cublasStatus_t status, fdiv_error *error)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return FDIV_OK;
    return FDIV_FAIL(error, status == CUBLAS_STATUS_ALLOC_FAILED ? FDIV_NO_MEMORY : FDIV_BAD_INPUT,
                     "cuBLAS failed: %s", cublasGetStatusString(status));
}

/* Linking to the driver would keep this library from loading on a machine that has none. */
template <typename Function> Function *driver_function(const char *name)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? (Function *)dlsym(driver, name) : nullptr;
}

/* Runs `work` on a device, and gives the thread back the context that it had, or none.
 * cudaSetDevice cannot do that: it would create a context on the card that it returns to. */
template <typename Work> fdiv_status on_device(int device, fdiv_error *error, Work work)
{
    static const auto get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    static const auto set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    if (!get_context || !set_context)
        return fdiv_cuda_check(cudaErrorInsufficientDriver, error);
    CUcontext before = nullptr;
    int current = -1;
    if (get_context(&before) == CUDA_SUCCESS && before)
        FDIV_TRY(fdiv_cuda_check(cudaGetDevice(&current), error));
    if (current == device)
        return work();
    FDIV_TRY(fdiv_cuda_check(cudaSetDevice(device), error));
    fdiv_status status = work();
    set_context(before);
    return status;
}

/* ---- The workspace ------------------------------------------------------------------------- */

constexpr size_t blas_bytes = 4 << 20; /* what cuBLAS asks for, on most cards */

struct layout {
    fdiv_cuda_launch launch;
    size_t size; /* of a number */
    void *blas_workspace;
    const double *host_directions;
    uintptr_t end;

    template <typename Item = void> Item *take(size_t bytes)
    {
        uintptr_t start = end;
        end += (bytes + 255) / 256 * 256;
        return (Item *)start;
    }
};

void lay_out_side(layout *out, int which, size_t rows, bool has_own_adjoints)
{
    fdiv_cuda_side &side = out->launch.sides[which];
    side.rows = rows;
    side.pitch = (rows + fdiv_cuda_padding - 1) / fdiv_cuda_padding * fdiv_cuda_padding;
    size_t bytes = out->launch.plan.slices * side.pitch * out->size;
    side.values = out->take(bytes);
    side.adjoints = has_own_adjoints ? out->take(bytes) : side.values;
}

/* What a replay holds comes first, at places that depend on the shapes alone. */
fdiv_status lay_out(const fdiv_batches *batches, const fdiv_options *options, void *workspace,
                    layout *out, fdiv_error *error)
{
    *out = {};
    fdiv_cuda_launch &launch = out->launch;
    fdiv_loss_plan &plan = launch.plan;
    FDIV_TRY(fdiv_loss_plan_built_in(batches, options, &plan, error));
    out->size = batches->type == FDIV_FLOAT32 ? sizeof(float) : sizeof(double);
    out->end = (uintptr_t)workspace;
    launch.width = batches->width;
    launch.adjoint_sides = batches->grad_y ? 2 : batches->grad_x != nullptr;
    launch.value = batches->value;

    out->blas_workspace = out->take(blas_bytes);
    launch.copy = out->take<fdiv_cuda_launch>(sizeof launch);
    launch.directions = out->take(plan.slices * launch.width * out->size);
    lay_out_side(out, FDIV_X, batches->x_rows, false);
    lay_out_side(out, FDIV_Y, batches->y_rows, batches->grad_y);

    launch.finished = out->take<unsigned>(sizeof(unsigned));
    launch.shares = out->take<double>(plan.slices * sizeof(double));
    launch.tables = out->take<double>(TABLE_DOUBLES(plan.grid) * sizeof(double));
    fdiv_grid_use_tables(&plan.grid, launch.tables);
    if (SLICE_DOUBLES(plan.grid) > fdiv_cuda_slice_doubles)
        launch.slice_workspace =
            out->take<double>(plan.slices * SLICE_DOUBLES(plan.grid) * sizeof(double));
    if ((out->host_directions = plan.own_directions))
        plan.own_directions = out->take<double>(plan.slices * launch.width * sizeof(double));
    return FDIV_OK;
}

/* ---- Products ------------------------------------------------------------------------------ */

/* As cuBLAS sees it, column after column. */
struct matrix {
    const void *values;
    size_t pitch;
    cublasOperation_t operation;
};

/* out = left right, which has `height` rows and `length` columns. */
fdiv_status multiply(cublasHandle_t blas, const layout &at, matrix left, matrix right, matrix out,
                     size_t height, size_t length, size_t depth, fdiv_error *error)
{
    auto call = [&](auto gemm, auto zero) {
        using real = decltype(zero);
        const real one = 1;
        return gemm(blas, left.operation, right.operation, (int)height, (int)length, (int)depth,
                    &one, (const real *)left.values, (int)left.pitch, (const real *)right.values,
                    (int)right.pitch, &zero, (real *)out.values, (int)out.pitch);
    };
    return check(at.size == sizeof(float) ? call(cublasSgemm, 0.0F) : call(cublasDgemm, 0.0),
                 error);
}

fdiv_status project(cublasHandle_t blas, const layout &at, int which, const void *points,
                    fdiv_error *error)
{
    const fdiv_cuda_launch &launch = at.launch;
    const fdiv_cuda_side &side = launch.sides[which];
    return multiply(blas, at, {points, launch.width, CUBLAS_OP_T},
                    {launch.directions, launch.width, CUBLAS_OP_N},
                    {side.values, side.pitch, CUBLAS_OP_N}, side.rows, launch.plan.slices,
                    launch.width, error);
}

fdiv_status pull_back(cublasHandle_t blas, const layout &at, int which, void *gradient,
                      fdiv_error *error)
{
    const fdiv_cuda_launch &launch = at.launch;
    const fdiv_cuda_side &side = launch.sides[which];
    if (!gradient)
        return FDIV_OK;
    return multiply(blas, at, {launch.directions, launch.width, CUBLAS_OP_N},
                    {side.adjoints, side.pitch, CUBLAS_OP_T}, {gradient, launch.width, CUBLAS_OP_N},
                    launch.width, side.rows, launch.plan.slices, error);
}

/* ---- A step -------------------------------------------------------------------------------- */

fdiv_cuda_kernels kernels_for(const layout &at)
{
    return at.size == sizeof(float) ? fdiv_cuda_float_kernels() : fdiv_cuda_double_kernels();
}

/* Replaces *host by a copy, which is freed with the last graph that is made from `graph`. */
fdiv_status copy_for_graph(cudaGraph_t graph, const void **host, size_t bytes, fdiv_error *error)
{
    void *copy = malloc(bytes);
    if (!copy)
        return FDIV_FAIL(error, FDIV_NO_MEMORY, "out of memory");
    *host = memcpy(copy, *host, bytes);
    cudaUserObject_t owner;
    cudaError_t status =
        cudaUserObjectCreate(&owner, copy, free, 1, cudaUserObjectNoDestructorSync);
    if (status != cudaSuccess) {
        free(copy);
        return fdiv_cuda_check(status, error);
    }
    status = cudaGraphRetainUserObject(graph, owner);
    cudaUserObjectRelease(owner);
    return fdiv_cuda_check(status, error);
}

/* A captured upload reads the host's memory at each replay, when the caller's may be gone. */
fdiv_status upload_directions(const layout &at, cudaStream_t stream, fdiv_error *error)
{
    const fdiv_loss_plan &plan = at.launch.plan;
    const size_t bytes = plan.slices * at.launch.width * sizeof(double);
    const void *host = at.host_directions;
    cudaStreamCaptureStatus capture;
    cudaGraph_t graph;
    FDIV_TRY(fdiv_cuda_check(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &graph), error));
    if (capture == cudaStreamCaptureStatusActive)
        FDIV_TRY(copy_for_graph(graph, &host, bytes, error));
    return fdiv_cuda_check(
        cudaMemcpyAsync((void *)plan.own_directions, host, bytes, cudaMemcpyHostToDevice, stream),
        error);
}

fdiv_status queue_start(const layout &at, cudaStream_t stream, fdiv_error *error)
{
    if (at.host_directions)
        FDIV_TRY(upload_directions(at, stream, error));
    kernels_for(at).prepare(at.launch, stream);
    return fdiv_cuda_check(cudaGetLastError(), error);
}

fdiv_status queue_rest(cublasHandle_t blas, const layout &at, const fdiv_batches *batches,
                       cudaStream_t stream, fdiv_error *error)
{
    FDIV_TRY(check(cublasSetStream(blas, stream), error));
    FDIV_TRY(check(cublasSetWorkspace(blas, at.blas_workspace, blas_bytes), error));
    FDIV_TRY(project(blas, at, FDIV_X, batches->x, error));
    FDIV_TRY(project(blas, at, FDIV_Y, batches->y, error));
    kernels_for(at).run_slices(at.launch, stream);
    FDIV_TRY(fdiv_cuda_check(cudaGetLastError(), error));
    FDIV_TRY(pull_back(blas, at, FDIV_X, batches->grad_x, error));
    return pull_back(blas, at, FDIV_Y, batches->grad_y, error);
}

} // namespace

fdiv_status fdiv_cuda_new(int device, fdiv_cuda **cuda, fdiv_error *error)
{
    if (!(*cuda = new (std::nothrow) fdiv_cuda{device, nullptr, {}, {}}))
        return FDIV_FAIL(error, FDIV_NO_MEMORY, "out of memory");
    fdiv_status status =
        on_device(device, error, [&] { return check(cublasCreate(&(*cuda)->blas), error); });
    if (status != FDIV_OK) {
        fdiv_cuda_free(*cuda);
        *cuda = nullptr;
    }
    return status;
}

void fdiv_cuda_free(fdiv_cuda *cuda)
{
    if (cuda && cuda->blas)
        (void)on_device(cuda->device, nullptr, [&] {
            cuda->replays.release();
            return check(cublasDestroy(cuda->blas), nullptr);
        });
    delete cuda;
}

fdiv_status fdiv_cuda_workspace(const fdiv_batches *batches, const fdiv_options *options,
                                size_t *bytes, fdiv_error *error)
{
    layout at;
    FDIV_TRY(lay_out(batches, options, nullptr, &at, error));
    *bytes = at.end;
    return FDIV_OK;
}

fdiv_status fdiv_cuda_loss(fdiv_cuda *cuda, const fdiv_batches *batches,
                           const fdiv_options *options, void *stream, void *workspace,
                           const uint64_t *salt, fdiv_error *error)
{
    layout at;
    FDIV_TRY(lay_out(batches, options, workspace, &at, error));
    FDIV_TRY(fdiv_batches_check_pointers(batches, error));
    if (!cuda || !workspace || (uintptr_t)workspace % 256)
        return FDIV_FAIL(error, FDIV_BAD_INPUT,
                         "the loss needs a device, and a workspace aligned to 256 bytes");
    at.launch.salt = salt;
    const fdiv_replays::signature signature = {(uintptr_t)workspace,
                                               (uintptr_t)batches->x,
                                               (uintptr_t)batches->y,
                                               (uintptr_t)batches->grad_x,
                                               (uintptr_t)batches->grad_y,
                                               at.size,
                                               batches->width,
                                               batches->x_rows,
                                               batches->y_rows,
                                               at.launch.plan.slices};
    return on_device(cuda->device, error, [&] {
        std::lock_guard<std::mutex> guard(cuda->lock);
        FDIV_TRY(queue_start(at, (cudaStream_t)stream, error));
        return cuda->replays.queue(signature, (cudaStream_t)stream, error, [&](cudaStream_t on) {
            return queue_rest(cuda->blas, at, batches, on, error);
        });
    });
}
