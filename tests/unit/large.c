/* Sizes past 32 bits, and past memory. */
#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

static int64_t pages_touched(void *memory, size_t bytes) {
    size_t pages = bytes / (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *resident = NEW(&scratch, unsigned char, pages + 1);
    REQUIRE(!mincore(memory, bytes, resident));
    int64_t count = 0;
    for (size_t page = 0; page < pages; page++)
        count += resident[page] & 1;
    return count;
}

TEST(int32_indices_reach_past_four_billion_elements) {
    enum { ROWS = 80000000, WIDTH = 64 };
    size_t bytes = (size_t)ROWS * WIDTH;
    uint8_t *table = untouched(bytes), rows[3][WIDTH];
    for (int i = 0; i < 3; i++)
        memset(rows[i], i + 1, WIDTH);
    lx_function *function = compiled("def f(x: u8[N, W], i: i32[K], v: u8[K, W]):\n"
                                     "    x[i] = v\n"
                                     "    x[i, 1] += 10\n"
                                     "    flat = x.reshape(-1, copy=False)\n"
                                     "    flat[-3:-1] = 7\n"
                                     "    return x[i, :2], flat[np.array([-1, -2], dtype=np.int32)]\n");
    lx_array results[2] = {0},
             arguments[] = {ARRAY(table, LX_U8, ROWS, WIDTH),
                            ARRAY(((int32_t[]){(1 << 26) + 5, -1, 1 << 25}), LX_I32, 3), ARRAY(rows, LX_U8, 3, WIDTH)};
    OK(lx_run(context, function, arguments, results, NULL));
    REQUIRE(pages_touched(table, bytes) == 3);
    REQUIRE(table[((size_t)1 << 32) + 5 * (size_t)WIDTH] == 1 && table[bytes - 3] == 7 && table[(size_t)1 << 31] == 3);
    REQUIRE(HOLDS(&results[0], uint8_t, 1, 11, 2, 12, 3, 13) && HOLDS(&results[1], uint8_t, 2, 7));
    lx_release(results[0].owner);
    lx_release(results[1].owner);
    lx_function_destroy(function);
    munmap(table, bytes);
}

TEST(a_gather_of_words_reaches_past_four_billion_bytes) {
    enum { LENGTH = INT32_MAX, PICKS = 100 };
    float *x = untouched(LENGTH * sizeof *x);
    int32_t picks[PICKS];
    for (int i = 0; i < PICKS; i++) {
        picks[i] = i % 2 ? LENGTH - i : -i - LENGTH / 2;
        x[picks[i] < 0 ? picks[i] + LENGTH : picks[i]] = (float)i;
    }
    lx_function *function = compiled("def f(x: f32[N], i: i32[K]):\n    return x[i]\n");
    lx_array picked = {0};
    OK(lx_run(context, function, (lx_array[]){ARRAY(x, LX_F32, LENGTH), ARRAY(picks, LX_I32, PICKS)}, &picked, NULL));
    for (int i = 0; i < PICKS; i++)
        REQUIRE(((float *)picked.data)[i] == (float)i);
    lx_release(picked.owner);
    lx_function_destroy(function);
    munmap(x, LENGTH * sizeof *x);
}

static const char *const too_large[] = {
    "np.zeros((n, n))",        "np.zeros((n, n, n, n))",
    "np.arange(n * n)",        "np.tile(x, (n, n, n))",
    "np.repeat(x, n * n)",     "np.broadcast_to(x[0], (n, n)).copy()",
    "np.pad(x, (0, n * n))",   "np.bincount(x * n * n)",
    "np.repeat(x, x * n * n)", "np.zeros((n, n, n))[1:].copy()",
};

TESTS(a_result_past_memory_is_an_error, COUNT(too_large)) {
    lx_function *function =
        compiled(arena_format(&scratch, "def f(x: i64[N], n: int):\n    return %s\n", too_large[_i]));
    int64_t n;
    lx_array result = {0},
             arguments[] = {ARRAY(((int64_t[]){1, 1, 1, 1}), LX_I64, 4), lx_array_of(&n, LX_I64, 0, NULL)};
    arguments[1].flags = LX_WEAK;
    for (int bits = 23; bits <= 31; bits += 4) {
        n = (int64_t)1 << bits;
        lx_status status = lx_run(context, function, arguments, &result, NULL);
        REQUIRE((status == LX_MEMORY_ERROR || status == LX_VALUE_ERROR || status == LX_OVERFLOW_ERROR) &&
                !result.owner);
    }
    lx_function_destroy(function);
}
