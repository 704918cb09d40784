/* Sorting for any processor: a radix sort from the most significant digit that differs. */
#include "runtime/sort_keys.h"

enum { MOST_DIGIT_BITS = 11, LONGEST_INSERTION = 20 };

ALWAYS_INLINE int64_t partition_words(int size, const void *from, void *to, int64_t count, uint64_t pivot) {
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = word_at(size, from, i);
        set_word(size, to, below, word);
        set_word(size, to, count - 1 - (i - below), word);
        below += word < pivot;
    }
    return below;
}

static int64_t partition(int size, const void *from, void *to, int64_t count, uint64_t pivot) {
    return size == 4 ? partition_words(4, from, to, count, pivot) : partition_words(8, from, to, count, pivot);
}

ALWAYS_INLINE void insert_all(int size, const void *from, void *to, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = word_at(size, from, i);
        int64_t place = i;
        for (; place && word_at(size, to, place - 1) > word; place--)
            set_word(size, to, place, word_at(size, to, place - 1));
        set_word(size, to, place, word);
    }
}

static void leaf(int size, void *from, void *spare, void *to, int64_t count);

/* Short buckets are left to one insertion sort over the whole, in which no word has far to go. */
ALWAYS_INLINE void radix_sort(int size, char *from, char *spare, void *to, int64_t count) {
    uint64_t low = UINT64_MAX, high = 0;
    for (int64_t i = 0; count > LONGEST_INSERTION && i < count; i++) {
        uint64_t word = word_at(size, from, i);
        low = word < low ? word : low;
        high = word > high ? word : high;
    }
    if (low >= high) {
        insert_all(size, from, to, count);
        return;
    }
    int bits = bit_length((uint64_t)count) < MOST_DIGIT_BITS ? bit_length((uint64_t)count) : MOST_DIGIT_BITS;
    int shift = bit_length(high - low) > bits ? bit_length(high - low) - bits : 0;
    int64_t buckets = (int64_t)((high - low) >> shift) + 1, next[buckets];
    memset(next, 0, sizeof next);
    for (int64_t i = 0; i < count; i++)
        next[(word_at(size, from, i) - low) >> shift]++;
    for (int64_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        start += next[bucket];
        next[bucket] = start - next[bucket];
    }
    for (int64_t i = 0; i < count; i++)
        set_word(size, spare, next[(word_at(size, from, i) - low) >> shift]++, word_at(size, from, i));
    for (int64_t bucket = 0, start = 0; shift && bucket < buckets; start = next[bucket++])
        if (next[bucket] - start > LONGEST_INSERTION)
            leaf(size, spare + start * size, from + start * size, spare + start * size, next[bucket] - start);
    insert_all(size, spare, to, count);
}

static void leaf(int size, void *from, void *spare, void *to, int64_t count) {
    if (size == 4)
        radix_sort(4, from, spare, to, count);
    else
        radix_sort(8, from, spare, to, count);
}

const struct sort_steps portable_sort_steps = {encode, decode, rank, minima, pack, mask, partition, leaf, INT64_MAX};
