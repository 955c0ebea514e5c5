/* sacct, and the little of sacctmgr that clients ask. There is a line for each job, and none for
 * steps. */
#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define FLAGS                                                                                      \
    "jobs,j= format,o= fields= parsable,p parsable2,P noheader,n allocations,X brief,b user,u= "   \
    "allusers,a name= states,s= state= "                                                           \
    "partition,r= starttime,S= endtime,E= clusters,M= delimiter="
#define MANAGER_FLAGS "noheader,n associations,s parsable,p parsable2,P"
#define USUAL "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"

struct table {
    struct column {
        const struct field *field;
        int width;
    } columns[64];
    size_t count;
    const char *delimiter; /* NULL for columns of fixed width */
    bool ends_with_it;
    int64_t since;
    int64_t until;
};

static void print_cell(const struct table *table, size_t index, const char *text)
{
    int width = table->columns[index].width;
    int room = abs(width);

    if (table->delimiter)
        printf("%s%s", text,
               index + 1 < table->count || table->ends_with_it ? table->delimiter : "");
    else if (strlen(text) > (size_t)room)
        printf("%.*s+ ", room - 1, text);
    else
        printf("%*s ", width, text);
    if (index + 1 == table->count)
        putchar('\n');
}

static void print_head(const struct table *table)
{
    for (size_t i = 0; i < table->count; i++)
        print_cell(table, i, table->columns[i].field->name);
    for (size_t i = 0; !table->delimiter && i < table->count; i++) {
        size_t width = (size_t)abs(table->columns[i].width);
        AUTO_FREE char *rule = memset(memory_zeroed(width + 1), '-', width);

        print_cell(table, i, rule);
    }
}

static void print_job(const struct strings *job, void *context)
{
    const struct table *table = context;

    if (items_number(job, "ended", NEVER) < table->since ||
        items_number(job, "submitted", 0) > table->until)
        return;
    for (size_t i = 0; i < table->count; i++) {
        AUTO_FREE char *text = field_value(table->columns[i].field, job);

        print_cell(table, i, text);
    }
}

static int choose_columns(const char *format, struct table *table)
{
    AUTO_STRINGS struct strings names = strings_split(format, ", ");

    STRINGS_EACH (name, &names) {
        char *width = name;
        const struct field *field = field_by_name(strsep(&width, "%"));
        long wanted = width ? MAX(MIN(strtol(width, NULL, 10), 4096), -4096) : 0;

        if (!field || table->count == LENGTH(table->columns))
            return field ? fail("there are too many fields") : -1;
        table->columns[table->count++] =
            (struct column){field, wanted ? (int)wanted : field->width};
    }
    return 0;
}

/* YYYY-MM-DD[THH:MM[:SS]], now, or now-2days and the like. */
static int parse_date(const char *text, int64_t *time)
{
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"};
    static const int64_t units[] = {SECOND, MINUTE, HOUR, DAY, 7 * DAY};
    static const char letters[] = "smhdw";
    char *unit = NULL;

    if (text && text_after(text, "now")) {
        int64_t count = MAX(MIN(strtol(text + 3, &unit, 10), INT32_MAX), INT32_MIN);
        const char *letter = strchr(letters, *unit ? *unit : 's');

        *time = clock_calendar() + (letter ? count * units[letter - letters] : 0);
        return letter ? 0 : fail("cannot honour the time '%s'", text);
    }
    for (size_t i = 0; text && i < LENGTH(formats); i++) {
        struct tm parts = {.tm_isdst = -1};

        if (text_equal(strptime(text, formats[i], &parts), "")) {
            *time = mktime(&parts) * SECOND;
            return 0;
        }
    }
    return text ? fail("cannot honour the time '%s'", text) : 0;
}

static int sacct(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    struct table table = {.until = NEVER};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;
    if (operands.count)
        return fail("Unknown arguments: %s", operands.items[0]);
    items_add(&flags, "states", items_text(&flags, "state", NULL));
    if (!flags_has(&flags, "jobs") && !flags_has(&flags, "user") &&
        !flags_has(&flags, "allusers") && geteuid() != 0)
        items_add(&flags, "me", "");
    table.since = flags_has(&flags, "jobs") ? 0 : clock_calendar() - DAY;
    table.ends_with_it = flags_has(&flags, "parsable");
    if (table.ends_with_it || flags_has(&flags, "parsable2"))
        table.delimiter = items_text(&flags, "delimiter", "|");
    if (choose_columns(
            items_text(&flags, "format",
                       items_text(&flags, "fields",
                                  flags_has(&flags, "brief") ? "JobID,State,ExitCode" : USUAL)),
            &table) < 0 ||
        parse_date(items_text(&flags, "starttime", NULL), &table.since) < 0 ||
        parse_date(items_text(&flags, "endtime", NULL), &table.until) < 0)
        return -1;
    if (!flags_has(&flags, "noheader"))
        print_head(&table);
    return fields_each_job(&flags, true, print_job, &table);
}

static void add_account(const struct strings *job, void *accounts)
{
    const char *account = items_text(job, "account", "default");

    if (!strings_contain(accounts, account))
        strings_add(accounts, text_printable(account));
}

/* Accounts are only labels, so a user has those that they have used. */
static int sacctmgr(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings accounts = strings_split("default", " ");

    if (flags_parse(MANAGER_FLAGS, words, false, &flags, &operands) < 0)
        return -1;
    if (operands.count < 2 || !text_has_word("list show", " ", operands.items[0]) ||
        !text_after(operands.items[1], "user"))
        return fail("cannot honour that: there is only `list user`, which gives the accounts");
    items_add(&flags, "me", "");
    if (fields_each_job(&flags, true, add_account, &accounts) < 0)
        return -1;
    if (!flags_has(&flags, "noheader"))
        puts("Account");
    STRINGS_EACH (account, &accounts)
        puts(account);
    return 0;
}

const struct slurm_command sacct_command = {"sacct", "", FLAGS, sacct};

const struct slurm_command sacctmgr_command = {"sacctmgr", "list user", MANAGER_FLAGS, sacctmgr};
