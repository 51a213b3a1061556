#include "analyze/commands/command.h"

extern const struct record_kind cases_kind, scan_kind, congestion_kind, profile_kind;

const struct record_kind *const record_kinds[] = {&cases_kind, &scan_kind, &congestion_kind,
                                                  &profile_kind, NULL};
