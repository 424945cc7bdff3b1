# Builds against musl, Alpine's C library, with Debian's musl-tools. The tests run as they are.
set(CMAKE_C_COMPILER musl-gcc)
