#include "cli/files.h"

#include "base/file.h"
#include "cli/errors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIPE_BUFFER = 1 << 16 };

static struct input {
    struct input *next;
    const char *path;
    struct stat status;
} *inputs;

static struct output {
    struct output *next;
    const char *path, *temporary;
} *volatile outputs;

_Noreturn static void quit_for(const char *action, const char *path) {
    quit(EXIT_ERROR, "cannot %s %s: %s", action, path, strerror(errno));
}

static struct bytes read_pipe(int descriptor, const char *path) {
    struct bytes contents = {0};
    for (size_t capacity = 0;;) {
        if (contents.length == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_PIPE_BUFFER;
            char *grown = realloc(contents.data, capacity);
            if (!grown)
                quit_for("read", path);
            contents.data = grown;
        }
        ssize_t count = read(descriptor, contents.data + contents.length, capacity - contents.length);
        if (count < 0)
            quit_for("read", path);
        if (count == 0)
            return contents;
        contents.length += (size_t)count;
    }
}

struct bytes input_read(const char *path) {
    struct input *input = allocate_or_quit(1, sizeof *input);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &input->status) != 0)
        quit_for("read", path);
    input->path = path;
    input->next = inputs;
    inputs = input;

    mode_t mode = input->status.st_mode;
    if (S_ISDIR(mode) || S_ISCHR(mode) || S_ISBLK(mode))
        quit(EXIT_ERROR, "cannot read %s: it is a %s, not a file", path, S_ISDIR(mode) ? "folder" : "device");
    struct bytes contents = {NULL, (size_t)input->status.st_size};
    if (S_ISREG(mode) && contents.length)
        contents.data = mmap(NULL, contents.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    else
        contents = read_pipe(descriptor, path);
    if (contents.data == MAP_FAILED)
        quit_for("read", path);
    close(descriptor);
    return contents;
}

void folder_create(const char *path) {
    if ((errno = make_folders(path, 0777)))
        quit_for("create the folder", path);
}

void output_check(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    if (!S_ISREG(status.st_mode))
        quit(EXIT_ERROR, "cannot write %s: it exists and is not a plain file", path);
    for (const struct input *input = inputs; input; input = input->next)
        if (input->status.st_dev == status.st_dev && input->status.st_ino == status.st_ino)
            quit(EXIT_ERROR, "writing %s would replace the input %s; choose another place with -o", path, input->path);
}

static void discard_outputs(void) {
    for (const struct output *output = outputs; output; output = output->next)
        unlink(output->temporary);
}

static void discard_and_end(int number) {
    discard_outputs();
    signal(number, SIG_DFL);
    raise(number);
}

static void discard_outputs_at_the_end(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], discard_and_end) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* so that write() reports it */
    atexit(discard_outputs);
}

void output_write(const char *path, int count, const struct bytes *parts) {
    output_check(path);
    if (!outputs)
        discard_outputs_at_the_end();
    char *temporary = allocate_or_quit(PATH_MAX, 1);
    if ((errno = temporary_name(temporary, path)))
        quit_for("write", path);
    struct output *output = allocate_or_quit(1, sizeof *output);
    *output = (struct output){outputs, path, temporary};
    outputs = output;
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        quit_for("write", path);
    for (int i = 0; i < count; i++)
        if ((errno = write_all(descriptor, parts[i].data, parts[i].length)))
            quit_for("write", path);
    if (close(descriptor) != 0)
        quit_for("write", path);
}

void outputs_commit(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* Ctrl-C must not leave some outputs new and some old */
    for (; outputs; outputs = outputs->next)
        if (rename(outputs->temporary, outputs->path) != 0)
            quit_for("write", outputs->path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
