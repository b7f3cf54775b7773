# Each target first installs the Debian or Ubuntu packages that it lacks, unless INSTALL=no.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
install = $(if $(filter no,$(INSTALL)),,scripts/install-packages $(1))
configure = test -f $(BUILD)/build.ninja -o -f $(BUILD)/Makefile || cmake -S . -B $(BUILD) -G Ninja

.PHONY: build demo test test-gpu lint clean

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

lint: build
	@$(call install,lint)
	scripts/lint $(BUILD)

clean:
	cmake --build $(BUILD) --target clean
