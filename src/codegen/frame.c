/* Where the host keeps addresses and numbers. Each starts on the stack of the function that first needs it, and moves
 * to the frame, which the parts of a long host share, if a later part needs it too. */
#include "codegen/emitter.h"

struct place {
    LLVMValueRef function, room; /* until it has moved */
    int words, at;
};

static LLVMValueRef in_frame(struct emitter *emitter, int at) {
    LLVMValueRef frame = LLVMBuildIntToPtr(emitter->builder, LLVMGetParam(emitter->function, 1), emitter->pointer, "");
    return displace(emitter, frame, word(emitter, 8 * (int64_t)at));
}

static void move_to_frame(struct emitter *emitter, struct frame *frame, struct place *place) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(emitter->builder);
    struct emitter earlier = emitter_before(emitter->module, place->function);
    LLVMReplaceAllUsesWith(place->room, in_frame(&earlier, frame->words));
    LLVMInstructionEraseFromParent(place->room);
    LLVMPositionBuilderAtEnd(emitter->builder, here);
    *place = (struct place){.words = place->words, .at = frame->words};
    frame->words += place->words;
}

bool has_place(struct frame *frame, const void *key) {
    return *table_at(&frame->places, key);
}

LLVMValueRef place_for(struct emitter *emitter, struct frame *frame, const void *key, LLVMTypeRef type) {
    struct place **slot = (struct place **)table_at(&frame->places, key);
    if (!*slot) {
        int words = LLVMGetTypeKind(type) == LLVMArrayTypeKind ? (int)LLVMGetArrayLength2(type) : 1;
        *slot = NEW(frame->places.arena, struct place, 1);
        **slot = (struct place){emitter->function, local(emitter, type), .words = words};
    }
    struct place *place = *slot;
    if (place->room && place->function != emitter->function)
        move_to_frame(emitter, frame, place);
    return place->room ? place->room : in_frame(emitter, place->at);
}
