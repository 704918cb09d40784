#include "ir/type.h"

const struct type_info types[LX_TYPE_COUNT] = {
    [LX_BOOL] = {"bool", "bool", 1, CLASS_BOOL, 0, 9},
    [LX_I8] = {"i8", "int8", 1, CLASS_SIGNED, 0, 3},
    [LX_I16] = {"i16", "int16", 2, CLASS_SIGNED, 0, 5},
    [LX_I32] = {"i32", "int32", 4, CLASS_SIGNED, 0, 6},
    [LX_I64] = {"i64", "int64", 8, CLASS_SIGNED, 0, 7},
    [LX_U8] = {"u8", "uint8", 1, CLASS_UNSIGNED, 0, 2},
    [LX_U16] = {"u16", "uint16", 2, CLASS_UNSIGNED, 0, 4},
    [LX_U32] = {"u32", "uint32", 4, CLASS_UNSIGNED, 0, 12},
    [LX_U64] = {"u64", "uint64", 8, CLASS_UNSIGNED, 0, 13},
    [LX_F16] = {"f16", "float16", 2, CLASS_FLOAT, 10, 10},
    [LX_BF16] = {"bf16", "bfloat16", 2, CLASS_FLOAT, 7, 16},
    [LX_F32] = {"f32", "float32", 4, CLASS_FLOAT, 23, 1},
    [LX_F64] = {"f64", "float64", 8, CLASS_FLOAT, 52, 11},
    [LX_C64] = {"c64", "complex64", 8, CLASS_COMPLEX, 0, 14},
    [LX_C128] = {"c128", "complex128", 16, CLASS_COMPLEX, 0, 15},
    [LX_F8E4M3FN] = {"f8e4m3fn", "float8_e4m3fn", 1, CLASS_FLOAT, 3, 17},
    [LX_F8E5M2] = {"f8e5m2", "float8_e5m2", 1, CLASS_FLOAT, 2, 19},
};
