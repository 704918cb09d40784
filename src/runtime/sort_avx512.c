/* Sorting with AVX-512: partitions by compressing vectors, down to pieces that a network sorts in registers. */
#include "runtime/sort_steps.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")))
#else
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt,prefer-vector-width=512")))
#endif
#include "runtime/sort_keys.h"

#define VECTOR_STEP TARGET ALWAYS_INLINE

typedef __m512i vector;
enum { VECTOR_BYTES = 64 };

VECTOR_STEP __mmask16 first_lanes(int count) {
    return (__mmask16)_bzhi_u32(0xffff, (unsigned)(count < 0 ? 0 : count > 16 ? 16 : count));
}

VECTOR_STEP vector load(int size, const void *from, int count) {
    __mmask16 lanes = first_lanes(count);
    vector largest = _mm512_set1_epi32(-1);
    return size == 4 ? _mm512_mask_loadu_epi32(largest, lanes, from)
                     : _mm512_mask_loadu_epi64(largest, (__mmask8)lanes, from);
}

VECTOR_STEP void store(int size, void *to, int count, vector words) {
    __mmask16 lanes = first_lanes(count);
    if (size == 4)
        _mm512_mask_storeu_epi32(to, lanes, words);
    else
        _mm512_mask_storeu_epi64(to, (__mmask8)lanes, words);
}

VECTOR_STEP vector compress(int size, __mmask16 lanes, vector words) {
    return size == 4 ? _mm512_mask_compress_epi32(words, lanes, words)
                     : _mm512_mask_compress_epi64(words, (__mmask8)lanes, words);
}

VECTOR_STEP __mmask16 below(int size, vector words, uint64_t pivot) {
    return size == 4 ? _mm512_cmplt_epu32_mask(words, _mm512_set1_epi32((int)pivot))
                     : _mm512_cmplt_epu64_mask(words, _mm512_set1_epi64((long long)pivot));
}

VECTOR_STEP void split_vector(int size, vector words, int present, uint64_t pivot, char **left, char **right) {
    __mmask16 lower = below(size, words, pivot);
    int count = __builtin_popcount(lower);
    store(size, *left, count, compress(size, lower, words));
    *left += count * size;
    *right -= (present - count) * size;
    store(size, *right, present - count, compress(size, (__mmask16)~lower, words));
}

VECTOR_STEP int64_t partition_words(int size, const char *from, char *to, int64_t count, uint64_t pivot) {
    int lanes = VECTOR_BYTES / size;
    char *left = to, *right = to + count * size;
    for (; count >= lanes; count -= lanes, from += VECTOR_BYTES)
        split_vector(size, _mm512_loadu_si512(from), lanes, pivot, &left, &right);
    split_vector(size, load(size, from, (int)count), (int)count, pivot, &left, &right);
    return (left - to) / size;
}

TARGET static int64_t partition(int size, const void *from, void *to, int64_t count, uint64_t pivot) {
    return size == 4 ? partition_words(4, from, to, count, pivot) : partition_words(8, from, to, count, pivot);
}

VECTOR_STEP vector lane_numbers(void) {
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

VECTOR_STEP vector swap_lanes(int size, vector words, int flip) {
    flip *= size / 4;
    if (flip == 1)
        return _mm512_shuffle_epi32(words, _MM_PERM_CDAB);
    if (flip == 2)
        return _mm512_shuffle_epi32(words, _MM_PERM_BADC);
    if (flip == 3)
        return _mm512_shuffle_epi32(words, _MM_PERM_ABCD);
    return _mm512_permutexvar_epi32(_mm512_xor_si512(lane_numbers(), _mm512_set1_epi32(flip)), words);
}

VECTOR_STEP void order(int size, vector *low, vector *high) {
    vector a = *low, b = *high;
    *low = size == 4 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
    *high = size == 4 ? _mm512_max_epu32(a, b) : _mm512_max_epu64(a, b);
}

VECTOR_STEP vector blend(int size, vector a, vector b, int bit) {
    bit *= size / 4;
    return _mm512_mask_blend_epi32(bit == 8 ? 0xff00 : bit == 4 ? 0xf0f0 : bit == 2 ? 0xcccc : 0xaaaa, a, b);
}

VECTOR_STEP void zip(int size, vector *a, vector *b) {
    vector low = size == 4 ? _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
                           : _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
    vector first = *a;
    *a = _mm512_permutex2var_epi32(first, low, *b);
    *b = _mm512_permutex2var_epi32(first, _mm512_add_epi32(low, _mm512_set1_epi32(8)), *b);
}

#include "runtime/sort_network.h"

const struct sort_steps avx512_sort_steps = {
    encode, decode, rank, minima, pack, mask, partition, leaf, (int64_t)MOST_VECTORS *VECTOR_BYTES};
#endif
