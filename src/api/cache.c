/* An entry is its contents and then a checksum of them and its key. It is named by the key, and appears by a rename.
 * Code is keyed on the lowered program, so that it serves calls of many sizes. A shortcut is keyed on what lowering
 * starts from, and holds the key of the code, so that a call which has been seen before is not lowered again. */
#include "api/cache.h"

#include "base/embedded.h"
#include "base/file.h"
#include "codegen/object.h"
#include "ir/fingerprint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".lazix"

enum { DEFAULT_MEGABYTES = 256, KEY_DIGITS = 32, TRIMS_PER_FILLING = 64, DISK_BLOCK = 4096 };

static const char *cache_folder(struct arena *arena) {
    const char *chosen = secure_getenv("LAZIX_CACHE"), *caches = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    if (chosen && *chosen)
        return strcmp(chosen, "off") != 0 ? chosen : NULL;
    if (caches && *caches == '/')
        return arena_format(arena, "%s/lazix", caches);
    return home && *home == '/' ? arena_format(arena, "%s/.cache/lazix", home) : NULL;
}

static uint64_t cache_bound(void) {
    const char *text = secure_getenv("LAZIX_CACHE_MB");
    long long megabytes = text ? strtoll(text, NULL, 10) : 0;
    return (uint64_t)(megabytes > 0 && megabytes < INT32_MAX ? megabytes : DEFAULT_MEGABYTES) << 20;
}

/* The code will be run, so only a file that no one else could have written will do. */
static bool is_trusted(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH)) &&
           (size_t)status->st_size > sizeof(struct fingerprint) && (uint64_t)status->st_size <= cache_bound();
}

static const char *entry_path(const char *folder, struct fingerprint key, struct arena *arena) {
    return arena_format(arena, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX, folder, key.high, key.low);
}

static bool read_entry(const char *folder, struct fingerprint key, struct text *contents) {
    const char *path = entry_path(folder, key, contents->arena);
    struct stat status;
    if (stat(path, &status) || !is_trusted(&status))
        return false;
    size_t size = (size_t)status.st_size, length = size - sizeof key;
    char *bytes = NEW(contents->arena, char, size); /* before the file is open, since this may fail() */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    bool whole = !fstat(file, &status) && is_trusted(&status) && read(file, bytes, size) == (ssize_t)size;
    futimens(file, NULL); /* the least recently used go first */
    close(file);
    fingerprint_add(&key, bytes, length);
    if (!whole || memcmp(bytes + length, &key, sizeof key) != 0)
        return false;
    *contents = (struct text){contents->arena, bytes, length, size};
    return true;
}

struct entry {
    const char *name;
    struct timespec used;
    uint64_t bytes;
};

struct trimming {
    struct arena *arena;
    DIR *folder;
};

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const struct entry *)left)->used, b = ((const struct entry *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec) : (int)(b.tv_nsec - a.tv_nsec);
}

/* An entry, or what a killed writer left of one. The folder may hold the user's own files too. */
static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && !strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX));
}

static void remove_oldest(void *closure) {
    const struct trimming *trimming = closure;
    int folder = dirfd(trimming->folder);
    if (folder < 0)
        return;
    LIST(struct entry) entries = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(trimming->folder));)
        if (is_ours(file->d_name) && !fstatat(folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW))
            PUSH(trimming->arena, entries,
                 (struct entry){arena_format(trimming->arena, "%s", file->d_name), status.st_mtim,
                                (uint64_t)status.st_size + DISK_BLOCK});
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof *entries.items, newest_first);
    uint64_t bytes = 0, kept = cache_bound() / 4 * 3;
    for (int i = 0; i < entries.count; i++)
        if ((bytes += entries.items[i].bytes) > kept)
            unlinkat(folder, entries.items[i].name, 0);
}

static void trim(const char *folder, struct arena *arena) {
    struct trimming trimming = {arena, opendir(folder)};
    if (!trimming.folder)
        return;
    attempt(remove_oldest, &trimming);
    closedir(trimming.folder);
}

static void write_entry(const char *folder, struct fingerprint key, const struct text *contents) {
    const char *path = entry_path(folder, key, contents->arena);
    size_t size = contents->length + sizeof key;
    if (size > cache_bound() / 4)
        return;
    char *bytes = memcpy(NEW(contents->arena, char, size), contents->chars, contents->length);
    fingerprint_add(&key, bytes, contents->length);
    memcpy(bytes + contents->length, &key, sizeof key);
    if (write_whole_file(path, bytes, size, S_IRUSR | S_IWUSR) == ENOENT && !make_folders(folder, S_IRWXU))
        write_whole_file(path, bytes, size, S_IRUSR | S_IWUSR);
    /* Listing the folder takes longer than compiling, and writers share no count. So the checksum serves as a die. */
    if (key.low % (cache_bound() / TRIMS_PER_FILLING) < size + DISK_BLOCK)
        trim(folder, contents->arena);
}

static void add_string(struct fingerprint *key, const char *string) {
    fingerprint_add(key, string ? string : "", string ? strlen(string) + 1 : 0);
}

static struct fingerprint common_key(const struct graph *graph, struct target target, struct arena *arena) {
    struct fingerprint key = {0};
    struct text description = {.arena = arena};
    target_describe(target, &description);
    add_string(&key, description.chars);
    add_string(&key, build_identity);
    fingerprint_add_graph(&key, graph, arena);
    return key;
}

static struct fingerprint code_key(struct fingerprint key, const struct program *program) {
    struct text text = {.arena = program->pool->arena};
    program_print(program, &text);
    add_string(&key, text.chars);
    return key;
}

static void add_example(struct fingerprint *key, const struct node *parameter, const lx_array *example) {
    int64_t fields[] = {example->type, example->flags, example->device, (intptr_t)example->data % GRID_ALIGNMENT};
    fingerprint_add(key, fields, sizeof fields);
    fingerprint_add(key, example->shape, (size_t)example->rank * sizeof *example->shape);
    fingerprint_add(key, example->strides, (size_t)example->rank * sizeof *example->strides);
    if (parameter->flags & (LX_WEAK | LX_SCALAR))
        fingerprint_add(key, example->data, (size_t)types[example->type].size);
}

/* The rest of a plan follows from the target. Messages in the code quote the graph's name and places. */
static struct fingerprint shortcut_key(struct fingerprint key, const struct graph *graph, const struct plan *plan) {
    int64_t choices[] = {plan->kind,          plan->reach,  plan->cautious, plan->skip_passes,
                         plan->force_threads, plan->device, plan->deferred, plan->float_atomics};
    fingerprint_add(&key, choices, sizeof choices);
    for (int i = 0; i < graph->parameters.count; i++)
        add_example(&key, graph->parameters.items[i], &plan->examples[i]);
    add_string(&key, graph->name);
    for (int i = 0; i < graph->nodes.count; i++) {
        add_string(&key, graph->nodes.items[i]->file);
        fingerprint_add(&key, &graph->nodes.items[i]->line, sizeof(int));
    }
    return key;
}

static bool follow_shortcut(const char *folder, struct fingerprint shortcut, struct text *object) {
    struct text contents = {.arena = object->arena};
    struct fingerprint key;
    if (!read_entry(folder, shortcut, &contents) || contents.length != sizeof key)
        return false;
    memcpy(&key, contents.chars, sizeof key);
    return read_entry(folder, key, object);
}

static const struct program *lower_copy(const struct graph *graph, const struct plan *plan, struct arena *arena) {
    return lower(optimize(graph_copy(graph, pool_create(arena)), plan), plan);
}

bool cached_object(const struct graph *graph, const struct plan *plan, struct target target, struct text *object) {
    const char *folder = cache_folder(object->arena);
    if (!folder) {
        generate_code(lower_copy(graph, plan, object->arena), target, CODE_OBJECT, object);
        return false;
    }
    struct fingerprint common = common_key(graph, target, object->arena), shortcut = shortcut_key(common, graph, plan);
    if (follow_shortcut(folder, shortcut, object))
        return true;
    const struct program *program = lower_copy(graph, plan, object->arena);
    struct fingerprint key = code_key(common, program);
    bool found = read_entry(folder, key, object);
    if (!found) {
        generate_code(program, target, CODE_OBJECT, object);
        write_entry(folder, key, object);
    }
    write_entry(folder, shortcut, &(struct text){object->arena, (char *)&key, sizeof key, sizeof key});
    return found;
}
