#include "cell/folders.h"

#include "base/memory.h"
#include "base/path.h"
#include "config/dir_conf.h"
#include "linux/machine.h"
#include "linux/trust.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct resolver {
    struct cell *cell;
    const struct config *config;
    const char *run_id;
};

static void expand_user(const struct user *user, char **path)
{
    AUTO_FREE char *uid = text_format("%" PRId64, user->uid);
    AUTO_FREE char *name = user_name(user);

    config_expand(path, 'U', uid);
    config_expand(path, 'u', name);
}

/* Replaces the first link on the way that only root could have made. Returns whether there was one.
 */
static bool follow_trusted_link(char **path)
{
    for (size_t length = 1; (*path)[length - 1] && (*path)[length]; length++) {
        length += strcspn(*path + length, "/");

        AUTO_FREE char *head = text_copy_part(*path, length);
        AUTO_FREE char *parent = path_parent(head);
        char target[PATH_MAX] = "";
        struct stat status;

        if (readlink(head, target, sizeof target - 1) < 0)
            continue;
        if (trust_folder(parent) < 0 || lstat(head, &status) < 0 || trust_owner(head, &status) < 0)
            return false;

        AUTO_FREE char *led =
            text_format("%s/%s%s", *target == '/' ? "" : parent, target, *path + length);

        text_replace(path, path_tidy(led));
        return true;
    }
    return false;
}

/* Past a pattern the folders may be the user's, and a link there would choose where root mounts. */
static char *locate_pattern(const struct resolver *resolver, const char *pattern)
{
    enum {
        MOST_LINKS = 16
    };
    char *path = text_copy(pattern);

    config_expand(&path, 'j', resolver->cell->id);
    config_expand(&path, 'S', resolver->run_id);
    expand_user(&resolver->cell->user, &path);
    for (int links = 0; links < MOST_LINKS && follow_trusted_link(&path); links++)
        continue;
    return path;
}

static char *locate(const struct resolver *resolver, const char *wanted)
{
    /* Some hosts have /dev/shm as a link. It keeps its name, which says how it is made. */
    if (text_equal(wanted, SHM))
        return text_copy(SHM);
    if (strchr(wanted, '%'))
        return locate_pattern(resolver, wanted);

    char *real = realpath(wanted, NULL);

    return real ? real : text_copy(wanted);
}

static int check_place(const struct resolver *resolver, const char *dir)
{
    const struct cell *cell = resolver->cell;
    AUTO_FREE char *scratches = path_join(cell->scratch.base, cell->node);
    AUTO_FREE char *records = path_join(cell->state_dir, cell->node);
    struct stat status = {.st_mode = S_IFDIR};

    /* The InitScript may be about to make it. */
    if (stat(dir, &status) < 0 && (errno != ENOENT || !resolver->config->init_script))
        return fail_with(ENOTDIR, "cannot make %s private: %s", dir, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return fail_with(ENOTDIR, "cannot make %s private: it is not a folder", dir);
    if (text_equal(dir, "/") || text_equal(dir, "/dev") || path_within(dir, "/proc") ||
        path_within(dir, "/sys"))
        return fail("cannot make %s private: no job could run without it", dir);
    if (path_within(dir, scratches) || path_within(dir, records))
        return fail("cannot make %s private: jobcell keeps its own files there", dir);
    STRINGS_EACH (other, &cell->namespaces.dirs)
        if (path_within(other, dir) || path_within(dir, other))
            return fail("cannot make both %s and %s private: one is inside the other", other, dir);
    return 0;
}

/* The record gets the settings with their patterns filled in. */
static int add_settings(const struct resolver *resolver, const char *dir, const char *text)
{
    struct cell *cell = resolver->cell;
    AUTO_FREE char *options = text_copy(text + strcspn(text, ":"));
    AUTO_DIR_CONF struct dir_conf conf = {0};

    config_expand(&options, 'h', machine_name());
    config_expand(&options, 'n', cell->node);

    AUTO_FREE char *filled = text_format("%s%s", dir, options);

    if (dir_conf_parse(filled, &conf) < 0)
        return fail_in("DirConf");
    if (conf.base && !resolver->config->auto_base_path && access(conf.base, F_OK) < 0)
        return fail_errno("AutoBasePath is off, and the base folder %s", conf.base);
    if (conf.base && cell->limits.scratch)
        return fail("--scratch or Scratch cannot cap %s, which has a base folder of its own", dir);
    strings_add(&cell->namespaces.dir_confs, TAKE(filled));
    return 0;
}

/* `settings` may be NULL. */
static int add_folder(const struct resolver *resolver, const char *wanted, const char *settings)
{
    struct strings *dirs = &resolver->cell->namespaces.dirs;
    AUTO_FREE char *dir = locate(resolver, wanted);

    if (!strings_contain(dirs, dir)) {
        if (check_place(resolver, dir) < 0)
            return -1;
        strings_add(dirs, text_copy(dir));
    }
    return settings ? add_settings(resolver, dir, settings) : 0;
}

/* A site may list a folder and then one around it, which hides it. */
static bool is_covered_later(const struct strings *dirs, size_t index)
{
    for (size_t i = index + 1; i < dirs->count; i++)
        if (path_within(dirs->items[index], dirs->items[i]))
            return true;
    return false;
}

static int add_folders(const struct resolver *resolver, const struct strings *chosen)
{
    const struct strings *dirs = chosen->count ? chosen : &resolver->config->dirs;

    for (size_t i = 0; i < dirs->count; i++)
        if ((chosen->count || !is_covered_later(dirs, i)) &&
            add_folder(resolver, dirs->items[i], NULL) < 0)
            return -1;
    STRINGS_EACH (text, &resolver->config->dir_confs) {
        AUTO_DIR_CONF struct dir_conf conf = {0};

        if (dir_conf_parse(text, &conf) < 0)
            return -1;
        if ((!chosen->count || strings_contain(chosen, conf.path)) &&
            add_folder(resolver, conf.path, text) < 0)
            return -1;
    }
    return 0;
}

/* From a build folder, the rest of its checkout must stay reachable too. */
static char *checkout_around(const char *here, const char *private)
{
    struct stat ours;
    struct stat marker;

    for (AUTO_FREE char *top = text_copy(here); !text_equal(top, private);
         text_replace(&top, path_parent(top))) {
        AUTO_FREE char *git = path_join(top, ".git");

        if (lstat(git, &marker) == 0 && stat(here, &ours) == 0 && marker.st_uid == ours.st_uid)
            return TAKE(top);
    }
    return text_copy(here);
}

int folders_resolve(struct cell *cell, const struct request *request, const struct config *config)
{
    const struct resolver resolver = {cell, config,
                                      request->run_id ? request->run_id : cell->generation};
    const char *here = cell->policies.stages_in_late ? NULL : (cell->start_dir = getcwd(NULL, 0));

    if (add_folders(&resolver, &request->dirs) < 0)
        return -1;
    if (cell->limits.shm && !strings_contain(&cell->namespaces.dirs, SHM))
        return fail("--shm needs " SHM " among the private folders");
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (here && path_within(here, dir) && !text_equal(here, dir))
            cell->namespaces.work_dir = checkout_around(here, dir);
    cell->namespaces.pass_through = strings_copy(&config->pass_through);
    for (size_t i = 0; i < cell->namespaces.pass_through.count; i++)
        expand_user(&cell->user, &cell->namespaces.pass_through.items[i]);
    return 0;
}
