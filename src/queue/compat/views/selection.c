#include "queue/compat/views/selection.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/hostlist.h"
#include "linux/user.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/owner.h"
#include "queue/compat/views/states.h"
#include "queue/model/ids.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Options that list the values which one of a job's items may have. */
static const struct list_filter {
    const char *option;
    const char *item;
    const char *otherwise;
    bool ignores_case;
} list_filters[LIST_FILTERS] = {
    {"name", "name", ""},
    {"partition", "partition", PARTITION},
    {"account", "account", ACCOUNT, true},
    {"qos", "qos", "", true},
    {"reservation", "reservation", ""},
    {"wckeys", "wckey", ""},
    {"constraints", "features", ""},
    {"licenses", "licenses", ""},
    {"reason", "reason", "None", true},
};

static int read_ids(const struct strings *flags, struct selection *selection)
{
    selection->steps = flags_list(flags, "jobs");
    STRINGS_EACH (word, &selection->steps) {
        struct target target;
        char *job = text_copy_part(word, strcspn(word, "."));

        strings_add(&selection->jobs, job);
        if (target_parse(job, &target) < 0)
            return fail("Invalid job id: %.40s", word);
    }
    strings_sort(&selection->jobs);
    return 0;
}

/* A word stands for one user, even if it is one account's name and another's uid. */
static void read_users(const struct strings *flags, struct selection *selection)
{
    AUTO_STRINGS struct strings typed = flags_list(flags, "user");

    STRINGS_EACH (word, &typed) {
        AUTO_USER struct user user = {0};

        if (user_parse(word, &user) == 0)
            strings_add(&selection->uids, text_format("%" PRId64, user.uid));
        else
            strings_add(&selection->former_users, text_copy(word));
    }
    selection->only_mine = flags_has(flags, "me");
    selection->none_of_mine = flags_has(flags, "notme");
    selection->groups = flags_list(flags, "group");
}

static int read_states(const struct strings *flags, struct selection *selection)
{
    AUTO_STRINGS struct strings typed = flags_list(flags, "states");

    STRINGS_EACH (word, &typed) {
        if (strcasecmp(word, "all") == 0) {
            strings_free(&selection->states);
            return 0;
        }
        if (!state_in_full(word))
            return -1;
        strings_add(&selection->states, text_copy(state_in_full(word)));
    }
    return 0;
}

int selection_read(const struct strings *flags, struct selection *selection)
{
    for (size_t i = 0; i < LIST_FILTERS; i++)
        selection->lists[i] = flags_list(flags, list_filters[i].option);
    read_users(flags, selection);
    selection->nodes = items_text(flags, "nodelist", NULL);
    if (selection->nodes && hostlist_contains(selection->nodes, "") < 0)
        return -1;
    return read_ids(flags, selection) < 0 ? -1 : read_states(flags, selection);
}

int selection_name(const char *name, struct selection *selection)
{
    AUTO_STRINGS struct strings flags = {0};

    items_add(&flags, "jobs", name);
    return read_ids(&flags, selection);
}

bool selection_names_task(const struct selection *selection)
{
    STRINGS_EACH (job, &selection->jobs)
        if (strchr(job, '_'))
            return true;
    return false;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < LIST_FILTERS; i++)
        strings_free(&selection->lists[i]);
    strings_free(&selection->jobs);
    strings_free(&selection->steps);
    strings_free(&selection->states);
    strings_free(&selection->uids);
    strings_free(&selection->former_users);
    strings_free(&selection->groups);
}

static bool passes_list(const struct selection *selection, size_t index, const struct strings *job)
{
    const struct list_filter *filter = &list_filters[index];
    bool ignores_case =
        filter->ignores_case || (selection->names_ignore_case && text_equal(filter->item, "name"));

    STRINGS_EACH (word, &selection->lists[index]) {
        const char *value = items_text(job, filter->item, filter->otherwise);

        if (ignores_case ? strcasecmp(word, value) == 0 : text_equal(word, value))
            return true;
    }
    return !selection->lists[index].count;
}

static bool passes_user(const struct selection *selection, const struct strings *job)
{
    bool is_mine = items_number(job, "uid", -1) == geteuid();

    if (is_mine ? selection->none_of_mine : selection->only_mine)
        return false;
    return (!selection->uids.count && !selection->former_users.count) ||
           strings_contain(&selection->uids, items_text(job, "uid", "")) ||
           strings_contain(&selection->former_users, items_text(job, "user", ""));
}

static bool passes_group(const struct strings *groups, const struct strings *job)
{
    if (!groups->count)
        return true;

    const struct owner_group *group = owner_group(job);
    AUTO_FREE char *gid = text_format("%" PRId64, group->gid);

    return strings_contain(groups, group->name) || strings_contain(groups, gid);
}

static bool passes_nodes(const char *nodes, const struct strings *job)
{
    return !nodes || (flags_has(job, "started") &&
                      (text_equal(nodes, "localhost") ||
                       hostlist_contains(nodes, items_text(job, "node", "")) > 0));
}

static bool passes(const struct selection *selection, const struct strings *job)
{
    for (size_t i = 0; i < LIST_FILTERS; i++)
        if (!passes_list(selection, i, job))
            return false;
    return (!selection->states.count ||
            strings_contain(&selection->states, items_text(job, "state", ""))) &&
           passes_user(selection, job) && passes_group(&selection->groups, job) &&
           passes_nodes(selection->nodes, job);
}

bool selection_has_step(const struct selection *selection, const struct strings *step)
{
    AUTO_FREE char *label = job_label(step);
    const char *names[] = {label, items_text(step, "id", ""), items_text(step, "array", label)};

    STRINGS_EACH (word, &selection->steps) {
        for (size_t i = 0; i < LENGTH(names); i++) {
            const char *rest = text_after(word, names[i]);

            if (rest && (!*rest || text_equal(text_after(rest, "."), items_text(step, "step", ""))))
                return true;
        }
    }
    return !selection->steps.count;
}

struct walk {
    const struct selection *selection;
    job_visitor *visit;
    void *context;
    void *seen; /* a tree of ids: a task can be named by its array, its index or its own id */
};

static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void offer_job(const struct strings *job, void *context)
{
    struct walk *walk = context;
    const char *id = items_text(job, "id", "");

    if (walk->selection->jobs.count > 1) {
        if (tfind(id, &walk->seen, compare_ids))
            return;
        memory_checked(tsearch(text_copy(id), &walk->seen, compare_ids));
    }
    if (passes(walk->selection, job))
        walk->visit(job, walk->context);
}

int selection_each_job(const struct selection *selection, job_visitor *visit, void *context)
{
    const struct strings *ids = &selection->jobs;
    struct walk walk = {selection, visit, context};
    int result = ids->count ? 0 : client_each_job(NULL, selection->finished_too, offer_job, &walk);

    for (size_t i = 0; result == 0 && i < ids->count; i++)
        result = client_each_job(ids->items[i], selection->finished_too, offer_job, &walk);
    tdestroy(walk.seen, free);
    return result;
}

int select_jobs(const struct strings *flags, bool finished_too, job_visitor *visit, void *context)
{
    AUTO_SELECTION struct selection selection = {finished_too};

    if (selection_read(flags, &selection) < 0)
        return -1;
    STRINGS_EACH (name, &selection.steps)
        if (strchr(name, '.'))
            return fail("%.40s is a step, and these options choose whole jobs", name);
    return selection_each_job(&selection, visit, context);
}
