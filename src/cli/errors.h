/* How the command ends when something is wrong. */
#ifndef LAZIX_CLI_ERRORS_H
#define LAZIX_CLI_ERRORS_H

#include <lazix/lazix.h>

enum { EXIT_ERROR = 1, EXIT_USAGE = 2 };

/* Prints "lazix: " and the message, and exits. */
_Noreturn void quit(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Quits with the library's message unless the status is LX_OK. */
void quit_unless_ok(lx_context *context, lx_status status);

/* Zeroed memory and formatted text, which last as long as the process. These quit if memory runs out. */
void *allocate_or_quit(size_t count, size_t size);
char *format_or_quit(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
