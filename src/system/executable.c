#include "system/executable.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Item `index` of the array that starts at `offset`. */
static bool read_item(int file, void *item, size_t size, uint64_t offset, uint64_t index)
{
    return pread(file, item, size, (off_t)(offset + index * size)) == (ssize_t)size;
}

static void read_needs(int file, const ElfW(Ehdr) * head, const ElfW(Shdr) * dynamic,
                       struct executable *result)
{
    ElfW(Shdr) names;
    ElfW(Dyn) entry;
    if (!read_item(file, &names, sizeof names, head->e_shoff, dynamic->sh_link))
        return;
    for (uint64_t i = 0;
         read_item(file, &entry, sizeof entry, dynamic->sh_offset, i) && entry.d_tag != DT_NULL;
         i++) {
        char name[64] = "";
        const size_t used = strlen(result->mpi_libraries);
        if (entry.d_tag == DT_NEEDED &&
            read_item(file, name, sizeof name - 1, names.sh_offset + entry.d_un.d_val, 0) &&
            !strncmp(name, "libmpi", strlen("libmpi")))
            snprintf(result->mpi_libraries + used, sizeof result->mpi_libraries - used, " %s",
                     name);
    }
}

static struct executable inspect(int file)
{
    struct executable result = {0};
    ElfW(Ehdr) head;
    ElfW(Phdr) segment;
    ElfW(Shdr) section;
    if (!read_item(file, &head, sizeof head, 0, 0) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        head.e_phentsize != sizeof segment)
        return result;
    result.is_static = true;
    for (size_t i = 0;
         i < head.e_phnum && read_item(file, &segment, sizeof segment, head.e_phoff, i); i++)
        result.is_static &= segment.p_type != PT_INTERP;
    for (size_t i = 0;
         i < head.e_shnum && read_item(file, &section, sizeof section, head.e_shoff, i); i++) {
        result.has_symbol_table |= section.sh_type == SHT_SYMTAB;
        if (section.sh_type == SHT_DYNAMIC)
            read_needs(file, &head, &section, &result);
    }
    return result;
}

struct executable executable_inspect(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return (struct executable){0};
    const struct executable result = inspect(file);
    close(file);
    return result;
}
