/* A bitonic network that sorts up to MOST_VECTORS vectors in registers. A file includes this once it has defined
 * `vector`, VECTOR_BYTES, VECTOR_STEP and these steps, in which `size` is the bytes in a word:
 *
 *   load(size, from, count), store(size, to, count, words)   the first `count` lanes; others load as the largest word
 *   order(size, &low, &high)                                 the lesser and the greater of each lane
 *   swap_lanes(size, words, flip)                            lane i gets lane i ^ flip
 *   blend(size, a, b, bit)                                   lane i is b's if i & bit, else a's
 *   zip(size, &a, &b)                                        a0 b0 a1 b1 ...
 *
 * Words are numbered down the vectors first and across the lanes second. Most exchanges are between near neighbours,
 * and so need no shuffle. */
#ifndef LAZIX_RUNTIME_SORT_NETWORK_H
#define LAZIX_RUNTIME_SORT_NETWORK_H

#define UNROLLED _Pragma("GCC unroll 16")

enum { MOST_VECTORS = 16, MOST_LEVELS = 8 };

/* Orders each word with the one whose number differs by `flip`, of which `top` is the highest bit. */
VECTOR_STEP void exchange(int size, vector *words, int used, int flip, int top) {
    int across = flip / used, upper = top / used;
    UNROLLED for (int i = 0; i < MOST_VECTORS; i++) {
        int other = i ^ flip % used;
        if (i >= used || other < i)
            continue;
        if (!across) {
            order(size, &words[i], &words[other]);
            continue;
        }
        vector low = words[i], high = swap_lanes(size, words[other], across);
        order(size, &low, &high);
        words[i] = blend(size, low, high, upper);
        if (other != i)
            words[other] = swap_lanes(size, blend(size, high, low, upper), across);
    }
}

/* Moves the vector's bit of each word's number from the top to the bottom. */
VECTOR_STEP void zip_halves(int size, vector *words, int used) {
    vector zipped[MOST_VECTORS];
    UNROLLED for (int i = 0; i < MOST_VECTORS; i += 2) {
        if (i >= used)
            continue;
        zipped[i] = words[i / 2];
        zipped[i + 1] = words[(i + used) / 2];
        zip(size, &zipped[i], &zipped[i + 1]);
    }
    UNROLLED for (int i = 0; i < MOST_VECTORS; i++) {
        if (i < used)
            words[i] = zipped[i];
    }
}

/* More than half of the `used` vectors hold words. */
VECTOR_STEP void sort_vectors(int size, const char *from, char *to, int count, int used) {
    int lanes = VECTOR_BYTES / size;
    vector words[MOST_VECTORS];
    UNROLLED for (int i = 0; i < MOST_VECTORS; i++) {
        if (i < used)
            words[i] = load(size, from + i * VECTOR_BYTES, i < used / 2 ? lanes : count - i * lanes);
    }
    UNROLLED for (int level = 0; level < MOST_LEVELS; level++) {
        UNROLLED for (int step = MOST_LEVELS - 1; step >= 0; step--) {
            if (step <= level && 1 << level < used * lanes)
                exchange(size, words, used, step == level ? (2 << step) - 1 : 1 << step, 1 << step);
        }
    }
    UNROLLED for (int level = 0; level < MOST_LEVELS; level++) {
        if (1 << level < used)
            zip_halves(size, words, used);
    }
    UNROLLED for (int i = 0; i < MOST_VECTORS; i++) {
        if (i < used / 2 || (i < used && i * lanes < count))
            store(size, to + i * VECTOR_BYTES, i < used / 2 ? lanes : count - i * lanes, words[i]);
    }
}

VECTOR_STEP void sort_words(int size, const void *from, void *to, int count) {
    int vectors = (count * size + VECTOR_BYTES - 1) / VECTOR_BYTES;
    if (vectors <= 1)
        sort_vectors(size, from, to, count, 1);
    else if (vectors <= 2)
        sort_vectors(size, from, to, count, 2);
    else if (vectors <= 4)
        sort_vectors(size, from, to, count, 4);
    else if (vectors <= 8)
        sort_vectors(size, from, to, count, 8);
    else
        sort_vectors(size, from, to, count, MOST_VECTORS);
}

TARGET static void leaf(int size, void *from, void *spare, void *to, int64_t count) {
    (void)spare;
    if (size == 4)
        sort_words(4, from, to, (int)count);
    else
        sort_words(8, from, to, (int)count);
}

#endif
