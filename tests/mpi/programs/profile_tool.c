/* An MPI_T tool that knows the profiler only by its variables' names, and checks the standard's
 * rules on them. */
#include "scenario.h"

static MPI_T_pvar_session session, other_session;

static int index_of(const char *name, int variable_class)
{
    int index = -1;
    EXPECT(MPI_T_pvar_get_index(name, variable_class, &index) == MPI_SUCCESS);
    return index;
}

static MPI_T_pvar_handle handle_of(MPI_T_pvar_session owner, const char *name, int variable_class)
{
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    int count = 0;
    EXPECT(MPI_T_pvar_handle_alloc(owner, index_of(name, variable_class), NULL, &handle, &count) ==
           MPI_SUCCESS);
    EXPECT(count == 1);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_session owner, MPI_T_pvar_handle handle)
{
    unsigned long long value = 999;
    EXPECT(MPI_T_pvar_read(owner, handle, &value) == MPI_SUCCESS);
    return value;
}

static void broadcast(int times, int bytes)
{
    static char buffer[1000];
    for (int i = 0; i < times; i++)
        MPI_Bcast(buffer, bytes, MPI_BYTE, 0, WORLD);
}

static void check_listing(void)
{
    int own = 0, all = 0, variable_class = 0, binding = 0, flags[4];
    EXPECT(PMPI_T_pvar_get_num(&own) == MPI_SUCCESS && MPI_T_pvar_get_num(&all) == MPI_SUCCESS);
    EXPECT(all == own + 36 && index_of("netbench_gather_calls", MPI_T_PVAR_CLASS_COUNTER) == own);
    char name[10];
    int length = sizeof name, needed = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_T_enum names = MPI_T_ENUM_NULL;
    EXPECT(MPI_T_pvar_get_info(own, name, &length, flags, &variable_class, &type, &names, NULL,
                               &needed, &binding, flags + 1, flags + 2, flags + 3) == MPI_SUCCESS);
    EXPECT(!strcmp(name, "netbench_") && length == sizeof name && needed > 10);
    EXPECT(type == MPI_UNSIGNED_LONG_LONG && binding == MPI_T_BIND_NO_OBJECT);
    EXPECT(MPI_T_pvar_get_info(all, name, &length, flags, &variable_class, &type, &names, NULL,
                               &needed, &binding, flags + 1, flags + 2,
                               flags + 3) == MPI_T_ERR_INVALID_INDEX);
    EXPECT(MPI_T_pvar_get_index("netbench_gather_calls", MPI_T_PVAR_CLASS_TIMER, flags) ==
           MPI_T_ERR_INVALID_NAME);
}

static void check_sums(void)
{
    MPI_T_pvar_handle calls =
        handle_of(session, "netbench_broadcast_calls", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle same =
        handle_of(other_session, "netbench_broadcast_calls", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle bytes =
        handle_of(session, "netbench_broadcast_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle time =
        handle_of(session, "netbench_broadcast_seconds", MPI_T_PVAR_CLASS_TIMER);
    broadcast(1, 10);
    EXPECT(value_of(session, calls) == 0);
    EXPECT(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    const double start = MPI_Wtime();
    broadcast(2, 10);
    double seconds = 0;
    EXPECT(MPI_T_pvar_read(session, time, &seconds) == MPI_SUCCESS);
    EXPECT(seconds > 0 && seconds < 1.1 * (MPI_Wtime() - start) + 1e-5);
    MPI_T_pvar_start(other_session, same);
    MPI_T_pvar_stop(session, calls);
    broadcast(4, 10);
    MPI_T_pvar_start(session, calls);
    broadcast(8, 10);
    EXPECT(value_of(session, calls) == 10 && value_of(other_session, same) == 12);
    EXPECT(value_of(session, bytes) == 140);

    unsigned long long value = 0;
    EXPECT(MPI_T_pvar_readreset(session, calls, &value) == MPI_SUCCESS && value == 10);
    EXPECT(MPI_T_pvar_write(session, bytes, &value) == MPI_SUCCESS);
    broadcast(1, 10);
    EXPECT(value_of(session, calls) == 1 && value_of(session, bytes) == 20);
    EXPECT(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    EXPECT(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    broadcast(1, 10);
    EXPECT(value_of(session, bytes) == 0 && value_of(other_session, same) == 14);
}

static void check_watermarks(void)
{
    const int high = MPI_T_PVAR_CLASS_HIGHWATERMARK;
    MPI_T_pvar_handle early = handle_of(session, "netbench_largest_message", high);
    MPI_T_pvar_handle late = handle_of(session, "netbench_largest_message", high);
    broadcast(1, 900);
    MPI_T_pvar_start(session, early);
    broadcast(1, 500);
    MPI_T_pvar_start(session, late);
    broadcast(1, 200);
    MPI_T_pvar_stop(session, early);
    EXPECT(value_of(session, early) == 500 && value_of(session, late) == 200);
    broadcast(1, 700);
    EXPECT(value_of(session, early) == 500 && value_of(session, late) == 700);
    MPI_T_pvar_reset(session, late);
    broadcast(1, 50);
    EXPECT(value_of(session, late) == 50);
}

static void check_requests(void)
{
    MPI_T_pvar_handle level =
        handle_of(session, "netbench_outstanding_requests", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle most =
        handle_of(session, "netbench_most_outstanding_requests", MPI_T_PVAR_CLASS_HIGHWATERMARK);
    MPI_T_pvar_start(session, most);
    MPI_Request requests[4];
    int values[2];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&values[i], 1, MPI_INT, left, 0, WORLD, &requests[i]);
        MPI_Isend(&rank, 1, MPI_INT, right, 0, WORLD, &requests[2 + i]);
    }
    EXPECT(value_of(session, level) == 4);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    EXPECT(value_of(session, level) == 1);
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    EXPECT(value_of(session, level) == 0 && value_of(session, most) == 4);
    EXPECT(MPI_T_pvar_start(session, level) == MPI_T_ERR_PVAR_NO_STARTSTOP);
    EXPECT(MPI_T_pvar_reset(session, level) == MPI_T_ERR_PVAR_NO_WRITE);
}

static void check_errors(void)
{
    unsigned long long value = 0;
    MPI_T_pvar_handle handle = handle_of(session, "netbench_wait_calls", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle copy = handle;
    EXPECT(MPI_T_pvar_read(other_session, handle, &value) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_read(MPI_T_PVAR_SESSION_NULL, handle, &value) == MPI_T_ERR_INVALID_SESSION);
    EXPECT(MPI_T_pvar_read(session, MPI_T_PVAR_ALL_HANDLES, &value) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_write(session, MPI_T_PVAR_ALL_HANDLES, &value) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_handle_free(session, &handle) == MPI_SUCCESS);
    EXPECT(handle == MPI_T_PVAR_HANDLE_NULL);
    EXPECT(MPI_T_pvar_read(session, handle, &value) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_start(session, copy) == MPI_T_ERR_INVALID_HANDLE);
}

static void rules(void)
{
    int provided = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    EXPECT(MPI_T_pvar_session_create(&session) == MPI_SUCCESS);
    EXPECT(MPI_T_pvar_session_create(&other_session) == MPI_SUCCESS);
    check_listing();
    check_sums();
    check_watermarks();
    check_requests();
    check_errors();
    EXPECT(MPI_T_pvar_session_free(&session) == MPI_SUCCESS);
    EXPECT(MPI_T_pvar_session_free(&other_session) == MPI_SUCCESS);
    EXPECT(MPI_T_finalize() == MPI_SUCCESS);
    puts("all rules hold");
}

int main(int argc, char **argv)
{
    return run_scenario(argc, argv, (const struct scenario[]){{"rules", rules}, {NULL, NULL}});
}
