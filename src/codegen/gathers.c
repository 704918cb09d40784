/* Vectors whose lanes lie anywhere. Each lane is loaded by itself, which is as fast as a gather instruction at its best
 * and never meets its worst. Neighbours in a row come with the same load, and are then transposed. */
#include "codegen/emitter.h"
#include "ir/polynomial.h"

#include <string.h>

/* A term without what only widens it. */
static struct expr *narrowest(struct emitter *emitter, struct expr *term) {
    for (;; term = term->operands[0]) {
        bool wraps = term->op == OP_CHECKED && term->operands[0]->low < 0;
        if (term->op == OP_CHECKED && term->value && !wraps)
            emit_value(emitter, term, emitter->vector.lanes);
        if (term->op == OP_CAST ? !fits_type(term->operands[0], term->type) || term->operands[0]->type == LX_BOOL
                                : term->op != OP_CHECKED || wraps)
            return term;
    }
}

/* Splits an offset into the part that all lanes share, which is returned, and `*scale` times `*own`. */
static struct expr *split_offset(struct emitter *emitter, struct expr *offset, struct expr **own, int64_t *scale) {
    struct polynomial sum = as_polynomial(&offset);
    struct expr *varying = expr_int(emitter->pool, 0);
    for (int i = 0; i < sum.count; i++)
        if (varies(emitter, sum.terms[i]))
            varying = expr_add(varying, expr_scale(sum.terms[i], sum.coefficients[i]));
    sum = as_polynomial(&varying);
    bool scaled = sum.count == 1 && sum.coefficients[0] > 0 && 8 % sum.coefficients[0] == 0;
    *scale = scaled ? sum.coefficients[0] : 1;
    *own = scaled ? narrowest(emitter, sum.terms[0]) : varying;
    return expr_subtract(offset, varying);
}

/* Lanes leave a vector faster through the stack than one by one. */
static struct value spill(struct emitter *emitter, struct value vector) {
    struct scope *scope = hoist(emitter, vector.scope, false);
    LLVMValueRef slot = local(emitter, LLVMTypeOf(vector.llvm));
    LLVMBuildStore(emitter->builder, vector.llvm, slot);
    return (struct value){slot, scope};
}

/* Returns the scope of the addresses, and leaves the builder there. */
static struct scope *lane_addresses(struct emitter *emitter, const struct expr *load, int lanes,
                                    LLVMValueRef *addresses) {
    struct expr *offset = load->operands[0], *slope = lane_slope(emitter, offset), *own;
    if (slope) {
        LLVMValueRef stride = emit_value(emitter, slope, 1).llvm;
        struct value first = locate(emitter, load, offset);
        for (int lane = 0; lane < lanes; lane++)
            addresses[lane] = lane ? displace(emitter, addresses[lane - 1], stride) : first.llvm;
        return first.scope;
    }
    int64_t scale;
    struct expr *shared = split_offset(emitter, offset, &own, &scale);
    int step = own->op == OP_LOAD ? lane_step(emitter, own->operands[0], own->type) : 0;
    struct value places =
        step ? locate(emitter, own, own->operands[0]) : spill(emitter, emit_value(emitter, own, lanes));
    struct value base = locate(emitter, load, shared);
    struct scope *scope = hoist(emitter, deeper(places.scope, base.scope), true);
    for (int lane = 0; lane < lanes; lane++) {
        LLVMValueRef at =
            displace(emitter, places.llvm, word(emitter, lane * (step ? step : 1) * types[own->type].size));
        LLVMValueRef place = read_memory(emitter, llvm_type(emitter, own->type, 1), at);
        LLVMSetVolatile(place, !step); /* or LLVM would take it from the vector after all */
        place = LLVMBuildIntCast2(emitter->builder, place, emitter->word, is_signed(own->type), "");
        addresses[lane] = displace(emitter, base.llvm, binary(emitter, LLVMMul, place, word(emitter, scale)));
    }
    return scope;
}

/* Transposes each square of `side` lanes that as many vectors hold, by zipping them. */
static void transpose_squares(struct emitter *emitter, LLVMValueRef *rows, int side) {
    int lanes = lanes_of(rows[0]), picks[lanes];
    for (int round = 1; round < side; round *= 2) {
        LLVMValueRef before[REGISTER_PART];
        memcpy((void *)before, (void *)rows, sizeof *rows * (size_t)side);
        for (int i = 0; i < side; i++) {
            for (int lane = 0; lane < lanes; lane++)
                picks[lane] = lane / side * side + lane % side / 2 + i % 2 * side / 2 + lane % 2 * lanes;
            rows[i] = shuffle(emitter, before[i / 2], before[i / 2 + side / 2], picks, lanes);
        }
    }
}

/* Loads `width` elements at each address, and gives a vector for each of them. `side` is a power of two. */
static void load_columns(struct emitter *emitter, lx_type type, const LLVMValueRef *addresses, int lanes, int width,
                         int side, LLVMValueRef *columns) {
    int picks[REGISTER_PART];
    for (int i = 0; i < side; i++)
        picks[i] = i < width ? i : -1;
    for (int i = 0; i < side; i++) {
        LLVMValueRef parts[lanes / side];
        for (int part = 0; part < lanes / side; part++) {
            parts[part] = read_memory(emitter, memory_type(emitter, type, width), addresses[part * side + i]);
            parts[part] = width < side ? shuffle(emitter, parts[part], NULL, picks, side) : parts[part];
        }
        columns[i] = every_nth(emitter, end_to_end(emitter, parts, lanes / side), 0, 1, lanes);
    }
    transpose_squares(emitter, columns, side);
}

static LLVMValueRef load_lanes(struct emitter *emitter, lx_type type, const LLVMValueRef *addresses, int lanes) {
    LLVMValueRef vector = LLVMGetPoison(memory_type(emitter, type, lanes));
    for (int lane = 0; lane < lanes; lane++) {
        LLVMValueRef element = read_memory(emitter, memory_type(emitter, type, 1), addresses[lane]);
        vector = LLVMBuildInsertElement(emitter->builder, vector, element, word(emitter, lane), "");
    }
    return vector;
}

void gather(struct emitter *emitter, struct expr *load, int lanes) {
    struct row row;
    find_row(emitter, load, &row);
    int most = REGISTER_PART / types[load->type].size, low = 0, width = 1, side = 1;
    while (lanes % most)
        most /= 2;
    while (low > 1 - REACH && row.at[low - 1])
        low--;
    low += -low / most * most;
    while (width < most && row.at[low + width])
        width++;
    while (side < width)
        side *= 2;
    LLVMValueRef addresses[lanes], columns[REGISTER_PART];
    struct scope *scope = lane_addresses(emitter, row.at[low], lanes, addresses);
    if (width == 1)
        columns[0] = load_lanes(emitter, load->type, addresses, lanes);
    else
        load_columns(emitter, load->type, addresses, lanes, width, side, columns);
    for (int i = 0; i < width; i++)
        remember(emitter, row.at[low + i], lanes, (struct value){from_memory(emitter, columns[i], load->type), scope});
}
