#include "profile/calls.h"

const char *const call_names[CALL_COUNT] = {
#define ENTRY(name, suffix, ...) #name #suffix,
#include "profile/calls.def"
};

const uint8_t call_categories[CALL_COUNT] = {
#define ENTRY(name, suffix, category, ...) CATEGORY_##category,
#include "profile/calls.def"
};
