/* Sorting with AVX2: partitions by permuting vectors, down to pieces that a network sorts in registers. */
#include "runtime/sort_steps.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi2,popcnt")))
#include "runtime/sort_keys.h"

#define VECTOR_STEP TARGET ALWAYS_INLINE

typedef __m256i vector;
enum { VECTOR_BYTES = 32 };

/* AVX2 compares only signed words. */
VECTOR_STEP vector flip_signs(int size, vector words) {
    return _mm256_xor_si256(words, size == 4 ? _mm256_set1_epi32(INT32_MIN) : _mm256_set1_epi64x(INT64_MIN));
}

VECTOR_STEP vector greater(int size, vector a, vector b) {
    return size == 4 ? _mm256_cmpgt_epi32(a, b) : _mm256_cmpgt_epi64(a, b);
}

VECTOR_STEP vector lane_numbers(void) {
    return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
}

VECTOR_STEP vector first_lanes(int size, int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count * size / 4), lane_numbers());
}

VECTOR_STEP vector load(int size, const void *from, int count) {
    if (__builtin_constant_p(count) && count * size == VECTOR_BYTES)
        return flip_signs(size, _mm256_loadu_si256(from));
    vector present = first_lanes(size, count);
    return flip_signs(size, _mm256_maskload_epi32(from, present) | ~present);
}

VECTOR_STEP void store(int size, void *to, int count, vector words) {
    if (count * size >= VECTOR_BYTES)
        _mm256_storeu_si256(to, flip_signs(size, words));
    else
        _mm256_maskstore_epi32(to, first_lanes(size, count), flip_signs(size, words));
}

VECTOR_STEP void order(int size, vector *low, vector *high) {
    vector a = *low, b = *high, change = (a ^ b) & greater(size, a, b);
    *low = size == 4 ? _mm256_min_epi32(a, b) : _mm256_xor_si256(a, change);
    *high = size == 4 ? _mm256_max_epi32(a, b) : _mm256_xor_si256(b, change);
}

VECTOR_STEP vector swap_lanes(int size, vector words, int flip) {
    flip *= size / 4;
    words = flip & 4 ? _mm256_permute2x128_si256(words, words, 1) : words;
    return flip % 4 == 1   ? _mm256_shuffle_epi32(words, _MM_SHUFFLE(2, 3, 0, 1))
           : flip % 4 == 2 ? _mm256_shuffle_epi32(words, _MM_SHUFFLE(1, 0, 3, 2))
           : flip % 4 == 3 ? _mm256_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3))
                           : words;
}

VECTOR_STEP vector blend(int size, vector a, vector b, int bit) {
    bit *= size / 4;
    return bit == 1   ? _mm256_blend_epi32(a, b, 0xaa)
           : bit == 2 ? _mm256_blend_epi32(a, b, 0xcc)
                      : _mm256_blend_epi32(a, b, 0xf0);
}

VECTOR_STEP void zip(int size, vector *a, vector *b) {
    vector low = size == 4 ? _mm256_unpacklo_epi32(*a, *b) : _mm256_unpacklo_epi64(*a, *b);
    vector high = size == 4 ? _mm256_unpackhi_epi32(*a, *b) : _mm256_unpackhi_epi64(*a, *b);
    *a = _mm256_permute2x128_si256(low, high, 0x20);
    *b = _mm256_permute2x128_si256(low, high, 0x31);
}

#include "runtime/sort_network.h"

/* For each set of lanes, the permutation that puts those first: a byte for each lane. */
#define BEFORE(set, lane) __builtin_popcount((set) & ((1 << (lane)) - 1))
#define MOVE(set, lane)                                                                                                \
    (uint64_t)(lane) << 8 * ((set) >> (lane) & 1 ? BEFORE(set, lane) : BEFORE(set, 8) + BEFORE(~(set), lane))
#define SET(set) MOVE(set, 1) | MOVE(set, 2) | MOVE(set, 3) | MOVE(set, 4) | MOVE(set, 5) | MOVE(set, 6) | MOVE(set, 7)
#define SETS_4(first) SET(first), SET((first) + 1), SET((first) + 2), SET((first) + 3)
#define SETS_16(first) SETS_4(first), SETS_4((first) + 4), SETS_4((first) + 8), SETS_4((first) + 12)
#define SETS_64(first) SETS_16(first), SETS_16((first) + 16), SETS_16((first) + 32), SETS_16((first) + 48)
static const uint64_t chosen_first[256] = {SETS_64(0), SETS_64(64), SETS_64(128), SETS_64(192)};

VECTOR_STEP vector put_first(vector words, unsigned set) {
    return _mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(_mm_loadu_si64(&chosen_first[set])));
}

VECTOR_STEP unsigned lanes_below(int size, vector words, vector pivot) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(greater(size, pivot, flip_signs(size, words))));
}

/* Stores whole vectors at both ends of the gap. The odd words go first, so that the last two stores coincide. */
VECTOR_STEP int64_t partition_words(int size, const char *from, char *to, int64_t count, uint64_t word) {
    vector pivot = flip_signs(size, size == 4 ? _mm256_set1_epi32((int)word) : _mm256_set1_epi64x((long long)word));
    vector words = _mm256_loadu_si256((const void *)from);
    int64_t bytes = count * size, odd = bytes % VECTOR_BYTES;
    unsigned absent = 0xffU << odd / 4 & 0xff, lower = lanes_below(size, words, pivot) & ~absent;
    _mm256_storeu_si256((void *)to, put_first(words, lower));
    _mm256_storeu_si256((void *)(to + bytes - VECTOR_BYTES), put_first(words, lower | absent));
    char *left = to + __builtin_popcount(lower) * 4;
    for (int64_t rest = bytes - odd - VECTOR_BYTES; rest >= 0; rest -= VECTOR_BYTES, odd += VECTOR_BYTES) {
        words = _mm256_loadu_si256((const void *)(from + odd));
        lower = lanes_below(size, words, pivot);
        words = put_first(words, lower);
        _mm256_storeu_si256((void *)left, words);
        _mm256_storeu_si256((void *)(left + rest), words);
        left += (size_t)__builtin_popcount(lower) * 4;
    }
    return (left - to) / size;
}

TARGET static int64_t partition(int size, const void *from, void *to, int64_t count, uint64_t pivot) {
    return size == 4 ? partition_words(4, from, to, count, pivot) : partition_words(8, from, to, count, pivot);
}

const struct sort_steps avx2_sort_steps = {
    encode, decode, rank, minima, pack, mask, partition, leaf, (int64_t)MOST_VECTORS *VECTOR_BYTES};
#endif
