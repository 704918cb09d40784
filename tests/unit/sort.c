/* The runtime's sorts against qsort, with each instruction set that this processor has. */
#include "runtime/sort.h"

#include "ir/type.h"
#include "unit.h"

#include <math.h>

enum pattern { RANDOM, FEW_KINDS, CLOSE, ASCENDING, DESCENDING, EXTREMES, PATTERN_COUNT };

static struct sort job;
static const char *row;

static long double narrow_float(lx_type type, uint64_t bits) {
    int width = 8 * types[type].size, fraction_bits = types[type].fraction_bits;
    uint64_t magnitude = bits & ((1U << (width - 1)) - 1), top = (1U << (width - 1)) - 1;
    if (type == LX_F8E4M3FN ? magnitude == top : magnitude > top >> fraction_bits << fraction_bits)
        return NAN;
    return bits >> (width - 1) ? -(long double)magnitude : (long double)magnitude; /* these order as the values do */
}

static long double value_of(lx_type type, const char *at) {
    union {
        uint64_t bits;
        float single;
        double full;
    } key = {0};
    memcpy(&key, at, (size_t)types[type].size);
    int spare = 64 - 8 * types[type].size;
    if (is_float(type))
        return type == LX_F64 ? key.full : type == LX_F32 ? key.single : narrow_float(type, key.bits);
    return is_signed(type) ? (long double)((int64_t)(key.bits << spare) >> spare) : (long double)key.bits;
}

static int compare_keys(const char *left, const char *right) {
    int parts = 1 + is_complex(job.type), nans = 0, order = 0;
    lx_type type = parts == 2 ? part_type(job.type) : job.type;
    for (int part = 0; part < parts; part++) {
        long double a = value_of(type, left + part * types[type].size);
        long double b = value_of(type, right + part * types[type].size);
        nans = nans ? nans : (a != a) - (b != b);
        order = order ? order : (a > b) - (a < b);
    }
    return nans ? nans : order;
}

static int compare_positions(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right, size = types[job.type].size;
    int order = compare_keys(row + a * size, row + b * size);
    return order ? order : (a > b) - (a < b);
}

static uint64_t next_key(enum pattern pattern, int64_t i, int size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1), extremes[] = {0, sign, sign - 1, UINT64_MAX, 1};
    switch (pattern) {
    case FEW_KINDS: return (uint64_t)random_below(7);
    case CLOSE: /* too far apart to fit beside a position, and equal in the bits that do */
        return (random_below(3) * (sign / 4)) + (uint64_t)random_below(300);
    case ASCENDING: return (uint64_t)i;
    case DESCENDING: return sign / 2 - (uint64_t)i;
    case EXTREMES: return extremes[random_below(COUNT(extremes))];
    default: return random_bits();
    }
}

static void check_output(const int64_t *order) {
    int size = types[job.type].size;
    for (int64_t i = 0; i < job.rows * job.limit; i++) {
        int64_t start = i / job.limit * job.length, wanted = order[start + i % job.limit];
        if (job.positions)
            REQUIRE(!memcmp((char *)job.out + i * 8, &wanted, 8));
        else
            REQUIRE(!compare_keys((char *)job.out + i * size, (const char *)job.keys + (start + wanted) * size));
    }
}

/* Each element must order against the window as the one at its place in a full sort does. */
static void check_partition(const int64_t *order) {
    int size = types[job.type].size;
    char *seen = calloc((size_t)(job.rows * job.length), 1);
    REQUIRE(seen);
    for (int64_t i = 0; i < job.rows * job.length; i++) {
        int64_t place = i % job.length, start = i - place, position = 0;
        int64_t nearest = place < job.first ? job.first : place >= job.last ? job.last - 1 : place;
        const char *keys = (const char *)job.keys + start * size;
        if (job.positions) {
            memcpy(&position, (char *)job.out + i * 8, 8);
            REQUIRE(!seen[start + position]++ && (place != nearest || position == order[i]));
        }
        int side = compare_keys(job.positions ? keys + position * size : (char *)job.out + i * size,
                                keys + order[start + nearest] * size);
        REQUIRE(place < nearest ? side <= 0 : place > nearest ? side >= 0 : !side);
    }
    free(seen);
}

static void check_partitions(const int64_t *order) {
    job.limit = job.length;
    for (int way = 0; way < 2 * ((int)processor_level() + 1); way++) {
        job.positions = way % 2;
        job.first = random_below(job.length);
        job.last = job.first + 1 + (random_below(2) ? 0 : random_below(job.length - job.first));
        size_t bytes = (size_t)(job.rows * job.length * (job.positions ? 8 : types[job.type].size));
        char *out = malloc(2 * bytes);
        for (int threads = 1; threads <= 3; threads += 2) {
            job.out = out + threads / 2 * bytes;
            REQUIRE(sort_rows(&(lx_host){.threads = threads}, (enum processor_level)(way / 2), &job));
        }
        check_partition(order);
        REQUIRE(!memcmp(out, job.out, bytes));
        free(out);
    }
}

static void check_sorts(lx_type type, enum pattern pattern, int64_t rows, int64_t length) {
    int size = types[type].size, part = is_complex(type) ? size / 2 : size;
    char *keys = malloc((size_t)(rows * length * size) + 1);
    int64_t *order = malloc((size_t)(rows * length) * 8),
            limits[] = {length, 1 + random_below(length), 1 + length / 500};
    REQUIRE(keys && order);
    for (int64_t i = 0; i < rows * length * size / part; i++)
        memcpy(keys + 1 + i * part, &(uint64_t){next_key(pattern, i, part) & (type ? UINT64_MAX : 1)}, (size_t)part);
    job = (struct sort){.type = type, .keys = keys + 1, .rows = rows, .length = length};
    for (int64_t i = 0; i < rows * length; i++)
        order[i] = i % length;
    for (int64_t i = 0; i < rows; i++) {
        row = keys + 1 + i * length * size;
        qsort(order + i * length, (size_t)length, sizeof *order, compare_positions);
    }
    for (int way = 0; way < 2 * COUNT(limits) * ((int)processor_level() + 1); way++) {
        job.positions = way % 2;
        job.limit = limits[way / 2 % COUNT(limits)];
        char *out = malloc((size_t)(rows * job.limit * (job.positions ? 8 : size)) + 1);
        job.out = out + 1;
        job.last = job.limit;
        REQUIRE(sort_rows(&(lx_host){.threads = 3}, (enum processor_level)(way / 2 / COUNT(limits)), &job));
        check_output(order);
        free(out);
    }
    check_partitions(order);
    free(keys);
    free(order);
}

TEST(sorts_every_short_length) {
    for (int64_t length = 1; length < 300; length++) {
        check_sorts(LX_U32, RANDOM, 1, length);
        check_sorts(LX_U64, (enum pattern)(length % PATTERN_COUNT), 1, length);
    }
}

TEST(sorts_every_type) {
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            check_sorts(type, pattern, 3, 1 + random_below(100));
            check_sorts(type, pattern, 1, 500 + random_below(600));
        }
}

TEST(selects_from_long_rows) {
    check_sorts(LX_F32, RANDOM, 1, 140001);
    check_sorts(LX_I64, FEW_KINDS, 1, 131072);
}

TEST(sorts_on_threads) {
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        check_sorts(pattern % 2 ? LX_F32 : LX_F64, pattern, 1, 10000);
        check_sorts(LX_I16, pattern, 70, 100);
    }
}
