/* The reader that runs inside the host, on whatever is called libcuda. */
#include "fuzz.h"
#include "loader/elf_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_file file = elf_file_read(as_file(data, size));
    for (size_t i = 0; i < file.needed.count; i++)
        HOLDS(memmem(data, size, file.needed.items[i], strlen(file.needed.items[i]) + 1));
    elf_file_free(&file);
    return 0;
}
