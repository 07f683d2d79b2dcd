/* Copies PTX while replacing parts of it, front to back. */
#pragma once

#include "image/ptx_tokens.h"

struct ptx_writer {
    struct bytes source;
    const char *copied; /* the source before this has been dealt with */
    size_t owed_lines;  /* line ends of the replaced part, put back after its replacement */
    struct product out;
    size_t capacity;
};

struct ptx_writer ptx_writer_start(struct bytes source);
/* Leaves out the source from `start` to `end`. What is written next takes its place. */
void ptx_replace(struct ptx_writer *writer, const char *start, const char *end);
__attribute__((format(printf, 2, 3))) void ptx_write(struct ptx_writer *writer, const char *format,
                                                     ...);
/* Writes a space and the tokens, without the comments and line ends between them. */
void ptx_write_tokens(struct ptx_writer *writer, const struct token *first,
                      const struct token *end);
/* Gives up: the product is then this problem, whatever is written later. */
void ptx_writer_fail(struct ptx_writer *writer, const char *problem);
struct product ptx_writer_finish(struct ptx_writer *writer);
