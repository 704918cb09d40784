/* lazix: a lazy graph compiler for array indexing.
 *
 * Build a graph call by call or from text, then lx_compile and lx_run it, or lx_eval one of its values.
 * Contexts and functions may be shared between threads. A graph belongs to one thread at a time. */
#ifndef LAZIX_LAZIX_H
#define LAZIX_LAZIX_H

#include <lazix/array.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct lx_context lx_context;
typedef struct lx_module lx_module;
typedef struct lx_graph lx_graph;
typedef struct lx_value lx_value;
typedef struct lx_function lx_function;
typedef struct lx_library lx_library;

/* Contexts */

const char *lx_version(void);
lx_context *lx_context_create(void);
void lx_context_destroy(lx_context *context);
/* Sets an option for later compilations: "cpu" (an LLVM processor name), "passes" ("on" or "off"),
 * "device" ("cuda" to use a GPU even when no argument is on one, or "cpu"), and "atomics" ("on" lets add.at on a GPU
 * add floats in any order, or "off"). */
lx_status lx_context_set(lx_context *context, const char *option, const char *value);
/* Why the calling thread's last call failed. */
const char *lx_message(lx_context *context);
/* Frees text that lazix returned. */
void lx_free_text(char *text);

/* Arrays */

const char *lx_type_name(lx_type type);
int lx_type_size(lx_type type);
/* Describes C-contiguous memory. */
lx_array lx_array_of(void *data, lx_type type, int rank, const int64_t *shape);
/* Gives back a result's `owner`. NULL is allowed. */
void lx_release(void *owner);
/* Returns to the system the freed buffers that lazix keeps for reuse, and says how many bytes they held. */
size_t lx_release_pool(void);
/* Copies an array from the CPU to a GPU or back, with the same strides, and waits for that on the host's stream. The
 * GPU is the calling thread's current one, or else the first. Give back the copy's `owner` with lx_release. */
lx_status lx_copy(lx_context *context, const lx_array *array, lx_device device, lx_array *copy, const lx_host *host);
/* Waits for the host's stream, on the GPU that holds an array. */
lx_status lx_wait(lx_context *context, const lx_array *array, const lx_host *host);
/* Has a CUstream wait for all that is queued on the host's stream, on the GPU that holds an array. */
lx_status lx_share_with_stream(lx_context *context, const lx_array *array, const lx_host *host, void *stream);
/* How many kernels this process has run. */
uint64_t lx_kernel_launches(void);

/* Graphs
 *
 * A value is whatever a NumPy program can name: an array, a number, a slice, a tuple. It lives as long as its graph.
 * The first builder error sticks to the graph: from then on builders return NULL, and accept it. */

lx_graph *lx_graph_create(lx_context *context, const char *name);
void lx_graph_destroy(lx_graph *graph);
/* The first builder error. Its text is then what lx_message gives. */
lx_status lx_graph_status(lx_graph *graph);
/* Clears the builder error, as `except` does. What was built before it stays valid. */
void lx_graph_recover(lx_graph *graph);
/* For a caller that has an `except`. From now on, a fault that the examples' sizes and numbers decide is a builder
 * error, and the graph is restricted to arguments that agree on it. */
void lx_graph_expect_errors(lx_graph *graph);
/* Names the source of what is built next, for messages. `text` is the source of the subscript or call, or NULL. */
void lx_locate(lx_graph *graph, const char *file, int line, const char *text);

/* Adds a parameter from an annotation such as "f32[N, 3]" or "int". A ragged one, "f32[B, ragged, 3]", adds its values
 * and then its offsets; its example is those arrays in a row, with LX_RAGGED on all but the last. */
lx_value *lx_parameter(lx_graph *graph, const char *name, const char *annotation);
/* Adds a parameter with the type, rank and flags of `example`, and symbolic sizes. The example answers lx_concrete,
 * and is the argument that lx_eval uses. With an annotation too, the example must fit it. */
lx_value *lx_parameter_like(lx_graph *graph, const char *name, const char *annotation, const lx_array *example);

lx_value *lx_none(lx_graph *graph);
lx_value *lx_ellipsis(lx_graph *graph);
lx_value *lx_bool(lx_graph *graph, bool value);
lx_value *lx_int(lx_graph *graph, int64_t value);
lx_value *lx_float(lx_graph *graph, double value);
lx_value *lx_string(lx_graph *graph, const char *text);
lx_value *lx_dtype(lx_graph *graph, lx_type type);
/* Copies an array into the graph. With LX_WEAK it is a Python number: a complex, or an int past 2^63. */
lx_value *lx_constant(lx_graph *graph, const lx_array *array);
lx_value *lx_slice(lx_graph *graph, lx_value *start, lx_value *stop, lx_value *step);
lx_value *lx_tuple(lx_graph *graph, int count, lx_value *const *items);
lx_value *lx_list(lx_graph *graph, int count, lx_value *const *items);

/* Calls a row of the vocabulary. `keywords` is NULL, or has a name or NULL for each argument. Names are
 *   "np.take", "np.add.at", "np.lib.stride_tricks.sliding_window_view", "lazix.put": functions;
 *   "ndarray.reshape", "ndarray.T", "dtype.itemsize": methods and attributes, whose first argument is the object;
 *   "operator.add", "operator.iadd", "operator.getitem", "operator.setitem": Python's operators;
 *   "len", "int", "float", "bool", "min", "max", "abs": Python's built-in functions;
 *   "np.pi", "np.newaxis": constants, which take no argument. "np.float32" is a dtype, or with an argument a cast. */
lx_value *lx_call(lx_graph *graph, const char *name, int count, lx_value *const *arguments,
                  const char *const *keywords);
lx_value *lx_index(lx_graph *graph, lx_value *array, lx_value *index);
void lx_assign(lx_graph *graph, lx_value *array, lx_value *index, lx_value *value);
/* A reshape that fails where it would have to copy. */
lx_value *lx_view(lx_graph *graph, lx_value *array, lx_value *shape);
/* A view whose component i is values[offsets[i]:offsets[i + 1]]. Its methods are the rows "ragged.NAME". */
lx_value *lx_ragged(lx_graph *graph, lx_value *values, lx_value *offsets);
/* Adds a result: an array or a number. A ragged array adds each of its parts. */
void lx_return(lx_graph *graph, lx_value *value);

typedef enum lx_word_kind { LX_NO_WORD, LX_WORD_FUNCTION, LX_WORD_ATTRIBUTE, LX_WORD_DTYPE } lx_word_kind;
/* What a name is in the vocabulary. Constants are attributes. */
lx_word_kind lx_word(const char *name);
/* The name and Python signature of a row of the vocabulary. Returns false past the last row. */
bool lx_word_at(int row, const char **name, const char **signature);

typedef enum lx_kind {
    LX_KIND_NONE,
    LX_KIND_ELLIPSIS,
    LX_KIND_NUMBER, /* a Python bool, int, float or complex, perhaps known only at run time */
    LX_KIND_SCALAR, /* a NumPy scalar */
    LX_KIND_ARRAY,
    LX_KIND_STRING,
    LX_KIND_DTYPE,
    LX_KIND_SLICE,
    LX_KIND_TUPLE,
    LX_KIND_LIST,
    LX_KIND_RAGGED, /* a batch of arrays whose sizes differ */
} lx_kind;

lx_kind lx_value_kind(const lx_value *value);
/* The type of a number, scalar, array or dtype. */
lx_type lx_value_type(const lx_value *value);
/* The rank of an array, or the number of items in a tuple, list or slice. */
int lx_value_length(const lx_value *value);
lx_value *lx_value_item(const lx_value *value, int item);
const char *lx_value_string(const lx_value *value);
/* How many assignments so far may have changed an array's memory. */
int lx_value_assignments(const lx_value *value);
/* Whether a number or scalar is the same on every call. If so, writes it to `out` as one element of its type. */
bool lx_value_constant(const lx_value *value, void *out);
/* Writes a number's value under the examples to `out`, as one element of its type, and restricts the graph to
 * arguments that give the same. For a branch, pass "bool" of the condition. Fails if array contents decide it. */
lx_status lx_concrete(lx_graph *graph, lx_value *value, void *out);
/* Whether two values are arrays of which a write to one could show in the other, under the examples. */
bool lx_shares(lx_graph *graph, lx_value *first, lx_value *second);

/* Text */

/* Parses .lx source or a dumped graph; or an ONNX model, if `file` ends in ".onnx". `file` names it in messages. */
lx_status lx_parse(lx_context *context, const char *text, size_t length, const char *file, lx_module **module);
void lx_module_destroy(lx_module *module);
/* These two return NULL past the last function or parameter. */
const char *lx_module_function(const lx_module *module, int function);
const char *lx_module_parameter(const lx_module *module, int function, int parameter);
bool lx_module_has_default(const lx_module *module, int function, int parameter);
/* The function's docstring, or NULL. */
const char *lx_module_comment(const lx_module *module, int function);
/* Whether another function of the module calls this one, or its name starts with an underscore. */
bool lx_module_is_helper(const lx_module *module, int function);
/* An example's rank, to have the parameter take its default. It is then not a parameter of the graph. */
#define LX_OMITTED (-1)
/* Builds a function's graph: from its annotations if `examples` is NULL, else for one example per parameter,
 * or for a ragged one, one per part.
 * Without examples, a parameter that has a default and no annotation is omitted. */
lx_status lx_module_graph(const lx_module *module, int function, const lx_array *examples, lx_graph **graph);

/* Compiling and running */

/* Takes a copy of the graph. Machine code is made on the first call, and again for arguments that gain by it. */
lx_status lx_compile(lx_context *context, lx_graph *graph, lx_function **function);
void lx_function_destroy(lx_function *function);
const char *lx_function_name(const lx_function *function);
int lx_parameter_count(const lx_function *function);
const char *lx_parameter_name(const lx_function *function, int parameter);
int lx_result_count(const lx_function *function);
/* Whether the function assigns to a parameter. */
bool lx_writes(const lx_function *function, int parameter);
/* Whether a result has LX_RAGGED: it and the next are parts of one ragged array. */
bool lx_result_continues(const lx_function *function, int result);
/* How many versions have been compiled. */
int lx_versions(const lx_function *function);
/* Runs the function. Each result's `capacity` must be set, to 0 if lazix is to allocate it. `host` may be NULL. */
lx_status lx_run(lx_context *context, lx_function *function, const lx_array *arguments, lx_array *results,
                 const lx_host *host);
/* Says how large the host's workspace must be for a call on a GPU, and describes the results but for their `data`.
 * It compiles and loads the code, and runs nothing. */
lx_status lx_measure(lx_context *context, lx_function *function, const lx_array *arguments, lx_array *results,
                     size_t *workspace_bytes);
/* Waits for the host's stream, and reports and clears the first error that calls have left in its workspace. Otherwise
 * reads the first `count` lengths at LX_LENGTHS_OFFSET. */
lx_status lx_collect(lx_context *context, const lx_host *host, int count, int64_t *lengths);
/* Computes one value from the examples of its graph, and checks only what it depends on. Writes to no argument. */
lx_status lx_eval(lx_context *context, lx_graph *graph, lx_value *value, lx_array *result);

/* Prints a stage: "graph", "optimized", "loops", "llvm", "asm", "ptx", "dot" or "explain". The later stages show the
 * version for `arguments`, or if that is NULL, for large contiguous ones. Free the text with lx_free_text. */
lx_status lx_dump(lx_context *context, lx_function *function, const lx_array *arguments, const char *stage,
                  bool after_each, char **text);
/* Writes the function as an ONNX model with symbolic sizes. Its outputs are the arguments that the function assigns to,
 * then the results. Free the bytes with lx_free_text. */
lx_status lx_export(lx_context *context, lx_function *function, char **bytes, size_t *length);

/* Compiled libraries */

typedef struct lx_library_options {
    const char *directory;    /* made if it is missing */
    const char *stem;         /* names the files, and starts the name of each C function */
    const char *architecture; /* "x86_64" or "aarch64"; NULL for this machine's */
    const char *cpu;          /* an LLVM processor name, or "native"; NULL to run on any, choosing code when loaded */
    lx_device device;
    const char *const *comments; /* NULL, or for each function NULL or text for its comment in the header */
    const char *notes;           /* NULL, or any text, for lx_library_notes to give back */
    bool *linked; /* if not NULL, having no linker is no error: this is set to false, and lx_message says why */
} lx_library_options;

/* Writes libSTEM.a, STEM.h and libSTEM.so. Only the last needs a tool: the system's linker. */
lx_status lx_write_library(lx_context *context, int count, lx_function *const *functions,
                           const lx_library_options *options);
/* Loads a libSTEM.so. This runs its code, so the file must be one that you trust. */
lx_status lx_library_open(lx_context *context, const char *path, lx_library **library);
void lx_library_close(lx_library *library);
/* A function for lx_run, which belongs to the library and cannot be dumped. NULL past the last. */
lx_function *lx_library_function(lx_library *library, int function);
/* The type of a parameter that the library's C function takes as a plain number. LX_TYPE_COUNT for any other. */
lx_type lx_library_number_type(const lx_library *library, int function, int parameter);
const char *lx_library_notes(const lx_library *library);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
