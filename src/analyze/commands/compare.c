/* netbench compare: verdicts in four formats, and a gate against regressions. */
#include "analyze/profile/compare.h"
#include "analyze/cases/compare_text.h"
#include "analyze/cases/differences.h"
#include "analyze/commands/command.h"
#include "analyze/scan/judge.h"
#include "base/units.h"
#include "records/write_csv.h"
#include "records/write_jsonl.h"

#include <inttypes.h>
#include <math.h>

enum { AS_TABLE, AS_MARKDOWN, AS_CSV, AS_JSONL };
enum { NAMED_LIMIT = 20 };

struct compare_options {
    struct reading_options reading;
    int format;
    double threshold, slack;
    struct gate {
        bool set;
        double share;
    } gate;
    uint64_t misses;
};

static bool parse_gate(const char *text, void *field, struct error *error)
{
    struct gate *gate = field;
    gate->set = true;
    return parse_percent(text, &gate->share, error);
}

#define FIELD(name) offsetof(struct compare_options, name)
static const struct option_spec options[] = {
    {"format", OPTION_CHOICE, FIELD(format), "table|markdown|csv|jsonl",
     "how to print the comparison", .initial = "table"},
    {"threshold", OPTION_PERCENT, FIELD(threshold), "PERCENT",
     "smaller differences count as the same", .initial = "5%"},
    {"fail-slower", OPTION_CUSTOM, FIELD(gate), "PERCENT",
     "exit with 1 if a case is slower by more than this, or has failed, or if the run was cut "
     "short",
     .parse = parse_gate},
    {"slack", OPTION_DURATION, FIELD(slack), "TIME",
     .help = "with --fail-slower: a case must also be slower by more than this time"},
    {"allow-misses", OPTION_COUNT, FIELD(misses), "N",
     .help = "with --fail-slower: let this many cases be slower"},
    READING_OPTIONS};

static const char *const judgement_names[] = {"one-run", "ranges", "rank-test"};

static void write_jsonl(FILE *out, const struct comparison *comparison,
                        const struct case_record *series, const struct compared *one)
{
    struct emitter json = emit_record(out, "comparison");
    emit_text(&json, "base", comparison->base->name);
    emit_text(&json, "system", comparison->other->name);
    emit_text(&json, "kernel", series->kernel);
    emit_count(&json, "bytes", one->bytes);
    emit_rank(&json, "ranks", series->ranks ? (int64_t)series->ranks : -1);
    emit_text(&json, "placement", placement_name(series->placement));
    if (series->parameter_count)
        emit_named_texts(&json, "parameters", series->parameters, series->parameter_count);
    emit_real(&json, "ratio", one->ratio);
    emit_real(&json, "low", one->low);
    emit_real(&json, "high", one->high);
    emit_text(&json, "verdict", verdict_name(one->verdict));
    emit_text(&json, "method", judgement_names[one->judgement]);
    emit_text(&json, "statistic", one->means ? "avg" : "median");
    emit_real(&json, "p", one->p_value);
    emit_real(&json, "base_time", one->base.time);
    emit_real(&json, "time", one->other.time);
    emit_count(&json, "base_repeats", one->base.count);
    emit_count(&json, "repeats", one->other.count);
    emit_record_end(&json);
}

static void write_csv(FILE *out, const struct comparison *comparison,
                      const struct case_record *series, const struct compared *one)
{
    const double figures[] = {one->ratio,
                              one->low,
                              one->high,
                              one->base.time,
                              one->other.time,
                              (double)one->base.count,
                              (double)one->other.count};
    write_csv_text(out, series->kernel);
    fprintf(out, ",%" PRIu64 ",", one->bytes);
    write_csv_real(out, series->ranks ? (double)series->ranks : (double)NAN);
    fprintf(out, ",%s,", series->placement ? placement_name(series->placement) : "");
    write_csv_text(out, describe_parameters(series).text);
    for (size_t i = 0; i < LENGTH(figures); i++) {
        fputc(',', out);
        write_csv_real(out, figures[i]);
    }
    fprintf(out, ",%s,%s,", verdict_name(one->verdict), judgement_names[one->judgement]);
    write_csv_for_gnuplot(out, comparison->other->name);
    fputc(',', out);
    write_csv_text(out, comparison->other->name);
    fputc(',', out);
    write_csv_text(out, comparison->base->name);
    fputc('\n', out);
}

static void write_comparisons(FILE *out, int format, const struct comparison *list, size_t count)
{
    const enum markup markup = format == AS_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE;
    if (format == AS_CSV)
        fputs(CSV_SIGNATURE "parameters,ratio,low,high,base_time,time,base_repeats,repeats,verdict,"
                            "method,legend,system,base\n",
              out);
    for (size_t c = 0; c < count && format < AS_CSV; c++)
        write_comparison_tables(out, markup, &list[c]);
    for (size_t c = 0; c < count && format < AS_CSV; c++)
        if (list[c].case_count)
            write_comparison_summary(out, markup, &list[c]);
    for (size_t c = 0; c < count && format >= AS_CSV; c++)
        for (const struct series_pair *pair = list[c].pairs;
             pair < list[c].pairs + list[c].pair_count; pair++)
            for (size_t i = 0; i < pair->count; i++)
                (format == AS_CSV ? write_csv : write_jsonl)(out, &list[c], pair->other->first,
                                                             &pair->cases[i]);
}

static bool is_past_gate(const struct compare_options *chosen, const struct compared *one)
{
    return one->verdict == VERDICT_SLOWER && one->ratio > (1 + chosen->gate.share) * (1 + 1e-12) &&
           one->other.time - one->base.time > chosen->slack;
}

static FILE *gate_stream(const struct compare_options *chosen)
{
    return chosen->format == AS_TABLE ? stdout : stderr;
}

static void name_failures(FILE *out, const struct results *results, const struct system *system)
{
    size_t named = 0;
    for (size_t i = 0; i < results->case_count && named < NAMED_LIMIT; i++) {
        const struct case_record *record = &results->cases[i]->record;
        if (record->status != CASE_FAILED ||
            &results->systems[results->runs[results->cases[i]->run].system] != system)
            continue;
        named++;
        fputs("failed: ", out);
        write_printable(out, record->kernel);
        fprintf(out, " at %s: ", format_size(record->bytes).text);
        write_printable(out, record->reason ? record->reason : "no reason given");
        fputc('\n', out);
    }
}

static bool is_cut_short(const struct results *results, const struct comparison *comparison)
{
    return comparison->absent && has_unfinished_run(results, comparison->other);
}

static bool passes_gate(const struct compare_options *chosen, const struct results *results,
                        const struct comparison *comparison)
{
    FILE *out = gate_stream(chosen);
    size_t misses = 0;
    for (const struct series_pair *pair = comparison->pairs;
         pair < comparison->pairs + comparison->pair_count; pair++)
        for (const struct compared *one = pair->cases; one < pair->cases + pair->count; one++) {
            if (!is_past_gate(chosen, one) || ++misses > NAMED_LIMIT)
                continue;
            fputs("slower: ", out);
            write_printable(out, pair->other->first->kernel);
            fprintf(out, " at %s, %s against %s", format_size(one->bytes).text,
                    format_time(one->other.time).text, format_time(one->base.time).text);
            const struct long_text detail = describe_series(pair->other->first);
            fputs(*detail.text ? " (" : "", out);
            write_printable(out, detail.text);
            fputs(*detail.text ? ")\n" : "\n", out);
        }
    if (comparison->failed)
        name_failures(out, results, comparison->other);
    const bool cut_short = is_cut_short(results, comparison);
    const bool passes = misses <= chosen->misses && !comparison->failed && !cut_short;
    write_printable(out, comparison->other->name);
    fprintf(out,
            " %s: %zu of %zu cases slower by more than %g%% (%" PRIu64 " allowed), %zu with errors",
            passes ? "passes" : "FAILS", misses, comparison->case_count, 100 * chosen->gate.share,
            chosen->misses, comparison->failed);
    if (comparison->wanted > comparison->case_count)
        fprintf(out, "; %zu of the baseline's %zu not compared",
                comparison->wanted - comparison->case_count, comparison->wanted);
    fputs(cut_short ? ", and its run did not finish (no end record)\n" : "\n", out);
    return passes;
}

static bool scan_passes_gate(FILE *out, const struct compare_options *chosen,
                             const struct results *results,
                             const struct scan_comparison *comparison)
{
    size_t misses = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct shortfall *one = &comparison->worse[i];
        misses += shortfall_ratio(one) > 1 + chosen->gate.share &&
                  (one->metric != METRIC_LATENCY || one->value - one->wanted > chosen->slack);
    }
    size_t failed = 0;
    for (size_t i = 0; i < comparison->scan->findings.count; i++)
        failed += comparison->scan->findings.items[i].kind == FAILED_LINK;
    const bool cut_short =
        has_unfinished_run(results, comparison->other) &&
        comparison->common < scan_of_system(results, comparison->base)->links.count;
    const bool passes = misses <= chosen->misses && !failed && !cut_short;
    write_printable(out, comparison->other->name);
    fprintf(
        out,
        " %s: %zu figures of hosts and links slower by more than %g%% (%" PRIu64
        " allowed), %zu link%s with errors%s\n",
        passes ? "passes" : "FAILS", misses, 100 * fmax(chosen->gate.share, comparison->threshold),
        chosen->misses, failed, plural(failed),
        cut_short ? "; it lacks links of the baseline, and its run did not finish (no end record)"
                  : "");
    return passes;
}

/* False if the gate closes. */
static bool report_scans(const struct compare_options *chosen, const struct results *results,
                         const struct scan_comparison *list, size_t count)
{
    bool passes = true;
    for (size_t i = 0; i < count; i++) {
        if (chosen->format == AS_JSONL)
            write_scan_comparison_jsonl(stdout, &list[i]);
        else if (chosen->format == AS_CSV)
            write_scan_comparison_csv(stdout, &list[i], i == 0 || !list[i - 1].common);
        else
            write_scan_comparison(
                stdout, chosen->format == AS_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE, &list[i]);
        if (chosen->gate.set && list[i].common)
            passes &= scan_passes_gate(gate_stream(chosen), chosen, results, &list[i]);
    }
    return passes;
}

static bool profile_passes_gate(FILE *out, const struct compare_options *chosen,
                                const struct profile_comparison *comparison)
{
    size_t misses = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct compared *one = &comparison->changes[i].compared;
        misses += comparison->changes[i].kind != ITEM_ENERGY_REGION && is_past_gate(chosen, one);
    }
    write_printable(out, comparison->other->name);
    fprintf(out,
            " %s: %zu of the profile's %zu rows slower by more than %g%% (%" PRIu64 " allowed)\n",
            misses <= chosen->misses ? "passes" : "FAILS", misses, comparison->count,
            100 * chosen->gate.share, chosen->misses);
    return misses <= chosen->misses;
}

/* False if the gate closes. `shared` says that standard output has other comparisons on it. */
static bool report_profiles(const struct compare_options *chosen, struct results *results,
                            struct programs programs, bool shared)
{
    bool passes = true;
    if (programs.count == 1)
        results_warn(results, "the profile of %s has no other to be compared with",
                     programs.list->name);
    for (size_t i = 1; i < programs.count; i++) {
        const struct profile_comparison comparison =
            compare_profiles(results, programs.list, &programs.list[i], chosen->threshold);
        if (chosen->format == AS_JSONL)
            write_changes_jsonl(stdout, &comparison);
        else if (chosen->format != AS_CSV)
            write_changes(stdout, chosen->format == AS_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE,
                          &comparison);
        else if (shared)
            results_warn(results, "%s: profiles have other columns, and are left out of this CSV",
                         programs.list[i].name);
        else
            write_changes_csv(stdout, &comparison, i == 1);
        if (chosen->gate.set)
            passes &= profile_passes_gate(gate_stream(chosen), chosen, &comparison);
    }
    return passes;
}

static bool prepare(void *values, struct results *results, struct error *error)
{
    struct compare_options *chosen = values;
    (void)results;
    /* Otherwise a gate below the threshold could never close. */
    if (chosen->gate.set)
        chosen->threshold = fmin(chosen->threshold, chosen->gate.share);
    return chosen->gate.set || (chosen->slack <= 0 && !chosen->misses) ||
           FAIL(error, "--slack and --allow-misses need --fail-slower");
}

/* With no case in common, a gate still has failures and an unfinished run to speak of. */
static bool has_outcome(const struct compare_options *chosen, const struct results *results,
                        const struct comparison *comparison)
{
    return comparison->case_count ||
           (chosen->gate.set && (comparison->failed || is_cut_short(results, comparison)));
}

static const char *nothing_in_common(struct results *results, const struct comparison *comparison,
                                     const struct scan_comparison *scans)
{
    const char *hint = congestion_hint(results, comparison->other);
    return arena_format(&results->arena, "%s and %s have no measured %s in common%s",
                        comparison->base->name, comparison->other->name,
                        scans->scan ? "link" : "case",
                        *hint ? hint : congestion_hint(results, comparison->base));
}

/* False if the gate closes on the system's cases, or on its having nothing to compare. */
static bool judge_system(const struct compare_options *chosen, struct results *results,
                         const struct comparison *comparison, const struct scan_comparison *scans)
{
    const bool own = has_outcome(chosen, results, comparison);
    if (own || scans->common) {
        warn_of_differences(results, comparison);
        return !own || !chosen->gate.set || passes_gate(chosen, results, comparison);
    }
    results_warn(results, "%s", nothing_in_common(results, comparison, scans));
    if (chosen->gate.set) {
        write_printable(gate_stream(chosen), comparison->other->name);
        fputs(" FAILS: it has nothing in common with the baseline\n", gate_stream(chosen));
    }
    return !chosen->gate.set;
}

static enum exit_status compare(const void *values, struct results *results, struct error *error)
{
    const struct compare_options *chosen = values;
    const struct programs programs = take_programs(results);
    if (results->system_count < 2 && programs.count > 1)
        return report_profiles(chosen, results, programs, false) ? EXIT_FINE : EXIT_NO;
    if (results->system_count < 2) {
        error_set(error, "%s%s",
                  programs.count && results->system_count
                      ? "a profile is compared with another profile: 'netbench predict' prices it "
                        "on a system"
                      : "compare needs two systems: give another file, or one with two labels",
                  congestion_hint(results, NULL));
        return EXIT_BAD_INPUT;
    }
    const size_t count = results->system_count - 1;
    const struct comparison *list = compare_systems(results, chosen->threshold);
    const struct scan_comparison *scans = compare_scans(results, chosen->threshold);
    bool cases = false, links = false;
    for (size_t i = 0; i < count; i++) {
        cases = cases || has_outcome(chosen, results, &list[i]);
        links = links || scans[i].common;
    }
    if (!cases && !links) {
        error_set(error, "%s", nothing_in_common(results, list, scans));
        return EXIT_BAD_INPUT;
    }
    if (cases)
        write_comparisons(stdout, chosen->format, list, count);
    bool passes = report_scans(chosen, results, scans, count);
    passes &= report_profiles(chosen, results, programs, true);
    for (size_t i = 0; i < count; i++)
        passes &= judge_system(chosen, results, &list[i], &scans[i]);
    return passes ? EXIT_FINE : EXIT_NO;
}

const struct analysis_command compare_command = {
    {"compare", "BASE OTHER...",
     "Says where each system is faster or slower than the first. A system is a file of netbench, "
     "OSU, IMB, NetPIPE or nccl-tests results, a directory of them, or NAME=PATH. Several runs in "
     "it are repeats. Profiles are compared by category, call and region.",
     "netbench compare ib.jsonl roce=old-osu-logs/\n"
     "netbench compare before/ after/ --fail-slower 10% --slack 1us --allow-misses 2",
     options, LENGTH(options), false},
    sizeof(struct compare_options),
    prepare,
    compare};
