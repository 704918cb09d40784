/* Files that the build puts into the library: see cmake/Embed.cmake. */
#ifndef LAZIX_BASE_EMBEDDED_H
#define LAZIX_BASE_EMBEDDED_H

#include <stddef.h>

/* Terminated, though `length` does not count that. */
struct embedded {
    const char *bytes;
    size_t length;
};

/* A hash of lazix's sources and of the LLVM that it was built with. */
extern const char build_identity[];
/* include/lazix/array.h */
extern const struct embedded array_header;
/* The runtime as one object file. Empty if the build had no compiler for the architecture. */
extern const struct embedded runtime_x86_64, runtime_aarch64;
/* NVIDIA's mathematical functions, as bitcode. Empty if the build had no CUDA toolkit. */
extern const struct embedded libdevice;

#endif
