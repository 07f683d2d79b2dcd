#include "image/ptx.h"

#include "image/ptx_rewrites.h"

#include <stdlib.h>
#include <string.h>

/* The ISA keeps incompatible changes for major versions, so only those need a review. */
enum { NEWEST_REVIEWED_MAJOR = 9 };

struct ptx_header ptx_header_read(struct bytes text)
{
    struct tokens tokens = {.text = text.data, .size = text.size};
    if (!token_is(token_next(&tokens), ".version"))
        return (struct ptx_header){0};
    struct token number = token_next(&tokens);
    int major;
    int minor;
    if (!number.length ||
        version_parse(number.text, number.length, &major, &minor) != number.length)
        return (struct ptx_header){0};

    struct ptx_header header = {.version = PTX_VERSION(major, minor), .version_text = number};
    /* The architecture is one item of a list, such as `debug, sm_80`. */
    for (bool more = token_is(token_next(&tokens), ".target"); more && !header.target.sm;
         more = header.target.sm || token_is(token_next(&tokens), ",")) {
        struct token item = token_next(&tokens);
        header.target = target_parse(item.text, item.length);
    }
    return header;
}

struct product ptx_lower(struct bytes text, int to)
{
    text.size = strnlen(text.data, text.size <= MAX_MODULE_SIZE ? text.size : MAX_MODULE_SIZE + 1);
    if (text.size > MAX_MODULE_SIZE)
        return (struct product){.problem = "it is larger than 512 MiB"};
    struct ptx_header header = ptx_header_read(text);
    if (!header.version)
        return (struct product){.problem = "it does not start with a .version directive"};
    if (header.version > to && header.version / 100 > NEWEST_REVIEWED_MAJOR)
        return (struct product){.problem = "its major version may change what instructions mean"};

    struct ptx_writer writer = ptx_writer_start(text);
    if (header.version > to) {
        const char *number = header.version_text.text;
        ptx_replace(&writer, number, number + header.version_text.length);
        ptx_write(&writer, "%d.%d", PTX_PARTS(to));
        ptx_rewrite(&writer, header.version, to, header.target.sm);
    }
    return ptx_writer_finish(&writer);
}
