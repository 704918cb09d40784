#include "runtime/layout.h"

#include "ir/type.h"

#include <string.h>

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

struct span array_span(const lx_array *array) {
    struct span span = {(uintptr_t)array->data, (uintptr_t)array->data + (uintptr_t)types[array->type].size};
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 0)
            return (struct span){0};
        *(array->strides[axis] < 0 ? &span.low : &span.high) +=
            (uint64_t)array->strides[axis] * (uint64_t)(array->shape[axis] - 1);
    }
    return span;
}

static bool spans_meet(struct span a, struct span b) {
    return a.low < b.high && b.low < a.high;
}

/* How far past its lowest byte an array reaches, once whole periods are taken out of each stride. */
static uint64_t reach_within(const lx_array *array, uint64_t period) {
    uint64_t reach = (uint64_t)types[array->type].size;
    for (int axis = 0; axis < array->rank; axis++)
        reach += magnitude(array->strides[axis]) % period * (uint64_t)(array->shape[axis] - 1);
    return reach;
}

/* Columns of one table, or the keys and values of one cache, interleave without meeting: within some stride of one
 * of them, each keeps to a part of its own. */
static bool interleave(const lx_array *a, const lx_array *b, uint64_t distance, const lx_array *periods) {
    for (int axis = 0; axis < periods->rank; axis++) {
        uint64_t period = magnitude(periods->strides[axis]);
        if (period && reach_within(a, period) <= distance % period &&
            reach_within(b, period) <= period - distance % period)
            return true;
    }
    return false;
}

bool arrays_meet(const lx_array *a, const lx_array *b) {
    struct span first = array_span(a), second = array_span(b);
    if (!spans_meet(first, second))
        return false;
    if (second.low < first.low)
        return arrays_meet(b, a);
    return !interleave(a, b, second.low - first.low, a) && !interleave(a, b, second.low - first.low, b);
}

bool array_meets_bytes(const lx_array *array, const void *start, int64_t bytes) {
    return spans_meet(array_span(array), (struct span){(uintptr_t)start, (uintptr_t)start + (uintptr_t)bytes});
}

/* It does not if each stride steps past all that the smaller strides reach. */
bool array_meets_itself(const lx_array *array) {
    bool meets = false;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 0)
            return false;
        uint64_t stride = magnitude(array->strides[axis]), reach = (uint64_t)types[array->type].size;
        for (int other = 0; other < array->rank; other++)
            if (other != axis && magnitude(array->strides[other]) <= stride)
                reach += magnitude(array->strides[other]) * (uint64_t)(array->shape[other] - 1);
        meets |= array->shape[axis] > 1 && stride < reach;
    }
    return meets;
}

int64_t count_elements(int64_t rank, const int64_t *shape) {
    int64_t count = 1;
    for (int64_t axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0 || shape[axis] > MAX_ELEMENTS)
            return -1;
        if (__builtin_mul_overflow(count, shape[axis], &count))
            count = INT64_MAX;
    }
    return count > MAX_ELEMENTS ? -1 : count;
}

int64_t array_bytes(const lx_array *array) {
    uint64_t bytes = (uint64_t)types[array->type].size;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= (uint64_t)array->shape[axis];
    return (int64_t)bytes;
}

/* The first of the trailing axes that together are one run of bytes, and the length of that run. */
static int contiguous_from(const lx_array *array, int64_t *run) {
    int axis = array->rank;
    for (*run = types[array->type].size; axis && (array->strides[axis - 1] == *run || array->shape[axis - 1] == 1);)
        *run *= array->shape[--axis];
    return axis;
}

bool array_is_contiguous(const lx_array *array) {
    int64_t run;
    return !contiguous_from(array, &run);
}

void array_set_contiguous(lx_array *array) {
    uint64_t stride = (uint64_t)types[array->type].size;
    for (int axis = array->rank; axis--; stride *= (uint64_t)array->shape[axis])
        array->strides[axis] = (int64_t)stride;
}

static char *pack_from(const lx_array *layout, int axis, int outer_axes, size_t run, const char *from, char *to) {
    if (axis == outer_axes)
        return (char *)memcpy(to, from, run) + run;
    for (int64_t i = 0; i < layout->shape[axis]; i++)
        to = pack_from(layout, axis + 1, outer_axes, run, from + i * layout->strides[axis], to);
    return to;
}

void array_pack(const lx_array *layout, const void *from, void *to) {
    int64_t run;
    int outer_axes = contiguous_from(layout, &run);
    if (array_bytes(layout))
        pack_from(layout, 0, outer_axes, (size_t)run, from, to);
}

void array_describe(lx_array *array, void *data, lx_type type, int rank, const int64_t *shape) {
    *array = (lx_array){.data = data, .type = type, .rank = rank};
    if ((unsigned)type >= LX_TYPE_COUNT || (unsigned)rank > LX_MAX_RANK)
        return; /* a call will refuse it */
    for (int axis = 0; axis < rank; axis++)
        array->shape[axis] = shape[axis];
    array_set_contiguous(array);
}
