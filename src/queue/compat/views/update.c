#include "queue/compat/views/update.h"

#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/client.h"
#include "queue/client/dates.h"
#include "queue/client/downtime.h"
#include "queue/client/warning.h"
#include "queue/compat/flags.h"
#include "queue/compat/shape.h"
#include "queue/compat/views/show.h"
#include "queue/model/ids.h"
#include "queue/model/nice.h"
#include "queue/wire.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

/* The value of a word such as TimeLimit=5, if its key is short for `key`; or else NULL. */
static const char *value_for(const char *word, const char *key, size_t least)
{
    AUTO_FREE char *typed = text_copy_part(word, strcspn(word, "="));
    const char *equals = strchr(word, '=');

    return equals && is_short_for(typed, key, least) ? equals + 1 : NULL;
}

static const char *find_value(const struct strings *words, const char *key, size_t least)
{
    STRINGS_EACH (word, words)
        if (value_for(word, key, least))
            return value_for(word, key, least);
    return NULL;
}

static int parse_start(const char *text, int64_t *time)
{
    return slurm_date_parse(text, clock_calendar(), TO_FUTURE, time);
}

static int parse_qos(const char *text, int64_t *is_preemptible)
{
    *is_preemptible = strcasecmp(text, PREEMPTIBLE_QOS) == 0;
    return 0;
}

static int parse_gres(const char *text, int64_t *gpus)
{
    AUTO_STRINGS struct strings flags = {0};
    struct shape shape;

    items_add(&flags, "gres", text);

    AUTO_FREE char *type = shape_gpu_types(&flags);

    if (type)
        return fail("a job keeps its type of GPU, so give only the number, as in gpu:2");
    if (shape_read(&flags, &(struct layout){1, 1, 1, 1}, &shape) < 0)
        return -1;
    *gpus = shape.gpus;
    return 0;
}

static const struct job_key {
    const char *name;
    size_t least; /* of its letters */
    const char *item;
    int (*parse)(const char *text, int64_t *value); /* NULL for text */
    const char *times; /* optional: the job's item that multiplies it */
} job_keys[] = {
    {"TimeLimit", 5, "time", minutes_parse},
    {"NumCPUs", 6, "cpus", shape_parse_count},
    {"MinCPUsNode", 7, "cpus", shape_parse_count},
    {"CPUsPerTask", 9, "cpus", shape_parse_count, "tasks"},
    {"MinMemoryNode", 10, "memory", megabytes_parse},
    {"MinMemoryCPU", 10, "memory", megabytes_parse, "cpus"},
    {"Gres", 4, "gpus", parse_gres},
    {"TresPerNode", 11, "gpus", parse_gres},
    {"Nice", 2, "nice", nice_parse},
    {"QOS", 2, "preemptible", parse_qos},
    {"StartTime", 2, "begin", parse_start},
    {"EligibleTime", 2, "begin", parse_start},
    {"ArrayTaskThrottle", 10, "throttle", count_parse},
    {"Name", 2, "name"},
    {"JobName", 4, "name"},
    {"Comment", 3, "comment"},
    {"Dependency", 1, "dependency"},
};

static int add_value(const struct job_key *key, const char *text, const char *job,
                     struct strings *details)
{
    AUTO_STRINGS struct strings items = {0};
    int64_t value = 0;

    if (!key->parse) {
        /* Slurm takes Dependency=0 for none. */
        items_add(details, key->item,
                  text_equal(key->item, "dependency") && text_equal(text, "0") ? "" : text);
        return 0;
    }
    if (key->parse(text, &value) < 0)
        return fail_in("%s", key->name);
    /* For a range of tasks, the array stands in. */
    AUTO_FREE char *one = text_copy_part(job, strcspn(job, strchr(job, '[') ? "_" : ""));

    if (key->times && client_read_job(one, &items) < 0)
        return -1;

    int64_t factor =
        key->times ? items_number(details, key->times, items_number(&items, key->times, 1)) : 1;

    items_add_number(details, key->item, MIN(value, INT64_MAX / MAX(factor, 1)) * factor);
    return 0;
}

/* TimeLimit+=10 and TimeLimit=+10 are the same. Returns whether the word is such a one, or -1. */
static int add_more_time(const char *word, struct strings *details)
{
    AUTO_FREE char *key = text_copy_part(word, strcspn(word, "+-="));
    const char *rest = word + strlen(key);
    const char *sign = *rest == '=' ? rest + 1 : rest;
    int64_t time = 0;

    if (!is_short_for(key, "TimeLimit", 5) || (*sign != '+' && *sign != '-') ||
        text_equal(rest, "=-1"))
        return 0;
    if ((*rest != '=' && rest[1] != '=') || minutes_parse(rest + 2, &time) < 0 || !time)
        return fail("TimeLimit: '%.40s' adds or takes off no time, as +=30 would", rest);
    items_add_number(details, "more_time", *sign == '-' ? -time : time);
    return 1;
}

static int add_word(const char *word, const char *job, struct strings *details)
{
    int is_added = add_more_time(word, details);
    AUTO_STRINGS struct strings names = {0};

    if (is_added || value_for(word, "JobId", 3))
        return MIN(is_added, 0);
    for (const struct job_key *key = job_keys; key < job_keys + LENGTH(job_keys); key++) {
        if (value_for(word, key->name, key->least))
            return add_value(key, value_for(word, key->name, key->least), job, details);
        strings_add(&names, text_copy(key->name));
    }

    AUTO_FREE char *list = strings_join(&names, ", ");

    return fail("cannot honour '%.40s': of a job, these can change: %s", word, list);
}

int scontrol_ask(const char *request, const char *job, const struct strings *details, int *status)
{
    AUTO_STRINGS struct strings answer = {0};

    if (client_ask(request, job, details, &answer) == 0) {
        print_warnings_in(&answer);
        return 0;
    }
    if (!items_text(&answer, "refusal", NULL))
        return -1;
    print_error("scontrol");
    *status = 1;
    return 0;
}

static int update_jobs(const char *list, const struct strings *words)
{
    AUTO_FREE char *jobs = text_copy(list);
    int status = 0;

    for (char *rest = jobs; rest;) {
        AUTO_STRINGS struct strings details = {0};
        const char *job = targets_next(&rest, ",");

        STRINGS_EACH (word, words)
            if (add_word(word, job, &details) < 0)
                return -1;
        if (scontrol_ask("update", job, &details, &status) < 0)
            return -1;
    }
    return status;
}

static int check_node(const char *name)
{
    AUTO_STRINGS struct strings node = {0};

    if (client_ask("node", NULL, NULL, &node) < 0)
        return -1;
    if (strcasecmp(name, "ALL") != 0 && !text_equal(name, items_text(&node, "node", NULL)))
        return fail("Invalid node name specified: this machine is %s",
                    items_text(&node, "node", ""));
    return 0;
}

static int update_node(const char *name, const struct strings *words)
{
    const char *state = find_value(words, "State", 1);
    const char *reason = find_value(words, "Reason", 1);
    bool drains = state && is_short_for(state, "DRAIN", 3);
    AUTO_STRINGS struct strings details = {0};

    if (!state || words->count > 2U + (reason != NULL) ||
        (!drains && !is_short_for(state, "RESUME", 3) && !is_short_for(state, "UNDRAIN", 3) &&
         !is_short_for(state, "IDLE", 4)))
        return fail("cannot honour that: of the node, there are State=DRAIN and State=RESUME");
    if (drains && (!reason || !*reason))
        return fail("You must specify a reason when DOWNING or DRAINING a node");
    items_add(&details, "reason", drains ? reason : NULL);
    return check_node(name) < 0 ? -1 : client_ask("drain", NULL, &details, NULL);
}

/* The subject may also be two words, as in `update job 12`. */
static struct strings join_subject(const struct strings *words)
{
    bool is_apart =
        words->count > 1 && !strchr(words->items[0], '=') && !strchr(words->items[1], '=');
    struct strings joined = {0};

    if (is_apart)
        strings_add(&joined, text_format("%s=%s", words->items[0], words->items[1]));
    for (size_t i = is_apart ? 2 : 0; i < words->count; i++)
        strings_add(&joined, text_copy(words->items[i]));
    return joined;
}

int scontrol_update(const struct strings *words)
{
    AUTO_STRINGS struct strings joined = join_subject(words);
    const char *jobs = find_value(&joined, "JobId", 3);
    const char *node = find_value(&joined, "NodeName", 3);

    if (jobs)
        return update_jobs(jobs, &joined);
    if (node)
        return update_node(node, &joined);
    return fail("cannot honour that: say JobId=ID or NodeName=NAME; the rules are in jobcell.conf");
}

static int read_period(const struct strings *words, int64_t *start, int64_t *length)
{
    const char *start_text = find_value(words, "StartTime", 1);
    const char *end_text = find_value(words, "EndTime", 1);
    const char *length_text = find_value(words, "Duration", 1);
    int64_t end = 0;

    if (!start_text || !end_text == !length_text)
        return fail("a reservation needs a StartTime, and either an EndTime or a Duration");
    if (parse_start(start_text, start) < 0 || (end_text && parse_start(end_text, &end) < 0))
        return -1;
    if (length_text)
        return minutes_parse(length_text, length);
    *length = end - *start;
    return *length > 0 ? 0 : fail("its EndTime is not after its StartTime");
}

int scontrol_create(const struct strings *words)
{
    const char *name = find_value(words, "ReservationName", 3);
    const char *nodes = find_value(words, "Nodes", 5);
    const char *flags = find_value(words, "Flags", 2);
    int64_t start = 0;
    int64_t length = 0;

    if (!flags || !strcasestr(flags, "maint"))
        return fail(
            "cannot honour that: the one kind of reservation is a downtime, with Flags=MAINT");
    STRINGS_EACH (word, words)
        if (!is_short_for(word, "reservation", 3) && !value_for(word, "ReservationName", 3) &&
            !value_for(word, "StartTime", 1) && !value_for(word, "EndTime", 1) &&
            !value_for(word, "Duration", 1) && !value_for(word, "Flags", 2) &&
            !value_for(word, "Nodes", 5) && !value_for(word, "Users", 1))
            return fail("cannot honour '%.40s' for a downtime", word);
    if (!name || !*name)
        name = "downtime";
    if (read_period(words, &start, &length) < 0 || check_node(nodes ? nodes : "ALL") < 0 ||
        downtime_plan(name, start, length, false) < 0)
        return -1;
    print_line("Reservation created: %s", name);
    return 0;
}

int scontrol_delete(const struct strings *words)
{
    AUTO_STRINGS struct strings joined = join_subject(words);
    const char *name = find_value(&joined, "ReservationName", 3);

    return name ? downtime_cancel(name) : fail("say what to delete, as ReservationName=NAME");
}
