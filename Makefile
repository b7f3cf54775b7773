# Each target first installs the Debian or Ubuntu packages that it lacks, unless INSTALL=no.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL = $(JOBS)
install = $(if $(filter no,$(INSTALL)),,scripts/install-packages $(1))
configure = test -f $(BUILD)/build.ninja -o -f $(BUILD)/Makefile || cmake -S . -B $(BUILD) -G Ninja
ctest = ctest -j $(JOBS) --output-on-failure --no-tests=error --test-dir

.PHONY: build demo test test-gpu test-long test-large test-limits oclgrind sanitize fuzz lint clean
.PHONY: test-clblast test-windows test-arm build-macos dist dist-deb dist-wheel dist-windows

build:
	@$(call install,build)
	@$(configure)
	cmake --build $(BUILD)

demo:
	@$(call install,build)
	@$(configure)
	cmake --build $(BUILD) --target kiln_command
	$(BUILD)/bin/kiln bench sgemm,dgemm,cgemm,zgemm 256,1024

test:
	@$(call install,build test)
	@$(MAKE) --no-print-directory build
	$(ctest) $(BUILD)

# Fails if there is no GPU.
test-gpu: build
	$(BUILD)/bin/kiln devices --device gpu
	KILN_DEVICE=gpu $(MAKE) --no-print-directory test

# docs/reliability.md describes these. They are too slow for every change.
test-long: build
	KILN_TEST_LONG=1 ctest --test-dir $(BUILD) -R '^reliability$$' --output-on-failure

test-large: build
	KILN_DEVICE=gpu KILN_TEST_LONG=1 $(BUILD)/bin/test_reliability --gtest_filter='LargeOperands.*'
	$(BUILD)/bin/kiln bench --device gpu --from tests/reliability/large_operands.txt --peers none --seconds 0.001

test-limits: build
	POCL_MAX_WORK_GROUP_SIZE=8 KILN_TEST_LONG=1 $(BUILD)/bin/test_reliability --gtest_filter='*/Kernels.*/SmallLimits'

# Oclgrind takes the optimiser's vector shuffles for uninitialised values, and its check for them crashes on
# some of the products.
oclgrind = tests/reliability/oclgrind.sh $(BUILD)/bin/test_reliability
oclgrind: build
	@$(call install,test)
	ctest --test-dir $(BUILD) -R '^oclgrind$$' --output-on-failure
	$(oclgrind) '*/Kernels.*/SmallLimits' --max-wgsize 8 --local-mem-size 1024
	$(oclgrind) '*/Kernels.*/?pu-*EachWayToMultiply*:*EveryRoutine/Cpu' --uninitialized --build-options -cl-opt-disable

# CLBlast's own tests: all of them, or those of ROUTINES="xaxpy xgemm".
test-clblast:
	@$(call install,build clblast)
	@$(configure)
	cmake --build $(BUILD) --target clblast
	scripts/clblast-test $(BUILD) $(ROUTINES)

# docs/installing.md describes the other systems and the packages. TESTS is a pattern for ctest.
TESTS ?= .
test-windows:
	@$(call install,build windows)
	scripts/cross/configure windows $(BUILD)-windows
	cmake --build $(BUILD)-windows
	scripts/cross/with-wine $(BUILD)-windows $(ctest) $(BUILD)-windows -R '$(TESTS)'

test-arm:
	@$(call install,build arm)
	scripts/cross/configure arm $(BUILD)-arm
	scripts/cross/with-qemu $(BUILD)-arm cmake --build $(BUILD)-arm
	scripts/cross/with-qemu $(BUILD)-arm $(ctest) $(BUILD)-arm -R '$(TESTS)'

build-macos:
	@$(call install,build macos)
	scripts/cross/configure macos $(BUILD)-macos
	cmake --build $(BUILD)-macos

dist: dist-deb dist-wheel dist-windows

dist-deb dist-wheel: dist-%:
	@$(call install,build dist)
	scripts/dist/$* $(BUILD)-$* $(BUILD)/dist

dist-windows:
	@$(call install,build windows)
	scripts/cross/configure windows $(BUILD)-windows
	scripts/dist/windows $(BUILD)-windows $(BUILD)/dist

sanitize:
	@$(call install,build test)
	scripts/sanitize $(BUILD)-address address,undefined
	scripts/sanitize $(BUILD)-thread thread

FUZZ_SECONDS ?= 60
fuzz: build
	@$(call install,fuzz)
	scripts/fuzz $(BUILD) $(FUZZ_SECONDS)

lint: build
	@$(call install,lint)
	scripts/lint $(BUILD)

clean:
	cmake --build $(BUILD) --target clean
