/* The steps that turn keys into words and back: plain loops, which the compiler vectorises. A file includes this to
 * have them for the instruction set that its TARGET names. */
#ifndef LAZIX_RUNTIME_SORT_KEYS_H
#define LAZIX_RUNTIME_SORT_KEYS_H

#include "runtime/sort_steps.h"

#ifndef TARGET
#define TARGET
#endif

/* Flipping a float's sign, and a negative one's other bits too, gives its order. Negative NaNs are then the lowest,
 * and subtracting how many there are wraps them round to the top. Each width computes in its own type, for the lanes.
 */
#define KEY_LOOPS(bits, key, stored, word)                                                                             \
    ALWAYS_INLINE key encode_##bits(struct key_format format, key value) {                                             \
        key sign = (key)format.sign, rest = format.infinity ? (key)(sign - 1) : 0;                                     \
        key negative = (key)(0 - (key)(value >> (bits - 1)));                                                          \
        return (key)((key)(value ^ sign ^ (negative & rest)) - (key)(rest - (key)format.infinity));                    \
    }                                                                                                                  \
    ALWAYS_INLINE key rank_##bits(struct key_format format, key value) {                                               \
        key magnitude = value & (format.infinity ? (key)(format.sign - 1) : (key)(-1));                                \
        key largest = format.infinity ? (key)format.infinity : (key)(-1);                                              \
        key nan = (key)(0 - (key)(magnitude > largest)), nonzero = (key)(0 - (key)(magnitude != 0));                   \
        return encode_##bits(format, value & nonzero) | nan;                                                           \
    }                                                                                                                  \
    TARGET static void encode_all_##bits(struct key_format format, const stored *keys, word *words, int64_t count) {   \
        for (int64_t i = 0; i < count; i++)                                                                            \
            words[i] = encode_##bits(format, keys[i]);                                                                 \
    }                                                                                                                  \
    TARGET static void decode_all_##bits(struct key_format format, const word *words, stored *keys, int64_t count) {   \
        key sign = (key)format.sign, rest = format.infinity ? (key)(sign - 1) : 0;                                     \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            key value = (key)((key)words[i] + (key)(rest - (key)format.infinity)) ^ sign;                              \
            keys[i] = value ^ ((key)(0 - (key)(value >> (bits - 1))) & rest);                                          \
        }                                                                                                              \
    }                                                                                                                  \
    TARGET static struct bounds rank_all_##bits(struct key_format format, const stored *keys, word64 *words,           \
                                                int64_t count) {                                                       \
        key low = (key)(-1), high = 0;                                                                                 \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            key rank = rank_##bits(format, keys[i]);                                                                   \
            low = rank < low ? rank : low;                                                                             \
            high = rank > high ? rank : high;                                                                          \
            words[i] = rank;                                                                                           \
        }                                                                                                              \
        return (struct bounds){low, high};                                                                             \
    }                                                                                                                  \
    TARGET static void minima_##bits(struct key_format format, const stored *keys, word64 *words, int64_t groups) {    \
        for (int64_t group = 0; group < groups; group++, keys += MINIMUM_GROUP) {                                      \
            key low = (key)(-1);                                                                                       \
            for (int i = 0; i < MINIMUM_GROUP; i++) {                                                                  \
                key rank = rank_##bits(format, keys[i]);                                                               \
                low = rank < low ? rank : low;                                                                         \
            }                                                                                                          \
            words[group] = low;                                                                                        \
        }                                                                                                              \
    }

KEY_LOOPS(8, uint8_t, uint8_t, word32)
KEY_LOOPS(16, uint16_t, word16, word32)
KEY_LOOPS(32, uint32_t, word32, word32)
KEY_LOOPS(64, uint64_t, word64, word64)

#define BY_WIDTH(loop, format, ...)                                                                                    \
    (format.size == 1   ? loop##_8(format, __VA_ARGS__)                                                                \
     : format.size == 2 ? loop##_16(format, __VA_ARGS__)                                                               \
     : format.size == 4 ? loop##_32(format, __VA_ARGS__)                                                               \
                        : loop##_64(format, __VA_ARGS__))

TARGET static void encode(struct key_format format, const void *keys, void *words, int64_t count) {
    BY_WIDTH(encode_all, format, keys, words, count);
}

TARGET static void decode(struct key_format format, const void *words, void *keys, int64_t count) {
    BY_WIDTH(decode_all, format, words, keys, count);
}

TARGET static struct bounds rank(struct key_format format, const void *keys, void *words, int64_t count) {
    return BY_WIDTH(rank_all, format, keys, words, count);
}

TARGET static void minima(struct key_format format, const void *keys, void *words, int64_t groups) {
    BY_WIDTH(minima, format, keys, words, groups);
}

TARGET static void pack(struct packing packing, const void *ranks, void *words, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        uint64_t prefix = (word_at(8, ranks, i) - packing.low) >> packing.dropped;
        set_word(8, words, i, prefix << packing.position_bits | (uint64_t)i);
    }
}

TARGET static void mask(const void *words, void *positions, int64_t count, uint64_t bits) {
    for (int64_t i = 0; i < count; i++)
        set_word(8, positions, i, word_at(8, words, i) & bits);
}

#endif
