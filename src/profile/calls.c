#include "profile/calls.h"

const char *const call_names[CALL_COUNT] = {
#define ENTRY(name, suffix, ...) #name #suffix,
#include "profile/calls.def"
};
