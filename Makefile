# `make` builds and installs nothing. `make setup` installs what the other targets need: the Debian
# packages below, and the Python packages of requirements/ into .venv.
PACKAGES = build-essential cmake python3-venv libarchive-dev libcsv-dev libfast-float-dev \
           zlib1g-dev libutf8proc-dev libcmocka-dev
BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
PYTHON ?= .venv/bin/python
RUN = PYTHONPATH=$(BUILD)/python $(PYTHON)

.PHONY: all install setup demo test lint sanitize sanitize-python check-threads check-arm \
        check-musl check-windows check-macos check-packages bench tune reproduce clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE FLAGS)
build = cmake -S . -B $(1) $(CMAKE_FLAGS) $(2) && cmake --build $(1) --parallel $$(nproc)

all:
	+$(call build,$(BUILD))

# The prefix is given when configuring: beside an absolute library folder, installed files name it.
install:
	+$(call build,$(BUILD),-DCMAKE_INSTALL_PREFIX=$(PREFIX))
	cmake --install $(BUILD)

setup:
	scripts/install-packages $(PACKAGES)
	$(MAKE) .venv/test.installed

# PyPI's torch is several GB, so it comes from conda-forge where micromamba is at hand. Otherwise
# the tests that need it are skipped, and only the benchmarks install it.
.venv/bin/python:
	if command -v micromamba >/dev/null; \
	then micromamba create --yes --quiet --prefix ./.venv -c conda-forge \
	     python=3.11 pip pytorch-cpu=2.13.0; \
	else python3 -m venv .venv; fi

.venv/%.installed: requirements/%.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --requirement $<
	touch $@

demo:
	scripts/install-packages $(PACKAGES)
	+$(call build,$(BUILD))
	$(BUILD)/demo

test: setup
	+$(call build,$(BUILD),-DFDIV_TESTS=ON)
	ctest --test-dir $(BUILD) --parallel $$(nproc) --output-on-failure
	$(RUN) -m pytest -q -n $$(nproc) $(PYTEST_FLAGS)

lint: setup
	scripts/install-packages clang-format clang-tidy
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS) -DFDIV_TESTS=ON
	scripts/lint $(BUILD) $(PYTHON)

# $(call check,NAME,CMAKE FLAGS,CTEST FLAGS): the C tests, built another way.
check = $(call build,$(BUILD)/$(1),-DFDIV_TESTS=ON $(2)) && \
        ctest --test-dir $(BUILD)/$(1) --parallel $$(nproc) --output-on-failure $(3)

# Python is not built with ASan, so the runtime is preloaded, and libstdc++ with it for the modules
# that throw exceptions. Python leaks by design, and its own allocator would hide overruns.
SANITIZED_PYTHON = LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) libstdc++.so.6" \
                   ASAN_OPTIONS=$$ASAN_OPTIONS:detect_leaks=0 PYTHONMALLOC=malloc \
                   PYTHONPATH=$(BUILD)/sanitize/python $(PYTHON)

# GCC's fake stack frames do not keep the alignment of 64-byte vectors. A finding aborts, since
# status 1 is an answer of the command line's; --capture=sys lets the finding's text through.
sanitize sanitize-python: export ASAN_OPTIONS = detect_stack_use_after_return=0:abort_on_error=1
sanitize sanitize-python: export UBSAN_OPTIONS = print_stacktrace=1:abort_on_error=1
SANITIZE = -DFDIV_SANITIZE=address,undefined -DCMAKE_C_FLAGS_RELEASE=-O1
sanitize: sanitize-python
	+$(call check,sanitize,$(SANITIZE))

sanitize-python: setup
	+$(call build,$(BUILD)/sanitize,-DFDIV_TESTS=ON $(SANITIZE))
	$(SANITIZED_PYTHON) -m pytest -q -n $$(nproc) --capture=sys -m "not no_sanitizer" $(PYTEST_FLAGS)

# Failing each allocation would take many minutes in these two, and show nothing new.
check-threads: setup
	+$(call check,threads,-DFDIV_SANITIZE=thread -DFDIV_CLI=OFF -DCMAKE_C_FLAGS_RELEASE=-O1,-E allocation)

check-arm: setup
	scripts/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libcmocka-dev:arm64
	+$(call check,arm,-DFDIV_CLI=OFF --toolchain cmake/aarch64.cmake,-E allocation)

# Debian has no cmocka for the next three.
$(BUILD)/sources/%:
	scripts/fetch-source $* $@

OTHER_SYSTEM = -DFDIV_CLI=OFF -DFDIV_CMOCKA_SOURCE=$(abspath $(BUILD)/sources/cmocka)
check-musl check-windows check-macos: setup $(BUILD)/sources/cmocka

check-musl:
	scripts/install-packages musl-tools
	+$(call check,musl,$(OTHER_SYSTEM) --toolchain cmake/musl.cmake,-E allocation)

check-windows: export WINEPREFIX = $(abspath $(BUILD)/wine)
check-windows: export WINEDEBUG = -all
check-windows:
	scripts/install-packages gcc-mingw-w64-x86-64-posix wine wine64
	wineboot --init
	+$(call check,windows,$(OTHER_SYSTEM) --toolchain cmake/windows.cmake,-E allocation)

# Compiles and links the library and its tests. Nothing on Linux can run them.
check-macos: export PATH := $(abspath $(BUILD)/zig/bin):$(PATH)
check-macos: $(BUILD)/zig/installed
	+$(call build,$(BUILD)/macos,-DFDIV_TESTS=ON $(OTHER_SYSTEM) --toolchain cmake/macos.cmake)

$(BUILD)/zig/installed: requirements/zig.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

check-packages: setup
	scripts/install-packages git pkg-config bzip2 xz-utils
	scripts/check-packages $(BUILD)

# OpenBLAS runs at half speed with these set, which would flatter the ratios.
bench: setup all .venv/bench.installed .venv/evidently/installed
	scripts/install-packages time
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; \
	for script in $(filter-out %_report.py,$(wildcard bench/speed_*.py)); do $(RUN) $$script || exit; done; \
	PYTHONPATH=$(BUILD)/python .venv/evidently/bin/python bench/speed_report.py

# Evidently needs an older, slower pandas than the other benchmarks should race.
.venv/evidently/installed: requirements/evidently.txt | .venv/bin/python
	.venv/bin/python -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

# Refits the FITTED constants of src/inference/tuning.def, and rebuilds with them.
tune: setup all
	cmake --build $(BUILD) --target tuning
	OPENBLAS_NUM_THREADS=1 $(RUN) bench/tune.py $(BUILD)/libtuning.so
	+$(call build,$(BUILD))

reproduce: setup all .venv/bench.installed
	$(RUN) bench/reproduce $(if $(FULL),--full)

clean:
	rm -rf $(BUILD)
