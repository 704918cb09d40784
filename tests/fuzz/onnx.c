/* Fuzzes ONNX models. */
#include "module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The folder does not exist, so no external data is ever found. */
    fuzz_module(data, size, "absent/fuzz.onnx");
    return 0;
}
