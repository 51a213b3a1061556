#include "analyze/draw/embedded.h"

const struct embedded_file embedded_files[] = {
#include "embedded.inc"
};
const size_t embedded_file_count = LENGTH(embedded_files);
