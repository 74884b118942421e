# Every target sets up what it needs in $(VENV). See CONTRIBUTING.md.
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

# Tests run in a process for each core. Idle BLAS and OpenMP threads sleep at once, where they would
# spin and take a core from another process. They keep their number, so the tests still meet them.
WORKERS ?= logical
PYTEST = OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive $(BIN)/python -m pytest -q \
	--numprocesses $(WORKERS) --maxprocesses 8 --dist worksteal

BENCHMARKS := counts doc2vec filtering gpu_steps graphs joint kenlm_module linear linear_accuracy \
	machine neural_lm neural_speed ngram_building ngram_scoring ngrams paper_dcnn search \
	sentence_encoder sentences stress tokenizer word2vec
.PHONY: demo test test-torch test-images test-ray test-races test-cupy test-oldest test-newest test-clang \
	test-arm test-windows test-macos test-wheel \
	install lint format docs reference sanitize install-sanitized fuzz wheel bench \
	bench-distributed microbenchmarks simulate instructions gpu-bundle gpu-check gpu-wheels \
	$(BENCHMARKS:%=bench-%)

demo: install
	$(BIN)/vsmcore demo

test: install $(VENV)/group-test
	$(TEST_ENVIRONMENT) $(PYTEST) $(TESTS)

test-torch: install $(VENV)/group-test $(VENV)/group-torch
	$(PYTEST) $(or $(TESTS),tests/torch)

# The pretrained encoder of pictures, which this downloads. It needs torchvision.
test-images: install $(VENV)/group-test $(VENV)/group-images
	$(BIN)/python -m pytest -q tests/joint/check_real_encoder.py

test-ray: install $(VENV)/group-test $(VENV)/group-ray
	tests/isolated.sh $(BIN)/python -m pytest -q -rs $(or $(TESTS),tests/distributed)

# The emulated GPU with blocks on real threads, under ThreadSanitizer. The first race ends the run.
RACE_TESTS = tests/cuda_shim/check_races.py tests/backend/check_kernel_races.py
test-races: install $(VENV)/group-test
	$(CMAKE) --build $(BUILD_DIR) --target cuda_shim_races
	PYTHONPATH=$(abspath $(BUILD_DIR))/races VSMCORE_SHIM_PACKAGE=vsmcore_shim_races \
		LD_PRELOAD=$(shell $(CXX) -print-file-name=libtsan.so) TSAN_OPTIONS=halt_on_error=1 \
		OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -v --capture=sys $(or $(TESTS),$(RACE_TESTS))

# The real CuPy of each CUDA generation, with no GPU to use. It stays out of $(VENV), where every
# other test would find it.
CUPY_DIR ?= build/cupy
test-cupy: install $(VENV)/group-test $(CUPY_DIR)/cuda12x $(CUPY_DIR)/cuda13x
	for cupy in $(CUPY_DIR)/cuda12x $(CUPY_DIR)/cuda13x; do \
		CUDA_VISIBLE_DEVICES= PYTHONPATH=$$PWD/$$cupy \
			$(BIN)/python -m pytest -q tests/backend/check_real_cupy.py || exit; \
	done

$(CUPY_DIR)/%: | $(VENV)/created
	$(PIP) --no-warn-conflicts --target $@ 'cupy-$*>=14'

# The least and the greatest versions that pyproject.toml declares.
OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.14
WITHOUT_CUDA = CMAKE_ARGS="-DVSMCORE_CUDA=OFF" $(MAKE) VENV=build/$@/venv BUILD_DIR=build/$@/native
OLDEST = $(WITHOUT_CUDA) PYTHON=$(OLDEST_PYTHON)
OLDEST_EXTRAS ?= torch images ray cupy
test-oldest:
	PIP_CONSTRAINT=$(abspath tools/oldest.txt) $(OLDEST) build/$@/venv/group-pyctcdecode test \
		TESTS="$(or $(TESTS),tests) tests/compat/check_pyctcdecode.py"
	for extra in $(filter-out cupy,$(OLDEST_EXTRAS)); do \
		PIP_CONSTRAINT=$(abspath tools/oldest.txt) $(OLDEST) test-$$extra TESTS= || exit; \
	done
ifneq ($(filter cupy,$(OLDEST_EXTRAS)),)  # It needs NumPy 2, so it gets only its own pins.
	grep ^cupy tools/oldest.txt > build/$@/cupy.txt
	PIP_CONSTRAINT=$(abspath build/$@/cupy.txt) $(OLDEST) test-cupy CUPY_DIR=build/$@/cupy
endif

test-newest:
	$(WITHOUT_CUDA) PYTHON=$(NEWEST_PYTHON) test

test-clang:
	CXX=clang++ $(WITHOUT_CUDA) test

test-arm: $(VENV)/group-build
	tools/test_arm.sh build/arm

test-windows: $(VENV)/group-build
	tools/test_windows.sh build/windows $(TESTS)

test-macos: $(VENV)/group-build $(VENV)/group-macos
	tools/test_macos.sh build/macos

# The wheel is built from the source archive, so that nothing can be missing from either.
wheel: $(VENV)/group-release
	rm -rf dist build/wheel
	env -u CUDAARCHS CMAKE_ARGS=-DVSMCORE_CUDA=ON $(BIN)/python -m build --outdir build/wheel
	$(BIN)/auditwheel repair --wheel-dir dist build/wheel/*.whl
	mv build/wheel/*.tar.gz dist

test-wheel:
	tools/test_wheel.sh $(PYTHON) dist/*.whl

docs: install $(VENV)/group-docs
	$(BIN)/mkdocs build --strict --quiet

reference: install $(VENV)/group-docs
	$(BIN)/python -m tools.reference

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
SANITIZED = CMAKE_ARGS="-DVSMCORE_SANITIZE=ON -DVSMCORE_CUDA=OFF" $(MAKE) \
	VENV=build/sanitize/venv BUILD_DIR=build/sanitize/native
SANITIZER_ENVIRONMENT = VSMCORE_DATA= ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD='$(SANITIZER_LIBRARIES)'
# These run no other native code, or need processes and limits that the sanitizers get in the way of.
UNSANITIZED = tests/cli tests/gpu_check tests/manual tests/hardening/test_accidents.py \
	tests/hardening/test_limits.py
sanitize:
	$(SANITIZED) test TESTS="--capture=sys $(UNSANITIZED:%=--ignore %)" \
		TEST_ENVIRONMENT="$(SANITIZER_ENVIRONMENT)"

install-sanitized:
	$(SANITIZED) install

fuzz:
	$(SANITIZED) install build/sanitize/venv/group-test
	$(SANITIZER_ENVIRONMENT) build/sanitize/venv/bin/python -m tests.hardening.fuzzing $(or $(ARGS),600)

# KenLM's and fastText's own programs must be on the PATH. Its options are not for the scripts.
# OpenBLAS must choose its own kernels, or gensim and scikit-learn would not be at their best.
bench: install
	env -u MAKEFLAGS -u ARGS -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		$(BIN)/python -m benchmarks.speed_page $(ARGS)

$(BENCHMARKS:%=bench-%): install $(VENV)/group-benchmark
	$(BIN)/python -m benchmarks.$(@:bench-%=%) $(ARGS)

bench-distributed: install $(VENV)/group-test $(VENV)/group-ray
	tests/isolated.sh $(BIN)/python -m benchmarks.distributed $(ARGS)

microbenchmarks: $(VENV)/group-build
	$(CONFIGURE) -B build/benchmarks -DVSMCORE_BENCHMARKS=ON -DVSMCORE_CUDA=OFF
	$(CMAKE) --build build/benchmarks --target micro_cpu
	build/benchmarks/benchmarks/micro/micro_cpu $(ARGS)

simulate: install
	$(CONFIGURE) -B build/simulator -DVSMCORE_SIMULATOR=ON -DVSMCORE_CUDA=OFF
	$(CMAKE) --build build/simulator --target lockstep_kernel
	PYTHONPATH=build/simulator/benchmarks $(BIN)/python -m benchmarks.lockstep $(ARGS)

instructions: install $(VENV)/group-machine-code
	$(BIN)/python -m benchmarks.instructions $(ARGS)

# Needs no network: it uses the packages of $(PYTHON) itself, and those of the bundle.
gpu-check:
	$(PYTHON) -m benchmarks.gpu.check $(ARGS)

GPU_PYTHON_VERSION ?= 3.12
BUNDLE = $(BIN)/python -m benchmarks.gpu.bundle --python-version $(GPU_PYTHON_VERSION)
gpu-bundle: $(VENV)/group-build
	$(BUNDLE) $(ARGS)

gpu-wheels: $(VENV)/group-build
	$(BUNDLE) --wheels-only $(ARGS)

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
