/* A compiled library while it is being made. */
#ifndef LAZIX_API_LIBRARY_CONTENTS_H
#define LAZIX_API_LIBRARY_CONTENTS_H

#include "api/function.h"
#include "codegen/object.h"
#include "runtime/processor.h"

/* An object file, and the symbols that it defines. */
struct member {
    const char *bytes;
    size_t length;
    LIST(const char *) symbols;
};

struct compiled_version {
    const char *symbol;
    enum processor_level level;
    int place; /* among those of its level: see variants.h */
};

struct exported {
    const lx_function *function;
    const char *symbol, *comment;
    LIST(struct compiled_version) versions; /* best first */
    struct table programs;                  /* the fingerprints of those */
};

struct contents {
    struct arena *arena;
    const lx_library_options *options;
    const char *prefix; /* the stem as a C identifier */
    struct target target;
    struct target baseline;                       /* for the code that finds whether the processor will do */
    enum processor_level least_level, best_level; /* there is code for each; the target's, if they are the same */
    LIST(struct exported) functions;
    LIST(struct member) members;
    struct table blobs; /* the names of those that are members */
    ptrdiff_t room;     /* the bytes left for code that the library could do without */
};

/* The functions that every library has besides the user's: PREFIX_NAME passes on to the runtime's lazix_abi2_NAME. */
struct service {
    const char *name;
    const char *returned, *parameters; /* in LLVM's notation */
    const char *declaration;           /* in C, with %s for the prefix */
};

enum { SERVICE_COUNT = 4 };
extern const struct service library_services[SERVICE_COUNT];

/* Whether the C function takes a parameter as a number rather than as a descriptor. */
static inline bool is_passed_by_value(const struct node *parameter) {
    return parameter->flags & LX_WEAK && !is_complex(parameter->type);
}

/* Adds a member for each version of each function. */
void compile_versions(struct contents *contents);
/* Adds the member with the C functions and the tables of runtime/library.h. */
void compile_glue(struct contents *contents);
/* A name that C and C++ allow and that is not yet in `taken`, to which it is added. */
const char *c_identifier(struct table *taken, const char *name);
void header_print(const struct contents *contents, struct text *text);
/* The members as an archive with an index. */
struct member make_archive(const struct contents *contents);
/* Writes the archive, the header and the shared library. Returns false as link_shared does, with the first two written.
 */
bool write_files(const struct contents *contents, const char *linker);
/* Links an archive into a shared library. Returns false, with the thread's message set, if `linker` is not there. */
bool link_shared(struct arena *arena, const char *linker, const char *archive, const char *path, const char *name);

#endif
