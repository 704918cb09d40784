#include "cli/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void quit(int exit_status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("lazix: ", stderr);
    vfprintf(stderr, format, values);
    fputs(exit_status == EXIT_USAGE ? "\nSee 'lazix --help'.\n" : "\n", stderr);
    va_end(values);
    exit(exit_status);
}

/* The library's messages start with a place in the source, which editors find only at the start of a line. */
void quit_unless_ok(lx_context *context, lx_status status) {
    if (status == LX_OK)
        return;
    fprintf(stderr, "%s\n", lx_message(context));
    exit(EXIT_ERROR);
}

void *allocate_or_quit(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        quit(EXIT_ERROR, "out of memory");
    return memory;
}

char *format_or_quit(const char *format, ...) {
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        quit(EXIT_ERROR, "out of memory");
    return text;
}
