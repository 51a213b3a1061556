#include "profile/wrap/meetings.h"

#include "profile/wrap/trace_call.h"

/* A file has no attributes, so the last few that were opened are listed here. */
static struct {
    pthread_mutex_t lock;
    struct open_file {
        MPI_File file;
        struct meeting meeting;
    } list[64];
    size_t opened;
} files = {PTHREAD_MUTEX_INITIALIZER};

void meet_again(const struct call *call, struct meeting *meeting)
{
    const uint64_t turn = (uint64_t)++meeting->count << 32 | meeting->turn;
    if (meeting->communicator && is_logged(call))
        trace_event((struct trace_record){TRACE_MEETING,
                                          .meeting = {call->stop, meeting->communicator, turn}});
}

struct meeting meet_on(const struct call *call, MPI_Comm comm)
{
    struct communicator *communicator = communicator_of(comm);
    struct meeting meeting = {0};
    if (communicator)
        meeting = (struct meeting){communicator->serial, communicator->turns++};
    meet_again(call, &meeting);
    return meeting;
}

void meet_for_window(const struct call *call, MPI_Comm comm, MPI_Win made)
{
    const struct meeting meeting = meet_on(call, comm);
    struct communicator *window = communicator_of_window(made);
    if (window)
        window->fences = meeting;
}

void meet_at_fence(const struct call *call, MPI_Win window)
{
    struct communicator *known = communicator_of_window(window);
    if (known)
        meet_again(call, &known->fences);
}

void meet_for_file(const struct call *call, MPI_Comm comm, MPI_File opened)
{
    const struct open_file file = {opened, meet_on(call, comm)};
    pthread_mutex_lock(&files.lock);
    files.list[files.opened++ % LENGTH(files.list)] = file;
    pthread_mutex_unlock(&files.lock);
}

/* The newest first, since a closed file's handle is used again. */
void meet_at_file(const struct call *call, MPI_File file)
{
    pthread_mutex_lock(&files.lock);
    for (size_t age = 1; age <= min_u64(files.opened, LENGTH(files.list)); age++) {
        struct open_file *one = &files.list[(files.opened - age) % LENGTH(files.list)];
        if (one->file == file) {
            meet_again(call, &one->meeting);
            break;
        }
    }
    pthread_mutex_unlock(&files.lock);
}
