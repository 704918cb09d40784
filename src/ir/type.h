/* What there is to know about an element type. */
#ifndef LAZIX_IR_TYPE_H
#define LAZIX_IR_TYPE_H

#include <lazix/array.h>
#include <stdbool.h>

/* No array has more elements than this, or a longer axis. */
#define MAX_ELEMENTS ((int64_t)1 << 48)

enum type_class { CLASS_BOOL, CLASS_SIGNED, CLASS_UNSIGNED, CLASS_FLOAT, CLASS_COMPLEX };

struct type_info {
    const char *name;       /* "f32" */
    const char *numpy_name; /* "float32" */
    int size;
    enum type_class class;
    int fraction_bits; /* floats: the stored bits of the significand */
    int onnx_code;     /* its TensorProto.DataType */
};

extern const struct type_info types[LX_TYPE_COUNT];

static inline bool is_integer(lx_type type) {
    return types[type].class == CLASS_SIGNED || types[type].class == CLASS_UNSIGNED;
}

static inline bool is_signed(lx_type type) {
    return types[type].class == CLASS_SIGNED;
}

static inline bool is_float(lx_type type) {
    return types[type].class == CLASS_FLOAT;
}

static inline bool is_complex(lx_type type) {
    return types[type].class == CLASS_COMPLEX;
}

/* A float that is stored in fewer than 32 bits, and computed with as f32. */
static inline bool is_narrow_float(lx_type type) {
    return is_float(type) && types[type].size < 4;
}

/* The type of a complex number's parts. */
static inline lx_type part_type(lx_type type) {
    return type == LX_C64 ? LX_F32 : LX_F64;
}

static inline int alignment_of_type(lx_type type) {
    return types[is_complex(type) ? part_type(type) : type].size;
}

/* The integer type of 1, 2, 4 or 8 bytes. */
static inline lx_type integer_type(int size, bool with_sign) {
    return (lx_type)((with_sign ? LX_I8 : LX_U8) + __builtin_ctz((unsigned)size));
}

#endif
