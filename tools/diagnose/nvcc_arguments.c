#include "diagnose/nvcc_arguments.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

#define WORD_SEPARATORS " \t\r\n\"'"

enum { OPTIONS_FILE_LIMIT = 1 << 20, MOST_OPTIONS_FILES = 64 };

const char *nvcc_value_at(const struct strings *words, size_t index, const char *short_name,
                          const char *long_name)
{
    const char *word = words->items[index] ?: "";
    size_t length = strcspn(word, "=");
    const char *name = starts_with(word, "--") ? long_name : short_name;
    if (length != strlen(name) || strncmp(word, name, length) != 0)
        return NULL;
    return word[length] ? word + length + 1 : words->items[index + 1];
}

struct nvcc_arguments nvcc_arguments_read(char *const *given)
{
    struct nvcc_arguments arguments = {0};
    struct strings *words = &arguments.words;
    const char *ccbin = getenv("NVCC_CCBIN");
    if (ccbin && *ccbin)
        strings_take(words, string_format("-ccbin=%s", ccbin));
    strings_split(words, getenv("NVCC_PREPEND_FLAGS"), WORD_SEPARATORS);
    strings_split(words, getenv("NVCC_APPEND_FLAGS"), WORD_SEPARATORS);
    while (given && *given)
        strings_add(words, *given++);

    /* The option takes a list, and a file may name further files. */
    struct strings files = {0};
    for (size_t i = 0, read = 0; i < words->count; i++) {
        strings_split(&files, nvcc_value_at(words, i, "-optf", "--options-file"), ",");
        for (; read < files.count; read++) {
            char *text = read < MOST_OPTIONS_FILES
                             ? file_read(files.items[read], OPTIONS_FILE_LIMIT, NULL)
                             : NULL;
            arguments.incomplete |= !text;
            strings_split(words, text, WORD_SEPARATORS);
            free(text);
        }
    }
    strings_free(&files);
    return arguments;
}

const char *nvcc_ccbin(const struct nvcc_arguments *arguments)
{
    const char *value = NULL;
    for (size_t i = 0; i < arguments->words.count; i++)
        value = nvcc_value_at(&arguments->words, i, "-ccbin", "--compiler-bindir") ?: value;
    return value;
}

/* Only CUDA sources include the header with the check. Linking works with any compiler. */
bool nvcc_checks_compiler(const struct nvcc_arguments *arguments)
{
    const struct strings *words = &arguments->words;
    bool cuda_source = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i] ?: "";
        if (strstr(word, "-allow-unsupported-compiler") || strstr(word, "NO_HOST_COMPILER_CHECK") ||
            ends_with(word, "-dryrun"))
            return false;
        cuda_source |=
            ends_with(word, ".cu") || strcmp(nvcc_value_at(words, i, "-x", "--x") ?: "", "cu") == 0;
    }
    return cuda_source && !arguments->incomplete;
}
