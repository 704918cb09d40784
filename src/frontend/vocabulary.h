/* The table that maps each NumPy name to its builder. Its sections are the files in words/. */
#ifndef LAZIX_FRONTEND_VOCABULARY_H
#define LAZIX_FRONTEND_VOCABULARY_H

#include "frontend/value.h"

enum { MAX_WORD_PARAMETERS = 12 };

/* Arguments, matched to a signature. One whose default is None is NULL if it is None, and `*rest` is a tuple. */
struct call {
    lx_graph *builder;
    const char *name;
    int variant;
    const struct signature *signature;
    lx_value *at[MAX_WORD_PARAMETERS];
};

/* A row. If its signature has `out`, what `build` returns is stored there. */
struct word {
    const char *name;
    const char *signature; /* as in Python; a default is None, True, False, an int or a string */
    lx_value *(*build)(const struct call *call);
    int variant;       /* for a builder that serves several rows */
    lx_word_kind kind; /* left out for a function */
};

#define ROW(name, signature, ...) {name, signature, .build = __VA_ARGS__}
/* The rows of np.NAME(a, ...) and a.NAME(...). */
#define FUNCTION_AND_METHOD(name, ...) ROW("np." name, __VA_ARGS__), ROW("ndarray." name, __VA_ARGS__)

struct section {
    const struct word *words;
    int count;
};

#define SECTION(name) const struct section name##_section = {words, COUNT(words)}

/* An argument by its parameter's name. NULL also if the row has no such parameter. */
lx_value *named(const struct call *call, const char *parameter);

/* Builds a call whose arguments are dense, and stores the result in its `out`. */
lx_value *build_call(const struct call *call);
/* Whether a call is of a ufunc itself, rather than of one of its methods or of another word. */
bool is_ufunc_call(const struct call *call);

/* As lx_call. An argument that is NULL is left to its default. */
lx_value *call_word(lx_graph *builder, const char *name, int count, lx_value *const *arguments,
                    const char *const *keywords);

/* One word within the builder of another. The name is followed by keywords for the last arguments, as in
 * WORD("np.sum axis", array, axis). The first argument is never NULL. */
#define WORD(spelling, ...) call_spelled(spelling, VALUES(__VA_ARGS__))
lx_value *call_spelled(const char *spelling, int count, lx_value *const *arguments);

#endif
