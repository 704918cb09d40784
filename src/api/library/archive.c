/* The GNU `ar` format, with no dates or owners, so that the same members give the same bytes. */
#include "api/library/contents.h"

#include <stdio.h>
#include <string.h>

#define MAGIC "!<arch>\n"

enum { HEADER_BYTES = 60, OFFSET_BYTES = 4 };

static size_t stored_size(size_t length) {
    return HEADER_BYTES + length + length % 2;
}

/* Writes a header and any padding, and returns where the contents go. */
static char *start_member(char *at, const char *name, size_t length) {
    char header[2 * HEADER_BYTES];
    snprintf(header, sizeof header, "%-16.16s%-12d%-6d%-6d%-8d%-10zu`\n", name, 0, 0, 0, 644, length);
    at[stored_size(length) - 1] = '\n';
    return (char *)memcpy(at, header, HEADER_BYTES) + HEADER_BYTES;
}

static char *put_big_endian(char *at, size_t value) {
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (char)(value >> shift);
    return at;
}

struct member make_archive(const struct contents *contents) {
    const struct member *members = contents->members.items;
    size_t symbols = 0, index_bytes = OFFSET_BYTES, length = strlen(MAGIC);
    for (int i = 0; i < contents->members.count; i++) {
        length += stored_size(members[i].length);
        for (int k = 0; k < members[i].symbols.count; k++, symbols++)
            index_bytes += OFFSET_BYTES + strlen(members[i].symbols.items[k]) + 1;
    }
    length += stored_size(index_bytes);
    if (length > UINT32_MAX)
        fail(LX_UNSUPPORTED, "the library would be larger than 4 GB; pass its large constants as arguments");
    char *archive = NEW(contents->arena, char, length);
    char *offsets = put_big_endian(start_member(stpcpy(archive, MAGIC), "/", index_bytes), symbols);
    char *names = offsets + symbols * OFFSET_BYTES;
    size_t place = strlen(MAGIC) + stored_size(index_bytes);
    for (int i = 0; i < contents->members.count; place += stored_size(members[i++].length)) {
        for (int k = 0; k < members[i].symbols.count; k++) {
            offsets = put_big_endian(offsets, place);
            names = stpcpy(names, members[i].symbols.items[k]) + 1;
        }
        const char *name = arena_format(contents->arena, "%d.o/", i);
        memcpy(start_member(archive + place, name, members[i].length), members[i].bytes, members[i].length);
    }
    return (struct member){.bytes = archive, .length = length};
}
