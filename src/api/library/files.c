/* Writes a library's three files. They get their names together, or not at all. */
#include "api/library/contents.h"
#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FILE_MODE = 0666, FOLDER_MODE = 0777 };
enum file { ARCHIVE, HEADER, SHARED, FILES };

struct output {
    const struct contents *contents;
    const char *linker, *shared_name;
    struct member parts[SHARED];
    const char *paths[FILES];
    char temporaries[FILES][PATH_MAX];
    bool linked;
};

static void check_written(int error, const char *path) {
    if (error)
        fail(LX_IO_ERROR, "cannot write %s: %s", path, strerror(error));
}

static void write_and_rename(void *closure) {
    struct output *output = closure;
    for (enum file file = 0; file < FILES; file++)
        check_written(temporary_name(output->temporaries[file], output->paths[file]), output->paths[file]);
    for (enum file file = 0; file < SHARED; file++)
        check_written(
            write_new_file(output->temporaries[file], output->parts[file].bytes, output->parts[file].length, FILE_MODE),
            output->paths[file]);
    output->linked = link_shared(output->contents->arena, output->linker, output->temporaries[ARCHIVE],
                                 output->temporaries[SHARED], output->shared_name);
    for (enum file file = 0; file < (output->linked ? FILES : SHARED); file++)
        check_written(rename(output->temporaries[file], output->paths[file]) ? errno : 0, output->paths[file]);
    if (!output->linked)
        unlink(output->paths[SHARED]); /* an older one would not match the new header */
}

bool write_files(const struct contents *contents, const char *linker) {
    const char *directory = contents->options->directory, *stem = contents->options->stem;
    struct arena *arena = contents->arena;
    struct text header = {.arena = arena};
    header_print(contents, &header);
    /* The linker would take a name that starts with - or @ for something else. */
    const char *folder = arena_format(arena, "%s%s", *directory == '/' ? "" : "./", directory);
    struct output *output = NEW(arena, struct output, 1);
    output->contents = contents;
    output->linker = linker;
    output->shared_name = arena_format(arena, "lib%s.so", stem);
    output->parts[ARCHIVE] = make_archive(contents);
    output->parts[HEADER] = (struct member){.bytes = header.chars, .length = header.length};
    output->paths[ARCHIVE] = arena_format(arena, "%s/lib%s.a", folder, stem);
    output->paths[HEADER] = arena_format(arena, "%s/%s.h", folder, stem);
    output->paths[SHARED] = arena_format(arena, "%s/%s", folder, output->shared_name);
    int error = make_folders(folder, FOLDER_MODE);
    if (error)
        fail(LX_IO_ERROR, "cannot make the folder %s: %s", directory, strerror(error));

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* Ctrl-C ends the linker at once, and this process once it has tidied */
    lx_status status = attempt(write_and_rename, output);
    for (enum file file = 0; status && file < FILES; file++)
        unlink(output->temporaries[file]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status)
        fail(status, "%s", thread_message());
    return output->linked;
}
