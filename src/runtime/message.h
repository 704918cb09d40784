/* The messages of generated code. */
#ifndef LAZIX_RUNTIME_MESSAGE_H
#define LAZIX_RUNTIME_MESSAGE_H

#include <stddef.h>
#include <stdint.h>

/* Fills in a format as `fail` in runtime/abi.h says. What does not fit is left off. */
void message_format(char *message, size_t size, const char *format, const int64_t *values);

#endif
