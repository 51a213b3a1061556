/* A JSON emitter. MPI processes cannot link a JSON library: jansson and the json-c inside MPICH
 * and libfabric export the same names.
 *
 * `key` names a member of an object, and is NULL for an element of an array. Numbers follow the
 * thread's locale, which must be "C". Write errors are left on the stream. */
#ifndef NETBENCH_BASE_EMIT_H
#define NETBENCH_BASE_EMIT_H

#include "base/base.h"

#include <stdio.h>

struct emitter {
    FILE *out;
    bool follows_value;
};

/* Opens a record, {"type":TYPE, and closes it with its newline. */
struct emitter emit_record(FILE *out, const char *type);
void emit_record_end(struct emitter *json);

void emit_object(struct emitter *json, const char *key);
void emit_object_end(struct emitter *json);
void emit_array(struct emitter *json, const char *key);
void emit_array_end(struct emitter *json);

/* NULL gives null. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void emit_text(struct emitter *json, const char *key, const char *text);
void emit_texts(struct emitter *json, const char *key, const char *const *texts, size_t count);
/* Twelve significant digits. NAN and infinities give null. */
void emit_real(struct emitter *json, const char *key, double value);
void emit_count(struct emitter *json, const char *key, uint64_t value);
/* A negative rank gives null. */
void emit_rank(struct emitter *json, const char *key, int64_t rank);
void emit_bool(struct emitter *json, const char *key, bool value);
void emit_null(struct emitter *json, const char *key);

/* The length of the valid UTF-8 sequence that `text` starts with, or 0. */
size_t utf8_length(const char *text);

#endif
