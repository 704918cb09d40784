/* Who owns results, memory and threads. */
#include "unit.h"

TEST(a_returned_view_shares_its_argument) {
    lx_function *function = compiled("def f(n: int, x: i16[N]):\n    return x[n::-2]\n");
    int16_t data[] = {0, 1, 2, 3, 4};
    lx_array view = {0}, arguments[] = {lx_array_of(&(int64_t){3}, LX_I64, 0, NULL), ARRAY(data, LX_I16, 5)};
    arguments[0].flags = LX_WEAK;
    OK(lx_run(context, function, arguments, &view, NULL));
    REQUIRE(view.flags & LX_VIEW && view.base == 1 && !view.owner && view.data == data + 3);
    REQUIRE(HOLDS(&view, int16_t, 3, 1) && !lx_kernel_launches());
    view = (lx_array){.data = data, .capacity = sizeof data};
    OK(lx_run(context, function, arguments, &view, NULL));
    REQUIRE(!(view.flags & LX_VIEW) && HOLDS(&arguments[1], int16_t, 3, 1, 2, 3, 4));
    lx_function_destroy(function);
}

TEST(results_outlive_their_function_and_each_other) {
    lx_function *function = compiled("def f(x: i32[N]):\n    y = x * 2\n    return y, y[::-1]\n");
    lx_array x = ARRAY(((int32_t[]){1, 2, 3}), LX_I32, 3), results[2] = {0};
    OK(lx_run(context, function, &x, results, NULL));
    lx_function_destroy(function);
    REQUIRE(results[1].data == (int32_t *)results[0].data + 2);
    lx_release(results[0].owner);
    REQUIRE(HOLDS(&results[1], int32_t, 6, 4, 2));
    lx_release(results[1].owner);
}

TEST(a_callers_output_takes_a_capacity_and_gives_a_count) {
    lx_function *function = compiled("def f(x: i32[N]):\n    return x[x > 0]\n");
    int32_t data[100] = {[3] = 7, [50] = 8, [99] = 9}, out[4] = {[3] = -1};
    lx_array x = ARRAY(data, LX_I32, 100), kept = {.data = out, .capacity = 3 * sizeof *out};
    OK(lx_run(context, function, &x, &kept, NULL));
    REQUIRE(kept.data == out && !kept.owner && HOLDS(&kept, int32_t, 7, 8, 9) && out[3] == -1);
    data[0] = 1;
    FAILS(lx_run(context, function, &x, &kept, NULL), LX_VALUE_ERROR, "needs 16 bytes");
    REQUIRE(kept.shape[0] == 4 && out[3] == -1);
    lx_function_destroy(function);
}

TEST(an_output_may_be_an_argument) {
    lx_function *function = compiled("def f(x: i32[N]):\n    return x[::-1] + 1, x[:2]\n");
    int32_t data[] = {1, 2, 3, 4, 5}, other[2];
    lx_array x = ARRAY(data, LX_I32, 5);
    lx_array results[] = {{.data = data, .capacity = sizeof data}, {.data = other, .capacity = sizeof other}};
    OK(lx_run(context, function, &x, results, NULL));
    REQUIRE(HOLDS(&x, int32_t, 6, 5, 4, 3, 2) && HOLDS(&results[1], int32_t, 1, 2));
    lx_function_destroy(function);
}

struct ledger {
    int live, allowed, loops;
};

static void *lend(void *user, size_t bytes) {
    struct ledger *ledger = user;
    if (ledger->allowed-- <= 0)
        return NULL;
    ledger->live++;
    return malloc(bytes);
}

static void take_back(void *user, void *memory) {
    ((struct ledger *)user)->live--;
    free(memory);
}

static void loop_backwards(void *user, int64_t count, void (*task)(void *closure, int64_t i), void *closure) {
    ((struct ledger *)user)->loops++;
    while (count--)
        task(closure, count);
}

TEST(a_host_supplies_memory_and_threads_and_may_run_out) {
    enum { LENGTH = 300000 };
    lx_function *function = compiled("def f(x: i32[N]):\n    return np.sort(x[x % 2 == 0]), x + 1\n");
    int32_t *data = NEW(&scratch, int32_t, LENGTH);
    for (int i = 0; i < LENGTH; i++)
        data[i] = LENGTH - 1 - i;
    struct ledger ledger;
    lx_host host = {&ledger, lend, take_back, loop_backwards, .threads = 5};
    lx_array x = ARRAY(data, LX_I32, LENGTH), results[2] = {0};
    int allowed = 0;
    for (lx_status status;
         ledger = (struct ledger){.allowed = allowed}, status = lx_run(context, function, &x, results, &host);
         allowed++)
        REQUIRE(status == LX_MEMORY_ERROR && !ledger.live && !results[0].owner && !results[1].owner);
    REQUIRE(allowed > 2 && ledger.live == 2 && ledger.loops && results[0].shape[0] == LENGTH / 2);
    for (int i = 0; i < LENGTH; i++)
        REQUIRE(((int32_t *)results[0].data)[i / 2] == i / 2 * 2 && ((int32_t *)results[1].data)[i] == LENGTH - i);
    lx_release(results[0].owner);
    lx_release(results[1].owner);
    REQUIRE(!ledger.live);
    lx_function_destroy(function);
}
