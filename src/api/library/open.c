/* Loads a libSTEM.so. Its code then runs on this library's runtime, and shares its threads and memory. */
#include "api/function.h"
#include "runtime/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct lx_library {
    void *handle;
    const struct library *tables;
    lx_function functions[];
};

/* The loader maps a truncated file without complaint, and the process then dies on reading it. */
static bool is_truncated(const char *path, const struct stat *status) {
    ElfW(Ehdr) header;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool is_elf = fread(&header, sizeof header, 1, file) == 1 && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    fclose(file);
    return is_elf && header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)status->st_size;
}

/* The loader knows a library by its name, and would give back an old one that has since been written over. So the name
 * spells the file's inode, in steps that go nowhere. An inode is not used again while it is mapped. */
static lx_status load(const char *path, void **handle) {
    struct stat status;
    if (stat(path, &status))
        return report(LX_IO_ERROR, "cannot read %s: %s", path, strerror(errno));
    if (is_truncated(path, &status))
        return report(LX_IO_ERROR, "cannot load %s: the file is truncated", path);
    char name[PATH_MAX + 256], *end = stpcpy(name, *path == '/' ? "/" : "./");
    for (uint64_t bits = status.st_ino; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? ".//" : "./");
    snprintf(end, PATH_MAX, "%s", path);
    *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (*handle)
        return LX_OK;
    const char *reason = dlerror();
    size_t named = strncmp(reason, name, strlen(name)) ? 0 : strlen(name) + strlen(": ");
    return report(LX_IO_ERROR, "cannot load %s: %s", path, reason + named);
}

static lx_status adopt(const char *path, void *handle, lx_library **library) {
    const struct library *tables = dlsym(handle, LIBRARY_SYMBOL);
    if (!tables)
        return report(LX_VALUE_ERROR, "%s is not a library that lazix compiled", path);
    if (tables->abi_version < OLDEST_ABI_VERSION || tables->abi_version > ABI_VERSION)
        return report(LX_VALUE_ERROR, "%s has ABI version %lld, but this lazix has version %d: compile it again", path,
                      (long long)tables->abi_version, ABI_VERSION);
    *library = malloc(sizeof **library + (size_t)tables->function_count * sizeof(lx_function));
    if (!*library)
        return report(LX_MEMORY_ERROR, "out of memory");
    **library = (lx_library){handle, tables};
    for (int i = 0; i < tables->function_count; i++) {
        const struct library_function *function = &tables->functions[i];
        (*library)->functions[i] = (lx_function){.signature = function->signature,
                                                 .version_count = (int)function->version_count,
                                                 .name = function->name,
                                                 .parameter_names = function->parameter_names,
                                                 .precompiled = function};
    }
    return LX_OK;
}

lx_status lx_library_open(lx_context *context, const char *path, lx_library **library) {
    (void)context;
    void *handle = NULL;
    *library = NULL;
    lx_status status = load(path, &handle);
    if (handle && (status = adopt(path, handle, library)))
        dlclose(handle);
    return status;
}

void lx_library_close(lx_library *library) {
    if (library)
        dlclose(library->handle);
    free(library);
}

lx_function *lx_library_function(lx_library *library, int function) {
    return function >= 0 && function < library->tables->function_count ? &library->functions[function] : NULL;
}

lx_type lx_library_number_type(const lx_library *library, int function, int parameter) {
    if (function < 0 || function >= library->tables->function_count)
        return LX_TYPE_COUNT;
    const struct library_function *found = &library->tables->functions[function];
    bool exists = parameter >= 0 && parameter < found->signature.parameter_count;
    return exists ? (lx_type)found->by_value[parameter] : LX_TYPE_COUNT;
}

const char *lx_library_notes(const lx_library *library) {
    return library->tables->notes;
}
