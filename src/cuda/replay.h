/* A short step takes longer to launch than to run. But a training loop repeats the same launches on
 * the same few addresses, so the third time they are captured as a CUDA graph and replayed. */
#ifndef FDIV_CUDA_REPLAY_H
#define FDIV_CUDA_REPLAY_H

extern "C" {
#include "base/error.h"
}

#include <array>
#include <cuda_runtime.h>

inline fdiv_status fdiv_cuda_check(cudaError_t status, fdiv_error *error)
{
    if (status == cudaSuccess)
        return FDIV_OK;
    return FDIV_FAIL(error, status == cudaErrorMemoryAllocation ? FDIV_NO_MEMORY : FDIV_BAD_INPUT,
                     "CUDA failed: %s", cudaGetErrorString(status));
}

class fdiv_replays
{
  public:
    /* Every address and size that the launches depend on. */
    using signature = std::array<uintptr_t, 10>;

    /* The replays' device must be current. */
    void release()
    {
        for (entry &each : entries)
            each.clear();
        if (capture_stream)
            cudaStreamDestroy(capture_stream);
    }

    /* Queues on `stream` what launch(stream) would. */
    template <typename Launch>
    fdiv_status queue(const signature &of, cudaStream_t stream, fdiv_error *error, Launch launch)
    {
        cudaStreamCaptureStatus capture;
        FDIV_TRY(fdiv_cuda_check(cudaStreamIsCapturing(stream, &capture), error));
        if (capture != cudaStreamCaptureStatusNone)
            return launch(stream);
        entry &found = find(of);
        if (++found.uses == 3)
            FDIV_TRY(record(&found, error, launch));
        if (!found.replay)
            return launch(stream);
        return fdiv_cuda_check(cudaGraphLaunch(found.replay, stream), error);
    }

  private:
    struct entry {
        signature of;
        uint64_t uses, last_use;
        cudaGraphExec_t replay;

        void clear()
        {
            if (replay)
                cudaGraphExecDestroy(replay); /* launches in flight still finish */
            *this = {};
        }
    };

    /* A new signature takes the place of the one that was used longest ago. */
    entry &find(const signature &of)
    {
        entry *place = entries.data();
        for (entry &each : entries)
            if (each.of == of || (place->of != of && each.last_use < place->last_use))
                place = &each;
        if (place->of != of)
            place->clear();
        place->of = of;
        place->last_use = ++clock;
        return *place;
    }

    template <typename Launch> fdiv_status record(entry *into, fdiv_error *error, Launch launch)
    {
        if (!capture_stream)
            FDIV_TRY(fdiv_cuda_check(
                cudaStreamCreateWithFlags(&capture_stream, cudaStreamNonBlocking), error));
        FDIV_TRY(fdiv_cuda_check(
            cudaStreamBeginCapture(capture_stream, cudaStreamCaptureModeRelaxed), error));
        fdiv_status launched = launch(capture_stream);
        cudaGraph_t graph = nullptr;
        cudaError_t status = cudaStreamEndCapture(capture_stream, &graph);
        if (launched == FDIV_OK && status == cudaSuccess)
            status = cudaGraphInstantiateWithFlags(&into->replay, graph, 0);
        if (graph)
            cudaGraphDestroy(graph);
        FDIV_TRY(launched);
        return fdiv_cuda_check(status, error);
    }

    std::array<entry, 16> entries = {};
    uint64_t clock = 0;
    cudaStream_t capture_stream = nullptr; /* the caller's stream may be one that cannot record */
};

#endif
