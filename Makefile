# Short ways to run CMake and the tests. Every target but `all`, `install` and `clean` installs what it lacks:
# system packages with apt-get, and Python packages into .venv.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= python3
VENV ?= .venv
FUZZ_LENGTH ?= -runs=2000
MAKEFLAGS += --no-print-directory

python := $(abspath $(VENV))/bin/python
with_lazix := LAZIX_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(abspath $(BUILD))/python
sanitized := $(BUILD)/sanitized
cases := $(addprefix tests/cases/,basics.py pitfalls.py pipelines.py routines.py)
c_files = $(shell find $(wildcard include src tests bench examples python) -name '*.[ch]')

.PHONY: all install demo python refresh lint format clean fuzz gpu-check gpu-bundle \
    bench bench-c bench-deploy bench-frameworks bench-ragged \
    test test-python test-torch test-wheel test-differential test-sanitized test-threads test-libraries test-guards

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

demo:
	@scripts/install-packages build
	$(MAKE) all
	cmake --build $(BUILD) --target demo
	$(BUILD)/demo

test: python
	ctest --test-dir $(BUILD) --verbose
	$(MAKE) test-python test-sanitized

# Everything, with the Python package in $(BUILD)/python.
python:
	@scripts/install-packages build test
	@$(MAKE) $(VENV)/tests.installed
	$(MAKE) all CMAKE_FLAGS="-DLAZIX_PYTHON=ON -DPython_EXECUTABLE=$(python) $(CMAKE_FLAGS)"

test-python:
	$(with_lazix) $(python) -m pytest -q -n $(JOBS) --durations 5 tests --ignore tests/pytorch --ignore tests/wheel

# The PyTorch back end. Its packages take gigabytes, so `test` leaves it out.
test-torch: python
	@$(MAKE) $(VENV)/tests/pytorch.installed
	$(with_lazix) $(python) -m pytest -q -n $(JOBS) tests/pytorch

# Builds a wheel, and uses it in a new environment. That compiles everything again, so `test` leaves it out.
test-wheel: python
	$(python) -m pytest -q tests/wheel

# Random programs against NumPy: many more than `test` tries.
test-differential: python
	$(with_lazix) $(python) tests/differential/run.py --programs 20000

# Rewrites the expected part of each test in tests/text, and docs/vocabulary.md, for review with git diff.
refresh: python
	$(with_lazix) LAZIX_REFRESH=1 $(python) -m pytest -q tests/text
	$(with_lazix) $(python) tests/vocabulary/table.py

# lazix beside its peers, with a chart; then whole routines, and each function alone, beside NumPy; then scaling.
bench: python
	@$(MAKE) $(VENV)/bench.installed
	$(with_lazix) $(python) bench/race.py --size large --json $(BUILD)/large.json $(BENCH_FLAGS)
	$(with_lazix) $(python) bench/race.py --size small --json $(BUILD)/small.json $(BENCH_FLAGS)
	$(python) bench/chart.py $(BUILD)/large.json $(BUILD)/small.json -o $(BUILD)/bench.svg
	$(with_lazix) $(python) bench/routines.py
	$(with_lazix) $(python) bench/sweep.py
	$(with_lazix) $(python) bench/scaling.py

# Compiled libraries beside the JIT, the disk cache, and the compile time of long functions.
bench-deploy: python
	$(with_lazix) $(python) bench/deploy.py
	$(with_lazix) $(python) bench/compile_time.py

bench-c: python
	cmake --build $(BUILD) --target bench_copies
	$(BUILD)/bench_copies $$($(python) bench/c/time_numpy.py)

bench-ragged: python
	@$(MAKE) $(VENV)/bench.installed
	$(with_lazix) $(python) bench/ragged.py $(BENCH_FLAGS)

# The PyTorch back end beside torch.compile's default, and imported models beside ONNX Runtime.
bench-frameworks: python
	@$(MAKE) $(VENV)/tests/pytorch.installed
	$(with_lazix) $(python) bench/race.py --who backend inductor imported onnxruntime $(BENCH_FLAGS)

# On a machine with a GPU: the conformance cases, compute-sanitizer and the benchmark.
gpu-check: python
	$(with_lazix) $(python) tests/gpu/check.py $(GPU_FLAGS)

# The same check as $(BUILD)/lazix-gpu.tar.gz, for a machine with no network and no LLVM.
GPU_PYTHON ?= 3.12
gpu-bundle: python
	scripts/gpu-bundle $(BUILD) $(python) $(GPU_PYTHON)

# The unit tests and a short run of each fuzzer, under ASan and UBSan.
test-sanitized:
	cmake -S . -B $(sanitized) -DCMAKE_C_COMPILER=clang-19 -DLAZIX_SANITIZE=address,undefined -DLAZIX_FUZZ=ON \
	    -DLAZIX_SHARED_LLVM=ON -DLAZIX_FUZZ_LENGTH=$(FUZZ_LENGTH)
	cmake --build $(sanitized) --parallel $(JOBS) --target test_programs
	ctest --test-dir $(sanitized) --output-on-failure --parallel $(JOBS)

test-libraries: python
	$(with_lazix) $(python) tests/library/conformance.py $(BUILD)/lazix $(cases)

# The conformance cases and random programs between pages that fault. Where the machine has AVX-512, `native` uses it.
GUARD_CPUS ?= native $(if $(filter x86_64,$(shell uname -m)),x86-64-v3 x86-64)
test-guards: python
	for cpu in $(GUARD_CPUS); do for threads in 1 2 7; do \
	    export $(with_lazix) LAZIX_CPU=$$cpu LAZIX_THREADS=$$threads LAZIX_FORCE_THREADS=1 LAZIX_GUARD_PAGES=1; \
	    $(python) tests/differential/fenced_cases.py $(cases) && \
	    $(python) tests/differential/schedules.py --rounds 2 --seed $$threads && \
	    $(python) tests/differential/run.py --programs 500 --seed $$threads || exit 1; done; done

# The unit tests that use threads, under TSan, and then 10,000 cycles of compiling and freeing.
test-threads: python
	cmake -S . -B $(BUILD)/threads -DLAZIX_SANITIZE=thread -DLAZIX_SHARED_LLVM=ON
	cmake --build $(BUILD)/threads --parallel $(JOBS) --target unit_tests
	for suite in processes.c results.c runtime.c sort.c; do \
	    CK_RUN_SUITE=$$suite setarch -R $(BUILD)/threads/tests/unit_tests || exit 1; done
	CK_RUN_SUITE=processes.c LAZIX_CYCLES=10000 $(BUILD)/tests/unit_tests

fuzz:
	@scripts/install-packages build test
	$(MAKE) test-sanitized FUZZ_LENGTH=-max_total_time=600

# clang-tidy takes each file's flags from the build, so it sees the files that the build compiles. It is not shown
# the flags that only GCC knows.
lint: python
	@scripts/install-packages lint
	clang-format-19 --dry-run -Werror $(c_files)
	mkdir -p $(BUILD)/lint && sed 's/ -fno-tree-[a-z-]*//g' $(BUILD)/compile_commands.json >$(BUILD)/lint/compile_commands.json
	run-clang-tidy-19 -quiet -j $(JOBS) -p $(BUILD)/lint -clang-tidy-binary clang-tidy-19 \
	    '^$(CURDIR)/(src|tests|bench|examples|python)/' >$(BUILD)/clang-tidy.log 2>&1 \
	    || { grep -A3 -E '(error|warning):' $(BUILD)/clang-tidy.log; exit 1; }
	$(python) -m ruff check .
	$(python) -m mypy python/lazix

format:
	@scripts/install-packages lint
	clang-format-19 -i $(c_files)

$(VENV)/%.installed: %/requirements.txt
	@echo "Installing the Python packages of $< into $(VENV)"
	test -x $(python) || $(PYTHON) -m venv $(VENV)
	$(python) -m pip install --quiet --disable-pip-version-check --no-compile -r $<
	mkdir -p $(@D) && touch $@

clean:
	rm -rf $(BUILD)
