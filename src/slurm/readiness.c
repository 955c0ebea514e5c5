#include "slurm/readiness.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/fitness.h"
#include "config/dir_conf.h"
#include "config/validate.h"
#include "linux/tool.h"
#include "linux/trust.h"
#include "slurm/conf.h"
#include "slurm/controller.h"
#include "slurm/gres_lines.h"
#include "slurm/protocol.h"
#include "slurm/release.h"
#include "slurm/settings.h"
#include "slurm/stepd.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define SPANK_FILE "spank_jobcell.so"

/* In a build folder they are beside the program. */
static char *our_plugin_folder(void)
{
    AUTO_FREE char *beside = tool_beside("plugins");

    return access(beside, F_OK) == 0 ? TAKE(beside) : text_copy(release_plugin_folder());
}

static void check_build(const char *plugin, struct readiness *readiness)
{
    AUTO_CLOSE int fd = open(plugin, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *bytes = fd < 0 ? NULL : file_read_fd(fd, plugin, 64 * MIB, &length);
    const char *mark = bytes ? memmem(bytes, length, BUILT_FOR_MARK, strlen(BUILT_FOR_MARK)) : NULL;
    const char *built_for = mark ? mark + strlen(BUILT_FOR_MARK) : "another release";

    if (!bytes)
        strings_add(&readiness->obstacles,
                    text_format("%s is missing; build jobcell with the headers of Slurm %s", plugin,
                                readiness->version));
    else if (!text_equal(built_for, readiness->version))
        strings_add(
            &readiness->obstacles,
            text_format(
                "%s is built for %.20s, and slurmd %s would not start with it; build it again",
                plugin, built_for, readiness->version));
}

/* PluginDir, or else the folder beside Slurm's commands in which its own plugins are. */
static char *slurms_plugin_path(const struct config *config, const struct strings *slurm_conf)
{
    AUTO_FREE char *prefix =
        path_parent(config->scheduler_bin_dir ? config->scheduler_bin_dir : "/usr/bin");
    AUTO_FREE char *pattern = text_format("%s/lib*/{,*/}slurm*/task_affinity.so", prefix);
    glob_t matches;

    if (items_text(slurm_conf, "plugindir", NULL))
        return text_copy(items_text(slurm_conf, "plugindir", NULL));
    if (glob(pattern, GLOB_BRACE, NULL, &matches) != 0)
        return text_format("%s/lib/slurm", prefix);

    char *folder = path_parent(matches.gl_pathv[0]);

    globfree(&matches);
    return folder;
}

static void plan_plugin(const struct config *config, const struct strings *slurm_conf,
                        const char *family, struct readiness *readiness)
{
    AUTO_FREE char *file = text_format("%s_jobcell_tmpfs.so", family);
    AUTO_FREE char *path = slurms_plugin_path(config, slurm_conf);
    AUTO_STRINGS struct strings folders = strings_split(path, ":");
    AUTO_FREE char *ours = our_plugin_folder();
    AUTO_FREE char *installed = path_join(ours, file);

    STRINGS_EACH (folder, &folders) {
        AUTO_FREE char *plugin = path_join(folder, file);

        if (access(plugin, F_OK) == 0) {
            check_build(plugin, readiness);
            return;
        }
    }
    check_build(installed, readiness);
    strings_add(&readiness->changes, text_format("slurm.conf: PluginDir=%s:%s", path, ours));
}

static void plan_container(const struct config *config, const struct strings *slurm_conf,
                           struct readiness *readiness)
{
    bool is_namespace = release_has(readiness->version, "NAMESPACE");
    const char *family = is_namespace ? "namespace" : "job_container";
    const char *flags = items_text(slurm_conf, "prologflags", NULL);

    if (!readiness->has_switched)
        strings_add(&readiness->changes,
                    text_format("slurm.conf: %s=%s/jobcell_tmpfs",
                                is_namespace ? "NamespaceType" : "JobContainerType", family));
    if (!slurm_conf_contains_jobs(slurm_conf))
        strings_add(&readiness->changes, text_format("slurm.conf: PrologFlags=%s%sContain",
                                                     flags ? flags : "", flags ? "," : ""));
    plan_plugin(config, slurm_conf, family, readiness);
}

static void plan_spank_alone(struct readiness *readiness)
{
    AUTO_FREE char *folder = our_plugin_folder();
    AUTO_FREE char *plugin = path_join(folder, SPANK_FILE);

    strings_add(
        &readiness->obstacles,
        text_format(
            "jobcell has no container plugin for Slurm %s; only the SPANK plugin can give cells",
            readiness->version));
    strings_add(&readiness->changes, text_format("plugstack.conf: required %s", plugin));
    check_build(plugin, readiness);
}

static void check_settings(const struct config *config, const char *type,
                           struct readiness *readiness)
{
    AUTO_FREE char *yaml = slurm_file_path("namespace.yaml");

    if (type && !readiness->has_switched && !strstr(type, "linux") && access(yaml, F_OK) == 0)
        strings_add(&readiness->obstacles,
                    text_format("jobcell would read %s, which %s does not; remove it", yaml, type));
    if ((config->entire_step || config->private_pids) &&
        !release_has(readiness->version, "JOINS_STEPD"))
        strings_add(&readiness->obstacles,
                    text_format("%s needs Slurm 24.11.1 or later",
                                config->private_pids ? "PrivatePIDs" : "EntireStepInNS"));
}

static void check_idle(const char *node, struct readiness *readiness)
{
    AUTO_STEPDS struct stepds stepds = {0};

    if (stepds_find(node, &stepds) < 0 || stepds.count)
        strings_add(&readiness->obstacles,
                    text_copy("jobs are running here; drain the node, and let them end"));
}

struct readiness readiness_assess(const struct config *config, const struct strings *slurm_conf)
{
    const struct controller controller = {slurm_conf_path(), config->scheduler_bin_dir};
    const char *type = slurm_conf_container(slurm_conf);
    __attribute__((cleanup(config_free))) struct config ours = {0};
    struct readiness readiness = {controller_version(&controller), type && strstr(type, "jobcell")};

    if (!readiness.version) {
        strings_add(&readiness.obstacles,
                    text_format("Slurm's release is not known: %s", error_text()));
        return readiness;
    }
    if (release_traits(readiness.version))
        plan_container(config, slurm_conf, &readiness);
    else
        plan_spank_alone(&readiness);
    if (slurm_config_discover(&ours, config->node) < 0) {
        strings_add(&readiness.obstacles, text_copy(error_text()));
    } else {
        check_settings(&ours, type, &readiness);
        STRINGS_EACH (complaint, &ours.complaints)
            strings_add(&readiness.obstacles, text_copy(complaint));
        if (!ours.is_last_good)
            config_validate(&ours, &readiness.obstacles);
        if (!readiness.obstacles.count && fitness_check(&ours) < 0)
            strings_add(&readiness.obstacles, text_copy(error_text()));
        if (ours.scratch_gres && gres_lines_add(&ours, slurm_conf, &readiness.changes) < 0)
            strings_add(&readiness.obstacles, text_format("ScratchGres: %s", error_text()));
    }
    if (!readiness.has_switched)
        check_idle(config->node, &readiness);
    return readiness;
}

void readiness_free(struct readiness *readiness)
{
    free_pointer(&readiness->version);
    strings_free(&readiness->obstacles);
    strings_free(&readiness->changes);
}
