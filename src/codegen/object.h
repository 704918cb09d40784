/* What the disk cache and compiled libraries need besides codegen.h. Errors call fail(). */
#ifndef LAZIX_CODEGEN_OBJECT_H
#define LAZIX_CODEGEN_OBJECT_H

#include "base/blob.h"
#include "codegen/codegen.h"

/* Appends all that decides the code for a target: its triple, processor and features, and the version of LLVM. */
void target_describe(struct target target, struct text *text);

/* Appends an object whose entry_function is a hidden symbol of this name. */
void generate_object(const struct program *program, struct target target, const char *symbol, struct text *object);

/* Appends an object that defines the name of a blob, as a weak and hidden symbol. */
void generate_blob(const struct blob *blob, struct target target, struct text *object);

/* Appends the object for a module in LLVM's notation. */
void assemble_object(const char *module, struct target target, struct text *object);

#endif
