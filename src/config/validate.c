#include "config/validate.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "config/dir_conf.h"
#include "linux/disk.h"
#include "linux/gpu.h"
#include "linux/mount.h"
#include "linux/trust.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_if_failed(struct strings *problems, const char *key, int result)
{
    if (result < 0)
        strings_add(problems, text_format("%s: %s", key, error_text()));
}

/* One that is missing will be made. One on a server might hang us. */
static int check_own_folder(const char *path)
{
    return mount_seems_remote(path) || trust_folder(path) == 0 || error_code() == ENOENT ? 0 : -1;
}

static int check_base(const struct config *config, const char *base, bool may_be_open)
{
    AUTO_FREE char *above = path_parent(base);
    struct stat status;

    if (*base != '/' || mount_seems_remote(base))
        return 0;
    if (!config->auto_base_path && !strchr(base, '%') && access(base, F_OK) < 0)
        return fail_errno("AutoBasePath is off, and %s", base);
    if (!may_be_open)
        return check_own_folder(base);
    if (trust_path(above) < 0 && error_code() != ENOENT)
        return -1;
    return stat(base, &status) == 0 ? trust_owner(base, &status) : 0;
}

/* One with a pattern, or that a script may make, cannot be judged without a job. */
static int check_private_folder(const struct config *config, const char *dir)
{
    if (strchr(dir, '%') || config->init_script || access(dir, F_OK) == 0)
        return 0;
    return fail("the private folder %s does not exist", dir);
}

static int check_dir_conf(const struct config *config, const char *text)
{
    AUTO_DIR_CONF struct dir_conf conf = {0};

    if (dir_conf_parse(text, &conf) < 0 || check_private_folder(config, conf.path) < 0)
        return -1;
    if (conf.base && (config->scratch || config->tmp_as_scratch || config->scratch_gres))
        return fail("Scratch, TmpAsScratch and ScratchGres cannot cap %s, which has a base folder "
                    "of its own",
                    conf.path);
    return conf.base ? check_base(config, conf.base, true) : 0;
}

static void validate_folders(const struct config *config, struct strings *problems)
{
    AUTO_FREE char *base = text_equal(path_name(config->base_path), SHELTER)
                               ? path_parent(config->base_path)
                               : text_copy(config->base_path);

    add_if_failed(problems, "BasePath", check_base(config, base, config->shelters_base));
    add_if_failed(problems, "StateDir", check_own_folder(config->state_dir));
    if (config->next_state_dir)
        add_if_failed(problems, "StateDir", check_own_folder(config->next_state_dir));
    STRINGS_EACH (dir, &config->dirs)
        add_if_failed(problems, "Dirs", check_private_folder(config, dir));
    STRINGS_EACH (text, &config->dir_confs)
        add_if_failed(problems, "DirConf", check_dir_conf(config, text));
}

void config_validate_scripts(const struct config *config, struct strings *problems)
{
    const char *const scripts[][2] = {
        {"InitScript", config->init_script},
        {"CloneNSScript", config->clone_script},
        {"CloneNSEpilog", config->clone_epilog},
        {"Prolog", config->prolog},
        {"Epilog", config->epilog},
    };

    for (size_t i = 0; i < LENGTH(scripts); i++) {
        AUTO_FREE char *real = NULL;

        if (scripts[i][1])
            add_if_failed(problems, scripts[i][0], trust_program(scripts[i][1], &real));
    }
}

static int check_matches(const struct strings *patterns)
{
    AUTO_STRINGS struct strings found = gpu_find(patterns);

    return found.count || !patterns->count ? 0 : fail("no device matches %s", patterns->items[0]);
}

void config_validate_rules(const struct config *config, struct strings *problems)
{
    AUTO_FREE char *real = NULL;

    if (config->mail_program)
        add_if_failed(problems, "MailProg", trust_program(config->mail_program, &real));
    add_if_failed(problems, "Devices", check_matches(&config->devices));
    STRINGS_EACH (type, &config->gpu_types) {
        AUTO_STRINGS struct strings patterns = strings_split(type + strcspn(type, ":") + 1, ",");

        add_if_failed(problems, "GpuType", check_matches(&patterns));
    }
    if (config->max_time && config->default_time > config->max_time)
        strings_add(problems,
                    text_copy("DefaultTime: it is above MaxTime, which jobs get instead"));
}

int config_check_sizes(const struct config *config)
{
    bool caps_take_disk = geteuid() == 0 && !config->overcommit && !config->volume_group &&
                          !text_equal(config->backend, "tmpfs");
    int64_t scratch = caps_take_disk ? config->scratch : 0;
    AUTO_FREE char *folder = path_join(config->base_path, config->node);
    struct disk disk;

    if ((!scratch && !config->min_free) || mount_seems_remote(folder) ||
        disk_look(folder, &disk) < 0 || (config->base_is_mount && disk.is_root) ||
        MAX(scratch, config->min_free) <= disk.size)
        return 0;
    return fail("%s: %s is more than the disk of %s has, %s",
                scratch > disk.size ? "Scratch" : "MinFree",
                size_format(MAX(scratch, config->min_free)).text, config->base_path,
                size_format(disk.size).text);
}

void config_validate(const struct config *config, struct strings *problems)
{
    if (config_turns_cells_off(config))
        return;
    validate_folders(config, problems);
    config_validate_scripts(config, problems);
    if (config_check_sizes(config) < 0)
        strings_add(problems, text_copy(error_text()));
    if (config->max_scratch && config->scratch > config->max_scratch)
        strings_add(problems, text_format("Scratch: %s is more than MaxScratch, %s",
                                          size_format(config->scratch).text,
                                          size_format(config->max_scratch).text));
    if (text_equal(config->backend, "lvm") && !config->volume_group)
        strings_add(problems, text_copy("Backend: lvm needs a VolumeGroup"));
}
