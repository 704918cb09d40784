#include "ir/syntax.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_FLAGS {"read_only", "weak", "scalar", "shared", "ragged"}

const struct kind_syntax kind_syntax[NODE_KIND_COUNT] = {
    [NODE_PARAMETER] = {"parameter", 0, 0, .flags = ARRAY_FLAGS},
    [NODE_CONSTANT] = {"constant", 0, .most = 0},
    [NODE_EMPTY] = {"empty", 0, .most = 0},
    [NODE_INDEX] = {"index", 0, 0, .expr = "value"},
    [NODE_VIEW] = {"view", 1, .most = 1},
    [NODE_TRANSPOSE] = {"transpose", 1, .most = 1},
    [NODE_APPLY] = {"apply", 1, .most = 3},
    [NODE_PIECEWISE] = {"piecewise", 2, 2, .expr = "if"},
    [NODE_CHOOSE] = {"choose", 2, 2, .expr = "if"},
    [NODE_REFUSE] = {"refuse", 1, .most = 1},
    [NODE_RELOAD] = {"reload", 2, .most = 2},
    [NODE_GATHER] = {"gather", 1, MAX_OPERANDS, .flags = {"optional", NULL, "exact"}},
    [NODE_INDEX_PUT] = {"index_put", 2, MAX_OPERANDS, .flags = {"unique", "drop", "exact"}},
    [NODE_SET_VALUE] = {"set_value", 2, .most = 2},
    [NODE_REDUCE] = {"reduce", 1, 1, .number = "axes", .flags = {"in_order"}},
    [NODE_SEGMENT_REDUCE] = {"segment_reduce", 3, .most = 3},
    [NODE_SCAN] = {"scan", 1, 1, .number = "axis"},
    [NODE_SEGMENT_SCAN] = {"segment_scan", 2, 2, .number = "block"},
    [NODE_COUNT] = {"count", 1, .most = 1},
    [NODE_NONZERO] = {"nonzero", 1, .most = 1},
    [NODE_SEGMENTS] = {"segments", 1, .most = 1},
    [NODE_WITHIN] = {"within", 3, .most = 3},
    [NODE_SEARCH] = {"search", 2, 2, .flags = {"right"}},
    [NODE_SORT] = {"sort", 1, 1, .flags = {"positions"}},
    [NODE_GUARD] = {"guard", 0, 0, .expr = "that"},
    [NODE_CHECK] = {"check", 0, 0, .number = "status", .expr = "that"},
    [NODE_CHECK_INDEX] = {"check_index", 1, 1, .expr = "size"},
    [NODE_UPDATE] = {"update", 1, 1, .number = "argument"},
    [NODE_RESULT] = {"result", 1, 2, .expr = "when", .flags = ARRAY_FLAGS},
};

const char *const symbol_words[] = {
    [SYMBOL_SIZE] = "shape",  [SYMBOL_STRIDE] = "strides",  [SYMBOL_INT] = "value",
    [SYMBOL_VALUE] = "value", [SYMBOL_COUNTED] = "counted", [SYMBOL_FIELD] = "field",
};

const struct infix infixes[OP_COUNT] = {
    [OP_OR] = {"|", BINDS_OR},
    [OP_AND] = {"&", BINDS_AND},
    [OP_EQUAL] = {"==", BINDS_COMPARISON},
    [OP_LESS] = {"<", BINDS_COMPARISON},
    [OP_LESS_EQUAL] = {"<=", BINDS_COMPARISON},
    [OP_PRODUCT] = {"*", BINDS_PRODUCT},
    [OP_QUOTIENT] = {"//", BINDS_PRODUCT},
    [OP_REMAINDER] = {"%", BINDS_PRODUCT},
};

lx_type implied_type(enum op op, lx_type last_operand) {
    return infixes[op].precedence == BINDS_COMPARISON ? LX_BOOL : last_operand;
}

bool expr_has_axes(const struct node *node) {
    return node->kind == NODE_INDEX || node->kind == NODE_PIECEWISE;
}

struct exprs map_axes(const struct node *node) {
    if (node->kind == NODE_VIEW)
        return node->shape;
    if (node->kind == NODE_SET_VALUE && !node->frame.count && node->count == 2)
        return node->operands[1]->shape;
    return node->frame;
}

bool is_identifier(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return length && !name[length] && name[0] > '9';
}

bool is_axis_name(const char *name) {
    return name[0] == 'i' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
}

union real {
    uint64_t bits;
    float f32;
    double f64;
};

/* The host program may have chosen a locale with a decimal comma. The C locale takes no allocation. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    freelocale(uselocale(before));
}

static bool real_parse(const char *word, lx_type type, uint64_t *bits) {
    union real real = {0};
    char *end;
    locale_t before = enter_c_locale();
    if (type == LX_F32)
        real.f32 = strtof(word, &end);
    else
        real.f64 = strtod(word, &end);
    leave_c_locale(before);
    *bits = real.bits;
    return end > word && !*end;
}

static bool real_print(struct text *text, lx_type type, uint64_t bits) {
    union real real = {bits};
    for (int digits = 6; digits <= 17; digits++) {
        char word[32];
        uint64_t again;
        locale_t before = enter_c_locale();
        snprintf(word, sizeof word, "%.*g", digits, type == LX_F32 ? real.f32 : real.f64);
        leave_c_locale(before);
        if (real_parse(word, type, &again) && again == bits) {
            text_print(text, "%s", word);
            return true;
        }
    }
    return false;
}

static int unused_bits(lx_type type) {
    return types[type].size < 8 ? 64 - 8 * types[type].size : 0;
}

void element_print(struct text *text, lx_type type, uint64_t bits) {
    int unused = unused_bits(type);
    bits = bits << unused >> unused;
    if (type == LX_BOOL)
        text_print(text, "%s", bits ? "true" : "false");
    else if (is_signed(type))
        text_print(text, "%" PRId64, (int64_t)(bits << unused) >> unused);
    else if (is_integer(type))
        text_print(text, "%" PRIu64, bits);
    else if ((type != LX_F32 && type != LX_F64) || !real_print(text, type, bits))
        text_print(text, "0x%" PRIx64, bits);
}

bool element_parse(const char *word, lx_type type, uint64_t *bits) {
    if (type == LX_BOOL) {
        *bits = !strcmp(word, "true");
        return *bits || !strcmp(word, "false");
    }
    bool as_bits = is_float(type) && !strncmp(word, "0x", 2);
    if (!as_bits && !is_integer(type))
        return (type == LX_F32 || type == LX_F64) && real_parse(word, type, bits);
    char *end;
    errno = 0;
    *bits = is_signed(type) ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, as_bits ? 16 : 10);
    int unused = unused_bits(type);
    bool fits = is_signed(type) ? (int64_t)(*bits << unused) >> unused == (int64_t)*bits
                                : *bits << unused >> unused == *bits && word[0] != '-';
    return fits && !errno && end > word && !*end;
}
