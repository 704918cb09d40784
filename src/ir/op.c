#include "ir/op.h"

#define OP_ROW(op, name, operands) [op] = {name, operands},
const struct op_info ops[OP_COUNT] = {[OP_NONE] = {"none", 0}, ELEMENT_OPS(OP_ROW) EXPRESSION_OPS(OP_ROW)};
