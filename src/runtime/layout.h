/* Questions about where an array's bytes lie. */
#ifndef LAZIX_RUNTIME_LAYOUT_H
#define LAZIX_RUNTIME_LAYOUT_H

#include <lazix/array.h>
#include <stdbool.h>

/* The bytes [low, high). */
struct span {
    uintptr_t low, high;
};

struct span array_span(const lx_array *array);

/* Each of these may answer true when it cannot tell, but never false when bytes are shared. */
bool arrays_meet(const lx_array *a, const lx_array *b);
bool array_meets_bytes(const lx_array *array, const void *start, int64_t bytes);
bool array_meets_itself(const lx_array *array);

/* The number of elements, or -1 if that or any size is negative or past the limit. */
int64_t count_elements(int64_t rank, const int64_t *shape);
int64_t array_bytes(const lx_array *array);
bool array_is_contiguous(const lx_array *array);
void array_set_contiguous(lx_array *array);
/* As lx_array_of. */
void array_describe(lx_array *array, void *data, lx_type type, int rank, const int64_t *shape);
/* Copies the elements of an array that has this layout but lies at `from`, to `to` in C order. */
void array_pack(const lx_array *layout, const void *from, void *to);

#endif
