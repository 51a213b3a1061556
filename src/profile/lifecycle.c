/* The profiler's start and end: loading, MPI_Init, MPI_Pcontrol, MPI_Finalize and exit. */
#include "profile/count/call.h"
#include "profile/count/communicator.h"
#include "profile/count/control.h"
#include "profile/count/trace.h"
#include "profile/count/trace_file.h"
#include "profile/report/description.h"
#include "profile/report/publish.h"
#include "profile/state/loading.h"
#include "profile/state/meter.h"
#include "profile/state/output.h"
#include "profile/state/public.h"
#include "profile/wrap/operations.h"

#include <math.h>
#include <unistd.h>

static pid_t profiled_process;

__attribute__((constructor)) static void on_load(int argc, char **argv)
{
    (void)argc;
    loading_check_library(argv);
    description_take_command(argv);
    fortran_rebind();
}

static MPI_Comm private_copy(MPI_Comm comm)
{
    MPI_Comm copy = MPI_COMM_NULL;
    PMPI_Comm_dup(comm, &copy);
    PMPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    return copy;
}

static int ranks_on_this_host(void)
{
    MPI_Comm host = MPI_COMM_NULL;
    int ranks = 0;
    if (PMPI_Comm_split_type(job.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host) ==
        MPI_SUCCESS) {
        PMPI_Comm_size(host, &ranks);
        PMPI_Comm_free(&host);
    }
    return ranks;
}

/* Ranks can be given different environments, and must still take the same collective steps. */
static void agree_on_settings(void)
{
    int any[] = {job.settings.late_ranks, job.settings.cost == COST_ENERGY, !meter_energy_source(),
                 job.settings.trace};
    PMPI_Allreduce(MPI_IN_PLACE, any, LENGTH(any), MPI_INT, MPI_MAX, job.world);
    job.settings.late_ranks = any[0];
    job.costs_energy = any[1];
    job.settings.trace = any[3];
    const int sharers = job.costs_energy && !any[2] ? ranks_on_this_host() : 0;
    job.energy_share = sharers > 0 ? 1.0 / sharers : (double)NAN;
    if (job.costs_energy && !meter_energy_source())
        warning_note(WARNING_ENERGY, "no energy is reported: not every rank was asked for it");
}

static void before_init(void)
{
    /* Again, for libraries that the program has opened since it started. */
    loading_check_library(NULL);
    fortran_rebind();
    job_prepare();
}

static int after_init(int code)
{
    if (code != MPI_SUCCESS || profiled_process)
        return code;
    profiled_process = getpid();
    const locale_t previous = plain_locale_enter();
    MPI_Comm parent = MPI_COMM_NULL;
    PMPI_Comm_get_parent(&parent);
    job.is_spawned = parent != MPI_COMM_NULL;
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    job.has_threads = level == MPI_THREAD_MULTIPLE;
    PMPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    PMPI_Comm_group(MPI_COMM_WORLD, &job.world_group);
    job.world = private_copy(MPI_COMM_WORLD);
    job.self = private_copy(MPI_COMM_SELF);
    communicators_start();
    operations_start();
    agree_on_settings();
    description_take_system();
    output_choose();
    trace_start();
    warnings_exchange();
    control_start();
    plain_locale_leave(previous);
    job.running = true;
    return code;
}

EXPORTED int MPI_Init(int *argc, char ***argv)
{
    before_init();
    return after_init(PMPI_Init(argc, argv));
}

EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    before_init();
    return after_init(PMPI_Init_thread(argc, argv, required, provided));
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    if (level == 0)
        netbench_profile_suspend();
    if (level == 1)
        netbench_profile_resume();
    if (level == 2 && job.traces)
        trace_flush();
    if (level == 2 && job.running)
        publish(PUBLISH_FLUSH);
    return PMPI_Pcontrol(level);
}

void netbench_profile_report(void)
{
    if (job.running && job.settings.trace)
        trace_file_align();
    if (job.running)
        publish(PUBLISH_INTERIM);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libraries differ */
EXPORTED int MPI_Abort(MPI_Comm comm, int code)
{
    trace_finish(ENDED_ABORT);
    return PMPI_Abort(comm, code);
}

/* The profile is saved first, since MPI_Finalize has been seen never to return. */
EXPORTED int MPI_Finalize(void)
{
    if (atomic_exchange(&job.running, false)) {
        control_stop();
        meter_close();
        trace_finish(ENDED_FINALIZE);
        publish(PUBLISH_FINAL);
        PMPI_Group_free(&job.world_group);
        PMPI_Comm_free(&job.self);
        PMPI_Comm_free(&job.world);
    }
    return PMPI_Finalize();
}

__attribute__((destructor)) static void on_unload(void)
{
    if (getpid() == profiled_process)
        trace_finish(ENDED_EXIT);
    if (!profiled_process) {
        loading_explain_silence(job.missed_calls);
    } else if (job.running && job.rank == 0 && getpid() == profiled_process) {
        output_abandon();
        warning_print("there is no profile, since the program ended without calling MPI_Finalize");
    }
}
