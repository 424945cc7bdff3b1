#!/bin/sh
# tests/fuzz/long.sh [SECONDS]: libFuzzer on the readers and the table layer, after `make test`.
# It keeps its corpus, and any input that fails, in build/fuzz.
set -eu
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
build/tests/fuzz/fuzz_input 500 build/fuzz/corpus
clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
    -Iinclude -Isrc -Icli tests/fuzz/input.c cli/input/*.c cli/input/*.cc src/table/*.c \
    build/libfdiv.a -larchive -lcsv -o build/fuzz/fuzzer
cd build/fuzz
./fuzzer -max_total_time="${1:-600}" -max_len=4096 -timeout=30 -malloc_limit_mb=1000000 corpus
