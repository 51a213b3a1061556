/* The Makefile compiles this to learn whether a compiler has a header, takes a flag or agrees with
 * a declaration. */
#ifdef HEADER
#include HEADER
#endif

#ifdef CONST_PARTITION_LIST
int MPI_Pready_list(int, const int[], MPI_Request);
#endif

int main(void)
{
    return 0;
}

#ifdef CONST_ASKED_REQUESTS
int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                               MPI_Status *statuses);
#endif
