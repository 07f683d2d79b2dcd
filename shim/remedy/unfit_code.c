#include "remedy/unfit_code.h"

#include "base/objects.h"
#include "base/readable.h"
#include "base/strings.h"
#include "image/fatbin_layout.h"

#include <stdatomic.h>
#include <string.h>

static bool is_wrapper_in(const struct object *library, const struct wrapper *wrapper)
{
    return object_holds(library, wrapper, PF_R) &&
           object_holds(library, (const char *)(wrapper + 1) - 1, PF_R) &&
           memcmp(wrapper->magic, WRAPPER_MAGIC, MAGIC_SIZE) == 0;
}

/* nvcc puts all wrappers of a library side by side. */
bool whole_library_is_unfit(const struct repair *repair)
{
    const struct wrapper *wrapper = repair->address;
    static const void *_Atomic picks_among_them[8];
    static atomic_uint count;
    struct object library;
    if (!repair->assessment.program.wrapper_version || !object_at(wrapper, &library) ||
        !is_wrapper_in(&library, wrapper))
        return false;
    for (size_t i = 0; i < COUNT_OF(picks_among_them); i++)
        if (picks_among_them[i] == library.dynamic)
            return false;

    while (is_wrapper_in(&library, wrapper - 1))
        wrapper--;
    for (; is_wrapper_in(&library, wrapper); wrapper++) {
        struct program program =
            program_open((struct image){{(const char *)wrapper, SIZE_UNKNOWN}, memory_is_readable});
        enum verdict verdict = program_fit(&program, &repair->assessment.platform).verdict;
        if (verdict >= VERDICT_RUNS && verdict <= VERDICT_LOWER) {
            picks_among_them[count++ % COUNT_OF(picks_among_them)] = library.dynamic;
            return false;
        }
    }
    return true;
}
