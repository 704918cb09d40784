/* Loads. A vector whose lanes are a few elements apart is loaded whole and shuffled. No byte is read that does not lie
 * between two elements that the program reads. */
#include "codegen/emitter.h"

#include <stdlib.h>

bool is_written(const struct emitter *emitter, int64_t buffer) {
    const struct kernel *kernel = emitter->kernel;
    return kernel && (nest_writes(&kernel->nest, buffer) || (kernel->nest.stage && kernel->nest.stage->id == buffer));
}

static bool collect_sure(struct expr *part, void *loads) {
    if (part->op == OP_LOAD)
        PUSH(part->pool->arena, *(struct exprs *)loads, part);
    if (part->op == OP_AHEAD)
        expr_visit(part->operands[0], collect_sure, loads);
    return part->uses & USES_LOAD && part->op != OP_IF && part->op != OP_REDUCE && part->op != OP_PACK &&
           part->op != OP_AHEAD;
}

struct exprs sure_loads(struct pool *pool, struct exprs roots) {
    struct exprs loads = {0};
    exprs_visit(pool, roots, collect_sure, &loads);
    return loads;
}

struct expr *lane_slope(const struct emitter *emitter, struct expr *offset) {
    for (int i = 0; i < emitter->vector.carried.count; i++)
        if (expr_contains(offset, emitter->vector.carried.items[i]))
            return NULL;
    return expr_slope(offset, emitter->vector.variable);
}

int lane_step(const struct emitter *emitter, struct expr *offset, lx_type type) {
    return lane_slope(emitter, offset) ? access_step(offset, emitter->vector.variable, type) : 0;
}

LLVMValueRef from_memory(struct emitter *emitter, LLVMValueRef value, lx_type type) {
    return type == LX_BOOL ? compare(emitter, LLVMIntNE, value, integer_like(value, 0)) : value;
}

static const struct buffer *buffer_of(const struct emitter *emitter, const struct expr *load) {
    return emitter->module->program->buffers.items[load->value];
}

struct value locate(struct emitter *emitter, const struct expr *load, struct expr *offset) {
    struct value address = emit_address(emitter, buffer_of(emitter, load), offset, 1);
    address.scope = hoist(emitter, is_written(emitter, load->value) ? emitter->scope : address.scope, true);
    return address;
}

void find_row(const struct emitter *emitter, struct expr *load, struct row *row) {
    *row = (struct row){.at = row->places + REACH - 1};
    row->at[0] = load;
    int size = types[load->type].size;
    for (int i = 0; i < emitter->neighbours.count; i++) {
        struct expr *other = emitter->neighbours.items[i];
        if (other->value != load->value || other->type != load->type || other->variables != load->variables)
            continue;
        struct expr *gap = expr_subtract(other->operands[0], load->operands[0]);
        if (is_constant(gap) && gap->value % size == 0 && llabs(gap->value / size) < REACH)
            row->at[gap->value / size] = other;
    }
}

/* Loads `span` elements as whole vectors, the last of which may overlap the one before. */
static LLVMValueRef load_span(struct emitter *emitter, lx_type type, LLVMValueRef address, int span, int lanes) {
    if (span % lanes == 0)
        return read_memory(emitter, memory_type(emitter, type, span), address);
    LLVMValueRef pieces[LARGEST_STEP];
    int count = span / lanes + 1;
    for (int i = 0; i < count; i++) {
        int first = i < count - 1 ? i * lanes : span - lanes;
        LLVMValueRef place = displace(emitter, address, word(emitter, first * types[type].size));
        pieces[i] = read_memory(emitter, memory_type(emitter, type, lanes), place);
    }
    return end_to_end(emitter, pieces, count);
}

/* Element `member` of each group of `width`, a power of two. Narrow pairs are halves of wider integers, which pack in
 * fewer steps than they shuffle, and those steps are shared among the members. */
static LLVMValueRef member_of_groups(struct emitter *emitter, LLVMValueRef all, int size, int member, int width) {
    for (; width > 1; width /= 2, member /= 2) {
        int pairs = lanes_of(all) / 2;
        all = reinterpret(emitter, all, integer_bits(emitter, 16 * size, pairs));
        all = member % 2 ? binary(emitter, LLVMLShr, all, integer_like(all, 8 * size)) : all;
        all = LLVMBuildTrunc(emitter->builder, all, integer_bits(emitter, 8 * size, pairs), "");
    }
    return all;
}

/* Serves, with the same loads, the neighbours that lie in the gaps. */
static void load_strided(struct emitter *emitter, struct expr *expr, int step, int lanes) {
    struct row row;
    find_row(emitter, expr, &row);
    int width = abs(step), low = 1 - width, size = types[expr->type].size;
    while (!row.at[low])
        low++;
    int high = low + width - 1;
    while (!row.at[high])
        high--;
    int before = step < 0 ? (lanes - 1) * width : 0, span = (lanes - 1) * width + high - low + 1;
    struct expr *start = expr_offset(expr->operands[0], (low - before) * size);
    struct value address = locate(emitter, expr, start);
    LLVMValueRef all = load_span(emitter, expr->type, address.llvm, span, lanes);
    int whole = span / lanes * lanes, picks[lanes];
    bool packs = size <= 2 && span == step * lanes && !(step & (step - 1)) && !emitter->vector.rejoins;
    for (int member = low; member <= high; member++) {
        for (int lane = 0; lane < lanes; lane++) {
            int place = before + member - low + lane * step;
            picks[lane] = place < whole ? place : place + whole + lanes - span;
        }
        if (!row.at[member])
            continue;
        LLVMValueRef value = step == 1 || packs ? member_of_groups(emitter, all, size, member - low, step)
                                                : shuffle(emitter, all, NULL, picks, lanes);
        remember(emitter, row.at[member], lanes,
                 (struct value){from_memory(emitter, value, expr->type), address.scope});
    }
}

/* Whether a load and its neighbours are whole parts of registers, which transpose in fewer shuffles. */
static bool fills_rows(const struct emitter *emitter, struct expr *load, int step, int lanes) {
    int width = REGISTER_PART / types[load->type].size, low = 0, high = 0;
    if (width != 4 || abs(step) < width || lanes % width || emitter->module->machine->processor.vector_bytes != 32)
        return false;
    struct row row;
    find_row(emitter, load, &row);
    while (low > -width && row.at[low - 1])
        low--;
    while (high < width && row.at[high + 1])
        high++;
    return high - low + 1 >= width;
}

struct value emit_load(struct emitter *emitter, struct expr *expr, int lanes) {
    struct expr *offset = expr->operands[0];
    if (lanes == 1) {
        struct value address = locate(emitter, expr, offset);
        LLVMValueRef value = read_memory(emitter, memory_type(emitter, expr->type, 1), address.llvm);
        return (struct value){from_memory(emitter, value, expr->type), address.scope};
    }
    int step = lane_step(emitter, offset, expr->type);
    if (step && !fills_rows(emitter, expr, step, lanes))
        load_strided(emitter, expr, step, lanes);
    else
        gather(emitter, expr, lanes);
    return recall(emitter, expr, lanes);
}

struct value emit_ahead(struct emitter *emitter, const struct expr *expr, int lanes) {
    const struct expr *wanted = expr->operands[1];
    struct value address = emit_address(emitter, buffer_of(emitter, wanted), wanted->operands[0], 1);
    int step = lanes > 1 ? lane_step(emitter, wanted->operands[0], wanted->type) * types[wanted->type].size : 0;
    int reach = step ? abs(step) * lanes - 1 : 0;
    LLVMValueRef zero = LLVMConstNull(integer_bits(emitter, 32, 1));
    hoist(emitter, address.scope, false);
    for (int line = 0; line < reach + CACHE_LINE; line += CACHE_LINE) {
        int64_t bytes = line < reach ? line : reach;
        LLVMValueRef place = displace(emitter, address.llvm, word(emitter, step < 0 ? -bytes : bytes));
        apply(emitter, "llvm.prefetch", OPERANDS(place, zero, integer_like(zero, 3), integer_like(zero, 1)));
    }
    return emit_value(emitter, expr->operands[0], lanes);
}
