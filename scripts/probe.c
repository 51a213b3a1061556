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
