#include "base/fail.h"

#include "base/room.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local jmp_buf *innermost;
static _Thread_local lx_status failure;

lx_status attempt(void (*work)(void *closure), void *closure) {
    jmp_buf here;
    jmp_buf *outer = innermost;
    if (!outer)
        watch_stack();
    innermost = &here;
    if (!setjmp(here)) {
        work(closure);
        failure = LX_OK;
    }
    innermost = outer;
    if (!outer)
        unwatch_stack();
    return failure;
}

static void set_message(const char *format, va_list values) {
    char text[MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, values);
    memcpy(thread_message(), text, strlen(text) + 1);
}

void fail(lx_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    set_message(format, values);
    va_end(values);
    failure = status;
    longjmp(*innermost, 1);
}

lx_status report(lx_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    set_message(format, values);
    va_end(values);
    return status;
}
