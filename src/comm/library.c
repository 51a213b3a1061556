#include "comm/library.h"

void library_version(char *text, size_t size)
{
    char full[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
    int length = 0;
    LIBRARY(MPI_Get_library_version)(full, &length);
    size_t used = 0;
    for (const char *c = full; *c && *c != '\n' && used + 1 < size; c++)
        if (*c != ' ' && *c != '\t')
            text[used++] = *c;
        else if (used > 0 && text[used - 1] != ' ')
            text[used++] = ' ';
    text[used] = 0;
}
