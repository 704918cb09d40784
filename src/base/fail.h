/* Errors inside the compiler. All memory there belongs to arenas, so an error can jump straight to the entry point. */
#ifndef LAZIX_BASE_FAIL_H
#define LAZIX_BASE_FAIL_H

#include "base/message.h"

#include <lazix/array.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Runs work(closure), and returns the status of the first fail() within it. Calls may nest. */
lx_status attempt(void (*work)(void *closure), void *closure);

/* Sets the thread's message and leaves the innermost attempt(). The old message may be one of the arguments. */
_Noreturn void fail(lx_status status, const char *format, ...) PRINTF_LIKE(2);

/* Sets the thread's message and returns `status`, for code outside attempt(). */
lx_status report(lx_status status, const char *format, ...) PRINTF_LIKE(2);

#endif
