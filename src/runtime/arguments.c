#include "runtime/arguments.h"

#include "runtime/layout.h"

const char *descriptor_fault(const lx_array *array) {
    if ((unsigned)array->type >= LX_TYPE_COUNT || (unsigned)array->rank > LX_MAX_RANK)
        return "argument {} has an unknown type, or a rank that is not between 0 and 32";
    int64_t count = count_elements(array->rank, array->shape);
    if (count < 0)
        return "argument {} has a negative size, or more than 2^48 elements";
    if ((unsigned)array->device > LX_CUDA)
        return "argument {} is on an unknown device";
    return count && !array->data ? "argument {} has no data" : NULL;
}

bool arguments_overlap(const struct signature *signature, const lx_array *arguments) {
    int count = signature->parameter_count;
    for (int i = 0; i < count; i++) {
        if (signature->written[i] != 'w')
            continue;
        if (array_meets_itself(&arguments[i]))
            return true;
        for (int other = 0; other < count; other++)
            if (other != i && !(arguments[other].flags & LX_WEAK) && arrays_meet(&arguments[i], &arguments[other]))
                return true;
    }
    return false;
}

bool arguments_aligned(const struct signature *signature, const lx_array *arguments) {
    for (const lx_array *array = arguments; array < arguments + signature->parameter_count; array++) {
        uint64_t bits = (uintptr_t)array->data;
        for (int axis = 0; axis < array->rank; axis++)
            bits |= (uint64_t)array->strides[axis];
        if (array->device == LX_CUDA && bits % (uint64_t)alignment_of_type(array->type))
            return false;
    }
    return true;
}
