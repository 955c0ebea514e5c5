#include "queue/compat/views/fields.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/user.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static const char *short_state(const struct strings *job)
{
    static const char *const names[][2] = {
        {"PENDING", "PD"},   {"RUNNING", "R"},         {"COMPLETING", "CG"},
        {"COMPLETED", "CD"}, {"FAILED", "F"},          {"TIMEOUT", "TO"},
        {"CANCELLED", "CA"}, {"OUT_OF_MEMORY", "OOM"}, {"NODE_FAIL", "NF"}};

    for (size_t i = 0; i < LENGTH(names); i++)
        if (text_equal(items_text(job, "state", ""), names[i][0]))
            return names[i][1];
    return "?";
}

struct selection {
    const struct strings *flags;
    job_visitor *visit;
    void *context;
    struct strings uids;
    struct strings former_names; /* of no account, though old jobs may bear them */
};

/* A word stands for one user, even if it is one account's name and another's uid. */
static void choose_users(struct selection *selection)
{
    AUTO_STRINGS struct strings typed = flags_list(selection->flags, "user");

    STRINGS_EACH (word, &typed) {
        AUTO_USER struct user user = {0};

        if (user_parse(word, &user) == 0)
            strings_add(&selection->uids, text_format("%" PRId64, user.uid));
        else
            strings_add(&selection->former_names, text_copy(word));
    }
}

static bool is_of_chosen_user(const struct selection *selection, const struct strings *job)
{
    if (!selection->uids.count && !selection->former_names.count)
        return true;
    return strings_contain(&selection->uids, items_text(job, "uid", "")) ||
           strings_contain(&selection->former_names, items_text(job, "user", ""));
}

/* An option that is not given lets every job pass. */
static bool passes(const struct strings *flags, const char *option, const char *value,
                   const char *alias)
{
    AUTO_STRINGS struct strings wanted = flags_list(flags, option);
    bool is_state = text_equal(option, "states");

    STRINGS_EACH (word, &wanted)
        if (is_state
                ? !strcasecmp(word, value) || !strcasecmp(word, alias) || !strcasecmp(word, "all")
                : text_equal(word, value) || text_equal(word, alias))
            return true;
    return !wanted.count;
}

static void select_job(const struct strings *job, void *context)
{
    const struct selection *selection = context;
    const struct strings *flags = selection->flags;

    if (is_of_chosen_user(selection, job) &&
        passes(flags, "name", items_text(job, "name", ""), "") &&
        passes(flags, "partition", items_text(job, "partition", PARTITION), "") &&
        passes(flags, "states", items_text(job, "state", ""), short_state(job)) &&
        (!flags_has(flags, "me") || items_number(job, "uid", -1) == geteuid()))
        selection->visit(job, selection->context);
}

int fields_each_job(const struct strings *flags, bool finished_too, job_visitor *visit,
                    void *context)
{
    AUTO_STRINGS struct strings ids = flags_list(flags, "jobs");
    struct selection selection = {flags, visit, context};
    int result = 0;

    choose_users(&selection);
    if (!ids.count)
        result = client_each_job(NULL, finished_too, select_job, &selection);
    for (size_t i = 0; result == 0 && i < ids.count; i++)
        result = client_each_job(ids.items[i], finished_too, select_job, &selection);
    strings_free(&selection.uids);
    strings_free(&selection.former_names);
    return result;
}

/* `item` is a key, and after a space what to give without it. */
static char *plain(const struct strings *job, const char *item)
{
    const char *space = strchr(item, ' ');
    AUTO_FREE char *key = text_copy_part(item, strcspn(item, " "));

    return text_copy(items_text(job, key, space ? space + 1 : ""));
}

/* The other values are named by `item` too, so that the table can list them. */
static char *derived(const struct strings *job, const char *item)
{
    if (text_equal(item, "label"))
        return flags_has(job, "label") ? plain(job, "label") : job_label(job);
    if (text_equal(item, "state"))
        return text_copy(short_state(job));
    if (text_equal(item, "array"))
        return text_copy(items_text(job, "array", items_text(job, "id", "")));
    if (text_equal(item, "nodes"))
        return text_copy(flags_has(job, "started") ? items_text(job, "node", "") : "");
    if (text_equal(item, "where"))
        return flags_has(job, "started") ? plain(job, "node")
                                         : text_format("(%s)", items_text(job, "reason", "None"));
    if (text_equal(item, "seconds"))
        return text_format("%" PRId64, job_elapsed(job) / SECOND);

    int64_t signal = items_number(job, "signal", 0);

    return text_format("%" PRId64 ":%" PRId64, signal ? 0 : items_number(job, "exit_code", 0),
                       signal);
}

static char *size(const struct strings *job, const char *item)
{
    int64_t bytes = items_number(job, item, 0);

    if (!bytes)
        return text_copy(text_equal(item, "memory") ? "0" : "");
    return bytes % GIB ? text_format("%" PRId64 "M", (bytes + MIB - 1) / MIB)
                       : text_format("%" PRId64 "G", bytes / GIB);
}

static char *date(const struct strings *job, const char *item)
{
    time_t seconds = items_number(job, item, 0) / SECOND;
    struct tm parts;
    char text[32] = "Unknown";

    if (seconds && localtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    return text_copy(text);
}

static char *long_span(const struct strings *job, const char *item)
{
    int64_t time = item ? items_number(job, item, 0) : job_elapsed(job);
    AUTO_FREE char *days = time >= DAY ? text_format("%" PRId64 "-", time / DAY) : text_copy("");

    if (item && !time)
        return text_copy("UNLIMITED");
    return text_format("%s%02d:%02d:%02d", days, (int)(time % DAY / HOUR),
                       (int)(time % HOUR / MINUTE), (int)(time % MINUTE / SECOND));
}

static char *short_span(const struct strings *job, const char *item)
{
    AUTO_FREE char *text = long_span(job, item);
    const char *start = text_after(text, "00:") ? text_after(text, "00:") : text;

    return text_copy(start + (*start == '0'));
}

static const struct field fields[] = {
    {'i', "JOBID", "JobID", -12, derived, "label"},
    {'A', "JOBID", "JobIDRaw", -12, plain, "id"},
    {'F', "ARRAY_JOB_ID", NULL, 0, derived, "array"},
    {'K', "ARRAY_TASK_ID", NULL, 0, plain, "task N/A"},
    {'j', "NAME", "JobName", 10, plain, "name"},
    {'u', "USER", "User", 9, plain, "user"},
    {'U', "UID", "UID", 6, plain, "uid"},
    {'P', "PARTITION", "Partition", 10, plain, "partition " PARTITION},
    {'a', "ACCOUNT", "Account", 10, plain, "account default"},
    {'k', "COMMENT", "Comment", 14, plain, "comment"},
    {'T', "STATE", "State", 10, plain, "state"},
    {'t', "ST", NULL, 0, derived, "state"},
    {'r', "REASON", "Reason", 22, plain, "reason None"},
    {'R', "NODELIST(REASON)", NULL, 0, derived, "where"},
    {'N', "NODELIST", "NodeList", 15, derived, "nodes"},
    {'D', "NODES", "NNodes", 8, plain, "nodes 1"},
    {'C', "CPUS", "AllocCPUS", 10, plain, "cpus"},
    {0, NULL, "NCPUS", 10, plain, "cpus"},
    {0, NULL, "ReqCPUS", 8, plain, "cpus"},
    {'m', "MIN_MEMORY", "ReqMem", 10, size, "memory"},
    {0, NULL, "MaxRSS", 10, size, "peak_memory"},
    {'M', "TIME", NULL, 0, short_span, NULL},
    {'l', "TIME_LIMIT", NULL, 0, short_span, "time_limit"},
    {0, NULL, "Elapsed", 10, long_span, NULL},
    {0, NULL, "ElapsedRaw", 10, derived, "seconds"},
    {0, NULL, "Timelimit", 10, long_span, "time_limit"},
    {'V', "SUBMIT_TIME", "Submit", 19, date, "submitted"},
    {'S', "START_TIME", "Start", 19, date, "started"},
    {'e', "END_TIME", "End", 19, date, "ended"},
    {'Z', "WORK_DIR", "WorkDir", 20, plain, "work_dir"},
    {0, NULL, "ExitCode", 8, derived, "exit"},
};

const struct field *field_by_letter(char letter)
{
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].letter == letter)
            return &fields[i];
    error_set(0, "cannot honour the field %%%c", letter);
    return NULL;
}

const struct field *field_by_name(const char *name)
{
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].name && strcasecmp(fields[i].name, name) == 0)
            return &fields[i];
    error_set(0, "cannot honour the field '%s'", name);
    return NULL;
}

char *field_value(const struct field *field, const struct strings *job)
{
    AUTO_FREE char *raw = field->value(job, field->item);

    return text_printable(raw);
}

int format_print(const char *format, char *(*value)(char letter, const void *context),
                 const void *context)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%' || !at[1] || *++at == '%') {
            putchar(*at);
            continue;
        }

        bool right = *at == '.';
        char *letter = NULL;
        int width = (int)MIN(strtoul(at + right, &letter, 10), 4096);
        AUTO_FREE char *text = *letter ? value(*letter, context) : NULL;

        if (!text)
            return *letter ? -1 : fail("the format ends in the middle of a field");
        printf("%*.*s", right ? width : -width, width ? width : -1, text);
        at = letter;
    }
    putchar('\n');
    return 0;
}
