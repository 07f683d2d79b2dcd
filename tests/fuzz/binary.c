/* Files on disk: the commands' reader, and the shim's reader of DT_NEEDED. */
#include "base/files.h"
#include "common/input.h"
#include "fuzz.h"
#include "loader/elf_file.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[32];
    int fd = memfd_create("input", 0);
    HOLDS(descriptor_write(fd, (struct bytes){(const char *)data, size}));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct input input = input_open(path);
    for (size_t i = 0; i < input.count; i++) {
        struct entries entries = entries_of((struct image){input.images[i].bytes, NULL});
        for (struct entry entry; entries_next(&entries, &entry);)
            HOLDS(entry.payload.size <= 2 * size);
        HOLDS(!entries.problem);
    }
    input_close(&input);

    struct elf_file file = elf_file_read(path);
    HOLDS(file.kind != ELF_UNREADABLE);
    elf_file_free(&file);
    close(fd);
    return 0;
}
