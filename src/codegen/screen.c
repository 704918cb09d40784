/* Quick tests that the usual arguments pass. The runtime's exact checks take as long as a whole small call, so the
 * entry asks for those only when one of these fails. */
#include "codegen/emitter.h"

#include <stddef.h>

enum { ELEMENT_BITS = 48, MOST_SCREENED = 64 /* arguments */ };
_Static_assert(MAX_ELEMENTS == (int64_t)1 << ELEMENT_BITS && LX_CPU == 0, "for may_be_invalid");

static LLVMValueRef either(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b) {
    return a ? binary(emitter, LLVMOr, a, b) : b;
}

static LLVMValueRef address(struct emitter *emitter, int number) {
    return argument_field(emitter, emitter->word, number, offsetof(lx_array, data));
}

LLVMValueRef may_be_invalid(struct emitter *emitter, struct exprs ranks) {
    if (ranks.count > MOST_SCREENED)
        return LLVMConstAllOnes(llvm_type(emitter, LX_BOOL, 1));
    LLVMValueRef odd = word(emitter, 0), addresses = NULL;
    for (int number = 0; number < ranks.count; number++) {
        int rank = (int)ranks.items[number]->value;
        LLVMValueRef sizes = NULL,
                     device = argument_field(emitter, integer_bits(emitter, 32, 1), number, offsetof(lx_array, device));
        for (int axis = 0; axis < rank; axis++)
            sizes = either(emitter, sizes,
                           argument_field(emitter, emitter->word, number,
                                          offsetof(lx_array, shape[0]) + sizeof(int64_t) * (size_t)axis));
        if (sizes)
            odd = either(emitter, odd, binary(emitter, LLVMLShr, sizes, word(emitter, ELEMENT_BITS / rank)));
        odd = either(emitter, odd, LLVMBuildZExt(emitter->builder, device, emitter->word, ""));
        addresses = either(emitter, addresses, binary(emitter, LLVMSub, address(emitter, number), word(emitter, 1)));
    }
    if (addresses) /* only the null address has turned negative */
        odd = either(emitter, odd, binary(emitter, LLVMLShr, addresses, word(emitter, 63)));
    return compare(emitter, LLVMIntNE, odd, word(emitter, 0));
}

/* Two spans meet if each starts before the other ends, and so if both differences are negative. */
LLVMValueRef may_overlap(struct emitter *emitter, const char *written, struct exprs bytes) {
    LLVMValueRef meet = word(emitter, 0), *ends = NEW(emitter->pool->arena, LLVMValueRef, bytes.count);
    for (int a = 0; a < bytes.count; a++) {
        LLVMValueRef length = root_value(emitter, expanded(emitter, bytes.items[a]), 1);
        ends[a] = binary(emitter, LLVMAdd, address(emitter, a), length);
        for (int b = 0; b < a; b++)
            if (written[a] == 'w' || written[b] == 'w')
                meet = either(emitter, meet,
                              binary(emitter, LLVMAnd, binary(emitter, LLVMSub, address(emitter, a), ends[b]),
                                     binary(emitter, LLVMSub, address(emitter, b), ends[a])));
    }
    return compare(emitter, LLVMIntSLT, meet, word(emitter, 0));
}
