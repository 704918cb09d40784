#include "base/room.h"

#include "base/fail.h"

#include <pthread.h>
#include <sys/mman.h>

enum { SHALLOW = 32 << 10, RESERVE = 48 << 10 };

static _Thread_local uintptr_t alarm_below, stack_end;
static _Thread_local size_t stack_size;

void watch_stack(void) {
    alarm_below = (uintptr_t)__builtin_frame_address(0) - SHALLOW;
}

void unwatch_stack(void) {
    alarm_below = 0;
}

/* Slow on the main thread, so shallow work never asks. */
static void find_stack(void) {
    pthread_attr_t attributes;
    void *end;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    if (!pthread_attr_getstack(&attributes, &end, &stack_size))
        stack_end = (uintptr_t)end;
    pthread_attr_destroy(&attributes);
}

void require_stack(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here >= alarm_below)
        return;
    if (!stack_end)
        find_stack();
    alarm_below = here - stack_end < stack_size ? stack_end + RESERVE : 0; /* a coroutine's stack lies elsewhere */
    if (here < alarm_below)
        fail(LX_UNSUPPORTED, "the program nests too deep to compile on this thread's stack of %zu kB",
             stack_size >> 10);
}

void require_memory(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        fail(LX_MEMORY_ERROR, "out of memory while compiling");
    munmap(trial, bytes);
}
