#include "loader/elf_file.h"

#include "base/files.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { NATIVE_MACHINE = EM_X86_64 };
#elif defined(__aarch64__)
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

enum { MAX_SEGMENTS = 256, MAX_DYNAMIC_SIZE = 64 * 1024, MAX_STRING = 16 * 1024 };

/* pread rather than mmap: a file that shrinks meanwhile must not raise SIGBUS in the host. */
static void *read_at(int fd, uint64_t offset, size_t size)
{
    void *data = size ? malloc(size) : NULL;
    if (data && pread(fd, data, size, (off_t)offset) == (ssize_t)size)
        return data;
    free(data);
    return NULL;
}

static char *read_string(int fd, uint64_t offset)
{
    char *buffer = malloc(MAX_STRING);
    char *text = NULL;
    for (size_t size = MAX_STRING / 64; buffer && !text && size <= MAX_STRING; size *= 64) {
        ssize_t got = pread(fd, buffer, size, (off_t)offset);
        if (got > 0 && memchr(buffer, '\0', (size_t)got))
            text = strdup(buffer);
    }
    free(buffer);
    return text;
}

static enum elf_kind read_header(int fd, ElfW(Ehdr) *header)
{
    if (fd < 0)
        return ELF_UNREADABLE;
    if (pread(fd, header, sizeof *header, 0) != sizeof *header ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return ELF_DAMAGED;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != NATIVE_MACHINE)
        return ELF_FOREIGN;
    return header->e_phentsize == sizeof(ElfW(Phdr)) && header->e_phnum <= MAX_SEGMENTS
               ? ELF_NATIVE
               : ELF_DAMAGED;
}

static uint64_t file_offset(const ElfW(Phdr) *segments, size_t count, uint64_t address)
{
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
            return address - segments[i].p_vaddr + segments[i].p_offset;
    return 0;
}

static bool read_dynamic(int fd, const ElfW(Phdr) *segments, size_t count,
                         const ElfW(Phdr) *dynamic, struct elf_file *file)
{
    size_t size = dynamic->p_filesz;
    ElfW(Dyn) *entries = size <= MAX_DYNAMIC_SIZE ? read_at(fd, dynamic->p_offset, size) : NULL;
    uint64_t names = 0;
    size_t used = 0;
    for (; entries && used < size / sizeof *entries && entries[used].d_tag != DT_NULL; used++)
        if (entries[used].d_tag == DT_STRTAB)
            names = file_offset(segments, count, entries[used].d_un.d_ptr);

    for (size_t i = 0; names && i < used; i++) {
        uint64_t name = names + entries[i].d_un.d_val;
        if (entries[i].d_tag == DT_NEEDED)
            strings_take(&file->needed, read_string(fd, name));
        else if (entries[i].d_tag == DT_RPATH && !file->rpath)
            file->rpath = read_string(fd, name);
        else if (entries[i].d_tag == DT_RUNPATH && !file->runpath)
            file->runpath = read_string(fd, name);
    }
    free(entries);
    return names != 0;
}

enum elf_kind elf_file_kind(const char *path)
{
    struct stat status;
    ElfW(Ehdr) header;
    int fd = file_open_regular(path, &status);
    enum elf_kind kind = read_header(fd, &header);
    if (fd >= 0)
        close(fd);
    return kind;
}

struct elf_file elf_file_read(const char *path)
{
    struct stat status;
    ElfW(Ehdr) header;
    int fd = file_open_regular(path, &status);
    struct elf_file file = {.kind = read_header(fd, &header)};
    if (file.kind == ELF_NATIVE) {
        ElfW(Phdr) *segments = read_at(fd, header.e_phoff, header.e_phnum * sizeof *segments);
        bool whole = segments != NULL;
        bool seen_dynamic = false;
        for (size_t i = 0; whole && i < header.e_phnum; i++) {
            file.has_interpreter |= segments[i].p_type == PT_INTERP;
            if (segments[i].p_type == PT_DYNAMIC && !seen_dynamic) {
                seen_dynamic = true;
                whole = read_dynamic(fd, segments, header.e_phnum, &segments[i], &file);
            }
        }
        free(segments);
        if (!whole)
            file.kind = ELF_DAMAGED;
    }
    if (fd >= 0)
        close(fd);
    return file;
}

void elf_file_free(struct elf_file *file)
{
    strings_free(&file->needed);
    free(file->rpath);
    free(file->runpath);
}
