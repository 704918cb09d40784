/* Input files that are never changed, and output files that appear whole or not at all. These quit on an error. */
#ifndef LAZIX_CLI_FILES_H
#define LAZIX_CLI_FILES_H

#include <stddef.h>

struct bytes {
    char *data;
    size_t length;
};

/* The contents of a file or a pipe. Writing to them changes only this process's copy. */
struct bytes input_read(const char *path);

/* Creates a folder and those above it. */
void folder_create(const char *path);
/* Quits if writing to the path would replace a file that input_read has read. */
void output_check(const char *path);
/* Writes the parts under a temporary name, which goes away if the process ends before outputs_commit. */
void output_write(const char *path, int count, const struct bytes *parts);
/* Gives all the files that were written their real names. */
void outputs_commit(void);

#endif
