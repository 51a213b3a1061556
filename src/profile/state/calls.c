#include "profile/state/calls.h"

const char *const call_names[CALL_NAMES] = {
#define ENTRY(name, suffix, ...) #name #suffix,
#include "profile/state/calls.def"
    "MPI_Finalize", "MPI_Abort"};
