/* Writing files. Each function returns 0 or an errno. */
#ifndef LAZIX_BASE_FILE_H
#define LAZIX_BASE_FILE_H

#include <limits.h>
#include <stddef.h>
#include <sys/types.h>

/* Makes a folder and any that lead to it. */
int make_folders(const char *path, mode_t mode);
/* An unused name that starts with `path`. */
int temporary_name(char name[PATH_MAX], const char *path);
int write_all(int file, const void *bytes, size_t length);
/* After an error, a part of the file may be there. */
int write_new_file(const char *path, const void *bytes, size_t length, mode_t mode);
/* The file appears whole or not at all. */
int write_whole_file(const char *path, const void *bytes, size_t length, mode_t mode);

#endif
