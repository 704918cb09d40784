/* Runs a .lx program at compile time. Loops, calls and containers are worked out here, as Python would, and whatever
 * touches an array goes to the graph through the public builders. */
#ifndef LAZIX_FRONTEND_LX_EVALUATOR_H
#define LAZIX_FRONTEND_LX_EVALUATOR_H

#include "base/table.h"
#include "frontend/lx/syntax.h"

#include <lazix/lazix.h>
#include <string.h>

enum object_kind {
    OBJECT_NONE,
    OBJECT_BOOL,     /* integer */
    OBJECT_INTEGER,  /* integer: wider than the graph's, so that 2**64 - 1 can be worked out */
    OBJECT_STRING,   /* text */
    OBJECT_MESSAGE,  /* text: an f-string as it is written, which serves only as a message */
    OBJECT_TUPLE,    /* items */
    OBJECT_LIST,     /* items */
    OBJECT_DICT,     /* items, each a tuple of a key and a value */
    OBJECT_SET,      /* items, with any repeats: it serves only `in` */
    OBJECT_SLICE,    /* items: start, stop and step */
    OBJECT_VALUE,    /* value: an array, a dtype, the ellipsis, or any other number */
    OBJECT_WORD,     /* text: a function or dtype of the vocabulary, or a prefix of some such as "np.lib" */
    OBJECT_NATIVE,   /* native */
    OBJECT_FUNCTION, /* definition and scope; items are the parameters' defaults, or NULL */
    OBJECT_METHOD,   /* items: a function and its first argument */
    OBJECT_HINT,     /* a type hint; items are the types of a union, if it is one */
    OBJECT_REFUSED,  /* text: why the name that holds this cannot be used */
    OBJECT_UNBOUND,  /* what a function's variable holds until it is assigned */
};

struct evaluator;

struct objects {
    int count;
    struct object **items;
};

struct object {
    enum object_kind kind;
    struct objects items;
    union {
        wide_int integer;
        const char *text;
        lx_value *value;
        struct object *(*native)(struct evaluator *evaluator, struct objects arguments);
        struct {
            const struct syntax *definition;
            struct scope *scope;
        };
    };
};

struct arguments {
    struct objects values;
    LIST(const char *) keywords; /* for each value, its name or NULL */
};

struct scope {
    struct scope *outer;
    struct table names;
    const struct syntax *function; /* if this is the scope of a call */
    struct object **arguments;     /* then, one for each parameter */
    bool of_comprehension, of_prelude;
};

struct evaluator {
    struct arena *arena;
    lx_context *context;
    lx_graph *graph;
    const struct source *source;
    const struct syntax *site; /* where errors point; never in the prelude */
    struct scope *scope, *prelude;
    struct object *returned;
    const struct syntax *last_return;
    int64_t steps;
    int depth;
};

#define EVALUATOR_FAIL(evaluator, ...) source_fail((evaluator)->source, (evaluator)->site->caret, __VA_ARGS__)

static inline bool same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline void evaluator_point_at(struct evaluator *evaluator, const struct syntax *node) {
    if (!evaluator->scope->of_prelude)
        evaluator->site = node;
}

/* evaluate.c: expressions */

/* Counts work against the limit, which keeps a runaway loop from using up time and memory. */
void evaluator_spend(struct evaluator *evaluator, wide_int steps);
/* Brackets each recursion, which bounds the stack. */
void evaluator_descend(struct evaluator *evaluator);
void evaluator_ascend(struct evaluator *evaluator);
/* NULL gives None. */
struct object *evaluator_expression(struct evaluator *evaluator, const struct syntax *node);

/* The index of a subscript of this object. In an array's, range() is np.arange, which need not be written out. */
struct object *evaluator_index(struct evaluator *evaluator, const struct object *object, const struct syntax *index);

/* execute.c: statements */

enum flow { FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN };

enum flow evaluator_statement(struct evaluator *evaluator, const struct syntax *node);
/* A NULL value deletes the target. */
void evaluator_assign(struct evaluator *evaluator, const struct syntax *target, struct object *value);

/* names.c: scopes, imports and attributes */

struct scope *scope_create(struct evaluator *evaluator, struct scope *outer);
struct object **scope_slot(struct scope *scope, const char *name);
/* Makes a name mean nothing. A function's variable still hides those outside. */
void scope_unbind(struct scope *scope, const char *name);
/* Returns NULL if the name means nothing. */
struct object *evaluator_find(struct evaluator *evaluator, const char *name);
void evaluator_import(struct evaluator *evaluator, const struct syntax *import);
struct object *object_attribute(struct evaluator *evaluator, struct object *object, const char *name);

/* call.c */

void arguments_add(struct evaluator *evaluator, struct arguments *arguments, const char *keyword, struct object *value);
struct object *object_call(struct evaluator *evaluator, struct object *callee, struct arguments arguments);
/* Runs a function's body with one object for each of its parameters. */
struct object *object_enter(struct evaluator *evaluator, const struct object *function, struct object **arguments);

/* prelude.c: Python's built-in functions and methods */

const struct syntax *prelude_parse(struct arena *arena);
/* Sets evaluator->prelude. */
void prelude_install(struct evaluator *evaluator, const struct syntax *prelude);

/* natives.c: those of them that are written in C */

void natives_install(struct evaluator *evaluator, struct scope *scope);
bool object_is_range(const struct object *object);
/* The name of a type such as `int`, `tuple` or `np.ndarray`; empty for a hint, and NULL for what is not a type. */
const char *object_class_name(const struct object *object);

/* object.c: making objects, and passing them to and from the graph */

static inline bool object_is_integer(const struct object *object) {
    return object->kind == OBJECT_BOOL || object->kind == OBJECT_INTEGER;
}

static inline bool object_is_sequence(const struct object *object) {
    return object->kind == OBJECT_TUPLE || object->kind == OBJECT_LIST;
}

static inline bool object_is_value(const struct object *object, lx_kind kind) {
    return object->kind == OBJECT_VALUE && lx_value_kind(object->value) == kind;
}

static inline bool object_is_array(const struct object *object) {
    return object_is_value(object, LX_KIND_ARRAY) || object_is_value(object, LX_KIND_RAGGED);
}

struct object *object_create(struct evaluator *evaluator, struct object model);
struct object *object_bool(struct evaluator *evaluator, bool value);
struct object *object_integer(struct evaluator *evaluator, wide_int value);
struct object *object_pair(struct evaluator *evaluator, enum object_kind kind, struct object *a, struct object *b);
void object_append(struct evaluator *evaluator, struct object *sequence, struct objects items);
/* Python's name for the object's type. */
const char *object_type_name(const struct object *object);

/* Fails if this is an f-string, whose text is not known. */
void object_refuse_message(struct evaluator *evaluator, const struct object *object);
/* Tells the graph where the site is. */
void evaluator_locate(struct evaluator *evaluator);
/* Fails at the site if the graph has an error. */
void evaluator_check(struct evaluator *evaluator);
/* Takes what a builder returned, and checks for its error. */
struct object *object_from_value(struct evaluator *evaluator, lx_value *value);
lx_value *object_to_value(struct evaluator *evaluator, const struct object *object);
struct object *evaluator_call_word(struct evaluator *evaluator, const char *word, struct arguments arguments);
/* The same for up to three positional arguments. The unused ones are NULL. */
struct object *evaluator_apply(struct evaluator *evaluator, const char *word, struct object *a, struct object *b,
                               struct object *c);
/* A bool or integer, now. If it depends on the arguments' sizes, the graph is then only for those that give the same.
 */
bool object_truth(struct evaluator *evaluator, struct object *object);
int64_t object_index(struct evaluator *evaluator, struct object *object);

/* operators.c */

/* `name` is from Python's `operator` module. `b` is NULL for a unary operator. */
struct object *object_operate(struct evaluator *evaluator, const char *name, struct object *a, struct object *b);
struct object *object_operate_in_place(struct evaluator *evaluator, const char *name, struct object *a,
                                       struct object *b);
/* These give a Python bool, which may be known only at run time. */
struct object *object_condition(struct evaluator *evaluator, struct object *object);
struct object *object_not(struct evaluator *evaluator, struct object *object);
struct object *object_equal(struct evaluator *evaluator, struct object *a, struct object *b);

/* containers.c */

/* What a `for` would go through. For a tuple or list, these are its own items. */
struct objects object_items(struct evaluator *evaluator, struct object *object);
struct object *object_get(struct evaluator *evaluator, struct object *object, struct object *index);
/* A NULL value deletes the item. */
void object_set(struct evaluator *evaluator, struct object *object, struct object *index, struct object *value);

#endif
