#!/bin/sh
# tests/fuzz/long.sh [SECONDS]: libFuzzer on the file readers and the table layer, and then on the
# Arrow importer and the readers of profiles, ratios and monitors; and a long seeded run on Parquet
# and Arrow files. Run it after `make test`. It needs clang, and keeps what it finds in
# build/fuzz.
set -eu
cd "$(dirname "$0")/../.."
seconds=${1:-600}
mkdir -p build/fuzz/input-corpus build/fuzz/profile-corpus build/fuzz/ratio-corpus \
    build/fuzz/arrow-corpus build/fuzz/monitor-corpus
build/tests/fuzz/fuzz_input 500 build/fuzz/input-corpus
cp tests/data/*.fdiv build/fuzz/profile-corpus
cp tests/data/*.ratio build/fuzz/ratio-corpus
cp tests/data/*.monitor build/fuzz/monitor-corpus

fuzz() { # NAME, the longest input, and the sources to instrument
    name=$1 longest=$2
    shift 2
    clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
        -Iinclude -Isrc -Icli "tests/fuzz/$name.c" "$@" build/libfdiv.a -larchive -lz -lcsv -lutf8proc -o "build/fuzz/$name"
    (cd build/fuzz && "./$name" -max_total_time="$seconds" -max_len="$longest" -timeout=30 \
        -malloc_limit_mb=1000000 "$name-corpus")
}
fuzz input 4096 cli/input/*.c cli/input/*.cc src/ingest/*.c
fuzz arrow 8192 src/arrow/*.c src/source/*.c src/ingest/*.c
fuzz profile 50000 src/profile/*.c src/permutation/counts.c src/permutation/score_tests.c
fuzz ratio 100000 src/ratio/*.c src/ratio/learners/*.c src/features/*.c src/data/schema_format.c
fuzz monitor 250000 src/monitor/*.c src/jobs/monitor/*.c src/render/timeline*.c
PYTHONPATH=build/python:tests/python .venv/bin/python tests/fuzz/arrow_files.py "$((100 * seconds))"
