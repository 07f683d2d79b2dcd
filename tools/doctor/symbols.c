#include "doctor/symbols.h"

#include "base/files.h"
#include "common/mapped_file.h"

#include <gelf.h>
#include <string.h>

static void add_from_table(struct strings *names, Elf *elf, Elf_Scn *table, size_t strings,
                           const char *prefix, bool needed)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        bool wanted = symbol.st_shndx == SHN_UNDEF
                          ? needed && GELF_ST_BIND(symbol.st_info) == STB_GLOBAL
                          : !needed;
        const char *name = wanted ? elf_strptr(elf, strings, symbol.st_name) : NULL;
        if (starts_with(name, prefix))
            strings_add(names, name);
    }
}

static struct strings dynamic_symbols(const char *path, const char *prefix, bool needed)
{
    struct strings names = {0};
    struct bytes file = file_map(path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file.data, file.size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            add_from_table(&names, elf, section, header.sh_link, prefix, needed);
    elf_end(elf);
    file_unmap(file);
    return names;
}

char *first_missing_symbol(const char *library, const char *provider, const char *prefix)
{
    struct strings needed = dynamic_symbols(library, prefix, true);
    struct strings offered = dynamic_symbols(provider, prefix, false);
    char *missing = NULL;
    for (size_t i = 0; offered.count && !missing && i < needed.count; i++)
        if (!strings_contain(&offered, needed.items[i]))
            missing = strdup(needed.items[i]);
    strings_free(&offered);
    strings_free(&needed);
    return missing;
}
