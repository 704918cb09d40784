#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int make_folders(const char *path, mode_t mode) {
    char part[PATH_MAX];
    int length = snprintf(part, sizeof part, "%s/", path);
    if (length >= PATH_MAX)
        return ENAMETOOLONG;
    for (int end = 1; end < length; end++) {
        if (part[end] != '/')
            continue;
        part[end] = '\0';
        if (mkdir(part, mode) && errno != EEXIST)
            return errno;
        part[end] = '/';
    }
    return 0;
}

int temporary_name(char name[PATH_MAX], const char *path) {
    unsigned long long unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return errno;
    return snprintf(name, PATH_MAX, "%s.%016llx", path, unique) < PATH_MAX ? 0 : ENAMETOOLONG;
}

int write_all(int file, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(file, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int write_new_file(const char *path, const void *bytes, size_t length, mode_t mode) {
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && length > limit.rlim_cur)
        return EFBIG; /* writing would raise a signal that ends the process */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return errno;
    int error = write_all(file, bytes, length);
    return close(file) && !error ? errno : error;
}

int write_whole_file(const char *path, const void *bytes, size_t length, mode_t mode) {
    char name[PATH_MAX];
    int error = temporary_name(name, path);
    if (error)
        return error;
    error = write_new_file(name, bytes, length, mode);
    if (!error && rename(name, path))
        error = errno;
    if (error)
        unlink(name);
    return error;
}
