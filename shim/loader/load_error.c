#include "loader/load_error.h"

#include "base/strings.h"
#include "loader/cuda_libraries.h"

#include <stdlib.h>
#include <string.h>

static char *word_at(const char *text)
{
    return text ? strndup(text, strcspn(text, " ,:'")) : NULL;
}

/* "LIBRARY: cannot open ...", "FILE: undefined symbol: NAME, version LIBRARY", or
 * "FILE: symbol NAME version LIBRARY not defined in ...". NCCL's symbols have no version. */
struct load_error load_error_read(const char *text)
{
    const char *colon = strstr(text, ": ");
    const char *symbol = text_after(colon, "undefined symbol: ") ?: text_after(colon, ": symbol ");
    const char *library = !symbol                       ? text
                          : starts_with(symbol, "nccl") ? "libnccl.so.2"
                                                        : text_after(colon, " version ");
    if (!colon || !toolkit_library_named(library))
        return (struct load_error){0};
    return (struct load_error){word_at(library), word_at(symbol),
                               symbol ? strndup(text, (size_t)(colon - text)) : NULL};
}

void load_error_free(struct load_error *error)
{
    free(error->library);
    free(error->symbol);
    free(error->asker);
}

const char *load_error_driver_name(const char *text)
{
    if (starts_with(text, DRIVER_LINK_NAME ": cannot open"))
        return DRIVER_LINK_NAME;
    return starts_with(text, DRIVER_NAME ": cannot open") ||
                   strstr(text, DRIVER_NAME ": file too short")
               ? DRIVER_NAME
               : NULL;
}
