# `make` builds and installs nothing. `make setup` installs what the other targets need: the Debian
# packages below, and the Python packages of requirements/ into .venv.
PACKAGES = build-essential cmake python3-venv libarchive-dev libcsv-dev libfast-float-dev \
           libcmocka-dev
BUILD ?= build
CMAKE_FLAGS ?=
PYTHON ?= .venv/bin/python
RUN = PYTHONPATH=$(BUILD)/python $(PYTHON)

.PHONY: all setup demo test lint sanitize bench reproduce clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE FLAGS)
build = cmake -S . -B $(1) $(CMAKE_FLAGS) $(2) && cmake --build $(1) --parallel $$(nproc)

all:
	+$(call build,$(BUILD))

setup:
	scripts/install-packages $(PACKAGES)
	$(MAKE) .venv/test.installed

# PyPI's torch is several GB, so it comes from conda-forge where micromamba is at hand. Otherwise
# the tests that need it are skipped, and only the benchmarks install it.
.venv/bin/python:
	if command -v micromamba >/dev/null; \
	then micromamba create --yes --quiet --prefix ./.venv -c conda-forge python=3.11 pip pytorch-cpu; \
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
	$(RUN) -m pytest -q

lint: setup
	scripts/install-packages clang-format clang-tidy
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS) -DFDIV_TESTS=ON
	scripts/lint $(BUILD) $(PYTHON)

sanitize: setup
	+$(call build,$(BUILD)/sanitize,$(SANITIZE))
	ctest --test-dir $(BUILD)/sanitize --parallel $$(nproc) --output-on-failure
SANITIZE = -DFDIV_TESTS=ON -DFDIV_SANITIZE=address,undefined -DCMAKE_C_FLAGS_RELEASE=-O1

# OpenBLAS runs at half speed with these set, which would flatter the ratios.
bench: setup all .venv/bench.installed
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE; \
	for script in bench/speed_*.py; do $(RUN) $$script || exit; done

reproduce: setup all .venv/bench.installed
	$(RUN) bench/reproduce $(if $(FULL),--full)

clean:
	rm -rf $(BUILD)
