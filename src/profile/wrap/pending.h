/* Operations that wait under a request or message handle. One thread may start a request and
 * another complete it, so the table is shared; it takes no lock. Its memory follows the most
 * handles that were ever pending at once.
 *
 * An entry is claimed before MPI may free its handle, since from then on another thread can be
 * given the same handle. A claimed entry cannot be found, and belongs to its claimant alone. */
#ifndef NETBENCH_PROFILE_WRAP_PENDING_H
#define NETBENCH_PROFILE_WRAP_PENDING_H

#include "profile/count/call.h"

enum { PENDING_FREE = 0, PENDING_CLAIMED = 1 };

/* A node of a tree that branches on the bits of the scrambled key, so that nothing ever moves. */
struct pending {
    _Atomic uint64_t state;           /* one of the two above, or else the key */
    struct pending *_Atomic children; /* two */
    uint64_t key;
    struct operation operation;
    uint64_t ticks;  /* that it took to start */
    uint64_t start;  /* of the call that did */
    uint64_t posted; /* a little later, by the order in which receives take messages */
    unsigned epoch;  /* in which it was started */
    uint32_t starts; /* of a persistent request */
    bool is_persistent, is_started;
};

enum { PENDING_ROOT_BITS = 11 };
extern struct pending pending_roots[1 << PENDING_ROOT_BITS];

/* NULL if there is none. */
ALWAYS_INLINE struct pending *pending_claim(uint64_t key)
{
    uint64_t path = scramble(key);
    struct pending *pending = &pending_roots[path >> (64 - PENDING_ROOT_BITS)];
    for (path <<= PENDING_ROOT_BITS;; path <<= 1) {
        if (atomic_load_explicit(&pending->state, memory_order_acquire) == key) {
            atomic_store_explicit(&pending->state, PENDING_CLAIMED, memory_order_relaxed);
            return pending;
        }
        struct pending *children = atomic_load_explicit(&pending->children, memory_order_acquire);
        if (!children)
            return NULL;
        pending = &children[path >> 63];
    }
}

struct pending *pending_add_anywhere(uint64_t key);

/* A claimed entry for a key that is neither 0 nor 1. NULL if there is no memory. */
ALWAYS_INLINE struct pending *pending_add(uint64_t key)
{
    struct pending *root = &pending_roots[scramble(key) >> (64 - PENDING_ROOT_BITS)];
    if (job.has_threads || atomic_load_explicit(&root->state, memory_order_relaxed) ||
        atomic_load_explicit(&root->children, memory_order_relaxed))
        return pending_add_anywhere(key);
    root->key = key;
    return root;
}

/* Each of these ends a claim. */
ALWAYS_INLINE void pending_keep(struct pending *pending)
{
    atomic_store_explicit(&pending->state, pending->key, memory_order_release);
}

ALWAYS_INLINE void pending_remove(struct pending *pending)
{
    atomic_store_explicit(&pending->state, PENDING_FREE, memory_order_release);
}

#endif
