#include "config/config.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "config/hostlist.h"
#include "config/keys.h"
#include "config/syntax.h"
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

static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";

int config_check_name(const char *name)
{
    size_t length = strlen(name);

    if (length >= 1 && length <= 64 && strspn(name, allowed) == length && !strchr(".-", *name))
        return 0;
    return fail("'%.80s' must be 1 to 64 of A-Za-z0-9_.+- and not start with . or -", name);
}

char *config_node_of_host(const char *host)
{
    char *name = text_copy(host);

    for (char *at = name; *at; at++)
        if (!strchr(allowed, *at) || (at == name && *at == '-'))
            *at = '_';
    return name;
}

bool config_node_follows_host(const char *node)
{
    AUTO_FREE char *of_host = config_node_of_host(machine_name());

    return text_equal(node, of_host);
}

void config_expand(char **text, char letter, const char *replacement)
{
    const char pattern[] = {'%', letter, '\0'};
    size_t done = 0;

    for (const char *at = NULL; (at = strstr(*text + done, pattern));) {
        int before = (int)(at - *text);

        text_replace(text, text_format("%.*s%s%s", before, *text, replacement, at + 2));
        done = (size_t)before + strlen(replacement);
    }
}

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
}

static int assign(const struct loader *loader, struct config *config, char *const *key_and_value)
{
    const struct setting *key = config_key_find(key_and_value[0]);

    if (!key)
        return -1;
    if (loader->skip_keys_for_root && config_key_is_for_root(key))
        return 0;
    return setting_assign(key, config, key_and_value[1]) < 0 ? fail_in("%s", key->name) : 0;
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

static int read_file(struct config *config, const char *path, bool skip_keys_for_root)
{
    struct loader loader = {.config = config, .skip_keys_for_root = skip_keys_for_root};
    int result = syntax_read(path, handle_line, &loader);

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

static int settle_folder(const struct config *config, const char *name, char **folder)
{
    const char *override = variable(name);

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

static int load(struct config *config, const char *node, bool deletes_in_background,
                const struct site *site)
{
    *config = (struct config){0};
    choose_node(config, node, site);
    if (config_check_name(config->node) < 0)
        return fail_in("node name");
    set_defaults(config);
    config->background_delete = deletes_in_background;
    config->scheduler_bin_dir = text_copy_or_null(site->scheduler_bin_dir);
    trust_as_root(site->trusted);
    if (read_files(config) < 0 || read_sites_file(config, site) < 0 ||
        settle_folder(config, "JOBCELL_BASE_DIR", &config->base_path) < 0 ||
        settle_folder(config, "JOBCELL_STATE_DIR", &config->state_dir) < 0 ||
        settle_folder(config, "JOBCELL_DATA_DIR", &config->data_dir) < 0)
        return -1;
    if (text_equal(config->base_path, site->open_base))
        text_replace(&config->base_path, path_join(site->open_base, SHELTER));
    if (config->thin_pool && !config->volume_group)
        return fail("ThinPool is set, but VolumeGroup is not");
    if (text_equal(config->base_path, config->state_dir))
        return fail("BasePath and StateDir are both %s; they must differ", config->state_dir);
    return 0;
}

int config_load(struct config *config, const char *node)
{
    return load(config, node, false, &(struct site){0});
}

int config_load_with_sites_name(struct config *config, const char *node)
{
    AUTO_SITE struct site site = {0};

    site_read(&site);
    return load(config, node, false, &(struct site){.node = site.node, .trusted = site.trusted});
}

int config_load_as_the_site(struct config *config, const char *node)
{
    AUTO_SITE struct site site = {0};
    bool has_scheduler = site_read(&site);

    return load(config, node, has_scheduler, &site);
}

int config_load_for_scheduler(struct config *config, const char *node, const struct site *site)
{
    return load(config, node, true, site);
}

void config_free(struct config *config)
{
    settings_free(config_keys, config);
    strings_free(&config->files);
    strings_free(&config->keys_by_node);
    free_pointer(&config->node);
}
