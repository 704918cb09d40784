/* Runs the system's linker, through the compiler driver that knows where libc is. */
#include "api/library/contents.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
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
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int error = posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    error = error ? error : posix_spawnp(&child, command[0], &actions, &attributes, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    while (!error && waitpid(child, status, 0) < 0 && errno == EINTR)
        ;
    ssize_t length = pread(log, output, size - 1, 0);
    output[length > 0 ? length : 0] = '\0';
    close(log);
    return error;
}

bool link_shared(struct arena *arena, const char *linker, const char *archive, const char *path, const char *name) {
    char output[MESSAGE_SIZE / 2] = "";
    /* Worker threads run the library's code for as long as the process lives, so it must never be unloaded. */
    const char *command[] = {linker,
                             "-shared",
                             "-o",
                             path,
                             "-Wl,-z,nodelete,-z,noexecstack,-z,defs,--as-needed,--whole-archive",
                             archive,
                             "-Wl,--no-whole-archive",
                             "-Xlinker",
                             arena_format(arena, "-soname=%s", name),
                             "-lm",
                             "-pthread",
                             NULL};
    int status = 0, error = run(command, &status, output, sizeof output);
    if (error == ENOENT)
        report(LX_IO_ERROR, "%s was not written, since linking it needs '%s', which is not installed", name, linker);
    else if (error || status)
        fail(LX_IO_ERROR, "cannot link %s with '%s': %s", name, linker, error ? strerror(error) : output);
    return !error;
}
