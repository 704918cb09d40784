/* Fuzzes .lx source and dumped graphs. */
#include "module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_module(data, size, "fuzz.lx");
    return 0;
}
