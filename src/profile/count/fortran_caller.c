/* Unwinding the stack takes microseconds. It is done once for each call site, to learn how far
 * above the wrapper's frame the program's return address lies; after that, that word is simply
 * read, and believed if it is a site that unwinding has found there before. */
#include "profile/count/fortran.h"

#include "profile/count/tally.h"

#include <execinfo.h>
#include <stdlib.h>

enum { ROUTE_BITS = 10, MARK_BITS = 12, FARTHEST_WORD = 4096, FRAMES = 12 };

struct fortran_shortcuts {
    /* For a return address into a layer: the last two, since several bindings may lead there. */
    uint16_t distances[1 << ROUTE_BITS][2];
    uint64_t marks[1 << MARK_BITS];
};

static THREAD_LOCAL uintptr_t stack_start, stack_end;

/* The words above a frame that may be read: none on a stack that the program made itself. */
static size_t words_above(const void *frame)
{
    pthread_attr_t attributes;
    if (!stack_end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start = NULL;
        size_t size = 0;
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        stack_start = (uintptr_t)start;
        stack_end = stack_start + size;
    }
    if ((uintptr_t)frame < stack_start || (uintptr_t)frame >= stack_end)
        return 0;
    return min_u64((stack_end - (uintptr_t)frame) / sizeof(void *), FARTHEST_WORD);
}

static uint64_t mark_of(const void *return_address, size_t distance, const void *caller)
{
    return scramble((uintptr_t)return_address * FARTHEST_WORD + distance) ^ (uintptr_t)caller;
}

static uint64_t *slot_of(struct fortran_shortcuts *shortcuts, uint64_t mark)
{
    return &shortcuts->marks[scramble(mark) >> (64 - MARK_BITS)];
}

/* Sets *inner to the return address that comes before the caller's. */
static const void *unwind(const void *return_address, const void **inner)
{
    void *frames[FRAMES];
    const int count = backtrace(frames, FRAMES);
    int frame = 0;
    while (frame < count && frames[frame] != return_address)
        frame++;
    for (; frame < count && is_in_a_fortran_layer(frames[frame]); frame++)
        *inner = frames[frame];
    return frame < count ? frames[frame] : return_address;
}

__attribute__((no_sanitize_address)) const void *fortran_caller(const void *return_address,
                                                                const void *frame)
{
    if (!is_in_a_fortran_layer(return_address))
        return return_address;
    if (!own_tally->shortcuts)
        own_tally->shortcuts = calloc(1, sizeof *own_tally->shortcuts);
    struct fortran_shortcuts *shortcuts = own_tally->shortcuts;
    if (!shortcuts)
        return return_address;
    const void *const *stack = frame;
    const size_t reach = words_above(frame);
    uint16_t *distances =
        shortcuts->distances[scramble((uintptr_t)return_address) >> (64 - ROUTE_BITS)];
    for (size_t i = 0; i < 2 && distances[i] < reach; i++) {
        const uint64_t mark = mark_of(return_address, distances[i], stack[distances[i]]);
        if (*slot_of(shortcuts, mark) == mark)
            return stack[distances[i]];
    }

    const void *inner = return_address, *caller = unwind(return_address, &inner);
    size_t distance = 0;
    while (distance < reach && stack[distance] != inner)
        distance++;
    while (distance < reach && stack[distance] != caller)
        distance++;
    if (distance < reach) {
        const uint64_t mark = mark_of(return_address, distance, caller);
        *slot_of(shortcuts, mark) = mark;
        distances[1] = distances[0] == distance ? distances[1] : distances[0];
        distances[0] = (uint16_t)distance;
    }
    return caller;
}
