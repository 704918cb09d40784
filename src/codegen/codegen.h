/* Loops to machine code. This folder alone includes LLVM. Errors call fail(). */
#ifndef LAZIX_CODEGEN_CODEGEN_H
#define LAZIX_CODEGEN_CODEGEN_H

#include "base/arena.h"
#include "runtime/abi.h"

struct graph;
struct program;

/* NULL in either field means the host's. */
struct target {
    const char *triple, *cpu;
};

int target_vector_bytes(struct target target);
/* The largest table, of elements of this size, that is faster to look up in registers than in memory. It may be 0. */
int target_table_entries(struct target target, int size);

enum code_form { CODE_LLVM, CODE_ASSEMBLY, CODE_OBJECT, CODE_PTX /* the kernels alone, of a program for a GPU */ };

#define ENTRY_SYMBOL "lazix_entry"

/* Appends the code for a program, whose entry_function is called ENTRY_SYMBOL. */
void generate_code(const struct program *program, struct target target, enum code_form form, struct text *code);

/* Loads an object for the host. It uses the large constants of the graph, which must outlive it. Thread-safe. */
struct loaded_code *load_code(const struct text *object, const struct graph *graph, entry_function **entry);
void unload_code(struct loaded_code *code);

#endif
