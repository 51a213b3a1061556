/* What netbench uses of NCCL. RCCL has the same calls. */
#ifndef NETBENCH_DEVICE_NCCL_CALLS_H
#define NETBENCH_DEVICE_NCCL_CALLS_H

#include <stddef.h>

struct ncclComm;

struct nccl_id {
    char bytes[128];
};

enum nccl_type {
    NCCL_INT8 = 0,
    NCCL_UINT8 = 1,
    NCCL_INT32 = 2,
    NCCL_INT64 = 4,
    NCCL_HALF = 6,
    NCCL_FLOAT = 7,
    NCCL_DOUBLE = 8,
    NCCL_BFLOAT16 = 9
};

enum nccl_op { NCCL_SUM, NCCL_PROD, NCCL_MAX, NCCL_MIN };

/* `Id` and `Stream` are types. The last call came with NCCL 2.13. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NCCL_CALLS_WITH(X, Id, Stream)                                                             \
    X(unsigned, ncclGetVersion, int *)                                                             \
    X(const char *, ncclGetErrorString, unsigned)                                                  \
    X(unsigned, ncclGetUniqueId, Id *)                                                             \
    X(unsigned, ncclCommInitRank, struct ncclComm **, int, Id, int)                                \
    X(unsigned, ncclCommDestroy, struct ncclComm *)                                                \
    X(unsigned, ncclCommAbort, struct ncclComm *)                                                  \
    X(unsigned, ncclCommGetAsyncError, struct ncclComm *, unsigned *)                              \
    X(unsigned, ncclGroupStart, void)                                                              \
    X(unsigned, ncclGroupEnd, void)                                                                \
    X(unsigned, ncclSend, const void *, size_t, unsigned, int, struct ncclComm *, Stream)          \
    X(unsigned, ncclRecv, void *, size_t, unsigned, int, struct ncclComm *, Stream)                \
    X(unsigned, ncclBroadcast, const void *, void *, size_t, unsigned, int, struct ncclComm *,     \
      Stream)                                                                                      \
    X(unsigned, ncclReduce, const void *, void *, size_t, unsigned, unsigned, int,                 \
      struct ncclComm *, Stream)                                                                   \
    X(unsigned, ncclAllReduce, const void *, void *, size_t, unsigned, unsigned,                   \
      struct ncclComm *, Stream)                                                                   \
    X(unsigned, ncclReduceScatter, const void *, void *, size_t, unsigned, unsigned,               \
      struct ncclComm *, Stream)                                                                   \
    X(unsigned, ncclAllGather, const void *, void *, size_t, unsigned, struct ncclComm *, Stream)  \
    X(const char *, ncclGetLastError, struct ncclComm *)
/* NOLINTEND(bugprone-macro-parentheses) */

#define NCCL_CALLS(X) NCCL_CALLS_WITH(X, struct nccl_id, void *)

#endif
