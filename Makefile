# make         the optimised command, build/krait
# make run     build it and run an example, or FILE=program.py
# make test    build it and run the tests
# make bench   build it and time bench/programs against python3, or AGAINST="interpreter..."
# make install the command, the libraries and krait.h, under PREFIX; `make package` puts them in a .deb and a tarball
#
# docs/building.md describes the variables: PYTHON_LIB, CC, BUILD and CMAKE_FLAGS.

BUILD ?= build
FILE ?= examples/tour.py
AGAINST ?= python3
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
COMPILE = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" --parallel $(JOBS) --target

.PHONY: all run test bench bench-embedding install package clean

all:
	@tools/install_packages.sh build
	@lib=$$(tools/find_python_lib.sh "$(BUILD)") && \
		cmake -S . -B "$(BUILD)" --log-level=WARNING -DPYTHON_LIB="$$lib" -DKRAIT_PROFILE_GUIDED=ON $(CMAKE_FLAGS)
	@$(COMPILE) krait

run: all
	"$(BUILD)/krait" "$(FILE)"

test: all
	@tools/install_packages.sh test
	@$(COMPILE) tests
	@tools/run_tests.sh "$(BUILD)" --parallel $(JOBS)

bench: all
	"$(BUILD)/krait" bench/run.py $(AGAINST) "$(BUILD)/krait"

bench-embedding: all
	@$(COMPILE) bench_embedding

install: all
	@$(COMPILE) all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	@tools/install_packages.sh package
	@$(COMPILE) package

clean:
	rm -rf "$(BUILD)"
