/* Counted loops, for statements and for reductions. */
#include "codegen/emitter.h"

static void run_body(struct emitter *emitter, const struct repetition *repetition, LLVMValueRef position) {
    struct vector outer = emitter->vector;
    if (repetition->lanes > 1)
        emitter->vector = (struct vector){repetition->variable, .lanes = repetition->lanes};
    remember(emitter, repetition->variable, 1, (struct value){position, emitter->scope});
    repetition->body(emitter, repetition->closure);
    emitter->vector = outer;
    build_in(emitter, emitter->scope);
}

void repeat(struct emitter *emitter, struct repetition repetition) {
    struct expr *length = expr_subtract(repetition.end, repetition.begin);
    if (repetition.written_out) {
        for (int step = 0; step < length->value; step++) {
            LLVMValueRef position = root_value(emitter, expr_offset(repetition.begin, step), 1);
            scope_open(emitter, SCOPE_LOOP);
            run_body(emitter, &repetition, position);
            join(emitter, scope_close(emitter));
        }
        return;
    }
    LLVMValueRef begin = root_value(emitter, repetition.begin, 1), end = root_value(emitter, repetition.end, 1);
    LLVMValueRef last = repetition.last ? root_value(emitter, repetition.last, 1) : NULL;
    LLVMValueRef counter = loop_open(emitter);
    run_body(emitter, &repetition, last ? apply(emitter, "llvm.smin", OPERANDS(counter, last)) : counter);
    LLVMValueRef next = LLVMBuildNSWAdd(emitter->builder, counter, word(emitter, repetition.lanes), "");
    bool once = proves_less_equal(repetition.end, expr_offset(repetition.begin, repetition.lanes));
    loop_close(emitter, counter, begin, next,
               once ? LLVMConstNull(llvm_type(emitter, LX_BOOL, 1)) : compare(emitter, LLVMIntSLT, next, end));
}

void repeat_if_any(struct emitter *emitter, struct repetition repetition) {
    LLVMValueRef any = guard_open(emitter, expr_less(repetition.begin, repetition.end));
    if (!any)
        return;
    repeat(emitter, repetition);
    guard_close(emitter, any);
}

struct expr *vectors_end(struct expr *begin, struct expr *end, int lanes) {
    struct expr *length = expr_max(expr_subtract(end, begin), expr_int(end->pool, 0));
    return expr_add(begin, expr_scale(expr_quotient(length, expr_int(end->pool, lanes)), lanes));
}
