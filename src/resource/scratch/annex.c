#include "resource/scratch/annex.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/dir_conf.h"
#include "linux/trust.h"
#include "resource/scratch/base.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>

enum folder_home folder_home(const struct cell *cell, const char *dir)
{
    AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&cell->namespaces.dir_confs, dir);

    if (conf.is_tmpfs || text_equal(dir, SHM))
        return HOME_MEMORY;
    return conf.base ? HOME_ANNEX : HOME_SCRATCH;
}

/* Always in a shelter, so that it may share a base folder with anything. */
static char *annex_path(const struct cell *cell, const char *dir)
{
    AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&cell->namespaces.dir_confs, dir);

    return conf.base ? text_format("%s/" SHELTER "/%s.annex/%s", conf.base, cell->node, cell->name)
                     : NULL;
}

char *folder_backing(const struct cell *cell, const char *dir)
{
    enum folder_home home = folder_home(cell, dir);

    if (home == HOME_MEMORY)
        return NULL;

    AUTO_FREE char *top = home == HOME_ANNEX ? annex_path(cell, dir) : scratch_path(cell);

    return path_join(top, dir);
}

bool annexes_exist(const struct cell *cell)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (folder_home(cell, dir) == HOME_ANNEX)
            return true;
    return false;
}

int annexes_make(const struct cell *cell)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_DIR_CONF struct dir_conf conf = dir_conf_find(&cell->namespaces.dir_confs, dir);

        if (!conf.base)
            continue;

        AUTO_FREE char *annex = annex_path(cell, dir);
        AUTO_FREE char *node = path_parent(annex);
        AUTO_FREE char *backing = path_join(annex, dir);

        if (base_make_shelter(conf.base) < 0 || trust_make_folder(node, 0711) < 0 ||
            folder_make(annex, 0700) < 0 || folder_make_all(backing, 01777) < 0)
            return fail_in("the base folder of %s", dir);
    }
    return 0;
}

static int delete_annex(const char *annex, const struct tree_options *options)
{
    AUTO_FREE char *node = path_parent(annex);

    if (trust_folder(node) < 0)
        return error_code() == ENOENT ? 0 : -1;

    AUTO_CLOSE int folder = open(node, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return fail_errno("cannot open %s", node);
    return tree_delete_in(folder, node, path_name(annex), options);
}

int annexes_delete(const struct cell *cell, const struct tree_options *options)
{
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *annex = annex_path(cell, dir);

        if (annex && delete_annex(annex, options) < 0)
            return -1;
    }
    return 0;
}
