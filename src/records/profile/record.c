#include "records/profile/record.h"

#include <inttypes.h>
#include <string.h>

const char *category_name(enum category category)
{
    static const char *const names[CATEGORY_COUNT] = {
        "gather",         "scatter", "reduce",    "broadcast", "all-to-all", "wait",
        "point-to-point", "barrier", "one-sided", "other",     "io"};
    return names[category];
}

const char *waiting_kind_name(enum waiting_kind kind)
{
    static const char *const names[WAITING_KINDS] = {"late-sender", "late-receiver", "collective"};
    return names[kind];
}

bool costs_energy(const struct profile *profile)
{
    return profile->summary.cost && !strcmp(profile->summary.cost, "energy");
}

static void add_place(struct long_text *text, const char *separator, const struct frame *frame,
                      bool has_folders)
{
    const char *path = frame->file ? frame->file : frame->object;
    if (!path)
        return;
    path = has_folders ? path : basename(path);
    if (frame->file)
        long_text_add(text, separator, "%s:%" PRIu64, path, frame->line);
    else
        long_text_add(text, separator, "%s+0x%" PRIx64, path, frame->offset);
}

/* C++ names come with their parameters, which would crowd out the rest. */
static int name_length(const char *function)
{
    const size_t length = *function == '(' ? strlen(function) : strcspn(function, "(");
    return (int)min_u64(length, 120);
}

struct long_text site_place(const struct site_record *site)
{
    struct long_text text = {""};
    for (const struct frame *frame = site->frames; frame < site->frames + site->depth; frame++) {
        if (frame->file || !frame->function) {
            add_place(&text, " < ", frame, false);
            continue;
        }
        long_text_add(&text, " < ", "%.*s", name_length(frame->function), frame->function);
        if (frame->object)
            long_text_add(&text, " ", "(%s+0x%" PRIx64 ")", basename(frame->object), frame->offset);
    }
    return *text.text ? text : text_of("an unknown place");
}

struct long_text site_title(const struct site_record *site, bool has_call, bool has_folders)
{
    struct long_text text = text_of("%s", has_call ? site->call : "");
    for (size_t i = 0; i < site->depth; i++) {
        const char *function = site->frames[i].function;
        if (function)
            long_text_add(&text, i ? " < " : " in ", "%.*s",
                          site->depth > 1 ? name_length(function) : 300, function);
        add_place(&text, i && !function ? " < " : " at ", &site->frames[i], has_folders);
    }
    return text;
}

static int frame_order(const struct frame *a, const struct frame *b)
{
    if (!a->file != !b->file)
        return a->file ? -1 : 1;
    if (a->file)
        return a->line != b->line ? ORDER_OF(a->line, b->line) : strcmp(a->file, b->file);
    return a->offset != b->offset ? ORDER_OF(a->offset, b->offset)
                                  : strcmp(a->object ? a->object : "", b->object ? b->object : "");
}

int site_order(const struct site_record *a, const struct site_record *b)
{
    int order = a->depth != b->depth ? ORDER_OF(a->depth, b->depth) : strcmp(a->call, b->call);
    for (size_t i = 0; !order && i < a->depth; i++)
        order = frame_order(&a->frames[i], &b->frames[i]);
    return order;
}
