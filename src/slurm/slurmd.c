#include "slurm/slurmd.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/process.h"
#include "slurm/slurmd_options.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

char *slurm_bin_dir_of(pid_t daemon)
{
    AUTO_FREE char *link = path_join(process_folder(daemon).text, "exe");
    char program[PATH_MAX] = "";

    if (readlink(link, program, sizeof program - 1) < 0 || !text_after(path_name(program), "slurm"))
        return NULL;

    AUTO_FREE char *sbin = path_parent(program);
    AUTO_FREE char *prefix = path_parent(sbin);
    AUTO_FREE char *squeue = path_join(prefix, "bin/squeue");

    return access(squeue, X_OK) == 0 ? path_parent(squeue) : NULL;
}

static char *conf_of(pid_t pid, const struct strings *words)
{
    AUTO_FREE char *path = path_join(process_folder(pid).text, "environ");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *bytes = fd < 0 ? NULL : file_read_fd(fd, path, 4 << 20, &length);
    AUTO_STRINGS struct strings variables = items_unpack(bytes, bytes ? length : 0);
    const char *given = slurmd_option(words, 'f');

    return text_copy_or_null(given ? given : items_text(&variables, "SLURM_CONF", NULL));
}

/* One in a container is another cluster's. */
static bool is_ours(pid_t pid)
{
    return process_is_roots(pid, "slurmd") &&
           process_namespace(pid, "pid") == process_namespace(getpid(), "pid");
}

void slurmds_find(struct slurmds *found)
{
    AUTO_PIDS struct pids all = {0};

    process_list_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (!is_ours(all.items[i]))
            continue;

        AUTO_STRINGS struct strings words = command_line_of(all.items[i]);
        const char *name = slurmd_option(&words, 'N');

        if (name && !strings_contain(&found->names, name))
            strings_add(&found->names, text_copy(name));
        if (!found->conf)
            found->conf = conf_of(all.items[i], &words);
        if (!found->bin_dir)
            found->bin_dir = slurm_bin_dir_of(all.items[i]);
    }
}

void slurmds_free(struct slurmds *found)
{
    strings_free(&found->names);
    free_pointer(&found->conf);
    free_pointer(&found->bin_dir);
}
