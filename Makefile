# Each target installs the system packages that it lacks, then hands over to CMake or a script.
.PHONY: build demo test test-install sanitize races fuzz stress lint bench clean
.NOTPARALLEL:

# The tests compile CUDA with the NVRTC that pip has put in the virtual environment.
with_nvrtc = LD_LIBRARY_PATH=$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$$(echo $(CURDIR)/build/venv/lib/*/site-packages/nvidia/cu13/lib)

build:
	@scripts/install-packages build
	cmake --preset release -DTENSMITH_TESTS=OFF
	cmake --build --preset release

demo: build
	cmake --build --preset release --target demo
	build/bin/demo

test: build/venv/installed
	@scripts/install-packages build test
	cmake --preset release -DTENSMITH_TESTS=ON -DTENSMITH_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/build/venv/bin/python
	cmake --build --preset release
	$(with_nvrtc) ctest --preset release --parallel $(shell nproc)
	PYTHONPATH=$(CURDIR)/build/python build/venv/bin/pytest --quiet

test-install: build/venv/installed
	@scripts/install-packages build install
	build/venv/bin/pytest --quiet tests/install

sanitize:
	@scripts/install-packages build test clang
	cmake --preset sanitize
	cmake --build --preset sanitize
	ctest --preset sanitize --parallel $(shell nproc)

# ThreadSanitizer cannot follow a child that starts threads after a fork.
races:
	@scripts/install-packages build test clang
	cmake --preset races
	cmake --build build-races --target runtime_test
	build-races/bin/runtime_test --gtest_filter='-*Fork*:*TwoBillion*'

# To choose: make fuzz FUZZ="--seconds 60 tsm onnx"
fuzz: build/venv/installed
	@scripts/install-packages build test clang
	cmake --preset fuzz
	cmake --build build-fuzz --target fuzz_readers
	ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1 build/venv/bin/python scripts/fuzz.py $(FUZZ)

stress: build/venv/installed
	@scripts/install-packages build
	cmake --preset release
	cmake --build --preset release --target command
	build/venv/bin/pytest --quiet tests/stress

# To check part of the tree: make lint FOLDERS="src/ir tests/ir"
lint: build-lint/venv/installed
	@scripts/install-packages build test clang lint bench
	cmake --preset lint --log-level=WARNING -DTENSMITH_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/build-lint/venv/bin/python
	build-lint/venv/bin/python scripts/lint.py $(FOLDERS)

build/venv/installed: tests/python/requirements.txt
build-lint/venv/installed: scripts/lint-requirements.txt
build/venv/installed build-lint/venv/installed:
	@scripts/install-packages python
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $^
	touch $@

bench:
	@scripts/install-packages build bench
	bench/run

clean:
	rm -rf build build-dev build-fuzz build-lint build-races build-sanitize
