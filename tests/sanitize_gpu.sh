#!/bin/sh
# Runs the GPU tests under each of compute-sanitizer's tools, side by side. Needs a CUDA build of
# fdiv on Python's path. Without torch's memory pool every overrun is seen; the tests of streams
# and graphs need the pool, and are left out.
export PYTORCH_NO_CUDA_MEMORY_CACHING=1
printf '%s\n' memcheck racecheck initcheck synccheck | xargs -P 4 -I TOOL \
    compute-sanitizer --tool TOOL --error-exitcode 1 --print-limit 5 --prefix '[TOOL]' \
    python3 -m pytest -q -p no:cacheprovider "$(dirname "$0")/python/test_cuda.py" \
    -k 'exact and not stream and not graph'
