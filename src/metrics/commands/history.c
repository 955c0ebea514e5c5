#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/accounting/ledger.h"
#include "command/describe.h"
#include "command/options.h"
#include "job/start.h"
#include "metrics/commands/commands.h"
#include "metrics/csv.h"
#include "metrics/disclosure.h"
#include "metrics/past.h"
#include "metrics/samples.h"
#include "resource/scratch/scratch.h"

#include <string.h>

#define ROW "%-13s %-9s %-19s %-9s %6s %8s %8s %7s  %s"

static const struct setting options[] = {
    {OPTION("csv", VALUE_FLAG, csv), .help = "print CSV"},
    {OPTION("last", VALUE_POSITIVE, last), .argument = "N", .help = "only the newest N"},
    {OPTION("user", VALUE_TEXT, user), .argument = "NAME", .help = "only this user's"},
    {0},
};

struct listing {
    const struct invocation *invocation;
    struct json json;
    int64_t count;
    int64_t uid;              /* of --user, or -1 if it names no account that exists today */
    struct disclosure queued; /* the caller's jobs in the machine's queue */
    size_t next_queued;
};

/* The numbers beside the usage, as JSON and CSV both have them. */
enum number {
    NUMBER_EXIT_CODE,
    NUMBER_CREATED,
    NUMBER_STARTED,
    NUMBER_ENDED,
    NUMBER_WALL,
    NUMBER_CLEANUP,
    NUMBER_KILLED,
    NUMBER_DELETED,
    NUMBERS
};

static const struct {
    const char *key;
    int64_t unit;
} columns[NUMBERS] = {
    [NUMBER_EXIT_CODE] = {"exit_code", 1},     [NUMBER_CREATED] = {"created", SECOND},
    [NUMBER_STARTED] = {"started", SECOND},    [NUMBER_ENDED] = {"ended", SECOND},
    [NUMBER_WALL] = {"wall_seconds", SECOND},  [NUMBER_CLEANUP] = {"cleanup_seconds", SECOND},
    [NUMBER_KILLED] = {"killed_processes", 1}, [NUMBER_DELETED] = {"deleted_files", 1},
};

/* -1 is unknown. */
struct numbers {
    int64_t of[NUMBERS];
};

static struct numbers numbers_of(const struct cell *cell)
{
    const struct account *account = &cell->account;

    return (struct numbers){{
        [NUMBER_EXIT_CODE] = past_exit_code(cell),
        [NUMBER_CREATED] = cell->created,
        [NUMBER_STARTED] = account->started ? account->started : -1,
        [NUMBER_ENDED] = account->ended,
        [NUMBER_WALL] = past_wall(cell),
        [NUMBER_CLEANUP] = past_cleanup(cell),
        [NUMBER_KILLED] = cell->life.killed,
        [NUMBER_DELETED] = account->released && scratch_is_visible(cell) ? account->deleted : -1,
    }};
}

static void print_json(struct json *json, const struct cell *cell, const struct usage *usage)
{
    struct numbers numbers = numbers_of(cell);

    json_open(json, NULL, '{');
    json_string(json, "id", cell->id);
    json_string(json, "job", job_was_started_in(cell) ? job_label_of(cell) : NULL);
    json_string(json, "generation", cell->generation);
    json_string(json, "name", cell->title);
    json_string(json, "user", cell->user.name);
    json_string(json, "outcome", cell->account.outcome);
    for (size_t i = 0; i < NUMBERS; i++)
        json_ratio(json, columns[i].key, numbers.of[i], columns[i].unit);
    json_ratio(json, "suspended_seconds", cell_time_suspended(cell), SECOND);
    json_bool(json, "preempted", past_was_preempted(cell));
    usage_json(json, usage);
    json_bool(json, "clean", cell->account.released);
    json_string(json, "problem", cell->life.problem);
    describe_limits(json, &cell->limits);
    ledger_json(json, &cell->account);
    json_close(json, '}');
}

static void print_csv_number(int64_t value, int64_t unit)
{
    putchar(',');
    if (value >= 0)
        printf("%.15g", (double)value / (double)unit);
}

static void print_csv_head(void)
{
    fputs("id,generation,name,user,outcome", stdout);
    for (size_t i = 0; i < NUMBERS; i++)
        printf(",%s", columns[i].key);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure != FIGURE_MEMORY)
            printf(",%s", figures[figure].key);
    fputs(",job,suspended_seconds,preempted\n", stdout);
}

static void print_csv(const struct cell *cell, const struct usage *usage)
{
    const char *const texts[] = {cell->id, cell->generation, cell->title, cell->user.name,
                                 cell->account.outcome};
    struct numbers numbers = numbers_of(cell);

    for (size_t i = 0; i < LENGTH(texts); i++) {
        if (i > 0)
            putchar(',');
        csv_text(texts[i]);
    }
    for (size_t i = 0; i < NUMBERS; i++)
        print_csv_number(numbers.of[i], columns[i].unit);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure != FIGURE_MEMORY)
            print_csv_number(usage->of[figure], figures[figure].unit);
    putchar(',');
    csv_text(job_was_started_in(cell) ? job_label_of(cell) : NULL);
    print_csv_number(cell_time_suspended(cell), SECOND);
    print_csv_number(past_was_preempted(cell), 1);
    putchar('\n');
}

static void print_row(const struct cell *cell, const struct usage *usage)
{
    const struct account *account = &cell->account;
    int64_t cpu = usage->of[FIGURE_CPU];
    int64_t memory = usage->of[FIGURE_PEAK_MEMORY];

    if (memory < 0)
        memory = usage->of[FIGURE_LARGEST_PROCESS];
    print_line(ROW, job_label_of(cell), cell->user.name, clock_format(account->ended).text,
               account->outcome ? past_outcome_in_words(cell) : "-",
               account->exit_code ? account->exit_code : "-",
               past_wall(cell) < 0 ? "-" : duration_round(past_wall(cell)).text,
               cpu < 0 ? "-" : duration_round(cpu / 1000).text,
               memory < 0 ? "-" : size_format(memory).text, cell->title ? cell->title : "");
}

static void print_head(struct listing *listing)
{
    if (listing->invocation->json)
        json_open(&listing->json, NULL, '[');
    else if (listing->invocation->csv)
        print_csv_head();
    else
        print_line(ROW, "ID", "USER", "ENDED", "OUTCOME", "STATUS", "TIME", "CPU", "MEMORY",
                   "NAME");
}

static bool is_wanted(const struct listing *listing, const struct user *user)
{
    const char *typed = listing->invocation->user;

    if (!typed)
        return true;
    return listing->uid >= 0 ? user->uid == listing->uid : text_equal(user->name, typed);
}

static bool has_room(const struct listing *listing)
{
    return (!listing->invocation->last || listing->count < listing->invocation->last) &&
           !ferror(stdout);
}

/* `usage` is NULL for one of our own, whose samples we can read. */
static void print_cell(struct listing *listing, struct cell *cell, const struct usage *usage)
{
    const struct invocation *invocation = listing->invocation;

    text_replace(&cell->user.name, user_name(&cell->user));
    if (!has_room(listing) || !is_wanted(listing, &cell->user))
        return;

    AUTO_SAMPLES struct samples samples =
        usage ? (struct samples){0} : samples_load(invocation->config.data_dir, cell);
    const struct usage total = usage ? *usage : samples_total(&samples, cell);

    if (listing->count++ == 0)
        print_head(listing);
    if (invocation->json)
        print_json(&listing->json, cell, &total);
    else if (invocation->csv)
        print_csv(cell, &total);
    else
        print_row(cell, &total);
}

static void print_queued_after(struct listing *listing, int64_t time)
{
    for (; listing->next_queued < listing->queued.count; listing->next_queued++) {
        const struct disclosed *job = &listing->queued.items[listing->next_queued];

        if (job->cell->account.ended <= time)
            return;
        print_cell(listing, job->cell, &job->usage);
    }
}

static bool print_own(struct cell *cell, void *context)
{
    struct listing *listing = context;

    print_queued_after(listing, cell->account.ended);
    print_cell(listing, cell, NULL);
    return has_room(listing);
}

static int print_listing(const struct invocation *invocation, struct listing *listing)
{
    if (past_each(&invocation->config, print_own, listing) < 0)
        return -1;
    print_queued_after(listing, INT64_MIN);
    if (listing->count == 0)
        print_head(listing);
    if (invocation->json)
        json_close(&listing->json, ']');
    return 0;
}

static int history(const struct invocation *invocation)
{
    struct listing listing = {invocation, .json.out = stdout, .uid = -1};
    AUTO_USER struct user user = {0};

    if (invocation->json && invocation->csv) {
        error_set(0, "--json and --csv exclude each other");
        return command_fail(EXIT_USAGE);
    }
    if (invocation->user && user_parse(invocation->user, &user) == 0)
        listing.uid = user.uid;

    const struct inquiry inquiry = {DISCLOSE_HISTORY, .most = invocation->last};
    int status = disclosure_ask(&invocation->config, &inquiry, &listing.queued) < 0
                     ? command_fail(EXIT_NOT_DONE)
                     : EXIT_DONE;

    if (print_listing(invocation, &listing) < 0)
        status = command_status(-1);
    disclosure_free(&listing.queued);
    return status;
}

const struct command history_command = {
    .name = "history",
    .synopsis = "[--json | --csv] [--last N] [--user NAME]",
    .summary = "List the cells that have ended, newest first",
    .options = {json_options, options},
    .bears_bad_config = true,
    .main = history,
};
