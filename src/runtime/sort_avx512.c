/* Sorting with AVX-512: partitions by compressing vectors, down to pieces that a bitonic network sorts in registers. */
#include "runtime/processor.h"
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
#define UNROLLED _Pragma("GCC unroll 16")

enum { VECTOR_BYTES = 64, MOST_VECTORS = 16 };

VECTOR_STEP __mmask16 first_lanes(int64_t count) {
    return (__mmask16)_bzhi_u32(0xffff, (unsigned)(count < 0 ? 0 : count > 16 ? 16 : count));
}

/* The other lanes hold the largest word. */
VECTOR_STEP __m512i load(int size, const void *from, __mmask16 lanes) {
    __m512i largest = _mm512_set1_epi32(-1);
    return size == 4 ? _mm512_mask_loadu_epi32(largest, lanes, from)
                     : _mm512_mask_loadu_epi64(largest, (__mmask8)lanes, from);
}

VECTOR_STEP void store(int size, void *to, __mmask16 lanes, __m512i words) {
    if (size == 4)
        _mm512_mask_storeu_epi32(to, lanes, words);
    else
        _mm512_mask_storeu_epi64(to, (__mmask8)lanes, words);
}

VECTOR_STEP __m512i compress(int size, __mmask16 lanes, __m512i words) {
    return size == 4 ? _mm512_mask_compress_epi32(words, lanes, words)
                     : _mm512_mask_compress_epi64(words, (__mmask8)lanes, words);
}

VECTOR_STEP __mmask16 below(int size, __m512i words, uint64_t pivot) {
    return size == 4 ? _mm512_cmplt_epu32_mask(words, _mm512_set1_epi32((int)pivot))
                     : _mm512_cmplt_epu64_mask(words, _mm512_set1_epi64((long long)pivot));
}

VECTOR_STEP void split_vector(int size, __m512i words, int present, uint64_t pivot, char **left, char **right) {
    __mmask16 lower = below(size, words, pivot);
    int count = __builtin_popcount(lower);
    store(size, *left, (__mmask16)_bzhi_u32(0xffff, (unsigned)count), compress(size, lower, words));
    *left += count * size;
    *right -= (present - count) * size;
    store(size, *right, (__mmask16)_bzhi_u32(0xffff, (unsigned)(present - count)),
          compress(size, (__mmask16)~lower, words));
}

VECTOR_STEP int64_t partition_words(int size, const char *from, char *to, int64_t count, uint64_t pivot) {
    int lanes = VECTOR_BYTES / size;
    char *left = to, *right = to + count * size;
    for (; count >= lanes; count -= lanes, from += VECTOR_BYTES)
        split_vector(size, _mm512_loadu_si512(from), lanes, pivot, &left, &right);
    split_vector(size, load(size, from, first_lanes(count)), (int)count, pivot, &left, &right);
    return (left - to) / size;
}

TARGET static int64_t partition(int size, const void *from, void *to, int64_t count, uint64_t pivot) {
    return size == 4 ? partition_words(4, from, to, count, pivot) : partition_words(8, from, to, count, pivot);
}

/* Lane i gets lane i ^ flip. */
VECTOR_STEP __m512i swap_lanes(int size, __m512i words, int flip) {
    flip *= size / 4;
    if (flip == 1)
        return _mm512_shuffle_epi32(words, _MM_PERM_CDAB);
    if (flip == 2)
        return _mm512_shuffle_epi32(words, _MM_PERM_BADC);
    if (flip == 3)
        return _mm512_shuffle_epi32(words, _MM_PERM_ABCD);
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_permutexvar_epi32(_mm512_xor_si512(lanes, _mm512_set1_epi32(flip)), words);
}

VECTOR_STEP void order_vectors(int size, __m512i *low, __m512i *high) {
    __m512i a = *low, b = *high;
    *low = size == 4 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
    *high = size == 4 ? _mm512_max_epu32(a, b) : _mm512_max_epu64(a, b);
}

/* Orders each lane i with lane i ^ flip. */
VECTOR_STEP __m512i order_lanes(int size, __m512i words, int flip) {
    __m512i other = swap_lanes(size, words, flip);
    __mmask16 upper = flip >= 8 ? 0xff00 : flip >= 4 ? 0xf0f0 : flip >= 2 ? 0xcccc : 0xaaaa;
    return size == 4 ? _mm512_mask_max_epu32(_mm512_min_epu32(words, other), upper, words, other)
                     : _mm512_mask_max_epu64(_mm512_min_epu64(words, other), (__mmask8)upper, words, other);
}

/* Sorts each bitonic run of 2^level lanes. */
VECTOR_STEP __m512i merge_lanes(int size, __m512i words, int level) {
    UNROLLED for (int step = 3; step >= 0; step--) {
        if (step < level)
            words = order_lanes(size, words, 1 << step);
    }
    return words;
}

VECTOR_STEP __m512i sort_lanes(int size, __m512i words) {
    UNROLLED for (int level = 0; level < (size == 4 ? 4 : 3); level++) {
        words = merge_lanes(size, order_lanes(size, words, (2 << level) - 1), level);
    }
    return words;
}

/* Merges neighbouring sorted runs of 2^level vectors. Vectors from `used` on stand for the largest word. */
VECTOR_STEP void merge_vectors(int size, __m512i *words, int used, int level) {
    UNROLLED for (int i = 0; i < used; i++) {
        int mirror = i ^ ((2 << level) - 1);
        if (i < mirror && mirror < used) {
            words[mirror] = swap_lanes(size, words[mirror], VECTOR_BYTES / size - 1);
            order_vectors(size, &words[i], &words[mirror]);
        }
    }
    UNROLLED for (int step = 2; step >= 0; step--) {
        UNROLLED for (int i = 0; i < used; i++) {
            if (step < level && !(i >> step & 1) && i + (1 << step) < used)
                order_vectors(size, &words[i], &words[i + (1 << step)]);
        }
    }
    UNROLLED for (int i = 0; i < used; i++) {
        if ((i >> level | 1) << level < used)
            words[i] = merge_lanes(size, words[i], size == 4 ? 4 : 3);
    }
}

VECTOR_STEP void sort_vectors(int size, const char *from, char *to, int64_t count, int full, int used) {
    int lanes = VECTOR_BYTES / size;
    __m512i words[MOST_VECTORS];
    UNROLLED for (int i = 0; i < used; i++) {
        __mmask16 present = i < full ? 0xffff : first_lanes(count - i * lanes);
        words[i] = sort_lanes(size, load(size, from + i * VECTOR_BYTES, present));
    }
    UNROLLED for (int level = 0; level < 4; level++) {
        if (1 << level < used)
            merge_vectors(size, words, used, level);
    }
    UNROLLED for (int i = 0; i < used; i++) {
        store(size, to + i * VECTOR_BYTES, i < full ? 0xffff : first_lanes(count - i * lanes), words[i]);
    }
}

VECTOR_STEP void sort_words(int size, const void *from, void *to, int64_t count) {
    int64_t vectors = (count * size + VECTOR_BYTES - 1) / VECTOR_BYTES;
    if (vectors <= 1)
        sort_vectors(size, from, to, count, 0, 1);
    else if (vectors <= 2)
        sort_vectors(size, from, to, count, 1, 2);
    else if (vectors <= 4)
        sort_vectors(size, from, to, count, 2, 4);
    else if (vectors <= 8)
        sort_vectors(size, from, to, count, 4, 8);
    else if (vectors <= 12)
        sort_vectors(size, from, to, count, 8, 12);
    else
        sort_vectors(size, from, to, count, 12, MOST_VECTORS);
}

TARGET static void leaf(int size, void *from, void *spare, void *to, int64_t count) {
    (void)spare;
    if (size == 4)
        sort_words(4, from, to, count);
    else
        sort_words(8, from, to, count);
}
#endif

const struct sort_steps *best_sort_steps(void) {
#ifdef __x86_64__
    static const struct sort_steps steps = {
        encode, decode, rank, minima, pack, mask, partition, leaf, (int64_t)MOST_VECTORS * VECTOR_BYTES};
    if (processor_level() == LEVEL_AVX512)
        return &steps;
#endif
    return &portable_sort_steps;
}
