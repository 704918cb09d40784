#include "cli/npy.h"

#include <stdio.h>
#include <string.h>

enum { MAGIC_LENGTH = 6, ALIGNMENT = 64 };

static const char magic[] = "\x93NUMPY";
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char *const type_codes[LX_TYPE_COUNT] = {
    [LX_BOOL] = "b1", [LX_I8] = "i1",  [LX_I16] = "i2", [LX_I32] = "i4",   [LX_I64] = "i8",
    [LX_U8] = "u1",   [LX_U16] = "u2", [LX_U32] = "u4", [LX_U64] = "u8",   [LX_F16] = "f2",
    [LX_F32] = "f4",  [LX_F64] = "f8", [LX_C64] = "c8", [LX_C128] = "c16",
};
static const char damaged[] = "its header is damaged";

/* Reads the header, which is a Python dict. */
struct header {
    const char *at, *end;
    lx_array *array;
    bool swapped, fortran_order;
};

static bool accept(struct header *header, const char *word) {
    while (header->at < header->end && *header->at && strchr(" \t\r\n", *header->at))
        header->at++;
    bool seen = (size_t)(header->end - header->at) >= strlen(word) && memcmp(header->at, word, strlen(word)) == 0;
    header->at += seen ? strlen(word) : 0;
    return seen;
}

/* Reads a string, and gives as much of it as fits. */
static bool read_string(struct header *header, char *text, size_t size) {
    if (!accept(header, "'") && !accept(header, "\""))
        return false;
    const char *close = memchr(header->at, header->at[-1], (size_t)(header->end - header->at));
    if (!close)
        return false;
    size_t length = (size_t)(close - header->at) < size ? (size_t)(close - header->at) : size - 1;
    memcpy(text, header->at, length);
    text[length] = 0;
    header->at = close + 1;
    return true;
}

static const char *read_type(struct header *header) {
    char description[8];
    if (!read_string(header, description, sizeof description))
        return accept(header, "[") ? "it holds records; save each field as an array of its own" : damaged;
    const char *code = description + (*description && strchr("<>|=", *description));
    header->swapped = *description == (native_order == '<' ? '>' : '<');
    for (lx_type type = 0; type < LX_TYPE_COUNT; type++)
        if (type_codes[type] && strcmp(code, type_codes[type]) == 0) {
            header->array->type = type;
            return NULL;
        }
    if (*code == 'O')
        return "it holds pickled Python objects, not numbers";
    if (*code == 'V')
        return "it holds raw bytes, as a saved bfloat16 or fp8 array does; save it as float32";
    return "its elements are not bools, integers, floats of up to 64 bits or complex numbers of up to 128";
}

static const char *read_shape(struct header *header) {
    lx_array *array = header->array;
    if (!accept(header, "("))
        return damaged;
    for (array->rank = 0; !accept(header, ")"); array->rank++) {
        if (array->rank == LX_MAX_RANK)
            return "it has more than 32 axes";
        const char *first = header->at;
        int64_t size = 0;
        for (; header->at < header->end && *header->at >= '0' && *header->at <= '9'; header->at++)
            if (__builtin_mul_overflow(size, 10, &size) || __builtin_add_overflow(size, *header->at - '0', &size))
                return damaged;
        if (header->at == first)
            return damaged;
        array->shape[array->rank] = size;
        accept(header, "L"); /* as Python 2 wrote them */
        accept(header, ",");
    }
    return NULL;
}

static const char *read_order(struct header *header) {
    header->fortran_order = accept(header, "True");
    return header->fortran_order || accept(header, "False") ? NULL : damaged;
}

static const char *read_header(struct header *header) {
    static const struct {
        const char *key, *(*read)(struct header *header);
    } fields[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    enum { FIELD_COUNT = sizeof fields / sizeof *fields };
    unsigned seen = 0;
    if (!accept(header, "{"))
        return damaged;
    for (; !accept(header, "}"); accept(header, ",")) {
        char key[16];
        if (!read_string(header, key, sizeof key) || !accept(header, ":"))
            return damaged;
        int field = 0;
        while (field < FIELD_COUNT && strcmp(key, fields[field].key) != 0)
            field++;
        const char *problem = field < FIELD_COUNT ? fields[field].read(header) : damaged;
        if (problem)
            return problem;
        seen |= 1U << field;
    }
    return seen == (1U << FIELD_COUNT) - 1 ? NULL : damaged;
}

/* Gives an array the strides of a file, and returns its bytes, or -1 if they overflow. */
static int64_t lay_out(lx_array *array, bool fortran_order) {
    int64_t stride = lx_type_size(array->type);
    bool empty = false;
    for (int i = 0; i < array->rank; i++) {
        int axis = fortran_order ? i : array->rank - 1 - i;
        array->strides[axis] = stride;
        empty |= array->shape[axis] == 0;
        if (array->shape[axis] && __builtin_mul_overflow(stride, array->shape[axis], &stride))
            return -1;
    }
    return empty ? 0 : stride;
}

#define SWAP_EACH(bits, data, length)                                                                                  \
    for (char *at = (data); at < (data) + (length); at += (bits) / 8) {                                                \
        uint##bits##_t word;                                                                                           \
        memcpy(&word, at, sizeof word);                                                                                \
        word = __builtin_bswap##bits(word);                                                                            \
        memcpy(at, &word, sizeof word);                                                                                \
    }

static void swap_bytes(char *data, int64_t length, lx_type type) {
    switch (lx_type_size(type) / (type == LX_C64 || type == LX_C128 ? 2 : 1)) {
    case 2: SWAP_EACH(16, data, length) break;
    case 4: SWAP_EACH(32, data, length) break;
    case 8: SWAP_EACH(64, data, length) break;
    }
}

static const char *check_magic(struct bytes contents) {
    if (contents.length == 0)
        return "it is empty";
    if (contents.length >= 2 && memcmp(contents.data, "PK", 2) == 0)
        return "it is a zip archive, such as .npz; unzip it and name the .npy files";
    if (*contents.data == '\x80')
        return "it is a pickle; save the array with numpy.save";
    if (memcmp(contents.data, magic, contents.length < MAGIC_LENGTH ? contents.length : MAGIC_LENGTH) != 0)
        return "it is not a .npy file; save the array with numpy.save";
    return NULL;
}

const char *npy_decode(struct bytes contents, lx_array *array) {
    static const char truncated[] = "it is truncated";
    const char *problem = check_magic(contents);
    if (problem || contents.length < MAGIC_LENGTH + 6)
        return problem ? problem : truncated;
    const unsigned char *version = (unsigned char *)contents.data + MAGIC_LENGTH;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return "its format version is not 1.0, 2.0 or 3.0";
    size_t length_bytes = version[0] == 1 ? 2 : 4, begin = MAGIC_LENGTH + 2 + length_bytes, end = begin;
    for (size_t i = 0; i < length_bytes; i++)
        end += (size_t)version[2 + i] << 8 * i;
    if (end > contents.length)
        return truncated;

    *array = (lx_array){.data = contents.data + end};
    struct header header = {.at = contents.data + begin, .end = contents.data + end, .array = array};
    if ((problem = read_header(&header)))
        return problem;
    int64_t length = lay_out(array, header.fortran_order);
    if (length < 0 || (size_t)length > contents.length - end)
        return length < 0 ? "its shape is too large" : truncated;
    if (header.swapped)
        swap_bytes(array->data, length, array->type);
    return NULL;
}

static bool is_laid_out(const lx_array *array, bool fortran_order) {
    lx_array dense = *array;
    int64_t length = lay_out(&dense, fortran_order);
    for (int axis = 0; axis < array->rank && length > 0; axis++)
        if (array->shape[axis] > 1 && array->strides[axis] != dense.strides[axis])
            return false;
    return length >= 0;
}

bool npy_is_dense(const lx_array *array) {
    return is_laid_out(array, false) || is_laid_out(array, true);
}

bool npy_encode(const lx_array *array, char header[NPY_HEADER_SIZE], struct bytes parts[2]) {
    enum { PREFIX = MAGIC_LENGTH + 4 };
    if (!type_codes[array->type])
        return false;
    int length = PREFIX;
    length += sprintf(header + length, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                      lx_type_size(array->type) == 1 ? '|' : native_order, type_codes[array->type],
                      is_laid_out(array, false) ? "False" : "True");
    for (int axis = 0; axis < array->rank; axis++)
        length += sprintf(header + length, "%s%lld", axis ? ", " : "", (long long)array->shape[axis]);
    length += sprintf(header + length, "%s), }", array->rank == 1 ? "," : "");
    length += sprintf(header + length, "%*s\n", ALIGNMENT - 1 - length % ALIGNMENT, "");
    memcpy(header, magic, MAGIC_LENGTH);
    memcpy(header + MAGIC_LENGTH, (unsigned char[]){1, 0, (length - PREFIX) & 0xFF, (length - PREFIX) >> 8}, 4);
    lx_array dense = *array;
    parts[0] = (struct bytes){header, (size_t)length};
    parts[1] = (struct bytes){array->data, (size_t)lay_out(&dense, false)};
    return true;
}
