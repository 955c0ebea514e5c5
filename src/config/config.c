#include "config/config.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "config/hostlist.h"
#include "config/keys.h"
#include "config/last_good.h"
#include "config/state_note.h"
#include "config/syntax.h"
#include "config/validate.h"
#include "linux/machine.h"
#include "linux/trust.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FILE "/etc/jobcell/jobcell.conf"

struct loader {
    struct config *config;
    bool skip_keys_for_root;
    struct strings for_this_node; /* keys and values that override the global ones */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* $XDG_NAME/name, or the same under the home folder, or NULL. */
static char *xdg_path(const char *xdg_name, const char *in_home, const char *name)
{
    const char *folder = variable(xdg_name);
    const char *home = variable("HOME");

    if (folder && *folder == '/')
        return path_join(folder, name);
    return home && *home == '/' ? text_format("%s/%s/%s", home, in_home, name) : NULL;
}

static char *user_state_dir(void)
{
    const char *runtime = variable("XDG_RUNTIME_DIR");
    struct stat status;

    /* After su the variable may name another user's folder, and after a logout none. */
    if (runtime && *runtime == '/' && stat(runtime, &status) == 0 && status.st_uid == geteuid())
        return path_join(runtime, "jobcell");
    return text_format("/var/tmp/jobcell-%u.state", geteuid());
}

static void set_defaults(struct config *config)
{
    bool root = geteuid() == 0;

    config->base_path =
        root ? text_copy("/var/tmp/jobcell") : text_format("/var/tmp/jobcell-%u", geteuid());
    config->state_dir = root ? text_copy("/run/jobcell") : user_state_dir();
    config->data_dir = root ? text_copy("/var/lib/jobcell")
                            : xdg_path("XDG_STATE_HOME", ".local/state", "jobcell");
    config->auto_base_path = true;
    config->dirs = strings_split("/tmp,/dev/shm", ",");
    config->shared = true;
    config->private_ipc = true;
    config->grace = 10 * SECOND;
    config->kill_timeout = 10 * SECOND;
    config->sweep_interval = MINUTE;
    config->history_size = 32 * MIB;
    config->sample_interval = 10 * SECOND;
    config->clone_script_wait = config->clone_epilog_wait = 10 * SECOND;
    config->hook_timeout = config->stage_timeout = 5 * MINUTE;
    config->hung_step_after = config->drain_after = 5 * MINUTE;
    config->half_life = 7 * DAY;
    config->preemption_grace = 30 * SECOND;
}

static int assign(const struct loader *loader, struct config *config, char *const *key_and_value)
{
    const struct setting *key = config_key_find(key_and_value[0]);

    if (!key)
        return -1;
    if (loader->skip_keys_for_root && config_key_is_for_root(key))
        return 0;
    if (setting_assign(key, config, key_and_value[1]) < 0)
        return fail_in("%s", key->name);
    items_add(&config->assignments, key->name, key_and_value[1]);
    return 0;
}

static void note_nodes_key(struct loader *loader, char *const *key_and_value, bool applies)
{
    const char *name = config_key_find(key_and_value[0])->name;

    if (!strings_contain(&loader->config->keys_by_node, name))
        strings_add(&loader->config->keys_by_node, text_copy(name));
    if (applies) {
        strings_add(&loader->for_this_node, text_copy(name));
        strings_add(&loader->for_this_node, text_copy(key_and_value[1]));
    }
}

static int handle_line(const struct strings *words, void *context)
{
    struct loader *loader = context;
    /* A line for other nodes is checked too, so that one test of the file covers the cluster. */
    __attribute__((cleanup(config_free))) struct config trial = {0};
    bool for_nodes = false;
    int applies = 0;

    for (size_t i = 0; i < words->count; i += 2) {
        if (strcasecmp(words->items[i], "NodeName") == 0) {
            for_nodes = true;
            applies = hostlist_contains(words->items[i + 1], loader->config->node);
            if (applies < 0)
                return fail_in("NodeName");
        } else if (assign(loader, for_nodes ? &trial : loader->config, words->items + i) < 0) {
            return -1;
        } else if (for_nodes) {
            note_nodes_key(loader, words->items + i, applies);
        }
    }
    return 0;
}

static bool is_for_other_nodes(const struct strings *words, const char *node)
{
    return words->count >= 2 && strcasecmp(words->items[0], "NodeName") == 0 &&
           hostlist_contains(words->items[1], node) == 0;
}

/* The first complaint that breaks the config goes first, since that one is shown. */
static void complain(struct config *config, const char *text, bool breaks_it)
{
    struct strings *complaints = &config->complaints;

    strings_add(complaints, text_copy(text));
    if (breaks_it && !config->is_broken) {
        char *first = complaints->items[0];

        complaints->items[0] = complaints->items[complaints->count - 1];
        complaints->items[complaints->count - 1] = first;
        config->is_broken = true;
    }
}

static void complain_of_line(const struct strings *words, void *context)
{
    struct config *config = ((struct loader *)context)->config;
    const struct error cause = *error_current();

    complain(config, cause.text, !is_for_other_nodes(words, config->node));
}

static int read_file(struct config *config, const char *path, bool skip_keys_for_root)
{
    struct loader loader = {.config = config, .skip_keys_for_root = skip_keys_for_root};
    int result = syntax_read_on(path, handle_line, complain_of_line, &loader);

    for (size_t i = 0; result == 0 && i < loader.for_this_node.count; i += 2)
        result = assign(&loader, config, loader.for_this_node.items + i);
    strings_free(&loader.for_this_node);
    if (result == 0)
        strings_add(&config->files, text_copy(path));
    return result;
}

static int read_files(struct config *config)
{
    const char *named = variable("JOBCELL_CONFIG");
    bool root = geteuid() == 0;

    if (named)
        return read_file(config, named, false);
    if (read_file(config, SYSTEM_FILE, !root) < 0 && error_code() != ENOENT &&
        error_code() != EACCES)
        return -1;
    if (root)
        return 0;

    AUTO_FREE char *own = xdg_path("XDG_CONFIG_HOME", ".config", "jobcell/jobcell.conf");

    return own && access(own, F_OK) == 0 ? read_file(config, own, false) : 0;
}

static int read_sites_file(struct config *config, const struct site *site)
{
    if (!site->settings)
        return 0;
    return read_file(config, site->settings, false) < 0 && error_code() != ENOENT ? -1 : 0;
}

static bool is_roots_and_not_ours(const char *folder)
{
    struct stat status;

    return geteuid() != 0 && stat(folder, &status) == 0 && status.st_uid == 0;
}

/* `name` is the variable that overrides it, or NULL. */
static int settle_folder(const struct config *config, const char *name, char **folder)
{
    const char *override = name ? variable(name) : NULL;

    if (override) {
        text_replace(folder, path_absolute(override));
        if (!*folder)
            return fail_in("%s", name);
    }
    if (!*folder)
        return 0;
    config_expand(folder, 'h', machine_name());
    config_expand(folder, 'n', config->node);
    text_replace(folder, strcasecmp(*folder, "none") == 0 ? text_copy("none") : path_tidy(*folder));
    return 0;
}

static void choose_node(struct config *config, const char *given, const struct site *site)
{
    const char *node = given ? given : variable("JOBCELL_NODE");

    config->node_is_the_sites = !node && site->node;
    if (config->node_is_the_sites)
        node = site->node;
    config->node = node ? text_copy(node) : config_node_of_host(machine_name());
}

/* How a config is being loaded. */
struct loading {
    const char *node;
    const struct site *site;
    bool deletes_in_background;
    enum scrutiny scrutiny;
};

static void begin(struct config *config, const struct loading *loading)
{
    *config = (struct config){0};
    choose_node(config, loading->node, loading->site);
    set_defaults(config);
    config->background_delete = loading->deletes_in_background;
    config->scheduler_bin_dir = text_copy_or_null(loading->site->scheduler_bin_dir);
    config->shelters_base = loading->site->settings;
}

/* A user names root's state folder to reach the machine's daemon, and has no place in that or in
 * root's other folders. So what a variable names is then left in `machines`. */
static int settle_own_folder(const struct config *config, const char *name, char **folder,
                             char **machines)
{
    AUTO_FREE char *named = NULL;

    if (settle_folder(config, NULL, folder) < 0 || settle_folder(config, name, &named) < 0)
        return -1;
    if (named && machines && is_roots_and_not_ours(named))
        text_replace(machines, TAKE(named));
    else if (named)
        text_replace(folder, TAKE(named));
    return 0;
}

static int settle_folders(struct config *config)
{
    AUTO_FREE char *passed_over = NULL;

    if (settle_own_folder(config, "JOBCELL_STATE_DIR", &config->state_dir,
                          &config->machines_state_dir) < 0)
        return -1;

    char **machines = config->machines_state_dir ? &passed_over : NULL;

    if (settle_own_folder(config, "JOBCELL_BASE_DIR", &config->base_path, machines) < 0)
        return -1;
    return settle_own_folder(config, "JOBCELL_DATA_DIR", &config->data_dir, machines);
}

static void keep_state_dir_in_use(struct config *config, const struct site *site)
{
    if (!site->settings || variable("JOBCELL_STATE_DIR") || variable("JOBCELL_CONFIG"))
        return;

    AUTO_FREE char *noted = state_note_read(config->node);

    if (noted && !text_equal(noted, config->state_dir) &&
        state_note_is_in_use(config->node, noted)) {
        config->next_state_dir = TAKE(config->state_dir);
        config->state_dir = TAKE(noted);
    }
}

static int settle(struct config *config, const struct site *site)
{
    if (settle_folders(config) < 0)
        return -1;
    if (text_equal(config->base_path, site->open_base))
        text_replace(&config->base_path, path_join(site->open_base, SHELTER));
    if (config->thin_pool && !config->volume_group)
        return fail("ThinPool is set, but VolumeGroup is not");
    if (text_equal(config->base_path, config->state_dir))
        return fail("BasePath and StateDir are both %s; they must differ", config->state_dir);
    if ((config->entire_step || config->private_pids) && site->steps_inside_need)
        return fail("%s needs %s",
                    config->private_pids ? "PrivatePIDs (CLONE_NEWPID)" : "EntireStepInNS",
                    site->steps_inside_need);
    keep_state_dir_in_use(config, site);
    return 0;
}

static void read_as_written(struct config *config, const struct site *site)
{
    if (site->complaint)
        complain(config, site->complaint, true);
    if (read_files(config) < 0)
        complain(config, error_text(), true);
    if (read_sites_file(config, site) < 0)
        complain(config, error_text(), true);
    if (settle(config, site) < 0)
        complain(config, error_text(), true);
}

/* If they still make sense, they take the place of all but the complaints. */
static void fall_back(struct config *config, const struct loading *loading,
                      const struct strings *assignments)
{
    __attribute__((cleanup(config_free))) struct config good = {0};
    const struct loader loader = {&good};

    begin(&good, loading);
    STRINGS_EACH (item, assignments) {
        AUTO_FREE char *key = text_copy_part(item, strcspn(item, "="));
        AUTO_FREE char *value = text_copy_or_null(item_value(item, key));

        if (!value || assign(&loader, &good, (char *const[]){key, value}) < 0)
            return;
    }
    if (settle(&good, loading->site) < 0)
        return;

    const struct config bad = *config;

    good.complaints = strings_copy(&bad.complaints);
    good.files = strings_copy(&bad.files);
    good.keys_by_node = strings_copy(&bad.keys_by_node);
    good.is_last_good = true;
    *config = good;
    good = bad;
}

static void scrutinize(struct config *config, const struct loading *loading)
{
    const char *source = variable("JOBCELL_CONFIG") ? variable("JOBCELL_CONFIG") : SYSTEM_FILE;
    AUTO_LAST_GOOD struct last_good last = last_good_read(config, loading->site, source);
    size_t harmless = config->complaints.count;

    if (!config->is_broken && last_good_matches(&last, config))
        return;
    config_validate(config, &config->complaints);
    if (config->is_broken || config->complaints.count > harmless) {
        if (last.exists)
            fall_back(config, loading, &last.assignments);
    } else if (loading->scrutiny == SCRUTINY_KEEP && last_good_replace(&last, config) < 0) {
        log_trace("the settings cannot be kept: %s", error_text());
    }
}

static int load(struct config *config, const struct loading *loading)
{
    begin(config, loading);
    if (config_check_name(config->node) < 0)
        return fail_in("node name");
    trust_as_root(loading->site->trusted);
    read_as_written(config, loading->site);
    if (config->is_broken || loading->scrutiny != SCRUTINY_NONE)
        scrutinize(config, loading);
    if (!config->is_broken)
        return 0;
    error_set(EINVAL, "%s", config->complaints.items[0]);
    return fail_blaming(BLAME_NODE);
}

int config_load(struct config *config, const char *node)
{
    return load(config, &(struct loading){node, &(struct site){0}});
}

int config_load_with_sites_name(struct config *config, const char *node)
{
    AUTO_SITE struct site site = {0};

    site_read(&site);

    const struct site name = {.node = site.node, .trusted = site.trusted};

    return load(config, &(struct loading){node, &name});
}

int config_load_as_the_site(struct config *config, const char *node)
{
    AUTO_SITE struct site site = {0};
    bool has_scheduler = site_read(&site);

    return load(config, &(struct loading){node, &site, has_scheduler,
                                          has_scheduler ? SCRUTINY_VALIDATE : SCRUTINY_NONE});
}

int config_load_for_scheduler(struct config *config, const char *node, const struct site *site,
                              enum scrutiny scrutiny)
{
    return load(config, &(struct loading){node, site, true, scrutiny});
}

bool config_sets(const struct config *config, const char *key)
{
    return items_text(&config->assignments, key, NULL);
}

bool config_turns_cells_off(const struct config *config)
{
    return text_equal(config->base_path, "none");
}

void config_free(struct config *config)
{
    settings_free(config_keys, config);
    strings_free(&config->files);
    strings_free(&config->keys_by_node);
    strings_free(&config->assignments);
    strings_free(&config->complaints);
    free_pointer(&config->next_state_dir);
    free_pointer(&config->machines_state_dir);
    free_pointer(&config->node);
}
