#include "base/emit.h"

#include <inttypes.h>
#include <math.h>

size_t utf8_length(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = point >= 0xd800 && point < 0xe000;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

static void quote(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        const size_t length = utf8_length(text);
        if (length == 0)
            fputs("\\ufffd", out);
        else if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            fprintf(out, "\\u%04x", (unsigned)*text);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    fputc('"', out);
}

static FILE *begin_value(struct emitter *json, const char *key)
{
    if (json->follows_value)
        fputc(',', json->out);
    json->follows_value = true;
    if (key) {
        quote(json->out, key);
        fputc(':', json->out);
    }
    return json->out;
}

struct emitter emit_record(FILE *out, const char *type)
{
    struct emitter json = {.out = out};
    emit_object(&json, NULL);
    emit_text(&json, "type", type);
    return json;
}

void emit_record_end(struct emitter *json)
{
    fputs("}\n", json->out);
}

void emit_object(struct emitter *json, const char *key)
{
    fputc('{', begin_value(json, key));
    json->follows_value = false;
}

void emit_object_end(struct emitter *json)
{
    fputc('}', json->out);
    json->follows_value = true;
}

void emit_array(struct emitter *json, const char *key)
{
    fputc('[', begin_value(json, key));
    json->follows_value = false;
}

void emit_array_end(struct emitter *json)
{
    fputc(']', json->out);
    json->follows_value = true;
}

void emit_null(struct emitter *json, const char *key)
{
    fputs("null", begin_value(json, key));
}

void emit_text(struct emitter *json, const char *key, const char *text)
{
    if (text)
        quote(begin_value(json, key), text);
    else
        emit_null(json, key);
}

void emit_texts(struct emitter *json, const char *key, const char *const *texts, size_t count)
{
    emit_array(json, key);
    for (size_t i = 0; i < count; i++)
        emit_text(json, NULL, texts[i]);
    emit_array_end(json);
}

void emit_real(struct emitter *json, const char *key, double value)
{
    if (isfinite(value))
        fprintf(begin_value(json, key), "%.12g", value);
    else
        emit_null(json, key);
}

void emit_count(struct emitter *json, const char *key, uint64_t value)
{
    fprintf(begin_value(json, key), "%" PRIu64, value);
}

void emit_rank(struct emitter *json, const char *key, int64_t rank)
{
    if (rank >= 0)
        emit_count(json, key, (uint64_t)rank);
    else
        emit_null(json, key);
}

void emit_bool(struct emitter *json, const char *key, bool value)
{
    fputs(value ? "true" : "false", begin_value(json, key));
}
