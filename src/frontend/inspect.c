/* The public entry points that say what a value is. Each accepts the NULL of a failed builder. */
#include "frontend/storage.h"

#include <string.h>

lx_kind lx_value_kind(const lx_value *value) {
    return value ? value->kind : LX_KIND_NONE;
}

lx_type lx_value_type(const lx_value *value) {
    return value ? value->type : LX_BOOL;
}

int lx_value_length(const lx_value *value) {
    return !value ? 0 : is_numeric(value) || value->ragged ? rank_of(value) : value->count;
}

lx_value *lx_value_item(const lx_value *value, int item) {
    return value && item >= 0 && item < value->count ? value->items[item] : NULL;
}

const char *lx_value_string(const lx_value *value) {
    return value ? value->string : NULL;
}

int lx_value_assignments(const lx_value *value) {
    return value && value->storage ? value->storage->assignments : 0;
}

bool lx_value_constant(const lx_value *value, void *out) {
    if (!value || (value->kind != LX_KIND_NUMBER && value->kind != LX_KIND_SCALAR))
        return false;
    uint64_t bits = value->expr ? (uint64_t)value->expr->value : (uint64_t)value->wide;
    const void *data = &bits;
    if (value->storage)
        data = value->storage->node->kind == NODE_CONSTANT ? value->storage->node->data : NULL;
    else if (value->expr ? !is_constant(value->expr) : value->wide != bits)
        data = NULL;
    if (data)
        memcpy(out, data, (size_t)types[value->type].size);
    return data;
}
