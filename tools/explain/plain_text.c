#include "explain/plain_text.h"

#include "common/utf16.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 128 * 1024, ESCAPE = 0x1b, NO_BREAK_START = 0xc2, NO_BREAK_END = 0xa0 };
enum escape_state { IN_TEXT, AFTER_ESCAPE, IN_SEQUENCE };

struct reader {
    FILE *file;
    iconv_t from_utf16; /* NULL for any other text */
    enum escape_state state;
    size_t raw_size;
    char raw[BLOCK_SIZE];
    char text[];
};

/* Returns the size that is left. Text that PowerShell appended to a plain file has NULs, and text
 * from a web page has spaces that do not break. */
static size_t drop_escapes(struct reader *reader, char *text, size_t size)
{
    if (reader->state == IN_TEXT && !memchr(text, ESCAPE, size) && !memchr(text, '\0', size) &&
        !memchr(text, NO_BREAK_END, size))
        return size;
    enum escape_state state = reader->state;
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        char letter = text[i];
        if (letter == (char)NO_BREAK_END && kept && text[kept - 1] == (char)NO_BREAK_START) {
            text[kept - 1] = ' ';
        } else if (state == IN_TEXT || letter == '\n') {
            text[kept] = letter;
            kept += letter != ESCAPE && letter != '\0';
            state = letter == ESCAPE ? AFTER_ESCAPE : IN_TEXT;
        } else if (letter) {
            state = (state == AFTER_ESCAPE ? letter == '[' : letter < '@') ? IN_SEQUENCE : IN_TEXT;
        }
    }
    reader->state = state;
    return kept;
}

/* Empties `raw` into `text`, but for a character that the block's end has cut. */
static size_t decode(struct reader *reader, char *text)
{
    size_t size = reader->raw_size;
    if (!reader->from_utf16) {
        reader->raw_size = 0;
        memcpy(text, reader->raw, size);
        return size;
    }
    struct bytes rest = {reader->raw, size};
    size = utf16_convert(reader->from_utf16, &rest, text);
    while (errno == EILSEQ) {
        rest = (struct bytes){rest.data + 2, rest.size - 2};
        size += utf16_convert(reader->from_utf16, &rest, text + size);
    }
    memmove(reader->raw, rest.data, reader->raw_size = rest.size);
    return size;
}

static bool fill(struct reader *reader)
{
    size_t got =
        fread(reader->raw + reader->raw_size, 1, BLOCK_SIZE - reader->raw_size, reader->file);
    reader->raw_size += got;
    return got > 0;
}

bool plain_text_read(FILE *file, size_t overlap, block_function *take, void *context)
{
    struct reader *reader = calloc(1, sizeof *reader + 2 * (size_t)BLOCK_SIZE + 2 * overlap);
    if (!reader)
        return false;
    reader->file = file;
    bool more = fill(reader);
    reader->from_utf16 = utf16_converter_for((struct bytes){reader->raw, reader->raw_size});

    size_t size = 0;
    size_t seen = 0;
    for (; more; more = fill(reader)) {
        char *added = reader->text + size;
        size += drop_escapes(reader, added, decode(reader, added));
        if (size <= 2 * overlap)
            continue;
        take((struct bytes){reader->text, size}, seen, overlap, context);
        memmove(reader->text, reader->text + size - 2 * overlap, 2 * overlap);
        size = 2 * overlap;
        seen = overlap;
    }
    take((struct bytes){reader->text, size}, seen, 0, context);
    if (reader->from_utf16)
        iconv_close(reader->from_utf16);
    free(reader);
    return !ferror(file);
}
