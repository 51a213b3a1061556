#include "device/nccl_library.h"

struct nccl_library nccl;

bool nccl_load(enum device_kind device, struct error *error)
{
    static const char remedy[] = "load its module, or put its folder on LD_LIBRARY_PATH";
    static const struct library libraries[] = {
        {"NCCL", remedy, {"libnccl.so.2", "libnccl.so"}, NCCL_CALLS(CALL_NAME), 1},
        {"RCCL", remedy, {"librccl.so.1", "librccl.so"}, NCCL_CALLS(CALL_NAME), 1}};
    const struct library *library = &libraries[device == DEVICE_ROCM];
    int version = 0;
    if (!library_open(library, &nccl, error))
        return false;
    nccl.ncclGetVersion(&version);
    /* Before 2.9, the minor version had one digit. */
    const int major = version < 10000 ? 1000 : 10000;
    nccl.title = library->title;
    snprintf(nccl.version, sizeof nccl.version, "%s %d.%d.%d", nccl.title, version / major,
             version % major / 100, version % 100);
    return true;
}

struct error nccl_explain(unsigned code)
{
    const char *detail = nccl.ncclGetLastError ? nccl.ncclGetLastError(NULL) : NULL;
    struct error error;
    error_set(&error, "%s: %s%s%.240s", nccl.title, nccl.ncclGetErrorString(code),
              detail && *detail ? ": " : "", detail ? detail : "");
    return error;
}
