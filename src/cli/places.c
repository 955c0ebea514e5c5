#include "cli/places.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "cell/sweep.h"
#include "linux/copy.h"
#include "linux/event.h"
#include "queue/client/client.h"
#include "queue/client/connection.h"
#include "slurm/held_client.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_for_this_node(const struct held_query *query)
{
    return !query->nodes || text_equal(query->nodes, query->config->node);
}

static bool has_own_cells(const struct held_query *query)
{
    struct stat status;

    return is_for_this_node(query) &&
           (geteuid() == 0 || stat(query->config->state_dir, &status) < 0 ||
            status.st_uid == geteuid());
}

static int list_own(const struct held_query *query, struct strings *items)
{
    return holdings_list(query->config, geteuid(), NULL, items);
}

static int copy_from_here(const struct config *config, const struct strings *holding,
                          const char *folder)
{
    const char *path = items_text(holding, "path", "");
    AUTO_CLOSE int source = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int target = source < 0 ? -1 : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct copy_state state = {0};

    (void)config;
    if (target < 0)
        return fail_errno("cannot open %s", source < 0 ? path : folder);
    if (geteuid() != 0)
        holdings_make_readable(holding, NULL);
    if (copy_run(&(struct copy){source, path, target, ".", .temporary = ".jobcell-fetch.part",
                                .durable = true, .lenient = true, .state = &state}) < 0)
        return -1;
    if (state.left_out)
        return fail("%" PRId64 " entries of %s are unreadable or too deep", (int64_t)state.left_out,
                    path);
    return 0;
}

static int destroy_own(const struct config *config, const struct strings *holding)
{
    const char *name = items_text(holding, "name", "");

    return sweep_destroy(config, name) == 0 ? 0 : fail("cell %s cannot be deleted yet", name);
}

static bool has_machines_queue(const struct held_query *query)
{
    return is_for_this_node(query) && connection_is_to_another_user(query->config);
}

static int ask_queue(const char *operation, const char *cell, struct strings *answer)
{
    AUTO_STRINGS struct strings details = {0};

    items_add(&details, "cell", cell);
    return client_ask(operation, NULL, &details, answer);
}

static int list_in_queue(const struct held_query *query, struct strings *items)
{
    AUTO_STRINGS struct strings answer = {0};

    (void)query;
    if (ask_queue("held", NULL, &answer) < 0)
        return -1;
    STRINGS_EACH (item, &answer)
        strings_add(items, text_copy(item));
    return 0;
}

static int destroy_in_queue(const struct config *config, const struct strings *holding)
{
    const char *name = items_text(holding, "name", "");

    (void)config;
    if (ask_queue("release", name, NULL) < 0)
        return -1;
    for (struct retry retry = retry_until(clock_now() + MINUTE); retry_wait(&retry);) {
        AUTO_STRINGS struct strings left = {0};

        if (ask_queue("held", name, &left) < 0)
            return -1;
        if (!left.count)
            return 0;
    }
    return fail("cell %s is still held; ask for `jobcell check` as root", name);
}

/* Looking takes jobs, so it is never done for what cannot be a job, or for root unasked. */
static bool has_cluster(const struct held_query *query)
{
    bool may_be_job = !query->id || strchr("@_", query->id[strspn(query->id, "0123456789")]);

    return query->nodes || (geteuid() != 0 && may_be_job && cluster_is_here(query->config));
}

static int list_on_cluster(const struct held_query *query, struct strings *items)
{
    AUTO_FREE char *job = query->id ? text_copy_part(query->id, strcspn(query->id, "@")) : NULL;

    /* With a whole address there is no need to wait for a turn on the node twice. */
    if (query->nodes && query->id && strchr(query->id, '@')) {
        items_add(items, "name", query->id);
        items_add(items, "node", query->nodes);
        return 0;
    }

    return cluster_list_held(query->config, query->nodes, job, items);
}

static int fetch_from_cluster(const struct config *config, const struct strings *holding,
                              const char *folder)
{
    return cluster_fetch_held(config, items_text(holding, "node", ""),
                              items_text(holding, "name", ""), folder);
}

static int destroy_on_cluster(const struct config *config, const struct strings *holding)
{
    return cluster_destroy_held(config, items_text(holding, "node", ""),
                                items_text(holding, "name", ""));
}

static const struct place own = {has_own_cells, list_own, copy_from_here, destroy_own};
static const struct place queue = {has_machines_queue, list_in_queue, copy_from_here,
                                   destroy_in_queue};
static const struct place cluster = {has_cluster, list_on_cluster, fetch_from_cluster,
                                     destroy_on_cluster};

const struct place *const places[] = {&own, &queue, &cluster, NULL};

struct held_query places_query(const struct config *config, const char *address, char **words)
{
    *words = text_copy(address);

    char *colon = strchr(*words, ':');
    char *id = colon ? colon + 1 : *words;
    char *task = strrchr(id, '_');
    bool is_whole_array = text_equal(task, "_*");

    if (colon)
        *colon = '\0';
    if (is_whole_array)
        *task = '\0';
    return (struct held_query){config, id, colon ? *words : NULL, is_whole_array, is_whole_array};
}

static bool matches(const struct held_query *query, const struct strings *holding)
{
    const char *task = items_text(holding, "task", "");
    const char *in_array = query->id ? text_after(task, query->id) : NULL;

    if (!query->id || (in_array && (!*in_array || (*in_array == '_' && query->means_whole_array))))
        return true;
    return !query->means_only_tasks && (text_equal(items_text(holding, "id", ""), query->id) ||
                                        text_equal(items_text(holding, "name", ""), query->id));
}

static int list_matches(const struct place *place, const struct held_query *query,
                        struct strings *items)
{
    AUTO_STRINGS struct strings all = {0};
    int result = place->list(query, &all);

    for (struct strings one = {0}; holdings_next(&all, &one);)
        for (size_t i = 0; i < one.count && matches(query, &one); i++)
            strings_add(items, text_copy(one.items[i]));
    return result;
}

int places_find(const struct place *const *among, const struct held_query *query,
                const struct place **place, struct strings *items)
{
    int unseen = 0;

    for (*place = NULL; *among && !*place; among++) {
        int result = (*among)->applies(query) ? list_matches(*among, query, items) : 0;

        if (result < 0)
            log_error();
        unseen += result < 0 ? 1 : result;
        if (items->count)
            *place = *among;
    }
    return unseen;
}
