# Each target first installs the Debian or Ubuntu packages that it lacks, unless INSTALL=no.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
install = $(if $(filter no,$(INSTALL)),,scripts/install-packages $(1))
configure = test -f $(BUILD)/build.ninja -o -f $(BUILD)/Makefile || cmake -S . -B $(BUILD) -G Ninja

.PHONY: build demo test test-gpu test-long test-large test-limits oclgrind sanitize fuzz lint clean

build:
	@$(call install,build)
	@$(configure)
	cmake --build $(BUILD) -j $(JOBS)

demo:
	@$(call install,build)
	@$(configure)
	cmake --build $(BUILD) -j $(JOBS) --target kiln_command
	$(BUILD)/bin/kiln bench sgemm,dgemm,cgemm,zgemm 256,1024

test:
	@$(call install,build test)
	@$(MAKE) --no-print-directory build
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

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
