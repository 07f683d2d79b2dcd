#include "base/standard_error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Several, because a child of vfork redirects its own in this process's memory. */
enum { REMEMBERED = 4 };
/* Among glibc's flags, it marks a stream that fopen or freopen has made. */
enum { STREAM_WAS_OPENED = 0x400 };

static atomic_bool noted;
static _Atomic uint64_t inherited;
static _Atomic uint64_t chosen[REMEMBERED];

/* 0 if it is closed. */
static uint64_t file_behind(int fd)
{
    int saved_errno = errno;
    struct stat status;
    uint64_t file =
        fstat(fd, &status) == 0 ? (status.st_dev * 0x9e3779b97f4a7c15 ^ status.st_ino) : 0;
    errno = saved_errno;
    return file;
}

void standard_error_note_inherited(void)
{
    /* One that would close on exec cannot have come through one. */
    uint64_t file = atomic_exchange(&noted, true) ? 0 : file_behind(STDERR_FILENO);
    if (file && !(fcntl(STDERR_FILENO, F_GETFD) & FD_CLOEXEC))
        inherited = file;
}

static bool was_chosen(uint64_t file)
{
    bool found = false;
    for (size_t i = 0; i < REMEMBERED; i++)
        found |= chosen[i] == file;
    return file && found;
}

static void put_first(uint64_t file)
{
    uint64_t moved = file;
    for (size_t i = 0; i < REMEMBERED; i++)
        if ((moved = atomic_exchange(&chosen[i], moved)) == file)
            return;
}

void standard_error_note_chosen(int fd)
{
    uint64_t current = file_behind(STDERR_FILENO);
    if (was_chosen(current))
        put_first(current);
    put_first(file_behind(fd));
}

bool standard_error_is_open(void)
{
    standard_error_note_inherited();
    uint64_t file = file_behind(STDERR_FILENO);
    bool reopened = (stderr->_flags & STREAM_WAS_OPENED) && stderr->_fileno == STDERR_FILENO;
    return file && (file == inherited || was_chosen(file) || reopened);
}
