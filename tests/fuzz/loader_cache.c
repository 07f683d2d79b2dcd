#include "loader/loader_cache.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct strings paths = {0};
    loader_cache_lookup((struct bytes){(const char *)data, size}, "libc.so.6", &paths);
    for (size_t i = 0; i < paths.count; i++)
        HOLDS(memmem(data, size, paths.items[i], strlen(paths.items[i]) + 1));
    strings_free(&paths);
    return 0;
}
