#include "common/mapped_file.h"

#include "base/files.h"

#include <sys/mman.h>
#include <unistd.h>

struct bytes file_map(const char *path)
{
    struct stat status;
    int fd = file_open_regular(path, &status);
    if (fd < 0)
        return (struct bytes){0};
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, size};
}

void file_unmap(struct bytes file)
{
    if (file.data)
        munmap((void *)file.data, file.size);
}
