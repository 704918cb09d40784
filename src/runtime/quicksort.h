/* Sorts unsigned words, moving them to and fro between two arrays. */
#ifndef LAZIX_RUNTIME_QUICKSORT_H
#define LAZIX_RUNTIME_QUICKSORT_H

#include "runtime/sort_steps.h"

#include <lazix/array.h>

/* Sorting a word costs about as much as moving this many bytes. */
enum { WORK_PER_WORD = 64 };

struct sorter {
    const struct sort_steps *steps;
    const lx_host *host;
    int threads; /* for one row */
};

/* Puts the lowest `limit` words first, in order, and the others after them. `spare` has room for as many. */
void quicksort(const struct sorter *sorter, int size, void *words, void *spare, int64_t count, int64_t limit);

#endif
