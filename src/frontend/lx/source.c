#include "frontend/lx/source.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SOURCE_MIB = 8, SHOWN_AROUND_CARET = 100, REASON_SIZE = 1024 };

struct source *source_create(struct arena *arena, const char *text, size_t length, const char *file) {
    if (length > (size_t)MAX_SOURCE_MIB << 20)
        fail(LX_UNSUPPORTED, "%s: the source is longer than the limit of %d MiB", file, MAX_SOURCE_MIB);
    if (memchr(text, 0, length))
        fail(LX_SYNTAX_ERROR, "%s: the source holds a NUL byte; it must be text in UTF-8", file);

    struct source *source = NEW(arena, struct source, 1);
    char *clean = NEW(arena, char, length + 2);
    int count = 0;
    PUSH(arena, source->line_starts, 0);
    for (size_t i = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; i < length; i++) {
        if (text[i] == '\r' && i + 1 < length && text[i + 1] == '\n')
            continue;
        clean[count++] = text[i] == '\r' ? '\n' : text[i];
        if (clean[count - 1] == '\n' && i + 1 < length)
            PUSH(arena, source->line_starts, count);
    }
    if (count == 0 || clean[count - 1] != '\n')
        clean[count] = '\n';
    source->file = arena_format(arena, "%s", file);
    source->text = clean;
    return source;
}

int source_line(const struct source *source, int position) {
    int low = 0, high = source->line_starts.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (source->line_starts.items[middle] <= position)
            low = middle;
        else
            high = middle;
    }
    return low + 1;
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

void source_fail(const struct source *source, int position, lx_status status, const char *format, ...) {
    char reason[REASON_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);

    int line = source_line(source, position), column = 1;
    const char *begin = source->text + source->line_starts.items[line - 1], *end = strchr(begin, '\n');
    const char *caret = source->text + position < end ? source->text + position : end;
    for (const char *at = begin; at < caret; at++)
        column += !continues_character(*at);

    /* A long line is cut around the caret, between characters. */
    while (caret - begin > SHOWN_AROUND_CARET || (begin < caret && continues_character(*begin)))
        begin++;
    while (end - caret > SHOWN_AROUND_CARET || (end > caret && continues_character(*end)))
        end--;
    char margin[SHOWN_AROUND_CARET + 1] = "";
    for (int count = 0, i = 0; begin + i < caret; i++)
        if (!continues_character(begin[i]))
            margin[count++] = begin[i] == '\t' ? '\t' : ' ';
    char shown[2 * SHOWN_AROUND_CARET + 1] = ""; /* with nothing that a terminal would obey */
    for (int i = 0; begin + i < end; i++)
        shown[i] = (unsigned char)begin[i] < ' ' && begin[i] != '\t' ? '?' : begin[i];
    fail(status, "%s:%d:%d: %s\n  %s\n  %s^", source->file, line, column, reason, shown, margin);
}
