# Cross-compiles for macOS on arm64 with Zig's Clang and linker, from PyPI's ziglang.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER python-zig cc -target aarch64-macos.11.0)
foreach(step CREATE APPEND)
  set(CMAKE_C_ARCHIVE_${step} "python-zig ar qc --format=darwin <TARGET> <OBJECTS>")
endforeach()
set(CMAKE_C_ARCHIVE_FINISH "")
