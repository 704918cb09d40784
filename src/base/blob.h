/* Bytes that never change, and that several arenas hold rather than copy. */
#ifndef LAZIX_BASE_BLOB_H
#define LAZIX_BASE_BLOB_H

#include "base/arena.h"

enum { BLOB_ALIGNMENT = 64 };

struct blob_name {
    char chars[48]; /* an identifier made of a hash of the bytes */
};

struct blob {
    _Atomic int holders;
    size_t size;
    struct blob_name name;
    const char *bytes;
};

struct blob_name blob_name_of(const void *bytes, size_t size);
/* A copy of the bytes, which lives until the last arena that holds it is freed. */
struct blob *blob_create(struct arena *holder, struct blob_name name, const void *bytes, size_t size);
void blob_hold(struct arena *holder, struct blob *blob);

#endif
