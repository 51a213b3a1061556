/* What a race found: for people, as records, and as lines for a shell. */
#include "analyze/cases/cases.h"
#include "analyze/read/read.h"
#include "analyze/tune/tuning.h"
#include "base/units.h"
#include "records/write_jsonl.h"
#include "system/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct candidate *base_of(const struct tuning *tuning)
{
    return &tuning->race.candidates[tuning->race.base];
}

/* Only a proof can call a candidate faster. */
static const char *verdict_of(const struct tuning *tuning, const struct candidate *one)
{
    return one->failure                                     ? "failed"
           : one == base_of(tuning)                         ? "baseline"
           : isnan(one->ratio.value)                        ? "untried"
           : one == tuning->race.winner                     ? "faster"
           : one->verdict == VERDICT_SLOWER                 ? "slower"
           : one->costly_band                               ? "mixed"
           : one->progress == OUTRUN && tuning->race.winner ? "beaten"
                                                            : verdict_name(one->verdict);
}

static struct long_text name_band(const struct band *band)
{
    return text_of("%s %s", band->series, size_range_name(band->range));
}

static struct long_text reason_of(const struct tuning *tuning, const struct candidate *one)
{
    return one->failure       ? text_of("%s", one->failure)
           : one->costly_band ? text_of("%s is over %g%% slower", name_band(one->costly_band).text,
                                        100 * tuning->race.tolerance)
                              : (struct long_text){""};
}

/* Whether the launches leave room for a gain. */
static bool is_open(const struct tuning *tuning, const struct candidate *one)
{
    const double least = 1 / (1 + tuning->race.threshold);
    if (one == base_of(tuning) || one->failure || one->costly_band)
        return false;
    return one->proof_rounds
               ? one->proof_rounds < LEAST_PROOF_ROUNDS ||
                     (one->ratio.value < least && one->verdict != VERDICT_SLOWER)
               : isnan(one->ratio.value) || one->progress > OUTRUN ||
                     (one->progress == RACING &&
                      (one->launches < 2 || (one->ratio.value < least && !tuning->race.finalist)));
}

enum tuning_outcome tuning_outcome(const struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    bool some_ran = false, some_open = interrupting_signal();
    for (const struct candidate *one = race->candidates; one < race->candidates + race->count;
         one++) {
        some_ran = some_ran || (one != base_of(tuning) && !one->failure);
        some_open = some_open || is_open(tuning, one);
    }
    return base_of(tuning)->failure ? TUNING_FAILED
           : race->winner           ? TUNING_GAIN
           : some_open              ? TUNING_UNDECIDED
           : some_ran               ? TUNING_NO_GAIN
                                    : TUNING_FAILED;
}

static size_t count_launches(const struct race *race)
{
    size_t count = 0;
    for (size_t i = 0; i < race->count; i++)
        count += race->candidates[i].launches;
    return count;
}

static struct long_text describe_speed(struct ratio ratio)
{
    struct long_text text = text_of("%.3g times as fast", 1 / ratio.value);
    if (isfinite(ratio.low))
        long_text_add(&text, " ", "(95%% interval %.3g to %.3g)", 1 / ratio.high, 1 / ratio.low);
    return text;
}

static struct long_text describe_goal(const struct tuning *tuning)
{
    const size_t cases = tuning->race.scores.case_count;
    return tuning->goal == BY_RUN_TIME ? text_of("run time")
           : tuning->goal == BY_PREDICTION
               ? text_of("the predicted time of %s", tuning->profile)
               : text_of("the geometric mean of %zu case%s", cases, plural(cases));
}

static struct long_text describe_proof(const struct tuning *tuning, const struct candidate *one)
{
    return text_of("%s, by %s in %zu fresh launch%s of each", describe_speed(one->ratio).text,
                   describe_goal(tuning).text, one->proof_rounds,
                   one->proof_rounds == 1 ? "" : "es");
}

static struct gap band_gap(const struct tuning *tuning, const struct candidate *one, size_t band)
{
    return paired_gap(&tuning->race.scores, one->proof_heat, tuning->race.base, FIRST_BAND + band,
                      NULL);
}

/* The bands that moved clearly one way, from the furthest: +1 for slower, and -1 for faster. */
static struct long_text describe_bands(const struct tuning *tuning, double way)
{
    enum { MOST_NAMED = 3 };
    const struct scores *scores = &tuning->race.scores;
    struct long_text text = {""};
    size_t count = 0;
    for (double last = INFINITY;; count++) {
        const struct band *band = NULL;
        double most = log1p(tuning->race.threshold);
        for (size_t i = 0; i < scores->band_count; i++) {
            struct gap gap = band_gap(tuning, tuning->race.winner, i);
            gap.difference *= way;
            if (gap.difference > most && gap.difference < last && chance_above(gap, 0) <= 0.025) {
                most = gap.difference;
                band = &scores->bands[i];
            }
        }
        if (!band)
            break;
        if (count < MOST_NAMED)
            long_text_add(&text, "; ", "%s, %.3g times", name_band(band).text, exp(most));
        last = most;
    }
    if (count > MOST_NAMED)
        long_text_add(&text, "; ", "and %zu more", count - MOST_NAMED);
    return text;
}

static bool needs_warm_buffers(const struct race *race)
{
    return race->cold_rounds && race->cold.value * (1 + race->threshold) > 1;
}

static struct long_text describe_cold(const struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    if (tuning->goal == BY_RUN_TIME)
        return text_of("tune cannot see whether the variables reached every rank, or whether the "
                       "program's results are still right.");
    if (!race->cold_rounds)
        return text_of("%s",
                       race->can_run_cold || !tuning->commands[race->base].is_netbench
                           ? "It was not tried with cold buffers (--cold), and may need warm ones."
                           : "");
    return text_of(
        "%sWith cold buffers it is %s%s, against %.3g with warm ones.",
        needs_warm_buffers(race)            ? "The gain shows only when a warm buffer is reused. "
        : race->cold.low > race->warm.value ? "The gain is smaller unless a warm buffer is reused. "
                                            : "",
        describe_speed(race->cold).text,
        race->gaining_cases ? text_of(" in the %zu cases that gain", race->gaining_cases).text : "",
        1 / race->warm.value);
}

static void write_paragraph(FILE *out, enum markup markup, const char *before, const char *text)
{
    if (text && *text)
        write_line(out, markup, LINE_PARAGRAPH, "%s%s%s", before, text, *before ? "." : "");
}

static void write_gain(FILE *out, enum markup markup, const struct tuning *tuning)
{
    const struct candidate *winner = tuning->race.winner;
    const struct long_text worse = describe_bands(tuning, 1);
    write_line(out, markup, LINE_PARAGRAPH, "%s beats %s: it is %s.", winner->name,
               base_of(tuning)->name, describe_proof(tuning, winner).text);
    write_paragraph(out, markup, "Faster: ", describe_bands(tuning, -1).text);
    if (tuning->goal == BY_CASES)
        write_paragraph(out, markup, "Worse: ",
                        *worse.text ? worse.text
                                    : "no range of sizes, as far as these launches show");
    if (winner->variable_count || tuning->goal != BY_RUN_TIME)
        write_paragraph(out, markup, "", describe_cold(tuning).text);
    write_paragraph(out, markup, "Cost: ", winner->costs);
}

static void write_answer(FILE *out, enum markup markup, const struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    const struct candidate *base = base_of(tuning), *finalist = race->finalist;
    const enum tuning_outcome outcome = tuning_outcome(tuning);
    if (interrupting_signal())
        write_line(out, markup, LINE_PARAGRAPH, "Interrupted: this is what was known by then.");
    if (outcome == TUNING_GAIN)
        write_gain(out, markup, tuning);
    else if (outcome == TUNING_FAILED)
        write_line(out, markup, LINE_PARAGRAPH,
                   base->failure ? "There is no answer, since %s failed."
                                 : "There is no answer, since every rival of %s failed.",
                   base->name);
    else if (outcome == TUNING_UNDECIDED)
        write_line(out, markup, LINE_PARAGRAPH, "No gain is confirmed, and none is ruled out.%s",
                   interrupting_signal() ? ""
                   : race->clock(race) < 0.75 * race->budget && finalist
                       ? " The launches differ too much to tell."
                       : text_of(" A launch takes %s: try a --budget of %.0fs or more.",
                                 format_time(launch_seconds(race, race->base)).text,
                                 fmax(2 * race->budget, (double)(3 * race->count + 20) *
                                                            launch_seconds(race, race->base)))
                             .text);
    else if (race->is_duel)
        write_line(out, markup, LINE_PARAGRAPH, "%s is as good as anything tried.", base->name);
    else
        write_line(out, markup, LINE_PARAGRAPH, "The defaults are as good as anything tried.");
    if (finalist && finalist != race->winner && finalist->proof_rounds && !finalist->failure)
        write_line(out, markup, LINE_PARAGRAPH, "The best rival, %s, is %s%s%s.", finalist->name,
                   describe_proof(tuning, finalist).text, finalist->costly_band ? "; but " : "",
                   reason_of(tuning, finalist).text);
    write_paragraph(out, markup, "There was no time for ", tuning->untried.text);
}

/* compare's own summary, of the proof's launches. */
static void write_comparison(FILE *out, enum markup markup, struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    if (tuning->goal == BY_RUN_TIME || !race->finalist || race->finalist->failure ||
        !race->finalist->proof_rounds ||
        !(race->winner || race->is_duel || race->finalist->costly_band))
        return;
    struct results results = {tuning->notes->kinds};
    char *const paths[] = {path_of(&results.arena, tuning->proof[0]),
                           path_of(&results.arena, tuning->proof[1])};
    const struct comparison *comparison = NULL;
    struct error error;
    if (results_load(&results, paths, LENGTH(paths), &error)) {
        if (!race->is_duel && race->winner)
            results.systems[1].name = "tuned";
        if (compare_kind(&results, &cases_kind, race->threshold, &comparison) && comparison->common)
            write_case_summary(out, markup, comparison);
        const struct long_text transports = describe_unlike_transports(
            &results, &cases_kind, &results.systems[0], &results.systems[1]);
        if (*transports.text)
            results_warn(tuning->notes, "%s", transports.text);
    }
    results_free(&results);
}

void write_tuning(FILE *out, enum markup markup, struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    for (size_t i = 0; i < tuning->command_count; i++)
        if (tuning->commands[i].place)
            write_line(out, markup, LINE_TEXT, "%s: %s", race->candidates[i].name,
                       tuning->commands[i].place);
    write_line(out, markup, LINE_TEXT, "%zu launches in %s", count_launches(race),
               format_time(race->clock(race)).text);
    write_gap(out, markup);
    struct table table = {"lrrvl", .is_sparse = true};
    TABLE_ROW(&table, "candidate", "time ratio", "launches", "verdict", "why");
    for (const struct candidate *one = race->candidates; one < race->candidates + race->count;
         one++)
        TABLE_ROW(&table, one->name,
                  isnan(one->ratio.value) || one->failure ? ""
                                                          : text_of("%.2f", one->ratio.value).text,
                  text_of("%zu", one->launches).text, verdict_of(tuning, one),
                  reason_of(tuning, one).text);
    table_write(out, markup, &table);
    write_gap(out, markup);
    write_comparison(out, markup, tuning);
    write_answer(out, markup, tuning);
}

static void emit_ratio(struct emitter *json, struct ratio ratio)
{
    emit_real(json, "ratio", ratio.value);
    emit_real(json, "low", ratio.low);
    emit_real(json, "high", ratio.high);
}

static void emit_winner(struct emitter *json, const struct tuning *tuning)
{
    const struct race *race = &tuning->race;
    emit_ratio(json, race->winner->ratio);
    emit_text(json, "cost", race->winner->costs);
    emit_array(json, "bands");
    for (size_t i = 0; i < race->scores.band_count; i++) {
        emit_object(json, NULL);
        emit_text(json, "series", race->scores.bands[i].series);
        emit_text(json, "sizes", size_range_name(race->scores.bands[i].range));
        emit_ratio(json, ratio_of(band_gap(tuning, race->winner, i)));
        emit_object_end(json);
    }
    emit_array_end(json);
    if (!race->cold_rounds)
        return;
    emit_object(json, "cold");
    emit_ratio(json, race->cold);
    emit_real(json, "warm_ratio", race->warm.value);
    emit_bool(json, "needs_warm", needs_warm_buffers(race));
    emit_object_end(json);
}

void write_tuning_jsonl(FILE *out, const struct tuning *tuning)
{
    static const char *const outcomes[] = {"gain", "no-gain", "undecided", "failed"};
    static const char *const goals[] = {"cases", "prediction", "run-time"};
    const struct race *race = &tuning->race;
    for (const struct candidate *one = race->candidates; one < race->candidates + race->count;
         one++) {
        struct emitter json = emit_record(out, "candidate");
        const struct long_text reason = reason_of(tuning, one);
        emit_text(&json, "name", one->name);
        emit_ratio(&json, one->failure ? (struct ratio){NAN, NAN, NAN} : one->ratio);
        emit_text(&json, "verdict", verdict_of(tuning, one));
        emit_count(&json, "launches", one->launches);
        emit_count(&json, "proof_launches", one->proof_rounds);
        emit_text(&json, "reason", *reason.text ? reason.text : NULL);
        emit_named_texts(&json, "variables", one->variables, one->variable_count);
        emit_record_end(&json);
    }
    struct emitter json = emit_record(out, "tuning");
    emit_text(&json, "outcome", outcomes[tuning_outcome(tuning)]);
    emit_text(&json, "goal", goals[tuning->goal]);
    emit_count(&json, "launches", count_launches(race));
    emit_real(&json, "seconds", race->clock(race));
    emit_bool(&json, "interrupted", interrupting_signal());
    emit_text(&json, "winner", race->winner ? race->winner->name : NULL);
    if (race->winner)
        emit_winner(&json, tuning);
    emit_record_end(&json);
}

static void write_comment(FILE *out, const char *before, const char *text)
{
    if (!text || !*text)
        return;
    fprintf(out, "# %s", before);
    write_printable(out, text);
    fputc('\n', out);
}

void write_settings(FILE *out, const struct tuning *tuning)
{
    const struct candidate *winner = tuning->race.winner;
    const struct launch_command *command =
        &tuning->commands[(winner ? winner : base_of(tuning))->command];
    char *typed = quote_command(command->words);
    write_comment(out, "From netbench tune, for: ", typed);
    write_comment(out, "Measured with: ", command->place);
    free(typed);
    if (!winner) {
        fputs("# No setting was confirmed to be faster.\n", out);
        return;
    }
    write_comment(out, "", describe_proof(tuning, winner).text);
    write_comment(out, "Worse: ", describe_bands(tuning, 1).text);
    write_comment(out, "", describe_cold(tuning).text);
    write_comment(out, "Cost: ", winner->costs);
    for (size_t i = 0; i < winner->variable_count; i++) {
        const struct named_text *own = &winner->variables[i];
        char *value = strdup(own->value),
             *quoted = value ? quote_command((char *[]){value, NULL}) : NULL;
        require_room(quoted != NULL);
        if (command->is_open_mpi && strncmp(own->name, "OMPI_", strlen("OMPI_")) != 0)
            write_comment(out, "Other hosts get this only with mpirun -x ", own->name);
        fprintf(out, "export %s=%s\n", own->name, quoted);
        free(quoted);
        free(value);
    }
}
