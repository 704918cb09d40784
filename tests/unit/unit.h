/* What the unit tests share. Each test runs in a process of its own. CK_RUN_SUITE=FILE or CK_RUN_CASE=NAME picks some.
 */
#ifndef LAZIX_TESTS_UNIT_H
#define LAZIX_TESTS_UNIT_H

#include "base/arena.h"

#include <check.h>
#include <lazix/lazix.h>
#include <stdlib.h>
#include <string.h>

/* Defines a test, which runs once for each `_i` below `times`. */
#define TESTS(name, times)                                                                                             \
    static void name##_body(int _i);                                                                                   \
    __attribute__((constructor)) static void name##_add(void) {                                                        \
        static const TTest test = {#name, name##_body, __FILE__, __LINE__};                                            \
        add_test(&test, times);                                                                                        \
    }                                                                                                                  \
    static void name##_body(int _i __attribute__((unused)))
#define TEST(name) TESTS(name, 1)
void add_test(const TTest *test, int times);

/* Unlike ck_assert, this costs nothing when it holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : test_failed(__FILE__, __LINE__, #condition))
#define OK(call) REQUIRE((call) == LX_OK)
#define FAILS(call, status, words) REQUIRE((call) == (status) && strstr(lx_message(context), words))
_Noreturn void test_failed(const char *file, int line, const char *condition);

/* Each test has a new context, and an arena that is freed after it. */
extern lx_context *context;
extern struct arena scratch;

#define ARRAY(data, type, ...)                                                                                         \
    lx_array_of(data, type, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})
/* Whether a result holds exactly these elements, in C order. */
#define HOLDS(array, type, ...) holds(array, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
bool holds(const lx_array *array, const void *bytes, size_t length);

/* The first function of a source, from its annotations. */
lx_status try_compile(const char *source, lx_function **function);
lx_function *compiled(const char *source);

/* The same numbers on every run. */
uint64_t random_bits(void);
int64_t random_below(int64_t limit);

/* Memory that takes no room until it is touched. */
void *untouched(size_t bytes);
size_t mapped_bytes(void);
size_t resident_bytes(void);

#endif
