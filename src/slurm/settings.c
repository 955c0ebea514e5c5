#include "slurm/settings.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/state_note.h"
#include "linux/machine.h"
#include "linux/tool.h"
#include "resource/scratch/base.h"
#include "slurm/conf.h"
#include "slurm/controller.h"
#include "slurm/protocol.h"
#include "slurm/slurmd.h"

#include <grp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

char *slurm_file_path(const char *name)
{
    AUTO_FREE char *folder = path_parent(slurm_conf_path());

    return path_join(folder, name);
}

/* SlurmUser, and whoever can write slurm.conf, can have slurmd run anything as root. A group that
 * is named after SlurmUser holds nobody else. */
static struct trusted whom_slurm_trusts(int64_t slurm_user)
{
    struct trusted trusted = {.users = {(uid_t)slurm_user}};
    AUTO_USER struct user user = {0};
    struct stat status;

    if (stat(slurm_conf_path(), &status) == 0) {
        trusted.users[1] = status.st_uid;
        trusted.groups[1] = status.st_mode & S_IWGRP ? status.st_gid : 0;
    }
    if (slurm_user && user_of_uid(slurm_user, &user) == 0) {
        const struct group *group = getgrgid((gid_t)user.gid);

        trusted.groups[0] = group && text_equal(group->gr_name, user.name) ? group->gr_gid : 0;
    }
    return trusted;
}

/* Only a change to the file starts the translator, and with it libyaml. */
static int translate(const char *yaml, const struct stat *status, const char *node,
                     const char *copy, bool is_lenient)
{
    AUTO_FREE char *heading = text_format(
        "# jobcell " JOBCELL_VERSION " made this of %s (%" PRIu64 " %" PRId64 ".%09ld)\n", yaml,
        (uint64_t)status->st_ino, (int64_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    AUTO_FREE char *old = file_read(copy);
    AUTO_FREE char *program = tool_beside("jobcell-yaml");
    AUTO_FREE char *folder = path_parent(copy);
    AUTO_FREE char *lines = NULL;

    if (trust_file(yaml, status) < 0)
        return -1;
    if (old && text_after(old, heading))
        return 0;
    if (access(program, X_OK) < 0)
        return fail("reading %s takes %s: build with libyaml", yaml, program);
    if (tool_run(&(struct tool){
            (const char *const[]){program, yaml, node, is_lenient ? "--lenient" : NULL, NULL},
            10 * SECOND, &lines}) < 0)
        return -1;

    AUTO_FREE char *text = text_format("%s%s", heading, lines);

    return trust_make_folder(folder, 0755) < 0 ? -1 : file_replace(copy, text);
}

/* Which of Slurm's files is read. */
enum reading {
    AS_OUR_PLUGIN,      /* namespace.yaml if there is one */
    AS_NAMESPACE_LINUX, /* the same, without refusing anything */
    AS_TMPFS,
};

static int find_settings(struct site *site, const char *node, enum reading reading)
{
    AUTO_FREE char *yaml = slurm_file_path("namespace.yaml");
    AUTO_FREE char *name =
        text_format(".namespace-%s%s.conf", node, reading == AS_OUR_PLUGIN ? "" : ".lenient");
    struct stat status;

    /* A user who submits a job needs none of its settings. */
    if (reading == AS_TMPFS || geteuid() != 0 || stat(yaml, &status) < 0) {
        text_replace(&site->settings, slurm_file_path("job_container.conf"));
        return 0;
    }
    text_replace(&site->settings, site_path(name));
    trust_as_root(site->trusted);
    return config_check_name(node) < 0
               ? -1
               : translate(yaml, &status, node, site->settings, reading != AS_OUR_PLUGIN);
}

static int load(struct config *config, const char *node, struct site *site, enum reading reading,
                enum scrutiny scrutiny)
{
    AUTO_FREE char *of_host = config_node_of_host(machine_name());
    const char *given = node ? node : getenv("JOBCELL_NODE");
    const char *known = given && *given ? given : site->node;

    if (find_settings(site, known ? known : of_host, reading) < 0)
        site->complaint = text_copy(error_text());
    return config_load_for_scheduler(config, node, site, scrutiny);
}

static void look_at_base(struct config *config, struct site *site)
{
    if (*config->base_path != '/' || !base_needs_shelter(config->base_path, config->kill_timeout))
        return;
    site->open_base = TAKE(config->base_path);
    config->base_path = path_join(site->open_base, SHELTER);
}

static void learn_from_plugin(struct site *site)
{
    const char *slurm_user = getenv(SLURM_USER_VARIABLE);
    char *bin_dir = slurm_bin_dir_of(getppid());

    site_read(site);
    site->trusted =
        whom_slurm_trusts(slurm_user ? strtoll(slurm_user, NULL, 10) : site->trusted.users[0]);
    text_replace(&site->scheduler_conf, text_copy(slurm_conf_path()));
    if (bin_dir)
        text_replace(&site->scheduler_bin_dir, bin_dir);
    free_pointer(&site->steps_inside_need);
    if (geteuid() == 0 && !text_equal(getenv(JOINS_STEPD_VARIABLE), "1"))
        site->steps_inside_need = text_copy("the container plugin, and Slurm 24.11.1 or later");
}

int slurm_config_load(struct config *config)
{
    AUTO_SITE struct site site = {0};

    learn_from_plugin(&site);
    return load(config, NULL, &site, AS_OUR_PLUGIN,
                geteuid() == 0 ? SCRUTINY_VALIDATE : SCRUTINY_NONE);
}

int slurm_config_load_to_build(struct config *config)
{
    AUTO_SITE struct site site = {0};

    learn_from_plugin(&site);

    AUTO_FREE char *open_base = TAKE(site.open_base);
    int result = load(config, NULL, &site, AS_OUR_PLUGIN, SCRUTINY_KEEP);
    const struct error cause = *error_current();

    /* The note is left all the same, so that the timer knows of Slurm. */
    if (result < 0)
        site.open_base = TAKE(open_base);
    else
        look_at_base(config, &site);
    /* A slurmd that the controller names does not tell us, but its jobs will. */
    if (getenv("JOBCELL_NODE"))
        text_replace(&site.node, text_copy(config->node));
    if (site_write(&site) < 0 ||
        (result == 0 && state_note_write(config->node, config->state_dir) < 0))
        log_line("commands may not find this node's cells: %s", error_text());
    *error_current() = cause;
    if (result == 0 && site.open_base && base_make_shelter(site.open_base) < 0)
        return fail_blaming(BLAME_NODE);
    return result;
}

int slurm_config_load_as_noted(struct config *config, const char *node, enum scrutiny scrutiny)
{
    AUTO_SITE struct site site = {0};

    if (!site_read(&site))
        return config_load_for_scheduler(config, node, &site, scrutiny);
    return load(config, node, &site, AS_OUR_PLUGIN, scrutiny);
}

bool slurm_has_switched(void)
{
    AUTO_SITE struct site site = {0};

    return site_read(&site);
}

static int64_t read_slurm_user(void)
{
    AUTO_STRINGS struct strings items = {0};
    AUTO_USER struct user user = {0};

    trust_as_root(whom_slurm_trusts(0));
    slurm_conf_read(&items);
    return user_parse(items_text(&items, "slurmuser", "root"), &user) == 0 ? user.uid : 0;
}

/* Under a wrong name, nothing would be found. */
static int discover_name(const struct slurmds *running, struct site *site)
{
    const struct controller controller = {slurm_conf_path(), site->scheduler_bin_dir};
    AUTO_STRINGS struct strings names = strings_copy(&running->names);
    AUTO_FREE char *of_host = config_node_of_host(machine_name());

    if (!names.count && !site->node && access(slurm_conf_path(), F_OK) == 0)
        controller_list_own_nodes(&controller, &names);
    if (!names.count || strings_contain(&names, of_host))
        return 0;
    if (names.count > 1)
        return fail("this machine is several of Slurm's nodes; set JOBCELL_NODE to one, such as %s",
                    names.items[0]);
    text_replace(&site->node, text_copy(names.items[0]));
    return 0;
}

static enum reading reading_of_plugin_in_use(void)
{
    AUTO_STRINGS struct strings items = {0};

    slurm_conf_read(&items);

    const char *type = slurm_conf_container(&items);

    return type && text_equal(path_name(type), "tmpfs") ? AS_TMPFS : AS_NAMESPACE_LINUX;
}

static int discover(struct config *config, const char *node, bool as_slurm)
{
    __attribute__((cleanup(slurmds_free))) struct slurmds running = {0};
    AUTO_SITE struct site site = {0};

    site_read(&site);
    slurmds_find(&running);
    if (running.conf)
        setenv("SLURM_CONF", running.conf, 0);
    if (running.bin_dir)
        text_replace(&site.scheduler_bin_dir, TAKE(running.bin_dir));
    site.trusted = whom_slurm_trusts(read_slurm_user());
    free_pointer(&site.open_base);
    if (as_slurm)
        free_pointer(&site.steps_inside_need);
    if ((!node && !getenv("JOBCELL_NODE") && discover_name(&running, &site) < 0) ||
        load(config, node, &site, as_slurm ? reading_of_plugin_in_use() : AS_OUR_PLUGIN,
             SCRUTINY_NONE) < 0)
        return -1;
    look_at_base(config, &site);
    return 0;
}

int slurm_config_discover(struct config *config, const char *node)
{
    return discover(config, node, false);
}

int slurm_config_discover_in_use(struct config *config, const char *node)
{
    return discover(config, node, true);
}
