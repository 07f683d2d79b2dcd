/* What the loader would read from a program or library on disk. */
#pragma once

#include "base/strings.h"

enum elf_kind {
    ELF_UNREADABLE, /* the loader searches on */
    ELF_FOREIGN,    /* another architecture: the loader searches on */
    ELF_DAMAGED,    /* empty, cut short or not ELF at all: the loader gives up */
    ELF_NATIVE,
};

struct elf_file {
    enum elf_kind kind;
    bool has_interpreter;
    struct strings needed;
    char *rpath;
    char *runpath;
};

enum elf_kind elf_file_kind(const char *path);
struct elf_file elf_file_read(const char *path);
void elf_file_free(struct elf_file *file);
