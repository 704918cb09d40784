/* Runs the system's linker, through the compiler driver that knows where libc is. */
#include "api/library/contents.h"
#include "base/file.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an errno if the program did not start. Otherwise sets its exit status and the start of what it printed. */
static int run(const char *const *command, int *status, char *output, size_t size) {
    int log = memfd_create("linker output", MFD_CLOEXEC);
    if (log < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t child;
    int error = posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    error = error ? error : posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0 && errno == EINTR)
        ;
    ssize_t length = pread(log, output, size - 1, 0);
    output[length > 0 ? length : 0] = '\0';
    close(log);
    return error;
}

bool link_shared(struct arena *arena, const char *linker, const char *archive, const char *path, const char *name) {
    char temporary[PATH_MAX], output[MESSAGE_SIZE / 2] = "";
    /* Worker threads run the library's code for as long as the process lives, so it must never be unloaded. */
    const char *command[] = {linker,
                             "-shared",
                             "-o",
                             temporary,
                             "-Wl,-z,nodelete,-z,noexecstack,-z,defs,--as-needed,--whole-archive",
                             archive,
                             "-Wl,--no-whole-archive",
                             "-Xlinker",
                             arena_format(arena, "-soname=%s", name),
                             "-lm",
                             "-pthread",
                             NULL};
    int status = 0, error = temporary_name(temporary, path);
    error = error ? error : run(command, &status, output, sizeof output);
    if (error == ENOENT) {
        unlink(path); /* an older one would not match the new header */
        report(LX_IO_ERROR, "%s was not written, since linking it needs '%s', which is not installed", name, linker);
        return false;
    }
    if (!error && !status && !rename(temporary, path))
        return true;
    const char *reason = status ? output : strerror(error ? error : errno);
    unlink(temporary);
    fail(LX_IO_ERROR, "cannot link %s with '%s': %s", path, linker, reason);
}
