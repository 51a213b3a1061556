#include "profile/state/calls.h"

const char *const call_names[CALL_COUNT] = {
#define ENTRY(name, suffix, ...) #name #suffix,
#include "profile/state/calls.def"
};
