#include "bench/window.h"

int window_make(struct work *w, char **memory, size_t bytes)
{
    const MPI_Aint size = (MPI_Aint)bytes;
    switch (w->variant->value[SETTING_RMA_WINDOW]) {
    case WINDOW_ALLOCATE:
        return MPI_Win_allocate(size, 1, MPI_INFO_NULL, w->comm, memory, &w->win);
    case WINDOW_CREATE:
        return MPI_Win_create(*memory, size, 1, MPI_INFO_NULL, w->comm, &w->win);
    default: {
        const int code = MPI_Win_create_dynamic(MPI_INFO_NULL, w->comm, &w->win);
        return code == MPI_SUCCESS ? MPI_Win_attach(w->win, *memory, size) : code;
    }
    }
}

void window_synchronise(const struct work *w)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->shape.rank, 0, w->win);
    MPI_Win_unlock(w->shape.rank, w->win);
}

void window_free(struct work *w, const char *memory)
{
    if (w->win == MPI_WIN_NULL)
        return;
    if (w->variant->value[SETTING_RMA_WINDOW] == WINDOW_DYNAMIC)
        MPI_Win_detach(w->win, memory);
    MPI_Win_free(&w->win);
}
