/* Finds the elements of a TensorProto: raw bytes, a typed list, or another file. */
#include "frontend/onnx/model.h"
#include "ir/expr.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

lx_type onnx_type(const struct onnx_model *model, int64_t code) {
    static const char *const others[] = {
        [8] = "string",      [18] = "float8e4m3fnuz", [20] = "float8e5m2fnuz", [21] = "uint4", [22] = "int4",
        [23] = "float4e2m1", [24] = "float8e8m0",     [25] = "uint2",          [26] = "int2",
    };
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        if (types[type].onnx_code == code)
            return type;
    if (code > 0 && code < COUNT(others) && others[code])
        fail(LX_UNSUPPORTED, "%s: %s tensors are not supported", model->file, others[code]);
    fail(LX_UNSUPPORTED, "%s: tensors of ONNX data type %lld are not supported", model->file, (long long)code);
}

static _Noreturn void reject(const struct onnx_model *model, const Onnx__TensorProto *tensor, const char *why) {
    fail(LX_SYNTAX_ERROR, "%s: tensor '%s' %s", model->file, or_empty(tensor->name), why);
}

static size_t element_count(const struct onnx_model *model, const Onnx__TensorProto *tensor) {
    if (tensor->n_dims > LX_MAX_RANK)
        reject(model, tensor, "has more than 32 axes");
    int64_t without_zeros = 1, count = 1;
    for (size_t axis = 0; axis < tensor->n_dims; axis++) {
        int64_t size = tensor->dims[axis];
        if (size < 0 || size > MAX_ELEMENTS / without_zeros)
            reject(model, tensor, "has an impossible shape");
        without_zeros *= size ? size : 1;
        count *= size;
    }
    return (size_t)count;
}

/* The typed lists hold each element, or each part of a complex one, in the low bytes of an item. */
static ProtobufCBinaryData packed(struct arena *arena, const void *items, size_t count, size_t item_size, size_t size) {
    uint8_t *bytes = arena_allocate(arena, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * size, (const char *)items + i * item_size, size);
    return (ProtobufCBinaryData){count * size, bytes};
}

static ProtobufCBinaryData listed_data(struct arena *arena, const Onnx__TensorProto *tensor, lx_type type) {
    size_t size = (size_t)types[type].size;
    switch (type) {
    case LX_F32:
    case LX_C64: return packed(arena, tensor->float_data, tensor->n_float_data, 4, 4);
    case LX_F64:
    case LX_C128: return packed(arena, tensor->double_data, tensor->n_double_data, 8, 8);
    case LX_I64: return packed(arena, tensor->int64_data, tensor->n_int64_data, 8, size);
    case LX_U32:
    case LX_U64: return packed(arena, tensor->uint64_data, tensor->n_uint64_data, 8, size);
    default: return packed(arena, tensor->int32_data, tensor->n_int32_data, 4, size);
    }
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external_data; i++)
        if (strcmp(or_empty(tensor->external_data[i]->key), key) == 0)
            return tensor->external_data[i]->value;
    return NULL;
}

static int64_t external_number(const struct onnx_model *model, const Onnx__TensorProto *tensor, const char *key,
                               int64_t otherwise) {
    const char *text = external_entry(tensor, key);
    char *end = NULL;
    long long number = text ? strtoll(text, &end, 10) : otherwise;
    if (text && (end == text || *end || number < 0))
        reject(model, tensor, "has external data with a bad offset or length");
    return number;
}

/* Links are resolved before the comparison, so that neither they nor ".." lead out of the model's folder. */
static const char *external_path(struct arena *arena, const struct onnx_model *model, const Onnx__TensorProto *tensor) {
    const char *location = or_empty(external_entry(tensor, "location")), *slash = strrchr(model->file, '/');
    const char *folder = arena_format(arena, "%.*s.", slash ? (int)(slash - model->file) + 1 : 0, model->file);
    const char *outside = arena_format(arena, "has external data outside the model's folder: '%s'", location);
    if (*location == '/')
        reject(model, tensor, outside);
    char root[PATH_MAX], path[PATH_MAX];
    if (!realpath(folder, root) || !realpath(arena_format(arena, "%s/%s", folder, location), path))
        fail(LX_IO_ERROR, "%s: cannot read external data '%s': %s", model->file, location, strerror(errno));
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || path[length] != '/')
        reject(model, tensor, outside);
    return arena_format(arena, "%s", path);
}

static bool read_exactly(const char *path, int64_t offset, ProtobufCBinaryData into) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < into.len; done += got > 0 ? (size_t)got : 0)
        got = pread(file, into.data + done, into.len - done, offset + (int64_t)done);
    close(file);
    return done == into.len;
}

static ProtobufCBinaryData external_data(struct arena *arena, const struct onnx_model *model,
                                         const Onnx__TensorProto *tensor, int64_t bytes) {
    const char *path = external_path(arena, model, tensor);
    int64_t offset = external_number(model, tensor, "offset", 0);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        reject(model, tensor, "has external data that is not in a plain file");
    if (external_number(model, tensor, "length", bytes) != bytes || status.st_size - offset < bytes)
        reject(model, tensor, "has external data that does not fit its shape; the file may be cut short");
    ProtobufCBinaryData data = {(size_t)bytes, arena_allocate(arena, (size_t)bytes)};
    if (!read_exactly(path, offset, data))
        fail(LX_IO_ERROR, "%s: cannot read external data '%s': %s", model->file, path, strerror(errno));
    return data;
}

void onnx_load_tensor(struct arena *arena, const struct onnx_model *model, Onnx__TensorProto *tensor) {
    lx_type type = onnx_type(model, tensor->data_type);
    size_t bytes = element_count(model, tensor) * (size_t)types[type].size;
    if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        tensor->raw_data = external_data(arena, model, tensor, (int64_t)bytes);
    else if (!tensor->raw_data.len)
        tensor->raw_data = listed_data(arena, tensor, type);
    if (tensor->raw_data.len != bytes)
        reject(model, tensor, "has data that does not fit its shape");
    for (size_t i = 0; type == LX_BOOL && i < bytes; i++)
        tensor->raw_data.data[i] = tensor->raw_data.data[i] != 0;
}

lx_array onnx_array(const struct onnx_model *model, const Onnx__TensorProto *tensor) {
    return lx_array_of(tensor->raw_data.data, onnx_type(model, tensor->data_type), (int)tensor->n_dims, tensor->dims);
}
