#include "queue/daemon/home.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "queue/store/database.h"
#include "queue/wire.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* It is made after the database, and so shows that there has been one. When in doubt: yes. */
static bool has_runs_folder(const char *folder)
{
    AUTO_FREE char *runs = path_join(folder, "runs");

    return access(runs, F_OK) == 0 || errno != ENOENT;
}

char *home_find(const struct config *config)
{
    AUTO_FREE char *sockets = wire_folder(config->state_dir);
    /* The data folder may be shared with other machines, and the state folder goes at a reboot. */
    AUTO_STRINGS struct strings names = strings_split(config->node, "");

    strings_add(&names, wire_queue_name(sockets, config->node));
    strings_add(&names, wire_queue_name(config->data_dir, config->node));
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(config->data_dir, name);

        if (has_runs_folder(folder))
            return TAKE(folder);
    }
    return path_join(config->data_dir, config->node);
}

int home_open(const struct daemon *daemon)
{
    AUTO_FREE char *runs = path_join(daemon->folder, "runs");
    AUTO_FREE char *path = path_join(daemon->folder, "queue.db");
    struct stat status = {0};

    if (stat(path, &status) < 0 && errno != ENOENT)
        return fail_errno("cannot look at %s", path);
    if (status.st_size == 0 && has_runs_folder(daemon->folder))
        return fail("the queue's database %s is missing or empty; put a copy back, or remove %s to "
                    "start again from job 1, which overwrites old jobs' output",
                    path, runs);
    if (database_open(path) < 0 || folder_make(runs, 0700) < 0)
        return -1;
    return wire_keep_queue_name(daemon->config->data_dir, daemon->config->node,
                                path_name(daemon->folder));
}

bool home_exists(const struct daemon *daemon)
{
    return has_runs_folder(daemon->folder);
}
