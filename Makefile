# Every target sets up what it needs in $(VENV). See docs/development.md.
PYTHON ?= python3
VENV ?= .venv
BUILD_DIR ?= build/dev
# One architecture builds quickly, and the driver compiles it for any later card.
export CUDAARCHS ?= 75

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
NATIVE := $(shell find csrc cuda benchmarks tests -name '*.h' -o -name '*.cpp' -o -name '*.cu*')
CMAKE := $(BIN)/cmake
CONFIGURE = $(CMAKE) -S . -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING \
	-DPython_EXECUTABLE=$(BIN)/python -Dpybind11_DIR=$$($(BIN)/python -m pybind11 --cmakedir)

.PHONY: demo test install lint format sanitize benchmark benchmark-lm microbenchmarks simulate \
	benchmark-sentences benchmark-counts benchmark-ngrams benchmark-joint gpu-check gpu-wheels

demo: install
	$(BIN)/vsmcore demo

test: install $(VENV)/group-test
	$(TEST_ENVIRONMENT) $(BIN)/python -m pytest -q $(TESTS)

install: $(VENV)/installed

lint: install $(VENV)/group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

format: $(VENV)/group-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(NATIVE)

# Python is not built with the sanitizers, so their libraries must be loaded ahead of it.
SANITIZER_LIBRARIES = $(foreach name,asan stdc++,$(shell $(CXX) -print-file-name=lib$(name).so))
sanitize:
	CMAKE_ARGS="-DVSMCORE_SANITIZE=ON -DVSMCORE_CUDA=OFF" $(MAKE) test VENV=build/sanitize/venv \
		BUILD_DIR=build/sanitize/native TESTS="--capture=sys --ignore tests/cli" \
		TEST_ENVIRONMENT="VSMCORE_DATA= ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD='$(SANITIZER_LIBRARIES)'"

benchmark: install $(VENV)/group-test
	$(BIN)/python -m benchmarks.word2vec $(ARGS)

benchmark-lm: install $(VENV)/group-benchmark
	$(BIN)/python -m benchmarks.neural_lm $(ARGS)

benchmark-sentences benchmark-counts benchmark-ngrams benchmark-joint: install $(VENV)/group-benchmark
	$(BIN)/python -m benchmarks.$(@:benchmark-%=%) $(ARGS)

microbenchmarks: $(VENV)/group-build
	$(CONFIGURE) -B build/benchmarks -DVSMCORE_BENCHMARKS=ON -DVSMCORE_CUDA=OFF
	$(CMAKE) --build build/benchmarks --target micro_cpu
	build/benchmarks/benchmarks/micro/micro_cpu $(ARGS)

simulate: install
	$(CONFIGURE) -B build/simulator -DVSMCORE_SIMULATOR=ON -DVSMCORE_CUDA=OFF
	$(CMAKE) --build build/simulator --target lockstep_kernel
	PYTHONPATH=build/simulator/benchmarks $(BIN)/python -m benchmarks.lockstep $(ARGS)

# Needs no network: it uses the packages of $(PYTHON) itself.
gpu-check:
	$(PYTHON) benchmarks/gpu/check.py $(ARGS)

# The small packages that a GPU machine may lack, to copy there in build/wheels.
GPU_PYTHON_VERSION ?= 3.12
gpu-wheels: $(VENV)/created
	$(BIN)/python -m pip download --quiet --dest build/wheels --only-binary :all: \
		--python-version $(GPU_PYTHON_VERSION) scikit-build-core pybind11 click msgspec \
		'smart_open[zst]' threadpoolctl tqdm pytest hypothesis

$(VENV)/installed: $(VENV)/group-build $(wildcard CMakeLists.txt */CMakeLists.txt) $(NATIVE)
	$(PIP) --no-build-isolation --config-settings build-dir=$(BUILD_DIR) \
		--config-settings cmake.define.VSMCORE_SHIM=ON --editable .
	@touch $@

$(VENV)/group-%: pyproject.toml | $(VENV)/created
	$(PIP) --group $*
	@touch $@

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@
