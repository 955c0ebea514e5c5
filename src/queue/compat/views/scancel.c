/* scancel's options and operands. kill_order.c tells the jobs that they choose. */
#include "base/items.h"
#include "base/memory.h"
#include "linux/user.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/node_file.h"
#include "queue/compat/views/inputs.h"
#include "queue/compat/views/kill_order.h"
#include "queue/compat/views/selection.h"
#include "queue/model/array.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/* There is one cluster, and no burst buffer or scrontab for --hurry and --cron to act on. */
#define FLAGS                                                                                      \
    "account,A= batch,b clusters,M= cluster= cron,c ctld full,f hurry,H interactive,i me name,n= " \
    "jobname= nodelist,w= partition,p= qos,q= quiet,Q reservation,R= signal,s= state,t= states= "  \
    "user,u= verbose,v wckey="

static const struct stand_in stand_ins[] = {
    {"account", NULL, "SCANCEL_ACCOUNT"},
    {"batch", NULL, "SCANCEL_BATCH"},
    {"clusters", "cluster", "SLURM_CLUSTERS"},
    {"ctld", NULL, "SCANCEL_CTLD"},
    {"full", NULL, "SCANCEL_FULL"},
    {"interactive", NULL, "SCANCEL_INTERACTIVE"},
    {"name", "jobname", "SCANCEL_NAME"},
    {"partition", NULL, "SCANCEL_PARTITION"},
    {"qos", NULL, "SCANCEL_QOS"},
    {"state", "states", "SCANCEL_STATE"},
    {"user", NULL, "SCANCEL_USER"},
    {"verbose", NULL, "SCANCEL_VERBOSE"},
    {"wckey", NULL, "SCANCEL_WCKEY"},
    {0},
};

/* Each option that chooses jobs, and what selection.h calls it. The name is matched here. */
static const char *const filters[][2] = {
    {"account", "account"},
    {"nodelist", "nodelist"},
    {"partition", "partition"},
    {"qos", "qos"},
    {"reservation", "reservation"},
    {"state", "states"},
    {"user", "user"},
    {"wckey", "wckeys"},
};

struct search {
    struct kill_order order;
    struct strings filters; /* for select_jobs */
    const char *name;
    bool has_filters;
    bool matches_nothing;
    /* Whether a job that has ended, or was never there, is an error. */
    bool is_strict;
    size_t matches;
};

/* A variable may say no. */
static bool is_on(const struct strings *flags, const char *name)
{
    const char *value = items_text(flags, name, "false");

    return strcasecmp(value, "false") != 0 && strcasecmp(value, "f") != 0;
}

static int read_order(const struct strings *flags, struct kill_order *order)
{
    const char *signal = items_text(flags, "signal", NULL);

    if (signal && signal_parse(signal, &order->signal) < 0)
        return fail("Unknown job signal: %.40s", signal);
    order->audience = is_on(flags, "batch") ? TO_SCRIPT : TO_STEPS;
    if (is_on(flags, "full"))
        order->audience = TO_ALL;
    order->asks_first = is_on(flags, "interactive");
    order->is_quiet = flags_has(flags, "quiet");
    order->is_verbose = is_on(flags, "verbose") && !order->is_quiet;
    return 0;
}

static int check_users(const struct strings *flags)
{
    AUTO_STRINGS struct strings names = flags_list(flags, "user");

    STRINGS_EACH (name, &names) {
        AUTO_USER struct user user = {0};

        if (user_parse(name, &user) < 0)
            return fail("Invalid user name: %.40s", name);
    }
    return 0;
}

/* A list with a slash is a file's name. */
static int read_node_file(struct strings *chosen)
{
    const char *path = items_text(chosen, "nodelist", "");

    if (!strchr(path, '/'))
        return 0;

    AUTO_FREE char *list = node_file_read(path);

    if (!list)
        return -1;
    items_add(chosen, "nodelist", list);
    return 0;
}

static int read_filters(const struct strings *flags, struct search *search)
{
    search->name = items_text(flags, "name", NULL);
    search->has_filters = search->name || flags_has(flags, "me");
    for (size_t i = 0; i < LENGTH(filters); i++) {
        const char *value = items_text(flags, filters[i][0], NULL);

        items_add(&search->filters, filters[i][1], value);
        search->has_filters |= value != NULL;
        /* As in -p "$UNSET", which must not come to mean every job. */
        search->matches_nothing |= value && !value[strspn(value, ", ")];
    }
    if (flags_has(flags, "me"))
        items_add(&search->filters, "me", "");
    return check_users(flags) < 0 ? -1 : read_node_file(&search->filters);
}

static void consider(const struct strings *job, void *context)
{
    struct search *search = context;
    const char *name = items_text(job, "name", "");

    if (search->matches_nothing || (search->name && !text_equal(search->name, name) &&
                                    !text_has_word(search->name, ",", name)))
        return;
    search->matches++;
    kill_order_add(&search->order, job);
}

static void count_job(const struct strings *job, void *count)
{
    (void)job;
    ++*(size_t *)count;
}

static int explain_absence(struct search *search, const char *name)
{
    AUTO_STRINGS struct strings job = {0};
    size_t unfinished = 0;

    if (search->has_filters && client_each_job(name, false, count_job, &unfinished) < 0)
        return -1;
    if (unfinished)
        return 0;
    if (search->is_strict) {
        kill_order_miss(&search->order, name);
    } else if (search->order.is_verbose) {
        if (client_read_job(name, &job) < 0)
            return -1;
        kill_order_remark(name, job.count ? KILL_ALREADY_DONE : KILL_NO_SUCH_JOB);
    }
    return 0;
}

static int find_among(struct search *search, const char *name)
{
    AUTO_STRINGS struct strings chosen = strings_copy(&search->filters);

    items_add(&chosen, "jobs", name);
    return select_jobs(&chosen, false, consider, search);
}

static int find_named(struct search *search, const char *name)
{
    size_t before = search->matches;

    if (find_among(search, name) < 0)
        return -1;
    return search->matches > before ? 0 : explain_absence(search, name);
}

static int find_operand(struct search *search, const struct job_operand *operand)
{
    AUTO_ARRAY struct array tasks = {0};
    struct target target = operand->target;

    search->order.step = operand->step;
    if (array_expand(&operand->tasks, &tasks) < 0)
        return -1;
    for (size_t i = 0; i < tasks.count || i == 0; i++) {
        if (tasks.count)
            target.task = tasks.indexes[i];

        AUTO_FREE char *name = target_format(target);

        if (find_named(search, name) < 0)
            return -1;
    }
    return 0;
}

/* A plain cancel needs no list of the jobs. If it is refused, the list will say why. */
static bool cancel_at_once(const struct search *search, const struct job_operand *operand)
{
    const struct kill_order *order = &search->order;

    return !search->is_strict && !search->has_filters && !order->signal && !order->is_verbose &&
           !order->asks_first && operand->step == WHOLE_JOB &&
           client_ask("cancel", operand->job, NULL, NULL) == 0;
}

/* What the daemon can narrow the search to: one user, and one name. */
static struct strings narrowing(const struct search *search)
{
    const char *typed = items_text(&search->filters, "user", NULL);
    AUTO_USER struct user user = {0};
    struct strings details = {0};

    if (flags_has(&search->filters, "me"))
        items_add_number(&details, "uid", geteuid());
    else if (typed && !strchr(typed, ',') && user_parse(typed, &user) == 0)
        items_add_number(&details, "uid", user.uid);
    if (search->name && !strchr(search->name, ','))
        items_add(&details, "name", search->name);
    return details;
}

/* Submission by submission, so that no array is listed whose user or name rules it out. */
static int find_by_filters(struct search *search)
{
    for (int64_t after = 0;;) {
        AUTO_STRINGS struct strings details = narrowing(search);
        AUTO_STRINGS struct strings page = {0};

        items_add_number(&details, "after", after);
        /* A daemon of the last release cannot. */
        if (client_ask("find", NULL, &details, &page) < 0)
            return flags_has(&page, "refusal")
                       ? select_jobs(&search->filters, false, consider, search)
                       : -1;
        STRINGS_EACH (item, &page)
            if (item_value(item, "id") && find_among(search, item_value(item, "id")) < 0)
                return -1;
        after = items_number(&page, "after", 0);
        if (!after)
            return 0;
    }
}

static int find_jobs(struct search *search, const struct job_operands *operands)
{
    if (!operands->count && !search->has_filters)
        return fail("No job identification provided");
    if (!operands->count) {
        /* Other users' jobs could only be refused. */
        if (!flags_has(&search->filters, "user") && geteuid() != 0)
            items_add(&search->filters, "me", "");
        return find_by_filters(search);
    }
    /* The last first, so that none starts in the place of one that is cancelled. */
    for (size_t i = operands->count; i-- > 0;)
        if (!cancel_at_once(search, &operands->items[i]) &&
            find_operand(search, &operands->items[i]) < 0)
            return -1;
    return 0;
}

/* Slurm looks the jobs up first, and so misses one, unless it is given nothing but ids or leaves
 * the work to its controller. */
static bool is_strict(const struct strings *flags, const struct search *search,
                      const struct job_operands *operands)
{
    const struct kill_order *order = &search->order;

    for (size_t i = 0; i < operands->count; i++)
        if (operands->items[i].step != WHOLE_JOB)
            return true;
    if (flags_has(flags, "ctld") || flags_has(flags, "clusters"))
        return false;
    return search->has_filters || order->signal || order->asks_first || is_on(flags, "batch");
}

static void tell_of_no_match(const struct strings *flags)
{
    static const char *const names[][2] = {
        {"account", "account"},     {"name", "job_name"},  {"nodelist", "nodelist"},
        {"partition", "partition"}, {"qos", "qos"},        {"reservation", "reservation"},
        {"state", "state"},         {"user", "user_name"}, {"wckey", "wckey"},
    };

    fputs("scancel: error: No active jobs match ALL job filters, including: ", stderr);
    for (size_t i = 0; i < LENGTH(names); i++) {
        AUTO_FREE char *value = text_printable(items_text(flags, names[i][0], ""));

        if (flags_has(flags, names[i][0]))
            fprintf(stderr, "%s=%s ", names[i][1], value);
    }
    fputc('\n', stderr);
}

static int carry_out(const struct strings *flags, const struct job_operands *operands,
                     struct search *search)
{
    if (read_order(flags, &search->order) < 0 || read_filters(flags, search) < 0)
        return -1;
    search->is_strict = is_strict(flags, search, operands);
    if (find_jobs(search, operands) < 0)
        return -1;
    if (search->has_filters && !search->matches && search->order.is_verbose)
        tell_of_no_match(flags);
    return kill_order_send(&search->order);
}

static int scancel(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings typed = {0};
    AUTO_JOB_OPERANDS struct job_operands operands = {0};
    struct search search = {.order.step = WHOLE_JOB};

    if (inputs_read(FLAGS, stand_ins, words, &flags, &typed) < 0)
        return -1;
    STRINGS_EACH (word, &typed)
        if (job_operands_parse(word, &operands) < 0)
            return -1;

    int status = carry_out(&flags, &operands, &search);

    kill_order_free(&search.order);
    strings_free(&search.filters);
    return status;
}

const struct slurm_command scancel_command = {"scancel", "[ID[_TASK][.STEP]...]", FLAGS, scancel};
