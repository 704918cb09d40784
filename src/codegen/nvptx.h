/* The emitter's part for NVIDIA GPUs. Kernels go to a module of their own, whose PTX the host program carries. */
#ifndef LAZIX_CODEGEN_NVPTX_H
#define LAZIX_CODEGEN_NVPTX_H

#include "codegen/emitter.h"

enum { GLOBAL_MEMORY = 1, SHARED_MEMORY = 3 }; /* address spaces */

static inline bool on_gpu(const struct emitter *emitter) {
    return emitter->kernel && emitter->kernel->spread == SPREAD_GRID;
}

/* nvptx.c: appends the code of all kernels, and notes in `kernels` what each captures. */
void generate_kernels(const struct program *program, struct emitted_kernel *kernels, enum code_form form,
                      struct text *code);

/* nvptx_kernel.c */
/* Binds the block and the thread, and where buffers come from. */
void start_gpu_kernel(struct emitter *emitter);
/* These two emit what differs on a GPU, and otherwise give a NULL value, or false. */
struct value emit_gpu_value(struct emitter *emitter, struct expr *expr);
bool emit_gpu_statement(struct emitter *emitter, const struct statement *statement);

#endif
