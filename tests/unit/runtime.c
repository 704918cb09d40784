/* Overlap, threads and memory, without the compiler. */
#include "runtime/layout.h"
#include "runtime/memory.h"
#include "runtime/message.h"
#include "runtime/threads.h"
#include "unit.h"

#include <pthread.h>

enum { FIELD = 1024, UNITS = 1000, MUCH_WORK = 1 << 30, MEGABYTE = 1 << 20 };

static lx_array random_array(char *field) {
    lx_array array = {.data = field + FIELD / 2 + random_below(40), .rank = (int)random_below(4)};
    array.type = (lx_type[]){LX_U8, LX_I16, LX_F32}[random_below(3)];
    for (int axis = 0; axis < array.rank; axis++) {
        array.shape[axis] = random_below(20) ? 1 + random_below(4) : 0;
        array.strides[axis] = (random_below(13) - 6) * (1 << random_below(4));
    }
    return array;
}

static void count_bytes(const lx_array *array, int axis, char *at) {
    for (int64_t i = 0; axis < array->rank && i < array->shape[axis]; i++)
        count_bytes(array, axis + 1, at + i * array->strides[axis]);
    for (int i = 0; axis == array->rank && i < lx_type_size(array->type); i++)
        at[i]++;
}

TEST(no_overlap_is_missed) {
    for (int round = 0; round < 20000; round++) {
        char field[FIELD] = {0}, other[FIELD] = {0};
        lx_array a = random_array(field), b = random_array(field);
        count_bytes(&a, 0, a.data);
        count_bytes(&b, 0, other + ((char *)b.data - field));
        for (int i = 0; i < FIELD; i++) {
            REQUIRE(field[i] < 2 || array_meets_itself(&a));
            REQUIRE(!field[i] || !other[i] || (arrays_meet(&a, &b) && array_meets_bytes(&a, field + i, 1)));
        }
    }
}

TEST(columns_of_one_table_do_not_overlap) {
    float table[8][2];
    lx_array left = ARRAY(&table[0][0], LX_F32, 8), right = ARRAY(&table[0][1], LX_F32, 8);
    left.strides[0] = right.strides[0] = sizeof *table;
    REQUIRE(!arrays_meet(&left, &right) && !array_meets_itself(&left));
}

static int64_t count_units(int64_t *counts, int64_t begin, int64_t end) {
    for (int64_t unit = begin; unit < end; unit++)
        counts[unit]++;
    return begin <= UNITS / 2 && UNITS / 2 < end;
}

static void *run_loops(void *unused) {
    for (int round = 0; round < 200; round++) {
        int64_t counts[UNITS] = {0}, units = random_below(UNITS);
        lx_host host = {.threads = 1 + round % 9};
        enum launch_mode mode = round % 2 ? LAUNCH_UNITS : LAUNCH_SHARES;
        REQUIRE(run_parallel(&host, count_units, counts, units, MUCH_WORK, mode) == (units > UNITS / 2));
        for (int unit = 0; unit < UNITS; unit++)
            REQUIRE(counts[unit] == (unit < units));
    }
    return unused;
}

TEST(each_unit_runs_once_whoever_calls) {
    pthread_t callers[4];
    for (int i = 0; i < COUNT(callers); i++)
        REQUIRE(!pthread_create(&callers[i], NULL, run_loops, NULL));
    for (int i = 0; i < COUNT(callers); i++)
        pthread_join(callers[i], NULL);
}

TEST(freed_blocks_are_reused_and_bounded) {
    setenv("LAZIX_POOL_MB", "16", true);
    struct block *blocks[20], *first = block_create(NULL, 3 * (size_t)MEGABYTE);
    block_release(first);
    for (int i = 0; i < COUNT(blocks); i++) {
        blocks[i] = block_create(NULL, 3 * (size_t)MEGABYTE);
        REQUIRE((uintptr_t)memset(block_data(blocks[i]), 1, 3 * (size_t)MEGABYTE) % BLOCK_ALIGNMENT == 0);
    }
    REQUIRE(blocks[0] == first);
    for (int i = 0; i < COUNT(blocks); i++)
        block_release(blocks[i]);
    size_t held = lx_release_pool();
    REQUIRE(held > 12 * (size_t)MEGABYTE && held <= 16 * (size_t)MEGABYTE && !lx_release_pool());
}

TEST(messages_are_cut_to_fit) {
    char message[48];
    message_format(message, sizeof message, "{} {u} {t} {{}", (int64_t[]){-1, -1, LX_F32});
    ck_assert_str_eq(message, "-1 18446744073709551615 float32 {}");
    message_format(message, 5, "a{}b", (int64_t[]){123456});
    ck_assert_str_eq(message, "a123");
}
