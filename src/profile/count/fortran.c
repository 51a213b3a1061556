#include "profile/count/fortran.h"

#include "profile/state/job.h"
#include "profile/state/loading.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

uintptr_t fortran_layers_start, fortran_layers_size;

struct object {
    const char *path;
    uintptr_t base, start, end;
    uintptr_t sealed_start, sealed_end; /* read-only once the loader has filled it in */
    const ElfW(Dyn) * dynamic;
};

static struct object layers[8];
static size_t layer_count;

bool is_in_a_fortran_layer(const void *address)
{
    for (size_t i = 0; i < layer_count; i++)
        if ((uintptr_t)address >= layers[i].start && (uintptr_t)address < layers[i].end)
            return true;
    return false;
}

/* Fills in the object that holds the address in its `start`. */
static int find_object(struct dl_phdr_info *info, size_t size, void *result)
{
    (void)size;
    struct object *wanted = result;
    struct object object = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0, 0, 0, NULL};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        const uintptr_t start = object.base + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_LOAD) {
            object.start = min_u64(object.start, start);
            object.end = max_u64(object.end, end);
        } else if (part->p_type == PT_GNU_RELRO) {
            const uintptr_t page_mask = ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
            object.sealed_start = start & page_mask;
            object.sealed_end = end & page_mask;
        } else if (part->p_type == PT_DYNAMIC) {
            object.dynamic = (const ElfW(Dyn) *)start;
        }
    }
    if (wanted->start < object.start || wanted->start >= object.end)
        return 0;
    *wanted = object;
    return 1;
}

static struct object object_holding(const void *address)
{
    struct object object = {.start = (uintptr_t)address};
    return dl_iterate_phdr(find_object, &object) ? object : (struct object){0};
}

static uintptr_t dynamic_value(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* On some processors the loader leaves these relative. */
static const void *dynamic_address(const struct object *object, ElfW(Sxword) tag)
{
    const uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value < object->base ? value + object->base : value);
}

static void rebind_table(const struct object *layer, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *symbols = dynamic_address(layer, DT_SYMTAB);
    const char *names = dynamic_address(layer, DT_STRTAB);
    const ElfW(Rela) *relocations = dynamic_address(layer, table_tag);
    const struct object own = object_holding(&job);
    for (size_t i = 0; i < dynamic_value(layer, size_tag) / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        const uintptr_t slot = layer->base + relocations[i].r_offset;
        if (symbol->st_shndx != SHN_UNDEF || strncmp(name, "PMPI_", strlen("PMPI_")) != 0 ||
            slot < (layer->sealed_start ? layer->sealed_start : (uintptr_t)layer->dynamic))
            continue;
        const uintptr_t wrapper = (uintptr_t)loading_symbol(own.path, name + 1);
        if (wrapper >= own.start && wrapper < own.end)
            *(uintptr_t *)slot = wrapper;
    }
}

static bool protect(const struct object *layer, int protection)
{
    return layer->sealed_end == layer->sealed_start ||
           mprotect((void *)layer->sealed_start, layer->sealed_end - layer->sealed_start,
                    protection) == 0;
}

static bool rebind_layer(const struct object *layer)
{
    if (sizeof(void *) != sizeof(uint64_t) || dynamic_value(layer, DT_PLTREL) == DT_REL ||
        !protect(layer, PROT_READ | PROT_WRITE))
        return false;
    rebind_table(layer, DT_RELA, DT_RELASZ);
    rebind_table(layer, DT_JMPREL, DT_PLTRELSZ);
    protect(layer, PROT_READ);
    return true;
}

static void add_layer(const void *address)
{
    const struct object layer = object_holding(address);
    if (!layer.dynamic || layer_count == LENGTH(layers))
        return;
    /* A layer inside the program or the C library cannot be told from its surroundings. */
    const uintptr_t c_entry = (uintptr_t)loading_symbol(layer.path, "PMPI_Get_library_version");
    if (!*layer.path || (c_entry >= layer.start && c_entry < layer.end) || !rebind_layer(&layer)) {
        if (*layer.path || loading_symbol("", "ompi_init_f"))
            warning_note(WARNING_FORTRAN,
                         "calls made from Fortran may not be seen: the Fortran "
                         "layer in %s cannot be redirected",
                         *layer.path ? layer.path : "the program");
        return;
    }
    const uintptr_t end = max_u64(fortran_layers_start + fortran_layers_size, layer.end);
    fortran_layers_start = layer_count ? min_u64(fortran_layers_start, layer.start) : layer.start;
    fortran_layers_size = end - fortran_layers_start;
    layers[layer_count++] = layer;
}

void fortran_rebind(void)
{
    static const char *const marks[] = {"pmpi_init_", "pmpi_init__", "pmpi_init_f08_",
                                        "pmpir_init_f08_"};
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        for (size_t i = 0; i < LENGTH(marks); i++) {
            const void *address = loading_symbol(object->l_name, marks[i]);
            if (address && !is_in_a_fortran_layer(address))
                add_layer(address);
        }
}
