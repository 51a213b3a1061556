#include "records/profile/trace_format.h"

#include "base/spelling.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

static const struct {
    uint8_t numbers;
    bool has_text;
    uint8_t new_numbers; /* the last ones, which version 1 lacks */
} layouts[TRACE_TYPES] = {
    [TRACE_PROCESS] = {10, true},      [TRACE_PROGRAM] = {0, true},
    [TRACE_CLOCK] = {3, false},        [TRACE_LINK] = {7, false},
    [TRACE_END] = {2, true},           [TRACE_NAME] = {3, true},
    [TRACE_CALL] = {9, false, 1},      [TRACE_SEND] = {5, false},
    [TRACE_ARRIVAL] = {7, false, 1},   [TRACE_SKIPPED] = {6, false},
    [TRACE_REGION_BEGIN] = {2, false}, [TRACE_REGION_END] = {1, false},
    [TRACE_CREATE] = {9, false},       [TRACE_RENAME] = {2, true},
    [TRACE_FREE] = {2, false},         [TRACE_PLACE] = {1, true},
    [TRACE_SITE] = {3, true},          [TRACE_POLLS] = {6, false},
    [TRACE_DONE] = {2, false},         [TRACE_CANCEL] = {6, false},
    [TRACE_MEETING] = {3, false},
};

const char *trace_kind_name(unsigned kind)
{
    static const char *const more[] = {"communicator", "dynamic", "region", "flush"};
    return kind < CATEGORY_COUNT ? category_name((enum category)kind) : more[kind - CATEGORY_COUNT];
}

static bool add_kind(const char *word, uint64_t *kinds, struct error *error)
{
    struct spelling spelling = {.typed = word};
    for (unsigned kind = 0; kind < KIND_FLUSH; kind++) {
        if (!strcmp(word, trace_kind_name(kind))) {
            *kinds |= UINT64_C(1) << kind;
            return true;
        }
        spelling_consider(&spelling, trace_kind_name(kind));
    }
    if (spelling.nearest)
        return FAIL(error, "'%s' is not a kind: did you mean %s?", word, spelling.nearest);
    return FAIL(error, "'%s' is not a kind: 'netbench profile --help' lists them", word);
}

bool trace_parse_kinds(const char *text, void *kinds, struct error *error)
{
    for (;; text++) {
        char word[64];
        text += strspn(text, " ");
        const size_t length = strcspn(text, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (!add_kind(word, kinds, error))
            return false;
        text += length;
        if (!*text)
            return true;
    }
}

uint8_t *trace_encode(uint8_t *to, const struct trace_record *record)
{
    *to++ = (uint8_t)record->type;
    for (size_t i = 0; i < layouts[record->type].numbers; i++)
        to = trace_put_number(to, record->numbers[i]);
    if (!layouts[record->type].has_text)
        return to;
    const char *text = record->text ? record->text : "";
    const size_t length = strnlen(text, TRACE_TEXT_LIMIT);
    return mempcpy(trace_put_number(to, length), text, length);
}

static const uint8_t *take_number(const uint8_t *from, const uint8_t *end, uint64_t *number)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; from < end && shift < 64; shift += 7) {
        sum |= (uint64_t)(*from & 0x7f) << shift;
        if (*from++ < 0x80) {
            *number = sum;
            return from;
        }
    }
    return NULL;
}

const uint8_t *trace_decode(const uint8_t *from, const uint8_t *end, unsigned version,
                            struct trace_record *record)
{
    const bool is_old = version == 1;
    if (from == end || *from >= (is_old ? TRACE_PLACE : TRACE_TYPES))
        return NULL;
    record->type = (enum trace_type)from[0];
    from++;
    size_t count = layouts[record->type].numbers;
    for (size_t i = 0; is_old && i < layouts[record->type].new_numbers; i++)
        record->numbers[--count] = 0;
    for (size_t i = 0; from && i < count; i++)
        from = take_number(from, end, &record->numbers[i]);
    if (is_old && from && record->type == TRACE_NAME && record->name.kind >= CATEGORY_IO)
        record->name.kind = saturating_add(record->name.kind, 1);
    uint64_t length = 0;
    if (from && layouts[record->type].has_text)
        from = take_number(from, end, &length);
    if (!from || length > TRACE_TEXT_LIMIT || length > (uint64_t)(end - from))
        return NULL;
    record->text = (const char *)from;
    record->text_length = length;
    return from + length;
}

uint64_t trace_mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) + more + 1;
    return (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

uint64_t trace_mix_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += 8) {
        uint64_t word = 0;
        if (length - done >= 8)
            memcpy(&word, (const char *)bytes + done, 8);
        else
            memcpy(&word, (const char *)bytes + done, length - done);
        hash = trace_mix(hash, le64toh(word));
    }
    return trace_mix(hash, length);
}

uint32_t trace_checksum(const uint8_t *bytes, size_t length)
{
    /* Four chains, which the processor works on at once. */
    uint64_t chains[4] = {0}, words[4];
    size_t done = 0;
    for (; length - done >= sizeof words; done += sizeof words) {
        memcpy(words, bytes + done, sizeof words);
        chains[0] = trace_mix(chains[0], le64toh(words[0]));
        chains[1] = trace_mix(chains[1], le64toh(words[1]));
        chains[2] = trace_mix(chains[2], le64toh(words[2]));
        chains[3] = trace_mix(chains[3], le64toh(words[3]));
    }
    uint64_t hash = length;
    for (size_t i = 0; i < LENGTH(chains); i++)
        hash = trace_mix(hash, chains[i]);
    return (uint32_t)(trace_mix_bytes(hash, bytes + done, length - done) >> 32);
}

static void put_fixed(uint8_t *to, size_t width, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, width);
}

static uint64_t get_fixed(const uint8_t *from, size_t width)
{
    uint64_t value = 0;
    memcpy(&value, from, width);
    return le64toh(value);
}

void trace_encode_header(uint8_t to[TRACE_HEADER_BYTES], const struct trace_header *header)
{
    put_fixed(to, 4, header->length);
    put_fixed(to + 4, 4, header->thread);
    put_fixed(to + 8, 8, header->ticks);
    put_fixed(to + 16, 8, header->nanoseconds);
    put_fixed(to + 24, 4, header->checksum);
    put_fixed(to + 28, 4, trace_checksum(to, 28));
}

bool trace_decode_header(const uint8_t from[TRACE_HEADER_BYTES], struct trace_header *header)
{
    *header = (struct trace_header){(uint32_t)get_fixed(from, 4), (uint32_t)get_fixed(from + 4, 4),
                                    get_fixed(from + 8, 8), get_fixed(from + 16, 8),
                                    (uint32_t)get_fixed(from + 24, 4)};
    return get_fixed(from + 28, 4) == trace_checksum(from, 28) &&
           header->length <= TRACE_BLOCK_LIMIT &&
           (header->thread < TRACE_THREAD_LIMIT || header->thread == TRACE_FACTS);
}

bool trace_directory_of(const char *profile, char directory[PATH_MAX])
{
    const char *name = basename(profile), *dot = strrchr(name, '.');
    const char *end = strstr(name, ".spawn-");
    if (!end)
        end = dot && !strcmp(dot, ".jsonl") ? dot : name + strlen(name);
    return snprintf(directory, PATH_MAX, "%.*s" TRACE_DIRECTORY_ENDING, (int)(end - profile),
                    profile) < PATH_MAX;
}
