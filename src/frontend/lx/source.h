/* The text of a .lx file, and errors that point into it. */
#ifndef LAZIX_FRONTEND_LX_SOURCE_H
#define LAZIX_FRONTEND_LX_SOURCE_H

#include "base/arena.h"

struct source {
    const char *file;
    const char *text; /* has no BOM, each of its lines ends in \n alone, and a NUL follows the last */
    LIST(int) line_starts;
};

/* Copies the text. Fails if it is too long or is not text. */
struct source *source_create(struct arena *arena, const char *text, size_t length, const char *file);

/* The line of a position in the text, counted from 1. */
int source_line(const struct source *source, int position);

/* Fails with the file, line, column and message, and under them the line with a caret. */
_Noreturn void source_fail(const struct source *source, int position, lx_status status, const char *format, ...)
    PRINTF_LIKE(4);

#endif
