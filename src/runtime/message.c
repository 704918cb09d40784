#include "runtime/message.h"

#include "ir/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool skip(const char **format, const char *field) {
    bool found = !strncmp(*format, field, strlen(field));
    *format += found ? strlen(field) : 0;
    return found;
}

static const char *type_name(int64_t type) {
    return type >= 0 && type < LX_TYPE_COUNT ? types[type].numpy_name : "an unknown type";
}

void message_format(char *message, size_t size, const char *format, const int64_t *values) {
    *message = '\0';
    for (size_t length = 0; *format && length < size;) {
        if (skip(&format, "{}"))
            length += (size_t)snprintf(message + length, size - length, "%" PRId64, *values++);
        else if (skip(&format, "{u}"))
            length += (size_t)snprintf(message + length, size - length, "%" PRIu64, (uint64_t)*values++);
        else if (skip(&format, "{t}"))
            length += (size_t)snprintf(message + length, size - length, "%s", type_name(*values++));
        else
            length += (size_t)snprintf(message + length, size - length, "%c", skip(&format, "{{") ? '{' : *format++);
    }
}
