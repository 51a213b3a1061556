/* What a series leaves in the results file if the job dies before the series ends. */
#include "records/write_jsonl.h"
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"

static void note_possible_hang(const struct rig *rig, struct case_record record)
{
    char line[2048] = "";
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (!out)
        return;
    record.reason = "hung: the watchdog ended the job";
    write_case_jsonl(out, &record);
    fclose(out);
    watchdog_leave_note(rig->job->results, line);
}

void draft_size_in_hand(struct rig *rig, const struct trial *trial)
{
    const struct method *method = &rig->method;
    struct case_record record = trial_record(rig, trial);
    record.status = CASE_FAILED;
    record.reason = "unfinished: the job died at this size, or is still measuring it";
    if (rig->job->results)
        note_possible_hang(rig, record);
    if (!method->on_draft || rig->named == trial->bytes + 1 ||
        (rig->in_rounds && method->drafts_are_dear))
        return;
    rig->named = trial->bytes + 1;
    method->on_draft(method->context, DRAFT_LAST_LINE, &record, 1);
}

void draft_first_figure(struct rig *rig, struct trial *trial)
{
    if (!rig->method.on_draft)
        return;
    const struct case_record record = partial_record(rig, trial);
    rig->method.on_draft(rig->method.context, DRAFT_ADD, &record, 1);
    rig->named = 0;
    rig->drafted = rig->now;
}

void draft_all_sizes(struct rig *rig)
{
    const double seconds_between = 1;
    struct measurement *measurement = rig->measurement;
    if (!rig->method.on_draft || rig->now - rig->drafted < seconds_between)
        return;
    for (size_t i = 0; i < measurement->count; i++)
        measurement->records[i] = partial_record(rig, &measurement->trials[i]);
    rig->method.on_draft(rig->method.context, DRAFT_REPLACE, measurement->records,
                         measurement->count);
    rig->named = 0;
    rig->drafted = rig->now;
}
