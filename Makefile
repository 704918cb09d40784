# Short ways to run CMake.
BUILD ?= build
JOBS ?= $(shell nproc)

.PHONY: all clean
all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

clean:
	rm -rf $(BUILD)
