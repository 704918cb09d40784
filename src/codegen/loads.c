/* Loads. Vectors whose lanes are a few elements apart, and squares that are read across, are loaded whole and
 * shuffled. No byte is read that does not lie between two elements that the program reads. */
#include "codegen/emitter.h"

#include <stdlib.h>
#include <string.h>

enum { REGISTER_PART = 16 /* bytes within which every target shuffles cheaply */ };

bool is_written(const struct emitter *emitter, int64_t buffer) {
    const struct kernel *kernel = emitter->kernel;
    for (int i = 0; kernel && i < kernel->nest.stores.count; i++)
        if (kernel->nest.stores.items[i].buffer->id == buffer)
            return true;
    return false;
}

static bool collect_sure(struct expr *part, void *loads) {
    if (part->op == OP_LOAD)
        PUSH(part->pool->arena, *(struct exprs *)loads, part);
    return part->uses & USES_LOAD && part->op != OP_IF && part->op != OP_REDUCE && part->op != OP_PACK;
}

struct exprs sure_loads(struct pool *pool, struct exprs roots) {
    struct exprs loads = {0};
    exprs_visit(pool, roots, collect_sure, &loads);
    return loads;
}

static bool is_affine(const struct emitter *emitter, struct expr *offset) {
    for (int i = 0; i < emitter->vector.carried.count; i++)
        if (expr_contains(offset, emitter->vector.carried.items[i]))
            return false;
    return expr_slope(offset, emitter->vector.variable);
}

int lane_step(const struct emitter *emitter, struct expr *offset, lx_type type) {
    return is_affine(emitter, offset) ? access_step(offset, emitter->vector.variable, type) : 0;
}

LLVMValueRef from_memory(struct emitter *emitter, LLVMValueRef value, lx_type type) {
    return type == LX_BOOL ? compare(emitter, LLVMIntNE, value, integer_like(value, 0)) : value;
}

LLVMValueRef masked_access(struct emitter *emitter, const char *name, LLVMTypeRef data, LLVMTypeRef pointer,
                           struct operands operands, unsigned at) {
    LLVMTypeRef type = LLVMIntrinsicGetType(emitter->context, LLVMLookupIntrinsicID(name, strlen(name)),
                                            (LLVMTypeRef[]){data, pointer}, 2);
    LLVMValueRef all[5];
    unsigned count = 0;
    for (unsigned i = 0; i < operands.count; i++) {
        if (i == at && LLVMCountParamTypes(type) > operands.count) /* before LLVM 22 */
            all[count++] = LLVMConstInt(integer_bits(emitter, 32, 1), 1, false);
        all[count++] = operands.items[i];
    }
    return intrinsic(emitter, name, data, pointer, (struct operands){count, all});
}

static const struct buffer *buffer_of(const struct emitter *emitter, const struct expr *load) {
    return emitter->module->program->buffers.items[load->value];
}

/* The address at an offset into a load's buffer. The builder is left where the load goes. */
static struct value locate(struct emitter *emitter, const struct expr *load, struct expr *offset, int lanes) {
    struct value address = emit_address(emitter, buffer_of(emitter, load), offset, lanes);
    address.scope = hoist(emitter, is_written(emitter, load->value) ? emitter->scope : address.scope, true);
    return address;
}

enum { REACH = 16 };

/* The sure loads that are fewer than REACH elements from one, by that distance. */
struct row {
    struct expr *places[2 * REACH - 1], **at;
};

static void find_row(const struct emitter *emitter, struct expr *load, struct row *row) {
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

/* Serves, with the same loads, the neighbours that lie in the gaps. */
static void load_strided(struct emitter *emitter, struct expr *expr, int step, int lanes) {
    struct row row;
    find_row(emitter, expr, &row);
    int width = abs(step), low = 1 - width;
    while (!row.at[low])
        low++;
    int high = low + width - 1;
    while (!row.at[high])
        high--;
    int before = step < 0 ? (lanes - 1) * width : 0, span = (lanes - 1) * width + high - low + 1;
    struct expr *start = expr_offset(expr->operands[0], (low - before) * types[expr->type].size);
    struct value address = locate(emitter, expr, start, 1);
    LLVMValueRef all = load_span(emitter, expr->type, address.llvm, span, lanes);
    int whole = span / lanes * lanes, picks[lanes];
    for (int member = low; member <= high; member++) {
        for (int lane = 0; lane < lanes; lane++) {
            int place = before + member - low + lane * step;
            picks[lane] = place < whole ? place : place + whole + lanes - span;
        }
        if (!row.at[member])
            continue;
        LLVMValueRef value = step == 1 ? all : shuffle(emitter, all, NULL, picks, lanes);
        remember(emitter, row.at[member], lanes,
                 (struct value){from_memory(emitter, value, expr->type), address.scope});
    }
}

/* Zips the rows of each small square, until it is transposed within a part of a register. */
static void transpose_parts(struct emitter *emitter, LLVMValueRef *rows, int side, int part) {
    int picks[REACH];
    for (int round = 1; round < part; round *= 2) {
        LLVMValueRef before[REACH];
        memcpy((void *)before, (void *)rows, sizeof *rows * (size_t)side);
        for (int i = 0; i < side; i++) {
            for (int lane = 0; lane < side; lane++)
                picks[lane] = lane / part * part + lane % part / 2 + i % 2 * part / 2 + lane % 2 * side;
            int from = i / part * part + i % part / 2;
            rows[i] = shuffle(emitter, before[from], before[from + part / 2], picks, side);
        }
    }
}

static void transpose(struct emitter *emitter, LLVMValueRef *rows, int side, int size) {
    int part = REGISTER_PART / size < side ? REGISTER_PART / size : side, picks[2][REACH];
    transpose_parts(emitter, rows, side, part);
    for (int distance = part; distance < side; distance *= 2) {
        for (int lane = 0; lane < side; lane++) {
            picks[0][lane] = lane & distance ? side + lane - distance : lane;
            picks[1][lane] = picks[0][lane] + distance;
        }
        for (int i = 0; i < side; i++) {
            if (i & distance)
                continue;
            LLVMValueRef upper = rows[i], lower = rows[i + distance];
            rows[i] = shuffle(emitter, upper, lower, picks[0], side);
            rows[i + distance] = shuffle(emitter, upper, lower, picks[1], side);
        }
    }
}

/* Returns false unless as many neighbours as there are lanes lie side by side. */
static bool load_square(struct emitter *emitter, struct expr *expr, int side) {
    struct row row;
    find_row(emitter, expr, &row);
    int low = 0;
    while (low > 1 - side && row.at[low - 1])
        low--;
    for (int i = 0; i < side; i++)
        if (!row.at[low + i])
            return false;
    struct expr *corner = row.at[low]->operands[0];
    LLVMValueRef stride = emit_value(emitter, expr_slope(corner, emitter->vector.variable), 1).llvm, rows[REACH];
    struct value address = locate(emitter, expr, corner, 1);
    for (int i = 0; i < side; i++) {
        rows[i] = read_memory(emitter, memory_type(emitter, expr->type, side), address.llvm);
        address.llvm = displace(emitter, address.llvm, stride);
    }
    transpose(emitter, rows, side, types[expr->type].size);
    for (int i = 0; i < side; i++)
        remember(emitter, row.at[low + i], side,
                 (struct value){from_memory(emitter, rows[i], expr->type), address.scope});
    return true;
}

static struct value gather(struct emitter *emitter, struct expr *expr, int lanes) {
    struct value addresses = locate(emitter, expr, expr->operands[0], lanes);
    LLVMTypeRef type = memory_type(emitter, expr->type, lanes);
    LLVMValueRef all = LLVMConstAllOnes(llvm_type(emitter, LX_BOOL, lanes));
    LLVMValueRef value = masked_access(emitter, "llvm.masked.gather", type, LLVMTypeOf(addresses.llvm),
                                       OPERANDS(addresses.llvm, all, LLVMGetPoison(type)), 1);
    return (struct value){from_memory(emitter, value, expr->type), addresses.scope};
}

struct value emit_load(struct emitter *emitter, struct expr *expr, int lanes) {
    struct expr *offset = expr->operands[0];
    if (lanes == 1) {
        struct value address = locate(emitter, expr, offset, 1);
        LLVMValueRef value = read_memory(emitter, memory_type(emitter, expr->type, 1), address.llvm);
        return (struct value){from_memory(emitter, value, expr->type), address.scope};
    }
    int step = lane_step(emitter, offset, expr->type);
    bool square = lanes >= 4 && lanes <= REACH && !(lanes & (lanes - 1)) && is_affine(emitter, offset);
    if (step)
        load_strided(emitter, expr, step, lanes);
    else if (!square || !load_square(emitter, expr, lanes))
        return gather(emitter, expr, lanes);
    return recall(emitter, expr, lanes);
}
