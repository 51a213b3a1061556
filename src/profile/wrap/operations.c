#include "profile/wrap/operations.h"

#include "profile/wrap/meetings.h"

#include <string.h>

struct known_type known_types[1 << KNOWN_TYPE_BITS];

uint64_t type_size(MPI_Datatype type)
{
    MPI_Count size = 0;
    if (type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

void operations_start(void)
{
    /* The commonest come last, and win a slot that two would share. */
    const MPI_Datatype types[] = {MPI_UINT64_T,  MPI_INT64_T, MPI_UNSIGNED_LONG, MPI_UNSIGNED,
                                  MPI_LONG_LONG, MPI_LONG,    MPI_PACKED,        MPI_FLOAT,
                                  MPI_CHAR,      MPI_INT,     MPI_BYTE,          MPI_DOUBLE};
    for (size_t i = 0; i < LENGTH(types); i++)
        *known_type_slot(types[i]) = (struct known_type){types[i], type_size(types[i])};
}

/* Counts MPI_BYTE, since the receive's own type may have been freed by now. */
uint64_t ask_bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

void note_known_receive(struct call *call, MPI_Comm comm, int from, int tag, MPI_Count count,
                        MPI_Datatype type)
{
    if (from == MPI_PROC_NULL || !note_communicator(call, comm))
        return;
    struct operation *operation = &call->operation;
    operation->flags |= OPERATION_HAPPENS | OPERATION_RECEIVES;
    operation->source = from;
    operation->source_tag = tag;
    operation->received = bytes_of(count, type);
}

void note_paired_receive(struct call *call, MPI_Comm comm, int from, int tag, MPI_Count count,
                         MPI_Datatype type)
{
#ifdef OPEN_MPI
    (void)count, (void)type;
    note_receive(call, comm, from, tag, NULL);
#else
    note_known_receive(call, comm, from, tag, count, type);
#endif
}

void note_access(struct call *call, MPI_Win window, int to, MPI_Count count, MPI_Datatype type,
                 bool sends)
{
    struct communicator *communicator = to == MPI_PROC_NULL ? NULL : communicator_of_window(window);
    if (!communicator)
        return;
    struct operation *operation = &call->operation;
    operation->flags |= OPERATION_HAPPENS;
    if (sends)
        operation->flags |= OPERATION_SENDS;
    operation->communicator = communicator->serial;
    operation->ranks = communicator->size;
    operation->peer = to;
    operation->world_peer = communicator_world_rank(communicator, to);
    operation->size = operation->bytes = bytes_of(count, type);
}

void note_file_access(struct call *call, MPI_File file, MPI_Count count, MPI_Datatype type,
                      const MPI_Status *status)
{
    struct operation *operation = &call->operation;
    MPI_Group group = MPI_GROUP_NULL;
    if (PMPI_File_get_group(file, &group) == MPI_SUCCESS) {
        PMPI_Group_size(group, &operation->ranks);
        PMPI_Group_free(&group);
    }
    const char *name = call_names[operation->call];
    if (is_tracing() && (strstr(name, "_all") || strstr(name, "_ordered")) &&
        !strstr(name, "File_i"))
        meet_at_file(call, file);
    const uint64_t asked = bytes_of(count, type);
    operation->flags = OPERATION_HAPPENS;
    operation->peer = -1;
    operation->size = operation->bytes = status && asked ? min_u64(asked, bytes_in(status)) : asked;
}
