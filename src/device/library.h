/* Libraries that are opened only when a run asks for them. Each has a list of calls, X(result,
 * name, parameters...), which tests/gpu/headers.c checks against its maker's header. */
#ifndef NETBENCH_DEVICE_LIBRARY_H
#define NETBENCH_DEVICE_LIBRARY_H

#include "base/base.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are a type and a declarator */
#define CALL_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
#define CALL_NAME(result, name, ...) #name " "

struct library {
    const char *title, *remedy;
    const char *files[5]; /* up to a NULL, the preferred one first */
    const char *names;    /* of the calls, each followed by a space */
    size_t optional;      /* so many of the last may be missing */
};

/* `calls` is a struct of pointers to functions, in the order of the names. */
bool library_open(const struct library *library, void *calls, struct error *error);

#endif
