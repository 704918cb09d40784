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

/* Places from `first` up to `last`, which may reach past either end of the words. */
struct window {
    int64_t first, last;
};

/* Puts the wanted places in order, with lower words before them and higher ones after. `spare` has room for as many. */
void quicksort(const struct sorter *sorter, int size, void *words, void *spare, int64_t count, struct window wanted);

#endif
