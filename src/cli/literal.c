#include "cli/literal.h"

#include "cli/errors.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool found(lx_array *number, lx_type type, const void *value) {
    size_t size = (size_t)lx_type_size(type);
    *number = (lx_array){.data = memcpy(allocate_or_quit(1, size), value, size), .type = type, .flags = LX_WEAK};
    return true;
}

static bool read_integer(const char *text, lx_array *number) {
    const char *digits = text + (*text == '-' || *text == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    char *end;
    errno = 0;
    uint64_t size = strtoull(digits, &end, digits[0] == '0' && tolower(digits[1]) == 'x' ? 16 : 10);
    if (*end)
        return false;
    if (errno || (*text == '-' && size > (uint64_t)INT64_MAX + 1))
        quit(EXIT_ERROR, "the integer %s does not fit in 64 bits", text);
    uint64_t bits = *text == '-' ? -size : size;
    return found(number, *text != '-' && size > INT64_MAX ? LX_U64 : LX_I64, &bits);
}

/* Reads 1.5, 2j, 1+2j or (1+2j). */
static bool read_inexact(const char *text, lx_array *number) {
    const char *first = text + (*text == '('), *closing = *text == '(' ? "j)" : "j";
    char *second, *end;
    double parts[2] = {strtod(first, &second), 0};
    if (second == first)
        return false;
    if (!*second && first == text)
        return found(number, LX_F64, parts);
    if (strcmp(second, closing) == 0)
        return found(number, LX_C128, (double[]){0, parts[0]});
    parts[1] = strtod(second, &end);
    return (*second == '+' || *second == '-') && strcmp(end, closing) == 0 && found(number, LX_C128, parts);
}

bool literal_read(const char *text, lx_array *number) {
    bool truth = strcasecmp(text, "true") == 0;
    if (truth || strcasecmp(text, "false") == 0)
        return found(number, LX_BOOL, &truth);
    char *plain = format_or_quit("%s", text), *next = plain;
    for (const char *at = text; *at; at++)
        if (*at != '_' || at == text || !isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[1]))
            *next++ = *at;
    *next = 0;
    bool is_number = read_integer(plain, number) || read_inexact(plain, number);
    free(plain);
    return is_number;
}
